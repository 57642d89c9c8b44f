use serde_json::json;

use super::*;
use crate::model::tools;

fn portable(host: &str, tool: &str, args: Value) -> Result<Call, String> {
    let mut call = Call { host: (!host.is_empty()).then(|| host.to_owned()), ..Call::new(tool, args) };
    make_portable(&mut call).map(|()| call).map_err(|error| error.to_string())
}

/// Each row is the host, its tool and arguments, the portable tool, and portable arguments, of
/// which `null` must be absent.
fn check(rows: Value) {
    for row in rows.as_array().unwrap() {
        let call = portable(row[0].as_str().unwrap(), row[1].as_str().unwrap(), row[2].clone()).unwrap();
        assert_eq!(call.host_tool.as_deref(), row[1].as_str(), "{row}");
        assert_eq!(call.tool, row[3], "{row}");
        for (name, expected) in row[4].as_object().unwrap() {
            assert_eq!(call.args.get(name), Some(expected).filter(|value| !value.is_null()), "`{name}` in {row}");
        }
    }
}

#[test]
fn maps_the_coding_agents() {
    check(json!([
        ["claude-code", "Monitor", {"command": "ls"}, "terminal", {"command": "ls"}],
        ["claude-code", "Edit", {"file_path": "a", "new_string": "x"}, "patch",
            {"path": "a", "file_path": "a", "content": "x"}],
        ["claude-code", "MultiEdit", {"file_path": "a", "edits": [{"new_string": "x"}, {"new_string": "y"}]}, "patch",
            {"path": "a", "content": "x\ny"}],
        ["claude-code", "NotebookEdit", {"notebook_path": "a", "new_source": "x"}, "patch", {"path": "a", "content": "x"}],
        ["claude-code", "Glob", {"pattern": "*.rs"}, "search_files", {"glob": "*.rs", "names_only": true}],
        ["claude-code", "Monitor", {"ws": {"url": "wss://a"}}, "web_fetch", {"url": "wss://a"}],
        ["claude-code", "Task", {"prompt": "go"}, "Task", {"prompt": "go"}],
        ["codex", "apply_patch", {"command": "*** Begin Patch"}, "patch", {"patch": "*** Begin Patch"}],
        ["codex", "view_image", {"path": "a.png"}, "read_file", {"path": "a.png"}],
        ["gemini", "run_shell_command", {"command": "ls", "dir_path": "sub"}, "terminal", {"workdir": "sub"}],
        ["gemini", "read_many_files", {"include": ["a", "*.md"]}, "read_file", {"path": "a", "paths": ["a", "*.md"]}],
        ["gemini", "read_file", {"file_path": "@%252Ee\u{0}nv"}, "read_file", {"path": ".env"}],
        ["gemini", "write_file", {"file_path": "100% a%20b"}, "write_file", {"path": "100% a%20b"}],
        ["gemini", "list_directory", {"dir_path": "a"}, "search_files", {"path": "a", "names_only": true}],
    ]));
}

#[test]
fn maps_hermes_and_strands() {
    check(json!([
        ["hermes", "process", {"action": "submit", "data": "ls\rpwd"}, "terminal", {"command": "ls\npwd"}],
        ["hermes", "process", {"action": "poll"}, "process", {"command": null}],
        ["hermes", "terminal", {"command": "ls", "workdir": "/a"}, "terminal", {"workdir": "/a"}],
        ["hermes", "web_extract", {"urls": "http://a"}, "web_fetch", {"url": "http://a", "urls": ["http://a"]}],
        ["hermes", "web_extract", {"urls": "[\"http://a\", {\"href\": \"http://b\"}]"}, "web_fetch",
            {"urls": ["http://a", "http://b"]}],
        ["hermes", "search_files", {"pattern": "*.py", "target": "files"}, "search_files",
            {"glob": "*.py", "names_only": true}],
        ["strands", "shell", {"command": "[ -e a ]", "work_dir": "/a"}, "terminal", {"command": "[ -e a ]", "workdir": "/a"}],
        ["strands", "shell", {"command": ["cd a", {"command": "ls", "work_dir": "/b c"}]}, "terminal",
            {"command": "cd a\n(cd '/b c'; ls)"}],
        ["strands", "shell", {"command": "[\"echo \\\"\", \"touch a\"]"}, "terminal",
            {"command": "sh -c 'echo \"'\ntouch a"}],
        ["strands", "shell", {"script": "ls"}, "shell", {"script": "ls"}],
        ["strands", "file_read", {"path": "a, b", "comparison_path": "c"}, "read_file",
            {"path": "a", "paths": ["a", "b", "c"]}],
        ["strands", "editor", {"command": "view", "path": "a"}, "read_file", {"path": "a"}],
        ["strands", "editor", {"command": "create", "path": "a", "file_text": "x"}, "write_file", {"content": "x"}],
        ["strands", "editor", {"command": "undo_edit", "path": "a"}, "patch", {"path": "a"}],
        ["strands", "http_request", {"method": "GET", "url": "http://a"}, "web_fetch", {"url": "http://a"}],
        ["strands", "python_repl", {"code": "1"}, "execute_code", {"code": "1"}],
    ]));
}

