//! A long array whose items are made when first needed.

use std::sync::OnceLock;

/// Room is made a shelf at a time, since even empty memory costs a hook page faults.
const SHELF_ITEMS: usize = 32;

#[derive(Debug)]
pub(crate) struct Slots<T>(Vec<OnceLock<Box<[OnceLock<T>; SHELF_ITEMS]>>>);

impl<T> Slots<T> {
    /// With room for at least this many.
    pub(super) fn new(length: usize) -> Self {
        Self((0..length.div_ceil(SHELF_ITEMS)).map(|_| OnceLock::new()).collect())
    }

    /// `None` if there is no room for it.
    #[inline]
    pub(super) fn get_or_init(&self, index: usize, make: impl FnOnce() -> T) -> Option<&T> {
        let shelf = self.0.get(index / SHELF_ITEMS)?.get_or_init(|| Box::new([const { OnceLock::new() }; SHELF_ITEMS]));
        Some(shelf.get(index % SHELF_ITEMS)?.get_or_init(make))
    }
}
