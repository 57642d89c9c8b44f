//! Definitions and references.

use serde_json::json;

use crate::editor::{Editor, MAIN, items, string};

const TEAM: &str = "my team/é.policy";
const LIBRARY: &str = "# 😀\r\nlet deployers = [\"helm\"]\r\nrule freeze: when program in deployers then block\r\n\
                       tool pay { amount: int }\r\n";

#[test]
fn a_name_leads_to_its_definition() {
    let mut editor = Editor::with(&[(MAIN, ""), (TEAM, LIBRARY), ("bad.txt", "a\n")]);
    let within = |place: &str| format!("{TEAM}:{place}");
    for (text, expected) in [
        ("when program in o‸wn then block\nlet own = [\"a\"]", "main.policy:3 own".to_owned()),
        ("let own = 1\nwhen opaque then block \"{o‸wn}\"", "main.policy:2 own".to_owned()),
        ("when program in deployers‸ then block", within("2 deployers")),
        ("when program in ‸deployers and", within("2 deployers")),
        ("waive é.fre‸eze \"why\"", within("3 freeze")),
        ("test \"a\" { terminal \"helm\" => block by é.fre‸eze }", within("3 freeze")),
        ("test \"a\" { p‸ay {\"amount\": 1} => allow }", within("4 pay")),
        ("when tool == \"p‸ay\" then block", within("4 pay")),
        ("when tool == \"pay\" and args.amo‸unt > 1 then block", within("4 amount")),
        ("use \"my te‸am/é.policy\"", within("1 ")),
        ("let bad = lines \"ba‸d.txt\"", "bad.txt:1 ".to_owned()),
    ] {
        editor.open(MAIN, &format!("use \"{TEAM}\"\n{text}"));
        let location = editor.ask("definition", json!({}));
        assert!(!location.is_null(), "{text}");
        assert_eq!(editor.place(&location), expected, "{text}");
    }
    for text in ["when pro‸gram == \"a\" then block", "when no‸pe then block", "use \"no‸ne.policy\""] {
        editor.open(MAIN, text);
        assert_eq!(editor.ask("definition", json!({})), json!(null), "{text}");
    }
}

#[test]
fn a_packs_rule_leads_to_a_copy_that_is_served_like_any_file() {
    let mut editor = Editor::of("use std.default\nwaive git.force-p‸ush \"why\"\n");
    let location = editor.ask("definition", json!({}));
    let (name, place) = (editor.name(&string(&location["uri"])), editor.place(&location));
    assert!(name.ends_with("/git.policy") && place.ends_with(" force-push"), "{place}");
    assert_eq!(editor.text(&name), editor.sandbox.run(&["packs", "std.git"], "").stdout);
    assert!(editor.sandbox.path().join(&name).metadata().unwrap().permissions().readonly());

    editor.open(&name, &editor.text(&name).replacen("rule force-push", "rule ‸force-push", 1));
    let references = editor.ask("references", json!({"context": {"includeDeclaration": false}}));
    assert!(items(&references).iter().any(|it| editor.place(it) == "main.policy:2 force-push"), "{references}");
    assert!(!editor.diagnostics().contains_key(&name));

    editor.open(MAIN, "use std.g‸it\n");
    assert_eq!(editor.ask("definition", json!({}))["uri"], location["uri"]);
}

#[test]
fn references_are_found_in_every_policy_that_can_see_the_name() {
    let main =
        format!("use \"{TEAM}\"\n# deployers\nwhen via has deplo‸yers then block \"deployers: {{deployers}}\"\n");
    let other = format!("use \"../{TEAM}\"\nwhen program in deployers then approve\n");
    let stranger = "let deployers = [\"a\"]\nwhen program in deployers then block\n";
    let mut editor =
        Editor::with(&[(MAIN, &main), (TEAM, LIBRARY), ("b/other.policy", &other), ("c.policy", stranger)]);
    let mut found = |with_declaration: bool| {
        let found = editor.ask("references", json!({"context": {"includeDeclaration": with_declaration}}));
        items(&found).iter().map(|it| editor.place(it).replace(" deployers", "")).collect::<Vec<_>>()
    };
    let uses = ["b/other.policy:2", "main.policy:3", "main.policy:3", "my team/é.policy:3"];
    assert_eq!(found(false), uses);
    assert_eq!(found(true), [&uses[..3], &["my team/é.policy:2"], &uses[3..]].concat());
}
