//! Runs the rows of the [library table](crate::actions::scripts::library).

use std::rc::Rc;

use super::calls::Arguments;
use super::value::{LibraryValue, List, Value};
use super::{Flow, Interpreter};
use crate::actions::scripts::ir::{BLOCK, Name};
use crate::actions::scripts::library::{Row, Section, Steps};
use crate::model::SymbolicStr;

/// One use of a row.
struct Use<'u> {
    parameters: &'static str,
    arguments: &'u Arguments,
    member: &'u Name,
    subject: &'u Value,
    /// The value of the step before.
    last: Value,
}

/// The sections that are no module.
const TYPES: [&str; 15] = [
    "global", "any", "text", "list", "map", "function", "archive", "child", "file", "output", "partial", "pool",
    "request", "response", "stdin",
];

fn object(section: Section, subject: Value) -> Value {
    // An object is never the subject of another, so values nest no deeper than this.
    let own = |choice: &Value| if let Value::Library(inner) = choice { inner.subject.clone() } else { choice.clone() };
    Value::Library(Rc::new(LibraryValue {
        section,
        member: None,
        subject: Value::any(subject.choices().iter().map(own)),
    }))
}

impl Interpreter<'_> {
    pub(super) fn library_module(&self, name: &str) -> Option<Value> {
        self.library.section(name).filter(|_| !TYPES.contains(&name)).map(|section| object(section, Value::Absent))
    }

    pub(super) fn library_object(&self, section: &str, subject: Value) -> Value {
        self.library.section(section).map_or(Value::UNKNOWN, |section| object(section, subject))
    }

    pub(super) fn global(&mut self, name: &Name) -> Flow {
        let found = self.typed_member("global", &Value::Absent, name)?;
        Ok(found.or_else(|| self.library_module(name)).unwrap_or(Value::UNKNOWN))
    }

    pub(super) fn global_row(&self, name: &str) -> Option<Value> {
        self.library_function(self.library.section("global")?, &Value::Absent, name)
    }

    /// A member that all values of one type have.
    pub(super) fn typed_member(&mut self, section: &str, subject: &Value, name: &Name) -> Flow<Option<Value>> {
        self.library.section(section).map_or(Ok(None), |section| self.library_member(section, subject, name))
    }

    pub(super) fn library_function(&self, section: Section, subject: &Value, name: &str) -> Option<Value> {
        let row = self.library.row(section, name).filter(|row| matches!(row, Row::Function { .. }))?;
        Some(Value::Library(Rc::new(LibraryValue {
            section,
            member: Some((name.into(), row)),
            subject: subject.clone(),
        })))
    }

    pub(super) fn library_member(&mut self, section: Section, subject: &Value, name: &Name) -> Flow<Option<Value>> {
        self.heap.work += 2;
        if self.contexts.is_mocked(section.name, name) {
            return Ok(Some(Value::UNKNOWN));
        }
        let own = self.library.row(section, name);
        if own.is_none()
            && let Some(inner) = self.library.section(&[section.name, ".", name].concat())
        {
            return Ok(Some(object(inner, subject.clone())));
        }
        let is_common = || self.library.section("any").is_some_and(|any| self.library.row(any, name).is_some());
        Ok(
            match own
                .or_else(|| self.library.row(section, "*").filter(|_| !name.starts_with(['[', '<']) && !is_common()))
            {
                None => None,
                Some(Row::Section(inner)) => Some(self.library_object(inner, subject.clone())),
                Some(Row::Property(steps)) => {
                    let arguments = &Arguments::default();
                    Some(
                        self.steps(
                            steps,
                            Use { parameters: "", arguments, member: name, subject, last: Value::Absent },
                        )?,
                    )
                }
                Some(row) => {
                    let member = Some((name.clone(), row));
                    Some(Value::Library(Rc::new(LibraryValue { section, member, subject: subject.clone() })))
                }
            },
        )
    }

    pub(super) fn call_library(&mut self, function: &LibraryValue, arguments: &Arguments) -> Flow {
        if self.contexts.muted.contains(function.section.name) {
            return Ok(Value::UNKNOWN);
        }
        let itself = || Some(("_".into(), self.library.row(function.section, "_")?));
        let as_tag = || {
            let is_template = self.dialect.is_javascript
                && matches!(self.heap.contents(arguments.positional.items.first()?).as_slice(), [Value::List(_)]);
            Some(("_".into(), self.library.row(function.section, is_template.then_some("<tag>")?)?))
        };
        let Some((member, Row::Function { parameters, steps })) =
            as_tag().or_else(|| function.member.clone()).or_else(itself)
        else {
            return self.call_unknown(&Value::Unknown(function.subject.foreign_source()), arguments);
        };
        let subject = &function.subject;
        let result = self.steps(steps, Use { parameters, arguments, member: &member, subject, last: Value::Absent })?;
        // A row that takes a function as `f` says what becomes of it. Any other gets the result.
        if !parameters.split([',', ';']).any(|name| name == "f") {
            let error = self.dialect.is_javascript.then(|| Value::Unknown(result.foreign_source()));
            let given = error.into_iter().chain([result.clone()]);
            let given = Arguments {
                positional: List { rest: Some(Value::UNKNOWN), ..List::of(given) },
                ..Arguments::default()
            };
            for callback in arguments.values().filter(|value| matches!(value, Value::Function(_))) {
                self.call_back(callback, &given)?;
            }
        }
        Ok(result)
    }

    fn steps(&mut self, steps: Steps, mut used: Use<'_>) -> Flow {
        for step in steps.each() {
            let mut words = step.split(' ');
            let (first, rest) = (words.next().unwrap_or_default(), words);
            used.last = match first.strip_prefix('@') {
                Some(builtin) => {
                    let arguments = rest.map(|word| self.word(word, &used)).collect::<Vec<_>>();
                    self.builtin(builtin, &arguments)?
                }
                None if first.starts_with('$') => self.word(first, &used),
                None => self.twin_of(step, &used)?,
            };
        }
        Ok(match steps.result {
            Some(section) => self.library_object(section, used.last),
            None => used.last.or_unknown(),
        })
    }

    /// Runs a step that is a command.
    fn twin_of(&mut self, step: &'static str, used: &Use<'_>) -> Flow {
        let mut words = Vec::new();
        for word in step.split(' ') {
            if let Some((flag, condition)) = word.split_once('?') {
                let condition = self.named(condition, used);
                let holds = self.truth(&condition) != Some(false);
                words.extend(holds.then(|| constant(flag)));
            } else if let Some((flag, value)) = word.split_once('=').filter(|_| word.starts_with('-')) {
                let value = self.word(value, used);
                words.extend(value.is_given().then(|| [constant(flag), value]).into_iter().flatten());
            } else if let Some(name) = word.strip_suffix("...") {
                let value = self.word(name, used);
                words.push(if value.is_given() { value } else { self.heap.list(List::default()) });
            } else {
                // Without an argument that it needs, the function only raises an error.
                let Some(value) = Some(self.word(word, used)).filter(Value::is_given) else {
                    return Ok(Value::UNKNOWN);
                };
                words.push(value);
            }
        }
        self.twin(&words)
    }

    fn word(&mut self, word: &'static str, used: &Use<'_>) -> Value {
        match word.strip_prefix('$') {
            Some(names) => {
                let mut values = names.split('|').map(|name| self.named(name, used));
                values.find(|value| *value != Value::Absent).unwrap_or_default()
            }
            None if word == "_" => Value::Absent,
            None if word == "''" => constant(""),
            None => word.parse().ok().map_or_else(|| constant(word), Value::Number),
        }
    }

    /// The value that a row calls `$name`.
    fn named(&mut self, name: &str, used: &Use<'_>) -> Value {
        let Arguments { positional, keywords } = used.arguments;
        match name {
            "self" => return used.subject.clone(),
            "_" => return used.last.clone(),
            "f" if let Some(block) = keywords.get(BLOCK) => return block.clone(),
            "member" => return Value::text(&SymbolicStr::literal(used.member)),
            "keywords" => return self.heap.map(keywords.clone()),
            _ => {}
        }
        let by_position = used.parameters.split(';').next().unwrap_or_default().split(',').enumerate();
        let place = by_position
            .map(|(at, own)| (at, own.strip_prefix('*'), own))
            .find(|(_, rest, own)| rest.unwrap_or(own) == name);
        if let Some((at, Some(_), _)) = place {
            return self.heap.list(positional.slice(Some(at as i64), None));
        }
        let given = place.and_then(|(at, ..)| positional.items.get(at));
        let is_options = |value: &Value| self.heap.contents(value).iter().any(|it| matches!(it, Value::Map(_)));
        if self.dialect.is_javascript && given.is_none_or(is_options) {
            let option = |value: &Value| self.as_map(value).get(name).cloned();
            if let Some(value) = positional.items.iter().rev().take(4).filter(|it| is_options(it)).find_map(option) {
                return value;
            }
        }
        let is_callback = |value: &&Value| name != "f" && matches!(value, Value::Function(_));
        let unknown = || positional.rest.as_ref().filter(|_| place.is_some());
        given.filter(|it| !is_callback(it)).or_else(|| keywords.get(name)).or_else(unknown).cloned().unwrap_or_default()
    }
}

fn constant(text: &'static str) -> Value {
    Value::text(SymbolicStr::constant(text))
}
