use serde_json::{Value, json};

use super::{Wire, answer, call, cancellation, notification, request, text_result};
use crate::mcp::pending::MAX_OPEN_REQUESTS;

fn wire() -> Wire {
    let policy = r#"
        when args.text == "no" then block
        when args.text == "ask" then approve
        after host == "mcp" then redact /hunter2/
    "#;
    Wire::greeted_in("2025-03-26", policy)
}

fn ids(batch: &Value) -> Value {
    batch.as_array().unwrap().iter().map(|member| member["id"].clone()).collect()
}

#[test]
fn each_member_of_a_clients_batch_is_decided_and_all_are_answered_together() {
    let mut wire = wire();
    let (ping, changed) = (request(3, "ping", json!({})), notification("notifications/roots/list_changed", json!({})));
    let idless = notification("tools/call", json!({"name": "note"}));
    let sent =
        wire.client(json!([call(1, "yes"), call(2, "no"), ping, changed, idless, 5, [call(4, "a")], call(1, "b")]));
    assert_eq!((sent.client, sent.server), (vec![], vec![call(1, "yes"), ping, changed]));
    wire.server(answer(3, json!({}))).assert_silent();
    let answers = wire.server(answer(1, text_result("hunter2"))).only_to_client();
    assert_eq!(ids(&answers), json!([null, null, 1, 2, 3, 1]));
    assert_eq!((&answers[3]["result"]["isError"], &answers[2]["error"]["code"]), (&json!(true), &json!(-32600)));
    assert_eq!(answers[5], answer(1, text_result("[redacted]")));
}

#[test]
fn a_batch_waits_for_a_person_and_not_for_a_cancelled_member() {
    let mut wire = wire();
    let question = wire.client(json!([call(1, "ask"), call(2, "yes"), call(3, "no")])).client.remove(0);
    let accept = answer(question["id"].clone(), json!({"action": "accept"}));
    assert_eq!(wire.client(json!([accept])).only_to_server(), call(1, "ask"));
    wire.server(answer(1, text_result("a"))).assert_silent();
    assert_eq!(ids(&wire.client(cancellation(2)).client[0]), json!([3, 1]));
}

#[test]
fn a_batch_is_answered_when_the_server_ends() {
    let mut wire = wire();
    wire.client(json!([call(1, "no"), call(2, "yes")]));
    assert_eq!(ids(&wire.step(|proxy| proxy.server_closed()).only_to_client()), json!([1, 2]));
}

#[test]
fn each_member_of_a_servers_batch_is_redacted_and_its_requests_are_answered_together() {
    let mut wire = wire();
    wire.client(call(1, "yes"));
    let log = |word| notification("notifications/message", json!({"level": "info", "data": word}));
    let [roots, ping] = [(1, "roots/list"), (2, "ping")].map(|(id, method)| request(id, method, json!({})));
    let unreadable = json!({"id": 3, "method": 4});
    let unasked = answer(9, text_result("hunter2"));
    let sent =
        wire.server(json!([log("hunter2"), roots, answer(1, text_result("hunter2")), unasked, ping, unreadable]));
    assert_eq!(sent.client, [log("[redacted]"), roots, answer(1, text_result("[redacted]")), ping]);
    assert!(sent.server.is_empty());
    wire.client(answer(2, json!({}))).assert_silent();
    assert_eq!(ids(&wire.client(answer(1, json!({"roots": []}))).only_to_server()), json!([3, 2, 1]));
}

#[test]
fn a_servers_batch_that_is_no_json_fails_the_calls_that_it_answers() {
    let mut wire = wire();
    (1..=3).for_each(|id| drop(wire.client(call(id, "yes"))));
    wire.server("[INFO] started").assert_silent();
    let sent = wire.server(r#"[{"id":1,"result":{"n":NaN}},{"id":2,"result":{}}]"#);
    assert_eq!(ids(&sent.client.into()), json!([1, 2]));
    assert!(wire.server(r#"[{"id":3,"result":{"a":1,"a":2}}]"#).error().contains("duplicate key"));
}

#[test]
fn nobody_waits_for_a_member_of_a_refused_batch() {
    let mut other_version = Wire::greeted("");
    other_version.server(request(7, "roots/list", json!({})));
    let sent = other_version.client(json!([call(1, "yes"), answer(7, json!({"roots": []}))]));
    assert_eq!((ids(&sent.client[0]), &sent.server[0]["error"]["code"]), (json!([1]), &json!(-32600)));

    let large: Value = (0..=MAX_OPEN_REQUESTS).map(|id| call(id, "yes")).collect();
    assert_eq!(ids(&wire().client(&large).only_to_client()), ids(&large));
}
