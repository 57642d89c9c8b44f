//! Files each rule in the tree.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::gate::Gate;
use super::{Edge, NodeId, Probe, RuleId};
use crate::compiler::id::{Id, IndexMap, IndexSet, id};
use crate::compiler::ir::{Atom, Cond, CondId, Conds, Phase, Policy, Test};
use crate::model::field::{Reading, Recorded};

/// The most gates on the way to a rule. More would hardly narrow the candidates.
const MAX_DEPTH: usize = 4;
/// The most alternatives of an `or` that are filed one by one.
const MAX_ALTERNATIVES: usize = 256;
/// The most places that `(a or b) and (c or d)` may multiply into.
const MAX_PRODUCT: usize = 16;
/// A longer list is a gate only at the root, where all rules share its edges.
const MAX_REPEATED_EDGES: usize = 64;
/// The most alternatives that a leaf names.
const MAX_ALTERNATIVES_A_LEAF: usize = 4;

id!(GateId);
/// A condition can hold only by one of these.
type Routes = Vec<Route>;

/// One way for a condition to hold: all of the gates open, and none of the alternatives is a no.
#[derive(Clone, Default)]
struct Route {
    gates: Vec<GateId>,
    /// The one that it takes of each `or` on its way, innermost first.
    alternatives: Vec<CondId>,
}

/// A rule at the end of one of its routes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Leaf {
    pub rule: RuleId,
    /// If one of these is a no, the rule does not match by this route.
    pub alternatives: Vec<CondId>,
    pub is_built_in: bool,
}

/// The decision tree with its labels.
#[derive(Debug)]
pub(crate) struct Tree {
    /// The roots come first, one for each phase.
    pub nodes: Vec<Node>,
    gates: IndexSet<Gate>,
}

#[derive(Debug, Default)]
pub(crate) struct Node {
    /// In the order of their rules.
    pub leaves: Vec<Leaf>,
    children: Vec<(GateId, NodeId)>,
}

impl Node {
    pub fn rules(&self) -> impl Iterator<Item = RuleId> {
        self.leaves.chunk_by(|a, b| a.rule == b.rule).filter_map(|leaves| Some(leaves.first()?.rule))
    }
}

