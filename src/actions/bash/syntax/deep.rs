//! Hides deeply nested substitutions from `shuck`, whose stack budget ends before our limit.
//!
//! Each body is parsed again from the true text, so nothing is lost. Quotes are ignored here: where
//! that misplaces an end, the body does not parse or the words do not fit, and the text is incomplete.

use std::borrow::Cow;

const VISIBLE_LEVELS: usize = 8;

/// The same text, with a blank of the same length for the body of each deeper substitution.
pub(super) fn without_deep_bodies(text: Cow<'_, str>) -> Cow<'_, str> {
    if memchr::memchr_iter(b'(', text.as_bytes()).nth(VISIBLE_LEVELS).is_none() {
        return text;
    }
    // For each open parenthesis, whether it starts a substitution.
    let (mut open, mut level, mut body_start) = (Vec::new(), 0, 0);
    let (mut shallow, mut copied) = (String::new(), 0);
    for (at, parenthesis) in text.match_indices(['(', ')']) {
        if parenthesis == "(" {
            let substitutes = text.get(..at).is_some_and(|before| before.ends_with(['$', '<', '>']));
            open.push(substitutes);
            level += usize::from(substitutes);
            if substitutes && level == VISIBLE_LEVELS + 1 {
                body_start = at + 1;
            }
        } else if open.pop() == Some(true) {
            level -= 1;
            if level == VISIBLE_LEVELS {
                shallow.push_str(text.get(copied..body_start).unwrap_or_default());
                shallow.extend(std::iter::repeat_n('_', at - body_start));
                copied = at;
            }
        }
    }
    if copied == 0 { text } else { Cow::Owned(shallow + text.get(copied..).unwrap_or_default()) }
}
