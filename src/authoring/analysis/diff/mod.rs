//! What a change to a policy does.
//!
//! A call's verdict is that of its strictest action. So it can only drop if some action gets a
//! verdict from a rule, or from the default, that no action of the call reaches in the other
//! policy. That is one question for each rule, asked in both directions. `trust` does the same for the host's prompt.
//!
//! That comparison alone decides the exit code. For the reviewer, `outline`, `pairing` and `edits` find what was
//! edited in the text, `attribution` finds what each edit does, and `natural` picks the example to show.

mod attribution;
mod edits;
mod effects;
mod fingerprint;
mod hybrid;
#[cfg(test)]
mod mutation_tests;
mod natural;
mod outline;
mod pairing;
mod schemas;
mod trust;

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

pub(crate) use self::attribution::{OtherEffects, Reviewed};
pub(crate) use self::fingerprint::fingerprint;
use super::example::{self, Example, Trial, TrialEngine};
use super::logic::{Formula, PolicyLogic, RuleLogic};
use super::search::{Answer, Effort, Prover, Question};
use crate::compiler::diag::Source;
use crate::compiler::ir::{Atom, Cond, CondId, Phase, Policy, Treatment, Verdict};
use crate::eval::why::ActionTrace;
use crate::eval::{RuleMatch, Truth};
use crate::model::{Day, FieldName, Moment};

/// The most groups that are told apart for one rule.
const MAX_GROUPS_A_RULE: usize = 6;
/// After this many steps, the remaining questions are unknown.
const MAX_STEPS: usize = 200_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Direction {
    Looser,
    Stricter,
}

impl Direction {
    pub const ALL: [Self; 2] = [Self::Looser, Self::Stricter];
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize)]
pub(crate) struct DecisionSummary {
    pub verdict: Verdict,
    pub is_trusted: bool,
    /// `None` for the default.
    pub rule: Option<String>,
    /// The call does not fit its tool's declaration, so no rule was asked.
    pub is_unreadable: bool,
}

impl DecisionSummary {
    pub fn treatment(&self) -> Treatment {
        Treatment::new(self.verdict, self.is_trusted)
    }
}

/// The calls that one rule decided and another decides now.
#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub direction: Direction,
    pub phase: Phase,
    pub old: DecisionSummary,
    pub new: DecisionSummary,
    pub example: Example,
    /// The example as lines of a test that passes under the new policy.
    pub test: Vec<String>,
    /// The same example from today on, where the day matters and the test leaves it unsaid.
    pub dated: Option<Example>,
    /// A verdict of the example rests on a maybe.
    pub is_unsure: bool,
    /// One of the edits accounts for the example.
    pub is_explained: bool,
}

/// A change that is neither ruled out nor reproduced.
#[derive(Debug)]
pub(crate) struct Open {
    pub direction: Direction,
    /// What may change, as a clause.
    pub about: String,
}

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// Those that loosen come first.
    pub edits: Vec<Reviewed>,
    pub groups: Vec<Group>,
    pub unknown: Vec<Open>,
    /// Differences in what is no verdict, each as a clause.
    pub other_effects: Vec<String>,
    /// A rule that rewrites results is gone or has changed, which can let more through.
    pub rewrites_less: bool,
    /// A policy names a day that has passed.
    pub ignores_past_days: bool,
    /// Only one policy reads files, and these can make values known in a call's own text.
    pub ignores_file_values: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Version<'a> {
    pub policy: &'a Policy,
    pub sources: &'a [Source],
}

#[derive(Debug, thiserror::Error)]
#[error("no action can definitely meet the assumption, so it would prove anything")]
pub(crate) struct EmptyAssumption;

struct Side<'a> {
    version: Version<'a>,
    encoded: PolicyLogic<'a>,
    trials: OnceCell<TrialEngine>,
    /// The calls of its tests, by the rule that decides them.
    seeds: OnceCell<HashMap<Option<String>, Vec<Example>>>,
}

impl<'a> Side<'a> {
    fn new(version: Version<'a>, prover: &mut Prover) -> Self {
        let encoded = PolicyLogic::new(version.policy, &mut prover.logic);
        Self { version, encoded, trials: OnceCell::new(), seeds: OnceCell::new() }
    }

    fn trials(&self) -> &TrialEngine {
        self.trials.get_or_init(|| TrialEngine::new(self.version.policy))
    }

    fn seeds(&self) -> &HashMap<Option<String>, Vec<Example>> {
        self.seeds.get_or_init(|| {
            let mut seeds = HashMap::<_, Vec<_>>::default();
            for example in example::tested_calls(self.version.policy, self.version.sources) {
                let rule = self.trials().run(&example).and_then(|trial| trial.decision.rule);
                seeds.entry(rule).or_default().push(example);
            }
            seeds
        })
    }
}

