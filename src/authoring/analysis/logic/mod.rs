//! Conditions as boolean formulas over facts about one action.
//!
//! Formulas form one and-inverter graph, in which equal formulas have one id, whichever policy they
//! come from. So two policies that differ only in order, names and `let`s get the very same formulas.

mod atoms;
mod axioms;
mod clock;
mod fact;
mod inner;
mod names;
mod parts;
mod rules;
mod spelling;
mod totals;

use std::cell::Cell;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Not;

use foldhash::HashMap;

pub(super) use self::atoms::{as_address, as_number};
pub(super) use fact::{Bound, Fact, FieldId, Kind, Measure, PatternId, QueryId, Slot, State, Subject, View};
pub(super) use names::Name;
pub(super) use parts::container;
pub(super) use rules::{PolicyLogic, RuleLogic};
pub(super) use totals::{End, Total, UNIT};

use super::strings::Pattern;
use crate::compiler::id::{Id, IndexSet};
use crate::model::tools::{self, Tool};
use crate::model::{Day, Field, Zone};

/// An `and` of more parts stays whole inside another, so that a large `let` is stored once.
const MAX_FLATTENED: usize = 32;
/// Deep enough to see that a list of paths has only grown.
const IMPLICATION_DEPTH: u32 = 6;
const IMPLICATION_STEPS: u32 = 200_000;

/// A node of the graph, and in the lowest bit whether it is negated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Formula(u32);

impl Formula {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// Without its negation.
    pub fn plain(self) -> Self {
        Self(self.0 & !1)
    }

    /// The formula that says that this one has this value.
    pub fn is(self, value: bool) -> Self {
        if value { self } else { !self }
    }
}

impl Id for Formula {
    fn at(index: usize) -> Self {
        Self((index as u32) << 1)
    }

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Fact(Fact),
    /// Sorted; true if empty.
    All(std::rc::Rc<[Formula]>),
}

/// Yes, no or maybe, as two booleans (dual-rail).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Truth {
    pub must: Formula,
    pub may: Formula,
}

impl Truth {
    pub const NO: Self = Self { must: Formula::FALSE, may: Formula::FALSE };
}

impl From<Formula> for Truth {
    fn from(holds: Formula) -> Self {
        Self { must: holds, may: holds }
    }
}

impl Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        Self { must: !self.may, may: !self.must }
    }
}

/// Gives each distinct value a number.
struct Table<I, T>(IndexSet<T>, PhantomData<I>);

impl<I: Id, T: Eq + Hash> Table<I, T> {
    fn new() -> Self {
        Self(IndexSet::default(), PhantomData)
    }

    fn id(&mut self, item: T) -> I {
        I::at(self.0.insert_full(item).0)
    }

