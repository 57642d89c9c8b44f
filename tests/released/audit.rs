//! A stored audit log opens whole.

use serde_json::{Value, json};

use crate::support::Run;
use crate::{json_lines, read, with_state};

fn policyc(args: &[&str]) -> Run {
    let sandbox = with_state();
    sandbox.write("wider.policy", read("state/main.policy").replace("> 100", "> 200"));
    sandbox.run(&[args, &["--state", "state"]].concat(), "")
}

fn records() -> Vec<Value> {
    json_lines(&read("state/folder/audit.jsonl"))
}

#[test]
fn log_shows_every_record() {
    let (human, shown) = (policyc(&["log"]), json_lines(&policyc(&["log", "--format", "json"]).stdout));
    assert_eq!((human.code, human.stderr.as_str(), shown.len()), (0, "", 24));
    for (record, shown) in records().iter().zip(&shown) {
        assert!(human.stdout.contains(record["id"].as_str().unwrap()), "{record}");
        record.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&shown[key], value, "{key}"));
    }
    let filter = ["log", "--format", "json", "--verdict", "block", "--session", "pay", "--rule", "budget"];
    assert_eq!(json_lines(&policyc(&filter).stdout), [shown[2].clone()]);
}

#[test]
fn stats_rank_the_stored_rules() {
    let stats = &json_lines(&policyc(&["log", "--stats", "--format", "json"]).stdout)[0];
    let total = |name| &stats["rules"].as_array().unwrap().iter().find(|it| it["rule"] == name).unwrap()["total"];
    assert_eq!(["ask", "budget", "refunds"].map(total), [2, 2, 1]);
}

#[test]
fn replay_decides_the_stored_calls_again() {
    for (policy, changed) in [("main.policy", 0), ("wider.policy", 1)] {
        let run = policyc(&["replay", "-p", policy, "--format", "json"]);
        let report = &json_lines(&run.stdout)[0];
        let found = json!([run.code, report["records"], report["changed"], report["unreadable"], report["inexact"]]);
        assert_eq!(found, json!([changed, 24, changed, 0, []]), "{report}");
    }
}

#[test]
fn explain_finds_a_stored_decision() {
    let run = policyc(&["explain", "--id", records()[2]["id"].as_str().unwrap(), "-p", "main.policy"]);
    assert!(run.code == 0 && run.stdout.contains("block by budget") && run.stdout.contains("70"), "{run:?}");
}
