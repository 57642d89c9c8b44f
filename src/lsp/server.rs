//! The main loop: the server's life, notifications, and what it publishes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use lsp_types::{
    Diagnostic, DidChangeTextDocumentParams, DidChangeWatchedFilesParams, DidOpenTextDocumentParams, FileChangeType,
    MessageType,
};
use serde_json::{Value, from_value, json};

use super::proofs::Proofs;
use super::protocol::transport::{self, Malformed};
use super::protocol::{Abilities, Client, Refusal, uri};
use super::requests::{Pending, Reply, capabilities};
use super::worker::Worker;
use super::workspace::{Finding, GroupId, Workspace, is_policy};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    AfterShutdown,
    Abrupt,
}

pub(super) enum Event {
    Message(Message),
    Malformed(Malformed),
    EndOfInput(io::Result<()>),
    Proved(GroupId, Result<Vec<Finding>, Refusal>),
    Answered(RequestId, Result<Reply, Refusal>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

pub(super) struct Server {
    pub client: Client,
    pub workspace: Workspace,
    pub proofs: Proofs,
    pub tests: Worker,
    /// The requests that `tests` is to answer.
    pub pending: BTreeMap<RequestId, Pending>,
    pub events: Sender<Event>,
    phase: Phase,
    /// What each URI was last sent, and for which version.
    published: BTreeMap<String, (Option<i32>, Vec<Diagnostic>)>,
    /// The globs that the client watches. `None` until it is ready to.
    watched: Option<BTreeSet<String>>,
}

/// Serves one client. It fails if the input loses its framing, or if the output is closed.
pub(crate) fn serve(input: impl Read + Send + 'static, output: impl Write + 'static) -> io::Result<Ending> {
    let (events, inbox) = mpsc::channel();
    let sender = events.clone();
    thread::Builder::new().name("input".to_owned()).spawn(move || read_all(input, &sender))?;
    let mut server = Server {
        client: Client::new(output),
        workspace: Workspace::default(),
        proofs: Proofs::new()?,
        tests: Worker::start("tests")?,
        pending: BTreeMap::new(),
        events,
        phase: Phase::Starting,
        published: BTreeMap::new(),
        watched: None,
    };
    server.run(&inbox)?;
    Ok(if server.phase == Phase::ShutDown { Ending::AfterShutdown } else { Ending::Abrupt })
}

fn read_all(input: impl Read, events: &Sender<Event>) {
    let mut input = BufReader::new(input);
    loop {
        let event = match transport::read(&mut input) {
            Ok(Some(frame)) => frame.map_or_else(Event::Malformed, Event::Message),
            end => return drop(events.send(Event::EndOfInput(end.map(drop)))),
        };
        if events.send(event).is_err() {
            return;
        }
    }
}

fn cancelled_by(note: &Notification) -> Option<RequestId> {
    from_value(note.params.get("id").filter(|_| note.method == "$/cancelRequest")?.clone()).ok()
}

impl Server {
    fn run(&mut self, inbox: &Receiver<Event>) -> io::Result<()> {
        // All that has come is looked at first, so that a request is not worked on once it has been cancelled.
        let (mut queue, mut cancelled) = (VecDeque::new(), BTreeSet::new());
        loop {
            self.client.check()?;
            for event in inbox.try_iter() {
                if let Event::Message(Message::Notification(note)) = &event {
                    cancelled.extend(cancelled_by(note));
                }
                queue.push_back(event);
            }
            let Some(event) = queue.pop_front() else {
                cancelled.clear();
                self.refresh();
                self.proofs.announce(&mut self.client);
                queue.extend(match self.proofs.next_announcement() {
                    Some(time) => inbox.recv_timeout(time.saturating_duration_since(Instant::now())).ok(),
                    None => inbox.recv().ok(),
                });
                continue;
            };
            match event {
                Event::EndOfInput(end) => return end,
                Event::Message(Message::Notification(note)) if note.method == "exit" => return Ok(()),
                Event::Message(Message::Notification(note)) => self.notified(note),
                Event::Message(Message::Request(request)) if cancelled.remove(&request.id) => {
                    self.client.respond(request.id, Err(Refusal::cancelled()));
                }
                Event::Message(Message::Request(request)) => self.requested(request),
                Event::Message(Message::Response(response)) if response.response_result.is_ok() => {
                    self.proofs.granted(response.id, &mut self.client);
                }
                Event::Message(Message::Response(_)) => {}
                Event::Malformed(frame) => self.client.refuse(frame),
                Event::Proved(group, findings) => self.proved(group, findings),
                Event::Answered(id, reply) => {
                    self.refresh();
                    if self.pending.remove(&id).is_some() {
                        self.reply(id, reply);
                    }
                }
            }
        }
    }

    fn requested(&mut self, request: Request) {
        let answer = match (self.phase, request.method.as_str()) {
            (Phase::Starting, "initialize") => Ok(self.initialize(&request.params)),
            (Phase::Starting, _) => Err(Refusal::new(ErrorCode::ServerNotInitialized, "`initialize` comes first")),
            (Phase::Serving, "initialize") => Err(Refusal::new(ErrorCode::InvalidRequest, "`initialize` comes once")),
            (Phase::Serving, "shutdown") => {
                self.refresh();
                self.proofs.call_off(|_| true, Refusal::cancelled, &mut self.client);
                for id in std::mem::take(&mut self.pending).into_keys() {
                    self.client.respond(id, Err(Refusal::cancelled()));
                }
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (Phase::Serving, _) => {
                self.refresh();
                return self.answer(request);
            }
            (Phase::ShutDown, _) => Err(Refusal::new(ErrorCode::InvalidRequest, "the server has been shut down")),
        };
        self.client.respond(request.id, answer);
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.phase = Phase::Serving;
        self.client.abilities = Abilities::of(params);
        self.workspace.buffers.encoding = self.client.abilities.encoding;
        let mut folders = folders(params.get("workspaceFolders"));
        if folders.is_empty() {
            let text = |key| params.get(key).and_then(Value::as_str);
            folders.extend(text("rootUri").and_then(uri::to_path).or_else(|| text("rootPath").map(Into::into)));
        }
        self.workspace.change_folders(folders, &[]);
        let info = json!({"name": "policyc", "version": env!("CARGO_PKG_VERSION")});
        json!({"capabilities": capabilities(self.client.abilities), "serverInfo": info})
    }

    fn notified(&mut self, note: Notification) {
        let method = note.method.clone();
        if self.phase == Phase::Serving
            && let Err(error) = self.apply(note)
        {
            let message = format!("cannot read `{method}`: {error}");
            self.client.notify("window/logMessage", json!({"type": MessageType::ERROR, "message": message}));
        }
    }

    fn apply(&mut self, note: Notification) -> serde_json::Result<()> {
        if let Some(id) = cancelled_by(&note) {
            self.proofs.cancel_request(&id, &mut self.client);
            if self.pending.remove(&id).is_some() {
                self.client.respond(id, Err(Refusal::cancelled()));
            }
        }
        let (Notification { method, params }, workspace) = (note, &mut self.workspace);
        // With nobody to report changes on the disk, they are looked for whenever a file is opened or saved.
        if !self.client.abilities.watches_files && matches!(&*method, "textDocument/didOpen" | "textDocument/didSave") {
            workspace.doubt_disk(true);
        }
        match method.as_str() {
            "initialized" if self.client.abilities.watches_files => {
                self.watched.get_or_insert_default();
            }
            "textDocument/didOpen" => {
                let DidOpenTextDocumentParams { text_document: it } = from_value(params)?;
                workspace.open(it.uri, it.version, &it.text);
            }
            "textDocument/didChange" => {
                let DidChangeTextDocumentParams { text_document: it, content_changes } = from_value(params)?;
                workspace.change(it.uri.as_str(), it.version, content_changes);
            }
            "textDocument/didClose" => {
                workspace.close(params.pointer("/textDocument/uri").and_then(Value::as_str).unwrap_or_default());
            }
            "textDocument/didSave" => workspace.doubt_disk(false),
            "workspace/didChangeWatchedFiles" => {
                for change in from_value::<DidChangeWatchedFilesParams>(params)?.changes {
                    if uri::to_path(change.uri.as_str()).is_some_and(|path| workspace.depends_on(&path)) {
                        workspace.doubt_disk(change.typ != FileChangeType::CHANGED);
                    }
                }
            }
            "workspace/didChangeWorkspaceFolders" => {
                let (added, removed) = (params.pointer("/event/added"), params.pointer("/event/removed"));
                workspace.change_folders(folders(added), &folders(removed));
            }
            "window/workDoneProgress/cancel" => {
                self.proofs.cancel_progress(params.get("token").unwrap_or(&Value::Null), &mut self.client);
            }
            _ => {}
        }
        Ok(())
    }

    /// Brings all that the client has been told up to date with the edits so far.
    fn refresh(&mut self) {
        let Some(new) = self.workspace.refresh() else { return };
        self.publish();
        let is_gone = |id: GroupId| self.workspace.groups.iter().all(|group| group.id != id);
        self.proofs.call_off(is_gone, Refusal::outdated, &mut self.client);
        for (id, _) in self.pending.extract_if(.., |_, pending| pending.group.is_some_and(is_gone)) {
            self.client.respond(id, Err(Refusal::outdated()));
        }
        new.iter().for_each(|&group| self.prove(group));
        self.watch();
        // A client asks again by itself only about the buffer that was edited.
        let mut new_groups = self.workspace.groups.iter().filter(|group| new.contains(&group.id));
        if new_groups.any(|group| group.inputs.len() > 1) {
            if self.client.abilities.refreshes_hints {
                self.client.request("workspace/inlayHint/refresh", Value::Null);
            }
            if self.client.abilities.refreshes_tokens {
                self.client.request("workspace/semanticTokens/refresh", Value::Null);
            }
        }
    }

    /// Starts a group's proofs, unless they are done or under way.
    pub(super) fn prove(&mut self, id: GroupId) {
        if let Some(group) = self.workspace.groups.iter().find(|group| group.id == id && !group.is_proved) {
            let events = self.events.clone();
            let deliver = move |findings| drop(events.send(Event::Proved(id, findings)));
            self.proofs.start(group, &self.workspace.buffers, &self.client, deliver);
        }
    }

    fn proved(&mut self, id: GroupId, findings: Result<Vec<Finding>, Refusal>) {
        self.refresh();
        let is_serving = self.phase == Phase::Serving;
        let Some(group) = self.workspace.groups.iter_mut().find(|group| group.id == id && is_serving) else { return };
        match findings {
            Ok(findings) => (group.findings, group.is_proved) = (findings, true),
            Err(refusal) => self.client.show(MessageType::ERROR, &format!("The proofs failed: {}", refusal.message)),
        }
        self.publish();
        for request in self.proofs.end(id, &mut self.client) {
            self.reply(request, self.outcome_of_proofs(id));
        }
    }

    /// Sends each file's findings if they have changed, and takes back those of files that no group holds any more.
    fn publish(&mut self) {
        let open = self.workspace.buffers.all().map(|it| (it.uri.to_string(), (Some(it.version), Vec::new())));
        let mut current: BTreeMap<_, _> = open.collect();
        for finding in self.workspace.groups.iter().flat_map(|group| &group.findings) {
            current.entry(finding.uri.to_string()).or_default().1.push(finding.diagnostic.clone());
        }
        let none = (None, Vec::new());
        let gone = self.published.keys().filter(|uri| !current.contains_key(*uri)).map(|uri| (uri, &none));
        let changed = current.iter().filter(|&(uri, state)| self.published.get(uri) != Some(state));
        for (uri, (version, diagnostics)) in gone.chain(changed) {
            let mut params = json!({"uri": uri, "diagnostics": diagnostics});
            if let Some((params, version)) = params.as_object_mut().zip(*version) {
                params.insert("version".to_owned(), version.into());
            }
            self.client.notify("textDocument/publishDiagnostics", params);
        }
        self.published = current;
    }

    /// Has the client watch every policy, and the lists that they read.
    fn watch(&mut self) {
        const METHOD: &str = "workspace/didChangeWatchedFiles";
        let Some(watched) = &mut self.watched else { return };
        let others = self.workspace.groups.iter().flat_map(|group| &group.inputs).map(|input| input.path());
        let names = others.filter(|path| !is_policy(path)).filter_map(|path| path.file_name()?.to_str());
        let is_plain = |c: char| c.is_alphanumeric() || "._- ".contains(c);
        let globs = names.map(|name| format!("**/{}", name.replace(|c| !is_plain(c), "?")));
        let globs: BTreeSet<_> = globs.chain(["**/*.policy".to_owned()]).collect();
        if globs.is_subset(watched) {
            return;
        }
        if !watched.is_empty() {
            // The protocol has this spelling.
            let params = json!({"unregisterations": [{"id": "files", "method": METHOD}]});
            self.client.request("client/unregisterCapability", params);
        }
        let watchers: Vec<_> = globs.iter().map(|glob| json!({"globPattern": glob})).collect();
        let registration = json!({"id": "files", "method": METHOD, "registerOptions": {"watchers": watchers}});
        self.client.request("client/registerCapability", json!({"registrations": [registration]}));
        *watched = globs;
    }
}

/// The paths in a list of workspace folders.
fn folders(list: Option<&Value>) -> Vec<std::path::PathBuf> {
    let folders = list.and_then(Value::as_array).into_iter().flatten();
    folders.filter_map(|folder| uri::to_path(folder.get("uri")?.as_str()?)).collect()
}
