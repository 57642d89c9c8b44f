//! The agents that policyc runs inside: what each sends, accepts and keeps in its settings.
//!
//! A hook's payload becomes an [`Event`], the engine decides its call, and [`reply::reply`] turns
//! the decision, or any failure, into what that host acts on. Each host adds one [`Adapter`].

mod claude_code;
mod codex;
mod event;
mod gemini;
mod hermes;
pub(crate) mod reply;
pub(crate) mod setup;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::eval::Decision;
use crate::model::Call;
use crate::runtime::engine::ApprovalChannel;
use event::Payload;
pub(crate) use event::{Event, Stage};
use reply::Answer;
pub(crate) use reply::Reply;

/// How long a hook may take, in seconds, before it denies the call by itself.
pub(crate) const DEADLINE_SECONDS: u32 = 10;

/// A host that runs a command for each tool call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Hermes,
}

/// All that differs between the hosts' hooks.
struct Adapter {
    name: &'static str,
    /// The first of each stage is the one that `install` uses.
    events: &'static [(&'static str, Stage)],
    /// Who answers an `approve` before the call.
    channel: ApprovalChannel,
    /// Takes what only this host sends.
    read: fn(&mut Payload, Stage, &mut Call) -> Result<(), String>,
    write: fn(&Event, Answer<'_>) -> Reply,
}

impl Host {
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::Gemini, Self::Hermes];

    fn adapter(self) -> &'static Adapter {
        match self {
            Self::ClaudeCode => &claude_code::ADAPTER,
            Self::Codex => &codex::ADAPTER,
            Self::Gemini => &gemini::ADAPTER,
            Self::Hermes => &hermes::ADAPTER,
        }
    }

    pub fn name(self) -> &'static str {
        self.adapter().name
    }

    fn event_name(self, stage: Stage) -> Option<&'static str> {
        self.adapter().events.iter().find(|(_, other)| *other == stage).map(|(name, _)| *name)
    }

    /// The reply to any bytes, as the hook would give it.
    #[cfg(any(test, feature = "fuzzing"))]
    pub fn answer(self, payload: &[u8], decide: impl FnOnce(&mut Event, ApprovalChannel) -> Decision) -> Reply {
        self.try_answer(payload, decide).unwrap_or_else(|cause| self.refuse(payload, &cause))
    }

    /// The reply to a payload, or the cause to [`refuse`](Self::refuse) it with. It does no I/O but what `decide` does.
    pub fn try_answer(
        self,
        payload: &[u8],
        decide: impl FnOnce(&mut Event, ApprovalChannel) -> Decision,
    ) -> Result<Reply, String> {
        let answered = catch_unwind(AssertUnwindSafe(|| {
            let mut event = Event::read(self, payload)?;
            let channel = if event.stage == Stage::Prompt { ApprovalChannel::Host } else { self.adapter().channel };
            let decision = decide(&mut event, channel);
            Ok::<_, String>(reply::reply(self, &event, &decision))
        }));
        match answered {
            Ok(reply) => reply.map_err(|cause| format!("the hook's payload cannot be read: {cause}")),
            Err(panic) => {
                let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Err(format!("internal error: {}", said.unwrap_or("a panic")))
            }
        }
    }

    /// The denial for a payload, or for as much of one as has arrived.
    pub fn refuse(self, payload: &[u8], cause: &str) -> Reply {
        // Reading a large payload may be what ran out of time.
        let is_small = payload.len() < 1 << 20;
        let event = is_small.then(|| catch_unwind(|| Event::read(self, payload)).ok()?.ok()).flatten();
        reply::reply(self, &event.unwrap_or_else(|| Event::guess(self, payload)), &Decision::failure(cause))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

/// The denial for a host that is not known: every one of them acts on this form.
pub(crate) fn refuse_any(cause: &str) -> Reply {
    reply::for_any_host(cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_denial_with_its_cause() {
        for host in Host::ALL {
            let event = host.event_name(Stage::Before).unwrap();
            let payload = format!(r#"{{"hook_event_name":"{event}","tool_name":"deploy","tool_input":{{}}}}"#);
            let reply = host.answer(payload.as_bytes(), |_, _| panic!("out of {}", host.name()));
            assert!(reply.stdout.contains(&format!("internal error: out of {host}")), "{reply:?}");
            assert!(reply.stdout.contains(r#":"deny""#) || reply.stdout.contains(r#":"block""#), "{reply:?}");
        }
    }
}
