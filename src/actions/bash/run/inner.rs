//! The border between the call's own text and the code that it starts.
//!
//! Inner code runs in the same interpreter, but may only ever add inner actions. So it has a budget of its own, a
//! passed limit ends it and not the call, and the files that it writes are hidden from the outer text. What cannot be
//! followed in it is *unseen*, where the outer text's would be opaque.

use std::mem::{replace, swap, take};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Interpreter;
use super::code::FOREIGN_CODE;
use super::endings::{Returns, Volatile};
use super::loops::Loop;
use super::missing::Outputs;
use super::sourcing::Definition;
use crate::actions::bash::Found;
use crate::actions::bash::limits::{Budget, Limit, MAX_ACTIONS, MAX_INNER_ACTIONS};
use crate::actions::bash::stream::Stream;
use crate::actions::bash::syntax::{Dialect, Function, List, Location, Parsed};
use crate::actions::process::{MAX_WRITTEN_BYTES, Process};
use crate::actions::programs::{self, Arg};
use crate::model::{Action, FileText, FileValue, Origin, Path, SymbolicStr, SymbolicText, Target};

/// One part in so many of what is left is kept for the code that comes later.
const KEPT_SHARE: usize = 4;
const KEPT_ACTIONS: usize = 250;
const KEPT_BYTES: usize = 512 << 10;
const PAST_A_LIMIT: &str = "the code is too long or too deep to follow";

#[derive(Default)]
pub(super) struct Inner {
    pub position: Position,
    /// The one that is not in use: the inner code's while the outer text runs, and the other way round.
    budget: Option<Budget>,
    /// The most actions that the list may have before the current inner code is cut short.
    most_actions: usize,
    /// How many inner actions have been made.
    spent_actions: usize,
    /// The texts of the files that inner code has written.
    pub files: HashMap<SymbolicText, Vec<Stream>>,
    /// What the disk has said of each path.
    pub disk: HashMap<String, FileText>,
    /// The trees of the shell files, by their text.
    pub trees: HashMap<SymbolicText, (Dialect, Rc<Parsed<List>>)>,
    /// The functions that inner code has defined.
    pub functions: HashMap<*const Function, Definition>,
    pub values: HashSet<FileValue>,
    /// Those of them that messages hide.
    pub private_values: Vec<FileValue>,
    /// A sourced file has exported a variable.
    pub has_file_exports: bool,
    pub volatile: Volatile,
    /// The loops and the calls that are under way in the innermost shell.
    pub loops: Vec<Loop>,
    pub returns: Vec<Returns>,
    /// What is not in use of `variable_sources` and `outputs`, as for `budget`.
    variable_sources: HashMap<SymbolicText, Vec<SymbolicText>>,
    outputs: Outputs,
    pub recursion: usize,
}

/// Where in inner code the interpreter is. The default is the outer text.
#[derive(Clone, Default)]
pub(super) struct Position {
    /// The current statement.
    pub origin: Option<Rc<Origin>>,
    /// The statement that started the current code.
    caller: Option<Rc<Origin>>,
    /// The file of the shell code that is running.
    pub script: Option<Rc<Path>>,
    /// Its lines are not those of a file, so each statement keeps the line of the current one.
    pub keeps_line: bool,
    /// The file is read into a shell that goes on afterwards.
    pub is_sourced: bool,
    /// The script was started with a word that is not known.
    pub has_unknown_arguments: bool,
    /// See [`Origin::is_uncalled`].
    pub is_uncalled: bool,
    /// A hash of each command whose code is being followed, outermost first.
    pub commands: Vec<u64>,
}

