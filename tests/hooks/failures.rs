//! Whatever goes wrong, the host gets its own denial with the cause.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Run, Sandbox};
use crate::{HOSTS, after, assert_has, assert_silent, before, captured, denial, guarded_by, hook, reply};

#[test]
fn a_bad_payload_is_denied() {
    let sandbox = guarded_by("default allow");
    for host in HOSTS {
        // Copilot's own keys name no event.
        let mut good =
            if host == "copilot" { captured("copilot_claudestyle-PreToolUse-Bash") } else { before(host, "") };
        good["tool_input"] = serde_json::json!({"command": "ls"});
        let good = good.to_string();
        for (payload, cause) in [
            (Vec::new(), "it is empty"),
            (b"[]".to_vec(), "not a JSON object"),
            (b"{}".to_vec(), "it has no `"),
            (b"{\"a\":\"\xff\"}".to_vec(), "not valid UTF-8"),
            (b"[".repeat(100_000), "recursion limit"),
            (good.as_bytes()[..good.len() - 1].to_vec(), "EOF"),
            (good.repeat(2).into(), "trailing characters"),
            (good.replace(r#""command":"ls""#, r#""command":"ls","command":"pwd""#).into(), "duplicate key `command`"),
            (good.replace(r#""command":"ls""#, r#""command":["ls"]"#).into(), "`command`"),
            (good.replace(r#"{"command":"ls"}"#, "{}").into(), "`command`"),
            (good.replace(r#"{"command":"ls"}"#, r#""ls""#).into(), "must be a JSON object"),
            (good.replace("tool_name", "tool").into(), "no `tool_name`"),
            (good.replace(r#""hook_event_name":""#, r#""hook_event_name":"X"#).into(), "not a tool event"),
        ] {
            assert_has(&denial(host, &sandbox.run(&["hook", host], payload)), cause);
        }
    }
}

#[test]
fn a_refusal_is_logged() {
    let sandbox = guarded_by("default allow");
    sandbox.run(&["hook", "codex"], "[]");
    assert_has(
        &std::fs::read_to_string(sandbox.path().join(".local/state/policyc/audit.jsonl")).unwrap(),
        "not a JSON object",
    );
}

#[test]
fn a_payload_is_read_as_people_save_it() {
    let sandbox = guarded_by("default allow");
    let text = format!("\u{FEFF}{:#}", before("codex", "echo é")).replace('\n', "\r\n");
    assert_silent(&sandbox.run(&["hook", "codex"], &text));
    assert_silent(&sandbox.run(&["hook", "codex"], text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()));
}

#[test]
fn an_oversize_payload_is_denied_in_the_form_for_its_event() {
    let sandbox = guarded_by("default allow");
    let padded = |payload: serde_json::Value| payload.to_string().replace("PAD", &"x".repeat(32 << 20));
    let run = sandbox.run(&["hook", "gemini"], padded(before("gemini", "PAD")));
    assert_has(&denial("gemini", &run), "32 MiB");
    let run = sandbox.run(&["hook", "claude-code"], padded(after("claude-code", "PAD")));
    assert_has(reply(&run)["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap(), "32 MiB");
}

#[test]
fn a_broken_policy_denies_calls_and_withholds_results() {
    let sandbox = guarded_by("when tool = then");
    for host in HOSTS {
        assert_has(&denial(host, &hook(&sandbox, host, &before(host, "ls"))), "main.policy:1");
        let run = sandbox.run(&["hook", host, "-p", "missing.policy"], before(host, "ls").to_string());
        assert_has(&denial(host, &run), "missing.policy");
    }
    for host in ["claude-code", "codex", "gemini"] {
        let reply = reply(&hook(&sandbox, host, &after(host, "ls")));
        assert_eq!(reply["decision"], "block");
        assert_has(reply["reason"].as_str().unwrap(), "withheld this result");
    }
    for (host, pointer) in [("copilot", "/modifiedResult/textResultForLlm"), ("qwen", "/stopReason")] {
        let reply = reply(&hook(&sandbox, host, &after(host, "ls")));
        assert_has(reply.pointer(pointer).unwrap().as_str().unwrap(), "withheld this result");
    }
}

#[test]
fn a_wrong_command_line_is_denied() {
    let sandbox = Sandbox::new();
    for host in HOSTS {
        let run = sandbox.run(&["hook", "--polcy", "x", host], before(host, "ls").to_string());
        assert_has(&denial(host, &run), "--polcy");
    }
    let run = sandbox.run(&["hook", "claude"], before("claude-code", "ls").to_string());
    assert_eq!((run.code, &reply(&run)["decision"]), (2, &"block".into()));
    assert_has(&run.stderr, "claude-code");
}

#[test]
fn input_that_never_ends_is_denied_at_the_deadline() {
    let sandbox = guarded_by("default allow");
    let started = HOSTS.map(|host| {
        let mut command = sandbox.command(&["hook", host, "--deadline", "1"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        input.write_all(before(host, "ls").to_string().as_bytes()).unwrap();
        (host, child, input)
    });
    for (host, child, _open_input) in started {
        let output = child.wait_with_output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let run = Run { code: output.status.code().unwrap(), stdout, stderr: String::new() };
        assert_has(&denial(host, &run), "did not end within the hook's deadline of 1 s");
    }
}

#[test]
fn a_decision_that_is_stuck_is_denied_at_the_deadline() {
    let sandbox = guarded_by("when cmd then approve");
    let grants = sandbox.path().join("state/grants");
    std::fs::create_dir_all(&grants).unwrap();
    let lock = std::fs::File::open(grants).unwrap();
    lock.lock().unwrap();
    let run = sandbox.run(&["hook", "codex", "--state", "state", "--deadline", "2"], before("codex", "ls").to_string());
    assert_has(&denial("codex", &run), "no decision was reached within the hook's deadline");
}
