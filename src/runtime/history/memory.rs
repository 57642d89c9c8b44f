//! The ledgers of a process that has no state folder, and how they are kept from growing for ever.
//!
//! Once they are large, the calls that no window in force needs are dropped. A ledger remembers up
//! to when that was, so a total that reaches back there after all is unknown and not too low. What
//! is needed and still too large moves to a temporary file.

use std::io;
use std::sync::Arc;

use foldhash::HashMap;

use super::error::HistoryError;
use super::ledger::{Ledger, Terms};
use super::scratch::{Extent, Scratch};
use super::storage::{Fault, Storage};
use super::{compaction, retention};

const MAX_HEAP_BYTES: usize = 128 << 20;
/// Below this, all is kept, so that a policy that is edited meanwhile finds its calls.
const KEPT_WHOLE_BYTES: usize = 16 << 20;
/// A ledger takes a step of compaction whenever it has grown by this much. A step sheds more.
const COMPACTED_EVERY_BYTES: usize = 32 << 10;

pub(super) struct Memory {
    sessions: HashMap<u128, Stored>,
    fleet: Stored,
    scratch: Option<Arc<Scratch>>,
    heap_limit: usize,
    kept_whole: usize,
    /// Idle sessions are looked for once all take this much. It doubles, so looking costs little a call.
    next_sweep: usize,
    /// The session and the time of the last call, and the size of all other sessions.
    last: u128,
    last_time: i64,
    others: Size,
}

/// One ledger.
#[derive(Default)]
pub(super) struct Stored {
    parts: Option<Box<Parts>>,
    /// What compaction has built so far.
    draft: Option<Box<Parts>>,
    compacted_at_bytes: usize,
    newest: Option<i64>,
    /// Calls up to this time have been dropped.
    pub dropped_until: Option<i64>,
}

/// A log, an index and a head.
enum Parts {
    Heap([Vec<u8>; 3]),
    Spilled([Extent; 3]),
}

#[derive(Debug, Clone, Copy, Default)]
struct Size {
    heap: usize,
    all: usize,
}

impl Default for Memory {
    fn default() -> Self {
        Self::new(MAX_HEAP_BYTES, KEPT_WHOLE_BYTES)
    }
}

impl Memory {
    pub fn complete(heap_limit: usize) -> Self {
        Self::new(heap_limit, usize::MAX)
    }

    pub fn new(heap_limit: usize, kept_whole: usize) -> Self {
        Self {
            sessions: HashMap::default(),
            fleet: Stored::default(),
            scratch: None,
            heap_limit,
            kept_whole,
            next_sweep: kept_whole,
            last: 0,
            last_time: i64::MIN,
            others: Size::default(),
        }
    }

    /// The session's and the fleet's, after any upkeep that is due. `draws` says that call numbers matter.
    pub fn ledgers(
        &mut self,
        name: u128,
        terms: [&Terms<'_>; 2],
        draws: bool,
    ) -> Result<[&mut Stored; 2], HistoryError> {
        let [session_terms, fleet_terms] = terms;
        // One call that is dated in the future must not age the others.
        let now = session_terms.now.min(std::mem::replace(&mut self.last_time, session_terms.now));
        let fleet_window = fleet_terms.longest_window();
        // A session tells the fleet which calls its retries and results belong to.
        let session_window =
            session_terms.longest_window().filter(|_| !draws).map(|own| own.max(fleet_window.unwrap_or(0)));

        let mut size = self.others.plus(self.size_of(self.last));
        if let Some(window) = session_window.filter(|_| size.all > self.next_sweep) {
            self.drop_idle_sessions(now.saturating_sub(window));
            size = self.size();
            self.next_sweep = self.kept_whole.max(size.all.saturating_mul(2));
        }
        if size.plus(self.fleet.size()).heap > self.heap_limit {
            self.spill().map_err(|error| HistoryError::Spill(error.into()))?;
            size = self.size();
        }
        self.others = size.minus(self.size_of(name));
        self.last = name;

        let session = self.sessions.entry(name).or_default();
        session.newest = session.newest.max(Some(session_terms.now));
        for (stored, terms, window) in
            [(&mut *session, session_terms, session_window), (&mut self.fleet, fleet_terms, fleet_window)]
        {
            if let Some(window) = window.filter(|_| stored.size().all > self.kept_whole) {
                stored.compact(terms, now, window).map_err(|fault| HistoryError::in_ledger(None, fault))?;
            }
        }
        Ok([session, &mut self.fleet])
    }

    fn size_of(&self, name: u128) -> Size {
        self.sessions.get(&name).map_or_else(Size::default, Stored::size)
    }

    fn size(&self) -> Size {
        self.sessions.values().map(Stored::size).fold(Size::default(), Size::plus)
    }

    fn drop_idle_sessions(&mut self, cutoff: i64) {
        // By then a session on disk would be gone without a trace, too.
        let long_ago = cutoff.saturating_sub(compaction::microseconds(retention::LEAST));
        self.sessions.retain(|_, stored| {
            let newest = stored.newest;
            if newest <= Some(cutoff) {
                *stored = Stored { newest, dropped_until: newest, ..Stored::default() };
            }
            newest > Some(long_ago)
        });
    }

    fn spill(&mut self) -> io::Result<()> {
        let scratch = match &self.scratch {
            Some(scratch) => scratch,
            None => self.scratch.insert(Scratch::new()?),
        };
        let all = self.sessions.values_mut().chain([&mut self.fleet]);
        for parts in all.flat_map(|stored| stored.parts.iter_mut().chain(&mut stored.draft)) {
            if let Parts::Heap([log, index, head]) = &**parts {
                **parts = Parts::Spilled([scratch.store(log)?, scratch.store(index)?, scratch.store(head)?]);
            }
        }
        Ok(())
    }
}

impl Stored {
    #[cfg(any(test, feature = "fuzzing"))]
    pub fn holding(parts: [Vec<u8>; 3]) -> Self {
        Self { parts: Some(Box::new(Parts::Heap(parts))), ..Self::default() }
    }

