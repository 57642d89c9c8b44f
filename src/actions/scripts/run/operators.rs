//! Truth, comparisons and arithmetic.

use std::rc::Rc;

use super::names::{self, EXTENSION, is_listed_name};
use super::value::{List, NameTest, Source, Value, combinations};
use super::{Flow, Interpreter};
use crate::actions::scripts::dialect::Falsy;
use crate::actions::scripts::ir::{Expr, Operator};
use crate::model::symbolic::{ANY_NAME, UNKNOWN_TEXT, is_wildcard, symbolic};
use crate::model::{SymbolicStr, SymbolicText};

impl Interpreter<'_> {
    /// `None` if it may be either.
    pub(super) fn truth(&self, value: &Value) -> Option<bool> {
        let falsy = self.dialect.falsy;
        let truth = |contents: &Value| match contents {
            Value::Absent | Value::Null => Some(false),
            Value::Bool(truth) => Some(*truth),
            Value::Number(number) => Some(*number != 0 || falsy < Falsy::Scalars),
            Value::Text(text, _) if *text == "0" => Some(falsy < Falsy::ZeroText),
            Value::Text(text, _) if text.is_known() => Some(!text.is_empty() || falsy < Falsy::Scalars),
            Value::Text(text, _) => text.chars().any(|c| !is_wildcard(c)).then_some(true),
            Value::List(_) | Value::Map(_) if falsy < Falsy::Collections => Some(true),
            Value::List(list) => (!list.items.is_empty() || list.rest.is_none()).then_some(!list.items.is_empty()),
            Value::Map(map) if map.class.is_none() => {
                (!map.entries.is_empty() || map.rest.is_none()).then_some(!map.entries.is_empty())
            }
            Value::Function(_) | Value::Class(_) | Value::Module(_) => Some(true),
            _ => None,
        };
        let truths: Vec<_> = self.heap.contents(value).iter().map(truth).collect();
        let first = truths.first().copied().unwrap_or(Some(false));
        first.filter(|_| truths.iter().all(|other| *other == first))
    }

    pub(super) fn not(&self, value: &Value) -> Value {
        match (value, self.truth(value)) {
            (Value::NameTest(_), _) => Value::NameTest(Rc::new(NameTest::of(value).negated())),
            (_, truth) => truth.map_or(Value::UNKNOWN, |truth| Value::Bool(!truth)),
        }
    }

    pub(super) fn binary(&mut self, operator: Operator, left: &Expr, right: &Expr) -> Flow {
        let left = self.eval(left)?;
        if matches!(operator, Operator::And | Operator::Or | Operator::Default) {
            return self.short_circuit(operator, &left, right);
        }
        let right = self.eval(right)?;
        match operator {
            Operator::Add => self.add(&left, &right),
            Operator::Divide => self.divide(&left, &right),
            Operator::Modulo => self.builtin("percent", &[left, right]),
            Operator::In => self.is_in(&left, &right),
            Operator::Equal => Ok(equal(&left, &right)),
            _ => Ok(each_pair(&left, &right, |left, right| match (operator, left, right) {
                (Operator::Subtract, Value::Number(a), Value::Number(b)) => {
                    a.checked_sub(*b).map_or(Value::UNKNOWN, Value::Number)
                }
                (Operator::Less, Value::Number(a), Value::Number(b)) => Value::Bool(a < b),
                (Operator::Greater, Value::Number(a), Value::Number(b)) => Value::Bool(a > b),
                _ => Value::UNKNOWN,
            })),
        }
    }

    fn short_circuit(&mut self, operator: Operator, left: &Value, right: &Expr) -> Flow {
        let goes_on = |choice: &Value| match (operator, choice) {
            (Operator::Default, Value::Unknown(_)) => None,
            (Operator::Default, choice) => Some(!choice.is_given()),
            (_, choice) => self.truth(choice).map(|truth| truth == (operator == Operator::And)),
        };
        let kept = Value::any(left.choices().iter().filter(|choice| goes_on(choice) != Some(true)));
        if kept == Value::Absent {
            return self.eval(right);
        } else if left.choices().iter().all(|choice| goes_on(choice) == Some(false)) {
            return Ok(kept);
        }
        let right = self.perhaps(|interpreter| {
            interpreter.assume(left, operator == Operator::And);
            interpreter.eval(right)
        })?;
        let (ours, theirs) = (NameTest::of(left), NameTest::of(&right));
        Ok(match (operator, self.truth(&right)) {
            (Operator::And, Some(false)) | (Operator::Or, Some(true))
                if matches!(right, Value::Bool(_)) && kept == Value::UNKNOWN =>
            {
                kept.or(&right)
            }
            _ if ours == NameTest::default() && theirs == ours => kept.or(&right),
            (Operator::And, _) => Value::NameTest(Rc::new(ours.and(theirs))),
            _ => Value::NameTest(Rc::new(ours.or(theirs))),
        })
    }

    fn add(&mut self, left: &Value, right: &Value) -> Flow {
        let is_list = |value: &Value| self.heap.contents(value).iter().any(|it| matches!(it, Value::List(_)));
        let is_text = |value: &Value| value.choices().iter().any(|it| matches!(it, Value::Text(..)));
        if let Value::Library(own) = left
            && let Some(row) = self.library_function(own.section, &own.subject, "+")
        {
            self.call_with(&row, [right.clone()])
        } else if is_text(left) || is_text(right) {
            self.concatenated(&[left.clone(), right.clone()])
        } else if is_list(left) || is_list(right) {
            let lists = self.extended(&[List::default()], left);
            let lists = self.extended(&lists, right);
            Ok(self.heap.lists(lists))
        } else {
            Ok(each_pair(left, right, |left, right| match (left, right) {
                (Value::Number(a), Value::Number(b)) => a.checked_add(*b).map_or(Value::UNKNOWN, Value::Number),
                _ => Value::Unknown(Source::of_any([left, right])),
            }))
        }
    }

    /// A type says what `/` does in its row of that name. Text is divided only to join it to a path.
    fn divide(&mut self, left: &Value, right: &Value) -> Flow {
        let is_path =
            |value: &Value| value.choices().iter().any(|it| matches!(it, Value::Library(_) | Value::Text(..)));
        let Some(row) = self.global_row("/").filter(|_| is_path(left) || is_path(right)) else {
            return Ok(Value::UNKNOWN);
        };
        self.call_with(&row, [left.clone(), right.clone()])
    }

    pub(super) fn concatenated(&mut self, parts: &[Value]) -> Flow {
        let texts = |part: &Value| {
            let texts = part.texts();
            if texts.is_empty() { vec![self.dialect.null_text.into()] } else { texts }
        };
        let options: Vec<Vec<SymbolicText>> = parts.iter().map(texts).collect();
        self.process.spend(options.iter().flatten().map(|text| text.len()).sum())?;
        let (source, mut joined) = (Source::of_any(parts), Vec::new());
        for texts in combinations(&options, &UNKNOWN_TEXT.to_owned()) {
            let text = SymbolicText::join(&texts, "");
            self.process.spend(text.len())?;
            joined.push(Value::sourced(&text, source.clone()));
        }
        Ok(Value::any(joined))
    }

    pub(super) fn is_in(&mut self, item: &Value, collection: &Value) -> Flow {
        let mut outcomes = Vec::new();
        for contents in self.heap.contents(collection) {
            outcomes.push(match contents {
                Value::Text(..) => self.builtin("contains", &[contents, item.clone()])?,
                Value::List(_) | Value::Map(_) => {
                    let list = self.as_lists(&contents).pop().unwrap_or_default();
                    self.heap.work += list.items.len() / 4;
                    let unknown = list.rest.as_ref().map(|_| Value::UNKNOWN);
                    any_holds(list.items.iter().map(|other| equal(item, other)).chain(unknown))
                }
                _ => Value::UNKNOWN,
            });
        }
        Ok(Value::any(outcomes).or_unknown())
    }
}

