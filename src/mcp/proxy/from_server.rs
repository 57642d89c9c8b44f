//! What becomes of each message of the server's.

use std::mem;

use serde_json::Value;

use super::Proxy;
use crate::mcp::message::{CANCELLED, INTERNAL_ERROR, Id, Line, Message, Object, Remains, Unreadable};
use crate::mcp::pending::{MAX_OPEN_REQUESTS, Open};
use crate::mcp::request::LISTEN;
use crate::mcp::{Output, capabilities};

/// Batches came with this version, and went with the next.
const VERSION_WITH_BATCHES: &str = "2025-03-26";

impl Proxy {
    /// A batch is taken in any version, since a response in it has had its effect already.
    pub fn server_line(&mut self, line: &[u8]) -> Vec<Output> {
        match Line::read(line) {
            Line::Blank => {}
            Line::One(message) => self.server_message(message),
            Line::Batch(members) => {
                self.servers_batches.begin();
                members.into_iter().for_each(|(message, _)| self.server_message(message));
                self.outputs.extend(self.servers_batches.end().map(Output::Server));
            }
        }
        mem::take(&mut self.outputs)
    }

    fn server_message(&mut self, message: Result<Message, Unreadable>) {
        match message {
            Err(unreadable) => self.refuse_server(unreadable),
            Ok(Message::Response { id: Some(id), outcome }) => self.response(&id, outcome),
            Ok(Message::Response { id: None, .. }) => self.note("dropped a response of the server's without an id"),
            // The answer to this would pass for a person's answer to our own question.
            Ok(Message::Request { id, .. }) if self.is_ours(&id) => {
                self.note("dropped a request of the server's under one of the proxy's ids");
            }
            Ok(Message::Request { id, method, params }) => {
                // A client may leave requests unanswered for ever. The rest then travel untracked.
                if self.servers_requests.len() < MAX_OPEN_REQUESTS {
                    self.servers_requests.insert(id.clone());
                    self.servers_batches.expect(&id);
                }
                self.relay(&method.clone(), Message::Request { id, method, params });
            }
            Ok(Message::Notification { method, params }) if method == CANCELLED => self.server_cancels(params),
            Ok(Message::Notification { method, params }) => {
                self.relay(&method.clone(), Message::Notification { method, params });
            }
        }
    }

    /// The id is that of the server's own request or, in 2026-07-28, of a subscription that it ends.
    fn server_cancels(&mut self, params: Option<Object>) {
        match params.as_ref().and_then(|params| params.get("requestId")).and_then(Id::of) {
            Some(id) if self.is_ours(&id) => {
                return self.note("dropped the server's cancellation of a proxy's request");
            }
            Some(id) if self.servers_requests.remove(&id) => {
                self.outputs.extend(self.servers_batches.settle(&id, None).map(Output::Server));
            }
            Some(id) if self.open.take_if(&id, |open| matches!(open, Open::Listening)).is_some() => {
                self.leave_unanswered(&id);
            }
            _ => {}
        }
        self.relay(CANCELLED, Message::Notification { method: CANCELLED.into(), params });
    }

    fn response(&mut self, id: &Id, mut outcome: Result<Value, Value>) {
        match self.open.take_answered_by_server(id) {
            Some((id, Open::Passed { method })) => {
                if let Ok(result) = &mut outcome {
                    capabilities::hide_tasks_in_result(&method, result);
                    if method == "initialize" {
                        self.takes_batches = result.get("protocolVersion").is_some_and(|it| it == VERSION_WITH_BATCHES);
                    }
                }
                self.relay(&method, Message::Response { id: Some(id), outcome });
            }
            Some((id, Open::Listening)) => self.relay(LISTEN, Message::Response { id: Some(id), outcome }),
            Some((_, Open::Running(request))) => self.review(request, outcome),
            Some((_, Open::Listing { request, pages, response, .. })) => {
                self.listed(request, response, pages, outcome.ok())
            }
            // A lenient client might take `"7"` for its call 7, whose result no rule would have seen.
            _ => self.note("dropped a response of the server's to no open request"),
        }
    }

    fn refuse_server(&mut self, Unreadable { code, cause, remains }: Unreadable) {
        let cause = format!("the server's message was not forwarded: {cause}");
        match remains {
            Remains::Request(id) => {
                let error = Message::error(Some(id), code, &cause).into_line();
                self.outputs.extend(self.servers_batches.reject(error).map(Output::Server));
            }
            Remains::Response(id) => {
                if let Some((id, _)) = self.open.take_answered_by_server(&id) {
                    self.tell_client(Message::error(Some(id), INTERNAL_ERROR, &cause));
                }
            }
            // There is no telling which request it answered.
            Remains::TooLong => self.fail_open_requests(&cause, Open::awaits_answer),
            Remains::Nothing => {}
        }
        self.note(&cause);
    }
}
