//! The decision tree for people: as indented text, Graphviz or Mermaid.

use super::{Edge, Node, NodeId, Probe, ProbeKind, RuleId, Tree};
use crate::compiler::id::Id;
use crate::compiler::ir::{Phase, Policy, show};
use crate::text::printable;
use crate::text::quote::json_string;

/// The tree's parts in the order in which they are printed.
pub(crate) struct Drawing {
    parts: Vec<Part>,
    footer: String,
}

struct Part {
    /// Safe to print.
    label: String,
    is_rule: bool,
    parent: Option<usize>,
    /// For it and each part above it but the root: whether that is its parent's last child.
    is_last: Vec<bool>,
}

enum Child {
    Node(String, NodeId),
    Rule(RuleId),
    Unindexed,
}

impl Drawing {
    pub fn new(policy: &Policy) -> Self {
        let tree = Tree::new(policy);
        let mut drawing = Self { parts: Vec::new(), footer: String::new() };
        let mut unindexed = 0;
        for (phase, title) in [(Phase::Before, "before a call"), (Phase::After, "after a call")] {
            if phase == Phase::Before || policy.rules.iter().any(|rule| rule.phase == phase) {
                let root = Tree::root(phase);
                unindexed += tree.nodes.get(root.index()).map_or(0, |node| node.rules().count());
                drawing.add(policy, &tree, Child::Node(title.into(), root), root, None, Vec::new());
            }
        }
        drawing.footer =
            format!("rules: {}, not indexed: {unindexed}, default: {}", policy.rules.len(), policy.default);
        drawing
    }

    fn add(
        &mut self,
        policy: &Policy,
        tree: &Tree,
        child: Child,
        root: NodeId,
        parent: Option<usize>,
        is_last: Vec<bool>,
    ) {
        let rules_at = |id: NodeId| tree.nodes.get(id.index()).into_iter().flat_map(Node::rules).map(Child::Rule);
        let is_rule = matches!(child, Child::Rule(_));
        let (label, children) = match child {
            Child::Rule(id) => {
                let Some(rule) = policy.rules.get(id.index()) else { return };
                let mode = if rule.is_shadow { "shadow " } else { "" };
                (format!("{mode}{} by {}", rule.keyword(), rule.name), Vec::new())
            }
            Child::Unindexed => ("not indexed: tried on every action".to_owned(), rules_at(root).collect()),
            Child::Node(label, id) => {
                let mut children: Vec<_> = rules_at(id).filter(|_| id != root).collect();
                for (probe, branches) in tree.nodes.get(id.index()).map(|node| tree.branches(node)).unwrap_or_default()
                {
                    children
                        .extend(branches.into_iter().map(|(edges, child)| Child::Node(condition(probe, edges), child)));
                }
                children.extend((id == root && rules_at(root).next().is_some()).then_some(Child::Unindexed));
                (label, children)
            }
        };
        let (place, count) = (self.parts.len(), children.len());
        self.parts.push(Part { label: printable(&label).into_owned(), is_rule, parent, is_last: is_last.clone() });
        for (index, child) in children.into_iter().enumerate() {
            self.add(policy, tree, child, root, Some(place), [&is_last[..], &[index + 1 == count]].concat());
        }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for part in &self.parts {
            if let Some((&is_last, above)) = part.is_last.split_last() {
                text.extend(above.iter().map(|&is_last| if is_last { "   " } else { "│  " }));
                text += if is_last { "└─ " } else { "├─ " };
            }
            text.extend([if part.is_rule { "→ " } else { "" }, &part.label, "\n"]);
        }
        format!("{text}\n{}\n", self.footer)
    }

    pub fn dot(&self) -> String {
        let mut text = String::from("digraph policy {\n  rankdir=LR;\n");
        for (id, part) in self.parts.iter().enumerate() {
            let label = part.label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            text += &format!("  n{id} [shape={}, label=\"{label}\"];\n", if part.is_rule { "box" } else { "ellipse" });
            text.extend(part.parent.map(|parent| format!("  n{parent} -> n{id};\n")));
        }
        text + "}\n"
    }

    pub fn mermaid(&self) -> String {
        let escape = |c: char| {
            if c.is_alphanumeric() || " .,-=/".contains(c) { c.to_string() } else { format!("#{};", c as u32) }
        };
        let mut text = String::from("flowchart LR\n");
        for (id, part) in self.parts.iter().enumerate() {
            let label: String = part.label.chars().map(escape).collect();
            let (open, close) = if part.is_rule { ('[', ']') } else { ('(', ')') };
            let edge = part.parent.map(|parent| format!("n{parent} --> ")).unwrap_or_default();
            text += &format!("  {edge}n{id}{open}\"{label}\"{close}\n");
        }
        text
    }
}

fn condition(Probe { field, kind }: &Probe, edges: &[Edge]) -> String {
    let value = |edge: &Edge| match edge {
        Edge::Text(text) | Edge::Literal(text) => json_string(text),
        Edge::Number(number) => number.to_string(),
        Edge::Folder(path) => path.to_string(),
        Edge::Present => String::new(),
    };
    let operator = match kind {
        ProbeKind::Presence => return field.to_string(),
        ProbeKind::String | ProbeKind::Number if edges.len() == 1 => "==",
        ProbeKind::String | ProbeKind::Number => "in",
        ProbeKind::Members => "has",
        ProbeKind::Segments | ProbeKind::Labels => "under",
        ProbeKind::Grams => "contains",
    };
    format!("{field} {operator} {}", show::list(&edges.iter().map(value).collect::<Vec<_>>()))
}
