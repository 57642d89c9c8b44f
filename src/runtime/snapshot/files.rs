//! The files of code that a call has read, as a record keeps them: by path and hash, and never by their text.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::FileBytes;
use crate::sys::code_file;
use crate::text::sha256_hex;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    pub path: String,
    /// `None` if something was there that could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

impl FileRecord {
    /// `None` for a file that is missing.
    pub(super) fn new(path: String, file: &FileBytes) -> Option<Self> {
        match file {
            FileBytes::Missing => None,
            FileBytes::Unreadable(_) => Some(Self { path, sha256: None }),
            FileBytes::Read(bytes) => Some(Self { path, sha256: Some(sha256_hex(bytes)) }),
        }
    }

    /// The file as it was, if this machine's disk still has that. So what is read never depends on when.
    pub(super) fn recovered(&self) -> Option<FileBytes> {
        let Some(hash) = &self.sha256 else { return Some(FileBytes::Unreadable("the file could not be read")) };
        Some(code_file::read(Path::new(&self.path)))
            .filter(|file| matches!(file, FileBytes::Read(bytes) if sha256_hex(bytes) == *hash))
    }
}
