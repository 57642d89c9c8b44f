//! What one call adds to a total.
//!
//! Under `by`, the value of a field puts each action in a *group*, and an action asks for its own group's total. An
//! action whose value is unknown may be in any group. One that has no value is in none, but if it meets the `since`
//! condition, it resets them all. So a store keeps several [shares](Share) of a query, each a total of its own: a
//! group's total is its `Group` from the last of the `Resets` on, plus the `Unplaced`.

use foldhash::HashMap;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::evaluator::MemoScope;
use super::history::{Aggregate, Gaps, NoHistory, Total};
use super::value::Value;
use super::{Doubt, Evaluator, Truth, compare};
use crate::actions::Actions;
use crate::compiler::id::IndexSet;
use crate::compiler::ir::{CondId, Query};
use crate::compiler::tree::Compiled;
use crate::model::{Action, CallContext, Field, FieldName, Runs};

/// Of one call's actions, those in further groups are taken to be in an unknown one.
const MAX_GROUPS: usize = 1000;
const UNKNOWN: Truth = Truth::Maybe(Doubt::Unknown);

/// A digest of a value after `by`. Stores keep it, and an agent picks the values, so it resists collisions.
pub(crate) type GroupId = u128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Group {
    Known(GroupId),
    Unknown,
    /// The action has no value, or the query no `by`.
    None,
}

impl Group {
    pub fn known(self) -> Option<GroupId> {
        if let Self::Known(id) = self { Some(id) } else { None }
    }

    fn of(value: &Value<'_>) -> Self {
        // A tool may well take `7`, `7.0` and `"7"` for the same order.
        let text = match value {
            Value::Absent | Value::Missing => return Self::None,
            Value::Unknown | Value::IllTyped | Value::Symbolic(_) | Value::AtLeast(..) | Value::Several(_) => {
                return Self::Unknown;
            }
            Value::Path { text, .. } if text.has_wildcard() => return Self::Unknown,
            Value::Json(json) => compare::number(json).map_or_else(|| sorted(json), |number| number.to_string()).into(),
            other => other.shown(),
        };
        Self::Known(Sha256::digest(text.as_bytes()).first_chunk().map_or(0, |bytes| u128::from_be_bytes(*bytes)))
    }
}

fn sorted(json: &Json) -> String {
    let mut json = json.clone();
    json.sort_all_objects();
    json.to_string()
}

/// Whose actions a total counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Share {
    /// All. Under `by`, each only may count: it is the total for an action in no known group.
    Whole,
    /// Those that are known to be in the group.
    Group(GroupId),
    /// Those whose group is unknown.
    Unplaced,
    /// None; only the resets that may be any group's.
    Resets,
    /// `Group` and `Unplaced` in one.
    AskedBy(GroupId),
}

/// What a step, or under `by` one of its actions, means to a query.
#[derive(Debug, Clone, Copy)]
struct StepMatch {
    step: u32,
    group: Group,
    counts: Truth,
    resets: Truth,
    amount: Total,
    /// The amount belongs to the call, however many of its commands meet the condition.
    is_the_calls: bool,
}

/// How one call meets a query.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    /// In order, without those that mean nothing.
    matches: Vec<StepMatch>,
    /// `None` without `by`.
    groups: Option<IndexSet<GroupId>>,
}

impl Evaluator<'_> {
    /// A value can be a megabyte that 100,000 actions share, so its digest is remembered.
    pub fn group(&mut self, query: &Query) -> Group {
        let Some(field) = &query.by else { return Group::None };
        let scope = MemoScope::of(field.root);
        if let Some(&group) = self.groups.of(scope).get(field) {
            return group;
        }
        let group = Group::of(&self.value(field));
        self.groups.of(scope).insert(field.clone(), group);
        group
    }
}

impl Tally {
    pub fn of(
        query: &Query,
        policy: &Compiled,
        context: &CallContext<'_>,
        actions: &Actions<'_>,
        gaps: Option<Gaps<'_>>,
    ) -> Self {
        let mut tally = Self { matches: Vec::new(), groups: query.by.as_ref().map(|_| IndexSet::default()) };
        let Some(mut evaluator) = Evaluator::new(policy, context, actions, &NoHistory) else { return tally };
        let counts_once = actions.whole.as_ref().is_some_and(|whole| {
            evaluator.turn_to(whole);
            evaluator.truth(query.cond).must()
        });
        let mut actions: Vec<&Action> = actions.list.iter().filter(|it| query.inspects || !it.is_inner()).collect();
        actions.sort_by_key(|action| action.step);
        for step in actions.chunk_by(|a, b| a.step == b.step) {
            let runs = step.first().map_or(Runs::Once, |action| action.runs);
            let happens = if runs == Runs::Perhaps { UNKNOWN } else { Truth::Yes };
            for part in step.chunks(if query.by.is_some() { 1 } else { step.len() }) {
                let mut meets = |cond: CondId| {
                    let each = part.iter().map(|action| {
                        evaluator.turn_to(action);
                        let truth = match gaps {
                            Some(gaps) => evaluator.truth_despite(gaps, cond, &mut HashMap::default()),
                            None => evaluator.truth(cond),
                        };
                        if action.is_inner() { truth.doubted(Doubt::Inner) } else { truth }
                    });
                    Truth::all([Truth::any(each), happens])
                };
                let (counts, resets) = (meets(query.cond), query.since.map_or(Truth::No, &mut meets));
                if !counts.may() && !resets.may() {
                    continue;
                }
                let lacks = |field: &Field| gaps.is_some_and(|gaps| gaps(field, evaluator.action));
                let (amount, is_the_calls) = match &query.sum {
                    // Any record of the call's commands tells that much of them.
                    None if lacks(&FieldName::Opaque.into()) => (Total::ANY_COUNT, false),
                    Some(field) if lacks(field) => (Total::ANY, false),
                    None if counts_once => (Total::count(Runs::Once), true),
                    None => (Total::count(runs), false),
                    Some(field) => (Total::amount(&evaluator.value(field)), true),
                };
                let is_lost = query.by.as_ref().is_some_and(lacks);
                let group = if is_lost { Group::Unknown } else { tally.admitted(evaluator.group(query)) };
                tally.matches.push(StepMatch {
                    step: evaluator.action.step,
                    group,
                    counts,
                    resets,
                    amount,
                    is_the_calls,
                });
            }
        }
        tally
    }

