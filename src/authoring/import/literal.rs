//! Users' text as literals of the language.

use crate::authoring::analysis::lints::is_suspect;
use crate::text::quote::{json_string, with_json_escapes};

pub(super) fn string(text: &str) -> String {
    visible(&json_string(text))
}

/// With JSON's escapes for what a reader could miss or mistake.
pub(super) fn visible(json: &str) -> String {
    with_json_escapes(json, is_suspect)
}

pub(super) fn list<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", texts.into_iter().map(string).collect::<Vec<_>>().join(", "))
}

/// A rule's message that fills nothing in.
pub(super) fn message(text: &str) -> String {
    string(&text.replace('{', "{{").replace('}', "}}"))
}

/// The part of a glob that only this text fits.
pub(super) fn in_glob(text: &str) -> String {
    let escaped = |c: char| match c {
        '*' | '?' | '[' | '{' => format!("[{c}]"),
        '\\' => r"\\".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

/// The part of a regex that only this text fits.
pub(super) fn in_regex(text: &str) -> String {
    let escaped = |c: char| match c {
        _ if r"\/.+*?()|[]{}^$".contains(c) => format!("\\{c}"),
        _ if c.is_control() || is_suspect(c) => format!("\\x{{{:x}}}", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

/// The glob for a pattern in which only `*` is special.
pub(super) fn starred(pattern: &str) -> String {
    pattern.split('*').map(in_glob).collect::<Vec<_>>().join("*")
}

/// Text within one line of a comment or a terminal.
pub(super) fn in_line(text: &str) -> String {
    let escaped = |c: char| match c.is_control() || is_suspect(c) && !"“”„".contains(c) {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    text.chars().map(escaped).collect()
}
