//! The compiler's limits, its IR, and the tables in the language reference.

use std::fs;
use std::path::Path;

use crate::compiler::diag::code;
use crate::compiler::ir::{self, show};
use crate::compiler::{self, Compilation, Origin, Trust, packs};
use crate::model::{FieldName, Keys, Scope};
use crate::runtime::layers;
use crate::sys::Disk;

const REFERENCE: &str = include_str!("../../../docs/language.md");
const FIELDS: &str = include_str!("../../../docs/fields.md");

fn compile(text: &str) -> Compilation {
    compiler::compile(&Origin::Text { name: "a.policy".into(), text: text.into() }, &Disk, Trust::Full)
}

fn policy(text: &str) -> ir::Policy {
    compile(text).into_result().unwrap().0
}

fn codes(text: &str) -> Vec<&'static str> {
    compile(text).diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

/// `let n0 = FIRST`, and then each `let` made from the one before it.
fn chain(length: usize, first: &str, next: &str) -> Vec<String> {
    let later = (1..=length).map(|at| format!("let n{at} = {}\n", next.replace('N', &format!("n{}", at - 1))));
    std::iter::once(format!("let n0 = {first}\n")).chain(later).collect()
}

#[test]
fn every_code_has_a_case_and_a_row_in_the_reference() {
    let cases = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diagnostics")).unwrap();
    let shown: String = cases.map(|case| fs::read_to_string(case.unwrap().path()).unwrap()).collect();
    for code in code::ALL {
        assert!(shown.contains(&format!("[{code}]\n")), "no case in tests/diagnostics shows `{code}`");
        assert!(REFERENCE.contains(&format!("\n| `{code}` | ")), "docs/language.md does not list `{code}`");
    }
}

#[test]
fn the_reference_lists_the_fields_as_they_are() {
    let row = |root: &FieldName| {
        let info = root.info();
        let keys = match info.keys {
            Keys::None => "",
            Keys::One if *root == FieldName::Flag => "[\"--name\"]",
            Keys::One => ".NAME",
            Keys::Any => ".…",
        };
        let scope = if info.scope == Scope::Call { "call" } else { "action" };
        format!("| `{}{keys}` | {} | {scope} | {} |\n", info.name, format!("{:?}", info.ty).to_lowercase(), info.doc)
    };
    let table = format!("|---|---|---|---|\n{}\n", FieldName::ALL.iter().map(row).collect::<String>());
    assert!(FIELDS.contains(&table), "docs/fields.md should have this table:\n{table}");
}

