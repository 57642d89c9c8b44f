//! Decisions while policy files, links and branches change.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a failure here should fail the test")]

mod support;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use support::Sandbox;

const RULE: &str = "rule last: when program == \"forbidden\" then block\n";

/// An `eval` that stays.
struct Server(Child, BufReader<ChildStdout>);

impl Server {
    fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["eval"], args].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self(child, output)
    }

    fn decide(&mut self, call: &Value) -> Value {
        writeln!(self.0.stdin.as_ref().unwrap(), "{call}").unwrap();
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

fn terminal(command: &str) -> Value {
    json!({"tool": "terminal", "args": {"command": command}})
}

fn shell(sandbox: &Sandbox, script: &str) {
    let status = std::process::Command::new("sh").args(["-ec", script]).current_dir(sandbox.path()).status();
    assert!(status.unwrap().success(), "{script}");
}

/// A project whose policy is a copy of `new`. Every start of these files compiles, and lacks the rule.
fn project(is_in_parts: bool, padding: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let text = "# fifteen bytes\n".repeat(padding / 16) + RULE;
    if is_in_parts {
        sandbox.write("new/main.policy", "use \"a.policy\"\nuse \"b.policy\"\n");
        sandbox.write("new/a.policy", "when program == \"other\" then approve\n");
        sandbox.write("new/b.policy", text);
    } else {
        sandbox.write("new/main.policy", text);
    }
    sandbox.write(".config/policyc/main.policy", "default allow");
    shell(&sandbox, "cp -R new .policyc");
    sandbox
}

/// No hook and no long-lived engine lets the call through, and nearly all name the rule.
fn holds_while(sandbox: &Sandbox, script: &str, hooks: usize) {
    let payload = json!({"session_id": "s", "cwd": sandbox.path(), "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_input": {"command": "forbidden"}});
    let mut server = Server::start(sandbox, &[]);
    let is_done = AtomicBool::new(false);
    let replies: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                shell(sandbox, &format!("for _ in 1 2 3 4 5 6 7 8 9; do {script}; done"));
            }
        });
        let replies = scope.spawn(|| {
            let hook = || sandbox.run(&["hook", "claude-code"], payload.to_string()).stdout;
            (0..hooks).flat_map(|_| [hook(), server.decide(&terminal("forbidden")).to_string()]).collect()
        });
        let replies = replies.join();
        is_done.store(true, Ordering::Relaxed);
        replies.unwrap()
    });
    let passed = replies.iter().filter(|reply| !reply.contains("\"deny\"") && !reply.contains("\"block\"")).count();
    let failed: Vec<_> = replies.iter().filter(|reply| !reply.contains("last")).collect();
    assert_eq!(passed, 0, "{script}");
    assert!(failed.len() <= replies.len() / 10, "{script}: {failed:?}");
}

#[test]
fn no_call_gets_through_while_a_policy_is_copied() {
    holds_while(&project(false, 0), "cp new/main.policy .policyc/main.policy", 400);
}

#[test]
fn no_call_gets_through_while_a_large_used_file_is_copied() {
    holds_while(&project(true, 300_000), "cp new/*.policy .policyc", 40);
}

#[test]
fn no_call_gets_through_while_a_policy_is_replaced() {
    for script in [
        "rm .policyc/*.policy; cp new/*.policy .policyc",
        "install -m 644 new/*.policy .policyc",
        "mv .policyc/main.policy .policyc/old; cat new/main.policy >.policyc/main.policy; rm .policyc/old",
        "rm -r .policyc; cp -R new .policyc",
    ] {
        let sandbox = project(true, 0);
        assert_eq!(sandbox.eval(&[], &[terminal("forbidden")])[0]["rule"], "b.last");
        holds_while(&sandbox, script, 30);
    }
}

#[test]
fn a_policy_from_a_pipe_is_kept_until_the_pipe_is_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("p.policy", RULE);
    sandbox.write("calls", format!("{0}\n{0}\n", terminal("forbidden")));
    let script = "cat p.policy | HOME=$PWD \"$0\" eval -p /dev/fd/3 3<&0 <calls";
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_policyc")]).current_dir(sandbox.path());
    assert_eq!(support::run(command, "").stdout.matches("\"rule\":\"last\"").count(), 2);

    shell(&sandbox, "mkfifo pipe");
    let mut server = Server::start(&sandbox, &["-p", "pipe"]);
    assert_eq!(server.decide(&terminal("ls"))["decision"], "block");
    shell(&sandbox, "mv p.policy pipe");
    assert_eq!(server.decide(&terminal("ls"))["decision"], "allow");
}

#[test]
fn a_long_lived_engine_outlives_its_cache() {
    let sandbox = Sandbox::new();
    let rule = |n| format!("rule r{n}: when program == \"p{n}\" then approve \"{}\"\n", "why ".repeat(100));
    sandbox.write("p.policy", (0..400).map(rule).collect::<String>());
    for calls_before in [1, 2] {
        sandbox.eval(&["-p", "p.policy"], &[terminal("ls")]);
        let mut server = Server::start(&sandbox, &["-p", "p.policy"]);
        (0..calls_before).for_each(|_| drop(server.decide(&terminal("ls"))));
        shell(&sandbox, "for file in .cache/policyc/*; do : >$file; done");
        assert_eq!(server.decide(&terminal("p200"))["rule"], "r200");
    }
}

