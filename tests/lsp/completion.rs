//! Completion, mostly in statements that do not parse.

use serde_json::{Value, json};

use crate::editor::{Editor, MAIN, each, edited, items};

const LIBRARY: &str = "let deployers = [\"helm\"]\nrule freeze: when program in deployers then block\n\
                       tool pay { amount: int, currency: \"eur\" | \"nok\" }\n";

fn editor() -> Editor {
    Editor::with(&[(MAIN, ""), ("team.policy", LIBRARY)])
}

fn offered(editor: &mut Editor, text: &str) -> Value {
    editor.open(MAIN, text);
    editor.ask("completion", json!({}))
}

/// Each row is a text, what is offered at its cursor, and what is not. Commas part the labels.
fn check(rows: &[(&str, &str, &str)]) {
    let (mut editor, mut faults) = (editor(), Vec::new());
    for (text, wanted, unwanted) in rows {
        // What stands around a statement changes nothing.
        for (before, after) in
            [("", ""), ("when os == \"linux\" then warn \"é😀\"\r\n", "\r\nrule last: when opaque then block\r\n")]
        {
            let labels = each(&offered(&mut editor, &format!("{before}{text}{after}")), "label");
            let has = |label: &&str| labels.iter().any(|it| it == label);
            let missing: Vec<_> = wanted.split_terminator(", ").filter(|label| !has(label)).collect();
            let surplus: Vec<_> = unwanted.split_terminator(", ").filter(has).collect();
            if !missing.is_empty() || !surplus.is_empty() || wanted.is_empty() && !labels.is_empty() {
                faults.push(format!("{text}{after:?}: lacks {missing:?}, has {surplus:?} among {}", labels.len()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn keywords() {
    check(&[
        ("‸", "rule, when, let, use, test", "program, then"),
        ("ru‸", "rule", "program"),
        ("rule a: ‸", "when, after", "let"),
        ("when program ‸", "==, in, matches", "subcommand"),
        ("when program == \"a\" ‸", "and, or, unless, then", "=="),
        ("when program == \"a\"\n  th‸", "then", "program"),
        ("when opaque then ‸", "block, approve, warn", "redact, program"),
        ("when opaque then bl‸", "block", "program"),
        ("after opaque then ‸", "redact, set, block", "approve"),
        ("when count(opaque ‸", "within, by, since", "then"),
        ("default ‸", "allow, block", "warn"),
        ("tool a { b: ‸", "string, shell, url", "program"),
        ("use ‸", "std.default, std.git", "program"),
        ("use std.g‸", "std.git", "program"),
    ]);
}

#[test]
fn fields_and_names() {
    check(&[
        ("when ‸", "program, writes, args, not, count", "then, block"),
        ("rule a: when subc‸", "subcommand", "rule"),
        ("rule a (severity = \"high\"):\n  when opaque\n  unless ‸", "branch", "block"),
        ("when (opaque or (not ‸", "branch", ""),
        ("when ‸ then block", "program", ""),
        ("when count(‸", "program", ""),
        ("when opaque then block \"no {pro‸", "program", "when"),
        ("let own = 1\nwhen program in ‸", "own", ""),
        ("when program in l‸\nlet later = [\"a\"]", "later", ""),
        ("let own = ‸", "program, lines", "own"),
        ("use \"team.policy\"\nwhen program in ‸", "deployers", "freeze"),
        ("when program in ‸", "args", "deployers"),
        ("use \"team.policy\"\nwhen tool == \"pay\" and args.‸", "amount, currency", "command, program"),
        ("use \"team.policy\"\nwhen tool == \"pay\" and args.currency == \"‸", "eur, nok", "pay"),
        ("use \"team.policy\"\nwhen tool == \"‸", "pay, terminal", "git"),
        ("use \"team.policy\"\nwaive ‸", "team.freeze, team.*", "deployers"),
        ("use std.git\nwaive git.‸", "git.force-push", "program"),
        ("use \"‸", "team.policy", MAIN),
        ("when method == \"‸", "POST", "git"),
        ("when os == \"‸", "macos", "git"),
        ("rule a (severity = \"‸", "high", "git"),
    ]);
}

#[test]
fn programs_subcommands_and_flags() {
    check(&[
        ("when program == \"‸", "git, kubectl, terraform", "program, push"),
        ("when program == \"ku‸\" then block", "kubectl", "program"),
        ("when program == ‸", "git", ""),
        ("when program in [\"git\", \"‸", "kubectl", "program"),
        ("when via has \"‸", "sudo", ""),
        ("let tools = [\"‸\"]\nwhen program in tools then block", "git", ""),
        ("when program == \"git\" and subcommand == \"‸", "push, commit, stash drop", "install, git"),
        ("when program == \"git\"\n  and subcommand in [\"push\", \"re‸", "reset", "install"),
        ("when subcommand == \"‸\" and program == \"git\" then block", "push", "install"),
        ("when program == \"kubectl\" and subcommand == \"‸", "delete, apply, get", "push"),
        ("when program == \"terraform\" and subcommand == \"‸", "destroy, apply", "stash"),
        ("when program == \"npm\" and subcommand == \"‸", "install, publish", "i, stash"),
        ("when program == \"docker\" and subcommand == \"‸", "run, push", "stash"),
        ("when program == \"cargo\" and subcommand == \"‸", "publish, install", "stash"),
        ("when program == \"gh\" and subcommand == \"‸", "repo delete, release create", "stash"),
        ("when program == \"gh\" and subcommand == \"repo create\" and flags has \"‸", "--public", "--mirror"),
        ("when program == \"make\" and subcommand == \"‸", "", ""),
        ("when program == \"npm\" or program == \"git\" and subcommand == \"‸", "push", "install"),
        ("when program in [\"npm\", \"git\"] and subcommand == \"‸", "push, install", ""),
        ("let git = program == \"git\"\nwhen git and subcommand == \"‸", "push", "install"),
        ("when program == \"git\" unless subcommand == \"‸", "push", "install"),
        ("when program == \"git\" and subcommand == \"push\" and flags has \"--f‸", "--force, -f", "--hard"),
        ("when program == \"git\" and subcommand == \"reset\" and flags has [\"-‸", "--hard", "--mirror"),
        ("when program == \"rm\" and \"‸\" in flags", "--recursive, -r", "--mirror"),
        ("when program == \"kubectl\" and flag[\"‸", "--namespace", "--force"),
        ("use std.git\nwaive git.force-push when flags has \"‸", "--force", ""),
    ]);
}

#[test]
fn in_tests() {
    check(&[
        ("test \"a\" {\n  ‸", "terminal, wait", "program"),
        ("test \"a\" {\n  terminal \"ls\" => ‸\n}", "allow, block, result", "program"),
        ("test \"a\" {\n  terminal \"ls\" with ‸", "cwd, branch, file", "program"),
        ("rule own: when opaque then block\ntest \"a\" {\n  terminal \"ls\" => block by ‸", "own, default", ""),
        ("use \"team.policy\"\ntest \"a\" {\n  pay {\"‸", "amount, currency", "command"),
    ]);
}

#[test]
fn comments_regexes_and_plain_text_get_nothing() {
    check(&[
        ("# when ‸", "", ""),
        ("when cmd matches /a ‸/", "", ""),
        ("when opaque then block \"no ‸", "", ""),
        ("# lint: allow ‸", "unused-let", "failed-assertion"),
    ]);
}

#[test]
fn accepting_an_item_leaves_the_right_text() {
    let mut editor = editor();
    let git = "when program == \"git\" and";
    for (text, label, expected) in [
        ("when \"😀\" != subc‸", "subcommand", "when \"😀\" != subcommand".to_owned()),
        ("when pr‸ogrm == 1", "program", "when program == 1".to_owned()),
        ("when program == \"gi‸", "git", "when program == \"git\"".to_owned()),
        ("when program == \"gi‸\" then block", "git", "when program == \"git\" then block".to_owned()),
        ("when program == \"gi‸ then block \"no\"", "git", "when program == \"git\" then block \"no\"".to_owned()),
        ("when program == gi‸", "git", "when program == \"git\"".to_owned()),
        (&format!("{git} subcommand == \"stash d‸\""), "stash drop", format!("{git} subcommand == \"stash drop\"")),
        (&format!("{git} flags has \"--fo‸\""), "--force", format!("{git} flags has \"--force\"")),
        ("use std.g‸", "std.git", "use std.git".to_owned()),
        ("when args.com‸", "command", "when args.command".to_owned()),
    ] {
        let offered = offered(&mut editor, text);
        let item = items(&offered).iter().find(|item| item["label"] == label).unwrap();
        assert_eq!(edited(&editor.text(MAIN), &[item["textEdit"].clone()]), expected);
    }
}
