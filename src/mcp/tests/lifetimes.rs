//! Requests that last long, are cancelled, or run out of time.

use serde_json::{Value, json};

use super::{Sent, Wire, answer, call, cancellation, request, text_result};
use crate::eval::Decision;
use crate::mcp::pending::MAX_OPEN_REQUESTS;

fn listen(id: usize) -> Value {
    request(id, "subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}))
}

/// Sends a line, and leaves the job that it starts undone.
fn stalled(wire: &mut Wire, from_client: bool, line: Value) -> u64 {
    let line = line.to_string().into_bytes();
    Sent::of(if from_client { wire.0.client_line(&line) } else { wire.0.server_line(&line) }).jobs[0]
}

#[test]
fn a_subscription_keeps_no_server_alive() {
    let mut wire = Wire::new("");
    assert_eq!(wire.client(listen(1)).only_to_server(), listen(1));
    wire.step(|proxy| proxy.client_closed()).assert_silent();
    assert!(!wire.0.needs_server());
    assert_eq!(wire.step(|proxy| proxy.end_subscriptions()).only_to_server(), cancellation(1));
    wire.step(|proxy| proxy.server_closed()).assert_silent();
}

#[test]
fn a_subscription_frees_its_slot_however_it_ends() {
    let mut wire = Wire::new("");
    for id in 0..3 * (MAX_OPEN_REQUESTS + 1) {
        wire.client(listen(id)).only_to_server();
        match id % 3 {
            0 => assert_eq!(wire.server(cancellation(id)).only_to_client(), cancellation(id)),
            1 => assert_eq!(wire.client(cancellation(id)).only_to_server(), cancellation(id)),
            _ => assert_eq!(wire.server(answer(id, json!({}))).only_to_client(), answer(id, json!({}))),
        }
    }
}

#[test]
fn a_server_cancels_its_own_request_and_not_the_call_with_that_id() {
    let mut wire = Wire::new("");
    wire.client(call(1, ""));
    wire.server(request(1, "roots/list", json!({})));
    wire.server(cancellation(1)).only_to_client();
    wire.step(|proxy| proxy.client_closed()).assert_silent();
    wire.server(answer(1, text_result("a"))).only_to_client();
}

#[test]
fn a_server_does_not_wait_for_a_client_that_has_ended() {
    let mut wire = Wire::new("");
    wire.server(request(1, "roots/list", json!({}))).only_to_client();
    assert_eq!(wire.step(|proxy| proxy.client_closed()).only_to_server()["error"]["code"], -32603);
    assert_eq!(wire.server(request(2, "roots/list", json!({}))).only_to_server()["id"], 2);
}

#[test]
fn a_cancelled_call_takes_its_lookup_along() {
    let mut wire = Wire::new(r#"when host == "mcp" then respond 1"#);
    let listing = wire.client(call(1, "")).only_to_server();
    assert_eq!(wire.client(cancellation(1)).only_to_server(), cancellation(listing["id"].clone()));
}

#[test]
fn a_late_decision_forwards_nothing_not_even_a_new_call_with_the_same_id() {
    for is_cancelled in [true, false] {
        let mut wire = Wire::new("");
        let job = stalled(&mut wire, true, call(1, "first"));
        if is_cancelled {
            wire.client(cancellation(1)).assert_silent();
        } else {
            assert_eq!(wire.step(|proxy| proxy.expired(job, "late")).refusal(), "policyc blocked this call: late");
        }
        let second = stalled(&mut wire, true, call(1, "second"));
        wire.step(|proxy| proxy.decided(job, Decision::default())).assert_silent();
        assert_eq!(wire.step(|proxy| proxy.decided(second, Decision::default())).only_to_server(), call(1, "second"));
    }
}

#[test]
fn a_result_that_is_not_reviewed_in_time_is_withheld() {
    let mut wire = Wire::new("");
    wire.client(call(1, ""));
    let job = stalled(&mut wire, false, answer(1, text_result("a")));
    wire.step(|proxy| proxy.server_closed()).assert_silent();
    assert!(wire.0.holds_output());
    assert_eq!(wire.step(|proxy| proxy.expired(job, "late")).refusal(), "policyc withheld this result: late");
    wire.step(|proxy| proxy.decided(job, Decision::default())).assert_silent();
}
