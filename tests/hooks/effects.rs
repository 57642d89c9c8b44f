//! Each effect on each host, and what a hook tells the rules about a call.

use serde_json::json;

use crate::{HOSTS, after, assert_has, assert_passes, before, captured, denial, guarded_by, hook, reply, support};

const POLICY: &str = r#"
rule no:     when program == "blocked" then block "not {cmd}"
rule ask:    when program == "asked" then approve "check first"
rule canned: when program == "canned" then respond {"temperature": 21}
rule blank:  when program == "blank" then respond ""
rule broken: when program == "failing" then fail "timed out"
rule note:   when program == "noted" then warn "mind the gap"
rule hide:   after program == "redacted" then redact /SECRET\d+/
rule hold:   after program == "withheld" then block "too private"
rule later:  after program == "remarked" then warn "look twice"
"#;

#[test]
fn block_respond_and_fail_deny_with_their_text() {
    let sandbox = guarded_by(POLICY);
    for host in HOSTS {
        let said = |command| denial(host, &hook(&sandbox, host, &before(host, command)));
        assert_eq!(said("blocked now"), "policyc blocked this call (rule no): not blocked now");
        assert_eq!(said("blocked \u{1b}c"), "policyc blocked this call (rule no): not blocked \\u{1b}c");
        assert_eq!(said("canned"), r#"{"temperature":21}"#);
        assert_eq!(said("blank"), "(empty)");
        assert_eq!(said("failing"), "timed out");
        assert_passes(host, &hook(&sandbox, host, &before(host, "ls")));
        assert_passes(host, &hook(&sandbox, host, &after(host, "ls")));
    }
}

#[test]
fn a_stop_names_the_contact_and_a_decision_that_explain_finds() {
    let sandbox = guarded_by(&format!(
        "contact \"ask in #security\"{}",
        POLICY.replace("rule no:", "rule no (severity = \"high\"):")
    ));
    for host in HOSTS {
        let said = |command: &str| denial(host, &hook(&sandbox, host, &before(host, command)));
        let reason = said(&format!("blocked {}", "long ".repeat(2000)));
        let id = reason.split_once("\nContact: ask in #security (decision ").unwrap().1.trim_end_matches(')');
        assert_has(&sandbox.run(&["explain", "--id", id], "").stdout, "severity = \"high\"");
        assert_has(&hook(&sandbox, host, &before(host, "asked")).stdout, "Contact: ask in #security (decision ");
        assert_eq!(said("failing"), "timed out");
    }
}

#[test]
fn a_host_asks_or_gives_a_code_for_a_grant() {
    let sandbox = guarded_by(POLICY);
    for (host, pointer) in [("claude-code", "/hookSpecificOutput"), ("qwen", "/hookSpecificOutput"), ("copilot", "")] {
        let asked = reply(&hook(&sandbox, host, &before(host, "asked"))).pointer(pointer).unwrap().clone();
        assert_eq!(asked["permissionDecision"], "ask");
        assert_has(asked["permissionDecisionReason"].as_str().unwrap(), "check first");
    }
    for host in ["codex", "gemini", "hermes"] {
        let reason = denial(host, &hook(&sandbox, host, &before(host, "asked")));
        assert_has(&reason, "check first");
        assert_has(&reason, "policyc grant ");
        assert_eq!(reason.contains("shell hooks cannot ask"), host == "hermes");
    }
}

#[test]
fn approvals_off_lifts_approve_and_never_block() {
    let sandbox = guarded_by(POLICY);
    for host in HOSTS {
        let run = |command| sandbox.run(&["hook", host, "--approvals", "off"], before(host, command).to_string());
        assert_passes(host, &run("asked"));
        assert_has(&denial(host, &run("blocked")), "rule no");
    }
}

#[test]
fn warnings_go_where_the_host_takes_them() {
    let sandbox = guarded_by(POLICY);
    let (early, late) = ("policyc warns (rule note): mind the gap", "policyc warns (rule later): look twice");
    let note = |event, text| json!({"systemMessage": text, "hookSpecificOutput": {"hookEventName": event, "additionalContext": text}});
    for (host, expected_early, expected_late) in [
        ("claude-code", note("PreToolUse", early), note("PostToolUse", late)),
        ("codex", note("PreToolUse", early), note("PostToolUse", late)),
        ("gemini", json!({"systemMessage": early}), note("AfterTool", late)),
        ("qwen", json!({"systemMessage": early}), note("PostToolUse", late)),
        ("copilot", json!({"additionalContext": early}), json!({"additionalContext": late})),
        ("cursor", json!({"additional_context": early}), json!({"additional_context": late})),
    ] {
        assert_eq!(reply(&hook(&sandbox, host, &before(host, "noted"))), expected_early);
        assert_eq!(reply(&hook(&sandbox, host, &after(host, "remarked"))), expected_late);
    }
    let run = hook(&sandbox, "hermes", &before("hermes", "noted"));
    assert_eq!((run.code, run.stdout.as_str(), run.stderr.trim()), (0, "", early));
}

#[test]
fn results_are_replaced_or_withheld() {
    let sandbox = guarded_by(POLICY);
    for (host, pointer) in [
        ("claude-code", "/hookSpecificOutput/updatedToolOutput/stdout"),
        ("codex", "/reason"),
        ("gemini", "/reason"),
        ("copilot", "/modifiedResult/textResultForLlm"),
        ("qwen", "/stopReason"),
    ] {
        for (command, expected) in [("redacted", "hello [redacted]"), ("withheld", "too private")] {
            let run = hook(&sandbox, host, &after(host, command));
            assert_has(reply(&run).pointer(pointer).unwrap().as_str().unwrap(), expected);
            assert!(!run.stdout.contains("SECRET123"), "{run:?}");
            assert!(pointer != "/reason" || reply(&run)["decision"] == "block", "{run:?}");
            assert!(host != "qwen" || reply(&run)["continue"] == false, "{run:?}");
        }
    }
}

#[test]
fn a_result_that_the_host_cannot_change_is_reported() {
    let sandbox = guarded_by(POLICY);
    for command in ["redacted", "withheld"] {
        let run = hook(&sandbox, "hermes", &after("hermes", command));
        assert_eq!(run.code, 1);
        assert_has(&run.stderr, "cannot change a result");

        let mut failed = captured("claude-PostToolUseFailure-Bash");
        failed["tool_input"]["command"] = command.into();
        let run = hook(&sandbox, "claude-code", &failed);
        assert_has(reply(&run)["systemMessage"].as_str().unwrap(), "cannot replace the output");

        let run = hook(&sandbox, "cursor", &after("cursor", command));
        assert_has(reply(&run)["additional_context"].as_str().unwrap(), "cannot replace the output");
    }
}

#[test]
fn claude_codes_results_keep_their_shape() {
    let sandbox = guarded_by(
        r#"
        after tool == "read_file" then redact /text|SECRET\d+/
        after tool == "read_file" then remove result.file.filePath
        after tool == "read_file" then set result.file.numLines = "many"
        after tool == "read_file" then set result.origin = "test"
        after tool == "patch" then block "no"
        "#,
    );
    let read = reply(&hook(&sandbox, "claude-code", &captured("claude-PostToolUse-Read")));
    let file = json!({"filePath": "", "content": "hello [redacted]\n", "numLines": 0, "startLine": 1, "totalLines": 2});
    assert_eq!(read["hookSpecificOutput"]["updatedToolOutput"], json!({"type": "text", "file": file}));
    let note = read["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert_has(note, r#"result.origin = "test", result.file.numLines = "many""#);

    let edit = reply(&hook(&sandbox, "claude-code", &captured("claude-PostToolUse-Edit")));
    let blank = json!({"filePath": "", "oldString": "", "newString": "", "originalFile": "", "structuredPatch": [],
        "userModified": false, "replaceAll": false});
    assert_eq!(edit["hookSpecificOutput"]["updatedToolOutput"], blank);
}

#[test]
fn output_that_was_cut_inside_a_character_is_still_redacted() {
    let payload = after("claude-code", "redacted").to_string().replace("SECRET123", r"SECRET123 \ud83d");
    let run = guarded_by(POLICY).run(&["hook", "claude-code"], payload);
    assert_eq!(reply(&run)["hookSpecificOutput"]["updatedToolOutput"]["stdout"], "hello [redacted] \u{FFFD}");
}

#[test]
fn a_payload_sets_neither_environment_nor_time() {
    let sandbox = guarded_by(r#"when program == "touch" unless env.LET_ME or date > 2090-01-01 then block "no""#);
    for host in HOSTS {
        let mut payload = before(host, "touch marker");
        payload["env"] = json!({"LET_ME": "1"});
        payload["time"] = "2099-01-01T00:00:00Z".into();
        payload["timestamp"] = "2099-01-01T00:00:00Z".into();
        denial(host, &hook(&sandbox, host, &payload));

        let mut command = sandbox.command(&["hook", host]);
        command.env("LET_ME", "1");
        assert_passes(host, &support::run(command, payload.to_string()));
    }
}

#[test]
fn rules_see_the_session_and_the_subagent() {
    let mut payload = before("claude-code", "ls");
    payload["session_id"] = "s1".into();
    payload["agent_type"] = "Explore".into();
    let run = hook(&guarded_by(r#"when cmd then block "{host} {session} {agent}""#), "claude-code", &payload);
    assert_has(&denial("claude-code", &run), "claude-code s1 Explore");
}

#[test]
fn leaving_the_project_does_not_leave_its_policy() {
    let sandbox = guarded_by("default allow");
    let policy = sandbox.write("app/.policyc/main.policy", r#"when program == "touch" then block "not here""#);
    let project = policy.ancestors().nth(2).unwrap();
    for host in ["claude-code", "codex"] {
        let mut payload = before(host, "touch marker");
        payload["cwd"] = "/".into();
        let mut command = sandbox.command(&["hook", host]);
        match host {
            "codex" => command.current_dir(project),
            _ => command.env("CLAUDE_PROJECT_DIR", project),
        };
        assert_has(&denial(host, &support::run(command, payload.to_string())), "not here");
    }
}

#[test]
fn a_retry_counts_once() {
    for (host, id) in [
        ("claude-code", "/tool_use_id"),
        ("codex", "/tool_use_id"),
        ("hermes", "/extra/api_request_id"),
        ("cursor", "/tool_use_id"),
        ("qwen", "/tool_use_id"),
    ] {
        let sandbox = guarded_by(r#"when count(program == "touch") > 1 then block "once""#);
        let mut payload = before(host, "touch marker");
        assert_passes(host, &hook(&sandbox, host, &payload));
        assert_passes(host, &hook(&sandbox, host, &payload));
        *payload.pointer_mut(id).unwrap() = "another".into();
        assert_has(&denial(host, &hook(&sandbox, host, &payload)), "once");
    }
}

#[test]
fn only_a_command_that_worked_has_succeeded() {
    let failure = |host| {
        let mut payload = after(host, "pytest");
        match host {
            "claude-code" => {
                payload["hook_event_name"] = "PostToolUseFailure".into();
                payload["error"] = "Exit code 1".into();
            }
            "gemini" => {
                payload["tool_response"]["llmContent"] = "Output: x\nExit Code: 1\nProcess Group PGID: 9".into()
            }
            "cursor" => payload["tool_output"] = r#"{"output": "", "exitCode": 1}"#.into(),
            "copilot" => {
                let report = "<shellId: 0 completed with exit code 0>\n<shellId: 0 completed with exit code 10>";
                payload["toolResult"]["textResultForLlm"] = report.into();
            }
            "qwen" => payload["tool_response"]["llmContent"] = "Output: x\nExit Code: 0\nExit Code: 1".into(),
            _ => payload["extra"]["result"] = r#"{"output": "", "exit_code": 1, "error": null}"#.into(),
        }
        payload
    };
    let excused = |key: &str| {
        let mut payload = after("claude-code", "pytest");
        payload["tool_response"][key] = "x".into();
        (payload, false)
    };
    for host in HOSTS.into_iter().filter(|host| *host != "codex") {
        let mut results = vec![(failure(host), false), (after(host, "pytest"), true)];
        if host == "claude-code" {
            results.extend(["returnCodeInterpretation", "backgroundTaskId"].map(excused));
        }
        for (result, may_push) in results {
            let sandbox =
                guarded_by(r#"when program == "push" unless seen(program == "pytest" and succeeded) then block"#);
            assert_passes(host, &hook(&sandbox, host, &before(host, "pytest")));
            assert_passes(host, &hook(&sandbox, host, &result));
            let push = before(host, "push").to_string().replace("toolu_01", "toolu_02").replace("call_0_0", "call_1_0");
            assert_eq!(sandbox.run(&["hook", host], push).stdout.contains("blocked this call"), !may_push, "{host}");
        }
    }
}