impl Value {
    pub(super) fn or_unknown(self) -> Self {
        if self == Self::Absent { Self::UNKNOWN } else { self }
    }
}

/// Whether one of several tests holds.
pub(super) fn any_holds(tests: impl IntoIterator<Item = Value>) -> Value {
    let open: Vec<_> = tests.into_iter().filter(|test| *test != Value::Bool(false)).collect();
    if open.is_empty() || open.contains(&Value::Bool(true)) {
        return Value::Bool(!open.is_empty());
    }
    let globs = open.iter().map(|test| Some(NameTest::of(test).if_true).filter(|globs| !globs.is_empty()));
    names::fits(globs.collect::<Option<Vec<_>>>().unwrap_or_default().concat())
}

fn each_pair(left: &Value, right: &Value, fold: impl Fn(&Value, &Value) -> Value) -> Value {
    let pairs = left.choices().iter().flat_map(|left| right.choices().iter().map(move |right| (left, right)));
    Value::any(pairs.take(1024).map(|(left, right)| fold(left, right))).or_unknown()
}

fn equal(left: &Value, right: &Value) -> Value {
    use Value::{Bool, Null, Number, Object, Text};
    each_pair(left, right, |left, right| match (left, right) {
        (Text(a, _), Text(b, _)) if a.is_known() && b.is_known() => Bool(a == b),
        (Text(a, _), Text(b, _)) => name_is(a, b).or_else(|| name_is(b, a)).unwrap_or(Value::UNKNOWN),
        (Number(_), Number(_)) | (Bool(_), Bool(_)) | (Null, Null) => Bool(left == right),
        // Two lists may be equal without being the same.
        (Object(a), Object(b)) if a == b => Bool(true),
        (Object(_), Number(_)) | (Number(_), Object(_)) => Bool(false),
        (Null, other) | (other, Null)
            if !matches!(other, Value::Unknown(_) | Value::Library(_) | Value::NameTest(_)) =>
        {
            Bool(false)
        }
        _ => Value::UNKNOWN,
    })
}

fn name_is(listed: &SymbolicStr, known: &SymbolicStr) -> Option<Value> {
    known.known()?;
    if listed == EXTENSION {
        Some(names::fits(vec![symbolic![ANY_NAME, known]]))
    } else {
        is_listed_name(listed).then(|| names::fits(vec![known.after_last('/').to_owned()]))
    }
}
