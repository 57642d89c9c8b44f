//! What keeps Copilot CLI from running a hook.

use std::path::Path;

use serde_json::Value;

use crate::hosts::setup::{Installed, Loaded, Scope, Settings};
use crate::model::json;
use crate::sys::account::UserId;
use crate::sys::disk::real_path;
use crate::sys::permissions::is_writable_only_by;
use crate::text::sha256_hex;

/// The file in which Copilot keeps the folders that it trusts.
pub(super) const STATE: &str = "config.json";

pub(super) fn switched_off(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<String> {
    if hook.scope == Scope::Managed {
        let is_roots = hook.file.path.metadata().is_ok_and(|file| is_writable_only_by(&file, UserId::ROOT));
        return (!is_roots).then(|| "Copilot skips the file, since others than root can write it".into());
    }
    if let Some(fault) = fault_of(hook.file) {
        return Some(format!("the file is discarded, since {fault}"));
    }
    if hook.handler.entry.get("matcher").is_some_and(|matcher| matcher == "*") {
        return Some("its `matcher` is not a regex; install again".into());
    }
    // Copilot keeps this hash of a hook that a person switches off.
    let key = sha256_hex(format!("{}\0{}", hook.handler.event, hook.handler.entry));
    if let Some(file) = loaded.in_scope(Scope::User).find(|file| file.lists("/disabledHooks", &key)) {
        return Some(format!("`disabledHooks` in {} lists it", file.path.display()));
    }
    // In a file of hooks, the switch is for that file alone.
    let counts = |(scope, file): &&(Scope, Settings)| {
        let is_loaded = *scope != Scope::Project || trusts_project(loaded);
        is_loaded && !holds_only_hooks(file) && !file.get("/disableAllHooks").is_null()
    };
    let strongest = loaded.files.iter().rfind(counts).map(|(_, file)| file);
    let file = strongest.into_iter().chain([hook.file]).find(|file| file.get("/disableAllHooks") == true)?;
    Some(format!("`disableAllHooks` is set in {}", file.path.display()))
}

fn holds_only_hooks(file: &Settings) -> bool {
    file.path.parent().is_some_and(|folder| folder.ends_with("hooks"))
}

/// Copilot reads a file of hooks more strictly than its settings.
fn fault_of(file: &Settings) -> Option<String> {
    if !holds_only_hooks(file) {
        return None;
    }
    if json::parse(&file.text).is_err() {
        return Some("Copilot takes no comments in a file of hooks".into());
    }
    if file.value.get("version").is_some_and(|version| version.as_f64() != Some(1.0)) {
        return Some("its `version` is not the number 1".into());
    }
    let is_no_list = |event: &&str| file.get("/hooks").get(*event).is_some_and(|entries| !entries.is_array());
    let event = super::SPEC.hook.events.iter().map(|(event, _)| *event).find(is_no_list)?;
    Some(format!("`{event}` is not a list"))
}

pub(super) fn untrusted(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<&'static str> {
    let lacks_trust = hook.scope == Scope::Project && !trusts_project(loaded);
    lacks_trust.then_some("Copilot does not trust this folder yet; start `copilot` here and trust it")
}

fn trusts_project(loaded: &Loaded<'_>) -> bool {
    let project = real_path(loaded.project);
    let lists = loaded.in_scope(Scope::User).filter_map(|file| file.get("/trustedFolders").as_array());
    lists.flatten().filter_map(Value::as_str).any(|folder| project.starts_with(real_path(Path::new(folder))))
}
