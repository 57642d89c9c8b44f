//! Lists, pipes, branches and loops.

use std::mem::{replace, take};
use std::rc::Rc;

use super::functions::function_key;
use super::variables::EXIT_ON_ERROR;
use super::{Failed, Interpreter, join};
use crate::actions::bash::limits::{Budget, Limit};
use crate::actions::bash::state::{Join, NUMBER, State, Value};
use crate::actions::bash::stream::Stream;
use crate::actions::bash::syntax::{Arm, Command, Link, List, Part, Statement, Word};
use crate::actions::programs::{self, Output};
use crate::model::symbolic::UNKNOWN_TEXT;
use crate::model::{SymbolicStr, SymbolicText};

/// What running one statement costs, in bytes of the budget.
const STATEMENT_COST: usize = 384;
const TESTS: [&str; 10] = ["[", "test", "grep", "egrep", "cmp", "read", "type", "which", "dialog", "whiptail"];
/// A loop over more numbers than this runs once, for any number.
pub(super) const MAX_NUMBERS: usize = 32;
/// A loop that has not settled after this many rounds forgets what keeps changing.
const EXACT_ROUNDS: usize = 1;

/// The states in which a chain may have succeeded, or may have failed. Joining them in pairs of
/// equal weight keeps a long chain from taking quadratic time.
#[derive(Default)]
struct Outcomes(Vec<(State, usize)>);

impl Outcomes {
    fn add(&mut self, mut state: State, budget: &mut Budget) -> Result<(), Limit> {
        let mut weight = 1;
        while let Some((earlier, _)) = self.0.pop_if(|(_, other)| *other == weight) {
            join(budget, &mut state, &earlier, Join::All)?;
            weight *= 2;
        }
        self.0.push((state, weight));
        Ok(())
    }

    fn is_unreachable(&self) -> bool {
        self.0.iter().all(|(state, _)| state.ended)
    }

    fn take(&mut self, current: &State, budget: &mut Budget) -> Result<State, Limit> {
        let mut all = self.0.pop().map_or_else(|| current.as_ended(), |(state, _)| state);
        while let Some((earlier, _)) = self.0.pop() {
            join(budget, &mut all, &earlier, Join::All)?;
        }
        Ok(all)
    }
}

