//! A stdio proxy in front of an MCP server, for the handshake era and for 2026-07-28.
//!
//! `proxy` and `declare` are state machines: a line goes in and lines come out. Only `stdio` has
//! threads and a child process.

mod catalog;
mod declare;
mod message;
mod pending;
mod proxy;
mod reply;
mod result;
mod stdio;
#[cfg(test)]
mod tests;

use serde_json::Value;

use crate::call::{Call, portable};

pub(crate) use declare::declarations;
pub(crate) use proxy::Proxy;
pub(crate) use stdio::{list_tools, relay};

const HOST: &str = "mcp";

/// What a state machine wants written, each as one line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Output {
    Client(String),
    Server(String),
    /// For standard error, which MCP clients keep as the server's log.
    Note(String),
}

/// A call of a server's tool, as rules see it.
fn portable_call(server: Option<&str>, tool: &str, arguments: Value) -> Result<Call, String> {
    let mut call = Call::new(server.map_or_else(|| tool.to_owned(), |it| portable::mcp_name(it, tool)), arguments);
    call.host = Some(HOST.into());
    portable::make_portable(&mut call)?;
    call.host_tool = Some(tool.to_owned());
    Ok(call)
}
