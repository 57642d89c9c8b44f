//! Quick fixes, and the lenses that run tests and proofs.

use jiff::Timestamp;
use lsp_types::{CodeActionKind, CodeLens, Command, Location, NumberOrString, Range};
use serde_json::{Value, json};

use super::{PROVE, TEST, View, workspace_edit};
use crate::authoring::analysis::lints::{self, Settings};
use crate::authoring::fixes::Drafts;
use crate::compiler::diag::Severity;
use crate::lsp::outline::{Head, Statement};
use crate::lsp::workspace::{Document, Finding};
use crate::runtime::layers::Request;

pub(crate) const QUICK_FIX: &str = "quickfix";
pub(crate) const FIX_ALL: &str = "source.fixAll.policyc";

pub(crate) fn lenses(view: &View<'_>) -> Vec<CodeLens> {
    let lens = |statement: &Statement<'_>| {
        let range = view.lines.range(statement.words.first()?.range());
        Some(CodeLens { range, command: Some(command(view, statement)?), data: None })
    };
    view.outline.statements.iter().filter_map(lens).collect()
}

fn command(view: &View<'_>, statement: &Statement<'_>) -> Option<Command> {
    let uri = json!(view.document.uri);
    let (title, command, arguments) = match statement.head {
        Head::Test => ("Run test", TEST, vec![uri, statement.name()?.value().into()]),
        Head::Assert => ("Prove", PROVE, vec![uri]),
        _ => return None,
    };
    Some(Command::new(title.to_owned(), command.to_owned(), Some(arguments)))
}

pub(crate) fn offer(view: &View<'_>, range: Range, only: Option<&[CodeActionKind]>) -> Vec<Value> {
    let is_asked_for = |kind: &str| {
        let covers = |asked: &CodeActionKind| format!("{kind}.").starts_with(&format!("{}.", asked.as_str()));
        only.is_some_and(|only| only.iter().any(covers))
    };
    let mut actions = Vec::new();
    if only.is_none() || is_asked_for(QUICK_FIX) {
        // Not every client goes by the column.
        let is_near = |it: &Range| it.start.line <= range.end.line && range.start.line <= it.end.line;
        let mut near: Vec<_> = view.findings().filter(|finding| is_near(&finding.diagnostic.range)).collect();
        let is_beside = |it: &Range| it.end < range.start || range.end < it.start;
        near.sort_by_key(|it| (it.diagnostic.severity, is_beside(&it.diagnostic.range)));
        for finding in &near {
            actions
                .extend(finding.fix.iter().map(|fix| quick_fix(&fix.title, finding, fix.is_sure, fix.edits.clone())));
        }
        actions.extend(near.iter().filter_map(|finding| silence(view, finding)));
    }
    if is_asked_for(FIX_ALL) {
        actions.extend(fix_all(view));
    }
    if only.is_none() {
        // For the clients that show no lenses.
        let offset = view.lines.offset(range.start);
        let statement = view.outline.statement_at(offset).filter(|statement| offset <= statement.range().end);
        let command = statement.and_then(|statement| command(view, statement));
        actions.extend(command.map(|command| json!({"title": command.title, "command": command})));
    }
    actions
}

fn quick_fix(title: &str, finding: &Finding, is_preferred: bool, edits: Vec<(Location, String)>) -> Value {
    json!({
        "title": title, "kind": QUICK_FIX, "diagnostics": [finding.diagnostic], "isPreferred": is_preferred,
        "edit": workspace_edit(edits),
    })
}

/// Puts `# lint: allow NAME` on a line of its own before the statement.
fn silence(view: &View<'_>, finding: &Finding) -> Option<Value> {
    let Some(NumberOrString::String(code)) = &finding.diagnostic.code else { return None };
    let lint = lints::find(code).filter(|lint| lint.severity < Severity::Error)?;
    let offset = view.lines.offset(finding.diagnostic.range.start);
    let statement = view.outline.statement_at(offset).map(Statement::range).filter(|it| it.contains(&offset))?;
    let indent = view.slice(0..statement.start).rsplit(['\n', '\r']).next().filter(|it| it.trim().is_empty())?;
    let line_end = if view.document.text().contains("\r\n") { "\r\n" } else { "\n" };
    let place = Location::new(view.document.uri.clone(), view.lines.range(statement.start..statement.start));
    let comment = format!("# lint: allow {}{line_end}{indent}", lint.name);
    Some(quick_fix(&format!("Allow `{}` for this statement", lint.name), finding, false, vec![(place, comment)]))
}

/// What `lint --fix` would make of the document.
fn fix_all(view: &View<'_>) -> Option<Value> {
    let (buffers, Document { uri, id, .. }) = (&view.workspace.buffers, view.document);
    let origins: Vec<_> = view.group.paths.iter().map(|path| buffers.origin(path)).collect();
    let (requests, drafts) = (origins.iter().map(Request::new).collect::<Vec<_>>(), Drafts::over(buffers));
    drafts.fix(&requests, &Settings { now: Timestamp::now(), ..Settings::default() });
    let edits = Some(view.edits_to(&drafts.text(id.path())?)).filter(|edits| !edits.is_empty())?;
    let title = "Make every fix that has one sure reading";
    Some(json!({"title": title, "kind": FIX_ALL, "edit": {"changes": {uri.as_str(): edits}}}))
}
