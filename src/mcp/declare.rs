//! `--declare`: asks a server for its tools, and writes their schemas as `tool` declarations.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::error::ListError;
use super::message::{
    CAPABILITIES_KEY, CLIENT_KEY, Id, Line, METHOD_NOT_FOUND, Message, Remains, Unreadable, VERSION_KEY, object,
};
use super::{catalog, portable_call};
use crate::model::{MAX_CALL_BYTES, tools};
use crate::runtime::audit::printable_json;
use crate::text::printable;
use crate::text::quote::json_string;

const HANDSHAKE_VERSION: &str = "2025-11-25";
const STANDALONE_VERSION: &str = "2026-07-28";
/// A type that is nested deeper, or refers to itself, is `json`.
const MAX_TYPE_DEPTH: u32 = 8;

/// The client's side of listing a server's tools.
#[derive(Debug, Default)]
pub(super) struct Inquiry {
    /// The handshake is request 0, and each page the next.
    request: u32,
    /// Set if the server turned the handshake down, and so speaks only 2026-07-28.
    meta: Option<Value>,
    pages: catalog::Pages,
    tools: Vec<Value>,
    seen: HashSet<String>,
    bytes: usize,
}

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Send(Vec<String>),
    Done(Vec<Value>),
}

impl Inquiry {
    /// With the first line to send. The handshake goes first, since old servers may exit on anything else.
    pub fn new() -> (Self, String) {
        let params =
            object([("protocolVersion", HANDSHAKE_VERSION.into()), ("capabilities", json!({})), ("clientInfo", us())]);
        let inquiry = Self::default();
        let opening = Message::request(inquiry.id(), "initialize", params);
        (inquiry, opening.into_line())
    }

    pub fn server_line(&mut self, line: &[u8]) -> Result<Step, ListError> {
        self.bytes += line.len();
        if self.bytes >= MAX_CALL_BYTES {
            return Err(ListError::TooLarge);
        }
        let (members, is_batch) = match Line::read(line) {
            Line::Blank => (Vec::new(), false),
            Line::One(message) => (vec![message], false),
            Line::Batch(members) => (members.into_iter().map(|(message, _)| message).collect(), true),
        };
        let (mut answers, mut requests) = (Vec::new(), Vec::new());
        for member in members {
            match member {
                Ok(Message::Response { id, outcome }) if id == Some(self.id()) => match self.response(outcome)? {
                    Step::Send(lines) => requests.extend(lines),
                    done => return Ok(done),
                },
                Ok(Message::Request { id, method, .. }) if method == "ping" => {
                    answers.push(Message::result(id, json!({})).into_line());
                }
                Ok(Message::Request { id, .. }) | Err(Unreadable { remains: Remains::Request(id), .. }) => {
                    answers.push(Message::error(Some(id), METHOD_NOT_FOUND, "not supported").into_line());
                }
                Err(Unreadable { cause, remains: Remains::Response(_), .. }) => {
                    return Err(ListError::Unreadable(cause));
                }
                _ => {}
            }
        }
        if is_batch && !answers.is_empty() {
            answers = vec![format!("[{}]", answers.join(","))];
        }
        Ok(Step::Send([answers, requests].concat()))
    }

    fn response(&mut self, outcome: Result<Value, Value>) -> Result<Step, ListError> {
        let messages = match (self.request, outcome) {
            (0, Ok(_)) => {
                let ready = Message::Notification { method: "notifications/initialized".into(), params: None };
                vec![ready, self.next_page(None)]
            }
            (0, Err(_)) => {
                self.meta = Some(json!({ VERSION_KEY: STANDALONE_VERSION, CLIENT_KEY: us(), CAPABILITIES_KEY: {} }));
                vec![self.next_page(None)]
            }
            (_, Ok(page)) => {
                // Pages may overlap, if the list changes meanwhile.
                let new = catalog::tools(&page).map(|(_, tool)| tool).filter(|it| self.seen.insert(it.to_string()));
                self.tools.extend(new.cloned());
                match self.pages.next_cursor(&page)? {
                    None => return Ok(Step::Done(std::mem::take(&mut self.tools))),
                    cursor => vec![self.next_page(cursor)],
                }
            }
            (_, Err(error)) => return Err(ListError::Refused(error)),
        };
        Ok(Step::Send(messages.into_iter().map(Message::into_line).collect()))
    }

    fn next_page(&mut self, cursor: Option<Value>) -> Message {
        self.request += 1;
        catalog::page_request(self.id(), self.meta.as_ref(), cursor)
    }

    fn id(&self) -> Id {
        Id::Integer(self.request.to_string())
    }
}

fn us() -> Value {
    json!({ "name": "policyc", "version": env!("CARGO_PKG_VERSION") })
}

