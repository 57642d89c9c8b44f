//! Walks the decision tree to the rules that an action may match.

use super::evaluator::{Memo, MemoScope};
use super::value::Value;
use super::{Evaluator, compare};
use crate::compiler::ir::literals;
use crate::compiler::tree::{Edges, Leaf, NodeId, Probe, ProbeKind, RuleId, Switch, Tree, key};
use crate::model::field::{Indexed, Presence};
use crate::model::os::private_twin;
use crate::model::{Action, Anchor, CallContext, FieldName, SymbolicStr, Target};

/// Up to this many actions, probing again is cheaper than remembering.
const FEW_ACTIONS: usize = 4;

pub(super) struct Walker<'a> {
    open: Vec<NodeId>,
    leaves: Vec<&'a Leaf>,
    children: Memo<u32, Vec<NodeId>>,
    previous: Option<&'a Action>,
    /// How many of the current command's actions have come so far.
    actions_of_command: usize,
}

impl<'a> Walker<'a> {
    pub fn new() -> Self {
        Self {
            open: Vec::with_capacity(16),
            leaves: Vec::new(),
            children: Memo::new(),
            previous: None,
            actions_of_command: 0,
        }
    }

    /// Replaces `rules` with the current action's candidates, in source order.
    pub fn candidates(&mut self, evaluator: &mut Evaluator<'a>, rules: &mut Vec<RuleId>) {
        let previous = self.previous.replace(evaluator.action);
        let stays = previous.is_some_and(|it| self.children.move_on(evaluator.actions, it, evaluator.action));
        self.actions_of_command = if stays { self.actions_of_command + 1 } else { 1 };
        self.open.push(Tree::root(evaluator.phase()));
        while let Some(id) = self.open.pop() {
            let Some(node) = evaluator.policy.node(id) else { continue };
            self.leaves.extend(&node.leaves);
            for switch in &node.switches {
                if may_open(&switch.probe, evaluator.action) {
                    self.follow(evaluator, switch);
                }
            }
        }
        self.leaves.sort_unstable_by_key(|leaf| leaf.rule);
        rules.clear();
        for leaf in self.leaves.drain(..) {
            if rules.last() != Some(&leaf.rule) && evaluator.may_match_by(leaf) {
                rules.push(leaf.rule);
            }
        }
    }

    fn follow(&mut self, evaluator: &Evaluator<'a>, switch: &Switch) {
        let (edges, context) = (evaluator.policy.edges(switch), evaluator.context);
        let Probe { field, kind } = &switch.probe;
        let start = self.open.len();
        self.add(evaluator, switch, MemoScope::of(field.root), |out| {
            probe(&evaluator.value(field), field.root, *kind, edges, context, out);
            // The packs see the table's operands in place of the first reading's.
            if field.root == FieldName::Operands && evaluator.first_reading().is_some() {
                probe(&Value::of(field, context, evaluator.action), field.root, *kind, edges, context, out);
            }
        });
        if field.root.info().indexed == Indexed::WithTyped {
            let typed = evaluator.actions.typed.iter().map(|text| Value::Text(text.as_ref().into()));
            self.add(evaluator, switch, MemoScope::Call, |out| {
                typed.for_each(|text| probe(&text, field.root, *kind, edges, context, out))
            });
        }
        for other in &evaluator.other_values(field) {
            probe(other, field.root, *kind, edges, context, &mut self.open);
        }
        if self.open.len() > start + 1 {
            distinct_from(start, &mut self.open);
        }
    }

    /// Opens the children that `find` gives, which stay the same throughout the scope.
    fn add(
        &mut self,
        evaluator: &Evaluator<'a>,
        switch: &Switch,
        scope: MemoScope,
        find: impl FnOnce(&mut Vec<NodeId>),
    ) {
        let is_worth_remembering = match scope {
            MemoScope::Action => false,
            MemoScope::Command => self.actions_of_command > FEW_ACTIONS,
            MemoScope::Call => evaluator.actions.list.len() > FEW_ACTIONS,
        };
        if !is_worth_remembering {
            return find(&mut self.open);
        }
        self.open.extend(&*self.children.of(scope).entry(switch.id()).or_insert_with(|| {
            let mut children = Vec::new();
            find(&mut children);
            distinct_from(0, &mut children);
            children
        }));
    }
}

/// Most of a node's switches are on fields that the action lacks, and this tells that sooner than their values do.
fn may_open(Probe { field, kind }: &Probe, action: &Action) -> bool {
    let needs_member = *kind == ProbeKind::Members;
    match field.root {
        FieldName::Via if needs_member => !action.frame.via.is_empty(),
        FieldName::FedBy if needs_member => !action.frame.fed_by.is_empty(),
        FieldName::Flag => action.command.as_ref().is_some_and(|command| !command.flags.is_empty()),
        FieldName::SentTo => action.sent_to.is_some(),
        root => match (root.info().presence, &action.target) {
            (Presence::Url | Presence::InUrl, target) => matches!(target, Target::Url(_)),
            (Presence::Sql, _) => action.sql.is_some(),
            (presence, Target::Path(access, _)) => {
                presence.accesses().is_empty() || presence.accesses().contains(access)
            }
            (presence, _) => presence.accesses().is_empty(),
        },
    }
}

