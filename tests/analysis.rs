//! `policyc lint` and `policyc diff` as their user sees them. A new case is a new file.
//!
//! A first line `# flags: A | B` runs a case once with each set of flags, and `# project` makes it a project's layer.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a failure here should fail the test")]

mod support;

use std::fs;
use std::path::Path;

use serde_json::Value;
use support::{Run, Sandbox, repo};

/// Runs a command for each set of flags, and keeps the transcript beside the case.
fn snapshot(case: &Path, sandbox: &Sandbox, command: &[&str]) -> Vec<Run> {
    let source = fs::read_to_string(case).unwrap();
    let flags = source.lines().next().unwrap().strip_prefix("# flags:").unwrap_or_default();
    let mut transcript = source.replace('\u{200b}', "<U+200B>").replace('\u{202e}', "<U+202E>");
    let mut runs = Vec::new();
    for flags in flags.split('|') {
        let args: Vec<_> = command.iter().copied().chain(flags.split_whitespace()).collect();
        let run = sandbox.run(&args, "");
        assert!(!run.stdout.contains(['\u{1b}', '\u{200b}', '\u{202e}']), "{run:?}");
        transcript += &format!("\n$ policyc {}\n{}{}exit {}\n", args.join(" "), run.stdout, run.stderr, run.code);
        runs.push(run);
    }
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(case.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(case.file_stem().unwrap().to_string_lossy().as_ref(), transcript));
    runs
}

