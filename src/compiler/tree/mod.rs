//! The IR to a decision tree, and the flat form in which the runtime walks it.
//!
//! The tree is a *discrimination tree*: an index over the rules, which finds the few that an action
//! may match without looking at the others. A rule is filed under comparisons that must hold for it
//! to match at all, its *gates*.
//!
//! ```text
//! a: program == "git" and subcommand == "push" and not flags has "-n"
//! b: program == "rm"
//! c: writes under "/etc"
//!
//! root ─┬─ program ─┬─ "git" ── subcommand ── "push" ── a
//!       │           └─ "rm" ── b
//!       └─ writes ── /etc ── c
//! ```
//!
//! A rule that ignores a field is never copied into that field's branches, so the tree's size is
//! linear. Instead a node has several *switches*, here `program` and `writes`, and a walk follows
//! every edge that applies: `rm /etc/hosts` reaches b and c. An unknown value follows all the edges
//! of its switch. The rules that a walk reaches are candidates, whose whole condition is then
//! evaluated, with what is no gate, such as a's `not`. So the tree may reach too many rules, and must
//! never reach too few.
//!
//! A rule such as `x or y or z` is filed once for each alternative, and each [`Leaf`] names its own. That alone is
//! tried first, so a path that looks a little like one of a rule's hundred does not pay for the other ninety-nine.

mod build;
mod bytes;
mod compiled;
mod edges;
mod gate;
mod members;
pub(crate) mod print;
mod slots;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use build::{Leaf, Node, Tree};
pub(crate) use bytes::{Bytes, ReadAt};
pub(crate) use compiled::{Compiled, EncodeError, Summary};
pub(crate) use edges::{Edges, Switch};
pub(crate) use gate::{Edge, Probe, ProbeKind, key};

use super::id::id;

id!(pub(crate) RuleId);
id!(pub(crate) NodeId);