impl Interpreter<'_> {
    pub(super) fn list(&mut self, list: &[Statement]) -> Failed {
        let mut failed = self.state.as_ended();
        for chain in list.chunk_by(|_, next| next.link != Link::Then) {
            self.merge(&failed)?;
            if self.is_skipped() {
                break;
            }
            failed = if chain.last().is_some_and(|last| last.background) {
                self.forked(|interpreter| interpreter.chain(chain))?;
                self.state.as_ended()
            } else {
                self.chain(chain)?
            };
            if self.stops_at_failed_cd(chain) {
                join(&mut self.budget, &mut self.exits, &failed, Join::All)?;
                failed.ended = true;
            }
        }
        Ok(failed)
    }

    /// Under `set -e`, `cd x` is as good as `cd x || exit`.
    fn stops_at_failed_cd(&self, chain: &[Statement]) -> bool {
        matches!(chain, [only] if !only.negated && is_one_of(only, &["cd", "pushd"]))
            && !self.is_inner()
            && !self.place.survives_failure
            && *self.possible_values(EXIT_ON_ERROR) == [Value::text("on")]
    }

    /// Runs something in which `set -e` has no force.
    pub(super) fn tested(&mut self, run: impl FnOnce(&mut Self) -> Failed) -> Failed {
        let outer = replace(&mut self.place.survives_failure, true);
        let failed = run(self);
        self.place.survives_failure = outer;
        failed
    }

    fn chain(&mut self, chain: &[Statement]) -> Failed {
        if let [only] = chain {
            return self.pipeline(std::slice::from_ref(only));
        }
        let (mut failed, mut succeeded) = (Outcomes::default(), Outcomes::default());
        // What follows `cd x &&` is taken to run, since `$(cd x && pwd)` is an idiom.
        let mut is_certain = true;
        // `[ -f x ] && reboot` is a branch, while `sync && reboot` only guards against a failure.
        let mut follows_test = false;
        let mut left = chain.len();
        for pipeline in chain.chunk_by(|_, next| next.link == Link::Pipe) {
            let Some(first) = pipeline.first() else { continue };
            left -= pipeline.len();
            let must_run =
                self.is_inner() && if first.link == Link::Or { &succeeded } else { &failed }.is_unreachable();
            match first.link {
                Link::Or => self.state = failed.take(&self.state, &mut self.budget)?,
                Link::And => self.state = succeeded.take(&self.state, &mut self.budget)?,
                Link::Then | Link::Pipe => {}
            }
            follows_test |= first.link == Link::Or;
            let run = |interpreter: &mut Self| {
                interpreter.in_branch(follows_test && !must_run, |it| match left == 0 && it.is_inner() {
                    true => it.pipeline(pipeline),
                    false => it.tested(|it| it.pipeline(pipeline)),
                })
            };
            let failure =
                if must_run || (is_certain && first.link != Link::Or) { run(self) } else { self.perhaps(run) }?;
            failed.add(failure, &mut self.budget)?;
            succeeded.add(self.state.clone(), &mut self.budget)?;
            is_certain &= is_one_of(first, &["cd"]);
            follows_test = follows_test || self.is_inner() && !failed.is_unreachable() && self.is_test(pipeline);
        }
        self.state = succeeded.take(&self.state, &mut self.budget)?;
        failed.take(&self.state, &mut self.budget)
    }

    /// Whether the pipeline is run for its status.
    fn is_test(&self, pipeline: &[Statement]) -> bool {
        let Some(last) = pipeline.last() else { return false };
        let is_function = |name: &[Part]| matches!(name, [Part::Bare(name)] if self.is_set(function_key(name)));
        pipeline.iter().any(|statement| statement.negated)
            || is_one_of(last, &TESTS)
            || match &last.command {
                Command::Simple { words, .. } => words.first().is_some_and(|name| is_function(name)),
                command => matches!(command, Command::Test(_) | Command::Arithmetic(_)),
            }
    }

    fn pipeline(&mut self, pipeline: &[Statement]) -> Failed {
        if self.is_skipped() {
            return self.cannot_fail();
        }
        let mut failed = match pipeline {
            [only] if only.negated => self.tested(|interpreter| interpreter.statement(only))?,
            [only] => self.statement(only)?,
            _ => {
                let outer = (self.stdin.clone(), self.flows.ends.stdin);
                for (index, stage) in pipeline.iter().enumerate() {
                    let run = |interpreter: &mut Self| interpreter.forked(|interpreter| interpreter.statement(stage));
                    let is_last = index + 1 == pipeline.len();
                    if is_last && self.may_be_zsh() && is_one_of(stage, &["read", "cd"]) {
                        // zsh runs the last command in the shell itself.
                        let before = self.state.clone();
                        self.statement(stage)?;
                        self.merge(&before)?;
                    } else if is_last {
                        run(self)?;
                    } else {
                        let (pipe, piped) = (self.flows.node(), self.place.piped.replace(stage.redirects.as_ptr()));
                        let ((), printed) = self.printing_to(pipe, |interpreter| interpreter.capturing(run))?;
                        (self.stdin, self.flows.ends.stdin) = (Some(Rc::new(printed)), Some(pipe));
                        self.place.piped = piped;
                    }
                }
                (self.stdin, self.flows.ends.stdin) = outer;
                if self.is_inner() && self.is_set("shopt lastpipe") {
                    self.doubt_variables()?;
                }
                self.state.clone()
            }
        };
        if self.is_inner() {
            self.exit_on_error(pipeline, &mut failed)?;
        }
        Ok(if pipeline.first().is_some_and(|first| first.negated) { replace(&mut self.state, failed) } else { failed })
    }

    fn forked(&mut self, run: impl FnOnce(&mut Self) -> Failed) -> Result<(), Limit> {
        self.place.forks += 1;
        self.subshell(run)?;
        self.place.forks -= 1;
        Ok(())
    }

    /// Runs something in a copy of this shell, and then the traps that it has set.
    pub(super) fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Failed) -> Result<(), Limit> {
        let (state, place, stdin) = (self.state.clone(), self.place, self.stdin.clone());
        let jumps = replace(&mut self.jumps, state.as_ended());
        let exits = replace(&mut self.exits, state.as_ended());
        let traps = take(&mut self.traps);
        self.state.ended = false;
        self.place.in_loop = false;
        // What jumps out of a subshell only ends it.
        let outer_control = (take(&mut self.inner.loops), take(&mut self.inner.returns));
        self.place.loops = 0;
        let failed = run(self)?;
        if !self.traps.is_empty() {
            self.merge(&failed)?;
            self.merge(&self.exits.clone())?;
            self.run_traps()?;
        }
        (self.inner.loops, self.inner.returns) = outer_control;
        self.state = state;
        self.place = place;
        self.stdin = stdin;
        self.jumps = jumps;
        self.exits = exits;
        self.traps = traps;
        Ok(())
    }

    /// What the commands print, as in `$(…)`.
    pub fn output_of(&mut self, list: &[Statement]) -> Result<Stream, Limit> {
        let substituted = take(&mut self.substituted);
        self.has_substituted = true;
        // In `$(which a || which b)` only one of them prints.
        let are_alternatives =
            list.iter().all(prints_only_on_success) && list.iter().skip(1).all(|next| next.link == Link::Or);
        let pick = if are_alternatives { self.choose(list.len()) } else { None };
        let list = pick.and_then(|pick| list.get(pick..=pick)).unwrap_or(list);
        let run = |interpreter: &mut Self| match list {
            [Statement { command: Command::Simple { assignments, words }, redirects, .. }]
                if assignments.is_empty() && words.is_empty() =>
            {
                interpreter.nested(|interpreter| interpreter.print_input(redirects))
            }
            _ => interpreter.tested(|interpreter| interpreter.inner(list)),
        };
        let (_, printed) = self.capturing(|interpreter| interpreter.subshell(run))?;
        self.substituted = substituted;
        Ok(printed)
    }

    pub(super) fn inner(&mut self, list: &[Statement]) -> Failed {
        self.nested(|interpreter| interpreter.list(list))
    }

    fn loop_body(&mut self, body: &List) -> Failed {
        let outer = replace(&mut self.place.in_loop, true);
        let failed = self.inner(body);
        self.place.in_loop = outer;
        failed
    }

    fn statement(&mut self, statement: &Statement) -> Failed {
        let (mut guessing, outer) = (self.guessing, (self.aborts, self.has_substituted));
        let failed = self.each_possibility(|interpreter| {
            statement.location.iter().for_each(|location| interpreter.move_to(location));
            interpreter.budget.spend(STATEMENT_COST)?;
            interpreter.guessing = interpreter.place.is_guessed;
            (interpreter.aborts, interpreter.has_substituted) = (false, false);
            let failed = match &statement.command {
                Command::Simple { assignments, words } => interpreter.simple(assignments, words, &statement.redirects),
                command => interpreter.apart_from_words(|interpreter| {
                    interpreter.redirected(&statement.redirects, |interpreter| interpreter.compound(command))
                }),
            }?;
            guessing |= interpreter.guessing;
            if interpreter.is_inner() { interpreter.learn_from_test(statement, failed) } else { Ok(failed) }
        })?;
        // The words around a substitution are made of what it has read.
        self.guessing = guessing;
        (self.aborts, self.has_substituted) = outer;
        Ok(failed)
    }

    fn compound(&mut self, command: &Command) -> Failed {
        let is_inner = self.is_inner();
        match command {
            Command::While { condition, until, body } if is_inner => self.known_while(condition, *until, body)?,
            Command::For { name, words, selects, body } if is_inner => {
                self.known_for(name, words.as_deref(), *selects, body)?
            }
            Command::Case { subject, arms } if is_inner => self.known_case(subject, arms)?,
            Command::Test(word) if is_inner => {
                let truth = self.expand().conditional_truth(word)?;
                return self.outcome(truth);
            }
            Command::Arithmetic(word) if is_inner => {
                let text = self.expand().text(word)?;
                let truth = self.expand().arithmetic_truth(&text)?;
                return self.outcome(truth);
            }
            Command::Simple { .. } => {}
            Command::Group(body) => return self.inner(body),
            Command::Subshell(body) => self.subshell(|interpreter| interpreter.inner(body))?,
            Command::Coproc { name, body } => {
                self.forked(|interpreter| {
                    interpreter.stdin = Some(Rc::new(Stream::unknown()));
                    interpreter.inner(body)
                })?;
                name.iter().try_for_each(|name| self.assign(name, Value::unknown()))?;
            }
            Command::Timed(body) => return self.wrapped("time", |interpreter| interpreter.list(body)),
            Command::If { branches, otherwise } => self.branch(branches, otherwise)?,
            Command::While { condition, until, body } => self.repeat(None, |interpreter| {
                let mut leaves = interpreter.tested(|interpreter| interpreter.inner(condition))?;
                if *until {
                    std::mem::swap(&mut leaves, &mut interpreter.state);
                }
                join(&mut interpreter.budget, &mut interpreter.jumps, &leaves, Join::All)?;
                interpreter.loop_body(body)
            })?,
            Command::For { name, words, body, .. } => self.for_each(name, words.as_deref(), body)?,
            Command::Case { subject, arms } => self.case(subject, arms)?,
            Command::Test(word) => self.expand().conditional(word)?,
            Command::Arithmetic(word) => {
                let text = self.expand().text(word)?;
                self.expand().arithmetic(&text)?;
            }
            Command::Function(function) => {
                self.define(function)?;
                return self.cannot_fail();
            }
        }
        self.may_fail()
    }

    fn branch(&mut self, branches: &[(List, List)], otherwise: &List) -> Result<(), Limit> {
        let mut after = self.state.as_ended();
        let (mut is_first, mut links) = (self.is_inner(), Vec::new());
        for (condition, body) in branches {
            let failed = self.tested(|interpreter| interpreter.inner(condition))?;
            let is_certain = is_first && failed.ended;
            is_first &= self.state.ended;
            self.with_links_apart(&mut links, |interpreter| interpreter.arm(body, &mut after, is_certain))?;
            self.state = failed;
        }
        self.arm(otherwise, &mut after, is_first)?;
        self.add_links(links);
        self.merge(&after)
    }

    /// Runs one of several bodies, and adds the state at its end to `after`.
    pub(super) fn arm(&mut self, body: &List, after: &mut State, is_certain: bool) -> Result<(), Limit> {
        if self.is_skipped() {
            return Ok(());
        }
        let run = |interpreter: &mut Self| interpreter.in_branch(!is_certain, |interpreter| interpreter.inner(body));
        let failed = if is_certain { run(self) } else { self.perhaps(run) }?;
        self.merge(&failed)?;
        join(&mut self.budget, after, &self.state, Join::All).map(drop)
    }

    fn case(&mut self, subject: &Word, arms: &[Arm]) -> Result<(), Limit> {
        self.expand().text(subject)?;
        let mut after = self.state.as_ended();
        let mut covers_all = false;
        for arm in arms {
            for pattern in &arm.patterns {
                covers_all |= matches!(pattern.as_slice(), [Part::Bare(text)] if *text == "*");
                self.expand().text(pattern)?;
            }
            let before = self.state.clone();
            self.arm(&arm.body, &mut after, false)?;
            if arm.falls_through {
                self.merge(&before)?;
            } else {
                self.state = before;
            }
        }
        self.state.ended |= covers_all;
        self.merge(&after)
    }

    fn for_each(&mut self, name: &SymbolicStr, words: Option<&[Word]>, body: &List) -> Result<(), Limit> {
        let mut items: Vec<SymbolicText> = match words {
            Some(words) => self.expand().words(words)?.into_iter().map(|word| word.text).collect(),
            None => self.arguments()?,
        };
        let mut rounds = None;
        if items.len() > MAX_NUMBERS && items.iter().all(|item| item.parse::<u64>().is_some()) {
            rounds = u32::try_from(items.len()).ok();
            items = vec![NUMBER.to_owned()];
        }
        if items.is_empty() {
            // The body never runs, but it still counts.
            items.push(UNKNOWN_TEXT.to_owned());
        }
        let outer = replace(&mut self.jumps, self.state.as_ended());
        for item in &items {
            let round = |interpreter: &mut Self| {
                interpreter.assign(name, Value::text(item))?;
                interpreter.loop_body(body)
            };
            if item.has_wildcard() {
                self.repeat(rounds, round)?;
            } else {
                let failed = if self.jumps.ended { round(self) } else { self.perhaps(round) }?;
                self.merge(&failed)?;
                self.merge(&self.jumps.clone())?;
            }
        }
        self.jumps = outer;
        Ok(())
    }

    /// Runs a loop's body until its state covers any number of rounds. The last round's actions
    /// then cover those of all the others.
    pub(super) fn repeat(
        &mut self,
        rounds: Option<u32>,
        mut round: impl FnMut(&mut Self) -> Failed,
    ) -> Result<(), Limit> {
        let (first_action, first_step, was_ended) = (self.actions.len(), self.step, self.state.ended);
        let outer = replace(&mut self.jumps, self.state.as_ended());
        self.state.ended = false;
        for count in 0.. {
            let mut entry = self.state.clone();
            let failed = self.perhaps(&mut round)?;
            self.merge(&failed)?;
            self.merge(&self.jumps.clone())?;
            let mode = if count <= EXACT_ROUNDS { Join::All } else { Join::Widen };
            let grew = join(&mut self.budget, &mut entry, &self.state, mode)?;
            self.state = entry;
            if !grew {
                break;
            }
            self.actions.truncate(first_action);
            self.step = first_step;
        }
        self.looped(first_action, rounds);
        self.state.ended = was_ended;
        self.jumps = outer;
        Ok(())
    }

    /// Notes that the actions from this one on stand for this many rounds.
    pub(super) fn looped(&mut self, first_action: usize, rounds: Option<u32>) {
        self.actions.iter_mut().skip(first_action).for_each(|action| action.runs = action.runs.looped(rounds));
    }
}

fn prints_only_on_success(statement: &Statement) -> bool {
    let asks = |words: &[Word]| matches!(words.get(1).map(Word::as_slice), Some([Part::Bare(flag)]) if *flag == "-v");
    let Command::Simple { words, .. } = &statement.command else { return false };
    let Some([Part::Bare(name)]) = words.first().map(Word::as_slice) else { return false };
    match programs::output(name) {
        Output::TemporaryName => true,
        Output::Which => words.len() == 2,
        _ => *name == "command" && words.len() == 3 && asks(words),
    }
}

/// Whether it is a simple command with one of these names, typed plainly.
pub(super) fn is_one_of(statement: &Statement, names: &[&'static str]) -> bool {
    let Command::Simple { words, .. } = &statement.command else { return false };
    matches!(words.first().map(Word::as_slice), Some([Part::Bare(name)]) if name.is_one_of(names))
}
