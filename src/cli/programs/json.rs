//! `policyc programs --format json`. `docs/explain.md` describes it.

use serde_json::{Value, json};

use super::{Example, Subject, areas, wording};
use crate::actions::programs::catalog::{Flag, Form, Next, Operand, Property, Takes};

const VERSION: u32 = 1;

pub(super) fn list() -> Value {
    let areas: Vec<_> = areas().map(|(title, names)| json!({ "title": title, "programs": names })).collect();
    json!({ "version": VERSION, "areas": areas })
}

pub(super) fn show(subject: &Subject<'_>) -> Value {
    let names = subject.program.map_or(&[][..], |it| &it.names);
    one(subject.name, names, subject.suggestions.first().copied(), &form(subject.form), &subject.example)
}

/// A program that the table lacks has no `names`.
pub(super) fn one(name: &str, names: &[&str], suggestion: Option<&str>, command: &Value, example: &Example) -> Value {
    json!({
        "version": VERSION,
        "program": name,
        "known": !names.is_empty(),
        "names": names,
        "suggestion": suggestion,
        "command": command,
        "example": { "command": example.command, "condition": example.parts.join(" and ") },
    })
}

fn form(form: &Form) -> Value {
    let next = match &form.next {
        Next::Nothing => json!({ "kind": "none" }),
        Next::Listed => json!({ "kind": "listed" }),
        Next::Words(count) => json!({ "kind": "words", "count": count }),
        Next::UpToVerb(verbs) => json!({ "kind": "up-to-verb", "verbs": verbs }),
        Next::Guessed => json!({ "kind": "first-operand" }),
    };
    let is_recursive = form.properties.has(Property::Recursive);
    json!({
        "subcommand": Some(&form.subcommand).filter(|it| !it.is_empty()),
        "aliases": form.words.get(1..).unwrap_or_default(),
        "next": next,
        "operands": form.operands.iter().map(|it| operand(it, is_recursive)).collect::<Value>(),
        "flags": form.flags.iter().map(flag).collect::<Value>(),
        "subcommands": form.subcommands.iter().map(self::form).collect::<Value>(),
    })
}

fn operand(operand: &Operand, is_recursive: bool) -> Value {
    json!({
        "usage": wording::usage(operand),
        "fields": wording::meaning(operand.role).fields,
        "description": wording::target(operand, is_recursive),
    })
}

fn flag(flag: &Flag) -> Value {
    let value = match flag.takes {
        Takes::Nothing => "none",
        Takes::Attached => "attached",
        Takes::One => "one",
        Takes::Two => "two",
    };
    json!({
        "spellings": flag.spellings,
        "value": value,
        "fields": wording::meaning(flag.value.role).fields,
        "description": wording::flag_effect(flag),
    })
}
