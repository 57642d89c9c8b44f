//! The symbols of a document and of the workspace.

use lsp_types::{SymbolKind, Uri};
use serde_json::{Value, json};

use super::View;
use super::scope::arguments;
use crate::lsp::outline::{Head, Outline, Statement, Word};
use crate::lsp::protocol::{Lines, uri};
use crate::lsp::workspace::Workspace;
use crate::text::shortened;

/// Clients ask again as the query grows.
const MAX_FOUND: usize = 2000;
const MAX_NAME: usize = 80;

struct Symbol<'a> {
    name: String,
    kind: SymbolKind,
    word: &'a Word<'a>,
}

/// An unnamed rule and a waiver go by their first words.
fn symbol<'a>(statement: &'a Statement<'a>, text: &str) -> Option<Symbol<'a>> {
    let kind = match statement.head {
        Head::Rule | Head::AfterRule => SymbolKind::FUNCTION,
        Head::Let => SymbolKind::VARIABLE,
        Head::Tool => SymbolKind::CLASS,
        Head::Test => SymbolKind::METHOD,
        Head::Assert => SymbolKind::BOOLEAN,
        Head::Waive => SymbolKind::EVENT,
        Head::Use | Head::Other => return None,
    };
    // Clients refuse a blank name.
    Some(match statement.name().filter(|word| !word.value().trim().is_empty()) {
        Some(word) => Symbol { name: word.value(), kind, word },
        None => {
            let words: Vec<_> = text.get(statement.range())?.split_whitespace().take(MAX_NAME).collect();
            Symbol { name: shortened(&words.join(" "), MAX_NAME).into_owned(), kind, word: statement.words.first()? }
        }
    })
}

fn flat(symbol: &Symbol<'_>, uri: &Uri, lines: &Lines<'_>) -> Value {
    json!({"name": symbol.name, "kind": symbol.kind, "location": {"uri": uri, "range": lines.range(symbol.word.range())}})
}

pub(crate) fn of_document(view: &View<'_>, nests: bool) -> Vec<Value> {
    let nested = |symbol: &Symbol<'_>, whole, children: Vec<Value>| {
        let (range, selection) = (view.lines.range(whole), view.lines.range(symbol.word.range()));
        json!({"name": symbol.name, "kind": symbol.kind, "range": range, "selectionRange": selection, "children": children})
    };
    let symbols = view.outline.statements.iter().filter_map(|statement| {
        let symbol = symbol(statement, view.document.text())?;
        let children = arguments(statement).into_iter().filter_map(|argument| {
            let word = &argument.word.filter(|_| !argument.name.trim().is_empty())?;
            Some(nested(&Symbol { name: argument.name, kind: SymbolKind::FIELD, word }, word.range(), Vec::new()))
        });
        Some(match nests {
            true => nested(&symbol, statement.range(), children.collect()),
            false => flat(&symbol, &view.document.uri, &view.lines),
        })
    });
    symbols.collect()
}

/// The named statements whose names hold the query's letters in order.
pub(crate) fn of_workspace(workspace: &Workspace, query: &str) -> Value {
    let (query, mut found) = (query.to_lowercase(), Vec::new());
    let fits = |name: &str| {
        let mut letters = name.chars().flat_map(char::to_lowercase);
        query.chars().all(|wanted| letters.any(|letter| letter == wanted))
    };
    for (id, path) in workspace.graph.policies() {
        let document = workspace.buffers.get(id);
        let uri = document.map(|document| document.uri.clone()).or_else(|| uri::of_path(path));
        let Some((uri, text)) = uri.zip(workspace.buffers.text(path)).filter(|_| found.len() < MAX_FOUND) else {
            continue;
        };
        let lines = Lines::new(&text, workspace.buffers.encoding).after_mark(document.is_some_and(|it| it.has_mark()));
        let outline = Outline::new(&text);
        let named = outline.statements.iter().filter(|statement| statement.name().is_some());
        let symbols = named.filter_map(|statement| symbol(statement, &text)).filter(|symbol| fits(&symbol.name));
        found.extend(symbols.take(MAX_FOUND).map(|symbol| flat(&symbol, &uri, &lines)));
    }
    found.into()
}
