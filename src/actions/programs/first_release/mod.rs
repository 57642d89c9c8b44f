//! Keeps rules working when the table learns a program's subcommands.
//!
//! The first release read `fly apps destroy x` as the subcommand `apps` with two operands. Today's entry makes that
//! `apps destroy` with one, and a rule on `apps` would go dead. So such a program keeps its first reading beside the
//! table's, and the evaluator shows both to the rules that people write.

use super::entry::Entry;
use super::{Invocation, UNLISTED, options, table};
use crate::model::FirstReading;

/// The programs that the first release listed, and whose subcommands are still the same.
const UNCHANGED: &str = include_str!("unchanged.txt");
const ENTRIES: &str = include_str!("entries.txt");

/// How the first release read a program.
#[derive(Debug, Default)]
pub(super) enum Then {
    #[default]
    AsToday,
    Unlisted,
    Listed(Box<Entry>),
}

impl Then {
    /// `names` are those of today's entry, joined by `|`.
    pub fn of(names: &str) -> Self {
        if names.split('|').any(is_unchanged) {
            return Self::AsToday;
        }
        let listed = table::programs_in(ENTRIES);
        let header = |name| listed.iter().find(|(names, _)| names.split('|').any(|other| other == name));
        let entry = names.split('|').find_map(|name| Entry::parse(header(name)?.1).ok());
        entry.map_or(Self::Unlisted, |entry| Self::Listed(Box::new(entry)))
    }

    pub fn reading(&self, today: &Invocation<'_>) -> Option<FirstReading> {
        let entry = match self {
            Self::AsToday => return None,
            Self::Unlisted => &*UNLISTED,
            Self::Listed(entry) => entry,
        };
        let mut then = Invocation { program: today.program, words: today.words, ..Invocation::default() };
        options::read(&mut then, entry);
        let subcommand = if let Self::Unlisted = self { then.guessed_subcommand().cloned() } else { then.subcommand };
        Some(FirstReading { subcommand, operands: then.operands })
    }
}

fn is_unchanged(name: &str) -> bool {
    let is_blank = |text: Option<&str>| text.is_none_or(|it| it.trim().is_empty());
    UNCHANGED.match_indices(name).any(|(at, _)| {
        let end = at + name.len();
        is_blank(UNCHANGED.get(at.saturating_sub(1)..at)) && is_blank(UNCHANGED.get(end..=end))
    })
}

#[test]
fn each_frozen_entry_is_found_under_each_name() {
    let headers = ENTRIES.lines().filter_map(|line| Some(line.split_once(':')?.0)).filter(|it| !it.contains(' '));
    for name in headers.flat_map(|names| names.split('|')) {
        assert!(matches!(Then::of(name), Then::Listed(entry) if entry.fault().is_none()), "{name}");
    }
}
