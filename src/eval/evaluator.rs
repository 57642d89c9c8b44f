//! The truth of conditions, for one action after another.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use foldhash::HashMap;
use xxhash_rust::xxh3::Xxh3;

use super::compare::{self, Sides};
use super::tally::Group;
use super::value::Value;
use super::{Doubt, History, Privacy, Truth};
use crate::actions::Actions;
use crate::compiler::ir::{Atom, Cond, CondId, Lookup, Number, Relation, Test};
use crate::compiler::tree::Compiled;
use crate::model::portable::Source;
use crate::model::{Action, CallContext, Field, FieldName, FirstReading, Type, field};

/// Most calls need no more, and then remembering a truth costs more than finding it again.
const FEW_EVALUATIONS: u64 = 200;

pub(crate) struct Evaluator<'a> {
    pub(super) policy: &'a Compiled,
    pub(super) context: &'a CallContext<'a>,
    pub(super) actions: &'a Actions<'a>,
    pub(super) history: &'a dyn History,
    pub(super) action: &'a Action,
    /// A pack's rule is being asked, which goes by the program table alone.
    pub(super) is_in_a_pack: bool,
    /// By whether a command's first reading was in view.
    truths: Memo<(CondId, bool), Truth>,
    pub(super) groups: Memo<Field, Group>,
    evaluations: u64,
    pub(super) totals: super::history::Totals,
    /// How many members of long lists have been tried on globs.
    pub(super) glob_tries: Cell<usize>,
    pub(super) privacy: OnceCell<Privacy<'a>>,
    pub(super) folded_context: OnceCell<CallContext<'a>>,
}

/// How long an answer stays true. One command can have 100,000 actions and a megabyte of words,
/// so what depends on the command alone must not be worked out for each action.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MemoScope {
    Action,
    Command,
    Call,
}

impl MemoScope {
    pub fn of(root: FieldName) -> Self {
        match root.info().source {
            field::Source::Call | field::Source::Extras | field::Source::Outcome | field::Source::Clock => Self::Call,
            field::Source::Command => Self::Command,
            field::Source::Action => Self::Action,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Memo<K, T> {
    action: HashMap<K, T>,
    command: HashMap<K, T>,
    call: HashMap<K, T>,
}

impl<K, T> Memo<K, T> {
    pub fn new() -> Self {
        Self { action: HashMap::default(), command: HashMap::default(), call: HashMap::default() }
    }

    pub fn of(&mut self, scope: MemoScope) -> &mut HashMap<K, T> {
        match scope {
            MemoScope::Action => &mut self.action,
            MemoScope::Command => &mut self.command,
            MemoScope::Call => &mut self.call,
        }
    }

    /// Returns whether both are of one command.
    pub fn move_on(&mut self, actions: &Actions<'_>, from: &Action, to: &Action) -> bool {
        self.action.clear();
        // Each equivalent has a `tool` and `args` of its own.
        if actions.equivalent_of(from).map(std::ptr::from_ref) != actions.equivalent_of(to).map(std::ptr::from_ref) {
            self.call.clear();
        }
        let same_command = from.command.as_ref().map(Rc::as_ptr) == to.command.as_ref().map(Rc::as_ptr);
        let stays = same_command && Rc::ptr_eq(&from.frame, &to.frame);
        if !stays {
            self.command.clear();
        }
        stays
    }
}

impl<'a> Evaluator<'a> {
    /// Starts at the first action. `None` if there is none.
    pub fn new(
        policy: &'a Compiled,
        context: &'a CallContext<'a>,
        actions: &'a Actions<'a>,
        history: &'a dyn History,
    ) -> Option<Self> {
        let action = actions.list.first()?;
        Some(Self {
            policy,
            context,
            actions,
            history,
            action,
            is_in_a_pack: false,
            truths: Memo::new(),
            groups: Memo::new(),
            evaluations: 0,
            totals: HashMap::default(),
            glob_tries: Cell::new(0),
            privacy: OnceCell::new(),
            folded_context: OnceCell::new(),
        })
    }

    pub fn turn_to(&mut self, action: &'a Action) {
        self.truths.move_on(self.actions, self.action, action);
        self.groups.move_on(self.actions, self.action, action);
        self.action = action;
    }

    pub(super) fn value(&self, field: &Field) -> Value<'a> {
        match field.root {
            FieldName::Args
                if let Some(equivalent) = self.actions.equivalent_of(self.action)
                    && equivalent.source_of(field.key()) == Source::Equivalent =>
            {
                Value::inside(&equivalent.args, &field.keys)
            }
            FieldName::Operands if let Some(first) = self.first_reading() => Value::Words(&first.operands).part(field),
            FieldName::Subcommand => match Value::of(field, self.context, self.action) {
                Value::Absent => self.first_subcommand(field).unwrap_or(Value::Absent),
                value => value,
            },
            _ => Value::of(field, self.context, self.action),
        }
    }

    /// What released rules saw of a program whose subcommands the table has learnt since.
    pub(super) fn first_reading(&self) -> Option<&'a FirstReading> {
        self.action.command.as_deref()?.first_reading.as_ref().filter(|_| !self.is_in_a_pack)
    }

    fn first_subcommand(&self, field: &Field) -> Option<Value<'a>> {
        Some(Value::symbolic(self.first_reading()?.subcommand.as_deref()?).part(field))
    }

