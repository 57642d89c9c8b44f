//! `policyc replay`: what another policy would have decided for logged calls.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::common::compiled;
use super::common::{STDERR, complain, decision_json};
use super::log::{Format, subject};
use super::{Exit, Failure};
use crate::authoring::sample::{OfCall, Sample};
use crate::compiler::Origin;
use crate::runtime::StateFolder;
use crate::runtime::audit::{self, Merged, Record};
use crate::runtime::layers::Loaded;
use crate::runtime::replay::{Replayed, Replayer, Ruled};
use crate::text::printable;
use crate::text::suggest::counted;

/// No record surely changes, but some that cannot be judged exactly seem to.
const UNKNOWN: Exit = Exit(3);
const RECORDS_A_PROGRESS_STEP: u64 = 500;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Log files, or folders of them, in any order [default: the state folder]
    #[arg(value_name = "LOG", conflicts_with = "state")]
    logs: Vec<PathBuf>,
    /// The policy to try
    #[arg(short, long, value_name = "FILE|PACK")]
    policy: Origin,
    /// The layer that it stands in for [default: the one with the same text, else the user's, else the machine's]
    #[arg(long, value_parser = ["machine", "user", "project"])]
    layer: Option<String>,
    /// How many calls to show for each group
    #[arg(long, value_name = "N", default_value_t = 3)]
    examples: usize,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The folder that holds the audit log [default: $XDG_STATE_HOME/policyc]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
}

type Group = Sample<Example>;

#[derive(Serialize)]
struct Example {
    /// `None` for a line that is no record.
    id: Option<String>,
    /// Safe to print.
    call: String,
}

#[derive(Default)]
struct Report {
    records: u64,
    /// By the old decision and the new.
    changes: BTreeMap<(Ruled, Ruled), Group>,
    /// By the cause, and what seems to change.
    doubts: BTreeMap<(String, Option<(Ruled, Ruled)>), Group>,
    unreadable: Group,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let chains = match args.logs.as_slice() {
        [] => vec![audit::own_chain(StateFolder::new(args.state.as_deref()).path())?],
        logs => audit::chains(logs)?,
    };
    let all_bytes: u64 = chains.iter().flatten().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    let (policy, sources) = compiled(&crate::runtime::layers::Request::new(&args.policy))?;
    let loaded = Loaded::new(&policy, &sources).map_err(Failure::misuse)?;
    let mut replayer = Replayer::new(loaded, args.layer, chains.len() > 1, STDERR);
    let mut log = Merged::new(chains);
    let mut report = Report::default();
    let shows_progress = io::stderr().is_terminal();
    while let Some(record) = log.next_record()? {
        match record {
            Ok(record) => {
                if shows_progress && report.records % RECORDS_A_PROGRESS_STEP == 0 {
                    let percent = (log.bytes_read * 100).checked_div(all_bytes).map(|it| format!(", {}%", it.min(100)));
                    write!(io::stderr(), "\rreplaying: {} records{}", report.records, percent.unwrap_or_default())?;
                }
                report.add(&record, replayer.replay(&record).map_err(Failure::misuse)?, args.examples);
            }
            Err(why) => report
                .unreadable
                .add(args.examples.max(1), || Example { id: None, call: printable(&why.to_string()).into() }),
        }
    }
    if shows_progress {
        write!(io::stderr(), "\r\x1b[K")?;
    }
    if report.records == 0 {
        let why = report.unreadable.examples.first().map_or(String::new(), |it| format!("; {}", it.call));
        return Err(Failure::misuse(format!("the log holds no decision to replay{why}")));
    }
    if replayer.has_guessed_the_layer {
        complain(&"the policy stands in for the user's layer; if it is the machine's, add `--layer machine`");
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match args.format {
        Format::Human => report.write(&mut out)?,
        Format::Json => writeln!(out, "{}", audit::printable_json(report.json().to_string()))?,
    }
    out.flush()?;
    Ok(match () {
        () if !report.changes.is_empty() => Exit::FINDINGS,
        () if report.doubts.keys().any(|(_, change)| change.is_some()) => UNKNOWN,
        () => Exit::CLEAN,
    })
}

impl OfCall for Example {
    fn call(&self) -> &str {
        &self.call
    }
}

impl Group {
    fn write(&self, out: &mut impl Write, heading: &str) -> io::Result<()> {
        writeln!(out, "{:>7}  {}", self.count, printable(heading))?;
        self.examples.iter().try_for_each(|Example { id, call }| match id {
            Some(id) => writeln!(out, "           {}  {call}", printable(id)),
            None => writeln!(out, "           {call}"),
        })
    }
}

impl Report {
    fn add(&mut self, record: &Record, Replayed { old, new, doubt }: Replayed, examples: usize) {
        self.records += 1;
        let group = match (doubt, (old.treatment() != new.treatment()).then_some((old, new))) {
            (Some(cause), change) => self.doubts.entry((cause, change)).or_default(),
            (None, Some(change)) => self.changes.entry(change).or_default(),
            (None, None) => return,
        };
        group.add(examples, || Example { id: Some(record.id.clone()), call: subject(record) });
    }

