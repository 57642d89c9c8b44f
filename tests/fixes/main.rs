//! Fixes, as their user sees them: what they are for plausible rules, and how `lint --fix` makes them.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::string_slice,
    clippy::print_stdout,
    reason = "a failure here should fail the test"
)]

mod coverage;
mod edits;
mod files;
mod plausible;
#[path = "../support/mod.rs"]
mod support;
mod waivers;

use serde_json::Value;
use support::Sandbox;

const FILE: &str = "main.policy";

/// What `lint` says of a policy, but for the advice to inspect code, which nearly every short one gets.
fn findings(sandbox: &Sandbox, policy: &str) -> Vec<Value> {
    sandbox.write(FILE, policy);
    let report: Value = serde_json::from_str(&sandbox.run(&["lint", "--format", "json", FILE], "").stdout).unwrap();
    report["diagnostics"].as_array().unwrap().iter().filter(|it| it["code"] != "uninspected-code").cloned().collect()
}

/// With the edits of a finding, as a program that reads the JSON would make them.
fn fixed(policy: &str, finding: &Value) -> String {
    let offset = |line: &Value, column: &Value| {
        let [line, column] = [line, column].map(|number| number.as_u64().unwrap() as usize - 1);
        let start: usize = policy.split_inclusive('\n').take(line).map(str::len).sum();
        start + policy[start..].chars().take(column).map(char::len_utf8).sum::<usize>()
    };
    let edits = finding["fix"]["edits"].as_array().unwrap().iter();
    let mut edits: Vec<_> = edits
        .map(|it| (offset(&it["line"], &it["column"]), offset(&it["end_line"], &it["end_column"]), &it["text"]))
        .collect();
    edits.sort_by_key(|edit| edit.0);
    let mut text = policy.to_owned();
    edits.into_iter().rev().for_each(|(start, end, new)| text.replace_range(start..end, new.as_str().unwrap()));
    text
}
