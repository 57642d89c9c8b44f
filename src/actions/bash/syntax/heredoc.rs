//! Where a heredoc ends, by bash's rules.

use std::borrow::Cow;

use smallvec::smallvec;

use super::parser::Session;
use super::word::Scanner;
use super::{Part, Word};
use crate::actions::bash::limits::Limit;
use crate::model::SymbolicText;

pub(super) struct Body<'a> {
    pub text: Cow<'a, str>,
    /// In the source, up to the end of the delimiter.
    pub length: usize,
}

impl Body<'_> {
    pub fn into_word(self, expands: bool, session: &mut Session<'_>) -> Result<Word, Limit> {
        if expands {
            Scanner::new(&self.text, session).heredoc()
        } else {
            Ok(smallvec![Part::Quoted(SymbolicText::from_encoded(self.text.into_owned()))])
        }
    }
}

/// The line that the word after `<<` stands for, and whether the body expands.
pub(super) fn delimiter(word: &Word) -> (SymbolicText, bool) {
    let mut delimiter = SymbolicText::new();
    for part in word {
        match part {
            Part::Bare(text) | Part::Quoted(text) => delimiter.push(text),
            Part::Expansion(expansion) => delimiter.push(&expansion.typed),
            Part::Assignment(_) => {}
        }
    }
    (delimiter, !word.iter().any(|part| matches!(part, Part::Quoted(_))))
}

/// Reads the heredoc that starts the text.
pub(super) fn body<'a>(source: &'a str, delimiter: &str, expands: bool, strips_tabs: bool) -> Body<'a> {
    let mut rest = source;
    let mut edited = (expands || strips_tabs).then(String::new);
    let mut length = source.len();
    while !rest.is_empty() {
        let (line, after) = logical_line(rest, expands);
        let stripped = if strips_tabs { line.trim_start_matches('\t') } else { &line };
        if stripped == delimiter {
            length -= after.len() + usize::from(before(rest, after).ends_with('\n'));
            break;
        }
        if let Some(text) = &mut edited {
            text.extend([stripped, "\n"]);
        }
        rest = after;
    }
    Body { text: edited.map_or_else(|| Cow::Borrowed(before(source, rest)), Cow::Owned), length }
}

/// As `strip_suffix`, without comparing all the text that is still to come.
pub(super) fn before<'a>(text: &'a str, rest: &str) -> &'a str {
    text.get(..text.len().saturating_sub(rest.len())).unwrap_or(text)
}

/// The next line and the text after it. Where the heredoc expands, a backslash joins two lines.
fn logical_line(text: &str, joins: bool) -> (Cow<'_, str>, &str) {
    let mut joined = String::new();
    let mut rest = text;
    loop {
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        let continues = joins && line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
        match line.strip_suffix('\\').filter(|_| continues && !after.is_empty()) {
            Some(start) => joined.push_str(start),
            None if joined.is_empty() => return (Cow::Borrowed(line), after),
            None => return (Cow::Owned(joined + line), after),
        }
        rest = after;
    }
}
