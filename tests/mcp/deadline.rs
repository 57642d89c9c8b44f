//! A decision that stalls. The test holds the lock on the grants, as a stopped process might.

use std::fs::{self, File};

use serde_json::{Value, json};

use super::{Sandbox, Session, audit_log, call, eventually, request};

const POLICY: &str = r#"
    when args.text == "stalls" then approve
    after host == "mcp" then redact /hunter2/
"#;

fn stalled(sandbox: &Sandbox, deadline: &str) -> (Session, File) {
    let grants = sandbox.path().join(".local/state/policyc/grants");
    fs::create_dir_all(&grants).unwrap();
    let lock = File::open(grants).unwrap();
    lock.lock().unwrap();
    sandbox.write("test.policy", POLICY);
    (Session::start(sandbox, &["--deadline", deadline, "-p", "test.policy"]), lock)
}

fn text(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap()
}

#[test]
fn other_messages_overtake_a_stalled_call() {
    let sandbox = Sandbox::new();
    let (mut session, lock) = stalled(&sandbox, "600");
    (10..20).for_each(|id| session.client.send(call(id, "stalls")));
    for message in [request(1, "ping", json!({})), request(1, "tools/list", json!({})), call(1, "other")] {
        assert_eq!(session.step(true, &message), (vec![], vec![message]));
        let (replies, _) = session.step(false, &json!({"id": 1, "result": {"content": [{"text": "hunter2"}]}}));
        assert_eq!(text(&replies[0]), "[redacted]");
    }
    drop(lock);
    (10..20).for_each(|_| assert!(text(&session.client.receive()).contains("policyc grant")));
}

#[test]
fn more_stalled_calls_than_threads_are_all_blocked_at_the_deadline() {
    let sandbox = Sandbox::new();
    let (mut session, lock) = stalled(&sandbox, "1");
    (0..80).for_each(|id| session.client.send(call(id, "stalls")));
    for _ in 0..80 {
        let expected = "policyc blocked this call: no decision was reached within the proxy's deadline of 1 s";
        assert_eq!(text(&session.client.receive()), expected);
    }
    let ping = request(80, "ping", json!({}));
    assert_eq!(session.step(true, &ping), (vec![], vec![ping]));
    eventually(|| audit_log(&sandbox).contains("deadline of 1 s"));

    drop(lock);
    eventually(|| session.step(true, &call(81, "other")) == (vec![], vec![call(81, "other")]));
}

#[test]
fn a_call_that_was_given_up_does_not_count() {
    let sandbox = Sandbox::new();
    sandbox.write("test.policy", r#"when count(args.text == "pay") > 2 then block"#);
    let mut session = Session::start(&sandbox, &["--deadline", "3", "-p", "test.policy"]);
    assert_eq!(session.step(true, &call(1, "pay")), (vec![], vec![call(1, "pay")]));
    let sessions = fs::read_dir(sandbox.path().join(".local/state/policyc/history")).unwrap();
    let lock = sessions.filter_map(|folder| File::open(folder.unwrap().path().join("calls")).ok()).next().unwrap();
    lock.lock().unwrap();
    session.client.send(call(2, "pay"));
    assert!(text(&session.client.receive()).starts_with("policyc blocked this call"));
    drop(lock);
    eventually(|| audit_log(&sandbox).lines().count() >= 2);
    session.client.send(call(3, "pay"));
    assert_eq!(session.server.receive(), call(3, "pay"));
}
