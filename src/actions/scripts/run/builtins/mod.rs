//! The functions that rows and lowerings name as `@name`. An argument that is not given is [`Value::Absent`].

mod collections;
mod effects;
mod formats;
mod options;
mod paths;
mod records;
mod text;

use super::calls::Arguments;
use super::members::bound_to;
use super::value::{List, Map, Source, Value};
use super::{Flow, Interpreter};
use crate::actions::programs::{self, Property};
use crate::actions::scripts::ir::Binding;
use crate::model::symbolic::symbolic;
use crate::model::{SymbolicStr, SymbolicText};

/// The first download or decoder among these programs.
pub(super) fn foreign(programs: &[SymbolicText]) -> Source {
    let found = programs.iter().find(|program| programs::has(program, Property::Foreign));
    found.map_or(Source::Plain, |program| Source::Foreign(program.as_symbolic().into()))
}

/// The first so many arguments.
fn first<const N: usize>(arguments: &[Value]) -> [&Value; N] {
    std::array::from_fn(|at| arguments.get(at).unwrap_or(&Value::Absent))
}

impl Interpreter<'_> {
    pub(super) fn builtin(&mut self, name: &str, arguments: &[Value]) -> Flow {
        let kinds = [
            Self::language,
            Self::collection,
            Self::effect,
            Self::path,
            Self::format,
            Self::option,
            Self::record,
            Self::fold,
        ];
        for kind in kinds {
            if let Some(value) = kind(self, name, arguments)? {
                return Ok(value);
            }
        }
        self.unseen("its row names a function that does not exist")
    }

    /// Modules, functions and the program's own life.
    fn language(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let [a, b, c] = first(arguments);
        Ok(Some(match name {
            "exit" => self.throw()?,
            "null" => Value::Null,
            "unknown" => self.unknown_from(arguments)?,
            "mute" => {
                self.contexts.muted.extend(a.known().and_then(|name| self.library.section(name)).map(|it| it.name));
                Value::Null
            }
            "regex" => {
                self.library_object("RegExp", if self.dialect.is_javascript { a.clone() } else { Value::Absent })
            }
            "optional" => a.or(&Value::Null),
            "either" => Value::any(arguments).or_unknown(),
            "decoded" => {
                Value::Unknown(b.texts().first().map_or(Source::Plain, |it| Source::Foreign(it.as_symbolic().into())))
            }
            "decoded-if" if matches!(b.known(), Some("base64" | "base64url" | "hex")) => {
                Value::Unknown(Source::Foreign(SymbolicStr::constant("base64").into()))
            }
            "decoded-if" => a.clone(),
            "eval" => self.evaluate(a)?,
            "run-file" => self.either(&a.texts(), |interpreter, path| {
                let paths = interpreter.placed(path);
                interpreter.either(&paths, |interpreter, path| interpreter.run_file(path, true))
            })?,
            "import" => {
                self.either(&a.texts(), |interpreter, name| Ok(interpreter.import(name)?.unwrap_or(Value::UNKNOWN)))?
            }
            "import-file" => self.either(&a.texts(), |interpreter, path| {
                let paths = interpreter.placed(path);
                interpreter.either(&paths, |interpreter, path| interpreter.import_file(path))
            })?,
            "worker" => self.builtin(if self.truth(b) == Some(true) { "eval" } else { "run-file" }, arguments)?,
            "run-module" => self.either(&a.texts(), |interpreter, name| interpreter.run_module(name))?,
            "import-member" => self.import_member(a, b)?,
            "import-package" => self.import_package(a)?,
            "import-all" => {
                self.scopes.get_mut(self.scope).into_iter().for_each(|scope| scope.imported.push(a.clone()));
                Value::Null
            }
            "default-export" => self.as_map(a).get("default").unwrap_or(a).clone(),
            "add-root" => {
                const MAX_ROOTS: usize = 8;
                let room = MAX_ROOTS.saturating_sub(self.modules.roots.len());
                self.modules.roots.extend(a.texts().into_iter().filter(|root| root.is_known()).take(room));
                Value::Null
            }
            "arguments" => self.arguments.clone(),
            "script" => {
                let path = self.code().and_then(|code| code.script.path.as_ref());
                path.map_or_else(|| Value::text(SymbolicStr::constant("./-")), |path| Value::text(path.text()))
            }
            "if-main" => if self.is_main(self.scope) { a } else { b }.clone(),
            "module" => self.code().map_or(Value::UNKNOWN, |code| code.module.clone()),

            "variables" => self.variables_as_map(),
            "member" => self.named_member(a, b, c)?,
            "call" => self.apply(a, b, c)?,
            "reduce" => self
                .mapped(a, |interpreter, item| interpreter.call_with(b, [Value::UNKNOWN, item.clone()]))
                .map(|_| Value::UNKNOWN)?,
            // Unknown code may be handed the function that resolves it.
            "promise" => {
                let results = self.heap.list(List::default());
                let resolve = self.library_object("Promise.Resolve", results.clone());
                let positional = List { rest: Some(Value::UNKNOWN), ..List::of([resolve]) };
                self.call_back(a, &Arguments { positional, ..Arguments::default() })?;
                self.flattened(&results).or(&Value::UNKNOWN)
            }
            "call-each" => self.mapped(b, |interpreter, arguments| interpreter.apply(a, arguments, &Value::Absent))?,
            "call-later" => {
                self.call_later(a);
                a.clone()
            }
            "call-back" => {
                self.perhaps(|interpreter| interpreter.apply(a, b, c))?;
                Value::UNKNOWN
            }
            // A function with its first arguments and keywords.
            "call-partial" => {
                let fixed = self.as_lists(a).pop().unwrap_or_default();
                let lists = self.extended(&[List::default()], &fixed.at(1));
                let lists = self.extended(&lists, b);
                let (positional, keywords) =
                    (self.heap.lists(lists), self.builtin("new-map", &[fixed.at(2), c.clone()])?);
                self.apply(&fixed.at(0), &positional, &keywords)?
            }
            // Perl's `find` hands each name over in these variables.
            "visit" => {
                ["$_", "$File::Find::name"]
                    .iter()
                    .for_each(|name| self.set_variable(&(*name).into(), Binding::Module, a.clone()));
                let function = self.as_map(b).get("wanted").unwrap_or(b).clone();
                self.call_back(&function, &Arguments::default()).map(|()| Value::UNKNOWN)?
            }
            "bind" => bound_to(a, b),
            "decorated" => self.decorated(a, arguments.get(1..).unwrap_or_default())?,
            "add-command" => {
                self.add_command(a.clone(), b, Value::Absent);
                a.clone()
            }
            "yield" => {
                self.contexts.at_yield = Some(self.heap.get(self.folder).clone());
                self.builtin("push", arguments)?
            }
            "enter" => self.enter_context(a)?,
            _ => return Ok(None),
        }))
    }

    /// Calls a function with a list of arguments and a map of keywords.
    fn apply(&mut self, function: &Value, positional: &Value, keywords: &Value) -> Flow {
        let (lists, keywords) = (self.as_lists(positional), self.as_map(keywords));
        self.either(&lists, |interpreter, list| {
            interpreter.call(function, &Arguments { positional: List::clone(list), keywords: keywords.clone() })
        })
    }

    /// `from a import b`, where `b` may be a module of its own.
    fn import_member(&mut self, module: &Value, name: &Value) -> Flow {
        let (Value::Text(module, _), Some(member)) = (module, name.key()) else { return Ok(Value::UNKNOWN) };
        let found = self.import(module)?;
        let value = found.as_ref().map_or(Ok(Value::UNKNOWN), |module| self.member(module, &member))?;
        if value != Value::UNKNOWN || matches!(found, Some(Value::Library(_))) {
            return Ok(value);
        }
        let dot = if module.ends_with('.') { "" } else { "." };
        Ok(self.import(&symbolic![&**module, dot, &*SymbolicStr::literal(&member)])?.unwrap_or(value))
    }

    /// `import a.b.c` gives `a`, with the others as its members.
    fn import_package(&mut self, name: &Value) -> Flow {
        let Value::Text(name, _) = name else { return Ok(Value::UNKNOWN) };
        if let Some(library) = name.split_once('.').and_then(|(top, _)| self.library_module(top.known()?)) {
            return Ok(library);
        }
        let Some(mut module) = self.import(name)? else { return Ok(Value::UNKNOWN) };
        for part in name.split('.').rev().take(name.split('.').count() - 1).filter_map(SymbolicStr::known) {
            let members = self.scope_in(self.scope, super::variables::Kind::Class);
            self.in_scope(members, |interpreter| {
                interpreter.set_variable(&part.into(), Binding::Block, module.clone());
                Ok(())
            })?;
            module = Value::Module(members);
        }
        Ok(module)
    }

    fn variables_as_map(&mut self) -> Value {
        let mut variables: Vec<_> = self.visible_scopes().flat_map(|(_, scope)| &scope.variables).collect();
        variables.sort_by_key(|(_, slot)| **slot);
        let mut map = Map::open();
        variables.into_iter().for_each(|(name, slot)| map.set(Some(name.clone()), self.heap.get(*slot).clone()));
        self.heap.map(map)
    }

    /// `getattr`. With a name that is not known, any method of the object may be meant.
    fn named_member(&mut self, object: &Value, name: &Value, default: &Value) -> Flow {
        if let Some(name) = name.key() {
            return Ok(self.member(object, &name)?).map(|it| if it == Value::UNKNOWN { it.or(default) } else { it });
        }
        if let Some(class) = self.as_map(object).class {
            self.call_later(&Value::Class(class));
        }
        self.unknown_member(object)
    }
}
