//! Picks tools that could make the wanted action, and gives them their arguments.

use serde_json::{Value, json};

use super::shell::{Plan, Target};
use super::wishes::Wishes;
use crate::analysis::logic::{View, item_type};
use crate::call::tools::{Arg, ArgType, Tool};
use crate::call::{Access, Call, Root};

const MAX_TOOLS: usize = 4;
const OTHER_TOOL: &str = "my_tool";

pub(super) fn calls(wishes: &mut Wishes<'_>, plan: &Plan, setting: &Call) -> Vec<Call> {
    let mut calls = Vec::new();
    for tool in candidates(wishes, plan, setting) {
        let mut choices = action_arguments(&tool, plan);
        if choices.is_empty() {
            choices.push(None);
        }
        for choice in choices {
            let mut args = serde_json::Map::from_iter(choice);
            for arg in tool.args.iter().filter(|arg| !arg.optional) {
                args.entry(&*arg.name).or_insert_with(|| usual(&arg.ty));
            }
            args.extend(
                setting.args.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value.clone())),
            );
            calls.push(Call { tool: tool.name.clone(), args: args.into(), ..setting.clone() });
        }
    }
    calls
}

fn candidates(wishes: &mut Wishes<'_>, plan: &Plan, setting: &Call) -> Vec<Tool> {
    let wanted = wishes.wanted_of(Root::Tool, View::Text);
    let other = wishes.string(&wanted, &[OTHER_TOOL]);
    let known = &wishes.logic.tools;
    let other = other.filter(|name| known.iter().all(|tool| tool.name != *name)).map(|name| Tool {
        name,
        args: Vec::new(),
        is_shadow: false,
    });
    let can_act = |tool: &&Tool| {
        let has_shell = tool.args.iter().any(|arg| *item_type(&arg.ty) == ArgType::Shell);
        has_shell || !plan.needs_a_shell && (plan.target.is_none() || !action_arguments(tool, plan).is_empty())
    };
    let mut tools: Vec<_> =
        known.iter().filter(|tool| wanted.admits(&tool.name)).chain(&other).filter(can_act).collect();
    let foreign_arguments = |tool: &&Tool| {
        let given = setting.args.as_object().into_iter().flatten();
        let count = given.filter(|(name, _)| tool.args.iter().all(|arg| arg.name != **name)).count();
        if tool.args.is_empty() { count.min(1) } else { 2 * count }
    };
    tools.sort_by_key(foreign_arguments);
    tools.into_iter().take(MAX_TOOLS).cloned().collect()
}

/// Each way to put the action into one argument of this tool.
fn action_arguments(tool: &Tool, plan: &Plan) -> Vec<Option<(String, Value)>> {
    let given = |arg: &Arg, text: &str| {
        let value = if matches!(arg.ty, ArgType::List(_)) { json!([text]) } else { text.into() };
        Some((arg.name.to_string(), value))
    };
    let of_type = |ty: ArgType| tool.args.iter().find(|arg| *item_type(&arg.ty) == ty);
    if let Some(arg) = of_type(ArgType::Shell) {
        return plan.texts().iter().map(|text| given(arg, text)).collect();
    }
    let Some(Target { access, plain, .. }) = &plan.target else {
        let place = of_type(ArgType::Write).or_else(|| of_type(ArgType::Url));
        return place.iter().map(|arg| given(arg, usual(item_type(&arg.ty)).as_str().unwrap_or_default())).collect();
    };
    let ty = match access {
        None => ArgType::Url,
        Some(Access::Read) => ArgType::Read,
        Some(Access::Write) => ArgType::Write,
        Some(Access::Delete) if tool.name == "patch" => {
            let patch = |path| {
                Some(("patch".into(), format!("*** Begin Patch\n*** Delete File: {path}\n*** End Patch").into()))
            };
            return plain.iter().map(patch).collect();
        }
        Some(Access::Delete) => ArgType::Delete,
    };
    of_type(ty).into_iter().flat_map(|arg| plain.iter().map(move |text| given(arg, text))).collect()
}

pub(in crate::analysis) fn usual(ty: &ArgType) -> Value {
    match ty {
        ArgType::String | ArgType::Json => "example".into(),
        ArgType::Int | ArgType::Number => 1.into(),
        ArgType::Bool => false.into(),
        ArgType::List(_) => json!([]),
        ArgType::OneOf(choices) => choices.first().cloned().into(),
        ArgType::Shell => "pwd".into(),
        ArgType::Url => "https://example.com/".into(),
        ArgType::Read | ArgType::Write | ArgType::Delete => "notes.txt".into(),
    }
}
