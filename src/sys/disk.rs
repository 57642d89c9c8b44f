//! Reading this machine's files.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::compiler::{Files, MAX_POLICY_BYTES};

/// Linux gives up on a path after this many symlinks.
pub(crate) const MAX_SYMLINKS: usize = 40;

/// This machine's file system.
pub(crate) struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_to_limit(&open(path)?)
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }
}

pub(crate) fn read_to_limit(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_POLICY_BYTES).read_to_end(&mut bytes)?;
    if bytes.len() as u64 >= MAX_POLICY_BYTES {
        return Err(io::Error::other(format!("it reaches the size limit of {} MiB", MAX_POLICY_BYTES >> 20)));
    }
    Ok(bytes)
}

/// Opens a file without waiting for a writer if it is a named pipe, which would stall a hook.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path)?;
    fcntl(&file, FcntlArg::F_SETFL(OFlag::empty()))?;
    Ok(file)
}
