//! Hermes' shell hooks, which can block a call and do nothing else.

use serde_json::{Value, json};

use super::reply::{Answer, Reply, Step};
use super::{Adapter, Event, Payload, Stage};
use crate::model::{Call, Outcome};
use crate::runtime::engine::ApprovalChannel;

pub(super) static ADAPTER: Adapter = Adapter {
    name: "hermes",
    events: &[
        ("pre_tool_call", Stage::Before),
        ("post_tool_call", Stage::After),
        ("transform_tool_result", Stage::After),
    ],
    channel: ApprovalChannel::Grant,
    read,
    write,
};

/// Added to the block that stands for an `approve`.
pub(super) const WHY_NOT_ASKED: &str = "Hermes' shell hooks cannot ask: Hermes would ignore the request and run the tool. The policyc plugin for Hermes can.";

fn read(payload: &mut Payload, stage: Stage, call: &mut Call) -> Result<(), String> {
    let mut extra = payload.object("extra")?;
    // Some providers number the calls of each turn anew, which would make a new call look like a retry.
    let request = extra.text("api_request_id")?.map(|request| request + ":").unwrap_or_default();
    call.id = extra.text("tool_call_id")?.map(|id| Value::String(request + &id));
    if stage == Stage::After {
        // A command that exits with an error can still have the status "ok".
        let is_error = extra.text("status")?.is_some_and(|status| status != "ok");
        call.outcome = Some(Outcome::new(extra.result("result")?, is_error.then_some(true)));
    }
    Ok(())
}

fn write(_event: &Event, answer: Answer<'_>) -> Reply {
    const UNCHANGED: &str =
        "Hermes' shell hooks cannot change a result, so the model has seen it. Use the policyc plugin.";
    let notes = answer.notes.map(|notes| notes + "\n").unwrap_or_default();
    // Hermes logs a hook's stderr as a warning only if the hook fails.
    let unheeded =
        |what: &str| Reply { stdout: String::new(), stderr: format!("{what}\n{UNCHANGED}\n{notes}"), code: 1 };
    match answer.step {
        Step::Pass => Reply { stderr: notes, ..Reply::default() },
        // Later versions of Hermes also take the exit code as a block.
        Step::Ask(message) | Step::Deny(message) => {
            let stdout = format!("{}\n", json!({"action": "block", "message": message}));
            Reply { stdout, stderr: format!("{message}\n{notes}"), code: 2 }
        }
        Step::Replace(_) => unheeded("policyc would have changed this result."),
        Step::Withhold(reason) => unheeded(&reason),
    }
}
