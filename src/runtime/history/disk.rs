//! History's files: a folder for each session and one for the fleet, and their lock.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

use super::ledger::Ledger;
use super::storage::{Fault, Storage};
use super::{compaction, retention};
use crate::sys::disk::is_removed;
use crate::sys::lock::lock_within;
use crate::sys::permissions::open_private;

pub(super) const FOLDER: &str = "history";
pub(super) const FLEET: &str = "fleet";
/// The log, whose lock covers all three.
pub(super) const CALLS: &str = "calls";
const INDEX: &str = "index";
pub(super) const HEAD: &str = "head";
/// The folder in which compaction builds the next ledger.
const DRAFT: &str = "next";

/// The log, the index and the head, locked until the log is dropped.
pub(super) fn open(folder: &Path, patience: Duration) -> io::Result<[Storage<'static>; 3]> {
    loop {
        let calls = open_private(&folder.join(CALLS), false)?;
        lock_within(&calls, patience)?;
        // Else it was pruned or compacted during the wait.
        if !is_removed(&calls)? {
            let beside = |name| Storage::file(open_private(&folder.join(name), false)?);
            return Ok([Storage::file(calls)?, beside(INDEX)?, beside(HEAD)?]);
        }
    }
}

/// Removes a ledger, whose lock the caller holds.
pub(super) fn remove(folder: &Path) -> io::Result<()> {
    // The log goes last, so that what a killed process leaves is whole.
    for name in [HEAD, INDEX] {
        fs::remove_file(folder.join(name)).or_else(|error| pardon(error, ErrorKind::NotFound))?;
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        } else if entry.file_name() != CALLS {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_file(folder.join(CALLS))?;
    // A call may have started the session anew.
    fs::remove_dir(folder).or_else(|error| pardon(error, ErrorKind::DirectoryNotEmpty))
}

fn pardon(error: io::Error, harmless: ErrorKind) -> io::Result<()> {
    if error.kind() == harmless { Ok(()) } else { Err(error) }
}

/// Takes one step of compaction, if it is due. The ledger must not be written afterwards.
pub(super) fn compact(ledger: &Ledger<'_>, folder: &Path) -> Result<(), Fault> {
    // A call that is dated in the future must not age the others.
    let now = ledger.terms.now.min(Timestamp::now().as_microsecond());
    let own = compaction::microseconds(ledger.least_retention()).max(ledger.terms.longest_window().unwrap_or(i64::MAX));
    // The other policies' windows can only put it off, so they are not read before this.
    if compaction::due(ledger, now, own)?.is_none() {
        return Ok(());
    }
    let announced = folder.parent().map_or(Ok(Duration::MAX), retention::announced)?;
    let Some(cutoff) = compaction::due(ledger, now, own.max(compaction::microseconds(announced)))? else {
        return Ok(());
    };
    let draft_folder = folder.join(DRAFT);
    match compaction::step(ledger, open(&draft_folder, Duration::ZERO)?, cutoff) {
        Ok(None) => Ok(()),
        // The draft's lock is held to the end, so nobody meets the new log beside the old index.
        Ok(Some(draft)) => {
            draft.log.sync()?;
            fs::remove_file(folder.join(HEAD))?;
            for name in [CALLS, INDEX, HEAD] {
                fs::rename(draft_folder.join(name), folder.join(name))?;
            }
            Ok(fs::remove_dir(draft_folder)?)
        }
        Err(fault) => {
            fs::remove_dir_all(draft_folder)?;
            Err(fault)
        }
    }
}
