//! Runs the [`ir`](super::ir) on what is known of its values, and tells a [`Process`] what it does. Like the shell's
//! interpreter, this is *abstract interpretation*; unlike it, this drops a branch whose condition is known.
//!
//! ```text
//! base = os.path.expanduser("~")        base is "/home/dev"
//! for name in os.listdir(base):         name is any name, "*"
//!     if name.endswith(".bak"):         in this branch, name is "*.bak"
//!         os.remove(f"{base}/{name}")   the library's row for os.remove runs `rm -- /home/dev/*.bak`
//! ```
//!
//! A function's body is run anew at each call. A library is known only by the rows of its table, and a call of
//! anything else gives an unknown value and runs the functions that it is handed.

mod builtins;
mod calls;
mod commands;
mod contexts;
mod control;
mod heap;
mod members;
mod modules;
mod names;
mod operators;
mod rows;
mod value;
mod variables;

use std::rc::Rc;

use foldhash::HashSet;

use self::heap::Heap;
use self::value::{Closure, List, Map, ScopeId, Slot, Source, Value};
use super::dialect::Dialect;
use super::ir::{Expr, Site};
use super::library::Library;
use crate::actions::limit::Limit;
use crate::actions::process::{MAX_WRITTEN_BYTES, Process, Script};
use crate::model::{SymbolicStr, SymbolicText};

/// What one step costs, in bytes of the process's budget.
const STEP_COST: usize = 48;
const MAX_RECURSION: usize = 150;

/// Why an expression has no value.
enum Stop {
    /// Control has gone elsewhere: by `return`, `break`, an error or the program's end.
    Left,
    Limit(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

type Flow<T = Value> = Result<T, Stop>;

/// How an interpreter is started.
#[derive(Default)]
pub(super) struct Launch {
    /// The program's own list of arguments, with whatever the language puts before them.
    pub arguments: Vec<SymbolicText>,
    /// The last of them may stand for any number.
    pub has_more_arguments: bool,
    /// Modules that are loaded first.
    pub preloads: Vec<SymbolicText>,
    /// The dotted name by which the main file was found, if any.
    pub module: Option<SymbolicText>,
    /// Files such as `.env` that are read first.
    pub settings: Vec<SymbolicText>,
    /// The folders in which modules are looked for, beside that of the main file.
    pub roots: Vec<SymbolicText>,
    /// The interpreter lives on, so a later call may run any function.
    pub is_kept: bool,
    /// See [`extract_cell`](crate::actions::language::extract_cell).
    pub tools_are_decided: bool,
}

pub(super) fn run(dialect: &Dialect, main: &Script, launch: &Launch, process: &mut dyn Process) -> Result<(), Limit> {
    let mut heap = Heap::default();
    let (folder, environment) = (heap.new_slot(), heap.map(Map::default()));
    heap.set(folder, Value::text(SymbolicStr::constant(".")));
    let mut arguments = List::of(launch.arguments.iter().map(|word| Value::text(word)));
    if launch.has_more_arguments {
        arguments.rest = arguments.items.pop();
    }
    let mut interpreter = Interpreter {
        dialect,
        library: (dialect.library)(),
        launch,
        process,
        arguments: heap.list(arguments),
        input: heap.new_slot(),
        heap,
        folder,
        environment,
        scopes: Vec::new(),
        scope: 0,
        site: Site::default(),
        steps: 0,
        modules: modules::Modules::default(),
        calls: calls::Calls::default(),
        commands: Vec::new(),
        contexts: contexts::Contexts::default(),
        loops: control::Loops::default(),
        noted: HashSet::default(),
    };
    match interpreter.main(main) {
        Err(Stop::Limit(limit)) => Err(limit),
        Ok(()) | Err(Stop::Left) => Ok(()),
    }
}

struct Interpreter<'a> {
    dialect: &'a Dialect,
    library: &'static Library,
    launch: &'a Launch,
    process: &'a mut dyn Process,
    heap: Heap,
    /// The working folder, from the one in which the process started.
    folder: Slot,
    /// What the code has made the input of the programs that it starts.
    input: Slot,
    /// A map of the variables that the code has set.
    environment: Value,
    arguments: Value,
    scopes: Vec<variables::Scope>,
    scope: ScopeId,
    /// The call that is being made, in the current scope's code.
    site: Site,
    steps: usize,
    modules: modules::Modules,
    calls: calls::Calls,
    commands: Vec<commands::Command>,
    contexts: contexts::Contexts,
    loops: control::Loops,
    /// The reasons for which code is unseen, each of which is given once.
    noted: HashSet<&'static str>,
}

impl Interpreter<'_> {
    fn eval(&mut self, expr: &Expr) -> Flow {
        self.nested(|interpreter| interpreter.step(expr))
    }

