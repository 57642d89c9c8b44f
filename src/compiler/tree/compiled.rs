//! A policy as the runtime holds it: one block of bytes, of which a call decodes what it reaches.
//!
//! The same bytes serve in memory and in the cache on disk. Their layout belongs to one build of
//! the program and is never kept across builds.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::edges::{Bucket, BucketId};
use super::table::{self, Table};
use super::{Bytes, Edge, Edges, Leaf, NodeId, RuleId, Switch, Tree, key, members};
use crate::compiler::id::{Id, IndexSet};
use crate::compiler::ir::{
    Atom, Cond, CondId, Effect, LongList, Lookup, MessagePart, Phase, Policy, Query, Rule, Test, Totals, Verdict, Walk,
};
use crate::model::tools::Tool;
use crate::model::{Day, FieldName, Zone};

#[derive(Debug)]
pub(crate) struct Compiled {
    pub summary: Summary,
    bytes: Bytes,
    /// Where the policy ends in `bytes`.
    end: usize,
    conds: Table<CondId, Cond>,
    rules: Table<RuleId, Rule>,
    nodes: Table<NodeId, FlatNode>,
    buckets: Table<BucketId, Bucket>,
    lists: Lists,
    damaged: AtomicBool,
}

/// Where the members of each long list are, by its digest.
type Lists = BTreeMap<u128, members::Place>;

/// What is needed of a policy for every call.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub default: Verdict,
    pub zone: Zone,
    pub contact: Option<String>,
    pub rule_count: usize,
    pub tools: Vec<Tool>,
    /// The fields that conditions read.
    pub roots: BTreeSet<FieldName>,
    /// The names that conditions and messages read from `env`.
    pub variables: BTreeSet<String>,
    /// What conditions ask of history.
    pub queries: Vec<Query>,
    pub uses_chance: bool,
    pub has_after_rules: bool,
    /// The phases with a rule that inspects code: enforced, and in shadow.
    inspected: [Vec<Phase>; 2],
    /// Whether a rule answers in a tool's place.
    pub has_canned_rules: bool,
    pub redactions: Vec<RuleId>,
    pub expiries: Vec<Expiry>,
}

/// A waiver that ends.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Expiry {
    pub rule: String,
    /// Its last day.
    pub until: Day,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FlatNode {
    pub leaves: Vec<Leaf>,
    pub switches: Vec<Switch>,
}

/// Comes last in the bytes, followed by its length.
#[derive(Serialize, Deserialize)]
struct Directory {
    summary: Summary,
    conds: Range<usize>,
    rules: Range<usize>,
    nodes: Range<usize>,
    buckets: Range<usize>,
    lists: Lists,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum EncodeError {
    #[error("the policy cannot be compiled: {0}")]
    Serialise(#[from] postcard::Error),
    #[error("the compiled policy cannot be read back")]
    ReadBack,
}

impl Compiled {
    /// Fails only if the policy cannot be serialised, which would be a bug.
    pub fn new(policy: &Policy) -> Result<Self, EncodeError> {
        let bytes = encode(policy)?;
        let end = bytes.len();
        Self::from_bytes(Bytes::Whole(bytes), end).ok_or(EncodeError::ReadBack)
    }

    /// The policy in the bytes before `end`.
    pub fn from_bytes(bytes: Bytes, end: usize) -> Option<Self> {
        let directory: Directory = postcard::from_bytes(&bytes.get(bytes.record_before(end)?)?).ok()?;
        Some(Self {
            summary: directory.summary,
            conds: Table::new(directory.conds, &bytes)?,
            rules: Table::new(directory.rules, &bytes)?,
            nodes: Table::new(directory.nodes, &bytes)?,
            buckets: Table::new(directory.buckets, &bytes)?,
            lists: directory.lists,
            damaged: AtomicBool::new(false),
            bytes,
            end,
        })
    }

    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        self.bytes.get(0..self.end).map(Cow::into_owned)
    }

    pub fn rule(&self, id: RuleId) -> Option<&Rule> {
        self.checked(self.rules.get(id, &self.bytes))
    }

    pub fn node(&self, id: NodeId) -> Option<&FlatNode> {
        self.checked(self.nodes.get(id, &self.bytes))
    }

    pub fn edges<'a>(&'a self, switch: &'a Switch) -> Edges<'a> {
        Edges { policy: self, switch }
    }

    pub(super) fn bucket(&self, id: BucketId) -> Option<&Bucket> {
        self.checked(self.buckets.get(id, &self.bytes))
    }

    /// Visits a long list's members from `start` on, in order, until `visit` breaks off.
    pub fn visit_members(&self, list: &LongList, start: &str, visit: &mut dyn FnMut(&str) -> ControlFlow<()>) {
        let root = self.lists.get(&list.digest).cloned();
        self.checked(root.and_then(|root| members::visit_from(start, root, &self.bytes, visit)));
    }

    /// Whether any look-up has failed. No decision made since then can be trusted.
    pub fn is_damaged(&self) -> bool {
        self.damaged.load(Ordering::Relaxed)
    }

    fn checked<T>(&self, found: Option<T>) -> Option<T> {
        if found.is_none() {
            self.damaged.store(true, Ordering::Relaxed);
        }
        found
    }
}

impl Lookup for Compiled {
    fn cond(&self, id: CondId) -> Option<&Cond> {
        self.checked(self.conds.get(id, &self.bytes))
    }
}

fn encode(policy: &Policy) -> postcard::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // First, so that all that every call reads lies together.
    let mut lists = Lists::new();
    for cond in policy.conds.iter() {
        if let Cond::Atom(Atom::Test { test: Test::Listed(_, list), .. }) = cond
            && !lists.contains_key(&list.digest)
        {
            lists.insert(list.digest, members::write(list.members(), &mut bytes)?);
        }
    }
    let mut buckets = Vec::new();
    let nodes = flatten(&Tree::new(policy), &mut buckets);
    let directory = Directory {
        lists,
        summary: Summary::of(policy),
        conds: table::write(&policy.conds.iter().collect::<Vec<_>>(), &mut bytes)?,
        rules: table::write(&policy.rules, &mut bytes)?,
        buckets: table::write(&buckets, &mut bytes)?,
        nodes: table::write(&nodes, &mut bytes)?,
    };
    let start = bytes.len();
    postcard::to_io(&directory, &mut bytes)?;
    bytes.extend(((bytes.len() - start) as u32).to_le_bytes());
    Ok(bytes)
}

