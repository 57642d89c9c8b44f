//! What no `trust` rule can vouch for, since its condition cannot see all that the action does.

use std::borrow::Cow;
use std::rc::Rc;

use super::Evaluator;
use super::judge::Reports;
use super::walk::Walker;
use crate::actions::{Actions, reach};
use crate::model::{Action, Target};

impl Evaluator<'_> {
    /// Asked only once every outer action has met a `trust` rule.
    pub(super) fn withholds_trust(&self) -> bool {
        self.actions.list.iter().any(|action| against_action(action).is_some()) || self.against_call().is_some()
    }

    /// Why the current action, inner or outer, keeps its call from being trusted, as a clause.
    pub(super) fn withheld(&self) -> Option<Cow<'static, str>> {
        // What holds of the whole call is said once.
        let first = self.actions.list.iter().find(|action| !action.is_inner());
        let is_first = first.is_some_and(|first| std::ptr::eq(first, self.action));
        against_action(self.action).map(Cow::Borrowed).or_else(|| is_first.then(|| self.against_call())?)
    }

    fn against_call(&self) -> Option<Cow<'static, str>> {
        let found = || self.untrusted_place().or_else(|| reach::obstacle(self.context, self.actions));
        self.actions.rider.map(Cow::Borrowed).or_else(|| found().map(Cow::Owned))
    }

    /// A place that the call enters or lists, and that the policy would not trust it to read.
    fn untrusted_place(&self) -> Option<String> {
        let is_same = |a: &Action, b: &Action| a.command.as_ref().map(Rc::as_ptr) == b.command.as_ref().map(Rc::as_ptr);
        let commands = self.actions.list.chunk_by(is_same).filter_map(<[_]>::first);
        let list = commands.flat_map(|action| reach::as_reads(self.context, action)).collect();
        let reads = Actions { list, equivalents: self.actions.equivalents.clone(), ..Actions::default() };
        let mut evaluator = Evaluator::new(self.policy, self.context, &reads, self.history)?;
        let (mut walker, mut rules) = (Walker::new(), Vec::new());
        let untrusted = reads.list.iter().find(|read| {
            evaluator.turn_to(read);
            walker.candidates(&mut evaluator, &mut rules);
            !evaluator.rule_on(&rules, &mut Reports::default()).is_by_trust()
        })?;
        let place = match &untrusted.target {
            Target::Path(_, Some(path)) => path.text().shown(),
            _ => "an unknown place".into(),
        };
        Some(format!("the call looks at {place}, where no rule trusts it"))
    }
}

fn against_action(action: &Action) -> Option<&'static str> {
    action.opaque.or_else(|| reach::rider_of(action))
}
