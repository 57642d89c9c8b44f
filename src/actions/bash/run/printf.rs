//! The text that `echo` and `printf` make of their words.

use crate::actions::bash::escapes::{Dialect, decode};
use crate::actions::bash::limits::{Budget, Limit};
use crate::actions::bash::state::NUMBER;
use crate::actions::encoded::{self, UNKNOWN, UNKNOWN_TEXT};
use crate::actions::programs::Arg;
use crate::model::SymbolicText;
use crate::text::quote::backslashed;

pub(super) fn echo(words: &[Arg]) -> String {
    let is_option = |word: &&Arg| {
        word.text
            .strip_prefix('-')
            .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|c| "neE".contains(c)))
    };
    let options: Vec<&str> = words.iter().take_while(is_option).map(|word| word.text.encoded()).collect();
    let mut text = words.iter().skip(options.len()).map(|word| word.text.encoded()).collect::<Vec<_>>().join(" ");
    let options = options.concat();
    if !options.contains('n') {
        text.push('\n');
    }
    if options.rfind('e') > options.rfind('E') { decode(&text, Dialect::Echo).text } else { text }
}

/// The format is used again until the values are spent.
pub(super) fn printf(operands: &[SymbolicText], budget: &mut Budget) -> Result<String, Limit> {
    let Some((format, values)) = operands.split_first() else { return Ok(String::new()) };
    let mut values = values.iter().map(|value| value.encoded());
    let mut text = String::new();
    loop {
        budget.spend(format.len())?;
        let unspent = values.len();
        let mut rest = format.encoded();
        while let Some((plain, directive)) = rest.split_once('%') {
            text += &decode(plain, Dialect::Format).text;
            let (options, after) =
                directive.split_at(directive.bytes().take_while(|byte| b"-+ #0123456789.*".contains(byte)).count());
            let mut chars = after.chars();
            let conversion = chars.next();
            rest = chars.as_str();
            if conversion == Some('%') {
                text.push('%');
                continue;
            }
            let value = values.next().unwrap_or_default();
            match conversion {
                Some('d' | 'i') if options.is_empty() && value.parse::<i64>().is_ok_and(|n| n.to_string() == value) => {
                    text += value
                }
                Some('d' | 'i' | 'u') if options.starts_with('0') || options.is_empty() => text += NUMBER,
                _ if !options.is_empty() => text.push(UNKNOWN),
                Some('s') => text += value,
                Some('c') if !encoded::has_wildcard(value) => text.extend(value.chars().next()),
                Some('q') => text += &backslashed(value),
                Some('b') => {
                    let decoded = decode(value, Dialect::Echo);
                    text += &decoded.text;
                    if decoded.stopped {
                        return Ok(text);
                    }
                }
                _ => text += UNKNOWN_TEXT,
            }
        }
        text += &decode(rest, Dialect::Format).text;
        if values.len() == 0 || values.len() == unspent {
            return Ok(text);
        }
    }
}
