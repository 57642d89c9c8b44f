//! Semantic tokens.

use std::ops::Range;

use foldhash::HashSet;
use lsp_types::Position;
use serde_json::{Value, json};

use super::View;
use crate::lsp::outline::{Role, Statement, Word};
use crate::model::FieldName;

/// In the order of the legend.
#[derive(Clone, Copy)]
enum Kind {
    Keyword,
    Operator,
    Comment,
    String,
    Regex,
    Number,
    Field,
    Let,
    Rule,
    Tool,
    Argument,
    Type,
    Pack,
    Function,
}

const KINDS: &str = "keyword operator comment string regexp number property variable function class parameter type \
                     namespace macro";
const DECLARATION: u32 = 1;
const BUILT_IN: u32 = 2;

pub(crate) fn legend() -> Value {
    json!({"tokenTypes": KINDS.split(' ').collect::<Vec<_>>(), "tokenModifiers": ["declaration", "defaultLibrary"]})
}

pub(crate) fn tokens(view: &View<'_>, wanted: Option<lsp_types::Range>) -> Value {
    // A `let` may hide a field.
    let references = view.policies.iter().take(1).flat_map(|&(policy, source)| {
        policy.symbols.references.iter().filter(move |it| it.span.source == source).map(|it| it.span.range().start)
    });
    let references: HashSet<_> = references.collect();
    let mut tokens: Vec<_> = view.outline.comments.iter().map(|range| (range.clone(), Kind::Comment, 0)).collect();
    let names = view.outline.statements.iter().filter_map(Statement::name);
    let lets: HashSet<_> = names.filter(|name| name.role == Role::Let).map(|name| name.text).collect();
    for statement in &view.outline.statements {
        let own = statement.name().filter(|name| name.role == Role::Let).map(|name| name.text);
        for word in &statement.words {
            // The compiler has no references for a statement that does not parse.
            let is_let = references.contains(&word.start) || lets.contains(word.root()) && own != Some(word.root());
            tokens.extend(parts(word, is_let).into_iter().flatten());
        }
    }
    let wanted = wanted.map_or(0..usize::MAX, |range| view.lines.offsets(range));
    tokens.retain(|(range, ..)| !range.is_empty() && range.start < wanted.end && wanted.start < range.end);
    tokens.sort_unstable_by_key(|(range, ..)| range.start);
    let (mut data, mut last) = (Vec::new(), Position::default());
    for (range, kind, modifiers) in tokens {
        let lsp_types::Range { start, end } = view.lines.range(range);
        let column = start.character - if start.line == last.line { last.character } else { 0 };
        data.extend([start.line - last.line, column, end.character - start.character, kind as u32, modifiers]);
        last = start;
    }
    json!({"data": data})
}

fn parts(word: &Word<'_>, is_let: bool) -> [Option<(Range<usize>, Kind, u32)>; 2] {
    let (kind, modifiers) = match word.role {
        Role::Name => {
            let (is_field, end) = (!is_let && FieldName::named(word.root()).is_some(), word.start + word.root().len());
            let (kind, modifiers) = if is_field { (Kind::Field, BUILT_IN) } else { (Kind::Let, 0) };
            let keys = if word.root() == "args" { Kind::Argument } else { Kind::Field };
            return [Some((word.start..end, kind, modifiers)), Some((end + 1..word.end(), keys, 0))];
        }
        Role::Mark | Role::Stray => return [None, None],
        Role::Operator if !word.text.starts_with(char::is_alphabetic) => (Kind::Operator, 0),
        Role::Keyword | Role::Operator => (Kind::Keyword, 0),
        Role::Function => (Kind::Function, BUILT_IN),
        Role::String | Role::Title | Role::File => (Kind::String, 0),
        Role::Regex => (Kind::Regex, 0),
        Role::Number => (Kind::Number, 0),
        Role::Key => (Kind::Field, 0),
        Role::Let => (Kind::Let, DECLARATION),
        Role::Rule => (Kind::Rule, DECLARATION),
        Role::RuleName => (Kind::Rule, 0),
        Role::Tool => (Kind::Tool, DECLARATION),
        Role::ToolName => (Kind::Tool, 0),
        Role::Argument => (Kind::Argument, DECLARATION),
        Role::Type => (Kind::Type, BUILT_IN),
        Role::Pack => (Kind::Pack, BUILT_IN),
    };
    [Some((word.range(), kind, modifiers)), None]
}
