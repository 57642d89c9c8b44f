//! Inner actions: which rules and totals they meet, and where a block only asks. This mirrors `eval::leniency`,
//! but for a function that is only defined: proofs are about code that runs.

use super::{Formula, Logic, Slot, State, Truth};
use crate::compiler::ir::{Effect, Rule};
use crate::model::FieldName;

impl Logic {
    pub(in crate::authoring::analysis) fn is_inner(&mut self, slot: Slot) -> Formula {
        self.state(slot, FieldName::Inner, State::True)
    }

    /// A condition as a rule or an assertion meets it.
    pub(in crate::authoring::analysis) fn reached(&mut self, cond: Truth, meets_inner_actions: bool) -> Truth {
        let is_outer = !self.is_inner(Slot::OWN);
        if meets_inner_actions { cond } else { self.all_hold(&[cond, is_outer.into()]) }
    }

    /// A condition as a total counts it: an inner action is at most a maybe.
    pub(super) fn counted(&mut self, cond: Truth, inspects: bool) -> Truth {
        let outer = self.reached(cond, false);
        if inspects { Truth { may: cond.may, ..outer } } else { outer }
    }

    /// Whether a rule that has matched so gives `approve` in place of its `block`.
    pub(super) fn only_asks(&mut self, rule: &Rule, matched: Truth) -> Formula {
        if !rule.meets_inner_actions() || !matches!(rule.effect, Effect::Block(_)) {
            return Formula::FALSE;
        }
        let parts = [FieldName::Cmd, FieldName::Reads, FieldName::Writes, FieldName::Url];
        let mut only_unseen = parts.map(|part| !self.state(Slot::OWN, part, State::Present)).to_vec();
        only_unseen
            .extend([self.state(Slot::OWN, FieldName::Unseen, State::True), Formula::TRUE.is(!rule.reads_unseen)]);
        let is_unknown = self.state(Slot::OWN, FieldName::Script, State::WithUnknownValue);
        let either = [self.all(only_unseen), self.all([Formula::TRUE.is(rule.is_final), !matched.must, is_unknown])];
        self.any(either)
    }
}
