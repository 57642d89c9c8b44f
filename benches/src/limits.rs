//! Hostile sizes under a cap of 512 MiB and 5 s: past a limit the call is refused, and below it
//! the cost grows in step with the input.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::bench::{Bench, median_of, resident_mb, timed};

const STANDARD: &str = "use std.default\n";

type Command = fn(usize) -> String;

const GROWING: [(&str, usize, Command); 9] = [
    ("heredoc, bytes", 10_000_000, |n| format!("cat > a <<'EOF'\n{}EOF", "some text $x here.\n\n".repeat(n / 20))),
    ("expanding heredoc, bytes", 10_000_000, |n| {
        format!("cat > a <<EOF\n{}EOF", "some text $x here.\n\n".repeat(n / 20))
    }),
    ("commands joined by ;", 5_000, |n| vec!["cp a b"; n].join("; ")),
    ("commands joined by &&", 5_000, |n| vec!["cp a b"; n].join(" && ")),
    ("commands joined by |", 5_000, |n| vec!["grep a"; n].join(" | ")),
    ("operands", 50_000, |n| format!("rm {}", (0..n).map(|i| format!("f{i} ")).collect::<String>())),
    ("assignments", 5_000, |n| (0..n).map(|i| format!("v{i}=x; ls $v{i}\n")).collect()),
    ("cd", 5_000, |n| (0..n).map(|i| format!("cd /d{i} && ls\n")).collect()),
    ("cd, ever deeper", 5_000, |n| (0..n / 2).map(|i| format!("cd d{i} && ls a && ")).collect::<String>() + "ls"),
];

pub fn run(bench: &Bench) -> Result<()> {
    let doubling =
        |first: &str, step: &dyn Fn(usize) -> String| first.to_owned() + &(1..60).map(step).collect::<String>();
    let commands = [
        ("call of 32 MiB", "x".repeat(32 << 20)),
        ("nesting of 64", format!("{}ls{}", "echo $(".repeat(65), ")".repeat(65))),
        ("nesting of 100,000", format!("{}ls{}", "( ".repeat(100_000), " )".repeat(100_000))),
        ("100,000 actions", "a;".repeat(100_000)),
        ("100,000 words", "echo {1..1000}{1..1000}".to_owned()),
        ("31 MiB of commands", "a;".repeat(31 << 19)),
        ("glob of 1M segments", format!("rm -r /{}", "*a/".repeat(1 << 20))),
        ("doubling variables", doubling("v0=x; ", &|i| format!("v{i}=$v{0}$v{0}; ", i - 1)) + "rm $v59"),
        ("doubling flags", format!("x=r; {}ls -$x", "x=$x$x; ".repeat(23))),
        ("doubling braces", format!("echo {}", "{a,b}".repeat(60))),
        ("doubling functions", doubling("f0() { ls; }; ", &|i| format!("f{i}() {{ f{0}; f{0}; }}; ", i - 1)) + "f59"),
        ("doubling cd", doubling("", &|i| format!("cd d{i}; ")) + "rm -r x"),
        (
            "doubling eval",
            doubling("e0=ls; ", &|i| format!("e{i}='eval \"$e{0}\"; eval \"$e{0}\"'; ", i - 1)) + "eval \"$e59\"",
        ),
    ];
    let policies = [
        ("policy of 16 MiB", "# padding\n".repeat(2 << 20)),
        ("policy nested 128 deep", format!("when {}opaque{} then block", "(".repeat(129), ")".repeat(129))),
        ("large regex", r"when cmd matches /(\w{500}){500}/ then block".to_owned()),
        ("use cycle", "use \"limits.policy\"".to_owned()),
    ];
    let commands = commands.into_iter().map(|(name, command)| (name, STANDARD.to_owned(), command));
    for (name, policy, command) in commands.chain(policies.map(|(name, policy)| (name, policy, "ls".to_owned()))) {
        let (seconds, megabytes, decision) = capped(bench, &policy, &command).context(name)?;
        ensure!(decision["decision"] != "allow" || name == "doubling cd", "{name}: {decision}");
        let reason = decision["error"].as_str().or(decision["rule"].as_str()).unwrap_or_default();
        println!("{name:<26}{seconds:>6.2} s {megabytes:>5.0} MB  {} {reason:.90}", decision["decision"]);
    }
    for (name, size, command) in GROWING {
        let (small_seconds, small_megabytes, _) = capped(bench, STANDARD, &command(size / 10)).context(name)?;
        let (seconds, megabytes, decision) = capped(bench, STANDARD, &command(size)).context(name)?;
        ensure!(decision["decision"] == "allow", "{name}: {decision}");
        let (time, memory) = (seconds / small_seconds, megabytes / small_megabytes);
        println!(
            "{name:<26}{seconds:>6.2} s {megabytes:>5.0} MB  at {size}; {time:.1}x and {memory:.1}x those at a tenth"
        );
    }
    Ok(())
}

fn capped(bench: &Bench, policy: &str, command: &str) -> Result<(f64, f64, Value)> {
    const EVAL: [&str; 3] = ["eval", "-p", "limits.policy"];
    bench.write("limits.policy", policy)?;
    let input = bench.write("call.json", json!({"tool": "terminal", "args": {"command": command}}).to_string())?;
    let mut capped = bench.command("bash", &["-c", r#"ulimit -v 524288 && exec timeout 5 "$@""#, "capped"]);
    capped.arg(bench.program()).args(EVAL);
    let mut decision = Value::Null;
    let seconds = median_of(3, |_| {
        let (seconds, output) = timed(&mut capped, &input)?;
        ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
        decision = serde_json::from_slice(&output.stdout)?;
        Ok(seconds)
    })?;
    Ok((seconds, resident_mb(bench, &EVAL, &input)?, decision))
}
