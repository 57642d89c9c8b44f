//! The server's life, and messages that are odd or wrong.

use serde_json::{Value, json};

use crate::editor::{Editor, MAIN, everywhere, frame, items, position};
use crate::support::Sandbox;

#[test]
fn the_exit_code_tells_whether_shutdown_came_first() {
    let mut editor = Editor::start(Sandbox::new());
    assert_eq!(editor.attempt("workspace/symbol", json!({"query": ""}))["error"]["code"], -32002);
    editor.request("initialize", json!({"capabilities": {}}));
    assert_eq!(editor.attempt("initialize", json!({"capabilities": {}}))["error"]["code"], -32600);
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.attempt("workspace/symbol", json!({"query": ""}))["error"]["code"], -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.exit_code(), 0);

    let mut editor = Editor::of("default allow");
    editor.notify("exit", Value::Null);
    assert_eq!(editor.exit_code(), 1);
}

#[test]
fn the_server_ends_with_its_input() {
    for (input, code, complaint) in [
        ("", 1, ""),
        ("Content-Length: 100\r\n\r\n{", 1, ""),
        ("hello\n", 2, "for editors"),
        ("Content-Length: x\r\n\r\n", 2, "Content-Length"),
        ("Content-Length: 99999999999999\r\n\r\n", 2, "limit"),
    ] {
        let run = Sandbox::new().run(&["lsp"], input);
        assert!(run.code == code && run.stdout.is_empty() && run.stderr.contains(complaint), "{input}: {run:?}");
    }
}

