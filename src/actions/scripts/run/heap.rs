//! All that code can change: its variables, and the contents of its lists and maps.
//!
//! Branches do not copy this. Each change is noted in a *trail*, as in Prolog, so a branch is run, its changes are
//! taken and undone, and the next branch starts from the same state. At the end the changes are joined.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::value::{List, Map, Slot, Value};

#[derive(Default)]
pub(super) struct Heap {
    slots: Vec<Value>,
    /// Each change, with the value before it.
    trail: Vec<(Slot, Value)>,
    /// How many slots have been looked at since this was last taken.
    pub work: usize,
}

/// A point in the trail.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

/// The slots that have changed since a mark, with their new values.
pub(super) type Changes = BTreeMap<Slot, Value>;

impl Heap {
    /// It holds [`Value::Absent`], also in the branches that did not make it.
    pub fn new_slot(&mut self) -> Slot {
        self.slots.push(Value::Absent);
        self.slots.len() - 1
    }

    /// All slots that are made from now on are this one or later.
    pub fn next_slot(&self) -> Slot {
        self.slots.len()
    }

    pub fn get(&self, slot: Slot) -> &Value {
        self.slots.get(slot).unwrap_or(&Value::Absent)
    }

    pub fn set(&mut self, slot: Slot, value: Value) {
        if let Some(place) = self.slots.get_mut(slot) {
            self.trail.push((slot, std::mem::replace(place, value)));
        }
    }

    pub fn object(&mut self, contents: Value) -> Value {
        let slot = self.new_slot();
        self.set(slot, contents);
        Value::Object(slot)
    }

    pub fn list(&mut self, list: List) -> Value {
        self.lists([list])
    }

    /// One list, which holds what one of these does.
    pub fn lists(&mut self, lists: impl IntoIterator<Item = List>) -> Value {
        let lists: Vec<_> = lists.into_iter().collect();
        self.work += lists.iter().map(|list| list.items.len()).sum::<usize>();
        self.object(Value::any(lists.into_iter().map(|list| Value::List(Rc::new(list)))))
    }

    pub fn map(&mut self, map: Map) -> Value {
        self.work += map.entries.len();
        self.object(Value::Map(Rc::new(map)))
    }

    /// Each thing that the value may be, with objects replaced by their contents.
    pub fn contents(&self, value: &Value) -> Vec<Value> {
        let mut contents = Vec::with_capacity(value.choices().len());
        for choice in value.choices() {
            match choice {
                Value::Object(slot) if *self.get(*slot) == Value::Absent => contents.push(Value::UNKNOWN),
                Value::Object(slot) => contents.extend_from_slice(self.get(*slot).choices()),
                other => contents.push(other.clone()),
            }
        }
        contents
    }

    /// Edits the contents of each object that the value may be. If it may be several, each may also stay as it is.
    pub fn edit(&mut self, value: &Value, mut edit: impl FnMut(&mut Value)) {
        for choice in value.choices() {
            let Value::Object(slot) = *choice else { continue };
            let old = self.get(slot).clone();
            let mut new = old.choices().to_vec();
            new.iter_mut().for_each(&mut edit);
            self.work += new.iter().map(size).sum::<usize>();
            let new = Value::any(new);
            self.set(slot, if value.choices().len() > 1 { old.or(&new) } else { new });
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.trail.len())
    }

    pub fn changes(&mut self, since: Mark) -> Changes {
        self.work += self.trail.len().saturating_sub(since.0);
        self.trail.iter().skip(since.0).map(|(slot, _)| (*slot, self.get(*slot).clone())).collect()
    }

    pub fn undo(&mut self, to: Mark) {
        for (slot, old) in self.trail.drain(to.0.min(self.trail.len())..).rev() {
            self.slots.get_mut(slot).into_iter().for_each(|place| *place = old.clone());
        }
    }

    /// Goes back to the mark, and then to a state that covers each of the ends, all of which started there.
    pub fn join(&mut self, start: Mark, ends: &[Changes]) {
        self.undo(start);
        let mut joined: BTreeMap<Slot, (Value, usize)> = BTreeMap::new();
        for (slot, value) in ends.iter().flatten() {
            let (all, count) = joined.entry(*slot).or_default();
            self.work += 1 + size(all);
            *all = all.or(value);
            *count += 1;
        }
        for (slot, (value, count)) in joined {
            self.set(slot, if count < ends.len() { self.get(slot).or(&value) } else { value });
        }
    }
}

/// Roughly how long it takes to copy or compare a value.
pub(super) fn size(value: &Value) -> usize {
    let one = |choice: &Value| match choice {
        Value::List(list) => 1 + list.items.len() / 4,
        Value::Map(map) => 1 + map.entries.len() / 4,
        Value::Text(text, _) => 1 + text.len() / 64,
        _ => 1,
    };
    value.choices().iter().map(one).sum()
}
