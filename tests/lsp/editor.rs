//! A client, with buffers of its own. Files go by their names in the sandbox.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use crate::support::Sandbox;

pub const MAIN: &str = "main.policy";
/// Marks the cursor in a text.
pub const CURSOR: char = '‸';
/// It only ends a test that would otherwise hang.
const PATIENCE: Duration = Duration::from_secs(300);
/// As VS Code writes a path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

pub struct Editor {
    pub sandbox: Sandbox,
    /// The server's answer to `initialize`.
    pub abilities: Value,
    /// The server's notifications and requests so far.
    pub received: Vec<Value>,
    pub buffers: BTreeMap<String, String>,
    server: Child,
    inbox: Receiver<Value>,
    cursor: Value,
    /// Serves as the id of requests and the version of buffers.
    counter: i64,
}

pub fn frame(body: impl ToString) -> String {
    let body = body.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

/// It takes nothing but frames.
pub fn read_frame(input: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    (input.read_line(&mut header).unwrap() > 0).then(|| {
        input.read_line(&mut header).unwrap();
        let length = header.strip_prefix("Content-Length: ").unwrap().strip_suffix("\r\n\r\n").unwrap();
        serde_json::from_reader(input.take(length.parse().unwrap())).unwrap()
    })
}

/// In UTF-16.
pub fn position(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap();
    json!({"line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count()})
}

/// It refuses a position that is not in the text.
pub fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let line = text.split('\n').nth(line).unwrap().trim_end_matches('\r');
    start + String::from_utf16(&line.encode_utf16().collect::<Vec<_>>()[..character]).unwrap().len()
}

pub fn slice<'a>(text: &'a str, range: &Value) -> &'a str {
    &text[offset(text, &range["start"])..offset(text, &range["end"])]
}

pub fn edited(text: &str, edits: &[Value]) -> String {
    let range = |edit: &Value| offset(text, &edit["range"]["start"])..offset(text, &edit["range"]["end"]);
    let mut edits: Vec<_> = edits.iter().map(|edit| (range(edit), string(&edit["newText"]))).collect();
    edits.sort_by_key(|(range, _)| range.start);
    assert!(edits.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start), "{edits:?}");
    let mut text = text.to_owned();
    edits.into_iter().rev().for_each(|(range, new)| text.replace_range(range, &new));
    text
}

pub fn everywhere() -> Value {
    json!({"start": {"line": 0, "character": 0}, "end": {"line": 1_000_000, "character": 0}})
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string")).to_owned()
}

/// Null has none.
pub fn items(list: &Value) -> &[Value] {
    if list.is_null() { &[] } else { list.as_array().unwrap() }
}

/// One member of each item.
pub fn each(list: &Value, key: &str) -> Vec<String> {
    items(list).iter().map(|item| string(&item[key])).collect()
}

