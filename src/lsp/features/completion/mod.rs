//! Completion. It goes by the words before the cursor, so the statement need not parse.

mod names;
mod precedents;
mod values;

use std::ops::Range;

use foldhash::HashSet;
use lsp_types::{CompletionItem, CompletionItemKind as Kind, CompletionTextEdit, Documentation, TextEdit};

use super::hover::markdown;
use super::scope::Scope;
use super::{View, keywords};
use crate::authoring::analysis::lints;
use crate::compiler::check::TYPES;
use crate::compiler::diag::Severity;
use crate::compiler::packs::PACKS;
use crate::compiler::syntax::words::{EFFECTS, OPERATORS, STATEMENTS};
use crate::lsp::outline::{FUNCTIONS, Head, Role, Slot, Statement, Word, is_at_margin};
use crate::text::quote::json_string;

const VERDICTS: &str = "allow trust approve block respond fail";
/// The effects that only an `after` rule can have, and those that it shares.
const CHANGES: &str = "set remove redact";
const SHARED_EFFECTS: &str = "warn block";

/// The best come first.
struct Item {
    label: String,
    kind: Kind,
    detail: Option<String>,
    /// In Markdown.
    documentation: Option<String>,
}

impl Item {
    fn new(label: impl Into<String>, kind: Kind) -> Self {
        Self { label: label.into(), kind, detail: None, documentation: None }
    }

    fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    fn documentation(self, documentation: impl Into<String>) -> Self {
        Self { documentation: Some(documentation.into()), ..self }
    }
}

/// Where a word is being typed.
struct Site<'a> {
    view: &'a View<'a>,
    scope: &'a Scope<'a>,
    statement: &'a Statement<'a>,
    /// That the word has in the statement, or will have.
    index: usize,
    slot: Slot,
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

pub(crate) fn complete(view: &View<'_>, offset: usize) -> Vec<CompletionItem> {
    let word_end = offset
        + view.document.text().get(offset..).unwrap_or_default().split(|c| !is_in_word(c)).next().map_or(0, str::len);
    let word_start = view.slice(0..offset).trim_end_matches(is_in_word).len();
    if let Some(comment) = view.outline.comment_at(offset) {
        return finish(
            view,
            word_start..word_end,
            silenced_lints(view.slice(comment.start..word_start)),
            str::to_owned,
        );
    }
    let statement = offset.checked_sub(1).and_then(|before| view.outline.statement_at(before));
    let is_literal =
        |word: &&Word<'_>| word.start < offset && offset <= word.end() && word.text.starts_with(['"', '/']);
    let literal = statement.and_then(|statement| statement.words.iter().find(is_literal));
    let start = literal.map_or(word_start, |word| word.start);
    let Some(statement) = start.checked_sub(1).and_then(|before| view.outline.statement_at(before)) else {
        let items = if literal.is_none() { words(STATEMENTS.iter().copied()) } else { Vec::new() };
        return finish(view, word_start..word_end, items, str::to_owned);
    };
    let index = statement.words.partition_point(|word| word.start < start);
    let slot = statement.words.iter().take(index).next_back().map_or(Slot::Statement, |word| word.next);
    let site = Site { view, scope: &Scope::new(view), statement, index, slot };
    match literal {
        Some(word) if word.is_quoted() && (word.is_unclosed || offset < word.end()) => {
            site.in_string(word, word_start, offset)
        }
        Some(_) => Vec::new(),
        None => site.outside_strings(word_start..word_end, offset),
    }
}

