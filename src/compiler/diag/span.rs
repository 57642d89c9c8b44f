//! Places in policy text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::compiler::id::id;

id! {
    /// Which of a compilation's sources.
    pub(crate) SourceId
}

impl SourceId {
    /// The file that uses the others.
    pub const ROOT: Self = Self(0);
}

/// A range of bytes in one source.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Span {
    pub source: SourceId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Offsets fit, since a policy is smaller than 16 MiB.
    pub fn new(source: SourceId, range: Range<usize>) -> Self {
        Self { source, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    pub fn contains(self, inner: Self) -> bool {
        self.source == inner.source && self.start <= inner.start && inner.end <= self.end
    }

    /// A part of this span, by offsets from its start.
    pub fn part(self, range: Range<usize>) -> Self {
        Self::new(self.source, self.start as usize + range.start..self.start as usize + range.end)
    }
}
