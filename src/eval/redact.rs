//! Masks every match of some regexes in a JSON value.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::compiler::ir::Regex;
use crate::model::embedded::{Embedded, Scalar, scalars};
use crate::text::quote::json_string;

/// JSON in text in JSON is followed this many levels down; below that it is plain text.
const MAX_EMBEDDING: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Redaction<'a> {
    pub regex: &'a Regex,
    pub with: &'a str,
}

/// Masks each string in the value, keys included.
pub(crate) fn redact(value: &mut Value, redactions: &[Redaction<'_>]) {
    match value {
        _ if redactions.is_empty() => {}
        Value::String(text) => {
            if let Some(masked) = masked(text, redactions, 0) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, redactions)),
        Value::Object(fields) => {
            for (index, (name, mut field)) in std::mem::replace(fields, Map::new()).into_iter().enumerate() {
                redact(&mut field, redactions);
                let name = masked(&name, redactions, 0).unwrap_or(name);
                // Two keys may be masked alike.
                let name = if fields.contains_key(&name) { format!("{name} {index}") } else { name };
                fields.insert(name, field);
            }
        }
        _ => {}
    }
}

/// Masks the values of JSON text that a pattern such as `"password": ".*"` covers, and keeps it JSON.
///
/// An edit writes such text anew, and the pattern may then no longer fit.
pub(crate) fn redact_members(value: &mut Value, redactions: &[Redaction<'_>]) {
    match value {
        Value::String(text) => {
            if let Some(masked) = masked_members(text, redactions, 0) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| redact_members(item, redactions)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact_members(field, redactions)),
        _ => {}
    }
}

/// A part of a text, and what takes its place.
type Change = (Range<usize>, String);

/// `None` if nothing matches.
fn masked(text: &str, redactions: &[Redaction<'_>], depth: usize) -> Option<String> {
    let Some(json) = json_in(text, depth) else {
        return replaced(text, redactions.iter().flat_map(|redaction| matches(text, redaction)).collect());
    };
    let scalars = scalars(json);
    // Each regex is judged alone, so that none can take a match from another.
    let wide = redactions.iter().flat_map(|redaction| {
        let found = wide_matches(text, json, &scalars, redaction);
        let stays_json = |masked: String| {
            json_in(&masked, depth).is_some_and(|it| masked.len() - it.len() <= text.len() - json.len())
        };
        if replaced(text, found.clone()).is_none_or(stays_json) { found } else { as_scalars(&found, json, &scalars) }
    });
    let wide = merged(wide.collect());
    let inside = scalars.iter().filter_map(|scalar| {
        let masked = masked(&scalar.text, redactions, depth + 1)?;
        // Its new spelling would show what the wider match hides.
        Some((scalar.range.clone(), touching(&wide, &scalar.range).map_or_else(|| json_string(&masked), str::to_owned)))
    });
    replaced(text, inside.chain(wide.iter().cloned()).collect())
}

fn masked_members(text: &str, redactions: &[Redaction<'_>], depth: usize) -> Option<String> {
    let json = json_in(text, depth)?;
    let scalars = scalars(json);
    let wide = merged(redactions.iter().flat_map(|redaction| wide_matches(text, json, &scalars, redaction)).collect());
    let values = scalars.iter().filter(|scalar| !scalar.is_key).filter_map(|scalar| {
        let with = touching(&wide, &scalar.range).map(str::to_owned);
        let masked = with.or_else(|| masked_members(&scalar.text, redactions, depth + 1))?;
        Some((scalar.range.clone(), json_string(&masked)))
    });
    replaced(text, values.collect())
}

fn json_in(text: &str, depth: usize) -> Option<&str> {
    match Embedded::of(text) {
        Embedded::Json { json, .. } if depth < MAX_EMBEDDING => Some(json),
        _ => None,
    }
}

fn matches(text: &str, Redaction { regex, with }: &Redaction<'_>) -> Vec<Change> {
    let in_text = |text: &str| -> Vec<Change> {
        let regex = if regex.may_match(text) { regex.compiled() } else { None };
        let each = regex.into_iter().flat_map(|regex| regex.find_iter(text));
        each.filter(|it| !it.is_empty()).map(|it| (it.range(), (*with).to_owned())).collect()
    };
    let mut found = in_text(text);
    if text.contains('\\') {
        // In text that quotes JSON or code, the `n` of a `\n` would glue a token to the line before.
        found.extend(in_text(&["\\n", "\\r", "\\t"].iter().fold(text.to_owned(), |text, it| text.replace(it, "  "))));
    }
    found
}

/// The matches in JSON text that no single string holds: of a key with its value, or in a note after it.
fn wide_matches(text: &str, json: &str, scalars: &[Scalar], redaction: &Redaction<'_>) -> Vec<Change> {
    let mut found = merged(matches(text, redaction));
    found.retain(|(range, _)| match overlapped(scalars, range) {
        [] => range.end > json.len(),
        [only] if only.inside.start <= range.start && range.end <= only.inside.end => false,
        // A pattern such as `AKIA\S+` has only run past the end of its value.
        [first, ..] if !first.is_key && first.inside.contains(&range.start) => {
            matches(&first.text, redaction).is_empty()
        }
        _ => true,
    });
    found
}

/// Replaces whole strings and numbers, so that the text stays JSON. A key that labels a match stays.
fn as_scalars(wide: &[Change], json: &str, scalars: &[Scalar]) -> Vec<Change> {
    let mut changes = Vec::new();
    for (range, with) in wide {
        let hidden = match overlapped(scalars, range) {
            [label, rest @ ..] if label.is_key && !rest.is_empty() => rest,
            all => all,
        };
        changes.extend(hidden.iter().map(|scalar| (scalar.range.clone(), json_string(with))));
        changes.extend((range.end > json.len()).then(|| (range.start.max(json.len())..range.end, with.clone())));
    }
    changes
}

fn overlapped<'a>(scalars: &'a [Scalar], range: &Range<usize>) -> &'a [Scalar] {
    let first = scalars.partition_point(|scalar| scalar.range.end <= range.start);
    scalars.get(first..scalars.partition_point(|scalar| scalar.range.start < range.end)).unwrap_or_default()
}

/// What takes the place of the change that overlaps the range.
fn touching<'a>(merged: &'a [Change], range: &Range<usize>) -> Option<&'a str> {
    let (next, with) = merged.get(merged.partition_point(|(change, _)| change.end <= range.start))?;
    (next.start < range.end).then_some(with)
}

