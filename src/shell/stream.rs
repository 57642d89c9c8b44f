//! Text that flows through pipes, substitutions and the files that a call writes.

use crate::call::wild::UNKNOWN_TEXT;

/// Further programs count as one unknown program.
const MAX_SOURCES: usize = 64;

/// How far a stream's text can be trusted, from most to least.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    #[default]
    Exact,
    /// Each line stands for any number of names.
    Listing,
    /// Any of the lines may be missing, and there may be more.
    Partial,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Stream {
    /// Marked text.
    pub text: String,
    pub certainty: Certainty,
    /// The programs whose output is in it.
    pub sources: Vec<String>,
    /// What is unknown of it was on the disk before the call.
    pub has_old_text: bool,
}

impl Stream {
    pub fn exact(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn unknown() -> Self {
        Self::exact(UNKNOWN_TEXT)
    }

    pub fn listing(text: String) -> Self {
        Self { text, certainty: Certainty::Listing, ..Self::default() }
    }

    pub fn append(&mut self, more: Self) {
        if !more.text.is_empty() {
            self.certainty = self.certainty.max(more.certainty);
        }
        if self.text.is_empty() {
            self.text = more.text;
        } else {
            self.text.push_str(&more.text);
        }
        add_sources(&mut self.sources, &more.sources);
    }

    /// The same text, from a command that may not run.
    pub fn doubted(mut self) -> Self {
        if self.certainty == Certainty::Exact && self.text != UNKNOWN_TEXT {
            self.certainty = Certainty::Partial;
        }
        self
    }

    /// Each line or name that it may hold.
    pub fn items(&self) -> impl Iterator<Item = &str> {
        let unknown = (self.certainty == Certainty::Partial).then_some(UNKNOWN_TEXT);
        self.text.split_terminator(['\n', '\0']).chain(unknown)
    }
}

pub(super) fn add_sources(sources: &mut Vec<String>, more: &[String]) {
    for program in more {
        let program = if sources.len() < MAX_SOURCES || sources.contains(program) { program } else { UNKNOWN_TEXT };
        if !sources.iter().any(|source| source == program) {
            sources.push(program.to_owned());
        }
    }
}
