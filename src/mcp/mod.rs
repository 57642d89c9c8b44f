//! A stdio proxy in front of an MCP server, for the handshake era and for 2026-07-28.
//!
//! `proxy` and `declare` are state machines: a line goes in and lines come out. What the proxy needs
//! of the policy comes out as a job for a `judge`, and the decision goes in again. So nothing in it
//! can stall, and only `io` has threads, clocks and a child process.

mod batch;
mod capabilities;
mod catalog;
mod declare;
mod error;
mod io;
mod judge;
mod message;
mod pending;
mod proxy;
mod reply;
mod request;
mod resource;
#[cfg(test)]
mod tests;
mod texts;

use serde_json::Value;

use crate::model::{Call, hosts, portable};

pub(crate) use declare::declarations;
pub(crate) use io::{list_tools, relay};
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use judge::Judge;
pub(crate) use proxy::Proxy;

const HOST: &str = hosts::mcp::PROFILE.name;

/// What the proxy wants done. Each text is one line.
#[derive(Debug)]
pub(crate) enum Output {
    Client(String),
    Server(String),
    /// For the log.
    Note(String),
    /// To be answered with one call of [`Proxy::decided`].
    Job(judge::Job),
}

/// A call of a server's tool, as rules see it.
fn portable_call(server: Option<&str>, tool: &str, arguments: Value) -> Result<Call, portable::ReshapeError> {
    let mut call = Call::new(server.map_or_else(|| tool.to_owned(), |it| portable::mcp_name(it, tool)), arguments);
    call.host = Some(HOST.into());
    portable::make_portable(&mut call)?;
    call.host_tool = Some(tool.to_owned());
    Ok(call)
}
