//! Removes idle sessions from the disk, a few with each call.
//!
//! Once an hour the names of all sessions are written to a file, which is then worked off from its
//! end. An empty file means that this is done, and its time says when.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::retention::{self, age};
use super::storage::Storage;
use super::{disk, ledger};
use crate::sys::permissions::open_private;

const AGENDA: &str = "pruned";
const EVERY: Duration = Duration::from_secs(3600);
/// About 120 names.
const AGENDA_BYTES_A_STEP: u64 = 4096;
const REMOVALS_A_STEP: usize = 8;

pub(super) fn step(history: &Path) -> io::Result<()> {
    let path = history.join(AGENDA);
    let is_done = fs::metadata(&path).is_ok_and(|it| it.len() == 0 && age(&it).is_some_and(|age| age < EVERY));
    if is_done || !history.is_dir() {
        return Ok(());
    }
    let file = open_private(&path, false)?;
    if file.try_lock().is_err() {
        return Ok(());
    }
    file.set_modified(SystemTime::now())?;
    let mut agenda = Storage::file(file)?;
    if agenda.len() == 0 {
        let mut names = Vec::new();
        for entry in fs::read_dir(history)? {
            names.push(b'\n');
            names.extend(entry?.file_name().as_encoded_bytes());
        }
        agenda.append(&names)?;
    }

    let retention = retention::announced(history)?;
    let start = agenda.len().saturating_sub(AGENDA_BYTES_A_STEP);
    let tail = agenda.read(start, AGENDA_BYTES_A_STEP)?;
    let (mut rest, mut removals) = (tail.as_slice(), 0);
    let mut outcome = Ok(());
    while let Some((before, line)) = memchr::memrchr(b'\n', rest).and_then(|at| rest.split_at_checked(at))
        && removals < REMOVALS_A_STEP
    {
        rest = before;
        let name = line.trim_ascii_start();
        if name == disk::FLEET.as_bytes() || name.len() == 32 && name.iter().all(u8::is_ascii_hexdigit) {
            // One session that cannot be removed must not keep the others.
            let removed = remove_if_idle(&history.join(&*String::from_utf8_lossy(name)), retention);
            removals += usize::from(!matches!(removed, Ok(false)));
            outcome = outcome.and(removed.map(drop));
        }
    }
    let left = if rest.len() == tail.len() { start } else { start + rest.len() as u64 };
    agenda.truncate(left).and(outcome)
}

fn remove_if_idle(folder: &Path, retention: Duration) -> io::Result<bool> {
    let log = folder.join(disk::CALLS);
    let is_idle_for = |retention| fs::metadata(&log).is_ok_and(|it| age(&it).is_some_and(|age| age > retention));
    if !is_idle_for(retention) {
        return Ok(false);
    }
    let calls = File::open(&log)?;
    if calls.try_lock().is_err() {
        return Ok(false);
    }
    let head = fs::read(folder.join(disk::HEAD)).unwrap_or_default();
    if !is_idle_for(retention.max(ledger::least_retention_in(&head))) {
        return Ok(false);
    }
    disk::remove(folder).map(|()| true)
}
