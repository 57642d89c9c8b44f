//! History's files: a folder for each session and one for the fleet, their lock, and pruning.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::ledger::Ledger;
use super::medium::{Fault, Medium};
use crate::store::folder::open_private;

pub(super) const FOLDER: &str = "history";
/// The log, whose lock covers all three.
const CALLS: &str = "calls";
const INDEX: &str = "index";
const HEAD: &str = "head";
const DRAFT: &str = "draft";
/// Its time says when sessions were last pruned.
const PRUNED: &str = "pruned";
const PRUNE_EVERY: Duration = Duration::from_secs(3600);
/// A smaller log is not worth compacting.
const MIN_COMPACTED_BYTES: u64 = 1 << 20;

/// The log, the index and the head, locked until the log is dropped.
pub(super) fn open(folder: &Path) -> io::Result<[Medium<'static>; 3]> {
    loop {
        let calls = open_private(&folder.join(CALLS), false)?;
        calls.lock()?;
        // Else it was pruned or compacted during the wait.
        if calls.metadata()?.nlink() > 0 {
            let beside = |name| Medium::file(open_private(&folder.join(name), false)?);
            return Ok([Medium::file(calls)?, beside(INDEX)?, beside(HEAD)?]);
        }
    }
}

/// Removes the sessions that have been idle for so long, unless that was done a short while ago.
pub(super) fn prune(history: &Path, kept_for: Duration) -> io::Result<()> {
    let is_older = |path: &Path, limit| {
        fs::metadata(path).and_then(|it| it.modified()).map(|time| time.elapsed().is_ok_and(|age| age > limit))
    };
    if !is_older(&history.join(PRUNED), PRUNE_EVERY).unwrap_or(true) {
        return Ok(());
    }
    open_private(&history.join(PRUNED), false)?.set_modified(SystemTime::now())?;
    for session in fs::read_dir(history)? {
        let folder = session?.path();
        let is_idle = || is_older(&folder.join(CALLS), kept_for).unwrap_or(false);
        if is_idle()
            && let Ok(calls) = File::open(folder.join(CALLS))
            && calls.try_lock().is_ok()
            && is_idle()
        {
            // The log goes last, so that what a killed process leaves is whole.
            for name in [HEAD, INDEX, DRAFT, CALLS] {
                fs::remove_file(folder.join(name)).or_else(|it| pardon(it, ErrorKind::NotFound))?;
            }
            fs::remove_dir(&folder).or_else(|it| pardon(it, ErrorKind::DirectoryNotEmpty))?;
        }
    }
    Ok(())
}

fn pardon(error: io::Error, harmless: ErrorKind) -> io::Result<()> {
    if error.kind() == harmless { Ok(()) } else { Err(error) }
}

/// Cuts off the events that are older than `kept_for` microseconds, once the first is twice that.
/// Returns whether it did, in which case the ledger must be opened again.
pub(super) fn compact(ledger: &mut Ledger<'_>, folder: &Path, now: i64, kept_for: i64) -> Result<bool, Fault> {
    let log = &ledger.log;
    let cutoff = now.saturating_sub(kept_for);
    if log.end() - log.first() < MIN_COMPACTED_BYTES
        || log.read(log.first())?.is_none_or(|(first, _)| first.at > cutoff.saturating_sub(kept_for))
    {
        return Ok(false);
    }
    let mut place = log.first();
    while let Some((_, next)) = log.read(place)?.filter(|(event, _)| event.at <= cutoff) {
        place = next;
    }
    let mut draft = open_private(&folder.join(DRAFT), false)?;
    draft.set_len(0)?;
    log.copy_from(place, &mut draft)?;
    draft.sync_all()?;
    ledger.drop_index()?;
    fs::rename(folder.join(DRAFT), folder.join(CALLS))?;
    Ok(true)
}
