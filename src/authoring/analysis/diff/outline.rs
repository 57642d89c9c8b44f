//! A policy as a list of statements without layout, comments or tests. A pack is opened only if the versions
//! have different texts of it, as bundles may.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;

use super::Version;
use crate::compiler::diag::{Locator, Source, SourceId, Span};
use crate::compiler::id::Id;
use crate::compiler::syntax;
use crate::compiler::syntax::ast::{self, Expr, ExprKind, Operator};
use crate::text::lines;
use crate::text::quote::json_string;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Use,
    Default,
    /// `timezone`, `contact` and `inspect code`.
    Setting,
    Let,
    Tool,
    Rule,
    Waiver,
    Assertion,
    /// Of a list. No statement has this kind.
    Element,
}

#[derive(Debug, Clone)]
pub(super) struct Token<'a> {
    pub text: Cow<'a, str>,
    is_spaced: bool,
}

#[derive(Debug)]
pub(super) struct Statement<'a> {
    pub kind: Kind,
    /// The path of its file, which is the same in both versions.
    pub file: &'a str,
    pub source: &'a Source,
    pub line: usize,
    /// What it declares, uses or waives. Empty for a rule without a name.
    pub name: String,
    /// The token with the name of a `let`, a rule or an assertion.
    pub name_at: Option<usize>,
    pub tokens: Vec<Token<'a>>,
    /// The tokens of its value, or of its `when` and `unless`.
    pub condition: Range<usize>,
    pub lists: Vec<List<'a>>,
    /// The token that names another file, and that file's path.
    link: Option<(usize, &'a str)>,
}

/// A list, or a single literal in a place where a list could stand.
#[derive(Debug)]
pub(super) struct List<'a> {
    /// What is compared with it, as in `domain under`. Empty for the value of a `let`.
    pub head: String,
    pub operator: String,
    /// With the operator.
    pub tokens: Range<usize>,
    pub form: Form<'a>,
    /// Each with its line. Those from a file are without quotes.
    pub elements: Vec<(Cow<'a, str>, usize)>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Form<'a> {
    Single,
    Brackets,
    Lines(&'a Source),
}

impl<'a> Version<'a> {
    /// Each pack that it uses, with its place among the sources.
    pub(super) fn packs(self) -> impl Iterator<Item = (usize, &'a Source)> {
        self.policy.notes.packs.iter().filter_map(move |&at| Some((at, self.sources.get(at)?)))
    }

    /// Whether a source is a pack, and no edit can lie in it.
    pub(super) fn is_closed(self, at: usize, other: Version<'_>) -> bool {
        let Some((_, own)) = self.packs().find(|&(place, _)| place == at) else { return false };
        other.packs().all(|(_, pack)| pack.name != own.name || pack.text == own.text)
    }
}

pub(super) fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or("main.policy")
}

/// `paths` has one for each source.
pub(super) fn outline<'a>(version: Version<'a>, other: Version<'_>, paths: &'a [String]) -> Vec<Statement<'a>> {
    let links = version.policy.notes.links.iter().copied().collect();
    let reader = Reader { locator: Locator::new(version.sources), links, paths };
    let files = version.sources.iter().zip(paths).enumerate().take(version.policy.notes.files);
    let mut statements = Vec::new();
    for (id, (source, file)) in files {
        if !version.is_closed(id, other) {
            let parsed = syntax::parse(&source.text, SourceId::at(id), &mut Vec::new());
            statements.extend(parsed.statements.iter().filter_map(|it| reader.statement(it, source, file)));
        } else if id == 0 {
            // A pack by itself means the same as a file that uses it.
            let tokens = ["use", &source.name].map(|text| Token { text: text.into(), is_spaced: true }).into();
            statements.push(Statement { name: source.name.clone(), tokens, ..Statement::new(Kind::Use, source, file) });
        }
    }
    statements
}

struct Reader<'a> {
    locator: Locator<'a>,
    links: HashMap<Span, SourceId>,
    paths: &'a [String],
}

