//! Expressions to values.

use std::rc::Rc;

use super::Checker;
use super::condition::Condition;
use super::value::{List, Operand, Value};
use crate::compiler::diag::{Diagnostic, Span, code};
use crate::compiler::ir::{Atom, Number, Regex, Test};
use crate::compiler::syntax::ast::{Expr, ExprKind, Spanned};
use crate::compiler::syntax::{MAX_DEPTH, too_deep};
use crate::model::Field;
use crate::model::field::Presence;

const MAX_REGEX_BYTES: usize = 256 << 10;
const MAX_LARGE_REGEXES_BYTES: usize = 128 << 20;
const REPEAT_LESS: &str = "repeat less, or use ASCII classes such as `[a-z0-9_]` in place of `\\w`";
const MAX_REGEX_CLASSES: usize = 2000;

impl<'a> Checker<'a> {
    pub(super) fn operand(&mut self, expr: &'a Expr) -> Option<Operand> {
        // A `let` and a comparison each add a level of recursion that is no level of nesting.
        if self.depth >= 2 * MAX_DEPTH {
            return self.fail(too_deep(expr.span));
        }
        if self.has_given_up() {
            return None;
        }
        self.depth += 1;
        let value = self.value(expr);
        self.depth -= 1;
        Some(Spanned { value: value?, span: expr.span })
    }

    fn value(&mut self, expr: &'a Expr) -> Option<Value> {
        let span = expr.span;
        let condition = match &expr.value {
            ExprKind::String(text) => return Some(Value::String(text.as_str().into())),
            ExprKind::Number(text) => return Number::parse(text).map(Value::Number),
            ExprKind::Bool(value) => return Some(Value::Bool(*value)),
            ExprKind::Null => return Some(Value::Null),
            ExprKind::Date(days) => return Some(Value::Date(*days)),
            ExprKind::Time(time) => return Some(Value::Time(*time)),
            ExprKind::Duration(seconds) => return Some(Value::Duration(*seconds)),
            ExprKind::Regex { pattern, ignore_case } => return self.regex(pattern, *ignore_case, span),
            ExprKind::Reference(reference) => return self.reference(reference, span),
            ExprKind::List(items) => return self.list(items),
            ExprKind::Lines(file) => return self.lines(file),
            ExprKind::History(history) => return self.history(history, span),
            ExprKind::Invalid => return None,
            ExprKind::Not(inner) => self.condition(inner).and_then(|inner| self.not(&inner, span)),
            ExprKind::Surely(inner) => self.condition(inner).and_then(|inner| self.surely(&inner, span)),
            ExprKind::All(parts) => self.conditions(parts).and_then(|parts| self.all(&parts, span)),
            ExprKind::Any(parts) => self.conditions(parts).and_then(|parts| self.any(&parts, span)),
            ExprKind::Compare(comparison) => self.comparison(comparison, span),
            ExprKind::Unknown(field) => self.unknown(field, span),
            ExprKind::Chance(probability) => self.chance(probability, span),
        };
        condition.map(|condition| Value::Condition(Rc::new(condition)))
    }

    /// Checks every part, even after one has failed.
    fn conditions(&mut self, parts: &'a [Expr]) -> Option<Vec<Spanned<Rc<Condition>>>> {
        let checked = parts.iter().filter_map(|part| Some(Spanned { value: self.condition(part)?, span: part.span }));
        Some(checked.collect::<Vec<_>>()).filter(|checked| checked.len() == parts.len())
    }

    pub(super) fn condition(&mut self, expr: &'a Expr) -> Option<Rc<Condition>> {
        let operand = self.operand(expr)?;
        let condition = self.truth_of(&operand)?;
        let is_compound =
            matches!(expr.value, ExprKind::Not(_) | ExprKind::Surely(_) | ExprKind::All(_) | ExprKind::Any(_));
        if !is_compound {
            self.written.push((condition.id, expr.span));
        }
        Some(condition)
    }

    /// A value in the place of a condition.
    pub(super) fn truth_of(&mut self, operand: &Operand) -> Option<Rc<Condition>> {
        let span = operand.span;
        let condition = match &operand.value {
            Value::Condition(condition) => return self.with_chances_named(condition, span),
            Value::Bool(value) => self.constant(*value),
            Value::Field(field) if !field.is_length() => self.field_test(field, Test::Holds, span, span),
            other => {
                let text = self.text(span);
                let help = match other {
                    Value::Total(_) | Value::Field(_) => format!("compare it with a number, as in `{text} > 10`"),
                    Value::Regex(_) => format!("say what should match, as in `cmd matches {text}`"),
                    Value::List(_) => format!("say what should be in it, as in `program in {text}`"),
                    Value::String(_) => {
                        format!("compare a field with it, as in `program == {text}` or `program in [{text}, …]`")
                    }
                    _ => "compare a field with it".to_owned(),
                };
                let message = format!("expected a condition, found {}", other.kind());
                return self.fail(Diagnostic::error(code::TYPE_MISMATCH, message).at(span).help(help));
            }
        };
        Some(Rc::new(condition))
    }

