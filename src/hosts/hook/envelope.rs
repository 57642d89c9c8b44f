//! Where a payload names its event and its call.

use serde_json::{Value, json};

use super::{EventName, Payload, PayloadError, Protocol};
use crate::model::Call;

pub(crate) struct Envelope {
    /// Takes the event, and the call as the host spells it.
    pub open: fn(&Protocol, &mut Payload) -> Result<(EventName, Call), PayloadError>,
    /// The event's name and the tool's, as far as they show in bytes that cannot be parsed.
    pub glimpse: fn(&[u8]) -> (&[u8], &[u8]),
    /// The payload of this event, for a call of this tool without arguments in this folder.
    pub sample: fn(&str, &str, &str) -> Value,
}

/// Claude Code's keys, which most hosts have taken over.
pub(crate) const CLAUDE_KEYS: Envelope = Envelope {
    open,
    glimpse: |bytes| (first_value(bytes, "hook_event_name"), first_value(bytes, "tool_name")),
    sample: |event, tool, folder| json!({"hook_event_name": event, "tool_name": tool, "tool_input": {}, "cwd": folder}),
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