struct Sides<'a> {
    old: Side<'a>,
    new: Side<'a>,
    /// The new policy with a probe for the assumption, in each phase.
    probes: Vec<(Phase, TrialEngine)>,
    today: Day,
    /// A policy names a day that has passed, so the day of tests may not stand for today.
    names_past_days: bool,
    /// A policy reads the hour or the weekday, so a call on the wire has to say when it is made.
    reads_the_clock: bool,
}

/// Two policies in one prover, and what has been found of them.
struct Comparison<'a> {
    sides: Sides<'a>,
    prover: Prover,
    assumed: Formula,
    report: Report,
}

/// What gives some actions a verdict in the stricter policy.
struct Cause<'a> {
    /// `None` for the default.
    rule: Option<&'a str>,
    verdict: Verdict,
    phase: Phase,
    fires: Formula,
}

/// Compares the verdicts of all calls from `today` on, given the same history. `assumption` is a
/// condition in the new policy's table; only actions that definitely meet it are considered.
pub(crate) fn compare(
    old: Version<'_>,
    new: Version<'_>,
    assumption: Option<CondId>,
    today: Day,
) -> Result<Report, EmptyAssumption> {
    Comparison::new(old, new, assumption, today).map(attribution::with_edits)
}

impl<'a> Comparison<'a> {
    fn new(
        old: Version<'a>,
        new: Version<'a>,
        assumption: Option<CondId>,
        today: Day,
    ) -> Result<Self, EmptyAssumption> {
        let mut prover = Prover::new(today);
        let reads_files = |version: &Version<'_>| version.policy.rules.iter().any(|rule| rule.inspects);
        let inspects = [old, new].iter().any(reads_files);
        let probe = |phase| Some((phase, TrialEngine::with_probes(new.policy, [(assumption?, inspects)], phase)));
        let probes = [Phase::Before, Phase::After].into_iter().filter_map(probe).collect();
        let (old_side, new_side) = (Side::new(old, &mut prover), Side::new(new, &mut prover));
        let names_past_days = prover.logic.first_day.is_some();
        let reads_the_clock = reads_the_clock(old.policy) || reads_the_clock(new.policy);
        let sides = Sides { old: old_side, new: new_side, probes, today, names_past_days, reads_the_clock };
        let assumed = assumption.map_or(Formula::TRUE, |id| sides.new.encoded.cond(id).must);
        if prover.is_impossible(Question::new(assumed, Phase::Before, Effort::THOROUGH)) {
            return Err(EmptyAssumption);
        }
        let mut report = Report { ignores_past_days: names_past_days, ..Report::default() };
        report.ignores_file_values = inspects != [old, new].iter().all(reads_files);
        let same_actions = schemas::compare(&sides, assumed, &mut prover, &mut report);
        let considered = prover.logic.all([assumed, same_actions]);
        for direction in Direction::ALL {
            sides.find_changes(direction, considered, &mut prover, &mut report);
            trust::find_changes(&sides, direction, considered, &mut prover, &mut report);
        }
        effects::compare(&sides.old.encoded, &sides.new.encoded, assumed, &mut prover, &mut report);
        report.groups.sort_by_key(|group| group.direction);
        Ok(Self { sides, prover, assumed, report })
    }
}

impl Report {
    /// False if it is proved that no call does.
    pub fn may_get(&self, direction: Direction) -> bool {
        let found = self.groups.iter().map(|group| group.direction);
        found.chain(self.unknown.iter().map(|open| open.direction)).any(|it| it == direction)
    }

    fn add(&mut self, group: Group) {
        if !self.groups.iter().any(|it| it.is_like(&group)) {
            self.groups.push(group);
        }
    }
}

fn reads_the_clock(policy: &Policy) -> bool {
    let atoms = policy.conds.iter().filter_map(|cond| if let Cond::Atom(atom) = cond { Some(atom) } else { None });
    atoms.flat_map(Atom::fields).any(|field| matches!(field.root, FieldName::Time | FieldName::Weekday))
}