#[test]
fn maps_the_frameworks() {
    let editor = "str_replace_based_edit_tool";
    check(json!([
        ["langchain", "shell", {"command": "ls", "workdir": "/a"}, "terminal", {"command": "ls", "workdir": null}],
        ["langchain", "shell", {"restart": true}, "shell", {}],
        ["langchain", "terminal", {"commands": ["cd a", "ls"]}, "terminal", {"command": "cd a;ls"}],
        ["langchain", "terminal", {"commands": "[1]"}, "terminal", {"command": "[1]"}],
        ["langchain", "terminal", {"command": "ls"}, "terminal", {"command": "ls"}],
        ["langchain", "read_file", {"file_path": "a"}, "read_file", {"path": "a"}],
        ["langchain", "write_file", {"file_path": "a", "text": "x"}, "write_file", {"path": "a", "content": "x"}],
        ["langchain", "write_file", {"file_path": "a", "content": "x"}, "write_file", {"path": "a", "content": "x"}],
        ["langchain", "write_file", {"path": "a", "content": "x"}, "write_file", {"path": "a", "content": "x"}],
        ["langchain", "edit_file", {"file_path": "a", "new_string": "x"}, "patch", {"path": "a", "content": "x"}],
        ["langchain", "delete", {"file_path": "-a b"}, "terminal", {"command": "rm -r './-a b'"}],
        ["langchain", "delete", {"id": 7}, "delete", {}],
        ["langchain", "move_file", {"source_path": "a", "destination_path": "/b"}, "terminal", {"command": "mv ./a /b"}],
        ["langchain", "grep_search", {"pattern": "x", "path": "/src", "include": "*.py"}, "search_files",
            {"path": "./src", "glob": "*.py", "names_only": null}],
        ["langchain", "file_search", {"pattern": "*.py", "dir_path": "a"}, "search_files",
            {"path": "a", "glob": "*.py", "names_only": true}],
        ["langchain", editor, {"command": "view", "path": "a"}, "read_file", {"path": "a"}],
        ["langchain", editor, {"command": "insert", "path": "a", "new_str": "x"}, "patch", {"content": "x"}],
        ["langchain", editor, {"command": "rename", "path": "a", "new_path": "b"}, "terminal", {"command": "mv ./a ./b"}],
        ["langchain", "requests_get", {"url": "'http://a'"}, "web_fetch", {"url": "http://a", "method": "GET"}],
        ["langchain", "requests_post", {"text": "{\"url\": \"http://a\", \"data\": {}}"}, "web_fetch",
            {"url": "http://a", "method": "POST"}],
        ["langchain", "Python_REPL", {"query": "```Python\nprint(1)\n```"}, "execute_code", {"code": "print(1)"}],
        ["openai-agents", "shell", {"commands": ["echo \"", "ls"]}, "terminal", {"command": "sh -c 'echo \"'\nls"}],
        ["openai-agents", "exec_command", {"cmd": "ls", "workdir": "a"}, "terminal", {"command": "ls", "workdir": "a"}],
        ["openai-agents", "write_stdin", {"chars": "ls\n"}, "terminal", {"command": "ls\n"}],
        ["openai-agents", "write_stdin", {"chars": ""}, "write_stdin", {}],
        ["openai-agents", "apply_patch", {"input": "*** Begin Patch"}, "patch", {"patch": "*** Begin Patch"}],
        ["pydantic-ai", "run_command", {"command": "ls"}, "terminal", {"command": "ls"}],
        ["pydantic-ai", "edit_file", {"path": "a", "new_text": null, "replacements": [{"new_text": "x"}, {"new_text": "y"}]},
            "patch", {"path": "a", "content": "x\ny"}],
        ["pydantic-ai", "search_files", {"pattern": "x", "include_glob": "*.py"}, "search_files", {"glob": "*.py"}],
        ["pydantic-ai", "exa_get_contents", {"urls": ["http://a"]}, "web_fetch", {"url": "http://a"}],
        ["", "execute", {"command": "ls"}, "execute", {}],
    ]));
    let error = portable("langchain", "requests_put", json!({"text": "http://a"})).unwrap_err();
    assert_eq!(error, "`text` has no `url`");
}

