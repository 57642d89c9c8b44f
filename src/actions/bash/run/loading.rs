//! The text of a file of code. What the call itself wrote comes before what is on the disk.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Interpreter;
use super::redirects::is_stdin;
use crate::actions::bash::limits::Limit;
use crate::actions::bash::stream::{Certainty, Stream, has_foreign_source};
use crate::actions::process::Script;
use crate::model::symbolic::{UNKNOWN_TEXT, symbolic};
use crate::model::{FileText, Listing, Path, SymbolicStr};

const MAX_FILES: usize = 32;
/// Most paths that are tried, as for a module or the nearest manifest, hold no file.
const MAX_PATHS: usize = 512;
const MISSING: &str = "there is no such file yet";

impl Interpreter<'_> {
    /// What is on the disk at an absolute path.
    pub(super) fn on_disk(&mut self, path: &SymbolicStr) -> Result<FileText, Limit> {
        let (Some(files), Some(path), false) = (self.start.files, path.known(), self.place.remote) else {
            return Ok(FileText::Missing);
        };
        let disk = &mut self.inner.disk;
        if let Some(file) = disk.get(path) {
            return Ok(file.clone());
        }
        if disk.len() >= MAX_PATHS
            || disk.values().filter(|file| matches!(file, FileText::Text(_))).count() >= MAX_FILES
        {
            return Ok(FileText::Unreadable("the call names too many files of code"));
        }
        let file = files(path);
        disk.insert(path.to_owned(), file.clone());
        Ok(file)
    }

    pub(super) fn has_file(&mut self, name: &SymbolicStr) -> Result<bool, Limit> {
        self.budget.spend(256)?;
        let Some(path) = self.path(name).filter(|path| path.text().is_known()) else { return Ok(false) };
        Ok(self.files.contains_key(path.text()) || self.on_disk(path.text())? != FileText::Missing)
    }

    /// See [`Process::names`](crate::actions::process::Process::names).
    pub(super) fn list_folder(&mut self, listing: Listing<'_>) -> Result<Vec<String>, Limit> {
        let text = match self.on_disk(&SymbolicStr::literal(&listing.path()))? {
            FileText::Text(text) => text,
            FileText::Missing => "".into(),
            FileText::Unreadable(reason) => self.note_unseen(reason).map(|()| "".into())?,
        };
        self.budget.spend(256 + 8 * text.len() + 64 * self.files.len())?;
        let folder = listing.folder.trim_end_matches('/');
        let below = self.files.keys().filter_map(|path| path.known()?.strip_prefix(folder)?.strip_prefix('/'));
        let written = below.filter_map(|path| path.split('/').next()).filter(|name| listing.fits(name));
        let names: BTreeSet<_> = text.lines().chain(written).collect();
        Ok(names.into_iter().map(str::to_owned).collect())
    }

    /// See [`Process::load`](crate::actions::process::Process::load).
    pub(super) fn load_file(&mut self, name: &SymbolicStr) -> Result<Vec<Script>, Limit> {
        let path = self.path(name);
        if name == "-" || path.as_ref().is_some_and(|path| is_stdin(path.text())) {
            let Some(stdin) = self.stdin.take() else { return Ok(Vec::new()) };
            return Ok(self.script_in(&stdin, None)?.into_iter().collect());
        }
        // A name with only a number or a date in it may still be one that the call wrote.
        let Some(path) = path.filter(|path| path.text().is_known() || self.files.contains_key(path.text())) else {
            self.note_unseen("it is not known which file it runs")?;
            return Ok(Vec::new());
        };
        let versions = self.files.get(path.text()).cloned().unwrap_or_else(|| vec![Stream::on_disk(Some(path.text()))]);
        let path = Rc::new(path);
        let mut scripts = Vec::new();
        for version in &versions {
            scripts.extend(self.script_in(version, Some(&path))?);
        }
        Ok(scripts)
    }

    /// The code in a stream, which is the text of `path` if it has one.
    fn script_in(&mut self, stream: &Stream, path: Option<&Rc<Path>>) -> Result<Option<Script>, Limit> {
        self.budget.spend(stream.text.len())?;
        let path = path.filter(|path| !path.is_stream());
        if let Some(file) = &stream.file {
            let copied = Path::resolve(file, None).map(Rc::new);
            return self.script_on_disk(file, path.cloned().or(copied), SymbolicStr::constant(""));
        }
        let is_unknown = stream.text.trim_end() == UNKNOWN_TEXT;
        match path {
            Some(path) if stream.has_old_text && is_unknown => {
                self.note_unseen("the call edits the file first")?;
                self.script_on_disk(path.text(), Some(path.clone()), SymbolicStr::constant(""))
            }
            Some(path) if stream.has_old_text && self.on_disk(path.text())? != FileText::Missing => {
                self.script_on_disk(path.text(), Some(path.clone()), &stream.text)
            }
            // The command that runs a download is opaque already.
            _ if is_unknown && has_foreign_source(&stream.sources) => Ok(None),
            _ if is_unknown => self.note_unseen("the code that it runs is unknown").map(|()| None),
            _ => {
                if stream.certainty != Certainty::Exact {
                    self.note_unseen("only a part of the code is known")?;
                }
                Ok(Some(Script { path: path.cloned(), text: stream.text.as_symbolic().into() }))
            }
        }
    }

    fn script_on_disk(
        &mut self,
        file: &SymbolicStr,
        path: Option<Rc<Path>>,
        appended: &SymbolicStr,
    ) -> Result<Option<Script>, Limit> {
        match self.on_disk(file)? {
            FileText::Missing => self.note_unseen(MISSING).map(|()| None),
            FileText::Unreadable(reason) => self.note_unseen(reason).map(|()| None),
            FileText::Text(text) => {
                self.budget.spend(text.len())?;
                Ok(Some(Script { path, text: symbolic![&*SymbolicStr::literal(&text), appended].as_symbolic().into() }))
            }
        }
    }
}
