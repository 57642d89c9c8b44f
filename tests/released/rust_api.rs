//! A program that uses the whole Rust API of 0.1.0. It is frozen, like the fixtures.

use std::collections::HashSet;
use std::error::Error;
use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::process::ExitCode;

use policyc::{Call, CallError, Decision, Diagnostics, Policy, Verdict};
use serde_json::{Value, json};

use crate::fixture;

#[test]
fn the_types_keep_their_traits() {
    fn shared<T: Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
    fn data<T: Clone + Default>() {}
    fn error<T: Error + Clone + Send + Sync + 'static>() {}
    fn comparable<T: Eq>() {}
    fn diagnostic<T: miette::Diagnostic>() {}
    let _ = (shared::<Policy>, shared::<Call>, shared::<Decision>, shared::<Verdict>, shared::<CallError>);
    let _ = (data::<Call>, data::<Decision>, data::<Verdict>, comparable::<CallError>);
    let _ = (error::<CallError>, error::<Diagnostics>, diagnostic::<Diagnostics>);
    let _: fn() -> ExitCode = policyc::run_command_line;
}

#[test]
fn verdicts_keep_their_words_and_order() {
    let all = [Verdict::Allow, Verdict::Approve, Verdict::Respond, Verdict::Fail, Verdict::Block];
    assert!(all.is_sorted() && HashSet::from(all).len() == 5 && Verdict::default() == Verdict::Allow);
    for (verdict, word) in all.into_iter().zip(["allow", "approve", "respond", "fail", "block"]) {
        assert_eq!((verdict.as_str(), verdict.to_string(), json!(verdict)), (word, word.to_owned(), json!(word)));
        assert_eq!(serde_json::from_value::<Verdict>(json!(word)).unwrap(), verdict);
    }
}

#[test]
fn policies_compile_in_three_ways() {
    let pack: Result<Policy, Diagnostics> = Policy::pack("std.git");
    assert_eq!(pack.unwrap().decide(&Call::terminal("git reset --hard")).verdict(), Verdict::Approve);
    assert!(Policy::load("missing.policy").is_err() && Policy::pack("std.missing").is_err());
    assert!(Policy::parse("bad.policy", "when then").unwrap_err().to_string().contains("bad.policy"));
}

#[test]
fn a_call_takes_each_setting() {
    let text = r#"rule all: when cwd == "/srv/a" and project == "/srv" and session == "s" and context.n == 1
        and env.A == "b" and count(program == "ls") == 1 then block "all arrived""#;
    let policy = Policy::parse("main.policy", text).unwrap();
    let call = Call::terminal(String::from("ls")).id("1").cwd("/srv/a").project("/srv").session("s").env("A", "b");
    assert_eq!(policy.decide(&call).verdict(), Verdict::Allow);
    let retry: Decision = policy.decide(&call.context(json!({"n": 1})));
    assert_eq!((retry.verdict(), retry.rule(), retry.message()), (Verdict::Block, Some("all"), Some("all arrived")));
}

#[test]
fn a_decision_gives_each_part() {
    let policy = Policy::load(fixture("wire/main.policy")).unwrap();
    let decide = |tool: &str| policy.decide(&Call::new(tool, Value::Null));
    assert_eq!(decide("noted").warnings().collect::<Vec<&str>>(), ["a warning"]);
    assert_eq!(decide("weather").response(), Some(&json!({"sky": "clear"})));
    let lookup = |result| policy.decide(&Call::new("lookup", json!({})).result(result));
    assert_eq!(lookup(json!("a secret")).rewritten_result(), Some(&json!("a [redacted]")));
    assert_eq!(lookup(json!("plain")).rewritten_result(), None);

    let call: Result<Call, CallError> = Call::from_json(r#"{"id":7,"tool":"a","result":[1.10, 1e400]}"#);
    let line = serde_json::to_string(&policy.decide(&call.unwrap())).unwrap();
    assert_eq!(line, r#"{"id":7,"decision":"allow","result":[1.10, 1e400]}"#);
    assert!(Call::from_json("[]").is_err());
}