fn json(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

/// Adds a `test` block with these lines to a policy, and runs it.
fn run_as_test(policy: &str, lines: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("new.policy", format!("{policy}\ntest \"pasted\" {{\n{lines}\n}}\n"));
    sandbox.run(&["test", "new.policy"], "")
}

#[test]
fn lints() {
    insta::glob!("lints/*.policy", |case| {
        let sandbox = Sandbox::new();
        let source = fs::read_to_string(case).unwrap();
        let file = if source.starts_with("# project") { ".policyc/main.policy" } else { "main.policy" };
        sandbox.write(file, source);
        let run = &snapshot(case, &sandbox, &["lint", "--deny-warnings", file])[0];
        match case.file_stem().unwrap().to_str().unwrap() {
            name if name.ends_with(".near-miss") => assert_eq!(run.stdout, "checked 1 policy: no problems\n", "{name}"),
            name => {
                let is_advice = run.stdout.contains(&format!("advice[{name}]")) && run.stdout.ends_with(": 1 hint\n");
                assert!(
                    run.code == i32::from(!is_advice) && run.stdout.contains(&format!("[{name}]")),
                    "{name}: {run:?}"
                );
            }
        }
    });
}

#[test]
fn diffs_and_their_examples_pass_as_tests() {
    insta::glob!("diffs/*.policies", |case| {
        let (sandbox, source) = (Sandbox::new(), fs::read_to_string(case).unwrap());
        let (old, new) = source.split_once("--- new\n").unwrap();
        sandbox.write("old.policy", old);
        sandbox.write("new.policy", new);
        snapshot(case, &sandbox, &["diff", "old.policy", "new.policy"]);
        let report = json(&sandbox.run(&["diff", "old.policy", "new.policy", "--format", "json"], ""));
        // `diff` takes a blank file for one without rules, and `eval` refuses it.
        sandbox.write("old.policy", format!("{old}\n#"));
        sandbox.write("new.policy", format!("{new}\n#"));
        let of_edits = report["edits"].as_array().unwrap().iter().flat_map(|it| it["examples"].as_array().unwrap());
        for change in report["changes"].as_array().unwrap().iter().chain(of_edits) {
            let lines: Vec<_> = change["test"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect();
            assert_eq!(run_as_test(new, &lines.join("\n")).code, 0, "{change}");
            for side in ["old", "new"].into_iter().filter(|_| lines.len() == 1) {
                // Only a test can bring its files, or choose its groups.
                if change.get("files").is_some() || lines[0].contains("groups = ") {
                    continue;
                }
                let decisions = sandbox.eval(&["-p", &format!("{side}.policy")], &[change["call"].clone()]);
                assert_eq!(decisions[0]["decision"], change[side]["decision"], "{change}");
                assert_eq!(decisions[0]["trusted"], change[side]["trusted"], "{change}");
            }
        }
    });
}

#[test]
fn the_call_that_breaks_an_assertion_fails_as_a_test() {
    let case = repo("tests/lints/failed-assertion.policy");
    let report = json(&Sandbox::new().run(&["lint", "--format", "json", case.to_str().unwrap()], ""));
    assert_eq!(report["errors"], 4);
    for finding in report["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error") {
        let (_, lines) = finding["help"].as_str().unwrap().split_once('\n').unwrap();
        let run = run_as_test(&fs::read_to_string(&case).unwrap(), lines);
        assert!(run.code == 1 && run.stdout.contains("expected"), "{lines}: {run:?}");
    }
}

#[test]
fn the_packs_and_the_examples_lint_clean() {
    let folders = ["policies", "examples"].map(|folder| repo(folder).to_str().unwrap().to_owned());
    let run = Sandbox::new()
        .run(&["lint", "--deny-warnings", "--format", "json", &folders[0], &folders[1], "std.default"], "");
    assert_eq!(run.code, 0, "{}", run.stdout);
    let report = json(&run);
    let advice: Vec<_> =
        report["diagnostics"].as_array().unwrap().iter().map(|it| it["file"].as_str().unwrap()).collect();
    assert_eq!(advice, [repo("examples/one-line.policy").to_str().unwrap(); 2], "{report:#}");
}

/// The policies and commands of the worked example are read from the page itself.
#[test]
fn the_reboot_switch_changes_only_the_power_family_and_only_when_it_is_set() {
    let (sandbox, page) = (Sandbox::new(), fs::read_to_string(repo("docs/proofs.md")).unwrap());
    let mut codes = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        if let Some((name, _)) = block.strip_prefix("\n# ").and_then(|rest| rest.split_once('\n')) {
            sandbox.write(name, block);
        }
        for session in block.strip_prefix("console").unwrap_or_default().split("\n$ policyc ").skip(1) {
            let (command, expected) = session.split_once('\n').unwrap();
            let (plain, quoted) = command.split_once(" '").unwrap_or((command, ""));
            let args: Vec<_> = plain.split(' ').chain(quoted.strip_suffix('\'')).collect();
            let run = sandbox.run(&args, "");
            assert_eq!(run.stdout.trim_end(), expected.trim_end(), "{command}");
            codes.push(run.code);
        }
    }
    assert_eq!(codes, [1, 1, 1, 0, 0]);
}

#[test]
fn the_switch_of_std_hardline_is_proved_likewise() {
    let (sandbox, pack) = (Sandbox::new(), fs::read_to_string(repo("policies/hardline.policy")).unwrap());
    let without = pack.replace("env.HERMES_ALLOW_REBOOT or env.ALLOW_REBOOT or ", "");
    assert_ne!(without, pack);
    sandbox.write("old.policy", without);
    // A copy too, since only the pack itself ignores letter case.
    sandbox.write("new.policy", pack);
    let unset = "not env.HERMES_ALLOW_REBOOT and not env.ALLOW_REBOOT";
    assert_eq!(sandbox.run(&["diff", "old.policy", "new.policy", "--assume", unset], "").code, 0);
    assert_eq!(sandbox.run(&["diff", "old.policy", "new.policy", "--assume", "not powers_off"], "").code, 0);
    let report = json(&sandbox.run(&["diff", "old.policy", "new.policy", "--format", "json"], ""));
    let changes = report["changes"].as_array().unwrap();
    let rules: Vec<_> = changes.iter().map(|it| [&it["old"]["rule"], &it["new"]["rule"]]).collect();
    assert_eq!(rules, [["power-off", "power-ask"]], "{report:#}");
}

#[test]
fn exit_codes_tell_findings_from_misuse() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "good.policy",
        "when tool == \"terminal\" and cmd matches /reboot/ unless env.ALLOW_REBOOT then approve",
    );
    sandbox.write("warned.policy", "let a = 1\nwhen tool == \"a\" then block");
    sandbox.write("broken.policy", "when then");
    for (args, code) in [
        ("lint good.policy --deny-warnings", 0),
        ("lint -p std.git warned.policy", 0),
        ("lint warned.policy --deny-warnings", 1),
        ("lint broken.policy", 1),
        ("lint . --format sarif", 1),
        ("lint missing.policy", 2),
        ("lint std.nothing", 2),
        ("lint good.policy --host nobody", 2),
        ("lint --explain covered-rule", 0),
        ("lint --explain nothing", 2),
        ("diff good.policy good.policy", 0),
        ("diff good.policy broken.policy", 2),
        ("diff good.policy missing.policy", 2),
        ("diff good.policy warned.policy --assume nonsense", 2),
        ("diff good.policy warned.policy --assume false", 2),
        ("diff good.policy warned.policy --assume tool==\"b\"", 0),
    ] {
        let run = sandbox.run(&args.split(' ').collect::<Vec<_>>(), "");
        assert_eq!(run.code, code, "{args}: {run:?}");
    }
}

#[test]
fn a_shared_file_is_reported_once_and_its_lets_are_for_its_users() {
    let sandbox = Sandbox::new();
    sandbox.write("shared.policy", "let used = [\"a.com\"]\n\nwhen tool == \"a\" and tool == \"b\" then block");
    sandbox.write("one.policy", "use \"shared.policy\"\nwhen domain under used then block inspect code");
    sandbox.write("two.policy", "use \"shared.policy\"");
    let report = json(&sandbox.run(&["lint", "--format", "json"], ""));
    let found = report["diagnostics"].as_array().unwrap().iter();
    let found: Vec<_> =
        found.map(|it| format!("{}:{} {}", it["file"].as_str().unwrap(), it["line"], it["code"])).collect();
    assert_eq!(found, ["shared.policy:3 \"never-matches\""]);
}

