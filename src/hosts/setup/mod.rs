//! Putting the hook into a host's settings, taking it out, and checking that it is in force.

mod command;
mod json_edit;
mod obstacles;
pub(crate) mod probe;
mod settings;
pub(crate) mod status;
mod yaml_edit;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{DEADLINE_SECONDS, Host, Stage};
use crate::model::{Environment, Key};
use crate::sys::places;
pub(crate) use command::HookCommand;
pub(crate) use obstacles::has_hermes_plugin;
pub(crate) use settings::Settings;

/// The host's own timeout. Most hosts run the tool when it passes, so the hook's deadline comes first.
const TIMEOUT_SECONDS: u32 = 3 * DEADLINE_SECONDS;

/// Whose settings a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    User,
    Project,
    /// An administrator's, which `install` never writes.
    Managed,
}

/// The project of a session that starts in this folder: the root of its git checkout, or else the folder.
/// A policy in the folder makes it a project of its own, unless that would switch off the checkout's.
pub(crate) fn project_root(folder: &Path) -> PathBuf {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    let has_policy = |folder: &Path| folder.join(".policyc").is_dir();
    let root = folder
        .to_str()
        .and_then(|folder| crate::runtime::engine::OsEnvironment::default().git_root(folder))
        .map(PathBuf::from);
    root.filter(|root| *root == folder || has_policy(root) || !has_policy(&folder)).unwrap_or(folder)
}

/// Where a host keeps the user's settings.
fn user_folder(host: Host) -> PathBuf {
    let moved = |variable: &str| std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    match host {
        Host::ClaudeCode => moved("CLAUDE_CONFIG_DIR").unwrap_or_else(|| places::home().join(".claude")),
        Host::Codex => moved("CODEX_HOME").unwrap_or_else(|| places::home().join(".codex")),
        Host::Gemini => moved("GEMINI_CLI_HOME").unwrap_or_else(places::home).join(".gemini"),
        Host::Hermes => moved("HERMES_HOME").unwrap_or_else(|| places::home().join(".hermes")),
    }
}

/// The file that `install` edits, if the host has one for this scope.
pub(crate) fn settings_file(host: Host, scope: Scope, project: &Path) -> Option<PathBuf> {
    let (in_project, name) = match host {
        Host::ClaudeCode => (Some(".claude"), "settings.json"),
        Host::Codex => (Some(".codex"), "hooks.json"),
        Host::Gemini => (Some(".gemini"), "settings.json"),
        Host::Hermes => (None, "config.yaml"),
    };
    match scope {
        Scope::User => Some(user_folder(host).join(name)),
        Scope::Project => Some(project.join(in_project?).join(name)),
        Scope::Managed => None,
    }
}

/// The events that the hook has to see.
fn events(host: Host) -> impl Iterator<Item = (&'static str, Stage)> {
    [Stage::Before, Stage::After, Stage::AfterFailure]
        .into_iter()
        .filter_map(move |stage| Some((host.event_name(stage)?, stage)))
}

/// What `install` adds to the list of one event.
fn entry(host: Host, stage: Stage, line: &str) -> Value {
    let handler = match host {
        Host::Hermes if stage == Stage::Before => {
            return json!({"command": line, "timeout": TIMEOUT_SECONDS, "fail_closed": true});
        }
        Host::Hermes => return json!({"command": line, "timeout": TIMEOUT_SECONDS}),
        Host::Gemini => {
            json!({"type": "command", "name": "policyc", "command": line, "timeout": TIMEOUT_SECONDS * 1000})
        }
        Host::ClaudeCode | Host::Codex => {
            json!({"type": "command", "command": line, "timeout": TIMEOUT_SECONDS, "onFailure": "block"})
        }
    };
    json!({"matcher": "*", "hooks": [handler]})
}

/// One command under `hooks` in a settings file.
#[derive(Debug, Clone)]
struct Handler {
    event: String,
    /// The item of the event's list that holds it, and where that is.
    entry: Value,
    entry_index: u32,
    /// The handler itself, and where it is among its entry's. For Hermes it is the entry.
    fields: Value,
    index: Option<u32>,
    line: String,
    /// If it is policyc's.
    command: Option<HookCommand>,
}

fn handlers(host: Host, settings: &Settings) -> Vec<Handler> {
    fn numbered(list: Option<&Value>) -> impl Iterator<Item = (u32, &Value)> {
        (0..).zip(list.and_then(Value::as_array).into_iter().flatten())
    }
    let mut found = Vec::new();
    for (event, entries) in settings.get("/hooks").as_object().into_iter().flatten() {
        for (entry_index, entry) in numbered(Some(entries)) {
            let inner = numbered(entry.get("hooks")).map(|(index, fields)| (Some(index), fields));
            let all: Vec<_> = if host == Host::Hermes { vec![(None, entry)] } else { inner.collect() };
            found.extend(all.into_iter().filter_map(|(index, fields)| {
                let line = fields.get("command")?.as_str()?.to_owned();
                let command = HookCommand::parse(host, &line);
                let (event, entry, fields) = (event.clone(), entry.clone(), fields.clone());
                Some(Handler { event, entry, entry_index, fields, index, line, command })
            }));
        }
    }
    found
}

