//! The words of the TextMate grammar in `editors/vscode` are those of the language, no more and no fewer.

use std::collections::BTreeSet;

use serde_json::Value;

use super::outline::FUNCTIONS;
use crate::compiler::check::TYPES;
use crate::compiler::syntax::words::{EFFECTS, OPERATORS, STATEMENTS};
use crate::model::FieldName;

/// The alternatives that a pattern starts with, as in `(?:and|or)`.
fn listed(pattern: &str) -> BTreeSet<String> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/editors/vscode/syntaxes/policyc.tmLanguage.json");
    let grammar: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let regex = grammar["repository"][pattern]["match"].as_str().unwrap();
    set(regex.strip_prefix("(?:").unwrap().split(')').next().unwrap().split('|'))
}

fn set<'a>(words: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    words.into_iter().map(str::to_owned).collect()
}

fn fields() -> BTreeSet<String> {
    set(FieldName::ALL.iter().map(|field| field.info().name))
}

#[test]
fn it_has_each_field_type_effect_and_function() {
    assert_eq!(listed("field"), fields());
    assert_eq!(listed("type"), set(TYPES.iter().map(|(name, _)| *name)));
    assert_eq!(listed("effect"), set(EFFECTS.iter().copied()));
    assert_eq!(listed("function"), set(FUNCTIONS.iter().copied()));
}

/// `tool` and `result` are keywords too, and are listed as fields.
#[test]
fn it_has_each_keyword() {
    let rules = include_str!("../../grammar/policy.pest").lines();
    let keywords = set(rules.filter_map(|line| line.strip_prefix("kw_")?.split(' ').next()));
    let lists = ["statement", "clause", "effect", "operator", "function"];
    assert_eq!(lists.into_iter().flat_map(listed).collect::<BTreeSet<_>>(), &keywords - &fields());
    assert!(listed("statement").is_superset(&(&set(STATEMENTS.iter().copied()) - &fields())));
    assert!(listed("operator").is_superset(&set(OPERATORS.iter().copied())));
}
