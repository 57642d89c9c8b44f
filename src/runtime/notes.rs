//! What one run of a hook leaves for another run that is about the same call.
//!
//! A note is a small file, named by the hash of its key, and is dropped after an hour. If one cannot be
//! kept or is lost, the other run decides the call again.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::StateFolder;
use crate::sys::atomic;
use crate::text::sha256_hex;

/// Its name holds the version of the format.
const FOLDER: &str = "hook-notes-1";
const LIFE: Duration = Duration::from_hours(1);

pub(crate) struct Note {
    state: StateFolder,
    name: String,
}

impl Note {
    pub fn about(state: &StateFolder, key: &Value) -> Self {
        Self { state: state.clone(), name: sha256_hex(key.to_string()) }
    }

    fn path(&self) -> PathBuf {
        self.state.path().join(FOLDER).join(&self.name)
    }

    pub fn read(&self) -> Option<String> {
        std::fs::read_to_string(self.path()).ok()
    }

    /// Of several runs that write at once, only the first has any effect.
    pub fn write_if_new(&self, text: &str) {
        let write = || -> io::Result<()> {
            let folder = self.state.create(FOLDER)?;
            // Now and then, so that most calls list no folder.
            if self.name.starts_with('0') {
                drop_old_notes(&folder);
            }
            atomic::write_new(&self.path(), text.as_bytes())
        };
        drop(write());
    }

    /// Whether it was this run that removed it.
    pub fn remove(&self) -> bool {
        std::fs::remove_file(self.path()).is_ok()
    }
}

fn drop_old_notes(folder: &Path) {
    for note in folder.read_dir().into_iter().flatten().flatten() {
        let age = note.metadata().and_then(|file| file.modified()).map(|time| time.elapsed().unwrap_or_default());
        if age.is_ok_and(|age| age > LIFE) {
            drop(std::fs::remove_file(note.path()));
        }
    }
}
