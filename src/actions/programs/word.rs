//! A word after expansion, and what it may turn out to be when the command runs.

use crate::model::symbolic::{CLASS, is_wildcard};
use crate::model::{BoxedText, SymbolicStr, SymbolicText};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Arg {
    pub text: SymbolicText,
    /// The word with its unknown parts as they were typed, if it has any.
    pub typed: Option<String>,
    /// What is left of it if the programs whose output it holds fail. Empty if no word is left.
    pub without_output: Option<BoxedText>,
    pub expands_to: ExpandsTo,
}

/// The words that the program gets for one [`Arg`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ExpandsTo {
    #[default]
    OneWord,
    /// Any number of words that fit its text, as for `src/*`.
    Matches,
    /// Any words at all after the first, as for `a$x` without quotes.
    AnyWords,
}

impl Arg {
    pub fn new(text: impl Into<SymbolicText>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Whether the program may get a flag from it that its text does not show.
    pub fn may_hide_flag(&self) -> bool {
        // In `$(pwd -x)--output`, the substitution prints nothing.
        let changes_name = |left: &SymbolicStr| flag_name(left) != flag_name(&self.text);
        self.expands_to == ExpandsTo::AnyWords
            || may_match_dash(&self.text)
            || self.without_output.as_deref().is_some_and(changes_name)
    }

    /// Whether the words after it may stand in other places than they seem to.
    pub fn may_shift_words(&self) -> bool {
        self.expands_to != ExpandsTo::OneWord || self.without_output.as_deref().is_some_and(SymbolicStr::is_empty)
    }
}

fn flag_name(word: &SymbolicStr) -> Option<&SymbolicStr> {
    Some(word.before('=')).filter(|name| name.starts_with('-'))
}

/// Whether the text starts with a wildcard that may stand for a dash.
fn may_match_dash(text: &SymbolicStr) -> bool {
    match text.strip_prefix(CLASS).and_then(|rest| rest.split_once(']')) {
        Some((class, _)) => !class.split('-').all(|part| !part.is_empty() && part.chars().all(char::is_alphanumeric)),
        None => text.starts_with(is_wildcard),
    }
}
