//! Definitions and references.

use std::ops::Range;
use std::path::Path;

use foldhash::HashSet;
use lsp_types::Location;

use super::View;
use super::scope::{Declaration, Scope};
use crate::compiler::diag::Span;
use crate::compiler::driver::tidy;
use crate::compiler::id::Id;
use crate::compiler::symbols::Kind;
use crate::compiler::{Compilation, packs};
use crate::lsp::outline::{Role, subject};
use crate::lsp::protocol::uri;
use crate::lsp::workspace::{self, Buffers, FileId, Places, file_of, target_of};
use crate::runtime::layers::Request;

/// A `let`, a rule or a tool, as one policy knows it.
pub(super) struct Symbol<'a> {
    pub kind: Kind,
    pub policy: &'a Compilation,
    pub definition: Span,
    /// Without a prefix or quotes.
    pub name: &'a str,
    /// Where the document has the name.
    pub here: Range<usize>,
}

impl Symbol<'_> {
    pub fn file(&self) -> Option<FileId> {
        self.policy.sources.get(self.definition.source.index()).map(file_of)
    }

    /// The policies that may mention it.
    pub fn policies<'a>(&self, view: &View<'a>) -> Vec<&'a Path> {
        let (graph, buffers) = (&view.workspace.graph, &view.workspace.buffers);
        let file = self.file();
        let is_in_pack = file.as_ref().is_some_and(|file| workspace::packs::at(file.path()).is_some());
        let has_name = |path: &Path| buffers.text(path).is_some_and(|text| text.contains(self.name));
        let mentioning = graph.policies().filter(|(_, path)| is_in_pack && has_name(path)).map(|(id, _)| id);
        let users = graph.with_users(file.iter().chain([&view.document.id]).chain(mentioning));
        users.into_iter().filter_map(|id| graph.path(id)).collect()
    }

    /// Where another policy has its name, and whether that is the definition.
    pub fn mentions(&self, policy: &Compilation) -> Vec<(Span, bool)> {
        let file = self.file();
        let source = policy.sources.iter().position(|source| Some(file_of(source)) == file);
        let Some(definition) = source.map(|at| Span { source: Id::at(at), ..self.definition }) else {
            return Vec::new();
        };
        let references = policy.symbols.references.iter().filter(|it| it.definition == definition).map(|it| it.span);
        let names = |span: Span| {
            let text = policy.sources.get(span.source.index()).map_or("", |source| source.slice(span));
            names_in(text, self.name, self.kind).into_iter().map(move |range| (span.part(range), span == definition))
        };
        std::iter::once(definition).chain(references).flat_map(names).collect()
    }
}

/// Where the name stands in what the compiler takes for a reference: `git.NAME`, `"NAME"`, `{NAME}` or a whole message.
fn names_in(text: &str, name: &str, kind: Kind) -> Vec<Range<usize>> {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let fits = |range: &Range<usize>| {
        let (before, after) = (text.get(..range.start).unwrap_or_default(), text.get(range.end..).unwrap_or_default());
        match kind {
            Kind::Let if text != name => {
                let opening = before.trim_end().trim_end_matches("len(").trim_end();
                !after.starts_with(is_in_name) && opening.chars().rev().take_while(|&c| c == '{').count() % 2 == 1
            }
            Kind::Let | Kind::Rule | Kind::Tool => matches!(after, "" | "\"") && !before.ends_with(is_in_name),
        }
    };
    text.rmatch_indices(name).map(|(start, _)| start..start + name.len()).filter(fits).collect()
}

pub(super) fn compile(path: &Path, buffers: &Buffers) -> Compilation {
    Request::new(&buffers.origin(path)).compile_from(buffers)
}

/// What the compiler has at this offset.
pub(super) fn symbol_at<'a>(view: &View<'a>, offset: usize) -> Option<Symbol<'a>> {
    view.policies.iter().find_map(|&(policy, source)| {
        let definitions = &policy.symbols.definitions;
        let references = policy.symbols.references.iter().map(|it| (it.span, it.definition));
        let mentions = references.chain(definitions.iter().map(|it| (it.span, it.span)));
        let mut here = mentions.filter(|(it, _)| it.source == source && (it.start..=it.end).contains(&(offset as u32)));
        here.find_map(|(span, definition)| {
            let kind = definitions.iter().find(|it| it.span == definition)?.kind;
            let name = policy.sources.get(definition.source.index())?.slice(definition).trim_matches('"');
            let text = view.slice(span.range());
            let mut names = names_in(text, name, kind).into_iter().map(|range| span.part(range).range());
            let is_message = kind == Kind::Let && text.starts_with('"');
            let here = names.find(|range| !is_message || (range.start..=range.end).contains(&offset))?;
            Some(Symbol { kind, policy, definition, name, here })
        })
    })
}

