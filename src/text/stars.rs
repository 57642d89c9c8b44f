//! The simplest kind of pattern.

/// Whether a name fits a pattern in which `*` is any text.
pub(crate) fn fits_stars(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|start| name.strip_prefix(start)) else { return false };
    let Some(end) = parts.next_back() else { return rest.is_empty() };
    parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)).is_some_and(|rest| rest.ends_with(end))
}
