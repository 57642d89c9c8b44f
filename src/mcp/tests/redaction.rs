//! The server's text outside the results of calls.

use serde_json::{Value, json};

use super::{Wire, answer, call, notification, request};

const POLICY: &str = "after tool then redact /hunter2/";

/// `SECRET` must be masked, and the same word must stay where it is written as `KEPT`.
fn check(wire: &mut Wire, message: Value) {
    let with = |secret| message.to_string().replace("SECRET", secret).replace("KEPT", "hunter2");
    assert_eq!(wire.server(with("hunter2")).only_to_client().to_string(), with("[redacted]"));
}

#[test]
fn results_and_errors_of_every_method() {
    let schema =
        json!({"properties": {"KEPT": {"default": "SECRET"}, "type": {"title": "SECRET"}}, "required": ["KEPT"]});
    let messages = json!([
        {"role": "user", "content": {"type": "text", "text": "a SECRET"}},
        {"role": "user", "content": {"type": "resource", "resource": {"uri": "a://SECRET", "text": "SECRET"}}},
        {"role": "user", "content": {"type": "image", "data": "KEPT"}},
    ]);
    for (method, result) in [
        ("initialize", json!({"instructions": "SECRET", "serverInfo": {"title": "SECRET"}})),
        ("server/discover", json!({"instructions": "SECRET"})),
        ("tools/list", json!({"tools": [{"name": "KEPT", "description": "SECRET", "inputSchema": schema}]})),
        ("prompts/list", json!({"prompts": [{"name": "KEPT", "title": "SECRET"}], "nextCursor": "KEPT"})),
        ("prompts/get", json!({"description": "SECRET", "messages": messages})),
        ("prompts/get", json!({"requestState": "KEPT", "inputRequests": {"KEPT": {"params": {"message": "SECRET"}}}})),
        ("resources/list", json!({"resources": [{"uri": "db://a:SECRET@b", "name": "SECRET"}], "nextCursor": ""})),
        ("resources/templates/list", json!({"resourceTemplates": [{"uriTemplate": "a://{b}", "name": "SECRET"}]})),
        ("completion/complete", json!({"completion": {"values": ["SECRET", "b"]}})),
        ("acme/own", json!({"anything": [{"at": "SECRET"}], "_meta": {"id": "SECRET"}})),
    ] {
        let mut wire = Wire::new(POLICY);
        wire.client(request(1, method, json!({})));
        check(&mut wire, answer(1, result));
        wire.client(request(2, method, json!({})));
        check(
            &mut wire,
            json!({"jsonrpc": "2.0", "id": 2, "error": {"message": "SECRET", "data": {"name": "SECRET"}}}),
        );
    }
}

#[test]
fn notifications_and_the_servers_own_requests() {
    let sampling = json!({"systemPrompt": "SECRET", "messages": [{"content": {"type": "text", "text": "SECRET"}}]});
    for message in [
        notification("notifications/progress", json!({"progressToken": "KEPT", "progress": 1, "message": "SECRET"})),
        notification("notifications/message", json!({"level": "info", "data": {"SECRET": {"type": "SECRET"}}})),
        notification("notifications/cancelled", json!({"requestId": "KEPT", "reason": "SECRET"})),
        request("KEPT", "sampling/createMessage", sampling),
        request(1, "elicitation/create", json!({"message": "SECRET", "_meta": {"progressToken": "KEPT"}})),
    ] {
        check(&mut Wire::new(POLICY), message);
    }
}

#[test]
fn a_calls_questions_and_the_meta_of_its_result() {
    let mut wire = Wire::new(r#"after tool == "mcp__my_demo__note" then redact /hunter2/"#);
    wire.client(call(1, ""));
    let block = json!({"type": "text", "text": "SECRET", "_meta": {"a": "SECRET"}});
    check(&mut wire, answer(1, json!({"content": [block], "_meta": {"a": ["SECRET"]}})));
    wire.client(call(2, ""));
    let round = json!({"resultType": "input_required", "inputRequests": {"q": {"params": {"message": "hunter2"}}}});
    let question = wire.server(answer(2, round)).only_to_client();
    assert_eq!(question["result"]["inputRequests"]["q"]["params"]["message"], "[redacted]");
}

#[test]
fn a_rule_for_one_tool_covers_what_the_server_says_while_that_runs() {
    let mut wire = Wire::new(r#"after tool == "mcp__my_demo__note" then redact /hunter2/"#);
    let log = |word| notification("notifications/message", json!({"data": word}));
    let progress =
        |token, word| notification("notifications/progress", json!({"progressToken": token, "message": word}));
    check(&mut wire, log("KEPT"));
    let mut call = call(1, "");
    call["params"]["_meta"] = json!({"progressToken": 5});
    wire.client(call);
    for message in [log("SECRET"), progress(5, "SECRET"), progress(6, "KEPT")] {
        check(&mut wire, message);
    }
}

#[test]
fn only_redact_applies_and_an_unknown_total_does_not_lift_it() {
    let mut wire = Wire::new(
        r#"default block
        after host == "mcp" then block
        after host == "mcp" then set result = "other"
        after seen(tool == "login") then redact /hunter2/"#,
    );
    wire.client(request(1, "prompts/get", json!({"name": "a"}))).only_to_server();
    check(&mut wire, answer(1, json!({"description": "a SECRET"})));
}
