//! Tests of the whole path from shell text to actions.

mod against_bash;
mod aliases;
mod grammar;
mod handlers;
mod limits;
mod options;

use std::fmt::Write;

use super::{Limit, Start, actions};
use crate::model::wild::shown;
use crate::model::{Action, Target};

const START: Start<'static> =
    Start { cwd: "/home/dev/project", home: "/home/dev", project: "/home/dev/project", tmpdir: None };

fn actions_of(text: &str) -> Result<Vec<Action>, Limit> {
    actions(text, START)
}

/// One line with all that a rule can see of the action, but for its flags and operands.
fn describe(action: &Action) -> String {
    let mut notes = Vec::new();
    match &action.target {
        Target::None => {}
        Target::Path(access, path) => {
            notes.push(format!("{access:?} {}", path.as_ref().map_or("?", |path| path.as_str())))
        }
        Target::Url(url) => notes.push(format!("Url {}", url.text)),
    }
    let mut note = |holds: bool, text: String| notes.extend(holds.then_some(text));
    let frame = &action.frame;
    note(action.recursive, "recursive".into());
    note(frame.cwd.as_deref() != Some(START.cwd), format!("in {}", frame.cwd.as_deref().unwrap_or("?")));
    note(!frame.via.is_empty(), format!("via {}", frame.via.join(" ")));
    note(!frame.fed_by.is_empty(), format!("fed by {}", frame.fed_by.join(" ")));
    note(frame.remote, "remote".into());
    if let Some(command) = &action.command {
        note(command.may_be_other_file, "maybe another file".into());
        note(command.stdin.is_some(), format!("stdin {:?}", shown(command.stdin.as_deref().unwrap_or_default())));
        command.vars.iter().for_each(|(name, value)| note(true, format!("{name}={value}")));
    }
    note(action.fork_bomb, "FORK BOMB".into());
    note(action.opaque.is_some(), format!("OPAQUE: {}", action.opaque.unwrap_or_default()));
    let cmd = action.command.as_ref().map_or("(shell)", |command| &command.cmd).replace('\n', "\\n");
    let notes = if notes.is_empty() { String::new() } else { format!("  [{}]", notes.join("; ")) };
    shown(&format!("{} {cmd}{notes}", action.step)).into_owned()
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
