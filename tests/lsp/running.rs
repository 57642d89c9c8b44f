//! Tests and proofs, which run apart from the typing.

use serde_json::{Value, json};

use crate::editor::{Editor, MAIN, everywhere, frame, items, string};

const TESTED: &str = "rule twice: when count(program == \"ls\" within 1m) > 1 then block\n\
    test \"counts\" {\n  terminal \"ls 😀\" => allow\n  terminal \"ls\" => block # é\n  wait 2m\n  terminal \"ls\" => allow\n}\n\
    test \"wrong\" {\n  terminal \"ls\" => approve\n}\n";

/// Each as the text before it and its label.
fn hints(editor: &mut Editor, range: Value) -> Vec<String> {
    let (hints, text) = (editor.ask("inlayHint", json!({"range": range})), editor.text(MAIN));
    let line =
        |hint: &Value| text[..crate::editor::offset(&text, &hint["position"])].rsplit('\n').next().unwrap().trim();
    items(&hints).iter().map(|hint| format!("{} {}", line(hint), string(&hint["label"]))).collect()
}

#[test]
fn each_step_has_its_verdict_beside_it() {
    let mut editor = Editor::of(TESTED);
    let all = [
        "terminal \"ls 😀\" => allow ✓ allow",
        "terminal \"ls\" => block ✓ block by twice",
        "terminal \"ls\" => allow ✓ allow",
        "terminal \"ls\" => approve ✗ got allow",
    ];
    assert_eq!(hints(&mut editor, everywhere()), all);
    // The steps before a range still count.
    let range = json!({"start": {"line": 3, "character": 0}, "end": {"line": 4, "character": 0}});
    assert_eq!(hints(&mut editor, range), all[1..2]);
    editor.replace(MAIN, "> 1", "> 2");
    assert_eq!(hints(&mut editor, everywhere())[1], "terminal \"ls\" => block ✗ got allow");
    editor.replace(MAIN, "> 2", ">");
    assert_eq!(hints(&mut editor, everywhere()), [""; 0]);
}

#[test]
fn the_client_is_told_when_another_buffer_changes_a_verdict() {
    let refreshing = json!({"workspace": {"inlayHint": {"refreshSupport": true}}});
    let main = "use \"a.policy\"\ntest \"a\" {\n  terminal \"ls\" => block\n}\n";
    let mut editor = Editor::able_to(refreshing, &[(MAIN, main), ("a.policy", "let a = 1\n")]);
    assert!(hints(&mut editor, everywhere())[0].contains('✗'));
    editor.open("a.policy", "rule ls: when program == \"ls\" then block\n");
    editor.wait_for(|message| message["method"] == "workspace/inlayHint/refresh");
    editor.open(MAIN, main);
    assert!(hints(&mut editor, everywhere())[0].ends_with("✓ block by a.ls"));
}

#[test]
fn a_lens_runs_its_block_and_no_other() {
    let mut editor = Editor::of(&format!("{TESTED}assert \"ls\": when program == \"ls\" then block\n"));
    let lenses = editor.ask("codeLens", json!({}));
    let expected =
        [(1, 3, "\"counts\" passed"), (7, 1, "main.policy:9: expected approve, got allow"), (10, 1, "1 problem")];
    assert_eq!(items(&lenses).len(), expected.len());
    for (lens, (line, kind, text)) in items(&lenses).iter().zip(expected) {
        assert!(items(&editor.abilities["executeCommandProvider"]["commands"]).contains(&lens["command"]["command"]));
        editor.request("workspace/executeCommand", lens["command"].clone());
        let shown = editor.notes("window/showMessage").pop().unwrap();
        assert_eq!((&lens["range"]["start"]["line"], &shown["type"]), (&json!(line), &json!(kind)));
        assert!(string(&shown["message"]).replace('`', "\"").contains(text), "{shown}");
    }
}

#[test]
fn a_lens_says_why_its_block_cannot_run() {
    let mut editor = Editor::of(TESTED);
    let command = editor.ask("codeLens", json!({}))[0]["command"].take();
    for (old, new, reason) in [("counts", "other", "no test called"), ("program", "nope", "does not compile")] {
        editor.replace(MAIN, old, new);
        editor.request("workspace/executeCommand", command.clone());
        assert!(string(&editor.notes("window/showMessage").pop().unwrap()["message"]).contains(reason));
    }
}

