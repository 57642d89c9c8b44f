//! Which edits `--fix` makes, and that each offered one mends its finding.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, repo};
use crate::{FILE, findings, fixed};

fn after_fix(policy: &str) -> String {
    let sandbox = Sandbox::new();
    let path = sandbox.write(FILE, policy);
    sandbox.run(&["lint", "--fix", FILE], "");
    let text = fs::read_to_string(&path).unwrap();
    assert!(!sandbox.run(&["lint", "--fix", FILE], "").stdout.starts_with("fixed "), "{policy}");
    text
}

fn verdicts(sandbox: &Sandbox, policy: &str, calls: &[Value]) -> Vec<Value> {
    sandbox.write(FILE, policy);
    sandbox.eval(&["-p", FILE], calls).iter().map(|it| it["decision"].clone()).collect()
}

fn terminal(command: &str) -> Value {
    json!({ "tool": "terminal", "args": { "command": command } })
}

#[test]
fn a_sure_fix_is_made() {
    for (wrong, right) in [
        (r#"program == "make" and subcommand == "deploy""#, r#"program == "make" and operands has "deploy""#),
        (r#"program == "npm" and subcommand == "i""#, r#"program == "npm" and subcommand == "install""#),
        (r#"program == "gh" and subcommand == "pr""#, r#"program == "gh" and subcommand like ["pr", "pr *"]"#),
        (
            r#"program == "npm" and subcommand == "run deploy""#,
            r#"program == "npm" and subcommand == "run" and operands has "deploy""#,
        ),
        (r#"program == "kubctl" && subcommand = "exec""#, r#"program == "kubectl" and subcommand == "exec""#),
        (r#"domain under "169.254.0.0/16""#, r#"ip under "169.254.0.0/16""#),
        (r#"not program == "rm -r""#, r#"not (program == "rm" and flags has "-r")"#),
        (r#"writes under "$HOME/é""#, r#"writes under "~/é""#),
    ] {
        assert_eq!(after_fix(&format!("when {wrong} then block # é")), format!("when {right} then block # é"));
    }
}

#[test]
fn what_loosens_or_has_two_readings_is_left_to_the_author() {
    for policy in [
        r#"default block when program == "make" and subcommand == "test" then allow"#,
        r#"when program == "npm" unless subcommand == "i" then block"#,
        r#"when program == "npm" and subcommand != "i" then block"#,
        r#"rule a: when program == "npm" then block waive a when subcommand == "i" "why""#,
        r#"let a = ["i"] when program == "npm" and subcommand in a then block when program == "b" and subcommand in a then block"#,
        r#"default block when program == "npm" and subcommand == "i" then approve"#,
        r#"default block when program == "git" and subcommand == "stash" and operands has "drop" then fail "no""#,
        "when program == \"make\" and subcommand in [\n\"a\"] then block\nwhen reads then block\nwhen writes then block\n\
         waive main.policy:3 \"why\"",
        r#"when program == "terrafarm" and subcommand == "apply" then block"#,
        r#"when program == "kubctl" then block"#,
        r#"when reads == ".env" then block"#,
        r#"tool a { n?: int } when tool == "a" and args.n > 1 then block"#,
    ] {
        assert!(findings(&Sandbox::new(), policy).iter().any(|it| it["fix"]["sure"] == false), "{policy}");
        assert_eq!(after_fix(policy), policy);
    }
}

/// Each call is judged wrongly before the fix, and rightly after it. The last is judged as before.
#[test]
fn the_safe_form_mends_the_verdict() {
    let refund = |args: Value| json!({ "tool": "refund", "args": args });
    let patch = "*** Begin Patch\n*** Add File: a\n+AKIA1\n*** End Patch";
    for (policy, calls, before, after) in [
        (r#"when reads == ".env" then block"#, ["rg TODO", "cat .en?"].map(terminal), "block", "allow"),
        (r#"when path under "keys" then block"#, ["grep -r a .", "grep -r a keys"].map(terminal), "block", "allow"),
        (
            r#"when flag["--context"] == "prod" then block"#,
            ["kubectl --context \"$CTX\" get pods", "kubectl --context prod get pods"].map(terminal),
            "allow",
            "block",
        ),
        (
            r#"tool refund { amount?: number } when tool == "refund" and args.amount > 50000 then block"#,
            [json!({}), json!({ "amount": 50001 })].map(refund),
            "allow",
            "block",
        ),
        (
            r#"when program == "python3" and subcommand == "pip install" or program == "a" then block"#,
            ["python3 -m pip install b", "a"].map(terminal),
            "allow",
            "block",
        ),
        (
            r#"when program == "python" and operands has "http.server" or program == "a" then block"#,
            ["python -m http.server", "a"].map(terminal),
            "allow",
            "block",
        ),
        (
            r#"when program == "psql" and subcommand == "DROP" or program == "a" then block"#,
            ["psql -c 'DROP TABLE b'", "a"].map(terminal),
            "allow",
            "block",
        ),
        (
            r#"tool refund { amount?: number } when args.amount > 50000 then block"#,
            [json!({}), json!({ "amount": 50001 })].map(refund),
            "allow",
            "block",
        ),
        (
            r#"when tool == "patch" and args.content matches /AKIA/ then block"#,
            [json!({ "patch": patch }), json!({ "path": "a", "content": "AKIA1" })]
                .map(|args| json!({ "tool": "patch", "args": args })),
            "allow",
            "block",
        ),
    ] {
        let sandbox = Sandbox::new();
        let mended = fixed(policy, &findings(&sandbox, policy)[0]);
        assert_eq!(verdicts(&sandbox, policy, &calls), [before, "block"], "{policy}");
        assert_eq!(verdicts(&sandbox, &mended, &calls), [after, "block"], "{mended}");
        assert_eq!(findings(&sandbox, &mended), [""; 0], "{mended}");
    }
}

#[test]
fn the_safe_form_of_a_limit_leaves_other_tools_alone() {
    for tools in ["", r#"tool in ["refund", "quote"] and"#] {
        let policy = format!("tool refund {{ amount?: number }} when {tools} args.amount > 5 then block");
        let sandbox = Sandbox::new();
        let mended = fixed(&policy, &findings(&sandbox, &policy)[0]);
        let calls = ["refund", "quote"].map(|tool| json!({ "tool": tool, "args": {} }));
        assert_eq!(verdicts(&sandbox, &mended, &calls), ["block", "allow"], "{mended}");
    }
}

#[test]
fn an_argument_that_a_host_never_gives_is_a_warning_for_that_host() {
    let sandbox = Sandbox::new();
    for start in [r#"tool == "patch" and"#, r#"tool == "write_file" and"#, ""] {
        sandbox.write(FILE, format!("when {start} args.content matches /AKIA/ then block"));
        let code = |host| sandbox.run(&["lint", "--deny-warnings", "--host", host], "").code;
        assert_eq!([code("codex"), code("claude-code")], [1, 0], "{start}");
    }
}

#[test]
fn a_tool_that_a_host_replaces_by_another_is_a_warning_for_that_host() {
    let sandbox = Sandbox::new();
    for (tool, codes) in
        [(r#"== "patch""#, [1, 0, 0]), (r#"== "write_file""#, [0, 1, 0]), (r#"in ["patch", "write_file"]"#, [0; 3])]
    {
        sandbox.write(FILE, format!("when tool {tool} then block"));
        let code = |host| sandbox.run(&["lint", "--deny-warnings", "--host", host], "").code;
        assert_eq!(["cursor", "codex", "qwen"].map(code), codes, "{tool}");
    }
}

#[test]
fn the_hint_for_a_range_keeps_the_sense_of_outside() {
    let sandbox = Sandbox::new();
    let found = findings(&sandbox, r#"when domain outside "10.0.0.0/8" then block"#);
    let hint = found[0]["help"].as_str().unwrap().rsplit('`').nth(1).unwrap();
    let calls = ["curl http://example.com", "curl http://10.0.0.1", "ls"].map(terminal);
    assert_eq!(verdicts(&sandbox, &format!("when {hint} then block"), &calls), ["block", "allow", "allow"]);
}

#[test]
fn each_fix_in_the_cases_of_diagnostics_and_lints_removes_its_finding() {
    let cases = ["tests/diagnostics", "tests/lints"].into_iter().flat_map(|it| fs::read_dir(repo(it)).unwrap());
    let cases = cases.map(|it| it.unwrap().path()).filter(|it| it.extension().is_some_and(|end| end == "policy"));
    let (sandbox, mut tried) = (Sandbox::new(), 0);
    for policy in cases.map(|it| fs::read_to_string(it).unwrap()).filter(|it| !it.contains("\n--- ")) {
        let found = findings(&sandbox, &policy);
        for finding in found.iter().filter(|it| !it["fix"].is_null()) {
            let alike = |all: &[Value]| {
                let is_alike = |it: &&Value| ["message", "line", "column"].iter().all(|key| it[key] == finding[key]);
                all.iter().filter(is_alike).count()
            };
            let mended = fixed(&policy, finding);
            assert!(alike(&findings(&sandbox, &mended)) < alike(&found), "{finding:#}\n{mended}");
            tried += 1;
        }
    }
    assert!(tried > 50, "{tried}");
}

#[test]
fn sarif_has_the_edits_explains_each_rule_and_names_no_pack_as_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a.policy", "when tool == \"a\" then deny");
    sandbox.write("b.policy", "use std.git");
    let run = sandbox.run(&["lint", "--format", "sarif", "--host", "codex", "a.policy", "b.policy", "std.git"], "");
    let report = &serde_json::from_str::<Value>(&run.stdout).unwrap()["runs"][0];
    for rule in report["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(rule["fullDescription"]["text"].is_string() && rule["help"]["text"].is_string(), "{rule}");
    }
    let edit = &report["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
    assert_eq!(
        (&edit["insertedContent"]["text"], &edit["deletedRegion"]["startColumn"]),
        (&json!("block"), &json!(23))
    );
    assert!(run.stdout.contains("\"name\": \"std.git\"") && !run.stdout.contains("\"uri\": \"std."), "{run:?}");
}
