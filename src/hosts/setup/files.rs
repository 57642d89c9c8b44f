//! Where a host keeps its settings.

use std::path::{Path, PathBuf};

use super::Dialect;
use crate::sys::places;

/// Whose settings a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    User,
    Project,
    /// An administrator's, which `install` never writes.
    Managed,
}

/// A test holds `std.guard` to all of these.
pub(crate) struct Files {
    /// The user's, from the home folder.
    pub folder: &'static str,
    pub moved_by: Moved,
    /// The names in the user's folder, from the weakest to the strongest. `install` edits the first.
    pub user: &'static [&'static str],
    /// The same from a project's root.
    pub project: &'static [&'static str],
    pub managed: Option<Managed>,
    /// Other files in the user's folder that decide whether a hook runs.
    #[cfg_attr(not(test), expect(dead_code, reason = "for the test of `std.guard`"))]
    pub others: &'static [&'static str],
    /// Variables that name one such file.
    #[cfg_attr(not(test), expect(dead_code, reason = "for the test of `std.guard`"))]
    pub file_variables: &'static [&'static str],
    pub dialect: Dialect,
}

/// The variable that moves the user's folder.
pub(crate) enum Moved {
    /// It names the folder itself.
    Folder(&'static str),
    /// It stands for the home folder.
    Home(&'static str),
}

/// An administrator's folder.
pub(crate) struct Managed {
    pub on_linux: &'static str,
    pub on_macos: &'static str,
    pub file: &'static str,
    /// A folder in it whose JSON files are read too, in the order of their names.
    pub parts: Option<&'static str>,
}

impl Files {
    pub fn user_folder(&self) -> PathBuf {
        let value = |variable| std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        match self.moved_by {
            Moved::Folder(variable) => value(variable).unwrap_or_else(|| places::home().join(self.folder)),
            Moved::Home(variable) => value(variable).unwrap_or_else(places::home).join(self.folder),
        }
    }

    /// The files of one scope, from the weakest to the strongest. They need not exist.
    pub fn paths(&self, scope: Scope, project: &Path) -> Vec<PathBuf> {
        match scope {
            Scope::User => self.user.iter().map(|name| self.user_folder().join(name)).collect(),
            Scope::Project => self.project.iter().map(|name| project.join(name)).collect(),
            Scope::Managed => self.managed.iter().flat_map(Managed::paths).collect(),
        }
    }
}

impl Managed {
    fn paths(&self) -> Vec<PathBuf> {
        let folder = Path::new(if cfg!(target_os = "macos") { self.on_macos } else { self.on_linux });
        let listing = self.parts.and_then(|parts| folder.join(parts).read_dir().ok());
        let mut paths: Vec<_> = listing.into_iter().flatten().flatten().map(|part| part.path()).collect();
        paths.retain(|part| part.extension().is_some_and(|extension| extension == "json"));
        paths.sort();
        paths.insert(0, folder.join(self.file));
        paths
    }
}
