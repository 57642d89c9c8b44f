//! What stands under the pointer, in Markdown.

use std::ops::Range;

use lsp_types::{DiagnosticSeverity, Hover, HoverContents, MarkupContent, MarkupKind, NumberOrString};

use super::navigation::{declaration_at, symbol_at};
use super::scope::{Declaration, Scope, Tool, field_at};
use super::{View, keywords, programs};
use crate::authoring::analysis::lints;
use crate::compiler::packs::{self, Pack};
use crate::lsp::outline::{Outline, Role, Statement, subject};
use crate::model::FieldName;
use crate::model::field::{self, Presence};
use crate::text::shortened;

const MAX_CODE_LINES: usize = 30;
const MAX_CODE_CHARACTERS: usize = 3000;

pub(crate) fn hover(view: &View<'_>, offset: usize) -> Option<Hover> {
    let (range, mut parts) = match view.outline.comment_at(offset) {
        Some(comment) => silenced_lint(view, comment, offset),
        None => word(view, offset),
    }
    .map_or((None, Vec::new()), |(range, text)| (Some(view.lines.range(range)), vec![text]));
    let position = view.lines.position(offset);
    // Advice often spans a whole rule, and would be repeated at each word of it.
    for finding in view.findings().filter(|it| it.diagnostic.severity != Some(DiagnosticSeverity::INFORMATION)) {
        if (finding.diagnostic.range.start..finding.diagnostic.range.end).contains(&position)
            && let Some(NumberOrString::String(code)) = &finding.diagnostic.code
            && let Some(lint) = lints::find(code)
        {
            parts.push(format!("**{}**: {}.\n\n{}", lint.name, lint.summary, lint.why));
        }
    }
    parts.dedup();
    (!parts.is_empty()).then(|| Hover { contents: HoverContents::Markup(markdown(parts.join("\n\n---\n\n"))), range })
}

pub(super) fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

fn silenced_lint(view: &View<'_>, comment: Range<usize>, offset: usize) -> Option<(Range<usize>, String)> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let before = view.slice(comment.start..offset).trim_end_matches(is_in_name);
    let start = comment.start + before.len();
    let name = view.slice(start..comment.end).split(|c| !is_in_name(c)).next()?;
    Some((start..start + name.len(), lints::find(name).filter(|_| before.contains("lint:"))?.explanation()))
}

fn word(view: &View<'_>, offset: usize) -> Option<(Range<usize>, String)> {
    let (statement, index) = view.outline.word_at(offset)?;
    let (word, scope) = (statement.words.get(index)?, Scope::new(view));
    if let Some(declaration) = declaration_at(view, &scope, offset) {
        let in_message = symbol_at(view, offset).filter(|_| word.role == Role::String).map(|symbol| symbol.here);
        return Some((in_message.unwrap_or(word.range()), describe_declaration(&declaration)));
    }
    let text = match word.role {
        Role::Name => describe_field(FieldName::named(word.root())?),
        Role::Keyword | Role::Operator | Role::Function => keywords::meaning(word.text)?.to_owned(),
        Role::Pack => describe_pack(packs::find(word.text)?),
        Role::RuleName => describe_pack(packs::find(&format!("std.{}", word.text.strip_suffix('.')?))?),
        Role::ToolName => describe_tool(scope.tools().iter().find(|tool| tool.name == word.value())?),
        Role::String => value(view, &scope, statement, index)?,
        _ => return None,
    };
    Some((word.range(), text))
}

fn value(view: &View<'_>, scope: &Scope<'_>, statement: &Statement<'_>, index: usize) -> Option<String> {
    let value = statement.words.get(index)?.value();
    let field = match subject::indexed_by(&statement.words, index) {
        Some(field) if field.text == "flag" => "flags",
        Some(_) => return None,
        None => field_at(&view.outline, statement, index)?.text,
    };
    let programs = || {
        let names = scope.values_at("program", statement, index);
        if names.is_empty() { Vec::new() } else { programs::named(&names) }
    };
    match field {
        "tool" => scope.tools().iter().find(|tool| tool.name == value).map(describe_tool),
        "program" | "via" | "fed_by" => Some(programs::describe_program(&value)),
        "subcommand" => programs().iter().find_map(|(name, program)| {
            let words: Vec<_> = value.split(' ').collect();
            let (form, rest) = program.find(&words);
            rest.is_empty().then(|| programs::describe_form(name, form))
        }),
        "flags" => programs().iter().find_map(|(name, program)| {
            let forms = programs::forms(program, &scope.values_at("subcommand", statement, index));
            forms.into_iter().find_map(|form| Some(programs::describe_flag(name, form, form.flag(&value)?)))
        }),
        _ => None,
    }
}

pub(super) fn type_of(field: FieldName) -> String {
    format!("{:?}", field.info().ty).to_lowercase()
}

pub(super) fn describe_field(field: FieldName) -> String {
    let info = field.info();
    let (owner, absence) = match info.scope {
        field::Scope::Call => ("the call", "Where it is missing, `==` is a no and `!=` a maybe."),
        field::Scope::Action => ("one action", "Where it is absent, every comparison is a no, `!=` included."),
    };
    let absence = if info.presence == Presence::Always { "" } else { absence };
    let unknown = if info.unknown.can_be_whole() { "It can be `unknown`." } else { "" };
    let text = format!("**{}**: {}, of {owner}\n\n{}.\n\n{absence} {unknown}", info.name, type_of(field), info.doc);
    text.trim_end().to_owned()
}

pub(super) fn describe_declaration(declaration: &Declaration<'_>) -> String {
    let origin = if declaration.file.is_own { String::new() } else { format!("\n\nIn `{}`", declaration.file.name()) };
    code(declaration.text()) + &origin
}

pub(super) fn describe_tool(tool: &Tool<'_>) -> String {
    let arguments: Vec<_> = tool.arguments.iter().map(|it| format!("{}{}", it.name, it.signature)).collect();
    let built_in = || code(&format!("tool {} {{ {} }}", tool.name, arguments.join(", "))) + "\n\nBuilt in";
    tool.declaration.as_ref().map_or_else(built_in, describe_declaration)
}

fn describe_pack(pack: &Pack) -> String {
    let outline = Outline::new(pack.text);
    let listed = |heading: &str, role: Role| {
        let words = outline.statements.iter().flat_map(|it| &it.words).filter(|word| word.role == role);
        let names: Vec<_> = words.map(|word| format!("`{}`", word.text)).collect();
        if names.is_empty() { String::new() } else { format!("\n\n{heading}: {}", names.join(", ")) }
    };
    format!("**{}**\n\n{}{}{}", pack.name, pack.description(), listed("Uses", Role::Pack), listed("Rules", Role::Rule))
}

/// A block that the text cannot end.
fn code(text: &str) -> String {
    let text = shortened(text, MAX_CODE_CHARACTERS);
    let mut lines: Vec<_> = text.lines().collect();
    if lines.len() > MAX_CODE_LINES {
        lines.splice(MAX_CODE_LINES.., ["…"]);
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}policyc\n{}\n{fence}", lines.join("\n"))
}
