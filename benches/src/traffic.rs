//! `policyc eval` over real commands, against Hermes' two detection functions.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::bench::{Bench, median_of, timed};

pub fn run(bench: &Bench) -> Result<()> {
    let Some(traffic) = &bench.traffic else {
        println!("skipped: name a file of {{\"cmd\": …}} lines with --traffic");
        return Ok(());
    };
    let mut calls = Vec::new();
    for line in std::fs::read_to_string(traffic)?.lines() {
        let command = &serde_json::from_str::<Value>(line)?["cmd"];
        let call = json!({"tool": "terminal", "args": {"command": command}, "cwd": "/testbed", "project": "/testbed",
                          "env": {"HOME": "/home/dev"}});
        calls.push(format!("{call}\n"));
    }
    let input = bench.write("calls.jsonl", calls.concat())?;
    let own = median_of(9, |_| {
        let (seconds, output) = timed(&mut bench.policyc(&["eval", "-p", "std.default"]), &input)?;
        let answers = String::from_utf8(output.stdout)?;
        ensure!(
            answers.lines().count() == calls.len() && !answers.contains("\"error\":"),
            "not every call was decided"
        );
        Ok(seconds)
    })?;

    let mut python = bench.command(bench.peer("python/bin/python"), &[]);
    let (_, output) =
        timed(python.arg(bench.root.join("benches/hermes_patterns.py")).arg(traffic), Path::new("/dev/null"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let hermes: f64 = String::from_utf8(output.stdout)?.trim().parse()?;

    let each = |seconds: f64| seconds * 1e6 / calls.len() as f64;
    println!("{} commands", calls.len());
    println!("policyc eval, whole process {:>8.1} µs a call", each(own));
    println!("Hermes 0.19, functions only {:>8.1} µs a call; policyc is {:.0}x as fast", each(hermes), hermes / own);
    Ok(())
}
