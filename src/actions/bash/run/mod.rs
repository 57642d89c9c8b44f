//! Walks a tree as bash would run it, and notes the actions. The method is *abstract interpretation* (Cousot and
//! Cousot, 1977): run the text once on descriptions of values, so that the one run covers every real one.
//!
//! - A variable holds a *set of values*, each of which may be partly unknown (see [`State`]). A command whose words
//!   can come out in several ways is run once for each ([`possibilities`]).
//! - Every branch is taken. Where branches meet, their states are *joined*: each variable gets the union of its sets.
//! - A loop's body is run until the state stops growing, which is a *fixed point*. So that this ends, later rounds
//!   *widen*: a variable that still changes gets "unknown", or "some number", in place of one more value.
//!
//! ```text
//! d=a                              d is {a}
//! if test -f x; then d=b; fi       join: d is {a, b}
//! rm $d                            deletes a; deletes b
//! while test -d $d; do d=$d/s; done
//!                                  d gains a/s and b/s, then a/s/s and b/s/s; widening adds "unknown"
//! rm $d                            deletes each of those, and an unknown path, which makes it opaque
//! ```
//!
//! So the actions may include some that no real run has, and code that cannot be followed is an opaque action.
//!
//! Inner code, such as a script file, is held to more: see [`inner`] for the border, and [`conditions`] for how a branch
//! that cannot be taken is dropped there.
//!
//! Running a command leaves the state after its success in the interpreter, and returns the state
//! after its failure. That is how `cd x && a` runs `a` in one folder, and `cd x; a` in two.

mod builtins;
mod code;
mod command;
mod conditions;
mod containers;
mod contents;
mod control;
mod descriptors;
mod endings;
mod expansion;
mod file_values;
mod files;
mod flows;
mod functions;
mod getopt;
mod getopts;
mod implied;
mod inner;
mod links;
mod loading;
mod loops;
mod missing;
mod output;
mod possibilities;
mod printf;
mod process;
mod program;
mod redirects;
mod script_files;
mod sourcing;
mod sql_files;
mod switches;
mod variables;
mod windows;
mod zsh;

use std::rc::Rc;

use foldhash::HashMap;

#[cfg(test)]
pub(super) use self::builtins::is_builtin;
use super::limits::{Budget, Limit};
use super::state::{Join, State};
use super::stream::{Stream, add_sources};
use super::syntax::{Dialect, Redirect};
use super::{Found, Start};
use crate::actions::programs::Container;
use crate::model::symbolic::has_reserved;
use crate::model::{Action, Frame, Path, SharedText, SymbolicStr, SymbolicText};

/// The state in which a command has failed.
type Failed = Result<State, Limit>;

pub(super) struct Interpreter<'a> {
    start: Start<'a>,
    /// The starting folder, ready to be shared.
    first_folder: SharedText,
    budget: Budget,
    state: State,
    /// The programs whose output is in the words of the current command.
    substituted: Vec<SymbolicText>,
    outputs: missing::Outputs,
    flows: flows::Flows,
    actions: Vec<Action>,
    step: u32,
    place: Place,
    via: Vec<SymbolicText>,
    stdin: Option<Rc<Stream>>,
    /// What has been printed, if anything reads it.
    output: Option<Stream>,
    /// Each text that a file which this call writes may hold.
    files: HashMap<SymbolicText, Vec<Stream>>,
    /// The last segment of each path that has ever been in `files`.
    file_names: foldhash::HashSet<SymbolicText>,
    contents: contents::Contents,
    /// The redirects of the bare `exec` that has just run.
    kept_redirects: Option<*const super::syntax::Redirect>,
    switches: Vec<switches::Switched>,
    /// The files that the redirects around the current command have opened for reading.
    open_files: Vec<descriptors::OpenFile>,
    /// Where each link that this call makes may lead.
    links: HashMap<SymbolicText, Vec<Path>>,
    /// The programs whose output is in each variable.
    variable_sources: HashMap<SymbolicText, Vec<SymbolicText>>,
    choices: possibilities::Choices,
    functions: functions::Functions,
    /// The states at each `break` and `continue` of the innermost loop.
    jumps: State,
    /// The states at each `exit` of the innermost shell.
    exits: State,
    /// The code that `trap` has set in the innermost shell.
    traps: Vec<endings::Trap>,
    /// The current statement has met a value that is only a guess. See [`conditions`].
    guessing: bool,
    /// It has met an unset variable at which the shell ends.
    aborts: bool,
    /// It has run a substitution, whose status may become its own.
    has_substituted: bool,
    /// Saves looking for exported variables when there are none.
    has_exports: bool,
    last_frame: Option<Rc<Frame>>,
    /// Those that the call starts, with the sources of their mounts resolved.
    containers: Vec<Container>,
    inner: inner::Inner,
    /// The first thing that the call's own text does beside its actions.
    rider: Option<&'static str>,
}

