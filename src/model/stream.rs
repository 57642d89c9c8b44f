//! Calls from a stream or a file.

use std::io::{self, BufRead, Read};

use serde_json::value::RawValue;

use super::{Call, CallError, InputError, MAX_CALL_BYTES};
use crate::text;

/// Reads one line without its end. `Ok(None)` at the end of the input. A line that reaches the
/// size limit is skipped without being held in memory.
pub(crate) fn read_line<'a>(
    input: &mut impl BufRead,
    buffer: &'a mut Vec<u8>,
) -> io::Result<Option<Result<&'a str, CallError>>> {
    buffer.clear();
    if input.take(MAX_CALL_BYTES as u64).read_until(b'\n', buffer)? == 0 {
        return Ok(None);
    }
    if buffer.len() >= MAX_CALL_BYTES && !buffer.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Err(CallError(InputError::TooLarge))));
    }
    let line = std::str::from_utf8(buffer).map_err(|_| CallError(InputError::NotUtf8));
    Ok(Some(line.map(|line| line.trim_start_matches('\u{FEFF}').trim_ascii())))
}

/// The calls in a file as people save it: one a line, pretty-printed or in an array, in UTF-8 or
/// UTF-16. Each comes with the line on which it starts.
pub(crate) struct Calls(std::vec::IntoIter<(usize, Result<Call, CallError>)>);

impl Calls {
    /// Reads the input whole, up to the size limit of one call.
    pub fn read(input: impl Read) -> Result<Self, CallError> {
        let mut bytes = Vec::new();
        input
            .take(MAX_CALL_BYTES as u64)
            .read_to_end(&mut bytes)
            .map_err(|error| CallError(InputError::Unreadable(error.to_string())))?;
        if bytes.len() < MAX_CALL_BYTES { Self::new(&bytes) } else { Err(CallError(InputError::TooLarge)) }
    }

    /// Fails if the bytes are not text.
    pub fn new(bytes: &[u8]) -> Result<Self, CallError> {
        let text = text::decode(bytes).map_err(|error| CallError(error.into()))?;
        let mut calls = Vec::new();
        let (mut line, mut counted) = (1, 0);
        let mut add = |part: &str, call| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            line += text.get(counted..start).map_or(0, |between| between.matches('\n').count());
            counted = start;
            calls.push((line, call));
        };
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
            let length = match values.next() {
                Some(Ok(value)) => {
                    let items = serde_json::from_str::<Vec<&RawValue>>(value.get()).unwrap_or_else(|_| vec![value]);
                    items.iter().for_each(|item| add(item.get(), Call::from_json(item.get())));
                    values.byte_offset()
                }
                _ => {
                    let line = rest.lines().next().unwrap_or(rest);
                    add(line, Call::from_json(line));
                    line.len()
                }
            };
            rest = rest.get(length..).unwrap_or_default().trim_start();
        }
        Ok(Self(calls.into_iter()))
    }
}

impl Iterator for Calls {
    type Item = (usize, Result<Call, CallError>);

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tools(bytes: &[u8]) -> Vec<(usize, Option<String>)> {
        Calls::new(bytes).unwrap().map(|(line, call)| (line, call.ok().map(|call| call.tool))).collect()
    }

    #[test]
    fn reads_lines_objects_and_arrays_alike() {
        let text = "\u{FEFF}{\"tool\":\"a\"}\r\n\r\n{\"tool\":\nbroken\n[{\n\t\"tool\": \"b\"\n},\n{\"tool\":\"é\"}]";
        let expected = [(1, Some("a".into())), (3, None), (4, None), (5, Some("b".into())), (8, Some("é".into()))];
        assert_eq!(tools(text.as_bytes()), expected);
        assert_eq!(tools(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), expected);
    }
}