    fn field_test(&mut self, field: &Field, test: Test, span: Span, whole: Span) -> Condition {
        let is_bare = test == Test::Holds && !matches!(field.root.info().presence, Presence::InUrl | Presence::InWrite);
        let id = self.atom(Atom::Test { field: field.clone(), test, negated: false });
        let mut condition = Condition::new(id).reading(field, span, None);
        self.comparison_term(&mut condition, whole, span, None);
        if is_bare { condition.false_only_where_absent() } else { condition }
    }

    fn unknown(&mut self, field: &'a Expr, span: Span) -> Option<Condition> {
        let operand = self.operand(field)?;
        let Value::Field(field) = &operand.value else {
            return self
                .fail(self.expected("a field", &operand).help("`unknown` asks about a field, as in `unknown reads`"));
        };
        Some(self.field_test(&field.measured(), Test::Unknown, operand.span, span))
    }

    pub(super) fn expected(&self, what: &str, found: &Operand) -> Diagnostic {
        Diagnostic::error(code::TYPE_MISMATCH, format!("expected {what}, found {}", found.value.kind())).at(found.span)
    }

    fn regex(&mut self, pattern: &'a str, ignore_case: bool, span: Span) -> Option<Value> {
        if let Some(regex) = self.regexes.get(&(pattern, ignore_case)) {
            return Some(Value::Regex(regex.clone()));
        }
        // Even reading a regex writes out each Unicode class in it, at several kilobytes.
        let classes = pattern.split('\\').skip(1).filter(|escape| escape.starts_with(['w', 'W', 'p', 'P'])).count();
        if pattern.len() >= MAX_REGEX_BYTES || classes >= MAX_REGEX_CLASSES {
            let message = format!(
                "the regex reaches the limit of {} KiB or of {MAX_REGEX_CLASSES} Unicode classes",
                MAX_REGEX_BYTES >> 10
            );
            return self.fail(
                Diagnostic::error(code::LIMIT, message).at(span).help("split it: `matches` takes a list of regexes"),
            );
        }
        if self.regex_bytes >= MAX_LARGE_REGEXES_BYTES {
            return None;
        }
        match Regex::weighed(pattern, ignore_case) {
            Ok((regex, bytes)) => {
                self.regex_bytes += bytes;
                if self.regex_bytes >= MAX_LARGE_REGEXES_BYTES {
                    let message =
                        format!("the large regexes together reach the limit of {} MiB", MAX_LARGE_REGEXES_BYTES >> 20);
                    return self.fail(Diagnostic::error(code::LIMIT, message).at(span).help(REPEAT_LESS));
                }
                Some(Value::Regex(self.regexes.entry((pattern, ignore_case)).or_insert(Rc::new(regex)).clone()))
            }
            Err(error) => {
                let start = 1 + self.locator.text(span).find('/').unwrap_or_default();
                let help = match error.message.as_str() {
                    message if message.contains("look-around") => {
                        "regexes run in linear time; write `A and not B` with two of them"
                    }
                    message if message.contains("limit") => REPEAT_LESS,
                    message if message.contains("repetition operator") => {
                        "write `.*` for any text, `\\*` for the character, or use `like` with a glob"
                    }
                    _ => "regexes use the syntax of Rust's `regex` crate; a backslash makes a mark literal",
                };
                let fault = span.part(start + error.range.start..start + error.range.end);
                self.fail(
                    Diagnostic::error(code::BAD_REGEX, format!("bad regex: {}", error.message)).at(fault).help(help),
                )
            }
        }
    }

    fn list(&mut self, items: &'a [Expr]) -> Option<Value> {
        let (mut list, mut is_whole) = (List::default(), true);
        for item in items {
            is_whole &= self.operand(item).and_then(|item| self.append(&mut list, item)).is_some();
        }
        is_whole.then(|| Value::List(Rc::new(list)))
    }

    fn append(&mut self, list: &mut List, item: Operand) -> Option<()> {
        match &item.value {
            Value::List(inner) => {
                self.spend((inner.literals.len() + inner.fields.len()) * size_of::<Operand>(), item.span)?;
                list.literals.extend_from_slice(&inner.literals);
                list.fields.extend_from_slice(&inner.fields);
                list.file = list.file.take().or_else(|| inner.file.clone());
            }
            Value::Field(field) if !item.value.is_project() => {
                list.fields.push(Spanned { value: field.clone(), span: item.span })
            }
            Value::Condition(_) | Value::Total(_) => {
                return self.fail(self.expected("a value", &item).help("join conditions with `or` or `and`"));
            }
            _ => {
                self.spend(size_of::<Operand>(), item.span)?;
                list.literals.push(item);
            }
        }
        Some(())
    }
}
