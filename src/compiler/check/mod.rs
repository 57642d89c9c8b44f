//! Names and types: the files of one policy, from AST to IR.
//!
//! A function that returns `None` has reported why, so one fault gives one error and checking goes on.

mod annotations;
mod arguments;
mod cases;
mod clock;
mod compare;
mod condition;
mod effect;
mod expr;
mod history;
mod identity;
mod inspection;
mod lines;
mod literal;
mod network;
mod reference;
mod rule;
mod scope;
pub(crate) mod settings;
mod spelling;
#[cfg(test)]
mod tests;
mod tools;
mod value;
mod waiver;
mod written;

use foldhash::{HashMap, HashSet};

pub(crate) use self::annotations::SEVERITIES;
use self::condition::Place;
pub(crate) use self::literal::is_common_cluster;
use self::scope::Scope;
pub(crate) use self::tools::{TYPES, type_name};
use crate::compiler::diag::{Diagnostic, Locator, MAX_ERRORS, Source, SourceId, Span, code};
use crate::compiler::id::Id;
use crate::compiler::ir::{self, CondId};
use crate::compiler::symbols::{Definition, Kind, Reference, Symbols};
use crate::compiler::syntax::ast::{self, Operator, Statement};
use crate::model::Field;
use crate::text::quote::json_string;
use crate::text::suggest::{one_line, quoted};

/// How much memory lists and strings may take once every `let` in them is written out.
const MAX_EXPANDED_BYTES: usize = 128 << 20;

/// One file of a policy. Its index is that of its source.
#[derive(Debug, Default)]
pub(crate) struct Unit {
    pub file: ast::File,
    /// What goes before the names of its rules, without the dot. `None` for a root that is a file.
    pub prefix: Option<String>,
    /// The last part of its path, after which unnamed rules are called.
    pub file_name: String,
    pub is_pack: bool,
    /// For each `use` that could be followed, its statement's index and the unit it names.
    pub uses: Vec<(usize, usize)>,
    /// For each file that `lines` names and that could be read, its place among the sources after the units.
    pub lists: HashMap<Span, usize>,
}

impl Unit {
    fn stem(&self) -> &str {
        self.file_name.strip_suffix(".policy").unwrap_or(&self.file_name)
    }

    /// See [`ir::Notes::links`]. The sources of lists come after those of the `units`.
    fn links(&self, units: usize) -> impl Iterator<Item = (Span, SourceId)> {
        let used = self.uses.iter().filter_map(|&(index, used)| match &self.file.statements.get(index)?.value {
            Statement::Use(statement) => Some((statement.target.span, SourceId::at(used))),
            _ => None,
        });
        used.chain(self.lists.iter().map(move |(&span, place)| (span, SourceId::at(units + place))))
    }
}

struct Checker<'a> {
    units: &'a [Unit],
    locator: Locator<'a>,
    policy: ir::Policy,
    scope: Scope<'a>,
    references: Vec<Reference>,
    tools: tools::Tools,
    names: rule::Names,
    inspection: inspection::Inspection,
    respelt: spelling::Respelt,
    /// The policy came with a project, and may not forge results.
    is_untrusted: bool,
    /// The named rule whose conditions are being checked.
    rule_name: Option<String>,
    /// See [`ir::RuleNotes::written`].
    written: Vec<(CondId, Span)>,
    /// How deep the checker itself has recursed.
    depth: usize,
    expanded_bytes: usize,
    regex_bytes: usize,
    regexes: HashMap<(&'a str, bool), std::rc::Rc<ir::Regex>>,
    /// Comparisons with a `let`'s list, by that list's address, so that each is built once.
    list_tests: HashMap<(usize, Field, Operator), Option<CondId>>,
    /// The places of a `let`'s values, likewise.
    list_spans: HashMap<usize, std::sync::Arc<[Span]>>,
    /// The comparison whose values are being checked, and its right side, unless it is negated.
    comparing: Option<(Span, Span)>,
    lists: lines::Lists,
    diagnostics: Vec<Diagnostic>,
    reported: HashSet<Diagnostic>,
    errors: usize,
    /// A statement that did not get into the policy.
    dropped: Option<Span>,
}

