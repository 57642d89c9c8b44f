//! A list in a compiled policy whose items are decoded when first needed.

use std::marker::PhantomData;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Bytes;
use super::slots::Slots;
use crate::compiler::id::Id;

const OFFSET_BYTES: usize = 4;

/// Stored as its items, and then the offset at which each starts and the last ends.
#[derive(Debug)]
pub(super) struct Table<I, T> {
    id: PhantomData<I>,
    offsets: Range<usize>,
    items: Slots<Option<Box<T>>>,
}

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
        let is_within = offsets.end <= bytes.len();
        is_within.then(|| Self { id: PhantomData, items: Slots::new(offsets.len() / OFFSET_BYTES), offsets })
    }

    /// `None` if there is no such item, or it cannot be decoded.
    #[inline]
    pub fn get<'a>(&'a self, id: I, bytes: &Bytes) -> Option<&'a T> {
        self.items.get_or_init(id.index(), || self.decode(id.index(), bytes))?.as_deref()
    }

    fn decode(&self, index: usize, bytes: &Bytes) -> Option<Box<T>> {
        let offset = |index: usize| {
            let place = self.offsets.clone().step_by(OFFSET_BYTES).nth(index)?;
            Some(u32::from_le_bytes(bytes.array(place)?) as usize)
        };
        postcard::from_bytes(&bytes.get(offset(index)?..offset(index + 1)?)?).ok()
    }
}
