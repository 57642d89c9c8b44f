//! The text that `echo` and `printf` make of their words.

use crate::actions::bash::escapes::{Dialect, decode};
use crate::actions::bash::limits::{Budget, Limit};
use crate::actions::bash::state::NUMBER;
use crate::actions::programs::Arg;
use crate::model::SymbolicText;
use crate::model::symbolic::UNKNOWN;
use crate::text::quote::backslashed;

pub(super) fn echo(words: &[Arg]) -> SymbolicText {
    let is_option = |word: &&Arg| {
        word.text
            .strip_prefix('-')
            .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|c| "neE".contains(c)))
    };
    let (options, words) = words.split_at(words.iter().take_while(is_option).count());
    let options: SymbolicText = options.iter().map(|word| &word.text).collect();
    let mut text = SymbolicText::join(words.iter().map(|word| &word.text), " ");
    if !options.contains('n') {
        text.push('\n');
    }
    if options.rfind('e') > options.rfind('E') { decode(&text, Dialect::Echo).text } else { text }
}

/// The format is used again until the values are spent.
pub(super) fn printf(operands: &[SymbolicText], budget: &mut Budget) -> Result<SymbolicText, Limit> {
    let Some((format, values)) = operands.split_first() else { return Ok(SymbolicText::new()) };
    let mut values = values.iter().map(SymbolicText::as_symbolic);
    let mut text = SymbolicText::new();
    loop {
        budget.spend(format.len())?;
        let unspent = values.len();
        let mut rest = format.as_symbolic();
        while let Some((plain, directive)) = rest.split_once('%') {
            text.push(decode(plain, Dialect::Format).text);
            let (options, after) = directive.split_while(|c| "-+ #0123456789.*".contains(c));
            let conversion = after.chars().next();
            rest = after.split_first_char().map_or(after, |(_, rest)| rest);
            if conversion == Some('%') {
                text.push('%');
                continue;
            }
            let value = values.next().unwrap_or_default();
            match conversion {
                Some('d' | 'i')
                    if options.is_empty()
                        && value.parse::<i64>().is_some_and(|n| value.known() == Some(&n.to_string())) =>
                {
                    text.push(value)
                }
                Some('d' | 'i' | 'u') if options.starts_with('0') || options.is_empty() => text.push(NUMBER),
                _ if !options.is_empty() => text.push(UNKNOWN),
                Some('s') => text.push(value),
                Some('c') if !value.has_wildcard() => text.extend(value.chars().next()),
                Some('q') => text.push(value.quoted(backslashed)),
                Some('b') => {
                    let decoded = decode(value, Dialect::Echo);
                    text.push(decoded.text);
                    if decoded.stopped {
                        return Ok(text);
                    }
                }
                _ => text.push(UNKNOWN),
            }
        }
        text.push(decode(rest, Dialect::Format).text);
        if values.len() == 0 || values.len() == unspent {
            return Ok(text);
        }
    }
}
