//! The proxy's protocol: a line from either side goes in, and lines for both come out.

use std::mem;

use serde_json::{Value, json};

use super::message::{
    CAPABILITIES_KEY, CLIENT_KEY, INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, Id, Message, Object, Remains,
    Unreadable, VERSION_KEY, object,
};
use super::pending::{Open, OpenRequests, Stage, Ticket, Tickets, ToolCall};
use super::result::View;
use super::{HOST, Output, catalog, portable_call, reply};
use crate::call::{Call, Outcome};
use crate::engine::{Asker, Engine};
use crate::eval::Decision;
use crate::ir::Verdict;

const CALL: &str = "tools/call";
const CANCELLED: &str = "notifications/cancelled";
/// Nothing else of a call is forwarded: a server that folds case would take `Arguments` for its arguments.
const CALL_PARAMS: [&str; 5] = ["name", "arguments", "_meta", "requestState", "inputResponses"];
const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// Stands between one client and one server. Their connection is one session.
pub(crate) struct Proxy {
    engine: Engine,
    server: Option<String>,
    /// The session's name, and the start of every id and state that is ours.
    prefix: String,
    issued: u64,
    /// What the client said in `initialize`.
    client_elicits: bool,
    open: OpenRequests,
    tickets: Tickets,
    outputs: Vec<Output>,
}

impl Proxy {
    /// `nonce` tells this run from every other.
    pub fn new(engine: Engine, server: Option<String>, nonce: u64) -> Self {
        Self {
            engine,
            server,
            prefix: format!("policyc-{nonce:016x}"),
            issued: 0,
            client_elicits: false,
            open: OpenRequests::default(),
            tickets: Tickets::default(),
            outputs: Vec::new(),
        }
    }

    pub fn client_line(&mut self, line: &[u8]) -> Vec<Output> {
        match Message::read(line) {
            None => {}
            Some(Err(unreadable)) => self.refuse_client_line(unreadable),
            Some(Ok(Message::Request { id, method, params })) => self.request(id, method, params, line.len()),
            Some(Ok(Message::Notification { method, .. })) if is_call(&method) => {
                self.note("dropped a `tools/call` without an id");
            }
            Some(Ok(Message::Notification { method, params })) if method == CANCELLED => self.cancel(params),
            Some(Ok(Message::Response { id: Some(id), outcome })) if self.is_ours(&id) => {
                self.answered(&id, outcome.ok());
            }
            Some(Ok(message)) => self.tell_server(message),
        }
        mem::take(&mut self.outputs)
    }

    pub fn server_line(&mut self, line: &[u8]) -> Vec<Output> {
        match Message::read(line) {
            None => {}
            Some(Err(unreadable)) => self.refuse_server_line(unreadable),
            Some(Ok(Message::Response { id: Some(id), outcome })) => self.response(&id, outcome),
            Some(Ok(Message::Response { id: None, .. })) => {
                self.note("dropped a response of the server's without an id")
            }
            // The answer to this would pass for a person's answer to our own question.
            Some(Ok(Message::Request { id, .. })) if self.is_ours(&id) => {
                self.note("dropped a request of the server's under one of the proxy's ids");
            }
            Some(Ok(message)) => self.tell_client(message),
        }
        mem::take(&mut self.outputs)
    }

    /// The server has gone: every open request gets an error.
    pub fn server_closed(&mut self) -> Vec<Output> {
        self.fail_open_requests("the server ended without an answer", |_| true);
        mem::take(&mut self.outputs)
    }

    /// Whether an answer of the server's is still to come.
    pub fn awaits_server(&self) -> bool {
        !self.open.ids(is_with_server).is_empty()
    }

