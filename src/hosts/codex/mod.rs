//! Codex's hooks. One key that Codex does not know voids a whole reply, even a denial.

use serde_json::Value;

use super::reply::{Answer, Fields, Reply, Step, text_of};
use super::{Adapter, Event, Host, Payload, Stage};
use crate::model::{Call, Outcome};
use crate::runtime::engine::ApprovalChannel;

pub(super) static ADAPTER: Adapter = Adapter {
    name: "codex",
    events: &[("PreToolUse", Stage::Before), ("PermissionRequest", Stage::Prompt), ("PostToolUse", Stage::After)],
    // Codex takes "ask" for a failure of the hook.
    channel: ApprovalChannel::Grant,
    read,
    write,
};

fn read(payload: &mut Payload, stage: Stage, call: &mut Call) -> Result<(), String> {
    call.project = payload.text("workspace_cwd")?;
    if stage == Stage::After {
        let result = payload.result("tool_response")?;
        // A command's text is its own output, with no exit code.
        let is_error = match &result {
            Value::String(text) => Some(call.tool == "patch" && !text.starts_with("Exit code: 0\n")),
            _ => None,
        };
        call.outcome = Some(Outcome::new(result, is_error));
    }
    Ok(())
}

fn write(event: &Event, answer: Answer<'_>) -> Reply {
    let mut fields = Fields::default();
    match answer.step {
        Step::Pass => {}
        Step::Ask(reason) => fields.permission(event.stage, "ask", reason),
        Step::Deny(reason) => fields.permission(event.stage, "deny", reason),
        Step::Replace(result) => fields.block(text_of(result)),
        Step::Withhold(reason) => fields.block(reason),
    }
    if let Some(notes) = answer.notes {
        fields.note(&notes, event.stage != Stage::Prompt);
    }
    fields.into_reply(Some((Host::Codex, event.stage)))
}
