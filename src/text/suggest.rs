//! Wording that many diagnostics share.

use super::shortened;

/// Longer texts are no misspelt names, and comparing them takes quadratic time.
const MAX_NAME_BYTES: usize = 80;

/// The candidate that `name` most likely misspells.
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    within((name.len() / 3).clamp(1, 3), name, candidates)
}

/// Like [`nearest`], for places where a name that we do not know may well be right.
pub(crate) fn slip_of<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    within(usize::from(name.len() > 3), name, candidates)
}

/// Whether one of the candidates, and no other, is a single edit away.
pub(crate) fn is_sure_slip<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> bool {
    let mut close = candidates.into_iter().filter(|&candidate| slip_of(name, [candidate]).is_some());
    close.next().is_some_and(|first| close.all(|other| other == first))
}

fn within<'a>(edits: usize, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= edits)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= edits && distance < name.len())
        .min()
        .map(|(_, candidate)| candidate)
}

/// "did you mean `x`?", or else the choices.
pub(crate) fn choose_from(name: &str, candidates: &[&str]) -> String {
    match nearest(name, candidates.iter().copied()) {
        Some(meant) => format!("did you mean {}?", quoted(meant)),
        None if candidates.len() > 16 => {
            format!("write one such as {}", either(candidates.iter().take(8).map(|name| quoted(name))))
        }
        None => format!("write {}", either(candidates.iter().map(|name| quoted(name)))),
    }
}

/// The user's text in backticks, on one line and of a length that a message can hold.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", one_line(text))
}

pub(crate) fn one_line(text: &str) -> String {
    shortened(text, 80).lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// "a, b or c".
pub(crate) fn either(choices: impl IntoIterator<Item = String>) -> String {
    match choices.into_iter().collect::<Vec<_>>().as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        one => one.concat(),
    }
}

/// "1 call", "2 calls".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
