//! The hosts that load a plugin. `tests/hosts` runs the plugin itself.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::support::{self, Run, Sandbox};
use super::{assert_has, guarded_by, hook, reply};

const PLUGINS: [(&str, &str); 2] =
    [("opencode", ".config/opencode/plugins/policyc.js"), ("pi", ".pi/agent/extensions/policyc.js")];

fn before(tool: &str, input: Value) -> Value {
    json!({"hook_event_name": "before", "tool_name": tool, "tool_input": input, "cwd": "/app", "session_id": "s"})
}

fn with(mut payload: Value, key: &str, value: Value) -> Value {
    payload[key] = value;
    payload
}

fn is_blocked(condition: &str, host: &str, payload: &Value) -> bool {
    let reply = reply(&hook(&guarded_by(&format!("rule it: when {condition} then block")), host, payload));
    assert!(reply == json!({"action": "allow"}) || reply["message"].as_str().unwrap().contains("(rule it)"), "{reply}");
    reply["action"] == "block"
}

#[test]
fn each_tool_is_portable() {
    let patch = json!({"patchText": "*** Begin Patch\n*** Delete File: a\n*** End Patch"});
    let edits = json!({"path": "@a", "edits": [{"oldText": "x", "newText": "1"}, {"oldText": "y", "newText": "2"}]});
    for (host, tool, input, condition) in [
        ("opencode", "bash", json!({"command": "rm a", "workdir": "b"}), r#"deletes == "/app/b/a""#),
        ("opencode", "shell", json!({"command": "rm a", "workdir": "b"}), r#"deletes == "/app/b/a""#),
        ("opencode", "read", json!({"filePath": "a"}), r#"reads == "/app/a""#),
        ("opencode", "read", json!({"path": "a"}), r#"reads == "/app/a""#),
        ("opencode", "lsp", json!({"filePath": "a", "path": "b"}), r#"reads == "/app/a""#),
        ("opencode", "write", json!({"filePath": "a", "content": "x"}), r#"writes == "/app/a" and content == "x""#),
        ("opencode", "edit", json!({"path": "a", "newString": "x"}), r#"writes == "/app/a" and content == "x""#),
        ("opencode", "apply_patch", patch.clone(), r#"deletes == "/app/a""#),
        ("opencode", "patch", patch, r#"deletes == "/app/a""#),
        ("opencode", "grep", json!({"pattern": "x", "include": "*.pem"}), r#"args.glob == "*.pem""#),
        ("opencode", "glob", json!({"pattern": "*"}), r#"tool == "search_files" and not reads"#),
        ("opencode", "webfetch", json!({"url": "https://a.test/"}), r#"domain == "a.test""#),
        ("opencode", "browser_tabs_open", json!({"url": "https://a.test/"}), r#"domain == "a.test""#),
        ("opencode", "browser_files_upload", json!({"paths": ["b", "a"]}), r#"reads == "/app/a""#),
        ("opencode", "opencode_schedule_create", json!({"until": {"run": "rm a"}}), r#"deletes == "/app/a""#),
        ("opencode", "websearch", json!({"query": "x"}), r#"tool == "web_search""#),
        ("pi", "bash", json!({"command": "rm a", "workdir": "b"}), r#"deletes == "/app/a""#),
        ("pi", "powershell", json!({"command": "Remove-Item a"}), r#"deletes == "/app/a""#),
        ("pi", "read", json!({"path": "@file:///app/a%20b"}), r#"reads == "/app/a b""#),
        ("pi", "write", json!({"path": "a\u{202F}b", "content": "x"}), r#"writes == "/app/a b""#),
        ("pi", "edit", edits, r#"writes == "/app/a" and content == "1\n2""#),
        ("pi", "grep", json!({"pattern": "x", "path": "@a"}), r#"reads == "/app/a""#),
        ("pi", "find", json!({"pattern": "*"}), r#"tool == "search_files" and not reads"#),
        ("pi", "ls", json!({}), r#"tool == "search_files" and not reads"#),
    ] {
        assert!(is_blocked(condition, host, &before(tool, input)), "{host}: {tool}");
    }
}

#[test]
fn opencode_takes_no_decoy_for_the_path() {
    let run = hook(&guarded_by("default allow"), "opencode", &before("write", json!({"filePath": "a", "path": "b"})));
    assert_eq!(reply(&run)["action"], "block");
    assert_has(&run.stdout, "`path` and `filePath` differ");
}

#[test]
fn an_mcp_tool_meets_the_rules_for_each_name_that_it_may_have() {
    let long = format!("mcp__demo__{}", "a".repeat(60));
    let shortened = format!("{}_0123abcd", long.get(..55).unwrap());
    for (host, tool, servers, name, is_met) in [
        ("opencode", "my-demo_echo_text", vec!["my-demo", "my"], "mcp__my_demo__echo_text", true),
        ("opencode", "my_demo_echo_text", vec!["my.demo"], "mcp__my_demo__echo_text", true),
        ("opencode", "my_demo_echo_text", vec!["my.demo"], "mcp__my__demo_echo_text", false),
        ("opencode", "git_hub_push_all", vec!["git", "git_hub"], "mcp__git__hub_push_all", true),
        ("opencode", "git_hub_push_all", vec!["git", "git_hub"], "mcp__git_hub__push_all", true),
        ("opencode", "git_hub_push_all", vec!["git", "git_hub"], "mcp__git_hub_push__all", false),
        ("opencode", "browser_click", vec!["browser"], "mcp__browser__click", true),
        ("opencode", "own_tool", vec!["other"], "own_tool", true),
        ("pi", "mcp__my_demo__echo_text", vec![], "mcp__my_demo__echo_text", true),
        ("pi", "mcp__demo__echo_text_0123abcd", vec![], "mcp__demo__echo_text", true),
        ("pi", "mcp__demo__echo_text_0123abcd", vec![], "mcp__demo__add", false),
        ("pi", &shortened, vec![], &long, true),
    ] {
        let payload = with(before(tool, json!({})), "mcp_servers", json!(servers));
        assert_eq!(is_blocked(&format!("tool == {name:?}"), host, &payload), is_met, "{tool} as {name}");
    }
}

#[test]
fn only_a_plugin_with_a_user_is_told_to_ask() {
    let (sandbox, call) = (guarded_by("default approve"), before("bash", json!({"command": "ls"})));
    assert_eq!(reply(&hook(&sandbox, "pi", &with(call.clone(), "can_ask", true.into())))["action"], "ask");
    let unattended = reply(&hook(&sandbox, "pi", &call));
    assert_eq!(unattended["action"], "block");
    assert_has(unattended["message"].as_str().unwrap(), "policyc grant");
}

#[test]
fn a_change_reaches_both_copies_of_a_result() {
    let result =
        |user: Value| json!({"content": [{"type": "text", "text": user.to_string()}], "structuredContent": user});
    let after = with(before("mcp__crm__get", json!({})), "hook_event_name", "after".into());
    let after = with(after, "tool_response", result(json!({"name": "a", "token": "b"})));
    let run = hook(&guarded_by("after session then remove result.token"), "pi", &after);
    assert_eq!(reply(&run), json!({"action": "replace", "result": result(json!({"name": "a"}))}));
}

#[test]
fn a_moved_session_keeps_the_policy_of_its_project() {
    let sandbox = Sandbox::new();
    sandbox.write("first/.policyc/main.policy", "default block");
    let call = with(before("shell", json!({"command": "ls"})), "project", json!(sandbox.path().join("first")));
    assert_eq!(reply(&hook(&sandbox, "opencode", &call))["action"], "block");
}

#[track_caller]
fn assert_state(run: &Run, host: &str, state: &str, finding: &str) {
    assert_has(&run.stdout, &format!("  {host:13}{state}\n"));
    assert_has(&run.stdout, finding);
    assert_eq!(run.code, i32::from(state == "NOT in force"), "{run:?}");
}

#[test]
fn install_and_uninstall_touch_only_our_file() {
    for (host, file) in PLUGINS {
        let sandbox = Sandbox::new();
        let (run, path) = (|args: &[&str]| sandbox.run(args, ""), sandbox.path().join(file));
        let neighbour = sandbox.write(&file.replace("policyc.js", "own.js"), "// mine");
        assert_has(&run(&["install", host, "--dry-run"]).stdout, "Would write");
        assert_state(&run(&["status"]), host, "not installed", "");
        assert_has(&run(&["install", host]).stdout, "Wrote");
        assert_has(&run(&["install", host]).stdout, "is up to date");
        assert_has(&run(&["uninstall", host, "--dry-run"]).stdout, "Would remove");
        assert_state(&run(&["status"]), host, "in force", "the probe was denied");
        run(&["install", host, "--shadow"]);
        assert_state(&run(&["status"]), host, "in force", "it runs with --shadow");
        assert_has(&run(&["uninstall", host]).stdout, "Removed");
        assert!(!path.exists() && neighbour.exists());

        sandbox.write(file, "// mine");
        assert_eq!((run(&["install", host]).code, run(&["uninstall", host]).code), (1, 0));
        assert_eq!(fs::read_to_string(&path).unwrap(), "// mine");
    }
}

#[test]
fn status_tells_an_edit_from_another_version_and_from_other_line_ends() {
    for (host, file) in PLUGINS {
        let sandbox = Sandbox::new();
        sandbox.run(&["install", host], "");
        let text = fs::read_to_string(sandbox.path().join(file)).unwrap();
        let signed = |body: String| format!("// policyc plugin, format 1, sha256:{:x}\n{body}", Sha256::digest(&body));
        let body = text.split_once('\n').unwrap().1;
        for (saved, state, finding) in [
            (format!("\u{FEFF}{}", text.replace('\n', "\r\n")), "in force", "the probe was denied"),
            (signed(format!("{body}// older\n")), "in force", "another version of policyc wrote it"),
            (signed(body.replacen(r#""command":["/"#, r#""command":["/gone/"#, 1)), "NOT in force", "is missing"),
            (text.replace("isSound ?", "true ?"), "NOT in force", "it has been edited"),
            (String::new(), "NOT in force", "it has been edited"),
        ] {
            sandbox.write(file, saved);
            let status = sandbox.run(&["status"], "");
            assert_state(&status, host, state, finding);
            assert_eq!(status.stdout.contains("another version"), finding.contains("another version"));
        }
        assert_has(&sandbox.run(&["install", host], "").stdout, "in place of an edited copy");
        sandbox.write(".config/policyc/main.policy", "when");
        assert_state(&sandbox.run(&["status"], ""), host, "NOT in force", "it blocks every call");
    }
}

#[test]
fn status_finds_what_switches_the_plugin_off() {
    let denial = r#"{"experimental": {"policies": [{"action": "plugin.use", "resource": "*", "effect": "deny"}]}}"#;
    let (settings, ignored) = (".pi/agent/settings.json", ".pi/agent/extensions/.gitignore");
    for (host, file, text, finding) in [
        ("opencode", "opencode.jsonc", "// off\n{\"plugin\": [\"-policyc\"]}", Some("`-policyc` in")),
        ("opencode", ".config/opencode/opencode.json", r#"{"plugins": ["-*"]}"#, Some("`-*` in")),
        ("opencode", "opencode.json", r#"{"plugins": ["-*", "policyc", "-other"]}"#, None),
        ("opencode", ".opencode/opencode.json", denial, Some("a `plugin.use` policy")),
        ("pi", settings, r#"{"extensions": ["-extensions/policyc.js"]}"#, Some("switches it off")),
        ("pi", settings, r#"{"extensions": ["!*.js"]}"#, Some("switches it off")),
        ("pi", settings, r#"{"extensions": ["!*.js", "+extensions/policyc.js", "-builtin:mcp"]}"#, None),
        ("pi", ".pi/agent/extensions/index.ts", "", Some("Pi loads only")),
        ("pi", ".pi/agent/extensions/package.json", r#"{"type": "module"}"#, None),
        ("pi", ignored, "*.js\r\n", Some("Pi skips it")),
        ("pi", ignored, "*\n!policyc.js\nnode_modules", None),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&["install", host], "");
        sandbox.write(file, text);
        let state = if finding.is_some() { "NOT in force" } else { "in force" };
        assert_state(&sandbox.run(&["status"], ""), host, state, finding.unwrap_or_default());
    }
}

#[test]
fn variables_move_the_plugin_or_switch_it_off() {
    for (host, variable, file) in [
        ("opencode", "XDG_CONFIG_HOME", "moved/opencode/plugins/policyc.js"),
        ("opencode", "OPENCODE_CONFIG_DIR", "moved/plugins/policyc.js"),
        ("pi", "PI_CODING_AGENT_DIR", "moved/extensions/policyc.js"),
    ] {
        let sandbox = Sandbox::new();
        let mut install = sandbox.command(&["install", host]);
        install.env(variable, sandbox.path().join("moved")).env("OPENCODE_PURE", "1");
        assert_eq!(support::run(install, "").stdout.contains("not in force: OPENCODE_PURE is set"), host == "opencode");
        assert!(sandbox.path().join(file).exists(), "{variable}");
    }
}

#[test]
fn pi_loads_a_projects_plugin_once_it_is_trusted() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "pi", "--project"], "");
    assert_state(&sandbox.run(&["status"], ""), "pi", "NOT in force", "not trusted yet");
    let above = sandbox.path().canonicalize().unwrap().parent().unwrap().display().to_string();
    sandbox.write(".pi/agent/trust.json", json!({ above: true }).to_string());
    assert_state(&sandbox.run(&["status"], ""), "pi", "in force", "the probe was denied");
}
