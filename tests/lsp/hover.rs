//! Hover.

use serde_json::json;

use crate::editor::{Editor, MAIN, slice, string};

#[test]
fn each_kind_of_word_is_explained() {
    let library = "# Those that reach production.\nlet deployers = [\"helm\"]\ntool pay { amount: int }\n";
    let mut editor = Editor::with(&[(MAIN, ""), ("team.policy", library)]);
    for (text, word, expected) in [
        ("when cmd == \"😀\" or fed‸_by has \"curl\" then block", "fed_by", "whose output reaches the command"),
        ("when ‸program ==", "program", "of one action"),
        ("when path un‸der", "under", "lies in this one"),
        ("when opaque then appr‸ove", "approve", "A person must approve"),
        ("use \"team.policy\"\nwhen program in deplo‸yers then block", "deployers", "# Those that reach production."),
        ("use \"team.policy\"\nwhen program in deplo‸yers and", "deployers", "let deployers = [\"helm\"]"),
        ("use \"team.policy\"\nwhen tool == \"p‸ay\" then block", "pay", "amount: int"),
        ("test \"a\" { termi‸nal \"ls\" => allow }", "terminal", "command: shell"),
        ("use std.g‸it", "std.git", "`force-push`"),
        ("use std.git\nwaive git.force-pu‸sh \"why\"", "git.force-push", "rule force-push"),
        ("when program == \"gi‸t\"", "\"git\"", "`commit`"),
        ("when program == \"ma‸ke\"", "\"make\"", "never has a `subcommand`"),
        ("when program == \"npm\" and subcommand == \"ins‸tall\"", "\"install\"", "`i`"),
        ("when program == \"rm\" and flags has \"-‸r\"", "\"-r\"", "`--recursive`"),
        ("let id‸le = 1\nwhen opaque then block", "idle", "**unused-let**"),
        ("# lint: allow unused-l‸et\nlet idle = 1", "unused-let", "Flagged:"),
    ] {
        editor.open(MAIN, text);
        let hover = editor.ask("hover", json!({}));
        assert!(hover["contents"]["value"].as_str().is_some_and(|it| it.contains(expected)), "{text}: {hover}");
        assert_eq!(slice(&editor.text(MAIN), &hover["range"]), word);
    }
}

#[test]
fn blanks_comments_and_plain_text_have_none() {
    for text in [
        "when  ‸  opaque then block",
        "# pro‸gram\ndefault allow",
        "when opaque then block \"pro‸gram\"",
        "‸",
        "when program == \"git\" ‸ then block",
    ] {
        assert_eq!(Editor::of(text).ask("hover", json!({})), json!(null), "{text}");
    }
}

#[test]
fn a_policys_text_cannot_end_its_code_block() {
    let hover = Editor::of("let a = \"``` <b>\"\nwhen cmd == ‸a then block").ask("hover", json!({}));
    assert!(string(&hover["contents"]["value"]).starts_with("````policyc\nlet a = \"``` <b>\"\n````"), "{hover}");
}