impl Site<'_> {
    fn in_string(&self, word: &Word<'_>, word_start: usize, offset: usize) -> Vec<CompletionItem> {
        let before = self.view.slice(word.start..word_start);
        let rest = self.view.slice(offset..word.end()).split(|c| !is_in_word(c)).next().unwrap_or_default();
        if self.slot == Slot::End && before.ends_with('{') && !before.ends_with("{{") {
            return self.name(word_start..offset + rest.len(), offset, || self.fields_and_lets());
        }
        // With an opening quote too many, the last string of the line is the one that seems unclosed.
        let is_on_this_line = |it: &&Word<'_>| !self.view.slice(word.start..it.start).contains(['\n', '\r']);
        let is_open = self.statement.words.iter().skip(self.index).take_while(is_on_this_line).any(|it| it.is_unclosed);
        let end = if is_open { offset + rest.len() } else { word.end() - 1 };
        finish(self.view, word.start + 1..end, self.values(), |label| {
            let quoted = json_string(label);
            quoted.get(1..quoted.len() - usize::from(!is_open)).unwrap_or_default().to_owned()
        })
    }

    fn outside_strings(&self, range: Range<usize>, offset: usize) -> Vec<CompletionItem> {
        let is_at_margin = is_at_margin(self.view.document.text(), range.start);
        let statements =
            || if is_at_margin || self.slot == Slot::End { words(STATEMENTS.iter().copied()) } else { Vec::new() };
        let mut items = match self.slot {
            Slot::Operand => {
                let values = if self.view.slice(range.clone()).contains('.') { Vec::new() } else { self.values() };
                let mut items = finish(self.view, range.clone(), values, json_string);
                let first = items.len();
                items.extend(self.name(range, offset, || self.operands().into_iter().chain(statements()).collect()));
                items
                    .iter_mut()
                    .skip(first)
                    .for_each(|item| item.sort_text = item.sort_text.take().map(|it| format!("z{it}")));
                return items;
            }
            Slot::Setting => return self.name(range, offset, names::settings),
            _ => self.others(),
        };
        items.extend(statements());
        finish(self.view, range, items, str::to_owned)
    }

    /// A name from `roots`, or the key after its dot.
    fn name(&self, range: Range<usize>, offset: usize, roots: impl FnOnce() -> Vec<Item>) -> Vec<CompletionItem> {
        match self.view.slice(range.start..offset).rsplit_once('.') {
            Some((root, _)) => {
                finish(self.view, range.start + root.len() + 1..range.end, self.keys(root), str::to_owned)
            }
            None => {
                let keys = self.view.slice(offset..range.end).find('.');
                finish(self.view, range.start..keys.map_or(range.end, |dot| offset + dot), roots(), str::to_owned)
            }
        }
    }

    fn before(&self) -> impl DoubleEndedIterator<Item = &Word<'_>> {
        self.statement.words.iter().take(self.index)
    }

    fn operands(&self) -> Vec<Item> {
        let previous = self.before().next_back();
        let keywords = match previous.map(|word| (word.role, word.text)) {
            Some((Role::Operator, _) | (_, "[" | "," | "unknown" | "by" | "within")) => "",
            Some((_, "=")) => "not surely unknown lines true false",
            _ => "not surely unknown true false",
        };
        let functions = FUNCTIONS.iter().copied().filter(|_| !keywords.is_empty());
        self.fields_and_lets().into_iter().chain(words(keywords.split_whitespace().chain(functions))).collect()
    }

    /// What can follow an operand.
    fn continuations(&self) -> Vec<Item> {
        let previous = self.before().next_back().map_or("", |word| word.text);
        if previous == "not" {
            return words(["in"]);
        }
        let is_left_side =
            self.before().rev().take_while(|it| it.role != Role::Keyword).all(|it| it.role != Role::Operator);
        let operators = ["==", "!=", "<", "<=", ">", ">=", "not in"].into_iter().chain(OPERATORS.iter().copied());
        let (mut open, mut last) = (Vec::new(), "");
        for word in self.before() {
            match word.text {
                "(" => open.push(last),
                ")" => drop(open.pop()),
                _ => {}
            }
            last = word.text;
        }
        let clauses = match (open.last().copied(), self.statement.head) {
            (Some("sum"), _) => "where by within since across",
            (Some("seen" | "count"), _) => "by within since across",
            (Some(_), _) | (_, Head::Let) => "",
            (_, Head::Waive) => "until",
            (_, Head::Assert) => "then",
            _ if self.before().any(|word| word.text == "unless") => "then",
            _ => "then unless",
        };
        words(operators.filter(|_| is_left_side).chain(["and", "or"]).chain(clauses.split_whitespace()))
    }

    fn others(&self) -> Vec<Item> {
        let has = |list: &str, word: &str| list.split(' ').any(|it| it == word);
        let listed = |list: &'static str| words(list.split(' '));
        match self.slot {
            Slot::Statement => words(STATEMENTS.iter().copied()),
            Slot::Modified => listed("rule when after final shadow use"),
            Slot::Trigger if self.statement.head == Head::Assert => listed("when"),
            Slot::Trigger => listed("when after"),
            Slot::MetadataKey => vec![Item::new("severity", Kind::PROPERTY)],
            Slot::Operator => self.continuations(),
            Slot::Fleet => listed("fleet"),
            Slot::Code => listed("code"),
            Slot::Effect => {
                let is_after = self.statement.head == Head::AfterRule;
                words(EFFECTS.iter().copied().filter(|it| has(SHARED_EFFECTS, it) || has(CHANGES, it) == is_after))
            }
            Slot::Target => vec![Item::new("result", Kind::FIELD)],
            Slot::Verdict => match self.before().next_back().map(|word| word.text) {
                Some("default") => listed("allow approve block"),
                Some("at") => listed("least"),
                Some("then") => words(VERDICTS.split(' ').chain(["at least"])),
                _ => listed(VERDICTS),
            },
            Slot::Used => {
                PACKS.iter().map(|pack| Item::new(pack.name, Kind::MODULE).detail(pack.description())).collect()
            }
            Slot::Waived => self.rules(true),
            Slot::WaiverClause => listed("when until"),
            Slot::Type => TYPES.iter().map(|(name, _)| Item::new(*name, Kind::TYPE_PARAMETER)).collect(),
            Slot::Step => self.tools().into_iter().chain(listed("wait")).collect(),
            Slot::Judged => listed("by").into_iter().chain(self.tools()).chain(listed("wait")).collect(),
            Slot::Call => listed("with returns"),
            Slot::Expectation => words(VERDICTS.split(' ').chain(["result"])),
            Slot::Decider => self.rules(false).into_iter().chain(listed("default")).collect(),
            Slot::NewName | Slot::Colon | Slot::MetadataValue | Slot::Assignment | Slot::ListFile | Slot::Brace => {
                Vec::new()
            }
            Slot::Operand | Slot::Setting | Slot::Argument | Slot::Duration | Slot::Result | Slot::End => Vec::new(),
        }
    }
}

fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<Item> {
    let item =
        |word| Item { documentation: keywords::meaning(word).map(str::to_owned), ..Item::new(word, Kind::KEYWORD) };
    words.into_iter().map(item).collect()
}

/// `comment` is all that stands before the word.
fn silenced_lints(comment: &str) -> Vec<Item> {
    let request = comment.trim_start_matches('#').trim_start().strip_prefix("lint:").map(str::trim_start);
    match request {
        Some("") => vec![Item::new("allow", Kind::KEYWORD)],
        Some(request) if request.starts_with("allow") && !request.contains(" --") => {
            let lints = lints::ALL.iter().filter(|lint| lint.severity < Severity::Error);
            lints.map(|lint| Item::new(lint.name, Kind::VALUE).detail(lint.summary).documentation(lint.why)).collect()
        }
        _ => Vec::new(),
    }
}

/// Each item says what it replaces, since clients differ in whether `-` and `.` end a word.
fn finish(
    view: &View<'_>,
    range: Range<usize>,
    items: Vec<Item>,
    written: impl Fn(&str) -> String,
) -> Vec<CompletionItem> {
    let (range, mut seen) = (view.lines.range(range), HashSet::default());
    let items = items.into_iter().filter(|item| seen.insert(item.label.clone())).enumerate();
    let item = |(rank, Item { label, kind, detail, documentation })| CompletionItem {
        kind: Some(kind),
        detail,
        documentation: documentation.map(|text| Documentation::MarkupContent(markdown(text))),
        sort_text: Some(format!("{rank:05}")),
        filter_text: Some(label.clone()),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, written(&label)))),
        label,
        ..CompletionItem::default()
    };
    items.map(item).collect()
}
