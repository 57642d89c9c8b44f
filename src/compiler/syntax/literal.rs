//! What the text of a literal stands for.

use std::str::CharIndices;

use jiff::civil::Date;

use super::ast::ExprKind;
use crate::compiler::diag::{Diagnostic, Help, Span, code};
use crate::model::{Day, TimeOfDay};
use crate::text::quote::json_string;
use crate::text::suggest::quoted;

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// Sums of durations stay far inside the range of a timestamp.
const MAX_DURATION_DAYS: u64 = 36_500;
const HOW_TO_WRITE_A_TIME: &str = "write hours and minutes on a 24-hour clock, from 00:00 to 23:59";

fn bad(message: String, span: Span, help: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(code::BAD_LITERAL, message).at(span).help(help))
}

/// What stands between a string's quotes, of whatever kind.
pub(super) fn unquoted(literal: &str) -> &str {
    let mut chars = literal.chars();
    chars.next();
    chars.next_back();
    chars.as_str()
}

pub(super) fn string(literal: &str, span: Span) -> Parsed<String> {
    let inner = unquoted(literal);
    if !literal.starts_with('"') {
        let kind = if literal.starts_with('\'') { "single" } else { "curly" };
        let error = Diagnostic::error(code::WRONG_CHARACTER, format!("a string cannot stand in {kind} quotes"));
        let repaired = json_string(inner);
        let help = Help::from(format!("write straight double quotes: {}", quoted(&repaired)))
            .replacing(span, repaired)
            .sure_if(!inner.contains('\\'));
        return Err(Box::new(error.at(span).help(help)));
    }
    let mut text = String::with_capacity(inner.len());
    let mut chars = inner.char_indices();
    while let Some((at, c)) = chars.next() {
        let Some(c) = (if c == '\\' { escape(&mut chars) } else { Some(c) }) else {
            let written = inner.get(at..chars.offset()).unwrap_or_default();
            let help = "strings use JSON's escapes; write `\\\\` for a backslash";
            return Err(bad(format!("{} is no escape", quoted(written)), span.part(at + 1..chars.offset() + 1), help));
        };
        text.push(c);
    }
    Ok(text)
}

fn escape(chars: &mut CharIndices<'_>) -> Option<char> {
    let unit =
        |chars: &mut CharIndices<'_>| (0..4).try_fold(0, |sum, _| Some(sum * 16 + chars.next()?.1.to_digit(16)?));
    Some(match chars.next()?.1 {
        c @ ('"' | '\\' | '/') => c,
        'b' => '\u{8}',
        'f' => '\u{C}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'u' => match unit(chars)? {
            high @ 0xD800..=0xDBFF if chars.as_str().starts_with("\\u") => {
                chars.nth(1);
                char::decode_utf16([high as u16, unit(chars)? as u16]).next()?.ok()?
            }
            other => char::from_u32(other)?,
        },
        _ => return None,
    })
}

pub(super) fn number(literal: &str, span: Span) -> Parsed<serde_json::Number> {
    if !literal.parse().is_ok_and(f64::is_finite) {
        return Err(bad(format!("{} is too large", quoted(literal)), span, "a number must be below 1e308"));
    }
    let help = "remove the leading zero, or put it in quotes if it is text";
    literal.parse().map_err(|_| bad(format!("{} is no number", quoted(literal)), span, help))
}

pub(super) fn date(literal: &str, span: Span) -> Parsed<Day> {
    let help = "write a day of the calendar as YEAR-MONTH-DAY, such as 2027-03-01";
    literal.parse::<Date>().map(Day::from).map_err(|_| bad(format!("{} is no date", quoted(literal)), span, help))
}

pub(super) fn time(literal: &str, span: Span) -> Parsed<TimeOfDay> {
    let help = match literal {
        "24:00" => "the day's last minute is 23:59, and midnight is 00:00",
        _ => HOW_TO_WRITE_A_TIME,
    };
    TimeOfDay::parse(literal).ok_or_else(|| bad(format!("{} is no time", quoted(literal)), span, help))
}

/// Seconds.
pub(super) fn duration(literal: &str, span: Span) -> Parsed<u64> {
    let (digits, unit) = literal.split_at(literal.bytes().take_while(u8::is_ascii_digit).count());
    let seconds: u64 = match unit {
        "s" => 1,
        "m" => 60,
        "h" => 60 * 60,
        "d" => 24 * 60 * 60,
        "am" | "pm" | "AM" | "PM" => {
            return Err(bad(format!("{} is no time", quoted(literal)), span, HOW_TO_WRITE_A_TIME));
        }
        _ => {
            let help =
                "write a whole number and one of `s`, `m`, `h` or `d`, such as `90m`; text goes in double quotes";
            return Err(bad(format!("{} is no duration", quoted(literal)), span, help));
        }
    };
    let total = digits.parse().ok().and_then(|count| seconds.checked_mul(count));
    total.filter(|&total| total <= MAX_DURATION_DAYS * 24 * 60 * 60).ok_or_else(|| {
        bad(format!("{} is too long", quoted(literal)), span, &format!("the longest duration is {MAX_DURATION_DAYS}d"))
    })
}

/// The pattern stays as written, since the regex syntax reads `\/` as a slash.
pub(super) fn regex(literal: &str, span: Span) -> Parsed<ExprKind> {
    let (pattern, flags) = literal.get(1..).and_then(|rest| rest.rsplit_once('/')).unwrap_or_default();
    if matches!(flags, "" | "i") {
        return Ok(ExprKind::Regex { pattern: pattern.to_owned(), ignore_case: flags == "i" });
    }
    let help = if flags.chars().all(|flag| "gimsxu".contains(flag)) {
        "the only flag is `i`; set others inside the regex, as in `/(?s)a.b/`"
    } else {
        "write `\\/` for a slash inside a regex; a path goes in double quotes"
    };
    let error = Diagnostic::error(code::BAD_REGEX, format!("{} is no regex flag", quoted(flags)));
    Err(Box::new(error.at(span.part(literal.len() - flags.len()..literal.len())).help(help)))
}
