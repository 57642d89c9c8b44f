//! Calling the code's own functions and classes, and what becomes of a function that is handed to unknown code.

use std::mem::{replace, take};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::control::Ends;
use super::members::bound_to;
use super::value::{Class, Closure, List, Map, Same, Source, Value};
use super::variables::Kind;
use super::{Flow, Interpreter, Stop};
use crate::actions::scripts::ir::{Binding, Call, Expr, Function, Name, Parameter, Pattern};

/// A function that calls itself is followed this deep.
const MAX_ACTIVE: usize = 2;
const MAX_CALLS_OF_ONE: usize = 200;
/// After this many steps, imported functions are no longer entered, so that the main file is read to its end.
const MAX_STEPS_FOR_IMPORTS: usize = 100_000;
/// The methods that a framework calls before the others.
const SET_UP: [&str; 5] = ["__init__", "constructor", "setUpClass", "setUp", "initialize_options"];

#[derive(Default)]
pub(super) struct Calls {
    /// The functions that are running, each with its returns so far.
    active: Vec<(Rc<Function>, Ends)>,
    counts: HashMap<*const Function, usize>,
    /// The first closure of each function.
    defined: Vec<Value>,
    /// Functions and classes that unknown code may call at any time.
    later: Vec<Value>,
    /// The members that were asked of objects that are not known.
    unresolved: HashSet<Name>,
}

impl Calls {
    pub fn note_unresolved(&mut self, name: &Name) {
        self.unresolved.insert(name.clone());
    }

    fn was_called(&self, function: &Rc<Function>) -> bool {
        self.counts.get(&Rc::as_ptr(function)).is_some_and(|count| *count > 0)
    }
}

#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub positional: List,
    pub keywords: Map,
}

impl Arguments {
    fn unknown(source: Source) -> Self {
        Self { positional: List::many(Value::Unknown(source)), keywords: Map::open() }
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        let keywords = self.keywords.entries.iter().map(|(_, value)| value);
        self.positional.items.iter().chain(&self.positional.rest).chain(keywords)
    }
}