/// Where the current command runs.
#[derive(Clone, Copy, Default)]
struct Place {
    /// How many shells deep.
    shell: u32,
    /// How many pipes and background jobs deep.
    forks: u32,
    remote: bool,
    /// Within `env -i` or its like.
    has_cleared_variables: bool,
    /// Its place in `containers`.
    container: Option<usize>,
    dialect: Dialect,
    /// The redirects of the command whose output goes into a pipe.
    piped: Option<*const Redirect>,
    in_loop: bool,
    /// How many loops of inner code `break` is sure to reach.
    loops: usize,
    /// Within a function or a sourced file of inner code.
    can_return: bool,
    /// Within code whose text is a guess.
    is_guessed: bool,
    /// Within a condition or a substitution, where `set -e` has no force.
    survives_failure: bool,
    doubts: conditions::Doubts,
    /// Within `find -exec` or its like.
    names_filled_in: bool,
    /// A Windows program reads the paths, so a backslash is a slash.
    is_windows: bool,
}

impl<'a> Interpreter<'a> {
    pub fn new(start: Start<'a>) -> Self {
        Self {
            start,
            first_folder: start.cwd.into(),
            budget: Budget::default(),
            state: State::default(),
            substituted: Vec::new(),
            outputs: missing::Outputs::default(),
            flows: flows::Flows::default(),
            actions: Vec::new(),
            step: 0,
            place: Place::default(),
            via: Vec::new(),
            stdin: None,
            output: None,
            files: HashMap::default(),
            file_names: Default::default(),
            contents: contents::Contents::default(),
            switches: Vec::new(),
            kept_redirects: None,
            open_files: Vec::new(),
            links: HashMap::default(),
            variable_sources: HashMap::default(),
            choices: possibilities::Choices::default(),
            functions: functions::Functions::default(),
            jumps: State::default().as_ended(),
            exits: State::default().as_ended(),
            traps: Vec::new(),
            guessing: false,
            aborts: false,
            has_substituted: false,
            has_exports: false,
            last_frame: None,
            containers: Vec::new(),
            inner: inner::Inner::default(),
            rider: None,
        }
    }

    pub fn run(mut self, text: &str) -> Result<Found, Limit> {
        // With its reserved characters turned into wildcards, the text may not parse as it does for bash.
        if has_reserved(text) {
            self.opaque("the text holds a Unicode noncharacter")?;
        }
        self.subshell(|interpreter| {
            let failed = interpreter.code(&SymbolicStr::literal(text))?;
            let succeeded = interpreter.state.clone();
            interpreter.merge(&failed)?;
            interpreter.note_changed_environment()?;
            interpreter.state = succeeded;
            Ok(failed)
        })?;
        self.uncalled_functions()?;
        Ok(self.found())
    }

