//! Cursor sends several events for one call. Its payloads here are constructed from its code.

use serde_json::{Value, json};

use crate::install::succeed;
use crate::support::Sandbox;
use crate::{assert_has, before, captured, guarded_by, hook, reply};

const POLICY: &str = r#"
rule ask:    when program == "asked" or writes like "**/notes.txt" then approve "check first"
rule twice:  when program == "counted" and count(program == "counted") > 2 then block "two are enough"
rule server: when tool starts_with "mcp__prod__" then block "not on {tool}"
rule calls:  when tool like "mcp__*" and count(tool like "mcp__*") > 2 then block "two are enough"
rule hide:   after tool == "mcp__my_demo__echo_text" or reads then redact /hi\b/
"#;

fn installed() -> Sandbox {
    let sandbox = guarded_by(POLICY);
    succeed(&sandbox, &["install", "cursor"]);
    sandbox
}

fn replies(sandbox: &Sandbox, id: u32, events: [Value; 2]) -> [Value; 2] {
    events.map(|mut payload| {
        payload["tool_use_id"] = id.to_string().into();
        reply(&hook(sandbox, "cursor", &payload))
    })
}

fn shell(command: &str) -> [Value; 2] {
    let mut own = captured("cursor_constructed-beforeShellExecution-Shell");
    own["command"] = command.into();
    [before("cursor", command), own]
}

fn mcp(server: &str) -> [Value; 2] {
    let mut own = captured("cursor_constructed-beforeMCPExecution-echo_text");
    own["mcp_server_name"] = server.into();
    [captured("cursor_constructed-preToolUse-MCP_echo_text"), own]
}

#[test]
fn a_command_is_asked_about_at_the_one_event_that_can_ask() {
    let [general, own] = replies(&installed(), 0, shell("asked"));
    assert_eq!((general, &own["permission"]), (json!({}), &json!("ask")));
}

#[test]
fn where_nobody_would_be_asked_a_grant_is_needed() {
    let write = hook(&installed(), "cursor", &captured("cursor_constructed-preToolUse-Write"));
    let without_shell_hook = hook(&guarded_by(POLICY), "cursor", &before("cursor", "asked"));
    for run in [write, without_shell_hook] {
        assert_has(&crate::denial("cursor", &run), "policyc grant");
    }
}

#[test]
fn two_events_count_as_one_call() {
    for events in [shell("counted"), mcp("my-demo")] {
        let sandbox = installed();
        let is_denied = |id| replies(&sandbox, id, events.clone()).iter().any(|reply| reply["permission"] == "deny");
        assert_eq!([0, 1, 2].map(is_denied), [false, false, true]);
    }
}

#[test]
fn the_shells_event_decides_if_the_general_one_never_came() {
    let sandbox = installed();
    let [_, own] = shell("counted");
    let said = [0, 1].map(|id| replies(&sandbox, id, [own.clone(), own.clone()]));
    assert_eq!(said[0][0], json!({}));
    assert_eq!(replies(&sandbox, 2, [own.clone(), own])[0]["permission"], "deny");
}

#[test]
fn an_mcp_tool_has_its_servers_name_before_and_after_the_call() {
    let sandbox = installed();
    let [general, own] = replies(&sandbox, 0, mcp("prod"));
    assert_eq!(general, json!({}));
    assert_has(own["user_message"].as_str().unwrap(), "not on mcp__prod__echo_text");

    for (id, server, expected) in [(1, "my-demo", json!("echo: [redacted]")), (2, "other", Value::Null)] {
        assert_eq!(replies(&sandbox, id, mcp(server)), [json!({}), json!({})]);
        let mut result = captured("cursor_constructed-postToolUse-MCP_echo_text");
        result["tool_use_id"] = id.to_string().into();
        let changed = reply(&hook(&sandbox, "cursor", &result));
        assert_eq!(changed["updated_mcp_tool_output"]["content"][0]["text"], expected);
    }
}

#[test]
fn a_list_of_allowed_servers_waits_for_the_name() {
    let sandbox = installed();
    sandbox.write(".config/policyc/main.policy", r#"when tool unless tool starts_with "mcp__my_demo__" then block"#);
    assert_eq!(replies(&sandbox, 0, mcp("my-demo")), [json!({}), json!({})]);
    assert_eq!(replies(&sandbox, 1, mcp("other"))[1]["permission"], "deny");
}

#[test]
fn without_the_event_that_names_it_the_server_may_be_any() {
    let run = hook(&guarded_by(POLICY), "cursor", &captured("cursor_constructed-preToolUse-MCP_echo_text"));
    assert_has(&crate::denial("cursor", &run), "rule server");
}

#[test]
fn a_files_text_is_redacted() {
    let sandbox = installed();
    let read = |content| {
        let payload = json!({"hook_event_name": "beforeReadFile", "conversation_id": "c1", "content": content,
            "workspace_roots": ["/home/dev/project"], "file_path": "/home/dev/project/a.txt"});
        reply(&hook(&sandbox, "cursor", &payload))
    };
    assert_eq!(read("hello"), json!({}));
    assert_eq!(read("say hi")["permission"], "deny");
    assert_has(read("say hi")["user_message"].as_str().unwrap(), "say [redacted]");
}

#[test]
fn long_warnings_are_cut_to_what_cursor_takes() {
    let policy: String =
        (0..4).map(|n| format!("rule r{n}: when cmd then warn \"{{cmd}} {}\"\n", "😀".repeat(1500))).collect();
    let said = reply(&hook(&guarded_by(&policy), "cursor", &before("cursor", "ls")));
    assert!((5000..=10_000).contains(&said["additional_context"].as_str().unwrap().encode_utf16().count()));
}