    fn request(&mut self, id: Id, method: String, params: Option<Object>, bytes: usize) {
        let objection = self.is_ours(&id).then(|| "this id belongs to the proxy".to_owned());
        if let Some(objection) = objection.or_else(|| self.open.objection(&id, bytes)) {
            return self.tell_client(Message::error(Some(id), INVALID_REQUEST, objection));
        }
        if is_call(&method) {
            return match self.read_call(id.clone(), params.unwrap_or_default(), bytes) {
                Ok(request) => self.call(request),
                Err(cause) => {
                    self.engine.refuse(Some(HOST), &cause);
                    self.tell_client(Message::error(Some(id), INVALID_PARAMS, cause));
                }
            };
        }
        let is_initialize = method == "initialize";
        if is_initialize {
            self.client_elicits = elicits(params.as_ref().and_then(|params| params.get("capabilities")));
        }
        self.open.insert(id.clone(), Open::Passed { is_initialize });
        self.tell_server(Message::Request { id, method, params });
    }

    fn read_call(&mut self, id: Id, mut params: Object, bytes: usize) -> Result<ToolCall, String> {
        // A task's result comes by other methods, past the `after` rules.
        if params.get("task").is_some_and(|task| !task.is_null()) {
            return Err("a call cannot run as a task through this proxy; send it without `task`".into());
        }
        params.retain(|name, value| CALL_PARAMS.contains(&name.as_str()) && !value.is_null());
        let capabilities = params.get_mut("_meta").and_then(|meta| meta.get_mut(CAPABILITIES_KEY));
        remove_member(capabilities.and_then(|it| it.get_mut("extensions")), TASKS_EXTENSION);

        let name = params.get("name").and_then(Value::as_str).ok_or("`name` must be a string")?.to_owned();
        let arguments = params.get("arguments").cloned().unwrap_or_default();
        let mut call = portable_call(self.server.as_deref(), &name, arguments)?.session(&self.prefix);
        // Not the client's id, which it may use again: history would take that call for a retry.
        call.id = Some(self.next_name().into());
        Ok(ToolCall { id, name, params, call, bytes })
    }

    fn call(&mut self, mut request: ToolCall) {
        let state = request.params.get("requestState").and_then(Value::as_str);
        let Some((number, servers_state)) = state.and_then(|state| self.split_state(state)) else {
            return self.decide(request, false);
        };
        // A server rejects a state that is not its own.
        request.params.shift_remove("requestState");
        let responses = request.params.shift_remove("inputResponses");
        let Some(ticket) = self.tickets.redeem(number, &request) else { return self.decide(request, false) };
        request.call.id = ticket.call_id;
        match ticket.stage {
            Stage::Asked { .. } if accepts(responses.as_ref().and_then(|all| all.get(reply::QUESTION_KEY))) => {
                self.decide(request, true);
            }
            Stage::Asked { refusal } => self.refuse(request.id, &refusal),
            Stage::Running => {
                request.params.extend(servers_state.map(|state| ("requestState".to_owned(), state.into())));
                request.params.extend(responses.map(|responses| ("inputResponses".to_owned(), responses)));
                self.forward(request);
            }
        }
    }

    /// An approved call is decided again, since the policy or the history may have changed while it was held.
    fn decide(&mut self, request: ToolCall, is_approved: bool) {
        let can_ask = match standalone_meta(&request) {
            Some(meta) => elicits(meta.get(CAPABILITIES_KEY)),
            None => self.client_elicits,
        };
        self.decide_as(request, if can_ask || is_approved { Asker::Host } else { Asker::Grant }, is_approved);
    }

    fn decide_as(&mut self, request: ToolCall, asker: Asker, is_approved: bool) {
        let mut decision = self.consult(&request.call, asker);
        match decision.verdict {
            Verdict::Allow => self.forward(request),
            Verdict::Approve if is_approved => self.forward(request),
            Verdict::Approve if asker == Asker::Host => self.ask(request, decision),
            Verdict::Respond => self.look_up_schema(request, decision.response.take().unwrap_or_default(), None, 0),
            Verdict::Fail => self.refuse(request.id, decision.message().unwrap_or("the call failed")),
            Verdict::Approve | Verdict::Block => self.refuse(request.id, &reply::blocked(&decision)),
        }
    }

