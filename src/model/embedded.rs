//! JSON that is delivered as text, as hosts often deliver a result.

use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;

use super::json;

/// What a text holds.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Embedded<'a> {
    Plain,
    /// An object or an array, and the note that some tools append. Together they are the text.
    Json {
        json: &'a str,
        note: &'a str,
    },
    /// It opens as an object, but is cut short, has `NaN` or is one of several. A model can read it.
    Broken,
}

impl<'a> Embedded<'a> {
    pub fn of(text: &'a str) -> Self {
        let body = text.trim_start_matches(is_padding);
        if !body.starts_with(['{', '[']) {
            return Self::Plain;
        }
        let mut values = serde_json::Deserializer::from_str(body).into_iter::<&RawValue>();
        let end = values.next().and_then(Result::ok).map(|_| text.len() - body.len() + values.byte_offset());
        match end.and_then(|end| text.split_at_checked(end)) {
            Some((json, note)) if !opens_an_object(note) => Self::Json { json, note },
            _ if opens_an_object(body) => Self::Broken,
            _ => Self::Plain,
        }
    }

    /// `None` also if the JSON has a key twice or passes a limit.
    pub fn value(&self) -> Option<Value> {
        match self {
            Self::Json { json, .. } => json::parse(json.trim_start_matches(is_padding)).ok(),
            _ => None,
        }
    }
}

/// A string or a number in JSON text.
pub(crate) struct Scalar {
    pub range: Range<usize>,
    /// Without its quotes.
    pub inside: Range<usize>,
    pub text: String,
    pub is_key: bool,
}

/// Those of valid JSON text, in order.
pub(crate) fn scalars(json: &str) -> Vec<Scalar> {
    let (mut found, mut rest) = (Vec::new(), json);
    while let Some(from) = rest.find(|c: char| c == '"' || c.is_ascii_digit() || c == '-').and_then(|at| rest.get(at..))
    {
        let mut values = serde_json::Deserializer::from_str(from).into_iter::<&RawValue>();
        let Some(Ok(spelling)) = values.next().map(|value| value.map(|it| it.get())) else { break };
        rest = from.get(spelling.len()..).unwrap_or_default();
        let (start, end) = (json.len() - from.len(), json.len() - rest.len());
        let quote = usize::from(spelling.starts_with('"'));
        found.push(Scalar {
            range: start..end,
            inside: start + quote..end - quote,
            text: serde_json::from_str(spelling).unwrap_or_else(|_| spelling.trim_matches('"').to_owned()),
            is_key: rest.trim_start().starts_with(':'),
        });
    }
    found
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || c == '\u{FEFF}'
}

fn opens_an_object(text: &str) -> bool {
    let inside = text.trim_start_matches(|c| is_padding(c) || c == '[').strip_prefix('{');
    inside.is_some_and(|inside| inside.trim_start().starts_with('"'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_json_from_text_that_only_resembles_it() {
        for (text, expected) in [
            (
                "\u{FEFF} {\"a\":1}\n\n[Hint: more]",
                Embedded::Json { json: "\u{FEFF} {\"a\":1}", note: "\n\n[Hint: more]" },
            ),
            ("[]", Embedded::Json { json: "[]", note: "" }),
            ("{\"a\":NaN}", Embedded::Broken),
            ("[{\"a\":", Embedded::Broken),
            ("{\"a\":1}\n{\"a\":2}", Embedded::Broken),
            ("[INFO] done", Embedded::Plain),
            ("{ echo; }", Embedded::Plain),
        ] {
            assert_eq!(Embedded::of(text), expected, "{text}");
        }
    }
}
