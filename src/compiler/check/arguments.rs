//! Types `args.x` by the tools that the condition around it pins down.
//!
//! Types change no atom: at run time an argument is whatever JSON the call holds.

use std::rc::Rc;

use super::Checker;
use super::tools::{MAX_COMPARED_NAMES, Schema, type_name};
use super::value::{Operand, Value};
use crate::compiler::diag::{Diagnostic, Help, Locator, SourceId, Span, code};
use crate::compiler::ir::Number;
use crate::compiler::syntax::ast::Operator;
use crate::model::tools::ArgType;
use crate::model::{Field, Key};
use crate::text::suggest::{quoted, slip_of};

/// A condition on more tools than this says little about its arguments.
const MAX_PINNED_TOOLS: usize = 32;

/// What hosts call the built-in tools' arguments.
const HOST_SPELLINGS: &[(&[&str], &str)] = &[
    (&["file_path", "filepath", "filename", "file", "absolute_path", "notebook_path", "dir_path"], "path"),
    (&["cmd", "script"], "command"),
    (&["contents", "text", "file_text", "new_string", "new_str"], "content"),
    (&["uri"], "url"),
    (&["cwd", "work_dir", "dir_path"], "workdir"),
];

/// The names of the only tools whose calls can meet a condition.
#[derive(Debug, Clone)]
pub(super) struct Pinned(Rc<[Rc<str>]>);

impl Pinned {
    pub fn named(names: &[Operand]) -> Option<Self> {
        let name = |item: &Operand| if let Value::String(name) = &item.value { Some(name.clone()) } else { None };
        (names.len() <= MAX_PINNED_TOOLS).then(|| Self(names.iter().filter_map(name).collect()))
    }

    pub fn both(left: Option<Self>, right: Option<&Self>) -> Option<Self> {
        match (left, right) {
            (Some(left), Some(right)) => {
                Some(Self(left.0.iter().filter(|name| right.0.contains(name)).cloned().collect()))
            }
            (left, right) => left.or_else(|| right.cloned()),
        }
    }

    pub fn either<'a>(parts: impl Iterator<Item = Option<&'a Self>>) -> Option<Self> {
        let mut names = Vec::new();
        for part in parts {
            names.extend_from_slice(&part.filter(|_| names.len() <= MAX_PINNED_TOOLS)?.0);
        }
        Some(Self(names.into()))
    }
}

/// One place where a condition reads an argument.
#[derive(Debug, Clone)]
pub(super) struct ArgumentUse {
    field: Rc<Field>,
    span: Span,
    against: Option<(Operator, Operand)>,
}

impl ArgumentUse {
    pub fn new(field: &Field, span: Span, against: Option<(Operator, &Operand)>) -> Self {
        Self {
            field: Rc::new(field.clone()),
            span,
            against: against.map(|(operator, value)| (operator, value.clone())),
        }
    }
}

impl Checker<'_> {
    /// With no tool pinned down any name may be right, but one close to a declared name is likely a slip.
    pub(super) fn check_loose_argument(&mut self, used: &ArgumentUse) {
        let name = used.field.key();
        if used.span.source != SourceId::ROOT || self.tools.any_takes(name) {
            return;
        }
        let declared = self.policy.tools.iter().flat_map(|tool| &tool.args).take(MAX_COMPARED_NAMES);
        if let Some(meant) = slip_of(name, declared.map(|arg| arg.name.as_ref())) {
            let message = format!("no known tool has an argument {}", quoted(name));
            let help = format!("did you mean `{meant}`? If not, say which tool it belongs to with `tool == …`");
            self.report(Diagnostic::warning(code::UNLIKELY_VALUE, message).at(used.span).help(help));
        }
    }

    /// A use is right if it is right for one of the tools, or if one of them has no schema.
    pub(super) fn check_arguments(&mut self, uses: &[ArgumentUse], tools: &Pinned) {
        for used in uses {
            if self.has_given_up() {
                return;
            }
            let faults = tools.0.iter().map(|tool| fault(&*self.schema(tool, used.span)?, used, &self.locator));
            let faults: Vec<_> = faults.collect::<Option<_>>().unwrap_or_default();
            if let Some(fault) = faults.into_iter().min_by_key(|fault| fault.code == code::UNKNOWN_ARGUMENT) {
                self.report(fault);
            }
        }
    }
}

