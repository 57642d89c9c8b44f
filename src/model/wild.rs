//! Text that is only partly known.
//!
//! Words, paths and globs are plain strings in which a few Unicode noncharacters mark the wild
//! parts. So nothing needs escaping, and `of=/dev/sd*` is cut at its `=` like any other string.
//! Text from outside passes through [`literal`] before it may be read this way.

use std::borrow::Cow;

/// Any text at all, slashes included: an unknown expansion, or `**`.
pub(crate) const UNKNOWN: char = '\u{FDD0}';
/// A shell's `*`: stays within a segment and skips dotfiles.
pub(crate) const STAR: char = '\u{FDD1}';
/// A `*` that stays within a segment and takes dotfiles too, as in `find -name` and `like`.
pub(crate) const ANY_NAME: char = '\u{FDD2}';
/// A live `?`.
pub(crate) const ANY_CHAR: char = '\u{FDD3}';
/// A live `[`. The class follows as written, up to its `]`.
pub(crate) const CLASS: char = '\u{FDD4}';

/// A value of which nothing is known.
pub(crate) const UNKNOWN_TEXT: &str = "\u{FDD0}";

pub(crate) fn is_mark(c: char) -> bool {
    (UNKNOWN..=CLASS).contains(&c)
}

/// Whether the text holds a glob or an unknown part.
pub(crate) fn is_wild(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_mark)
}

pub(crate) fn has_unknown(text: &str) -> bool {
    !text.is_ascii() && text.contains(UNKNOWN)
}

/// The text before the first wild part.
pub(crate) fn literal_start(text: &str) -> &str {
    text.split(is_mark).next().unwrap_or_default()
}

/// The whole segments of a path before its first mark.
pub(crate) fn literal_folder(path: &str) -> &str {
    let start = literal_start(path);
    if start.len() == path.len() { start } else { start.rsplit_once('/').map_or("", |(folder, _)| folder) }
}

/// Outside text as marked text. A mark in it becomes a wildcard that matches the mark too, so
/// that nobody can hide a name behind one.
pub(crate) fn literal(text: &str) -> Cow<'_, str> {
    if is_wild(text) {
        Cow::Owned(text.replace(is_mark, ANY_CHAR.encode_utf8(&mut [0; 4])))
    } else {
        Cow::Borrowed(text)
    }
}

/// Marked text as a person would write it, with `**` for an unknown part.
pub(crate) fn shown(text: &str) -> Cow<'_, str> {
    if !is_wild(text) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            UNKNOWN => shown.push_str("**"),
            STAR | ANY_NAME => shown.push('*'),
            ANY_CHAR => shown.push('?'),
            CLASS => shown.push('['),
            _ => shown.push(c),
        }
    }
    Cow::Owned(shown)
}
