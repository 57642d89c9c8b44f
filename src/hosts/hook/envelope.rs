//! Where a payload names its event and its call.

use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};

use super::{EventName, Payload, PayloadError, Protocol};
use crate::model::Call;
use crate::text;

type Open = fn(&Protocol, &mut Payload) -> Result<(EventName, Call), PayloadError>;
type Glimpse = fn(&[u8]) -> (&[u8], &[u8]);

pub(crate) struct Envelope {
    /// Takes the event, and the call as the host spells it.
    pub open: Open,
    /// The event's name and the tool's, as far as they show in bytes that cannot be parsed.
    pub glimpse: Glimpse,
    /// The payload of this event, for a call of this tool without arguments in this folder.
    pub sample: fn(&str, &str, &str) -> Value,
    /// The reply that lets a call or a result pass.
    pub no_objection: &'static str,
}

/// Claude Code's keys, which most hosts have taken over.
pub(crate) const CLAUDE_KEYS: Envelope = Envelope {
    open,
    glimpse: |bytes| (first_value(bytes, "hook_event_name"), first_value(bytes, "tool_name")),
    sample: |event, tool, folder| json!({"hook_event_name": event, "tool_name": tool, "tool_input": {}, "cwd": folder}),
    no_objection: "",
};

fn open(host: &Protocol, payload: &mut Payload) -> Result<(EventName, Call), PayloadError> {
    let event = host.known_event(payload.required_text("hook_event_name")?)?;
    let tool = payload.required_text("tool_name")?;
    let args = payload.required("tool_input")?;
    let call = Call {
        id: payload.text("tool_use_id")?.map(Value::String),
        session: payload.text("session_id")?,
        agent: payload.text("agent_type")?.or(payload.text("agent_id")?),
        cwd: payload.text("cwd")?,
        ..Call::new(tool, args)
    };
    Ok((event, call))
}

/// The text of a key, or nothing. Most hosts write their own keys ahead of the arguments, so the first match is the host's.
pub(crate) fn first_value<'a>(bytes: &'a [u8], key: &str) -> &'a [u8] {
    let key = format!("\"{key}\"");
    let find = || {
        let rest = bytes.get(memchr::memmem::find(bytes, key.as_bytes())? + key.len()..)?;
        let value = rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
        value.split(|&byte| byte == b'"').next()
    };
    find().unwrap_or_default()
}

/// The payload's own keys, as far as it can be read. Those inside the arguments are the model's, and are not among them.
pub(crate) fn own_keys(bytes: &[u8]) -> Vec<String> {
    const MAX_KEYS: usize = 100;
    struct Keys<'a>(&'a mut Vec<String>);
    impl<'de> Visitor<'de> for Keys<'_> {
        type Value = ();

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while let Some(key) = fields.next_key()?.filter(|_| self.0.len() < MAX_KEYS) {
                self.0.push(key);
                fields.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }
    let decoded = text::decode(bytes);
    let mut keys = Vec::new();
    let mut reader = serde_json::Deserializer::from_slice(decoded.as_ref().map_or(bytes, |text| text.as_bytes()));
    drop(reader.deserialize_map(Keys(&mut keys)));
    keys
}
