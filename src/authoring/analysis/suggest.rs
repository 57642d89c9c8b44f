//! Test cases for rules that no test exercises.

use super::example::{Example, TrialEngine};
use super::listing::Listing;
use super::logic::PolicyLogic;
use super::search::{Effort, Prover, Question};
use crate::compiler::id::Id;
use crate::compiler::ir::{Phase, Policy, Verdict};
use crate::eval::why::Detail;
use crate::eval::{Doubt, RuleMatch, Truth};
use crate::model::Day;
use crate::runtime::engine::TEST_TIME;

/// How many rules the searches through the whole policy may meet between them.
const ENCODED_RULES: usize = 40_000;
const MIN_WHOLE_SEARCHES: usize = 10;

/// What a case is to exercise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    /// The rule matches.
    Rule,
    /// Its `when` holds, and its `unless` excuses the action.
    Unless,
}

pub(crate) struct Suggester<'a> {
    prover: Prover,
    encoded: PolicyLogic<'a>,
    trials: TrialEngine,
    listing: Listing<'a>,
    /// How many more searches may take every rule into account.
    whole_searches: usize,
}

impl<'a> Suggester<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        let mut prover = Prover::new(Day::of(TEST_TIME));
        let whole_searches = (ENCODED_RULES / policy.rules.len().max(1)).max(MIN_WHOLE_SEARCHES);
        Self {
            encoded: PolicyLogic::new(policy, &mut prover.logic),
            prover,
            trials: TrialEngine::new(policy),
            listing: Listing::new(policy),
            whole_searches,
        }
    }

    /// Lines for a `test` block that pass. There are several if the rule needs history.
    pub fn suggest_case(&mut self, rule: usize, part: Part) -> Option<String> {
        let (logic, whole, listing) = (*self.encoded.rules.get(rule)?, &self.trials, &self.listing);
        let goal = match part {
            Part::Rule => logic.fires(),
            Part::Unless => self.prover.logic.all([logic.when.may, logic.unless.must]),
        };
        let mut second_best = None;
        let mut exercises = |example: &Example| {
            let narrowed = listing.narrowed(example);
            let (trials, rule) = match &narrowed {
                Some((trials, places)) => (trials, places.binary_search(&rule).ok()?),
                None => (whole, rule),
            };
            let actions = trials.trace_in(Detail::Candidates, example);
            let mut meetings = actions.iter().flat_map(|action| &action.rules).filter(|it| it.rule.index() == rule);
            let is_wanted = |rule_match: RuleMatch| match rule_match {
                // A rule that only `mak? deploy` meets is dead, and such a case would hide that.
                RuleMatch::Matched(Truth::Maybe(Doubt::Glob | Doubt::LetterCase | Doubt::WrongType)) => false,
                RuleMatch::Matched(truth) => part == Part::Rule && (truth.must() || logic.fires() == logic.matched.may),
                other => part == Part::Unless && other == RuleMatch::Excused,
            };
            let trial = meetings.any(|it| is_wanted(it.rule_match)).then(|| trials.run(example))??;
            let mut lines = trial.lines(example, &trial.outcome()).join("\n");
            if let Some(field) = example.beyond_tests() {
                let lines_as_comments = lines.replace('\n', "\n# ");
                lines = format!("# a test cannot set `{field}`, but `policyc eval` can:\n# {lines_as_comments}");
            }
            // A case shows most if its verdict rests on this rule.
            let is_decider = trial.decision.rule.as_ref() == Some(&logic.rule.name);
            if logic.verdict(logic.rule.phase).is_none() || is_decider == (part == Part::Rule) {
                return Some(lines);
            }
            second_best.get_or_insert(lines);
            None
        };
        let phase = logic.rule.phase;
        let mut search = |goal, prover: &mut Prover| {
            prover.search(Question::new(goal, phase, Effort::THOROUGH), &mut exercises).found()
        };
        // Most rules need no look at the others, and with one for each the time would be quadratic.
        if let Some(best) = search(goal, &mut self.prover) {
            return Some(best);
        }
        let Some(left) = self.whole_searches.checked_sub(1) else { return second_best };
        self.whole_searches = left;
        // A call that does not run has no result.
        let is_stopped = (phase == Phase::After)
            .then(|| self.encoded.at_least(Verdict::Respond, Phase::Before, &mut self.prover.logic));
        let runs = self.prover.logic.all(is_stopped.map(|it| !it).into_iter().chain([goal]));
        let own = logic.verdict(phase).filter(|_| part == Part::Rule);
        let stricter = own.and_then(|own| Verdict::ALL.into_iter().filter(|&other| other > own).min());
        let unbeaten = stricter.map(|stricter| {
            let is_beaten = self.encoded.at_least(stricter, phase, &mut self.prover.logic);
            self.prover.logic.all([runs, !is_beaten])
        });
        let goals = unbeaten.filter(|&unbeaten| unbeaten != runs).into_iter().chain([runs]);
        let best = goals.filter(|&narrower| narrower != goal).find_map(|goal| search(goal, &mut self.prover));
        best.or(second_best)
    }
}