impl Interpreter<'_> {
    pub fn run_tool(
        mut self,
        tool: &'static str,
        mut reader: impl FnMut(&mut dyn Process) -> Result<(), Limit>,
    ) -> Result<Found, Limit> {
        self.place.dialect = Dialect::Bash;
        self.inside(&[Arg::new(tool)], |interpreter| interpreter.wrapped(tool, |interpreter| reader(interpreter)))?;
        Ok(self.found())
    }

    pub(super) fn found(mut self) -> Found {
        self.flows.settle(&mut self.actions);
        Found { actions: self.actions, file_values: self.inner.values.into_iter().collect(), rider: self.rider }
    }

    pub(super) fn is_inner(&self) -> bool {
        self.inner.position.origin.is_some()
    }

    pub(super) fn origin(&self) -> Option<Rc<Origin>> {
        self.inner.position.origin.clone()
    }

    pub(super) fn most_actions(&self) -> usize {
        if self.is_inner() { self.inner.most_actions } else { MAX_ACTIONS + self.inner.spent_actions }
    }

    /// The step of the last command at this level, and not of the code that it started.
    pub(super) fn last_step(&self) -> u32 {
        if self.is_inner() || self.actions.last().is_none_or(|last| last.origin.is_none()) {
            return self.step - 1;
        }
        self.actions.iter().rfind(|action| action.origin.is_none()).map_or(self.step - 1, |action| action.step)
    }

    pub(super) fn move_to(&mut self, location: &Location) {
        let position = &self.inner.position;
        let kept = position.origin.as_ref().and_then(|origin| origin.line).filter(|_| position.keeps_line);
        self.set_origin(position.script.clone(), kept.map_or(location.line, |line| line as usize), &location.written);
    }

    pub(super) fn set_origin(&mut self, script: Option<Rc<Path>>, line: usize, written: &SymbolicStr) {
        let position = &mut self.inner.position;
        let line = u32::try_from(line).ok().filter(|line| *line > 0);
        let written = start_of_statement(&written.shown());
        position.origin = Some(Rc::new(Origin {
            caller: position.caller.clone(),
            script,
            line,
            written,
            is_uncalled: position.is_uncalled,
        }));
    }

    /// Runs the code that this command starts, as inner code.
    pub(super) fn inside(
        &mut self,
        command: &[Arg],
        mut run: impl FnMut(&mut Self) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        let outer = self.inner.position.clone();
        let caller = outer.origin.clone().unwrap_or_else(|| {
            let words: Vec<_> = command.iter().map(as_typed).collect();
            Rc::new(Origin { written: start_of_statement(&words.join(" ")), ..Origin::default() })
        });
        self.inner.position.origin = Some(caller.clone());
        self.inner.position.caller = Some(caller);
        let result = if outer.origin.is_some() { run(self) } else { self.cross_border(run) };
        // After a passed limit, the place at which it was passed is kept for the message.
        if result.is_ok() {
            self.inner.position = outer;
        }
        result
    }

    fn cross_border(&mut self, run: impl FnMut(&mut Self) -> Result<(), Limit>) -> Result<(), Limit> {
        let first = self.actions.len();
        // The outer text's files are copied on the way in.
        let copied: usize =
            self.files.values().chain(self.inner.files.values()).flatten().map(|it| it.text.len()).sum();
        let mut budget = self.inner.budget.take().unwrap_or_else(Budget::for_inner_code);
        budget.depth = self.budget.depth;
        let outer_budget = replace(&mut self.budget, budget);
        self.inner.most_actions = first + MAX_INNER_ACTIONS.saturating_sub(self.inner.spent_actions);
        let cost =
            copied + 256 * (self.files.len() + self.inner.files.len() + self.links.len() + self.variable_sources.len());
        let outcome = self.budget.spend(cost).and_then(|()| self.with_own_files(run));
        self.inner.budget = Some(replace(&mut self.budget, outer_budget));
        if outcome.is_err() {
            self.note_passed_limit();
        }
        self.actions.iter_mut().skip(first).for_each(settle);
        self.inner.spent_actions += self.actions.len().saturating_sub(first);
        Ok(())
    }

    /// Keeps what inner code writes apart from the outer text's files.
    fn with_own_files(&mut self, run: impl FnMut(&mut Self) -> Result<(), Limit>) -> Result<(), Limit> {
        let (mut files, links) = (self.files.clone(), self.links.clone());
        self.files.extend(self.inner.files.clone());
        let outcome = self.with_own_notes(run);
        swap(&mut self.files, &mut files);
        files.retain(|path, versions| self.files.get(path) != Some(versions));
        self.inner.files = files;
        self.links = links;
        outcome
    }

    /// Keeps the rest of what inner code learns apart too.
    fn with_own_notes(&mut self, mut run: impl FnMut(&mut Self) -> Result<(), Limit>) -> Result<(), Limit> {
        self.inner.variable_sources.extend(self.variable_sources.clone());
        swap(&mut self.variable_sources, &mut self.inner.variable_sources);
        swap(&mut self.outputs, &mut self.inner.outputs);
        let position = self.inner.position.clone();
        let outcome = self.contained(|interpreter| {
            interpreter.state.ended = false;
            interpreter.export_file_variables()?;
            // With choices of its own, since the outer command would be run again for each.
            let failed = interpreter.each_possibility(|interpreter| {
                interpreter.inner.position = position.clone();
                run(interpreter).and_then(|()| interpreter.cannot_fail())
            });
            failed.map(drop)
        });
        swap(&mut self.variable_sources, &mut self.inner.variable_sources);
        swap(&mut self.outputs, &mut self.inner.outputs);
        outcome
    }

    /// Runs code that leaves the shell as it was. It may spend only a share of what is left, so that a long `configure`
    /// does not hide the commands after it.
    pub(super) fn contained(&mut self, run: impl FnOnce(&mut Self) -> Result<(), Limit>) -> Result<(), Limit> {
        // A passed limit unwinds through many places that each had something to put back.
        let shell = (self.state.clone(), self.place, self.stdin.clone(), self.substituted.clone());
        let control = (self.jumps.clone(), self.exits.clone(), take(&mut self.traps));
        let jumps = (take(&mut self.inner.loops), take(&mut self.inner.returns));
        let notes = (self.guessing, self.aborts, self.has_substituted, self.has_exports, self.output.take());
        let counts = (self.budget.depth, self.inner.recursion, self.inner.most_actions);
        let (via, open_files, calls) = (self.via.len(), self.open_files.len(), self.functions.depth());
        let (choices, position, ends) = (self.choices.clone(), self.inner.position.clone(), self.flows.ends.clone());
        // However many children a script starts, it keeps enough for its own commands.
        let is_child = !self.inner.position.commands.is_empty();
        let share = |left: usize, least: usize| (left / KEPT_SHARE).max(if is_child { least.min(left) } else { 0 });
        self.inner.most_actions -= share(self.inner.most_actions.saturating_sub(self.actions.len()), KEPT_ACTIONS);
        let kept = share(self.budget.left(), KEPT_BYTES);
        self.budget.keep_back(kept);
        let outcome = run(self);
        self.budget.give_back(kept);
        (self.state, self.place, self.stdin, self.substituted) = shell;
        (self.jumps, self.exits, self.traps) = control;
        (self.inner.loops, self.inner.returns) = jumps;
        (self.guessing, self.aborts, self.has_substituted, self.has_exports, self.output) = notes;
        (self.budget.depth, self.inner.recursion, self.inner.most_actions) = counts;
        self.flows.ends = ends;
        self.via.truncate(via);
        self.open_files.truncate(open_files);
        self.functions.unwind_to(calls);
        if outcome.is_err() {
            self.choices = choices;
            self.note_passed_limit();
            self.inner.position = position;
        }
        Ok(())
    }

    /// This costs nothing, since nothing may be left.
    fn note_passed_limit(&mut self) {
        let (step, frame) = (self.next_step(), self.last_frame.clone().unwrap_or_default());
        self.actions.push(Action {
            step,
            frame,
            origin: self.origin(),
            unseen: Some(PAST_A_LIMIT),
            ..Action::default()
        });
    }

    pub(super) fn note_unseen(&mut self, reason: &'static str) -> Result<(), Limit> {
        let action = Action { step: self.next_step(), frame: self.frame()?, unseen: Some(reason), ..Action::default() };
        self.emit(action)
    }
}

