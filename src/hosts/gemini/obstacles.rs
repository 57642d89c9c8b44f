//! What keeps Gemini CLI from running a hook.

use std::path::Path;

use serde_json::Value;

use crate::hosts::setup::{Files, Installed, Loaded, Scope, Settings};

pub(super) const TRUSTED_FOLDERS: &str = "trustedFolders.json";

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
    // A project cannot switch the check off for itself.
    let check = [Scope::Managed, Scope::User].into_iter().flat_map(|scope| loaded.in_scope(scope));
    let checks_trust = check.filter_map(|file| file.get("/security/folderTrust/enabled").as_bool()).next();
    match std::env::var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
        Ok("true") => true,
        Ok("false") => false,
        _ => checks_trust == Some(false) || is_trusted_folder(&loaded.host.files, loaded.project),
    }
}

/// The longest rule that covers the folder decides.
fn is_trusted_folder(files: &Files, project: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let Ok(rules) = Settings::read(files.dialect, &files.user_folder().join(TRUSTED_FOLDERS)) else {
        return false;
    };
    let covers = |(folder, level): &(&String, &Value)| {
        let folder = Path::new(folder);
        let folder = if *level == "TRUST_PARENT" { folder.parent().unwrap_or(folder) } else { folder };
        real(project).starts_with(real(folder))
    };
    let rule = rules.value.as_object().into_iter().flatten().filter(covers).max_by_key(|(folder, _)| folder.len());
    rule.is_some_and(|(_, level)| level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}
