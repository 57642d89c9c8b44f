//! The values of addresses, ports, methods, schemes and SQL's verbs.

use super::literal::impossible;
use super::value::{Operand, Value};
use super::{Checker, in_quotes};
use crate::compiler::diag::Span;
use crate::compiler::ir::{Literal, Number};
use crate::model::{Address, AddressRange, Field, FieldName, RangeError, web};
use crate::text::suggest::quoted;

impl Checker<'_> {
    /// The right side of `ip under`.
    pub(super) fn range(&mut self, field: &Field, item: &Operand) -> Option<AddressRange> {
        let text = self.text_in(field, item)?;
        let help = match AddressRange::parse(text) {
            Ok(range) => return Some(range),
            Err(RangeError::Inside(range)) => {
                format!("the range that holds this address is {}", in_quotes(&range.to_string()))
            }
            Err(RangeError::Length(most)) => format!("after the `/`, write a number of bits from 0 to {most}"),
            Err(RangeError::NoAddress) => match web::normal_domain(text) {
                Some(name) if Address::parse(&name).is_none() => {
                    format!("names are not looked up; write `domain under {}`", in_quotes(&name))
                }
                _ => "write it in full, as in \"10.0.0.1\", \"10.0.0.0/8\" or \"fc00::/7\"".to_owned(),
            },
        };
        self.fail(impossible(format!("{} is no address or range", quoted(text)), item.span, help))
    }

    /// The right side of `ip ==`.
    pub(super) fn one_address(&mut self, field: &Field, item: &Operand) -> Option<Literal> {
        let range = self.range(field, item)?;
        if range.first() == range.last() {
            return Some(Literal::Range(range));
        }
        let help = format!("write `{field} under {0}` or `{field} outside {0}`", self.text(item.span));
        self.fail(impossible("an address never equals a range", item.span, help))
    }

    /// The right side of `port ==`.
    pub(super) fn port(&mut self, field: &Field, item: &Operand) -> Option<Literal> {
        let literal = self.ordered(field, item)?;
        if matches!(item.value, Value::Number(Number::Whole(0..=65535))) {
            return Some(literal);
        }
        self.fail(impossible("there is no such port", item.span, "write a whole number from 0 to 65535"))
    }

    /// Refuses a method, a scheme or a verb in a form that the field never has.
    pub(super) fn check_word(&mut self, root: FieldName, text: &str, span: Span) -> Option<()> {
        let (form, meant) = match root {
            FieldName::Method => ("is in upper case", text.to_ascii_uppercase()),
            FieldName::Scheme => ("is in lower case, without `://`", text.trim_end_matches([':', '/']).to_lowercase()),
            _ => ("holds single words in lower case", text.split(' ').next().unwrap_or_default().to_lowercase()),
        };
        if meant == text {
            return Some(());
        }
        let rest = if text.contains(' ') && root == FieldName::Statements { "; `sql` has the other words" } else { "" };
        let help = self.respell(span, &meant, rest).sure_if(rest.is_empty());
        self.fail(impossible(format!("`{}` {form}", root.info().name), span, help))
    }
}
