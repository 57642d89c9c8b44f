//! The comparisons that hold for a command which an author has plainly meant.
//!
//! The words go through the program table as a call's would, so a hint never names a value that the fields cannot
//! have. `npm run deploy` gives `subcommand == "run" and operands has "deploy"`.

use super::id::IndexMap;
use crate::actions::programs::catalog;
use crate::model::{Command, SymbolicText};
use crate::text::quote::json_string;

/// Stands for a word that no program has a meaning for.
pub(crate) const ANY_WORD: &str = "zq";

/// A field, an operator, and values as a policy writes them, of which one must fit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Part {
    pub field: String,
    pub operator: &'static str,
    pub values: Vec<String>,
}

impl Part {
    pub fn new(field: impl Into<String>, operator: &'static str, value: &str) -> Self {
        Self { field: field.into(), operator, values: vec![json_string(value)] }
    }

    /// A subcommand with all that are below it.
    pub fn group(words: &str) -> Self {
        Self {
            field: "subcommand".into(),
            operator: "like",
            values: vec![json_string(words), json_string(&format!("{words} *"))],
        }
    }

    pub fn flag_value(flag: &str, value: &str) -> Self {
        Self::new(format!("flag[{}]", json_string(flag)), "==", value)
    }

    fn text(&self) -> String {
        let Self { field, operator, values } = self;
        match values.as_slice() {
            [value] => format!("{field} {operator} {value}"),
            _ => format!("{field} {} [{}]", if *operator == "==" { "in" } else { operator }, values.join(", ")),
        }
    }
}

/// The operands that people's rules see.
pub(crate) fn operands(command: &Command) -> &[SymbolicText] {
    command.first_reading.as_ref().map_or(&command.operands, |first| &first.operands)
}

/// Each text that `subcommand` equals in people's rules.
pub(crate) fn subcommands(command: &Command) -> impl Iterator<Item = &str> {
    let first = command.first_reading.iter().flat_map(|first| &first.subcommand);
    command.subcommand.iter().chain(first).filter_map(|it| it.known())
}

/// Whether a further word makes these words another subcommand, as after `aws iam`.
pub(crate) fn is_group(program: &str, subcommand: &str) -> bool {
    let words: Vec<_> = subcommand.split(' ').chain([ANY_WORD]).collect();
    let (own, longer) =
        (catalog::read(program, words.split_last().map_or(&[], |it| it.1)), catalog::read(program, &words));
    own.subcommand != longer.subcommand && subcommands(&longer).all(|it| it != subcommand)
}

/// What `words` add to the program and the words `before` them.
pub(crate) fn parts(program: &str, before: &[&str], words: &[&str]) -> Vec<Part> {
    let (known, command) = (catalog::read(program, before), catalog::read(program, &[before, words].concat()));
    let subcommand = command.subcommand.as_deref().filter(|_| command.subcommand != known.subcommand);
    let subcommand = subcommand.map(|it| it.shown().into_owned());
    let mut parts = Vec::new();
    parts.extend(subcommand.as_deref().map(|it| match is_group(program, it) && operands(&command).is_empty() {
        true => Part::group(it),
        false => Part::new("subcommand", "==", it),
    }));
    let mut named: Vec<_> = subcommand.iter().flat_map(|it| it.split(' ')).map(str::to_owned).collect();
    for flag in command.flags.iter().skip(known.flags.len()) {
        let (name, value) = (flag.name.shown(), flag.value.as_deref().map(|it| it.shown().into_owned()));
        parts.push(value.as_deref().map_or_else(|| Part::new("flags", "has", &name), |it| Part::flag_value(&name, it)));
        named.extend(value);
    }
    let added = operands(&command).iter().skip(operands(&known).len()).map(|it| it.shown());
    parts.extend(added.filter(|it| !named.iter().any(|name| name == it)).map(|it| Part::new("operands", "has", &it)));
    parts
}

/// A condition that holds if all parts of one of the choices do.
#[derive(Debug, Default)]
pub(crate) struct Choices(Vec<Vec<Part>>);

impl FromIterator<Vec<Part>> for Choices {
    /// Those that differ only in their last value share a list.
    fn from_iter<I: IntoIterator<Item = Vec<Part>>>(choices: I) -> Self {
        let choices: Vec<_> = choices.into_iter().collect();
        let has_group = choices.iter().any(|parts| matches!(&parts[..], [only] if only.operator == "like"));
        let mut merged = IndexMap::<_, (Vec<Part>, Part)>::default();
        for mut parts in choices {
            let Some(mut last) = parts.pop() else { continue };
            let is_plain = !last.values.iter().any(|value| value.contains(['*', '?', '[', '{', '\\']));
            if has_group && parts.is_empty() && last.field == "subcommand" && last.operator == "==" && is_plain {
                last.operator = "like";
            }
            let key = (parts.iter().map(Part::text).collect::<Vec<_>>(), last.field.clone(), last.operator);
            let values = std::mem::take(&mut last.values);
            let (_, shared) = merged.entry(key).or_insert((parts, last));
            for value in values {
                if !shared.values.contains(&value) {
                    shared.values.push(value);
                }
            }
        }
        Self(merged.into_values().map(|(parts, last)| [parts, vec![last]].concat()).collect())
    }
}

impl Choices {
    /// Without brackets around it.
    pub fn text(&self) -> String {
        let all = |parts: &Vec<Part>| parts.iter().map(Part::text).collect::<Vec<_>>().join(" and ");
        self.0.iter().map(all).collect::<Vec<_>>().join(" or ")
    }

    /// For the place of one comparison, which `is_bound` if it follows `not` or `surely`.
    pub fn in_place(&self, is_bound: bool) -> String {
        match self.0.as_slice() {
            [parts] if parts.len() == 1 || !is_bound => self.text(),
            _ => format!("({})", self.text()),
        }
    }
}
