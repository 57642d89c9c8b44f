//! The audit log: one JSON line a decision, in files that are rotated by size.

mod cursor;
mod error;
mod logs;
mod mask;
pub(crate) mod ocsf;
mod outcomes;
mod read;
mod record;
mod repeats;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

pub(crate) use cursor::Cursor;
pub(crate) use error::AuditError;
pub(crate) use logs::{Logs, chains, own_chain};
pub(crate) use outcomes::{Asked, Outcomes, Ran};
pub(crate) use read::{Merged, Reader};
pub(crate) use record::{Approval, Approvals, Kind, LayerVerdict, Match, Record, ResultFacts, Run};
pub(crate) use repeats::Repeats;

use super::{Sink, StateFolder};
use crate::compiler::ir::Effect;
use crate::eval::{Decision, Redaction};
use crate::runtime::layers::Layer;
use crate::sys::permissions::{self, open_private};
use crate::sys::{account, disk, lock, signal};
use crate::text::is_invisible;
use crate::text::quote::with_json_escapes;

const CURRENT: &str = "audit.jsonl";
const ROTATE_AT_BYTES: u64 = 16 << 20;
const ROTATED_FILES: usize = 7;
/// The lock only orders rotation and repair, so a record is appended without it after this long.
const MAX_WAIT_MS: u32 = 20;

/// Blocks what never reached the engine, such as a payload that cannot be read, and logs that.
pub(crate) fn refuse(state: Option<&Path>, host: Option<&str>, cause: impl ToString, sink: Sink) -> Decision {
    let decision = Decision::failure(cause);
    let mut record = Record::new(&decision, Timestamp::now());
    record.host = host.map(str::to_owned);
    record.user = account::name();
    signal::survive_file_size_limit();
    append(&StateFolder::new(state), record, &[], sink);
    decision
}

/// Masks a record, appends it and returns its id. A failure goes to the sink, and the verdict stands.
pub(crate) fn append(state: &StateFolder, mut record: Record, layers: &[Arc<Layer>], sink: Sink) -> Option<String> {
    let deciding = layers.iter().filter(|layer| record.layer.as_deref() == Some(layer.kind.name()));
    record.serial = deciding.chain(layers).find_map(|layer| layer.serial());
    mask(&mut record, layers);
    let line = serde_json::to_string(&record).map(|json| printable_json(json) + "\n");
    let written = line
        .map_err(io::Error::from)
        .and_then(|it| write_line(state.path(), it.as_bytes(), ROTATE_AT_BYTES, MAX_WAIT_MS));
    let written = written.map_err(|error| sink.report(&AuditError::Write { file: current(state.path()), error }));
    written.is_ok().then_some(record.id)
}

/// Replaces secrets of known formats, and all that the layers' `redact` rules match.
pub(crate) fn mask(record: &mut Record, layers: &[Arc<Layer>]) {
    let policies = layers.iter().filter_map(|layer| Some(&layer.loaded.as_ref().ok()?.policy));
    let rules = policies.flat_map(|policy| policy.summary.redactions.iter().filter_map(|&id| policy.rule(id)));
    let redactions = rules.filter_map(|rule| match &rule.effect {
        // With its own text, a project's rule could put words in the agent's mouth.
        Effect::Redact { regex, .. } => Some(Redaction { regex, with: mask::MASK }),
        _ => None,
    });
    mask::record(record, &redactions.collect::<Vec<_>>());
}

/// The same JSON with every control and invisible character escaped, so that even `cat` is safe.
pub(crate) fn printable_json(json: String) -> String {
    if json.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return json;
    }
    // Valid JSON has these two only between its tokens.
    with_json_escapes(&json.replace(['\t', '\r'], " "), |c| c.is_control() || is_invisible(c))
}

fn current(folder: &Path) -> PathBuf {
    folder.join(CURRENT)
}

fn write_line(folder: &Path, line: &[u8], rotate_at: u64, wait_ms: u32) -> io::Result<()> {
    let path = current(folder);
    loop {
        let mut file = open_private(&path, true)?;
        // Whoever holds the lock for good must not hold up the verdict.
        if !lock::poll(&file, wait_ms)? {
            return file.write_all(line);
        }
        let facts = file.metadata()?;
        if facts.is_file() && permissions::is_open_to_all(&facts) {
            // A group may be a log shipper's. Another account's file stays as it is.
            drop(permissions::make_private(&file));
        }
        if facts.len() < rotate_at {
            // A killed writer must not take the next record with it.
            let start: &[u8] = if ends_a_line(&file, facts.len())? { b"" } else { b"\n" };
            return file.write_all(&[start, line].concat()).inspect_err(|_| drop(file.set_len(facts.len())));
        }
        // Else another writer has rotated it during the wait.
        if fs::metadata(&path).is_ok_and(|now| disk::file_id(&now) == disk::file_id(&facts)) {
            rotate(folder)?;
        }
    }
}

fn ends_a_line(file: &File, len: u64) -> io::Result<bool> {
    let mut last = *b"\n";
    len.checked_sub(1).map_or(Ok(()), |offset| disk::read_at(file, &mut last, offset)).map(|()| last == *b"\n")
}

/// A rotated file keeps its name for good, so that neither a shipper nor a reader meets it twice.
fn rotate(folder: &Path) -> io::Result<()> {
    let older = rotated(folder)?;
    let number = older.last().map_or(1, |(last, _)| last.saturating_add(1));
    for (_, path) in older.iter().rev().skip(ROTATED_FILES - 1) {
        fs::remove_file(path)?;
    }
    fs::rename(current(folder), folder.join(format!("audit-{number:06}.jsonl")))
}

/// The oldest first, each with its number.
fn rotated(folder: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let mut files = Vec::new();
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        files.extend(rotation_number(&path).map(|number| (number, path)));
    }
    files.sort();
    Ok(files)
}

fn rotation_number(path: &Path) -> Option<u64> {
    path.file_name()?.to_str()?.strip_prefix("audit-")?.strip_suffix(".jsonl")?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(folder: &Path) -> Vec<String> {
        let files = own_chain(folder).unwrap();
        let text: String = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
        text.lines().map(str::to_owned).collect()
    }

    #[test]
    fn writers_at_once_lose_nothing_across_rotations() {
        let folder = tempfile::tempdir().unwrap();
        let line = |writer, number| format!("{writer:02} {number:02} {}", "x".repeat(93));
        std::thread::scope(|scope| {
            for writer in 0..16 {
                let folder = folder.path();
                let write = move |number| {
                    write_line(folder, (line(writer, number) + "\n").as_bytes(), 10_000, u32::MAX).unwrap()
                };
                scope.spawn(move || (0..40).for_each(write));
            }
        });
        assert_eq!(rotated(folder.path()).unwrap().len(), 6);
        let mut found = lines(folder.path());
        found.sort_by_key(|line| line.split(' ').next().unwrap().to_owned());
        assert_eq!(found, (0..16).flat_map(|writer| (0..40).map(move |it| line(writer, it))).collect::<Vec<_>>());
    }

    #[test]
    fn only_the_newest_files_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        (10..30).for_each(|number| write_line(folder.path(), format!("{number}\n").as_bytes(), 1, 1).unwrap());
        assert_eq!(lines(folder.path()), ["22", "23", "24", "25", "26", "27", "28", "29"]);
    }

    #[test]
    fn a_torn_line_stays_apart_from_the_next() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(current(folder.path()), "one\ntw").unwrap();
        write_line(folder.path(), b"three\n", 100, 1).unwrap();
        assert_eq!(lines(folder.path()), ["one", "tw", "three"]);
    }
}
