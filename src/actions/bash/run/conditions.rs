//! Conditions in inner code, where a branch that cannot be taken is dropped.
//!
//! A settled condition leaves one of its two outcomes [`ended`](crate::actions::bash::state::State::ended), and inner
//! code in an ended state is skipped. So `[ -z "$1" ] && exit` needs no code of its own.
//!
//! That is only sound if known text is what bash really has, and some is only a *guess*: the output of a function that
//! may have returned early, a line for `read`, a variable that unknown code may have set. Guesses are good enough to
//! name targets, but settle nothing. A statement that meets one is `guessing`, and marks all that it stores.

use super::variables::EXIT_ON_UNSET;
use super::{Failed, Interpreter};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::{NUMERIC_VARIABLES, State, Value, Variable};
use crate::actions::bash::syntax::{Arm, Command, ExpansionKind, Part, Statement, Word, is_name};
use crate::actions::bash::words::{FILE_TESTS, Truth};
use crate::actions::programs::Arg;
use crate::model::{Access, SymbolicStr, Target};

/// The reasons for which inner code may not get to the current command. With any, its actions are *conditional*.
#[derive(Clone, Copy, Default)]
pub(super) struct Doubts {
    /// It is in a branch whose condition is not settled.
    pub in_branch: bool,
    /// Such a branch has ended the shell, or the function.
    pub may_have_exited: bool,
    pub may_have_returned: bool,
}

impl Doubts {
    pub fn any(self) -> bool {
        self.in_branch || self.may_have_exited || self.may_have_returned
    }
}

