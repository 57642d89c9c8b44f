//! Reasons in words: why a rule missed an action, and where a maybe came from.

use foldhash::HashMap;

use super::judge::{Reports, RuleMatch};
use super::value::Value;
use super::walk::Walker;
use super::{Doubt, Evaluator, Truth};
use crate::compiler::id::Id;
use crate::compiler::ir::{Atom, Cond, CondId, Lookup, Rule, Test, Treatment, Verdict, show};
use crate::compiler::tree::RuleId;
use crate::model::field::{Presence, Shown};
use crate::model::{FieldName, Scope, Type};
use crate::text::quote::json_string;

/// Of a call's inner actions, only the first so many meet every rule. A script may have thousands.
const MAX_INNER_IN_FULL: usize = 100;
/// Of a list, a reason names so many of the items that bear on the action.
const MAX_ITEMS_NAMED: usize = 2;

/// Which rules a trace tells about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    AllRules,
    /// Those that the tree leads to. All others miss, and cost nothing.
    Candidates,
}

/// How one action fared against the rules.
#[derive(Debug)]
pub(crate) struct ActionTrace {
    /// In words.
    pub action: String,
    /// `None` for an outer action.
    pub inner: Option<InnerTrace>,
    pub verdict: Verdict,
    /// `None` if the default decided.
    pub rule: Option<RuleId>,
    /// That rule is a `trust` rule.
    pub is_by_trust: bool,
    /// Why no rule can have it trusted. Asked only of an action that lacks nothing else.
    pub withheld: Option<std::borrow::Cow<'static, str>>,
    /// One for each traced rule of the call's phase, in order.
    pub rules: Vec<RuleTrace>,
}

impl ActionTrace {
    pub fn treatment(&self) -> Treatment {
        Treatment::new(self.verdict, self.is_by_trust && self.withheld.is_none())
    }

    /// What about this action keeps its call from being trusted.
    pub fn distrust(&self) -> Option<String> {
        match &self.withheld {
            Some(why) => Some(format!("{}, and {why}", self.action)),
            None if self.is_by_trust || self.inner.is_some() => None,
            None => Some(format!("{}, which meets no `trust` rule for certain", self.action)),
        }
    }
}

#[derive(Debug)]
pub(crate) struct InnerTrace {
    /// The statements that lead to it, outermost first.
    pub callers: Vec<String>,
    /// The command that rules meet, if it is written otherwise.
    pub twin: Option<String>,
    pub is_unseen: bool,
}

#[derive(Debug)]
pub(crate) struct RuleTrace {
    /// The rule's place in `ir::Policy::rules`.
    pub rule: RuleId,
    pub rule_match: RuleMatch,
    /// The verdict with which it competed.
    pub verdict: Option<Verdict>,
    /// Why it missed, was excused or is a maybe. Empty for a definite match.
    pub why: String,
    /// Whether a single comparison, its `unless` or a waiver stood between it and a match.
    pub is_near_miss: bool,
    /// How near its `when` came, if it missed.
    pub nearness: Nearness,
}

/// How near a condition came to holding.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Nearness {
    /// Comparisons of the action's own fields that held.
    pub held: u32,
    pub failed: u32,
    /// A comparison of `program` held.
    pub names_the_program: bool,
    /// One of `tool` or `program` failed.
    pub is_for_another_program: bool,
    pub is_for_another_subcommand: bool,
    /// One of `flags` or `flag` failed.
    pub wants_a_flag: bool,
    /// One failed on the path or the URL that the action has.
    pub misses_the_target: bool,
    first_failed: Option<CondId>,
}

/// By condition, and whether a pack asks.
pub(super) type Nearnesses = HashMap<(CondId, bool), Nearness>;

impl Nearness {
    /// The nearest comes first.
    pub fn distance(&self) -> impl Ord + use<> {
        (self.is_for_another_program, self.is_for_another_subcommand, self.failed, std::cmp::Reverse(self.held))
    }

    fn and(self, other: Self) -> Self {
        Self {
            held: self.held.saturating_add(other.held),
            failed: self.failed.saturating_add(other.failed),
            names_the_program: self.names_the_program || other.names_the_program,
            is_for_another_program: self.is_for_another_program || other.is_for_another_program,
            is_for_another_subcommand: self.is_for_another_subcommand || other.is_for_another_subcommand,
            wants_a_flag: self.wants_a_flag || other.wants_a_flag,
            misses_the_target: self.misses_the_target || other.misses_the_target,
            first_failed: self.first_failed.or(other.first_failed),
        }
    }
}

fn is_of_a_target(root: FieldName) -> bool {
    let presence = root.info().presence;
    !presence.accesses().is_empty() || matches!(presence, Presence::Url | Presence::InUrl)
}

