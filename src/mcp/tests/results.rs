use serde_json::{Value, json};

use super::{Wire, answer, call, standalone_call};

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// What the client gets of a result under one `after` effect.
fn after(effect: &str, result: Value) -> Value {
    let mut wire = Wire::new(&format!(r#"rule r: after host == "mcp" then {effect}"#));
    wire.client(call(1, "")).only_to_server();
    wire.server(answer(1, result)).only_to_client()["result"].take()
}

fn canned(response: &str, schema: Value) -> Value {
    let mut wire = Wire::new(&format!(r#"when host == "mcp" then respond {response}"#));
    let listing = wire.client(call(1, "")).only_to_server();
    let tools = json!({"tools": [{"name": "note", "outputSchema": schema}]});
    wire.server(answer(listing["id"].clone(), tools)).only_to_client()["result"].take()
}

#[test]
fn redaction_reaches_every_text_and_leaves_the_structure_and_images() {
    let result = |secret: &str| {
        json!({
            "content": [
                text(&format!("a {secret}")),
                text(&format!("b {secret}")),
                {"type": "resource", "resource": {"uri": "file:///a", "text": secret}},
                {"type": "resource_link", "uri": format!("https://a/{secret}"), "name": secret},
                {"type": "image", "data": "text", "mimeType": "image/png"},
            ],
            "structuredContent": {"content": format!("a {secret}")},
        })
    };
    assert_eq!(after("redact /text/", result("text")), result("[redacted]"));
    assert_eq!(after("redact /other/", result("text")), result("text"));
}

#[test]
fn a_removed_member_leaves_the_text_copy_too() {
    let result = json!({
        "content": [text("{\n  \"token\": \"t\",\n  \"city\": \"Oslo\"\n}")],
        "structuredContent": {"city": "Oslo", "token": "t"},
    });
    let expected = json!({"content": [text(r#"{"city":"Oslo"}"#)], "structuredContent": {"city": "Oslo"}});
    assert_eq!(after("remove result.token", result), expected);

    let items = json!({"content": [text(r#"{"a": 1}"#), text("b")], "structuredContent": {"result": [{"a": 1}, "b"]}});
    assert_eq!(after("remove result.result[0].a", items)["content"], json!([text("{}"), text("b")]));
}

#[test]
fn rules_reach_into_a_text_that_is_json() {
    let result = after("set result.n = 2", json!({"content": [text(r#"{"n": 1}"#)]}));
    let inner: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(inner, json!({"n": 2}));
}

#[test]
fn a_result_of_another_shape_replaces_all_content() {
    let result = json!({"content": [text("old"), text("older")], "structuredContent": {"result": "old"}});
    assert_eq!(
        after(r#"set result = "new""#, result),
        json!({"content": [text("new")], "structuredContent": {"result": "new"}})
    );
}

#[test]
fn a_withheld_result_keeps_nothing() {
    let result = after(r#"block "private""#, json!({"content": [text("a")], "structuredContent": {"a": "a"}}));
    let refusal = text("policyc withheld this result (rule r): private");
    assert_eq!(result, json!({"content": [refusal], "isError": true, "resultType": "complete"}));
}

#[test]
fn errors_meet_the_after_rules_as_failures() {
    let mut wire = Wire::new("after not succeeded then redact /hunter2/");
    let error = |secret| json!({"code": -32000, "message": secret, "data": [secret]});
    wire.client(call(1, ""));
    assert_eq!(wire.server(json!({"id": 1, "error": error("hunter2")})).only_to_client()["error"], error("[redacted]"));
    for (is_error, expected) in [(true, "[redacted]"), (false, "hunter2")] {
        wire.client(call(2, ""));
        let reply = wire.server(answer(2, json!({"content": [text("hunter2")], "isError": is_error}))).only_to_client();
        assert_eq!(reply["result"]["content"], json!([text(expected)]));
    }
}

#[test]
fn warnings_go_to_the_log() {
    let sent = Wire::new(r#"rule w: when host == "mcp" then warn "mind""#).client(call(1, ""));
    assert_eq!(sent.notes, ["warning of rule w: mind"]);
    sent.only_to_server();
}

#[test]
fn a_canned_response_is_fitted_to_the_output_schema() {
    let schema = json!({"type": "object", "properties": {"content": {"type": "string"}}, "required": ["content"]});
    assert_eq!(canned(r#""hi""#, Value::Null), json!({"content": [text("hi")], "resultType": "complete"}));
    assert_eq!(canned(r#""hi""#, schema.clone())["structuredContent"], json!({"content": "hi"}));
    assert_eq!(canned(r#"{"content": "hi"}"#, schema.clone())["structuredContent"], json!({"content": "hi"}));
    assert_eq!(canned(r#"{"a": 1}"#, schema)["structuredContent"], json!({"content": r#"{"a":1}"#}));

    let misfit = canned(r#"{"a": 1}"#, json!({"properties": {"a": {}, "b": {}}, "required": ["a", "b"]}));
    assert_eq!(misfit["isError"], true);
    assert!(misfit["content"][0]["text"].as_str().unwrap().contains("does not fit"));
}

#[test]
fn the_schema_is_looked_up_page_by_page_in_the_calls_era() {
    let mut wire = Wire::new(r#"when host == "mcp" then respond 5"#);
    let call = standalone_call(1, "");
    let first = wire.client(&call).only_to_server();
    assert_eq!((&first["method"], &first["params"]["_meta"]), (&json!("tools/list"), &call["params"]["_meta"]));
    let second = wire.server(answer(first["id"].clone(), json!({"tools": [], "nextCursor": "c"}))).only_to_server();
    assert_eq!(second["params"]["cursor"], "c");
    let tool =
        json!({"name": "note", "outputSchema": {"type": "object", "properties": {"result": {"type": "integer"}}}});
    let reply = wire.server(answer(second["id"].clone(), json!({"tools": [tool]}))).only_to_client();
    assert_eq!((&reply["id"], &reply["result"]["structuredContent"]), (&json!(1), &json!({"result": 5})));
}

#[test]
fn redaction_reaches_members_that_the_protocol_does_not_name() {
    assert_eq!(after("redact /secret/", json!({"toolResult": "a secret"})), json!({"toolResult": "a [redacted]"}));
    let result = |word: &str| json!({"content": [text(word)], "extra": {"note": word}});
    assert_eq!(after("redact /secret/", result("secret")), result("[redacted]"));
}

#[test]
fn a_careless_servers_result_is_mended_or_answered() {
    let reply = |result: &str| {
        let mut wire = Wire::new("");
        wire.client(call(1, "")).only_to_server();
        wire.server(format!(r#"{{"result":{result},"id":1}}"#)).only_to_client()
    };
    assert_eq!(reply(r#"{"content":[{"type":"text","text":"a\ud83d"}]}"#)["result"]["content"][0], text("a\u{FFFD}"));
    for result in [r#"{"n":NaN}"#, r#"{"n":-Infinity}"#, "{\"n\":\"a\tb\"}"] {
        assert_eq!(reply(result)["error"]["code"], -32603, "{result}");
    }
}

#[test]
fn a_lookup_follows_an_empty_cursor_and_fails_on_endless_ones() {
    let mut wire = Wire::new(r#"when host == "mcp" then respond 5"#);
    let mut sent = wire.client(call(1, ""));
    for _ in 0..1000 {
        let listing = sent.only_to_server();
        sent = wire.server(answer(listing["id"].clone(), json!({"tools": [], "nextCursor": ""})));
    }
    assert!(sent.refusal().ends_with("more than 1000 pages"));
}