impl Editor {
    /// Before `initialize`.
    pub fn start(sandbox: Sandbox) -> Self {
        let mut command = sandbox.command(&["lsp", "--stdio"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, inbox)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_frame(&mut output)).try_for_each(|it| sender.send(it).ok())
        });
        let (abilities, received, buffers, cursor, counter) = Default::default();
        Self { sandbox, abilities, received, buffers, server, inbox, cursor, counter }
    }

    /// Writes the files, and opens the first.
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::able_to(json!({}), files)
    }

    pub fn of(text: &str) -> Self {
        Self::with(&[(MAIN, text)])
    }

    pub fn able_to(capabilities: Value, files: &[(&str, &str)]) -> Self {
        let mut editor = Self::start(Sandbox::new());
        for (name, text) in files.iter().filter(|(name, _)| !name.contains(':')) {
            editor.sandbox.write(name, text.replace(CURSOR, ""));
        }
        let params = json!({"processId": null, "rootUri": editor.uri(""), "capabilities": capabilities});
        editor.abilities = editor.request("initialize", params)["capabilities"].take();
        editor.notify("initialized", json!({}));
        files.iter().take(1).for_each(|(name, text)| editor.open(name, text));
        editor
    }

    /// A name with a colon is a URI already.
    pub fn uri(&self, name: &str) -> String {
        let path = self.sandbox.path().join(name);
        let file = format!("file://{}", utf8_percent_encode(path.to_str().unwrap(), ESCAPED));
        if name.contains(':') { name.to_owned() } else { file }
    }

    pub fn name(&self, uri: &str) -> String {
        let (uri, root) = (percent_decode_str(uri).decode_utf8().unwrap(), self.sandbox.path().display());
        uri.strip_prefix(&format!("file://{root}/")).unwrap_or(&uri).to_owned()
    }

    pub fn text(&self, name: &str) -> String {
        let on_disk = || std::fs::read_to_string(self.sandbox.path().join(name)).unwrap();
        self.buffers.get(name).cloned().unwrap_or_else(on_disk)
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(frame(json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    /// Returns the request's id.
    pub fn send(&mut self, method: &str, params: Value) -> Value {
        self.counter += 1;
        self.write(frame(json!({"jsonrpc": "2.0", "id": self.counter, "method": method, "params": params})));
        self.counter.into()
    }

    /// The next such message. The server's requests are granted on the way.
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.inbox.recv_timeout(PATIENCE).unwrap();
            if message.get("method").is_some() {
                message
                    .get("id")
                    .into_iter()
                    .for_each(|id| self.write(frame(json!({"jsonrpc": "2.0", "id": id, "result": null}))));
                self.received.push(message.clone());
            }
            if is_wanted(&message) {
                return message;
            }
            assert!(message.get("method").is_some(), "an answer that nobody waits for: {message}");
        }
    }

    pub fn answer(&mut self, id: &Value) -> Value {
        self.wait_for(|message| message.get("method").is_none() && message["id"] == *id)
    }

    /// The whole answer, be it an error.
    pub fn attempt(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.answer(&id)
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let answer = self.attempt(method, params);
        answer.get("result").unwrap_or_else(|| panic!("{method}: {answer}")).clone()
    }

    /// The parameters, with the document and the place of the last cursor.
    pub fn at_cursor(&self, mut params: Value) -> Value {
        params.as_object_mut().unwrap().extend(self.cursor.as_object().unwrap().clone());
        params
    }

    /// Asks at the cursor.
    pub fn ask(&mut self, feature: &str, params: Value) -> Value {
        self.request(&format!("textDocument/{feature}"), self.at_cursor(params))
    }

    /// Opens a buffer, or replaces its text, and puts the cursor there.
    pub fn open(&mut self, name: &str, text: &str) {
        let (uri, at, text) = (self.uri(name), text.find(CURSOR).unwrap_or(0), text.replace(CURSOR, ""));
        self.cursor = json!({"textDocument": {"uri": uri}, "position": position(&text, at)});
        self.counter += 1;
        let document = json!({"uri": uri, "languageId": "policyc", "version": self.counter, "text": text});
        match self.buffers.insert(name.to_owned(), text.clone()) {
            None => self.notify("textDocument/didOpen", json!({"textDocument": document})),
            Some(_) => self.change(name, json!([{"text": text}])),
        }
    }

    pub fn change(&mut self, name: &str, changes: Value) {
        self.counter += 1;
        let document = json!({"uri": self.uri(name), "version": self.counter});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
    }

    /// Types over the first `old`, and sends only that.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        let start = text.find(old).unwrap();
        let range = json!({"start": position(&text, start), "end": position(&text, start + old.len())});
        self.buffers.insert(name.to_owned(), text.replacen(old, new, 1));
        self.change(name, json!([{"range": range, "text": new}]));
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    /// Makes a `WorkspaceEdit`, and opens each file that it touches.
    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            let name = self.name(uri);
            self.open(&name, &edited(&self.text(&name), items(edits)));
        }
    }

    /// What is on show once the server has seen all edits. The proofs may still be running.
    pub fn diagnostics(&mut self) -> BTreeMap<String, Vec<Value>> {
        self.request("workspace/symbol", json!({"query": "?"}));
        let published = self.notes("textDocument/publishDiagnostics");
        let latest = published.iter().map(|it| (self.name(&string(&it["uri"])), items(&it["diagnostics"]).to_vec()));
        let mut latest: BTreeMap<_, _> = latest.collect();
        latest.retain(|_, diagnostics| !diagnostics.is_empty());
        latest
    }

    /// The diagnostics, as `FILE CODE TEXT`.
    pub fn underlined(&mut self) -> Vec<String> {
        let mut found = Vec::new();
        for (name, diagnostics) in self.diagnostics() {
            let text = self.text(&name);
            found.extend(
                diagnostics.iter().map(|it| format!("{name} {} {}", string(&it["code"]), slice(&text, &it["range"]))),
            );
        }
        found
    }

    /// Waits for the proofs of the file's policies.
    pub fn prove(&mut self, name: &str) -> Value {
        self.request("workspace/executeCommand", json!({"command": "policyc.prove", "arguments": [self.uri(name)]}))
    }

    /// The parameters of all that the server has sent with this method.
    pub fn notes(&self, method: &str) -> Vec<Value> {
        self.received.iter().filter(|it| it["method"] == method).map(|it| it["params"].clone()).collect()
    }

    /// `FILE:LINE TEXT`.
    pub fn place(&self, location: &Value) -> String {
        let (name, range) = (self.name(&string(&location["uri"])), &location["range"]);
        format!("{name}:{} {}", range["start"]["line"].as_u64().unwrap() + 1, slice(&self.text(&name), range))
    }

    /// Waits for the server to end by itself.
    pub fn exit_code(&mut self) -> i32 {
        while self.inbox.recv_timeout(PATIENCE).is_ok() {}
        self.server.wait().unwrap().code().unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
