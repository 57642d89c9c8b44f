//! Functions and aliases.

use std::mem::replace;
use std::sync::Arc;

use foldhash::HashSet;

use super::{Failed, Interpreter, join};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::{ARGUMENTS, Join, State, Value};
use crate::actions::bash::syntax::{Command, Function, Link, Part, Statement, Word};
use crate::actions::programs::Arg;
use crate::model::glob::{self, Reading};
use crate::model::symbolic::{UNKNOWN_TEXT, symbolic};
use crate::model::{Action, Runs, SymbolicStr, SymbolicText};
use crate::text::quote::single_quoted;

/// A function that calls itself is followed with its true words once, and then with any.
const MAX_ACTIVE: usize = 3;
/// How many later definitions a function that is never called gets to see.
const MAX_LATER: usize = 64;

#[derive(Default)]
pub(super) struct Functions {
    /// Each definition, and the state in which it was made.
    defined: Vec<(Arc<Function>, State)>,
    called: HashSet<*const Function>,
    calls: Vec<Call>,
    has_aliases: bool,
    /// Inner code has defined one. Those are not in `defined`, since one that is never called does not count.
    has_inner: bool,
    /// Every function that an unknown name may stand for is being called, so a further such name adds nothing.
    is_trying_all: bool,
    active_aliases: Vec<SymbolicText>,
}

impl Functions {
    pub fn any_defined(&self) -> bool {
        self.has_aliases || self.has_inner || !self.defined.is_empty()
    }

    /// How many calls and aliases are under way.
    pub fn depth(&self) -> (usize, usize, bool) {
        (self.calls.len(), self.active_aliases.len(), self.is_trying_all)
    }

    pub fn unwind_to(&mut self, (calls, aliases, is_trying_all): (usize, usize, bool)) {
        self.is_trying_all = is_trying_all;
        self.calls.truncate(calls);
        self.active_aliases.truncate(aliases);
    }
}

struct Call {
    function: Arc<Function>,
    forks: u32,
    entry: State,
    locals: Vec<SymbolicText>,
    /// The states at each `return`.
    returns: State,
    is_recursive: bool,
}

/// The name under which a function is kept among the variables.
pub(super) fn function_key(name: &SymbolicStr) -> SymbolicText {
    symbolic![name, "()"]
}

/// Whether the function's name is a command of its body, outside any branch or loop.
fn calls_itself_at_once(name: &SymbolicStr, body: &[Statement]) -> bool {
    body.iter().take_while(|statement| !matches!(statement.link, Link::And | Link::Or)).any(|it| match &it.command {
        Command::Group(body) | Command::Subshell(body) => calls_itself_at_once(name, body),
        Command::Simple { words, .. } => {
            matches!(words.first().map(Word::as_slice), Some([Part::Bare(it)]) if it == name)
        }
        _ => false,
    })
}

fn alias_key(name: &SymbolicStr) -> SymbolicText {
    symbolic!["alias ", name]
}

