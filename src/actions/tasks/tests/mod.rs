//! Tests of the whole path from a runner's command and its files to inner actions.

mod against_make;
mod grammar;
mod limits;

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::actions::Start;
use crate::actions::language::extract;
use crate::model::tools::Language;
use crate::model::{Action, FileText, FileValue, Listing, SymbolicStr};

const PROJECT: &str = "/home/dev/project";

/// By their paths from the project.
type Files = BTreeMap<String, String>;

fn inner_actions(project: &str, files: &Files, command: &str) -> (Vec<Action>, Vec<FileValue>) {
    let read = |path: &str| {
        if let Some(listing) = Listing::at(path) {
            let folder = listing.folder.strip_prefix(project).and_then(|folder| folder.strip_prefix('/'));
            let below = files.keys().filter_map(|path| path.strip_prefix(folder?)?.split('/').next());
            return listing.of(below.map(str::to_owned)).text();
        }
        let text = path.strip_prefix(project).and_then(|path| files.get(path.strip_prefix('/')?));
        text.map_or(FileText::Missing, |text| FileText::Text(text.as_str().into()))
    };
    let (project, home) = (SymbolicStr::literal(project), SymbolicStr::constant("/home/dev"));
    let start = Start { cwd: &project, home, project: &project, tmpdir: None, files: Some(&read) };
    let mut actions = Vec::new();
    let values = extract(Language::Bash, command, start, &mut actions).unwrap().file_values;
    actions.retain(|action| action.origin.is_some());
    (actions, values)
}

fn describe(action: &Action) -> String {
    let origin = action.origin.as_ref().unwrap();
    let mut line = action.command.as_ref().map(|command| command.cmd.replace('\n', "\\n")).unwrap_or_default();
    line.extend(action.unseen.map(|reason| format!(" UNSEEN: {reason}")));
    line.extend(action.opaque.map(|reason| format!(" OPAQUE: {reason}")));
    if line.is_empty() {
        line.push_str("(a redirect)");
    }
    let folder = action.frame.cwd.as_ref().map_or("?".into(), |cwd| cwd.shown());
    line.extend((folder != PROJECT).then(|| format!("  in {folder}")));
    line.extend(origin.script.as_ref().map(|path| format!("  {}:{}", path.text().shown(), origin.line.unwrap_or(0))));
    line.trim_start().replace(&format!("{PROJECT}/"), "")
}

/// Each file in `cases` holds files, each after a line `--- PATH`, and then commands, each after `$ `. They are data,
/// and never run.
#[test]
fn cases() {
    insta::glob!("cases/*.txt", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let (files, commands) = text.split_once("\n$ ").unwrap();
        let files = files.strip_prefix("--- ").unwrap().split("\n--- ").map(|file| file.split_once('\n').unwrap());
        let files: Files = files.map(|(name, text)| (name.to_owned(), format!("{text}\n"))).collect();
        let as_on_windows = |text: &String| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        let is_script = |text: &String| text.starts_with("#!");
        let saved_otherwise: Files = files
            .iter()
            .map(|(name, it)| (name.clone(), if is_script(it) { it.clone() } else { as_on_windows(it) }))
            .collect();
        let mut report = String::new();
        for command in commands.trim_end().split("\n$ ") {
            let lines = |files| {
                let mut lines: Vec<_> = inner_actions(PROJECT, files, command).0.iter().map(describe).collect();
                lines.dedup();
                lines.retain(|line| !line.starts_with("set -u "));
                lines
            };
            assert_eq!(lines(&files), lines(&saved_otherwise), "{command}");
            writeln!(report, "$ {command}").unwrap();
            lines(&files).iter().for_each(|line| writeln!(report, "    {line}").unwrap());
        }
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(report);
        });
    });
}

#[test]
fn settings_are_kept_out_of_messages() {
    for (name, text, command) in [
        ("Makefile", "include .env\na:\n\tpsql $(URL)\n", "make"),
        ("Makefile", "DB_PASSWORD = 'sesame'\na:\n\tpsql $(DB_PASSWORD)\n", "make"),
        ("justfile", "set dotenv-load\na:\n  psql $URL\n", "just"),
        ("mise.toml", "env._.file = '.env'\ntasks.a = 'psql $URL'\n", "mise run a"),
    ] {
        let files = [(name, text), (".env", "URL=\"sesame\"\n")].map(|(name, text)| (name.to_owned(), text.to_owned()));
        let (_, values) = inner_actions(PROJECT, &files.into(), command);
        assert!(values.iter().any(|it| it.value == "sesame" && it.is_setting), "{text}");
    }
}
