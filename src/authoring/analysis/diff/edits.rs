//! What was edited, in the author's terms: statements, and the elements of their lists.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::outline::{Form, Kind, List, Statement, Token, file_name, joined, key};
use super::pairing::Pair;
use crate::compiler::diag::Source;
use crate::text::quote::json_string;
use crate::text::shortened;
use crate::text::suggest::counted;

/// A description quotes at most this many characters in one piece.
const MAX_QUOTED: usize = 160;
/// A longer start that both versions of a clause share is left out.
const MAX_REPEATED: usize = 40;
/// Of more elements than can each be an edit, this many are, and the others are one edit together.
const FIRST_ELEMENTS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Added,
    Removed,
    Changed,
    Renamed,
    Moved,
}

#[derive(Debug, Serialize)]
pub(crate) struct Edit {
    pub kind: Kind,
    pub action: Action,
    /// That of the statement, also for an element.
    pub name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub elements: Vec<String>,
    pub description: String,
    /// In the old version for what is removed, else in the new one.
    pub file: String,
    pub line: usize,
    #[serde(skip)]
    pub(super) pair: Pair,
    #[serde(skip)]
    pub(super) scope: Scope,
}

/// What of its statement an edit covers.
#[derive(Debug)]
pub(super) enum Scope {
    /// Nothing that a verdict can depend on.
    Inert,
    /// A name that a verdict may depend on, through `chance` or `waive PREFIX.*`.
    Name,
    /// All but these lists, each by its place in the old and in the new statement.
    Statement {
        lists: Vec<[usize; 2]>,
    },
    Elements {
        list: [usize; 2],
    },
}

impl Edit {
    /// `file:line`, without the folder.
    pub fn place(&self) -> String {
        format!("{}:{}", file_name(&self.file), self.line)
    }

    fn new(statement: &Statement<'_>, pair: Pair, action: Action, description: String, scope: Scope) -> Self {
        let Statement { kind, name, source, line, .. } = statement;
        let is_inert = *kind == Kind::Assertion || *kind == Kind::Setting && name == "contact";
        let (file, scope) = (source.name.clone(), if is_inert { Scope::Inert } else { scope });
        Self {
            kind: *kind,
            action,
            name: name.clone(),
            elements: Vec::new(),
            description,
            file,
            line: *line,
            pair,
            scope,
        }
    }
}