/// Checks the units, of which the first is the root. The policy is whole only if no error is added.
pub(crate) fn check(
    units: &[Unit],
    sources: &[Source],
    is_untrusted: bool,
    found: &mut Vec<Diagnostic>,
) -> (ir::Policy, Symbols) {
    let mut checker = Checker::new(units, sources, ir::Policy::default());
    checker.is_untrusted = is_untrusted;
    let statements = checker.statements();
    checker.declare_zone();
    checker.declare_lets();
    checker.declare_tools(&statements);
    checker.check_lets();
    checker.declare_inspection();
    checker.rules(&statements);
    checker.default();
    checker.contact();
    checker.tests();
    checker.policy.notes.files = units.len();
    checker.policy.notes.packs = (0..).zip(units).filter(|(_, unit)| unit.is_pack).map(|(at, _)| at).collect();
    checker.policy.notes.links = units.iter().flat_map(|unit| unit.links(units.len())).collect();
    for file in units.iter().map(|unit| &unit.file) {
        checker.policy.notes.comments.extend(&file.comments);
        checker.policy.notes.statements.extend(file.statements.iter().map(|statement| statement.span));
    }
    found.append(&mut checker.diagnostics);
    // Should a fault ever go unreported, the policy must not load without that statement.
    if let Some(span) = checker.dropped.filter(|_| !found.iter().any(Diagnostic::is_error)) {
        found.push(Diagnostic::error(code::SYNTAX, "the statement cannot be checked").at(span));
    }
    let definitions = statements.iter().filter_map(|item| definition(item.statement)).collect();
    (checker.policy, Symbols::new(definitions, checker.references))
}

fn definition(statement: &Statement) -> Option<Definition> {
    let (name, kind) = match statement {
        Statement::Let(syntax) => (&syntax.name, Kind::Let),
        Statement::Rule(syntax) => (syntax.name.as_ref()?, Kind::Rule),
        Statement::Tool(syntax) => (&syntax.name, Kind::Tool),
        _ => return None,
    };
    Some(Definition { span: name.span, kind })
}

/// Adds a condition to the table of the policy that the units made. It sees the names that the root sees.
pub(crate) fn check_condition(
    condition: &ast::Expr,
    units: &[Unit],
    sources: &[Source],
    policy: &mut ir::Policy,
    found: &mut Vec<Diagnostic>,
) -> Option<CondId> {
    let mut checker = Checker::new(units, sources, std::mem::take(policy));
    checker.declare_lets();
    checker.see_as_the_root(condition.span.source.index());
    let id = checker.placed(condition, Place::Before, None).map(|checked| checked.id);
    found.append(&mut checker.diagnostics);
    *policy = checker.policy;
    id
}

/// A statement, and whether it comes in only through a `shadow use`.
#[derive(Clone, Copy)]
struct Item<'a> {
    statement: &'a Statement,
    span: Span,
    is_shadow: bool,
}

impl<'a> Checker<'a> {
    fn new(units: &'a [Unit], sources: &'a [Source], policy: ir::Policy) -> Self {
        Self {
            units,
            locator: Locator::new(sources),
            tools: tools::Tools::new(&policy.tools),
            policy,
            scope: Scope::default(),
            references: Vec::new(),
            names: rule::Names::default(),
            inspection: inspection::Inspection::default(),
            respelt: spelling::Respelt::default(),
            is_untrusted: false,
            rule_name: None,
            written: Vec::new(),
            depth: 0,
            expanded_bytes: 0,
            regex_bytes: 0,
            regexes: HashMap::default(),
            list_tests: HashMap::default(),
            list_spans: HashMap::default(),
            comparing: None,
            lists: lines::Lists::default(),
            diagnostics: Vec::new(),
            reported: HashSet::default(),
            errors: 0,
            dropped: None,
        }
    }

