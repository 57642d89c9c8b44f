//! A hook's payload, in the one form that all hosts share.

use serde_json::{Map, Value};

use super::{PayloadError, Protocol};
use crate::model::{Call, InputError, MAX_CALL_BYTES, json, portable};
use crate::text;

/// A key that only `policyc status` sends. A model writes the arguments, never the payload's own keys.
pub(crate) const PROBE_KEY: &str = "policyc_probe";

/// When a hook is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Before,
    /// The host is about to ask a person.
    Prompt,
    After,
    /// After a call that failed, where the host has an event of its own for that.
    AfterFailure,
    /// The payload does not say.
    Unknown,
}

impl Stage {
    pub(super) fn is_after(self) -> bool {
        matches!(self, Self::After | Self::AfterFailure)
    }
}

#[derive(Debug)]
pub(crate) struct Event {
    pub stage: Stage,
    /// Portable. Its environment and its time are never the payload's.
    pub call: Call,
    pub is_probe: bool,
}

impl Event {
    pub(super) fn read(host: &Protocol, bytes: &[u8]) -> Result<Self, PayloadError> {
        let mut payload = Payload::parse(bytes)?;
        let name = payload.required_text("hook_event_name")?;
        let stage = stage_of(host, name.as_bytes()).ok_or_else(|| {
            let known = host.events.iter().map(|(name, _)| *name).collect();
            PayloadError::UnknownEvent { event: name, host: host.name(), known }
        })?;
        let tool = payload.required_text("tool_name")?;
        let args = payload.required("tool_input")?;
        let mut call = Call {
            host: Some(host.name().to_owned()),
            id: payload.text("tool_use_id")?.map(Value::String),
            session: payload.text("session_id")?,
            agent: payload.text("agent_type")?.or(payload.text("agent_id")?),
            cwd: payload.text("cwd")?,
            ..Call::new(tool, args)
        };
        portable::make_portable(&mut call).map_err(InputError::from)?;
        (host.read)(&mut payload, stage, &mut call)?;
        Ok(Self { stage, call, is_probe: payload.take(PROBE_KEY).is_some() })
    }

    /// What can be told of a payload that cannot be read, which is enough to pick the form of the denial.
    pub(super) fn guess(host: &Protocol, bytes: &[u8]) -> Self {
        let stage = first_value(bytes, "hook_event_name").and_then(|name| stage_of(host, name));
        let tool = String::from_utf8_lossy(first_value(bytes, "tool_name").unwrap_or_default()).into_owned();
        let call = Call { host_tool: Some(tool), ..Call::default() };
        Self { stage: stage.unwrap_or(Stage::Unknown), call, is_probe: false }
    }

    pub fn result(&self) -> Option<&Value> {
        self.call.outcome.as_ref().map(|outcome| &outcome.result)
    }
}

fn stage_of(host: &Protocol, name: &[u8]) -> Option<Stage> {
    host.events.iter().find(|(known, _)| known.as_bytes() == name).map(|(_, stage)| *stage)
}

/// Every host writes its own keys ahead of the arguments, so the first match is the host's.
fn first_value<'a>(bytes: &'a [u8], key: &str) -> Option<&'a [u8]> {
    let key = format!("\"{key}\"");
    let rest = bytes.get(memchr::memmem::find(bytes, key.as_bytes())? + key.len()..)?;
    let value = rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
    value.split(|&byte| byte == b'"').next()
}

/// A JSON object whose fields are taken one by one.
pub(crate) struct Payload(Map<String, Value>);

impl Payload {
    fn parse(bytes: &[u8]) -> Result<Self, PayloadError> {
        if bytes.len() >= MAX_CALL_BYTES {
            return Err(InputError::TooLarge.into());
        }
        let text = text::decode(bytes).map_err(InputError::from)?;
        if text.trim().is_empty() {
            return Err(PayloadError::Empty);
        }
        match json::parse_mended(&text).map_err(InputError::from)? {
            Value::Object(fields) => Ok(Self(fields)),
            _ => Err(PayloadError::NotJsonObject),
        }
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.get_mut(key).map(Value::take)
    }

    /// A string field. Hosts send an empty one for "none".
    pub fn text(&mut self, key: &'static str) -> Result<Option<String>, PayloadError> {
        match self.take(key) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.is_empty())),
            Some(_) => Err(PayloadError::NotAString(key)),
        }
    }

    /// An object field, which is empty if it is absent.
    pub fn object(&mut self, key: &'static str) -> Result<Self, PayloadError> {
        match self.take(key) {
            None | Some(Value::Null) => Ok(Self(Map::new())),
            Some(Value::Object(fields)) => Ok(Self(fields)),
            Some(_) => Err(PayloadError::NotAnObject(key)),
        }
    }

    pub fn required(&mut self, key: &'static str) -> Result<Value, PayloadError> {
        self.take(key).ok_or(PayloadError::Missing(key))
    }

    fn required_text(&mut self, key: &'static str) -> Result<String, PayloadError> {
        self.text(key)?.ok_or(PayloadError::Missing(key))
    }
}
