//! What the proxy remembers between lines, all of it bounded.

use std::collections::BTreeMap;

use serde_json::Value;

use super::catalog::Pages;
use super::message::Id;
use super::request::{Listen, Request};
use crate::eval::Decision;
use crate::model::MAX_CALL_BYTES;
use crate::runtime::engine::ApprovalChannel;

pub(super) const MAX_OPEN_REQUESTS: usize = 1024;
const MAX_OPEN_BYTES: usize = 2 * MAX_CALL_BYTES;
pub(super) const MAX_TICKETS: usize = 1024;

/// A request of the client's that has no answer yet.
#[derive(Debug)]
pub(super) enum Open {
    /// With the server, and decided by no rule.
    Passed { method: String },
    /// With the server, which answers only if it ends the subscription.
    Listening,
    /// With the server; the result meets the `after` rules.
    Running(Request),
    /// Held until `job` is done.
    Deciding { request: Request, job: u64, channel: ApprovalChannel, is_approved: bool },
    /// Held until `job` has decided one of its resources.
    Screening { listen: Listen, job: u64 },
    /// Held until the client answers our request `question`.
    Asking { request: Request, question: Id, decision: Box<Decision> },
    /// Held until the server answers our request `page`: a canned result has to fit the tool's schema.
    Listing { request: Request, page: Id, pages: Pages, response: Value },
}

impl Open {
    /// Whether the server owes an answer.
    pub fn awaits_answer(&self) -> bool {
        matches!(self, Self::Passed { .. } | Self::Running(_) | Self::Listing { .. })
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Passed { .. } | Self::Listening => 0,
            Self::Screening { listen, .. } => listen.bytes,
            Self::Running(request)
            | Self::Deciding { request, .. }
            | Self::Asking { request, .. }
            | Self::Listing { request, .. } => request.bytes,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct OpenRequests {
    by_id: BTreeMap<Id, Open>,
    bytes: usize,
}

impl OpenRequests {
    /// Why one more request of this length cannot be taken.
    pub fn objection(&self, id: &Id, bytes: usize) -> Option<String> {
        if self.by_id.contains_key(id) {
            Some("a request with this id is still open".into())
        } else if self.by_id.len() >= MAX_OPEN_REQUESTS {
            Some(format!("{MAX_OPEN_REQUESTS} requests are open already"))
        } else if self.bytes + bytes > MAX_OPEN_BYTES {
            Some(format!("the open calls would pass the size limit of {} MiB", MAX_OPEN_BYTES >> 20))
        } else {
            None
        }
    }

    pub fn insert(&mut self, id: Id, open: Open) {
        self.bytes += open.bytes();
        self.by_id.insert(id, open);
    }

    pub fn take(&mut self, id: &Id) -> Option<Open> {
        self.by_id.remove(id).inspect(|open| self.bytes -= open.bytes())
    }

    pub fn take_if(&mut self, id: &Id, wanted: impl Fn(&Open) -> bool) -> Option<Open> {
        self.by_id.get(id).is_some_and(wanted).then(|| self.take(id))?
    }

    pub fn running(&self) -> impl Iterator<Item = &Request> {
        self.by_id.values().filter_map(|open| if let Open::Running(request) = open { Some(request) } else { None })
    }

    /// The request that a response of the server's answers. It cannot answer one that it was never sent.
    pub fn take_answered_by_server(&mut self, id: &Id) -> Option<(Id, Open)> {
        let id = match self.by_id.get(id) {
            Some(Open::Passed { .. } | Open::Listening | Open::Running(_)) => id.clone(),
            _ => self.ids(|open| matches!(open, Open::Listing { page, .. } if page == id)).pop()?,
        };
        self.take(&id).map(|open| (id, open))
    }

    pub fn take_asking(&mut self, id: &Id) -> Option<Open> {
        let id = self.ids(|open| matches!(open, Open::Asking { question, .. } if question == id)).pop()?;
        self.take(&id)
    }

    pub fn ids(&self, wanted: impl Fn(&Open) -> bool) -> Vec<Id> {
        self.by_id.iter().filter(|(_, open)| wanted(open)).map(|(id, _)| id.clone()).collect()
    }
}

/// In 2026-07-28 a call that needs input ends, and comes again as a new request with a state.
/// A ticket is what our part of that state stands for. It is used once, and only for the same call.
#[derive(Debug)]
pub(super) struct Ticket {
    pub fingerprint: [u8; 32],
    /// The id under which history knows the call.
    pub call_id: Option<Value>,
    pub stage: Stage,
}

#[derive(Debug)]
pub(super) enum Stage {
    /// We asked; this is what the agent is told if the answer is no.
    Asked { refusal: String },
    /// The call was let through, and the server asked.
    Running,
}

#[derive(Debug, Default)]
pub(super) struct Tickets(BTreeMap<u64, Ticket>);

impl Tickets {
    /// A client may drop a call without a word, so the oldest ticket makes room. Its call is then decided anew.
    pub fn insert(&mut self, number: u64, ticket: Ticket) {
        if self.0.len() >= MAX_TICKETS {
            self.0.pop_first();
        }
        self.0.insert(number, ticket);
    }

    pub fn redeem(&mut self, number: u64, request: &Request) -> Option<Ticket> {
        self.0.remove(&number).filter(|ticket| ticket.fingerprint == request.fingerprint())
    }
}