const DEAD: &str = "when os == \"linux\" and os == \"macos\" then block\n";

#[test]
fn the_proofs_follow_the_cheap_findings_unasked() {
    let mut editor = Editor::of(&format!("let idle = 1\n{DEAD}"));
    for expected in [&["unused-let"][..], &["unused-let", "never-matches"]] {
        let published = editor.wait_for(|message| message["method"] == "textDocument/publishDiagnostics");
        assert_eq!(crate::editor::each(&published["params"]["diagnostics"], "code"), expected);
    }
}

#[test]
fn in_a_large_policy_the_lints_that_ask_the_program_table_come_with_the_proofs() {
    let dead = "when program == \"make\" and subcommand == \"deploy\" then block\n";
    for (values, is_at_once) in [(10, true), (250, false)] {
        let programs: Vec<_> = (0..values).map(|i| format!("tool{i}")).collect();
        let mut editor = Editor::of(&format!("inspect code\n{dead}when program in {programs:?} then approve\n"));
        editor.prove(MAIN);
        let published = editor.notes("textDocument/publishDiagnostics");
        let has_it = |note: Option<&Value>| note.unwrap().to_string().contains("dead-subcommand");
        assert_eq!((has_it(published.first()), has_it(published.last())), (is_at_once, true));
    }
}

/// Its proofs take many seconds.
fn slow_policy() -> String {
    let rule = |i| {
        format!(
            "rule r{i}: when program == \"p{}\" and writes under \"/srv/{i}\" or cmd matches /t{i}\\b/ then block\n",
            i % 50
        )
    };
    (0..2000).map(rule).chain([DEAD.to_owned()]).collect()
}

fn start_proving(editor: &mut Editor) -> Value {
    let id =
        editor.send("workspace/executeCommand", json!({"command": "policyc.prove", "arguments": [editor.uri(MAIN)]}));
    editor.wait_for(|message| message["params"]["value"]["kind"] == "begin");
    id
}

#[test]
fn proofs_keep_no_request_waiting_and_can_be_called_off_in_three_ways() {
    let mut editor = Editor::able_to(json!({"window": {"workDoneProgress": true}}), &[(MAIN, &slow_policy())]);
    let id = start_proving(&mut editor);
    assert!(editor.ask("hover", json!({})).is_object());
    editor.notify("$/cancelRequest", json!({"id": id}));
    assert_eq!(editor.answer(&id)["error"]["code"], -32800);

    let id = start_proving(&mut editor);
    let begun = editor.notes("$/progress").pop().unwrap();
    assert_eq!(begun["value"]["cancellable"], true);
    editor.notify("window/workDoneProgress/cancel", json!({"token": begun["token"]}));
    assert_eq!(editor.answer(&id)["error"]["code"], -32800);

    let id = start_proving(&mut editor);
    editor.open(MAIN, "assert \"a\": when opaque then at least approve\nwhen opaque then block\n");
    assert_eq!(editor.answer(&id)["error"]["code"], -32801);

    // Nothing that was found half way is ever shown, and the next proofs get their turn.
    assert_eq!(editor.prove(MAIN)["passed"], true);
    assert!(!editor.notes("textDocument/publishDiagnostics").iter().any(|it| it.to_string().contains("never-matches")));
    let kinds: Vec<_> = editor.notes("$/progress").iter().map(|it| string(&it["value"]["kind"])).collect();
    assert!(kinds.len() >= 6 && kinds.chunks(2).all(|pair| pair == ["begin", "end"]), "{kinds:?}");
}

#[test]
fn a_run_of_tests_can_be_cancelled() {
    let steps = "  terminal \"ls\" => allow\n".repeat(5000);
    let mut editor = Editor::of(&format!("default allow\ntest \"long\" {{\n{steps}}}\n"));
    let run = json!({"jsonrpc": "2.0", "id": "run", "method": "workspace/executeCommand", "params": {"command": "policyc.test"}});
    editor.write(frame(run) + &frame(json!({"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": "run"}})));
    assert_eq!(editor.answer(&json!("run"))["error"]["code"], -32800);
    assert_eq!(editor.notes("window/showMessage"), [json!(null); 0]);
}
