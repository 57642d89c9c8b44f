//! `across fleet` without a working server. tests/fleet/run has the tests with one.

use std::io::ErrorKind;
use std::net::TcpListener;

use super::*;

const THREE_AN_HOUR: &str = r#"when tool == "pay" and count(tool == "pay" within 1h across fleet) > 3 then block"#;

#[test]
fn sessions_of_one_machine_share_a_limit() {
    let sandbox = with_policy(THREE_AN_HOUR);
    let decisions = at_once(16, |number| enforce(&sandbox, &[pay(json!({"session": number.to_string(), "id": 1}))]));
    assert_eq!(verdicts(&decisions.concat()).matches("allow").count(), 3);

    let calls = ["a", "a", "b", "c", "d"].map(|session| pay(json!({"session": session, "id": 1})));
    assert_eq!(decided(THREE_AN_HOUR, &calls), "allow allow allow allow block");
}

/// A server that takes connections and never answers.
fn with_silent_server(config: &str) -> (Sandbox, TcpListener) {
    let (sandbox, listener) = (with_policy(THREE_AN_HOUR), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("redis://:hunter2@{}", listener.local_addr().unwrap());
    sandbox.write(config, format!("[fleet]\nurl = \"{url}\"\ntimeout_ms = 100"));
    listener.set_nonblocking(true).unwrap();
    (sandbox, listener)
}

#[test]
fn a_silent_server_stops_only_the_calls_that_depend_on_it() {
    let (sandbox, listener) = with_silent_server(".config/policyc/config.toml");
    assert!(is_let_through(&hook(&sandbox, "other", "1")));
    assert_eq!(verdicts(&sandbox.eval(&["-p", POLICY], &[pay(json!({}))])), "allow");
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    let run = hook(&sandbox, "pay", "2");
    assert!(!is_let_through(&run) && run.stdout.contains("no answer within 100 ms"), "{run:?}");
    assert!(!format!("{run:?} {:?}", records(&sandbox)).contains("hunter2"));

    sandbox.write(POLICY, format!("shadow rule trial: {THREE_AN_HOUR}"));
    let run = hook(&sandbox, "pay", "3");
    assert!(is_let_through(&run) && run.stderr.contains("no answer within 100 ms"), "{run:?}");
}

#[test]
fn the_fleets_log_holds_only_the_calls_that_count_there() {
    let sandbox = with_policy(THREE_AN_HOUR);
    let fleet = sandbox.path().join(STATE).join("history/fleet");
    enforce(&sandbox, &[call("other", json!({"id": 1})), call("other", json!({"id": 1, "result": 0}))]);
    assert!(!fleet.exists());
    assert_eq!(verdicts(&enforce(&sandbox, &vec![pay(json!({})); 5])), "allow allow allow block block");
    assert_eq!(std::fs::read_to_string(fleet.join("calls")).unwrap().lines().count(), 1 + 3);
}

#[test]
fn retries_and_results_count_across_a_fleet_as_in_a_session() {
    let (first, done) = (pay(json!({"id": 1})), pay(json!({"id": 1, "result": 0})));
    let calls = [&first, &done, &first, &first, &done, &first, &done, &first].map(Value::clone);
    assert_eq!(decided(THREE_AN_HOUR, &calls), "allow ".repeat(7) + "block");

    let policy = r#"when tool == "push" and seen(context.team == "a" and succeeded within 1h across fleet) then block"#;
    let push = call("push", json!({"session": "other"}));
    let calls = [pay(json!({"id": 1, "context": {"team": "a"}})), push.clone(), done, push];
    assert_eq!(decided(policy, &calls), "allow allow allow block");
}

#[test]
fn a_narrower_condition_keeps_the_fleets_total() {
    let sandbox = with_policy(THREE_AN_HOUR);
    enforce(&sandbox, &[pay(json!({"id": 1})), pay(json!({"id": 1, "result": 0})), pay(json!({"id": 2}))]);
    sandbox.write(POLICY, r#"when count(tool == "pay" and succeeded within 1h across fleet) == 1 then approve"#);
    assert_eq!(verdicts(&enforce(&sandbox, &[call("other", json!({}))])), "approve");
}

#[test]
fn a_call_that_its_session_cannot_record_spends_nothing() {
    let sandbox = with_policy(THREE_AN_HOUR);
    enforce(&sandbox, &vec![call("other", json!({"session": "s"})); 20]);
    for id in 0..4 {
        let run = hook_on_a_full_disk(&sandbox, 8, "pay", &id.to_string());
        assert!(run.stdout.contains("cannot be recorded"), "{run:?}");
    }
    assert_eq!(verdicts(&enforce(&sandbox, &vec![pay(json!({})); 4])), "allow allow allow block");
}

#[test]
fn a_project_cannot_name_a_server() {
    let (sandbox, listener) = with_silent_server(".policyc/config.toml");
    assert_eq!(verdicts(&enforce(&sandbox, &[pay(json!({}))])), "allow");
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_broken_configuration_is_no_way_around_the_server() {
    let sandbox = with_policy(THREE_AN_HOUR);
    sandbox.write(".config/policyc/config.toml", "[fleet]\nurll = 1");
    let decisions = enforce(&sandbox, &[pay(json!({})), call("other", json!({}))]);
    assert_eq!(verdicts(&decisions), "block allow");
    assert!(decisions[0]["message"].as_str().unwrap().contains("config.toml cannot be used: line 2"));
}
