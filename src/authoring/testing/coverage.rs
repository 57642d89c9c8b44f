//! Which rules and exceptions the tests exercise.

use foldhash::HashSet;

use crate::compiler::id::Id;
use crate::compiler::ir;
use crate::eval::RuleMatch;
use crate::eval::why::ActionTrace;

/// A part of a rule that a test should exercise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Clause {
    /// Some action matches the rule.
    When,
    /// Some action would match the rule but for its `unless`.
    Unless,
}

/// The exercised clauses of one policy, by the index of their rule.
#[derive(Debug, Default)]
pub(crate) struct Coverage(HashSet<(usize, Clause)>);

impl Coverage {
    pub(super) fn record(&mut self, actions: &[ActionTrace]) {
        for trace in actions.iter().flat_map(|action| &action.rules) {
            let clause = match trace.rule_match {
                RuleMatch::Missed => continue,
                RuleMatch::Excused => Clause::Unless,
                RuleMatch::Waived | RuleMatch::Matched(_) => Clause::When,
            };
            self.0.insert((trace.rule.index(), clause));
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    /// Every clause of the policy's written rules, and whether it was exercised.
    pub fn clauses<'a>(&'a self, policy: &'a ir::Policy) -> impl Iterator<Item = (usize, Clause, bool)> + 'a {
        let written = policy.rules.iter().enumerate().filter(|(_, rule)| !rule.only_raises);
        written
            .flat_map(|(index, rule)| [Some((index, Clause::When)), rule.unless.map(|_| (index, Clause::Unless))])
            .flatten()
            .map(|(index, clause)| (index, clause, self.0.contains(&(index, clause))))
    }
}