/// Up to `most` elements that a list has gained, or lost, are an edit each.
pub(super) fn edits([old, new]: [&[Statement<'_>]; 2], pairs: &[Pair], most: usize) -> Vec<Edit> {
    let mut edits = Vec::new();
    for &pair in pairs {
        let whole = |statement, action, verb| {
            let scope = Scope::Statement { lists: Vec::new() };
            Edit::new(statement, pair, action, format!("{verb} {}", in_full(statement)), scope)
        };
        match (pair[0].and_then(|at| old.get(at)), pair[1].and_then(|at| new.get(at))) {
            (Some(old), Some(new)) => Both { old, new, pair }.edits(most, &mut edits),
            (Some(old), None) => edits.push(whole(old, Action::Removed, "removed")),
            (None, new) => edits.extend(new.map(|new| whole(new, Action::Added, "added"))),
        }
    }
    edits
}

fn in_full(statement: &Statement<'_>) -> String {
    let (start, from) = match statement.kind {
        Kind::Waiver => ("waiver of ", 1),
        Kind::Rule if statement.name.is_empty() => ("the rule ", 0),
        _ => ("", 0),
    };
    format!("{start}{}", shortened(&statement.words(from..statement.tokens.len()), MAX_QUOTED))
}

fn title(statement: &Statement<'_>) -> String {
    let name = &statement.name;
    match statement.kind {
        Kind::Rule if name.is_empty() => "the rule".to_owned(),
        Kind::Rule => format!("rule {name}"),
        Kind::Let => format!("let {name}"),
        Kind::Tool => format!("tool {name}"),
        Kind::Waiver => format!("waiver of {name}"),
        Kind::Assertion => format!("assert {}", json_string(name)),
        Kind::Use | Kind::Default | Kind::Setting | Kind::Element => in_full(statement),
    }
}

/// A statement that both versions have.
struct Both<'a> {
    old: &'a Statement<'a>,
    new: &'a Statement<'a>,
    pair: Pair,
}

impl Both<'_> {
    fn edits(&self, most: usize, edits: &mut Vec<Edit>) {
        let Self { old, new, pair } = *self;
        if old.name != new.name && old.kind != Kind::Waiver {
            let draws = new.tokens.iter().any(|token| token.text == "chance");
            let has_a_prefix = old.kind == Kind::Rule && (old.name.contains('.') || new.name.contains('.'));
            let description = match new.name.as_str() {
                "" => format!("removed the name of {}", title(old)),
                name if old.name.is_empty() => format!("named the rule {name}"),
                name if matches!(new.kind, Kind::Let | Kind::Rule) => format!("renamed {} to {name}", title(old)),
                name => format!("renamed {} to {}", title(old), json_string(name)),
            };
            let scope = if draws || has_a_prefix { Scope::Name } else { Scope::Inert };
            edits.push(Edit::new(new, pair, Action::Renamed, description, scope));
        }
        let lists = if new.kind == Kind::Assertion { Vec::new() } else { self.paired_lists() };
        let [before, after] = [(old, 0), (new, 1)].map(|(statement, side)| {
            let hidden = lists.iter().filter_map(|places| statement.lists.get(*places.get(side)?));
            statement.body(hidden.map(|list| (list.tokens.clone(), format!("{} […]", list.operator))).collect())
        });
        let mut told = Vec::new();
        told.extend(
            (old.file != new.file).then(|| format!("moved {} from {}", title(new), file_name(&old.source.name))),
        );
        let is_changed = key(&before) != key(&after);
        told.extend(is_changed.then(|| match new.kind {
            Kind::Use | Kind::Default | Kind::Setting => format!("changed {} -> {}", in_full(old), in_full(new)),
            _ => format!("changed {}: {}", title(new), difference(new.kind, &before, &after)),
        }));
        if !told.is_empty() {
            let action = if is_changed { Action::Changed } else { Action::Moved };
            edits.push(Edit::new(new, pair, action, told.join(" and "), Scope::Statement { lists: lists.clone() }));
        }
        for list in lists {
            [Action::Added, Action::Removed].into_iter().for_each(|action| self.elements(list, action, most, edits));
        }
    }

    /// The lists that stand for the same comparison in both statements.
    fn paired_lists(&self) -> Vec<[usize; 2]> {
        let mut by_head = HashMap::<&str, [Vec<(usize, &List<'_>)>; 2]>::default();
        self.old.lists.iter().enumerate().for_each(|it| by_head.entry(&it.1.head).or_default()[0].push(it));
        self.new.lists.iter().enumerate().for_each(|it| by_head.entry(&it.1.head).or_default()[1].push(it));
        let both =
            by_head.values().filter(|[old, new]| old.len() == new.len()).flat_map(|[old, new]| old.iter().zip(new));
        let both = both.filter(|((_, old), (_, new))| match (old.form, new.form) {
            (Form::Lines(_), Form::Lines(_)) => true,
            (Form::Single, Form::Single) | (Form::Lines(_), _) | (_, Form::Lines(_)) => false,
            _ => true,
        });
        let mut lists: Vec<_> = both.map(|((old, _), (new, _))| [*old, *new]).collect();
        lists.sort_unstable();
        lists
    }

    fn elements(&self, list: [usize; 2], action: Action, most: usize, edits: &mut Vec<Edit>) {
        let Some((old, new)) = self.old.lists.get(list[0]).zip(self.new.lists.get(list[1])) else { return };
        let (statement, own, other, verb, word) = match action {
            Action::Added => (self.new, new, old, "added", "to"),
            _ => (self.old, old, new, "removed", "from"),
        };
        let mut seen: HashSet<_> = other.elements.iter().map(|(text, _)| text).collect();
        let changed: Vec<_> = own.elements.iter().filter(|(text, _)| seen.insert(text)).collect();
        let singles = if changed.len() <= most { changed.len() } else { FIRST_ELEMENTS.min(most / 2) };
        let Some((singles, others)) = changed.split_at_checked(singles) else { return };
        let (source, is_quoted): (&Source, _) =
            if let Form::Lines(source) = own.form { (source, false) } else { (statement.source, true) };
        let shown = |text: &str| {
            shortened(&if is_quoted { text.to_owned() } else { json_string(text) }, MAX_QUOTED).into_owned()
        };
        let whole = if new.head.is_empty() {
            self.new.name.clone()
        } else {
            format!("{} […] of {}", new.head, title(self.new))
        };
        for batch in singles.chunks(1).chain([others]) {
            let (what, line) = match batch {
                [] => continue,
                [(text, line)] => (shown(text), *line),
                [(first, line), .., (last, _)] => (
                    format!("{} from {} to {}", counted(batch.len(), "more element"), shown(first), shown(last)),
                    *line,
                ),
            };
            let edit = Edit::new(
                self.new,
                self.pair,
                action,
                format!("{verb} {what} {word} {whole}"),
                Scope::Elements { list },
            );
            let elements = batch.iter().map(|(text, _)| text.to_string()).collect();
            edits.push(Edit { kind: Kind::Element, elements, file: source.name.clone(), line, ..edit });
        }
    }
}

/// The clauses that only the old statement has, and those that only the new one has.
fn difference(kind: Kind, before: &[Token<'_>], after: &[Token<'_>]) -> String {
    let [old, new] = [before, after].map(|tokens| {
        let each = clauses(kind, tokens).into_iter().filter_map(|range| tokens.get(range));
        each.map(|clause| (key(clause), joined(clause.iter().cloned()))).collect::<Vec<_>>()
    });
    let only = |own: &[(String, String)], other: &[(String, String)]| {
        let other: HashSet<_> = other.iter().map(|(key, _)| key).collect();
        let runs = own.split(|(key, _)| other.contains(key)).filter(|run| !run.is_empty());
        let runs = runs.map(|run| run.iter().map(|(_, text)| text.trim_end_matches(',')).collect::<Vec<_>>().join(" "));
        runs.map(|run| shortened(&run, MAX_QUOTED).into_owned()).collect::<Vec<_>>().join(" … ")
    };
    let (gone, come) = (only(&old, &new), only(&new, &old));
    let shared = ["and ", "or "].into_iter().find(|word| gone.starts_with(word) && come.starts_with(word));
    let rest = |text: &str| shortened(text.trim_start_matches(shared.unwrap_or(" ")), 4 * MAX_QUOTED).into_owned();
    match (gone.is_empty(), come.is_empty()) {
        (true, true) => "its clauses are in another order".to_owned(),
        (true, false) => format!("now with {}", rest(&come)),
        (false, true) => format!("now without {}", rest(&gone)),
        (false, false) => match long_shared_start(&gone, &come) {
            0 => format!("{} -> {}", rest(&gone), rest(&come)),
            cut => [gone, come].map(|text| format!("… {}", rest(text.get(cut..).unwrap_or(&text)))).join(" -> "),
        },
    }
}

/// How many bytes of equal words can be left out, so that one such word remains. 0 if they are few.
fn long_shared_start(one: &str, other: &str) -> usize {
    let words = one.split_inclusive(' ').zip(other.split_inclusive(' '));
    let lengths: Vec<_> = words.take_while(|(one, other)| one == other).map(|(word, _)| word.len()).collect();
    Some(lengths.iter().rev().skip(1).sum()).filter(|&cut| cut > MAX_REPEATED).unwrap_or(0)
}

fn clauses(kind: Kind, tokens: &[Token<'_>]) -> Vec<Range<usize>> {
    let text = |at: usize| tokens.get(at).map_or("", |token| &token.text);
    let starts = |at: usize| match kind {
        Kind::Tool => matches!(text(at + 1), ":" | "?") && text(at) != "?" || text(at) == "}",
        _ => {
            let is_message =
                at + 1 == tokens.len() && text(at).starts_with('"') && matches!(kind, Kind::Rule | Kind::Waiver);
            is_message || matches!(text(at), "when" | "after" | "unless" | "and" | "or" | "then" | "until")
        }
    };
    let (mut edges, mut depth) = (vec![0], 0);
    // What a total counts stays in one piece.
    for at in 1..tokens.len() {
        match text(at) {
            "(" if depth > 0 || matches!(text(at - 1), "seen" | "count" | "sum") => depth += 1,
            ")" if depth > 0 => depth -= 1,
            _ if depth == 0 && starts(at) => edges.push(at),
            _ => {}
        }
    }
    edges.push(tokens.len());
    edges.array_windows().map(|&[start, end]| start..end).collect()
}
