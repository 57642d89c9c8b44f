//! Functions from texts to a text, a list or a truth value.

use super::{first, paths};
use crate::actions::scripts::run::names::{self, is_listed_name};
use crate::actions::scripts::run::operators::any_holds;
use crate::actions::scripts::run::value::{List, Source, Value, combinations};
use crate::actions::scripts::run::{Flow, Interpreter};
use crate::model::symbolic::{ANY_NAME, UNKNOWN, UNKNOWN_TEXT, symbolic};
use crate::model::{SymbolicStr, SymbolicText};
use crate::text::quote::single_quoted;

pub(super) enum Folded {
    Text(SymbolicText),
    Texts(Vec<SymbolicText>),
    /// Any number of each.
    Many(Vec<SymbolicText>),
    Other(Value),
}

impl From<&SymbolicStr> for Folded {
    fn from(text: &SymbolicStr) -> Self {
        Self::Text(text.to_owned())
    }
}

const UNKNOWN_RESULT: Folded = Folded::Other(Value::UNKNOWN);

impl Interpreter<'_> {
    /// Applies the function to each combination of the arguments' texts.
    pub(super) fn fold(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        if let ("starts" | "ends", [text, starts]) = (name, first(arguments))
            && let [Value::List(list)] = self.heap.contents(starts).as_slice()
        {
            let tests =
                list.items.iter().chain(&list.rest).map(|start| self.builtin(name, &[text.clone(), start.clone()]));
            return Ok(Some(any_holds(tests.collect::<Flow<Vec<_>>>()?)));
        }
        let has_regex = matches!(arguments.get(1), Some(Value::Library(own)) if own.section.name == "RegExp");
        let texts = |value: &Value| Some(value.texts()).filter(|texts| !texts.is_empty());
        let options: Vec<Vec<_>> = first::<4>(arguments)
            .map(|value| texts(value).map_or(vec![None], |texts| texts.into_iter().map(Some).collect()))
            .into();
        let (source, mut results) = (self.kept_source(name, arguments), Vec::new());
        for picked in combinations(&options, &Some(UNKNOWN_TEXT.to_owned())) {
            let [text, b, c, d] = std::array::from_fn(|at| picked.get(at).and_then(Option::as_deref));
            let text = text.unwrap_or(UNKNOWN_TEXT);
            // A replacement can multiply the length.
            self.process.spend(text.len().saturating_mul(1 + c.map_or(0, SymbolicStr::len) / 4))?;
            let by_regex =
                b.filter(|_| has_regex).map(|regex| with_regex(name, text, regex, c).unwrap_or(UNKNOWN_RESULT));
            let Some(folded) = by_regex.or_else(|| fold(name, text, [b, c, d])).or_else(|| paths::fold(name, text, b))
            else {
                return Ok(None);
            };
            let value = |text: &SymbolicText| Value::sourced(text, source.clone());
            results.push(match folded {
                Folded::Text(text) => value(&text),
                Folded::Texts(texts) => {
                    let mut list = List::default();
                    texts.iter().for_each(|text| list.push(value(text)));
                    self.heap.list(list)
                }
                Folded::Many(texts) => self.heap.list(List::many(Value::any(texts.iter().take(64).map(value)))),
                Folded::Other(Value::Unknown(_)) => Value::Unknown(Source::of_any(arguments)),
                Folded::Other(other) => other,
            });
        }
        Ok(Some(Value::any(results)))
    }

    /// The text of a file is still that once it is decoded.
    fn kept_source(&self, name: &str, arguments: &[Value]) -> Source {
        match (name, arguments.first()) {
            ("text", Some(Value::Unknown(source))) => source.clone(),
            _ => Source::of_any(arguments),
        }
    }
}

