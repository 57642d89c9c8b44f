//! Perl, as one-liners and short scripts use it.

mod calls;
mod lower;

use std::sync::LazyLock;

use super::dialect::{Dialect, Falsy};
use super::ir::{Expr, Site};
use super::library::Library;
use super::tree::grammar;
use crate::model::SymbolicStr;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::new(include_str!("library.txt")));

pub(super) const DIALECT: Dialect = Dialect {
    library: || &LIBRARY,
    lower: |script| {
        let code = before_heredoc(&script.text);
        let body = grammar::lower(&ts_parser_perl::LANGUAGE.into(), code, code.len(), lower::block)?;
        let site = Site { line: code.split('\n').count(), bytes: code.len()..code.len() + 2 };
        let cut =
            (code.len() < script.text.len()).then_some(Expr::Unseen("Perl is read only up to its first heredoc", site));
        Some(Expr::Block(cut.into_iter().chain([body]).collect()))
    },
    module_files: |_, _, _| Vec::new(),
    constructor: "new",
    is_javascript: false,
    null_text: "",
    falsy: Falsy::ZeroText,
};

/// The grammar's scanner never returns if the text ends within a heredoc's line, and nothing can interrupt it.
fn before_heredoc(text: &SymbolicStr) -> &SymbolicStr {
    let is_shift = |at: &usize| {
        let after = text.split_at(at + 2).1.trim_start_matches(' ');
        after.starts_with(|c: char| matches!(c, '$' | '(' | '=' | '>'))
    };
    let start = memchr::memmem::find_iter(text.encoded().as_bytes(), "<<").find(|at| !is_shift(at));
    start.map_or(text, |at| text.split_at(at).0)
}
