//! Symbolic text in its encoding, and the paths and command lines that are made of it.

use crate::actions::programs::Arg;
use crate::model::path::normalise;
use crate::model::symbolic::{ANY_NAME, STAR, UNKNOWN, has_reserved, is_wildcard};
use crate::model::{SymbolicStr, SymbolicText};
use crate::text::quote::shell_word;

/// [`UNKNOWN`] alone.
pub(super) const ANYTHING: &str = "\u{FDD0}";

pub(super) fn symbolic(encoded: &str) -> &SymbolicStr {
    SymbolicStr::from_encoded(encoded)
}

pub(super) fn is_known(text: &str) -> bool {
    !has_reserved(text)
}

pub(super) fn has_unknown(text: &str) -> bool {
    !text.is_ascii() && text.contains(UNKNOWN)
}

/// Whether it has more than blanks, whatever its wildcards stand for.
pub(super) fn has_substance(text: &str) -> bool {
    text.contains(|c: char| !c.is_whitespace() && !is_wildcard(c))
}

/// For [`Child::variables`](crate::actions::process::Child::variables).
pub(super) fn variable(name: &str, value: &str) -> (SymbolicText, Option<SymbolicText>) {
    (symbolic(name).to_owned(), Some(symbolic(value).to_owned()))
}

pub(super) fn args<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<Arg> {
    words.into_iter().map(|word| Arg::new(symbolic(word))).collect()
}

/// Shell text with more words at its end.
pub(super) fn with_words(text: &str, words: &[&str]) -> String {
    words.iter().fold(text.to_owned(), |line, word| line + " " + &shell_word(word))
}

/// The normalised path, from an absolute folder.
pub(super) fn resolved(folder: &str, path: &str) -> String {
    if has_unknown(path) && path.starts_with(UNKNOWN) {
        return path.to_owned();
    }
    let folder = if path.starts_with('/') { "" } else { folder };
    normalise(symbolic(&format!("{folder}/{path}"))).into_encoded()
}

/// Of an absolute path.
pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty()).unwrap_or("/")
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folder, and each one above it.
pub(super) fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (*folder != "/").then(|| parent(folder)))
}

/// The text before the first blank, and what follows the blanks.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// A pattern of tasks as it was typed. The shell takes `build:*` for a glob, which fits no file and so stays as it is.
pub(super) fn as_typed(word: &str) -> String {
    word.replace([STAR, ANY_NAME], "*")
}
