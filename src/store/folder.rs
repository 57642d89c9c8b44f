//! The folder that holds all state.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::load::places;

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