    /// What a field also stands for, as in an action that comes from an equivalent. A test holds if it holds of any value.
    #[inline]
    pub(super) fn other_values(&self, field: &Field) -> Vec<Value<'a>> {
        let equivalent = || self.actions.equivalent_of(self.action);
        match field.root {
            FieldName::Tool if let Some(equivalent) = equivalent().filter(|_| !field.is_length()) => {
                equivalent.names().map(|name| Value::Text(name.into())).collect()
            }
            FieldName::Args
                if let Some(equivalent) = equivalent().filter(|it| it.source_of(field.key()) == Source::Both) =>
            {
                vec![Value::inside(&equivalent.args, &field.keys)]
            }
            FieldName::Subcommand if !field.is_length() => self.first_subcommand(field).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn truth(&mut self, id: CondId) -> Truth {
        let Some(cond) = self.policy.cond(id) else { return Truth::Maybe(Doubt::Damaged) };
        self.evaluations += 1;
        let is_costly = matches!(
            cond,
            Cond::Atom(Atom::Test { test: Test::Matches(_) | Test::Listed(..), .. } | Atom::Total { .. })
        );
        let scope = match cond {
            _ if self.evaluations <= FEW_EVALUATIONS && !is_costly => return self.work_out(id, cond),
            Cond::Atom(Atom::Test { field, .. }) => MemoScope::of(field.root),
            Cond::Atom(Atom::Fields { left, right, .. }) => MemoScope::of(left.root).min(MemoScope::of(right.root)),
            _ => MemoScope::Action,
        };
        let key = (id, self.first_reading().is_some());
        if let Some(&truth) = self.truths.of(scope).get(&key) {
            return truth;
        }
        let truth = self.work_out(id, cond);
        self.truths.of(scope).insert(key, truth);
        truth
    }

    fn work_out(&mut self, id: CondId, cond: &Cond) -> Truth {
        match cond {
            Cond::Atom(atom) => self.atom(id, atom),
            Cond::Not(inner) => !self.truth(*inner),
            Cond::Surely(inner) => self.truth(*inner).surely(),
            Cond::All(parts) => Truth::all(parts.iter().map(|&part| self.truth(part))),
            Cond::Any(parts) => Truth::any(parts.iter().map(|&part| self.truth(part))),
        }
    }

    fn atom(&mut self, id: CondId, atom: &Atom) -> Truth {
        match atom {
            Atom::Test { field, test, negated } => self.test(id, field, test, *negated),
            Atom::Fields { left, relation, right, negated } => {
                let types = [left, right].map(|field| field.ty());
                let sides = match () {
                    () if types.contains(&Type::Domain) => Sides::Domains,
                    () if types.contains(&Type::Path) || *relation == Relation::Under => Sides::Paths,
                    () => Sides::Other,
                };
                let sides = if is_search(*relation) { Sides::Other } else { sides };
                let truth = self.fields_in_any_case([left, right], *relation, *negated, sides);
                if left.root == FieldName::Program && !left.is_length() {
                    self.of_program(truth, *negated)
                } else {
                    truth
                }
            }
            Atom::Total { query, compare, limit } => self.total_is(id, query, *compare, limit),
            Atom::Chance { rule, probability } => self.chance(rule, *probability),
        }
    }

    fn test(&mut self, id: CondId, field: &Field, test: &Test, negated: bool) -> Truth {
        let value = self.value(field);
        let of_value = |value: &Value<'_>| {
            let each = value.each().iter().map(|one| self.test_of_one(field, one, test, negated));
            match (field.root, test, negated) {
                // The readings of an open name are one name to the host, so a rule that spells one out means this tool.
                (FieldName::Tool, Test::OneOf(_), false) => Truth::any(each),
                (FieldName::Tool, Test::OneOf(_), true) => Truth::all(each),
                _ => Truth::agreed(each),
            }
        };
        let mut truth = of_value(&value);
        for other in self.other_values(field) {
            let both = [truth, of_value(&other)];
            truth = if negated { Truth::all(both) } else { Truth::any(both) };
        }
        let own_text_misses = truth == negated.into() || matches!(value, Value::Absent);
        match field.root {
            _ if matches!(test, Test::Holds | Test::Unknown) || field.is_length() => truth,
            FieldName::Program => self.of_program(truth, negated),
            FieldName::Cmd if own_text_misses && self.fits_only_the_whole_text(id, test) => {
                Truth::Maybe(Doubt::WholeText)
            }
            _ => truth,
        }
    }

