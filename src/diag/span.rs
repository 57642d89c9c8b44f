//! Places in policy text.

use serde::{Deserialize, Serialize};

/// Which of a compilation's sources. The root file is 0.
pub(crate) type SourceId = u32;

/// A range of bytes in one source.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Span {
    pub source: SourceId,
    pub start: u32,
    pub end: u32,
}
