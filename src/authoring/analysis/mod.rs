//! Lints, `assert` and `diff`: proofs about policies, and calls that show where there is none.
//!
//! `logic` turns conditions into formulas over boolean facts about one action. `solver` finds values
//! for the facts, and `theory` refutes those that no string, path or total can have. If no values are
//! left, the goal is impossible. Otherwise `witness` turns them into calls, and `example` runs those
//! through the engine. Only a call that the engine confirms is shown; all else is unknown.

pub(crate) mod diff;
mod example;
#[cfg(test)]
mod field_tests;
pub(crate) mod lints;
mod listing;
mod logic;
#[cfg(test)]
mod property_tests;
mod search;
mod solver;
mod strings;
mod suggest;
mod theory;
mod witness;

pub(crate) use example::folded;
pub(crate) use suggest::{Part, Suggester};
