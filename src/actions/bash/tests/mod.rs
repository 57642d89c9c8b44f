//! Tests of the whole path from shell text to actions.

mod against_bash;
mod against_zsh;
mod aliases;
mod grammar;
mod handlers;
mod limits;
mod options;
mod script_grammar;
mod scripts;
mod zsh_grammar;

use std::fmt::Write;

use super::{Limit, Start, actions};
use crate::model::{Action, SymbolicStr, SymbolicText, Target};

const START: Start<'static> = start("/home/dev/project", "/home/dev");

const fn start(project: &'static str, home: &'static str) -> Start<'static> {
    let (project, home) = (SymbolicStr::constant(project), SymbolicStr::constant(home));
    Start { cwd: project, home, project, tmpdir: None, files: None }
}

fn actions_of(text: &str) -> Result<Vec<Action>, Limit> {
    actions(text, START)
}

/// The same commands in a form that the direct reader leaves to `shuck`.
fn for_shuck(text: &str) -> String {
    format!("unusual[1]=\n{text}")
}

fn joined<'a>(words: impl IntoIterator<Item = &'a SymbolicText>) -> String {
    words.into_iter().map(|word| word.shown()).collect::<Vec<_>>().join(" ")
}

/// One line with all that a rule can see of the action, but for its flags and operands.
fn describe(action: &Action) -> String {
    let mut notes = Vec::new();
    match &action.target {
        Target::None => {}
        Target::Path(access, path) => {
            notes.push(format!("{access:?} {}", path.as_ref().map_or("?".into(), |path| path.text().shown())))
        }
        Target::Url(url) => notes.push(format!("Url {}", url.text.shown())),
    }
    let mut note = |holds: bool, text: String| notes.extend(holds.then_some(text));
    let frame = &action.frame;
    note(action.recursive, "recursive".into());
    let cwd = frame.cwd.as_ref().map_or("?".into(), |cwd| cwd.shown());
    note(cwd != START.cwd.shown(), format!("in {cwd}"));
    note(!frame.via.is_empty(), format!("via {}", joined(&frame.via)));
    note(!frame.fed_by.is_empty(), format!("fed by {}", joined(&frame.fed_by)));
    note(frame.remote, "remote".into());
    if let Some(command) = &action.command {
        note(command.may_be_other_file, "maybe another file".into());
        note(command.stdin.is_some(), format!("stdin {:?}", command.stdin.as_deref().unwrap_or_default().shown()));
        command.vars.iter().for_each(|(name, value)| note(true, format!("{}={}", name.shown(), value.shown())));
    }
    note(action.fork_bomb, "FORK BOMB".into());
    note(action.opaque.is_some(), format!("OPAQUE: {}", action.opaque.unwrap_or_default()));
    let cmd = action.command.as_ref().map_or("(shell)", |command| &command.cmd).replace('\n', "\\n");
    let notes = if notes.is_empty() { String::new() } else { format!("  [{}]", notes.join("; ")) };
    format!("{} {cmd}{notes}", action.step)
}

fn report(text: &str) -> String {
    let mut report = format!("$ {}\n", text.replace('\n', "\n> "));
    match actions_of(text) {
        Ok(actions) => actions.iter().for_each(|action| writeln!(report, "    {}", describe(action)).unwrap()),
        Err(limit) => writeln!(report, "    {limit}").unwrap(),
    }
    report
}

/// Each file in `cases` holds commands with a blank line between them. They are data, and never run.
#[test]
fn cases() {
    insta::glob!("cases/*.txt", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let reports: String = text.trim_end().split("\n\n").map(report).collect();
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(reports);
        });
    });
}

#[test]
fn cmd_is_plain_text() {
    for (text, expected) in [(r#"eval "two \$(one $x)""#, "two $(one **)"), ("one | xargs -I{} two {}/*", "two {}/*")] {
        let actions = actions_of(text).unwrap();
        assert_eq!(actions.last().unwrap().command.as_ref().unwrap().cmd, expected);
    }
}
