//! Arithmetic: the value of a plain expression, and the effects of any.

use crate::shell::limits::Limit;
use crate::shell::run::Machine;
use crate::shell::state::{NUMBER, Value};
use crate::shell::syntax::name_length;

/// Longer expressions have an unknown value. This bounds the evaluator's depth too.
const MAX_EVALUATED_BYTES: usize = 128;
const ASSIGNING: [&str; 12] = ["++", "--", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "<<=", ">>="];

impl Machine<'_> {
    pub fn number_text(&mut self, expression: &str) -> Result<String, Limit> {
        Ok(self.arithmetic(expression)?.map_or_else(|| NUMBER.to_owned(), |number| number.to_string()))
    }

    /// Evaluates an expression whose own expansions are done. `None` if its value is unknown.
    pub fn arithmetic(&mut self, expression: &str) -> Result<Option<i64>, Limit> {
        let plain = self.with_values(expression, &mut Vec::new())?;
        let mut rest = plain.as_str();
        Ok((plain.len() <= MAX_EVALUATED_BYTES).then(|| sum(&mut rest)).flatten().filter(|_| rest.trim().is_empty()))
    }

    /// Puts the variables' values in their places. bash evaluates those in turn.
    fn with_values(&mut self, expression: &str, active: &mut Vec<String>) -> Result<String, Limit> {
        self.budget.spend(64 + expression.len() * 4)?;
        self.subscripts(expression)?;
        let mut plain = String::new();
        let mut rest = expression;
        while let Some(start) = rest.find(|c: char| c.is_ascii_alphabetic() || c == '_') {
            let (before, from_name) = rest.split_at(start);
            let (name, after) = from_name.split_at(name_length(from_name));
            rest = after;
            plain.push_str(before);
            let values = self.possible_values(name);
            let mut known = None;
            for value in values.iter().filter(|_| !active.iter().any(|outer| outer == name)).collect::<Vec<_>>() {
                if let Value::Text(text) = value {
                    active.push(name.to_owned());
                    known = Some(self.nested(|machine| machine.with_values(text, active))?);
                    active.pop();
                }
            }
            match known.filter(|text| values.len() == 1 && text.len() <= MAX_EVALUATED_BYTES) {
                Some(text) => plain.extend(["(", &text, ")"]),
                None => plain.push('?'),
            }
            let (before, after) = (before.trim_end(), after.trim_start());
            let is_assigned = ASSIGNING.iter().any(|operator| after.starts_with(operator))
                || (after.starts_with('=') && !after.starts_with("=="))
                || before.ends_with("++")
                || before.ends_with("--");
            if is_assigned {
                self.assign(name, Value::text(NUMBER))?;
                plain.push('?');
            }
        }
        Ok(plain + rest)
    }

    /// bash expands a subscript when it evaluates it, so `a[$(command)]` runs even from quotes.
    pub fn subscripts(&mut self, text: &str) -> Result<(), Limit> {
        match text.split_once('[') {
            Some((_, subscript)) if subscript.contains("$(") || subscript.contains('`') => {
                self.expand_again(subscript).map(drop)
            }
            _ => Ok(()),
        }
    }
}

fn operator(rest: &mut &str, choices: &[char]) -> Option<char> {
    let mut chars = rest.trim_start().chars();
    let found = chars.next().filter(|c| choices.contains(c))?;
    *rest = chars.as_str();
    Some(found)
}

fn sum(rest: &mut &str) -> Option<i64> {
    let mut value = product(rest)?;
    while let Some(sign) = operator(rest, &['+', '-']) {
        let term = product(rest)?;
        value = if sign == '+' { value.checked_add(term) } else { value.checked_sub(term) }?;
    }
    Some(value)
}

fn product(rest: &mut &str) -> Option<i64> {
    let mut value = factor(rest)?;
    while let Some(sign) = operator(rest, &['*', '/', '%']) {
        let other = factor(rest)?;
        value = match sign {
            '*' => value.checked_mul(other),
            '/' => value.checked_div(other),
            _ => value.checked_rem(other),
        }?;
    }
    Some(value)
}

fn factor(rest: &mut &str) -> Option<i64> {
    match operator(rest, &['(', '-', '+']) {
        Some('(') => sum(rest).filter(|_| operator(rest, &[')']).is_some()),
        Some('-') => factor(rest)?.checked_neg(),
        Some(_) => factor(rest),
        None => {
            let text = rest.trim_start();
            let (digits, after) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
            *rest = after;
            i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok()
        }
    }
}
