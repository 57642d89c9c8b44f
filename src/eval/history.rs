//! What calls add to `seen`, `count` and `sum`. A store keeps the earlier calls' part.

use std::ops::Add;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::value::Value;
use super::{Doubt, Evaluator, Scene, Split, Truth, compare};
use crate::ir::{Compare, CondId, Number, Query};
use crate::tree::Compiled;

/// The calls before the one that is being decided.
pub(crate) trait History {
    /// The query's total over the earlier calls that were not blocked, or why it is unknown.
    /// The call itself is left out, even if it is a retry or has come back with its result.
    fn earlier(&self, policy: &Compiled, query: &Query) -> Result<Total, String>;
    /// The call's place in its session, blocked calls included. A retry keeps its number.
    fn call_number(&self) -> u64;
}

/// The history of a session's first call.
pub(crate) struct NoHistory;

impl History for NoHistory {
    fn earlier(&self, _: &Compiled, _: &Query) -> Result<Total, String> {
        Ok(Total::default())
    }

    fn call_number(&self) -> u64 {
        0
    }
}

/// The least and the most that a total can be, in billionths, so that sums of money are exact.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Total {
    pub least: i128,
    pub most: i128,
}

const UNIT: i128 = 1_000_000_000;
/// Stands for no bound, and leaves room to add up billions of such.
const HUGE: i128 = 1 << 94;

impl Total {
    const ONE: Self = Self { least: UNIT, most: UNIT };
    const ANY: Self = Self { least: -HUGE, most: HUGE };

    /// The range that holds both.
    pub fn or(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    /// This total if something holds, and otherwise nothing.
    fn only_if(self, truth: Truth) -> Self {
        match truth {
            Truth::Yes => self,
            Truth::Maybe(_) => self.or(Self::default()),
            Truth::No => Self::default(),
        }
    }

    fn compare(self, compare: Compare, limit: Number) -> Truth {
        let limit = billionths(limit);
        let inside = (self.least..=self.most).contains(&limit).then_some(limit);
        let mut answers = [self.least, self.most].into_iter().chain(inside).map(|it| compare.accepts(it.cmp(&limit)));
        let first = answers.next();
        if answers.all(|answer| Some(answer) == first) {
            (first == Some(true)).into()
        } else {
            Truth::Maybe(Doubt::Range)
        }
    }
}

impl Add for Total {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { least: self.least.saturating_add(other.least), most: self.most.saturating_add(other.most) }
    }
}

impl std::fmt::Display for Total {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [least, most] = [self.least, self.most].map(|end| end as f64 / UNIT as f64);
        match () {
            () if self.least == self.most => write!(out, "{least}"),
            () if self.most >= HUGE / 2 => out.write_str("unknown"),
            () => write!(out, "between {least} and {most}"),
        }
    }
}

fn billionths(number: Number) -> i128 {
    let exact = match number {
        Number::Whole(whole) => whole.saturating_mul(UNIT),
        Number::Fraction(_) => (number.as_f64() * UNIT as f64).round() as i128,
    };
    exact.clamp(-HUGE, HUGE)
}

/// What one call does to a query's total.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Contribution {
    /// Whether it meets the `since` condition, so that nothing before it counts.
    pub resets: Truth,
    /// What it adds after its last reset.
    pub adds: Total,
    /// What it adds before that.
    cleared: Total,
    last_reset: Option<u32>,
}

impl Contribution {
    pub fn of(query: &Query, policy: &Compiled, scene: &Scene<'_>, split: &Split<'_>) -> Self {
        let mut whole = Self { resets: Truth::No, adds: Total::default(), cleared: Total::default(), last_reset: None };
        let Some(mut evaluator) = Evaluator::new(policy, scene, split, &NoHistory) else { return whole };
        let mut counted = Truth::No;
        let mut actions: Vec<_> = split.actions.iter().collect();
        actions.sort_by_key(|action| action.step);
        for step in actions.chunk_by(|a, b| a.step == b.step) {
            let mut meets = |cond: CondId| {
                Truth::any(step.iter().map(|action| {
                    evaluator.turn_to(action);
                    evaluator.truth(cond)
                }))
            };
            let (counts, resets) = (meets(query.cond), query.since.map_or(Truth::No, &mut meets));
            let amount = match &query.sum {
                None => Total::ONE.only_if(counts),
                // The amount belongs to the call, however many of its commands meet the condition.
                Some(field) => amount(&evaluator.value(field)).only_if(Truth::all([counts, !counted])),
            };
            counted = Truth::all([Truth::any([counted, counts]), !resets]);
            whole.adds = whole.adds + amount;
            if resets.may() {
                whole.cleared = whole.cleared + whole.adds;
                whole.adds = whole.adds.only_if(!resets);
                whole.resets = Truth::any([whole.resets, resets]);
                whole.last_reset = step.first().map(|action| action.step);
            }
        }
        whole
    }

    /// The total once this call has been made.
    pub fn onto(&self, earlier: Total) -> Total {
        earlier.only_if(!self.resets) + self.adds
    }
}

fn amount(value: &Value<'_>) -> Total {
    match value {
        Value::Absent | Value::Missing => Total::default(),
        Value::Json(json) if let Some(number) = compare::number(json) => {
            // A tool may well refuse a negative amount, so it cannot be relied on to free a budget.
            Total { least: billionths(number), most: billionths(number).max(0) }
        }
        _ => Total::ANY,
    }
}

/// For each total that was asked for: the earlier calls' part and this call's.
pub(super) type Totals = HashMap<CondId, (Result<Total, String>, Contribution)>;

impl Evaluator<'_> {
    pub(super) fn total_is(&mut self, id: CondId, query: &Query, compare: Compare, limit: Number) -> Truth {
        self.total(id, query).map_or(Truth::Maybe(Doubt::NoHistory), |total| total.compare(compare, limit))
    }

    /// The total as the current action meets it, or why it is unknown.
    pub(super) fn total(&mut self, id: CondId, query: &Query) -> Result<Total, &str> {
        let (earlier, own) = self.totals.entry(id).or_insert_with(|| {
            (self.history.earlier(self.policy, query), Contribution::of(query, self.policy, self.scene, self.split))
        });
        let earlier = *earlier.as_ref().map_err(String::as_str)?;
        let total = own.onto(earlier);
        // A reset that comes later in the call has not happened yet when this action runs.
        let is_before_reset = own.last_reset.is_some_and(|reset| self.action.step <= reset);
        Ok(if is_before_reset { total.or(earlier + own.cleared) } else { total })
    }
}
