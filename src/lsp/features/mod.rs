//! One file for each thing that an editor can ask.

pub(super) mod actions;
pub(super) mod completion;
pub(super) mod formatting;
pub(super) mod highlighting;
pub(super) mod hover;
mod keywords;
pub(super) mod navigation;
mod programs;
pub(super) mod rename;
mod scope;
pub(super) mod symbols;
pub(super) mod testing;

use std::ops::Range;

use lsp_types::{Location, TextEdit};
use serde_json::{Value, json};

use super::outline::Outline;
use super::protocol::Lines;
use super::workspace::{Document, Finding, Group, Workspace, file_of};
use crate::compiler::Compilation;
use crate::compiler::diag::SourceId;
use crate::compiler::id::{Id, IndexMap};
use crate::text::diff;

/// The commands.
pub(super) const TEST: &str = "policyc.test";
pub(super) const PROVE: &str = "policyc.prove";

/// An open document, and all that is known about it.
pub(super) struct View<'a> {
    pub workspace: &'a Workspace,
    pub document: &'a Document,
    pub group: &'a Group,
    pub lines: Lines<'a>,
    pub outline: Outline<'a>,
    /// Each policy that has the document among its sources, the document's own first.
    pub policies: Vec<(&'a Compilation, SourceId)>,
}

impl<'a> View<'a> {
    /// `None` for a file that `lines` reads.
    pub fn new(workspace: &'a Workspace, document: &'a Document) -> Option<Self> {
        let group = workspace.group_of(&document.id).filter(|group| group.paths.contains(&document.path))?;
        let policies = group.members.iter().map(|member| &member.compilation).filter_map(|policy| {
            Some((policy, SourceId::at(policy.sources.iter().position(|source| file_of(source) == document.id)?)))
        });
        let mut policies: Vec<_> = policies.collect();
        policies.sort_by_key(|&(_, source)| source != SourceId::ROOT);
        let lines = Lines::new(document.text(), workspace.buffers.encoding).after_mark(document.has_mark());
        Some(Self { workspace, document, group, lines, outline: Outline::new(document.text()), policies })
    }

    fn slice(&self, range: Range<usize>) -> &'a str {
        self.document.text().get(range).unwrap_or_default()
    }

    fn findings(&self) -> impl Iterator<Item = &'a Finding> {
        self.group.findings.iter().filter(|finding| finding.uri == self.document.uri)
    }

    /// They leave the lines that stay alone, and so the cursor and the marks in them.
    fn edits_to(&self, text: &str) -> Vec<TextEdit> {
        let [old, new] = [self.document.text(), text].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let (mut edits, mut offset) = (Vec::<(Range<usize>, String)>::new(), 0);
        for (before, after) in diff::paired(&old, &new) {
            let end = offset + before.and_then(|line| old.get(line)).map_or(0, |line| line.len());
            if before.is_none() || after.is_none() {
                let (range, text) =
                    edits.pop_if(|(last, _)| last.end == offset).unwrap_or((offset..offset, String::new()));
                edits.push((range.start..end, text + after.and_then(|line| new.get(line)).unwrap_or(&"")));
            }
            offset = end;
        }
        edits.into_iter().map(|(range, text)| TextEdit::new(self.lines.range(range), text)).collect()
    }
}

fn workspace_edit(edits: impl IntoIterator<Item = (Location, String)>) -> Value {
    let mut changes = IndexMap::<_, Vec<_>>::default();
    for (Location { uri, range }, text) in edits {
        changes.entry(uri.to_string()).or_default().push(TextEdit::new(range, text));
    }
    let changes: serde_json::Map<_, _> = changes.into_iter().map(|(uri, edits)| (uri, json!(edits))).collect();
    json!({"changes": changes})
}
