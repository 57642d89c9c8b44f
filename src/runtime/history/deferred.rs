//! Calls that found their session locked and had no reason to wait.
//!
//! Each is left in a file of its own. Whoever locks the session next adds them to its log before
//! anything else, so no total and no later policy misses one.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::cursor::Entry;
use super::events::{decode, encode};
use super::storage::Fault;
use crate::runtime::StateFolder;
use crate::sys::atomic;

const FOLDER: &str = "deferred";
/// Starts the name of each file that is whole, with the version of the format.
const PREFIX: &str = "v1.";

pub(super) fn leave(session: &Path, entry: &Entry) -> io::Result<()> {
    let folder = StateFolder::new(Some(session)).create(FOLDER)?;
    let unique = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
    let name = format!("{PREFIX}{:020}.{unique:016x}", Timestamp::now().as_microsecond());
    atomic::write(&folder.join(name), &encode(entry, 0)?, atomic::Options::default())
}

/// The oldest first.
pub(super) fn waiting(session: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(session.join(FOLDER)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(PREFIX) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

/// `None` if the machine lost power before the file's contents reached the disk.
pub(super) fn read(file: &Path) -> Result<Option<Entry>, Fault> {
    let line = fs::read(file)?;
    if line.iter().all(|&byte| byte == 0) {
        return Ok(None);
    }
    line.strip_suffix(b"\n").and_then(decode).map(Some).ok_or_else(|| Fault::Deferred(file.to_owned()))
}
