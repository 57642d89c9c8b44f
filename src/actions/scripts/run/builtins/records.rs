//! Objects that only hold values, and maps that are made from lists or from JSON.

use std::rc::Rc;

use serde_json::Value as Json;

use super::first;
use crate::actions::scripts::ir::Binding;
use crate::actions::scripts::run::value::{Class, List, Map, Same, Value};
use crate::actions::scripts::run::variables::Kind;
use crate::actions::scripts::run::{Flow, Interpreter};
use crate::model::SymbolicStr;

/// A larger text is data, and not settings.
const MAX_JSON_BYTES: usize = 16 << 10;

impl Interpreter<'_> {
    pub(super) fn record(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let [a] = first(arguments);
        Ok(Some(match name {
            "object" => self.object(self.as_map(a)),
            "duplicate" => {
                let copies: Vec<_> = self
                    .heap
                    .contents(a)
                    .into_iter()
                    .map(|contents| match contents {
                        Value::List(list) => self.heap.list(List::clone(&list)),
                        Value::Map(map) => self.heap.map(Map::clone(&map)),
                        other => other,
                    })
                    .collect();
                Value::any(copies).or_unknown()
            }
            "record-class" => self.record_class(a)?,
            "from-entries" => self.map_of_entries(a),
            // Perl's named arguments.
            "pairs" => {
                let (items, mut map) = (self.as_lists(a).pop().unwrap_or_default(), Map::default());
                items.items.as_chunks().0.iter().for_each(|[key, value]| map.set(key.key(), value.clone()));
                self.heap.map(map)
            }
            "from-json" => self.parsed_json(a, false).map_or_else(|| self.unknown_from(arguments), Ok)?,
            "json-module" => {
                let script = self.code().map(|code| code.script.clone());
                let name = script.as_ref().and_then(|script| script.path.as_ref());
                // Messages quote a package's manifest anyway.
                let is_private = name.is_none_or(|path| !path.text().ends_with("/package.json"));
                script
                    .and_then(|script| self.parsed_json(&Value::text(&script.text), is_private))
                    .unwrap_or(Value::UNKNOWN)
            }
            _ => return Ok(None),
        }))
    }

    /// An object whose members are the entries.
    pub(super) fn object(&mut self, entries: Map) -> Value {
        let members = self.scope_in(self.scope, Kind::Class);
        self.heap.map(Map { class: Some(Same(Rc::new(Class { members, bases: Vec::new() }))), ..entries })
    }

    /// What a loop gets from an enum, or from a named tuple.
    pub(in crate::actions::scripts::run) fn fields_of(&self, contents: &Value) -> Option<List> {
        let (class, own) = match contents {
            Value::Class(class) => (class, None),
            Value::Map(map) => (map.class.as_ref()?, Some(map)),
            _ => return None,
        };
        // This is not charged for, so it must stay small.
        self.scopes.get(class.members).filter(|scope| scope.variables.len() <= 64)?;
        let has_own_ways =
            ["__iter__", "__getitem__", "__init__"].iter().any(|it| self.class_member(class, it).is_some());
        let fields = self.members_in_order(class).into_iter().filter(|(_, it)| !matches!(it, Value::Function(_)));
        let fields =
            List::of(fields.map(|(name, default)| own.and_then(|map| map.get(&name)).cloned().unwrap_or(default)));
        Some(fields).filter(|fields| !fields.items.is_empty() && !has_own_ways && !self.dialect.is_javascript)
    }

    /// The fields are a list, or a text with blanks or commas between them.
    fn record_class(&mut self, fields: &Value) -> Flow {
        let joined = if fields.known().is_some() {
            fields.clone()
        } else {
            self.builtin("join", &[Value::Absent, fields.clone()])?
        };
        let members = self.scope_in(self.scope, Kind::Class);
        self.in_scope(members, |interpreter| {
            let names = joined.known().unwrap_or_default().split([' ', ',']).filter(|name| !name.is_empty());
            names.take(256).for_each(|name| interpreter.set_variable(&name.into(), Binding::Block, Value::UNKNOWN));
            Ok(Value::Class(Same(Rc::new(Class { members, bases: Vec::new() }))))
        })
    }

    /// From a list of pairs. Anything else is taken as a map.
    fn map_of_entries(&mut self, entries: &Value) -> Value {
        let contents = self.heap.contents(entries);
        let [Value::List(list)] = contents.as_slice() else { return self.heap.map(self.as_map(entries)) };
        let mut map = Map::default();
        self.heap.work += list.items.len();
        for entry in list.items.iter().chain(&list.rest) {
            for pair in self.as_lists(entry) {
                map.set(pair.at(0).key(), pair.at(1));
            }
        }
        self.heap.map(map)
    }

    fn parsed_json(&mut self, text: &Value, is_private: bool) -> Option<Value> {
        let text = text.known().filter(|text| text.len() <= MAX_JSON_BYTES)?;
        self.heap.work += text.len() / 8;
        Some(self.json_value("value", &serde_json::from_str(text).ok()?, is_private))
    }

    /// The parser has bounded the depth.
    fn json_value(&mut self, name: &str, json: &Json, is_private: bool) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(truth) => Value::Bool(*truth),
            Json::Number(number) => number.as_i64().filter(|_| !is_private).map_or(Value::UNKNOWN, Value::Number),
            Json::String(text) => {
                if is_private {
                    self.process.keep_private(&SymbolicStr::literal(name), &SymbolicStr::literal(text));
                }
                Value::text(&SymbolicStr::literal(text))
            }
            Json::Array(items) => {
                let mut list = List::default();
                items.iter().for_each(|item| list.push(self.json_value(name, item, is_private)));
                self.heap.list(list)
            }
            Json::Object(entries) => {
                let mut map = Map::default();
                for (key, value) in entries {
                    map.set(Some(key.as_str().into()), self.json_value(key, value, is_private));
                }
                self.heap.map(map)
            }
        }
    }
}
