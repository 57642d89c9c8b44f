//! The copy of a text that `shuck` gets. It has the same length, and words are read from the true text.

use std::borrow::Cow;

use crate::shell::limits::{Limit, MAX_WORDS};

/// Forms that `shuck` misreads, and what it gets in their place.
const STAND_INS: [(&str, &str); 2] = [("&>>", " >>"), ("{}", "__")];
/// Each of these may cost `shuck` a node, for which it spends no fuel.
const COSTLY: [char; 6] = ['$', '`', '\'', '"', '(', ')'];
const MAX_COSTLY: usize = 400_000;
/// No shorter text can pass the limits here.
const LARGE_BYTES: usize = 2 * MAX_WORDS;

pub(super) fn for_shuck(text: &str) -> Result<Cow<'_, str>, Limit> {
    let mut text = Cow::Borrowed(text);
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
            None => delimiter = opened_heredoc(line),
        }
        plain.push_str(line);
    }
    plain
}

fn opened_heredoc(line: &str) -> Option<&str> {
    let word = line.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    word.get(..super::name_length(word)).filter(|name| !name.is_empty())
}