/// What is wrong with an argument's name, if the tool does not have it.
pub(super) fn unknown_argument(schema: &Schema, name: &str, span: Span, locator: &Locator<'_>) -> Option<Diagnostic> {
    let place = || locator.word_in(span, name);
    let known = || schema.tool.args.iter().map(|arg| arg.name.as_ref());
    let message = format!("the tool {} has no argument {}", quoted(&schema.tool.name), quoted(name));
    let error = Diagnostic::error(code::UNKNOWN_ARGUMENT, message).at(span);
    if !schema.is_built_in {
        let help = match known().collect::<Vec<_>>().as_slice() {
            [] => "add it to the tool's declaration".into(),
            known => Help::choose_from(place(), name, known),
        };
        return Some(error.help(help));
    }
    // Hosts pass further arguments, such as `timeout`.
    let portable =
        HOST_SPELLINGS.iter().find(|(names, portable)| names.contains(&name) && schema.argument(portable).is_some());
    match portable {
        Some((_, portable)) => Some(error.help(
            Help::from(format!("it is called `{portable}` on every host")).replacing(place(), *portable).sure_if(true),
        )),
        None => slip_of(name, known()).map(|meant| error.help(Help::did_you_mean(place(), meant))),
    }
}

fn fault(schema: &Schema, used: &ArgumentUse, locator: &Locator<'_>) -> Option<Diagnostic> {
    let field = &used.field;
    let mismatch = |ty: &ArgType, what: &str| {
        let message = format!("{} is of type `{}`, {what}", quoted(&field.to_string()), type_name(ty));
        Diagnostic::error(code::TYPE_MISMATCH, message)
    };
    let Some(argument) = schema.argument(field.key()) else {
        return unknown_argument(schema, field.key(), used.span, locator);
    };
    let mut ty = &argument.ty;
    for key in field.keys.iter().skip(1) {
        ty = match (ty, key) {
            (ArgType::Json, _) => return None,
            (ArgType::List(element), Key::Index(_) | Key::Every) => element,
            (ArgType::Int | ArgType::Number | ArgType::Bool, Key::Length) => {
                let message = format!(
                    "{} is of type `{}`, which has no length",
                    quoted(&field.measured().to_string()),
                    type_name(ty)
                );
                return Some(Diagnostic::error(code::TYPE_MISMATCH, message).at(used.span).help("leave `len` out"));
            }
            (_, Key::Length) => return None,
            _ => {
                let message = format!(
                    "the argument {} is of type `{}`, which has no such key",
                    quoted(field.key()),
                    type_name(&argument.ty)
                );
                let help = "only `json` has names in it, and only `json` and lists have indexes";
                return Some(Diagnostic::error(code::BAD_KEY, message).at(used.span).help(help));
            }
        };
    }
    let (operator, right) = used.against.as_ref()?;
    let refusal = match (ty, operator) {
        (ArgType::Json, _) | (ArgType::List(_), Operator::Matches | Operator::Contains) => return None,
        (ArgType::List(element), Operator::Has | Operator::Only) => {
            ty = element;
            None
        }
        (ArgType::List(_), _) => Some(("so it is a list", "ask about its elements with `has` or `only`")),
        (_, Operator::Has | Operator::Only) => Some(("not a list", "write `==`, `in` or `contains`")),
        (ArgType::Url, Operator::Under | Operator::Outside) => Some(("not a path", "use the field `domain`")),
        _ => None,
    };
    if let Some((what, help)) = refusal {
        return Some(mismatch(ty, what).at(used.span).help(help));
    }
    let is_exact = matches!(
        operator,
        Operator::Equal | Operator::NotEqual | Operator::In | Operator::NotIn | Operator::Has | Operator::Only
    );
    // Bounded, since a `let`'s list is looked through again at each use.
    right.literals().iter().take(256).find_map(|item| {
        let help = match (ty, &item.value) {
            (ArgType::OneOf(choices), Value::String(text))
                if is_exact && !choices.iter().any(|choice| **choice == **text) =>
            {
                let message = format!("{} is never {}", quoted(&field.to_string()), quoted(text));
                let choices: Vec<_> = choices.iter().map(String::as_str).collect();
                return Some(Diagnostic::error(code::UNKNOWN_VALUE, message).at(item.span).help(Help::choose_from(
                    locator.word_in(item.span, text),
                    text,
                    &choices,
                )));
            }
            (ArgType::Int, Value::Number(Number::Fraction(_))) if is_exact => "write a whole number",
            (ArgType::Json, _)
            | (ArgType::Int | ArgType::Number, Value::Number(_))
            | (ArgType::Bool, Value::Bool(_)) => return None,
            (ArgType::Int | ArgType::Number, _) => "compare it with a number, without quotes",
            (ArgType::Bool, _) => "compare it with `true` or `false`",
            (ArgType::List(_), _) => "name one of the inner lists by its index",
            (_, Value::Number(_) | Value::Bool(_)) => "compare it with text in double quotes",
            _ => return None,
        };
        let error = mismatch(ty, &format!("but is compared with {}", item.value.kind())).at(item.span).help(help);
        Some(if item.span == used.span { error } else { error.label(used.span, type_name(ty)) })
    })
}
