//! Edits to JSON text that leave the rest as it is: order, spacing, numbers and comments.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::model::Key;

/// The text with each comment turned into spaces, so that every offset stays the same.
pub(super) fn without_comments(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, from)) = rest.find(['"', '/']).and_then(|at| rest.split_at_checked(at)) {
        plain += before;
        let comment = match from.as_bytes() {
            [b'/', b'/', ..] => Some(from.find(['\r', '\n']).unwrap_or(from.len())),
            [b'/', b'*', body @ ..] => memchr::memmem::find(body, b"*/").map(|end| end + 4),
            _ => None,
        };
        let length = comment.unwrap_or_else(|| if from.starts_with('"') { string_length(from) } else { 1 });
        let (token, after) = from.split_at_checked(length).unwrap_or((from, ""));
        match comment {
            Some(_) => plain.extend(token.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' })),
            None => plain += token,
        }
        rest = after;
    }
    plain + rest
}

fn string_length(from_quote: &str) -> usize {
    let mut is_escaped = true;
    let closes = |byte: u8| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    };
    from_quote.bytes().position(closes).map_or(from_quote.len(), |at| at + 1)
}

/// An object or an array in the text.
struct Container {
    /// Between the brackets.
    inside: Range<usize>,
    items: Vec<Item>,
}

struct Item {
    key: Key,
    /// Where its key starts, if it has one.
    start: usize,
    value: Range<usize>,
}

impl Container {
    fn at(plain: &str, path: &[Key]) -> Option<Self> {
        let root = plain.len() - plain.trim_start().len()..plain.trim_end().len();
        path.iter()
            .try_fold(Self::read(plain, root)?, |container, key| Self::read(plain, container.item(key)?.value.clone()))
    }

    fn read(plain: &str, span: Range<usize>) -> Option<Self> {
        let source = plain.get(span.clone())?;
        let mut values: Vec<(Key, &RawValue)> = if source.starts_with('{') {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(source).ok()?;
            fields.into_iter().map(|(name, value)| (Key::Name(name), value)).collect()
        } else {
            let items: Vec<&RawValue> = serde_json::from_str(source).ok()?;
            (0..).map(Key::Index).zip(items).collect()
        };
        values.sort_by_key(|(_, value)| value.get().as_ptr());
        let mut end = span.start + 1;
        let items = values.into_iter().map(|(key, value)| {
            let start = end + plain.get(end..)?.find(|c: char| c != ',' && !c.is_whitespace())?;
            let offset = value.get().as_ptr().addr() - plain.as_ptr().addr();
            end = offset + value.get().len();
            Some(Item { key, start, value: offset..end })
        });
        Some(Self { items: items.collect::<Option<_>>()?, inside: span.start + 1..span.end - 1 })
    }

    fn item(&self, key: &Key) -> Option<&Item> {
        self.items.iter().find(|item| item.key == *key)
    }
}

/// Appends to the list at `hooks.EVENT`, and makes what is missing on the way there.
pub(super) fn push(text: &mut String, event: &str, entry: &Value) -> Option<()> {
    let plain = without_comments(text);
    let path = [Key::Name("hooks".into()), Key::Name(event.into())];
    let rest = [json!({ event: [entry] }), json!([entry]), entry.clone()];
    let (depth, container) =
        (0..=2).rev().find_map(|depth| Some((depth, Container::at(&plain, path.get(..depth)?)?)))?;
    let (key, value) = (path.get(depth), rest.get(depth)?);

    let first = Container::at(&plain, &[])?.items.first().map(|item| indent_at(text, item.start));
    let unit = first.filter(|indent| !indent.is_empty()).unwrap_or_else(|| "  ".into());
    if let Some(null) = key.and_then(|key| container.item(key)) {
        let value = pretty(value, &unit, &indent_at(text, null.start))?;
        text.replace_range(null.value.clone(), &value);
        return Some(());
    }
    let outer = indent_at(text, container.inside.start);
    let indent = outer.clone() + &unit;
    let label = match key {
        Some(Key::Name(name)) => format!("{}: ", Value::from(name.as_str())),
        _ => String::new(),
    };
    let item = format!("\n{indent}{label}{}", pretty(value, &unit, &indent)?);
    // After any comment that follows the last item.
    let end = text.get(..container.inside.end)?.trim_end().len();
    match container.items.last() {
        Some(last) => {
            text.insert_str(end, &item);
            text.insert(last.value.end, ',');
        }
        None => text.replace_range(end..container.inside.end, &format!("{item}\n{outer}")),
    }
    Some(())
}

pub(super) fn remove(text: &mut String, path: &[Key]) -> Option<()> {
    let plain = without_comments(text);
    let (key, parent) = path.split_last()?;
    let container = Container::at(&plain, parent)?;
    let item = container.item(key)?;
    let comma_after = plain.get(item.value.end..container.inside.end)?.find(',').map(|at| item.value.end + at);
    let comma_before = plain.get(container.inside.start..item.start)?.rfind(',').map(|at| container.inside.start + at);

    let mut start = text.get(..item.start)?.trim_end().len();
    let follows_comment = plain.get(..start)?.ends_with(' ');
    let rest_of_line = plain.get(item.value.end..)?.lines().next().unwrap_or_default();
    let mut end = item.value.end;
    // The line break must stay if it ends a comment and more is to follow on this line.
    if follows_comment && !rest_of_line.trim_matches([' ', '\t', ',']).is_empty() {
        start = item.start;
    } else if start == container.inside.start && text.get(end..container.inside.end)?.trim().is_empty() {
        end = container.inside.end;
    }
    if let Some(comma) = comma_after {
        text.remove(comma);
    }
    text.replace_range(start..end, "");
    if let (None, Some(comma)) = (comma_after, comma_before) {
        text.remove(comma);
    }
    Some(())
}

fn indent_at(text: &str, offset: usize) -> String {
    let line = text.get(..offset).and_then(|before| before.rsplit('\n').next()).unwrap_or_default();
    line.chars().take_while(|c| matches!(c, ' ' | '\t')).collect()
}

fn pretty(value: &Value, unit: &str, indent: &str) -> Option<String> {
    let mut bytes = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(unit.as_bytes()))).ok()?;
    Some(String::from_utf8(bytes).ok()?.replace('\n', &format!("\n{indent}")))
}
