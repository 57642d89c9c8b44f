//! What keeps Gemini CLI from running a hook.

use serde_json::Value;

use crate::hosts::setup::{Installed, Loaded, trusted_folders};

pub(super) const TRUSTED_FOLDERS_PATH: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

pub(super) fn switched_off(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<String> {
    if let Some(path) = loaded.file_with("/hooksConfig/enabled", false) {
        return Some(format!("`hooksConfig.enabled` is false in {}", path.display()));
    }
    let name = hook.handler.fields.get("name").and_then(Value::as_str).unwrap_or(&hook.handler.line);
    let (_, file) = loaded.files.iter().find(|(_, file)| file.lists("/hooksConfig/disabled", name))?;
    Some(format!("it is listed in `hooksConfig.disabled` in {}", file.path.display()))
}

pub(super) fn untrusted(loaded: &Loaded<'_>, _: &Installed<'_>) -> Option<&'static str> {
    if trusts_project(loaded) { None } else { Some("Gemini CLI does not trust this folder, so it runs no hooks here") }
}

fn trusts_project(loaded: &Loaded<'_>) -> bool {
    match std::env::var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
        Ok("true") => true,
        Ok("false") => false,
        _ => {
            trusted_folders::is_checked(loaded) == Some(false)
                || trusted_folders::trusts(loaded, TRUSTED_FOLDERS_PATH) == Some(true)
        }
    }
}
