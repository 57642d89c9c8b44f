//! The calls that `seen`, `count` and `sum` look back on, in memory or on disk.
//!
//! Each session has a ledger: a log of its calls, and an index that can be thrown away. A query
//! that the index does not know yet is worked out from the log, once. `across fleet` reads a ledger
//! that all sessions share, or a server.

mod disk;
mod events;
mod keys;
mod ledger;
mod medium;
mod queries;
mod standing;
#[cfg(test)]
mod tests;
mod totals;
mod visit;

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use ledger::Ledger;
use medium::{Fault, Medium};
pub(crate) use queries::{Share, Splitter, Watched};
use visit::Book;
pub(crate) use visit::{Recorded, Visit};

use super::fleet::{Server, Settings};
use super::{StateFolder, complain};
use crate::eval::Scene;
use crate::load::Layer;

/// Calls are kept for this long, or for the longest window in force if that is longer.
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);
/// Beyond this, history that was in memory moves to a temporary folder.
const MAX_MEMORY_BYTES: usize = 128 << 20;
const FLEET: &str = "fleet";

pub(crate) struct Store {
    /// `None` in memory.
    folder: Option<PathBuf>,
    memory: Memory,
    memory_limit: usize,
    /// Keeps a temporary `folder` from being removed.
    scratch: Option<TempDir>,
    uses_server: bool,
    server: Option<Server>,
    split: Splitter,
    /// The layers of the last call, and their queries.
    layers: Vec<Arc<Layer>>,
    queries: Vec<Watched>,
}

#[derive(Default)]
struct Memory {
    sessions: HashMap<u128, [Vec<u8>; 3]>,
    fleet: [Vec<u8>; 3],
    /// The last session visited, and the size of all others.
    last: u128,
    other_bytes: usize,
}

/// Whether a layer's rules look at earlier calls.
pub(crate) fn is_used_by(layer: &Layer) -> bool {
    layer.loaded.as_ref().is_ok_and(|it| it.policy.summary.uses_chance || !it.policy.summary.queries.is_empty())
}

impl Store {
    pub fn in_memory(split: Splitter) -> Self {
        Self {
            folder: None,
            memory: Memory::default(),
            memory_limit: MAX_MEMORY_BYTES,
            scratch: None,
            uses_server: false,
            server: None,
            split,
            layers: Vec::new(),
            queries: Vec::new(),
        }
    }

    /// Touches nothing until it is visited. Only this kind of store uses a fleet's server.
    pub fn on_disk(state: &StateFolder, split: Splitter) -> Self {
        Self { folder: Some(state.path().join(disk::FOLDER)), uses_server: true, ..Self::in_memory(split) }
    }

    /// Moves to a temporary folder as soon as it takes more memory than this.
    pub fn within(self, memory_limit: usize) -> Self {
        Self { memory_limit, ..self }
    }

    /// Locks the call's history until the visit is dropped.
    pub fn visit(&mut self, layers: &[Arc<Layer>], scene: &Scene<'_>) -> Result<Visit<'_>, String> {
        if !self.layers.iter().map(Arc::as_ptr).eq(layers.iter().map(Arc::as_ptr)) {
            (self.layers, self.queries) = (layers.to_vec(), Watched::all(layers));
        }
        let (fleet_queries, own_queries): (Vec<_>, Vec<_>) = self.queries.iter().partition(|it| it.query.across_fleet);
        let settings = (self.uses_server && !fleet_queries.is_empty()).then(Settings::find).flatten();
        self.server = settings.map(|settings| Server::reuse(self.server.take(), settings));
        let has_local_fleet = !fleet_queries.is_empty() && self.server.is_none();

        let name = standing::digest(Sha256::new_with_prefix(scene.call.session.as_deref().unwrap_or_default()));
        if self.folder.is_none() && self.memory.weigh(name) > self.memory_limit {
            let scratch = self.memory.spill().map_err(|error| {
                format!("history has outgrown its memory, and cannot be moved to a temporary folder: {error}")
            })?;
            (self.folder, self.memory) = (Some(scratch.path().to_owned()), Memory::default());
            self.scratch = Some(scratch);
        }
        let (split, now) = (self.split, scene.now.as_microsecond());
        let (session, fleet) = match &self.folder {
            None => {
                let [session, fleet] = self.memory.media(name);
                let book = |media, queries| Book::new(Ledger::open(media, queries, split, now), None, scene);
                (book(session, own_queries)?, has_local_fleet.then(|| book(fleet, fleet_queries)).transpose()?)
            }
            Some(history) => {
                let longest = self.queries.iter().filter_map(|it| it.query.within_seconds).max().unwrap_or(0);
                let kept_for = KEPT_FOR.max(Duration::from_secs(longest));
                let open = |folder: &PathBuf, queries| Ledger::open(disk::open(folder)?, queries, split, now);
                let folder = history.join(folder_name(name));
                let ledger = open(&folder, own_queries);
                if ledger.as_ref().is_ok_and(|it| it.calls() == 0)
                    && let Err(error) = disk::prune(history, kept_for)
                {
                    complain(&format!("old sessions in {} cannot be pruned: {error}", history.display()));
                }
                let session = Book::new(ledger, Some(folder), scene)?;
                let fleet = has_local_fleet.then(|| {
                    let folder = history.join(FLEET);
                    let kept_for = i64::try_from(kept_for.as_micros()).unwrap_or(i64::MAX);
                    // A call dated in the future must not age the others.
                    let now = now.min(Timestamp::now().as_microsecond());
                    let ledger = open(&folder, fleet_queries.clone()).and_then(|mut ledger| {
                        if !disk::compact(&mut ledger, &folder, now, kept_for)? {
                            return Ok(ledger);
                        }
                        drop(ledger);
                        open(&folder, fleet_queries)
                    });
                    Book::new(ledger, Some(folder), scene)
                });
                (session, fleet.transpose()?)
            }
        };
        Visit::new(session, fleet, self.server.as_mut(), &self.queries, now)
    }
}

impl Memory {
    /// The size of all sessions, kept up to date without adding them all up. `next` is about to change.
    fn weigh(&mut self, next: u128) -> usize {
        let size = |parts: &[Vec<u8>; 3]| parts.iter().map(Vec::capacity).sum::<usize>();
        let size_of = |name| self.sessions.get(&name).map_or(0, size);
        let all = self.other_bytes + size_of(self.last);
        (self.other_bytes, self.last) = (all - size_of(next), next);
        all + size(&self.fleet)
    }

