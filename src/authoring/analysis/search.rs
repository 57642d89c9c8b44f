//! Answers "can this happen?" with a proof that it cannot, a call in which it does, or "unknown".

use foldhash::{HashMap, HashSet};

use super::Cancel;
use super::example::Example;
use super::logic::{Fact, Formula, Logic, Slot, State, Subject, View};
use super::solver::{Model, Solved, Solver};
use super::strings::Strings;
use super::theory;
use super::witness::{self, Guesser};
use crate::compiler::id::Id;
use crate::compiler::ir::Phase;
use crate::model::{Call, Day, FieldName};

/// The most other commands of the same call that one proof reasons about.
const MAX_SIBLINGS: usize = 24;
/// What a run of the engine counts as, in steps.
const STEPS_A_TRIAL: usize = 200;

/// How hard to try. Counted in steps and not in time, so that answers repeat.
#[derive(Debug, Clone, Copy)]
pub(super) struct Effort {
    /// How often a model may be refuted by lemmas.
    rounds: usize,
    /// How many models are turned into calls, with and without doubts each.
    models: usize,
    /// An example that no test can hold is given only if no other turns up.
    wants_a_test: bool,
}

impl Effort {
    pub const QUICK: Self = Self { rounds: 200, models: 2, wants_a_test: false };
    /// For a better example of what is known to happen.
    pub const SECOND_LOOK: Self = Self { rounds: 400, models: 4, wants_a_test: false };
    pub const THOROUGH: Self = Self { rounds: 5000, models: 12, wants_a_test: true };
}

#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    /// What one action is to meet.
    pub goal: Formula,
    /// What all actions of its call are to meet.
    pub everywhere: Formula,
    pub phase: Phase,
    pub effort: Effort,
    /// Calls that are close to the goal. They are tried too, as they are and with a word changed.
    pub seeds: &'a [Example],
}

impl Question<'_> {
    pub fn new(goal: Formula, phase: Phase, effort: Effort) -> Self {
        Self { goal, everywhere: Formula::TRUE, phase, effort, seeds: &[] }
    }
}

#[derive(Debug)]
pub(super) enum Answer<T> {
    Impossible,
    Found(T),
    Unknown,
}

impl<T> Answer<T> {
    pub fn found(self) -> Option<T> {
        if let Self::Found(found) = self { Some(found) } else { None }
    }
}

pub(super) struct Prover {
    pub logic: Logic,
    /// Once it is set, every question is left open.
    pub cancel: Cancel,
    strings: Strings,
    steps: usize,
}

/// Whether a path or a program may fit in another letter case, or by its name in /private.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    One,
    Any,
}

/// One question's solver, and what it has learnt.
struct Attempt {
    solver: Solver,
    everywhere: Formula,
    rounds: usize,
    siblings: Vec<Fact>,
}

impl Prover {
    /// Days before `today` are not considered.
    pub fn new(today: Day) -> Self {
        Self { logic: Logic::new(today), cancel: Cancel::default(), strings: Strings::default(), steps: 0 }
    }

    /// A measure of all the work so far.
    pub fn steps(&self) -> usize {
        self.steps + self.strings.spent
    }

    pub fn is_impossible(&mut self, question: Question<'_>) -> bool {
        let doubts = self.logic.fact(Fact::Doubts);
        self.is_refuted(question, Spelling::One, doubts) && self.is_refuted(question, Spelling::Any, doubts)
    }

    /// Whether only a maybe, from a glob, a wrong type or the like, could meet the goal.
    pub fn is_impossible_without_doubts(&mut self, goal: Formula) -> bool {
        let doubts = self.logic.fact(Fact::Doubts);
        self.is_refuted(Question::new(goal, Phase::Before, Effort::QUICK), Spelling::One, !doubts)
    }

    fn is_refuted(&mut self, question: Question<'_>, spelling: Spelling, world: Formula) -> bool {
        self.attempt(question, spelling)
            .is_none_or(|mut attempt| matches!(self.model(&mut attempt, &[world]), Solved::Never(_)))
    }

