//! The editor's buffers, laid over the disk.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{TextDocumentContentChangeEvent, Uri};

use super::packs;
use crate::compiler::driver::tidy;
use crate::compiler::{Files, Origin};
use crate::lsp::protocol::{Encoding, Lines, uri};
use crate::sys::Disk;
use crate::text::decode;

const MARK: char = '\u{FEFF}';

/// What makes two paths one file: the path with every link followed, as far as it exists.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(PathBuf);

impl FileId {
    pub fn of(path: &Path) -> Self {
        let tidy = tidy(path);
        let in_real_folder = |folder: &Path| Some(folder.canonicalize().ok()?.join(tidy.strip_prefix(folder).ok()?));
        let real = path.canonicalize().ok().or_else(|| tidy.ancestors().skip(1).find_map(in_real_folder));
        Self(real.unwrap_or(tidy))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

#[derive(Clone)]
pub(crate) struct Document {
    pub uri: Uri,
    pub version: i32,
    /// As the client spells it. A buffer that is in no file has one made up.
    pub path: PathBuf,
    pub id: FileId,
    whole: Arc<str>,
}

impl Document {
    /// As the compiler sees it, without a byte-order mark.
    pub fn text(&self) -> &str {
        self.whole.strip_prefix(MARK).unwrap_or(&self.whole)
    }

    pub fn has_mark(&self) -> bool {
        self.whole.starts_with(MARK)
    }
}

/// A clone shares the texts.
#[derive(Clone, Default)]
pub(crate) struct Buffers {
    pub encoding: Encoding,
    open: BTreeMap<FileId, Document>,
}

impl Buffers {
    pub fn all(&self) -> impl Iterator<Item = &Document> {
        self.open.values()
    }

    pub fn get(&self, id: &FileId) -> Option<&Document> {
        self.open.get(id)
    }

    pub fn named(&self, uri: &str) -> Option<&Document> {
        self.all().find(|document| document.uri.as_str() == uri).or_else(|| {
            let path = uri::to_path(uri)?;
            self.all().find(|document| document.path == path)
        })
    }

    /// A buffer that is in no file is taken to lie in `folder`, so that it can `use` what is there.
    pub(super) fn open(&mut self, uri: Uri, version: i32, text: &str, folder: &Path) -> &Document {
        self.close(uri.as_str());
        let file = uri::to_path(uri.as_str());
        // A file that is open under another name keeps that buffer's text.
        let path = file.clone().filter(|path| !self.open.contains_key(&FileId::of(path))).unwrap_or_else(|| {
            file.as_deref().and_then(Path::parent).unwrap_or(folder).join(uri.as_str().replace('/', "_"))
        });
        let id = FileId::of(&path);
        let document = Document { uri, version, path, id: id.clone(), whole: text.into() };
        self.open.entry(id).insert_entry(document).into_mut()
    }

    pub(super) fn change(
        &mut self,
        uri: &str,
        version: i32,
        changes: Vec<TextDocumentContentChangeEvent>,
    ) -> Option<FileId> {
        let id = self.named(uri)?.id.clone();
        let document = self.open.get_mut(&id)?;
        let mut text = document.whole.to_string();
        for change in changes {
            let range = change.range.map_or(0..text.len(), |range| Lines::new(&text, self.encoding).offsets(range));
            text.replace_range(range, &change.text);
        }
        (document.whole, document.version) = (text.into(), version);
        Some(id)
    }

    pub(super) fn close(&mut self, uri: &str) -> Option<FileId> {
        let id = self.named(uri)?.id.clone();
        self.open.remove(&id).map(|_| id)
    }

    /// Gives a file another text, for a trial.
    pub fn replace(&mut self, uri: Uri, id: FileId, text: &str) {
        self.open.insert(id.clone(), Document { uri, version: 0, path: id.0.clone(), id, whole: text.into() });
    }

    /// `None` if the file cannot be read.
    pub fn text(&self, path: &Path) -> Option<String> {
        decode(&self.read(path).ok()?).ok().map(String::from)
    }

    /// The copy of a pack is that pack, unless it has been edited.
    pub fn origin(&self, path: &Path) -> Origin {
        let pack = packs::at(path).filter(|pack| self.text(path).is_some_and(|text| text == pack.text));
        pack.map_or_else(|| Origin::File(path.to_owned()), |pack| Origin::Pack(pack.name.to_owned()))
    }
}

impl Files for Buffers {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.get(&FileId::of(path)) {
            Some(document) => Ok(document.whole.as_bytes().to_vec()),
            // A pipe or a terminal may never end, and may be the very one that the client writes to.
            None if path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) => {
                Err(io::Error::other("it is not a regular file"))
            }
            None => Disk.read(path),
        }
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.canonical(path).or_else(|error| {
            let FileId(real) = FileId::of(path);
            if self.open.keys().any(|open| open.0.starts_with(&real)) { Ok(real) } else { Err(error) }
        })
    }
}
