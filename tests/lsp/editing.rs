//! Formatting and quick fixes.

use serde_json::{Value, json};

use crate::editor::{Editor, MAIN, each, edited, everywhere, items};

fn formatting(editor: &mut Editor) -> Value {
    editor.ask("formatting", json!({"options": {"tabSize": 8, "insertSpaces": false}}))
}

#[test]
fn formatting_gives_what_fmt_does() {
    let text = "# é😀\nlet a=[1,\n2]\nrule r:when   args.n in a then block\ndefault allow\n";
    for text in [text, text.trim_end(), &text.replace('\n', "\r\n"), "\u{FEFF}default   allow", "\n\n"] {
        let mut editor = Editor::of(text);
        assert_eq!(editor.sandbox.run(&["fmt", MAIN], "").code, 0);
        let expected = std::fs::read_to_string(editor.sandbox.path().join(MAIN)).unwrap();
        let edits = formatting(&mut editor);
        let formatted = edited(text, items(&edits));
        assert_eq!(formatted.trim_start_matches('\u{FEFF}'), expected.trim_start_matches('\u{FEFF}'));
        editor.open(MAIN, &formatted);
        assert_eq!(formatting(&mut editor), json!([]));
    }
}

#[test]
fn formatting_leaves_the_lines_between_two_changes_alone() {
    let edits = formatting(&mut Editor::of("let a=1\nlet b = 2\nlet c=3\n"));
    assert_eq!(each(&edits, "newText"), ["let a = 1\n", "let c = 3\n"]);
}

#[test]
fn a_text_that_does_not_parse_is_left_alone() {
    assert_eq!(formatting(&mut Editor::of("when   opaque then")), json!(null));
}

fn actions(editor: &mut Editor, only: Value) -> Value {
    editor.ask("codeAction", json!({"range": everywhere(), "context": {"diagnostics": [], "only": only}}))
}

#[test]
fn a_quick_fix_mends_its_finding() {
    for (text, expected) in [
        ("when cmd == \"😀\" or host_tol == \"a\" then block", "when cmd == \"😀\" or host_tool == \"a\" then block"),
        ("\u{FEFF}when opaque then deny\r\n", "\u{FEFF}when opaque then block\r\n"),
        (
            "inspect code when program == \"make\" and subcommand == \"deploy\" then block",
            "inspect code when program == \"make\" and operands has \"deploy\" then block",
        ),
        ("use git\n", "use std.git\n"),
    ] {
        let mut editor = Editor::of(text);
        let (diagnostic, actions) = (editor.diagnostics()[MAIN][0].clone(), actions(&mut editor, json!(["quickfix"])));
        assert_eq!((&actions[0]["kind"], &actions[0]["diagnostics"]), (&json!("quickfix"), &json!([diagnostic])));
        editor.apply(&actions[0]["edit"]);
        assert_eq!(editor.text(MAIN), expected);
        assert!(editor.diagnostics().values().flatten().all(|it| it["code"] != diagnostic["code"]), "{text}");
    }
}

#[test]
fn only_the_fixes_of_the_chosen_lines_are_offered() {
    let mut editor = Editor::of("when opaque then deny\nwhen opaque then ask\n");
    let at = json!({"line": 1, "character": 0});
    let offered = editor.ask("codeAction", json!({"range": {"start": at, "end": at}, "context": {"diagnostics": []}}));
    assert_eq!(each(&offered, "title"), ["Change to `approve`"]);
}

#[test]
fn the_fix_of_a_warning_comes_before_that_of_advice() {
    let offered = actions(&mut Editor::of("when program == \"kubctl\" then block"), json!(null));
    let codes: Vec<_> = items(&offered).iter().take(2).map(|it| it["diagnostics"][0]["code"].clone()).collect();
    assert_eq!(codes, ["misspelt-name", "uninspected-code"]);
}

#[test]
fn a_lint_can_be_allowed_for_its_statement() {
    let mut editor = Editor::of("when opaque then block\r\n  let idle = 1\r\n");
    let offered = actions(&mut editor, json!(null));
    let allow = items(&offered).iter().find(|it| it["title"] == "Allow `unused-let` for this statement").unwrap();
    editor.apply(&allow["edit"]);
    assert_eq!(editor.text(MAIN), "when opaque then block\r\n  # lint: allow unused-let\r\n  let idle = 1\r\n");
    assert_eq!(editor.underlined(), [""; 0]);
}

#[test]
fn fixing_all_gives_what_lint_fix_does() {
    // The lints get their turn only once the errors are mended.
    let text = "inspect code\r\n# 😀\r\nwhen program == \"npm\" and subcommand == \"i\" then deny\r\n\r\nif opaque then block\r\n";
    for name in [MAIN, "untitled:Untitled-1"] {
        let mut editor = Editor::with(&[(name, text)]);
        let offered = actions(&mut editor, json!(["source.fixAll"]));
        editor.apply(&offered[0]["edit"]);
        let copy = editor.sandbox.write("copy.policy", text);
        editor.sandbox.run(&["lint", "--fix", "copy.policy"], "");
        assert_eq!(editor.text(name), std::fs::read_to_string(copy).unwrap());
        assert!(editor.text(name).contains("subcommand == \"install\" then block"));
        assert_eq!(actions(&mut editor, json!(["source.fixAll"])), json!([]));
    }
}
