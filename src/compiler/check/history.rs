//! `seen`, `count`, `sum` and `chance`.

use std::rc::Rc;

use foldhash::HashMap;

use super::Checker;
use super::condition::{Condition, Place, Uses, may_be_hidden};
use super::value::{Operand, Value};
use crate::compiler::diag::{Diagnostic, Span, code};
use crate::compiler::ir::{Atom, Compare, Cond, CondId, Limit, Number, Query, Term};
use crate::compiler::syntax::ast::{Expr, History, Operator, Total};
use crate::model::field::Source;
use crate::model::{Field, FieldName, Type};

impl<'a> Checker<'a> {
    pub(super) fn history(&mut self, history: &'a History, span: Span) -> Option<Value> {
        let condition = self.placed(&history.condition, Place::History, None);
        let since = history.since.as_ref().map(|since| self.placed(since, Place::History, None));
        let within = history.within.as_ref().map(|window| self.window(window));
        let sum = match &history.total {
            Total::Sum(field) => Some(self.summand(field, condition.as_deref())),
            _ => None,
        };
        let by = history.by.as_ref().map(|field| self.grouping(field, condition.as_deref()));
        if let (Some(across), None) = (history.across_fleet, &history.within) {
            let error = Diagnostic::error(code::BAD_HISTORY, "`across fleet` needs `within`").at(across);
            return self.fail(error.help("say how far back to look, as in `within 1h across fleet`"));
        }
        let (condition, since) = (condition?, optional(since)?);
        let query = Query {
            cond: condition.id,
            sum: optional(sum)?,
            by: optional(by)?,
            within_seconds: optional(within)?,
            since: since.as_ref().map(|since| since.id),
            across_fleet: history.across_fleet.is_some(),
            inspects: false,
        };
        let mut total = condition.nested_in(condition.id);
        let since_term = since.as_ref().and_then(|since| since.term);
        total.term = self.term(Term::Total { cond: condition.id, counted: condition.term, since: since_term });
        let action_field = total.uses.action_field || since.is_some_and(|since| since.uses.action_field);
        let action_field = action_field || query.by.as_ref().is_some_and(may_be_hidden);
        total.uses = Uses { history: Some(span), action_field, ..Uses::default() };
        let total = (query, self.within_depth(total, span)?);
        Some(match history.total {
            Total::Seen => {
                Value::Condition(Rc::new(self.total_test(&total, Compare::AtLeast, Limit::Number(Number::Whole(1)))))
            }
            _ => Value::Total(Rc::new(total)),
        })
    }

    pub(super) fn total_test(
        &mut self,
        (query, known): &(Query, Condition),
        compare: Compare,
        limit: Limit,
    ) -> Condition {
        let mut test = known.clone();
        let is_none = compare == Compare::Equal && limit == Limit::Number(Number::Whole(0));
        if is_none || matches!(compare, Compare::Less | Compare::AtMost) {
            test.term = self.term(Term::Not(known.term));
        }
        test.id = self.atom(Atom::Total { query: query.clone(), compare, limit });
        test
    }

    fn window(&mut self, window: &'a Expr) -> Option<u64> {
        let operand = self.operand(window)?;
        match operand.value {
            Value::Duration(0) => {
                let error = Diagnostic::error(code::BAD_HISTORY, "a window of no time holds nothing").at(operand.span);
                self.fail(error.help("write at least `1s`"))
            }
            Value::Duration(seconds) => Some(seconds),
            _ => self.fail(self.expected("a duration", &operand).help("write one such as `10m`")),
        }
    }

    fn summand(&mut self, field: &'a Expr, condition: Option<&Condition>) -> Option<Field> {
        let operand = self.operand(field)?;
        match &operand.value {
            Value::Field(field) if is_summable(field) => {
                let number = Operand { value: Value::Number(Number::Whole(0)), span: operand.span };
                let read = Condition::new(condition?.id).reading(field, operand.span, Some((Operator::Less, &number)));
                if let Some(tools) = &condition?.tools {
                    self.check_arguments(&read.arguments, tools);
                }
                Some(Field::clone(field))
            }
            _ => {
                let message = format!("`sum` cannot add up {}", self.quote(operand.span));
                let help = "name a number in `args` or `context`, or write `count(…)`";
                self.fail(Diagnostic::error(code::BAD_HISTORY, message).at(operand.span).help(help))
            }
        }
    }

