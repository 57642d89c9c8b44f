//! Follows `use` from a root, and checks what it finds as one policy.

use std::path::Path;

use super::{Files, Origin};
use crate::diag::{Diagnostic, Source};
use crate::ir;

/// What a policy may do.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Trust<'a> {
    Full,
    /// It came with the project at this root, so it may not forge results or read files elsewhere.
    Project(&'a Path),
}

/// A policy, or the reasons why there is none.
#[derive(Debug)]
pub(crate) struct Compilation {
    /// Indexed by `Span::source`.
    pub sources: Vec<Source>,
    /// `None` if any diagnostic is an error.
    pub policy: Option<ir::Policy>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Compilation {
    /// The first error as one line, `file:line:column: message`, and how many follow.
    pub fn summary(&self) -> String {
        String::new()
    }

    /// Every diagnostic as the terminal shows it.
    pub fn render(&self, _colour: bool) -> String {
        String::new()
    }
}

pub(crate) fn compile(_root: &Origin, _files: &dyn Files, _trust: Trust<'_>) -> Compilation {
    Compilation { sources: Vec::new(), policy: None, diagnostics: Vec::new() }
}