/// Appends every switch's edges to `buckets`.
fn flatten(tree: &Tree, buckets: &mut Vec<Bucket>) -> Vec<FlatNode> {
    // Literals that share most of their text are told apart by the gram that is least used so far.
    let mut gram_uses = HashMap::<u64, u32>::default();
    let mut key_of = |edge: &Edge| match edge {
        Edge::Text(text) => key::text(text),
        Edge::Number(number) => key::number(*number),
        Edge::Folder(path) => key::folder(path.anchor, path.literal_folder()),
        Edge::Present => key::PRESENT,
        Edge::Literal(text) => {
            let gram = key::grams(text).min_by_key(|gram| gram_uses.get(gram).copied()).unwrap_or_default();
            *gram_uses.entry(gram).or_default() += 1;
            gram
        }
    };
    let mut switch = |(probe, children): super::build::Branches<'_>| {
        let each = children.iter().flat_map(|&(edges, child)| edges.iter().map(move |edge| (edge, child)));
        let mut edges = BTreeSet::new();
        for (edge, child) in each {
            edges.insert((key_of(edge), child));
            if let Edge::Folder(path) = edge {
                edges
                    .extend(key::holders(path.anchor, path.literal_folder()).into_iter().map(|holder| (holder, child)));
            }
        }
        Switch::new(probe, &edges, buckets)
    };
    let flat = |node: &super::Node| FlatNode {
        leaves: node.leaves.clone(),
        switches: tree.branches(node).into_iter().filter_map(&mut switch).collect(),
    };
    tree.nodes.iter().map(flat).collect()
}

impl Summary {
    /// Whether an enforced rule of this phase inspects code. If none does, no file may bear on the verdict.
    pub fn inspects(&self, phase: Phase) -> bool {
        self.inspected[0].contains(&phase)
    }

    /// The same with the shadow rules.
    pub fn inspects_or_shadows(&self, phase: Phase) -> bool {
        self.inspected.iter().any(|phases| phases.contains(&phase))
    }

    fn of(policy: &Policy) -> Self {
        // From the rules alone, so that an `assert` or an unused `let` costs nothing at run time.
        let atoms: Vec<_> =
            Walk::new(&policy.conds, policy.rules.iter().flat_map(Rule::conds), Totals::Enter).atoms().collect();
        let fields = || atoms.iter().flat_map(|atom| atom.fields());
        let parts = policy.rules.iter().filter_map(|rule| rule.effect.message()).flat_map(|message| &message.0);
        let shown = parts.filter_map(|part| if let MessagePart::Field(field) = part { Some(field) } else { None });
        let variables = fields().chain(shown).filter(|field| field.root == FieldName::Env);
        let queries: IndexSet<_> = atoms
            .iter()
            .filter_map(|atom| if let Atom::Total { query, .. } = atom { Some(query) } else { None })
            .collect();
        let is_redaction = |rule: &Rule| matches!(rule.effect, Effect::Redact { .. });
        let waivers = policy.rules.iter().flat_map(|rule| rule.waivers.iter().map(move |waiver| (rule, waiver)));
        let mut statements = HashSet::default();
        Self {
            default: policy.default,
            zone: policy.zone.clone(),
            contact: policy.contact.clone(),
            rule_count: policy.rules.len(),
            tools: policy.tools.clone(),
            roots: fields().map(|field| field.root).collect(),
            variables: variables.map(|field| field.key().to_owned()).collect(),
            queries: queries.into_iter().cloned().collect(),
            uses_chance: atoms.iter().any(|atom| matches!(atom, Atom::Chance { .. })),
            has_after_rules: policy.rules.iter().any(|rule| rule.phase == Phase::After),
            inspected: [false, true].map(|is_shadow| {
                let inspecting = || policy.rules.iter().filter(|rule| rule.inspects && rule.is_shadow == is_shadow);
                let phases = [Phase::Before, Phase::After].into_iter();
                phases.filter(|&phase| inspecting().any(|rule| rule.phase == phase)).collect()
            }),
            has_canned_rules: policy
                .rules
                .iter()
                .any(|it| matches!(it.effect.verdict(), Some(Verdict::Respond | Verdict::Fail))),
            redactions: RuleId::all(policy.rules.len())
                .zip(&policy.rules)
                .filter(|(_, rule)| is_redaction(rule))
                .map(|(id, _)| id)
                .collect(),
            expiries: waivers
                .filter(|(_, waiver)| statements.insert(waiver.span))
                .filter_map(|(rule, waiver)| {
                    Some(Expiry {
                        rule: waiver.subject(rule).to_owned(),
                        until: waiver.until?,
                        reason: waiver.reason.clone(),
                    })
                })
                .collect(),
        }
    }
}
