//! Why a hook denies a call that no policy has judged.

use std::io;

use crate::model::InputError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum HookError {
    #[error("the hook's command line is wrong: {0}")]
    CommandLine(String),
    #[error("the hook's payload cannot be read: {0}")]
    Payload(#[from] PayloadError),
    #[error("the hook cannot keep its deadline: {0}")]
    NoTimer(io::Error),
    #[error("the payload did not end within the hook's deadline of {seconds} s")]
    LatePayload { seconds: u32 },
    #[error("no decision was reached within the hook's deadline of {seconds} s")]
    LateDecision { seconds: u32 },
    #[error(
        "{0} gave no payload to the hook that it took from another host's settings; install that hook again, or run `policyc install {0}` with the same flags"
    )]
    NothingSent(&'static str),
    #[error("internal error: {0}")]
    Panic(String),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PayloadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("it is empty")]
    Empty,
    #[error("it is not a JSON object")]
    NotJsonObject,
    #[error("it has no `{0}`")]
    Missing(&'static str),
    #[error("`{0}` is not a string")]
    NotAString(&'static str),
    #[error("`{0}` is not an object")]
    NotAnObject(&'static str),
    #[error("`{event}` is not a tool event of {host}, which has {}", known.join(", "))]
    UnknownEvent { event: String, host: &'static str, known: Vec<&'static str> },
}