    fn emit(&mut self, mut action: Action) -> Result<(), Limit> {
        action.origin = self.origin();
        action.is_conditional = self.is_conditional(&action.target);
        let twins = if self.links.is_empty() { Vec::new() } else { self.through_links(&action)? };
        std::iter::once(action).chain(twins).for_each(|action| self.push_action(action));
        if self.actions.len() > self.most_actions() { Err(Limit::Actions) } else { Ok(()) }
    }

    fn next_step(&mut self) -> u32 {
        self.step += 1;
        self.step - 1
    }

    /// Notes code of which nothing is known.
    pub fn opaque(&mut self, reason: &'static str) -> Result<(), Limit> {
        let action = Action { step: self.next_step(), frame: self.frame()?, opaque: Some(reason), ..Action::default() };
        self.emit(action)
    }

    /// Notes that the call does something that is in no action. Whoever trusts a script takes all that it does.
    fn note_rider(&mut self, rider: Option<&'static str>) {
        self.rider = self.rider.or(rider.filter(|_| !self.is_inner()));
    }

    /// The programs whose output reaches the current command.
    fn sources(&self) -> Vec<SymbolicText> {
        let mut sources = self.stdin.as_ref().map(|stdin| stdin.sources.clone()).unwrap_or_default();
        add_sources(&mut sources, &self.substituted);
        sources
    }

    fn frame(&mut self) -> Result<Rc<Frame>, Limit> {
        let cwd = self.folder();
        let fed_by = self.sources();
        let remote = self.place.remote;
        let is_same = |last: &&Rc<Frame>| {
            last.cwd == cwd && last.via == self.via && last.fed_by == fed_by && last.remote == remote
        };
        if let Some(frame) = self.last_frame.as_ref().filter(is_same) {
            return Ok(frame.clone());
        }
        self.budget.spend(fed_by.iter().chain(&self.via).map(|name| name.len() + size_of::<SymbolicText>()).sum())?;
        Ok(self
            .last_frame
            .insert(Rc::new(Frame { cwd, is_the_calls_own: false, via: self.via.clone(), fed_by, remote }))
            .clone())
    }

    fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Limit>) -> Result<T, Limit> {
        self.budget.enter()?;
        let result = run(self);
        self.budget.leave();
        result
    }

    /// Runs something one level down, with this program among its wrappers.
    fn wrapped<T>(
        &mut self,
        wrapper: impl Into<SymbolicText>,
        run: impl FnOnce(&mut Self) -> Result<T, Limit>,
    ) -> Result<T, Limit> {
        self.via.push(wrapper.into());
        let result = self.nested(run);
        self.via.pop();
        result
    }

    /// Makes the current state cover another too.
    fn merge(&mut self, other: &State) -> Result<(), Limit> {
        join(&mut self.budget, &mut self.state, other, Join::All).map(drop)
    }

    /// The outcome of a command that may fail and changes nothing.
    fn may_fail(&self) -> Failed {
        Ok(self.state.clone())
    }

    fn cannot_fail(&self) -> Failed {
        Ok(self.state.as_ended())
    }

    fn print(&mut self, stream: Stream) -> Result<(), Limit> {
        let Some(output) = &mut self.output else { return Ok(()) };
        self.budget.spend(stream.text.len())?;
        output.append(stream);
        Ok(())
    }

    /// Runs something and takes what it prints.
    fn capturing<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Limit>) -> Result<(T, Stream), Limit> {
        let outer = self.output.replace(Stream::default());
        let result = run(self)?;
        Ok((result, std::mem::replace(&mut self.output, outer).unwrap_or_default()))
    }

    /// Runs something that bash may skip or repeat.
    fn perhaps<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Limit>) -> Result<T, Limit> {
        if self.output.is_none() {
            return run(self);
        }
        let (result, printed) = self.capturing(run)?;
        self.print(printed.doubted())?;
        Ok(result)
    }
}

/// Returns whether the state grew.
fn join(budget: &mut Budget, state: &mut State, other: &State, mode: Join) -> Result<bool, Limit> {
    let joined = state.join(other, mode);
    budget.spend(joined.work * 2)?;
    Ok(joined.grew)
}
