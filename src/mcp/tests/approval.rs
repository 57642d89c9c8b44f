use serde_json::{Value, json};

use super::{Wire, answer, call, standalone_call};
use crate::mcp::pending::MAX_TICKETS;

const POLICY: &str = r#"
    rule risky: when args.text starts_with "ask" then approve "it is risky"
    rule tainted: when args.text == "ask" and seen(args.text == "taint") then block "too late"
    rule once: when args.text == "ask once" and count(args.text == "ask once") > 1 then block
"#;

fn with_answer(mut call: Value, question: &Value, responses: Value) -> Value {
    call["params"]["requestState"] = question["result"]["requestState"].clone();
    call["params"]["inputResponses"] = responses;
    call
}

fn accepted(call: Value, question: &Value) -> Value {
    with_answer(call, question, json!({"policyc": {"action": "accept"}}))
}

#[test]
fn a_held_call_stalls_no_other_and_runs_once_accepted() {
    let mut wire = Wire::greeted(POLICY);
    let question = wire.client(call(1, "ask\u{1b}[2J\u{202e}")).only_to_client();
    assert_eq!(question["method"], "elicitation/create");
    assert_eq!(
        question["params"]["message"],
        "policyc needs approval for this call (rule risky): it is risky\nnote {\"text\":\"ask\\u001b[2J\\u{202e}\"}"
    );
    wire.client(call(2, "other")).only_to_server();
    wire.server(answer(2, json!({"content": []}))).only_to_client();

    let accept = answer(question["id"].clone(), json!({"action": "accept"}));
    assert_eq!(wire.client(&accept).only_to_server(), call(1, "ask\u{1b}[2J\u{202e}"));
    wire.client(&accept).assert_silent();
}

#[test]
fn anything_but_accept_blocks() {
    for reply in [json!({"action": "decline"}), json!({"action": "cancel"}), json!({}), json!(true)] {
        let mut wire = Wire::greeted(POLICY);
        let question = wire.client(call(1, "ask")).only_to_client();
        assert!(wire.client(answer(question["id"].clone(), reply.clone())).refusal().contains("declined"));

        let question = wire.client(standalone_call(2, "ask")).only_to_client();
        let again = with_answer(standalone_call(3, "ask"), &question, json!({"policyc": reply}));
        assert!(wire.client(again).refusal().contains("declined"));
    }
}

#[test]
fn the_server_can_neither_answer_a_held_call_nor_ask_in_our_name() {
    let mut wire = Wire::greeted(POLICY);
    let question = wire.client(call(1, "ask")).only_to_client();
    wire.server(answer(1, json!({"content": []}))).assert_silent();
    wire.server(answer(question["id"].clone(), json!({"action": "accept"}))).assert_silent();
    wire.server(&question).assert_silent();
}

#[test]
fn a_cancelled_call_is_dropped_with_its_question() {
    let mut wire = Wire::greeted(POLICY);
    let question = wire.client(call(1, "ask")).only_to_client();
    let cancel = |id| json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
    assert_eq!(wire.client(cancel(json!(1))).only_to_client(), cancel(question["id"].clone()));
    wire.client(answer(question["id"].clone(), json!({"action": "accept"}))).assert_silent();

    wire.client(call(2, "other"));
    assert_eq!(wire.client(cancel(json!(2))).only_to_server(), cancel(json!(2)));
    wire.server(answer(2, json!({"content": []}))).assert_silent();
}

#[test]
fn an_approval_does_not_outrank_a_block_that_arose_meanwhile() {
    let mut wire = Wire::greeted(POLICY);
    let question = wire.client(call(1, "ask")).only_to_client();
    wire.client(call(2, "taint")).only_to_server();
    assert!(wire.client(answer(question["id"].clone(), json!({"action": "accept"}))).refusal().contains("too late"));
}

#[test]
fn our_state_is_removed_used_once_and_bound_to_the_call() {
    let mut wire = Wire::new(POLICY);
    let question = wire.client(standalone_call(1, "ask")).only_to_client();
    assert_eq!(question["result"]["inputRequests"]["policyc"]["method"], "elicitation/create");
    let forwarded = wire.client(accepted(standalone_call(2, "ask"), &question)).only_to_server();
    assert_eq!(forwarded, standalone_call(2, "ask"));

    let second = wire.client(accepted(standalone_call(3, "ask"), &question)).only_to_client();
    assert_eq!(second["result"]["resultType"], "input_required");
    let third = wire.client(accepted(standalone_call(4, "ask for more"), &second)).only_to_client();
    assert_eq!(third["result"]["resultType"], "input_required");
}

#[test]
fn an_approval_lasts_through_the_servers_own_rounds_and_counts_once() {
    let mut wire = Wire::new(POLICY);
    let question = wire.client(standalone_call(1, "ask once")).only_to_client();
    wire.client(accepted(standalone_call(2, "ask once"), &question)).only_to_server();
    let requests = json!({"who": {"method": "elicitation/create"}});
    let round =
        json!({"resultType": "input_required", "inputRequests": requests, "requestState": "a:b", "content": []});
    let question = wire.server(answer(2, round)).only_to_client();
    assert_eq!(question["result"]["inputRequests"], requests);
    assert_eq!(question["result"].get("content"), None);

    let responses = json!({"who": {"action": "accept"}});
    let forwarded = wire.client(with_answer(standalone_call(3, "ask once"), &question, responses.clone()));
    let params = &forwarded.only_to_server()["params"];
    assert_eq!((&params["requestState"], &params["inputResponses"]), (&json!("a:b"), &responses));
}

#[test]
fn abandoned_questions_make_room_and_their_calls_are_asked_about_again() {
    let mut wire = Wire::new(r#"when host == "mcp" then approve"#);
    let questions: Vec<_> = (0..=MAX_TICKETS).map(|_| wire.client(standalone_call(1, "")).only_to_client()).collect();
    wire.client(accepted(standalone_call(2, ""), &questions[1])).only_to_server();
    wire.client(accepted(standalone_call(3, ""), &questions[0])).only_to_client();
}
