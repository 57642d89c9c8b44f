//! `policyc mcp` as a process. The test plays the client and, through two named pipes, the server.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a failure here should fail the test")]

#[path = "mcp/deadline.rs"]
mod deadline;
#[path = "mcp/ending.rs"]
mod ending;
mod support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::stat::Mode;
use serde_json::{Value, json};
use support::{Sandbox, repo};

const PIPED_SERVER: [&str; 4] = ["--", "/bin/sh", "-c", "/bin/cat replies & exec /bin/cat > requests"];

struct Session {
    proxy: Child,
    client: End<ChildStdin, ChildStdout>,
    server: End<File, File>,
}

struct End<W, R> {
    output: W,
    input: BufReader<R>,
}

impl<W: Write, R: Read> End<W, R> {
    fn send(&mut self, message: impl ToString) {
        self.output.write_all((message.to_string() + "\n").as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.input.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }
}

impl Session {
    fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let [requests, replies] = ["requests", "replies"].map(|name| sandbox.path().join(name));
        for pipe in [&requests, &replies] {
            nix::unistd::mkfifo(pipe, Mode::S_IRWXU).unwrap();
        }
        let mut command = sandbox.command(&[&["mcp"], args, &PIPED_SERVER].concat());
        let mut proxy = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let client = End { output: proxy.stdin.take().unwrap(), input: BufReader::new(proxy.stdout.take().unwrap()) };
        let input = BufReader::new(File::open(requests).unwrap());
        Self { proxy, client, server: End { output: File::create(replies).unwrap(), input } }
    }

    fn with_policy(sandbox: &Sandbox, policy: &str) -> Self {
        sandbox.write("test.policy", policy);
        Self::start(sandbox, &["--name", "demo", "-p", "test.policy"])
    }

    /// Sends a message, and returns what the client and the server get before a marker sent after it.
    fn step(&mut self, from_client: bool, message: &Value) -> (Vec<Value>, Vec<Value>) {
        if from_client {
            self.client.send(message)
        } else {
            self.server.send(message)
        }
        // The marker could overtake a slow decision.
        let pipes = [self.client.input.get_ref().as_fd(), self.server.input.get_ref().as_fd()];
        assert!(poll(&mut pipes.map(|pipe| PollFd::new(pipe, PollFlags::POLLIN)), 60_000u16).unwrap() > 0);
        self.until_markers()
    }

    fn until_markers(&mut self) -> (Vec<Value>, Vec<Value>) {
        let marker = json!({"jsonrpc": "2.0", "method": "marker"});
        let until_marker = |receive: &mut dyn FnMut() -> Value| {
            std::iter::repeat_with(receive).take_while(|message| *message != marker).collect()
        };
        self.client.send(&marker);
        let to_server = until_marker(&mut || self.server.receive());
        self.server.send(&marker);
        (until_marker(&mut || self.client.receive()), to_server)
    }

    /// The exit code, and what else the proxy printed.
    fn finish(self) -> (Option<i32>, String) {
        let Self { mut proxy, client: End { output, mut input }, server } = self;
        drop((output, server.output));
        let mut rest = String::new();
        input.read_to_string(&mut rest).unwrap();
        (proxy.wait().unwrap().code(), rest)
    }
}