#[test]
fn other_spellings_of_a_comparison_give_the_same_atom() {
    for (left, right) in [
        (r#""rm" == program"#, r#"program in ["rm"]"#),
        ("3 < args.n", "args.n > 3.0"),
        (r#""-f" in flags"#, r#"flags has "-f""#),
        (r#""-f" not in flags"#, r#"not flags has ["-f"]"#),
        ("recursive == false", "not recursive"),
        ("project == cwd", r#"cwd == ".""#),
        (r#"domain == "EXAMPLE.com.""#, r#"domain == "example.com""#),
        (r#"path under "/a/./b/../c/""#, r#"path under [["/a/c"]]"#),
        ("seen(opaque within 1h)", "count(opaque within 3600s) >= 1"),
        (r#"cmd == "\ud83d\ude00\/""#, r#"cmd == "😀/""#),
        (r#""a" in ["a", "b"]"#, "true"),
    ] {
        let rules = policy(&format!("when {left} then warn \"\" when {right} then warn \"\"")).rules;
        assert_eq!(rules[0].when, rules[1].when, "{left}");
    }
}

#[test]
fn a_chance_in_a_let_belongs_to_each_rule_that_uses_it() {
    let policy = policy("let flaky = not chance(0.5) rule a: when flaky then block rule b: when flaky then block");
    assert_ne!(policy.rules[0].when, policy.rules[1].when);
}

#[test]
fn a_let_may_come_after_its_use_and_build_on_the_field_that_it_hides() {
    let text = r#"when user then block  let user = user == "root"  let spare = 1"#;
    let policy = policy(text);
    assert_eq!(show::cond(&policy.conds, policy.rules[0].when), r#"user == "root""#);
    assert_eq!(
        compile(text)
            .symbols
            .unused(compiler::symbols::Kind::Let)
            .map(|span| text.get(span.range()).unwrap())
            .collect::<Vec<_>>(),
        ["spare"]
    );
}

#[test]
fn a_pack_keeps_its_meaning_whatever_its_user_declares() {
    let pack = packs::find("std.hardline").unwrap().text;
    let names = pack.lines().filter_map(|line| line.strip_prefix("let ")?.split_whitespace().next());
    let lets: String = names.chain(["program"]).map(|name| format!("let {name} = false\n")).collect();
    let conditions = |text: &str| {
        let policy = policy(text);
        policy.rules.iter().map(|rule| show::cond(&policy.conds, rule.when)).collect::<Vec<_>>()
    };
    assert_eq!(conditions(&format!("{lets} use std.hardline")), conditions("use std.hardline"));
}

#[test]
fn a_lone_condition_joins_the_table_of_a_policy() {
    let text =
        "use std.hardline tool pay { amount: int } let ci = env.CI when ci then block\nwhen powers_off then block"
            .to_owned();
    let origin = compiler::Origin::Text { name: "a.policy".into(), text };
    let with = |text: &str| layers::Request::new(&origin).compile_with_conditions(&[text.to_owned()]);
    for (text, rule) in [("env.CI", "a.policy:1"), ("ci", "a.policy:1"), ("powers_off", "a.policy:2")] {
        let (compilation, ids) = with(text);
        assert_eq!(ids, [compilation.policy.unwrap().rules.iter().find(|it| it.name == rule).unwrap().when]);
    }
    let error = with(r#"tool == "pay" and args.amont > 1"#).0.summary();
    assert_eq!(error, "condition:1:19: the tool `pay` has no argument `amont`");
    for text in ["", "env.CI and", "env.CI && env.X", "env.CI then block"] {
        assert!(with(text).0.policy.is_none(), "{text}");
    }
}

#[test]
fn nesting_is_refused_at_128_levels_and_not_before() {
    let shapes: [fn(usize) -> String; 7] = [
        |depth| format!("when {}opaque{} then block", "(".repeat(depth), ")".repeat(depth)),
        |depth| format!("when {}opaque then block", "not ".repeat(depth)),
        |depth| format!("when {}opaque{} then block", "(opaque or ".repeat(depth), ")".repeat(depth)),
        |depth| format!("when cmd in {}{} then block", "[".repeat(depth), "]".repeat(depth)),
        |depth| format!("when opaque then respond {}{}", "[".repeat(depth), "]".repeat(depth)),
        |depth| chain(depth, "opaque", "N and N").concat(),
        |depth| chain(depth, "opaque", "not N").into_iter().rev().collect(),
    ];
    for shape in shapes {
        assert_eq!(codes(&shape(127)), [""; 0], "{}", shape(2));
        for depth in [128, 5000] {
            assert_eq!(codes(&shape(depth)).first(), Some(&code::LIMIT), "{}", shape(2));
        }
    }
}

#[test]
fn long_chains_are_no_nesting() {
    assert_eq!(codes(&format!("when opaque{} then block", " and recursive".repeat(5000))), [""; 0]);
    assert_eq!(codes(&chain(5000, "opaque", "N").concat()), [""; 0]);
}

#[test]
fn whatever_grows_past_its_text_is_bounded() {
    let braces = format!("\"{}{}\"", "{a,b}".repeat(10), "x".repeat(200_000));
    for text in [
        chain(64, r#"["a"]"#, "[N, N]").concat(),
        chain(64, "[env.A]", "[N, N]").concat(),
        chain(200, "args.a", "N.a").concat(),
        format!("when cmd like {braces} then block"),
        format!("when cmd matches /{}/ then block", r"\w".repeat(5000)),
        format!("let many = [{}]", "1,".repeat(250_000)),
        "#".repeat(16 << 20),
    ] {
        assert_eq!(codes(&text), [code::LIMIT], "{:.40}", text);
    }
}

#[test]
fn a_flood_of_errors_is_cut_short_and_a_flood_of_warnings_hides_no_error() {
    assert_eq!(codes(&"when x then block\n".repeat(1000)).len(), 200);
    assert_eq!(codes(&"when then\n".repeat(1000)).len(), 200);
    let warnings = "when flags has \"force\" then block\n".repeat(1000);
    assert_eq!(codes(&format!("{warnings} when x then block")).last(), Some(&code::UNKNOWN_NAME));
}

/// Cuts and splices the conformance policies at random.
#[test]
fn damaged_text_gets_an_error_that_renders() {
    let cases = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance")).unwrap();
    let mut paths: Vec<_> = cases.map(|case| case.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "policy"));
    paths.sort();
    let mut rng = fastrand::Rng::with_seed(1);
    for path in paths.iter().cycle().take(300) {
        let text = fs::read_to_string(path).unwrap();
        let mut text: Vec<char> = text.split("\n--- ").next().unwrap().chars().collect();
        for _ in 0..rng.usize(1..6) {
            let at = rng.usize(..text.len());
            let end = text.len().min(at + rng.usize(..8));
            text.splice(at..end, rng.choice("\"/\\[]{}()#\r\n\t\u{1b}\u{a0}é“'-.:0".chars().collect::<Vec<_>>()));
        }
        let text = String::from_iter(text);
        let compilation = compile(&text);
        let shown = compilation.render(false);
        assert_eq!(compilation.policy.is_none(), shown.contains("error["), "{text}");
        assert!(!shown.contains(['\u{1b}', '\r']) && !shown.contains("Failed to read"), "{shown}");
        assert!(!shown.contains("the statement cannot be"), "{shown}");
    }
}
