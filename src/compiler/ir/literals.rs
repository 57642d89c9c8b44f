//! What can be told of a regex without compiling it, which takes far longer than a decision.

use std::borrow::Cow;

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::model::os::is_lower_ascii;

const MAX_ALTERNATIVES: usize = 64;

/// Text in ASCII lower case. The two other characters that match an ASCII letter when case is
/// ignored become that letter.
pub(crate) fn fold(text: &str) -> Cow<'_, str> {
    if is_lower_ascii(text) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(if text.is_ascii() { text.to_ascii_lowercase() } else { text.chars().map(fold_char).collect() })
}

fn fold_char(c: char) -> char {
    match c {
        '\u{212A}' => 'k',
        '\u{17F}' => 's',
        _ => c.to_ascii_lowercase(),
    }
}

/// Folded strings of which every match holds at least one. Empty if there are none.
pub(super) fn required(regex: &Hir) -> Vec<String> {
    match regex.kind() {
        HirKind::Capture(group) => required(&group.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => required(&repeat.sub),
        HirKind::Alternation(branches) => {
            let each: Vec<_> = branches.iter().map(required).collect();
            let total: usize = each.iter().map(Vec::len).sum();
            if total > MAX_ALTERNATIVES || each.iter().any(Vec::is_empty) { Vec::new() } else { each.concat() }
        }
        HirKind::Concat(parts) => {
            let runs = parts.chunk_by(|left, right| exact(left).is_some() && exact(right).is_some());
            let candidates = runs.map(|run| match run {
                [part] => required(part),
                _ => vec![run.iter().filter_map(exact).collect()],
            });
            candidates.max_by_key(|strings| strings.iter().map(String::len).min()).unwrap_or_default()
        }
        _ => exact(regex).into_iter().collect(),
    }
}

/// The one folded string that this part matches.
fn exact(part: &Hir) -> Option<String> {
    match part.kind() {
        HirKind::Literal(literal) => Some(fold(std::str::from_utf8(&literal.0).ok()?).into_owned()),
        HirKind::Class(Class::Unicode(class)) => {
            let mut chars = class.iter().flat_map(|range| range.start()..=range.end()).map(fold_char);
            let first = chars.next()?;
            chars.all(|c| c == first).then(|| first.to_string())
        }
        _ => None,
    }
}

/// An upper bound on the automaton's states.
pub(super) fn states(regex: &Hir) -> usize {
    match regex.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        // A range of characters takes a few sequences of up to four bytes.
        HirKind::Class(Class::Unicode(class)) => {
            1 + class.iter().map(|range| if range.end().is_ascii() { 1 } else { 8 }).sum::<usize>()
        }
        HirKind::Repetition(repeat) => {
            let copies = repeat.max.unwrap_or(repeat.min).max(1) as usize;
            states(&repeat.sub).saturating_add(2).saturating_mul(copies)
        }
        other => other.subs().iter().map(states).fold(3, usize::saturating_add),
    }
}

#[cfg(test)]
mod tests {
    use crate::compiler::ir::Regex;

    #[test]
    fn finds_the_longest_required_text() {
        let required = |pattern| Regex::new(pattern, true).unwrap().required;
        assert_eq!(required(r"\bDROP\s+database"), ["database"]);
        assert_eq!(required("(halt|poweroff) *x?"), ["halt", "poweroff"]);
        assert!(required("halt|[0-9]+").is_empty());
        assert!(required("(halt)?").is_empty());
    }

    #[test]
    fn the_filter_never_hides_a_match() {
        assert_eq!(Regex::new("mkfs", true).unwrap().is_match("M\u{212A}F\u{17F}"), Some(true));
        assert_eq!(Regex::new("é", true).unwrap().is_match("É"), Some(true));
        assert_eq!(Regex::new("AKIA", false).unwrap().is_match("akia"), Some(false));
    }

    #[test]
    fn the_first_use_agrees_with_later_ones() {
        for pattern in [r"\bé\w*$", "^$", "(a|ab)(c|bcd)", r"(?-u:\B)", "[^*]{2}", "É", "(?m)^b"] {
            for text in ["", "é", "a é1", "abcd", "aéb", "a\nb"] {
                let regex = Regex::new(pattern, true).unwrap();
                assert_eq!(regex.is_match(text), Some(regex.compiled().unwrap().is_match(text)), "{pattern} {text}");
            }
        }
    }

    #[test]
    fn the_first_use_on_ascii_keeps_unicode_meanings() {
        let classes = [r"\w", r"\W", r"\s", r"\D", r"\b", ".", "[^k]", r"\pL", r"\P{Lu}", "[[:^alpha:]]", r"[\w--\d]"];
        for pattern in classes.into_iter().chain(["\u{212A}", r"\u212A", r"\x{17F}", r"\U0000212A", r"[^\u212A]"]) {
            let later = Regex::new(pattern, true).unwrap();
            for text in (0..128).map(|byte| char::from(byte).to_string()) {
                let first = Regex::new(pattern, true).unwrap().is_match(&text);
                assert_eq!(first, Some(later.compiled().unwrap().is_match(&text)), "{pattern} {text:?}");
            }
        }
    }

    #[test]
    fn refuses_a_regex_that_compiles_too_large() {
        assert!(Regex::new(r"(\w{100}){100}", false).unwrap_err().message.contains("limit"));
    }
}