fn call(id: u32, text: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "note", "arguments": {"text": text}}})
}

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn audit_log(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path().join(".local/state/policyc/audit.jsonl")).unwrap_or_default()
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 50, "it never came to hold");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// Messages captured between the Python SDK's client, a stand-in proxy and real servers.
fn transcript(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(repo(&format!("tests/mcp/{name}.jsonl"))).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

const TRANSCRIPT_POLICY: &str = r#"
    rule no: when args.path matches /w_(block|rpcerr)/ or args.text matches /w_(block|rpcerr)/ then block "not that"
    rule down: when args matches /w_notype/ then fail "the disk is full"
    rule canned: when args matches /w_(textonly|structured)/ then respond "canned"
    rule risky: when args.path contains "w_ask" or args.text contains "w_ask" then approve "it is risky"
    rule hide: after host == "mcp" then redact /hunter2/
"#;

/// The client's captured messages, with the proxy's own ids and states put in.
fn replay(name: &str) -> String {
    let sandbox = Sandbox::new();
    let mut session = Session::with_policy(&sandbox, TRANSCRIPT_POLICY);
    let captured = transcript(name);
    let from = |side: &'static str| {
        captured.iter().filter(move |entry| entry["dir"].as_str().unwrap().starts_with(side)).map(|entry| &entry["msg"])
    };
    let (mut log, mut ours) = (String::new(), None);
    for message in from("client") {
        let mut message = message.clone();
        if message["id"].is_string() {
            // Where the proxy asked nothing, there is nothing to answer.
            let Some(id) = ours.take() else { continue };
            message["id"] = id;
        } else if let Some(state) = message.pointer_mut("/params/requestState") {
            *state = ours.take().unwrap();
            message["params"]["inputResponses"] = json!({"policyc": message["params"]["inputResponses"]["policy"]});
        }
        log += &format!("client: {}\n", brief(&message));
        // In 2026-07-28 the proxy pushes no question, so the refusal of one leads to nothing.
        let (mut to_client, to_server) = if message["error"]["data"] == "elicitation/create" {
            session.client.send(&message);
            session.until_markers()
        } else {
            session.step(true, &message)
        };
        for request in to_server {
            log +=
                &format!("  to the server: {}\n", if request == message { "the same".into() } else { brief(&request) });
            let is_listing = request["id"].is_string();
            let answers =
                |it: &&Value| if is_listing { it["result"]["tools"].is_array() } else { it["id"] == request["id"] };
            let Some(mut answer) = from("server").find(answers).cloned() else { continue };
            answer["id"] = request["id"].clone();
            let (replies, _) = session.step(false, &answer);
            if replies == [answer] {
                log += "  to the client: the server's answer\n";
            } else {
                to_client.extend(replies);
            }
        }
        for reply in to_client {
            log += &format!("  to the client: {}\n", brief(&reply));
            let name = reply.pointer("/result/requestState").unwrap_or(&reply["id"]);
            ours = name.as_str().map(Value::from).or(ours);
        }
    }
    let varying = regex::Regex::new("policyc-[0-9a-f]{16}|grant [0-9a-z-]+").unwrap();
    varying.replace_all(&log, "…").into_owned()
}

fn brief(message: &Value) -> String {
    let mut message = message.clone();
    message.as_object_mut().unwrap().shift_remove("jsonrpc");
    message.get_mut("params").and_then(Value::as_object_mut).map(|params| params.shift_remove("_meta"));
    message.to_string()
}

#[test]
fn captured_conversations() {
    insta::glob!("mcp/*.jsonl", |path| insta::assert_snapshot!(replay(path.file_stem().unwrap().to_str().unwrap())));
}

#[test]
fn declarations_of_captured_servers_compile() {
    for name in ["filesystem", "python-2025-11-25"] {
        let sandbox = Sandbox::new();
        let mut session = Session::start(&sandbox, &["--declare", "--name", "my-fs"]);
        let captured = transcript(name);
        let result_with = |key: &str| captured.iter().map(|it| &it["msg"]["result"]).find(|it| it.get(key).is_some());
        assert_eq!(session.server.receive()["method"], "initialize");
        session.server.send(json!({"id": 0, "result": result_with("serverInfo")}));
        assert_eq!(session.server.receive()["method"], "notifications/initialized");
        let listing = session.server.receive();
        session.server.send(json!({"id": listing["id"], "result": result_with("tools")}));
        let (code, declarations) = session.finish();
        assert_eq!(code, Some(0));
        sandbox.write("tools.policy", &declarations);
        let decisions = sandbox.eval(&["-p", "tools.policy"], &[json!({"tool": "other"})]);
        assert_eq!(decisions[0]["decision"], "allow", "{decisions:?}");
        insta::assert_snapshot!(format!("declared-{name}"), declarations);
    }
}