/// Changes that overlap become one, with the first one's text.
fn merged(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by_key(|(range, _)| range.start);
    changes.dedup_by(|(next, _), (first, _)| {
        let overlaps = next.start < first.end;
        if overlaps {
            first.end = first.end.max(next.end);
        }
        overlaps
    });
    changes
}

/// `None` if there is nothing to replace.
pub(crate) fn replaced(text: &str, changes: Vec<Change>) -> Option<String> {
    let changes = Some(merged(changes)).filter(|changes| !changes.is_empty())?;
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for (range, with) in changes {
        masked.extend([text.get(done..range.start).unwrap_or_default(), &with]);
        done = range.end;
    }
    Some(masked + text.get(done..).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redacted(patterns: &[&str], mut value: Value) -> Value {
        let regexes: Vec<_> = patterns.iter().map(|pattern| Regex::new(pattern, false).unwrap()).collect();
        redact(&mut value, &regexes.iter().map(|regex| Redaction { regex, with: "\"x\"" }).collect::<Vec<_>>());
        value
    }

    #[test]
    fn one_redaction_cannot_break_the_match_of_another() {
        assert_eq!(redacted(&["AKIA", "AKIA[0-9]+"], json!({"AKIA1": ["k AKIA123."]})), json!({"\"x\"": ["k \"x\"."]}));
    }

    #[test]
    fn json_in_text_stays_json_and_keeps_its_layout() {
        let text = r#"{ "a": "t=\u0041KIA1", "n": 4111, "b": "t=2" }"#;
        let expected = r#"{ "a": "t=\"x\"", "n": "\"x\"", "b": "t=2" }"#;
        assert_eq!(redacted(&[r"AKIA\S+", "4111"], json!(text)), json!(expected));
    }

    #[test]
    fn neither_a_note_nor_an_escape_nor_an_anchor_hides_a_match() {
        for (text, expected) in [
            (r#"{"a":"b\nKEY1"} [KEY2]"#, r#"{"a":"b\n\"x\""} ["x"]"#),
            (r#"cut: "b\nKEY1"#, r#"cut: "b\n"x""#),
            (r#"["only"]"#, r#"["\"x\""]"#),
        ] {
            assert_eq!(redacted(&[r"\bKEY\d", "^only$"], json!(text)), json!(expected));
        }
    }

    #[test]
    fn a_pattern_may_span_a_key_and_its_value() {
        for (pattern, text, expected) in [
            (r#""pw"\s*:\s*"\w+""#, r#"{"pw" : "abc", "n": 1}"#, r#"{"pw" : "\"x\"", "n": 1}"#),
            (r#""sk-\w+""#, r#"{"k": "sk-abc"}"#, r#"{"k": "x"}"#),
            ("(?s)BEGIN.*END", r#"["BEGIN","secret","END"]"#, r#"["\"x\"","\"x\"","\"x\""]"#),
        ] {
            assert_eq!(redacted(&[pattern], json!(text)), json!(expected));
        }
    }

    #[test]
    fn a_match_within_a_string_takes_nothing_from_one_that_spans_it() {
        let text = json!(r#"{"user": "a", "password": "hunter2 AKIA1"}"#);
        for patterns in [
            &[r#""password": "[^"]*""#, "password"][..],
            &[r#""password": "[^"]*""#, r"AKIA\d"],
            &[r#"word": "hunter2"#, "pass", r"AKIA\d"],
            &["password.*"],
        ] {
            assert!(!redacted(patterns, text.clone()).to_string().contains("hunter2"), "{patterns:?}");
        }
    }

    #[test]
    fn a_pattern_that_runs_past_its_value_leaves_the_other_members() {
        assert_eq!(redacted(&[r"AKIA\S+"], json!(r#"{"a":"AKIA1","b":2}"#)), json!(r#"{"a":"\"x\"","b":2}"#));
    }
}
