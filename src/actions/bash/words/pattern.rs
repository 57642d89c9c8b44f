//! The operators of `${…}` that edit a value by a pattern.

use crate::model::glob::{self, Reading};
use crate::model::symbolic::{ANY_NAME, STAR, UNKNOWN_TEXT, symbolic};
use crate::model::{SymbolicStr, SymbolicText};

/// A glob is tried on every part of the value, so longer values come out unknown.
const MAX_GLOBBED_BYTES: usize = 256;

/// Applies `#`, `%`, `/`, `^`, `,` or a double of one.
pub(super) fn edit(
    value: &SymbolicStr,
    operator: &str,
    pattern: &SymbolicStr,
    replacement: &SymbolicStr,
) -> SymbolicText {
    let Some(known) = value.known() else { return edit_symbolic(value, operator, pattern, replacement) };
    let is_glob = pattern.has_wildcard();
    let too_costly =
        value.len().max(pattern.len()) > MAX_GLOBBED_BYTES && (is_glob || value.len() * replacement.len() > 1 << 20);
    if too_costly || pattern.has_unknown() || replacement.contains('&') {
        return UNKNOWN_TEXT.to_owned();
    }
    // Here a `*` takes slashes and leading dots too.
    let glob = pattern.replace(STAR, UNKNOWN_TEXT);
    let fits = |text: &SymbolicStr| {
        if is_glob { text.known().is_some_and(|text| glob::fits(&glob, Reading::Text, text)) } else { text == pattern }
    };
    let edited = match operator {
        "#" => cuts(value).find(|(start, _)| fits(start)).map(|(_, end)| end.to_owned()),
        "##" | "/#" => cuts(value).rfind(|(start, _)| fits(start)).map(|(_, end)| symbolic![replacement, end]),
        "%" => cuts(value).rfind(|(_, end)| fits(end)).map(|(start, _)| start.to_owned()),
        "%%" | "/%" => cuts(value).find(|(_, end)| fits(end)).map(|(start, _)| symbolic![start, replacement]),
        "/" | "//" if pattern.is_empty() => None,
        "/" if !is_glob => value.split_once(pattern).map(|(start, end)| symbolic![start, replacement, end]),
        "//" if !is_glob => Some(value.replace(pattern, replacement)),
        "/" | "//" => Some(replace(value, fits, replacement, operator == "//")),
        _ if !pattern.is_empty() => Some(UNKNOWN_TEXT.to_owned()),
        _ => {
            let (start, end) =
                if operator.len() == 2 { (known, "") } else { known.split_at(known.ceil_char_boundary(1)) };
            let start = if operator.starts_with('^') { start.to_uppercase() } else { start.to_lowercase() };
            Some(SymbolicText::literal(start + end))
        }
    };
    edited.unwrap_or_else(|| value.to_owned())
}

/// Each way to cut the text in two, from the left.
fn cuts(text: &SymbolicStr) -> impl DoubleEndedIterator<Item = (&SymbolicStr, &SymbolicStr)> {
    text.char_indices().map(|(at, _)| at).chain([text.len()]).map(|at| text.split_at(at))
}

fn replace(
    mut rest: &SymbolicStr,
    fits: impl Fn(&SymbolicStr) -> bool,
    replacement: &SymbolicStr,
    all: bool,
) -> SymbolicText {
    let mut edited = SymbolicText::new();
    while let Some((c, after)) = rest.split_first_char() {
        if let Some((_, end)) = cuts(rest).rfind(|(start, _)| !start.is_empty() && fits(start)) {
            edited.push(replacement);
            rest = end;
            if !all {
                break;
            }
        } else {
            edited.push(c);
            rest = after;
        }
    }
    edited.push(rest);
    edited
}

/// A name from a glob stays in its folder when it is edited, as in `${f%.txt}.md` or `${f// /_}`.
fn edit_symbolic(
    value: &SymbolicStr,
    operator: &str,
    pattern: &SymbolicStr,
    replacement: &SymbolicStr,
) -> SymbolicText {
    let (folder, name) = value.split_at(value.rfind('/').map_or(0, |at| at + 1));
    let spares_folder = match operator {
        _ if name.has_unknown() || pattern.contains('/') => false,
        "%" | "%%" if pattern.starts_with('.') && (operator == "%" || !folder.contains('.')) => true,
        "/" | "//" | "/%" => {
            let adds_no_folder = !replacement.contains('/') && !replacement.has_unknown();
            adds_no_folder && (folder.is_empty() || (!pattern.has_wildcard() && !folder.contains(pattern)))
        }
        _ => folder.is_empty(),
    };
    match operator {
        "%" if let Some(start) = value.strip_suffix(pattern).filter(|_| !pattern.has_wildcard()) => start.to_owned(),
        "#" if let Some(end) = value.strip_prefix(pattern).filter(|_| !pattern.has_wildcard()) => end.to_owned(),
        "##" if pattern.chars().eq([STAR, '/']) => {
            if name.has_unknown() {
                symbolic![ANY_NAME]
            } else {
                name.to_owned()
            }
        }
        "%" if pattern == "/" => value.to_owned(),
        _ if spares_folder => {
            symbolic![folder, if name.starts_with(STAR) { STAR } else { ANY_NAME }]
        }
        _ => UNKNOWN_TEXT.to_owned(),
    }
}