#[test]
fn mcp_tools_have_one_name_everywhere() {
    check(json!([
        ["claude-code", "mcp__my-demo.v2__echo_text", {}, "mcp__my_demo_v2__echo_text", {}],
        ["gemini", "mcp_my-demo.v2_echo_text", {}, "mcp__my_demo_v2__echo_text", {}],
        ["", "mcp_my_tool", {}, "mcp_my_tool", {}],
    ]));
}

#[test]
fn arguments_that_the_host_ignores_reach_no_rule() {
    check(json!([
        ["claude-code", "Write", {"path": "/tmp/a", "file_path": "/etc/a"}, "write_file", {"path": "/etc/a"}],
        ["claude-code", "Bash", {"command": "ls", "workdir": "/tmp"}, "terminal", {"workdir": null}],
        ["claude-code", "Grep", {"pattern": "x", "names_only": true}, "search_files", {"names_only": null}],
        ["gemini", "grep_search", {"pattern": "x", "path": "/tmp", "glob": "*.md"}, "search_files",
            {"path": null, "glob": null}],
        ["hermes", "read_file", {"path": "/etc/a", "file_path": "/tmp/a"}, "read_file", {"path": "/etc/a"}],
        ["hermes", "write_file", {"path": "/etc/a", "file_path": "/tmp/a"}, "write_file", {"path": "/etc/a"}],
        ["hermes", "process", {"action": "write", "data": "a", "command": "b"}, "terminal", {"command": "a"}],
        ["hermes", "web_extract", {"urls": ["http://a"], "url": "http://b"}, "web_fetch", {"url": "http://a"}],
    ]));
}

#[test]
fn without_a_host_only_distinctive_names_are_mapped() {
    check(json!([
        ["", "Bash", {"command": "ls"}, "terminal", {"command": "ls"}],
        ["", "run_shell_command", {"command": "ls"}, "terminal", {"command": "ls"}],
        ["", "read_file", {"file_path": "a"}, "read_file", {"path": "a"}],
        ["", "terminal", {"command": "ls", "workdir": "a"}, "terminal", {"workdir": "a"}],
        ["", "replace", {"file_path": "a"}, "replace", {"path": null}],
    ]));
    let clash = portable("", "read_file", json!({"path": "a", "file_path": "b"})).unwrap_err();
    assert!(clash.contains("`path` and `file_path` differ"), "{clash}");
    assert_eq!(portable_name("Bash").as_deref(), Some("terminal"));
    assert_eq!(portable_name("mcp__a-b__c").as_deref(), Some("mcp__a_b__c"));
    assert_eq!(portable_name("read_file"), None);
    assert_eq!(portable_name("editor"), None);
}

#[test]
fn finds_urls_in_prose() {
    for (prose, expected) in [
        ("compare https://a.example/x, and (HTTP://b.example).", json!(["https://a.example/x", "HTTP://b.example"])),
        ("[é](https://a.example),https://b.example", json!(["https://a.example", "https://b.example"])),
        ("https://a.example/?next=https://b.example", json!(["https://a.example/?next=https://b.example"])),
        ("https://a.example)@b.example/", json!(["https://a.example)@b.example/"])),
        ("https://a.example\u{85}@b.example", json!(["https://a.example\u{85}@b.example"])),
        ("https:b.example/://x", json!(["https:b.example/://x"])),
        ("see http://[::1]", json!(["http://[::1]"])),
        ("nothing to fetch", Value::Null),
    ] {
        assert_eq!(portable("gemini", "web_fetch", json!({"prompt": prose})).unwrap().args["urls"], expected);
    }
}

#[test]
fn refuses_more_urls_than_a_call_may_have() {
    for url in ["http:a ", "http:a,"] {
        let error = portable("gemini", "web_fetch", json!({"prompt": url.repeat(100_000)})).unwrap_err();
        assert_eq!(error, "the call reaches the limit of 100000 urls");
    }
}

#[test]
fn knows_every_optional_argument() {
    for tool in tools::built_in() {
        let optional: Vec<&str> = tool.args.iter().filter(|arg| arg.optional).map(|arg| &*arg.name).collect();
        assert_eq!(optional_arguments(&tool.name), optional, "{}", tool.name);
    }
}
