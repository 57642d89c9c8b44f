//! `lint --fix`: makes the edits that have one sure reading.
//!
//! One fix often uncovers the next, since the lints run only once a policy compiles. So the files are edited in memory,
//! round after round, and each is written once at the end.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::analysis::lints::{Cost, Settings};
use super::policy_files;
use super::workspace::{self, Member};
use crate::compiler::diag::{Diagnostic, Edit, Locator};
use crate::compiler::{Files, packs};
use crate::runtime::layers::Request;
use crate::sys::Disk;
use crate::text::suggest::quoted;
use crate::text::{decode, encoded_like};

/// A round makes a few hundred fixes.
const MAX_ROUNDS: usize = 100;

/// A fix that has been made.
pub(crate) struct Fixed {
    /// `file:line`.
    pub place: String,
    pub code: &'static str,
    pub change: String,
}

/// The files as they were first read, with the edits so far.
pub(crate) struct Drafts<'a> {
    /// The disk, or an editor's buffers.
    files: &'a dyn Files,
    drafts: RefCell<BTreeMap<PathBuf, Draft>>,
}

#[derive(Clone)]
struct Draft {
    original: Vec<u8>,
    edited: Option<String>,
}

impl Files for Drafts<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (mut drafts, real) = (self.drafts.borrow_mut(), self.identity(path));
        if let Some(Draft { original, edited }) = drafts.get(&real) {
            return Ok(edited.as_deref().map_or_else(|| original.clone(), |text| encoded_like(original, text)));
        }
        let original = self.files.read(path)?;
        drafts.insert(real, Draft { original: original.clone(), edited: None });
        Ok(original)
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        self.files.canonical(path)
    }
}

/// For each file, the edits of one round by where they start.
type Round = BTreeMap<PathBuf, BTreeMap<u32, Edit>>;

impl<'a> Drafts<'a> {
    pub fn over(files: &'a dyn Files) -> Self {
        Self { files, drafts: RefCell::default() }
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.files.canonical(path).unwrap_or_else(|_| path.to_owned())
    }

    /// Edits the drafts until no sure fix is left.
    pub fn fix(&self, requests: &[Request<'_>], settings: &Settings<'_>) -> Vec<Fixed> {
        let settings = Settings { only: Some(Cost::Cheap), ..*settings };
        let check = || workspace::check(requests, Some(self), &settings);
        let (mut members, mut all) = (check(), Vec::new());
        for _ in 0..MAX_ROUNDS {
            let (round, fixed) = self.choose(&members);
            if fixed.is_empty() {
                break;
            }
            let before = self.drafts.borrow().clone();
            self.apply(round);
            let next = check();
            // A policy that does not load blocks every call.
            let is_whole = |member: &Member| member.compilation.policy.is_some();
            if members.iter().zip(&next).any(|(old, new)| is_whole(old) && !is_whole(new)) {
                self.drafts.replace(before);
                break;
            }
            all.extend(fixed);
            members = next;
        }
        all
    }

    /// The sure fixes that do not touch one another. The others come up again in the next round.
    fn choose(&self, members: &[Member]) -> (Round, Vec<Fixed>) {
        let (mut round, mut fixed) = (Round::new(), Vec::new());
        for Member { compilation, .. } in members {
            let locator = Locator::new(&compilation.sources);
            let mut paths = BTreeMap::new();
            for diagnostic in compilation.diagnostics.iter().filter(|it| it.is_fix_sure) {
                let Some(span) = diagnostic.fix.first().map(|edit| edit.span) else { continue };
                let path = paths.entry(span.source).or_insert_with(|| {
                    let source = locator.source(span.source).filter(|source| packs::find(&source.name).is_none())?;
                    let path = self.identity(Path::new(&source.name));
                    // A pipe cannot be written back, and the places in a list are those of a text with other line ends.
                    ((path.is_file() || !path.exists()) && self.text(&path)? == source.text).then_some(path)
                });
                let Some(edits) = path.clone().map(|path| round.entry(path).or_default()) else { continue };
                let is_free = |edit: &Edit| {
                    let last = edits.range(..=edit.span.end).next_back();
                    edit.span.source == span.source && last.is_none_or(|(_, other)| other.span.end < edit.span.start)
                };
                if diagnostic.fix.iter().all(is_free) {
                    edits.extend(diagnostic.fix.iter().map(|edit| (edit.span.start, edit.clone())));
                    let place = format!("{}:{}", locator.name(span), locator.line(span));
                    fixed.push(Fixed { place, code: diagnostic.code, change: change(diagnostic, &locator) });
                }
            }
        }
        (round, fixed)
    }

    /// With the edits so far. The path has every link followed.
    pub fn text(&self, path: &Path) -> Option<String> {
        let drafts = self.drafts.borrow();
        let draft = drafts.get(path)?;
        draft.edited.clone().or_else(|| decode(&draft.original).ok().map(String::from))
    }

    fn apply(&self, round: Round) {
        for (path, edits) in round {
            let Some(old) = self.text(&path) else { continue };
            let (mut text, mut start) = (String::with_capacity(old.len()), 0);
            for edit in edits.values() {
                text.extend([old.get(start..edit.span.range().start).unwrap_or_default(), &edit.text]);
                start = edit.span.range().end;
            }
            text.push_str(old.get(start..).unwrap_or_default());
            self.drafts.borrow_mut().entry(path).and_modify(|draft| draft.edited = Some(text));
        }
    }

    /// Replaces each edited file in one step. None is written if one is read-only, or has been changed meanwhile.
    pub fn save(&self) -> Result<(), policy_files::Error> {
        let drafts = self.drafts.borrow();
        let edited = || drafts.iter().filter_map(|(path, draft)| Some((path, &draft.original, draft.edited.as_ref()?)));
        for (path, original, _) in edited() {
            let cause = if Disk.read(path).ok().as_ref() != Some(original) {
                "it has changed since it was read"
            } else if path.metadata().is_ok_and(|it| it.permissions().readonly()) {
                "it is read-only"
            } else {
                continue;
            };
            return Err(policy_files::Error::Write { path: path.clone(), cause: io::Error::other(cause) });
        }
        edited().try_for_each(|(path, original, text)| policy_files::replace(path, encoded_like(original, text)))
    }
}

fn change(diagnostic: &Diagnostic, locator: &Locator<'_>) -> String {
    let each = diagnostic.fix.iter().map(|edit| match (locator.text(edit.span).trim(), edit.text.trim()) {
        (old, "") => format!("removed {}", quoted(old)),
        (old, new) => format!("{} is now {}", quoted(old), quoted(new)),
    });
    each.collect::<Vec<_>>().join(", ")
}
