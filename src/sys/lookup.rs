//! Looks up one name of a path as the kernel does, without following a link.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{self, AT_FDCWD, AtFlags, OFlag};
use nix::sys::stat::{self, Mode};
use serde::{Deserialize, Serialize};

use super::stamp::{Kind, Stamp, Status};

/// What is found under a name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Node {
    Folder,
    File,
    Link(PathBuf),
    /// With the system's number for it.
    Error(i32),
}

pub(crate) const MISSING: Node = Node::Error(Errno::ENOENT as i32);

/// Paths below it are looked up without a walk from the root.
pub(crate) struct OpenFolder {
    descriptor: OwnedFd,
    /// Ends with a slash.
    path: PathBuf,
}

impl OpenFolder {
    pub fn new(path: &Path) -> Option<Self> {
        let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
        Some(Self { descriptor: fcntl::open(path, flags, Mode::empty()).ok()?, path: path.join("") })
    }
}

/// The path need not lie below `shortcut`.
pub(crate) fn look_up(path: &Path, shortcut: Option<&OpenFolder>) -> (Node, Option<Stamp>) {
    let below = shortcut.and_then(|folder| {
        let rest = path.as_os_str().as_bytes().strip_prefix(folder.path.as_os_str().as_bytes())?;
        Some((folder.descriptor.as_fd(), Path::new(OsStr::from_bytes(rest))))
    });
    let (folder, name) = below.unwrap_or((AT_FDCWD, path));
    let status = stat::fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW).map(Status::from);
    let node = status.and_then(|status| match status.kind {
        Kind::Folder => Ok(Node::Folder),
        Kind::Link => fcntl::readlinkat(folder, name).map(|target| Node::Link(target.into())),
        Kind::File | Kind::Stream => Ok(Node::File),
    });
    (node.unwrap_or_else(|error| Node::Error(error as i32)), status.ok().map(|status| status.stamp))
}

/// The system's error for a path that goes on below a file.
pub(crate) fn not_a_folder() -> io::Error {
    Errno::ENOTDIR.into()
}

/// The system's error for a path that passes more than [`MAX_SYMLINKS`](super::MAX_SYMLINKS).
pub(crate) fn too_many_links() -> io::Error {
    Errno::ELOOP.into()
}
