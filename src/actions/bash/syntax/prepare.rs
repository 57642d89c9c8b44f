//! The copy of a text that `shuck` gets. It has the same length, and words are read from the true text.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::coverage::is_separator;
use crate::actions::bash::limits::{Limit, MAX_WORDS};

/// Forms that `shuck` misreads, and what it gets in their place.
const STAND_INS: [(&str, &str); 2] = [("&>>", " >>"), ("{}", "__")];
/// Each of these may cost `shuck` a node, for which it spends no fuel.
const COSTLY: [char; 6] = ['$', '`', '\'', '"', '(', ')'];
const MAX_COSTLY: usize = 400_000;
/// No shorter text can pass the limits here.
pub(super) const LARGE_BYTES: usize = 2 * MAX_WORDS;

pub(super) fn for_shuck(text: &str) -> Result<Cow<'_, str>, Limit> {
    let mut text = without_false_delimiters(text);
    if text.len() > LARGE_BYTES {
        text = Cow::Owned(with_plain_heredocs(&text));
        let items = |after: &str| after.split(')').next().unwrap_or_default().split_ascii_whitespace().count();
        if text.matches(COSTLY).nth(MAX_COSTLY).is_some() {
            return Err(Limit::ParserWork);
        }
        if text.split("=(").skip(1).any(|after| items(after) > MAX_WORDS) {
            return Err(Limit::Words);
        }
    }
    // `shuck` panics where it cuts a character of several bytes. To bash, each is a plain one like `%`.
    if !text.is_ascii() {
        text = Cow::Owned(text.bytes().map(|byte| if byte.is_ascii() { char::from(byte) } else { '%' }).collect());
    }
    for (form, stand_in) in STAND_INS {
        if text.contains(form) {
            text = Cow::Owned(text.replace(form, stand_in));
        }
    }
    Ok(text)
}

/// `shuck` ends a heredoc at a delimiter that blanks follow, and bash does not. So the last blank
/// becomes a letter; outside a heredoc, that makes the text incomplete.
fn without_false_delimiters(text: &str) -> Cow<'_, str> {
    if !text.contains("<<") || !(text.contains(" \n") || text.contains("\t\n")) {
        return Cow::Borrowed(text);
    }
    let delimiters: BTreeSet<_> = text.split("<<").skip(1).filter_map(delimiter_at).collect();
    let mut edited = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.strip_suffix('\n').and_then(|line| line.strip_suffix([' ', '\t'])) {
            Some(start) if delimiters.contains(start.trim_start_matches('\t').trim_end_matches([' ', '\t'])) => {
                edited.extend([start, "_\n"]);
            }
            _ => edited.push_str(line),
        }
    }
    Cow::Owned(edited)
}

/// Blanks the costly characters in what looks like a heredoc. If it is none, the words that we
/// read there do not fit the parser's, and the text is incomplete.
fn with_plain_heredocs(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut delimiter = None;
    for line in text.split_inclusive('\n') {
        match delimiter {
            Some(end) if line.trim_matches(['\t', '\n']) != end => {
                plain.push_str(&line.replace(COSTLY, "_"));
                continue;
            }
            Some(_) => delimiter = None,
            None => delimiter = line.split_once("<<").and_then(|(_, after)| delimiter_at(after)),
        }
        plain.push_str(line);
    }
    plain
}

/// The delimiter in the text that follows a `<<`, where it is one plain word.
fn delimiter_at(text: &str) -> Option<&str> {
    let word = text.strip_prefix('-').unwrap_or(text).trim_start_matches([' ', '\t', '\'', '"', '\\']);
    word.split(|c| is_separator(c) || matches!(c, '\'' | '"')).next().filter(|word| super::name_length(word) > 0)
}
