//! `policyc diff`: which calls a change to a policy decides differently.

mod formats;

use std::io::{self, Write};

use jiff::Timestamp;

use super::common::{compiled, wants_colour};
use super::{Exit, Failure};
use crate::authoring::analysis::diff::{self, Direction, Report, Version};
use crate::compiler::diag::code;
use crate::compiler::id::Id;
use crate::compiler::{Compilation, Origin};
use crate::model::Day;
use crate::runtime::layers::{Request, Role};

/// A change is neither ruled out nor reproduced.
const UNKNOWN: Exit = Exit(3);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The policy before the change
    #[arg(value_name = "OLD")]
    old: Origin,
    /// The policy after it
    #[arg(value_name = "NEW")]
    new: Origin,
    /// Consider only the actions that definitely meet this condition; may be given several times
    #[arg(long, value_name = "CONDITION")]
    assume: Vec<String>,
    /// Exit with 0 if it is proved that no call gets looser
    #[arg(long)]
    only_stricter: bool,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Markdown,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    // A blank OLD stands for the time before there was a policy.
    let (old, old_sources) = compiled(&Request { role: Role::Part, ..Request::new(&args.old) })?;
    let (mut compilation, conditions) = Request::new(&args.new).compile_with_conditions(&args.assume);
    let Some(mut new) = compilation.policy.take().filter(|_| conditions.len() == args.assume.len()) else {
        mend_help(&mut compilation);
        write!(io::stderr(), "{}", compilation.render(wants_colour(&io::stderr())))?;
        let with = if args.assume.is_empty() { "" } else { ", with the conditions after `--assume`," };
        return Err(Failure::misuse(format!("{}{with} does not compile", args.new)));
    };
    let new_sources = compilation.sources;
    let assumption = (!conditions.is_empty()).then(|| new.conds.intern(crate::compiler::ir::Cond::All(conditions)));
    let (old, new) = (Version { policy: &old, sources: &old_sources }, Version { policy: &new, sources: &new_sources });
    let report = diff::compare(old, new, assumption, Day::of(Timestamp::now()));
    let report = report.map_err(|error| Failure::misuse(error.to_string()))?;
    let exit = exit(&report, args.only_stricter);
    let summary = formats::Summary { report: &report, assumptions: &args.assume, only_stricter: args.only_stricter };
    let text = match args.format {
        Format::Human => summary.human(),
        Format::Json => format!("{:#}\n", summary.json()),
        Format::Markdown => summary.markdown(),
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(exit)
}

/// The parser's last resort is to show the statement that starts with the same word, and a condition is none.
fn mend_help(compilation: &mut Compilation) {
    for diagnostic in compilation.diagnostics.iter_mut().filter(|it| it.code == code::SYNTAX) {
        let source = diagnostic.span().and_then(|span| compilation.sources.get(span.source.index()));
        let shows_a_statement = |help: &String| {
            let starts = ["use", "let", "tool", "waive", "assert", "test", "rule"];
            starts.iter().any(|start| help.starts_with(&format!("write `{start} ")))
        };
        if source.is_some_and(|it| it.name == "condition") && diagnostic.help.as_ref().is_none_or(shows_a_statement) {
            diagnostic.help = Some("`--assume` takes a condition alone, as it stands between `when` and `then`".into());
        }
    }
}

fn exit(report: &Report, only_stricter: bool) -> Exit {
    let counts = |direction: Direction| !only_stricter || direction == Direction::Looser;
    if report.groups.iter().any(|group| counts(group.direction)) {
        Exit::FINDINGS
    } else if report.unknown.iter().any(|open| counts(open.direction)) || only_stricter && report.rewrites_less {
        UNKNOWN
    } else {
        Exit::CLEAN
    }
}
