//! The open buffers, the policies that bear on them, and what is found in those.
//!
//! An open file is checked together with the policies that use it and all that these use, just as `lint` checks a
//! folder. Such policies form a [`Group`], and an edit has only its own group checked again.

mod buffers;
mod findings;
mod graph;
pub(super) mod packs;
mod places;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_types::{TextDocumentContentChangeEvent, Uri};

pub(super) use buffers::{Buffers, Document, FileId};
pub(super) use findings::{Finding, check};
pub(super) use graph::{Graph, is_policy, target_of};
pub(super) use places::{Places, file_of};

use crate::authoring::workspace::Member;

/// Never given twice, so it also tells one state of the files from the next.
pub(super) type GroupId = u64;

pub(super) struct Group {
    pub id: GroupId,
    /// Of the policies.
    pub paths: Vec<PathBuf>,
    /// Every file that they read, or would if it existed.
    pub inputs: BTreeSet<FileId>,
    /// One for each path.
    pub members: Vec<Member>,
    pub findings: Vec<Finding>,
    /// The findings are all that `lint` has.
    pub is_proved: bool,
}

#[derive(Default)]
pub(super) struct Workspace {
    pub buffers: Buffers,
    pub graph: Graph,
    pub groups: Vec<Group>,
    folders: Vec<PathBuf>,
    /// The policies below the folders. `None` until they are looked for.
    listed: Option<Vec<PathBuf>>,
    /// The buffers that have changed since the last refresh.
    changed: BTreeSet<FileId>,
    /// Any file on the disk may have changed.
    doubts_disk: bool,
    /// A buffer has come or gone.
    has_other_buffers: bool,
    last_group: GroupId,
}

impl Workspace {
    pub fn change_folders(&mut self, added: Vec<PathBuf>, removed: &[PathBuf]) {
        self.folders.retain(|folder| !removed.contains(folder) && !added.contains(folder));
        self.folders.extend(added);
        self.doubt_disk(true);
    }

    pub fn open(&mut self, uri: Uri, version: i32, text: &str) {
        let folder =
            self.folders.first().cloned().or_else(|| std::env::current_dir().ok()).unwrap_or_else(|| "/".into());
        self.changed.insert(self.buffers.open(uri, version, text, &folder).id.clone());
        self.has_other_buffers = true;
    }

    pub fn change(&mut self, uri: &str, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        self.changed.extend(self.buffers.change(uri, version, changes));
    }

    pub fn close(&mut self, uri: &str) {
        self.changed.extend(self.buffers.close(uri));
        self.has_other_buffers = true;
    }

    /// `may_have_others` if files may have come or gone.
    pub fn doubt_disk(&mut self, may_have_others: bool) {
        self.doubts_disk = true;
        self.listed.take_if(|_| may_have_others);
    }

    /// Whether a change at this path, which may be a folder's, can bear on a policy.
    pub fn depends_on(&self, path: &Path) -> bool {
        let id = FileId::of(path);
        let mut inputs = self.groups.iter().flat_map(|group| &group.inputs);
        is_policy(path) || inputs.any(|input| input.path().starts_with(id.path()))
    }

    pub fn group_of(&self, id: &FileId) -> Option<&Group> {
        self.groups.iter().find(|group| group.inputs.contains(id))
    }

    /// Checks what has changed, without the proofs. `None` if nothing has, and otherwise the new groups.
    pub fn refresh(&mut self) -> Option<Vec<GroupId>> {
        let changed = std::mem::take(&mut self.changed);
        let doubts_disk = std::mem::take(&mut self.doubts_disk);
        if std::mem::take(&mut self.has_other_buffers) || doubts_disk {
            self.survey();
        } else if changed.is_empty() {
            return None;
        } else {
            changed.iter().for_each(|id| self.graph.update(id, &self.buffers));
        }
        let (mut old, mut new) = (std::mem::take(&mut self.groups), Vec::new());
        for inputs in self.partition() {
            let paths: Vec<_> = inputs.iter().filter_map(|id| self.policy_path(id)).collect();
            let is_same = |group: &Group| {
                group.paths == paths
                    && group.inputs == inputs
                    && inputs.is_disjoint(&changed)
                    && !(doubts_disk && self.differs_from_disk(group))
            };
            let group = old.iter().position(is_same).map(|at| old.swap_remove(at)).unwrap_or_else(|| {
                let (members, findings) = check(&paths, &self.buffers, None);
                let is_proved = members.iter().all(|member| member.compilation.policy.is_none());
                self.last_group += 1;
                new.push(self.last_group);
                Group { id: self.last_group, paths, inputs, members, findings, is_proved }
            });
            self.groups.push(group);
        }
        Some(new)
    }

    fn survey(&mut self) {
        let listed = self.listed.get_or_insert_with(|| self.folders.iter().flat_map(|it| graph::below(it)).collect());
        let open = || self.buffers.all().map(|document| document.path.clone());
        let by_folder: BTreeMap<_, _> = open().map(|path| (path.parent().map(Path::to_owned), path)).collect();
        let around = by_folder.values().filter(|path| packs::at(path).is_none()).flat_map(|path| graph::around(path));
        self.graph = Graph::default();
        for path in open().chain(listed.iter().filter(|path| path.exists()).cloned()).chain(around) {
            self.graph.add(path, &self.buffers);
        }
    }

    fn policy_path(&self, id: &FileId) -> Option<PathBuf> {
        self.graph.path(id).filter(|path| is_policy(path) || !self.graph.is_list(id)).map(Path::to_owned)
    }

    /// So that saving a file does not start its proofs over.
    fn differs_from_disk(&self, group: &Group) -> bool {
        let sources = group.members.iter().flat_map(|member| &member.compilation.sources);
        let texts: BTreeMap<_, _> = sources.map(|source| (file_of(source), &source.text)).collect();
        group.inputs.iter().any(|id| self.buffers.text(id.path()).as_ref() != texts.get(id).copied())
    }

    /// The inputs of each group. No file is in two.
    fn partition(&self) -> Vec<BTreeSet<FileId>> {
        let mut parts = Vec::<BTreeSet<FileId>>::new();
        for document in self.buffers.all() {
            let inputs = self.graph.with_inputs(self.graph.with_users([&document.id]));
            let mut part: BTreeSet<_> = inputs.into_iter().cloned().collect();
            let overlapping: Vec<_> = parts.extract_if(.., |other| !other.is_disjoint(&part)).collect();
            part.extend(overlapping.into_iter().flatten());
            parts.push(part);
        }
        parts
    }
}