    /// Every recursion goes through this.
    fn nested(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let work = 1 + std::mem::take(&mut self.heap.work);
        self.steps += work;
        self.process.spend(STEP_COST * work)?;
        if *self.process.recursion() >= MAX_RECURSION {
            return self.unseen("the code is nested too deeply");
        }
        *self.process.recursion() += 1;
        let result = run(self);
        *self.process.recursion() -= 1;
        result
    }

    fn step(&mut self, expr: &Expr) -> Flow {
        match expr {
            Expr::Null => Ok(Value::Null),
            Expr::Bool(truth) => Ok(Value::Bool(*truth)),
            Expr::Number(number) => Ok(Value::Number(*number)),
            Expr::Text(text) if text.is_known() => Ok(Value::Text(text.clone(), Source::Plain)),
            Expr::Text(text) => Ok(Value::sourced(text, self.own_source())),
            Expr::Template(parts) => self.values(parts).and_then(|parts| self.concatenated(&parts)),
            Expr::List(items) => self.lists_of(items).map(|lists| self.heap.lists(lists)),
            Expr::Map(entries) => self.map_of(entries),
            Expr::Spread(inner) => self.eval(inner),
            Expr::Unknown(parts) => self.values(parts).and_then(|parts| self.unknown_from(&parts)),
            Expr::Unseen(reason, site) => {
                self.site = site.clone();
                self.unseen(reason)
            }
            Expr::Name(name) => self.variable(name),
            Expr::Member(object, name) => self.eval(object).and_then(|object| self.member(&object, name)),
            Expr::Index(object, key) => self.pair(object, key).and_then(|(object, key)| self.index(&object, &key)),
            Expr::Not(inner) => self.eval(inner).map(|value| self.not(&value)),
            Expr::Binary(operator, left, right) => self.binary(*operator, left, right),
            Expr::Call(call) => self.call_as_written(call),
            Expr::Builtin(name, arguments, site) => self.values(arguments).and_then(|arguments| {
                self.site = site.clone();
                self.builtin(name, &arguments)
            }),
            Expr::Function(function) => {
                Ok(self.define(Closure { function: function.clone(), scope: self.scope, receiver: Value::Absent }))
            }
            Expr::Class { bases, body } => self.class(bases, body),
            Expr::Assign(pattern, value) => {
                self.eval(value).and_then(|value| self.assign(pattern, &value).map(|()| value))
            }
            Expr::Block(parts) => parts.iter().try_fold(Value::Null, |_, part| self.eval(part)),
            Expr::Scope(body) => self.in_block(|interpreter| interpreter.eval(body)),
            Expr::Contexts(body) => self.in_contexts(body),
            Expr::If(arms, otherwise) => self.branch(arms, otherwise),
            Expr::While(condition, body) => self.repeat_while(condition, body),
            Expr::For(pattern, items, body) => self.for_each(pattern, items, body),
            Expr::Try { body, handlers, finally } => self.attempt(body, handlers, finally),
            Expr::Return(value) => self.eval(value).and_then(|value| self.leave_function(&value)),
            Expr::Break => self.leave_round(true),
            Expr::Continue => self.leave_round(false),
            Expr::Throw => self.throw(),
        }
    }

