//! Hooks that share a limit on a real Redis server on loopback.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::bench::{Bench, median, median_of, timed};

const HOOKS: usize = 64;
const ROUND_TRIP: Duration = Duration::from_millis(20);

struct Server {
    process: Child,
    port: u16,
}

impl Server {
    fn start(bench: &Bench) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let mut command = bench.command("redis-server", &["--bind", "127.0.0.1", "--save", "", "--port"]);
        let process = command.arg(port.to_string()).stdout(Stdio::piped()).spawn().context("redis-server")?;
        let mut server = Self { process, port };
        let mut log = BufReader::new(server.process.stdout.as_mut().context("no log")?).lines().map_while(Result::ok);
        ensure!(log.any(|line| line.contains("Ready to accept")), "the server did not start");
        Ok(server)
    }

    fn signal(&self, name: &str) -> Result<()> {
        let script = format!("kill -s {name} {}", self.process.id());
        ensure!(Command::new("sh").args(["-c", &script]).status()?.success());
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    let server = Server::start(bench)?;
    configure(bench, distant(server.port)?)?;
    for (program, limit, is_one_session) in [("a", 1000, false), ("b", 1000, true), ("c", 10, false)] {
        let start = Instant::now();
        let passed = at_once(bench, program, limit, is_one_session)?;
        let whose = if is_one_session { "one session" } else { "as many machines" };
        println!("{HOOKS} hooks of {whose}, limit {limit}: {passed} pass, in {:.2} s", start.elapsed().as_secs_f64());
        ensure!(passed == limit.min(HOOKS));
    }
    configure(bench, server.port)?;
    large_window(bench)?;
    stalled(bench, &server)
}

fn configure(bench: &Bench, port: u16) -> Result<()> {
    bench.write("../.config/policyc/config.toml", format!("[fleet]\nurl = 'redis://127.0.0.1:{port}'")).map(drop)
}

/// Writes a policy that limits a program, and returns its name.
fn limiting(bench: &Bench, program: &str, limit: usize) -> Result<String> {
    let (name, is) = (format!("{program}.policy"), format!(r#"program == "{program}""#));
    bench.write(&name, format!("when {is} and count({is} within 1h across fleet) > {limit} then block"))?;
    Ok(name)
}

/// The port of a relay that holds back all that it passes on, for half a round trip each way.
fn distant(port: u16) -> Result<u16> {
    let pump = |mut from: TcpStream, mut to: TcpStream| {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            thread::sleep(ROUND_TRIP / 2);
            to.write_all(&buffer[..length])?;
        }
        to.shutdown(Shutdown::Write)
    };
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let own = listener.local_addr()?.port();
    thread::spawn(move || -> Result<()> {
        for client in listener.incoming() {
            let (client, server) = (client?, TcpStream::connect(("127.0.0.1", port))?);
            let (replies, requests) = (client.try_clone()?, server.try_clone()?);
            thread::spawn(move || pump(client, requests));
            thread::spawn(move || pump(server, replies));
        }
        Ok(())
    });
    Ok(own)
}

/// How many hooks let their call through. Each waits for its payload until all have started.
fn at_once(bench: &Bench, program: &str, limit: usize, is_one_session: bool) -> Result<usize> {
    let policy = limiting(bench, program, limit)?;
    let mut hooks = Vec::new();
    for number in 0..HOOKS {
        let state = format!("../state-{}", if is_one_session { 0 } else { number });
        let mut hook = bench.policyc(&["hook", "claude-code", "-p", &policy, "--state", &state]);
        let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut payload = File::open(bench.payload("s", number, program)?)?;
        std::io::copy(&mut payload, hook.stdin.as_mut().context("no input")?)?;
        hooks.push(hook);
    }
    hooks.iter_mut().for_each(|hook| drop(hook.stdin.take()));
    let mut passed = 0;
    for hook in hooks {
        let reply = String::from_utf8(hook.wait_with_output()?.stdout)?;
        ensure!(!reply.contains("cannot be"), "{reply}");
        passed += usize::from(reply.is_empty());
    }
    Ok(passed)
}

/// The milliseconds of a hook that lets this command through.
fn hook_ms(bench: &Bench, policy: &str, id: usize, command: &str) -> Result<f64> {
    let mut hook = bench.policyc(&["hook", "claude-code", "-p", policy]);
    let (seconds, output) = timed(&mut hook, &bench.payload("s", id, command)?)?;
    ensure!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    Ok(seconds * 1e3)
}

fn large_window(bench: &Bench) -> Result<()> {
    let mut subjects = Vec::new();
    for (program, size) in [("few", 100), ("many", 100_000)] {
        let policy = limiting(bench, program, 1_000_000)?;
        let calls = format!("{}\n", json!({"tool": "terminal", "args": {"command": program}})).repeat(size);
        let mut fill = bench.policyc(&["eval", "-p", &policy, "--state", "../filled"]);
        let (_, output) = timed(&mut fill, &bench.write("calls.jsonl", calls)?)?;
        ensure!(String::from_utf8(output.stdout)?.matches("\"allow\"").count() == size, "the window was not filled");
        subjects.push((program, policy, Vec::new()));
    }
    for run in 0..60 {
        for (program, policy, times) in &mut subjects {
            times.push(hook_ms(bench, policy, run, program)?);
        }
    }
    let [few, many] = [0, 1].map(|at| median(subjects[at].2.clone()));
    println!("a hook with 100 calls in the window {few:.2} ms, with 100,000 {many:.2} ms: {:.2}x", many / few);
    Ok(())
}

/// Times `ls` while a payment of the same session waits for the server.
fn stalled(bench: &Bench, server: &Server) -> Result<()> {
    let policy = limiting(bench, "pay", 1000)?;
    let usual = median_of(100, |run| hook_ms(bench, &policy, run, "ls"))?;
    server.signal("STOP")?;
    let payload = bench.write("pay.json", std::fs::read(bench.payload("s", 0, "pay")?)?)?;
    let mut paying = bench.policyc(&["hook", "claude-code", "-p", &policy]);
    let mut paying = paying.stdin(File::open(payload)?).stdout(Stdio::piped()).spawn()?;
    thread::sleep(Duration::from_millis(50));
    let meanwhile = median_of(100, |run| hook_ms(bench, &policy, 100 + run, "ls"))?;
    ensure!(paying.try_wait()?.is_none(), "the payment has timed out too soon");
    ensure!(String::from_utf8(paying.wait_with_output()?.stdout)?.contains("no answer within"));
    println!("`ls` takes {usual:.2} ms, and {meanwhile:.2} ms with the server stalled: {:.2}x", meanwhile / usual);
    server.signal("CONT")
}
