//! The protocol's plumbing: frames, what the client can do, positions and URIs.

mod client;
mod lines;
pub(super) mod transport;
pub(super) mod uri;

use lsp_server::ErrorCode;

pub(super) use client::{Abilities, Client};
pub(super) use lines::{Encoding, Lines};

/// Why a request gets no result.
#[derive(Debug)]
pub(super) struct Refusal {
    pub code: ErrorCode,
    pub message: String,
}

impl Refusal {
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    /// Clients show the message to the user.
    pub fn failed(message: impl ToString) -> Self {
        Self::new(ErrorCode::RequestFailed, message)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorCode::RequestCanceled, "the request was cancelled")
    }

    pub fn outdated() -> Self {
        Self::new(ErrorCode::ContentModified, "the policy has changed")
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::new(ErrorCode::InvalidParams, error)
    }
}