fn distinct_from(start: usize, nodes: &mut Vec<NodeId>) {
    let mut added = nodes.split_off(start);
    added.sort_unstable();
    added.dedup();
    nodes.extend(added);
}

/// Adds the children that a value leads to: all of them, if any comparison with it may be a maybe.
fn probe(
    value: &Value<'_>,
    root: FieldName,
    kind: ProbeKind,
    edges: Edges<'_>,
    context: &CallContext<'_>,
    out: &mut Vec<NodeId>,
) {
    if let Value::Several(each) = value {
        let start = out.len();
        for one in each {
            probe(one, root, kind, edges, context, out);
            // Else each of many values could add all of many edges.
            if out.len() - start > edges.count() {
                return edges.add_all(out);
            }
        }
        return;
    }
    let mut find = |key: u64| {
        if edges.may_have(key) {
            edges.add_found(key, out);
        }
    };
    match (kind, value) {
        (_, Value::Absent | Value::Missing) | (ProbeKind::Presence, Value::Bool(false)) => {}
        (ProbeKind::Presence, _) => find(key::PRESENT),
        (_, Value::Unknown) => {}
        (ProbeKind::String, Value::Text(text)) => find(key::text(text)),
        (ProbeKind::Number, Value::Json(json)) if let Some(number) = compare::number(json) => find(key::number(number)),
        (ProbeKind::Members, Value::Words(words)) if words.iter().all(|word| word.is_known()) => {
            words.iter().map(|word| word.encoded()).for_each(|word| find(key::text(word)));
        }
        (ProbeKind::Members, Value::Flags { flags, .. }) if flags.iter().all(|flag| flag.name.is_known()) => {
            flags.iter().flat_map(|flag| flag.names()).map(SymbolicStr::encoded).for_each(|name| find(key::text(name)));
        }
        (ProbeKind::Segments, Value::Path { text, recursive }) => {
            let path = text.folded();
            // What is in /private stands for what is in the root, even where a glob hides which folder it is.
            let twin = path.strip_prefix("/private").map(SymbolicStr::to_owned).or_else(|| private_twin(&path));
            segments(&path, *recursive, context, &mut find);
            twin.iter().for_each(|twin| segments(twin, *recursive, context, &mut find));
        }
        (ProbeKind::Grams, Value::Path { text, .. }) if let Some(path) = text.known().filter(|it| it.is_ascii()) => {
            grams(&literals::fold(path), edges, out)
        }
        // Grams know only the case of ASCII letters.
        (ProbeKind::Grams, Value::Text(text)) if root.names_files() && !text.is_ascii() => edges.add_all(out),
        (ProbeKind::Labels, Value::Text(domain)) if domain.len() <= 256 => {
            let parents = domain.match_indices('.').filter_map(|(dot, _)| domain.get(dot + 1..));
            parents.chain([&**domain]).for_each(|parent| find(key::text(parent)));
        }
        // A result may be JSON in text, whose escapes would hide a gram.
        (ProbeKind::Grams, Value::Text(text)) if root.info().indexed != Indexed::WithoutGrams => {
            grams(&literals::fold(text), edges, out)
        }
        _ => edges.add_all(out),
    }
}

/// Finds the policy's paths at or above this one, and those within it if it is recursive or a glob.
fn segments(path: &SymbolicStr, recursive: bool, context: &CallContext<'_>, mut find: impl FnMut(u64)) {
    let folder = path.literal_folder();
    let reaches_within = recursive || folder.len() < path.len();
    for anchor in [Anchor::Root, Anchor::Home, Anchor::Project] {
        for base in context.bases(anchor) {
            let base = &*base.folded();
            let holds_base = || (reaches_within && base.is_under(folder)).then_some("");
            let Some(below) = holds_base().or_else(|| folder.strip_prefix(base)?.known()) else { continue };
            // No policy's path is as deep.
            key::folders(anchor, below).take(crate::model::glob::MAX_PATH_BYTES).for_each(&mut find);
            if reaches_within {
                find(key::within(anchor, below));
            }
        }
    }
}

fn grams(folded: &str, edges: Edges<'_>, out: &mut Vec<NodeId>) {
    // A long text may hold one gram many times.
    let mut found = foldhash::HashSet::default();
    for gram in key::grams(folded).filter(|&gram| edges.may_have(gram)) {
        let count = out.len();
        edges.add_found(gram, out);
        if out.len() > count && !found.insert(gram) {
            out.truncate(count);
        }
    }
}
