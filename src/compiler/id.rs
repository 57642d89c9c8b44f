//! Numbers that stand for the items of a table.

/// Holds each value once, and numbers the values in the order in which they came.
pub(crate) type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;
pub(crate) type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

/// An item's place in a table. Each table has a type of its own, so that no id is taken to another.
pub(crate) trait Id: Copy {
    /// Places fit in 32 bits, since a policy's size is bounded.
    fn at(index: usize) -> Self;

    fn index(self) -> usize;

    /// The ids of a table with this many items.
    fn all(count: usize) -> impl Iterator<Item = Self> {
        (0..count).map(Self::at)
    }
}

/// Declares an [`Id`], which is stored as its bare number.
macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        $visibility struct $name(u32);

        impl $crate::compiler::id::Id for $name {
            fn at(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

pub(crate) use id;
