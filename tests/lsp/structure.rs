//! Symbols and semantic tokens.

use serde_json::{Value, json};

use crate::editor::{Editor, MAIN, each, items, slice, string};

const POLICY: &str = "use std.git\nlet big = 5\ntool pay { amount: int }\nrule no-big:\n  when args.amount > big\n  then block\n\
                      when opaque then block\nassert \"safe\": when opaque then block\nrule unfinished: when\ntest \"pays\" {}\n";
const NAMES: [&str; 7] = ["big", "pay", "no-big", "when opaque then block", "safe", "unfinished", "pays"];

#[test]
fn symbols_are_nested_if_the_client_can_show_that() {
    let nesting = json!({"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}});
    let symbols = Editor::able_to(nesting, &[(MAIN, POLICY)]).ask("documentSymbol", json!({}));
    assert_eq!(each(&symbols, "name"), NAMES);
    assert_eq!(each(&symbols[1]["children"], "name"), ["amount"]);
    assert_eq!(slice(POLICY, &symbols[2]["selectionRange"]), "no-big");
    assert_eq!(slice(POLICY, &symbols[2]["range"]), "rule no-big:\n  when args.amount > big\n  then block");

    let mut editor = Editor::of(POLICY);
    let symbols = editor.ask("documentSymbol", json!({}));
    assert_eq!(each(&symbols, "name"), NAMES);
    assert!(editor.place(&symbols[2]["location"]).starts_with("main.policy:4 "));
}

#[test]
fn the_workspaces_symbols_include_those_of_files_that_are_not_open() {
    let mut editor =
        Editor::with(&[(MAIN, POLICY), ("a/b.policy", "let Bing = 1\nlet other = 2"), ("target/c.policy", POLICY)]);
    let found = editor.request("workspace/symbol", json!({"query": "big"}));
    let places: Vec<_> = items(&found).iter().map(|it| editor.place(&it["location"])).collect();
    assert_eq!(places, ["a/b.policy:1 Bing", "main.policy:2 big", "main.policy:4 no-big"]);
}

/// Each as `TEXT:TYPE`.
fn tokens(editor: &mut Editor, feature: &str, params: Value) -> String {
    let data = editor.ask(feature, params);
    let numbers: Vec<_> = items(&data["data"]).iter().map(|it| it.as_u64().unwrap()).collect();
    let (text, types) = (editor.text(MAIN), &editor.abilities["semanticTokensProvider"]["legend"]["tokenTypes"]);
    let (mut line, mut column, mut found) = (0, 0, Vec::new());
    for token in numbers.chunks(5) {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let range = json!({"start": {"line": line, "character": column}, "end": {"line": line, "character": column + token[2]}});
        found.push(format!("{}:{}", slice(&text, &range), string(&types[token[3] as usize])));
    }
    found.join(" ")
}

#[test]
fn a_word_is_coloured_by_what_it_is_there() {
    let mut editor = Editor::of("");
    for (text, expected) in [
        ("\u{FEFF}use std.git # é\r\n", "use:keyword std.git:namespace # é:comment"),
        (
            "let count = 1.5 let b = \"😀\"",
            "let:keyword count:variable 1.5:number let:keyword b:variable \"😀\":string",
        ),
        (
            "rule test: when tool in a and args.when matches /#/ then block",
            "rule:keyword test:function when:keyword tool:property in:keyword a:variable and:keyword args:property \
             when:parameter matches:keyword /#/:regexp then:keyword block:keyword",
        ),
        ("let port = 1\nwhen port >", "let:keyword port:variable 1:number when:keyword port:variable >:operator"),
        ("when count(opaque within 1m", "when:keyword count:macro opaque:property within:keyword 1m:number"),
        ("test \"a\" { wait => allow by {} =>", "test:keyword \"a\":string wait:class allow:keyword by:class"),
        ("tool pay { test?: int }", "tool:keyword pay:class test:parameter int:type"),
        ("test \"a\" { pay => block by b }", "test:keyword \"a\":string pay:class block:keyword by:keyword b:function"),
    ] {
        editor.open(MAIN, text);
        assert_eq!(tokens(&mut editor, "semanticTokens/full", json!({})), expected);
    }
}

#[test]
fn a_range_gets_only_its_tokens() {
    let range = json!({"start": {"line": 1, "character": 0}, "end": {"line": 2, "character": 0}});
    let found = tokens(&mut Editor::of(POLICY), "semanticTokens/range", json!({"range": range}));
    assert_eq!(found, "let:keyword big:variable 5:number");
}
