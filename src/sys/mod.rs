//! What policyc asks of the operating system.

pub(crate) mod disk;
pub(crate) mod places;
pub(crate) mod stamp;

pub(crate) use disk::{Disk, MAX_SYMLINKS};
pub(crate) use stamp::Stamp;
