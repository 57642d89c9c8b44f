//! Copilot's payloads, with its own keys or with Claude Code's.

use serde_json::{Value, json};

use crate::hosts::hook::envelope::first_value;
use crate::hosts::hook::{CLAUDE_KEYS, Envelope, EventName, Payload, PayloadError, Protocol, Stage};
use crate::model::{Call, Outcome, json};

pub(super) const ENVELOPE: Envelope = Envelope {
    open,
    // Its own keys name no event, and a result comes last.
    glimpse: |bytes| (first_value(bytes, "hook_event_name"), &[]),
    sample: |_, tool, folder| json!({"toolName": tool, "toolArgs": {}, "cwd": folder}),
    ..CLAUDE_KEYS
};

/// Claude Code sends no time, and always says where its transcript is.
pub(super) fn is_copilots(keys: &[String]) -> bool {
    let has = |wanted: &str| keys.iter().any(|key| key == wanted);
    has("tool_result") || has("timestamp") && !has("transcript_path") && !has("permission_mode")
}

fn open(host: &Protocol, payload: &mut Payload) -> Result<(EventName, Call), PayloadError> {
    let (event, mut call) = match payload.has("hook_event_name") {
        true => (CLAUDE_KEYS.open)(host, payload)?,
        false => {
            let name = match () {
                () if payload.has("toolResult") => "postToolUse",
                () if payload.has("error") => "postToolUseFailure",
                () => "preToolUse",
            };
            let call = Call::new(payload.required_text("toolName")?, payload.required("toolArgs")?);
            let (session, cwd) = (payload.text("sessionId")?, payload.text("cwd")?);
            (host.known_event(name.to_owned())?, Call { session, cwd, ..call })
        }
    };
    // Earlier versions send the arguments as JSON text, and `apply_patch` has only its patch.
    if let Value::String(text) = &call.args {
        let is_patch = ["apply_patch", "Edit"].contains(&call.tool.as_str());
        if let Some(args) = json::embedded(text).or_else(|| is_patch.then(|| json!({"input": text}))) {
            call.args = args;
        }
    }
    Ok((event, call))
}

pub(super) fn read(payload: &mut Payload, stage: Stage, call: &mut Call) -> Result<(), PayloadError> {
    call.outcome = match stage {
        Stage::After => {
            let [result, kind, text] = match payload.has("toolResult") {
                true => ["toolResult", "resultType", "textResultForLlm"],
                false => ["tool_result", "result_type", "text_result_for_llm"],
            };
            let mut result = payload.object(result)?;
            let (kind, text) = (result.text(kind)?, result.required(text)?);
            let is_error = kind.is_some_and(|kind| kind != "success")
                || call.tool == "terminal" && !text.as_str().is_some_and(has_exited_well);
            Some(Outcome::new(text, Some(is_error)))
        }
        Stage::AfterFailure => Some(Outcome::new(payload.required("error")?, Some(true))),
        _ => None,
    };
    Ok(())
}

/// Copilot says it only in a line of its own, below the command's output.
fn has_exited_well(report: &str) -> bool {
    report.trim_end().lines().next_back().is_some_and(|line| line.starts_with('<') && line.ends_with(" exit code 0>"))
}
