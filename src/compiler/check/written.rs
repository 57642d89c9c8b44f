//! Keeps the [terms](ir::Term) of conditions, and points fixes at their text.

use std::rc::Rc;
use std::sync::Arc;

use super::condition::Condition;
use super::value::{Operand, Value};
use super::{Checker, in_quotes};
use crate::compiler::diag::{Help, Span};
use crate::compiler::id::Id;
use crate::compiler::ir::{self, Comparison, Term, TermId};
use crate::compiler::meant::{Choices, Part};
use crate::text::quote::json_string;

/// The lints do not look at the values of a longer list.
const MAX_VALUES: usize = 256;

impl Checker<'_> {
    pub(super) fn term(&mut self, term: Term) -> Option<TermId> {
        self.policy.notes.terms.push(term);
        self.policy.notes.terms.len().checked_sub(1).map(TermId::at)
    }

    pub(super) fn comparison_term(&mut self, test: &mut Condition, span: Span, field: Span, right: Option<&Operand>) {
        let spans = |right: &Operand| -> Arc<[Span]> {
            let is_short = right.literals().len() <= MAX_VALUES && right.file().is_none();
            right.literals().iter().take_while(|_| is_short).map(|item| item.span).collect()
        };
        let values = right.map(|right| match &right.value {
            Value::List(list) if Rc::strong_count(list) > 1 => {
                self.list_spans.entry(Rc::as_ptr(list).addr()).or_insert_with(|| spans(right)).clone()
            }
            _ => spans(right),
        });
        let (right, values) = (right.map(|right| right.span), values.unwrap_or_default());
        test.term = self.term(Term::Comparison(Comparison { cond: test.id, span, field, right, values }));
    }

    pub(super) fn clause(&mut self, condition: &Condition, rule: Option<usize>) {
        let clause = condition.term.map(|term| ir::Clause { term, rule, excepts: None, is_exception: false });
        self.policy.notes.clauses.extend(clause);
    }

    pub(super) fn exception(&mut self, condition: &Condition, rule: usize, excepts: Option<TermId>) {
        let clause = condition.term.map(|term| ir::Clause { term, rule: Some(rule), excepts, is_exception: true });
        self.policy.notes.clauses.extend(clause);
    }

    /// "write" and another spelling of the string at `value`, followed by `more`.
    pub(super) fn respell(&self, value: Span, right: &str, more: &str) -> Help {
        let is_string = value.source.index() < self.units.len() && self.locator.text(value).starts_with('"');
        let help = Help::from(format!("write {}{more}", in_quotes(right)));
        help.replacing(is_string.then_some(value), json_string(right)).sure_if(!right.is_empty())
    }

    /// "write" and what should stand in place of the comparison with `value`, between `before` and `more`. Only a
    /// comparison with this one value, and without a negation, is edited.
    pub(super) fn rewrite(&self, value: Span, parts: Vec<Part>, [before, more]: [&str; 2]) -> Help {
        let choices: Choices = [parts].into_iter().collect();
        let whole = self.comparing.filter(|&(_, right)| right == value).map(|(whole, _)| whole);
        let whole = whole.filter(|&whole| !self.locator.text(whole).contains('#'));
        let text = whole.map(|whole| choices.in_place(self.locator.is_bound(whole)));
        let shown = crate::text::shortened(&choices.text(), 200).into_owned();
        Help::from(format!("{before}write `{shown}`{more}")).replacing(whole, text.unwrap_or_default()).sure_if(true)
    }
}