impl Interpreter<'_> {
    pub(super) fn define(&mut self, function: &Arc<Function>) -> Result<(), Limit> {
        self.store(function_key(&function.name), Value::Function(function.clone()), false)?;
        self.budget.spend(1024)?;
        if self.is_inner() {
            self.functions.has_inner = true;
            self.note_inner_function(function);
        } else {
            self.functions.defined.push((function.clone(), self.state.clone()));
        }
        Ok(())
    }

    pub(super) fn call(&mut self, function: &Arc<Function>, args: &[Arg]) -> Failed {
        if !self.is_inner() {
            self.functions.called.insert(Arc::as_ptr(function));
        }
        let active: Vec<_> = self.functions.calls.iter().filter(|call| Arc::ptr_eq(&call.function, function)).collect();
        let (count, previous) = (active.len(), active.last().map(|call| (call.forks, call.entry.clone())));
        // In a script, `ls | while read d; do walk "$d"; done` is likelier than a bomb.
        let may_be_bomb = !self.is_inner() || calls_itself_at_once(&function.name, &function.body);
        if may_be_bomb && previous.as_ref().is_some_and(|(forks, _)| *forks < self.place.forks) {
            let action = Action { step: self.next_step(), frame: self.frame()?, fork_bomb: true, ..Action::default() };
            self.emit(action)?;
            return self.may_fail();
        }
        let outermost = self.functions.calls.iter_mut().find(|call| Arc::ptr_eq(&call.function, function));
        outermost.into_iter().for_each(|call| call.is_recursive = true);
        let caller = self.state.clone();
        self.set_arguments(args.iter().map(|arg| arg.text.clone()).collect())?;
        if let Some((_, mut earlier)) = previous {
            let mode = if count == 1 { Join::All } else { Join::Widen };
            if count >= MAX_ACTIVE || !join(&mut self.budget, &mut earlier, &self.state, mode)? {
                self.state = caller;
                if self.is_inner() {
                    self.doubt_variables()?;
                }
                return self.may_fail();
            }
            if mode == Join::Widen {
                self.state = earlier;
            }
        }
        let (entry, returns) = (self.state.clone(), self.state.as_ended());
        self.functions.calls.push(Call {
            function: function.clone(),
            forks: self.place.forks,
            entry,
            locals: Vec::new(),
            returns,
            is_recursive: false,
        });
        let first_action = self.actions.len();
        let body = |interpreter: &mut Self| interpreter.list(&function.body);
        let mut failed = if self.is_inner() { self.returning(body) } else { body(self) }?;
        if self.functions.calls.last().is_some_and(|call| call.is_recursive) {
            self.looped(first_action, None);
        }
        let Some(call) = self.functions.calls.pop() else { return Ok(failed) };
        self.merge(&call.returns)?;
        join(&mut self.budget, &mut failed, &call.returns, Join::All)?;
        for name in call.locals.iter().map(SymbolicText::as_symbolic).chain([ARGUMENTS]) {
            failed.put(name, caller.get(name).cloned());
            self.put(name, caller.get(name).cloned())?;
        }
        Ok(failed)
    }

    /// `"$@"` and `"cmd_$1"` may call a function. An unknown `$CC` is not taken for one, unless the script's own
    /// arguments are unknown.
    pub(super) fn call_by_unknown_name(&mut self, command: &[Arg]) -> Result<(), Limit> {
        let Some((name, args)) = command.split_first() else { return Ok(()) };
        let has_letters = name.text.known_parts().any(|part| !part.is_empty());
        let is_argument = self.inner.position.has_unknown_arguments;
        if name.text.contains('/') || !(has_letters || is_argument) || self.functions.is_trying_all {
            return Ok(());
        }
        self.budget.spend(self.state.variables().count() * 16)?;
        let visible = self.state.variables().filter(|it| it.name.ends_with("()") && self.is_set(&*it.name));
        let mut functions: Vec<_> = visible
            .flat_map(|variable| variable.values.iter())
            .filter_map(|value| if let Value::Function(function) = value { Some(function.clone()) } else { None })
            .filter(|function| glob::overlaps(&name.text, Reading::Text, &function.name))
            .collect();
        functions.sort_by(|a, b| a.name.cmp(&b.name));
        let args = if name.may_shift_words() { &[Arg::new(UNKNOWN_TEXT)] } else { args };
        let (before, mut after) = (self.state.clone(), self.state.clone());
        self.functions.is_trying_all = true;
        for function in functions {
            self.state = before.clone();
            let failed = self.perhaps(|interpreter| interpreter.call_any(&function, command, args))?;
            self.merge(&failed)?;
            join(&mut self.budget, &mut after, &self.state, Join::All)?;
        }
        self.functions.is_trying_all = false;
        self.state = after;
        Ok(())
    }

    /// Returns whether there is a function for the variable to be local to.
    pub(super) fn make_local(&mut self, name: &SymbolicStr) -> bool {
        self.functions.calls.last_mut().map(|call| call.locals.push(name.to_owned())).is_some()
    }

    pub(super) fn leave_function(&mut self) -> Result<(), Limit> {
        // Outside a function, `return` may fail and let the text go on.
        if let Some(call) = self.functions.calls.last_mut() {
            join(&mut self.budget, &mut call.returns, &self.state, Join::All)?;
            self.state.ended = true;
        }
        Ok(())
    }

    /// A shell that outlives this call may run them later, with any words.
    pub(super) fn uncalled_functions(&mut self) -> Result<(), Limit> {
        let (mut index, first_action) = (0, self.actions.len());
        while let Some((function, state)) = self.functions.defined.get(index).cloned() {
            index += 1;
            if !self.functions.called.contains(&Arc::as_ptr(&function)) {
                self.state = state;
                // It may call those that were defined after it.
                for (later, _) in self.functions.defined.iter().skip(index).take(MAX_LATER).cloned().collect::<Vec<_>>()
                {
                    self.store(function_key(&later.name), Value::Function(later.clone()), false)?;
                }
                self.subshell(|interpreter| interpreter.call(&function, &[Arg::new(UNKNOWN_TEXT)]))?;
            }
        }
        self.actions.iter_mut().skip(first_action).for_each(|action| action.runs = Runs::Perhaps);
        Ok(())
    }

    pub(super) fn define_alias(&mut self, name: &SymbolicStr, text: &SymbolicStr) -> Result<(), Limit> {
        self.functions.has_aliases = true;
        self.store(alias_key(name), Value::text(text), false)
    }

    /// Whether a shell expands aliases depends on its options, so the plain command counts as well.
    pub(super) fn alias(&mut self, name: &SymbolicStr, args: &[Arg]) -> Result<(), Limit> {
        if !self.functions.has_aliases || self.functions.active_aliases.iter().any(|active| active == name) {
            return Ok(());
        }
        let Value::Text(text) = self.pick(&alias_key(name))? else { return Ok(()) };
        let mut code = (*text).to_owned();
        for arg in args {
            code.push(' ');
            code.push(arg.text.quoted(single_quoted));
        }
        self.functions.active_aliases.push(name.to_owned());
        let before = self.state.clone();
        let failed = self.nested(|interpreter| interpreter.perhaps(|interpreter| interpreter.code(&code)))?;
        let after = replace(&mut self.state, before);
        self.functions.active_aliases.pop();
        self.merge(&failed)?;
        self.merge(&after)
    }
}