fn fold(name: &str, text: &SymbolicStr, [b, c, d]: [Option<&SymbolicStr>; 3]) -> Option<Folded> {
    let other = b.unwrap_or(UNKNOWN_TEXT);
    let is_stripped = |c: char| b.map_or(c.is_whitespace(), |set| set.contains(c) && set.is_known());
    let with_case = |change: fn(&str) -> String| Folded::Text(text.quoted(change));
    Some(match name {
        "text" => text.into(),
        "strip" => text.trim_start_matches(is_stripped).trim_end_matches(is_stripped).into(),
        "strip-start" => text.trim_start_matches(is_stripped).into(),
        "strip-end" => text.trim_end_matches(is_stripped).into(),
        "remove-start" => text.strip_prefix(other).unwrap_or(text).into(),
        "remove-end" => text.strip_suffix(other).unwrap_or(text).into(),
        "lower" => with_case(str::to_lowercase),
        "upper" => with_case(str::to_uppercase),
        "kebab" => Folded::Text(text.replace('_', '-')),
        "dedent" => Folded::Text(dedented(text)),
        "shell-quote" => Folded::Text(text.quoted(single_quoted)),
        "number" => Folded::Other(text.parse().map_or(Value::UNKNOWN, Value::Number)),
        "replace" | "replace-first" if other.has_wildcard() || other.is_empty() || d.is_some() => UNKNOWN_RESULT,
        "replace" => Folded::Text(text.replace(other, c.unwrap_or(UNKNOWN_TEXT))),
        "replace-first" => match text.split_once(other) {
            Some((before, after)) => Folded::Text(symbolic![before, c.unwrap_or(UNKNOWN_TEXT), after]),
            None => text.into(),
        },
        "split" => split(text, b, c),
        "split-last" if text.is_known() && other.is_known() && c.is_some_and(|count| count == "1") => Folded::Texts(
            text.rsplit_once(other).map_or(vec![text.to_owned()], |(a, b)| vec![a.to_owned(), b.to_owned()]),
        ),
        "split-last" if c.is_none() => split(text, b, c),
        "partition" if text.is_known() && other.is_known() => Folded::Texts(match text.split_once(other) {
            Some((before, after)) => vec![before.to_owned(), other.to_owned(), after.to_owned()],
            None => vec![text.to_owned(), SymbolicText::new(), SymbolicText::new()],
        }),
        "partition" | "split-last" => UNKNOWN_RESULT,
        "lines" => pieces(text, text.lines().map(SymbolicStr::to_owned).collect()),
        "shell-split" => Folded::Texts(shell_words(text)),
        "starts" | "ends" | "contains" => Folded::Other(test(name, text, other)),
        "fits" if is_listed_name(text) => {
            Folded::Other(names::fits(vec![paths::glob(other.after_last('/'), ANY_NAME)]))
        }
        "name-test" if is_listed_name(text) => Folded::Other(names::fits(vec![UNKNOWN_TEXT.to_owned()])),
        "fits" | "name-test" => UNKNOWN_RESULT,
        _ => return None,
    })
}

