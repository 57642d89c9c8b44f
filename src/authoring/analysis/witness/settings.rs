//! All of a call that is the same for each of its actions: arguments, context, environment, place and day.

use serde_json::{Value, json};

use super::constraints::{HOME, PROJECT, Wanted, Wishes};
use crate::authoring::analysis::logic::{Fact, FieldId, Kind, Measure, State, View};
use crate::compiler::ir::{Number, Phase, date};
use crate::model::{Call, Key, Outcome, Root};
use crate::runtime::engine::SEALED_TIME;

/// An example holds no longer array than this.
const MAX_INDEX: u32 = 1000;
pub(super) const USUAL_TEXT: &[&str] = &["example", "other"];

/// A call that still lacks its tool and the arguments that make its action.
pub(super) fn call(wishes: &mut Wishes<'_>, phase: Phase) -> Call {
    let mut call = Call::new("", document(wishes, Root::Args));
    let args = wishes.id(Root::Args);
    for (place, text) in nested(wishes, args).into_iter().enumerate() {
        put(&mut call.args, &[Key::Name(format!("text{}", "s".repeat(place)))], text);
    }
    call.context = document(wishes, Root::Context);
    for id in wishes.present(Root::Env) {
        let value = wishes.text(id, &["1", "example"]).unwrap_or_default();
        call = call.env(wishes.logic.field(id).key(), value);
    }
    if wishes.home != HOME {
        call = call.env("HOME", &wishes.home);
    }
    call.project = Some(wishes.project.clone()).filter(|project| project != PROJECT);
    let mut optional = |root: Root, usual: &[&str]| wishes.present(root).pop().and_then(|id| wishes.text(id, usual));
    call.host = optional(Root::Host, &["claude-code", "hermes", "codex", "gemini", "strands", "mcp"]);
    call.agent = optional(Root::Agent, &["reviewer"]);
    call.branch = optional(Root::Branch, &["main", "topic"]);
    call.session = optional(Root::Session, &["test"]).filter(|session| session != "test");
    let mut unusual = |root: Root, usual: &[&str]| {
        let id = wishes.id(root);
        wishes.text(id, usual).filter(|text| Some(&text.as_str()) != usual.first())
    };
    call.user = unusual(Root::User, &["dev", "alice"]);
    call.cwd = unusual(Root::Cwd, &[PROJECT, "/srv/app", "/home/dev", "/tmp"]);
    call.host_tool = unusual(Root::HostTool, &["terminal", "other"]);
    call.time = day(wishes).map(date::noon);
    let succeeded = wishes.id(Root::Succeeded);
    if phase == Phase::After || wishes.is(Root::Succeeded, State::True) {
        let mut result = document(wishes, Root::Result);
        if wishes.rules_out(succeeded, State::True) && !result.is_string() {
            put(&mut result, &[Key::Name("error".into())], "failed".into());
        }
        call.outcome = Some(Outcome::new(if result.is_null() { "done".into() } else { result }, None));
    }
    call
}

/// `None` if the day on which tests run will do.
fn day(wishes: &mut Wishes<'_>) -> Option<i32> {
    let (id, sealed) = (wishes.id(Root::Date), date::of(SEALED_TIME));
    let usual = wishes.logic.first_day.map_or(sealed, |first| first.max(sealed));
    whole(wishes.number(Measure::Date(id), usual.into())?).filter(|&day| day != sealed)
}

fn whole(number: Number) -> Option<i32> {
    if let Number::Whole(whole) = number { whole.try_into().ok() } else { None }
}

