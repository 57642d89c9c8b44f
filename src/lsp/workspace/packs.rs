//! Read-only copies of the packs in the cache, since every editor can open a file.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::FileId;
use crate::compiler::packs::{self, Pack};
use crate::sys::atomic::{self, Mode};
use crate::sys::{permissions, places};

fn folder() -> PathBuf {
    places::cache().join("packs")
}

/// Nothing need be there yet.
pub(crate) fn path_of(pack: &Pack) -> PathBuf {
    folder().join(format!("{}.policy", pack.stem()))
}

/// The pack whose copy this is.
pub(crate) fn at(path: &Path) -> Option<&'static Pack> {
    let pack = packs::find(&format!("std.{}", path.file_stem()?.to_str()?))?;
    (FileId::of(path) == FileId::of(&path_of(pack))).then_some(pack)
}

/// Writes the copy unless it is up to date.
pub(crate) fn copy(pack: &Pack) -> io::Result<PathBuf> {
    let path = path_of(pack);
    if !fs::read(&path).is_ok_and(|bytes| bytes == pack.text.as_bytes()) {
        permissions::create_private_folder(&folder())?;
        let options = atomic::Options { mode: Mode::Exactly(0o400), ..atomic::Options::default() };
        atomic::write(&path, pack.text.as_bytes(), options)?;
    }
    Ok(path)
}
