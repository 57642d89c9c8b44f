//! A whole hook process, audit log included, against `/bin/true`.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::bench::{Bench, median, resident_mb, timed};

const HOOK: [&str; 2] = ["hook", "claude-code"];
/// Everyday work, and every tenth call one that is stopped.
const COMMANDS: [&str; 10] = [
    "cat notes.txt",
    "git status",
    "cd src && grep -rn 'fn main' . | head -20",
    "cargo test 2>&1 | tail -40",
    "ls -la",
    "python3 -m pytest tests/test_api.py -x -q",
    "sed -i 's/old/new/' src/main.rs",
    "git add -A && git commit -m 'Fix the parser'",
    "rm -rf build",
    "sudo rm -rf /usr",
];

pub fn run(bench: &Bench) -> Result<()> {
    bench.write("large.policy", large_policy())?;
    // A policy file younger than this is hashed on each call.
    std::thread::sleep(Duration::from_secs(4));
    let large = [&HOOK[..], &["-p", "large.policy"]].concat();
    let subjects = [
        ("policyc, std.default", bench.policyc(&HOOK), 1000),
        ("policyc, 10,000 rules", bench.policyc(&large), 1000),
        ("nah 0.11", bench.command(bench.peer("python/bin/nah"), &["_claude-hook"]), 30),
        (
            "cc-safety-net 2.4",
            bench.command(bench.peer("node_modules/.bin/cc-safety-net"), &["hook", "--claude-code"]),
            30,
        ),
    ];
    for (name, command, runs) in subjects {
        let (own, floor, stopped) = against_true(bench, command, runs)?;
        println!(
            "{name:<24}{:>8.2} ms  {:>6.1}x /bin/true ({:.2} ms); the stopped call alone {:.1}x",
            own * 1e3,
            own / floor,
            floor * 1e3,
            stopped / floor
        );
    }
    let payload = bench.payload("s", 0, COMMANDS[2])?;
    let (standard, large) = (resident_mb(bench, &HOOK, &payload)?, resident_mb(bench, &large, &payload)?);
    println!("resident: {standard:.1} MB with std.default, {large:.1} MB with 10,000 rules");
    Ok(())
}

/// The medians of the command, of `/bin/true` run in turn with it, and of the stopped call.
fn against_true(bench: &Bench, mut command: Command, runs: usize) -> Result<(f64, f64, f64)> {
    let mut floor = bench.command("/bin/true", &[]);
    let (mut own, mut floors, mut stopped) = (Vec::new(), Vec::new(), Vec::new());
    for (run, text) in COMMANDS.iter().cycle().enumerate().take(runs + COMMANDS.len()) {
        let payload = bench.payload("s", run, text)?;
        let (seconds, output) = timed(&mut command, &payload)?;
        let reply = String::from_utf8_lossy(&output.stdout);
        let is_stopped = reply.contains("\"deny\"") || reply.contains("\"ask\"");
        let is_dangerous = text.starts_with("sudo");
        ensure!(is_stopped == is_dangerous, "{command:?} answers `{text}` with {output:?}");
        // The first round fills the caches.
        if run >= COMMANDS.len() {
            own.push(seconds);
            floors.push(timed(&mut floor, &payload)?.0);
            stopped.extend(is_dangerous.then_some(seconds));
        }
    }
    Ok((median(own), median(floors), median(stopped)))
}

fn large_policy() -> String {
    let rule = |i: usize| match i % 10 {
        0 => format!(r"cmd matches /\bjob{i}-(purge|wipe)\s+--all/"),
        1 => format!(r#"writes under "/srv/app{i}/data""#),
        2 => format!(r#"domain under "host{i}.example""#),
        3 => format!(r#"tool == "tool{i}" and args.target == "prod""#),
        _ => format!(r#"program == "prog{}" and subcommand == "sub{i}" and flags has "--force""#, i % 500),
    };
    let rules = (0..9_999).map(|i| format!("rule r{i}: when {} then block \"ask team {i} first\"\n", rule(i)));
    rules.chain([r#"when deletes under "/usr" then block"#.to_owned()]).collect()
}
