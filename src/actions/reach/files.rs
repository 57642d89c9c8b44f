//! The files that a glob or a folder stands for.

use super::search::{IGNORE_FILES, Ignore, Search};
use super::{is_in_project, secret_names};
use crate::model::checkout::has_credentials;
use crate::model::glob::{self, Reading};
use crate::model::symbolic::STAR;
use crate::model::{CallContext, FileKind, FileText, MAX_LISTED, Obstacle, Path, SymbolicStr};

/// Also ends a circle of links.
const MAX_DEPTH: usize = 40;

pub(super) struct Walk<'c> {
    context: &'c CallContext<'c>,
    /// How many names the call has met.
    listed: usize,
    /// Those that hold in the current folder.
    ignores: Vec<Ignore>,
}

impl<'c> Walk<'c> {
    pub fn new(context: &'c CallContext<'c>) -> Self {
        Self { context, listed: 0, ignores: Vec::new() }
    }

    /// Fails if reading this path opens a secret or leaves the project. `search` if a folder is taken with all in it.
    pub fn read(&mut self, path: &Path, search: Option<&Search>) -> Result<(), Obstacle> {
        let text = path.text();
        if path.as_walked().has_wildcard() && path.as_walked().contains("/..") {
            return Err(Obstacle::ParentAfterGlob);
        }
        match (text.known(), search) {
            (Some(_), None) => Ok(()),
            (Some(folder), Some(search)) => self.search(folder, search),
            // A host's search has read the folder itself too, and knows its glob.
            (None, _) if text.has_unknown() && self.context.call.tool == "search_files" => Ok(()),
            (None, _) if text.has_unknown() => self.search(text.known_folder(), &Search::default()),
            (None, _) => {
                let folder = text.known_folder();
                let below = text.get(folder.len()..text.len()).unwrap_or_default();
                self.expand(folder.trim_end_matches('/'), below.trim_start_matches('/'), search)
            }
        }
    }

    fn entries(&mut self, folder: &str) -> Result<Vec<(String, FileKind)>, Obstacle> {
        let entries = self.context.entries(if folder.is_empty() { "/" } else { folder });
        self.listed += entries.len();
        if self.listed > MAX_LISTED { Err(Obstacle::TooManyFiles) } else { Ok(entries) }
    }

    fn expand(&mut self, folder: &str, glob: &SymbolicStr, search: Option<&Search>) -> Result<(), Obstacle> {
        let (segment, below) = glob.split_once('/').map_or((glob, None), |(segment, below)| (segment, Some(below)));
        // A shell may ignore letter case, and a class may rest on the locale.
        let folded = segment.to_ascii_lowercase();
        let fits = |name: &str| {
            !(segment.starts_with(STAR) && name.starts_with('.'))
                && (glob::fits(segment, Reading::Text, name)
                    || glob::fits(&folded, Reading::Text, &name.to_ascii_lowercase()))
        };
        for (name, kind) in self.entries(folder)?.into_iter().filter(|(name, _)| fits(name)) {
            let path = format!("{folder}/{name}");
            if name.starts_with('-') {
                return Err(Obstacle::NameLikeFlag { path });
            }
            let is_folder = self.followed(&path, &kind)?;
            match (below, search) {
                (Some(below), _) if is_folder => self.expand(&path, below, search)?,
                (None, Some(search)) if is_folder => self.search(&path, search)?,
                (None, _) if !is_folder => self.open(&path)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn search(&mut self, folder: &str, search: &Search) -> Result<(), Obstacle> {
        self.ignores.clear();
        let root = self.context.environment.git_root(folder).filter(|_| search.skips_ignored_folders);
        let mut above = folder;
        while let Some((parent, _)) = above.rsplit_once('/').filter(|_| search.skips_ignored_folders) {
            let is_in_checkout = root.as_ref().is_some_and(|root| parent.len() >= root.len());
            IGNORE_FILES.iter().for_each(|name| self.heed(parent, name, is_in_checkout));
            above = parent;
        }
        self.descend(folder.trim_end_matches('/'), search, root.is_some(), 0)
    }

    fn heed(&mut self, folder: &str, name: &str, is_in_checkout: bool) {
        let file = self.context.settings_file(&format!("{folder}/{name}"));
        self.ignores.extend(Ignore::all_in(&file, folder, is_in_checkout && name == ".gitignore"));
    }

    fn descend(&mut self, folder: &str, search: &Search, is_in_checkout: bool, depth: usize) -> Result<(), Obstacle> {
        if depth > MAX_DEPTH {
            return Err(Obstacle::TooManyFiles);
        }
        let entries = self.entries(folder)?;
        // A checkout within another is not bound by the outer one's `.gitignore`.
        let is_nested = depth > 0 && entries.iter().any(|(name, _)| name == ".git");
        let outer = is_nested.then(|| std::mem::take(&mut self.ignores));
        self.ignores.extend(outer.iter().flatten().filter_map(Ignore::if_it_brings_back));
        let inherited = self.ignores.len();
        for (name, _) in entries.iter().filter(|(name, _)| IGNORE_FILES.contains(&name.as_str())) {
            self.heed(folder, name, is_in_checkout);
        }
        for (name, kind) in &entries {
            let path = format!("{folder}/{name}");
            let is_folder = matches!(kind, FileKind::Folder | FileKind::Link { is_folder: true, .. });
            let is_passed = match kind {
                FileKind::Link { .. } => !search.follows_links,
                // What is in there is packed.
                FileKind::Folder => name == "objects" && folder.contains("/.git"),
                // Most names are of no concern, which is quicker to tell than whether they are ignored.
                FileKind::File => self.open(&path).is_ok(),
                FileKind::Other => false,
            };
            if is_passed || !search.takes(&path, is_folder, &self.ignores) {
                continue;
            }
            match self.followed(&path, kind)? {
                true => self.descend(&path, search, is_in_checkout, depth + 1)?,
                false => self.open(&path)?,
            }
        }
        self.ignores.truncate(inherited);
        if let Some(outer) = outer {
            self.ignores = outer;
        }
        Ok(())
    }

    /// Whether it is a folder. Fails for a link to a secret, or out of the project.
    fn followed(&self, path: &str, kind: &FileKind) -> Result<bool, Obstacle> {
        match kind {
            FileKind::Folder => Ok(true),
            FileKind::File => Ok(false),
            FileKind::Other => Err(Obstacle::SpecialFile { path: path.into() }),
            FileKind::Link { real, .. } if !is_in_project(self.context, &SymbolicStr::literal(real)) => {
                Err(Obstacle::LinkOut { path: path.into() })
            }
            // Below the link, paths no longer show the folder's own name.
            FileKind::Link { real, is_folder: true } => self.open(&format!("{real}/config")).map(|()| true),
            FileKind::Link { real, is_folder: false } => self.open(real).map(|()| false),
        }
    }

    fn open(&self, path: &str) -> Result<(), Obstacle> {
        let in_project = path.strip_prefix(&self.context.project().name).unwrap_or(path);
        let is_settings = path.contains("/.git/") && path.rsplit('/').next().is_some_and(|it| it.starts_with("config"));
        let has_login = || match self.context.settings_file(path) {
            FileText::Text(text) => text.lines().any(has_credentials),
            FileText::Missing => false,
            FileText::Unreadable(_) => true,
        };
        match secret_names::is_secret(in_project) || (is_settings && has_login()) {
            true => Err(Obstacle::Secret { path: path.into() }),
            false => Ok(()),
        }
    }
}