/// A probe, and for each child the values that lead to it.
pub(crate) type Branches<'a> = (&'a Probe, Vec<(&'a [Edge], NodeId)>);

impl Tree {
    pub fn root(phase: Phase) -> NodeId {
        NodeId::at(phase as usize)
    }

    pub fn new(policy: &Policy) -> Self {
        let mut tree = Self { nodes: vec![Node::default(), Node::default()], gates: IndexSet::default() };
        let routes = tree.routes(&policy.conds);
        let ranks: Vec<_> = tree.gates.iter().map(Gate::rank).collect();
        let mut children = HashMap::default();
        for (id, rule) in RuleId::all(policy.rules.len()).zip(&policy.rules) {
            for route in routes.get(rule.when.index()).into_iter().flatten() {
                let mut node = Self::root(rule.phase);
                for gate in tree.worthwhile(&route.gates, &ranks) {
                    node = *children.entry((node, gate)).or_insert_with(|| tree.add_child(node, gate));
                }
                if let Some(node) = tree.nodes.get_mut(node.index()) {
                    let alternatives = route.alternatives.clone();
                    node.leaves.push(Leaf { rule: id, alternatives, is_built_in: rule.is_built_in });
                }
            }
        }
        tree
    }

    /// A node's children, grouped by what decides between them.
    pub fn branches(&self, node: &Node) -> Vec<Branches<'_>> {
        let mut branches = IndexMap::<_, Vec<_>>::default();
        for &(gate, child) in &node.children {
            let Some(gate) = self.gates.get_index(gate.index()) else { continue };
            branches.entry(&gate.probe).or_default().push((gate.edges.as_slice(), child));
        }
        branches.into_iter().collect()
    }

    fn add_child(&mut self, parent: NodeId, gate: GateId) -> NodeId {
        let child = NodeId::at(self.nodes.len());
        self.nodes.push(Node::default());
        if let Some(parent) = self.nodes.get_mut(parent.index()) {
            parent.children.push((gate, child));
        }
        child
    }

    fn worthwhile(&self, route: &[GateId], ranks: &[impl Ord]) -> Vec<GateId> {
        let gate = |id: &GateId| self.gates.get_index(id.index());
        let is_implied = |id| gate(id).is_some_and(|it| route.iter().filter_map(gate).any(|other| other.implies(it)));
        let mut route: Vec<_> = route.iter().filter(|id| !is_implied(id)).copied().collect();
        route.sort_unstable_by_key(|&gate| (ranks.get(gate.index()), gate));
        route.dedup();
        let first = route.first().copied();
        let is_short = |gate: GateId| {
            self.gates.get_index(gate.index()).is_some_and(|gate| gate.edges.len() <= MAX_REPEATED_EDGES)
        };
        route.retain(|&gate| Some(gate) == first || is_short(gate));
        route.truncate(MAX_DEPTH);
        route
    }

    /// The routes of every condition. Parts come before the whole, so one pass does it.
    fn routes(&mut self, conds: &Conds) -> Vec<Routes> {
        let open = || vec![Route::default()];
        let may_be_tried = triable(conds);
        let mut all: Vec<Routes> = Vec::with_capacity(conds.iter().len());
        for cond in conds.iter() {
            let routes_of =
                |parts: &[CondId]| parts.iter().filter_map(|&part| all.get(part.index())).collect::<Vec<_>>();
            let routes = match cond {
                Cond::Atom(atom) => {
                    let gates =
                        Gate::of(atom).into_iter().flat_map(|gate| [Some(gate), Gate::of_variable(atom)]).flatten();
                    let gates = gates.map(|gate| GateId::at(self.gates.insert_full(gate).0)).collect();
                    vec![Route { gates, ..Route::default() }]
                }
                Cond::Not(_) => open(),
                Cond::Surely(inner) => all.get(inner.index()).cloned().unwrap_or_else(open),
                Cond::All(parts) => routes_of(parts).into_iter().fold(open(), both),
                Cond::Any(parts) => {
                    let through = |&part: &CondId| {
                        // The routes of an `or` within an `or` name their own.
                        let is_named = may_be_tried.get(part.index()) == Some(&true)
                            && !matches!(conds.get(part), Some(Cond::Any(_)));
                        all.get(part.index())
                            .into_iter()
                            .flatten()
                            .map(move |route| route.through(is_named.then_some(part)))
                    };
                    let routes: Routes = parts.iter().flat_map(through).take(MAX_ALTERNATIVES + 1).collect();
                    let is_open = routes.len() > MAX_ALTERNATIVES || routes.iter().any(|route| route.gates.is_empty());
                    if is_open { open() } else { routes }
                }
            };
            all.push(routes);
        }
        all
    }
}

/// Leaving a gate out is always safe, so this gives up where the routes would grow too much.
fn both(left: Routes, right: &Routes) -> Routes {
    if left.len().min(right.len()) > 1 && left.len() * right.len() > MAX_PRODUCT {
        return left;
    }
    left.iter().flat_map(|a| right.iter().map(move |b| a.and(b))).collect()
}

impl Route {
    fn and(&self, other: &Self) -> Self {
        let alternatives = self.alternatives.iter().chain(&other.alternatives);
        Self {
            gates: self.gates.iter().chain(&other.gates).copied().take(2 * MAX_DEPTH).collect(),
            alternatives: alternatives.copied().take(MAX_ALTERNATIVES_A_LEAF).collect(),
        }
    }

    fn through(&self, alternative: Option<CondId>) -> Self {
        self.and(&Self { gates: Vec::new(), alternatives: Vec::from_iter(alternative) })
    }
}

/// For each condition, whether it may be tried out of turn. One that asks history, the machine or a long list is
/// reached only if what stands before it in its rule holds.
fn triable(conds: &Conds) -> Vec<bool> {
    let mut all: Vec<bool> = Vec::with_capacity(conds.iter().len());
    for cond in conds.iter() {
        let is_triable = |part: &CondId| all.get(part.index()) == Some(&true);
        all.push(match cond {
            Cond::Atom(Atom::Total { .. } | Atom::Chance { .. } | Atom::Test { test: Test::Listed(..), .. }) => false,
            Cond::Atom(atom) => atom.fields().all(|field| match field.root.info().recorded {
                Recorded::IfRead(reading) => reading == Reading::Variable,
                _ => true,
            }),
            Cond::Not(part) | Cond::Surely(part) => is_triable(part),
            Cond::All(parts) | Cond::Any(parts) => parts.iter().all(is_triable),
        });
    }
    all
}
