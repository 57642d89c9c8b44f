//! Each comparison that the author wrote, with what the statement around it says.
//!
//! `subcommand == "i"` is right or wrong only for a given program, and that is named elsewhere: in the same `and`, in
//! a `let`, in the `when` above an `unless`, or in the rule that is waived. A comparison in a `let` has a site for each
//! statement that uses it.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::{by_fields, vocabulary};
use crate::compiler::diag::Span;
use crate::compiler::id::Id;
use crate::compiler::ir::{
    Atom, Clause, Comparison, Cond, CondId, Effect, Literal, Policy, Term, TermId, Test, Verdict,
};
use crate::model::{Field, FieldName};

/// A condition on more names than this says little about any of them.
const MAX_PINNED: usize = 32;
const VISITS_AT_LEAST: usize = 100_000;
const VISITS_A_TERM: usize = 8;

#[derive(Debug, Clone)]
pub(super) struct Site<'a> {
    pub comparison: &'a Comparison,
    pub field: &'a Field,
    /// Several only for a list of regexes.
    pub tests: Vec<&'a Test>,
    /// It is `!=`, `not in` or `outside`.
    pub negated: bool,
    pub around: Around<'a>,
    /// Its rule also compares `cmd`, which has all that the other fields leave out.
    pub reads_cmd_too: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Around<'a> {
    pub clause: Clause,
    pub pins: Rc<Pins<'a>>,
    /// The verdict is the stricter for it to hold.
    pub tightens: bool,
    /// The rule cannot match without it.
    pub is_needed: bool,
    pub is_under_surely: bool,
    /// The condition of the total that it stands in.
    pub counted: Option<CondId>,
    pub parent: Option<Rc<Parent>>,
}

/// An `and` or an `or` that a site stands in, within one total or outside all.
#[derive(Debug)]
pub(super) struct Parent {
    pub term: TermId,
    pub tightens: bool,
    pub parent: Option<Rc<Parent>>,
}

/// The only values that these fields can have. `None` leaves a field open.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Pins<'a> {
    pub programs: Option<Vec<&'a str>>,
    pub subcommands: Option<Vec<&'a str>>,
    pub tools: Option<Vec<&'a str>>,
}

impl<'a> Pins<'a> {
    fn join(
        &self,
        other: &Self,
        each: impl Fn(&Option<Vec<&'a str>>, &Option<Vec<&'a str>>) -> Option<Vec<&'a str>>,
    ) -> Self {
        Self {
            programs: each(&self.programs, &other.programs),
            subcommands: each(&self.subcommands, &other.subcommands),
            tools: each(&self.tools, &other.tools),
        }
    }

    fn and(&self, other: &Self) -> Self {
        self.join(other, |left, right| match (left, right) {
            (Some(left), Some(right)) => Some(left.iter().copied().filter(|it| right.contains(it)).collect()),
            _ => left.clone().or_else(|| right.clone()),
        })
    }

    fn or(&self, other: &Self) -> Self {
        self.join(other, |left, right| {
            let (left, right) = left.as_ref().zip(right.as_ref())?;
            let both: Vec<_> = left.iter().chain(right.iter().filter(|it| !left.contains(it))).copied().collect();
            (both.len() <= MAX_PINNED).then_some(both)
        })
    }
}

impl<'a> Site<'a> {
    /// Whether a value that fits makes the verdict stricter. A repair elsewhere would let more calls through.
    pub fn restricts(&self) -> bool {
        self.around.tightens != self.negated
    }

    /// Like [`Self::restricts`], but a match of `approve` under `default block` also displaces that default.
    pub fn only_restricts(&self, policy: &Policy) -> bool {
        let verdict = self.around.clause.rule.and_then(|rule| policy.rules.get(rule)?.effect.verdict());
        self.restricts() && verdict.is_none_or(|it| it == Verdict::Allow || it >= policy.default)
    }

    pub fn parents(&self) -> impl Iterator<Item = &Parent> {
        std::iter::successors(self.around.parent.as_deref(), |parent| parent.parent.as_deref())
    }

