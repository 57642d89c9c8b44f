//! From files and packs to compiled policies.

mod cache;
mod compile;
mod files;
mod inputs;
mod layers;
pub(crate) mod packs;
pub(crate) mod places;
mod request;
mod settle;
mod stamp;

pub(crate) use compile::{Compilation, Trust, compile};
pub(crate) use files::{Disk, Files, MAX_POLICY_BYTES, MAX_SYMLINKS, Origin};
pub(crate) use layers::{Layer, LayerKind, Layers, Loaded};
pub(crate) use request::{Request, Role};
pub(crate) use stamp::Stamp;
