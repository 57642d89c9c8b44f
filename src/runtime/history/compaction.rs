//! Sheds a ledger's old events, a few at a time.
//!
//! A draft ledger first passes over the old events, and then copies and indexes the others. Each
//! step leaves it valid, so the next call goes on with it. Once it has caught up, it takes the
//! ledger's place. Events keep their places, so whatever points to one stays right.

use std::time::Duration;

use super::events::Log;
use super::ledger::Ledger;
use super::storage::{Fault, Storage};

/// A smaller log is not worth compacting.
const LEAST_BYTES: u64 = 1 << 20;
const EVENTS_A_STEP: usize = 512;

pub(super) fn microseconds(duration: Duration) -> i64 {
    i64::try_from(duration.as_micros()).unwrap_or(i64::MAX)
}

/// The time up to which events are to be shed, once the first is twice as old as `retention`.
pub(super) fn due(ledger: &Ledger<'_>, now: i64, retention: i64) -> Result<Option<i64>, Fault> {
    let log = &ledger.log;
    if log.end() - log.first() < LEAST_BYTES {
        return Ok(None);
    }
    let cutoff = now.saturating_sub(retention);
    let first = log.read(log.first())?;
    Ok(first.filter(|(event, _)| event.at <= cutoff.saturating_sub(retention)).map(|_| cutoff))
}

/// Returns the draft once it can take the ledger's place.
pub(super) fn step<'a>(ledger: &Ledger<'a>, draft: [Storage<'a>; 3], cutoff: i64) -> Result<Option<Ledger<'a>>, Fault> {
    let [draft_log, index, head] = draft;
    let (log, mut draft_log) = (&ledger.log, Log::open(draft_log)?);
    let is_passing_over = draft_log.first() == draft_log.end();
    let mut start = if is_passing_over { draft_log.end().max(log.first()) } else { draft_log.end() };
    if draft_log.first() < log.first() && !is_passing_over || start > log.end() {
        // It is the draft of another log.
        return Err(Fault::Index);
    }
    let mut end = start;
    for _ in 0..EVENTS_A_STEP {
        let Some((event, next)) = log.read(end)? else { break };
        // The last event stays, since an index beside an empty log is taken for damage.
        if is_passing_over && start == end && event.at <= cutoff && next < log.end() {
            start = next;
        }
        end = next;
    }
    if is_passing_over {
        draft_log.start_at(start)?;
    }
    if start == end && end < log.end() {
        return Ok(None);
    }
    draft_log.copy(log, start..end)?;
    let draft = ledger.successor(draft_log, index, head)?;
    Ok((end == log.end()).then_some(draft))
}
