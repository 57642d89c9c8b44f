//! JSON-RPC messages. Each is read strictly and written anew, so no peer can read a line in another way than we did.

use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::model::{InputError, MAX_CALL_BYTES, json};

pub(super) type Object = Map<String, Value>;

pub(super) const PARSE_ERROR: i64 = -32700;
pub(super) const INVALID_REQUEST: i64 = -32600;
pub(super) const METHOD_NOT_FOUND: i64 = -32601;
pub(super) const INVALID_PARAMS: i64 = -32602;
pub(super) const INTERNAL_ERROR: i64 = -32603;

pub(super) const CANCELLED: &str = "notifications/cancelled";

/// The keys of `_meta` with which every request of 2026-07-28 stands alone.
pub(super) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(super) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub(super) const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";

const MAX_ID_BYTES: usize = 1024;

/// A request's id: a string, or an integer of any size, kept as it was spelt.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Id {
    Text(String),
    Integer(String),
}

impl Id {
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) if text.len() <= MAX_ID_BYTES => Some(Self::Text(text.clone())),
            Value::Number(number) => {
                let digits = number.as_str();
                let is_integer = digits.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
                (is_integer && digits.len() <= MAX_ID_BYTES).then(|| Self::Integer(digits.to_owned()))
            }
            _ => None,
        }
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Text(text) => text.as_str().into(),
            Self::Integer(digits) => digits.parse().map_or(Value::Null, Value::Number),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Message {
    Request {
        id: Id,
        method: String,
        params: Option<Object>,
    },
    Notification {
        method: String,
        params: Option<Object>,
    },
    /// `id` is `None` for an error about a line that could not be read.
    Response {
        id: Option<Id>,
        outcome: Result<Value, Value>,
    },
}

/// A line that is no message, and what can still be told about it, so that nobody waits for ever.
#[derive(Debug, PartialEq)]
pub(super) struct Unreadable {
    pub code: i64,
    pub cause: String,
    pub remains: Remains,
}

#[derive(Debug, PartialEq)]
pub(super) enum Remains {
    Nothing,
    TooLong,
    Request(Id),
    Response(Id),
}

/// What a line holds.
pub(super) enum Line {
    Blank,
    One(Result<Message, Unreadable>),
    /// Each member with its length. Never empty.
    Batch(Vec<(Result<Message, Unreadable>, usize)>),
}

impl Line {
    pub fn read(line: &[u8]) -> Self {
        if line.len() >= MAX_CALL_BYTES {
            let cause = InputError::TooLarge.to_string();
            return Self::One(Err(Unreadable { code: INVALID_REQUEST, cause, remains: Remains::TooLong }));
        }
        match line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii() {
            [] => Self::Blank,
            line @ [b'[', ..] => Self::batch(line),
            line => Self::One(Message::read(line)),
        }
    }

    fn batch(line: &[u8]) -> Self {
        let members = utf8(line).and_then(|text| {
            let members = json::check_size(text).and_then(|()| serde_json::from_str::<Vec<&RawValue>>(text));
            members.map_err(InputError::from)
        });
        let (code, cause) = match members {
            Ok(members) if members.is_empty() => (INVALID_REQUEST, "the batch is empty".to_owned()),
            Ok(members) => {
                let texts = members.iter().map(|member| member.get().as_bytes());
                return Self::Batch(texts.map(|text| (Message::read(text), text.len())).collect());
            }
            Err(cause) => (PARSE_ERROR, cause.to_string()),
        };
        let unreadable = |remains| Err(Unreadable { code, cause: cause.clone(), remains });
        let text = tolerant(line);
        let members: Vec<&RawValue> = serde_json::from_str(&text).unwrap_or_default();
        let remains = members.iter().map(|member| Remains::of(member.get())).filter(|it| *it != Remains::Nothing);
        let members: Vec<_> = remains.map(|remains| (unreadable(remains), 0)).collect();
        if members.is_empty() { Self::One(unreadable(Remains::Nothing)) } else { Self::Batch(members) }
    }
}

fn utf8(line: &[u8]) -> Result<&str, InputError> {
    std::str::from_utf8(line).map_err(|_| InputError::NotUtf8)
}

/// Python writes these words, and careless programs raw tabs; neither should hide an id.
fn tolerant(line: &[u8]) -> String {
    String::from_utf8_lossy(line).replace("NaN", "0").replace("Infinity", "0").replace(char::is_control, " ")
}