    /// `None` if the goal is false on its face, or if other spellings add nothing to it.
    fn attempt(&mut self, question: Question<'_>, spelling: Spelling) -> Option<Attempt> {
        let (is_respelt, respelt) = (spelling == Spelling::Any, self.logic.fact(Fact::Respelt));
        let whole = self.logic.all([question.goal, question.everywhere]);
        let spelt = self.logic.as_spelt(whole);
        let (goal, everywhere) = match spelling {
            Spelling::One => (spelt, self.logic.as_spelt(question.everywhere)),
            Spelling::Any if whole == spelt => return None,
            Spelling::Any => (whole, question.everywhere),
        };
        (goal != Formula::FALSE).then(|| {
            let mut solver = Solver::new(is_respelt);
            solver.want(goal, &mut self.logic);
            solver.require(respelt.is(is_respelt), &mut self.logic);
            Attempt { solver, everywhere, rounds: question.effort.rounds, siblings: Vec::new() }
        })
    }

    /// `reproduces` runs an example through the engine, and alone decides whether it counts.
    pub fn search<T>(
        &mut self,
        question: Question<'_>,
        reproduces: &mut dyn FnMut(&Example) -> Option<T>,
    ) -> Answer<T> {
        match self.search_in(question, Spelling::One, reproduces) {
            Answer::Impossible => self.search_in(question, Spelling::Any, reproduces),
            answer => answer,
        }
    }

    fn search_in<T>(
        &mut self,
        question: Question<'_>,
        spelling: Spelling,
        reproduces: &mut dyn FnMut(&Example) -> Option<T>,
    ) -> Answer<T> {
        let Some(mut attempt) = self.attempt(question, spelling) else { return Answer::Impossible };
        let doubts = self.logic.fact(Fact::Doubts);
        let (mut tried, mut second_best) = (HashSet::default(), None);
        for world in [!doubts, doubts] {
            // What examples can hardly show, and then what the failed models had.
            let mut avoided = self.awkward_facts();
            let mut failures = Vec::new();
            if world == doubts && matches!(self.model(&mut attempt, &[doubts]), Solved::Never(_)) {
                return Answer::Impossible;
            }
            for _ in 0..question.effort.models {
                let fixed = [&[world], &*failures].concat();
                let Some(model) = self.model_avoiding(&mut attempt, &fixed, &mut avoided) else { break };
                for example in witness::examples(self, &model, question.phase, question.seeds) {
                    let is_second_best = question.effort.wants_a_test && example.beyond_tests().is_some();
                    if is_second_best && second_best.is_some() {
                        continue;
                    }
                    self.steps += STEPS_A_TRIAL * (1 + example.earlier.len());
                    if !tried.insert(example.fingerprint()) {
                        continue;
                    }
                    match reproduces(&example) {
                        Some(found) if is_second_best => second_best = Some(found),
                        Some(found) => return Answer::Found(found),
                        None => {}
                    }
                }
                let asked = model.needed.iter().filter(|&&(fact, value)| value && fact != Fact::Doubts);
                let asked: Vec<_> = asked.map(|&(fact, _)| self.logic.fact(fact)).collect();
                failures.push(!self.logic.all(asked.iter().copied()));
                avoided.extend(asked.into_iter().map(|fact| !fact));
            }
            // An example that rests on a maybe would be no better.
            if let Some(found) = second_best {
                return Answer::Found(found);
            }
        }
        question.seeds.iter().find_map(reproduces).map_or(Answer::Unknown, Answer::Found)
    }

    fn awkward_facts(&mut self) -> Vec<Formula> {
        let logic = &mut self.logic;
        let unknown = [FieldName::User, FieldName::Cwd].map(|root| !logic.state(Slot::OWN, root, State::Unknown));
        [!logic.is_inner(Slot::OWN), !logic.fact(Fact::Linked), !logic.has_equivalents()]
            .into_iter()
            .chain(unknown)
            .collect()
    }

