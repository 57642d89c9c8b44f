//! A list in a compiled policy whose items are decoded when first needed.

use std::ops::Range;
use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;

const CHUNK_ITEMS: usize = 4;
const OFFSET_BYTES: usize = 4;

/// Stored as its chunks, and then the offset at which each starts and the last ends.
#[derive(Debug)]
pub(super) struct Table<T> {
    offsets: Range<usize>,
    chunks: Vec<OnceLock<Option<Box<[T]>>>>,
}

/// Appends a table to `bytes` and returns where its offsets are.
pub(super) fn write<T: Serialize>(items: &[T], bytes: &mut Vec<u8>) -> postcard::Result<Range<usize>> {
    let mut offsets = vec![bytes.len() as u32];
    for chunk in items.chunks(CHUNK_ITEMS) {
        postcard::to_io(chunk, &mut *bytes)?;
        offsets.push(bytes.len() as u32);
    }
    let start = bytes.len();
    bytes.extend(offsets.into_iter().flat_map(u32::to_le_bytes));
    Ok(start..bytes.len())
}

impl<T: DeserializeOwned> Table<T> {
    pub fn new(offsets: Range<usize>, bytes: &[u8]) -> Option<Self> {
        let chunks = bytes.get(offsets.clone())?.len() / OFFSET_BYTES;
        Some(Self { offsets, chunks: (1..chunks).map(|_| OnceLock::new()).collect() })
    }

    /// `None` if there is no such item, or it cannot be decoded.
    pub fn get<'a>(&'a self, id: u32, bytes: &[u8]) -> Option<&'a T> {
        let (chunk, place) = (id as usize / CHUNK_ITEMS, id as usize % CHUNK_ITEMS);
        self.chunks.get(chunk)?.get_or_init(|| self.decode(chunk, bytes)).as_ref()?.get(place)
    }

    fn decode(&self, chunk: usize, bytes: &[u8]) -> Option<Box<[T]>> {
        let (offsets, _) = bytes.get(self.offsets.clone())?.as_chunks::<OFFSET_BYTES>();
        let offset = |index: usize| Some(u32::from_le_bytes(*offsets.get(index)?) as usize);
        postcard::from_bytes(bytes.get(offset(chunk)?..offset(chunk + 1)?)?).ok()
    }
}
