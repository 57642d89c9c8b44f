//! Clocks that jump, in a session and across a fleet.

use super::*;

/// The decisions for payments at these times, under a limit of two. Each way to keep the total must agree.
fn paid_at(window: &str, times: &[&str]) -> Vec<Value> {
    let policy =
        |scope| format!(r#"when tool == "pay" and count(tool == "pay" within {window} {scope}) > 2 then block"#);
    let calls = |sessions: usize| {
        let at = |(id, time): (usize, _)| {
            pay(json!({"id": id, "time": format!("{time}Z"), "session": (id % sessions).to_string()}))
        };
        times.iter().enumerate().map(at).collect::<Vec<_>>()
    };
    let in_session = decided(&policy(""), &calls(1));
    assert_eq!(decided(&policy("across fleet"), &calls(99)), in_session);
    with_policy(&policy("")).eval(&["-p", POLICY], &calls(1))
}

#[test]
fn a_clock_that_goes_back_opens_no_window() {
    let times = ["12:00:00", "09:00:00", "10:00:00", "12:00:01", "12:01:00"].map(|time| format!("2026-01-01T{time}"));
    let decisions = paid_at("1m", &times.each_ref().map(String::as_str));
    assert_eq!(verdicts(&decisions), "allow allow block block allow");
    assert!(decisions[2]["message"].as_str().unwrap().contains("clock"));
    assert!(!decisions[3]["message"].as_str().unwrap().contains("clock"));
}

#[test]
fn a_call_from_the_future_counts_for_one_window() {
    let later = ["2025-01-01T12:01:00", "2025-01-01T12:01:01", "2025-06-01T12:00:00", "2025-06-01T12:00:01"];
    let times = [&["2026-01-01T12:00:00", "2025-01-01T12:00:00", "2025-01-01T12:00:01"], &later[..]].concat();
    let decisions = paid_at("1m", &times);
    assert_eq!(verdicts(&decisions), "allow allow block allow allow allow allow");
    let message = decisions[2]["message"].as_str().unwrap();
    assert!(message.contains("dated 2026-01-01T12:00:00Z") && message.contains("clock"), "{message}");
}

#[test]
fn a_limit_that_was_spent_in_the_future_comes_back() {
    let times = ["2026-01-01T12:00:00", "2026-01-01T12:00:01", "2025-01-01T12:00:00", "2025-01-01T12:00:59"];
    let decisions = paid_at("1m", &[&times[..], &["2025-01-01T12:01:00"]].concat());
    assert_eq!(verdicts(&decisions), "allow allow block block allow");
}

#[test]
fn no_wrong_date_makes_the_right_ones_forget() {
    for wrong in ["1970-01-02T00:00:00", "2030-01-01T00:00:00"] {
        let decisions = paid_at("90d", &["2025-01-01T12:00:00", wrong, "2025-02-01T12:00:00", "2025-06-01T12:00:00"]);
        assert_eq!(verdicts(&decisions), "allow allow block allow", "{wrong}");
    }
}

#[test]
fn a_blocked_call_with_a_wrong_date_opens_no_window() {
    let times = ["12:00:00", "12:00:00", "04:00:00", "11:58:00"].map(|time| format!("2026-01-01T{time}"));
    assert_eq!(verdicts(&paid_at("1h", &times.each_ref().map(String::as_str))), "allow allow block block");
}
