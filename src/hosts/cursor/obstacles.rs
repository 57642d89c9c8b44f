//! What keeps Cursor from running a hook. It discards a whole file for one fault, also in another's hook.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::hosts::setup::{Installed, Loaded, Scope, Settings};
use crate::model::json;
use crate::text::suggest::{nearest, quoted};

/// Those that policyc does not answer.
const OTHER_EVENTS: &[&str] = &[
    "afterAgentResponse",
    "afterAgentThought",
    "afterFileEdit",
    "afterMCPExecution",
    "afterShellExecution",
    "afterTabFileEdit",
    "beforeSubmitPrompt",
    "beforeTabFileRead",
    "preCompact",
    "sessionEnd",
    "sessionStart",
    "stop",
    "subagentStart",
    "subagentStop",
    "workspaceOpen",
];

pub(super) fn switched_off(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<String> {
    let file = hook.file;
    let is_linked = |path: &std::path::Path| path.starts_with(loaded.project) && path.is_symlink();
    let fault = if file.value.get("version").is_none() {
        "it has no `version`; install again".into()
    } else if file.get("/version").as_f64().is_none_or(|version| version < 1.0) {
        "its `version` is not the number 1".into()
    } else if hook.scope == Scope::Project && file.path.ancestors().take(2).any(is_linked) {
        "it is behind a symlink".into()
    } else if !survives_comments(&file.text) {
        r"Cursor takes `//` for a comment even inside a string or another comment; write `/\/`".into()
    } else {
        faulty_event(file)?
    };
    Some(format!("the file is discarded, since {fault}"))
}

fn survives_comments(text: &str) -> bool {
    static COMMENTS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| ["//.*", r"/\*(?s:.*?)\*/"].into_iter().flat_map(Regex::new).collect());
    let has_none = !text.contains("//") && !text.contains("/*");
    let without = |text: String, comment: &Regex| comment.replace_all(&text, "").into_owned();
    has_none || json::parse(&COMMENTS.iter().fold(text.to_owned(), without)).is_ok()
}

fn faulty_event(file: &Settings) -> Option<String> {
    let known = || super::SPEC.hook.events.iter().map(|(name, _)| *name).chain(OTHER_EVENTS.iter().copied());
    file.get("/hooks").as_object()?.iter().find_map(|(event, entries)| {
        // Any other name may be an event of a later Cursor.
        let is_unknown = !known().any(|name| name == event);
        if is_unknown && (event.starts_with(char::is_uppercase) || nearest(event, known()).is_some()) {
            return Some(format!("Cursor has no event {}", quoted(event)));
        }
        let Some(entries) = entries.as_array() else { return Some(format!("{} is not a list", quoted(event))) };
        Some(format!("a hook under {} {}", quoted(event), entries.iter().find_map(fault_of)?))
    })
}

fn fault_of(entry: &Value) -> Option<&'static str> {
    let is_wrong = |key, is_right: fn(&Value) -> bool| entry.get(key).is_some_and(|value| !is_right(value));
    let is_prompt = entry.get("type").is_some_and(|kind| kind == "prompt");
    let lacks = |key| entry.get(key).is_none_or(|text| !text.is_string());
    let is_regex = |matcher: &Value| matcher.as_str().is_some_and(|it| it == "*" || !it.starts_with(['*', '+', '?']));
    let faults = [
        (!is_prompt && is_wrong("type", |kind| kind == "command"), "has an unknown `type`"),
        (!is_prompt && lacks("command"), "has no `command`"),
        (is_prompt && lacks("prompt"), "has no `prompt`"),
        (is_wrong("matcher", is_regex), "has a `matcher` that is not a regex"),
        (is_wrong("timeout", |seconds| seconds.as_f64() > Some(0.0)), "has a `timeout` that is not a positive number"),
        (is_wrong("failClosed", Value::is_boolean), "has a `failClosed` that is not true or false"),
    ];
    faults.into_iter().find_map(|(applies, fault)| applies.then_some(fault))
}
