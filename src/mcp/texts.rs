//! The server's text in a message of any method, for `redact`.
//!
//! Every string counts, also in members that the protocol does not name, except those that a client
//! must find as the server wrote them: a masked cursor or tool name would break the conversation.

use serde_json::Value;

use super::message::{Message, Object};

/// Members whose string, or list of strings, is an identifier, a keyword or binary.
const NOT_TEXT: &str = "type role mimeType level mode method resultType cacheScope audience includeContext \
    nextCursor requestState progressToken requestId elicitationId taskId id toolUseId resourceSubscriptions \
    protocolVersion supportedVersions taskSupport blob src sizes theme lastModified \
    $schema $ref required pattern format";
/// Members that hold any JSON, in which no name means anything.
const FREE_FORM: [&str; 6] = ["data", "structuredContent", "input", "default", "const", "examples"];

/// How much of a message is looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Whole,
    /// What `after` rules have not seen of a result.
    BesideResult,
}

/// The values to mask, in an order that depends only on the message.
pub(super) fn of(message: &mut Message, reach: Reach) -> Vec<&mut Value> {
    let mut found = Vec::new();
    match (message, reach) {
        (Message::Request { params, .. } | Message::Notification { params, .. }, _) => {
            params.iter_mut().for_each(|params| in_members(params, &mut found));
        }
        (Message::Response { outcome: Ok(body) | Err(body), .. }, Reach::Whole) => in_value(body, &mut found),
        (Message::Response { outcome, .. }, Reach::BesideResult) => {
            for (name, value) in outcome.iter_mut().filter_map(Value::as_object_mut).flatten() {
                match (name.as_str(), value) {
                    ("_meta", meta) => in_meta(meta, &mut found),
                    ("content" | "contents", Value::Array(blocks)) => {
                        blocks.iter_mut().for_each(|block| beside_text(block, name == "contents", &mut found));
                    }
                    _ => {}
                }
            }
        }
    }
    found
}

fn beside_text<'a>(block: &'a mut Value, has_unseen_uri: bool, found: &mut Vec<&'a mut Value>) {
    for (name, value) in block.as_object_mut().into_iter().flatten() {
        match name.as_str() {
            "_meta" => in_meta(value, found),
            "resource" => beside_text(value, false, found),
            "uri" if has_unseen_uri => found.push(value),
            _ => {}
        }
    }
}

fn in_value<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match value {
        Value::String(_) => found.push(value),
        Value::Array(items) => items.iter_mut().for_each(|item| in_value(item, found)),
        Value::Object(members) => in_members(members, found),
        _ => {}
    }
}

fn in_members<'a>(members: &'a mut Object, found: &mut Vec<&'a mut Value>) {
    let is_binary = members.get("type").is_some_and(|kind| kind == "image" || kind == "audio");
    // A resource is asked for by its URI, and all else by its name.
    let is_resource = members.contains_key("uri") || members.contains_key("uriTemplate");
    for (name, value) in members {
        match name.as_str() {
            "capabilities" => {}
            "data" if is_binary => {}
            "name" if value.is_string() && !is_resource => {}
            "_meta" => in_meta(value, found),
            // The names in these are the server's choice, and their values follow the protocol again.
            "properties" | "$defs" | "definitions" | "inputRequests" if value.is_object() => {
                value.as_object_mut().into_iter().flatten().for_each(|(_, member)| in_value(member, found));
            }
            name if is_not_text(name, value) => {}
            name if FREE_FORM.contains(&name) => found.push(value),
            _ => in_value(value, found),
        }
    }
}

fn in_meta<'a>(meta: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    let members = meta.as_object_mut().into_iter().flatten();
    let is_protocols = |name: &str| name == "progressToken" || name == "io.modelcontextprotocol/subscriptionId";
    found.extend(members.filter(|(name, _)| !is_protocols(name)).map(|(_, value)| value));
}

fn is_not_text(name: &str, value: &Value) -> bool {
    let is_plain = value.is_string() || value.as_array().is_some_and(|items| items.iter().all(Value::is_string));
    is_plain && NOT_TEXT.split_ascii_whitespace().any(|known| known == name)
}
