//! The spans of one compilation as places in the editor.

use std::cell::OnceCell;

use lsp_types::{Location, Uri};

use super::{Buffers, FileId, packs};
use crate::compiler::diag::{Source, SourceId, Span};
use crate::compiler::id::Id;
use crate::compiler::packs::{Pack, find};
use crate::lsp::protocol::{Lines, uri};

pub(crate) struct Places<'a> {
    buffers: &'a Buffers,
    sources: &'a [Source],
    files: Vec<OnceCell<Option<(Uri, Lines<'a>)>>>,
}

pub(crate) fn file_of(source: &Source) -> FileId {
    FileId::of(&find(&source.name).map_or_else(|| source.name.as_str().into(), packs::path_of))
}

impl<'a> Places<'a> {
    pub fn new(sources: &'a [Source], buffers: &'a Buffers) -> Self {
        Self { buffers, sources, files: sources.iter().map(|_| OnceCell::new()).collect() }
    }

    pub fn source(&self, id: SourceId) -> Option<&'a Source> {
        self.sources.get(id.index())
    }

    pub fn pack(&self, id: SourceId) -> Option<&'static Pack> {
        find(&self.source(id)?.name)
    }

    /// A pack is copied to a file for this, and has no location if that fails.
    pub fn location(&self, span: Span) -> Option<Location> {
        let source = self.source(span.source)?;
        let file = self.files.get(span.source.index())?.get_or_init(|| {
            let document = self.buffers.get(&file_of(source));
            let uri = match (document, self.pack(span.source)) {
                (Some(document), _) => document.uri.clone(),
                (None, Some(pack)) => uri::of_path(&packs::copy(pack).ok()?)?,
                (None, None) => uri::of_path(source.name.as_ref())?,
            };
            let has_mark = document.is_some_and(|document| document.has_mark());
            Some((uri, Lines::new(&source.text, self.buffers.encoding).after_mark(has_mark)))
        });
        file.as_ref().map(|(uri, lines)| Location::new(uri.clone(), lines.range(span.range())))
    }
}