    /// The session's and the fleet's.
    fn media(&mut self, name: u128) -> [[Medium<'_>; 3]; 2] {
        [self.sessions.entry(name).or_default(), &mut self.fleet].map(|parts| parts.each_mut().map(Medium::memory))
    }

    /// Copies it all to a new temporary folder.
    fn spill(&self) -> io::Result<TempDir> {
        let scratch =
            tempfile::Builder::new().prefix("policyc-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        let sessions = self.sessions.iter().map(|(name, parts)| (folder_name(*name), parts));
        for (name, parts) in sessions.chain([(FLEET.to_owned(), &self.fleet)]) {
            let mut media = disk::open(&scratch.path().join(name))?;
            media.iter_mut().zip(parts).try_for_each(|(medium, bytes)| medium.write(0, bytes))?;
        }
        Ok(scratch)
    }
}

fn folder_name(session: u128) -> String {
    format!("{session:032x}")
}

impl Fault {
    fn message(&self, folder: Option<&PathBuf>) -> String {
        let folder = folder.map_or("memory".into(), |folder| folder.to_string_lossy());
        let damaged = |detail: &str| {
            format!(
                "the history in {folder} is damaged ({detail}), so its totals are unknown; to reset it, a person \
                 must delete that folder"
            )
        };
        match self {
            Self::Io(error) => format!("the call cannot be recorded in {folder}: {error}"),
            Self::Index => damaged("its index cannot be built"),
            Self::Damage(byte) => damaged(&format!("at byte {byte} of `calls`")),
            Self::Version(version) => format!(
                "the history in {folder} has version {version}, which this policyc cannot read; upgrade policyc, or \
                 delete that folder to reset it"
            ),
        }
    }
}

/// Reads bytes as a log, an index and a head, divided by 0xFF bytes, and decides a call on them.
#[cfg(any(test, feature = "fuzzing"))]
pub(super) fn fuzz(bytes: &[u8]) {
    use crate::engine::{Sealed, split};
    use crate::eval::History;
    use crate::load::{LayerKind, Layers, Origin};

    const POLICY: &str = r#"when count(program == "a" and succeeded within 1m) > 1
        or sum(args.n where tool == "b" since writes) > 2 then block"#;
    thread_local! {
        static LAYERS: Vec<Arc<Layer>> = {
            let origin = Origin::Text { name: "fuzz.policy".into(), text: POLICY.into() };
            let policy = crate::load::compile(&origin, &crate::load::Disk, crate::load::Trust::Full).policy;
            let loaded = policy.map(|policy| crate::load::Loaded::new(&policy, &[]).map(Arc::new));
            Layers::fixed(loaded.map(|loaded| (LayerKind::Chosen, loaded))).in_force("/")
        };
    }
    let layers = LAYERS.with(Vec::clone);
    let mut parts = bytes.splitn(3, |&byte| byte == 0xFF).map(<[u8]>::to_vec);
    let [log, index, head] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let sealed_head = medium::checksummed(&head);
    let call = crate::Call::terminal("a").id("1");
    let Ok(scene) = Scene::new(&call, &Sealed, 0) else { return };
    let queries = Watched::all(&layers);
    for mut parts in [[events::framed(&log), index.clone(), sealed_head], [log, index, head]] {
        let ledger = Ledger::open(parts.each_mut().map(Medium::memory), queries.iter().collect(), split, 0);
        let Ok(mut visit) = Book::new(ledger, None, &scene).and_then(|it| Visit::new(it, None, None, &queries, 0))
        else {
            continue;
        };
        for loaded in layers.iter().filter_map(|layer| layer.loaded.as_ref().ok()) {
            loaded.policy.summary.queries.iter().for_each(|query| drop(visit.earlier(&loaded.policy, query)));
        }
        drop(visit.record(crate::Verdict::Allow, &super::Snapshot::default(), &Watched::unknown_share));
    }
}
