//! A hook process in a long session against one in a short session.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::bench::{Bench, median, timed};

const POLICY: &str = r#"
rule rate:  when program == "make" and count(program == "make" within 1h) > 1000000 then block
rule leak:  when program == "make" and seen(reads under "~/.aws") then block
rule stale: when program == "make" and count(program == "make" since writes under project) > 1000000 then block
"#;
const SIZES: [usize; 2] = [100, 100_000];

pub fn run(bench: &Bench) -> Result<()> {
    bench.write("history.policy", POLICY)?;
    for size in SIZES {
        let call = |n: usize| {
            let command = if n.is_multiple_of(10) { "touch a" } else { "make" };
            let call = json!({"id": format!("toolu_{n}"), "session": size.to_string(), "tool": "terminal", "args": {"command": command}});
            format!("{call}\n")
        };
        let calls = bench.write("calls.jsonl", (0..size).map(call).collect::<String>())?;
        let (_, output) = timed(&mut bench.policyc(&["eval", "-p", "history.policy", "--state", "../state"]), &calls)?;
        ensure!(String::from_utf8(output.stdout)?.matches("\"allow\"").count() == size, "the session was not filled");
    }
    let mut hook = bench.policyc(&["hook", "claude-code", "-p", "history.policy", "--state", "../state"]);
    let mut times = [Vec::new(), Vec::new()];
    for run in 0..60 {
        for (size, times) in SIZES.into_iter().zip(&mut times) {
            let (seconds, output) = timed(&mut hook, &bench.payload(&size.to_string(), size + run, "make")?)?;
            ensure!(output.status.success() && output.stdout.is_empty(), "{output:?}");
            times.push(seconds * 1e3);
        }
    }
    let [short, long] = times.map(median);
    println!("after 100 calls {short:.2} ms, after 100,000 calls {long:.2} ms: {:.2}x", long / short);
    Ok(())
}
