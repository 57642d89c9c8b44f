//! The folder that holds all state.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::sys::{permissions, places};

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
        permissions::create_private_folder(&folder)?;
        Ok(folder)
    }
}
