//! Holds today's code to what was released. README.md says what made the fixtures.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a failure here should fail the test")]

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod commands;
mod grants;
mod history;
mod hosts;
mod language;
mod packages;
mod rust_api;
mod wire;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::Sandbox;

fn fixture(path: &str) -> PathBuf {
    support::repo("tests/released/0.1.0").join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(fixture(path)).unwrap()
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Copies contents alone, since a checkout's times and modes mean nothing.
fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        fs::read_dir(from).unwrap().map(Result::unwrap).for_each(|it| copy(&it.path(), &to.join(it.file_name())));
    } else {
        fs::write(to, fs::read(from).unwrap()).unwrap();
    }
}

/// A sandbox with the released state folder as `state`, and the policies that filled it.
fn with_state() -> Sandbox {
    let sandbox = Sandbox::new();
    copy(&fixture("state/folder"), &sandbox.path().join("state"));
    for name in ["main.policy", "grant.policy"] {
        sandbox.write(name, read(&format!("state/{name}")));
    }
    sandbox
}

/// The payload with which a host is about to run a command.
fn payload(host: &str, command: &str) -> String {
    read(&format!("hosts/{host}.payload")).replace("COMMAND", command)
}
