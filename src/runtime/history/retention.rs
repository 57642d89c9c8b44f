//! How long calls stay on disk: as long as any policy that uses the state folder may need them.
//!
//! A policy with a long window leaves an empty file, `windows/SECONDS`, and keeps it fresh. Once that
//! file is older than its window, all calls that the policy has seen are too.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::sys::permissions::open_private;

/// A later policy may ask for calls, so they are kept this long whatever the windows.
pub(super) const LEAST: Duration = Duration::from_secs(30 * 86_400);
/// For a ledger that release 0.1.0 has written to, which announces no windows: more than a year.
pub(super) const UNANNOUNCED: Duration = Duration::from_secs(400 * 86_400);
const FOLDER: &str = "windows";
const REFRESHED_EVERY: Duration = Duration::from_secs(3600);

/// Says that a policy with this window is in use.
pub(super) fn announce(history: &Path, window: Duration) -> io::Result<()> {
    if window <= LEAST {
        return Ok(());
    }
    let path = history.join(FOLDER).join(window.as_secs().to_string());
    if fs::metadata(&path).is_ok_and(|file| age(&file).is_some_and(|age| age < REFRESHED_EVERY)) {
        return Ok(());
    }
    open_private(&path, false)?.set_modified(SystemTime::now())
}

/// The longest of all announced windows that still matter, and at least [`LEAST`].
pub(super) fn announced(history: &Path) -> io::Result<Duration> {
    let files = match fs::read_dir(history.join(FOLDER)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(LEAST),
        files => files?,
    };
    let mut longest = LEAST;
    for file in files {
        let file = file?;
        let Some(window) = file.file_name().to_str().and_then(|it| it.parse().ok()).map(Duration::from_secs) else {
            continue;
        };
        if age(&file.metadata()?).is_none_or(|age| age <= window.saturating_add(REFRESHED_EVERY)) {
            longest = longest.max(window);
        }
    }
    Ok(longest)
}

/// `None` if the file is dated in the future.
pub(super) fn age(file: &fs::Metadata) -> Option<Duration> {
    file.modified().ok()?.elapsed().ok()
}