    /// The largest group first.
    fn ranked(&self) -> Vec<(&(Ruled, Ruled), &Group)> {
        let mut changes: Vec<_> = self.changes.iter().collect();
        changes.sort_by_key(|(_, group)| std::cmp::Reverse(group.count));
        changes
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        for (title, is_stricter) in [("Stricter", true), ("Looser", false)] {
            let mut changes = self.ranked();
            changes.retain(|((old, new), _)| (new.treatment() > old.treatment()) == is_stricter);
            section(out, title, changes.iter().map(|(change, group)| (shown(change), *group)))?;
        }
        let doubts = self.doubts.iter().map(|((cause, change), group)| match change {
            Some(change) => (format!("{cause}; seemingly {}", shown(change)), group),
            None => (cause.clone(), group),
        });
        section(out, "Not judged exactly", doubts)?;
        let unreadable =
            (self.unreadable.count > 0).then(|| ("lines that cannot be read".to_owned(), &self.unreadable));
        section(out, "Skipped", unreadable.into_iter())?;
        let changed = match count(self.changes.values()) {
            0 => "no verdict changes".to_owned(),
            changed => format!("{changed} changed"),
        };
        let doubted = match count(self.doubts.values()) {
            0 => String::new(),
            doubted => format!(", {doubted} not judged exactly"),
        };
        writeln!(out, "{} replayed: {changed}{doubted}", counted(self.records as usize, "record"))
    }

    fn json(&self) -> serde_json::Value {
        let ruled = |ruled: &Ruled| decision_json(ruled.treatment(), ruled.rule.as_deref());
        let changes = self.ranked().into_iter().map(|((old, new), group)| {
            json!({"old": ruled(old), "new": ruled(new), "count": group.count, "examples": group.examples})
        });
        let doubts = self.doubts.iter().map(|((cause, change), group)| {
            let (old, new) = change.as_ref().map(|(old, new)| (ruled(old), ruled(new))).unzip();
            json!({"cause": cause, "old": old, "new": new, "count": group.count, "examples": group.examples})
        });
        json!({
            "records": self.records,
            "changed": count(self.changes.values()),
            "changes": changes.collect::<Vec<_>>(),
            "inexact": doubts.collect::<Vec<_>>(),
            "unreadable": self.unreadable.count,
        })
    }
}

fn count<'a>(groups: impl Iterator<Item = &'a Group>) -> u64 {
    groups.map(|group| group.count).sum()
}

fn section<'a>(out: &mut impl Write, title: &str, groups: impl Iterator<Item = (String, &'a Group)>) -> io::Result<()> {
    let mut groups = groups.peekable();
    if groups.peek().is_some() {
        writeln!(out, "{title}")?;
        groups.try_for_each(|(heading, group)| group.write(out, &heading))?;
        writeln!(out)?;
    }
    Ok(())
}

fn shown((old, new): &(Ruled, Ruled)) -> String {
    let [old, new] = [old, new].map(|ruled| match &ruled.rule {
        Some(rule) => format!("{} by {rule}", ruled.treatment()),
        None => ruled.treatment().to_string(),
    });
    format!("{old} -> {new}")
}
