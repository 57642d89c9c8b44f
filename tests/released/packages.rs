//! The Python package, and the crate's features.

use std::process::Command;

use crate::fixture;
use crate::support::{self, Sandbox, repo};

fn manifest(name: &str) -> toml::Table {
    toml::from_str(&std::fs::read_to_string(repo(name)).unwrap()).unwrap()
}

#[test]
fn a_python_program_still_runs() {
    let sandbox = Sandbox::new();
    let mut python = Command::new("python3");
    python.arg("-B").arg(fixture("client.py")).arg(env!("CARGO_BIN_EXE_policyc")).current_dir(sandbox.path());
    python.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    python.env("HOME", sandbox.path()).env("PYTHONPATH", repo("python"));
    let run = support::run(python, "");
    assert_eq!(run.code, 0, "{}", run.stderr);
}

#[test]
fn hermes_still_finds_the_plugin() {
    let plugins = &manifest("pyproject.toml")["project"]["entry-points"]["hermes_agent.plugins"];
    assert_eq!(plugins["policyc"].as_str(), Some("policyc.hermes"));
}

#[test]
fn cargo_still_knows_each_feature() {
    let manifest = manifest("Cargo.toml");
    for feature in ["default", "static-link", "fuzzing"] {
        assert!(manifest["features"].get(feature).is_some(), "{feature}");
    }
    // `--no-default-features` builds the whole program.
    let mut programs = manifest.get("bin").and_then(toml::Value::as_array).into_iter().flatten();
    assert!(programs.all(|program| program.get("required-features").is_none()));
}
