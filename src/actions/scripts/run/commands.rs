//! The commands of a script that click, Typer or Commander starts.
//!
//! If the words after the script's name pick one, the others do not run. If they pick none, any may.

use super::calls::Arguments;
use super::value::{List, Map, Value};
use super::{Flow, Interpreter};
use crate::model::SymbolicStr;

pub(super) struct Command {
    /// Absent if it is the script's only command.
    name: Value,
    function: Value,
    /// As `argparse` would hold them. Absent if the function's parameters declare them.
    options: Value,
}

impl Interpreter<'_> {
    /// A decorator may run the function at any time, and is taken to leave it as it is.
    pub(super) fn decorated(&mut self, function: &Value, decorators: &[Value]) -> Flow {
        let (mut name, mut options, mut result) = (None, Value::Absent, function.clone());
        for decorator in decorators {
            let decorator = match decorator {
                // The brackets of `@app.command()` may be left out.
                Value::Library(own) if own.section.name.starts_with("click.") && own.member.is_some() => {
                    self.call_with(decorator, [])?
                }
                other => other.clone(),
            };
            let Value::Library(own) = &decorator else {
                self.unknown_from(&[decorator])?;
                continue;
            };
            match (own.section.name, function) {
                ("click.Option", _) => options = self.builtin("flatten", &[options, own.subject.clone()])?,
                ("click.Group", _) => result = decorator.clone(),
                ("click.Command", _) if own.subject.is_given() => name = Some(own.subject.clone()),
                ("click.Command", Value::Function(closure)) => {
                    name = Some(Value::text(&SymbolicStr::literal(&closure.function.name.replace('_', "-"))))
                }
                ("mock.Patch", Value::Function(closure)) => self.mock_within(&closure.function, &decorator),
                ("click.Program", _) => name = Some(Value::Absent),
                _ => {}
            }
        }
        match name {
            Some(name) => self.add_command(name, function, options),
            None => self.call_later(function),
        }
        Ok(result)
    }

    pub(super) fn add_command(&mut self, name: Value, function: &Value, options: Value) {
        if self.is_main(self.scope) {
            self.commands.push(Command { name, function: function.clone(), options });
        }
    }

    pub(super) fn run_commands(&mut self) -> Flow<()> {
        let commands = std::mem::take(&mut self.commands);
        let words = self.as_lists(&self.arguments).pop().unwrap_or_default();
        let first = if self.dialect.is_javascript { 2 } else { 1 };
        self.heap.work += commands.len() * words.items.len() / 4;
        let place = |command: &Command| {
            let is_it = |word: &Value| word.known().is_some() && *word == command.name;
            words.items.iter().skip(first).position(is_it).map(|at| first + at + 1)
        };
        let is_picked = commands.iter().any(|command| place(command).is_some());
        for command in &commands {
            let start = match place(command) {
                None if is_picked && command.name.known().is_some() => continue,
                start => start.unwrap_or(first),
            };
            let own_words = self.heap.list(words.slice(Some(start as i64), None));
            self.perhaps(|interpreter| {
                let arguments = interpreter.command_arguments(command, &own_words)?;
                interpreter.call(&command.function, &arguments)
            })?;
        }
        Ok(())
    }

    /// What the words do not give stays unknown, since a prompt or the environment may give it.
    fn command_arguments(&mut self, command: &Command, words: &Value) -> Flow<Arguments> {
        let mut keywords = Map::open();
        if command.options.is_given() {
            let values = self.builtin("parse-options", &[command.options.clone(), words.clone()])?;
            keywords.entries.extend(self.as_map(&values).entries.into_iter().filter(|(_, value)| value.is_given()));
            return Ok(Arguments { positional: List::default(), keywords });
        }
        let parsed = self.builtin("parse-flags", std::slice::from_ref(words))?;
        let parsed = self.as_map(&parsed);
        let part = |name| parsed.get(name).unwrap_or(&Value::UNKNOWN);
        for (name, value) in self.as_map(part("values")).entries {
            keywords.set(Some(name.replace('-', "_").into()), value);
        }
        let positional = self.as_lists(part("positionals")).pop().unwrap_or_default();
        Ok(Arguments { positional: List::clone(&positional), keywords })
    }
}
