//! Diagnostics: those of `lint`, as the buffers change.

use std::fs;

use serde_json::{Value, json};

use crate::editor::{Editor, MAIN, items, offset, string};
use crate::support::repo;

const LISTS: &str = "lists.policy";
const USER: &str = "use \"lists.policy\"\nwhen host_tool in risky then block\n";
const NONE: [&str; 0] = [];

/// Each as `FILE:LINE:COLUMN-LINE:COLUMN SEVERITY CODE MESSAGE`.
fn linted(editor: &Editor, path: &str) -> Vec<String> {
    let path = editor.sandbox.path().join(path);
    let run = editor.sandbox.run(&["lint", "--format", "json", path.to_str().unwrap()], "");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let line = |it: &Value| {
        let [file, severity, code, message] = ["file", "severity", "code", "message"].map(|key| string(&it[key]));
        let place = format!("{}:{}-{}:{}", it["line"], it["column"], it["end_line"], it["end_column"]);
        let message: String = message.chars().take_while(char::is_ascii).take_while(|c| !c.is_control()).collect();
        (format!("{}:{place} {severity} {code}", editor.name(&format!("file://{file}"))), message)
    };
    let mut found: Vec<_> = items(&report["diagnostics"]).iter().map(line).map(|(a, b)| format!("{a} {b}")).collect();
    found.sort();
    found
}

/// In the terms of [`linted`].
fn shown(editor: &mut Editor) -> Vec<String> {
    let mut found = Vec::new();
    for (name, diagnostics) in editor.diagnostics() {
        let text = editor.text(&name);
        let place = |position: &Value| {
            let before = text[..offset(&text, position)].trim_start_matches('\u{FEFF}');
            format!("{}:{}", before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap().chars().count() + 1)
        };
        for it in diagnostics {
            let severity = ["error", "warning", "advice"][it["severity"].as_u64().unwrap() as usize - 1];
            let (start, end, code) = (place(&it["range"]["start"]), place(&it["range"]["end"]), string(&it["code"]));
            found.push(format!("{name}:{start}-{end} {severity} {code} {}", string(&it["message"])));
        }
    }
    found.sort();
    found
}

/// The server adds the help to a message, and escapes what cannot be printed.
fn assert_same(editor: &mut Editor, path: &str) -> usize {
    let (shown, linted) = (shown(editor), linted(editor, path));
    let is_same = shown.len() == linted.len() && shown.iter().zip(&linted).all(|(shown, it)| shown.starts_with(it));
    assert!(is_same, "{path}: the server has {shown:#?}, and lint {linted:#?}");
    linted.len()
}

fn assert_same_on_fixtures(folder: &str) {
    let (mut editor, mut findings) = (Editor::with(&[]), 0);
    for path in fs::read_dir(repo(folder)).unwrap().map(|entry| entry.unwrap().path()) {
        let is_policy = path.extension().is_some_and(|it| it == "policy");
        let Some(text) = fs::read_to_string(&path).ok().filter(|_| is_policy) else { continue };
        let file = path.file_name().unwrap().display();
        let name = format!("{file}.d/{file}");
        editor.sandbox.write(&name, &text);
        editor.open(&name, &text);
        editor.prove(&name);
        findings += assert_same(&mut editor, &name);
        editor.close(&name);
    }
    assert!(findings > 50, "{findings}");
}

#[test]
fn the_fixtures_of_the_lints_draw_what_lint_finds() {
    assert_same_on_fixtures("tests/lints");
}

#[test]
fn the_fixtures_of_the_compiler_draw_what_lint_finds() {
    assert_same_on_fixtures("tests/diagnostics");
}

#[test]
fn files_that_use_each_other_draw_what_lint_finds_in_their_folder() {
    let files = [
        (MAIN, "use \"team/a.policy\"\nlet idle = 1\nwhen program == \"sl\" then approve\n"),
        ("team/a.policy", "use \"../lists.policy\"\nwhen program in games then block\n"),
        (LISTS, "let games = [\"sl\"]\nlet spare = 2\nwhen os == \"linux\" and os == \"macos\" then block\n"),
    ];
    for first in 0..files.len() {
        let mut files = files;
        files.swap(0, first);
        let mut editor = Editor::with(&files);
        editor.prove(files[0].0);
        assert!(assert_same(&mut editor, "") >= 3);
    }
}

#[test]
fn a_projects_policy_is_held_to_what_a_project_may_do() {
    let name = ".policyc/main.policy";
    let mut editor = Editor::with(&[(name, "when tool == \"a\" then respond {}\n")]);
    editor.prove(name);
    assert_eq!(assert_same(&mut editor, name), 1);
}

#[test]
fn they_follow_the_typing_and_carry_the_help() {
    let mut editor = Editor::of("when host_tool == \"a\" then block\n");
    assert_eq!(editor.underlined(), NONE);
    editor.replace(MAIN, "host_tool", "host_tol");
    assert_eq!(editor.underlined(), ["main.policy unknown-name host_tol"]);
    assert!(string(&editor.diagnostics()[MAIN][0]["message"]).contains("did you mean `host_tool`"));
    editor.replace(MAIN, "tol", "tool");
    assert_eq!(editor.underlined(), NONE);
    let versions: Vec<_> =
        editor.notes("textDocument/publishDiagnostics").iter().map(|it| it["version"].as_i64().unwrap()).collect();
    assert!(versions.len() == 3 && versions.is_sorted(), "{versions:?}");
}

