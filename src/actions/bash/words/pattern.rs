//! The operators of `${…}` that edit a value by a pattern.

use crate::actions::encoded::{self, UNKNOWN_TEXT};
use crate::model::SymbolicStr;
use crate::model::glob::{self, Reading};

/// A glob is tried on every part of the value, so longer values come out unknown.
const MAX_GLOBBED_BYTES: usize = 256;

/// Applies `#`, `%`, `/`, `^`, `,` or a double of one. All texts are symbolic.
pub(super) fn edit(value: &str, operator: &str, pattern: &str, replacement: &str) -> String {
    if encoded::has_wildcard(value) {
        return edit_symbolic(value, operator, pattern, replacement);
    }
    let is_glob = encoded::has_wildcard(pattern);
    let too_costly =
        value.len().max(pattern.len()) > MAX_GLOBBED_BYTES && (is_glob || value.len() * replacement.len() > 1 << 20);
    if too_costly || encoded::has_unknown(pattern) || replacement.contains('&') {
        return UNKNOWN_TEXT.to_owned();
    }
    // Here a `*` takes slashes and leading dots too.
    let glob = pattern.replace(encoded::STAR, UNKNOWN_TEXT);
    let fits = |text: &str| {
        if is_glob { glob::fits(SymbolicStr::from_encoded(&glob), Reading::Text, text) } else { text == pattern }
    };
    let edited = match operator {
        "#" => cuts(value).find(|(start, _)| fits(start)).map(|(_, end)| end.to_owned()),
        "##" | "/#" => cuts(value).rfind(|(start, _)| fits(start)).map(|(_, end)| [replacement, end].concat()),
        "%" => cuts(value).rfind(|(_, end)| fits(end)).map(|(start, _)| start.to_owned()),
        "%%" | "/%" => cuts(value).find(|(_, end)| fits(end)).map(|(start, _)| [start, replacement].concat()),
        "/" | "//" if pattern.is_empty() => None,
        "/" if !is_glob => Some(value.replacen(pattern, replacement, 1)),
        "//" if !is_glob => Some(value.replace(pattern, replacement)),
        "/" | "//" => Some(replace(value, fits, replacement, operator == "//")),
        _ if !pattern.is_empty() => Some(UNKNOWN_TEXT.to_owned()),
        _ => {
            let (start, end) =
                if operator.len() == 2 { (value, "") } else { value.split_at(value.ceil_char_boundary(1)) };
            Some(if operator.starts_with('^') { start.to_uppercase() } else { start.to_lowercase() } + end)
        }
    };
    edited.unwrap_or_else(|| value.to_owned())
}

/// Each way to cut the text in two, from the left.
fn cuts(text: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    (0..=text.len()).filter_map(|at| text.split_at_checked(at))
}

fn replace(mut rest: &str, fits: impl Fn(&str) -> bool, replacement: &str, all: bool) -> String {
    let mut edited = String::new();
    while let Some(c) = rest.chars().next() {
        if let Some((_, end)) = cuts(rest).rfind(|(start, _)| !start.is_empty() && fits(start)) {
            edited.push_str(replacement);
            rest = end;
            if !all {
                break;
            }
        } else {
            edited.push(c);
            rest = rest.get(c.len_utf8()..).unwrap_or_default();
        }
    }
    edited + rest
}

/// A name from a glob stays in its folder when it is edited, as in `${f%.txt}.md` or `${f// /_}`.
fn edit_symbolic(value: &str, operator: &str, pattern: &str, replacement: &str) -> String {
    let (folder, name) = value.split_at(value.rfind('/').map_or(0, |at| at + 1));
    let any_name = encoded::ANY_NAME;
    let spares_folder = match operator {
        _ if encoded::has_unknown(name) || pattern.contains('/') => false,
        "%" | "%%" if pattern.starts_with('.') && (operator == "%" || !folder.contains('.')) => true,
        "/" | "//" | "/%" => {
            let adds_no_folder = !replacement.contains('/') && !encoded::has_unknown(replacement);
            adds_no_folder && (folder.is_empty() || (!encoded::has_wildcard(pattern) && !folder.contains(pattern)))
        }
        _ => folder.is_empty(),
    };
    match operator {
        "%" if let Some(start) = value.strip_suffix(pattern).filter(|_| !encoded::has_wildcard(pattern)) => {
            start.to_owned()
        }
        "#" if let Some(end) = value.strip_prefix(pattern).filter(|_| !encoded::has_wildcard(pattern)) => {
            end.to_owned()
        }
        "##" if pattern == String::from_iter([encoded::STAR, '/']) => {
            if encoded::has_unknown(name) {
                any_name.to_string()
            } else {
                name.to_owned()
            }
        }
        "%" if pattern == "/" => value.to_owned(),
        _ if spares_folder => {
            format!("{folder}{}", if name.starts_with(encoded::STAR) { encoded::STAR } else { any_name })
        }
        _ => UNKNOWN_TEXT.to_owned(),
    }
}
