//! Whether a host really runs the hook.

use std::path::Path;
use std::process::Command;

use serde::Serialize;
use serde_json::Value;

use super::probe::ProbeError;
use super::turn::Borrowed;
use super::{
    Handler, HookCommand, Host, Installed, Loaded, OffSwitch, Scope, Settings, command, events, exposures, handlers,
    is_same_file, path_in, probe,
};
use crate::hosts::hook::{DEADLINE_SECONDS, Stage};
use crate::text::quote::shell_word;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum State {
    NotInstalled,
    InForce,
    NotInForce,
}

impl State {
    pub fn of(is_installed: bool, is_working: bool) -> Self {
        match (is_installed, is_working) {
            (_, true) => Self::InForce,
            (true, false) => Self::NotInForce,
            (false, false) => Self::NotInstalled,
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Status {
    pub state: State,
    /// That of the hook in an administrator's settings alone.
    pub managed: State,
    /// What would stop every hook that is in force. For the user's own, only what a project can do.
    pub off_switches: Vec<OffSwitch>,
    /// What was found, and what to do about it.
    pub findings: Vec<String>,
}

impl Status {
    /// `deciders` is how many hooks and plugins decide each call.
    pub fn of(deciders: usize, mut findings: Vec<String>) -> Self {
        if deciders > 1 {
            findings.push("each call is decided more than once, which defeats grants; keep one of these".into());
        }
        let state = State::of(!findings.is_empty(), deciders > 0);
        Self { state, managed: State::NotInstalled, off_switches: Vec::new(), findings }
    }
}

pub(crate) fn check(host: Host, project: &Path) -> Status {
    let loaded = Loaded::read(host, project);
    let installed = installed(&loaded);
    let mut findings = loaded.unreadable.clone();
    let mut working = Vec::new();
    for hook in installed.iter().filter(|hook| Some(hook.handler.event.as_str()) == host.hook.event_name(Stage::Before))
    {
        let place = hook.file.path.display();
        match prove(&loaded, hook) {
            Ok(command) => {
                findings.push(format!("{place}: the probe was denied"));
                findings.extend(weaknesses(host, &hook.handler, command));
                if hook.scope == Scope::Managed {
                    findings.extend([&hook.file.path, Path::new(&command.program)].into_iter().flat_map(exposures));
                }
                working.push(hook);
            }
            Err(cause) => findings.push(format!("{place}: {cause}")),
        }
    }
    if !installed.is_empty() {
        findings.extend(unseen_events(&loaded, &installed, !working.is_empty()));
    }
    let left_behind = left_behind(host, &installed);
    let has_managed = left_behind.is_some() || installed.iter().any(|hook| hook.scope == Scope::Managed);
    findings.extend(left_behind);
    let managed: Vec<_> = working.iter().copied().filter(|hook| hook.scope == Scope::Managed).collect();
    for hook in working.extract_if(.., |hook| managed.iter().any(|managed| covers(managed, hook))) {
        findings.push(format!("the hook in {} leaves each call to the managed one", hook.file.path.display()));
    }
    if host.runs_equal_commands_once {
        working.dedup_by(|one, other| one.handler.line == other.handler.line);
    }
    let mut deciders = working.len();
    if let Some((plugin, file)) = loaded.files.iter().find_map(|(_, file)| Some((host.enabled_plugin(file)?, file))) {
        let proof = (plugin.prove)(file, project);
        deciders += usize::from(proof.is_ok());
        findings.push(proof.map_or_else(|cause| cause.to_string(), str::to_owned));
    }
    let mut status = Status::of(deciders, findings);
    status.managed = State::of(has_managed, !managed.is_empty());
    if status.state == State::InForce {
        status.off_switches = off_switches(host, managed.first().map(|hook| hook.file));
    }
    let remark = host.files.managed.as_ref().and_then(|it| it.remark).filter(|_| !managed.is_empty());
    status.findings.extend(remark.map(str::to_owned));
    let own: Vec<_> = working.iter().filter_map(|hook| hook.handler.command.as_ref()).collect();
    status.findings.extend(borrowed_hooks(host, project, &own));
    status
}

/// Whether the second steps aside for the first.
fn covers(managed: &Installed<'_>, other: &Installed<'_>) -> bool {
    let commands = managed.handler.command.as_ref().zip(other.handler.command.as_ref());
    managed.scope == Scope::Managed
        && other.scope != Scope::Managed
        && commands.is_some_and(|(managed, other)| managed.covers(&other.flags))
}

/// Says so if a variable leads the host away from a managed hook.
fn left_behind(host: Host, installed: &[Installed<'_>]) -> Option<String> {
    let managed = host.files.managed.as_ref()?;
    let variable = managed.moved_by?.name();
    path_in(variable).filter(|_| installed.iter().all(|hook| hook.scope != Scope::Managed))?;
    let usual = Settings::read(host.files.dialect, &managed.folder.here().join(managed.edited)).ok()?;
    super::is_installed(host, &usual).then(|| format!("{}: {variable} is set, so it is not read", usual.path.display()))
}

/// Given the file of the managed hook, if one is in force.
fn off_switches(host: Host, file: Option<&Settings>) -> Vec<OffSwitch> {
    let Some(managed) = &host.files.managed else { return Vec::new() };
    let is_pinned = file.is_some_and(|file| host.pin().is_none_or(|pin| pin.value_in(file).is_some()));
    let all = managed.withstands.iter().filter(|_| !is_pinned).chain(managed.off_switches);
    all.filter(|switch| file.is_some() || switch.is_projects()).copied().collect()
}

/// What to know of the hooks that a host takes from another's settings, given its own.
fn borrowed_hooks(host: Host, project: &Path, own: &[&HookCommand]) -> Vec<String> {
    // A host without a folder has never run here.
    let Some(borrowing) = host.borrows.as_ref().filter(|_| !own.is_empty() || host.files.user_folder().is_dir()) else {
        return Vec::new();
    };
    let finding = |hook: Borrowed| {
        let advice = match own {
            _ if hook.is_sent_nothing && !borrowing.is_covered(host, project, &hook.flags) => {
                let scope = if hook.scope == Scope::Project { " --project" } else { "" };
                let flags: String = hook.flags.iter().map(|flag| format!(" {}", shell_word(flag))).collect();
                let command = format!("policyc install {}{scope}{flags}", borrowing.from);
                format!("its line is an earlier release's, and denies every call of {host}'s until you run `{command}`")
            }
            [] => format!("`policyc install {host}` adds one that is made for it"),
            _ if own.iter().any(|command| command.flags == hook.flags || command.covers(&hook.flags)) => return None,
            _ => "its flags differ, so both decide and count each call".to_owned(),
        };
        Some(format!("{host} also loads the hook in {}; {advice}", hook.file.display()))
    };
    borrowing.hooks(project).into_iter().filter_map(finding).collect()
}

/// What stands in the way of the hook that has just been put into this file.
pub(crate) fn warnings(host: Host, project: &Path, path: &Path) -> Vec<String> {
    warnings_in(&Loaded::read(host, project), path)
}

/// The same for every user and every project.
pub(crate) fn managed_warnings(host: Host, path: &Path) -> Vec<String> {
    warnings_in(&Loaded::of_scopes(host, Path::new("/"), &[Scope::Managed]), path)
}

fn warnings_in(loaded: &Loaded<'_>, path: &Path) -> Vec<String> {
    let Loaded { host, project, .. } = *loaded;
    let installed = installed(loaded);
    let before = |hook: &&Installed<'_>| Some(hook.handler.event.as_str()) == host.hook.event_name(Stage::Before);
    let is_written = |hook: &Installed<'_>| is_same_file(&hook.file.path, path);
    let warning = |hook: &Installed<'_>| match is_written(hook) {
        true => Some(format!("The hook is not in force: {}.", loaded.switched_off(hook)?)),
        false if installed.iter().any(|written| is_written(written) && covers(hook, written)) => {
            Some(format!("The managed hook in {} decides each call in its place.", hook.file.path.display()))
        }
        false => Some(format!("The hook is also in {}; keep only one of the two.", hook.file.path.display())),
    };
    let own: Vec<_> = installed.iter().filter(before).filter_map(|hook| hook.handler.command.as_ref()).collect();
    let borrowed = if own.is_empty() { Vec::new() } else { borrowed_hooks(host, project, &own) };
    installed.iter().filter(before).filter_map(warning).chain(borrowed).collect()
}

pub(super) fn installed<'a>(loaded: &'a Loaded<'_>) -> Vec<Installed<'a>> {
    let host = loaded.host;
    let of_file = |(scope, file): &'a (Scope, Settings)| {
        handlers(host, file).into_iter().map(move |handler| Installed { scope: *scope, file, handler })
    };
    let is_ours =
        |hook: &Installed<'_>| hook.handler.command.is_some() || command::mentions_hook(host, &hook.handler.line);
    loaded.files.iter().flat_map(of_file).filter(is_ours).collect()
}

fn prove<'a>(loaded: &Loaded<'_>, hook: &'a Installed<'_>) -> Result<&'a HookCommand, ProbeError> {
    if let Some(obstacle) = loaded.obstacle(hook) {
        return Err(ProbeError::Obstacle(obstacle));
    }
    let Handler { line, command, .. } = &hook.handler;
    let command = command.as_ref().ok_or_else(|| ProbeError::NotPlain { line: line.clone() })?;
    probe::program(command, hook.scope)?;
    probe::send(&loaded.host.hook, Command::new("/bin/sh").args(["-c", line]), loaded.project)?;
    Ok(command)
}

