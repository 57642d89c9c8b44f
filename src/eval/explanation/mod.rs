//! What `policyc explain` tells beyond a trace: each action's fields, and a chosen rule part by part.

mod clauses;
mod fields;

pub(crate) use clauses::Clause;
pub(crate) use fields::Fields;

use super::Evaluator;
use super::why::{ActionTrace, Detail, Nearnesses, RuleTrace};
use crate::compiler::id::Id;
use crate::compiler::ir::{Atom, Rule, Totals, Walk};
use crate::compiler::tree::RuleId;

#[derive(Debug)]
pub(crate) struct Explanation {
    pub trace: ActionTrace,
    pub fields: Fields,
    /// One for each chosen rule that the action is put to.
    pub accounts: Vec<Account>,
}

/// How one rule met one action.
#[derive(Debug)]
pub(crate) struct Account {
    pub trace: RuleTrace,
    pub clauses: Vec<Clause>,
}

impl Evaluator<'_> {
    /// Once rules are chosen, no other that misses is of interest.
    pub fn explain(&mut self, chosen: Option<&[RuleId]>) -> Vec<Explanation> {
        let traces = self.trace(if chosen.is_some() { Detail::Candidates } else { Detail::AllRules });
        let (policy, mut explanations) = (self.policy, Vec::with_capacity(traces.len()));
        let is_of_interest = |id, rule: &Rule| chosen.map_or(!rule.is_built_in, |ids| ids.contains(&id));
        let rules = RuleId::all(policy.summary.rule_count)
            .filter_map(|id| policy.rule(id).filter(|rule| is_of_interest(id, rule)));
        let atoms = Walk::new(policy, rules.flat_map(Rule::conds), Totals::Enter).atoms();
        let asked = atoms.flat_map(Atom::fields).map(|field| field.root).collect();
        for (trace, action) in traces.into_iter().zip(&self.actions.list) {
            self.turn_to(action);
            let (mut known, mut accounts) = (Nearnesses::default(), Vec::new());
            for &id in chosen.unwrap_or_default() {
                let Some(rule) = policy.rule(id).filter(|rule| self.reaches(rule)) else { continue };
                let trace = self.trace_rule(id, rule, &mut known);
                accounts.push(Account { clauses: self.clauses(rule, trace.rule_match, &mut known), trace });
            }
            explanations.push(Explanation { trace, fields: self.fields(&asked), accounts });
        }
        explanations
    }
}
