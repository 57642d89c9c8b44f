use serde_json::{Value, json};

use super::{Sent, Wire, answer, call, request, standalone_call};
use crate::mcp::message::CAPABILITIES_KEY;
use crate::mcp::pending::MAX_OPEN_REQUESTS;
use crate::model::MAX_CALL_BYTES;

const POLICY: &str = r#"rule no: when tool == "mcp__my_demo__note" and args.text == "no" then block "not that""#;

#[test]
fn calls_are_decided_from_the_first_line() {
    let mut wire = Wire::new(POLICY);
    assert_eq!(wire.client(call(1, "no")).refusal(), "policyc blocked this call (rule no): not that");
    assert_eq!(wire.client(call(2, "yes")).only_to_server(), call(2, "yes"));
}

#[test]
fn rules_see_the_host_and_its_own_name_for_the_tool() {
    let mut wire = Wire::new(r#"when host == "mcp" and host_tool == "note" then fail "down""#);
    assert_eq!(wire.client(call(1, "")).refusal(), "down");
}

#[test]
fn ids_and_numbers_are_kept_exactly() {
    let mut wire = Wire::new(POLICY);
    let line =
        r#"{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"a","arguments":{"n":1.10}}}"#;
    assert_eq!(wire.client(line).only_to_server().to_string(), line);
    assert_eq!(wire.client(call("9007199254740993", "no")).only_to_client()["id"], "9007199254740993");
}

#[test]
fn a_line_that_cannot_be_evaluated_is_answered_and_not_forwarded() {
    let cases = [
        (r#"{"id":1,"method":"tools/call","params":{"name":"note","arguments":{"text":"a","text":"no"}}}"#, json!(1)),
        (r#"{"id":1,"method":"tools/call","params":{"name":"note","arguments":{"text":"\ud83d"}}}"#, json!(1)),
        (r#"{"id":1,"method":"tools/call","params":{"name":"note","arguments":"{\"text\":\"no\"}"}}"#, json!(1)),
        (r#"{"id":1,"method":"tools/call","params":{"name":["note"]}}"#, json!(1)),
        (r#"{"id":1,"method":"tools/call","params":["note"]}"#, json!(1)),
        (r#"{"id":1,"method":"tools/call","params":{"name":"note","task":{}}}"#, json!(1)),
        (r#"{"id":1,"method":"ping","method":"tools/call"}"#, Value::Null),
        (r#"{"id":null,"method":"tools/call","params":{"name":"note"}}"#, Value::Null),
        (r#"{"id":1.5,"method":"tools/call","params":{"name":"note"}}"#, Value::Null),
        (r#"{"id":1,"method":"ping"}{"id":2,"method":"tools/call"}"#, Value::Null),
        ("hello", Value::Null),
        ("[]", Value::Null),
    ];
    for (line, id) in cases {
        let reply = Wire::new(POLICY).client(line).only_to_client();
        assert!(reply["error"]["message"].as_str().unwrap().starts_with("policyc: "), "{line}");
        assert_eq!(reply["id"], id, "{line}");
    }
}

#[test]
fn a_batch_is_refused_request_by_request() {
    let batch = json!([call(1, "yes"), {"method": "notifications/initialized"}, call("b", "no")]);
    let replies = Wire::new(POLICY).client(batch).only_to_client();
    let ids: Vec<_> = replies.as_array().unwrap().iter().map(|it| (&it["id"], &it["error"]["code"])).collect();
    assert_eq!(ids, [(&json!(1), &json!(-32600)), (&json!("b"), &json!(-32600))]);
}

#[test]
fn a_call_without_an_id_and_blank_lines_are_dropped() {
    let mut wire = Wire::new(POLICY);
    wire.client(json!({"method": "tools/call", "params": {"name": "note"}})).assert_silent();
    wire.client(" \r").assert_silent();
    wire.client(format!("\u{FEFF}{}\r", call(1, "yes"))).only_to_server();
}

#[test]
fn members_that_were_not_evaluated_are_not_forwarded() {
    let mut wire = Wire::new(POLICY);
    let mut odd = call(1, "yes");
    odd["Params"] = json!({"name": "other"});
    odd["params"]["Arguments"] = json!({"text": "no"});
    assert_eq!(wire.client(odd).only_to_server(), call(1, "yes"));

    let mut odd = call(2, "no");
    odd["method"] = json!("Tools/Call ");
    wire.client(odd).refusal();
}

#[test]
fn tasks_are_not_offered_in_either_era() {
    let mut wire = Wire::new(POLICY);
    wire.client(json!({"id": 1, "method": "initialize", "params": {}}));
    let greeting = wire.server(answer(1, json!({"capabilities": {"tools": {}, "tasks": {}}}))).only_to_client();
    assert_eq!(greeting["result"]["capabilities"], json!({"tools": {}}));

    let mut call = standalone_call(2, "yes");
    call["params"]["_meta"][CAPABILITIES_KEY]["extensions"] = json!({"io.modelcontextprotocol/tasks": {}, "a": {}});
    let forwarded = wire.client(call).only_to_server();
    assert_eq!(forwarded["params"]["_meta"][CAPABILITIES_KEY]["extensions"], json!({"a": {}}));
    assert!(wire.server(answer(2, json!({"resultType": "task"}))).refusal().contains("not a complete tool result"));
}

#[test]
fn each_direction_has_its_own_ids() {
    let mut wire = Wire::new(POLICY);
    wire.client(call(1, "yes"));
    let roots = json!({"jsonrpc": "2.0", "id": 1, "method": "roots/list"});
    assert_eq!(wire.server(&roots).only_to_client(), roots);
    assert_eq!(wire.client(answer(1, json!({"roots": []}))).only_to_server(), answer(1, json!({"roots": []})));
    assert_eq!(wire.server(answer(1, json!({"content": []}))).only_to_client(), answer(1, json!({"content": []})));
}

#[test]
fn a_result_passes_only_as_the_answer_to_its_own_call() {
    let mut wire = Wire::new(POLICY);
    wire.client(call(1, "yes"));
    assert_eq!(wire.client(json!({"id": 1, "method": "ping"})).only_to_client()["error"]["code"], -32600);
    wire.server(answer("1", json!({}))).assert_silent();
    wire.server(answer(1, json!({}))).only_to_client();
    wire.server(answer(1, json!({}))).assert_silent();
}

#[test]
fn an_unreadable_result_fails_its_call_and_noise_is_logged() {
    let mut wire = Wire::new(POLICY);
    wire.client(call(1, "yes"));
    let noise = wire.server("Server listening on stdio");
    assert_eq!(noise.notes.len(), 1);
    noise.assert_silent();
    let reply = wire.server(r#"{"result":{"a":1,"a":2},"id":1}"#).only_to_client();
    assert_eq!(reply["id"], 1);
    assert!(reply["error"]["message"].as_str().unwrap().contains("duplicate key"));
}

#[test]
fn a_line_at_the_size_limit_is_refused_on_both_sides() {
    let mut wire = Wire::new(POLICY);
    wire.client(call(1, "yes"));
    let line = " ".repeat(MAX_CALL_BYTES);
    for (reply, id) in [(wire.client(&line), Value::Null), (wire.server(&line), json!(1))] {
        let reply = reply.only_to_client();
        assert_eq!(reply["id"], id);
        assert!(reply["error"]["message"].as_str().unwrap().contains("32 MiB"));
    }
}

#[test]
fn open_requests_are_bounded_and_all_fail_when_the_server_ends() {
    let mut wire = Wire::new(POLICY);
    for id in 0..MAX_OPEN_REQUESTS {
        wire.client(call(id, "yes")).only_to_server();
    }
    assert_eq!(wire.client(call("more", "yes")).only_to_client()["error"]["code"], -32600);
    wire.server(answer(0, json!({})));
    wire.client(call("more", "yes")).only_to_server();
    assert_eq!(Sent::of(wire.0.server_closed()).client.len(), MAX_OPEN_REQUESTS);
    assert!(!wire.0.needs_server());
}

#[test]
fn a_reused_id_is_a_new_call_for_history() {
    let mut wire = Wire::new(r#"when count(host == "mcp") > 1 then block "once""#);
    wire.client(call(1, "a")).only_to_server();
    wire.server(answer(1, json!({"content": []})));
    assert!(wire.client(call(1, "a")).refusal().contains("once"));
}

#[test]
fn tasks_are_hidden_wherever_capabilities_are_named() {
    let all = json!({"tasks": {}, "extensions": {"io.modelcontextprotocol/tasks": {}}, "experimental": {"tasks": {}, "a": {}}});
    let rest = json!({"extensions": {}, "experimental": {"a": {}}});
    let mut wire = Wire::new(POLICY);
    let greet = |capabilities| request(0, "initialize", json!({"capabilities": capabilities}));
    assert_eq!(wire.client(greet(&all)).only_to_server(), greet(&rest));
    for (id, method) in [(1, "server/discover"), (2, "tools/list"), (3, "prompts/get")] {
        let with = |capabilities| request(id, method, json!({"_meta": {CAPABILITIES_KEY: capabilities}}));
        assert_eq!(wire.client(with(&all)).only_to_server(), with(&rest));
    }
    for id in [0, 1] {
        let with = |capabilities| answer(id, json!({"capabilities": capabilities}));
        assert_eq!(wire.server(with(&all)).only_to_client(), with(&rest));
    }
    let tools = |execution| answer(2, json!({"tools": [{"name": "a", "execution": execution}]}));
    assert_eq!(wire.server(tools(json!({"taskSupport": "required"}))).only_to_client(), tools(json!({})));
    assert!(wire.client(request(4, "tasks/result", json!({"taskId": "a"}))).error().contains("not available"));
}
