//! Reads a server's list of tools, page by page.

use serde_json::Value;

use super::message::{Id, Message, Object};

/// A server whose cursor never ends is not followed further.
pub(super) const MAX_PAGES: u32 = 1000;

/// A request for one page. `meta` is what 2026-07-28 needs in each request.
pub(super) fn page_request(id: Id, meta: Option<&Value>, cursor: Option<&str>) -> Message {
    let mut params = Object::new();
    params.extend(cursor.map(|cursor| ("cursor".to_owned(), cursor.into())));
    params.extend(meta.map(|meta| ("_meta".to_owned(), meta.clone())));
    Message::request(id, "tools/list", params)
}

/// Each tool of a page, with its name.
pub(super) fn tools(page: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let listed = page.get("tools").and_then(Value::as_array).into_iter().flatten();
    listed.filter_map(|tool| Some((tool.get("name")?.as_str()?, tool)))
}

pub(super) fn next_cursor(page: &Value) -> Option<&str> {
    page.get("nextCursor")?.as_str().filter(|cursor| !cursor.is_empty())
}

/// The names that a JSON schema requires of an object.
pub(super) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

pub(super) fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}
