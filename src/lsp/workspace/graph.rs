//! The policy files in and around the workspace, and which uses which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::{Buffers, FileId};
use crate::authoring::policy_files;
use crate::compiler::syntax::scan::{Kind, Scanner};
use crate::sys::places::MAIN;

/// A workspace may be a whole home folder.
const MAX_ENTRIES: usize = 100_000;

#[derive(Default)]
pub(crate) struct Graph {
    files: BTreeMap<FileId, Node>,
}

struct Node {
    /// As the client would spell it. `None` for a file that is known only because it is used.
    path: Option<PathBuf>,
    uses: BTreeSet<FileId>,
    lists: BTreeSet<FileId>,
}

/// The policies that `lint` finds in a folder.
pub(super) fn below(folder: &Path) -> Vec<PathBuf> {
    policy_files::nearest_below(folder, MAX_ENTRIES)
}

/// The likely users of a file, be it in a workspace or not: the policies beside it, and each main file above it.
pub(super) fn around(path: &Path) -> Vec<PathBuf> {
    let beside = path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let beside = beside.take(MAX_ENTRIES).map(|entry| entry.path()).filter(|path| is_policy(path));
    beside.chain(path.ancestors().skip(1).map(|folder| folder.join(MAIN)).filter(|main| main.is_file())).collect()
}

pub(crate) fn is_policy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "policy")
}

/// The file that a `use` or a `lines` in `user` names.
pub(crate) fn target_of(user: &FileId, quoted: &str) -> Option<PathBuf> {
    Some(user.path().parent()?.join(serde_json::from_str::<String>(quoted).ok()?))
}

impl Graph {
    /// Adds a policy unless it is known.
    pub(super) fn add(&mut self, path: PathBuf, buffers: &Buffers) {
        let id = FileId::of(&path);
        if !self.files.contains_key(&id) {
            self.update(&id, buffers);
        }
        if let Some(node) = self.files.get_mut(&id) {
            node.path.get_or_insert(path);
        }
    }

    /// Reads a file anew, and all unknown files that it uses.
    pub(super) fn update(&mut self, id: &FileId, buffers: &Buffers) {
        let mut pending = vec![id.clone()];
        while let Some(id) = pending.pop() {
            let path = self.files.remove(&id).and_then(|node| node.path);
            let mut node = Node { path, uses: BTreeSet::new(), lists: BTreeSet::new() };
            let (text, mut previous) = (buffers.text(id.path()).unwrap_or_default(), "");
            for token in Scanner::new(&text, 0).code() {
                let named = match std::mem::replace(&mut previous, token.text) {
                    "use" if token.kind == Kind::String => &mut node.uses,
                    "lines" if token.kind == Kind::String => &mut node.lists,
                    _ => continue,
                };
                named.extend(target_of(&id, token.text).map(|path| FileId::of(&path)));
            }
            pending.extend(node.uses.iter().filter(|used| **used != id && !self.files.contains_key(used)).cloned());
            self.files.insert(id, node);
        }
    }

    /// The files that are policies in their own right, each with its path.
    pub fn policies(&self) -> impl Iterator<Item = (&FileId, &Path)> {
        self.files.iter().filter_map(|(id, node)| Some((id, node.path.as_deref()?)))
    }

    pub fn path(&self, id: &FileId) -> Option<&Path> {
        self.files.get(id)?.path.as_deref()
    }

    pub fn is_list(&self, id: &FileId) -> bool {
        self.files.values().any(|node| node.lists.contains(id))
    }

    /// These files, and all that use them, however indirectly.
    pub fn with_users<'a>(&'a self, ids: impl IntoIterator<Item = &'a FileId>) -> BTreeSet<&'a FileId> {
        let mut users = BTreeMap::<_, Vec<_>>::new();
        for (id, node) in &self.files {
            node.uses.iter().chain(&node.lists).for_each(|used| users.entry(used).or_default().push(id));
        }
        reachable(ids, |id| users.get(id).cloned().unwrap_or_default())
    }

    /// These files, and all that they read.
    pub fn with_inputs<'a>(&'a self, ids: impl IntoIterator<Item = &'a FileId>) -> BTreeSet<&'a FileId> {
        reachable(ids, |id| self.files.get(id).into_iter().flat_map(|it| it.uses.iter().chain(&it.lists)).collect())
    }
}

fn reachable<'a>(
    from: impl IntoIterator<Item = &'a FileId>,
    next: impl Fn(&'a FileId) -> Vec<&'a FileId>,
) -> BTreeSet<&'a FileId> {
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(from));
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(next(id));
        }
    }
    reached
}
