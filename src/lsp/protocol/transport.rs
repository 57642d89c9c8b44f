//! Reads messages. `lsp_server`'s own reader allocates whatever length a header names, and ends at the first bad body.

use std::io::{self, BufRead, Read};

use lsp_server::{ErrorCode, Message};
use serde_json::Value;

use super::{Refusal, uri};
use crate::compiler::MAX_POLICY_BYTES;
use crate::model::json;

/// Room for a policy that is too large, with its escapes, so that the compiler can say so.
const MAX_BODY_BYTES: u64 = 4 * MAX_POLICY_BYTES;
const MAX_HEADER_BYTES: u64 = 4096;

/// A frame that holds no message.
pub(crate) struct Malformed {
    /// Null if it has none.
    pub id: Value,
    pub refusal: Refusal,
}

/// `None` at the end of the input. After an error, it is not known where the next frame starts.
pub(crate) fn read(input: &mut impl BufRead) -> io::Result<Option<Result<Message, Malformed>>> {
    let Some(length) = body_length(input)? else { return Ok(None) };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok((body.len() as u64 == length).then(|| message(&body)))
}

fn body_length(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let invalid = |message: &str| io::Error::new(io::ErrorKind::InvalidData, message);
    let (mut length, mut has_headers) = (None, false);
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line);
        match line.split_once(':') {
            None if line.trim().is_empty() && has_headers => break,
            None if line.trim().is_empty() => continue,
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => length = value.trim().parse().ok(),
            Some((name, _)) if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') => {}
            _ => return Err(invalid("a message does not start with a header; this command is for editors to run")),
        }
        has_headers = true;
    }
    match length {
        Some(..MAX_BODY_BYTES) => Ok(length),
        Some(_) => Err(invalid(&format!("a message reaches the limit of {} MiB", MAX_BODY_BYTES >> 20))),
        None => Err(invalid("a message has no valid Content-Length")),
    }
}

fn message(body: &[u8]) -> Result<Message, Malformed> {
    let mut value = json::parse_mended(&String::from_utf8_lossy(body))
        .map_err(|error| Malformed { id: Value::Null, refusal: Refusal::new(ErrorCode::ParseError, error) })?;
    // They are kept out of `Message`, which is untagged and so cannot hold every number.
    let mut params = value.get_mut("params").map(Value::take).unwrap_or_default();
    uri::mend_all(&mut params);
    let id = value.get("id").filter(|id| id.is_string() || id.is_number()).cloned();
    let is_object = value.is_object();
    match serde_json::from_value(value) {
        Ok(Message::Request(request)) if is_object => Ok(lsp_server::Request { params, ..request }.into()),
        Ok(Message::Notification(note)) if is_object && id.is_none() => {
            Ok(lsp_server::Notification { params, ..note }.into())
        }
        Ok(response @ Message::Response(_)) => Ok(response),
        _ => Err(Malformed {
            id: id.unwrap_or_default(),
            refusal: Refusal::new(ErrorCode::InvalidRequest, "this is no request, notification or response"),
        }),
    }
}
