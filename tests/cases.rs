//! Snapshots of a policy's source and exactly what its author sees. A new case is a new file.
//!
//! A line `--- NAME` in a case starts another file beside the policy. A file `calls.jsonl` goes
//! through `policyc eval`. A case whose name starts with `project-` is a project's layer.

#![allow(clippy::unwrap_used, reason = "a failure here should fail the test")]

mod support;

use std::fs;
use std::path::Path;

use support::{Run, Sandbox};

struct Case {
    sandbox: Sandbox,
    source: String,
    policy: String,
    calls: Option<String>,
}

impl Case {
    fn new(path: &Path) -> Self {
        let is_project = path.file_name().unwrap().to_string_lossy().starts_with("project-");
        let folder = if is_project { "repo/.policyc/" } else { "" };
        let (sandbox, source) = (Sandbox::new(), fs::read_to_string(path).unwrap());
        let mut calls = None;
        for part in format!("main.policy\n{source}").split("\n--- ") {
            let (name, text) = part.split_once('\n').unwrap();
            sandbox.write(&format!("{folder}{name}"), format!("{}\n", text.trim_end()));
            calls = calls.or((name == "calls.jsonl").then(|| text.to_owned()));
        }
        Self { sandbox, source, policy: format!("{folder}main.policy"), calls }
    }

    fn transcript(&self, command: &str, run: &Run) -> String {
        let source = self.source.replace('\u{1b}', "␛").replace('\u{202e}', "<U+202E>");
        format!("{source}\n$ policyc {command} {}\n{}{}exit {}\n", self.policy, run.stdout, run.stderr, run.code)
    }

    fn answers(&self) -> String {
        let Some(calls) = &self.calls else { return String::new() };
        format!(
            "\n$ policyc eval -p {} < calls.jsonl\n{}",
            self.policy,
            self.sandbox.run(&["eval", "-p", &self.policy], calls).stdout
        )
    }
}

/// Keeps the snapshot beside its case, under the same name.
fn assert_snapshot(case: &Path, text: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(case.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(case.file_stem().unwrap().to_string_lossy().as_ref(), text));
}

#[test]
fn diagnostics() {
    insta::glob!("diagnostics/*.policy", |path| {
        let case = Case::new(path);
        let run = case.sandbox.run(&["test", &case.policy], "");
        assert!(!run.stdout.contains(['\u{1b}', '\u{202e}']), "{run:?}");
        assert_snapshot(path, &case.transcript("test", &run));
    });
}

#[test]
fn conformance() {
    insta::glob!("conformance/*.policy", |path| {
        let case = Case::new(path);
        let run = case.sandbox.run(&["test", &case.policy], "");
        assert_eq!(run.code, 0, "{}:\n{}", path.display(), run.stdout);
        assert_snapshot(path, &(case.transcript("test", &run) + &case.answers()));
    });
}

#[test]
fn formatting() {
    insta::glob!("formatting/*.policy", |path| {
        let case = Case::new(path);
        let run = case.sandbox.run(&["fmt", &case.policy], "");
        let formatted = fs::read_to_string(case.sandbox.path().join(&case.policy)).unwrap();
        assert_snapshot(path, &format!("{}\n$ cat {}\n{formatted}", case.transcript("fmt", &run), case.policy));
    });
}
