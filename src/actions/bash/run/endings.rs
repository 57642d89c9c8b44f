//! The ways in which inner code stops early: `exit`, `return`, `set -e`, `set -u`, and the traps that then fire.

use std::mem::{replace, take};
use std::rc::Rc;

use super::builtins::is_builtin;
use super::functions::function_key;
use super::variables::{EXIT_ON_ERROR, EXIT_ON_UNSET};
use super::{Failed, Interpreter, join};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::{Join, State, Value};
use crate::actions::bash::syntax::{Command, Statement, is_name};
use crate::actions::programs::Invocation;
use crate::model::{Origin, SharedText, SymbolicStr, SymbolicText};

pub(super) struct Trap {
    pub code: SharedText,
    pub when_set: State,
    /// The statement that set it, if that is inner.
    pub origin: Option<Rc<Origin>>,
}

/// The states at each `return` of the innermost function or sourced file.
pub(super) struct Returns {
    succeeded: State,
    failed: State,
}

impl Interpreter<'_> {
    pub(super) fn has_option(&self, option: &SymbolicStr) -> bool {
        self.visible(option).is_some_and(|variable| matches!(*variable.values, [Value::Text(_)]))
    }

    /// Gives a new shell the options of its command line.
    pub(super) fn start_options(&mut self, invocation: &Invocation<'_>) -> Result<(), Limit> {
        for (option, name) in [(EXIT_ON_ERROR, "errexit"), (EXIT_ON_UNSET, "nounset")] {
            let is_named = invocation.value("-o").is_some_and(|value| value == name);
            if is_named || invocation.flags.iter().any(|flag| flag.name == *option) {
                self.store(option, Value::text("on"), false)?;
            }
        }
        self.restart_getopts()
    }

    pub(super) fn exit_shell(&mut self) -> Result<(), Limit> {
        let state = self.state.clone();
        self.state.ended = true;
        self.place.doubts.may_have_exited |= self.place.doubts.any();
        self.note_exit(&state)
    }

    /// Only a trap that is set by now can see the state.
    fn note_exit(&mut self, state: &State) -> Result<(), Limit> {
        if !self.traps.is_empty() {
            join(&mut self.budget, &mut self.exits, state, Join::All)?;
        }
        Ok(())
    }

    /// Under `set -e`, the shell does not go on from this failure.
    pub(super) fn exit_on_error(&mut self, pipeline: &[Statement], failed: &mut State) -> Result<(), Limit> {
        // A group has no failure of its own, only that of a command which was tested.
        let counts = matches!(pipeline, [only] if !only.negated && !matches!(only.command, Command::Group(_) | Command::Timed(_)));
        if counts && !failed.ended && !self.place.survives_failure && self.has_option(EXIT_ON_ERROR) {
            self.note_exit(failed)?;
            failed.ended = true;
        }
        Ok(())
    }

    /// Notes that a word needs a variable that is not set. `${x:?}` ends the shell even without `set -u`.
    pub(super) fn note_unset(&mut self, is_required: bool) {
        self.aborts |= self.is_inner() && !self.guessing && (is_required || self.has_option(EXIT_ON_UNSET));
    }

    /// Runs something that `return` can leave.
    pub(super) fn returning(&mut self, run: impl FnOnce(&mut Self) -> Failed) -> Failed {
        self.inner.returns.push(Returns { succeeded: self.state.as_ended(), failed: self.state.as_ended() });
        let outer = (replace(&mut self.place.can_return, true), take(&mut self.place.loops));
        let may_have_returned = self.place.doubts.may_have_returned;
        let mut failed = run(self)?;
        self.place.doubts.may_have_returned = may_have_returned;
        (self.place.can_return, self.place.loops) = outer;
        if let Some(returns) = self.inner.returns.pop() {
            self.merge(&returns.succeeded)?;
            join(&mut self.budget, &mut failed, &returns.failed, Join::All)?;
        }
        Ok(failed)
    }

    /// `status` is `None` if it is unknown.
    pub(super) fn return_with(&mut self, status: Option<u8>) -> Result<(), Limit> {
        let Some(returns) = self.inner.returns.last_mut().filter(|_| self.place.can_return) else { return Ok(()) };
        if status.is_none_or(|status| status == 0) {
            join(&mut self.budget, &mut returns.succeeded, &self.state, Join::All)?;
        }
        if status != Some(0) {
            join(&mut self.budget, &mut returns.failed, &self.state, Join::All)?;
        }
        self.state.ended = true;
        self.place.doubts.may_have_returned |= self.place.doubts.in_branch;
        Ok(())
    }

    pub(super) fn set_trap(&mut self, code: &SymbolicStr, signals: &[SymbolicText]) -> Result<(), Limit> {
        if self.is_inner() && signals.iter().any(|signal| !signal.is_one_of(&["EXIT", "0"])) {
            self.note_volatile(code)?;
        }
        self.traps.push(Trap { code: code.into(), when_set: self.state.clone(), origin: self.origin() });
        Ok(())
    }

    /// A trap that lets the script go on may set its variables between any two commands.
    fn note_volatile(&mut self, code: &SymbolicStr) -> Result<(), Limit> {
        let (first_action, first_step) = (self.actions.len(), self.step);
        let is_defined_later = is_name(code) && !is_builtin(code) && !self.is_set(function_key(code));
        self.inner.volatile.all |= is_defined_later;
        self.subshell(|interpreter| {
            interpreter.doubt_variables()?;
            let before = interpreter.state.clone();
            let (failed, _) = interpreter.capturing(|it| it.nested(|it| it.tested(|it| it.code(code))))?;
            interpreter.merge(&failed)?;
            if !interpreter.state.ended {
                interpreter
                    .inner
                    .volatile
                    .names
                    .extend(before.differing(&interpreter.state).into_iter().filter(|name| is_name(name)));
            }
            interpreter.traps.clear();
            interpreter.may_fail()
        })?;
        self.actions.truncate(first_action);
        self.step = first_step;
        Ok(())
    }

    /// A trap may fire at any time after it is set, so it sees the values of then and of now.
    pub(super) fn run_traps(&mut self) -> Result<(), Limit> {
        let position = self.inner.position.clone();
        for Trap { code, when_set, origin } in take(&mut self.traps) {
            self.subshell(|interpreter| {
                join(&mut interpreter.budget, &mut interpreter.state, &when_set, Join::Known)?;
                if origin.is_some() {
                    interpreter.inner.position.origin = origin;
                    // The values of the time between are not kept.
                    interpreter.doubt_variables()?;
                    interpreter.place.survives_failure = true;
                }
                if let Some(reason) = interpreter.wrapped("trap", |interpreter| {
                    interpreter.perhaps(|interpreter| interpreter.uncertain_code(&code))
                })? {
                    interpreter.opaque(reason)?;
                }
                interpreter.may_fail()
            })?;
        }
        self.inner.position = position;
        Ok(())
    }
}

/// The variables that may change with no assignment in sight, or in ways that are not followed.
#[derive(Default)]
pub(super) struct Volatile {
    pub names: foldhash::HashSet<SymbolicText>,
    all: bool,
}

impl Volatile {
    pub fn contains(&self, name: &SymbolicStr) -> bool {
        (self.all && is_name(name)) || self.names.contains(name)
    }
}