    fn consult(&mut self, call: &Call, asker: Asker) -> Decision {
        let decision = self.engine.decide(call, asker);
        for warning in &decision.warnings {
            self.note(format!("warning of rule {}: {}", warning.rule, warning.message));
        }
        if let Some(error) = &decision.error {
            self.note(error);
        }
        decision
    }

    fn forward(&mut self, request: ToolCall) {
        self.tell_server(Message::request(request.id.clone(), CALL, request.params.clone()));
        self.open.insert(request.id.clone(), Open::Running(request));
    }

    fn ask(&mut self, request: ToolCall, decision: Decision) {
        let params = reply::question(&decision, &request);
        if standalone_meta(&request).is_some() {
            let state = self.issue_ticket(&request, Stage::Asked { refusal: reply::declined(&decision) });
            return self.tell_client(Message::result(request.id, reply::input_required(params, state)));
        }
        let question = Id::Text(self.next_name());
        self.tell_client(Message::request(question.clone(), "elicitation/create", params));
        self.open.insert(request.id.clone(), Open::Asking { request, question, decision: Box::new(decision) });
    }

    /// The client's response to our question; `None` if it could not ask after all.
    fn answered(&mut self, question: &Id, answer: Option<Value>) {
        let Some(Open::Asking { request, decision, .. }) = self.open.take_asking(question) else { return };
        match answer {
            None => self.decide_as(request, Asker::Grant, false),
            Some(answer) if accepts(Some(&answer)) => self.decide(request, true),
            Some(_) => self.refuse(request.id, &reply::declined(&decision)),
        }
    }

    fn cancel(&mut self, params: Option<Object>) {
        let id = params.as_ref().and_then(|params| params.get("requestId")).and_then(Id::of);
        match id.and_then(|id| self.open.take(&id)) {
            Some(Open::Asking { question, .. }) => self.withdraw(&question),
            Some(Open::Listing { .. }) => {}
            _ => self.tell_server(Message::Notification { method: CANCELLED.into(), params }),
        }
    }

    fn withdraw(&mut self, question: &Id) {
        let params = Some(object([("requestId", question.to_json())]));
        self.tell_client(Message::Notification { method: CANCELLED.into(), params });
    }

    /// The client need not have listed the tools before a call, and they may have changed since.
    fn look_up_schema(&mut self, request: ToolCall, response: Value, cursor: Option<&str>, pages: u32) {
        let meta = standalone_meta(&request).map(|meta| {
            let keys = [VERSION_KEY, CLIENT_KEY, CAPABILITIES_KEY].into_iter();
            Value::Object(object(keys.filter_map(|key| Some((key, meta.get(key)?.clone())))))
        });
        let page = Id::Text(self.next_name());
        self.tell_server(catalog::page_request(page.clone(), meta.as_ref(), cursor));
        self.open.insert(request.id.clone(), Open::Listing { request, page, pages: pages + 1, response });
    }

    fn response(&mut self, id: &Id, mut outcome: Result<Value, Value>) {
        match self.open.take_answered_by_server(id) {
            Some((id, Open::Passed { is_initialize })) => {
                if is_initialize {
                    remove_member(outcome.as_mut().ok().and_then(|result| result.get_mut("capabilities")), "tasks");
                }
                self.tell_client(Message::Response { id: Some(id), outcome });
            }
            Some((id, Open::Running(request))) => {
                let outcome = match outcome {
                    Ok(result) => Ok(self.finished(request, result)),
                    Err(error) => self.failed(request, error),
                };
                self.tell_client(Message::Response { id: Some(id), outcome });
            }
            Some((id, Open::Listing { request, pages, response, .. })) => {
                let page = outcome.unwrap_or_default();
                let tool = catalog::tools(&page).find(|(name, _)| *name == request.name);
                match catalog::next_cursor(&page).filter(|_| tool.is_none() && pages < catalog::MAX_PAGES) {
                    Some(cursor) => self.look_up_schema(request, response, Some(cursor), pages),
                    None => {
                        let schema = tool.and_then(|(_, tool)| tool.get("outputSchema")).filter(|it| it.is_object());
                        self.tell_client(Message::result(id, reply::canned(response, schema)));
                    }
                }
            }
            // A lenient client might take `"7"` for its call 7, whose result no rule would have seen.
            Some((_, Open::Asking { .. })) | None => self.note("dropped a response of the server's to no open request"),
        }
    }

