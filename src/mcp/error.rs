//! Why the proxy refuses a request, and why a server's tools cannot be listed.

use std::time::Duration;

use serde_json::Value;

use crate::model::MAX_CALL_BYTES;
use crate::model::portable::ReshapeError;

#[derive(Debug, thiserror::Error)]
pub(super) enum RequestError {
    #[error("a call cannot run as a task through this proxy; send it without `task`")]
    Task,
    #[error("`{name}` must be {expected}")]
    WrongType { name: &'static str, expected: &'static str },
    #[error("`uri` is not a valid file URI")]
    BadFileUri,
    #[error("a subscription may name at most {limit} resources")]
    TooManyResources { limit: usize },
    #[error(transparent)]
    Arguments(#[from] ReshapeError),
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum ListError {
    #[error("the server does not list its tools: {}", .0.get("message").unwrap_or(.0))]
    Refused(Value),
    #[error("the server's answer cannot be read: {0}")]
    Unreadable(String),
    #[error("a page of the server's list of tools has no list `tools`")]
    NoList,
    #[error("the server's list of tools has more than {limit} pages")]
    TooManyPages { limit: u32 },
    #[error("the server's output reaches the size limit of {} MiB", MAX_CALL_BYTES >> 20)]
    TooLarge,
    #[error("the server ended before it had listed its tools")]
    Ended,
    #[error("the server did not list its tools within {} s", .0.as_secs())]
    Late(Duration),
}