    /// The comparisons of the same `and`, with itself, if there are but a few.
    pub fn siblings(&self, policy: &'a Policy) -> impl Iterator<Item = (&'a Comparison, Tested<'a>)> {
        let parts = match self.around.parent.as_ref().and_then(|parent| policy.notes.terms.get(parent.term.index())) {
            Some(Term::All(parts)) if parts.len() <= MAX_PINNED => parts.as_slice(),
            _ => &[],
        };
        parts.iter().flatten().filter_map(|part| match policy.notes.terms.get(part.index())? {
            Term::Comparison(comparison) => Some((comparison, tested(policy, comparison)?)),
            _ => None,
        })
    }
}

/// A field, its tests, and whether they are negated.
pub(super) type Tested<'a> = (&'a Field, Vec<&'a Test>, bool);

pub(super) fn tested<'a>(policy: &'a Policy, comparison: &Comparison) -> Option<Tested<'a>> {
    let atom = |id: &CondId| match policy.conds.get(*id)? {
        Cond::Atom(Atom::Test { field, test, negated }) => Some((field, test, *negated)),
        _ => None,
    };
    let ids = match policy.conds.get(comparison.cond)? {
        Cond::Any(parts) => parts.get(..comparison.values.len())?,
        _ => std::slice::from_ref(&comparison.cond),
    };
    let (field, _, negated) = atom(ids.first()?)?;
    Some((field, ids.iter().filter_map(atom).map(|(_, test, _)| test).collect(), negated))
}

/// The sites whose text `is_own`, and whether that is all of them.
pub(super) fn survey<'a>(policy: &'a Policy, is_own: &dyn Fn(Span) -> bool) -> (Vec<Site<'a>>, bool) {
    let terms = &policy.notes.terms;
    let mut pins: Vec<Rc<Pins<'_>>> = Vec::with_capacity(terms.len());
    let open = Rc::<Pins<'_>>::default();
    for term in terms {
        let of = |part: &Option<TermId>| part.and_then(|it| pins.get(it.index())).unwrap_or(&open);
        let own = match term {
            Term::Comparison(comparison) => pinned_by(policy, comparison),
            Term::Surely(part) => Some(Pins::clone(of(part))),
            Term::All(parts) => Some(parts.iter().fold(Pins::default(), |all, part| all.and(of(part)))),
            Term::Any(parts) => parts.iter().map(|part| Pins::clone(of(part))).reduce(|any, part| any.or(&part)),
            Term::Not(_) | Term::Total { .. } => None,
        };
        pins.push(own.filter(|own| *own != *open).map_or_else(|| open.clone(), Rc::new));
    }
    let pins_of = |term: Option<TermId>| term.and_then(|it| pins.get(it.index())).unwrap_or(&open).clone();
    let (mut sites, mut visits) = (Vec::<Site<'a>>::new(), VISITS_AT_LEAST + VISITS_A_TERM * terms.len());
    for &clause in &policy.notes.clauses {
        let rule = clause.rule.and_then(|rule| policy.rules.get(rule));
        if rule.is_some_and(|rule| !is_own(rule.span) && rule.waivers.is_empty()) {
            continue;
        }
        let around = Around {
            clause,
            pins: pins_of(clause.excepts),
            tightens: clause.is_exception == rule.is_some_and(|rule| rule.effect == Effect::Allow),
            is_needed: !clause.is_exception,
            is_under_surely: false,
            counted: None,
            parent: None,
        };
        let (mut pending, mut seen) = (vec![(Some(clause.term), around)], HashSet::default());
        while let Some((id, mut around)) = pending.pop() {
            let Some((id, term)) = id.and_then(|id| Some((id, terms.get(id.index())?))) else { continue };
            let Some(left) = visits.checked_sub(1) else { return (sites, false) };
            visits = left;
            if !seen.insert((id, around.tightens, around.pins.clone())) {
                continue;
            }
            match term {
                Term::Comparison(comparison) => {
                    let found = tested(policy, comparison).filter(|_| is_own(comparison.span));
                    sites.extend(found.map(|(field, tests, negated)| Site {
                        comparison,
                        field,
                        tests,
                        negated,
                        around,
                        reads_cmd_too: false,
                    }));
                }
                Term::Not(part) => {
                    pending.push((*part, Around { tightens: !around.tightens, is_needed: false, ..around }))
                }
                Term::Surely(part) => pending.push((*part, Around { is_under_surely: true, ..around })),
                Term::All(parts) | Term::Any(parts) => {
                    around.pins = Rc::new(around.pins.and(&pins_of(Some(id))));
                    around.is_needed &= matches!(term, Term::All(_));
                    around.parent =
                        Some(Rc::new(Parent { term: id, tightens: around.tightens, parent: around.parent }));
                    pending.extend(parts.iter().rev().map(|part| (*part, around.clone())));
                }
                Term::Total { cond, counted, since } => {
                    let inside = Around { pins: open.clone(), parent: None, ..around };
                    pending.push((*since, Around { tightens: !inside.tightens, is_needed: false, ..inside.clone() }));
                    pending.push((*counted, Around { counted: Some(*cond), ..inside }));
                }
            }
        }
    }
    let on_cmd = sites.iter().filter(|site| site.field.root == FieldName::Cmd);
    let on_cmd: HashSet<_> = on_cmd.map(|site| site.around.clause.rule).collect();
    sites.iter_mut().for_each(|site| site.reads_cmd_too = on_cmd.contains(&site.around.clause.rule));
    (sites, true)
}

/// The known programs that a pattern is plainly for: `/^pip3?$/`, or `"python"` as a start.
fn programs_in(test: &Test) -> Option<Vec<&'static str>> {
    let start = match test {
        Test::Matches(regex) => {
            let written = regex.to_string();
            let names = (written.starts_with("/^") && written.ends_with("$/")).then(|| by_fields::texts(regex))?;
            let names: Option<BTreeSet<_>> = names.iter().map(|name| vocabulary::program(name)).collect();
            let is_open = written.contains(".*") || written.contains(".+");
            return names.filter(|names| !names.is_empty() && !is_open).map(Vec::from_iter);
        }
        Test::StartsWith(starts) if let [start] = starts.as_slice() => start.clone(),
        Test::Like(globs) if let [glob] = globs.as_slice() => glob.shown().strip_suffix('*')?.to_owned(),
        _ => return None,
    };
    let program = vocabulary::program(&start)?;
    vocabulary::programs().all(|other| other == program || !other.starts_with(&start)).then(|| vec![program])
}

