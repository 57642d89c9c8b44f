//! Compiled policies on disk. Only a cache: whatever is in doubt is compiled again.
//!
//! A file is the compiled policy, an [`Entry`], the entry's length, and a checksum of all that,
//! seeded with the build of this program. So a stale, torn or foreign file fails one test.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::inputs::Inputs;
use crate::compiler::tree::{Bytes, Compiled};
use crate::sys::account::UserId;
use crate::sys::atomic::{self, Mode};
use crate::sys::{Stamp, disk, permissions, places};

const MAX_FILE_BYTES: u64 = 256 << 20;
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);
/// Only root can write here, as only root can write the machine's policy.
const MACHINE_CACHE: &str = "/var/cache/policyc";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub inputs: Inputs,
    pub hash: String,
}

/// The place of one policy in a cache.
pub(super) struct Slot {
    path: PathBuf,
    owner: UserId,
    seed: u64,
}

impl Slot {
    /// `key` holds all that the compiled form depends on, but for the files.
    pub fn new(key: &str, is_machines: bool) -> Option<Self> {
        let (folder, owner) =
            if is_machines { (MACHINE_CACHE.into(), UserId::ROOT) } else { (places::cache(), UserId::current()) };
        let program = Stamp::of_this_program()?;
        let build = postcard::to_stdvec(&(env!("CARGO_PKG_VERSION"), program, key)).ok()?;
        let path = folder.join(format!("{:016x}", xxh3_64(key.as_bytes())));
        Some(Self { path, owner, seed: xxh3_64(&build) })
    }

    /// Whether the policy has been compiled before, by any build.
    pub fn is_filled(&self) -> bool {
        self.path.exists()
    }

    pub fn clear(&self) {
        let _ = fs::remove_file(&self.path);
    }

    pub fn read(&self) -> Option<(Compiled, Entry)> {
        let file = disk::open(&self.path).ok()?;
        let facts = file.metadata().ok()?;
        if !permissions::is_writable_only_by(&facts, self.owner) || !facts.is_file() || facts.len() > MAX_FILE_BYTES {
            return None;
        }
        let mut checksum = [0; size_of::<u64>()];
        let length = (facts.len() as usize).checked_sub(checksum.len())?;
        disk::read_at(&file, &mut checksum, length as u64).ok()?;
        let bytes = Bytes::read(file, length).filter(|bytes| bytes.checksum(self.seed).to_le_bytes() == checksum)?;
        let place = bytes.record_before(length)?;
        let entry = postcard::from_bytes(&bytes.get(place.clone())?).ok()?;
        Some((Compiled::from_bytes(bytes, place.start)?, entry))
    }

    /// A cache that cannot be written only costs time, so failures are not reported.
    pub fn write(&self, policy: &Compiled, entry: &Entry) {
        if self.owner == UserId::current() && entry.inputs.can_be_read_again() {
            let _ = self.try_write(policy, entry);
        }
    }

    fn try_write(&self, policy: &Compiled, entry: &Entry) -> io::Result<()> {
        let entry = postcard::to_stdvec(entry).map_err(io::Error::other)?;
        let mut content = policy.to_bytes().ok_or(io::ErrorKind::InvalidData)?;
        content.extend(entry.iter().chain(&(entry.len() as u32).to_le_bytes()));
        content.extend(Bytes::checksum_of(&content, self.seed).to_le_bytes());

        let folder = self.path.parent().ok_or(io::ErrorKind::NotFound)?;
        let mode = if folder == Path::new(MACHINE_CACHE) {
            permissions::create_shared_folder(folder)?;
            Mode::Exactly(0o644)
        } else {
            permissions::create_private_folder(folder)?;
            Mode::Private
        };
        atomic::write(&self.path, &content, atomic::Options { mode, ..atomic::Options::default() })?;
        prune(folder)
    }
}

fn prune(folder: &Path) -> io::Result<()> {
    for file in fs::read_dir(folder)? {
        let file = file?;
        if file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            fs::remove_file(file.path())?;
        }
    }
    Ok(())
}