#[test]
fn a_malformed_message_gets_an_error_and_the_next_an_answer() {
    let mut editor = Editor::of("when ‸opaque then block");
    let deep = "[".repeat(100_000);
    for (body, id, code) in [
        ("", json!(null), -32700),
        ("{\"jsonrpc\":", json!(null), -32700),
        (&deep, json!(null), -32700),
        ("[]", json!(null), -32600),
        ("[1, \"shutdown\"]", json!(null), -32600),
        ("7", json!(null), -32600),
        ("{}", json!(null), -32600),
        (r#"{"id": 1, "method": 2}"#, json!(1), -32600),
        (r#"{"id": 1.5, "method": "shutdown"}"#, json!(1.5), -32600),
        (r#"{"id": "a", "method": "no/such"}"#, json!("a"), -32601),
        (r#"{"id": 1, "method": "textDocument/hover"}"#, json!(1), -32602),
        (r#"{"id": 1, "method": "textDocument/hover", "params": [1]}"#, json!(1), -32602),
        (r#"{"id": 1, "method": "workspace/executeCommand", "params": {"command": "a"}}"#, json!(1), -32602),
    ] {
        editor.write(frame(body));
        assert_eq!(editor.answer(&id)["error"]["code"], code, "{body:.80}");
    }
    for method in ["didOpen", "didChange", "didClose", "didSave", "none"] {
        for params in [json!(null), json!([]), json!({"textDocument": {"uri": 1}})] {
            editor.notify(&format!("textDocument/{method}"), params);
        }
    }
    editor.notify("$/cancelRequest", json!({"id": 999}));
    editor.write(frame(r#"{"jsonrpc": "2.0", "id": "unasked", "result": 1.5}"#));
    editor.change("not-open.policy", json!([{"text": "a"}]));
    assert!(editor.ask("hover", json!({})).is_object());
}

#[test]
fn headers_numbers_and_texts_may_be_unusual() {
    let mut editor = Editor::of("when opaque then deny");
    let document = json!({"uri": editor.uri(MAIN)});
    let (range, data) = (everywhere(), json!({"a": 1.5, "b": u64::MAX}));
    let context = json!({"diagnostics": [{"range": range, "message": "a", "code": 7, "data": data}], "triggerKind": 1});
    let params = json!({"textDocument": document, "range": range, "context": context, "workDoneToken": 3});
    let body = json!({"jsonrpc": "2.0", "id": -5, "method": "textDocument/codeAction", "params": params}).to_string();
    editor.write(format!(
        "content-length:{}\r\nContent-Type: application/vscode-jsonrpc; charset=utf-8\r\n\r\n{body}",
        body.len()
    ));
    assert_eq!(items(&editor.answer(&json!(-5))["result"]).len(), 1);

    // Half of a surrogate pair is one unit wide.
    let change = json!({"textDocument": {"uri": document["uri"], "version": 9}, "contentChanges": [{"text": "when cmd == \"?\" or nope then block"}]});
    editor.write(frame(
        json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": change})
            .to_string()
            .replace('?', "\\ud83d"),
    ));
    assert_eq!(editor.diagnostics()[MAIN][0]["range"]["start"]["character"], 19);
}

#[test]
fn a_uri_that_a_client_has_not_escaped_is_understood() {
    let mut editor = Editor::with(&[]);
    editor.sandbox.write("a b/é.policy", "let risky = [\"a\"]");
    let uri = format!("file://{}/a b/[x].policy", editor.sandbox.path().display());
    editor.open(&uri, "use \"é.policy\"\nwhen host_tool in ‸risky then block");
    let location = editor.ask("definition", json!({}));
    assert_eq!(editor.place(&location), "a b/é.policy:1 risky");
}

const AT_A_POSITION: [&str; 7] =
    ["completion", "hover", "definition", "references", "prepareRename", "rename", "codeAction"];
const OF_A_DOCUMENT: [&str; 6] =
    ["documentSymbol", "formatting", "semanticTokens/full", "semanticTokens/range", "inlayHint", "codeLens"];

/// Only a rename may be refused.
fn ask_all(editor: &mut Editor, features: &[&str], start: &Value, end: &Value) {
    let params = json!({
        "textDocument": {"uri": editor.uri(MAIN)}, "position": start, "range": {"start": start, "end": end},
        "context": {"diagnostics": [], "includeDeclaration": true}, "newName": "new",
    });
    for feature in features {
        let answer = editor.attempt(&format!("textDocument/{feature}"), params.clone());
        let is_refused_rename = feature.ends_with("ename") && answer["error"]["code"] == -32803;
        assert!(
            answer.get("result").is_some() || is_refused_rename,
            "{feature} at {start} in {:?}: {answer}",
            editor.buffers
        );
    }
}

const EVERYTHING: &str = "\u{FEFF}let é = [\"😀\", /[/]/] # é\r\ntool \"t\" { a?: \"x\" | \"\" }\n\
    rule r (a = \"\"): when program == \"rm\" and flag[\"\\\"\"] in é or args.a.b then warn \"{é}{\"\n\
    waive r.* 'a'\ntest \"\" { t {\"a\": 1} with cwd = \"/\" => block by r }";

#[test]
fn every_request_is_answered_while_a_policy_is_typed() {
    let mut editor = Editor::of("");
    for (end, _) in EVERYTHING.char_indices() {
        editor.open(MAIN, &EVERYTHING[..end]);
        let at = position(EVERYTHING, end);
        ask_all(&mut editor, &AT_A_POSITION, &at, &at);
        ask_all(&mut editor, &OF_A_DOCUMENT, &position("", 0), &at);
    }
}

#[test]
fn every_request_is_answered_at_any_position() {
    let mut editor = Editor::of(EVERYTHING);
    let lines = EVERYTHING.lines().map(|line| line.encode_utf16().count()).chain([0]).zip([0, 1, 2, 3, 4, u32::MAX]);
    for (length, line) in lines {
        for character in (0..length as u32 + 2).chain([u32::MAX]) {
            let at = json!({"line": line, "character": character});
            ask_all(&mut editor, &AT_A_POSITION, &at, &position("", 0));
            ask_all(&mut editor, &OF_A_DOCUMENT[3..5], &at, &position("", 0));
        }
    }
    let (far, inside_a_pair) = (json!({"line": u32::MAX, "character": u32::MAX}), json!({"line": 0, "character": 12}));
    for (start, end) in [(&far, &far), (&far, &inside_a_pair), (&inside_a_pair, &far)] {
        editor.change(MAIN, json!([{"range": {"start": start, "end": end}, "text": "é"}]));
        ask_all(&mut editor, &OF_A_DOCUMENT, start, end);
    }
    editor.close(MAIN);
    ask_all(&mut editor, &[&AT_A_POSITION[..], &OF_A_DOCUMENT].concat(), &far, &far);
}
