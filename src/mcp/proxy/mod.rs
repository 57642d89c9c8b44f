//! The proxy's protocol: a line or a decision goes in, and lines and jobs come out.
//!
//! A request is read in `from_client`, decided and asked about in `deciding`, and forwarded. What the
//! server sends is read in `from_server`, and meets the `after` rules in `reviewing`.

mod deciding;
mod from_client;
mod from_server;
mod reviewing;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use serde_json::Value;

use super::Output;
use super::batch::Batches;
use super::judge::{Job, Task};
use super::message::{INTERNAL_ERROR, Id, Message};
use super::pending::{Open, OpenRequests, Tickets};
use crate::eval::Decision;
use reviewing::{Redaction, Review};

/// Stands between one client and one server. Their connection is one session.
#[derive(Default)]
pub(crate) struct Proxy {
    server: Option<String>,
    /// The session's name, and the start of every id and state that is ours.
    prefix: String,
    issued: u64,
    /// What the client said in `initialize`.
    client_elicits: bool,
    /// Whether the handshake settled on the one version that has batches.
    takes_batches: bool,
    has_client_ended: bool,
    open: OpenRequests,
    /// The server's requests that the client has yet to answer.
    servers_requests: BTreeSet<Id>,
    clients_batches: Batches,
    servers_batches: Batches,
    tickets: Tickets,
    last_job: u64,
    jobs: BTreeMap<u64, Waiting>,
    outputs: Vec<Output>,
}

/// What waits for a job.
enum Waiting {
    /// An open request, unless it has been cancelled since.
    Request(Id),
    Review(Box<Review>),
    Redaction(Box<Redaction>),
    Nothing,
}

impl Proxy {
    /// `nonce` tells this run from every other.
    pub fn new(server: Option<String>, nonce: u64) -> Self {
        Self { server, prefix: format!("policyc-{nonce:016x}"), ..Self::default() }
    }

    /// Takes a job's outcome. Only the first counts, so what was refused at the deadline stays refused.
    pub fn decided(&mut self, job: u64, decision: Decision) -> Vec<Output> {
        match self.jobs.remove(&job) {
            None | Some(Waiting::Nothing) => {}
            Some(Waiting::Request(id)) => self.resume(&id, job, decision),
            Some(Waiting::Review(review)) => self.reviewed(*review, &decision),
            Some(Waiting::Redaction(redaction)) => self.redacted(*redaction, &decision),
        }
        mem::take(&mut self.outputs)
    }

    /// A job has run out of time.
    pub fn expired(&mut self, job: u64, cause: &str) -> Vec<Output> {
        let is_logged = matches!(self.jobs.get(&job), Some(Waiting::Request(_) | Waiting::Review(_)));
        self.outputs = self.decided(job, Decision::failure(cause));
        if is_logged {
            self.log_refusal(cause);
        }
        mem::take(&mut self.outputs)
    }

    /// The client's input has ended, so the server must not wait for its answers.
    pub fn client_closed(&mut self) -> Vec<Output> {
        self.has_client_ended = true;
        for id in self.servers_requests.clone() {
            self.answer_for_client(id);
        }
        mem::take(&mut self.outputs)
    }

    /// The last lines for the server, before its input is closed.
    pub fn end_subscriptions(&mut self) -> Vec<Output> {
        for id in self.open.ids(|open| matches!(open, Open::Listening)) {
            self.tell_server(Message::cancellation(&id));
        }
        mem::take(&mut self.outputs)
    }

    /// The server has gone: every open request gets an error, but for subscriptions that the client has left.
    pub fn server_closed(&mut self) -> Vec<Output> {
        let has_client_ended = self.has_client_ended;
        for id in self.open.ids(|open| has_client_ended && matches!(open, Open::Listening)) {
            self.open.take(&id);
            self.leave_unanswered(&id);
        }
        self.fail_open_requests("the server ended without an answer", |_| true);
        mem::take(&mut self.outputs)
    }

    /// Whether the server may still have a request to get or an answer to give. A subscription has none.
    pub fn needs_server(&self) -> bool {
        !self.open.ids(|open| !matches!(open, Open::Asking { .. } | Open::Listening)).is_empty()
    }

    /// Whether something of the server's is still on its way to the client.
    pub fn holds_output(&self) -> bool {
        self.jobs.values().any(|waiting| matches!(waiting, Waiting::Review(_) | Waiting::Redaction(_)))
    }

    fn fail_open_requests(&mut self, cause: &str, which: fn(&Open) -> bool) {
        for id in self.open.ids(which) {
            if let Some(Open::Asking { question, .. }) = self.open.take(&id) {
                self.tell_client(Message::cancellation(&question));
            }
            self.tell_client(Message::error(Some(id), INTERNAL_ERROR, cause));
        }
    }

    fn answer_for_client(&mut self, id: Id) {
        self.tell_server(Message::error(Some(id), INTERNAL_ERROR, "the client's input has ended"));
    }

    fn start_job(&mut self, task: Task, waiting: Waiting) -> u64 {
        self.last_job += 1;
        self.jobs.insert(self.last_job, waiting);
        self.outputs.push(Output::Job(Job { number: self.last_job, task }));
        self.last_job
    }

    fn log_refusal(&mut self, cause: impl ToString) {
        self.start_job(Task::Log(cause.to_string()), Waiting::Nothing);
    }

    fn report(&mut self, decision: &Decision) {
        for warning in &decision.warnings {
            self.note(format!("warning of rule {}: {}", warning.rule, warning.message));
        }
        if let Some(error) = &decision.error {
            self.note(error);
        }
    }

    fn next_name(&mut self) -> String {
        self.issued += 1;
        format!("{}-{}", self.prefix, self.issued)
    }

    fn is_ours(&self, id: &Id) -> bool {
        matches!(id, Id::Text(text) if text.starts_with(&self.prefix))
    }

    fn answer(&mut self, id: Id, outcome: Result<Value, Value>) {
        self.tell_client(Message::Response { id: Some(id), outcome });
    }

    /// The rest of its batch must not wait for a request that gets no answer.
    fn leave_unanswered(&mut self, id: &Id) {
        self.outputs.extend(self.clients_batches.settle(id, None).map(Output::Client));
    }

    fn tell_client(&mut self, message: Message) {
        self.outputs.extend(line_for(&mut self.clients_batches, message).map(Output::Client));
    }

    fn tell_server(&mut self, message: Message) {
        if let Message::Response { id: Some(id), .. } = &message {
            self.servers_requests.remove(id);
        }
        self.outputs.extend(line_for(&mut self.servers_batches, message).map(Output::Server));
    }

    fn note(&mut self, text: impl Into<String>) {
        self.outputs.push(Output::Note(text.into()));
    }
}

/// An answer to a member of a batch waits for the others.
fn line_for(batches: &mut Batches, message: Message) -> Option<String> {
    match &message {
        Message::Response { id: Some(id), .. } => batches.settle(&id.clone(), Some(message.into_line())),
        _ => Some(message.into_line()),
    }
}
