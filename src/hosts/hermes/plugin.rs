//! Whether the policyc plugin is in force in Hermes.

use std::io::Read;
use std::path::Path;
use std::process::Command;

use super::obstacles;
use crate::compiler::Origin;
use crate::hosts::setup::probe::{ProbeError, output_of};
use crate::hosts::setup::{Plugin, Settings, locate};
use crate::runtime::engine::{Engine, Options};
use crate::sys::places;

pub(super) const PLUGIN: Plugin = Plugin {
    is_enabled,
    prove,
    options_key: "plugins.entries.policyc",
    disable_command: "hermes plugins disable policyc",
};

fn is_enabled(config: &Settings) -> bool {
    config.lists("/plugins/enabled", "policyc") && !config.lists("/plugins/disabled", "policyc")
}

fn prove(config: &Settings, project: &Path) -> Result<&'static str, ProbeError> {
    if let Some(obstacle) = obstacles::safe_mode() {
        return Err(ProbeError::Obstacle(obstacle));
    }
    probe()?;
    let policy = config.get("/plugins/entries/policyc/policy").as_str().and_then(|name| name.parse().ok());
    let policy = policy.map(|origin| match origin {
        Origin::File(path) => Origin::File(match path.strip_prefix("~") {
            Ok(in_home) => places::home().join(in_home),
            Err(_) => config.path.with_file_name(path),
        }),
        pack => pack,
    });
    let layers = Engine::new(Options { policy, keeps_machine_layer: true, ..Options::default() })
        .layers(&project.to_string_lossy());
    let broken = layers.iter().find_map(|layer| layer.loaded.as_ref().err());
    broken.map_or(Ok("the plugin is enabled, and Hermes' Python loads it"), |cause| {
        Err(ProbeError::BrokenPolicy(cause.clone()))
    })
}

/// Checks that Hermes' own Python finds the plugin and can load it.
fn probe() -> Result<(), ProbeError> {
    const SCRIPT: &str = "from importlib.metadata import entry_points\n\
        print(callable(entry_points(group='hermes_agent.plugins')['policyc'].load().register))";
    let hermes = locate("hermes").filter(|path| path.is_absolute()).and_then(|path| path.canonicalize().ok());
    let hermes = hermes.ok_or(ProbeError::NoHost { program: "hermes" })?;
    let mut start = String::new();
    let named =
        std::fs::File::open(&hermes).and_then(|file| file.take(512).read_to_string(&mut start)).ok().and_then(|_| {
            start
                .lines()
                .next()?
                .strip_prefix("#!")
                .map(str::trim)
                .filter(|path| path.starts_with('/') && path.contains("python"))
        });
    let python = named.filter(|path| !path.contains(' ')).map_or_else(|| hermes.with_file_name("python3"), Into::into);
    // From the root, since Python would import a module that lies in the working folder.
    let output = output_of(Command::new(&python).args(["-c", SCRIPT]).current_dir("/"), "");
    match output?.trim() {
        "True" => Ok(()),
        _ => Err(ProbeError::NotLoaded { python }),
    }
}
