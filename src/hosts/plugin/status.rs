//! Whether a host really loads the plugin, and the plugin's command line answers.

use std::path::Path;
use std::process::Command;

use super::file::{self, Found};
use super::{Place, Spec};
use crate::hosts::setup::probe::ProbeError;
use crate::hosts::setup::status::{State, Status};
use crate::hosts::setup::{HookCommand, Scope, exposures, is_same_file, probe};

pub(crate) fn check(spec: &Spec, project: &Path) -> Status {
    let (mut findings, mut working) = (Vec::new(), Vec::new());
    let mut managed = State::NotInstalled;
    for (place, found) in installed(spec, project) {
        let path = place.file.display();
        let proof = found.and_then(|found| prove(spec, &place, found));
        if place.scope == Scope::Managed {
            managed = State::of(true, proof.is_ok());
        }
        match proof {
            Ok((command, is_current)) => {
                findings.push(format!("{path}: the probe was denied"));
                if !command.flags.is_empty() {
                    findings.push(format!("it runs with {}", command.flags.join(" ")));
                }
                if !is_current {
                    findings.push("another version of policyc wrote it; install again".into());
                }
                if place.scope == Scope::Managed {
                    findings.extend([&place.file, Path::new(&command.program)].into_iter().flat_map(exposures));
                }
                working.push(command.flags);
            }
            Err(cause) => findings.push(format!("{path}: {cause}")),
        }
    }
    // Copies with the same flags decide once.
    working.sort();
    working.dedup();
    let off_switches = match &spec.managed {
        Some(it) if managed == State::InForce => it.off_switches.to_vec(),
        _ if working.is_empty() => Vec::new(),
        _ => vec![spec.projects_switch],
    };
    Status { managed, off_switches, ..Status::of(working.len(), findings) }
}

/// What stands in the way of the plugin that has just been written here.
pub(crate) fn warnings(spec: &Spec, written: &Place<'_>, command: &HookCommand) -> Vec<String> {
    let obstacle = (spec.obstacle)(written).map(|obstacle| format!("The plugin is not in force: {obstacle}."));
    let others = installed(spec, written.project).into_iter().filter_map(|(place, found)| match found {
        Ok(Found::Intact { command: other, .. }) if other.flags != command.flags => {
            Some(format!("{} runs another command line; keep only one of the two.", place.file.display()))
        }
        _ => None,
    });
    obstacle.into_iter().chain(others).collect()
}

fn installed<'a>(spec: &Spec, project: &'a Path) -> Vec<(Place<'a>, Result<Found, ProbeError>)> {
    let scopes = [Scope::User, Scope::Project].into_iter().chain(spec.managed.as_ref().map(|_| Scope::Managed));
    let mut places: Vec<_> = scopes.map(|scope| spec.place(scope, project)).collect();
    // A variable can make the project's folder the user's.
    places.dedup_by(|one, other| is_same_file(&one.file, &other.file));
    let read = |place: Place<'a>| match file::read(&place.file) {
        Ok(Found::Nothing | Found::Foreign) => None,
        found => Some((place, found.map_err(ProbeError::Unreadable))),
    };
    places.into_iter().filter_map(read).collect()
}

/// The command line, and whether the code is this version's.
fn prove(spec: &Spec, place: &Place<'_>, found: Found) -> Result<(HookCommand, bool), ProbeError> {
    let Found::Intact { text, command } = found else {
        return Err(ProbeError::Edited);
    };
    if let Some(managed) = spec.managed.as_ref().filter(|_| place.scope == Scope::Managed) {
        let settings = managed.read_settings()?;
        if !managed.is_listed_in(&settings) {
            return Err(ProbeError::NotListed { settings: settings.path });
        }
    }
    if let Some(obstacle) = (spec.obstacle)(place) {
        return Err(ProbeError::Obstacle(obstacle));
    }
    let mut process = Command::new(probe::program(&command, place.scope)?);
    process.args(command.words(spec.hook.name()).skip(1));
    probe::send(&spec.hook, &mut process, place.project)?;
    let is_current = text == file::render(spec, place.scope, &command);
    Ok((command, is_current))
}
