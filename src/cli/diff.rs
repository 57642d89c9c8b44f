//! `policyc diff`: what was edited in a policy, and which calls that decides differently.

mod acceptance;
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
    /// Exit with 0 if it is proved that no call gets looser; else print the id that accepts the change
    #[arg(long)]
    only_stricter: bool,
    #[command(flatten)]
    acceptance: acceptance::Args,
    /// Take a file that does not exist for a policy without rules, as when a change adds or deletes it
    #[arg(long)]
    allow_missing: bool,
    /// Also list the groups of changed calls that an edit accounts for
    #[arg(long)]
    groups: bool,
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
    let stand_ins = [&args.old, &args.new].map(|origin| stand_in(origin).filter(|_| args.allow_missing));
    if let [Some(old), Some(new)] = &stand_ins {
        return Err(Failure::misuse(format!("neither {old} nor {new} exists")));
    }
    // A blank OLD stands for the time before there was a policy.
    let (old, old_sources) =
        compiled(&Request { role: Role::Part, ..Request::new(stand_ins[0].as_ref().unwrap_or(&args.old)) })?;
    let (mut compilation, conditions) =
        Request::new(stand_ins[1].as_ref().unwrap_or(&args.new)).compile_with_conditions(&args.assume);
    let Some(mut new) = compilation.policy.take().filter(|_| conditions.len() == args.assume.len()) else {
        mend_help(&mut compilation);
        write!(io::stderr(), "{}", compilation.render(wants_colour(&io::stderr())))?;
        let with = if args.assume.is_empty() { "" } else { ", with the conditions after `--assume`," };
        return Err(Failure::misuse(format!("{}{with} does not compile", args.new)));
    };
    let new_sources = compilation.sources;
    let assumption = (!conditions.is_empty()).then(|| new.conds.intern(crate::compiler::ir::Cond::All(conditions)));
    let acceptance = args.acceptance.check([(&args.old, &old), (&args.new, &new)], assumption)?;
    let (old, new) = (Version { policy: &old, sources: &old_sources }, Version { policy: &new, sources: &new_sources });
    let report = diff::compare(old, new, assumption, Day::of(Timestamp::now()));
    let report = report.map_err(|error| Failure::misuse(error.to_string()))?;
    let only_stricter = args.only_stricter || args.acceptance.is_given();
    let exit = if acceptance.is_accepted { Exit::CLEAN } else { exit(&report, only_stricter) };
    let summary = formats::Summary {
        report: &report,
        new: &args.new,
        assumptions: &args.assume,
        only_stricter,
        missing: stand_ins.iter().flatten().next(),
        acceptance: Some(&acceptance).filter(|_| report.may_get(Direction::Looser) || report.rewrites_less),
        lists_groups: args.groups,
    };
    let text = match args.format {
        Format::Human => summary.human(),
        Format::Json => format!("{:#}\n", summary.json()),
        Format::Markdown => summary.markdown(),
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(exit)
}

/// A policy without rules, if the file is not there. A broken link is there.
fn stand_in(origin: &Origin) -> Option<Origin> {
    let Origin::File(path) = origin else { return None };
    let is_missing = path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
    is_missing.then(|| Origin::Text { name: origin.to_string(), text: String::new() })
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