/// Policies of one length, so that an edit changes nothing but the bytes.
fn some_policy(random: &mut fastrand::Rng, first_line: &str) -> String {
    let conditions = ["writes under \"./data\"", "writes under \"~/data\"", "branch == \"one\"", "program == \"cat\""];
    let condition = random.choice(conditions).unwrap();
    format!("{first_line:30}\nwhen {condition:30} then {:8}\n", random.choice(["block", "approve"]).unwrap())
}

fn change_something(sandbox: &Sandbox, random: &mut fastrand::Rng) -> String {
    let side = random.choice(["a", "b"]).unwrap();
    let (link, target) = match random.u8(..10) {
        0 => ("project", side.to_owned()),
        1 => ("home", side.to_owned()),
        2 => (".config/policyc", format!("../{side}/.policyc")),
        3 => ("project/.policyc/linked.policy", format!("../../{side}/.policyc/used.policy")),
        4 => ("project/link", random.choice(["data", "other"]).unwrap().to_owned()),
        5 => {
            let head = format!("ref: refs/heads/{}\n", random.choice(["one", "two"]).unwrap());
            sandbox.write(&format!("{side}/.git/HEAD"), &head);
            return head;
        }
        _ => {
            let (name, first_line) = match random.u8(..6) {
                0 => ("main", "use \"linked.policy\""),
                1 | 2 => ("main", "use \"used.policy\""),
                _ => ("used", ""),
            };
            let file = format!("{side}/.policyc/{name}.policy");
            match random.u8(..12) {
                0 => drop(fs::remove_file(sandbox.path().join(&file))),
                1 => drop(sandbox.write(&file, some_policy(random, "when"))),
                _ => drop(sandbox.write(&file, some_policy(random, first_line))),
            }
            return file;
        }
    };
    let _ = fs::remove_file(sandbox.path().join(link));
    std::os::unix::fs::symlink(&target, sandbox.path().join(link)).unwrap();
    format!("{link} -> {target}")
}

#[test]
fn a_long_lived_engine_decides_as_a_fresh_one() {
    let mut outcomes = std::collections::BTreeSet::new();
    for (seed, args) in [(1, &[][..]), (2, &["-p", "project/.policyc/main.policy"])] {
        let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(seed));
        for side in ["a", "b"] {
            sandbox.write(&format!("{side}/.git/HEAD"), "ref: refs/heads/one\n");
            sandbox.write(&format!("{side}/.policyc/main.policy"), some_policy(random, "use \"used.policy\""));
            sandbox.write(&format!("{side}/.policyc/used.policy"), some_policy(random, ""));
        }
        shell(&sandbox, "mkdir .config; ln -s a project; ln -s b home");
        let root = sandbox.path().canonicalize().unwrap();
        let calls = ["touch ../a/data/x", "touch ../b/data/x", "touch link/x", "cat x"].map(|command| {
            let (cwd, home) = (root.join("project"), root.join("home"));
            json!({"tool": "terminal", "args": {"command": command}, "cwd": cwd, "env": {"HOME": home}})
        });
        let (mut server, mut changes) = (Server::start(&sandbox, args), Vec::new());
        for _ in 0..60 {
            changes.push(change_something(&sandbox, random));
            for (place, call) in calls.iter().enumerate() {
                let kept = server.decide(call);
                let mut fresh = sandbox.command(&[&["eval"], args].concat());
                // A cache must change nothing either.
                fresh.envs((place == 0).then_some(("XDG_CACHE_HOME", "/dev/null")));
                let fresh: Value = serde_json::from_str(&support::run(fresh, call.to_string()).stdout).unwrap();
                assert_eq!(kept, fresh, "seed {seed}, {call} after {changes:#?}");
                outcomes.insert((place, kept["decision"].to_string(), kept["error"].is_string()));
            }
        }
    }
    assert!(outcomes.len() >= 14, "{outcomes:?}");
}

#[test]
fn a_program_sees_a_repointed_project() {
    let sandbox = Sandbox::new();
    shell(&sandbox, "mkdir a b; ln -s a project");
    let policy = policyc::Policy::parse("p.policy", "when writes under \"./data\" then block").unwrap();
    let root = sandbox.path().canonicalize().unwrap();
    let call = json!({"tool": "write_file", "args": {"path": root.join("b/data/x")}, "project": root.join("project")});
    let verdict = || policy.decide(&policyc::Call::from_json(&call.to_string()).unwrap()).verdict();
    assert_eq!(verdict(), policyc::Verdict::Allow);
    shell(&sandbox, "rm project; ln -s b project");
    assert_eq!(verdict(), policyc::Verdict::Block);
}