/// What the name at this offset stands for, also in a statement that does not compile.
pub(super) fn declaration_at<'a>(view: &View<'_>, scope: &'a Scope<'_>, offset: usize) -> Option<Declaration<'a>> {
    if let Some(symbol) = symbol_at(view, offset) {
        let file = symbol.file()?;
        let file = scope.files.iter().find(|it| file_of(it.source) == file)?;
        let statement = file.outline.statement_at(symbol.definition.range().start)?;
        return Some(Declaration { file, statement, word: statement.name()? });
    }
    let (statement, index) = view.outline.word_at(offset)?;
    let word = statement.words.get(index)?;
    match word.role {
        Role::Name if word.root() == "args" && offset > word.start + word.root().len() => {
            let name = word.text.split('.').nth(1)?;
            scope.tools_at(statement, index).into_iter().find_map(|tool| {
                let Declaration { file, statement, .. } = tool.declaration?;
                let word = statement.words.iter().find(|it| it.role == Role::Argument && it.value() == name)?;
                Some(Declaration { file, statement, word })
            })
        }
        // In its own value, a `let`'s name is the field's.
        Role::Name => {
            scope.find(Role::Let, word.root()).filter(|it| !it.file.is_own || it.statement.range() != statement.range())
        }
        Role::Let => scope.find(Role::Let, word.text),
        Role::Rule | Role::RuleName => scope.find(Role::Rule, &word.value()),
        Role::Tool | Role::ToolName => scope.find(Role::Tool, &word.value()),
        Role::String if subject::field_of(&statement.words, index)?.text == "tool" => {
            scope.find(Role::Tool, &word.value())
        }
        _ => None,
    }
}

pub(crate) fn definition(view: &View<'_>, offset: usize) -> Option<Location> {
    let (scope, buffers) = (Scope::new(view), &view.workspace.buffers);
    if let Some(declaration) = declaration_at(view, &scope, offset) {
        return Places::new(&declaration.file.policy.sources, buffers).location(declaration.span());
    }
    let (statement, index) = view.outline.word_at(offset)?;
    let word = statement.words.get(index)?;
    let path = match word.role {
        Role::Pack => workspace::packs::copy(packs::find(word.text)?).ok()?,
        Role::File => {
            // As the client spells it, unless a link makes that another file.
            let (real, plain) =
                (target_of(&view.document.id, word.text)?, view.document.path.with_file_name(word.value()));
            if FileId::of(&tidy(&plain)) == FileId::of(&real) {
                tidy(&plain)
            } else {
                FileId::of(&real).path().to_owned()
            }
        }
        // `waive git.*`
        Role::RuleName => {
            let file = scope.files.iter().find(|file| Some(file.stem()) == word.text.strip_suffix('.'))?;
            return Places::new(&file.policy.sources, buffers).location(Span::new(file.id, 0..0));
        }
        _ => return None,
    };
    let uri = buffers.get(&FileId::of(&path)).map(|document| document.uri.clone());
    Some(Location::new(uri.or_else(|| uri::of_path(&path).filter(|_| path.is_file()))?, lsp_types::Range::default()))
}

pub(crate) fn references(view: &View<'_>, offset: usize, with_declaration: bool) -> Option<Vec<Location>> {
    let (symbol, buffers) = (symbol_at(view, offset)?, &view.workspace.buffers);
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    for path in symbol.policies(view) {
        let policy = compile(path, buffers);
        let places = Places::new(&policy.sources, buffers);
        let mentions =
            symbol.mentions(&policy).into_iter().filter(|(_, is_definition)| with_declaration || !is_definition);
        let locations = mentions.filter_map(|(span, _)| places.location(span));
        found.extend(locations.filter(|location| seen.insert((location.uri.to_string(), location.range))));
    }
    found.sort_by(|one, other| (&one.uri, one.range.start).cmp(&(&other.uri, other.range.start)));
    Some(found)
}
