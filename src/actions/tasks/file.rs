//! Finding a file of tasks, and naming a place in it.

use std::rc::Rc;

use super::UNKNOWN_FOLDER;
use super::text::{ancestors, is_known, parent, resolved, symbolic};
use crate::actions::limit::Limit;
use crate::actions::process::Process;
use crate::model::{Listing, Path, SharedText, SymbolicStr};

#[derive(Clone)]
pub(super) struct File {
    pub path: Option<Rc<Path>>,
    /// `None` if it cannot be read, which has been noted.
    text: Option<SharedText>,
}

impl File {
    /// `None` if it is not there.
    pub fn open(process: &mut dyn Process, path: &str) -> Result<Option<Self>, Limit> {
        if path != "-" && !process.exists(symbolic(path))? {
            return Ok(None);
        }
        let mut versions = process.load(symbolic(path))?;
        let Some(script) = versions.pop() else {
            // A download that is run as a task is as opaque as one that is run by a shell.
            let data = if path == "-" { process.input() } else { process.read(symbolic(path))? };
            process.runs_unknown(&data.sources)?;
            return Ok(Some(Self { path: Path::resolve(symbolic(path), None).map(Rc::new), text: None }));
        };
        if !versions.is_empty() {
            process.unseen("the file may have another text by then")?;
        }
        if script.text.has_unknown() {
            let sources = process.fed_by();
            process.runs_unknown(&sources)?;
        }
        let text = if script.text.starts_with('\u{FEFF}') || script.text.contains('\r') {
            script.text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").as_symbolic().into()
        } else {
            script.text
        };
        Ok(Some(Self { path: script.path, text: Some(text) }))
    }

    /// The first of these names that the folder has.
    pub fn first_of(process: &mut dyn Process, folder: &str, names: &[&str]) -> Result<Option<Self>, Limit> {
        names.iter().find_map(|name| Self::open(process, &resolved(folder, name)).transpose()).transpose()
    }

    /// The same, in the nearest folder at or above this one that has any.
    pub fn nearest(process: &mut dyn Process, folder: &str, names: &[&str]) -> Result<Option<Self>, Limit> {
        ancestors(folder).find_map(|folder| Self::first_of(process, folder, names).transpose()).transpose()
    }

    pub fn is_readable(&self) -> bool {
        self.text.is_some()
    }

    pub fn text(&self) -> &str {
        self.text.as_ref().map_or("", |text| text.encoded())
    }

    pub fn name(&self) -> &str {
        self.path.as_ref().map_or("", |path| path.text().encoded())
    }

    pub fn folder(&self) -> &str {
        parent(self.name())
    }

    /// Says that all that follows comes from the line with this byte.
    pub fn locate(&self, process: &mut dyn Process, offset: usize, written: &str) -> Result<(), Limit> {
        let before = self.text().as_bytes().get(..offset).unwrap_or_default();
        process.spend(before.len() / 16)?;
        process.locate(self.path.as_ref(), 1 + memchr::memchr_iter(b'\n', before).count(), symbolic(written));
        Ok(())
    }
}

/// The paths that an absolute pattern may give, in order. Only a part with `*` is sure to be there.
pub(super) fn expanded(process: &mut dyn Process, pattern: &str) -> Result<Vec<String>, Limit> {
    let mut paths = vec![String::new()];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let mut longer = Vec::new();
        for folder in &paths {
            let names =
                if part.contains('*') { process.names(Listing { folder, pattern: part })? } else { vec![part.into()] };
            process.spend(names.len() * (64 + folder.len() + part.len()))?;
            longer.extend(names.iter().map(|name| [folder, "/", SymbolicStr::literal(name).encoded()].concat()));
        }
        paths = longer;
    }
    Ok(paths)
}

/// The process's folder, or the one that a flag names. If that is not known, it notes so.
pub(super) fn start_folder(process: &mut dyn Process, flag: Option<&str>) -> Result<Option<String>, Limit> {
    let own = process.folder();
    let folder = match (own.as_deref(), flag) {
        (_, Some(path)) if path.starts_with('/') => Some(resolved("/", path)),
        (own, path) => own.map(|own| resolved(own.encoded(), path.unwrap_or("."))),
    };
    let folder = folder.filter(|folder| is_known(folder));
    if folder.is_none() {
        process.unseen(UNKNOWN_FOLDER)?;
    }
    Ok(folder)
}
