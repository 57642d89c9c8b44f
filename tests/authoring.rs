//! `policyc test`, `fmt` and `init` as commands, and the policies in examples/ and the reference.

#![allow(clippy::unwrap_used, reason = "a failure here should fail the test")]

mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use support::{Run, Sandbox, repo};

const PASSING: &str = "rule pay: when tool == \"pay\" unless args.amount < 10 then block \"zu viel – später\"\n\n\
    test \"pay\" {\n  pay {\"amount\": 20} => block by pay\n}\n";

#[track_caller]
fn expect(run: Run, code: i32, text: &str) {
    assert!(run.code == code && (run.stdout.contains(text) || run.stderr.contains(text)), "{run:#?}");
}

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path().join(name)).unwrap()
}

#[test]
fn the_examples_pass_their_tests() {
    let run = Sandbox::new().run(&["test", repo("examples").to_str().unwrap()], "");
    assert!(!run.stdout.contains("has no tests") && !run.stdout.contains("warning"), "{}", run.stdout);
    expect(run, 0, "0 failed");
}

#[test]
fn the_policies_in_the_docs_compile_and_pass_their_tests() {
    let sandbox = Sandbox::new();
    for page in ["code", "mcp", "packs", "python", "windows"] {
        let text = fs::read_to_string(repo(&format!("docs/{page}.md"))).unwrap();
        for (index, block) in text.split("```policy\n").skip(1).enumerate() {
            sandbox.write(&format!("{page}-{index}.policy"), block.split_once("```").unwrap().0);
        }
    }
    let run = sandbox.run(&["test"], "");
    assert!(!run.stdout.contains("warning"), "{}", run.stdout);
    expect(run, 0, "0 failed");
    expect(sandbox.run(&["lint", "--deny-warnings", "."], ""), 0, "");
    expect(sandbox.run(&["fmt", "--check"], ""), 0, "");
}

#[test]
fn test_takes_files_folders_and_packs() {
    let sandbox = Sandbox::new();
    for name in ["a.policy", "team/b.policy", ".policyc/main.policy"] {
        sandbox.write(name, PASSING);
    }
    sandbox.write("node_modules/c.policy", "broken");
    sandbox.write(".git/d.policy", "broken");
    symlink(sandbox.path(), sandbox.path().join("team/loop")).unwrap();
    expect(sandbox.run(&["test"], ""), 0, "\n3 passed");
    expect(sandbox.run(&["test", "team", "team/b.policy", "-p", "a.policy"], ""), 0, "\n2 passed");
    expect(sandbox.run(&["test", "-p", "std.hardline"], ""), 0, "ok   std.hardline: ");
}

#[test]
fn test_exits_with_1_on_findings_and_2_on_misuse() {
    let sandbox = Sandbox::new();
    expect(sandbox.run(&["test"], ""), 2, "no .policy file");
    expect(sandbox.run(&["test", "missing.policy"], ""), 2, "cannot read missing.policy");
    expect(sandbox.run(&["test", "std.gti"], ""), 2, "`std.git`");
    sandbox.write("a.policy", "when");
    sandbox.write("b.policy", PASSING);
    expect(sandbox.run(&["test"], ""), 1, "1 passed, 0 failed, 1 file not compiled");
    sandbox.write("a.policy", PASSING.replace("20", "5"));
    expect(sandbox.run(&["test"], ""), 1, "1 passed, 1 failed");
}

#[test]
fn tests_see_neither_the_environment_nor_each_other() {
    let sandbox = Sandbox::new();
    let policy = r#"when env.OUTSIDE or count(true) > 1 or env.HOME != "/home/dev" then block
        test "first" { a => allow }  test "second" { a with env.X = "1" => allow }"#;
    sandbox.write("a.policy", policy);
    let mut command = sandbox.command(&["test"]);
    command.env("OUTSIDE", "1");
    expect(support::run(command, ""), 0, "2 passed");
}

