//! From files and packs to compiled policies.

mod cache;
mod compile;
mod files;
mod layers;
pub(crate) mod packs;
pub(crate) mod places;
mod stamp;

pub(crate) use compile::{Compilation, Trust, compile, compile_with_conditions};
pub(crate) use files::{Disk, Files, MAX_POLICY_BYTES, Origin};
pub(crate) use layers::{Layer, LayerKind, Layers, Loaded};
