//! The account that runs this process, as the OS knows it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use nix::unistd::{Uid, User};

use super::Stamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct UserId(Uid);

impl UserId {
    pub const ROOT: Self = Self(nix::unistd::ROOT);

    pub fn current() -> Self {
        Self(Uid::effective())
    }

    pub(super) fn owner_of(file: &Metadata) -> Self {
        Self(Uid::from_raw(file.uid()))
    }
}

pub(crate) fn name() -> Option<String> {
    Some(current()?.name)
}

pub(super) fn home() -> Option<PathBuf> {
    Some(current()?.dir)
}

/// Changes with any edit of a local account, and costs far less than a look-up.
pub(crate) fn database_stamp() -> Option<Stamp> {
    Stamp::at("/etc/passwd".as_ref())
}

fn current() -> Option<User> {
    User::from_uid(Uid::effective()).ok().flatten()
}
