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

pub(crate) use declare::declarations;
pub(crate) use proxy::Proxy;
pub(crate) use stdio::{list_tools, relay};

/// What a state machine wants written, each as one line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Output {
    Client(String),
    Server(String),
    /// For standard error, which MCP clients keep as the server's log.
    Note(String),
}

/// The name under which rules know a server's tool, before it is made portable.
fn qualified(server: Option<&str>, tool: &str) -> String {
    server.map_or_else(|| tool.to_owned(), |server| format!("mcp__{server}__{tool}"))
}
