//! `policyc eval`: the wire format, and what it asks of the real file system.

mod support;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::{Value, json};
use support::Sandbox;

fn terminal(command: &str) -> Value {
    json!({"tool": "terminal", "args": {"command": command}})
}

fn verdicts(sandbox: &Sandbox, policy: &str, calls: &[Value]) -> Vec<Value> {
    sandbox.write("p.policy", policy);
    sandbox
        .eval(&["-p", "p.policy"], calls)
        .into_iter()
        .filter_map(|decision| decision.get("decision").cloned())
        .collect()
}

#[test]
fn each_line_is_answered_at_once_and_an_edit_holds_for_the_next() {
    let sandbox = Sandbox::new();
    sandbox.write("p.policy", "use \"used.policy\"");
    let mut child =
        sandbox.command(&["eval", "-p", "p.policy"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (rule, expected) in
        [("when tool then block", "block"), ("when tool then allow", "allow"), ("when", "block"), ("", "allow")]
    {
        sandbox.write("used.policy", rule);
        writeln!(input, "{}", terminal("ls")).unwrap();
        let decision: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
        assert_eq!(decision["decision"], expected, "{rule}");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_line_that_cannot_be_read_is_blocked_and_the_stream_goes_on() {
    let oversized = terminal(&"x".repeat(32 << 20)).to_string();
    let cases: [(&[u8], &str); 16] = [
        (b"\xff\xfe", "UTF-8"),
        ("{“tool”:\"a\"}".as_bytes(), "straight double quotes"),
        ("{\"tool\":\u{A0}\"a\"}".as_bytes(), "no-break space"),
        (b"{", "EOF"),
        (b"[]", "expected a JSON object"),
        (b"\xff\xff", "UTF-8"),
        (br#"{"args":{}}"#, "missing field `tool`"),
        (br#"{"tool":"a","tool":"b"}"#, "duplicate field `tool`"),
        (br#"{"tool":"terminal","args":{"command":"reboot","command":"ls"}}"#, "duplicate key `command`"),
        (br#"{"tool":"a","contxt":{}}"#, "unknown field `contxt`"),
        (br#"{"tool":"a","args":[1]}"#, "object"),
        (br#"{"tool":"a","time":"today"}"#, "RFC 3339"),
        (br#"{"tool":"terminal","args":{}}"#, "`command`"),
        (br#"{"tool":"terminal","args":{"command":7}}"#, "`command`"),
        (br#"{"tool":"patch","args":{"patch":"no file here"}}"#, "names a file"),
        (oversized.as_bytes(), "32 MiB"),
    ];
    let mut input = cases.map(|(line, _)| line).join(&b'\n');
    input.extend(b"\n\n{\"id\":7,\"tool\":1}\n{\"id\":\"x\",\"tool\":\"a\"}");
    let run = Sandbox::new().run(&["eval", "-p", "std.hardline"], input);
    let decisions: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for ((_, cause), decision) in cases.iter().zip(&decisions) {
        assert_eq!(decision["decision"], "block");
        assert!(decision["error"].as_str().unwrap().contains(cause), "{decision} lacks {cause}");
    }
    assert_eq!((&decisions[16]["id"], &decisions[16]["decision"]), (&json!(7), &json!("block")));
    assert_eq!(decisions[17..], [json!({"id": "x", "decision": "allow"})]);
}

#[test]
fn calls_as_people_save_them_get_the_same_answers() {
    let sandbox = Sandbox::new();
    sandbox.write("p.policy", "when program == \"é\" then block");
    let calls = [terminal("é"), terminal("ls")];
    let lines = format!("{}\n{}\n", calls[0], calls[1]);
    let answer = |input: &[u8]| sandbox.run(&["eval", "-p", "p.policy"], input).stdout;
    let expected = answer(lines.as_bytes());
    assert!(expected.contains("block") && expected.contains("allow"), "{expected}");
    let utf16: Vec<u8> = format!("\u{FEFF}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(answer(&utf16), expected);
    for saved in [
        format!("\u{FEFF}{}", lines.replace('\n', "\r\n\r\n\t")),
        lines.trim_end().to_owned(),
        json!(calls).to_string(),
        format!("{:#}", json!(calls)),
        format!("{:#}\n{:#}", calls[0], calls[1]),
    ] {
        assert_eq!(answer(saved.as_bytes()), expected, "{saved}");
    }
}

#[test]
fn a_result_that_no_rule_changes_comes_back_byte_for_byte() {
    let sandbox = Sandbox::new();
    sandbox.write("p.policy", "after tool == \"a\" then redact /secret/");
    let result = r#"{ "b" : 1.10,"a":"\u00e9", "n":1e400 }"#;
    let run = sandbox.run(&["eval", "-p", "p.policy"], format!(r#"{{"tool":"a","result":{result}}}"#));
    assert_eq!(run.stdout, format!("{{\"decision\":\"allow\",\"result\":{result}}}\n"));
}

#[test]
fn rules_reach_into_json_with_a_note_and_withhold_json_that_is_broken() {
    let sandbox = Sandbox::new();
    sandbox.write("p.policy", "after tool == \"a\" then remove result.s\nafter tool == \"b\" and result.s then block");
    let (noted, broken) = ("{\"s\": 1, \"t\": 2}\n[Hint]", "{\"s\": 1, \"t\": NaN}");
    let calls = [("a", noted), ("a", broken), ("b", noted), ("b", broken)]
        .map(|(tool, it)| json!({"tool": tool, "result": it}));
    let decisions = sandbox.eval(&["-p", "p.policy"], &calls);
    assert_eq!(decisions[0]["result"], "{\"t\":2}\n[Hint]");
    assert!(decisions[1..].iter().all(|it| it["decision"] == "block" && it.get("result").is_none()), "{decisions:?}");
}

#[test]
fn approvals_off_lets_approve_through_and_never_block() {
    let switched_on = json!({"tool": "terminal", "args": {"command": "reboot"}, "env": {"ALLOW_REBOOT": "1"}});
    let decisions =
        Sandbox::new().eval(&["-p", "std.hardline", "--approvals", "off"], &[switched_on, terminal("reboot")]);
    assert_eq!([&decisions[0]["decision"], &decisions[1]["decision"]], ["allow", "block"]);
}

#[test]
fn a_path_through_a_symlink_counts_under_both_names() {
    let sandbox = Sandbox::new();
    sandbox.write("vault/inner/key", "");
    for (target, link) in [("vault", "folder"), ("vault/new", "dangling"), ("vault/inner", "deep"), ("loop", "loop")] {
        symlink(target, sandbox.path().join(link)).unwrap();
    }
    let calls = [
        "cat folder/inner/key",
        "cat folder/*",
        "echo > dangling",
        "cat deep/../x",
        "rm -r folder/",
        "rm folder",
        "cat loop",
    ];
    let found = verdicts(&sandbox, "when path under \"~/vault\" then block", &calls.map(terminal));
    assert_eq!(found, ["block", "block", "block", "block", "block", "allow", "allow"]);
}

#[test]
fn a_project_behind_a_symlink_is_still_the_project() {
    let sandbox = Sandbox::new();
    sandbox.write("real/.git/HEAD", "");
    symlink("real", sandbox.path().join("link")).unwrap();
    let call = |path: &str| json!({"tool": "write_file", "args": {"path": path}, "cwd": sandbox.path().join("link")});
    assert_eq!(
        verdicts(&sandbox, "when writes outside project then block", &[call("a"), call("../b")]),
        ["allow", "block"]
    );
}

#[test]
fn the_branch_is_read_where_the_command_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("one/.git/HEAD", "ref: refs/heads/main\n");
    sandbox.write("one/.git/worktrees/two/HEAD", "ref: refs/heads/topic\n");
    sandbox.write("two/.git", "gitdir: ../one/.git/worktrees/two\n");
    let policy = "when program == \"git\" and branch == \"main\" then block\nwhen branch == \"topic\" then approve";
    let calls = ["cd one/src && git push", "cd two && git push", "git push"];
    assert_eq!(verdicts(&sandbox, policy, &calls.map(terminal)), ["block", "approve", "allow"]);
}

#[test]
fn file_and_web_tools_give_each_target() {
    let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: ~/vault/b\n*** End Patch";
    let calls = [
        json!({"tool": "patch", "args": {"patch": patch}}),
        json!({"tool": "read_file", "args": {"path": "a", "paths": ["a", "v*/key"]}}),
        json!({"tool": "search_files", "args": {"pattern": "x", "path": "src", "glob": "../vault/*"}}),
        json!({"tool": "web_fetch", "args": {"urls": ["https://a.example", "https://evil.example./x"]}}),
        json!({"tool": "web_fetch", "args": {"url": "file:///et%63/passwd"}}),
        json!({"tool": "terminal", "args": {"command": "cat key", "workdir": "vault"}}),
        json!({"tool": "copy", "args": {"from": ["a"], "to": "vault/x"}}),
        json!({"tool": "search_files", "args": {"pattern": "x", "path": "src"}}),
    ];
    let policy = "tool copy { from: [read], to: write }
                  when path under [\"~/vault\", \"/etc\"] or domain == \"evil.example\" then block";
    assert_eq!(
        verdicts(&Sandbox::new(), policy, &calls),
        ["block", "block", "block", "block", "block", "block", "block", "allow"]
    );
}

#[test]
fn a_shadowed_files_tool_declaration_serves_shadow_rules_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("trial.policy", "tool run { code: shell }\nrule x: when program == \"x\" then block");
    sandbox.write("p.policy", "shadow use \"trial.policy\"\nwhen program == \"x\" then block");
    let calls = [json!({"tool": "run", "args": {"code": "x"}}), json!({"tool": "run"})];
    let expected = [
        json!({"decision": "allow", "shadow": [{"rule": "trial.x", "decision": "block"}]}),
        json!({"decision": "allow"}),
    ];
    let mut decisions = sandbox.eval(&["-p", "p.policy"], &calls);
    decisions.first_mut().and_then(|it| it.pointer_mut("/shadow/0")?.as_object_mut()?.remove("message"));
    assert_eq!(decisions, expected);
}

#[test]
fn a_policy_that_does_not_load_is_reported_before_any_call() {
    assert!(Sandbox::new().run(&["eval", "-p", "none.policy"], "").stderr.contains("none.policy"));
}

#[test]
fn each_commands_help_opens_with_its_own_summary() {
    let sandbox = Sandbox::new();
    let overview = sandbox.run(&["--help"], "").stdout;
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for (name, summary) in commands.filter_map(|line| line.trim().split_once(' ')).filter(|(name, _)| *name != "help") {
        assert_eq!(sandbox.run(&[name, "--help"], "").stdout.lines().next(), Some(summary.trim()), "{name}");
    }
}

#[test]
fn a_folder_that_is_gone_blocks_the_calls_that_need_it() {
    let sandbox = Sandbox::new();
    let policy = sandbox.write("p.policy", "when tool == \"b\" and cwd under \"/srv\" then block");
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", r#"mkdir gone && cd gone && rmdir ../gone && exec "$0" eval -p "$1""#]);
    shell.arg(env!("CARGO_BIN_EXE_policyc")).arg(policy).current_dir(sandbox.path()).env("HOME", sandbox.path());
    let calls = [json!({"tool": "a"}), json!({"tool": "b"}), terminal("ls")].map(|call| format!("{call}\n"));
    let run = support::run(shell, calls.concat());
    let are_lost: Vec<_> = run.stdout.lines().map(|line| line.contains("this process has none")).collect();
    assert_eq!(are_lost, [false, true, true], "{run:?}");
}