    /// The field after `by`.
    fn grouping(&mut self, field: &'a Expr, condition: Option<&Condition>) -> Option<Field> {
        let operand = self.operand(field)?;
        let help = match &operand.value {
            Value::Field(field) if field.root.info().source == Source::Outcome => {
                "history does not keep results; name a field of the call".to_owned()
            }
            Value::Field(field) if field.root == FieldName::Flags && !field.is_length() => {
                "name one flag's value, as in `flag[\"--name\"]`".to_owned()
            }
            Value::Field(field) if field.ty() == Type::List => format!("name one element, as in `{field}[0]`"),
            Value::Field(field) if field.ty() == Type::Bool => format!("put it in the condition: `… and {field}`"),
            Value::Field(field) => {
                self.one_value(field, "`by`", operand.span)?;
                let read = Condition::new(condition?.id).reading(field, operand.span, None);
                match &condition?.tools {
                    Some(tools) => self.check_arguments(&read.arguments, tools),
                    None => read.arguments.iter().for_each(|used| self.check_loose_argument(used)),
                }
                return Some(Field::clone(field));
            }
            _ => "name a field, as in `by args.order` or `by domain`".to_owned(),
        };
        let message = format!("a total cannot be kept by {}", self.quote(operand.span));
        self.fail(Diagnostic::error(code::BAD_HISTORY, message).label(operand.span, operand.value.kind()).help(help))
    }

    /// The rule's name is filled in where the condition is used, since it may stand in a `let`.
    pub(super) fn chance(&mut self, probability: &'a Expr, span: Span) -> Option<Condition> {
        let operand = self.operand(probability)?;
        let help = "write a probability from 0 to 1: `chance(0.2)` is one call in five";
        let Value::Number(probability) = operand.value else {
            return self.fail(self.expected("a number", &operand).help(help));
        };
        if !(0.0..=1.0).contains(&probability.as_f64()) {
            let message = format!("{} is no probability", self.quote(operand.span));
            return self.fail(Diagnostic::error(code::BAD_LITERAL, message).at(operand.span).help(help));
        }
        let rule = self.rule_name.clone();
        let uses = Uses { chance: Some(span), nameless_chance: rule.is_none(), ..Uses::default() };
        let mut chance = Condition::new(self.atom(Atom::Chance { rule: rule.unwrap_or_default(), probability }));
        chance.uses = uses;
        Some(chance)
    }

    /// A `let`'s condition, with each `chance` in it given to the rule that is being checked.
    pub(super) fn with_chances_named(&mut self, condition: &Rc<Condition>, span: Span) -> Option<Rc<Condition>> {
        let Some(rule) = self.rule_name.as_ref().filter(|_| condition.uses.nameless_chance).cloned() else {
            return Some(condition.clone());
        };
        let mut named = Condition::clone(condition);
        named.id = self.name_chances(condition.id, &rule, span, &mut HashMap::default())?;
        named.uses.nameless_chance = false;
        Some(Rc::new(named))
    }

    fn name_chances(
        &mut self,
        id: CondId,
        rule: &str,
        span: Span,
        done: &mut HashMap<CondId, CondId>,
    ) -> Option<CondId> {
        self.spend(size_of::<Cond>(), span)?;
        if let Some(&named) = done.get(&id) {
            return Some(named);
        }
        let mut cond = match self.policy.conds.get(id)? {
            Cond::Atom(atom) if !matches!(atom, Atom::Chance { .. }) => return Some(id),
            other => other.clone(),
        };
        match &mut cond {
            Cond::Atom(Atom::Chance { rule: name, .. }) => rule.clone_into(name),
            Cond::Atom(_) => {}
            Cond::Not(part) | Cond::Surely(part) => *part = self.name_chances(*part, rule, span, done)?,
            Cond::All(parts) | Cond::Any(parts) => {
                for part in parts {
                    *part = self.name_chances(*part, rule, span, done)?;
                }
            }
        }
        Some(*done.entry(id).or_insert(self.policy.conds.intern(cond)))
    }
}

/// An amount belongs to the whole call.
fn is_summable(field: &Field) -> bool {
    matches!(field.root, FieldName::Args | FieldName::Context)
}

/// For a part that may be left out: `None` if it is there and has an error.
pub(super) fn optional<T>(part: Option<Option<T>>) -> Option<Option<T>> {
    part.map_or(Some(None), |checked| checked.map(Some))
}