    #[expect(clippy::indexing_slicing, reason = "ids come from `id` alone, and nothing is removed")]
    fn get(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

pub(super) struct Logic {
    nodes: Table<Formula, Node>,
    fields: Table<FieldId, (Slot, Field)>,
    patterns: Table<PatternId, Pattern>,
    totals: Table<QueryId, Total>,
    /// The built-in tools and those that any of the policies declares.
    pub tools: Vec<Tool>,
    /// Earlier days are not considered.
    pub today: Day,
    /// The first day that is as good as today for every comparison seen so far.
    pub first_day: Option<Day>,
    /// That of the last policy, in which examples are written.
    pub zone: Zone,
    axioms: HashMap<Fact, Formula>,
    /// See [`Self::as_spelt`].
    spelt: HashMap<Formula, Formula>,
    /// For the side questions of lemmas: whether each has been shown to be impossible.
    pub refuted: HashMap<Formula, bool>,
}

impl Logic {
    pub fn new(today: Day) -> Self {
        let mut nodes = Table::new();
        nodes.id(Node::All([].into()));
        let (fields, patterns, totals) = (Table::new(), Table::new(), Table::new());
        let (tools, axioms) = (tools::built_in(), HashMap::default());
        Self {
            nodes,
            fields,
            patterns,
            totals,
            tools,
            today,
            first_day: None,
            zone: Zone::default(),
            axioms,
            spelt: HashMap::default(),
            refuted: HashMap::default(),
        }
    }

    pub fn node(&self, formula: Formula) -> &Node {
        self.nodes.get(formula)
    }

    pub fn fact(&mut self, fact: Fact) -> Formula {
        self.nodes.id(Node::Fact(fact))
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let mut flat = Vec::new();
        for part in parts {
            match self.node(part) {
                _ if part == Formula::FALSE => return part,
                Node::All(inner) if !part.is_negated() && inner.len() <= MAX_FLATTENED => flat.extend(inner.iter()),
                _ => flat.push(part),
            }
        }
        flat.sort_unstable();
        flat.dedup();
        match flat.as_slice() {
            [only] => *only,
            _ if flat.array_windows().any(|&[first, second]| first == !second) => Formula::FALSE,
            _ => self.nodes.id(Node::All(flat.into())),
        }
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        !self.all(parts.into_iter().map(Formula::not))
    }

    pub fn implies(&mut self, premise: Formula, conclusion: Formula) -> Formula {
        !self.all([premise, !conclusion])
    }

    fn all_hold(&mut self, parts: &[Truth]) -> Truth {
        Truth { must: self.all(parts.iter().map(|part| part.must)), may: self.all(parts.iter().map(|part| part.may)) }
    }

    fn any_holds(&mut self, parts: &[Truth]) -> Truth {
        Truth { must: self.any(parts.iter().map(|part| part.must)), may: self.any(parts.iter().map(|part| part.may)) }
    }

    /// A field of the action in this slot. What belongs to the whole call is the same in every slot.
    pub fn field_id(&mut self, slot: Slot, field: impl Into<Field>) -> FieldId {
        let field = field.into();
        let is_shared = field.root.info().source.is_per_call();
        self.fields.id((if is_shared { Slot::OWN } else { slot }, field))
    }

    pub fn field(&self, id: FieldId) -> &Field {
        &self.fields.get(id).1
    }

    pub fn slot(&self, id: FieldId) -> Slot {
        self.fields.get(id).0
    }

    pub fn pattern(&self, id: PatternId) -> &Pattern {
        self.patterns.get(id)
    }

    pub fn total(&self, id: QueryId) -> &Total {
        self.totals.get(id)
    }

    /// The fact that a field of the action in this slot is in this state.
    pub fn state(&mut self, slot: Slot, field: impl Into<Field>, state: State) -> Formula {
        let field = self.field_id(slot, field);
        self.fact(Fact::Is(field, state))
    }

    /// The same statement about another action of the same call.
    pub fn moved(&mut self, formula: Formula, slot: Slot, done: &mut HashMap<Formula, Formula>) -> Formula {
        let plain = formula.plain();
        let moved = done.get(&plain).copied().unwrap_or_else(|| match self.node(plain).clone() {
            Node::All(parts) => {
                let parts: Vec<_> = parts.iter().map(|&part| self.moved(part, slot, done)).collect();
                self.all(parts)
            }
            Node::Fact(fact) => {
                let fact = self.moved_fact(fact, slot);
                self.fact_in_slot(fact, slot)
            }
        });
        done.insert(plain, moved);
        moved.is(!formula.is_negated())
    }

    fn moved_fact(&mut self, fact: Fact, slot: Slot) -> Fact {
        let mut field = |id: FieldId| self.field_id(slot, self.field(id).clone());
        match fact {
            Fact::Is(id, state) => Fact::Is(field(id), state),
            Fact::Fits { subject, pattern, surely } if !matches!(subject.view, View::Typed | View::Commands) => {
                Fact::Fits { subject: Subject { field: field(subject.field), ..subject }, pattern, surely }
            }
            Fact::Related { left, relation, right, surely } => {
                Fact::Related { left: field(left), relation, right: field(right), surely }
            }
            Fact::TotalRelated { query, compare, limit, surely } => {
                Fact::TotalRelated { limit: field(limit), query: self.moved_total(query, slot), compare, surely }
            }
            Fact::AtLeast(Measure::Total(query, end), bound) => {
                Fact::AtLeast(Measure::Total(self.moved_total(query, slot), end), bound)
            }
            Fact::AtLeast(Measure::Number(id), bound) => Fact::AtLeast(Measure::Number(field(id)), bound),
            Fact::Further { fields, meets } => Fact::Further { fields: fields.map(field), meets },
            Fact::Range(query) => Fact::Range(self.moved_total(query, slot)),
            shared => shared,
        }
    }

    /// Whether the shape of the formulas alone shows that the first implies the second.
    pub fn plainly_implies(&self, premise: Formula, conclusion: Formula) -> bool {
        self.implies_within(premise, conclusion, IMPLICATION_DEPTH, &Cell::new(IMPLICATION_STEPS))
    }

    fn implies_within(&self, premise: Formula, conclusion: Formula, depth: u32, steps: &Cell<u32>) -> bool {
        steps.update(|left| left.saturating_sub(1));
        let parts = |formula: Formula| match self.node(formula) {
            Node::All(parts) if depth > 0 && steps.get() > 0 && parts.len() <= MAX_FLATTENED => {
                Some(parts.iter().copied())
            }
            _ => None,
        };
        let follows = |premise, conclusion| self.implies_within(premise, conclusion, depth - 1, steps);
        premise == conclusion
            || parts(conclusion).is_some_and(|mut parts| match conclusion.is_negated() {
                true => parts.any(|part| follows(premise, !part)),
                false => parts.all(|part| follows(premise, part)),
            })
            || parts(premise).is_some_and(|mut parts| match premise.is_negated() {
                true => parts.all(|part| follows(!part, conclusion)),
                false => parts.any(|part| follows(part, conclusion)),
            })
    }
}