    /// Every statement in source order, a used file's at its first `use`.
    fn statements(&self) -> Vec<Item<'a>> {
        let is_enforced = scope::reachable(self.units, 0, |statement| !statement.is_shadow);
        let (mut items, mut visited) = (Vec::new(), HashSet::default());
        let mut pending = vec![(0, 0)];
        while let Some((id, index)) = pending.pop() {
            let Some(unit) = self.units.get(id) else { continue };
            let Some(statement) = unit.file.statements.get(index) else { continue };
            items.push(Item {
                statement: &statement.value,
                span: statement.span,
                is_shadow: !is_enforced.contains(&id),
            });
            pending.push((id, index + 1));
            let used = unit.uses.binary_search_by_key(&index, |&(at, _)| at).ok().and_then(|at| unit.uses.get(at));
            pending.extend(used.filter(|(_, used)| visited.insert(*used)).map(|&(_, used)| (used, 0)));
        }
        items
    }

    /// For a statement that stands once, and only in the main file. `first` is an earlier one.
    fn may_set(&mut self, word: &str, span: Span, first: Option<Span>) -> bool {
        let error = match first {
            _ if span.source != SourceId::ROOT => {
                let error = Diagnostic::error(code::MISPLACED, format!("a used file cannot set `{word}`"));
                error.at(span).help("move it to the file that has the `use`")
            }
            Some(first) => duplicate(&format!("`{word}`"), span, first).help("keep one"),
            None => return true,
        };
        self.report(error);
        false
    }

    fn default(&mut self) {
        let mut first = None;
        for statement in self.units.iter().flat_map(|unit| &unit.file.statements) {
            let Statement::Default(word) = &statement.value else { continue };
            let verdict = treatment(word.value);
            if !self.may_set("default", statement.span, first) {
                continue;
            }
            if matches!(word.value, ast::Verdict::Trust | ast::Verdict::Respond | ast::Verdict::Fail) {
                let error = Diagnostic::error(code::MISPLACED, format!("`{verdict}` cannot be the default"));
                self.report(error.at(word.span).help("write `allow`, `approve` or `block`"));
            } else {
                self.policy.default = verdict.verdict();
                first = Some(statement.span);
            }
        }
    }

    fn refer(&mut self, span: Span, definition: Span) {
        self.references.push(Reference { span, definition });
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        // Warnings must not crowd out an error, or a broken policy would load.
        let count = if diagnostic.is_error() { self.errors } else { self.diagnostics.len() };
        if count < MAX_ERRORS && self.reported.insert(diagnostic.clone()) {
            self.errors += usize::from(diagnostic.is_error());
            self.diagnostics.push(diagnostic);
        }
    }

    /// Notes whether a statement got into the policy.
    fn kept<T>(&mut self, checked: Option<T>, span: Span) -> Option<T> {
        self.dropped = self.dropped.or(checked.is_none().then_some(span));
        checked
    }

    fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.report(error);
        None
    }

    /// No more errors will be reported, so none is worth the search for a hint.
    fn has_given_up(&self) -> bool {
        self.errors >= MAX_ERRORS || self.expanded_bytes > MAX_EXPANDED_BYTES
    }

    /// Accounts for memory that the text's own size does not bound.
    fn spend(&mut self, bytes: usize, span: Span) -> Option<()> {
        if self.expanded_bytes > MAX_EXPANDED_BYTES {
            return None;
        }
        self.expanded_bytes += bytes;
        if self.expanded_bytes <= MAX_EXPANDED_BYTES {
            return Some(());
        }
        let message =
            format!("the policy's values pass the limit of {} MiB when written out", MAX_EXPANDED_BYTES >> 20);
        self.fail(Diagnostic::error(code::LIMIT, message).at(span).help("use fewer or shorter lists within lists"))
    }

    /// The source of a span, to be quoted in a hint.
    fn text(&self, span: Span) -> String {
        one_line(self.locator.text(span))
    }

    fn quote(&self, span: Span) -> String {
        quoted(self.locator.text(span))
    }
}

fn duplicate(what: &str, again: Span, first: Span) -> Diagnostic {
    Diagnostic::error(code::DUPLICATE, format!("{what} is declared twice"))
        .label(again, "again here")
        .label(first, "first here")
}

fn treatment(word: ast::Verdict) -> ir::Treatment {
    ir::Treatment::Verdict(match word {
        ast::Verdict::Trust => return ir::Treatment::Trust,
        ast::Verdict::Allow => ir::Verdict::Allow,
        ast::Verdict::Approve => ir::Verdict::Approve,
        ast::Verdict::Respond => ir::Verdict::Respond,
        ast::Verdict::Fail => ir::Verdict::Fail,
        ast::Verdict::Block => ir::Verdict::Block,
    })
}

/// A string as a policy writes it.
fn in_quotes(text: &str) -> String {
    json_string(&one_line(text))
}
