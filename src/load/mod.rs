//! From files and packs to compiled policies.

mod compile;
mod files;
pub(crate) mod packs;
pub(crate) mod places;

pub(crate) use compile::{Compilation, Trust, compile};
pub(crate) use files::{Disk, Files, MAX_POLICY_BYTES, Origin};
