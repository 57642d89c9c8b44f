//! Tells whether the files that a policy was compiled from are still the same.

use std::cell::RefCell;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::{Disk, Files};

/// File times are this coarse at worst, so a younger file can change again and keep its times.
const SETTLING_SECONDS: i64 = 3;

/// Every answer that the file system gave a compilation.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Inputs(Vec<Input>);

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Input {
    /// `hash` is `None` if the file could not be read.
    Read {
        path: PathBuf,
        hash: Option<u128>,
        stamp: Option<Stamp>,
    },
    Canonical {
        path: PathBuf,
        real: Option<PathBuf>,
    },
    /// A pipe, which cannot be read again.
    Stream,
}

/// What any change to a file changes. No program can set the status-change time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self { device: file.dev(), inode: file.ino(), size: file.size(), changed: (file.ctime(), file.ctime_nsec()) }
    }

    fn if_settled(self) -> Option<Self> {
        (jiff::Timestamp::now().as_second() - self.changed.0 >= SETTLING_SECONDS).then_some(self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Freshness {
    Same,
    /// The same text, and worth storing again, since from now on the stamp alone can tell.
    Restamped,
    Changed,
}

impl Inputs {
    pub fn check(&mut self) -> Freshness {
        self.0.iter_mut().map(Input::check).max().unwrap_or(Freshness::Same)
    }

    pub fn can_be_checked(&self) -> bool {
        !self.0.iter().any(|input| matches!(input, Input::Stream))
    }
}

impl Input {
    fn check(&mut self) -> Freshness {
        match self {
            Self::Stream => Freshness::Same,
            Self::Canonical { path, real } if Disk.canonical(path).ok() == *real => Freshness::Same,
            Self::Canonical { .. } => Freshness::Changed,
            Self::Read { path, hash, stamp } => {
                let now = path.metadata().ok().map(|file| Stamp::of(&file));
                if now.is_some() && now == *stamp {
                    return Freshness::Same;
                }
                *stamp = now.and_then(Stamp::if_settled).filter(|_| hash.is_some());
                match (Disk.read(path).ok().map(|bytes| xxh3_128(&bytes)) == *hash, stamp) {
                    (true, Some(_)) => Freshness::Restamped,
                    (true, None) => Freshness::Same,
                    (false, _) => Freshness::Changed,
                }
            }
        }
    }
}

/// The disk, with a record of what it answered.
#[derive(Default)]
pub(super) struct Recorder(RefCell<Inputs>);

impl Recorder {
    pub fn into_inputs(self) -> Inputs {
        self.0.into_inner()
    }
}

impl Files for Recorder {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Stamped first: a change during the read then shows at the next check.
        let file = path.metadata().ok();
        let bytes = Disk.read(path);
        let hash = bytes.as_deref().ok().map(xxh3_128);
        self.0.borrow_mut().0.push(match file {
            Some(file) if !file.is_file() && !file.is_dir() => Input::Stream,
            _ => {
                let stamp = file.and_then(|file| Stamp::of(&file).if_settled()).filter(|_| hash.is_some());
                Input::Read { path: path.to_owned(), hash, stamp }
            }
        });
        bytes
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        let real = Disk.canonical(path);
        self.0.borrow_mut().0.push(Input::Canonical { path: path.to_owned(), real: real.as_ref().ok().cloned() });
        real
    }
}
