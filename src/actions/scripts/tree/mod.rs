//! The syntax tree that a lowering reads, and the two ways to get one.
//!
//! Python and JavaScript are in one call in six, and tree-sitter takes as long over 5 KB of them as all the rest of a
//! hook. So they have parsers of their own, made with [`descent`]. Perl and Ruby go through their [`grammar`].
//! Either way a node has tree-sitter's kind and fields, which lets its grammars check our parsers in tests.

pub(super) mod descent;
pub(super) mod grammar;

use std::cell::Cell;
use std::ops::Range;

use super::ir::{Expr, Site};
use crate::model::SymbolicStr;

/// How deep a lowering may recurse.
const MAX_DEPTH: usize = 80;
/// How often a lowering may visit each node, on average. The target of `a[…] += 1` is visited twice, and may hold another.
const VISITS_A_NODE: usize = 64;
pub(super) const UNPARSED: &str = "the code does not parse";
const TOO_DEEP: &str = "the code is nested too deeply";

/// A node as it is stored. Offsets fit in 32 bits, since a call's size is bounded.
#[derive(Clone)]
struct Entry<'a> {
    kind: &'a str,
    /// What it is to its parent; may be empty.
    field: &'a str,
    bytes: Range<u32>,
    children: Range<u32>,
    /// It is no keyword, punctuation or comment.
    is_named: bool,
}

/// Makes a tree from the leaves up. A node takes the open ones after a mark as its children.
#[derive(Default)]
struct Builder<'a> {
    /// The children of each node lie together.
    closed: Vec<Entry<'a>>,
    open: Vec<Entry<'a>>,
}

impl<'a> Builder<'a> {
    fn close(&mut self, mark: usize, kind: &'a str, bytes: Range<u32>, is_named: bool) {
        let first = self.closed.len() as u32;
        if mark < self.open.len() {
            self.closed.extend(self.open.drain(mark..));
        }
        self.open.push(Entry { kind, field: "", bytes, children: first..self.closed.len() as u32, is_named });
    }

    fn set_field(&mut self, field: &'a str) {
        if let Some(last) = self.open.last_mut() {
            last.field = field;
        }
    }

    /// The last node that was closed is the root.
    fn finish(mut self, source: &'a SymbolicStr, fault: Option<Fault>) -> Parsed<'a> {
        self.closed.extend(self.open.pop());
        let line_ends = memchr::memchr_iter(b'\n', source.encoded().as_bytes()).collect();
        let visits_left = Cell::new(VISITS_A_NODE * self.closed.len());
        Parsed { visits_left, entries: self.closed, source, line_ends, fault, depth: Cell::new(0) }
    }
}

/// Why some code is missing from a tree, and where the first such is.
type Fault = (&'static str, Range<usize>);

pub(super) struct Parsed<'a> {
    /// The root is last.
    entries: Vec<Entry<'a>>,
    source: &'a SymbolicStr,
    line_ends: Vec<usize>,
    fault: Option<Fault>,
    depth: Cell<usize>,
    visits_left: Cell<usize>,
}

impl Parsed<'_> {
    pub fn has_error(&self) -> bool {
        self.fault.is_some()
    }

    /// What parses of faulty code still counts, since the fault may be the parser's.
    pub fn lower(&self, lower: impl FnOnce(Node<'_>) -> Expr) -> Expr {
        let body = self.root().map_or(Expr::Null, lower);
        match self.fault.clone() {
            Some((reason, bytes)) => Expr::Block(vec![Expr::Unseen(reason, self.site(bytes)), body]),
            None => body,
        }
    }

    fn root(&self) -> Option<Node<'_>> {
        Some(Node { entry: self.entries.last()?, parsed: self })
    }

    fn site(&self, bytes: Range<usize>) -> Site {
        Site { line: self.line_ends.partition_point(|&end| end < bytes.start) + 1, bytes }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    entry: &'a Entry<'a>,
    parsed: &'a Parsed<'a>,
}

impl<'a> Node<'a> {
    fn below(self) -> impl Iterator<Item = Self> {
        let Range { start, end } = self.entry.children;
        let entries = self.parsed.entries.get(start as usize..end as usize).unwrap_or_default();
        entries.iter().map(move |entry| Self { entry, ..self })
    }

    fn bytes(self) -> Range<usize> {
        self.entry.bytes.start as usize..self.entry.bytes.end as usize
    }

    pub fn kind(self) -> &'a str {
        self.entry.kind
    }

    pub fn text(self) -> &'a SymbolicStr {
        self.source(self.bytes())
    }

    /// The text of a name or an operator; empty if it has an unknown part.
    pub fn word(self) -> &'a str {
        self.text().known().unwrap_or_default()
    }

    pub fn site(self) -> Site {
        self.parsed.site(self.bytes())
    }

    /// The source at these bytes, which a [`Site`] gives.
    pub fn source(self, bytes: Range<usize>) -> &'a SymbolicStr {
        self.parsed.source.get(bytes).unwrap_or_default()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.below().find(|child| child.entry.field == name)
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        self.below().filter(|child| child.entry.field == name).collect()
    }

    /// Its named children, without comments.
    pub fn children(self) -> Vec<Self> {
        self.below().filter(|child| child.entry.is_named).collect()
    }

    /// All of its children, with the keywords and punctuation that the parser has kept.
    pub fn tokens(self) -> Vec<Self> {
        self.below().collect()
    }

    pub fn first(self) -> Option<Self> {
        self.below().find(|child| child.entry.is_named)
    }

    pub fn first_of(self, kind: &str) -> Option<Self> {
        self.below().find(|child| child.entry.is_named && child.kind() == kind)
    }

    /// The node of this kind that starts on the next line, as the text of a heredoc does.
    pub fn following(self, kind: &str) -> Option<Self> {
        let end = self.bytes().end;
        let next_line = end + self.source(end..self.parsed.source.len()).find('\n')? + 1;
        let holder = |node: &Self| node.below().find(|child| child.bytes().contains(&next_line));
        std::iter::successors(self.parsed.root(), holder).filter(|node| node.kind() == kind).last()
    }

    pub fn has_token(self, kind: &str) -> bool {
        self.below().any(|child| child.kind() == kind)
    }

    /// Every recursion of a lowering goes through this. `None` if it is too deep.
    pub fn nested<T>(self, lower: impl FnOnce() -> T) -> Option<T> {
        let Parsed { depth, visits_left, .. } = self.parsed;
        visits_left.set(visits_left.get().checked_sub(1)?);
        if depth.get() >= MAX_DEPTH {
            return None;
        }
        depth.set(depth.get() + 1);
        let lowered = lower();
        depth.set(depth.get() - 1);
        Some(lowered)
    }

    pub fn too_deep(self) -> Expr {
        Expr::Unseen(TOO_DEEP, self.site())
    }
}
