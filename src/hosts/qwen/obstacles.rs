//! What keeps Qwen Code from running a hook.

use crate::hosts::setup::{Installed, Loaded, Scope, is_on, trusted_folders};

pub(super) const TRUSTED_FOLDERS_PATH: &str = "QWEN_CODE_TRUSTED_FOLDERS_PATH";

/// A project's switch stops an administrator's hooks too.
pub(super) fn switched_off(loaded: &Loaded<'_>, _: &Installed<'_>) -> Option<String> {
    if let Some(variable) = ["QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"].into_iter().find(|name| is_on(name)) {
        return Some(format!("{variable} is set"));
    }
    Some(format!("`disableAllHooks` is set in {}", loaded.file_with("/disableAllHooks", true)?.display()))
}

pub(super) fn untrusted(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<&'static str> {
    let lacks_trust = hook.scope == Scope::Project
        && trusted_folders::is_checked(loaded) == Some(true)
        && trusted_folders::trusts(loaded, TRUSTED_FOLDERS_PATH) == Some(false);
    lacks_trust.then_some("Qwen Code does not trust this folder, so it skips the project's hooks")
}
