//! A log of calls with its index, kept in step.
//!
//! An event goes to the log first, then to the index, and the head is written last. So whatever a
//! killed process left undone, the next one redoes from the log; and if the index or the head makes
//! no sense, both are built again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::events::{Event, Kind, Log, Place};
use super::keys::Keys;
use super::medium::{Fault, Medium, seal, unseal};
use super::queries::{Share, Splitter, Watched};
use super::totals::{Change, Totals};
use crate::eval::history::Total;

/// A long backfill saves its work this often, so that hooks which time out still get through it.
const EVENTS_A_CHECKPOINT: u64 = 2000;
/// The totals of this many queries are kept after they have left the policy.
const MAX_IDLE_TOTALS: usize = 16;
const MAX_HEAD_BYTES: u64 = 64 << 20;

/// The root of the index.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Head {
    /// The places of the last event that has been taken in, and of the one after it.
    last: Place,
    end: Place,
    calls: u64,
    keys: Keys,
    totals: BTreeMap<u128, Totals>,
    index_bytes: u64,
}

pub(super) struct Ledger<'a> {
    pub log: Log<'a>,
    index: Medium<'a>,
    head_medium: Medium<'a>,
    head: Head,
    queries: Vec<&'a Watched>,
    split: Splitter,
}

impl<'a> Ledger<'a> {
    /// The media hold the log, the index and the head. Brings the queries' totals up to date.
    pub fn open(media: [Medium<'a>; 3], queries: Vec<&'a Watched>, split: Splitter, now: i64) -> Result<Self, Fault> {
        let [log, index, head_medium] = media;
        let mut log = Log::open(log)?;
        let head: Option<Head> = unseal(&head_medium.read(0, MAX_HEAD_BYTES)?).ok();
        match &head {
            Some(head) if log.end() < head.last => return Err(Fault::Damage(log.offset(log.end()))),
            // That call may have run, so it stays in the totals.
            Some(head) if log.end() < head.end => log.patch(head.last, head.end, now)?,
            // No single crash breaks both, and only the head could tell whether that call was let through.
            None if let Some(offset) = log.torn_call()?.filter(|&it| head_medium.len() > 0 || it > log.offset(0)) => {
                return Err(Fault::Damage(offset));
            }
            _ => {}
        }
        let head = head.filter(|head| head.index_bytes <= index.len());
        let is_usable = head.is_some();
        let mut ledger = Self { log, index, head_medium, head: head.unwrap_or_default(), queries, split };
        if is_usable { ledger.repairing(Self::catch_up) } else { ledger.rebuild() }.map(|()| ledger)
    }

    /// The number of the next new call.
    pub fn calls(&self) -> u64 {
        self.head.calls
    }

    /// The latest event with this key or alias.
    pub fn latest(&mut self, key: u128) -> Result<Option<(Place, Event)>, Fault> {
        let is_wanted = |event: &Event| event.identity.is_some_and(|it| it.key == key || it.alias == Some(key));
        self.repairing(|ledger| {
            let Some(place) = ledger.head.keys.get(&ledger.index, key)? else { return Ok(None) };
            Ok(ledger.event(place)?.filter(is_wanted).map(|event| (place, event)))
        })
    }

    /// `None` if it has been pruned.
    pub fn event(&self, place: Place) -> Result<Option<Event>, Fault> {
        match self.log.read(place) {
            _ if place < self.log.first() => Ok(None),
            Ok(Some((event, _))) => Ok(Some(event)),
            // If it is the log that is damaged, building the index again will tell.
            Ok(None) | Err(Fault::Damage(_)) => Err(Fault::Index),
            Err(other) => Err(other),
        }
    }

    pub fn total(&mut self, query: &Watched, now: i64, except: Option<Place>) -> Result<Total, Fault> {
        let after = query.window().map_or(i64::MIN, |window| now.saturating_sub(window));
        self.repairing(|it| it.head.totals.get(&query.key).ok_or(Fault::Index)?.total(&it.index, after, except))
    }

    /// `share` tells what the event's call adds to a query.
    pub fn append(&mut self, event: &Event, share: &dyn Fn(&Watched) -> Share) -> Result<Place, Fault> {
        let place = self.log.append(event)?;
        match self.take_in(event, place, self.log.end(), share).and_then(|()| self.save()) {
            Err(Fault::Index) => self.rebuild().map(|()| place),
            Ok(()) => Ok(place),
            // The call is going to be blocked, so it must not count.
            Err(fault) => self.log.cut(place).map_err(Fault::Io).and(Err(fault)),
        }
    }

    /// Leaves the index to be built again by whoever comes next.
    pub fn drop_index(&mut self) -> Result<(), Fault> {
        self.head = Head::default();
        self.head_medium.truncate(0)?;
        Ok(self.index.truncate(0)?)
    }

    fn repairing<T>(&mut self, work: impl Fn(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        match work(self) {
            Err(Fault::Index) => self.rebuild().and_then(|()| work(self)),
            outcome => outcome,
        }
    }

    fn rebuild(&mut self) -> Result<(), Fault> {
        self.drop_index()?;
        self.catch_up()
    }

    fn catch_up(&mut self) -> Result<(), Fault> {
        let ends = self.queries.iter().map(|query| self.head.totals.entry(query.key).or_default().end);
        let mut place = ends.fold(self.head.end, Place::min).max(self.log.first());
        let mut taken = 0;
        while place < self.log.end() {
            let Some((event, next)) = self.log.read(place)? else {
                if place < self.head.end {
                    return Err(Fault::Damage(self.log.offset(place)));
                }
                // Its writer was killed before it could answer.
                self.log.cut(place)?;
                break;
            };
            let split = self.split;
            let share = |query: &Watched| match &event.call {
                Some(call) => query.past_share(call, split),
                None => query.unknown_share(),
            };
            self.take_in(&event, place, next, &share)?;
            (place, taken) = (next, taken + 1);
            if taken % EVENTS_A_CHECKPOINT == 0 {
                self.save()?;
            }
        }
        if taken > 0 { self.save() } else { Ok(()) }
    }

    /// Adds an event to those parts of the index that do not have it yet.
    fn take_in(
        &mut self,
        event: &Event,
        place: Place,
        next: Place,
        share: &dyn Fn(&Watched) -> Share,
    ) -> Result<(), Fault> {
        let Self { head, index, .. } = self;
        if place >= head.end {
            if let Some(identity) = event.identity {
                head.keys.set(index, identity.key, place)?;
                if let (Some(alias), Kind::Passed | Kind::Canned | Kind::Blocked) = (identity.alias, event.kind) {
                    head.keys.set(index, alias, place)?;
                }
                head.calls = head.calls.max(identity.number.saturating_add(1));
            }
            (head.last, head.end) = (place, next);
        }
        for query in &self.queries {
            let Some(totals) = head.totals.get_mut(&query.key).filter(|totals| totals.end <= place) else { continue };
            match (event.kind, event.about) {
                (Kind::Passed | Kind::Canned | Kind::Lost, earlier_try) => {
                    earlier_try.map_or(Ok(()), |earlier| totals.change(index, earlier, Change::Retried))?;
                    totals.push(index, place, event.at, share(query))?;
                }
                (Kind::Succeeded, Some(call)) if query.reads_success => {
                    totals.change(index, call, Change::Succeeded)?
                }
                _ => {}
            }
            totals.end = next;
        }
        Ok(())
    }

    fn save(&mut self) -> Result<(), Fault> {
        while self.head.totals.len() > self.queries.len() + MAX_IDLE_TOTALS {
            let idle = self.head.totals.iter().filter(|(key, _)| self.queries.iter().all(|it| it.key != **key));
            let Some((&oldest, _)) = idle.min_by_key(|(_, totals)| totals.end) else { break };
            self.head.totals.remove(&oldest);
        }
        self.head.index_bytes = self.index.len();
        Ok(self.head_medium.write(0, &seal(&self.head)?)?)
    }
}