impl Interpreter<'_> {
    /// `[ -d x ] && rm -r x` leaves no real choice, so a delete counts only if its path is one of several too.
    pub(super) fn is_conditional(&self, target: &Target) -> bool {
        let deletes = matches!(target, Target::Path(Access::Delete, _));
        self.is_inner() && self.place.doubts.any() && (!deletes || self.choices.are_several())
    }

    /// Runs a branch, which may or may not be taken if it `is_doubtful`.
    pub(super) fn in_branch<T>(&mut self, is_doubtful: bool, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.place.doubts.in_branch;
        self.place.doubts.in_branch |= is_doubtful && self.is_inner();
        let result = run(self);
        self.place.doubts.in_branch = outer;
        result
    }

    /// Whether the current code cannot be reached, and so is skipped.
    pub(super) fn is_skipped(&self) -> bool {
        self.state.ended && self.is_inner()
    }

    /// The outcome of a command that changes nothing and has this truth.
    pub(super) fn outcome(&mut self, truth: Truth) -> Failed {
        let mut failed = self.state.clone();
        match truth.filter(|_| !self.guessing) {
            Some(true) => failed.ended = true,
            Some(false) => self.state.ended = true,
            None => {}
        }
        Ok(failed)
    }

    pub(super) fn test_outcome(&mut self, program: &SymbolicStr, words: &[Arg]) -> Failed {
        let words = match words.split_last() {
            _ if program == "test" => Some(words),
            Some((last, words)) if last.text == "]" => Some(words),
            _ => None,
        };
        let truth = words.and_then(|words| self.expand().test(words));
        self.outcome(truth)
    }

    pub(super) fn known_case(&mut self, subject: &Word, arms: &[Arm]) -> Result<(), Limit> {
        let subject = self.expand().text(subject)?;
        if self.aborts {
            return self.exit_shell();
        }
        let (is_guess, has_other_subjects) = (self.guessing, self.choices.are_several());
        // `self.state` is that in which no pattern has matched yet.
        let (mut after, mut falling) = (self.state.as_ended(), self.state.as_ended());
        let mut is_first = true;
        for arm in arms {
            let mut truths = Vec::new();
            for pattern in &arm.patterns {
                self.guessing = is_guess;
                let takes_all = matches!(pattern.as_slice(), [Part::Bare(text)] if *text == "*");
                let truth = self.expand().fits(&subject, pattern)?;
                truths.push(truth.filter(|_| takes_all || !self.guessing));
            }
            let (must, may) = (truths.contains(&Some(true)), truths.iter().any(|truth| *truth != Some(false)));
            let mut unmatched = self.state.clone();
            self.state.ended |= !may;
            self.merge(&falling)?;
            let is_certain = must && is_first;
            is_first &= self.state.ended;
            self.in_branch(has_other_subjects, |interpreter| interpreter.arm(&arm.body, &mut after, is_certain))?;
            // `;&` goes on with the next body, and `;;&` with the next pattern.
            falling = if arm.falls_through { self.state.clone() } else { self.state.as_ended() };
            unmatched.ended |= must;
            self.state = unmatched;
            if arm.falls_through {
                self.merge(&falling)?;
            }
        }
        self.merge(&after)
    }

    /// Notes that the variable is read.
    pub(super) fn note_read(&mut self, name: &SymbolicStr) {
        if !self.inspects() {
            return;
        }
        let variable = self.visible(name);
        let is_taken_for_granted =
            variable.is_none_or(|it| it.values.contains(&Value::Inherited)) && name.is_one_of(&["HOME", "TMPDIR"]);
        self.guessing |= variable.is_some_and(|variable| variable.guessed)
            || is_taken_for_granted
            || (variable.is_some() && name != "OPTIND" && name.is_one_of(&NUMERIC_VARIABLES))
            || self.inner.volatile.contains(name);
    }

    /// After code that is not followed, any variable may have changed.
    pub(super) fn doubt_variables(&mut self) -> Result<(), Limit> {
        let is_trusted = |it: &&Variable| !it.guessed && is_name(&it.name) && it.name != "BASH_SOURCE";
        let trusted: Vec<_> = self.state.variables().filter(is_trusted).cloned().collect();
        self.budget.spend(self.state.variables().count() * 2)?;
        trusted.into_iter().try_for_each(|variable| self.replace_variable(Variable { guessed: true, ..variable }))
    }

    pub(super) fn replace_variable(&mut self, variable: Variable) -> Result<(), Limit> {
        self.put(&*variable.name.clone(), Some(variable))
    }

    /// Whether the variable cannot be missing, whatever it holds.
    pub(super) fn is_filled(&self, name: &SymbolicStr) -> bool {
        self.has_option(EXIT_ON_UNSET) || self.visible(name).is_some_and(|variable| variable.filled)
    }

    pub(super) fn note_filled(&mut self, name: &SymbolicStr) -> Result<(), Limit> {
        let variable =
            self.visible(name).cloned().unwrap_or_else(|| Variable::inherited(name.into(), self.place.shell));
        if variable.filled || !is_name(name) || !variable.values.iter().any(Value::is_open) {
            return Ok(());
        }
        self.replace_variable(Variable { filled: true, ..variable })
    }

    /// After `[ -n "$x" ]`, `[ -d "$x" ]` or a failed `[ -z "$x" ]`, `x` holds something.
    pub(super) fn learn_from_test(&mut self, statement: &Statement, mut failed: State) -> Failed {
        let parts: Vec<&Part> = match &statement.command {
            Command::Test(word) => word.iter().collect(),
            Command::Simple { words, .. } if super::control::is_one_of(statement, &["[", "test"]) => {
                words.iter().skip(1).flatten().collect()
            }
            _ => return Ok(failed),
        };
        let (mut name, mut operators) = (None, Vec::new());
        for part in parts {
            match part {
                Part::Bare(text) => operators.extend(text.split_whitespace().filter(|it| !it.contains(['[', ']']))),
                Part::Quoted(text) if text.is_empty() => operators.push(text),
                part if name.is_none() && tested_name(part).is_some() => name = tested_name(part),
                _ => return Ok(failed),
            }
        }
        let operators: Vec<_> = operators.iter().filter_map(|operator| operator.known()).collect();
        let (is_negated, operators) = operators.strip_prefix(&["!"]).map_or((false, &*operators), |rest| (true, rest));
        let on_success = match operators {
            [] | ["-n"] | ["!=", ""] => true,
            [test] if FILE_TESTS.contains(test) => true,
            ["-z"] | ["=" | "==", ""] => false,
            _ => return Ok(failed),
        };
        let Some(name) = name else { return Ok(failed) };
        if on_success == is_negated {
            std::mem::swap(&mut self.state, &mut failed);
            self.note_filled(name)?;
            std::mem::swap(&mut self.state, &mut failed);
        } else {
            self.note_filled(name)?;
        }
        Ok(failed)
    }

    /// `a=${b:?}` and a copy of a variable that holds something hold something too.
    pub(super) fn learn_from_assignment(&mut self, name: &SymbolicStr, word: &Word) -> Result<(), Limit> {
        if word.len() == 1 && self.expand().starts_with_filled_variable(word) { self.note_filled(name) } else { Ok(()) }
    }
}

/// The `x` of `$x` or `${x:-}`.
fn tested_name(part: &Part) -> Option<&SymbolicStr> {
    let Part::Expansion(expansion) = part else { return None };
    let ExpansionKind::Parameter(it) = &expansion.kind else { return None };
    let is_plain = it.prefix.is_none() && it.index.is_none() && it.operand.is_empty();
    (is_plain && ["", "-", ":-"].contains(&it.operator)).then_some(&it.name)
}
