//! The time from a keystroke to its diagnostics in `policyc lsp`, against a whole `policyc lint` of the same policy.
//!
//! Each keystroke leaves a policy that compiles, which is the dearer case, and comes while the proofs of the last are
//! under way.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::bench::{Bench, median};
use crate::lint;

const RULES: usize = 1_000;
const KEYSTROKES: usize = 21;
const BETWEEN_KEYSTROKES: Duration = Duration::from_millis(200);

pub fn run(bench: &Bench) -> Result<()> {
    measure(bench, "that overlap in part", &lint::policy(RULES))?;
    measure(bench, "on programs of the table", &(0..RULES).map(command_rule).collect::<String>())
}

/// It gives the prover little to do, and the other lints much.
fn command_rule(i: usize) -> String {
    let program = ["git", "npm", "kubectl", "docker", "cargo"][i % 5];
    format!(
        "rule r{i}: when program == {program:?} and subcommand == \"sub{i}\" and flags has \"--flag-{i}\" then block\n"
    )
}

fn measure(bench: &Bench, kind: &str, rules: &str) -> Result<()> {
    let text = format!("let k = 1\n{rules}");
    let full = lint::seconds(bench, &text)?;
    let mut server = bench.policyc(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = server.stdin.take().context("no input")?;
    let mut output = BufReader::new(server.stdout.take().context("no output")?);
    let uri = format!("file://{}", bench.project().join(lint::FILE).display());
    send(&mut input, json!({"id": 1, "method": "initialize", "params": {"capabilities": {}}}))?;
    let document = json!({"uri": uri, "languageId": "policyc", "version": 0, "text": text});
    send(&mut input, json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}))?;
    diagnostics(&mut output, 0)?;
    let mut times = Vec::new();
    for version in 1..=KEYSTROKES {
        std::thread::sleep(BETWEEN_KEYSTROKES);
        let at = json!({"line": 0, "character": "let ".len()});
        let change = json!({"range": {"start": at, "end": at}, "text": "k"});
        let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]});
        let start = Instant::now();
        send(&mut input, json!({"method": "textDocument/didChange", "params": params}))?;
        let found = diagnostics(&mut output, version)?;
        times.push(start.elapsed().as_secs_f64());
        let name = format!("`{}`", "k".repeat(version + 1));
        ensure!(found[0]["code"] == "unused-let" && found[0].to_string().contains(&name), "{found}");
    }
    drop(input);
    server.wait()?;
    let (slowest, usual) = (times.iter().copied().fold(0.0, f64::max), median(times));
    println!(
        "1,000 rules {kind}: a keystroke {:.0} ms (at most {:.0}), a full lint {:.0} ms: 1/{:.1}",
        usual * 1e3,
        slowest * 1e3,
        full * 1e3,
        full / usual
    );
    ensure!(usual * 5.0 <= full, "a keystroke costs more than a fifth of a full lint");
    Ok(())
}

fn send(input: &mut impl Write, mut message: Value) -> Result<()> {
    message["jsonrpc"] = "2.0".into();
    let body = message.to_string();
    Ok(input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?)
}

/// The first that are published for this version.
fn diagnostics(output: &mut impl BufRead, version: usize) -> Result<Value> {
    loop {
        let mut header = String::new();
        output.read_line(&mut header)?;
        output.read_line(&mut header)?;
        let length = header.strip_prefix("Content-Length:").context("the server has ended")?.trim().parse()?;
        let mut message: Value = serde_json::from_reader(output.take(length))?;
        if message["method"] == "textDocument/publishDiagnostics" && message["params"]["version"] == version {
            return Ok(message["params"]["diagnostics"].take());
        }
    }
}
