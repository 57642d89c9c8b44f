//! What becomes of each message of the client's.

use std::mem;
use std::sync::Arc;

use super::Proxy;
use crate::mcp::message::{
    CANCELLED, INVALID_PARAMS, INVALID_REQUEST, Id, Line, METHOD_NOT_FOUND, Message, Object, Remains, Unreadable,
};
use crate::mcp::pending::{MAX_OPEN_REQUESTS, Open};
use crate::mcp::request::{Kind, LISTEN, Listen, Request, is_method};
use crate::mcp::{Output, capabilities};

impl Proxy {
    pub fn client_line(&mut self, line: &[u8]) -> Vec<Output> {
        match Line::read(line) {
            Line::Blank => {}
            Line::One(message) => self.client_message(message, line.len()),
            Line::Batch(members) => {
                self.clients_batches.begin();
                if !self.takes_batches {
                    self.refuse_batch(members, "batches are not supported but in 2025-03-26; send one message a line");
                } else if members.len() > MAX_OPEN_REQUESTS {
                    self.refuse_batch(members, &format!("a batch may have at most {MAX_OPEN_REQUESTS} members"));
                } else {
                    members.into_iter().for_each(|(message, bytes)| self.client_message(message, bytes));
                }
                self.outputs.extend(self.clients_batches.end().map(Output::Client));
            }
        }
        mem::take(&mut self.outputs)
    }

    fn client_message(&mut self, message: Result<Message, Unreadable>, bytes: usize) {
        match message {
            Err(Unreadable { code, cause, remains }) => self.refuse_client(code, &cause, vec![remains]),
            Ok(Message::Request { id, method, params }) => self.request(id, method, params, bytes),
            Ok(Message::Notification { method, .. }) if Kind::of(&method).is_some() || is_method(&method, LISTEN) => {
                self.note(format!("dropped a `{method}` without an id"));
            }
            Ok(Message::Notification { method, params }) if method == CANCELLED => self.cancel(params),
            Ok(Message::Response { id: Some(id), outcome }) if self.is_ours(&id) => self.answered(&id, outcome.ok()),
            Ok(message) => self.tell_server(message),
        }
    }

    fn request(&mut self, id: Id, method: String, mut params: Option<Object>, bytes: usize) {
        let objection = self.is_ours(&id).then(|| "this id belongs to the proxy".to_owned());
        if let Some(objection) = objection.or_else(|| self.open.objection(&id, bytes)) {
            return self.reject(Message::error(Some(id), INVALID_REQUEST, objection));
        }
        self.clients_batches.expect(&id);
        if let Some(params) = &mut params {
            capabilities::hide_tasks_in_request(&method, params);
        }
        let taken = if let Some(kind) = Kind::of(&method) {
            let request = Request::read(self.server.as_deref(), id.clone(), kind, params.unwrap_or_default(), bytes);
            request.map(|mut request| {
                self.identify(Arc::make_mut(&mut request.call));
                self.take_up(request);
            })
        } else if is_method(&method, LISTEN) {
            Listen::read(id.clone(), params.unwrap_or_default(), bytes).map(|listen| self.screen(listen))
        } else {
            return self.pass(id, method, params);
        };
        if let Err(cause) = taken {
            self.log_refusal(&cause);
            self.tell_client(Message::error(Some(id), INVALID_PARAMS, cause));
        }
    }

    fn pass(&mut self, id: Id, method: String, params: Option<Object>) {
        // A server may keep the tasks of other sessions.
        if method.trim().to_ascii_lowercase().starts_with("tasks/") {
            let cause = "tasks are not available through this proxy";
            return self.tell_client(Message::error(Some(id), METHOD_NOT_FOUND, cause));
        }
        if method == "initialize" {
            self.client_elicits = capabilities::elicits(params.as_ref().and_then(|params| params.get("capabilities")));
        }
        self.open.insert(id.clone(), Open::Passed { method: method.clone() });
        self.tell_server(Message::Request { id, method, params });
    }

    fn cancel(&mut self, params: Option<Object>) {
        let id = params.as_ref().and_then(|params| params.get("requestId")).and_then(Id::of);
        match id.as_ref().and_then(|id| self.open.take(id)) {
            Some(Open::Asking { question, .. }) => self.tell_client(Message::cancellation(&question)),
            Some(Open::Listing { page, .. }) => self.tell_server(Message::cancellation(&page)),
            Some(Open::Deciding { .. } | Open::Screening { .. }) => {}
            Some(Open::Passed { .. } | Open::Listening | Open::Running(_)) | None => {
                self.tell_server(Message::Notification { method: CANCELLED.into(), params });
            }
        }
        if let Some(id) = id {
            self.leave_unanswered(&id);
        }
    }

    fn refuse_batch(&mut self, members: Vec<(Result<Message, Unreadable>, usize)>, cause: &str) {
        let remains = members.into_iter().map(|(member, _)| member.map_or_else(|it| it.remains, Message::into_remains));
        let mut remains: Vec<_> = remains.filter(|remains| *remains != Remains::Nothing).collect();
        if remains.is_empty() {
            remains.push(Remains::Nothing);
        }
        self.refuse_client(INVALID_REQUEST, cause, remains);
    }

    /// Tells whoever waits for one of these messages why it does not come.
    fn refuse_client(&mut self, code: i64, cause: &str, messages: Vec<Remains>) {
        let cause = format!("the client's message was not forwarded: {cause}");
        self.log_refusal(&cause);
        let error = |id| Message::error(id, code, &cause);
        for remains in messages {
            match remains {
                Remains::Request(id) => self.reject(error(Some(id))),
                Remains::Response(id) if self.is_ours(&id) => self.answered(&id, None),
                Remains::Response(id) => self.tell_server(error(Some(id))),
                Remains::Nothing | Remains::TooLong => self.reject(error(None)),
            }
        }
        self.note(&cause);
    }

    fn reject(&mut self, error: Message) {
        self.outputs.extend(self.clients_batches.reject(error.into_line()).map(Output::Client));
    }
}
