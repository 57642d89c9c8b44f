//! `policyc programs --format json`. `docs/explain.md` describes it.

use serde_json::{Value, json};

use super::{Subject, wording};
use crate::actions::programs::catalog::{self, Flag, Form, Next, Operand, Property, Takes};

const VERSION: u32 = 1;

pub(super) fn list() -> Value {
    let areas: Vec<_> = catalog::areas().map(|(title, names)| json!({ "title": title, "programs": names })).collect();
    json!({ "version": VERSION, "areas": areas })
}

pub(super) fn show(subject: &Subject<'_>) -> Value {
    json!({
        "version": VERSION,
        "program": subject.name,
        "known": subject.program.is_some(),
        "names": subject.program.map_or(&[][..], |it| &it.names),
        "suggestion": subject.near_miss.map(|(_, near)| near),
        "command": form(subject.form),
        "example": { "command": subject.example.command, "condition": subject.example.parts.join(" and ") },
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