    fn finished(&mut self, request: ToolCall, mut result: Value) -> Value {
        let kind = result.get("resultType").filter(|kind| !kind.is_null());
        if kind.is_some_and(|kind| kind == "input_required") {
            return self.next_round(&request, &result);
        }
        let has_blocks = result.is_object() && result.get("content").is_none_or(|it| it.is_array() || it.is_null());
        if !has_blocks || kind.is_some_and(|kind| kind != "complete") {
            return reply::tool_error(&reply::withheld(&Decision::failure("it is not a complete tool result")));
        }
        let (view, seen) = View::of(&result);
        let is_error = result.get("isError").and_then(Value::as_bool).filter(|&is_error| is_error);
        match self.review(request.call, seen, is_error) {
            Ok(Some(rewritten)) => view.rewrite(&mut result, rewritten),
            Ok(None) => {}
            Err(refusal) => result = refusal,
        }
        result
    }

    /// An error's message and data may hold as much as a result.
    fn failed(&mut self, request: ToolCall, error: Value) -> Result<Value, Value> {
        match self.review(request.call, error.clone(), Some(true)) {
            Ok(None) => Err(error),
            Ok(Some(error)) if error.get("code").is_some() && error.get("message").is_some() => Err(error),
            Ok(Some(other)) => Ok(reply::tool_error(&reply::as_text(&other))),
            Err(refusal) => Ok(refusal),
        }
    }

    /// What the `after` rules make of a value, if they change it; or the result that says it was withheld.
    fn review(&mut self, mut call: Call, seen: Value, is_error: Option<bool>) -> Result<Option<Value>, Value> {
        call.outcome = Some(Outcome::new(seen, is_error));
        let decision = self.consult(&call, Asker::Host);
        match decision.verdict {
            Verdict::Allow => Ok(decision.rewritten_result().cloned()),
            _ => Err(reply::tool_error(&reply::withheld(&decision))),
        }
    }

    /// The server wants input. Its state travels inside ours, so the call is neither counted nor asked about again.
    fn next_round(&mut self, request: &ToolCall, result: &Value) -> Value {
        let mut state = self.issue_ticket(request, Stage::Running);
        if let Some(servers) = result.get("requestState").and_then(Value::as_str) {
            state = format!("{state}:{servers}");
        }
        let kept = ["resultType", "inputRequests", "_meta"].into_iter();
        let kept = kept.filter_map(|name| Some((name, result.get(name)?.clone())));
        object(kept.chain([("requestState", json!(state))])).into()
    }

    fn issue_ticket(&mut self, request: &ToolCall, stage: Stage) -> String {
        let state = self.next_name();
        let ticket = Ticket { fingerprint: request.fingerprint(), call_id: request.call.id.clone(), stage };
        self.tickets.insert(self.issued, ticket);
        state
    }

    /// The ticket's number and the server's state, if the state is a proxy's. One from another run is ticket 0.
    fn split_state(&self, state: &str) -> Option<(u64, Option<String>)> {
        let (ours, servers) = state.split_once(':').map_or((state, None), |(ours, servers)| (ours, Some(servers)));
        let (prefix, number) = ours.rsplit_once('-').filter(|_| ours.starts_with("policyc-"))?;
        Some((number.parse().ok().filter(|_| prefix == self.prefix).unwrap_or(0), servers.map(str::to_owned)))
    }