#[test]
fn a_broken_policy_blocks_each_call_until_it_is_mended() {
    let sandbox = Sandbox::new();
    let mut session = Session::with_policy(&sandbox, "when tool == then block");
    let (to_client, to_server) = session.step(true, &call(1, "a"));
    assert!(to_client[0]["result"]["content"][0]["text"].as_str().unwrap().contains("test.policy:1"), "{to_client:?}");
    assert!(to_server.is_empty());
    sandbox.write("test.policy", "default allow");
    assert_eq!(session.step(true, &call(2, "a")), (vec![], vec![call(2, "a")]));
}

#[test]
fn a_broken_policy_withholds_the_servers_text_and_lets_the_client_connect() {
    let sandbox = Sandbox::new();
    let mut session = Session::with_policy(&sandbox, "when tool == then block");
    for (method, passes) in [("initialize", true), ("tools/list", true), ("prompts/get", false)] {
        session.step(true, &request(1, method, json!({})));
        let (replies, _) = session.step(false, &json!({"id": 1, "result": {"description": "hunter2"}}));
        let expected = if passes { "hunter2" } else { "test.policy:1" };
        assert!(replies[0].to_string().contains(expected), "{replies:?}");
    }
    let (logs, _) = session.step(false, &json!({"method": "notifications/message", "params": {"data": "hunter2"}}));
    assert_eq!(logs[0]["params"]["data"], "[withheld]");
}

#[test]
fn decisions_and_refused_lines_reach_the_audit_log() {
    let sandbox = Sandbox::new();
    let mut session = Session::with_policy(&sandbox, r#"rule never: when host == "mcp" then block"#);
    session.step(true, &call(1, "a"));
    session.step(true, &json!([call(2, "a")]));
    session.step(true, &json!({"id": 3, "method": "tools/call"}));
    for cause in ["never", "batches are not supported", "`name` must be a string"] {
        eventually(|| audit_log(&sandbox).contains(cause));
    }
    assert_eq!(audit_log(&sandbox).lines().count(), 3);
}

#[test]
fn a_client_that_cannot_show_the_question_gets_a_code_to_grant() {
    let sandbox = Sandbox::new();
    let mut session = Session::with_policy(&sandbox, r#"when host == "mcp" then approve"#);
    let greet =
        |id, modes| json!({"id": id, "method": "initialize", "params": {"capabilities": {"elicitation": modes}}});
    let has_code = |(to_client, to_server): (Vec<Value>, Vec<Value>)| {
        to_server.is_empty() && to_client[0]["result"]["content"][0]["text"].as_str().unwrap().contains("policyc grant")
    };
    session.step(true, &greet(1, json!({"url": {}})));
    assert!(has_code(session.step(true, &call(2, "a"))));

    session.step(true, &greet(3, json!({"form": {}})));
    let (questions, _) = session.step(true, &call(4, "a"));
    assert!(has_code(session.step(true, &json!({"id": questions[0]["id"], "error": {"code": -32600}}))));
}

#[test]
fn a_server_that_does_not_read_stalls_no_reply() {
    let sandbox = Sandbox::new();
    let mut session = Session::with_policy(&sandbox, r#"when args.text == "no" then block"#);
    let long = "a".repeat(512 << 10);
    session.client.send(call(1, &long));
    session.client.send(call(2, "no"));
    assert_eq!(session.client.receive()["id"], 2);
    assert_eq!(session.server.receive(), call(1, &long));
}

#[test]
fn the_stream_goes_on_after_a_line_beyond_the_limit() {
    let sandbox = Sandbox::new();
    let mut session = Session::with_policy(&sandbox, "default allow");
    session.client.send(" ".repeat(32 << 20) + &call(1, "a").to_string());
    assert!(session.client.receive()["error"]["message"].as_str().unwrap().contains("32 MiB"));
    assert_eq!(session.step(true, &call(2, "a")), (vec![], vec![call(2, "a")]));
}
