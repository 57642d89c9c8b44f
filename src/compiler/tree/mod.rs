//! The IR to a decision tree, and the flat form in which the runtime walks it.
//!
//! A rule is filed under conditions that must hold for it to match at all, its *gates*:
//! `program == "git" and subcommand == "push" and not …` hangs at `program → git → subcommand →
//! push`. A rule that ignores a field is never copied into that field's branches; instead a node
//! has several switches, and a walk follows every edge that applies. The rules that a walk reaches
//! are candidates, whose whole condition is then evaluated. So the tree may reach too many rules,
//! and must never reach too few.

mod build;
mod bytes;
mod compiled;
mod gate;
pub(crate) mod print;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use build::{Node, Tree};
pub(crate) use bytes::{Bytes, ReadAt};
pub(crate) use compiled::{Compiled, Edges, Switch};
pub(crate) use gate::{Edge, GRAM_BYTES, Probe, ProbeKind, key};

pub(crate) type RuleId = u32;
pub(crate) type NodeId = u32;