#[test]
fn the_changes_of_one_message_follow_each_other() {
    let mut editor = Editor::of("when host_tool == \"a\" then block");
    let insert = |line, character, text| {
        let at = json!({"line": line, "character": character});
        json!({"range": {"start": at, "end": at}, "text": text})
    };
    editor.change(MAIN, json!([insert(0, 0, "# 😀\r\n"), insert(1, 5, "x")]));
    editor.buffers.insert(MAIN.into(), "# 😀\r\nwhen xhost_tool == \"a\" then block".into());
    assert_eq!(editor.underlined(), ["main.policy unknown-name xhost_tool"]);
}

#[test]
fn an_unsaved_buffer_counts_for_its_users_until_it_is_closed() {
    let mut editor = Editor::with(&[(MAIN, USER), (LISTS, "let risky = [\"a\"]\n")]);
    editor.open(LISTS, "let other = [\"a\"]\n");
    assert_eq!(editor.underlined(), ["main.policy unknown-name risky"]);
    editor.close(LISTS);
    assert_eq!(editor.underlined(), NONE);
}

#[test]
fn a_user_that_is_not_open_gets_them_too_and_loses_them_with_the_last_buffer() {
    let mut editor =
        Editor::with(&[(LISTS, "let other = [\"a\"]\n"), ("far/away.policy", &USER.replace("lists", "../lists"))]);
    assert_eq!(editor.underlined(), ["far/away.policy unknown-name risky"]);
    editor.close(LISTS);
    assert_eq!(editor.underlined(), NONE);
}

#[test]
fn a_fault_in_a_used_file_is_shown_there_once() {
    let mut editor = Editor::with(&[(MAIN, USER), (LISTS, "let risky = [\"a\"]\nwhen nope then block\n")]);
    assert_eq!(editor.underlined(), ["lists.policy unknown-name nope"]);
    editor.replace(MAIN, "use \"lists.policy\"", "let risky = [\"a\"]");
    assert_eq!(editor.underlined(), NONE);
}

#[test]
fn a_used_file_need_not_have_been_saved_yet() {
    let mut editor = Editor::of(&USER.replace("lists", "new/lists"));
    assert_eq!(editor.underlined(), ["main.policy unreadable-file \"new/lists.policy\""]);
    editor.open("new/lists.policy", "let risky = [\"a\"]\n");
    assert_eq!(editor.underlined(), NONE);
}

#[test]
fn a_buffer_that_was_opened_through_a_link_is_the_file() {
    let mut editor = Editor::with(&[(MAIN, USER), (LISTS, "let risky = [\"a\"]\n")]);
    std::os::unix::fs::symlink(".", editor.sandbox.path().join("link")).unwrap();
    editor.open("link/lists.policy", "let risky = [\"a\"]\nwhen nope then block\n");
    assert_eq!(editor.underlined(), ["link/lists.policy unknown-name nope"]);
}

#[test]
fn a_change_on_the_disk_is_seen_once_the_client_reports_it() {
    let watching = json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}});
    let policy = "inspect code\nlet bad = lines \"bad.txt\"\nwhen domain under bad then block\n";
    let mut editor = Editor::able_to(watching, &[(MAIN, policy)]);
    assert_eq!(editor.underlined(), ["main.policy unreadable-file \"bad.txt\""]);
    let watchers = &editor.notes("client/registerCapability").pop().unwrap()["registrations"][0]["registerOptions"];
    assert_eq!(watchers["watchers"], json!([{"globPattern": "**/*.policy"}, {"globPattern": "**/bad.txt"}]));
    editor.sandbox.write("bad.txt", "example.com\n");
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": editor.uri("bad.txt"), "type": 1}]}));
    assert_eq!(editor.underlined(), NONE);
}

#[test]
fn a_change_on_the_disk_is_seen_at_the_next_save() {
    let mut editor = Editor::with(&[(MAIN, USER), (LISTS, "let risky = [\"a\"]\n")]);
    assert_eq!(editor.underlined(), NONE);
    editor.sandbox.write(LISTS, "let other = [\"a\"]\n");
    editor.notify("textDocument/didSave", json!({"textDocument": {"uri": editor.uri(MAIN)}}));
    assert_eq!(editor.underlined(), ["main.policy unknown-name risky"]);
}

#[test]
fn places_are_right_however_the_file_is_saved_or_named() {
    let text = "# é\nwhen host_tool == \"😀é\" and nope then block\n";
    let one_line = text.split_once('\n').unwrap().1;
    let texts = [text.to_owned(), text.replace('\n', "\r\n"), format!("\u{FEFF}{text}"), format!("\u{FEFF}{one_line}")];
    let mut editor = Editor::with(&[]);
    for name in [MAIN, "a b/é #1 100%?[x]+.policy", "no-extension", "untitled:Untitled-1", "git:/a/main.policy?ref"] {
        for text in &texts {
            editor.open(name, text);
            assert_eq!(editor.underlined(), [format!("{name} unknown-name nope")], "{text:?}");
            assert_eq!(editor.notes("textDocument/publishDiagnostics").pop().unwrap()["uri"], editor.uri(name));
            editor.replace(name, "nope", "opaque");
            assert_eq!(editor.underlined(), NONE, "{text:?}");
        }
        editor.close(name);
    }
}

#[test]
fn an_untitled_buffer_can_use_the_files_of_the_workspace() {
    let mut editor = Editor::with(&[("untitled:Untitled-1", USER), (LISTS, "let risky = [\"a\"]\n")]);
    assert_eq!(editor.underlined(), NONE);
}

#[test]
fn a_client_may_count_in_bytes() {
    let text = "when host_tool == \"😀\" and nope then block";
    let mut editor = Editor::able_to(json!({"general": {"positionEncodings": ["utf-8", "utf-16"]}}), &[(MAIN, text)]);
    assert_eq!(editor.abilities["positionEncoding"], "utf-8");
    assert_eq!(editor.diagnostics()[MAIN][0]["range"]["start"]["character"], text.find("nope").unwrap());
}
