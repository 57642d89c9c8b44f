//! Scopes, and reading and assigning variables.

use std::rc::Rc;

use foldhash::HashMap;

use super::modules::Code;
use super::value::{List, ScopeId, Slot, Value};
use super::{Flow, Interpreter};
use crate::actions::scripts::ir::{Binding, Name, Pattern};

pub(super) struct Scope {
    pub parent: Option<ScopeId>,
    pub kind: Kind,
    pub code: Rc<Code>,
    pub variables: HashMap<Name, Slot>,
    /// The modules of which it has imported everything.
    pub imported: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Block,
    Function,
    /// Its functions do not see its variables.
    Class,
    Module,
}

impl Interpreter<'_> {
    pub(super) fn new_scope(&mut self, parent: Option<ScopeId>, kind: Kind, code: Rc<Code>) -> ScopeId {
        self.heap.work += 2;
        self.scopes.push(Scope { parent, kind, code, variables: HashMap::default(), imported: Vec::new() });
        self.scopes.len() - 1
    }

    /// A new scope within this one, in the same code.
    pub(super) fn scope_in(&mut self, parent: ScopeId, kind: Kind) -> ScopeId {
        match self.scopes.get(parent) {
            Some(scope) => self.new_scope(Some(parent), kind, scope.code.clone()),
            None => parent,
        }
    }

    pub(super) fn in_scope<T>(&mut self, scope: ScopeId, run: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = (std::mem::replace(&mut self.scope, scope), self.site.clone());
        let result = run(self);
        (self.scope, self.site) = outer;
        result
    }

    pub(super) fn in_block(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let scope = self.scope_in(self.scope, Kind::Block);
        self.in_scope(scope, run)
    }

    /// The scopes whose variables the current code sees, innermost first.
    pub(super) fn visible_scopes(&self) -> impl Iterator<Item = (ScopeId, &Scope)> {
        let chain = std::iter::successors(Some(self.scope), |id| self.scopes.get(*id)?.parent);
        let scopes = chain.filter_map(|id| Some((id, self.scopes.get(id)?)));
        scopes.filter(|(id, scope)| scope.kind != Kind::Class || *id == self.scope)
    }

    pub(super) fn variable_in(&self, scope: ScopeId, name: &str) -> Option<Value> {
        let value = self.heap.get(*self.scopes.get(scope)?.variables.get(name)?);
        (*value != Value::Absent).then(|| value.clone())
    }

    pub(super) fn bound(&self, name: &str) -> Option<Value> {
        self.visible_scopes().find_map(|(id, _)| self.variable_in(id, name))
    }

    /// A name that the code has not bound is the library's. So a kernel's earlier `import os` need not be seen.
    pub(super) fn variable(&mut self, name: &Name) -> Flow {
        if let Some(value) = self.bound(name) {
            return Ok(value);
        }
        let imported: Vec<_> =
            self.visible_scopes().flat_map(|(_, scope)| scope.imported.iter().rev().cloned()).collect();
        for module in imported {
            match self.member(&module, name)? {
                Value::Unknown(_) => {}
                found => return Ok(found),
            }
        }
        self.global(name)
    }

    pub(super) fn set_variable(&mut self, name: &Name, binding: Binding, value: Value) {
        let owner = |kinds: &[Kind]| self.visible_scopes().find(|(_, scope)| kinds.contains(&scope.kind));
        let function = || owner(&[Kind::Function, Kind::Class, Kind::Module]);
        let scope = match binding {
            Binding::Block => None,
            Binding::Function => function(),
            Binding::Nearest => self.visible_scopes().find(|(_, it)| it.variables.contains_key(name)).or_else(function),
            Binding::Module => owner(&[Kind::Module]),
        };
        let scope = scope.map_or(self.scope, |(id, _)| id);
        let Some(scope) = self.scopes.get_mut(scope) else { return };
        let slot = *scope.variables.entry(name.clone()).or_insert_with(|| self.heap.new_slot());
        self.heap.set(slot, if value == Value::Absent { Value::Null } else { value });
    }

    pub(super) fn assign(&mut self, pattern: &Pattern, value: &Value) -> Flow<()> {
        match pattern {
            Pattern::Ignored => {}
            Pattern::Variable(name, binding) => self.set_variable(name, *binding, value.clone()),
            Pattern::Entry(object, key) => {
                let (object, key) = self.pair(object, key)?;
                self.set_entry(&object, &key, value)?;
            }
            Pattern::List(patterns) => {
                let lists = self.as_lists(value);
                self.assign_items(patterns, &lists)?;
            }
            Pattern::Rest(inner) => self.assign(inner, value)?,
            Pattern::Members(members) => {
                for (name, pattern) in members {
                    let member = self.member(value, name)?;
                    self.assign(pattern, &member)?;
                }
            }
            Pattern::Default(inner, default) => {
                let is_missing = |choice: &Value| *choice == Value::Null && self.dialect.is_javascript;
                let mut choices: Vec<_> = value.choices().iter().filter(|it| !is_missing(it)).cloned().collect();
                if choices.is_empty() || choices.len() < value.choices().len() || choices.contains(&Value::UNKNOWN) {
                    choices.push(self.eval(default)?);
                }
                self.assign(inner, &Value::any(choices))?;
            }
        }
        Ok(())
    }

    fn assign_items(&mut self, patterns: &[Pattern], lists: &[Rc<List>]) -> Flow<()> {
        let rest_at = patterns.iter().position(|pattern| matches!(pattern, Pattern::Rest(_)));
        for (at, pattern) in patterns.iter().enumerate() {
            let from_end = (patterns.len() - at) as i64;
            let value = match rest_at {
                Some(rest) if rest == at => {
                    let end = (from_end > 1).then_some(1 - from_end);
                    self.heap.lists(lists.iter().map(|list| list.slice(Some(at as i64), end)))
                }
                Some(rest) if rest < at => Value::any(lists.iter().map(|list| list.at(-from_end))),
                _ => Value::any(lists.iter().map(|list| list.at(at as i64))),
            };
            self.assign(pattern, &value)?;
        }
        Ok(())
    }
}

impl List {
    /// Counts from the end if the position is negative. Null past the end.
    pub(super) fn at(&self, position: i64) -> Value {
        let index = match usize::try_from(position) {
            Ok(index) => Some(index),
            Err(_) if self.rest.is_some() => return self.item(),
            Err(_) => self.items.len().checked_sub(position.unsigned_abs() as usize),
        };
        index.and_then(|index| self.items.get(index)).or(self.rest.as_ref()).cloned().unwrap_or(Value::Null)
    }

    pub(super) fn slice(&self, start: Option<i64>, end: Option<i64>) -> Self {
        if self.rest.is_some() && (start.is_some_and(|start| start < 0) || end.is_some_and(|end| end < 0)) {
            return Self::many(self.item());
        }
        let range = bounds(self.items.len(), start, end);
        let goes_on = end.is_none_or(|end| end > self.items.len() as i64);
        Self { items: self.items.get(range).unwrap_or_default().to_vec(), rest: self.rest.clone().filter(|_| goes_on) }
    }
}

/// The positions that a slice takes of so many.
pub(super) fn bounds(length: usize, start: Option<i64>, end: Option<i64>) -> std::ops::Range<usize> {
    let place = |at: i64| match usize::try_from(at) {
        Ok(at) => at.min(length),
        Err(_) => length.saturating_sub(at.unsigned_abs() as usize),
    };
    let start = start.map_or(0, place);
    start..end.map_or(length, place).max(start)
}
