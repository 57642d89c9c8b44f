//! Ruby, as one-liners and short scripts use it.

mod lower;

use std::sync::LazyLock;

use super::dialect::{Dialect, Falsy};
use super::library::Library;
use super::tree::grammar;

/// This grammar is many times slower than the others to recover from an error, so it gets no more steps than this needs.
const MAX_BYTES: usize = 16 << 10;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::new(include_str!("library.txt")));

pub(super) const DIALECT: Dialect = Dialect {
    library: || &LIBRARY,
    lower: |script| {
        let (language, bytes) = (tree_sitter_ruby::LANGUAGE.into(), script.text.len().min(MAX_BYTES));
        grammar::lower(&language, &script.text, bytes, |program| lower::Lowering::default().block(program))
    },
    module_files: |_, _, _| Vec::new(),
    constructor: "initialize",
    is_javascript: false,
    null_text: "",
    falsy: Falsy::Nothing,
};
