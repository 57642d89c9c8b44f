//! Compiled policies on disk. Only a cache: whatever is in doubt is compiled again.
//!
//! A file's content is the compiled policy, an [`Entry`] and the entry's length. Then come a checksum for
//! each page of that, the content's length, and a checksum of those, seeded with the build of this program.
//! So a stale, torn or foreign file fails one test.
//!
//! Checking every page of a large file would take a hook longer than deciding. So its writer dates it by
//! its checksum, and while no write has changed that date, only the pages that a call needs are checked.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::inputs::Inputs;
use crate::compiler::tree::{Bytes, Compiled};
use crate::sys::account::UserId;
use crate::sys::atomic::{self, Flush, Mode};
use crate::sys::{Stamp, disk, permissions, places};

const WORD: usize = size_of::<u64>();
const MAX_FILE_BYTES: u64 = 256 << 20;
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);
/// Only root can write here, as only root can write the machine's policy.
const MACHINE_CACHE: &str = "/var/cache/policyc";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub inputs: Inputs,
    pub hash: String,
    pub serial: Option<u64>,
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

    /// The place of what the policy is about to become.
    pub fn next(&self) -> Self {
        Self { path: self.path.with_extension("next"), ..*self }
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
        let mut end = [[0; WORD]; 2];
        let checksums_end = (facts.len() as usize).checked_sub(2 * WORD)?;
        disk::read_at(&file, end.as_flattened_mut(), checksums_end as u64).ok()?;
        let [length, checksum] = end.map(u64::from_le_bytes);
        let length = usize::try_from(length).ok()?;
        let mut checksums = vec![0; checksums_end.checked_sub(length)?];
        disk::read_at(&file, &mut checksums, length as u64).ok()?;
        if self.checksum(&checksums) != checksum {
            return None;
        }
        let bytes = Bytes::read(file, length, checksums)?;
        let is_untouched = facts.modified().is_ok_and(|time| Some(time) == dated_by(checksum, time));
        if !is_untouched && !bytes.is_intact() {
            return None;
        }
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
        let length = content.len();
        let checksums = Bytes::checksums(&content);
        let checksum = self.checksum(&checksums);
        content.extend([&checksums[..], &(length as u64).to_le_bytes(), &checksum.to_le_bytes()].concat());

        let folder = self.path.parent().ok_or(io::ErrorKind::NotFound)?;
        let mode = if folder == Path::new(MACHINE_CACHE) {
            permissions::create_shared_folder(folder)?;
            permissions::share_folder(folder)?;
            Mode::Exactly(0o644)
        } else {
            permissions::create_private_folder(folder)?;
            Mode::Private
        };
        // The date must not outlast the content in a power loss.
        let flush = if Bytes::is_paged_at(length) { Flush::Content } else { Flush::Nothing };
        atomic::write(&self.path, &content, atomic::Options { mode, flush, ..atomic::Options::default() })?;
        if let Some(date) = dated_by(checksum, SystemTime::now()).filter(|_| flush == Flush::Content) {
            disk::open(&self.path)?.set_modified(date)?;
        }
        prune(folder)
    }

    fn checksum(&self, page_checksums: &[u8]) -> u64 {
        xxh3_64_with_seed(page_checksums, self.seed)
    }
}

/// The same second, with nanoseconds that come from the checksum.
fn dated_by(checksum: u64, time: SystemTime) -> Option<SystemTime> {
    let seconds = time.duration_since(UNIX_EPOCH).ok()?.as_secs();
    UNIX_EPOCH.checked_add(Duration::new(seconds, (checksum % 1_000_000_000) as u32))
}

fn prune(folder: &Path) -> io::Result<()> {
    for file in fs::read_dir(folder)? {
        let file = file?;
        let facts = file.metadata()?;
        if !facts.is_dir() && facts.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            fs::remove_file(file.path())?;
        }
    }
    Ok(())
}
