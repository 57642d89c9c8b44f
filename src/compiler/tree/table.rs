//! A list in a compiled policy whose items are decoded when first needed.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Bytes;
use crate::compiler::id::Id;

/// Room for decoded items is made a shelf at a time, so that a large table costs little to open.
const SHELF_ITEMS: usize = 32;
const OFFSET_BYTES: usize = 4;

/// Stored as its items, and then the offset at which each starts and the last ends.
#[derive(Debug)]
pub(super) struct Table<I, T> {
    id: PhantomData<I>,
    offsets: Range<usize>,
    shelves: Vec<OnceLock<Box<[Item<T>; SHELF_ITEMS]>>>,
}

type Item<T> = OnceLock<Option<Box<T>>>;

/// Appends a table to `bytes` and returns where its offsets are.
pub(super) fn write<T: Serialize>(items: &[T], bytes: &mut Vec<u8>) -> postcard::Result<Range<usize>> {
    let mut offsets = vec![bytes.len() as u32];
    for item in items {
        postcard::to_io(item, &mut *bytes)?;
        offsets.push(bytes.len() as u32);
    }
    let start = bytes.len();
    bytes.extend(offsets.into_iter().flat_map(u32::to_le_bytes));
    Ok(start..bytes.len())
}

impl<I: Id, T: DeserializeOwned> Table<I, T> {
    pub fn new(offsets: Range<usize>, bytes: &Bytes) -> Option<Self> {
        let shelves = (0..(offsets.len() / OFFSET_BYTES).div_ceil(SHELF_ITEMS)).map(|_| OnceLock::new());
        (offsets.end <= bytes.len()).then(|| Self { id: PhantomData, offsets, shelves: shelves.collect() })
    }

    /// `None` if there is no such item, or it cannot be decoded.
    #[inline]
    pub fn get<'a>(&'a self, id: I, bytes: &Bytes) -> Option<&'a T> {
        let shelf = self.shelves.get(id.index() / SHELF_ITEMS)?;
        let shelf = shelf.get_or_init(|| Box::new([const { OnceLock::new() }; SHELF_ITEMS]));
        shelf.get(id.index() % SHELF_ITEMS)?.get_or_init(|| self.decode(id.index(), bytes)).as_deref()
    }

    fn decode(&self, index: usize, bytes: &Bytes) -> Option<Box<T>> {
        let offset = |index: usize| {
            let place = self.offsets.clone().step_by(OFFSET_BYTES).nth(index)?;
            Some(u32::from_le_bytes(bytes.array(place)?) as usize)
        };
        postcard::from_bytes(&bytes.get(offset(index)?..offset(index + 1)?)?).ok()
    }
}