pub(super) fn pinned_by<'a>(policy: &'a Policy, comparison: &Comparison) -> Option<Pins<'a>> {
    let Cond::Atom(Atom::Test { field, test, negated: false }) = policy.conds.get(comparison.cond)? else {
        return None;
    };
    let Test::OneOf(values) = test else {
        return (field.root == FieldName::Program).then(|| Pins { programs: programs_in(test), ..Pins::default() });
    };
    let text = |value: &'a Literal| if let Literal::String(text) = value { Some(text.as_str()) } else { None };
    let names = || (values.len() <= MAX_PINNED).then(|| values.iter().map(text).collect()).flatten();
    match field.root {
        FieldName::Program => Some(Pins { programs: names(), ..Pins::default() }),
        FieldName::Subcommand => Some(Pins { subcommands: names(), ..Pins::default() }),
        FieldName::Tool => Some(Pins { tools: names(), ..Pins::default() }),
        _ => None,
    }
}

/// The text that more than one site reads. An edit there for one of them may be wrong for another.
pub(super) fn shared(sites: &[Site<'_>]) -> HashSet<Span> {
    let mut uses = HashMap::<Span, usize>::default();
    let mut lists = HashMap::<usize, usize>::default();
    for Site { comparison, .. } in sites {
        let list = lists.entry(comparison.values.as_ptr().addr()).or_default();
        *list += 1;
        // Two uses of a list show all that there is to know.
        let values = comparison.values.iter().take_while(|_| *list <= 2);
        values.chain([&comparison.span]).for_each(|span| *uses.entry(*span).or_default() += 1);
    }
    uses.into_iter().filter(|(_, count)| *count > 1).map(|(span, _)| span).collect()
}
