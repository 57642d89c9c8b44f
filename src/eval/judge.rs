//! Rules against actions: the strictest match decides an action, and the strictest action the call.

use foldhash::HashSet;

use super::walk::Walker;
use super::{Decision, Evaluator, History, Shadowed, Truth, Warning, leniency};
use crate::actions::Actions;
#[cfg(test)]
use crate::compiler::id::Id;
use crate::compiler::ir::{CondId, Effect, Message, MessagePart, Phase, Rule, Verdict};
use crate::compiler::tree::{Compiled, Leaf, RuleId};
use crate::model::{Action, CallContext, json};

/// One rule may warn about this many different actions of a call.
const MAX_WARNINGS_A_RULE: usize = 10;
/// Masking the values of files is slow, so a rule's message is then filled in for only so many actions.
const MAX_MASKED_WARNINGS_A_RULE: usize = 100;

/// Which rules an action meets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Candidates {
    FromTree,
    /// The plain interpreter, which is the tree's oracle.
    #[cfg(test)]
    All,
}

/// One policy's answer to a call.
#[derive(Debug)]
pub(crate) struct LayerDecision<'a> {
    pub decision: Decision,
    /// The `set`, `remove` and `redact` rules that matched, in source order.
    pub edits: Vec<&'a Rule>,
}

/// How a rule met an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RuleMatch {
    Missed,
    Excused,
    Waived,
    /// The rule's `when`, `unless` and waivers together; never no.
    Matched(Truth),
}

/// What decides one action.
#[derive(Clone, Copy)]
pub(super) struct ActionVerdict<'a> {
    pub verdict: Verdict,
    /// `None` for the default.
    pub rule: Option<(RuleId, &'a Rule)>,
    /// The rule whose maybe the verdict rests on.
    pub doubted: Option<&'a Rule>,
}

impl ActionVerdict<'_> {
    /// Among equal verdicts, the one that explains most is reported.
    fn rank(&self) -> (Verdict, bool, bool, bool, bool) {
        let is_written = self.rule.is_some_and(|(_, rule)| !rule.only_raises);
        (self.verdict, self.rule.is_some(), self.doubted.is_none(), is_written, self.is_by_trust())
    }

    /// A `trust` rule matches with a definite yes, and no rule stops the action.
    pub fn is_by_trust(&self) -> bool {
        self.rule.is_some_and(|(_, rule)| rule.trusts)
    }

    /// The same among the actions of a call. A look inside never changes which rule an outer action is stopped by.
    fn rank_for(&self, action: &Action) -> impl Ord + use<> {
        (self.verdict, self.rule.is_some(), !action.is_inner(), action.unseen.is_none(), self.rank())
    }
}

/// What matches report beside the verdict.
#[derive(Default)]
pub(super) struct Reports<'a> {
    decision: Decision,
    edits: Vec<(RuleId, &'a Rule)>,
    reported: HashSet<(RuleId, bool)>,
    /// What each rule has said, and for how many actions its message was filled in.
    warned: foldhash::HashMap<RuleId, (Vec<String>, usize)>,
}

/// A part of the compiled policy could not be read back, so a rule may have been missed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Damaged;

/// The only way to a policy's decision. Its rules are decoded as the call needs them, so whether all were
/// sound is known only afterwards.
pub(crate) fn judge<'a>(
    policy: &'a Compiled,
    context: &'a CallContext<'a>,
    actions: &'a Actions<'a>,
    history: &'a dyn History,
    candidates: Candidates,
) -> Result<LayerDecision<'a>, Damaged> {
    // Every call has an action. Without one no rule would be asked, and that must not pass as `allow`.
    let mut evaluator = Evaluator::new(policy, context, actions, history).ok_or(Damaged)?;
    let decision = evaluator.unchecked_decision(candidates);
    if policy.is_damaged() { Err(Damaged) } else { Ok(decision) }
}

impl<'a> Evaluator<'a> {
    pub(super) fn phase(&self) -> Phase {
        Phase::of(self.context.call)
    }

