//! `policyc lint` on large policies whose rules overlap in part.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::bench::{Bench, median_of, timed};

pub const FILE: &str = "lint.policy";

pub fn run(bench: &Bench) -> Result<()> {
    let (small, large) = (seconds(bench, &policy(1_000))?, seconds(bench, &policy(10_000))?);
    println!("1,000 rules {small:.2} s, 10,000 rules {large:.2} s: {:.1}x", large / small);
    Ok(())
}

/// It leaves the policy in [`FILE`].
pub fn seconds(bench: &Bench, policy: &str) -> Result<f64> {
    bench.write(FILE, policy)?;
    median_of(3, |_| {
        let (seconds, output) = timed(&mut bench.policyc(&["lint", FILE]), Path::new("/dev/null"))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        Ok(seconds)
    })
}

pub fn policy(rules: usize) -> String {
    (0..rules).map(rule).collect()
}

fn rule(i: usize) -> String {
    let condition = match i % 10 {
        0 => format!(r#"tool == "sql" and args.query matches /drop\s+table\s+t{i}\b/"#),
        1 => format!(r#"writes under "/srv/app{i}" unless writes under "/srv/app{i}/cache""#),
        2 => format!(r#"domain under "host{i}.example""#),
        3 => format!(r#"tool == "tool{i}" and args.amount > {i}"#),
        4 => format!(r#"tool == "tool{i}" and count(tool == "tool{i}" within 1m) > 10"#),
        5 => format!(r#"program == "prog{i}" and writes under "/srv/app{i}""#),
        _ => format!(r#"program == "prog{}" and flags has "--flag{i}""#, i % 500),
    };
    format!("rule r{i}: when {condition} then {}\n", if i.is_multiple_of(3) { "approve" } else { "block" })
}
