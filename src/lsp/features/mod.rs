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

use lsp_types::{Location, TextEdit};
use serde_json::{Value, json};

use super::outline::Outline;
use super::protocol::Lines;
use super::workspace::{Document, Group, Workspace, file_of};
use crate::compiler::Compilation;
use crate::compiler::diag::SourceId;
use crate::compiler::id::{Id, IndexMap};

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

    fn slice(&self, range: std::ops::Range<usize>) -> &'a str {
        self.document.text().get(range).unwrap_or_default()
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
