//! Masks every match of some regexes in a JSON value.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::call::Embedded;
use crate::ir::Regex;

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

/// `None` if nothing matches.
fn masked(text: &str, redactions: &[Redaction<'_>], depth: usize) -> Option<String> {
    let mut found = matches(text, redactions);
    if text.contains('\\') {
        // In text that quotes JSON or code, the `n` of a `\n` would glue a token to the line before.
        let spaced = ["\\n", "\\r", "\\t"].iter().fold(text.to_owned(), |text, escape| text.replace(escape, "  "));
        found.extend(matches(&spaced, redactions));
    } else if found.is_empty() && !text.contains('"') {
        return None;
    }
    if depth < MAX_EMBEDDING
        && let Embedded::Json { json, .. } = Embedded::of(text)
    {
        let inside = masked_scalars(json, redactions, depth);
        // A pattern such as `"password": ".*"` fits only the text as a whole.
        let touches_inside = |range: &Range<usize>| {
            let next = inside.partition_point(|(scalar, _)| scalar.end <= range.start);
            inside.get(next).is_some_and(|(scalar, _)| scalar.start < range.end)
        };
        let spans_structure = |range: &Range<usize>| text.get(range.clone()).is_some_and(|it| it.contains("\":"));
        found.retain(|(range, _)| (range.end > json.len() || spans_structure(range)) && !touches_inside(range));
        found.extend(inside);
    }
    (!found.is_empty()).then(|| replaced(text, found))
}

fn matches(text: &str, redactions: &[Redaction<'_>]) -> Vec<(Range<usize>, String)> {
    let mut found = Vec::new();
    for Redaction { regex, with } in redactions.iter().filter(|it| it.regex.may_match(text)) {
        let each = regex.compiled().into_iter().flat_map(|regex| regex.find_iter(text));
        found.extend(each.filter(|it| !it.is_empty()).map(|it| (it.range(), (*with).to_owned())));
    }
    found
}

/// The strings and numbers of valid JSON text that change, each with its new spelling.
fn masked_scalars(json: &str, redactions: &[Redaction<'_>], depth: usize) -> Vec<(Range<usize>, String)> {
    let mut changes = Vec::new();
    let mut start = 0;
    while let Some(offset) =
        json.get(start..).and_then(|rest| rest.find(|c: char| c == '"' || c.is_ascii_digit() || c == '-'))
    {
        start += offset;
        let rest = json.get(start..).unwrap_or_default();
        let mut scalars = serde_json::Deserializer::from_str(rest).into_iter::<&serde_json::value::RawValue>();
        let Some(Ok(scalar)) = scalars.next() else { break };
        let spelling = scalar.get();
        let text = serde_json::from_str(spelling).unwrap_or_else(|_| spelling.trim_matches('"').to_owned());
        if let Some(masked) = masked(&text, redactions, depth + 1) {
            changes.push((start..start + spelling.len(), Value::String(masked).to_string()));
        }
        start += spelling.len();
    }
    changes
}

/// Where matches overlap, all of both is replaced once.
fn replaced(text: &str, mut found: Vec<(Range<usize>, String)>) -> String {
    found.sort_by_key(|(range, _)| range.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for (range, with) in found {
        if let Some(between) = text.get(done..range.start) {
            masked.extend([between, &with]);
        }
        done = done.max(range.end);
    }
    masked + text.get(done..).unwrap_or_default()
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
        assert_eq!(redacted(&[r#""pw": "\w+""#], json!(r#"{"pw": "abc"}"#)), json!(r#"{"x"}"#));
    }
}
