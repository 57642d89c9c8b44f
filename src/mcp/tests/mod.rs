//! Drives the state machines with messages, and no process.

mod approval;
mod batches;
mod declarations;
mod framing;
mod lifetimes;
mod redaction;
mod resources;
mod results;

use serde_json::{Value, json};

use super::message::{CAPABILITIES_KEY, VERSION_KEY};
use super::{Judge, Output, Proxy};
use crate::compiler::{self, Origin, Trust, ir};
use crate::runtime::engine::Engine;
use crate::sys::Disk;

fn compiled(text: &str) -> ir::Policy {
    let origin = Origin::Text { name: "test.policy".into(), text: text.into() };
    let compilation = compiler::compile(&origin, &Disk, Trust::Full);
    let report = compilation.render(false);
    compilation.policy.unwrap_or_else(|| panic!("{report}"))
}

/// What a line made the proxy write.
#[derive(Debug, Default)]
struct Sent {
    client: Vec<Value>,
    server: Vec<Value>,
    notes: Vec<String>,
    /// Those that were not run.
    jobs: Vec<u64>,
}

impl Sent {
    fn of(outputs: Vec<Output>) -> Self {
        let mut sent = Self::default();
        for output in outputs {
            match output {
                Output::Client(line) => sent.client.push(serde_json::from_str(&line).unwrap()),
                Output::Server(line) => sent.server.push(serde_json::from_str(&line).unwrap()),
                Output::Note(text) => sent.notes.push(text),
                Output::Job(job) => sent.jobs.push(job.number),
            }
        }
        sent
    }

    #[track_caller]
    fn only_to_client(mut self) -> Value {
        assert!(self.client.len() == 1 && self.server.is_empty(), "{self:?}");
        self.client.remove(0)
    }

    #[track_caller]
    fn only_to_server(mut self) -> Value {
        assert!(self.server.len() == 1 && self.client.is_empty(), "{self:?}");
        self.server.remove(0)
    }

    /// The text of the tool error that the client got.
    #[track_caller]
    fn refusal(self) -> String {
        let reply = self.only_to_client();
        assert_eq!(reply["result"]["isError"], true, "{reply}");
        assert_eq!(reply["result"]["resultType"], "complete");
        reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// The message of the JSON-RPC error that the client got.
    #[track_caller]
    fn error(self) -> String {
        let reply = self.only_to_client();
        reply["error"]["message"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned()
    }

    #[track_caller]
    fn assert_silent(self) {
        assert!(self.client.is_empty() && self.server.is_empty(), "{self:?}");
    }
}

struct Wire(Proxy, Judge);

impl Wire {
    fn new(policy: &str) -> Self {
        Self(Proxy::new(Some("my-demo".into()), 7), Judge::for_tests(Engine::for_tests(&compiled(policy))))
    }

    /// After a handshake with a client that can ask.
    fn greeted(policy: &str) -> Self {
        Self::greeted_in("2025-11-25", policy)
    }

    fn greeted_in(version: &str, policy: &str) -> Self {
        let mut wire = Self::new(policy);
        let params = json!({"protocolVersion": version, "capabilities": {"elicitation": {}}});
        wire.client(json!({"id": 0, "method": "initialize", "params": params})).only_to_server();
        wire.server(json!({"id": 0, "result": {"protocolVersion": version, "capabilities": {}}})).only_to_client();
        wire
    }

    fn client(&mut self, line: impl ToString) -> Sent {
        self.step(|proxy| proxy.client_line(line.to_string().as_bytes()))
    }

    fn server(&mut self, line: impl ToString) -> Sent {
        self.step(|proxy| proxy.server_line(line.to_string().as_bytes()))
    }

    fn step(&mut self, step: impl FnOnce(&mut Proxy) -> Vec<Output>) -> Sent {
        let outputs = step(&mut self.0);
        Sent::of(self.1.settle(&mut self.0, outputs))
    }
}

fn call(id: impl Into<Value>, text: &str) -> Value {
    let params = json!({"name": "note", "arguments": {"text": text}});
    json!({"jsonrpc": "2.0", "id": id.into(), "method": "tools/call", "params": params})
}

/// A call of 2026-07-28 from a client that can ask.
fn standalone_call(id: u64, text: &str) -> Value {
    let mut call = call(id, text);
    call["params"]["_meta"] = json!({VERSION_KEY: "2026-07-28", CAPABILITIES_KEY: {"elicitation": {"form": {}}}});
    call
}

fn answer(id: impl Into<Value>, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result})
}

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

fn cancellation(id: impl Into<Value>) -> Value {
    notification("notifications/cancelled", json!({"requestId": id.into()}))
}

fn text_result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}