    fn refuse_client_line(&mut self, Unreadable { code, cause, remains }: Unreadable) {
        let cause = format!("the client's message was not forwarded: {cause}");
        self.engine.refuse(Some(HOST), &cause);
        let error = |id| Message::error(id, code, &cause);
        match remains {
            Remains::Request(id) => self.tell_client(error(Some(id))),
            Remains::Response(id) if self.is_ours(&id) => self.answered(&id, None),
            Remains::Response(id) => self.tell_server(error(Some(id))),
            Remains::Batch(ids) if !ids.is_empty() => {
                let errors: Vec<_> = ids.into_iter().map(|id| error(Some(id)).into_line()).collect();
                self.outputs.push(Output::Client(format!("[{}]", errors.join(","))));
            }
            Remains::Nothing | Remains::TooLong | Remains::Batch(_) => self.tell_client(error(None)),
        }
        self.note(&cause);
    }

    fn refuse_server_line(&mut self, Unreadable { code, cause, remains }: Unreadable) {
        let cause = format!("the server's message was not forwarded: {cause}");
        match remains {
            Remains::Request(id) => self.tell_server(Message::error(Some(id), code, &cause)),
            Remains::Response(id) => {
                if let Some((id, _)) = self.open.take_answered_by_server(&id) {
                    self.tell_client(Message::error(Some(id), INTERNAL_ERROR, &cause));
                }
            }
            // There is no telling which request it answered.
            Remains::TooLong => self.fail_open_requests(&cause, is_with_server),
            Remains::Nothing | Remains::Batch(_) => {}
        }
        self.note(&cause);
    }

    fn fail_open_requests(&mut self, cause: &str, which: fn(&Open) -> bool) {
        for id in self.open.ids(which) {
            if let Some(Open::Asking { question, .. }) = self.open.take(&id) {
                self.withdraw(&question);
            }
            self.tell_client(Message::error(Some(id), INTERNAL_ERROR, cause));
        }
    }

    fn next_name(&mut self) -> String {
        self.issued += 1;
        format!("{}-{}", self.prefix, self.issued)
    }

    fn is_ours(&self, id: &Id) -> bool {
        matches!(id, Id::Text(text) if text.starts_with(&self.prefix))
    }

    fn refuse(&mut self, id: Id, text: &str) {
        self.tell_client(Message::result(id, reply::tool_error(text)));
    }

    fn tell_client(&mut self, message: Message) {
        self.outputs.push(Output::Client(message.into_line()));
    }

    fn tell_server(&mut self, message: Message) {
        self.outputs.push(Output::Server(message.into_line()));
    }

    fn note(&mut self, text: impl Into<String>) {
        self.outputs.push(Output::Note(text.into()));
    }
}

/// Also the spellings that a lenient server might take for it.
fn is_call(method: &str) -> bool {
    method.trim().eq_ignore_ascii_case(CALL)
}

fn is_with_server(open: &Open) -> bool {
    !matches!(open, Open::Asking { .. })
}

/// The request's `_meta`, if it is of the era in which each request names its version and capabilities.
fn standalone_meta(request: &ToolCall) -> Option<&Value> {
    request.params.get("_meta").filter(|meta| meta.get(VERSION_KEY).is_some())
}

/// Whether a client with these capabilities shows forms. Before there were modes, `{}` said so.
fn elicits(capabilities: Option<&Value>) -> bool {
    let modes = capabilities.and_then(|all| all.get("elicitation")).and_then(Value::as_object);
    modes.is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

fn accepts(answer: Option<&Value>) -> bool {
    answer.and_then(|answer| answer.get("action")).is_some_and(|action| action == "accept")
}

fn remove_member(object: Option<&mut Value>, name: &str) {
    if let Some(Value::Object(members)) = object {
        members.shift_remove(name);
    }
}