fn causes<'a>(policy: &PolicyLogic<'a>, prover: &mut Prover) -> Vec<Cause<'a>> {
    let mut by_rules = Vec::new();
    for it in &policy.rules {
        let (rule, phase) = (Some(it.rule.name.as_str()), it.rule.phase);
        let Some(verdict) = it.verdict(phase) else { continue };
        by_rules.push(Cause { rule, verdict, phase, fires: it.gives(verdict, &mut prover.logic) });
        if it.only_asks != Formula::FALSE {
            by_rules.push(Cause { rule, verdict: Verdict::Approve, phase, fires: it.fires() });
        }
    }
    let (verdict, fires) = (policy.policy.default, policy.default_applies(&mut prover.logic));
    let by_default = Cause { rule: None, verdict, phase: Phase::Before, fires };
    by_rules.into_iter().chain([by_default]).filter(|cause| cause.verdict > Verdict::Allow).collect()
}

/// The causes in one policy that the other does not have in the very same form.
fn lost_causes<'a>(strict: &PolicyLogic<'a>, lenient: &PolicyLogic<'_>, prover: &mut Prover) -> Vec<Cause<'a>> {
    let kept: HashSet<_> = causes(lenient, prover).iter().map(|it| (it.fires, it.phase, it.verdict)).collect();
    let is_kept = |cause: &Cause<'_>| {
        Verdict::ALL.iter().any(|&other| other >= cause.verdict && kept.contains(&(cause.fires, cause.phase, other)))
    };
    causes(strict, prover).into_iter().filter(|cause| !is_kept(cause)).collect()
}

impl<'a> Sides<'a> {
    /// The policy that is the stricter one for calls that change this way, and the other.
    fn ordered(&self, direction: Direction) -> (&Side<'a>, &Side<'a>) {
        if direction == Direction::Looser { (&self.old, &self.new) } else { (&self.new, &self.old) }
    }

    fn find_changes(&self, direction: Direction, considered: Formula, prover: &mut Prover, report: &mut Report) {
        let (strict, lenient) = self.ordered(direction);
        let mut reaches = HashMap::default();
        for cause in lost_causes(&strict.encoded, &lenient.encoded, prover) {
            let reached = *reaches
                .entry((cause.verdict, cause.phase))
                .or_insert_with(|| lenient.encoded.at_least(cause.verdict, cause.phase, &mut prover.logic));
            let goal = prover.logic.all([cause.fires, considered]);
            let question = Question { everywhere: !reached, ..Question::new(goal, cause.phase, Effort::THOROUGH) };
            let is_settled = prover.steps() <= MAX_STEPS && self.explore(direction, &cause, question, prover, report);
            let is_shown = |it: &Group| it.direction == direction && it.ordered().0.rule.as_deref() == cause.rule;
            if !is_settled && !report.groups.iter().any(is_shown) {
                let calls = cause
                    .rule
                    .map_or("calls that no rule decides".to_owned(), |rule| format!("calls that meet `{rule}`"));
                let about = match direction {
                    Direction::Looser => format!("{calls} may no longer get `{}`", cause.verdict),
                    Direction::Stricter => format!("{calls} may newly get `{}`", cause.verdict),
                };
                report.unknown.push(Open { direction, about });
            }
        }
    }

