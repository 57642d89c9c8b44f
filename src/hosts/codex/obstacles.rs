//! What keeps Codex from running a hook.

use std::path::Path;

use serde_json::{Value, json};

use crate::hosts::setup::{Handler, Installed, Loaded, Scope, is_same_file};
use crate::text::sha256_hex;

pub(super) fn switched_off(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<String> {
    let pinned = loaded.in_scope(Scope::Managed).find_map(|file| Some((loaded.host.pin()?.value_in(file)?, file)));
    let switch = match pinned {
        Some((is_on, file)) => (!is_on).then_some(file.path.as_path()),
        None => loaded.file_with("/features/hooks", false),
    };
    if let Some(path) = switch {
        return Some(format!("`features.hooks` is false in {}", path.display()));
    }
    // The earlier name counts only if no file has the new one.
    let has_new_name = pinned.is_some() || loaded.file_with("/features/hooks", true).is_some();
    if let Some(path) = loaded.file_with("/features/codex_hooks", false).filter(|_| !has_new_name) {
        return Some(format!("`features.codex_hooks` is false in {}", path.display()));
    }
    let unknown_key = hook.file.value.as_object()?.keys().find(|key| !matches!(key.as_str(), "hooks" | "description"));
    if let Some(key) = unknown_key.filter(|_| hook.file.path.ends_with("hooks.json")) {
        return Some(format!("Codex discards the file for its unknown key `{key}`"));
    }
    loaded.managed_only(hook.scope, "allow_managed_hooks_only")
}

pub(super) fn untrusted(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<&'static str> {
    let Installed { scope, file, handler } = hook;
    if *scope == Scope::Managed {
        return None;
    }
    let config = loaded.in_scope(Scope::User).find(|file| file.path.ends_with("config.toml"));
    let table = |pointer| config.and_then(|config| config.get(pointer).as_object()).into_iter().flatten();
    let is_trusted = |(folder, project): (&String, &Value)| {
        is_same_file(Path::new(folder), loaded.project) && project.get("trust_level").is_some_and(|it| it == "trusted")
    };
    if *scope == Scope::Project && !table("/projects").any(is_trusted) {
        return Some("Codex does not trust this project yet; start `codex` here and trust it");
    }
    let event = snake_case(&handler.event);
    let place = format!(":{event}:{}:{}", handler.entry_index, handler.index.unwrap_or(0));
    let is_this = |key: &str| key.strip_suffix(&place).is_some_and(|path| is_same_file(Path::new(path), &file.path));
    let state = table("/hooks/state").find(|(key, _)| is_this(key)).map_or(&Value::Null, |(_, state)| state);
    match state.get("trusted_hash") {
        _ if state.get("enabled").is_some_and(|enabled| enabled == false) => Some("it is switched off in Codex"),
        Some(hash) if *hash == codex_hash(&event, handler) => None,
        Some(_) => Some("it has changed since it was trusted; start `codex` and approve it again"),
        None => Some("it is not trusted yet; start `codex` and approve it in the review"),
    }
}

fn snake_case(name: &str) -> String {
    let parts = name.chars().flat_map(|c| [c.is_ascii_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]);
    parts.flatten().skip_while(|&c| c == '_').collect()
}

/// What Codex stores when a person approves a hook: a hash of it with its defaults filled in.
fn codex_hash(event: &str, handler: &Handler) -> String {
    let mut fields = handler.fields.as_object().cloned().unwrap_or_default();
    fields.entry("async").or_insert(false.into());
    fields.entry("timeout").or_insert(600.into());
    let mut identity = json!({"event_name": event, "hooks": [fields]});
    if let (Some(identity), Some(matcher)) = (identity.as_object_mut(), handler.entry.get("matcher")) {
        identity.insert("matcher".into(), matcher.clone());
    }
    identity.sort_all_objects();
    format!("sha256:{}", sha256_hex(identity.to_string()))
}
