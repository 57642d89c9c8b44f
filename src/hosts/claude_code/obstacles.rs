//! What keeps Claude Code from running a hook.

use std::path::Path;

use crate::hosts::setup::{Installed, Loaded, Scope};

pub(super) fn switched_off(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<String> {
    let is_managed = |path: &Path| loaded.in_scope(Scope::Managed).any(|file| file.path == path);
    match loaded.file_with("/disableAllHooks", true) {
        Some(path) if hook.scope != Scope::Managed || is_managed(path) => {
            Some(format!("`disableAllHooks` is set in {}", path.display()))
        }
        _ => loaded.managed_only(hook.scope, "allowManagedHooksOnly"),
    }
}