impl Evaluator<'_> {
    /// Runs the plain interpreter and keeps its reasons.
    pub fn trace(&mut self, detail: Detail) -> Vec<ActionTrace> {
        let (policy, phase) = (self.policy, self.phase());
        let count = if detail == Detail::AllRules { policy.summary.rule_count } else { 0 };
        let all: Vec<_> =
            RuleId::all(count).filter(|&id| policy.rule(id).is_some_and(|it| it.phase == phase)).collect();
        let (mut traces, mut walker, mut candidates, mut inner) = (Vec::new(), Walker::new(), Vec::new(), 0);
        for current in &self.actions.list {
            self.turn_to(current);
            inner += usize::from(current.is_inner());
            let ids = if detail == Detail::Candidates || current.is_inner() && inner > MAX_INNER_IN_FULL {
                walker.candidates(self, &mut candidates);
                &candidates
            } else {
                &all
            };
            let action_verdict = self.rule_on(ids, &mut Reports::default());
            let mut known = HashMap::default();
            let reached: Vec<_> =
                ids.iter().filter_map(|&id| Some((id, policy.rule(id).filter(|it| self.reaches(it))?))).collect();
            let rules = reached.into_iter().map(|(id, rule)| self.trace_rule(id, rule, &mut known)).collect();
            traces.push(ActionTrace {
                action: self.action_in_words(),
                inner: current.is_inner().then(|| InnerTrace {
                    callers: self.callers_in_words(),
                    twin: self.twin_in_words(),
                    is_unseen: current.unseen.is_some(),
                }),
                verdict: action_verdict.verdict,
                rule: action_verdict.rule.map(|(id, _)| id),
                is_by_trust: action_verdict.is_by_trust(),
                withheld: (action_verdict.is_by_trust() || current.is_inner()).then(|| self.withheld()).flatten(),
                rules,
            });
        }
        traces
    }

    pub(super) fn trace_rule(&mut self, id: RuleId, rule: &Rule, known: &mut Nearnesses) -> RuleTrace {
        let rule_match = self.meet(rule);
        let mut nearness = Nearness::default();
        let (why, is_near_miss) = match rule_match {
            RuleMatch::Missed => self.as_seen_by(rule, |this| {
                nearness = this.nearness(rule.when, known);
                let failed = nearness.first_failed.unwrap_or(rule.when);
                let why = format!("`{}` does not hold{}", this.in_brief(failed), this.actual(failed));
                (why, nearness.failed == 1 && nearness.held > 0)
            }),
            RuleMatch::Excused => self.as_seen_by(rule, |this| {
                let held = rule.unless.map(|unless| this.part_that_is(Truth::must, unless));
                (format!("its exception `{}` holds", this.in_brief(held.unwrap_or(rule.when))), true)
            }),
            RuleMatch::Waived => ("it is waived".to_owned(), true),
            RuleMatch::Matched(Truth::Yes) => (String::new(), false),
            RuleMatch::Matched(_) => (self.doubt_in(rule), false),
        };
        let verdict = if let RuleMatch::Matched(truth) = rule_match { self.verdict_of(rule, truth) } else { None };
        RuleTrace { rule: id, rule_match, verdict, why, is_near_miss, nearness }
    }

    pub(super) fn nearness(&mut self, id: CondId, known: &mut Nearnesses) -> Nearness {
        if let Some(&nearness) = known.get(&(id, self.is_in_a_pack)) {
            return nearness;
        }
        let failed = Nearness { failed: 1, first_failed: Some(id), ..Nearness::default() };
        let holds = self.truth(id).may();
        let nearness = match self.policy.cond(id) {
            Some(Cond::All(parts)) => {
                parts.iter().fold(Nearness::default(), |sum, &part| sum.and(self.nearness(part, known)))
            }
            Some(Cond::Any(parts)) => {
                match parts.iter().map(|&part| self.nearness(part, known)).min_by_key(Nearness::distance) {
                    Some(nearest) if holds || nearest.held > 0 => nearest,
                    nearest => Nearness { failed: 1, first_failed: Some(id), ..nearest.unwrap_or_default() },
                }
            }
            Some(Cond::Atom(Atom::Test { field, .. })) if !holds => Nearness {
                is_for_another_program: matches!(field.root, FieldName::Tool | FieldName::Program),
                is_for_another_subcommand: field.root == FieldName::Subcommand,
                wants_a_flag: matches!(field.root, FieldName::Flags | FieldName::Flag),
                misses_the_target: is_of_a_target(field.root) && !matches!(self.value(field), Value::Absent),
                ..failed
            },
            _ if !holds => failed,
            Some(Cond::Atom(Atom::Test { field, negated, .. })) => {
                let is_of_the_tool = matches!(field.root, FieldName::Tool | FieldName::Args | FieldName::Result);
                let is_telling = field.root.info().scope == Scope::Action || is_of_the_tool && !self.is_in_a_shell();
                let names_the_program = field.root == FieldName::Program && !negated;
                Nearness { held: is_telling.into(), names_the_program, ..Nearness::default() }
            }
            _ => Nearness::default(),
        };
        known.insert((id, self.is_in_a_pack), nearness);
        nearness
    }

    pub(super) fn is_in_a_shell(&self) -> bool {
        self.action.command.is_some() || self.context.call.tool == "terminal"
    }

    /// A condition in a few words. Of a list, it names the items that fit or may fit the action.
    pub(super) fn in_brief(&mut self, id: CondId) -> String {
        let mut atom = self.policy.cond(id);
        while let Some(Cond::Not(inner) | Cond::Surely(inner)) = atom {
            atom = self.policy.cond(*inner);
        }
        let mut items = Vec::new();
        if let Some(Cond::Atom(Atom::Test { field, test, .. })) = atom {
            let value = self.value(field);
            let fits = |item: &Test| value.each().iter().any(|one| self.test_of_one(field, one, item, false).may());
            if test.of_item(0).is_some() && fits(test) {
                let each = (0..usize::MAX).map_while(|at| Some((at, test.of_item(at)?)));
                items.extend(each.filter(|(_, item)| fits(item)).map(|(at, _)| at).take(MAX_ITEMS_NAMED));
            }
        }
        if items.is_empty() && matches!(self.truth(id), Truth::Maybe(_)) {
            // No item is to blame, so the first stands for the list.
            items.push(0);
        }
        show::brief(self.policy, id, &items)
    }

    /// The innermost alternative that has the wanted truth.
    fn part_that_is(&mut self, wanted: fn(Truth) -> bool, id: CondId) -> CondId {
        match self.policy.cond(id) {
            Some(Cond::Any(parts)) if let Some(&part) = parts.iter().find(|&&part| wanted(self.truth(part))) => {
                self.part_that_is(wanted, part)
            }
            _ => id,
        }
    }

    /// Why a rule that matched is only a maybe.
    pub(super) fn doubt_in(&mut self, rule: &Rule) -> String {
        let Some((id, doubt)) = self.source_of_doubt(rule) else { return String::new() };
        self.as_seen_by(rule, |this| {
            format!("`{}` is a maybe: {}{}", this.in_brief(id), doubt.reason(), this.actual(id))
        })
    }

    /// Whether [`Self::doubt_in`] names a total `across fleet` that history cannot tell.
    pub(super) fn doubts_a_fleet_total(&mut self, rule: &Rule) -> bool {
        let Some((id, _)) = self.source_of_doubt(rule) else { return false };
        match self.policy.cond(id) {
            Some(Cond::Atom(Atom::Total { query, .. })) => query.across_fleet && self.total(id, query).is_err(),
            _ => false,
        }
    }

    /// The first comparison of a rule that is a maybe.
    fn source_of_doubt(&mut self, rule: &Rule) -> Option<(CondId, Doubt)> {
        let own = [rule.when].into_iter().chain(rule.unless).collect();
        self.as_seen_by(rule, |this| this.first_maybe(own))
            .or_else(|| self.first_maybe(self.waivers(rule).flatten().collect()))
    }

    fn first_maybe(&mut self, mut parts: Vec<CondId>) -> Option<(CondId, Doubt)> {
        let mut found = None;
        while let Some((id, Truth::Maybe(doubt))) =
            parts.iter().map(|&id| (id, self.truth(id))).find(|(_, truth)| matches!(truth, Truth::Maybe(_)))
        {
            found = Some((id, doubt));
            parts = match self.policy.cond(id) {
                Some(Cond::All(parts) | Cond::Any(parts)) => parts.clone(),
                Some(Cond::Not(inner) | Cond::Surely(inner)) => vec![*inner],
                _ => Vec::new(),
            };
        }
        found
    }

    /// What a comparison found, in brackets.
    pub(super) fn actual(&mut self, id: CondId) -> String {
        match self.policy.cond(id) {
            Some(Cond::Atom(Atom::Test { field, .. } | Atom::Fields { left: field, .. })) => match self.value(field) {
                Value::Absent | Value::Missing => format!(" (no {field})"),
                Value::Several(each) if each.is_empty() => format!(" (no {field})"),
                Value::Bool(_) => String::new(),
                Value::Unknown => format!(" ({field} is unknown)"),
                Value::Words([word]) if matches!(Value::symbolic(word), Value::Unknown) => {
                    format!(" ({field} is unknown)")
                }
                _ if field.root.info().shown != Shown::Freely => String::new(),
                Value::Text(_) if field.ty() == Type::Json => {
                    format!(" ({field} is {})", json_string(&self.field_in_words(field)))
                }
                _ => match self.field_in_words(field) {
                    shown if shown.is_empty() => format!(" ({field} is empty)"),
                    shown => format!(" ({field} is {shown})"),
                },
            },
            Some(Cond::Surely(inner)) => match self.truth(*inner) {
                Truth::Maybe(doubt) => format!(" ({})", doubt.reason()),
                _ => self.actual(*inner),
            },
            Some(Cond::Atom(Atom::Total { query, .. })) => match self.total(id, query) {
                Ok(total) => format!(" (the total is {total})"),
                Err(cause) => format!(" ({cause})"),
            },
            _ => String::new(),
        }
    }
}
