//! Canned answers, warnings, chance and rewritten results.

use super::*;

fn eval(policy: &str, calls: &[Value]) -> Vec<Value> {
    with_policy(policy).eval(&["-p", POLICY], calls)
}

#[test]
fn canned_answers_count_and_after_rules_skip_them() {
    let policy = r#"
        when count(tool == "pay") == 1 then respond {"paid": "secret"}
        when count(tool == "pay") == 2 then fail "{tool} is down"
        after tool == "pay" then redact /secret/"#;
    let calls = [1, 2, 3].map(|id| [pay(json!({"id": id})), pay(json!({"id": id, "result": "secret"}))]).concat();
    let decisions = eval(policy, &calls);
    assert_eq!(verdicts(&decisions), "respond allow fail allow allow allow");
    assert_eq!(decisions[0]["response"], json!({"paid": "secret"}));
    assert_eq!(decisions[2]["message"], "pay is down");
    assert_eq!([1, 3, 5].map(|at| &decisions[at]["result"]), ["secret", "secret", "[redacted]"]);
}

#[test]
fn a_canned_answer_is_no_success() {
    let policy = r#"
        when tool == "test" then respond {"exit_code": 0}
        when tool == "push" unless seen(tool == "test" and succeeded) then block"#;
    let calls = [call("test", json!({})), call("test", json!({"result": 0})), call("push", json!({}))];
    assert_eq!(decided(policy, &calls), "respond allow block");
}

#[test]
fn a_warning_decides_nothing_and_survives_a_block() {
    let policy = format!(r#"rule costly: when tool == "pay" then warn "paying {{args.n}}" {}"#, limit(1));
    let decisions = eval(&policy, &[pay(json!({"args": {"n": 5}})), pay(json!({"args": {"n": 6}}))]);
    assert_eq!(verdicts(&decisions), "allow block");
    assert_eq!(decisions[1]["warnings"], json!([{"rule": "costly", "message": "paying 6"}]));
}

const FLAKY: &str = r#"rule flaky: when tool == "pay" and chance(0.3) then block"#;

#[test]
fn the_same_seed_gives_the_same_run() {
    let sandbox = with_policy(FLAKY);
    let run = |seed| verdicts(&sandbox.eval(&["-p", POLICY, "--seed", seed], &vec![pay(json!({})); 1000]));
    assert_eq!(run("7"), run("7"));
    assert_ne!(run("7"), run("8"));
    assert!((240..360).contains(&run("7").matches("block").count()));
}

#[test]
fn a_retry_keeps_its_draw_on_disk_as_in_memory() {
    let once: Vec<_> = (0..12).map(|id| pay(json!({"id": id}))).collect();
    let first = decided(FLAKY, &once);
    assert!(first.contains("allow") && first.contains("block"));
    assert_eq!(decided(FLAKY, &[&once[..], &once].concat()), format!("{first} {first}"));
}

#[test]
fn a_result_goes_back_in_the_form_in_which_it_came() {
    let policy = r#"after result.user then set result.user.role = "guest"
                    after result.user then remove result.token"#;
    let result = json!({"user": {"role": "admin"}, "token": "t"});
    let decisions = eval(policy, &[pay(json!({"result": result})), pay(json!({"result": result.to_string()}))]);
    assert_eq!(decisions[0]["result"], json!({"user": {"role": "guest"}}));
    assert_eq!(decisions[1]["result"], r#"{"user":{"role":"guest"}}"#);

    let untouched = r#"{ "n": 1.50, "s": "\u0041" }"#;
    let run = with_policy(policy).run(&["eval", "-p", POLICY], format!(r#"{{"tool":"pay","result":{untouched}}}"#));
    assert!(run.stdout.contains(untouched), "{run:?}");
}

#[test]
fn a_result_is_withheld_if_a_rule_says_so_or_cannot_be_applied() {
    for policy in [r#"after result contains "key" then block"#, r#"after tool == "pay" then set result.a = 1"#] {
        let decision = &eval(policy, &[pay(json!({"result": "a key"}))])[0];
        assert_eq!(decision["decision"], "block", "{policy}");
        assert!(!decision.to_string().contains("a key"));
    }
}

#[test]
fn an_after_rule_counts_its_own_call_once() {
    let policy = r#"after count(tool == "pay" and not succeeded) >= 2 then block"#;
    let calls = [(1, false), (2, true), (3, false)]
        .map(|(id, ok)| [pay(json!({"id": id})), pay(json!({"id": id, "result": {"ok": ok}}))]);
    assert_eq!(decided(policy, &calls.concat()), "allow allow allow allow allow block");
}
