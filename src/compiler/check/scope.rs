//! What a name stands for.
//!
//! A name is looked for among the file's own `let`s, then among those of the files it uses, then
//! among the fields. A file never sees its user's `let`s, so nobody can change what a pack means.

use foldhash::{HashMap, HashSet};

use super::value::Value;
use super::{Checker, Unit, duplicate};
use crate::compiler::diag::{Diagnostic, Help, code};
use crate::compiler::id::Id;
use crate::compiler::syntax::ast::{self, Statement, Text};
use crate::compiler::syntax::{MAX_DEPTH, too_deep};
use crate::model::{Field, FieldName, portable};
use crate::text::suggest::{is_sure_slip, nearest, quoted};

/// What people who know other guards call the fields.
const OTHER_NAMES: &[(&[&str], &str)] = &[
    (&["command", "command_line", "cmdline"], "cmd"),
    (&["tool_name", "name"], "tool"),
    (&["tool_input", "input", "params", "arguments"], "args"),
    (&["output", "response", "tool_response"], "result"),
    (&["file", "file_path", "filename", "target"], "path"),
    (&["machine", "computer"], "hostname"),
    (&["repository", "origin"], "repo"),
    (&["exe", "executable", "binary"], "program"),
    (&["argv"], "operands"),
    (&["kube_context", "cluster", "workspace", "account"], "profile"),
    (&["options"], "flags"),
    (&["pwd", "dir", "directory"], "cwd"),
    (&["today"], "date"),
    (&["now", "hour", "clock"], "time"),
    (&["day", "day_of_week"], "weekday"),
];

#[derive(Default)]
pub(super) struct Scope<'a> {
    lets: Vec<Binding<'a>>,
    own: HashMap<(usize, &'a str), usize>,
    by_name: HashMap<&'a str, Vec<usize>>,
    imported: HashMap<(usize, &'a str), Vec<usize>>,
    /// For a unit, itself and all that it uses.
    reach: HashMap<usize, HashSet<usize>>,
    /// The `let`s whose values are being worked out, innermost last.
    open: Vec<usize>,
}

struct Binding<'a> {
    syntax: &'a ast::Let,
    unit: usize,
    /// The inner `None` stands for a reported error.
    value: Option<Option<Value>>,
}

/// A unit and all that it leads to through the `use`s that are to be followed.
pub(super) fn reachable(units: &[Unit], from: usize, follow: impl Fn(&ast::Use) -> bool) -> HashSet<usize> {
    let (mut reached, mut pending) = (HashSet::default(), vec![from]);
    while let Some(id) = pending.pop() {
        let Some(unit) = units.get(id).filter(|_| reached.insert(id)) else { continue };
        for &(index, used) in &unit.uses {
            if matches!(unit.file.statements.get(index).map(|it| &it.value), Some(Statement::Use(it)) if follow(it)) {
                pending.push(used);
            }
        }
    }
    reached
}

impl<'a> Checker<'a> {
    pub(super) fn declare_lets(&mut self) {
        for statement in self.units.iter().flat_map(|unit| &unit.file.statements) {
            let Statement::Let(syntax) = &statement.value else { continue };
            let (unit, name, id) = (statement.span.source.index(), syntax.name.value.as_str(), self.scope.lets.len());
            if let Some(first) = self.scope.own.get(&(unit, name)).and_then(|&first| self.scope.lets.get(first)) {
                let error = duplicate(&quoted(name), syntax.name.span, first.syntax.name.span);
                self.report(error.help("give one of them another name"));
                continue;
            }
            self.scope.own.insert((unit, name), id);
            self.scope.by_name.entry(name).or_default().push(id);
            self.scope.lets.push(Binding { syntax, unit, value: None });
        }
    }

    /// In source order, so that a long chain of `let`s needs no deep recursion.
    pub(super) fn check_lets(&mut self) {
        for id in 0..self.scope.lets.len() {
            self.let_value(id);
        }
    }

    /// Whether the unit `from` is, or uses, the unit `to`.
    pub(super) fn sees(&mut self, from: usize, to: usize) -> bool {
        let units = self.units;
        from == to || self.scope.reach.entry(from).or_insert_with(|| reachable(units, from, |_| true)).contains(&to)
    }

    pub(super) fn see_as_the_root(&mut self, unit: usize) {
        self.scope.reach.insert(unit, reachable(self.units, 0, |_| true));
    }

    pub(super) fn resolve(&mut self, name: &Text) -> Option<Value> {
        let unit = name.span.source.index();
        // In its own value, a `let`'s name keeps the meaning that it shadows.
        let own = self.scope.own.get(&(unit, name.value.as_str())).copied();
        let found = match own.filter(|own| self.scope.open.last() != Some(own)) {
            Some(own) => vec![own],
            None => self.imported(unit, &name.value),
        };
        match (found.as_slice(), FieldName::named(&name.value), own) {
            (&[id], ..) | (&[], None, Some(id)) => self.use_let(id, name),
            ([], Some(field), _) => Some(Value::Field(std::rc::Rc::new(Field::in_zone(field, &self.policy.zone)))),
            ([], ..) => self.unknown_name(name),
            (several, ..) => {
                let message = format!("more than one used file has a `let` called {}", quoted(&name.value));
                let error = Diagnostic::error(code::AMBIGUOUS_NAME, message).at(name.span);
                let places = several.iter().take(4).filter_map(|&id| self.scope.lets.get(id));
                let error = places.fold(error, |error, binding| error.label(binding.syntax.name.span, "one is here"));
                self.fail(error.help("rename one of them, or write your own `let` of that name in this file"))
            }
        }
    }

