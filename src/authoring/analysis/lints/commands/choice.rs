//! The values of a comparison one by one, and whether a command of known words fits them.

use crate::authoring::analysis::lints::sites::Site;
use crate::authoring::analysis::lints::{Linter, by_fields};
use crate::compiler::diag::Span;
use crate::compiler::ir::{Element, Literal, Regex, Test};
use crate::compiler::meant::{self, ANY_WORD};
use crate::model::glob::{self, Reading};
use crate::model::symbolic::is_wildcard;
use crate::model::{Command, Field, FieldName, Key, SymbolicStr};

/// A longer value is no command's words.
const MAX_VALUE_BYTES: usize = 200;

#[derive(Debug, Clone)]
pub(in crate::authoring::analysis::lints) struct Choice {
    /// The comparison's test, with only this value.
    pub test: Test,
    pub span: Span,
    /// The plainest texts that fit. Empty for a regex that cannot be spelt out.
    pub texts: Vec<String>,
    /// Nothing but its one text fits.
    pub is_exact: bool,
}

/// For `flag["--name"]` the one choice is the name. Empty if the values cannot be told apart.
pub(in crate::authoring::analysis::lints) fn choices(linter: &Linter<'_>, site: &Site<'_>) -> Vec<Choice> {
    let comparison = site.comparison;
    if let (FieldName::Flag, Some(&test)) = (site.field.root, site.tests.first()) {
        let name = site.field.key();
        let written = linter.locator.text(comparison.field);
        let span = written.find('"').zip(written.rfind('"')).map(|(start, end)| comparison.field.part(start..end + 1));
        let texts = (name.len() <= MAX_VALUE_BYTES).then(|| name.to_owned()).into_iter().collect();
        let test = if comparison.values.is_empty() { Test::Holds } else { test.clone() };
        return vec![Choice { test, span: span.unwrap_or(comparison.field), texts, is_exact: true }];
    }
    let each = site.tests.iter().filter(|_| !comparison.values.is_empty()).flat_map(|test| split(test));
    let each: Vec<_> = each.collect();
    // Braces make several globs of one string.
    let spans = comparison.values.iter().copied().filter(|_| each.len() == comparison.values.len());
    let spans: Vec<_> = spans.chain(comparison.right.into_iter().cycle()).take(each.len()).collect();
    let choice = |((test, mut texts, is_exact), span): ((Test, Vec<String>, bool), Span)| {
        texts.retain(|text| !text.trim().is_empty() && text.len() <= MAX_VALUE_BYTES);
        Choice { test, span, texts, is_exact }
    };
    each.into_iter().zip(spans).map(choice).collect()
}

fn split(test: &Test) -> Vec<(Test, Vec<String>, bool)> {
    let of_literal = |it: &Literal| if let Literal::String(text) = it { vec![text.clone()] } else { Vec::new() };
    let searches = |texts: &[String], test: fn(Vec<String>) -> Test| {
        texts.iter().map(|text| (test(vec![text.clone()]), vec![text.clone()], false)).collect()
    };
    match test {
        Test::OneOf(values) => values.iter().map(|it| (Test::OneOf(vec![it.clone()]), of_literal(it), true)).collect(),
        Test::Has(elements) | Test::Only(elements) => {
            let each = elements.iter().map(|element| match element {
                Element::Equal(value) => (Test::Has(vec![element.clone()]), of_literal(value), true),
                Element::Matches(regex) => (Test::Has(vec![element.clone()]), by_fields::texts(regex), false),
            });
            each.collect()
        }
        Test::Like(globs) => {
            let text = |glob: &SymbolicStr| glob.encoded().replace(is_wildcard, ANY_WORD);
            globs.iter().map(|it| (Test::Like(vec![it.clone()]), vec![text(it)], it.is_known())).collect()
        }
        Test::Matches(regex) => vec![(test.clone(), by_fields::texts(regex), false)],
        Test::Contains(texts) => searches(texts, Test::Contains),
        Test::StartsWith(texts) => searches(texts, Test::StartsWith),
        Test::EndsWith(texts) => searches(texts, Test::EndsWith),
        _ => Vec::new(),
    }
}

impl Choice {
    /// Its text, if nothing else fits.
    pub fn exact(&self) -> Option<&str> {
        self.texts.first().filter(|_| self.is_exact).map(String::as_str)
    }

    /// Its texts, without an open end.
    pub fn starts(&self) -> Vec<&str> {
        self.texts.iter().map(|text| text.trim_end_matches(ANY_WORD)).collect()
    }

    /// For `flag["--name"]`, whether the flag is there, with a value if one is asked for.
    pub fn fits(&self, field: &Field, command: &Command) -> bool {
        match field.root {
            FieldName::Flag => command.flags.iter().any(|flag| {
                flag.is(field.key()) && (flag.value.is_some() || self.test == Test::Holds || fits_text(&self.test, ""))
            }),
            _ => fits(field, &self.test, command),
        }
    }

    pub fn fits_text(&self, text: &str) -> bool {
        fits_text(&self.test, text)
    }
}

/// Whether the test holds. For other fields than a command's words it does not.
pub(super) fn fits(field: &Field, test: &Test, command: &Command) -> bool {
    let fits = |text: &SymbolicStr| fits_text(test, &text.shown());
    let is_every = matches!(test, Test::Only(_));
    let of_list = |each: &mut dyn Iterator<Item = bool>| {
        let each: Vec<_> = each.collect();
        if is_every { !each.is_empty() && !each.contains(&false) } else { each.contains(&true) }
    };
    match (field.root, field.keys.first()) {
        _ if field.is_length() => false,
        (FieldName::Program, _) => fits(&command.program),
        (FieldName::Cmd, _) => fits_text(test, &command.cmd),
        (FieldName::Subcommand, _) => meant::subcommands(command).any(|text| fits_text(test, text)),
        (FieldName::Flags, _) => of_list(&mut command.flags.iter().map(|flag| flag.names().any(fits))),
        (FieldName::Flag, _) => {
            let flag = command.flags.iter().rfind(|flag| flag.is(field.key()));
            flag.is_some_and(|flag| fits(flag.value.as_deref().unwrap_or_default()))
        }
        (FieldName::Operands, Some(Key::Index(at))) => {
            meant::operands(command).get(*at as usize).is_some_and(|it| fits(it))
        }
        (FieldName::Operands, _) => of_list(&mut meant::operands(command).iter().map(|it| fits(it))),
        _ => false,
    }
}

fn fits_text(test: &Test, text: &str) -> bool {
    let equals = |value: &Literal| matches!(value, Literal::String(value) if value == text);
    let matches = |regex: &Regex| regex.is_match(text) == Some(true);
    match test {
        Test::Holds => true,
        Test::OneOf(values) => values.iter().any(equals),
        Test::Has(elements) | Test::Only(elements) => elements.iter().any(|element| match element {
            Element::Equal(value) => equals(value),
            Element::Matches(regex) => matches(regex),
        }),
        Test::Matches(regex) => matches(regex),
        Test::Like(globs) => globs.iter().any(|glob| glob::fits(glob, Reading::Text, text)),
        Test::Contains(parts) => parts.iter().any(|part| text.contains(part)),
        Test::StartsWith(parts) => parts.iter().any(|part| text.starts_with(part)),
        Test::EndsWith(parts) => parts.iter().any(|part| text.ends_with(part)),
        Test::Unknown | Test::Order(..) | Test::PathLike(_) | Test::Under(_) | Test::Listed(..) => false,
    }
}
