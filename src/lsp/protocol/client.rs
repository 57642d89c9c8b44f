//! The editor: what it can do, and all that is sent to it.

use std::io::{self, Write};

use lsp_server::{Message, Notification, Request, RequestId, Response};
use lsp_types::MessageType;
use serde::Serialize;
use serde_json::{Value, json};

use super::transport::Malformed;
use super::{Encoding, Refusal};
use crate::text::printable;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Abilities {
    pub encoding: Encoding,
    pub watches_files: bool,
    pub shows_progress: bool,
    pub refreshes_hints: bool,
    pub refreshes_tokens: bool,
    pub nests_symbols: bool,
}

impl Abilities {
    /// Only what is needed is read, so that a newer or an odd client is not refused for the rest.
    pub fn of(initialize: &Value) -> Self {
        let get = |path: &str| initialize.pointer(&format!("/capabilities/{path}"));
        let has = |path: &str| get(path) == Some(&Value::Bool(true));
        let offered = get("general/positionEncodings").and_then(Value::as_array);
        let offers_utf8 = offered.is_some_and(|offered| offered.iter().any(|name| name == "utf-8"));
        Self {
            encoding: if offers_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            watches_files: has("workspace/didChangeWatchedFiles/dynamicRegistration"),
            shows_progress: has("window/workDoneProgress"),
            refreshes_hints: has("workspace/inlayHint/refreshSupport"),
            refreshes_tokens: has("workspace/semanticTokens/refreshSupport"),
            nests_symbols: has("textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
        }
    }
}

pub(crate) struct Client {
    pub abilities: Abilities,
    output: Box<dyn Write>,
    requests: u64,
    /// The first failure to write, after which nothing more is sent.
    failure: Option<io::Error>,
}

impl Client {
    pub fn new(output: impl Write + 'static) -> Self {
        Self { abilities: Abilities::default(), output: Box::new(output), requests: 0, failure: None }
    }

    /// Fails if a message could not be sent.
    pub fn check(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub fn notify(&mut self, method: &str, params: impl Serialize) {
        self.send(&Notification::new(method.to_owned(), params).into());
    }

    pub fn request(&mut self, method: &str, params: Value) -> RequestId {
        self.requests += 1;
        let id = RequestId::from(format!("policyc-{}", self.requests));
        self.send(&Request { id: id.clone(), method: method.to_owned(), params }.into());
        id
    }

    pub fn respond(&mut self, id: RequestId, answer: Result<Value, Refusal>) {
        self.send(&Message::Response(match answer {
            Ok(result) => Response { id, response_result: Ok(result) },
            Err(Refusal { code, message }) => Response::new_err(id, code as i32, message),
        }));
    }

    pub fn show(&mut self, kind: MessageType, message: &str) {
        let lines: Vec<_> = message.lines().map(printable).collect();
        self.notify("window/showMessage", json!({"type": kind, "message": lines.join("\n")}));
    }

    /// `Response` has no room for an id that is null.
    pub fn refuse(&mut self, Malformed { id, refusal }: Malformed) {
        let error = json!({"code": refusal.code as i32, "message": refusal.message});
        let body = json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string();
        self.write(|output| {
            write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| output.flush())
        });
    }

    fn send(&mut self, message: &Message) {
        self.write(|output| message.write(output));
    }

    fn write(&mut self, write: impl FnOnce(&mut Box<dyn Write>) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = write(&mut self.output).err();
        }
    }
}