/// A policy that declares these tools under the names that the proxy gives them.
pub(crate) fn declarations(server: Option<&str>, tools: &[Value]) -> String {
    let built_in = tools::built_in();
    let mut by_name: BTreeMap<String, Vec<&Value>> = BTreeMap::new();
    for tool in tools {
        if let Ok(call) = portable_call(server, own_name(tool), Value::Null)
            && !call.tool.is_empty()
        {
            by_name.entry(call.tool).or_default().push(tool);
        }
    }
    let mut text = "# The server's tools. Check each `read`, `write`, `delete`, `url` and `shell`: they are guessed\n\
                    # from names, and rules on paths, domains and commands see no other arguments.\n"
        .to_owned();
    for (name, tools) in by_name {
        let shown = printable(&name);
        text += &match tools.as_slice() {
            _ if built_in.iter().any(|tool| tool.name == name) => {
                format!("\n# `{shown}` is taken for the built-in tool of that name; `--name` keeps them apart.\n")
            }
            [tool] => format!("\ntool {} {}\n", word(&name), arguments(tool)),
            _ => format!("\n# Several tools are known as `{shown}`, so none of them is declared.\n"),
        };
    }
    text
}

fn own_name(tool: &Value) -> &str {
    tool.get("name").and_then(Value::as_str).unwrap_or_default()
}

fn arguments(tool: &Value) -> String {
    let schema = tool.get("inputSchema").unwrap_or(&Value::Null);
    let required: HashSet<&str> = catalog::required(schema).collect();
    let lines = catalog::properties(schema).map(|(name, property)| {
        let (ty, is_nullable) = type_of(property, schema, role(name, tool), 0);
        let mark = if is_nullable || !required.contains(name.as_str()) { "?" } else { "" };
        format!("  {}{mark}: {ty},\n", word(name))
    });
    let lines: String = lines.collect();
    if lines.is_empty() { "{}".into() } else { format!("{{\n{lines}}}") }
}

/// What a string argument of this name most likely is.
fn role(name: &str, tool: &Value) -> &'static str {
    let is_read_only = tool.pointer("/annotations/readOnlyHint").is_some_and(|hint| hint == true);
    let has = |name| tool.pointer("/inputSchema/properties").is_some_and(|all| all.get(name).is_some());
    let does = |verbs: [&str; 2]| verbs.iter().any(|verb| own_name(tool).starts_with(verb));
    match name.to_ascii_lowercase().replace(['_', '-'], "").trim_end_matches('s') {
        "source" if has("destination") && does(["move", "rename"]) => "delete",
        "source" if has("destination") => "read",
        "destination" if has("source") => "write",
        "path" | "file" | "filepath" | "filename" | "directory" | "dir" => match is_read_only {
            true => "read",
            false if does(["delete", "remove"]) => "delete",
            false => "write",
        },
        "url" => "url",
        "command" => "shell",
        _ => "string",
    }
}

/// A schema's type in the policy language, and whether it allows null. `string` stands in for plain strings.
fn type_of(schema: &Value, root: &Value, string: &str, depth: u32) -> (String, bool) {
    let inner = |schema| type_of(schema, root, string, depth + 1);
    let listed = |key| schema.get(key).and_then(Value::as_array);
    if depth > MAX_TYPE_DEPTH {
        return ("json".into(), false);
    }
    if let Some(target) = schema.get("$ref").and_then(|place| root.pointer(place.as_str()?.strip_prefix('#')?)) {
        return inner(target);
    }
    if let Some(choices) = listed("anyOf").or_else(|| listed("oneOf")) {
        let (only, is_nullable) = besides_null(choices, |choice| choice.get("type").is_some_and(|name| name == "null"));
        let (ty, allows_null) = only.map_or_else(|| ("json".into(), false), inner);
        return (ty, is_nullable || allows_null);
    }
    if let Some(values) = listed("enum")
        && let Some(union) = union_of(values)
    {
        return (union, values.contains(&Value::Null));
    }
    let (name, is_nullable) = match listed("type") {
        Some(names) => besides_null(names, |name| name == "null"),
        None => (schema.get("type"), false),
    };
    let ty = match name.and_then(Value::as_str) {
        Some("string") => string.into(),
        Some("integer") => "int".into(),
        Some("number") => "number".into(),
        Some("boolean") => "bool".into(),
        Some("array") => match schema.get("items").map(inner) {
            Some((item, false)) => format!("[{item}]"),
            _ => "[json]".into(),
        },
        _ => "json".into(),
    };
    (ty, is_nullable)
}

/// The one choice that is not null, and whether null is a choice.
fn besides_null(choices: &[Value], is_null: impl Fn(&Value) -> bool) -> (Option<&Value>, bool) {
    let mut others = choices.iter().filter(|choice| !is_null(choice));
    let only = others.next().filter(|_| others.next().is_none());
    (only, choices.iter().any(is_null))
}

fn union_of(values: &[Value]) -> Option<String> {
    let texts: Option<Vec<&str>> = values.iter().filter(|value| !value.is_null()).map(Value::as_str).collect();
    let mut seen = HashSet::new();
    let members: Vec<String> = texts?.into_iter().filter(|text| seen.insert(*text)).map(quoted).collect();
    (!members.is_empty()).then(|| members.join(" | "))
}

fn word(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.to_owned() } else { quoted(name) }
}

/// A string literal in which nothing is hidden from the person who reviews it.
fn quoted(text: &str) -> String {
    printable_json(json_string(text))
}