/// Only code that was downloaded or decoded stays opaque, and an unknown word is not taken for a flag.
fn settle(action: &mut Action) {
    if let Some(command) = action.command.as_mut().filter(|command| command.has_unknown_flags) {
        Rc::make_mut(command).has_unknown_flags = false;
    }
    let Some(reason) = action.opaque.take() else { return };
    let is_unknown = action.command.as_ref().is_some_and(|command| {
        command.program.has_wildcard() || command.subcommand.as_deref().is_some_and(SymbolicStr::has_wildcard)
    });
    if is_unknown {
        // As a maybe, it would match every rule on any program.
        *action = Action {
            command: None,
            target: Target::None,
            recursive: false,
            unseen: Some(reason),
            sql: None,
            ..take(action)
        };
    } else if reason == FOREIGN_CODE || reason == programs::RUNS_URL {
        action.opaque = Some(reason);
    } else if programs::opacity(&action.target) != Some(reason) {
        action.unseen = Some(reason);
    }
}

/// A word with blanks gets quotes again, and one of many lines only its start.
fn as_typed(word: &Arg) -> String {
    const MAX_BYTES: usize = 60;
    let text = word.typed.as_deref().map_or_else(|| word.text.shown(), Into::into);
    if !text.contains(char::is_whitespace) {
        return text.into_owned();
    }
    let quote = if text.contains('\'') { '"' } else { '\'' };
    format!("{quote}{}{quote}", start_of(text.trim(), MAX_BYTES))
}

fn start_of_statement(text: &str) -> String {
    // The text may have been cut already, a few bytes before that limit.
    start_of(text, MAX_WRITTEN_BYTES - 8)
}

/// Never ends within what may be a token, since half of one would not be masked.
fn start_of(text: &str, bytes: usize) -> String {
    match text.get(..text.floor_char_boundary(bytes)).filter(|start| start.len() < text.len()) {
        Some(start) => {
            format!("{}…", start.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-+/=.".contains(c)))
        }
        None => text.to_owned(),
    }
}

#[test]
fn a_long_statement_is_not_cut_within_a_token() {
    assert_eq!(start_of("curl -u me:ghp_0123456789", 20), "curl -u me:…");
    assert_eq!(start_of("curl -u me", 20), "curl -u me");
}