    /// Drops from `avoided` what cannot be kept to, the latest first.
    fn model_avoiding(
        &mut self,
        attempt: &mut Attempt,
        fixed: &[Formula],
        avoided: &mut Vec<Formula>,
    ) -> Option<Model> {
        loop {
            match self.model(attempt, &[fixed, avoided].concat()) {
                Solved::Model(model) => return Some(model),
                Solved::Never(blamed) => drop(avoided.remove(avoided.iter().rposition(|it| blamed.contains(it))?)),
                Solved::GaveUp => return None,
            }
        }
    }

    /// A model that no lemma refutes.
    fn model(&mut self, attempt: &mut Attempt, assumptions: &[Formula]) -> Solved {
        loop {
            if self.cancel.is_set() {
                return Solved::GaveUp;
            }
            let solved = attempt.solver.solve(assumptions, &mut self.logic);
            self.steps += std::mem::take(&mut attempt.solver.steps);
            let Solved::Model(model) = &solved else { return solved };
            let lemmas = theory::lemmas(model, &mut self.logic, &mut self.strings);
            if lemmas.is_empty() && !self.add_sibling(attempt, model) {
                return solved;
            }
            lemmas.into_iter().for_each(|lemma| attempt.solver.require(lemma, &mut self.logic));
            let Some(rounds) = attempt.rounds.checked_sub(1) else { return Solved::GaveUp };
            attempt.rounds = rounds;
        }
    }

    /// `cmd` is no maybe for the whole text if another command fits. That command is an action of
    /// the same call, so it too must meet what holds everywhere. So must the outer action that an inner one comes from.
    fn add_sibling(&mut self, attempt: &mut Attempt, model: &Model) -> bool {
        if attempt.everywhere == Formula::TRUE || attempt.siblings.len() >= MAX_SIBLINGS {
            return false;
        }
        let elsewhere = model.needed.iter().find_map(|&(fact, value)| match fact {
            Fact::Fits { subject, pattern, surely } if value && subject.view == View::Commands => {
                let own = Fact::Fits { subject: Subject { view: View::Text, ..subject }, pattern, surely };
                (!model.has(own) && !attempt.siblings.contains(&fact)).then_some((fact, own))
            }
            _ => None,
        });
        let inner = Fact::Is(self.logic.field_id(Slot::OWN, FieldName::Inner), State::True);
        let (elsewhere, own) = match elsewhere {
            Some((elsewhere, own)) => (elsewhere, self.logic.fact(own)),
            None if model.has(inner) && !attempt.siblings.contains(&inner) => (inner, Formula::TRUE),
            None => return false,
        };
        attempt.siblings.push(elsewhere);
        let (elsewhere, is_outer) = (self.logic.fact(elsewhere), !self.logic.fact(inner));
        let sibling = self.logic.all([own, is_outer, attempt.everywhere]);
        let sibling = self.logic.moved(sibling, Slot::at(attempt.siblings.len()), &mut HashMap::default());
        let lemma = self.logic.implies(elsewhere, sibling);
        attempt.solver.want(lemma, &mut self.logic);
        true
    }
}

impl Guesser for Prover {
    fn logic(&mut self) -> &mut Logic {
        &mut self.logic
    }

    fn guesses(&mut self, goal: Formula) -> Vec<Call> {
        let (doubts, mut avoided) = (self.logic.fact(Fact::Doubts), self.awkward_facts());
        let attempt = self.attempt(Question::new(goal, Phase::Before, Effort::QUICK), Spelling::One);
        let Some(mut attempt) = attempt else { return Vec::new() };
        let model =
            [!doubts, doubts].into_iter().find_map(|world| self.model_avoiding(&mut attempt, &[world], &mut avoided));
        model.map_or_else(Vec::new, |model| self.calls(&model, Phase::Before).0)
    }

    fn calls(&mut self, model: &Model, phase: Phase) -> (Vec<Call>, Vec<String>) {
        witness::calls(model, &mut self.logic, &mut self.strings, phase)
    }
}
