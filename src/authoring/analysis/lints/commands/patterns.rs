//! A test on one field as a regex, for the field in which its text really is.

use crate::compiler::ir::{Literal, Regex, Test};
use crate::compiler::meant::Part;
use crate::model::symbolic::is_wildcard;

/// In `cmd`, the rest of a flag's value, which may hold blanks.
const UP_TO_A_FLAG: &str = r"(\S| [^-])*";

/// As a policy writes it.
pub(in crate::authoring::analysis::lints) fn as_regex(test: &Test) -> Option<String> {
    if let Test::Matches(regex) = test { Some(regex.to_string()) } else { Some(regex(&pattern(test)?)) }
}

/// `cmd` has the flag, in one of these spellings, with a value that fits.
pub(in crate::authoring::analysis::lints) fn value_in_cmd(spellings: &[&str], test: &Test) -> Option<Part> {
    let names = alternatives(spellings.iter().map(|name| escaped(name)).collect())?;
    let found = regex(&format!(" {names}[= ]?{}", from_the_start(test, UP_TO_A_FLAG, "( |$)")?));
    (!found.is_empty()).then(|| Part { field: "cmd".into(), operator: "matches", values: vec![found] })
}

/// An operand is `name=value`, with a value that fits.
pub(in crate::authoring::analysis::lints) fn assignment(name: &str, test: &Test) -> Option<Part> {
    let found = regex(&format!("^{}={}", escaped(name), from_the_start(test, ".*", "$")?));
    (!found.is_empty()).then(|| Part { field: "operands".into(), operator: "has", values: vec![found] })
}

/// For a text that follows other text, with `gap` where its start is open and `end` where its end is not.
fn from_the_start(test: &Test, gap: &str, end: &str) -> Option<String> {
    let whole = pattern(test)?;
    let (body, end) = match whole.strip_suffix('$').filter(|body| !body.ends_with('\\')) {
        Some(body) => (body, end),
        None => (whole.as_str(), ""),
    };
    Some(body.strip_prefix('^').map_or_else(|| format!("{gap}{body}{end}"), |body| format!("{body}{end}")))
}

fn pattern(test: &Test) -> Option<String> {
    let any_of = |texts: &[String]| alternatives(texts.iter().map(|text| escaped(text)).collect());
    Some(match test {
        Test::OneOf(values) => {
            let text = |it: &Literal| if let Literal::String(text) = it { Some(text.clone()) } else { None };
            format!("^{}$", any_of(&values.iter().map(text).collect::<Option<Vec<_>>>()?)?)
        }
        Test::StartsWith(texts) => format!("^{}", any_of(texts)?),
        Test::EndsWith(texts) => format!("{}$", any_of(texts)?),
        Test::Contains(texts) => any_of(texts)?,
        Test::Like(globs) => {
            let [glob] = globs.as_slice() else { return None };
            let pieces: Vec<_> = glob.encoded().split(is_wildcard).map(escaped).collect();
            let whole = format!("^{}$", pieces.join(".*")).replace("^.*", "").replace(".*$", "");
            (!glob.shown().contains(['?', '['])).then_some(whole)?
        }
        Test::Matches(regex) => {
            let written = regex.to_string();
            let (body, flags) = written.strip_prefix('/')?.rsplit_once('/')?;
            let body = body.replace(r"\/", "/");
            // An anchor can be moved only if it belongs to the whole.
            match (body.contains(['^', '$']), body.contains('|'), flags) {
                (true, true, _) | (true, _, "i") => return None,
                (_, false, "") => body,
                _ => format!("(?{flags}:{body})"),
            }
        }
        _ => return None,
    })
}

fn alternatives(patterns: Vec<String>) -> Option<String> {
    if patterns.len() > 1 { Some(format!("({})", patterns.join("|"))) } else { patterns.into_iter().next() }
}

pub(in crate::authoring::analysis::lints) fn escaped(text: &str) -> String {
    regex_syntax::escape(&text.replace(char::is_control, " ")).replace(r"\-", "-")
}

/// As a policy writes it. Empty if it is too large.
pub(in crate::authoring::analysis::lints) fn regex(pattern: &str) -> String {
    Regex::new(if pattern.is_empty() { "." } else { pattern }, false).map(|it| it.to_string()).unwrap_or_default()
}