    /// The `let`s of this name that a unit gets through `use`. A file's own hides those that it got
    /// in turn, and any file's hides a pack's, so that a new name in a pack breaks no policy.
    fn imported(&mut self, unit: usize, name: &str) -> Vec<usize> {
        let Some((&name, ids)) = self.scope.by_name.get_key_value(name) else { return Vec::new() };
        if let Some(known) = self.scope.imported.get(&(unit, name)) {
            return known.clone();
        }
        let mut visible: Vec<_> = ids.iter().filter_map(|&id| Some((id, self.scope.lets.get(id)?.unit))).collect();
        visible.retain(|&(_, owner)| owner != unit && self.sees(unit, owner));
        let is_pack = |owner: usize| self.units.get(owner).is_some_and(|unit| unit.is_pack);
        if visible.iter().any(|&(_, owner)| !is_pack(owner)) {
            visible.retain(|&(_, owner)| !is_pack(owner));
        }
        let mut found = Vec::new();
        for &(id, owner) in &visible {
            if !visible.iter().any(|&(_, other)| other != owner && self.sees(other, owner)) {
                found.push(id);
            }
        }
        self.scope.imported.insert((unit, name), found.clone());
        found
    }

    fn use_let(&mut self, id: usize, name: &Text) -> Option<Value> {
        let declared = self.scope.lets.get(id)?.syntax.name.span;
        self.refer(name.span, declared);
        if self.scope.open.contains(&id) {
            let error = Diagnostic::error(code::CYCLE, format!("{} is defined by itself", quoted(&name.value)));
            let error = error.label(name.span, "used here").label(declared, "while this is being defined");
            return self.fail(error.help("write out what one of the `let`s in the cycle stands for"));
        }
        if self.scope.open.len() >= MAX_DEPTH {
            return self.fail(too_deep(name.span));
        }
        self.let_value(id)
    }

    fn let_value(&mut self, id: usize) -> Option<Value> {
        let binding = self.scope.lets.get(id)?;
        if let Some(value) = &binding.value {
            return value.clone();
        }
        let syntax = binding.syntax;
        self.scope.open.push(id);
        let value = self.operand(&syntax.value).map(|operand| operand.value);
        self.scope.open.pop();
        self.scope.lets.get_mut(id)?.value = Some(value.clone());
        value
    }

    /// Whether a file or a part of one could not be read. A name that is missing then is reported
    /// only if it looks like a slip.
    pub(super) fn is_incomplete(&self) -> bool {
        self.units.iter().any(|unit| unit.file.incomplete)
    }

    /// Whether a name is missing only because of an error that has been reported.
    pub(super) fn is_lost(&self, name: &str) -> bool {
        let is_broken = |unit: &Unit| unit.file.broken_names.iter().any(|broken| broken == name);
        self.has_given_up() || self.units.iter().any(is_broken)
    }

    fn unknown_name(&mut self, name: &Text) -> Option<Value> {
        let (unit, word) = (name.span.source.index(), name.value.as_str());
        if self.is_lost(word) {
            return None;
        }
        let mut lets: Vec<_> = self.scope.lets.iter().map(|it| (it.unit, it.syntax.name.value.as_str())).collect();
        lets.retain(|&(owner, _)| self.sees(unit, owner));
        let known = lets.iter().map(|&(_, name)| name).chain(FieldName::ALL.iter().map(|field| field.info().name));
        let other_name = OTHER_NAMES.iter().find(|(names, _)| names.contains(&word)).map(|&(_, field)| field);
        // A short word may as well be text that lacks its quotes: `program == curl` is no slip for `url`.
        let is_sure = other_name.is_none() && word.len() > 5 && is_sure_slip(word, known.clone());
        let help = match other_name.or_else(|| nearest(word, known)) {
            Some(meant) => Help::did_you_mean(name.span, meant).sure_if(is_sure),
            None if self.is_incomplete() => return None,
            None if self.scope.by_name.contains_key(word) => {
                "a file sees the `let`s of the files it uses, not those of its user; add a `use`".into()
            }
            None if word == "home" => "the home folder is written \"~\"".into(),
            None if self.tools.get(word).is_some() || portable::portable_name(word).is_some() => {
                format!("a tool's name goes in quotes: `tool == \"{word}\"`").into()
            }
            None if word.chars().all(|c| c.is_ascii_uppercase() || c == '_') => {
                format!("for a variable, write `env.{word}`").into()
            }
            None => format!("text goes in double quotes, and a tool's argument is {}", quoted(&format!("args.{word}")))
                .into(),
        };
        let message = format!("there is no field or `let` called {}", quoted(word));
        self.fail(Diagnostic::error(code::UNKNOWN_NAME, message).at(name.span).help(help))
    }
}