pub(crate) fn is_installed(host: Host, settings: &Settings) -> bool {
    handlers(host, settings).iter().any(|handler| handler.command.is_some())
}

/// Edits the settings so that each event runs this command once. Returns what the user should know.
pub(crate) fn install(host: Host, settings: &mut Settings, command: &HookCommand) -> Result<Vec<String>, String> {
    if host == Host::Hermes && has_hermes_plugin(settings) {
        let note = "The policyc plugin is enabled and decides every call, so no shell hook is needed.";
        return Ok(uninstall(host, settings)?.into_iter().chain([note.to_owned()]).collect());
    }
    let before = handlers(host, settings);
    let line = command.line(host);
    for (event, stage) in events(host) {
        let wanted = entry(host, stage, &line);
        let ours = |settings: &Settings| {
            let mut all = handlers(host, settings);
            all.retain(|handler| handler.event == event && handler.command.is_some());
            all
        };
        // Adding comes first, so that the event keeps its place among the user's keys.
        if !ours(settings).iter().any(|handler| handler.entry == wanted) {
            settings.push(event, &wanted)?;
        }
        let mut others = ours(settings);
        if let Some(kept) = others.iter().position(|handler| handler.entry == wanted) {
            others.remove(kept);
        }
        others.iter().rev().try_for_each(|handler| remove(settings, handler))?;
    }
    Ok(side_effects(host, &before, settings))
}

/// Takes every handler of policyc's out of the settings. Returns what the user should know.
pub(crate) fn uninstall(host: Host, settings: &mut Settings) -> Result<Vec<String>, String> {
    let before = handlers(host, settings);
    before
        .iter()
        .rev()
        .filter(|handler| handler.command.is_some())
        .try_for_each(|handler| remove(settings, handler))?;
    Ok(side_effects(host, &before, settings))
}

/// Removes a handler, and with it whatever would be left empty.
fn remove(settings: &mut Settings, handler: &Handler) -> Result<(), String> {
    let size = |value: &Value| value.as_array().map(Vec::len).or(value.as_object().map(|fields| fields.len()));
    let hooks = settings.get("/hooks");
    let entries = hooks.get(&handler.event).unwrap_or(&Value::Null);
    let siblings = entries.get(handler.entry_index as usize).and_then(|entry| size(entry.get("hooks")?));
    let mut path = vec![Key::Name("hooks".into()), Key::Name(handler.event.clone()), Key::Index(handler.entry_index)];
    match handler.index {
        Some(index) if siblings > Some(1) => path.extend([Key::Name("hooks".into()), Key::Index(index)]),
        _ if size(entries) > Some(1) => {}
        _ => path.truncate(if size(hooks) > Some(1) { 2 } else { 1 }),
    }
    settings.remove(&path)
}

fn side_effects(host: Host, before: &[Handler], settings: &Settings) -> Vec<String> {
    let foreign = |all: &[Handler]| -> Vec<_> {
        all.iter().filter(|handler| handler.command.is_none()).map(|it| (it.entry_index, it.index)).collect()
    };
    let after = handlers(host, settings);
    let mut notes: Vec<String> = after
        .iter()
        .filter(|handler| handler.command.is_none() && command::mentions_hook(host, &handler.line))
        .map(|handler| {
            format!("This {} hook was written by hand and is left as it is: {}", handler.event, handler.line)
        })
        .collect();
    if host == Host::Codex && foreign(before) != foreign(&after) {
        notes.push("Your other hooks have moved up, so Codex skips them until you approve them again.".into());
    }
    notes
}

/// What a person still has to do before the host runs a new hook.
pub(crate) fn trust_step(host: Host, scope: Scope) -> &'static str {
    match (host, scope) {
        (Host::ClaudeCode, _) => "Restart Claude Code, and trust the folder if it asks.",
        (Host::Codex, Scope::Project) => {
            "Start `codex` here, trust the project, and approve the hooks in its review. Until then Codex skips them without a word."
        }
        (Host::Codex, _) => {
            "Start `codex` and approve the hooks in its review. Until then Codex skips them without a word."
        }
        (Host::Gemini, _) => "Restart Gemini CLI and trust the folder: in an untrusted one it runs no hooks.",
        (Host::Hermes, _) => {
            "Start `hermes` in a terminal and accept the hooks, or run it once with --accept-hooks. Until then Hermes skips them."
        }
    }
}
