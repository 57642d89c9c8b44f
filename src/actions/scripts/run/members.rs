//! Reading and setting members and entries.

use std::rc::Rc;

use super::value::{Class, Closure, List, Map, Value};
use super::{Flow, Interpreter};
use crate::actions::scripts::ir::{Binding, Name};

impl Interpreter<'_> {
    pub(super) fn member(&mut self, object: &Value, name: &Name) -> Flow {
        let mut members = Vec::new();
        // Where the object may be null, the code has made sure that it is not.
        for choice in object.choices().iter().filter(|choice| choice.is_given()) {
            for contents in self.heap.contents(choice) {
                members.push(self.one_member(choice, &contents, name)?);
            }
        }
        Ok(Value::any(members).or_unknown())
    }

    fn one_member(&mut self, object: &Value, contents: &Value, name: &Name) -> Flow {
        let found = match contents {
            Value::Text(..) => self.typed_member("text", object, name)?,
            Value::List(_) => self.typed_member("list", object, name)?,
            Value::Map(map) => self.map_member(object, map, name)?,
            Value::Class(class) => {
                // `super` is the base class, whose methods work on the current object.
                let receiver = self.bound("this").filter(|this| matches!(this, Value::Object(_)));
                self.class_member(class, name).map(|member| bound_to(&member, receiver.as_ref().unwrap_or(object)))
            }
            Value::Module(scope) => self.variable_in(*scope, name),
            Value::Library(own) if own.member.is_none() => self.library_member(own.section, &own.subject, name)?,
            // As in `rimraf.sync`, a function may have its module's members.
            Value::Library(own) => match self.typed_member("function", object, name)? {
                None if own.section.name != "global" => self.library_function(own.section, &own.subject, name),
                found => found,
            },
            Value::Function(_) => self.typed_member("function", object, name)?,
            _ => None,
        };
        if let Some(member) = found.map_or_else(|| self.typed_member("any", object, name), |found| Ok(Some(found)))? {
            return Ok(member);
        }
        self.calls.note_unresolved(name);
        Ok(match contents {
            Value::Map(map) if map.class.is_none() && self.dialect.is_javascript => map.missing(),
            _ => Value::Unknown(contents.foreign_source()),
        })
    }

    fn map_member(&mut self, object: &Value, map: &Map, name: &Name) -> Flow<Option<Value>> {
        self.heap.work += map.entries.len() / 16;
        let has_members = map.class.is_some() || self.dialect.is_javascript;
        let own = map.get(name).filter(|_| has_members).cloned();
        let Some(member) = own.or_else(|| self.class_member(map.class.as_ref()?, name)) else {
            return if map.class.is_some() { Ok(None) } else { self.typed_member("map", object, name) };
        };
        let member = bound_to(&member, object);
        let is_getter = matches!(&member, Value::Function(closure) if closure.function.is_getter);
        if is_getter { self.call_with(&member, []).map(Some) } else { Ok(Some(member)) }
    }

    pub(super) fn class_member(&self, class: &Class, name: &str) -> Option<Value> {
        const MAX_ANCESTORS: usize = 32;
        let mut classes = vec![class];
        for _ in 0..MAX_ANCESTORS {
            let class = classes.pop()?;
            if let Some(member) = self.variable_in(class.members, name) {
                return Some(member);
            }
            classes.extend(
                class.bases.iter().rev().filter_map(|it| if let Value::Class(it) = it { Some(&**it) } else { None }),
            );
        }
        None
    }

    pub(super) fn index(&mut self, object: &Value, key: &Value) -> Flow {
        let mut entries = Vec::new();
        for choice in object.choices().iter().filter(|choice| choice.is_given()) {
            for contents in self.heap.contents(choice) {
                for key in key.choices() {
                    entries.push(self.one_entry(choice, &contents, key)?);
                }
            }
        }
        Ok(Value::any(entries).or_unknown())
    }

    fn one_entry(&mut self, object: &Value, contents: &Value, key: &Value) -> Flow {
        self.heap.work += super::heap::size(contents);
        match (contents, key, key.key()) {
            (Value::List(list), Value::Number(position), _) => Ok(list.at(*position)),
            (Value::List(list), _, None) => Ok(list.item()),
            (Value::Map(_), Value::Number(at), _) if let Some(fields) = self.fields_of(contents) => Ok(fields.at(*at)),
            (Value::Map(map), _, Some(key)) => Ok(map.get(&key).cloned().unwrap_or_else(|| map.missing())),
            (Value::Map(map), _, None) => Ok(map.value()),
            (Value::Text(..), Value::Number(at), _) => {
                let end = at.checked_add(1).filter(|end| *end != 0).map_or(Value::Null, Value::Number);
                self.builtin("slice", &[contents.clone(), key.clone(), end])
            }
            (Value::Library(own), _, name) => {
                match (self.library_member(own.section, &own.subject, &"[]".into())?, name) {
                    (Some(row @ Value::Library(_)), _) => self.call_with(&row, [key.clone()]),
                    (_, Some(name)) => self.member(object, &name),
                    _ => self.unknown_member(contents),
                }
            }
            (_, Value::Text(..), Some(name)) if self.dialect.is_javascript => self.member(object, &name),
            _ => Ok(Value::Unknown(contents.foreign_source())),
        }
    }

    /// A member whose name is not known.
    pub(super) fn unknown_member(&mut self, object: &Value) -> Flow {
        match object {
            Value::Library(own) if !own.subject.is_given() => self.unseen("the function that it calls is unknown"),
            _ => Ok(Value::Unknown(object.foreign_source())),
        }
    }

    pub(super) fn set_entry(&mut self, object: &Value, key: &Value, value: &Value) -> Flow<()> {
        let name = key.key();
        self.heap.edit(object, |contents| match contents {
            Value::Map(map) => Rc::make_mut(map).set(name.clone(), value.clone()),
            Value::List(list) => set_item(Rc::make_mut(list), key, value),
            _ => {}
        });
        for choice in object.choices() {
            match (choice, &name) {
                (Value::Class(class), Some(name)) => self.set_member_in(class.members, name, value)?,
                (Value::Module(scope), Some(name)) => self.set_member_in(*scope, name, value)?,
                (Value::Library(own), _) if let Some(row) = self.library_function(own.section, &own.subject, "[]=") => {
                    self.call_with(&row, [key.clone(), value.clone()])?;
                }
                // A handler, as in `socket.onmessage = f`.
                (Value::Unknown(_) | Value::Library(_), _) => self.call_later(value),
                _ => {}
            }
        }
        Ok(())
    }

    fn set_member_in(&mut self, scope: usize, name: &Name, value: &Value) -> Flow<()> {
        self.in_scope(scope, |interpreter| {
            interpreter.set_variable(name, Binding::Block, value.clone());
            Ok(())
        })
    }
}

impl Map {
    /// What a key gives that is not among the known ones.
    fn missing(&self) -> Value {
        self.rest.as_ref().map_or(Value::Null, |rest| rest.or(&Value::UNKNOWN))
    }
}

fn set_item(list: &mut List, position: &Value, value: &Value) {
    let known = if let Value::Number(at) = position { usize::try_from(*at).ok() } else { None };
    match known.and_then(|at| list.items.get_mut(at)) {
        Some(item) => *item = value.clone(),
        None => *list = List::many(list.item().or(value)),
    }
}

pub(super) fn bound_to(member: &Value, receiver: &Value) -> Value {
    let bind = |choice: &Value| match choice {
        Value::Function(closure) if closure.function.receiver.is_some() && closure.receiver == Value::Absent => {
            Value::function(Closure { receiver: receiver.clone(), ..Closure::clone(closure) })
        }
        other => other.clone(),
    };
    Value::any(member.choices().iter().map(bind))
}