    /// Finds a group for each rule of the lenient policy that takes over. False if nothing is known.
    fn explore(
        &self,
        direction: Direction,
        cause: &Cause<'_>,
        mut question: Question<'_>,
        prover: &mut Prover,
        report: &mut Report,
    ) -> bool {
        let (strict, lenient) = self.ordered(direction);
        let mut taken_over_by = Vec::new();
        while taken_over_by.len() < MAX_GROUPS_A_RULE {
            let mut by_another_rule = None;
            let mut reproduces = |example: &Example| {
                let group = self.changed(example).filter(|group| group.direction == direction)?;
                let (strict, lenient) = group.ordered();
                if taken_over_by.contains(&lenient.rule) || strict.is_unreadable {
                    return None;
                }
                if strict.rule.as_deref() == cause.rule {
                    return Some(group);
                }
                let is_this_change = strict.verdict >= cause.verdict && lenient.verdict < cause.verdict;
                by_another_rule = by_another_rule.take().or(is_this_change.then_some(group));
                None
            };
            let mut answer = prover.search(question, &mut reproduces);
            if matches!(answer, Answer::Unknown) && taken_over_by.is_empty() {
                let rule = cause.rule.map(str::to_owned);
                let seeds: Vec<_> =
                    [strict, lenient].iter().filter_map(|side| side.seeds().get(&rule)).flatten().cloned().collect();
                if !seeds.is_empty() {
                    answer = prover.search(Question { seeds: &seeds, ..question }, &mut reproduces);
                }
            }
            let is_proved = matches!(answer, Answer::Impossible);
            let Some(group) = answer.found().or(by_another_rule) else { return is_proved || !taken_over_by.is_empty() };
            let rule = group.ordered().1.rule.clone();
            let deciders = lenient.encoded.rules.iter().filter(|it| it.verdict(cause.phase).is_some());
            let others = match &rule {
                Some(name) => prover.logic.all(deciders.filter(|it| it.rule.name == *name).map(|it| !it.fires())),
                None => {
                    // `everywhere` rules the stricter ones out, but showing that is hard work for the solver.
                    let may_be_laxer = |it: &&RuleLogic<'_>| {
                        it.verdict(cause.phase) < Some(cause.verdict)
                            || (cause.verdict > Verdict::Approve && it.only_asks != Formula::FALSE)
                    };
                    let laxer = deciders.filter(|it| !it.rule.only_raises).filter(may_be_laxer);
                    prover.logic.any(laxer.map(|it| it.matched.must))
                }
            };
            question = Question { goal: prover.logic.all([question.goal, others]), effort: Effort::QUICK, ..question };
            taken_over_by.push(rule);
            report.add(group);
        }
        true
    }

    /// The change that the example shows, both in a test and on a day that is still to come.
    fn changed(&self, example: &Example) -> Option<Group> {
        let (group, moment) = (self.changed_in_a_test(example)?, example.call.moment.as_ref());
        match moment.map(|moment| moment.date) {
            Some(Some(day)) => return (day >= self.today).then_some(group),
            None if !self.names_past_days && !self.reads_the_clock => return Some(group),
            _ => {}
        }
        let zone = moment.map_or(&self.new.version.policy.zone, |moment| &moment.zone);
        let on = |day: Day| {
            let time = moment.and_then(|moment| moment.time);
            let (mut dated, moment) =
                (example.clone(), Moment { zone: zone.clone(), date: Some(day), weekday: None, time });
            dated.earlier.iter_mut().chain([&mut dated.call]).for_each(|call| call.moment = Some(moment.clone()));
            dated
        };
        let is_alike = |dated: &Example| self.changed_in_a_test(dated).is_some_and(|other| other.is_like(&group));
        let dated = (0..7).map(|days| on(self.today.later(days))).find(is_alike)?;
        Some(Group { dated: (moment.is_some() || self.reads_the_clock).then_some(dated), ..group })
    }

    /// Runs the example under both policies.
    fn changed_in_a_test(&self, example: &Example) -> Option<Group> {
        let (old, new) = (self.old.trials().run(example)?, self.new.trials().run(example)?);
        let summary = |Trial { decision, .. }: &Trial| DecisionSummary {
            verdict: decision.verdict,
            is_trusted: decision.trusted(),
            rule: decision.rule.clone(),
            is_unreadable: decision.error.is_some(),
        };
        let (before, after) = (summary(&old), summary(&new));
        let phase = if example.call.outcome.is_some() { Phase::After } else { Phase::Before };
        let direction = if after.treatment() < before.treatment() { Direction::Looser } else { Direction::Stricter };
        (before.treatment() != after.treatment() && self.meets_the_assumption(example, phase)).then(|| {
            let test = new.lines(example, &new.outcome());
            let (example, is_unsure) =
                (example.clone(), old.decision.unsure.is_some() || new.decision.unsure.is_some());
            Group {
                direction,
                phase,
                old: before,
                new: after,
                example,
                test,
                dated: None,
                is_unsure,
                is_explained: false,
            }
        })
    }

    /// Whether an action that definitely meets the assumption is among those whose verdict changes.
    fn meets_the_assumption(&self, example: &Example, phase: Phase) -> bool {
        let Some((_, probed)) = self.probes.iter().find(|(own, _)| *own == phase) else { return true };
        let (old, new) = (self.old.trials().trace(example), probed.trace(example));
        let [mut outer, mut inner] = [false, true]
            .map(|is_inner| old.iter().filter(move |it| it.inner.is_some() == is_inner).map(ActionTrace::treatment));
        new.iter().any(|action| {
            // A policy that does not inspect code has no inner actions, which is as if it allowed them.
            let before = if action.inner.is_some() {
                inner.next().or(Some(Treatment::Verdict(Verdict::Allow)))
            } else {
                outer.next()
            };
            action.rules.last().is_some_and(|probe| probe.rule_match == RuleMatch::Matched(Truth::Yes))
                && before != Some(action.treatment())
        })
    }
}

impl Group {
    fn is_like(&self, other: &Self) -> bool {
        (self.phase, &self.old, &self.new) == (other.phase, &other.old, &other.new)
    }

    /// The stricter decision, and the other.
    fn ordered(&self) -> (&DecisionSummary, &DecisionSummary) {
        if self.direction == Direction::Looser { (&self.old, &self.new) } else { (&self.new, &self.old) }
    }
}
