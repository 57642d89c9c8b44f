//! `# lint: allow NAME, NAME -- why`, which switches lints off for one statement.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::compiler::diag::{Source, SourceId, Span};
use crate::compiler::id::Id;
use crate::compiler::ir::Notes;

/// A name in such a comment.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mention<'a> {
    pub name: &'a str,
    pub comment: Span,
}

pub(super) struct Silences<'a> {
    pub mentions: Vec<Mention<'a>>,
    /// For each name: from the start of each silenced range, as source and offset, to its end.
    ranges: HashMap<&'a str, BTreeMap<(SourceId, u32), u32>>,
}

impl<'a> Silences<'a> {
    pub fn new(notes: &Notes, sources: &'a [Source]) -> Self {
        let mut statements = notes.statements.clone();
        statements.sort_unstable();
        let mut silences = Self { mentions: Vec::new(), ranges: HashMap::default() };
        for &comment in &notes.comments {
            let Some(source) = sources.get(comment.source.index()) else { continue };
            let Some(names) = names_in(source.slice(comment)) else { continue };
            let statement = statement_of(comment, &statements, source).unwrap_or(comment);
            let (start, end) = (statement.start.min(comment.start), statement.end.max(comment.end));
            for name in names {
                silences.mentions.push(Mention { name, comment });
                silences.ranges.entry(name).or_default().insert((comment.source, start), end);
            }
        }
        silences
    }

    pub fn cover(&self, name: &str, span: Span) -> bool {
        let last_before = self.ranges.get(name).and_then(|it| it.range(..=(span.source, span.start)).next_back());
        last_before.is_some_and(|(&(source, _), &end)| source == span.source && span.start < end)
    }
}

/// `None` for any other comment. One that names no lint has one empty name.
fn names_in(comment: &str) -> Option<Vec<&str>> {
    let request = comment.trim_start_matches('#').trim_start().strip_prefix("lint:")?.trim_start();
    let names = request.strip_prefix("allow").and_then(|rest| rest.split(" --").next()).unwrap_or_default();
    let names: Vec<_> = names.split([',', ' ', '\t', '\r', '(', ')']).filter(|name| !name.is_empty()).collect();
    Some(if names.is_empty() { vec![""] } else { names })
}

/// The statement that the comment stands in or ends the line of, and otherwise the next one.
fn statement_of(comment: Span, statements: &[Span], source: &Source) -> Option<Span> {
    let next = statements.partition_point(|statement| *statement < comment);
    let in_this_file = |index: usize| statements.get(index).copied().filter(|it| it.source == comment.source);
    let is_on_its_line = |statement: &Span| {
        let between = Span { start: statement.end.min(comment.start), end: comment.start, ..comment };
        !source.slice(between).contains('\n')
    };
    next.checked_sub(1).and_then(in_this_file).filter(is_on_its_line).or_else(|| in_this_file(next))
}
