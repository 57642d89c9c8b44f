//! Conditions as they are written.
//!
//! Equal conditions share a [`CondId`], which so cannot say where one stands or what stands around it. A [`Term`] can.
//! Only a `let`'s terms are shared. `None` stands for a part that no lint looks into, such as `chance(0.5)`.

use std::sync::Arc;

use super::CondId;
use crate::compiler::diag::Span;
use crate::compiler::id::id;

id!(pub(crate) TermId);

#[derive(Debug, Clone)]
pub(crate) enum Term {
    Comparison(Comparison),
    Not(Option<TermId>),
    Surely(Option<TermId>),
    All(Vec<Option<TermId>>),
    Any(Vec<Option<TermId>>),
    /// It holds once enough actions have met `counted`, whose condition is `cond`.
    Total {
        cond: CondId,
        counted: Option<TermId>,
        since: Option<TermId>,
    },
}

/// A field with the values that it is compared with, or a bare field.
#[derive(Debug, Clone)]
pub(crate) struct Comparison {
    /// An atom, or `Any` of one for each regex of a list.
    pub cond: CondId,
    pub span: Span,
    pub field: Span,
    /// The value, the list or the name of a `let`.
    pub right: Option<Span>,
    /// Where each value is written, which may be in a `let`. Empty for a long list.
    pub values: Arc<[Span]>,
}

/// A whole condition of a statement.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clause {
    pub term: TermId,
    /// The place of the rule that it belongs to, or waives. `None` in an assertion.
    pub rule: Option<usize>,
    /// For an `unless` or a waiver, the `when` that it makes an exception to.
    pub excepts: Option<TermId>,
    pub is_exception: bool,
}
