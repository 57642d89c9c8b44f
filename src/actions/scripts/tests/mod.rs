//! Tests of the whole path from code to actions.

mod against_interpreters;
mod against_tree_sitter;
mod grammar;
mod limits;
mod syntax;
mod tables;

use std::fmt::Write;

use crate::actions::{Start, language};
use crate::model::tools::Language;
use crate::model::{Action, FileText, SymbolicStr, Target};

const PROJECT: &str = "/home/dev/project";

/// The inner actions of a command in a project with these files.
pub(super) fn inner_actions(command: &str, folder: &str, files: &[(&str, &str)]) -> Vec<Action> {
    let read = |path: &str| {
        let found = files.iter().find(|(name, _)| path == format!("{folder}/{name}"));
        found.map_or(FileText::Missing, |(_, text)| FileText::Text((*text).into()))
    };
    let (project, home) = (&*SymbolicStr::literal(folder), SymbolicStr::constant("/home/dev"));
    let start = Start { cwd: project, home, project, tmpdir: None, files: Some(&read) };
    let mut actions = Vec::new();
    match command.strip_prefix("cell: ") {
        Some(code) => language::extract_cell(code, false, start, &mut actions),
        None => language::extract(Language::Bash, command, start, &mut actions),
    }
    .unwrap();
    actions.retain(|action| action.origin.is_some());
    actions
}

fn describe(action: &Action) -> String {
    let mut notes = Vec::new();
    match &action.target {
        Target::None => {}
        Target::Path(access, path) => {
            notes.push(format!("{access:?} {}", path.as_ref().map_or("?".into(), |path| path.text().shown())));
        }
        Target::Url(url) => notes.push(format!("Url {}", url.text.shown())),
    }
    notes.extend(action.recursive.then(|| "recursive".into()));
    let cwd = action.frame.cwd.as_ref().map_or("?".into(), |cwd| cwd.shown());
    notes.extend((cwd != PROJECT).then(|| format!("in {cwd}")));
    let variables = action.command.iter().flat_map(|command| &command.vars);
    notes.extend(variables.map(|(name, value)| format!("{}={}", name.shown(), value.shown())));
    notes.extend(action.command.iter().flat_map(|it| &it.stdin).map(|stdin| format!("stdin {:?}", stdin.shown())));
    notes.extend(action.opaque.map(|_| format!("OPAQUE, fed by {:?}", action.frame.fed_by)));
    notes.extend(action.unseen.map(|reason| format!("UNSEEN: {reason}")));
    let cmd = action.command.as_ref().map_or("-", |command| &command.cmd).replace('\n', "\\n");
    format!("{cmd}  [{}]", notes.join("; ")).replace("  []", "").replace(PROJECT, ".")
}

/// A case is a command, and then each file after a line `--- NAME`.
fn report(case: &str) -> String {
    let mut parts = case.split("\n--- ");
    let command = parts.next().unwrap();
    let files: Vec<_> = parts.map(|file| file.split_once('\n').unwrap()).collect();
    let mut report = format!("$ {}\n", case.replace('\n', "\n> "));
    for action in inner_actions(command, PROJECT, &files) {
        writeln!(report, "    {}", describe(&action)).unwrap();
    }
    report
}

/// Each file in `cases` holds cases with a blank line between them. They are data, and never run.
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
fn an_action_names_the_call_as_written_and_its_line() {
    let files =
        [("a.py", "import b\n\nb.clean()\n"), ("b.py", "import shutil\ndef clean():\n    shutil.rmtree( 'x' )\n")];
    let actions = inner_actions("python3 a.py", PROJECT, &files);
    let origin = actions[0].origin.as_ref().unwrap();
    assert_eq!((origin.in_one_line(), origin.line), ("shutil.rmtree( 'x' )".into(), Some(3)));
    assert_eq!(origin.innermost_script().unwrap().text().shown(), "/home/dev/project/b.py");
    assert_eq!(origin.chain().last().unwrap().written, "python3 a.py");
    assert_eq!(actions[0].frame.via, ["python3"]);
}
