//! Renaming a `let`, a rule or a tool.
//!
//! The edits are first tried on a copy: each policy that they touch must compile as before, with every name
//! standing for what it stood for. So no kind of clash has to be foreseen.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use lsp_types::Location;
use serde_json::{Value, json};

use super::navigation::{Symbol, compile, symbol_at};
use super::{View, workspace_edit};
use crate::compiler::Compilation;
use crate::compiler::diag::{Locator, SourceId, Span};
use crate::compiler::id::Id;
use crate::compiler::symbols::Kind;
use crate::compiler::syntax;
use crate::lsp::outline::{Outline, Role};
use crate::lsp::protocol::Refusal;
use crate::lsp::workspace::{FileId, Places, file_of, packs};
use crate::model::FieldName;
use crate::text::suggest::quoted;

/// The places of the name in one file, by their starts.
struct Renamed<'a> {
    text: &'a str,
    places: BTreeMap<usize, (Range<usize>, Location)>,
}

pub(crate) fn prepare(view: &View<'_>, offset: usize) -> Result<Value, Refusal> {
    let symbol = renamable(view, offset)?;
    Ok(json!({"range": view.lines.range(symbol.here), "placeholder": symbol.name}))
}

fn renamable<'a>(view: &View<'a>, offset: usize) -> Result<Symbol<'a>, Refusal> {
    let symbol = symbol_at(view, offset).ok_or_else(|| {
        Refusal::failed("only a `let`, a rule or a declared tool can be renamed, in a statement that parses")
    })?;
    match symbol.file().and_then(|file| packs::at(file.path())) {
        Some(pack) => {
            Err(Refusal::failed(format!("{} belongs to the built-in pack `{}`", quoted(symbol.name), pack.name)))
        }
        None => Ok(symbol),
    }
}

pub(crate) fn rename(view: &View<'_>, offset: usize, new: &str) -> Result<Value, Refusal> {
    let (symbol, buffers) = (renamable(view, offset)?, &view.workspace.buffers);
    if new != symbol.name {
        check_name(new, symbol.kind)?;
    }
    let paths = symbol.policies(view);
    let policies: Vec<_> = paths.iter().map(|path| compile(path, buffers)).collect();
    let mut files = BTreeMap::<FileId, Renamed<'_>>::new();
    for policy in &policies {
        let places = Places::new(&policy.sources, buffers);
        for (span, _) in symbol.mentions(policy) {
            let (source, location) = (places.source(span.source).zip(places.location(span)))
                .ok_or_else(|| Refusal::failed("a file that has the name has no URI"))?;
            let file = files.entry(file_of(source)).or_insert(Renamed { text: &source.text, places: BTreeMap::new() });
            file.places.insert(span.range().start, (span.range(), location));
        }
    }
    let mut trial = buffers.clone();
    for (id, Renamed { text, places }) in &files {
        let mut text = (*text).to_owned();
        places.values().rev().for_each(|(range, _)| text.replace_range(range.clone(), new));
        places.values().take(1).for_each(|(_, location)| trial.replace(location.uri.clone(), id.clone(), &text));
    }
    for (path, before) in paths.iter().zip(&policies) {
        check_none_is_missed(before, &symbol, &files)?;
        check_meaning(before, &compile(path, &trial), new)?;
    }
    let locations = files.into_values().flat_map(|file| file.places.into_values());
    Ok(workspace_edit(locations.map(|(_, location)| (location, new.to_owned()))))
}

fn check_name(name: &str, kind: Kind) -> Result<(), Refusal> {
    let (statement, is_taken) = match kind {
        Kind::Let => (format!("let {name} = 1"), FieldName::named(name).is_some()),
        Kind::Rule => (format!("rule {name}: when a then block"), matches!(name, "default" | "opaque")),
        Kind::Tool => (format!("tool {name} {{}}"), false),
    };
    let mut errors = Vec::new();
    syntax::parse(&statement, SourceId::ROOT, &mut errors);
    let is_one_word = !name.contains(|c: char| c.is_whitespace() || c == '"' || c == '#');
    let reason = match () {
        () if !errors.is_empty() || !is_one_word => {
            "is not a valid name; use letters, digits, `_` and `-`, and no keyword"
        }
        () if is_taken && kind == Kind::Let => "is the name of a field",
        () if is_taken => "is the name of a built-in rule",
        () => return Ok(()),
    };
    Err(Refusal::failed(format!("{} {reason}", quoted(name))))
}