#[test]
fn a_snapshot_is_written_on_request_and_then_holds() {
    let sandbox = Sandbox::new();
    sandbox.write("a.policy", PASSING);
    let calls = "{\"tool\":\"pay\",\"args\":{\"amount\":5}}\n{\"tool\":\"pay\",\"args\":{\"amount\":\"9\"},\"session\":\"s\"}\n";
    sandbox.write("a.calls.jsonl", calls);
    expect(sandbox.run(&["test"], ""), 1, "a.snap does not exist yet");
    assert!(!sandbox.path().join("a.snap").exists());
    expect(sandbox.run(&["test", "--update"], ""), 0, "2 calls, updated");
    let stored = read(&sandbox, "a.snap");
    insta::assert_snapshot!(stored, @r#"
    # policyc snapshot, version 1

    pay {"amount":5}
      => allow

    pay {"amount":"9"} with {"session":"s"}
      => block by pay (on a maybe)
      message: zu viel – später
    "#);

    sandbox.write("a.snap", format!("\u{FEFF}{}", stored.replace('\n', "\r\n")));
    sandbox.write("a.calls.jsonl", format!("[\n{}]", calls.replacen('\n', ",\n", 1)));
    expect(sandbox.run(&["test"], ""), 0, "2 passed");

    sandbox.write("a.policy", PASSING.replace("< 10", "< 2"));
    expect(sandbox.run(&["test"], ""), 1, " pay {\"amount\":5}\n-  => allow\n+  => block by pay\n");
    sandbox.write("a.snap", stored.replace("version 1", "version 2"));
    expect(sandbox.run(&["test"], ""), 1, "a.snap is of version 2");
    sandbox.write("a.calls.jsonl", format!("{calls}{{\"tol\":1}}"));
    expect(sandbox.run(&["test"], ""), 1, "a.calls.jsonl:3: the call cannot be read");
    fs::remove_file(sandbox.path().join("a.calls.jsonl")).unwrap();
    expect(sandbox.run(&["test"], ""), 1, "there is no a.calls.jsonl");
}

#[test]
fn a_snapshots_diff_keeps_each_verdict_with_its_call() {
    let sandbox = Sandbox::new();
    let calls = |tools: &[&str]| tools.iter().map(|tool| format!("{{\"tool\":\"{tool}\"}}\n")).collect::<String>();
    sandbox.write("a.policy", r#"rule r: when tool == "a" then block "no""#);
    sandbox.write("a.calls.jsonl", calls(&["a", "b", "c", "d"]));
    expect(sandbox.run(&["test", "--update"], ""), 0, "4 calls, updated");
    sandbox.write("a.policy", r#"rule r: when tool == "b" then block "no""#);
    sandbox.write("a.calls.jsonl", calls(&["a", "b", "c", "e"]));
    insta::assert_snapshot!(sandbox.run(&["test"], "").stdout, @r"
    FAIL a.snap: the decisions differ (- stored, + now); `--update` accepts them
     a {}
    -  => block by r
    -  message: no
    +  => allow
     b {}
    -  => allow
    +  => block by r
    +  message: no
    -d {}
    -  => allow
    +e {}
    +  => allow

    0 passed, 1 failed
    ");
}

#[test]
fn test_draws_chances_as_eval_does_with_the_same_seed() {
    let (sandbox, rule) = (Sandbox::new(), "rule r: when chance(0.5) then fail \"x\"");
    sandbox.write("a.policy", rule);
    let calls = vec![serde_json::json!({"tool": "a"}); 20];
    let decisions = sandbox.eval(&["-p", "a.policy", "--seed", "7"], &calls);
    let steps: String = decisions.iter().map(|it| format!("a => {}\n", it["decision"].as_str().unwrap())).collect();
    sandbox.write("a.policy", format!("{rule} test \"seeded\" {{ {steps} }}"));
    sandbox.write("a.calls.jsonl", serde_json::to_string(&calls).unwrap());
    expect(sandbox.run(&["test", "--seed", "7", "--update"], ""), 0, "2 passed");
    expect(sandbox.run(&["test"], ""), 1, "0 passed, 2 failed");
}

#[test]
fn test_fails_on_warnings_only_if_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("a.policy", "test \"a\" {} test \"a\" {}");
    expect(sandbox.run(&["test"], ""), 0, "declared twice");
    expect(sandbox.run(&["test", "--deny-warnings"], ""), 1, "FAIL a.policy has warnings");
    sandbox.write("a.policy", PASSING);
    expect(sandbox.run(&["test", "--deny-warnings"], ""), 0, "1 passed");
}

#[test]
fn a_packs_name_without_its_prefix_gets_a_hint() {
    expect(Sandbox::new().run(&["explain", "-p", "hardline", "ls"], ""), 1, "the pack `std.hardline`");
}

#[test]
fn coverage_names_what_no_test_exercises() {
    let sandbox = Sandbox::new();
    sandbox.write("a.policy", format!("{PASSING}rule refund: when tool == \"refund\" then approve\n"));
    let run = sandbox.run(&["test", "--coverage"], "");
    assert!(run.stdout.contains("a.policy:1:37: no test is excused by the `unless` of pay\n"), "{}", run.stdout);
    assert!(run.stdout.contains("a.policy:6:1: no test matches refund\n"), "{}", run.stdout);
    let suggested = run.stdout.lines().filter(|line| line.starts_with("  ")).collect::<Vec<_>>().join("\n");
    expect(run, 0, "coverage: 1 of 2 rules, 0 of 1 `unless` clauses");

    let completed = Sandbox::new();
    completed.write("a.policy", format!("{} test \"suggested\" {{\n{suggested}\n}}", read(&sandbox, "a.policy")));
    expect(completed.run(&["test", "--coverage"], ""), 0, "coverage: 2 of 2 rules, 1 of 1 `unless` clauses");

    sandbox.write("user.policy", "use \"a.policy\" test \"rest\" { refund => approve  pay {\"amount\": 1} => allow }");
    expect(sandbox.run(&["test", "--coverage"], ""), 0, "\n\ncoverage: 2 of 2 rules, 1 of 1 `unless` clauses");
}

#[test]
fn coverage_suggests_a_case_that_the_rule_itself_decides() {
    let sandbox = Sandbox::new();
    let policy =
        r#"rule off: when tool == "halt" unless env.SWITCH then block  rule ask: when tool == "halt" then approve"#;
    sandbox.write("a.policy", policy);
    let suggestion = "no test matches ask\n  halt {} with env.SWITCH = \"1\" => approve by ask\n";
    expect(sandbox.run(&["test", "--coverage"], ""), 0, suggestion);
}

#[test]
fn policies_work_as_people_save_them() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let with_mark = format!("\u{FEFF}# é\n{PASSING}");
    for bytes in [
        with_mark.clone().into_bytes(),
        with_mark.replace('\n', "\r\n").into_bytes(),
        with_mark.replace('\n', "\r").into_bytes(),
        PASSING.replace("  ", "\t").trim_end().into(),
        utf16(&with_mark, u16::to_le_bytes),
        utf16(&with_mark, u16::to_be_bytes),
        utf16(PASSING, u16::to_le_bytes),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a.policy", bytes);
        expect(sandbox.run(&["test"], ""), 0, "1 passed");
        expect(sandbox.run(&["fmt"], ""), 0, "");
        expect(sandbox.run(&["test"], ""), 0, "1 passed");
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.policy", b"# a\n# caf\xE9\n");
    expect(sandbox.run(&["test"], ""), 1, "line 2 is not valid UTF-8");
}

#[test]
fn a_chain_of_uses_is_bounded() {
    let sandbox = Sandbox::new();
    (0..200).for_each(|at| {
        drop(sandbox.write(&format!("{at}.policy"), format!("use \"{0}.policy\" use \"{0}.policy\"", at + 1)))
    });
    sandbox.write("200.policy", "");
    expect(sandbox.run(&["test", "0.policy"], ""), 1, "128 levels of `use`");
    expect(sandbox.run(&["test", "100.policy"], ""), 0, "has no tests");
}

#[test]
fn use_follows_links_but_not_out_of_a_project() {
    let sandbox = Sandbox::new();
    let real = sandbox.write("dotfiles/main.policy", "use \"lib.policy\" test \"a\" { pay => block by lib.pay }");
    sandbox.write("dotfiles/lib.policy", PASSING);
    symlink(&real, sandbox.path().join("linked.policy")).unwrap();
    expect(sandbox.run(&["test", "linked.policy"], ""), 0, "1 passed");

    sandbox.write("repo/.policyc/main.policy", "use \"inside.policy\"");
    symlink(&real, sandbox.path().join("repo/.policyc/inside.policy")).unwrap();
    expect(sandbox.run(&["test", "repo/.policyc/main.policy"], ""), 1, "lies outside the project");
}

#[test]
fn fmt_rewrites_only_what_it_must() {
    let sandbox = Sandbox::new();
    let messy = PASSING.replace(" == ", "==");
    let path = sandbox.write("real/a.policy", &messy);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&path, sandbox.path().join("link.policy")).unwrap();
    expect(sandbox.run(&["fmt", "--check", "real"], ""), 1, "\n+rule pay: when tool == \"pay\"");
    assert_eq!(read(&sandbox, "real/a.policy"), messy);

    expect(sandbox.run(&["fmt", "link.policy"], ""), 0, "formatted link.policy");
    assert_eq!(read(&sandbox, "real/a.policy"), PASSING);
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    expect(sandbox.run(&["fmt", "--check"], ""), 0, "");
    expect(sandbox.run(&["fmt", "missing.policy"], ""), 2, "cannot read");

    assert_eq!(sandbox.run(&["fmt", "-"], messy.replace('\n', "\r\n")).stdout, PASSING.replace('\n', "\r\n"));
    assert_eq!(sandbox.run(&["fmt", "-"], "\n\n").stdout, "");
}

#[test]
fn init_writes_a_clean_policy_and_never_overwrites() {
    let sandbox = Sandbox::new();
    expect(sandbox.run(&["init"], ""), 0, "wrote .policyc/main.policy");
    expect(sandbox.run(&["test", "--coverage"], ""), 0, "2 of 2 rules, 1 of 1");
    expect(sandbox.run(&["fmt", "--check"], ""), 0, "");
    expect(sandbox.run(&["lint", "--deny-warnings", ".policyc"], ""), 0, "");

    expect(sandbox.run(&["init", "my team.policy"], ""), 0, "policyc install HOST -p 'my team.policy'\n");
    sandbox.write("mine.policy", "# mine");
    expect(sandbox.run(&["init", "mine.policy"], ""), 1, "exists already");
    assert_eq!(read(&sandbox, "mine.policy"), "# mine");
    expect(sandbox.run(&["init", "--user"], ""), 0, ".config/policyc/main.policy");
}
