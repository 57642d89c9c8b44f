//! How `policyc test` grows with its blocks and rules, and `policyc eval` with a policy's files.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::bench::{Bench, median_of, timed};

const CALLS: usize = 500;

pub fn run(bench: &Bench) -> Result<()> {
    let seconds = |args: &[&str], input: &Path| {
        median_of(3, |_| {
            let (seconds, output) = timed(&mut bench.policyc(args), input)?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
            Ok(seconds)
        })
    };
    let test = |rules: usize, blocks: usize, flags: &[&str]| {
        bench.write("growth.policy", (0..rules).map(rule).chain((0..blocks).map(block)).collect::<String>())?;
        seconds(&[&["test", "growth.policy"], flags].concat(), Path::new("/dev/null"))
    };
    let (small, large) = (test(100, 100, &[])?, test(1_000, 1_000, &[])?);
    println!("test: 100 rules and blocks {small:.3} s, 1,000 {large:.3} s: {:.1}x", large / small);
    let (small, large) = (test(300, 30, &["--coverage"])?, test(3_000, 300, &["--coverage"])?);
    println!("test --coverage: 300 rules {small:.3} s, 3,000 rules {large:.3} s: {:.1}x", large / small);

    let call = "{\"tool\": \"terminal\", \"args\": {\"command\": \"ls\"}}\n";
    let (one, many) = (bench.write("one.jsonl", call)?, bench.write("many.jsonl", call.repeat(1 + CALLS))?);
    for files in [200, 2_000] {
        for i in 0..files {
            bench.write(&format!("part{i}.policy"), rule(10 * i))?;
        }
        bench.write("parts.policy", (0..files).map(|i| format!("use \"part{i}.policy\"\n")).collect::<String>())?;
        // A file younger than this is hashed on each call.
        std::thread::sleep(std::time::Duration::from_secs(4));
        let args = ["eval", "-p", "parts.policy"];
        let start = seconds(&args, &one)?;
        println!("eval: {files} files {:.3} ms a call", (seconds(&args, &many)? - start) * 1e3 / CALLS as f64);
    }
    Ok(())
}

fn rule(i: usize) -> String {
    let effect = if i.is_multiple_of(3) { "approve" } else { "block" };
    let total = if i % 10 == 9 { format!(" and count(program == \"prog{i}\" within 1m) > 0") } else { String::new() };
    format!("rule r{i}: when program == \"prog{i}\" and flags has \"--flag{i}\"{total} then {effect}\n")
}

fn block(i: usize) -> String {
    let verdict = if i.is_multiple_of(3) { "approve" } else { "block" };
    format!("test \"t{i}\" {{ terminal \"prog{i} --flag{i}\" => {verdict} by r{i} }}\n")
}