    fn values(&mut self, exprs: &[Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn pair(&mut self, left: &Expr, right: &Expr) -> Flow<(Value, Value)> {
        Ok((self.eval(left)?, self.eval(right)?))
    }

    /// Each list that these items may make.
    fn lists_of(&mut self, items: &[Expr]) -> Flow<Vec<List>> {
        let mut lists = vec![List::default()];
        for item in items {
            let value = self.eval(item)?;
            if let Expr::Spread(_) = item {
                lists = self.extended(&lists, &value);
            } else {
                lists.iter_mut().for_each(|list| list.push(value.clone()));
            }
        }
        Ok(lists)
    }

    /// Each list with the items of the value after it.
    fn extended(&mut self, lists: &[List], value: &Value) -> Vec<List> {
        const MAX_LISTS: usize = 16;
        let mut tails = self.as_lists(value);
        if lists.len() * tails.len() > MAX_LISTS {
            tails = vec![Rc::new(List::many(Value::any(tails.iter().map(|tail| tail.item()))))];
        }
        let mut longer = Vec::new();
        for (list, tail) in lists.iter().flat_map(|list| tails.iter().map(move |tail| (list, tail))) {
            let mut list = list.clone();
            list.extend(tail);
            self.heap.work += list.items.len() / 4;
            longer.push(list);
        }
        longer
    }

    /// Each list of what a loop over the value may get. Never none.
    fn as_lists(&self, value: &Value) -> Vec<Rc<List>> {
        let as_list = |contents: Value| match contents {
            Value::List(list) => list,
            Value::Map(map) if map.class.is_none() => {
                let keys = map.entries.iter().map(|(key, _)| Value::text(&SymbolicStr::literal(key)));
                Rc::new(List { rest: map.rest.as_ref().map(|_| Value::UNKNOWN), ..List::of(keys) })
            }
            Value::Null => Rc::default(),
            other if let Some(fields) = self.fields_of(&other) => fields.into(),
            Value::Library(own)
                if own.section.name == "Map"
                    && let [Value::List(list)] = self.heap.contents(&own.subject).as_slice() =>
            {
                list.clone()
            }
            other => Rc::new(List::many(Value::Unknown(other.foreign_source()))),
        };
        let lists: Vec<_> = self.heap.contents(value).into_iter().map(as_list).collect();
        if lists.is_empty() { vec![Rc::default()] } else { lists }
    }

    /// One map that covers all that the value may be.
    fn as_map(&self, value: &Value) -> Map {
        let contents = self.heap.contents(value);
        let mut all = Map::default();
        for choice in &contents {
            let Value::Map(map) = choice else {
                all.rest = all.rest.or_else(|| choice.is_given().then_some(Value::UNKNOWN));
                continue;
            };
            if contents.len() == 1 {
                return Map::clone(map);
            }
            for (key, value) in &map.entries {
                all.set(Some(key.clone()), all.get(key).map_or_else(|| value.clone(), |other| other.or(value)));
            }
            map.rest.iter().for_each(|rest| all.set(None, rest.clone()));
        }
        all
    }

    fn map_of(&mut self, entries: &[(Expr, Expr)]) -> Flow {
        let mut map = Map::default();
        for (key, value) in entries {
            let (own, value) = self.pair(key, value)?;
            self.heap.work += map.entries.len() / 16;
            if let Expr::Spread(_) = key { map.extend(&self.as_map(&own)) } else { map.set(own.key(), value) }
        }
        Ok(self.heap.map(map))
    }

    /// Says that the actions which follow come from the current call.
    fn locate(&mut self) {
        let Some(code) = self.scopes.get(self.scope).map(|scope| scope.code.clone()) else { return };
        let Site { line, bytes } = self.site.clone();
        let written = code.script.text.get(bytes).unwrap_or_default();
        let written = written.split_at(written.encoded().floor_char_boundary(2 * MAX_WRITTEN_BYTES)).0;
        self.process.locate(code.script.path.as_ref(), line, written);
    }

    fn unseen(&mut self, reason: &'static str) -> Flow {
        if self.noted.insert(reason) {
            self.locate();
            self.process.unseen(reason)?;
        }
        Ok(Value::UNKNOWN)
    }

    /// The source of what the shell has put into the code.
    fn own_source(&self) -> Source {
        builtins::foreign(&self.process.fed_by())
    }
}
