//! What the two sides say that they can do.
//!
//! Tasks are hidden from both, since a task's result comes by other methods, past the `after` rules.

use serde_json::Value;

use super::message::{CAPABILITIES_KEY, Object};

const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// Whether a client with these capabilities shows forms. Before there were modes, `{}` said so.
pub(super) fn elicits(capabilities: Option<&Value>) -> bool {
    let modes = capabilities.and_then(|all| all.get("elicitation")).and_then(Value::as_object);
    modes.is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

/// The client names its capabilities in `initialize` or, in 2026-07-28, in each request.
pub(super) fn hide_tasks_in_request(method: &str, params: &mut Object) {
    hide_tasks(params.get_mut("_meta").and_then(|meta| meta.get_mut(CAPABILITIES_KEY)));
    if method == "initialize" {
        hide_tasks(params.get_mut("capabilities"));
    }
}

pub(super) fn hide_tasks_in_result(method: &str, result: &mut Value) {
    match method {
        "initialize" | "server/discover" => hide_tasks(result.get_mut("capabilities")),
        "tools/list" => {
            for tool in result.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten() {
                remove_member(tool.get_mut("execution").filter(|it| offers_tasks(it)), "taskSupport");
            }
        }
        _ => {}
    }
}

fn hide_tasks(capabilities: Option<&mut Value>) {
    let Some(capabilities) = capabilities else { return };
    for group in ["extensions", "experimental"] {
        remove_member(capabilities.get_mut(group), TASKS_EXTENSION);
    }
    remove_member(capabilities.get_mut("experimental"), "tasks");
    remove_member(Some(capabilities), "tasks");
}

fn remove_member(object: Option<&mut Value>, name: &str) {
    if let Some(Value::Object(members)) = object {
        members.shift_remove(name);
    }
}

fn offers_tasks(execution: &Value) -> bool {
    execution.get("taskSupport").is_some_and(|support| support != "forbidden")
}