fn weaknesses(host: Host, handler: &Handler, command: &HookCommand) -> Vec<String> {
    let mut found = Vec::new();
    if !command.flags.is_empty() {
        found.push(format!("it runs with {}", command.flags.join(" ")));
    }
    let per_second = f64::from(host.timeout_units_per_second);
    let timeout = handler
        .fields
        .get("timeoutSec")
        .or(handler.fields.get("timeout"))
        .and_then(Value::as_f64)
        .map(|timeout| timeout / per_second);
    let has_own_deadline = command.flags.iter().any(|flag| flag.starts_with("--deadline"));
    if let Some(seconds) = timeout.filter(|seconds| *seconds <= f64::from(DEADLINE_SECONDS) && !has_own_deadline) {
        found.push(format!("its timeout of {seconds} s comes before the hook's own deadline; install again"));
    }
    let is = |key, value: Value| handler.fields.get(key) == Some(&value);
    if command.line(host) != handler.line && !is("onFailure", "block".into()) && !is("failClosed", true.into()) {
        found.push("the tool runs if the hook crashes; install again".into());
    }
    found
}

fn unseen_events(loaded: &Loaded<'_>, installed: &[Installed<'_>], is_working: bool) -> Vec<String> {
    let unseen = |(event, stage): (&str, Stage)| {
        let mut hooks = installed.iter().filter(|hook| hook.handler.event == event);
        match stage {
            Stage::Before => hooks.next().is_none().then(|| format!("there is no {event} hook; install again")),
            // Only `trust` needs it.
            _ if loaded.host.hook.skips_at(event) => None,
            _ if !is_working || hooks.any(|it| loaded.obstacle(it).is_none()) => None,
            _ => Some(format!("no {event} hook is in force, so `after` rules and `succeeded` miss results")),
        }
    };
    events(loaded.host).filter_map(unseen).collect()
}
