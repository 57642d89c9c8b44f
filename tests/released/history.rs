//! Stored totals carry on.

use std::fs;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::with_state;

fn call(session: &str, tool: &str, args: Value) -> Value {
    json!({
        "session": session, "tool": tool, "args": args, "time": "2025-01-01T12:30:00Z",
        "cwd": "/home/dev/project", "project": "/home/dev/project", "env": {"HOME": "/home/dev"},
    })
}

fn with(mut call: Value, key: &str, value: Value) -> Value {
    call[key] = value;
    call
}

fn verdicts(sandbox: &Sandbox, calls: &[Value]) -> String {
    let decisions = sandbox.eval(&["-p", "main.policy", "--state", "state"], calls);
    assert!(decisions.iter().all(|it| it["error"].is_null() && it["unsure"].is_null()), "{decisions:?}");
    decisions.iter().map(|it| it["decision"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// The verdicts must be the same with the stored index and without it, and others with no history.
#[track_caller]
fn assert_carries_on(calls: &[Value], expected: &str) {
    assert_eq!(verdicts(&with_state(), calls), expected);

    let sandbox = with_state();
    let folders = fs::read_dir(sandbox.path().join("state/history")).unwrap().map(|it| it.unwrap().path());
    for folder in folders.filter(|it| it.is_dir()) {
        ["index", "head"].iter().for_each(|name| fs::remove_file(folder.join(name)).unwrap());
    }
    assert_eq!(verdicts(&sandbox, calls), expected, "from `calls` alone");

    fs::remove_dir_all(sandbox.path().join("state")).unwrap();
    assert_ne!(verdicts(&sandbox, calls), expected, "with no history");
}

#[test]
fn a_sum_holds_a_retry_once_and_no_blocked_call() {
    let pay = |amount: f64| call("pay", "pay", json!({"amount": amount}));
    assert_carries_on(&[pay(30.0), pay(29.5), pay(0.5)], "block allow block");
}

#[test]
fn a_stored_call_can_be_retried() {
    let first = call("pay", "pay", json!({"amount": 60}));
    assert_carries_on(&[first.clone(), with(first, "id", json!("first"))], "block allow");
}

#[test]
fn stored_calls_leave_their_window_on_time() {
    let ping = |time: &str| with(call("ping", "ping", json!({})), "time", json!(time));
    assert_carries_on(&[ping("2025-01-01T13:00:04Z"), ping("2025-01-01T13:00:05Z")], "block allow");
}

#[test]
fn a_read_stays_seen() {
    assert_carries_on(&[call("leak", "send", json!({})), call("pay", "send", json!({}))], "block allow");
}

#[test]
fn results_and_since_keep_their_order() {
    let calls = ["passed", "edited", "running"].map(|session| call(session, "ship", json!({})));
    assert_carries_on(&calls, "allow block block");
}

#[test]
fn a_result_finds_its_stored_call() {
    let ship = call("running", "ship", json!({}));
    let pytest = with(call("running", "terminal", json!({"command": "pytest"})), "id", json!("run"));
    let sandbox = with_state();
    let policy = r#"when tool == "ship" and count(program == "pytest") == 1 and seen(succeeded) then block"#;
    sandbox.write("main.policy", policy);
    let calls = [ship.clone(), with(pytest, "result", json!({"exit_code": 0})), ship];
    assert_eq!(verdicts(&sandbox, &calls), "allow allow block");
}

#[test]
fn chance_goes_on_from_the_stored_call_number() {
    assert_carries_on(
        &vec![call("dice", "roll", json!({})); 10],
        "fail fail fail fail allow allow allow allow fail fail",
    );
}

#[test]
fn the_fleets_totals_reach_a_new_session_today() {
    let today = |tool, args| json!({"session": "new", "tool": tool, "args": args});
    let restart = today("restart", json!({}));
    let calls =
        [restart.clone(), restart, today("refund", json!({"amount": 6})), today("refund", json!({"amount": 5}))];
    assert_carries_on(&calls, "allow block block allow");
}

#[test]
fn a_new_condition_is_worked_out_from_the_stored_calls() {
    let sandbox = with_state();
    let policy = r#"when count(args.amount == 10.5) == 1 then block
        when tool == "ask" and sum(args.amount where args.amount > 20 and tool == "refund" within 36500d across fleet) == 25
        then approve"#;
    sandbox.write("main.policy", policy);
    let calls = [call("pay", "other", json!({})), call("ping", "other", json!({})), call("new", "ask", json!({}))];
    assert_eq!(verdicts(&sandbox, &calls), "block allow approve");
}
