//! `policyc eval`: one call a line in, one decision a line out.

use std::io::{self, BufRead, BufReader, BufWriter, Write};

use serde::Deserialize;

use super::common::{EngineArgs, complain};
use super::{Exit, Failure};
use crate::eval::Decision;
use crate::model::stream::{Calls, read_line};
use crate::model::{Call, CallError, json};
use crate::runtime::engine::{ApprovalChannel, Engine};
use crate::text;

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    engine: EngineArgs,
    /// Act as a hook does: keep the machine's layer, store history and write the audit log
    #[arg(long)]
    enforce: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut engine = Engine::new(args.engine.options(args.enforce));
    if args.engine.policy.is_some() && !args.enforce {
        engine.layers(".").iter().filter_map(|layer| layer.loaded.as_ref().err()).for_each(|cause| complain(cause));
    }
    let mut input = BufReader::with_capacity(BUFFER_BYTES, io::stdin().lock());
    let mut output = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    let mut decide = |call: Result<Call, CallError>| match call {
        Ok(call) => engine.decide(&call, ApprovalChannel::Host),
        Err(error) => engine.refuse(None, error),
    };

    if is_document(input.fill_buf()?) {
        match Calls::read(input) {
            Ok(mut calls) => calls.try_for_each(|(_, call)| answer(&mut output, &decide(call)))?,
            Err(error) => answer(&mut output, &decide(Err(error)))?,
        }
    } else {
        let mut buffer = Vec::new();
        while let Some(line) = read_line(&mut input, &mut buffer)? {
            match line {
                Ok("") => {}
                Ok(line) => {
                    let decision = match Call::from_json(line) {
                        Err(error) => Decision { id: id_of(line), ..decide(Err(error)) },
                        call => decide(call),
                    };
                    answer(&mut output, &decision)?;
                }
                Err(error) => answer(&mut output, &decide(Err(error)))?,
            }
            // Whoever waits for an answer before sending the rest of a line must get it now.
            if memchr::memchr(b'\n', input.buffer()).is_none() {
                output.flush()?;
            }
        }
    }
    output.flush()?;
    Ok(Exit::CLEAN)
}

/// Whether the input starts like a saved file that has to be read whole: UTF-16, or an object or
/// an array of objects that its first buffer shows to be valid JSON beyond the first line.
fn is_document(start: &[u8]) -> bool {
    if text::is_utf16(start) {
        // Else it is a stream whose first line is garbage.
        let opening = start.get(..4).and_then(|it| text::decode(it).ok());
        return opening.is_some_and(|it| it.starts_with(['{', '[', ' ', '\t', '\r', '\n']));
    }
    let start = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_array = start.strip_prefix(b"[").is_some_and(|items| items.trim_ascii_start().starts_with(b"{"));
    match serde_json::Deserializer::from_slice(start).into_iter::<&serde_json::value::RawValue>().next() {
        Some(Ok(value)) => is_array || value.get().len() > first_line.len(),
        Some(Err(error)) => error.is_eof() && (is_array || first_line.trim_ascii() == b"{") && start.len() >= 4096,
        None => false,
    }
}

/// The id of a line that is JSON but no call, so that the sender can tell which one failed.
fn id_of(line: &str) -> Option<serde_json::Value> {
    #[derive(Deserialize)]
    struct Identified {
        id: json::Strict,
    }
    (line.starts_with('{') && json::check_size(line).is_ok())
        .then(|| serde_json::from_str(line).ok())?
        .map(|Identified { id }| id.0)
}

fn answer(output: &mut impl Write, decision: &Decision) -> io::Result<()> {
    serde_json::to_writer(&mut *output, decision)?;
    output.write_all(b"\n")
}
