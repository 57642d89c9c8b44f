//! Calls beside a process that has stopped while it holds locks.

use std::fs::File;

use super::*;

const LIMITS: &str = r#"
    when tool == "pay" and count(tool == "pay" within 1h across fleet) > 3 then block
    when tool == "push" unless seen(tool == "test" and succeeded) then block"#;

fn lock_all(sandbox: &Sandbox) -> Vec<File> {
    let files = logs_of_calls(sandbox).into_iter().chain([audit_log(sandbox)]);
    files.map(|path| File::open(path).unwrap()).inspect(|file| file.lock().unwrap()).collect()
}

#[test]
fn a_call_that_no_total_concerns_waits_for_no_lock_and_is_not_lost() {
    let sandbox = with_policy(LIMITS);
    assert!(is_let_through(&hook(&sandbox, "pay", "0")));
    let locks = lock_all(&sandbox);
    assert_eq!(locks.len(), 3);
    let other = |id: usize| call("other", json!({"session": "s", "id": id}));
    let succeeded = call("other", json!({"session": "s", "id": 7, "result": 0}));
    let calls: Vec<_> = (0..40).chain([0]).map(other).chain([succeeded]).collect();
    assert_eq!(verdicts(&enforce(&sandbox, &calls)), ["allow"; 42].join(" "));
    assert_eq!(records(&sandbox).len(), 43);
    drop(locks);
    // As a power loss may leave one.
    let deferred = below(&sandbox.path().join(STATE)).into_iter().find(|path| path.ends_with("deferred")).unwrap();
    std::fs::write(deferred.join("v1.0"), "").unwrap();

    // More are waiting than this call takes in, so it must queue behind them.
    enforce(&sandbox, &[other(40)]);
    sandbox.write(POLICY, r#"when count(tool == "other") == 41 and count(succeeded) == 1 then approve"#);
    assert_eq!(verdicts(&enforce(&sandbox, &[pay(json!({"session": "s"}))])), "approve");
}

#[test]
fn a_call_that_needs_the_lock_is_blocked_with_the_cause() {
    let sandbox = with_policy(LIMITS);
    hook(&sandbox, "pay", "0");
    let _locks = lock_all(&sandbox);
    let calls = [pay(json!({"session": "new"})), call("test", json!({"session": "s"}))];
    for decisions in at_once(2, |number| enforce(&sandbox, &calls[number..=number])) {
        assert!(decisions[0]["error"].as_str().unwrap().contains("keeps it locked"), "{decisions:?}");
    }
}

#[test]
fn an_edit_costs_nothing_until_its_total_is_read() {
    let sandbox = with_policy(&limit(9));
    enforce(&sandbox, &vec![pay(json!({"session": "s"})); 3]);
    // Whoever reads the log from its start now finds it damaged.
    let log = logs_of_calls(&sandbox).remove(0);
    std::fs::write(&log, std::fs::read_to_string(&log).unwrap().replacen("\"pay\"", "\"pat\"", 1)).unwrap();
    sandbox.write(POLICY, r#"when tool == "pay" and sum(args.n where tool == "pay") > 9 then block"#);
    let decisions = enforce(&sandbox, &[call("other", json!({"session": "s"})), pay(json!({"session": "s"}))]);
    assert_eq!(verdicts(&decisions), "allow block");
    assert!(decisions[1]["error"].as_str().unwrap().contains("damaged"));
}

#[test]
fn a_total_that_is_read_late_is_as_exact_as_one_that_was_kept() {
    let sandbox = with_policy(&limit(9));
    sandbox.write("other/.git/HEAD", "ref: refs/heads/dev\n");
    enforce(&sandbox, &[call("other", json!({}))]);
    sandbox.write(POLICY, r#"when tool == "pay" and seen(program == "git" and branch == "main") then block"#);
    let commit = call("terminal", json!({"args": {"command": "cd other && git commit"}}));
    assert_eq!(verdicts(&enforce(&sandbox, &[commit, pay(json!({}))])), "allow allow");
}