    pub fn storages(&mut self) -> [Storage<'_>; 3] {
        self.parts.get_or_insert_default().storages()
    }

    fn size(&self) -> Size {
        let own = Size { heap: 0, all: size_of::<(u128, Self)>() };
        self.parts.iter().chain(&self.draft).map(|parts| parts.size()).fold(own, Size::plus)
    }

    fn compact(&mut self, terms: &Terms<'_>, now: i64, window: i64) -> Result<(), Fault> {
        let Some(parts) = &mut self.parts else { return Ok(()) };
        let [log, index, head] = parts.storages();
        if (log.len() as usize).abs_diff(self.compacted_at_bytes) < COMPACTED_EVERY_BYTES {
            return Ok(());
        }
        self.compacted_at_bytes = log.len() as usize;
        let ledger = Ledger::open([log, index, head], terms.clone())?;
        let Some(cutoff) = compaction::due(&ledger, now, window)? else { return Ok(()) };
        self.dropped_until = self.dropped_until.max(Some(cutoff));
        if compaction::step(&ledger, self.draft.get_or_insert_default().storages(), cutoff)?.is_some() {
            self.parts = self.draft.take();
        }
        Ok(())
    }
}

impl Default for Parts {
    fn default() -> Self {
        Self::Heap(Default::default())
    }
}

impl Parts {
    fn storages(&mut self) -> [Storage<'_>; 3] {
        match self {
            Self::Heap(parts) => parts.each_mut().map(Storage::memory),
            Self::Spilled(parts) => parts.each_mut().map(Storage::scratch),
        }
    }

    fn size(&self) -> Size {
        match self {
            Self::Heap(parts) => {
                let bytes = parts.iter().map(Vec::capacity).sum();
                Size { heap: bytes, all: bytes }
            }
            Self::Spilled(parts) => Size { heap: 0, all: parts.iter().map(|part| part.len as usize).sum() },
        }
    }
}

impl Size {
    fn plus(self, other: Self) -> Self {
        Self { heap: self.heap + other.heap, all: self.all + other.all }
    }

    fn minus(self, other: Self) -> Self {
        Self { heap: self.heap.saturating_sub(other.heap), all: self.all.saturating_sub(other.all) }
    }
}

#[cfg(test)]
impl Memory {
    /// The bytes on the heap, and in all.
    pub fn bytes(&self) -> (usize, usize) {
        let size = self.size().plus(self.fleet.size());
        (size.heap, size.all)
    }

    /// The only session's.
    pub fn parts(&mut self) -> &mut [Vec<u8>; 3] {
        match self.sessions.values_mut().next().and_then(|stored| stored.parts.as_deref_mut()) {
            Some(Parts::Heap(parts)) => parts,
            _ => panic!("no session is on the heap"),
        }
    }
}
