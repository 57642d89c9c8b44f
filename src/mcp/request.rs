//! The client's requests that the policy decides.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::error::RequestError;
use super::message::{Id, Object, VERSION_KEY};
use super::{portable_call, resource};
use crate::model::{Call, tool_result};

pub(super) const LISTEN: &str = "subscriptions/listen";
const RESOURCES_KEY: &str = "resourceSubscriptions";
const MAX_LISTENED_RESOURCES: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Tool,
    Read,
    Subscribe,
}

impl Kind {
    pub fn of(method: &str) -> Option<Self> {
        [Self::Tool, Self::Read, Self::Subscribe].into_iter().find(|kind| is_method(method, kind.method()))
    }

    pub fn of_result(self) -> tool_result::Kind {
        if self == Self::Tool { tool_result::Kind::Tool } else { tool_result::Kind::Resource }
    }

    pub fn method(self) -> &'static str {
        match self {
            Self::Tool => "tools/call",
            Self::Read => "resources/read",
            Self::Subscribe => "resources/subscribe",
        }
    }

    /// Nothing else is forwarded: a server that folds case would take `Arguments` for a call's arguments.
    fn params(self) -> &'static [&'static str] {
        match self {
            Self::Tool => &["name", "arguments", "_meta", "requestState", "inputResponses"],
            Self::Read => &["uri", "_meta", "requestState", "inputResponses"],
            Self::Subscribe => &["uri", "_meta"],
        }
    }
}

/// Also in the spellings that a lenient server might take for it.
pub(super) fn is_method(method: &str, name: &str) -> bool {
    method.trim().eq_ignore_ascii_case(name)
}

/// A request that is one call to the rules.
#[derive(Debug)]
pub(super) struct Request {
    pub id: Id,
    pub kind: Kind,
    /// The server's own name for the tool or, for a resource, the method.
    pub name: String,
    /// What is forwarded.
    pub params: Object,
    /// What is decided.
    pub call: Arc<Call>,
    /// The length of its line.
    pub bytes: usize,
}

impl Request {
    pub fn read(
        server: Option<&str>,
        id: Id,
        kind: Kind,
        mut params: Object,
        bytes: usize,
    ) -> Result<Self, RequestError> {
        if params.get("task").is_some_and(|task| !task.is_null()) {
            return Err(RequestError::Task);
        }
        params.retain(|name, value| kind.params().contains(&name.as_str()) && !value.is_null());
        let text = |name| {
            params.get(name).and_then(Value::as_str).ok_or(RequestError::WrongType { name, expected: "a string" })
        };
        let (name, call) = if kind == Kind::Tool {
            let name = text("name")?;
            (name, portable_call(server, name, params.get("arguments").cloned().unwrap_or_default())?)
        } else {
            (kind.method(), resource::call(server, kind.method(), text("uri")?)?)
        };
        Ok(Self { id, kind, name: name.to_owned(), params, call: Arc::new(call), bytes })
    }

    /// As the client sent them.
    pub fn arguments(&self) -> Value {
        match self.kind {
            Kind::Tool => self.params.get("arguments").cloned().unwrap_or_else(|| Object::new().into()),
            Kind::Read | Kind::Subscribe => json!({ "uri": self.params.get("uri") }),
        }
    }

    /// The same when a client repeats the request with an answer, in whatever order it writes the keys.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut arguments = self.arguments();
        arguments.sort_all_objects();
        Sha256::digest(json!([self.kind.method(), self.name, arguments]).to_string()).into()
    }

    /// Its `_meta`, if it is of the era in which each request names its version and capabilities.
    pub fn standalone_meta(&self) -> Option<&Value> {
        self.params.get("_meta").filter(|meta| meta.get(VERSION_KEY).is_some())
    }
}

/// A `subscriptions/listen`, in which each resource is a call of its own.
#[derive(Debug)]
pub(super) struct Listen {
    pub id: Id,
    params: Object,
    /// The first is being decided.
    pub undecided: VecDeque<String>,
    pub allowed: Vec<String>,
    /// Why the first resource that is left out was refused.
    pub refusal: Option<String>,
    pub bytes: usize,
}

impl Listen {
    pub fn read(id: Id, mut params: Object, bytes: usize) -> Result<Self, RequestError> {
        params.retain(|name, _| name == "notifications" || name == "_meta");
        let filter = params.get_mut("notifications").and_then(Value::as_object_mut);
        let filter = filter.ok_or(RequestError::WrongType { name: "notifications", expected: "an object" })?;
        filter.retain(|name, _| name == RESOURCES_KEY || name.is_ascii() && !name.eq_ignore_ascii_case(RESOURCES_KEY));
        let uris: Option<VecDeque<String>> = serde_json::from_value(filter.get(RESOURCES_KEY).cloned().into())
            .map_err(|_| RequestError::WrongType { name: RESOURCES_KEY, expected: "a list of strings" })?;
        let undecided = uris.unwrap_or_default();
        if undecided.len() > MAX_LISTENED_RESOURCES {
            return Err(RequestError::TooManyResources { limit: MAX_LISTENED_RESOURCES });
        }
        Ok(Self { id, params, undecided, allowed: Vec::new(), refusal: None, bytes })
    }

    /// The parameters with only the allowed resources, or the policy's message if nothing is left to listen to.
    pub fn narrowed(mut self) -> Result<Object, String> {
        if let Some(refusal) = self.refusal
            && let Some(Value::Object(filter)) = self.params.get_mut("notifications")
        {
            if self.allowed.is_empty() && !filter.values().any(|wanted| wanted == true) {
                return Err(refusal);
            }
            filter.insert(RESOURCES_KEY.into(), self.allowed.into());
        }
        Ok(self.params)
    }
}
