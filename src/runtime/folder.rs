//! The folder that holds all state.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use nix::sys::signal::{SigSet, Signal};

use crate::sys::places;
use crate::text::printable;

/// How long a call waits for a lock that it needs: less than a hook's deadline, so that it can say why.
pub(super) const LOCK_PATIENCE: Duration = Duration::from_secs(8);

/// `$XDG_STATE_HOME/policyc`, or the folder that `--state` names.
#[derive(Debug, Clone)]
pub(crate) struct StateFolder(PathBuf);

impl StateFolder {
    /// Creates nothing.
    pub fn new(chosen: Option<&Path>) -> Self {
        Self(chosen.map_or_else(places::state, Path::to_owned))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A folder inside it, created if need be, that the owner alone can read.
    pub fn create(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.0.join(name);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        Ok(folder)
    }
}

/// Opens a file of the state folder to read and write. If need be it is created, with its folders,
/// for the owner alone.
pub(super) fn open_private(path: &Path, append: bool) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).append(append).create(true).truncate(false).mode(0o600);
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// Locks a file. If another process holds the lock for longer than `patience`, fails with `WouldBlock`.
pub(super) fn lock_within(file: &File, patience: Duration) -> io::Result<()> {
    let busy = || io::Error::new(io::ErrorKind::WouldBlock, "another process keeps it locked");
    match file.try_lock() {
        Err(TryLockError::WouldBlock) if patience.is_zero() => Err(busy()),
        Err(TryLockError::WouldBlock) => {
            // `flock` has no timeout. A lock that comes too late goes with the thread's copy of the file.
            let (copy, (locked, outcome)) = (file.try_clone()?, mpsc::channel());
            std::thread::Builder::new().spawn(move || {
                let lock = copy.lock();
                drop(copy);
                locked.send(lock)
            })?;
            outcome.recv_timeout(patience).unwrap_or_else(|_| Err(busy()))
        }
        outcome => Ok(outcome?),
    }
}

/// Makes a write past `ulimit -f` an error in this thread. By default it kills the process, and a
/// host would then run the tool.
pub(crate) fn survive_file_size_limit() {
    // It fails only for a signal that does not exist.
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
}

/// Reports a failure that changes no verdict.
pub(crate) fn complain(cause: &str) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "policyc: {}", printable(cause));
}
