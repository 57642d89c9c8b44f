//! What the file system says about a file's last change.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use nix::libc;
use nix::sys::stat::{self, FileStat, SFlag};
use serde::{Deserialize, Serialize};

/// File times are this coarse at worst, as on FAT.
const COARSEST: Duration = Duration::from_secs(2);

/// What any change to a file changes. No program can set the status-change time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    device: libc::dev_t,
    inode: libc::ino_t,
    size: libc::off_t,
    changed: (i64, i64),
}

impl Stamp {
    /// Through any link.
    pub fn at(path: &Path) -> Option<Self> {
        Some(Status::at(path)?.stamp)
    }

    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Status::from(stat::fstat(file)?).stamp)
    }

    /// Of the running program, even if its file has been replaced since.
    pub fn of_this_program() -> Option<Self> {
        Self::at("/proc/self/exe".as_ref()).or_else(|| Self::at(&std::env::current_exe().ok()?))
    }

    pub(crate) fn is_same_file(&self, other: &Self) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }

    /// How long the file had been unchanged at least. `None` if its clock is not this machine's.
    pub(crate) fn age(&self, now: SystemTime) -> Option<Duration> {
        let (seconds, nanos) = (self.changed.0.try_into().unwrap_or(0), self.changed.1.try_into().unwrap_or(0));
        let changed = SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanos))?;
        match now.duration_since(changed) {
            Ok(age) if nanos == 0 => Some(age.saturating_sub(COARSEST)),
            Ok(age) => Some(age),
            Err(ahead) => (ahead.duration() < COARSEST).then_some(Duration::ZERO),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Status {
    pub kind: Kind,
    pub stamp: Stamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device.
    Stream,
}

impl Status {
    /// Through any link.
    pub fn at(path: &Path) -> Option<Self> {
        stat::stat(path).ok().map(Self::from)
    }

    /// Of the link itself, if the last name is one.
    pub fn of_name(path: &Path) -> Option<Self> {
        stat::lstat(path).ok().map(Self::from)
    }
}

impl From<FileStat> for Status {
    #[allow(clippy::useless_conversion, reason = "the types differ between systems")]
    fn from(file: FileStat) -> Self {
        let kind = match SFlag::from_bits_truncate(file.st_mode) & SFlag::S_IFMT {
            SFlag::S_IFREG => Kind::File,
            SFlag::S_IFDIR => Kind::Folder,
            SFlag::S_IFLNK => Kind::Link,
            _ => Kind::Stream,
        };
        let changed = (file.st_ctime.into(), file.st_ctime_nsec.into());
        Self { kind, stamp: Stamp { device: file.st_dev, inode: file.st_ino, size: file.st_size, changed } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_allows_for_coarse_times_and_other_clocks() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_millis(100_500);
        let age = |changed| Stamp { device: 0, inode: 0, size: 0, changed }.age(now).map(|age| age.as_millis());
        assert_eq!(age((100, 400_000_000)), Some(100));
        assert_eq!([age((99, 0)), age((97, 0))], [Some(0), Some(1500)]);
        assert_eq!([age((101, 1)), age((200, 1))], [Some(0), None]);
    }
}