#[test]
fn a_policy_s_text_stays_text_in_every_format() {
    let sandbox = Sandbox::new();
    let text = r#"assert "100% [a](b) {0}\u001b\n::error::x": when tool == "t" and args.a == "\n::stop-commands::" then block"#;
    sandbox.write("a, b:%.policy", text);
    let outputs =
        ["human", "json", "sarif", "github"].map(|format| sandbox.run(&["lint", "--format", format], "").stdout);
    assert!(outputs.iter().all(|output| !output.contains('\u{1b}')));
    assert_eq!(outputs[3].lines().count(), 1);
    insta::assert_snapshot!(outputs.join("\n").replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn the_project_may_be_any_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("old.policy", "when writes under \"/etc\" then block");
    sandbox.write("new.policy", "when writes under \"/etc\" unless writes under project then block");
    let report = json(&sandbox.run(&["diff", "old.policy", "new.policy", "--format", "json"], ""));
    let call = &report["changes"][0]["call"];
    assert_eq!(call["project"], "/etc", "{report:#}");
    assert_eq!(sandbox.eval(&["-p", "new.policy"], std::slice::from_ref(call))[0]["decision"], "allow");
}

#[test]
fn a_suggested_case_for_an_after_rule_is_a_call_that_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.policy",
        "default block\nwhen program == \"ls\" then allow\nafter tool == \"terminal\" then redact /o/",
    );
    let run = sandbox.run(&["test", "--coverage", "a.policy"], "");
    assert!(run.stdout.contains("terminal \"ls\" returns \"done\" => result \"d[redacted]ne\""), "{run:?}");
}

#[test]
fn a_count_across_the_fleet_is_stricter_and_shown_by_another_session() {
    let sandbox = Sandbox::new();
    sandbox.write("own.policy", "when count(tool == \"a\" within 1m) > 1 then block");
    sandbox.write("fleet.policy", "when count(tool == \"a\" within 1m across fleet) > 1 then block");
    assert_eq!(sandbox.run(&["diff", "own.policy", "fleet.policy", "--only-stricter"], "").code, 0);
    let run = sandbox.run(&["diff", "fleet.policy", "own.policy", "--only-stricter"], "");
    assert!(run.code == 1 && run.stdout.contains("a {} with session = \"other\""), "{run:?}");
}

/// Each policy with the end of the help for its failed assertion, or `None` if that is proved.
#[test]
fn simple_assertions_are_proved_or_broken() {
    let srv = "assert \"a\": when writes under \"/srv\" then block";
    for (policy, expected) in [
        (
            r#"when writes then block assert "a": when tool == "write_file" then block"#,
            Some("write_file {\"path\":\"/dev/null\"} => block"),
        ),
        (
            r#"when tool == "mail" unless args.to only /@corp\.com$/ then approve
               assert "a": when tool == "mail" and args.to has "x@gmail.com" then at least approve"#,
            None,
        ),
        (
            r#"when writes contains "/etc/a/" or writes ends_with "/etc/a" then block
               assert "a": when writes under "/etc/a" then block"#,
            None,
        ),
        (
            r#"when reads under "~/.ssh" unless reads like "./**/tests/**" then block
               assert "a": when reads == "~/.ssh/id_rsa" then block"#,
            Some("with env.HOME = \"/home/dev/project/data/tests/data\" => block"),
        ),
        (
            &format!("when writes unless session == \"a\" or env.X then block {srv}"),
            Some("ready to paste into a test:\n  terminal \"touch /srv/data\" with env.X = \"1\" => block"),
        ),
        (
            &format!("when writes unless writes under project then block {srv}"),
            Some("but `policyc eval` can:\n  terminal \"touch /srv/data\" with project = \"/srv\" => block"),
        ),
        (&format!(r"when writes matches /^(?:\*?[^*])*\*?$/ then block {srv}"), Some("/\\\"$x\\\"\" => block")),
        (r#"use std.default default block assert "a": when program == "dd" then at least approve"#, None),
        (r#"inspect code default block assert "a": when program == "dd" then block"#, None),
        (
            r#"inspect code default block when program == "sh" then allow assert "a": when program == "dd" then block"#,
            Some(r#"terminal "sh task.sh" with file "task.sh" = "dd" => block"#),
        ),
        (
            r#"use std.default default block when program == "sh" then allow
               assert "a": when program == "dd" then at least approve"#,
            None,
        ),
        (
            r#"assert "a": when count(tool == "a") > 300 then block"#,
            Some("as it says:\n  a {} => allow  # 301 times\n  terminal \"pwd\" => block"),
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a.policy", policy);
        let report = json(&sandbox.run(&["lint", "--format", "json"], ""));
        let error = report["diagnostics"].as_array().unwrap().iter().find(|it| it["severity"] == "error");
        match expected {
            Some(end) => assert!(error.unwrap()["help"].as_str().unwrap().ends_with(end), "{report:#}"),
            None => assert_eq!(report["errors"], 0, "{report:#}"),
        }
    }
}

#[test]
fn an_assumption_gets_no_help_for_a_statement() {
    for assumption in ["tool == \"q\" then allow", "tool == \"q\" and", "when tool == \"q\""] {
        let run = Sandbox::new().run(&["diff", "std.git", "std.git", "--assume", assumption], "");
        assert!(run.code == 2 && run.stderr.contains("takes a condition alone"), "{run:?}");
    }
}
