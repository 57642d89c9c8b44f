//! Runs a grammar of tree-sitter within our limits.
//!
//! The shell may have put an unknown part anywhere in the code. The parser sees each as `___`, which is as long and
//! fits both in a name and in a string. A node's text is taken from the true source.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

use super::{Builder, MAX_DEPTH, Node, UNPARSED};
use crate::actions::scripts::ir::Expr;
use crate::model::SymbolicStr;
use crate::model::symbolic::is_wildcard;

/// tree-sitter reports after each 100 of its steps. Sound code takes about one step a byte.
const BYTES_A_REPORT: usize = 50;
const SPARE_REPORTS: usize = 256;
const CHUNK_BYTES: usize = 256;
/// How often a scanner may read each byte, on average.
const READINGS: usize = 24;
const SPARE_CHUNKS: usize = 4096;

/// Allows the steps that sound code of this many bytes would take.
///
/// If the code takes too many steps, only its lines before that point are read. `None` if those do too.
pub(in crate::actions::scripts) fn lower(
    language: &Language,
    source: &SymbolicStr,
    bytes: usize,
    lower: impl FnOnce(Node<'_>) -> Expr,
) -> Option<Expr> {
    let plain = source.known().map_or_else(|| source.encoded().replace(is_wildcard, "___").into(), Cow::from);
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    let (tree, is_cut) = match within_steps(&mut parser, plain.as_bytes(), bytes) {
        Ok(tree) => (tree, false),
        Err(reached) => {
            let start = plain.as_bytes().get(..reached)?;
            let lines = start.get(..memchr::memrchr(b'\n', start)? + 1)?;
            parser.reset();
            (within_steps(&mut parser, lines, bytes.min(reached)).ok()?, true)
        }
    };
    let fault = (is_cut || tree.root_node().has_error()).then(|| (UNPARSED, first_error(&tree).byte_range()));
    Some(copied(&tree).finish(source, fault).lower(lower))
}

/// The error is the offset at which the steps ran out.
fn within_steps(parser: &mut Parser, text: &[u8], bytes: usize) -> Result<Tree, usize> {
    let (mut reports_left, mut reached) = (SPARE_REPORTS + bytes / BYTES_A_REPORT, 0);
    // A scanner can go over the same text again and again within one step, as Perl's does on a long line. So the text
    // is handed over in chunks, which are counted too.
    let chunks_left = Cell::new(SPARE_CHUNKS + READINGS * text.len() / CHUNK_BYTES);
    let mut read = |at: usize, _| {
        chunks_left.set(chunks_left.get().saturating_sub(1));
        let rest = text.get(at..).filter(|_| chunks_left.get() > 0).unwrap_or_default();
        rest.get(..CHUNK_BYTES).unwrap_or(rest)
    };
    let mut progress = |state: &ParseState| {
        // A step of recovery costs many times a plain one.
        reports_left = reports_left.saturating_sub(if state.has_error() { 16 } else { 1 });
        reached = reached.max(state.current_byte_offset());
        if reports_left == 0 || chunks_left.get() == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    tree.filter(|_| chunks_left.get() > 0).ok_or(reached)
}

fn first_error(tree: &Tree) -> tree_sitter::Node<'_> {
    let mut node = tree.root_node();
    for _ in 1..MAX_DEPTH {
        let Some(faulty) = node.children(&mut node.walk()).find(|child| child.has_error()) else { break };
        node = faulty;
    }
    node
}

/// Without recursion, since the tree may be of any depth.
fn copied(tree: &Tree) -> Builder<'_> {
    let (mut builder, mut cursor, mut marks) = (Builder::default(), tree.walk(), Vec::new());
    loop {
        marks.push(builder.open.len());
        if cursor.goto_first_child() {
            continue;
        }
        while let Some(mark) = marks.pop() {
            let node = cursor.node();
            let is_named = node.is_named() && (!node.is_extra() || node.is_error());
            builder.close(mark, node.kind(), node.start_byte() as u32..node.end_byte() as u32, is_named);
            builder.set_field(cursor.field_name().unwrap_or_default());
            if cursor.goto_next_sibling() {
                break;
            }
            if !cursor.goto_parent() {
                return builder;
            }
        }
    }
}
