//! What keeps Copilot CLI from running a hook.

use std::path::Path;

use serde_json::Value;

use crate::hosts::setup::{Installed, Loaded, Scope, Settings};

/// The file in which Copilot keeps the folders that it trusts.
pub(super) const STATE: &str = "config.json";

pub(super) fn switched_off(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<String> {
    if hook.scope == Scope::Managed {
        return None;
    }
    // In a file of hooks, the switch is for that file alone.
    let is_settings = |file: &Settings| file.path.parent().is_none_or(|folder| !folder.ends_with("hooks"));
    let counts = |(scope, file): &&(Scope, Settings)| {
        let is_loaded = *scope != Scope::Project || trusts_project(loaded);
        is_loaded && is_settings(file) && !file.get("/disableAllHooks").is_null()
    };
    let strongest = loaded.files.iter().rfind(counts).map(|(_, file)| file);
    let file = strongest.into_iter().chain([hook.file]).find(|file| file.get("/disableAllHooks") == true)?;
    Some(format!("`disableAllHooks` is set in {}", file.path.display()))
}

pub(super) fn untrusted(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<&'static str> {
    let lacks_trust = hook.scope == Scope::Project && !trusts_project(loaded);
    lacks_trust.then_some("Copilot does not trust this folder yet; start `copilot` here and trust it")
}

fn trusts_project(loaded: &Loaded<'_>) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let lists = loaded.in_scope(Scope::User).filter_map(|file| file.get("/trustedFolders").as_array());
    lists.flatten().filter_map(Value::as_str).any(|folder| real(loaded.project).starts_with(real(Path::new(folder))))
}