impl Interpreter<'_> {
    pub(super) fn define(&mut self, closure: Closure) -> Value {
        let (key, value) = (Rc::as_ptr(&closure.function), Value::function(closure));
        if let std::collections::hash_map::Entry::Vacant(count) = self.calls.counts.entry(key) {
            count.insert(0);
            self.calls.defined.push(value.clone());
        }
        value
    }

    pub(super) fn class(&mut self, bases: &[Expr], body: &Expr) -> Flow {
        let bases = self.values(bases)?;
        let around = self.scope_in(self.scope, Kind::Block);
        let members = self.scope_in(around, Kind::Class);
        self.in_scope(around, |interpreter| {
            interpreter.set_variable(&"super".into(), Binding::Block, bases.first().cloned().unwrap_or(Value::UNKNOWN));
            interpreter.in_scope(members, |interpreter| interpreter.eval(body))
        })?;
        let is_a_frameworks = bases.iter().any(|base| !matches!(base, Value::Class(_)));
        let class = Value::Class(Same(Rc::new(Class { members, bases })));
        if is_a_frameworks {
            self.call_later(&class);
        }
        Ok(class)
    }

    pub(super) fn call_as_written(&mut self, call: &Call) -> Flow {
        let callee = self.eval(&call.callee)?;
        let lists = self.lists_of(&call.arguments)?;
        let mut keywords = Map::default();
        for (name, expr) in &call.keywords {
            let value = self.eval(expr)?;
            if let Expr::Spread(_) = expr {
                keywords.extend(&self.as_map(&value))
            } else {
                keywords.set(Some(name.clone()), value)
            }
        }
        self.either(&lists, |interpreter, list| {
            interpreter.site = call.site.clone();
            interpreter.call(&callee, &Arguments { positional: list.clone(), keywords: keywords.clone() })
        })
    }

    pub(super) fn call_with(&mut self, callee: &Value, arguments: impl IntoIterator<Item = Value>) -> Flow {
        self.call(callee, &Arguments { positional: List::of(arguments), ..Arguments::default() })
    }

    pub(super) fn call(&mut self, callee: &Value, arguments: &Arguments) -> Flow {
        let callees: Vec<_> = callee.choices().iter().filter(|callee| callee.is_given()).collect();
        self.nested(|interpreter| {
            interpreter.either(&callees, |interpreter, callee| match callee {
                Value::Function(closure) => interpreter.enter(closure, arguments),
                Value::Class(class) => interpreter.construct(class, arguments),
                Value::Library(function) => interpreter.call_library(function, arguments),
                _ => interpreter.call_unknown(callee, arguments),
            })
        })
    }

    pub(super) fn call_unknown(&mut self, callee: &Value, arguments: &Arguments) -> Flow {
        let values: Vec<_> = std::iter::once(callee).chain(arguments.values()).cloned().collect();
        self.unknown_from(&values)
    }

    /// What unknown code makes of these values. It may run the functions among them.
    pub(super) fn unknown_from(&mut self, values: &[Value]) -> Flow {
        let contents: Vec<_> = values.iter().flat_map(|value| self.heap.contents(value)).collect();
        self.heap.work += contents.iter().map(super::heap::size).sum::<usize>();
        let source = Source::of_any(&contents);
        for contents in &contents {
            match contents {
                Value::Function(_) => self.call_back(contents, &Arguments::unknown(source.clone()))?,
                Value::Library(own) if own.section.name == "partial" => {
                    self.call_back(contents, &Arguments::unknown(source.clone()))?
                }
                Value::List(list) => list.items.iter().for_each(|item| self.call_later(item)),
                Value::Map(map) => map.entries.iter().for_each(|(_, value)| self.call_later(value)),
                _ => {}
            }
        }
        Ok(Value::Unknown(source))
    }

    /// Runs a function that may be called any number of times.
    pub(super) fn call_back(&mut self, function: &Value, arguments: &Arguments) -> Flow<()> {
        self.summarised(|interpreter| interpreter.call(function, arguments)).map(drop)
    }

    pub(super) fn call_later(&mut self, value: &Value) {
        let callable = value.choices().iter().filter(|it| matches!(it, Value::Function(_) | Value::Class(_)));
        self.calls.later.extend(callable.cloned());
    }

    fn construct(&mut self, class: &Same<Class>, arguments: &Arguments) -> Flow {
        let constructor = self.class_member(class, self.dialect.constructor);
        let mut members = Map { class: Some(class.clone()), ..Map::default() };
        if constructor.is_none() {
            // A data class takes its fields in the order in which it declares them.
            let declared = self.members_in_order(class);
            self.heap.work += declared.len();
            let fields = declared.into_iter().filter(|(_, it)| !matches!(it, Value::Function(_)));
            fields.zip(&arguments.positional.items).for_each(|((name, _), it)| members.set(Some(name), it.clone()));
            members.extend(&arguments.keywords);
        }
        let object = self.heap.map(members);
        if let Some(constructor) = constructor.or_else(|| self.class_member(class, "__post_init__")) {
            self.call(&bound_to(&constructor, &object), arguments)?;
        }
        Ok(object)
    }

    pub(super) fn members_in_order(&self, class: &Class) -> Vec<(Name, Value)> {
        let mut slots: Vec<_> = self.scopes.get(class.members).iter().flat_map(|scope| &scope.variables).collect();
        slots.sort_by_key(|(_, slot)| **slot);
        slots.into_iter().map(|(name, slot)| (name.clone(), self.heap.get(*slot).clone())).collect()
    }

    fn enter(&mut self, closure: &Closure, arguments: &Arguments) -> Flow {
        let function = &closure.function;
        if self.calls.active.iter().filter(|(active, _)| Rc::ptr_eq(active, function)).count() >= MAX_ACTIVE {
            return Ok(Value::UNKNOWN);
        }
        let count = self.calls.counts.entry(Rc::as_ptr(function)).or_default();
        *count += 1;
        if *count > MAX_CALLS_OF_ONE || (self.steps > MAX_STEPS_FOR_IMPORTS && !self.is_main(closure.scope)) {
            return self.unseen("the code makes too many calls to follow");
        }
        let scope = self.scope_in(closure.scope, Kind::Function);
        self.as_function(function, |interpreter| {
            interpreter.in_scope(scope, |interpreter| {
                interpreter.bind(closure, arguments)?;
                interpreter.eval(&function.body).map(|_| Value::Null)
            })
        })
    }

    /// Runs what `return` leaves.
    fn as_function(&mut self, function: &Rc<Function>, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.calls.active.push((function.clone(), self.fork()));
        let outer = (take(&mut self.loops.open), self.contexts.at_return.take());
        let (mocked, was_in_doubt) = (self.contexts.mocked.len(), *self.process.in_doubt());
        self.contexts.enter_function(function);
        let outcome = run(self);
        self.contexts.mocked.truncate(mocked);
        *self.process.in_doubt() = was_in_doubt;
        (self.loops.open, self.contexts.at_return) = outer;
        match self.calls.active.pop() {
            Some((_, mut returns)) if !returns.states.is_empty() => {
                self.arrive(&mut returns, outcome)?;
                self.join(returns)
            }
            _ => outcome,
        }
    }

    pub(super) fn leave_function(&mut self, value: &Value) -> Flow {
        if let Some(folder) = self.contexts.at_return.clone() {
            self.heap.set(self.folder, folder);
        }
        if let Some((_, returns)) = self.calls.active.last_mut() {
            returns.states.push(self.heap.changes(returns.start));
            returns.value = returns.value.or(value);
        }
        Err(Stop::Left)
    }

    fn bind(&mut self, closure: &Closure, arguments: &Arguments) -> Flow<()> {
        let Arguments { positional, keywords } = arguments;
        let mut next = 0;
        if let Some(name) = &closure.function.receiver {
            // `Base.method(self)` names the object that the method is bound to already.
            next += usize::from(&**name != "this" && positional.items.first() == Some(&closure.receiver));
            for name in [name, &"this".into()] {
                self.set_variable(name, Binding::Block, closure.receiver.clone().or_unknown());
            }
        }
        let mut unused = keywords.clone();
        for parameter in &closure.function.parameters {
            let (pattern, value) = match parameter {
                Parameter::Keywords(pattern) => (pattern, self.heap.map(take(&mut unused))),
                Parameter::One(pattern @ Pattern::Rest(_)) => {
                    let start = replace(&mut next, usize::MAX);
                    (pattern, self.heap.list(positional.slice(i64::try_from(start).ok().or(Some(i64::MAX)), None)))
                }
                Parameter::One(pattern) => {
                    let at = unused.entries.iter().position(|(key, _)| Some(key) == keyword_of(pattern));
                    let by_keyword = at.map(|at| unused.entries.remove(at).1);
                    let by_position = positional.items.get(next).cloned();
                    next = next.saturating_add(1);
                    let unknown = || positional.rest.as_ref().or(keywords.rest.as_ref()).cloned();
                    (pattern, by_keyword.or(by_position).or_else(unknown).unwrap_or_default())
                }
            };
            self.assign(pattern, &value)?;
        }
        Ok(())
    }

    /// Runs the functions that unknown code may call, now that all else is defined.
    pub(super) fn remaining_functions(&mut self) -> Flow<()> {
        let (mut has_run, mut takes_all) = (HashSet::default(), false);
        loop {
            let mut due = take(&mut self.calls.later);
            self.heap.work += self.calls.defined.len() / 4;
            let may_be_called = |value: &&Value| {
                let Value::Function(closure) = value else { return false };
                let is_named =
                    closure.function.receiver.is_some() && self.calls.unresolved.contains(&closure.function.name);
                !self.calls.was_called(&closure.function) && self.is_main(closure.scope) && (is_named || takes_all)
            };
            due.extend(self.calls.defined.iter().filter(may_be_called).cloned());
            due.retain(|value| match value {
                Value::Function(closure) => {
                    self.is_main(closure.scope) && has_run.insert(Rc::as_ptr(&closure.function).addr())
                }
                Value::Class(class) => self.is_main(class.members) && has_run.insert(class.members),
                _ => false,
            });
            if due.is_empty() {
                if takes_all || !self.launch.is_kept {
                    return Ok(());
                }
                takes_all = true;
                self.process.enter_uncalled();
            }
            for value in due {
                match value {
                    Value::Class(class) => self.every_method(&class)?,
                    function => drop(
                        self.perhaps(|interpreter| interpreter.call(&function, &Arguments::unknown(Source::Plain)))?,
                    ),
                }
            }
        }
    }

    /// As a test runner does: on one object, which is set up first.
    fn every_method(&mut self, class: &Same<Class>) -> Flow<()> {
        let object = self.heap.map(Map { class: Some(class.clone()), ..Map::default() });
        let unknown = Arguments::unknown(Source::Plain);
        for name in SET_UP {
            let Some(method) = self.class_member(class, name) else { continue };
            if let Err(Stop::Limit(limit)) = self.call(&bound_to(&method, &object), &unknown) {
                return Err(limit.into());
            }
        }
        for (_, method) in self.members_in_order(class) {
            if matches!(&method, Value::Function(closure) if !self.calls.was_called(&closure.function)) {
                self.perhaps(|interpreter| interpreter.call(&bound_to(&method, &object), &unknown))?;
            }
        }
        Ok(())
    }
}

fn keyword_of(pattern: &Pattern) -> Option<&Name> {
    match pattern {
        Pattern::Variable(name, _) => Some(name),
        Pattern::Default(inner, _) => keyword_of(inner),
        _ => None,
    }
}