/// `regex` is as JavaScript writes it. Only blanks and plain text are understood, since compiling one costs too much.
fn with_regex(name: &str, text: &SymbolicStr, regex: &SymbolicStr, new: Option<&SymbolicStr>) -> Option<Folded> {
    let (pattern, flags) = regex.known()?.strip_prefix('/')?.rsplit_once('/')?;
    if name == "split" && matches!(pattern, r"\s+" | " +") {
        return Some(split(text, None, None));
    }
    let (at_start, pattern) = pattern.strip_prefix('^').map_or((false, pattern), |rest| (true, rest));
    let (at_end, pattern) = pattern.strip_suffix('$').map_or((false, pattern), |rest| (true, rest));
    let (mut old, mut chars) = (String::new(), pattern.chars());
    while let Some(c) = chars.next() {
        old.push(match c {
            '\\' => chars.next().filter(char::is_ascii_punctuation)?,
            _ => Some(c).filter(|c| !".*+?|()[]{}^$".contains(*c))?,
        });
    }
    let (old, is_plain) =
        (&*SymbolicStr::literal(&old), !old.is_empty() && matches!(flags, "" | "g") && text.is_known());
    let new = new.filter(|new| !new.contains('$'));
    match (name, at_start, at_end) {
        _ if !is_plain => None,
        ("split", false, false) => Some(split(text, Some(old), None)),
        ("replace" | "replace-first", false, false) => {
            fold(if flags == "g" { "replace" } else { name }, text, [Some(old), Some(new?), None])
        }
        ("replace" | "replace-first", true, false) => Some(
            text.strip_prefix(old)
                .map_or(text.into(), |rest| Folded::Text(symbolic![new.unwrap_or(UNKNOWN_TEXT), rest])),
        ),
        ("replace" | "replace-first", false, true) => Some(
            text.strip_suffix(old)
                .map_or(text.into(), |rest| Folded::Text(symbolic![rest, new.unwrap_or(UNKNOWN_TEXT)])),
        ),
        _ => None,
    }
}

fn test(name: &str, text: &SymbolicStr, part: &SymbolicStr) -> Value {
    let holds = match name {
        "starts" => text.starts_with(part),
        "ends" => text.ends_with(part),
        _ => text.contains(part),
    };
    let glob = match name {
        _ if part.has_wildcard() || part.contains('/') => UNKNOWN_TEXT.to_owned(),
        "starts" => symbolic![part, ANY_NAME],
        "ends" => symbolic![ANY_NAME, part],
        _ => symbolic![ANY_NAME, part, ANY_NAME],
    };
    if part.is_known() && (holds || text.is_known()) {
        Value::Bool(holds)
    } else if is_listed_name(text) {
        names::fits(vec![glob])
    } else {
        Value::UNKNOWN
    }
}

fn split(text: &SymbolicStr, separator: Option<&SymbolicStr>, limit: Option<&SymbolicStr>) -> Folded {
    let parts: Vec<_> = match (separator, limit.map(SymbolicStr::parse::<i64>)) {
        (None, None) => text.split_whitespace().collect(),
        (Some(separator), _) if separator.is_empty() || separator.has_wildcard() => return UNKNOWN_RESULT,
        (Some(separator), None) => text.split_by(separator).collect(),
        (Some(separator), Some(Some(1))) => text.split_once(separator).map_or(vec![text], |(a, b)| vec![a, b]),
        _ => return UNKNOWN_RESULT,
    };
    pieces(text, parts.into_iter().map(SymbolicStr::to_owned).collect())
}

/// Text that starts with a wildcard, or that a program listed, may have any number of parts.
fn pieces(text: &SymbolicStr, parts: Vec<SymbolicText>) -> Folded {
    let is_open =
        text.starts_with(UNKNOWN) || (text.has_wildcard() && parts.iter().all(|it| it.is_empty() || it.has_wildcard()));
    if is_open { Folded::Many(parts) } else { Folded::Texts(parts) }
}

/// Splits at blanks and removes quotes, but expands nothing.
fn shell_words(text: &SymbolicStr) -> Vec<SymbolicText> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<SymbolicText>, None);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c, quote) {
            (c, None) if c.is_whitespace() => words.extend(word.take()),
            ('\'' | '"', None) => {
                word.get_or_insert_default();
                quote = Some(c);
            }
            (c, Some(open)) if c == open => quote = None,
            ('\\', None | Some('"')) => word.get_or_insert_default().extend(chars.next()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

fn dedented(text: &SymbolicStr) -> SymbolicText {
    let blanks = |line: &SymbolicStr| line.split_while(|c| matches!(c, ' ' | '\t')).0.len();
    let least = text.lines().filter(|line| !line.trim_end().is_empty()).map(blanks).min().unwrap_or(0);
    text.split_inclusive(|c| c == '\n').map(|line| line.split_at(least.min(blanks(line))).1).collect()
}
