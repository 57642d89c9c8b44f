//! What keeps Hermes from running a hook.

use serde_json::Value;

use crate::hosts::setup::{Dialect, Handler, Installed, Loaded, Settings, is_on, is_truthy};

pub(super) const CONSENTS: &str = "shell-hooks-allowlist.json";

pub(super) fn safe_mode() -> Option<String> {
    is_on("HERMES_SAFE_MODE").then(|| "HERMES_SAFE_MODE is set".into())
}

pub(super) fn untrusted(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<&'static str> {
    if has_consent(loaded.host.files.dialect, hook.file, &hook.handler) {
        return None;
    }
    Some("it has no consent yet; start `hermes` and accept it, or run it once with --accept-hooks")
}

fn has_consent(dialect: Dialect, config: &Settings, handler: &Handler) -> bool {
    let auto_accept = config.get("/hooks_auto_accept");
    let accepts_all =
        auto_accept == true || auto_accept.as_str().is_some_and(is_truthy) || is_on("HERMES_ACCEPT_HOOKS");
    let is_this = |consent: &Value| {
        consent.get("event").is_some_and(|event| *event == handler.event)
            && consent.get("command").is_some_and(|line| line == handler.line.trim())
    };
    let consents = Settings::read(dialect, &config.path.with_file_name(CONSENTS));
    accepts_all
        || consents.is_ok_and(|file| file.get("/approvals").as_array().is_some_and(|all| all.iter().any(is_this)))
}
