//! Sources, spans and the parts that all diagnostics share.

mod span;
pub(crate) mod text;

pub(crate) use span::{SourceId, Span};

/// One policy text.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    /// As messages show it: a path, or `std.git`.
    pub name: String,
    /// Decoded, without a byte-order mark.
    pub text: String,
}

/// An error, a warning or a piece of advice about a policy.
#[derive(Debug, Clone)]
pub struct Diagnostic {}