impl<'a> Reader<'a> {
    fn statement(
        &self,
        parsed: &ast::Spanned<ast::Statement>,
        source: &'a Source,
        file: &'a str,
    ) -> Option<Statement<'a>> {
        use ast::Statement::{Assert, Contact, Default, InspectCode, Let, Rule, Test, Timezone, Tool, Use, Waive};
        let (kind, name, conditions): (_, _, Vec<&Expr>) = match &parsed.value {
            Use(it) => (Kind::Use, Some(&it.target), Vec::new()),
            Default(_) => (Kind::Default, None, Vec::new()),
            InspectCode | Timezone(_) | Contact(_) => (Kind::Setting, None, Vec::new()),
            Let(it) => (Kind::Let, Some(&it.name), vec![&it.value]),
            Tool(it) => (Kind::Tool, Some(&it.name), Vec::new()),
            Rule(it) => (Kind::Rule, it.name.as_ref(), [&it.when].into_iter().chain(&it.unless).collect()),
            Waive(it) => (Kind::Waiver, Some(&it.rule), it.when.iter().collect()),
            Assert(it) => (Kind::Assertion, Some(&it.name), vec![&it.when]),
            Test(_) => return None,
        };
        let text = source.slice(parsed.span);
        let places: Vec<_> = syntax::token_places(text).collect();
        let at = |offset: u32| places.partition_point(|it| it.start + (parsed.span.start as usize) < offset as usize);
        let range = |span: Span| at(span.start)..at(span.end);
        let mut statement = Statement { line: self.locator.line(parsed.span), ..Statement::new(kind, source, file) };
        let mut end = 0;
        for place in &places {
            let is_spaced = std::mem::replace(&mut end, place.end) < place.start;
            statement.tokens.push(Token { text: text.get(place.clone())?.into(), is_spaced });
        }
        statement.name = match kind {
            Kind::Default | Kind::Setting => statement.tokens.first()?.text.to_string(),
            _ => name.map(|name| name.value.clone()).unwrap_or_default(),
        };
        let can_be_renamed = matches!(kind, Kind::Let | Kind::Rule | Kind::Assertion);
        statement.name_at = name.filter(|_| can_be_renamed).map(|name| at(name.span.start));
        if let (Some(first), Some(last)) = (conditions.first(), conditions.last()) {
            statement.condition = range(first.span.to(last.span));
        }
        let target = match &parsed.value {
            Use(it) if !it.is_pack => Some(it.target.span),
            Let(it) if let ExprKind::Lines(target) = &it.value.value => Some(target.span),
            _ => None,
        };
        statement.link =
            target.and_then(|span| Some((at(span.start), self.paths.get(self.links.get(&span)?.index())?.as_str())));
        let mut lists = Vec::new();
        for condition in conditions {
            let value = self.list(condition, &statement, &range).filter(|_| kind == Kind::Let);
            lists.extend(value);
            self.compared_lists(condition, &statement, &range, &mut lists);
        }
        Some(Statement { lists, ..statement })
    }

    fn compared_lists(
        &self,
        expr: &Expr,
        statement: &Statement<'a>,
        range: &dyn Fn(Span) -> Range<usize>,
        lists: &mut Vec<List<'a>>,
    ) {
        let parts: Vec<&Expr> = match &expr.value {
            ExprKind::Not(part) | ExprKind::Surely(part) => vec![part],
            ExprKind::All(parts) | ExprKind::Any(parts) => parts.iter().collect(),
            ExprKind::History(it) => [&it.condition].into_iter().chain(&it.since).collect(),
            ExprKind::Compare(it) => {
                let operator = match it.operator.value {
                    Operator::Equal => "in".to_owned(),
                    Operator::NotEqual => "not in".to_owned(),
                    _ => statement.words(range(it.operator.span)),
                };
                lists.extend(self.list(&it.right, statement, range).map(|list| List {
                    head: format!("{} {operator}", statement.words(range(it.left.span))),
                    tokens: range(it.operator.span.to(it.right.span)),
                    operator,
                    ..list
                }));
                vec![&it.left]
            }
            _ => Vec::new(),
        };
        parts.into_iter().for_each(|part| self.compared_lists(part, statement, range, lists));
    }

    fn list(&self, expr: &Expr, statement: &Statement<'a>, range: &dyn Fn(Span) -> Range<usize>) -> Option<List<'a>> {
        let element = |item: &Expr| (statement.words(range(item.span)).into(), self.locator.line(item.span));
        let (form, elements) = match &expr.value {
            ExprKind::List(items) => (Form::Brackets, items.iter().map(element).collect()),
            ExprKind::String(_) | ExprKind::Number(_) | ExprKind::Regex { .. } => (Form::Single, vec![element(expr)]),
            ExprKind::Lines(target) => {
                let id = *self.links.get(&target.span)?;
                let source = self.locator.source(id)?;
                let entries = lines::entries(&source.text)
                    .filter_map(|(place, entry)| Some((entry.ok()?, self.locator.line(Span::new(id, place)))));
                (Form::Lines(source), entries.collect())
            }
            _ => return None,
        };
        Some(List { head: String::new(), operator: String::new(), tokens: range(expr.span), form, elements })
    }
}

