//! Renaming.

use serde_json::json;

use crate::editor::{CURSOR, Editor, MAIN, slice, string};

const TEAM: &str = "team.policy";

/// In the texts, `@` is the name. Only the first file is open.
fn assert_renames(files: &[(&str, &str)], old: &str, new: &str) {
    let texts: Vec<_> = files.iter().map(|(_, text)| text.replace('@', old)).collect();
    let mut editor =
        Editor::with(&files.iter().zip(&texts).map(|((name, _), text)| (*name, &**text)).collect::<Vec<_>>());
    let prepared = editor.ask("prepareRename", json!({}));
    assert_eq!(slice(&editor.text(files[0].0), &prepared["range"]), old);
    let edit = editor.ask("rename", json!({"newName": new}));
    editor.apply(&edit);
    for (name, text) in files {
        assert_eq!(editor.text(name), text.replace('@', new).replace(CURSOR, ""));
    }
}

#[test]
fn a_let_is_renamed_in_all_files_and_messages() {
    let files = [
        (
            MAIN,
            "use \"team.policy\"\r\n# big\r\nwhen cmd == \"😀\" or args.big > ‸@ then block \"é big {@} {{big}} {@}\"\r\n",
        ),
        (TEAM, "let @ = 5\nlet bigger = @\nrule big: when args.n > bigger then block\n"),
        ("deep/other.policy", "use \"../team.policy\"\nwhen count(opaque) > @ then block\n"),
        ("stranger.policy", "let big = 1\nwhen args.n > big then block\n"),
    ];
    assert_renames(&files, "big", "größe");
}

#[test]
fn a_let_that_names_a_field_keeps_its_keys() {
    assert_renames(&[(MAIN, "let ‸@ = args.order\nwhen @.total > 5 then block \"{@.total}\"\n")], "it", "order");
}

#[test]
fn a_rule_is_renamed_in_waivers_and_tests() {
    let test = |by: &str| format!("test \"freeze\" {{\n  terminal \"helm\" => block by {by}\n}}\n");
    let team = format!("rule ‸@: when program == \"helm\" then block\n{}", test("@"));
    let main = format!("use \"team.policy\"\nwaive team.@ when user == \"a\" \"freeze\"\n{}", test("\"team.@\""));
    assert_renames(&[(TEAM, &team), (MAIN, &main)], "freeze", "no-deploys");
}

#[test]
fn a_tool_is_renamed_in_rules_and_tests() {
    let text = "tool ‸@ { n: int }\nwhen tool in [\"@\"] and cmd == \"pay\" then block\ntest \"a\" { @ {\"n\": 1} => allow }\n";
    assert_renames(&[(MAIN, text)], "pay", "refund");
}

#[test]
fn an_error_elsewhere_does_not_stand_in_the_way() {
    assert_renames(&[(MAIN, "let ‸@ = 1\nwhen args.n > @ then block\nwhen nope ==\n")], "big", "limit");
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    let library =
        "let big = 5\nlet small = 1\nrule a: when args.n > big then block\nrule b: when args.n < small then block\n";
    let user = "use \"team.policy\"\nlet own = 2\nwhen args.m > big or args.m < own then block\n";
    let mut editor = Editor::with(&[(TEAM, library), (MAIN, user)]);
    let (at_let, at_rule) = (library.replacen("big", "‸big", 1), library.replacen("rule a", "rule ‸a", 1));
    for (text, new, reason) in [
        (&*at_let, "small", "clashes"),
        (&at_let, "own", "clashes in main.policy"),
        (&at_let, "program", "name of a field"),
        (&at_let, "when", "not a valid name"),
        (&at_let, "two words", "not a valid name"),
        (&at_let, "a = 1 let b", "not a valid name"),
        (&at_let, "1st", "not a valid name"),
        (&at_let, "", "not a valid name"),
        (&at_rule, "b", "clashes"),
        (&at_rule, "default", "built-in rule"),
        (&format!("{at_let}when args.n > big and"), "large", "team.policy:5"),
        ("when pro‸gram == \"a\" then block", "x", "can be renamed"),
        ("use std.git\nwaive git.force-pu‸sh \"why\"", "x", "built-in pack"),
    ] {
        editor.open(TEAM, text);
        let answer = editor.attempt("textDocument/rename", editor.at_cursor(json!({"newName": new})));
        assert!(answer.get("error").is_some_and(|it| string(&it["message"]).contains(reason)), "{new}: {answer}");
    }
}