impl Message {
    fn read(line: &[u8]) -> Result<Self, Unreadable> {
        let text = utf8(line);
        // A response has had its effect already, so it is mended rather than lost.
        let mended = |text| json::parse_mended(text).ok().filter(|value| value.get("method").is_none());
        let value = text.and_then(|text| json::parse(text).or_else(|error| mended(text).ok_or_else(|| error.into())));
        let message = value
            .map_err(|cause| (PARSE_ERROR, cause.to_string()))
            .and_then(|value| Self::of(value).map_err(|cause| (INVALID_REQUEST, cause.to_owned())));
        message.map_err(|(code, cause)| Unreadable { code, cause, remains: Remains::of(&tolerant(line)) })
    }

    fn of(value: Value) -> Result<Self, &'static str> {
        let Value::Object(mut members) = value else { return Err("it is not a JSON object") };
        let id = members.remove("id");
        let valid = |id: &Value| Id::of(id).ok_or("`id` must be an integer or a string of at most 1024 bytes");
        let Some(method) = members.remove("method") else {
            let outcome = match (members.remove("result"), members.remove("error")) {
                (Some(result), None | Some(Value::Null)) => Ok(result),
                (None | Some(Value::Null), Some(error)) => Err(error),
                _ => return Err("it must have one of `method`, `result` and `error`"),
            };
            return Ok(Self::Response { id: id.filter(|id| !id.is_null()).as_ref().map(valid).transpose()?, outcome });
        };
        let Value::String(method) = method else { return Err("`method` must be a string") };
        let params = match members.remove("params") {
            None | Some(Value::Null) => None,
            Some(Value::Object(params)) => Some(params),
            Some(_) => return Err("`params` must be an object"),
        };
        Ok(match id {
            Some(id) => Self::Request { id: valid(&id)?, method, params },
            None => Self::Notification { method, params },
        })
    }

    pub fn request(id: Id, method: &str, params: Object) -> Self {
        Self::Request { id, method: method.to_owned(), params: Some(params) }
    }

    pub fn cancellation(id: &Id) -> Self {
        Self::Notification { method: CANCELLED.into(), params: Some(object([("requestId", id.to_json())])) }
    }

    pub fn result(id: Id, result: Value) -> Self {
        Self::Response { id: Some(id), outcome: Ok(result) }
    }

    pub fn error(id: Option<Id>, code: i64, cause: impl fmt::Display) -> Self {
        Self::Response { id, outcome: Err(json!({ "code": code, "message": format!("policyc: {cause}") })) }
    }

    /// As if it could not be read.
    pub fn into_remains(self) -> Remains {
        match self {
            Self::Request { id, .. } => Remains::Request(id),
            Self::Response { id: Some(id), .. } => Remains::Response(id),
            Self::Response { id: None, .. } | Self::Notification { .. } => Remains::Nothing,
        }
    }

    pub fn into_line(self) -> String {
        let (id, method, body) = match self {
            Self::Request { id, method, params } => {
                (Some(id.to_json()), Some(method), params.map(|params| ("params", params.into())))
            }
            Self::Notification { method, params } => {
                (None, Some(method), params.map(|params| ("params", params.into())))
            }
            Self::Response { id, outcome } => {
                let body = outcome.map_or_else(|error| ("error", error), |result| ("result", result));
                (Some(id.map_or(Value::Null, |id| id.to_json())), None, Some(body))
            }
        };
        let members = [
            Some(("jsonrpc", "2.0".into())),
            id.map(|id| ("id", id)),
            method.map(|name| ("method", name.into())),
            body,
        ];
        Value::Object(object(members.into_iter().flatten())).to_string()
    }
}

pub(super) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value)>) -> Object {
    members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The members that say whose turn it is. The rest is skipped unchecked, half a surrogate pair included.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<IgnoredAny>,
}

impl Remains {
    fn of(text: &str) -> Self {
        let envelope = serde_json::from_str::<Envelope<'_>>(text).ok().filter(|_| text.starts_with('{'));
        let Some(Envelope { id: Some(id), method }) = envelope else { return Self::Nothing };
        match (json::parse(id.get()).ok().as_ref().and_then(Id::of), method) {
            (Some(id), Some(_)) => Self::Request(id),
            (Some(id), None) => Self::Response(id),
            (None, _) => Self::Nothing,
        }
    }
}
