//! What is pruned, when, and how much of it at a time.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::*;

fn let_days_pass(sandbox: &Sandbox, days: u64) {
    for path in below(&sandbox.path().join(STATE)) {
        let then = SystemTime::now() - Duration::from_secs(days * 86_400);
        std::fs::File::open(path).unwrap().set_modified(then).unwrap();
    }
}

fn windowed(window: &str) -> String {
    format!(r#"when tool == "pay" and count(tool == "pay" within {window}) > 1 then block"#)
}

#[test]
fn idle_sessions_are_pruned_but_not_inside_a_window() {
    for (policy, days, expected) in [(limit(1), 31, "allow"), (limit(1), 29, "block"), (windowed("90d"), 31, "block")] {
        let sandbox = with_policy(&policy);
        enforce(&sandbox, &[pay(json!({"session": "old"}))]);
        let_days_pass(&sandbox, days);
        let decisions = enforce(&sandbox, &[pay(json!({"session": "new"})), pay(json!({"session": "old"}))]);
        assert_eq!(decisions[1]["decision"], expected, "{policy} after {days} days");
    }
}

#[test]
fn another_policy_prunes_nothing_that_a_longer_window_needs() {
    for scope in ["", "across fleet"] {
        let (wide, narrow) = (windowed(&format!("90d {scope}")), windowed(&format!("1m {scope}")));
        // Where the head is lost, nothing says which windows there were.
        for (days, loses_head, expected) in [(35, false, "block"), (91, false, "allow"), (91, true, "block")] {
            let sandbox = with_policy(&wide);
            enforce(&sandbox, &[pay(json!({"session": "old"}))]);
            for log in logs_of_calls(&sandbox).iter().filter(|_| loses_head) {
                std::fs::remove_file(log.with_file_name("head")).unwrap();
            }
            let_days_pass(&sandbox, days);
            sandbox.write(POLICY, &narrow);
            enforce(&sandbox, &[call("other", json!({"session": "new"}))]);
            sandbox.write(POLICY, &wide);
            assert_eq!(verdicts(&enforce(&sandbox, &[pay(json!({"session": "old"}))])), expected, "{wide} {days}");
        }
    }
}

#[test]
fn a_window_that_was_widened_protects_the_calls_before_it() {
    for scope in ["", "across fleet"] {
        let (wide, narrow) = (windowed(&format!("90d {scope}")), windowed(&format!("1h {scope}")));
        let sandbox = with_policy(&narrow);
        enforce(&sandbox, &[pay(json!({"session": "old"}))]);
        for (policy, days) in [(&wide, 35), (&narrow, 35)] {
            sandbox.write(POLICY, policy);
            enforce(&sandbox, &[call("other", json!({"session": "new"}))]);
            let_days_pass(&sandbox, days);
        }
        sandbox.write(POLICY, &wide);
        assert_eq!(verdicts(&enforce(&sandbox, &[pay(json!({"session": "old"}))])), "block", "{wide}");
    }
}

#[test]
fn another_policy_compacts_nothing_that_a_longer_window_needs() {
    let cap = r#"when sum(args.n where tool == "pay" within 90d across fleet) > 20 then block"#;
    let paid =
        |date: &str| pay(json!({"time": format!("{date}T00:00:00Z"), "args": {"n": 1, "a": "x".repeat(60_000)}}));
    let sandbox = with_policy(cap);
    enforce(&sandbox, &vec![paid("2025-01-01"); 20]);
    sandbox.write(POLICY, windowed("1m across fleet"));
    assert_eq!(verdicts(&enforce(&sandbox, &[paid("2025-03-10"), paid("2025-03-11")])), "allow allow");
    sandbox.write(POLICY, cap);
    assert_eq!(verdicts(&enforce(&sandbox, &[paid("2025-03-12")])), "block");
}

#[test]
fn each_call_prunes_a_few_sessions_until_all_are_gone() {
    let sandbox = with_policy(&limit(99));
    let sessions: Vec<_> = (0..300).map(|number| pay(json!({"session": number.to_string()}))).collect();
    enforce(&sandbox, &sessions);
    let_days_pass(&sandbox, 31);
    enforce(&sandbox, &[pay(json!({}))]);
    assert_eq!(logs_of_calls(&sandbox).len(), 300 - 8 + 1);
    enforce(&sandbox, &vec![pay(json!({})); 40]);
    assert_eq!(logs_of_calls(&sandbox).len(), 1);
    assert_eq!(below(&sandbox.path().join(STATE).join("history")).len(), 5);
}

#[test]
fn history_that_has_outgrown_memory_has_no_file_to_leave_behind() {
    const CALLS: usize = 4400;
    let sandbox = with_policy(&limit(CALLS - 1));
    let temporary = sandbox.path().join("tmp");
    std::fs::create_dir(&temporary).unwrap();
    let mut command = sandbox.command(&["eval", "-p", POLICY]);
    let mut child = command.env("TMPDIR", &temporary).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut answers) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let line = format!("{}\n", pay(json!({"args": {"note": "x".repeat(30_000)}})));
    for number in 1..=CALLS {
        input.write_all(line.as_bytes()).unwrap();
        assert_eq!(answers.next().unwrap().unwrap().contains("allow"), number < CALLS);
    }
    if cfg!(target_os = "linux") {
        let open = below(Path::new(&format!("/proc/{}/fd", child.id())));
        assert!(open.iter().any(|file| file.read_link().is_ok_and(|it| it.starts_with(&temporary))), "{open:?}");
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(below(&temporary), [] as [PathBuf; 0]);
}