    fn unchecked_decision(&mut self, candidates: Candidates) -> LayerDecision<'a> {
        let mut reports = Reports::default();
        let mut walker = Walker::new();
        let mut rules = match candidates {
            Candidates::FromTree => Vec::with_capacity(16),
            #[cfg(test)]
            Candidates::All => RuleId::all(self.policy.summary.rule_count).collect(),
        };
        let mut strictest: Option<(ActionVerdict<'a>, &'a Action)> = None;
        let mut all_meet_trust = true;
        for action in &self.actions.list {
            self.turn_to(action);
            if candidates == Candidates::FromTree {
                walker.candidates(self, &mut rules);
            }
            let action_verdict = self.rule_on(&rules, &mut reports);
            all_meet_trust &= action.is_inner() || action_verdict.is_by_trust();
            if strictest.is_none_or(|(other, of)| action_verdict.rank_for(action) > other.rank_for(of)) {
                strictest = Some((action_verdict, action));
            }
        }
        let mut decision = reports.decision;
        if let Some((action_verdict, action)) = strictest {
            self.turn_to(action);
            self.announce(action_verdict, &mut decision);
        }
        let is_by_trust = strictest.is_some_and(|(action_verdict, _)| action_verdict.is_by_trust());
        decision.trusted = is_by_trust && all_meet_trust && !self.withholds_trust();
        reports.edits.sort_by_key(|&(id, _)| id);
        LayerDecision { decision, edits: reports.edits.into_iter().map(|(_, rule)| rule).collect() }
    }

    /// For each action, whether the rules are no obstacle to trusting the call. Trust may yet be withheld.
    pub fn each_by_trust(&mut self) -> Vec<bool> {
        let (actions, mut walker, mut rules) = (self.actions, Walker::new(), Vec::new());
        let is_by_trust = |action: &'a Action| {
            self.turn_to(action);
            walker.candidates(self, &mut rules);
            let action_verdict = self.rule_on(&rules, &mut Reports::default());
            action_verdict.is_by_trust() || action.is_inner() && action_verdict.verdict == Verdict::Allow
        };
        actions.list.iter().map(is_by_trust).collect()
    }

    /// Whether the current action is put to the rule at all.
    pub fn reaches(&self, rule: &Rule) -> bool {
        rule.phase == self.phase() && (!self.action.is_inner() || rule.meets_inner_actions())
    }

    fn truth_in(&mut self, rule: &Rule, cond: CondId) -> Truth {
        self.as_seen_by(rule, |this| this.truth(cond))
    }

    /// Looks at the action as this rule's own conditions do.
    pub(super) fn as_seen_by<T>(&mut self, rule: &Rule, look: impl FnOnce(&mut Self) -> T) -> T {
        self.is_in_a_pack = rule.is_built_in;
        let seen = look(self);
        self.is_in_a_pack = false;
        seen
    }

    /// Whether the action takes the leaf's way through each `or`.
    pub(super) fn may_match_by(&mut self, leaf: &Leaf) -> bool {
        self.is_in_a_pack = leaf.is_built_in;
        let may_match = leaf.alternatives.iter().all(|&alternative| self.truth(alternative).may());
        self.is_in_a_pack = false;
        may_match
    }

    pub(super) fn meet(&mut self, rule: &Rule) -> RuleMatch {
        let when = if self.reaches(rule) { self.truth_in(rule, rule.when) } else { Truth::No };
        if !when.may() {
            return RuleMatch::Missed;
        }
        let unless = rule.unless.map_or(Truth::No, |unless| self.truth_in(rule, unless));
        if unless.must() {
            return RuleMatch::Excused;
        }
        let waived = Truth::any(self.waivers(rule).map(|when| when.map_or(Truth::Yes, |when| self.truth(when))));
        if waived.must() { RuleMatch::Waived } else { RuleMatch::Matched(Truth::all([when, !unless, !waived])) }
    }

    /// The conditions of the rule's waivers that have not expired.
    pub(super) fn waivers<'r>(&self, rule: &'r Rule) -> impl Iterator<Item = Option<CondId>> + use<'r, 'a> {
        let (zone, now) = (&self.policy.summary.zone, self.context.now);
        rule.waivers.iter().filter(move |it| it.until.is_none_or(|until| zone.day(now) <= until)).map(|it| it.when)
    }

    /// The verdict with which a rule that has matched so competes.
    pub(super) fn verdict_of(&self, rule: &Rule, matched: Truth) -> Option<Verdict> {
        match rule.effect.verdict().filter(|_| !rule.is_shadow)? {
            Verdict::Allow if !matched.must() => None,
            _ if leniency::only_asks(rule, matched, self.action) => Some(Verdict::Approve),
            verdict => Some(verdict),
        }
    }

    pub(super) fn rule_on(&mut self, rules: &[RuleId], reports: &mut Reports<'a>) -> ActionVerdict<'a> {
        let has_default = self.phase() == Phase::Before && !self.action.is_inner();
        let default = if has_default { self.policy.summary.default } else { Verdict::Allow };
        let mut default = Some(ActionVerdict { verdict: default, rule: None, doubted: None });
        let mut best: Option<ActionVerdict<'a>> = None;
        for &id in rules {
            let Some(rule) = self.policy.rule(id) else { continue };
            let truth = match self.meet(rule) {
                RuleMatch::Matched(truth) => truth,
                RuleMatch::Waived if reports.reported.insert((id, true)) => {
                    reports.decision.waived.push(rule.name.clone());
                    continue;
                }
                _ => continue,
            };
            let doubted = (!truth.must()).then_some(rule);
            match self.verdict_of(rule, truth) {
                None if rule.effect == Effect::Allow && doubted.is_some() => {
                    if let Some(default) = default.as_mut().filter(|it| it.verdict > Verdict::Allow && !rule.is_shadow)
                    {
                        default.doubted = default.doubted.or(doubted);
                    }
                }
                Some(verdict) => {
                    default = default.filter(|_| doubted.is_some() || rule.only_raises);
                    let action_verdict = ActionVerdict { verdict, rule: Some((id, rule)), doubted };
                    best = best.filter(|best| best.rank() >= action_verdict.rank()).or(Some(action_verdict));
                }
                None => self.report(id, rule, reports),
            }
        }
        let nothing = ActionVerdict { verdict: Verdict::Allow, rule: None, doubted: None };
        best.into_iter().chain(default).max_by_key(ActionVerdict::rank).unwrap_or(nothing)
    }

    fn report(&self, id: RuleId, rule: &'a Rule, reports: &mut Reports<'a>) {
        let message = || rule.effect.message().map(|message| self.with_origin(self.filled_in(message)));
        match &rule.effect {
            Effect::Warn(message) if !rule.is_shadow => {
                let (said, tries) = reports.warned.entry(id).or_default();
                *tries += usize::from(!self.actions.file_values.is_empty());
                if said.len() < MAX_WARNINGS_A_RULE && *tries <= MAX_MASKED_WARNINGS_A_RULE {
                    let message = self.filled_in(message);
                    if !said.contains(&message) {
                        said.push(message.clone());
                        reports.decision.warnings.push(Warning {
                            rule: rule.name.clone(),
                            message: self.with_origin(message),
                            metadata: rule.metadata.clone(),
                        });
                    }
                }
            }
            _ if !reports.reported.insert((id, false)) => {}
            _ if rule.is_shadow => {
                let shadowed = Shadowed {
                    rule: rule.name.clone(),
                    decision: rule.keyword(),
                    message: message(),
                    metadata: rule.metadata.clone(),
                };
                reports.decision.shadow.push(shadowed);
            }
            _ => reports.edits.push((id, rule)),
        }
    }

    fn announce(&mut self, action_verdict: ActionVerdict<'a>, decision: &mut Decision) {
        let rule = action_verdict.rule.map(|(_, rule)| rule);
        decision.verdict = action_verdict.verdict;
        decision.rule = rule.map(|rule| rule.name.clone());
        decision.metadata = rule.map(|rule| rule.metadata.clone()).unwrap_or_default();
        if action_verdict.verdict == Verdict::Allow {
            return;
        }
        decision.action = Some(self.action_in_words());
        decision.origin = self.origin_in_words();
        if let Some(doubted) = action_verdict.doubted {
            decision.unsure = Some(self.doubt_in(doubted));
            decision.lacks_fleet_total = self.doubts_a_fleet_total(doubted);
        }
        if let Some(Effect::Respond { json }) = rule.map(|rule| &rule.effect) {
            match json::parse(json) {
                Ok(response) => decision.response = Some(response),
                Err(error) => *decision = Decision::failure(format!("the canned response cannot be read: {error}")),
            }
            return;
        }
        // Some hosts run the tool if a refusal comes without a message.
        let own = rule.and_then(|rule| rule.effect.message()).map(|message| self.filled_in(message));
        let message = own.filter(|own| !own.trim().is_empty()).unwrap_or_else(|| {
            let outcome = match (action_verdict.verdict, self.phase()) {
                (Verdict::Approve, _) => "needs approval",
                (_, Phase::Before) => "is blocked",
                (_, Phase::After) => "has its result withheld",
            };
            match rule {
                Some(rule) => format!("this call {outcome} by rule {}", rule.name),
                None => format!("no rule allows this call, so it {outcome} by default"),
            }
        });
        decision.message = Some(self.with_origin(message));
    }

    /// Every host shows the message, and some show nothing else.
    fn with_origin(&self, message: String) -> String {
        match self.origin_in_words() {
            Some(origin) => format!("{origin}: {message}"),
            None => message,
        }
    }

    fn filled_in(&self, message: &Message) -> String {
        let part = |part: &MessagePart| match part {
            MessagePart::Text(text) => text.clone(),
            MessagePart::Field(field) => self.field_in_words(field),
        };
        message.0.iter().map(part).collect()
    }
}
