//! One query's total over any window, in logarithmic time.
//!
//! The calls that matter to the query are the leaves of a row of perfect binary trees, one for each
//! set bit of their number: 11 calls are trees of 8, 2 and 1. Each node holds what its calls do to
//! the total. Nodes are only ever appended to the index, and a change copies the path to its leaf,
//! so the roots in the head describe a whole state wherever a process is killed.

use serde::{Deserialize, Serialize};

use super::events::Place;
use super::medium::{Fault, Medium, seal, unseal};
use super::queries::Share;
use crate::eval::history::{Stretch, Total};

/// No two nodes take more.
const MAX_PAIR_BYTES: u64 = 512;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    /// The events before this place have been taken in.
    pub end: Place,
    /// The oldest first.
    roots: Vec<Node>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Node {
    stretch: Stretch,
    height: u8,
    /// Of its first and last call.
    times: [i64; 2],
    places: [Place; 2],
    below: Below,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Below {
    Call { on_success: Option<Stretch> },
    Pair { offset: u64 },
}

/// What became of a call that has been counted.
#[derive(Debug, Clone, Copy)]
pub(super) enum Change {
    Succeeded,
    /// Its retry counts in its place.
    Retried,
}

impl Totals {
    pub fn push(&mut self, index: &mut Medium<'_>, place: Place, time: i64, share: Share) -> Result<(), Fault> {
        if share.is_nothing() {
            return Ok(());
        }
        // A clock that is set back must not let a call leave the window early.
        let time = self.roots.last().map_or(time, |last| time.max(last.times[1]));
        let below = Below::Call { on_success: share.on_success };
        let mut node = Node { stretch: share.stretch, height: 0, times: [time; 2], places: [place; 2], below };
        while let Some(older) = self.roots.pop_if(|older| older.height == node.height) {
            node = Node::join(index, [older, node])?;
        }
        self.roots.push(node);
        Ok(())
    }

    pub fn change(&mut self, index: &mut Medium<'_>, place: Place, change: Change) -> Result<(), Fault> {
        self.roots.iter_mut().try_for_each(|root| root.change(index, place, change).map(drop))
    }

    /// The total of the calls later than `after`, without the one at `except`.
    pub fn total(&self, index: &Medium<'_>, after: i64, except: Option<Place>) -> Result<Total, Fault> {
        Ok(fold(&self.roots, index, after, except)?.total())
    }
}

fn fold(nodes: &[Node], index: &Medium<'_>, after: i64, except: Option<Place>) -> Result<Stretch, Fault> {
    let mut whole = Stretch::NOTHING;
    for node in nodes.iter().filter(|node| node.times[1] > after) {
        if node.times[0] > after && !except.is_some_and(|place| node.holds(place)) {
            whole = whole.then(node.stretch);
        } else if let Some(children) = node.children(index)? {
            whole = whole.then(fold(&children, index, after, except)?);
        }
    }
    Ok(whole)
}

impl Node {
    fn join(index: &mut Medium<'_>, children: [Self; 2]) -> Result<Self, Fault> {
        let [older, newer] = children;
        Ok(Self {
            stretch: older.stretch.then(newer.stretch),
            height: older.height.saturating_add(1),
            times: [older.times[0], newer.times[1]],
            places: [older.places[0], newer.places[1]],
            below: Below::Pair { offset: index.append(&seal(&children)?)? },
        })
    }

    fn holds(&self, place: Place) -> bool {
        (self.places[0]..=self.places[1]).contains(&place)
    }

    fn children(&self, index: &Medium<'_>) -> Result<Option<[Self; 2]>, Fault> {
        let Below::Pair { offset } = self.below else { return Ok(None) };
        let children @ [older, newer]: [Self; 2] = unseal(&index.read(offset, MAX_PAIR_BYTES)?)?;
        let are_its_own = older.height.max(newer.height) < self.height
            && [older.places[0], newer.places[1]] == self.places
            && older.stretch.then(newer.stretch) == self.stretch;
        if are_its_own { Ok(Some(children)) } else { Err(Fault::Index) }
    }

    /// Whether anything changed.
    fn change(&mut self, index: &mut Medium<'_>, place: Place, change: Change) -> Result<bool, Fault> {
        if !self.holds(place) {
            return Ok(false);
        }
        if let Some([mut older, mut newer]) = self.children(index)? {
            let is_changed = older.change(index, place, change)? || newer.change(index, place, change)?;
            if is_changed {
                *self = Self::join(index, [older, newer])?;
            }
            return Ok(is_changed);
        }
        self.stretch = match (change, self.below) {
            (Change::Retried, _) => Stretch::NOTHING,
            (Change::Succeeded, Below::Call { on_success: Some(stretch) }) => stretch,
            (Change::Succeeded, _) => return Ok(false),
        };
        self.below = Below::Call { on_success: None };
        Ok(true)
    }
}
