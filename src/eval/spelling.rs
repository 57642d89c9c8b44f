//! Paths and programs in another letter case.
//!
//! A comparison that is no yes is made once more with both sides in lower case. What then fits is a maybe where the
//! system may ignore case, and a yes for a field that a pack compares [in any spelling](Field::in_any_spelling).

use std::borrow::Cow;

use super::compare::{self, Sides};
use super::value::Value;
use super::{Doubt, Evaluator, Truth};
use crate::compiler::ir::{Relation, Test};
use crate::model::os::fold_case;
use crate::model::{CallContext, Field, SymbolicText};

impl<'a> Evaluator<'a> {
    pub(super) fn test_in_any_case(&self, field: &Field, value: &Value<'_>, test: &Test, negated: bool) -> Truth {
        let exact = self.compared(value, test, negated);
        if !self.may_ignore_case(field, exact, negated) || !test.depends_on_spelling(field) {
            return exact;
        }
        let folded = with_folded(value, |value, has_changed| match test.folded() {
            _ if matches!(value, Value::Absent) => exact,
            test if test.has_paths() => compare::test(value, &test, negated, self.folded_context()),
            Cow::Borrowed(_) if !has_changed => exact,
            test => self.compared(value, &test, negated),
        });
        either(field, exact, folded, negated)
    }

    pub(super) fn fields_in_any_case(
        &self,
        [left, right]: [&Field; 2],
        relation: Relation,
        negated: bool,
        sides: Sides,
    ) -> Truth {
        let values = (self.value(left), self.value(right));
        let exact = compare::fields(&values.0, relation, &values.1, negated, sides, self.context);
        let names_files = matches!(sides, Sides::Paths) || left.names_files() || right.names_files();
        let has_no_text = |value: &Value<'_>| matches!(value, Value::Absent | Value::Missing);
        if !names_files
            || has_no_text(&values.0)
            || has_no_text(&values.1)
            || !self.may_ignore_case(left, exact, negated)
        {
            return exact;
        }
        let folded = with_folded(&values.0, |left, _| {
            with_folded(&values.1, |right, _| {
                compare::fields(left, relation, right, negated, sides, self.folded_context())
            })
        });
        either(left, exact, folded, negated)
    }

    fn may_ignore_case(&self, field: &Field, exact: Truth, negated: bool) -> bool {
        exact != (!negated).into() && (self.context.os.ignores_case() || field.is_in_any_spelling())
    }

    fn folded_context(&self) -> &CallContext<'a> {
        self.folded_context.get_or_init(|| self.context.folded())
    }
}

fn either(field: &Field, exact: Truth, folded: Truth, negated: bool) -> Truth {
    let flipped = |truth: Truth| if negated { !truth } else { truth };
    let folded = if field.is_in_any_spelling() { flipped(folded) } else { flipped(folded).doubted(Doubt::LetterCase) };
    flipped(Truth::any([flipped(exact), folded]))
}

/// Hands over the value in lower case, and whether that is another.
fn with_folded<T>(value: &Value<'_>, read: impl FnOnce(&Value<'_>, bool) -> T) -> T {
    match value {
        Value::Text(text) if let Cow::Owned(text) = fold_case(text) => read(&Value::Text(text.into()), true),
        Value::Symbolic(text) if let Cow::Owned(text) = text.folded() => read(&Value::Symbolic(&text), true),
        Value::Path { text, recursive } if let Cow::Owned(text) = text.folded() => {
            read(&Value::Path { text: &text, recursive: *recursive }, true)
        }
        Value::Words(words) if words.iter().any(|word| matches!(word.folded(), Cow::Owned(_))) => {
            let words: Vec<SymbolicText> = words.iter().map(|word| word.folded().into_owned()).collect();
            read(&Value::Words(&words), true)
        }
        Value::Several(each) => {
            let symbolic =
                |one: &Value<'_>| if let Value::Symbolic(it) = one { Some(it.folded().into_owned()) } else { None };
            let texts: Vec<_> = each.iter().map(symbolic).collect();
            let folded = each.iter().zip(&texts).map(|both| match both {
                (_, Some(text)) => Value::Symbolic(text),
                (Value::Text(text), _) => Value::Text(fold_case(text)),
                (other, _) => other.clone(),
            });
            read(&Value::Several(folded.collect()), true)
        }
        _ => read(value, false),
    }
}