/// The JSON behind `args`, `context` or `result`.
fn document(wishes: &mut Wishes<'_>, root: Root) -> Value {
    let mut document = Value::Null;
    for id in wishes.present(root) {
        // `args` is an object, so this is the second value that a forwarded call has for an argument.
        if root == Root::Args && matches!(wishes.logic.field(id).keys.first(), Some(Key::Index(_))) {
            continue;
        }
        let value = value(wishes, id);
        put(&mut document, &wishes.logic.field(id).keys, value);
    }
    for &(fact, holds) in &wishes.model.needed {
        if let Fact::TotalRelated { limit, surely: true, .. } = fact
            && wishes.logic.field(limit).root == root
            && (holds || !wishes.model.has(Fact::Is(limit, State::Present)))
            && let Some(value) = wishes.number(Measure::Number(limit), 2)
        {
            put(&mut document, &wishes.logic.field(limit).keys, number(value));
        }
    }
    document
}

pub(super) fn put(slot: &mut Value, keys: &[Key], value: Value) {
    let Some((key, deeper)) = keys.split_first() else { return *slot = value };
    match (key, &mut *slot) {
        (Key::Name(name), Value::Object(fields)) => put(fields.entry(name).or_insert(Value::Null), deeper, value),
        (&Key::Index(index), Value::Array(items)) => {
            items.resize(items.len().max(index.min(MAX_INDEX) as usize + 1), Value::Null);
            items.get_mut(index as usize).into_iter().for_each(|item| put(item, deeper, value.clone()));
        }
        _ => {
            *slot = if matches!(key, Key::Name(_)) { json!({}) } else { json!([]) };
            put(slot, keys, value);
        }
    }
}

fn value(wishes: &mut Wishes<'_>, id: FieldId) -> Value {
    if let Some(pinned) = wishes.pinned.get(&id) {
        return pinned.clone();
    }
    let is = |state| wishes.model.has(Fact::Is(id, state));
    match kind(wishes, id) {
        Kind::Bool => is(State::True).into(),
        Kind::Number => wishes.number(Measure::Number(id), 1).map_or(Value::Null, number),
        Kind::String => wishes.text(id, USUAL_TEXT).into(),
        Kind::Array => {
            // What is no string is kept as it is written in the policy.
            let written = wishes.wanted(id, View::Element).yes;
            let element = |(text, is_sure): (String, bool)| match written.iter().any(|it| !it.is_understood()) {
                _ if !is_sure => Value::from(1),
                true => serde_json::from_str(&text).unwrap_or(Value::String(text)),
                false => Value::String(text),
            };
            let elements: Vec<_> = wishes.elements(id, USUAL_TEXT).into_iter().map(element).collect();
            elements.into_iter().chain(nested(wishes, id)).collect()
        }
        Kind::Object => nested(wishes, id).into_iter().zip('a'..).map(|(text, key)| (key.to_string(), text)).collect(),
    }
}

pub(super) fn number(number: Number) -> Value {
    serde_json::from_str(&number.to_string()).unwrap_or(Value::Null)
}

/// The kind that the model has, or else one that it can do with.
fn kind(wishes: &Wishes<'_>, id: FieldId) -> Kind {
    let kinds = [Kind::String, Kind::Number, Kind::Bool, Kind::Array, Kind::Object];
    let has = |kind: &Kind| wishes.model.has(Fact::Is(id, State::Kind(*kind)));
    let is_ruled_out = |kind: &Kind| wishes.rules_out(id, State::Kind(*kind));
    let fallback = match wishes.model.has(Fact::Doubts) {
        _ if wishes.wanted(id, View::Element).asks_for_something() => Some(Kind::Array),
        true => kinds.into_iter().find(|kind| !is_ruled_out(kind)),
        // Without doubts, "not a number" stands for any number that does not fit.
        false => kinds.into_iter().find(is_ruled_out),
    };
    kinds.into_iter().find(has).or(fallback).unwrap_or(Kind::String)
}

fn nested(wishes: &mut Wishes<'_>, id: FieldId) -> Vec<Value> {
    let Wanted { yes, no, .. } = wishes.wanted(id, View::Nested);
    let each = yes.into_iter().map(|pattern| Wanted { yes: vec![pattern], maybe: Vec::new(), no: no.clone() });
    each.filter_map(|wanted| wishes.string(&wanted, &[])).map(Value::String).collect()
}