/// The compiler may not see a name in a statement with an error.
fn check_none_is_missed(
    policy: &Compilation,
    symbol: &Symbol<'_>,
    files: &BTreeMap<FileId, Renamed<'_>>,
) -> Result<(), Refusal> {
    let errors: Vec<_> = policy.diagnostics.iter().filter(|it| it.is_error()).filter_map(|it| it.span()).collect();
    let known =
        policy.symbols.references.iter().map(|it| it.span).chain(policy.symbols.definitions.iter().map(|it| it.span));
    let known: BTreeSet<_> = known.map(|span| (span.source, span.range().start)).collect();
    for id in errors.iter().map(|span| span.source).collect::<BTreeSet<_>>() {
        let Some(source) = policy.sources.get(id.index()) else { continue };
        let (outline, renamed) = (Outline::new(&source.text), files.get(&file_of(source)));
        // A syntax error is often found only at the start of the next statement.
        let offsets = errors.iter().filter(|span| span.source == id).map(|span| span.range().start);
        let statements = offsets.flat_map(|at| [at, at.saturating_sub(1)]).filter_map(|at| outline.statement_at(at));
        let statements: BTreeMap<_, _> = statements.map(|statement| (statement.range().start, statement)).collect();
        let missed = statements.values().flat_map(|statement| &statement.words).find(|word| {
            let has_name = match (symbol.kind, word.role) {
                (Kind::Let, Role::Name) => word.root() == symbol.name,
                (Kind::Let, Role::String) => word.text.contains(&format!("{{{}}}", symbol.name)),
                (Kind::Rule, Role::RuleName) => format!(".{}", word.value()).ends_with(&format!(".{}", symbol.name)),
                (Kind::Tool, Role::ToolName | Role::String) => word.value() == symbol.name,
                _ => false,
            };
            let is_renamed = || renamed.is_some_and(|file| file.places.range(word.range()).next().is_some());
            has_name && !is_renamed() && !known.contains(&(id, word.start))
        });
        if let Some(word) = missed {
            let place = Locator::new(&policy.sources).place(Span::new(id, word.range()));
            return Err(Refusal::failed(format!("{place} has the name in a statement with an error; fix that first")));
        }
    }
    Ok(())
}

fn check_meaning(before: &Compilation, after: &Compilation, new: &str) -> Result<(), Refusal> {
    let targets = |policy: &Compilation| -> Vec<_> {
        let place = |span: Span| policy.symbols.definitions.binary_search_by_key(&span, |it| it.span).ok();
        policy.symbols.references.iter().map(|reference| place(reference.definition)).collect()
    };
    let waivers = |policy: &Compilation| -> Vec<_> {
        policy.policy.iter().flat_map(|policy| &policy.rules).map(|rule| rule.waivers.len()).collect()
    };
    let errors = |policy: &Compilation| policy.diagnostics.iter().filter(|it| it.is_error()).count();
    let is_old = |message: &str| before.diagnostics.iter().any(|old| old.message == message);
    let new_error = after.diagnostics.iter().find(|it| it.is_error() && !is_old(&it.message));
    let reason = match new_error.filter(|_| errors(after) > errors(before)) {
        Some(error) => &error.message,
        None if targets(before) != targets(after) => "a name would stand for something else",
        None if waivers(before) != waivers(after) => "a waiver would cover other rules",
        None => return Ok(()),
    };
    let policy = before.sources.first().and_then(|root| root.name.rsplit('/').next()).unwrap_or_default();
    Err(Refusal::failed(format!("{} clashes in {policy}: {reason}", quoted(new))))
}