    /// For one of the values that the field stands for.
    pub(super) fn test_of_one(&self, field: &Field, value: &Value<'_>, test: &Test, negated: bool) -> Truth {
        let truth = self.test_in_any_case(field, value, test, negated);
        match (field.root, test, value) {
            (FieldName::Env, Test::Holds, Value::Text(text)) => compare::is_on(text).into(),
            (FieldName::Args | FieldName::Context, Test::Holds, _) if compare::may_mean_false(value) => {
                Truth::Maybe(Doubt::WrongType)
            }
            (FieldName::Tool, _, Value::Symbolic(name)) if truth == Truth::No && !negated => {
                Truth::maybe_if(super::open_name::may_pass(name, test), Doubt::Glob)
            }
            (FieldName::Result, _, Value::Text(text)) if truth == Truth::No => {
                compare::embedded(text, test, self.context)
            }
            _ => truth,
        }
    }

    pub(super) fn compared(&self, value: &Value<'_>, test: &Test, negated: bool) -> Truth {
        match test {
            Test::Listed(membership, list) => self.listed(value, *membership, list, negated),
            _ => compare::test(value, test, negated, self.context),
        }
    }

    fn of_program(&self, truth: Truth, negated: bool) -> Truth {
        let has_the_name = truth == (!negated).into();
        let may_be_other = self.action.command.as_ref().is_some_and(|command| command.may_be_other_file);
        if has_the_name && may_be_other { Truth::Maybe(Doubt::OtherFile) } else { truth }
    }

    fn fits_only_the_whole_text(&mut self, id: CondId, test: &Test) -> bool {
        // The text as typed is the outer actions' alone.
        if self.action.is_inner() {
            return false;
        }
        if let Some(truth) = self.truths.of(MemoScope::Call).get(&(id, false)) {
            return truth.must();
        }
        let actions = self.actions;
        let fits = |text: &str| self.compared(&Value::Text(text.into()), test, false).may();
        let commands =
            actions.list.chunk_by(|a, b| a.command.as_ref().map(Rc::as_ptr) == b.command.as_ref().map(Rc::as_ptr));
        let mut commands = commands.filter_map(|actions| actions.first().filter(|it| !it.is_inner())?.command.as_ref());
        let only_whole = actions.typed.iter().any(|text| fits(text)) && !commands.any(|command| fits(&command.cmd));
        self.truths.of(MemoScope::Call).insert((id, false), only_whole.into());
        only_whole
    }

    fn chance(&self, rule: &str, probability: Number) -> Truth {
        let mut hash = Xxh3::with_seed(self.context.seed);
        hash.update(&self.history.call_number().to_le_bytes());
        hash.update(rule.as_bytes());
        let draw = (hash.digest() >> 11) as f64 / (1u64 << 53) as f64;
        (draw < probability.as_f64()).into()
    }
}

fn is_search(relation: Relation) -> bool {
    matches!(relation, Relation::Contains | Relation::StartsWith | Relation::EndsWith)
}
