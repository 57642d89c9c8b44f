//! Compiled policies on disk. Only a cache: whatever is in doubt is compiled again.
//!
//! A file is the compiled policy, an [`Entry`], the entry's length, and a checksum of all that,
//! seeded with the build of this program. So a stale, torn or foreign file fails one test.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::unistd::Uid;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::inputs::Inputs;
use crate::compiler::tree::{Bytes, Compiled};
use crate::sys::stamp::Stamp;
use crate::sys::{disk, places};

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
    owner: Uid,
    seed: u64,
}

impl Slot {
    /// `key` holds all that the compiled form depends on, but for the files.
    pub fn new(key: &str, is_machines: bool) -> Option<Self> {
        let (folder, owner) =
            if is_machines { (MACHINE_CACHE.into(), Uid::from_raw(0)) } else { (places::cache(), Uid::effective()) };
        let program = Stamp::at("/proc/self/exe".as_ref()).or_else(|| Stamp::at(&std::env::current_exe().ok()?))?;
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
        let others_can_write = facts.uid() != self.owner.as_raw() || facts.mode() & 0o022 != 0;
        if others_can_write || !facts.is_file() || facts.len() > MAX_FILE_BYTES {
            return None;
        }
        let mut checksum = [0; size_of::<u64>()];
        let length = (facts.len() as usize).checked_sub(checksum.len())?;
        file.read_exact_at(&mut checksum, length as u64).ok()?;
        let bytes = Bytes::read(file, length).filter(|bytes| bytes.checksum(self.seed).to_le_bytes() == checksum)?;
        let place = bytes.record_before(length)?;
        let entry = postcard::from_bytes(&bytes.get(place.clone())?).ok()?;
        Some((Compiled::from_bytes(bytes, place.start)?, entry))
    }

    /// A cache that cannot be written only costs time, so failures are not reported.
    pub fn write(&self, policy: &Compiled, entry: &Entry) {
        if self.owner == Uid::effective() && entry.inputs.can_be_read_again() {
            let _ = self.try_write(policy, entry);
        }
    }

    fn try_write(&self, policy: &Compiled, entry: &Entry) -> io::Result<()> {
        let entry = postcard::to_stdvec(entry).map_err(io::Error::other)?;
        let mut content = policy.to_bytes().ok_or(io::ErrorKind::InvalidData)?;
        content.extend(entry.iter().chain(&(entry.len() as u32).to_le_bytes()));

        let folder = self.path.parent().ok_or(io::ErrorKind::NotFound)?;
        let is_shared = folder == Path::new(MACHINE_CACHE);
        DirBuilder::new().recursive(true).mode(if is_shared { 0o755 } else { 0o700 }).create(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&content)?;
        file.write_all(&Bytes::Whole(content).checksum(self.seed).to_le_bytes())?;
        if is_shared {
            file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        }
        file.persist(&self.path)?;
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