    fn admitted(&mut self, group: Group) -> Group {
        let (Group::Known(id), Some(groups)) = (group, &mut self.groups) else { return group };
        if groups.len() < MAX_GROUPS {
            groups.insert(id);
        }
        if groups.contains(&id) { group } else { Group::Unknown }
    }

    /// The shares beside the whole that a store is to keep.
    pub fn shares(&self) -> impl Iterator<Item = Share> {
        let of_groups = self.groups.iter().flatten().map(|&id| Share::Group(id));
        self.groups.iter().flat_map(|_| [Share::Unplaced, Share::Resets]).chain(of_groups)
    }

    /// What an action of this group asks for.
    pub(super) fn share_for(&self, group: Option<GroupId>) -> Share {
        match group {
            Some(id) if self.groups.as_ref().is_some_and(|groups| groups.contains(&id)) => Share::AskedBy(id),
            Some(_) => Share::Unplaced,
            None => Share::Whole,
        }
    }

    /// Whether an action of this group adds to the share, and whether it resets it, if it meets those conditions.
    fn bearing(&self, group: Group, share: Share) -> (Truth, Truth) {
        match (group, share) {
            _ if self.groups.is_none() => (Truth::Yes, Truth::Yes),
            (Group::None, Share::Whole) => (UNKNOWN, Truth::Yes),
            (Group::None, _) => (Truth::No, Truth::Yes),
            (_, Share::Whole) | (Group::Unknown, Share::Unplaced | Share::AskedBy(_)) => (UNKNOWN, UNKNOWN),
            (Group::Unknown, Share::Group(_) | Share::Resets) => (Truth::No, UNKNOWN),
            (Group::Known(own), Share::Group(id) | Share::AskedBy(id)) if own == id => (Truth::Yes, Truth::Yes),
            (Group::Known(_), _) => (Truth::No, Truth::No),
        }
    }

    pub fn contribution(&self, share: Share) -> Contribution {
        let nothing = Total::default();
        let mut whole = Contribution { resets: Truth::No, adds: nothing, cleared: nothing, last_reset: None };
        let mut counted = Truth::No;
        for step in self.matches.chunk_by(|a, b| a.step == b.step) {
            let (mut counts, mut resets, mut counting) = (Truth::No, Truth::No, None);
            for matched in step {
                let (adds_here, resets_here) = self.bearing(matched.group, share);
                let own = Truth::all([matched.counts, adds_here]);
                counting = counting.or(own.may().then_some(matched));
                counts = Truth::any([counts, own]);
                resets = Truth::any([resets, Truth::all([matched.resets, resets_here])]);
            }
            if let Some(&StepMatch { amount, is_the_calls, .. }) = counting {
                whole.adds =
                    whole.adds + amount.only_if(if is_the_calls { Truth::all([counts, !counted]) } else { counts });
            }
            counted = Truth::all([Truth::any([counted, counts]), !resets]);
            if resets.may() {
                whole.cleared = whole.cleared + whole.adds;
                whole.adds = whole.adds.only_if(!resets);
                whole.resets = Truth::any([whole.resets, resets]);
                whole.last_reset = step.first().map(|matched| matched.step);
            }
        }
        whole
    }
}

/// What one call does to a share of a query's total.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Contribution {
    /// Whether it meets the `since` condition, so that nothing before it counts.
    resets: Truth,
    /// What it adds after its last reset.
    adds: Total,
    /// What it adds before that.
    cleared: Total,
    last_reset: Option<u32>,
}

impl Contribution {
    pub fn aggregate(&self) -> Aggregate {
        Aggregate::of_call(self.adds, self.resets)
    }

    /// The total as the call's command at this step meets it.
    pub(super) fn onto(&self, earlier: Total, step: u32) -> Total {
        let total = earlier.only_if(!self.resets) + self.adds;
        // A reset that comes later in the call has not happened yet when this command runs.
        let is_before_reset = self.last_reset.is_some_and(|reset| step <= reset);
        if is_before_reset { total.or(earlier + self.cleared) } else { total }
    }
}