impl<'a> Statement<'a> {
    fn new(kind: Kind, source: &'a Source, file: &'a str) -> Self {
        let (name, tokens, lists) = Default::default();
        Self { kind, file, source, line: 1, name, name_at: None, tokens, condition: 0..0, lists, link: None }
    }

    /// What tells it from others of its kind.
    pub fn identity(&self) -> &str {
        self.link.filter(|_| self.kind == Kind::Use).map_or(&self.name, |(_, path)| path)
    }

    /// These tokens on one line.
    pub fn words(&self, range: Range<usize>) -> String {
        joined(self.tokens.get(range).unwrap_or_default().iter().cloned())
    }

    /// Its tokens, with other text in the place of some ranges of them, which come in order.
    pub fn replaced(&self, replacements: &[(Range<usize>, String)]) -> Vec<Token<'a>> {
        let (mut tokens, mut next) = (Vec::new(), 0);
        for (range, text) in replacements {
            tokens.extend_from_slice(self.tokens.get(next..range.start).unwrap_or_default());
            tokens.extend((!text.is_empty()).then(|| Token { text: text.clone().into(), is_spaced: true }));
            next = range.end.max(next);
        }
        tokens.extend_from_slice(self.tokens.get(next..).unwrap_or_default());
        tokens
    }

    /// One line to be compiled, in which another file has its path.
    pub fn code(&self, mut replacements: Vec<(Range<usize>, String)>) -> String {
        let link = self.link.filter(|(at, _)| replacements.iter().all(|(range, _)| !range.contains(at)));
        replacements.extend(link.map(|(at, path)| (at..at + 1, json_string(path))));
        replacements.sort_by_key(|(range, _)| range.start);
        joined(self.replaced(&replacements))
    }

    /// Its tokens without its own name or that of a used file, and with other text for some ranges.
    pub fn body(&self, mut replacements: Vec<(Range<usize>, String)>) -> Vec<Token<'a>> {
        let without = |range| (range, String::new());
        match (self.kind, self.name_at, self.link) {
            (Kind::Rule, Some(at), _) => {
                let colon = self.tokens.iter().position(|token| token.text == ":").unwrap_or(at);
                replacements.extend([at.saturating_sub(1)..at + 1, colon..colon + 1].map(without));
            }
            (_, Some(at), _) => replacements.push(without(0..at + 2)),
            (Kind::Use, _, Some((at, _))) => replacements.push(without(at..at + 1)),
            _ => {}
        }
        replacements.sort_by_key(|(range, _)| range.start);
        self.replaced(&replacements)
    }
}

/// The same for any layout of the same tokens.
pub(super) fn key(tokens: &[Token<'_>]) -> String {
    tokens.iter().map(|token| &*token.text).filter(|text| *text != ",").collect::<Vec<_>>().join(" ")
}

pub(super) fn joined<'a>(tokens: impl IntoIterator<Item = Token<'a>>) -> String {
    let mut line = String::new();
    for Token { text, is_spaced } in tokens {
        let closes = matches!(&*text, "]" | ")");
        if closes && line.ends_with(',') {
            line.pop();
        }
        if is_spaced && !closes && !line.is_empty() && !line.ends_with(['[', '(']) {
            line.push(' ');
        }
        line.push_str(&text);
    }
    line
}
