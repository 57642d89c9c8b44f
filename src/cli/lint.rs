//! `policyc lint`: compile errors, lints and the proofs of assertions.

use std::io::{self, BufWriter, Write};

use clap::builder::PossibleValuesParser;
use foldhash::HashSet;
use jiff::Timestamp;

use super::common::{Policies, wants_colour};
use super::{Exit, Failure};
use crate::authoring::analysis::lints::{self, Settings};
use crate::authoring::findings::{self, Finding, formats};
use crate::authoring::fixes::{Drafts, Fixed};
use crate::authoring::workspace::{self, Member};
use crate::compiler::diag::{self, Diagnostic, Locator, Severity};
use crate::compiler::{Compilation, Files};
use crate::model::hosts;
use crate::sys::Disk;
use crate::text::printable;
use crate::text::suggest::{choose_from, counted, quoted};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    policies: Policies,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Make the fixes that have one sure reading, and report what is left
    #[arg(long)]
    fix: bool,
    /// Exit with 1 on warnings too; advice never counts
    #[arg(long)]
    deny_warnings: bool,
    /// Also report the effects that this host cannot carry out in full
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(hosts::abilities().map(|host| host.name)))]
    host: Vec<String>,
    /// Say what a lint finds and why it matters
    #[arg(long, value_name = "NAME", exclusive = true)]
    explain: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    if let Some(name) = &args.explain {
        write!(out, "{}", explanation(name)?)?;
        out.flush()?;
        return Ok(Exit::CLEAN);
    }
    let settings = Settings { now: Timestamp::now(), hosts: &args.host, ..Settings::default() };
    let (origins, drafts) = (args.policies.find()?, args.fix.then(|| Drafts::over(&Disk)));
    let requests = args.policies.requests(&origins);
    let fixed = drafts.iter().flat_map(|drafts| drafts.fix(&requests, &settings)).collect::<Vec<_>>();
    drafts.iter().try_for_each(Drafts::save)?;
    for Fixed { place, code, change } in &fixed {
        let line = printable(&format!("fixed {place}: {change} ({code})")).into_owned();
        // The other formats have stdout to themselves.
        if args.format == Format::Human { writeln!(out, "{line}")? } else { writeln!(io::stderr(), "{line}")? }
    }
    let policies = workspace::check(&requests, drafts.as_ref().map(|drafts| drafts as &dyn Files), &settings);
    let (mut findings, mut reported) = (Vec::new(), HashSet::default());
    for Member { origin, compilation: Compilation { sources, diagnostics, .. }, .. } in &policies {
        let mut diagnostics = diagnostics.clone();
        // A file that several of the policies use is reported once.
        let locator = Locator::new(sources);
        diagnostics.retain(|diagnostic| {
            let finding = Finding::new(diagnostic, &locator, origin);
            let is_new = reported.insert((finding.place.clone(), finding.code, finding.message.clone()));
            findings.extend(is_new.then_some(finding));
            is_new
        });
        if args.format == Format::Human {
            diagnostics.iter_mut().for_each(|diagnostic| show_fix(diagnostic, &locator));
            write!(out, "{}", diag::render(&diagnostics, sources, wants_colour(&io::stdout())))?;
        }
    }
    let count = |severity: Severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    match args.format {
        Format::Human => {
            let sure = findings.iter().filter(|it| it.fix.as_ref().is_some_and(|fix| fix.sure)).count();
            let fixes = match (fixed.len(), sure) {
                (0, sure) if sure > 0 && !args.fix => format!("; `--fix` mends {sure}"),
                (0, _) => String::new(),
                (made, _) => format!("; made {made} {}", if made == 1 { "fix" } else { "fixes" }),
            };
            writeln!(out, "{}{fixes}", summary(policies.len(), errors, warnings, count(Severity::Advice)))?;
        }
        Format::Json => writeln!(out, "{:#}", formats::json(&findings, errors, warnings))?,
        Format::Sarif => writeln!(out, "{:#}", formats::sarif(&findings))?,
        Format::Github => findings.iter().try_for_each(|finding| writeln!(out, "{}", formats::github(finding)))?,
    }
    out.flush()?;
    Ok(if errors > 0 || args.deny_warnings && warnings > 0 { Exit::FINDINGS } else { Exit::CLEAN })
}

fn show_fix(diagnostic: &mut Diagnostic, locator: &Locator<'_>) {
    let heading = if diagnostic.is_fix_sure { "fix" } else { "possible fix" };
    if let Some((fixed, help)) = findings::preview(diagnostic, locator).zip(diagnostic.help.as_mut()) {
        *help += &format!("\n{heading}: {fixed}");
    }
}

fn explanation(name: &str) -> Result<String, Failure> {
    lints::describe(name).map(|it| it.explanation).ok_or_else(|| {
        let names: Vec<_> = lints::ALL.iter().map(|lint| lint.name).collect();
        Failure::misuse(format!("there is no lint called {}; {}", quoted(name), choose_from(name, &names)))
    })
}

fn summary(policies: usize, errors: usize, warnings: usize, advice: usize) -> String {
    let kinds = [(errors, "error"), (warnings, "warning"), (advice, "hint")];
    let found: Vec<_> =
        kinds.into_iter().filter(|&(count, _)| count > 0).map(|(count, kind)| counted(count, kind)).collect();
    let found = if found.is_empty() { "no problems".to_owned() } else { found.join(", ") };
    format!("checked {policies} {}: {found}", if policies == 1 { "policy" } else { "policies" })
}
