//! Reads a server's list of tools, page by page.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::error::ListError;
use super::message::{Id, Message, Object};

/// A server whose cursor never ends is not followed further.
const MAX_PAGES: u32 = 1000;

/// A request for one page. `meta` is what 2026-07-28 needs in each request.
pub(super) fn page_request(id: Id, meta: Option<&Value>, cursor: Option<Value>) -> Message {
    let mut params = Object::new();
    params.extend(cursor.map(|cursor| ("cursor".to_owned(), cursor)));
    params.extend(meta.map(|meta| ("_meta".to_owned(), meta.clone())));
    Message::request(id, "tools/list", params)
}

/// The way through one list.
#[derive(Debug, Default)]
pub(super) struct Pages {
    pub read: u32,
    /// The digest of the first page's tools, if it had some and its cursor was `""`.
    first: Option<[u8; 32]>,
}

impl Pages {
    /// The cursor for the page after this one. Only a missing or null cursor ends a list; `""` is one like any other.
    pub fn next_cursor(&mut self, page: &Value) -> Result<Option<Value>, ListError> {
        let listed = page.get("tools").filter(|tools| tools.is_array() || tools.is_null());
        let listed = listed.ok_or(ListError::NoList)?;
        let cursor = page.get("nextCursor").filter(|cursor| !cursor.is_null());
        self.read += 1;
        // Some servers always write the member, and answer `""` with their only page again.
        let has_empty_cursor = cursor.is_some_and(|cursor| cursor == "") && tools(page).next().is_some();
        let digest = has_empty_cursor.then(|| Sha256::digest(listed.to_string()).into());
        match self.read {
            1 => self.first = digest,
            2 if digest.is_some() && digest == self.first => return Ok(None),
            MAX_PAGES.. if cursor.is_some() => return Err(ListError::TooManyPages { limit: MAX_PAGES }),
            _ => {}
        }
        Ok(cursor.cloned())
    }
}

/// Each tool of a page, with its name.
pub(super) fn tools(page: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let listed = page.get("tools").and_then(Value::as_array).into_iter().flatten();
    listed.filter_map(|tool| Some((tool.get("name")?.as_str()?, tool)))
}

/// The names that a JSON schema requires of an object.
pub(super) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

pub(super) fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}
