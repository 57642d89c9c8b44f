//! A rule on a portable name or argument meets each host's spelling of it.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{arguments, before, guarded_by, hook};

fn is_blocked(sandbox: &Sandbox, host: &str, tool: &str, args: Value) -> bool {
    let mut payload = before(host, "");
    payload[if host == "copilot" { "toolName" } else { "tool_name" }] = tool.into();
    *arguments(&mut payload) = args;
    let said = hook(sandbox, host, &payload).stdout;
    assert!(said.len() < 4 || said.contains("(rule it)"), "{tool}: {said}");
    said.contains("deny")
}

#[test]
fn written_text_and_searched_files() {
    let sandbox = guarded_by(r#"rule it: when args.content contains "WORD" or reads under "/WORD" then block"#);
    for (host, tool, args) in [
        ("copilot", "create", json!({"path": "a", "file_text": "WORD", "content": "x"})),
        ("copilot", "Write", json!({"path": "a", "file_text": "WORD"})),
        ("copilot", "edit", json!({"path": "a", "old_str": "x", "new_str": "WORD"})),
        ("copilot", "Edit", json!({"path": "a", "old_str": "x", "new_str": "WORD"})),
        ("copilot", "Grep", json!({"pattern": "x", "paths": "/WORD/a"})),
        ("copilot", "rg", json!({"pattern": "x", "paths": ["src", "/WORD/a"]})),
        ("copilot", "write_bash", json!({"shellId": "0", "input": "cat /WORD/a"})),
        ("copilot", "view", json!(r#"{"path": "/WORD/a"}"#)),
        ("cursor", "Write", json!({"file_path": "a", "content": "WORD"})),
        ("cursor", "Grep", json!({"pattern": "x", "file_path": "/WORD/a"})),
        ("cursor", "Shell", json!({"command": "cat a", "cwd": "/WORD"})),
        ("cursor", "Shell", json!({"command": "cat a", "working_directory": "/WORD"})),
        ("qwen", "edit", json!({"file_path": "a", "old_string": "x", "new_string": "WORD"})),
        ("qwen", "notebook_edit", json!({"notebook_path": "a", "new_source": "WORD"})),
        ("qwen", "run_shell_command", json!({"command": "cat a", "directory": "/WORD"})),
    ] {
        let near_miss = serde_json::from_str(&args.to_string().replace("WORD", "other")).unwrap();
        assert!(is_blocked(&sandbox, host, tool, args), "{host} {tool}");
        assert!(!is_blocked(&sandbox, host, tool, near_miss), "{host} {tool}");
    }
}

#[test]
fn mcp_tools() {
    for condition in [r#"tool == "mcp__my_demo__echo_text""#, r#"tool like "mcp__my_demo__echo*""#, "writes"] {
        let declared = "tool mcp__my_demo__echo_text { to: write }";
        let sandbox = guarded_by(&format!("{declared}\nrule it: when {condition} then block"));
        let is_blocked = |host, tool| is_blocked(&sandbox, host, tool, json!({"to": "a"}));
        for (host, tool) in [
            ("copilot", "my_demo-echo_text"),
            ("copilot", "my-demo-echo-text"),
            ("cursor", "MCP:echo_text"),
            ("qwen", "mcp__my-demo__echo_text"),
            // Of `my.demo`; of `my demo` and `echo.text`; of `myédemo`.
            ("qwen", "mcp__my_demo__echo_text_05r236n"),
            ("qwen", "mcp__my_demo__echo_text_082vjiy"),
            ("qwen", "mcp__my_demo__echo_text_1ci3ovk"),
        ] {
            assert!(is_blocked(host, tool), "{condition}: {tool}");
        }
        assert!(!is_blocked("copilot", "my-demo-add") && !is_blocked("qwen", "mcp__my-demo__add"), "{condition}");
    }
}

#[test]
fn a_name_that_ends_like_one_of_qwens_hashes_is_not_cut() {
    for (server, is_sure) in [("db", true), ("my-db", true), ("my_db", false)] {
        let (tool, portable) = (format!("mcp__{server}__get_top_100rows"), server.replace('-', "_"));
        let is_blocked_by = |name| {
            let sandbox = guarded_by(&format!(r#"rule it: when tool == "mcp__{portable}__{name}" then block"#));
            is_blocked(&sandbox, "qwen", &tool, json!({}))
        };
        assert_eq!(["get_top_100rows", "get_top", "get"].map(is_blocked_by), [true, !is_sure, false], "{server}");
    }
}

#[test]
fn a_search_may_fit_the_server_that_cursor_leaves_out() {
    for (condition, may_fit) in [
        (r#"tool starts_with "mcp__prod__""#, true),
        (r#"tool starts_with "web_""#, false),
        (r#"tool ends_with "prod__echo""#, true),
        (r#"tool ends_with "__add""#, false),
        (r#"tool contains "prod""#, true),
        (r"tool matches /^mcp__(prod|live)\d*__/", true),
        (r"tool matches /^MCP__prod__echo$/i", true),
        (r"tool matches /^mcp__prod__add$/", false),
        (r"tool matches /^(terminal|patch)\b/", false),
    ] {
        let sandbox = guarded_by(&format!("rule it: when {condition} then block"));
        assert_eq!(is_blocked(&sandbox, "cursor", "MCP:echo", json!({})), may_fit, "{condition}");
    }
}

#[test]
fn copilots_list_of_servers_says_where_the_servers_name_ends() {
    let sandbox = guarded_by(r#"rule it: when not tool starts_with "mcp__my_demo__" then block"#);
    assert!(is_blocked(&sandbox, "copilot", "my-demo-echo", json!({})));
    sandbox.write(".copilot/mcp-config.json", r#"{"mcpServers": {"my-demo": {}}}"#);
    assert!(!is_blocked(&sandbox, "copilot", "my-demo-echo", json!({})));
}
