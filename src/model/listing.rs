//! The names in a folder that fit a pattern, as the text of a file that is not there.
//!
//! So a listing is read once a call, is hashed for the log and for a grant, and is checked in a replay, all as a script
//! is. Its path is the folder, `//` and the pattern, which no normalised path can be. It holds only the names that fit,
//! so another file in that folder changes nothing.

use super::{FileBytes, MAX_LISTED};
use crate::text::fits_stars;

#[derive(Clone, Copy)]
pub(crate) struct Listing<'a> {
    pub folder: &'a str,
    /// One name, in which `*` is any text.
    pub pattern: &'a str,
}

impl<'a> Listing<'a> {
    pub fn at(path: &'a str) -> Option<Self> {
        let (folder, pattern) = path.rsplit_once('/')?;
        (folder.ends_with('/') && pattern.contains('*')).then_some(Self { folder, pattern })
    }

    pub fn path(self) -> String {
        [self.folder.trim_end_matches('/'), "//", self.pattern].concat()
    }

    /// As in a shell, `*` does not give a hidden name.
    pub fn fits(self, name: &str) -> bool {
        fits_stars(self.pattern, name) && (self.pattern.starts_with('.') || !name.starts_with('.'))
    }

    /// From all the names in the folder: those that fit, in order, one a line.
    pub fn of(self, names: impl IntoIterator<Item = String>) -> FileBytes {
        let mut names: Vec<_> = names.into_iter().take(MAX_LISTED + 1).collect();
        match names.len() {
            0 => return FileBytes::Missing,
            1..=MAX_LISTED => names.retain(|name| self.fits(name)),
            _ => return FileBytes::Unreadable("the folder holds too many files"),
        }
        if names.iter().any(|name| name.contains(['\n', '\r', '\u{FFFD}'])) {
            return FileBytes::Unreadable("a name in the folder is not plain text");
        }
        names.sort_unstable();
        names.dedup();
        FileBytes::Read(names.join("\n").as_bytes().into())
    }
}
