//! Checked conditions, and how `not`, `surely`, `and` and `or` combine them.
//!
//! A `let` is checked once and may be used anywhere, so a condition carries what its users need to
//! know: what it reads, which tools it pins down and which targets can meet it.

use std::rc::Rc;

use super::Checker;
use super::arguments::{ArgumentUse, Pinned};
use super::value::Operand;
use crate::compiler::diag::{Diagnostic, Span, code};
use crate::compiler::ir::{Atom, Cond, CondId, Term, TermId};
use crate::compiler::syntax::ast::{Expr, Operator, Spanned};
use crate::compiler::syntax::{MAX_DEPTH, too_deep};
use crate::model::field::Presence;
use crate::model::{Field, FieldName, Scope};

/// Sets of the kinds of target that an action can have.
type Targets = u8;
const READ: Targets = 1;
const WRITE: Targets = 2;
const DELETE: Targets = 4;
const URL: Targets = 8;
const NO_TARGET: Targets = 16;
const ANY_TARGET: Targets = READ | WRITE | DELETE | URL | NO_TARGET;

/// Keeps the cost of using a `let` constant. Arguments past these go unchecked, as JSON.
const MAX_PENDING_ARGUMENTS: usize = 64;

#[derive(Debug, Clone)]
pub(super) struct Condition {
    pub id: CondId,
    pub term: Option<TermId>,
    depth: usize,
    true_for: Targets,
    false_for: Targets,
    /// The only tools whose calls can meet it.
    pub tools: Option<Pinned>,
    /// The arguments that it reads and that no tool has been pinned down for yet.
    pub arguments: Vec<ArgumentUse>,
    pub uses: Uses,
}

/// Where a condition first uses each thing that is not allowed everywhere.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Uses {
    pub result: Option<Span>,
    /// Outside history.
    pub succeeded: Option<Span>,
    pub history: Option<Span>,
    pub chance: Option<Span>,
    /// A `chance` that no rule's name has been given to yet.
    pub nameless_chance: bool,
    /// An action's field other than `cmd`, which an opaque action may hide.
    pub action_field: bool,
    /// Outside history.
    pub unseen: bool,
}

/// Where a whole condition stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Before,
    After,
    History,
}

/// See [`Uses::action_field`].
pub(super) fn may_be_hidden(field: &Field) -> bool {
    field.root.info().scope == Scope::Action && field.root != FieldName::Cmd
}

impl Uses {
    pub fn with(self, other: Self) -> Self {
        Self {
            result: self.result.or(other.result),
            succeeded: self.succeeded.or(other.succeeded),
            history: self.history.or(other.history),
            chance: self.chance.or(other.chance),
            nameless_chance: self.nameless_chance || other.nameless_chance,
            action_field: self.action_field || other.action_field,
            unseen: self.unseen || other.unseen,
        }
    }
}

impl Condition {
    pub fn new(id: CondId) -> Self {
        let (true_for, false_for) = (ANY_TARGET, ANY_TARGET);
        let (arguments, uses) = Default::default();
        Self { id, term: None, depth: 0, true_for, false_for, tools: None, arguments, uses }
    }

    /// Notes that a comparison reads this field.
    pub fn reading(mut self, field: &Field, span: Span, against: Option<(Operator, &Operand)>) -> Self {
        self.true_for &= match field.root.info().presence {
            Presence::Read => READ,
            Presence::Write => WRITE | DELETE,
            Presence::Delete => DELETE,
            Presence::InWrite => WRITE,
            Presence::AnyPath => READ | WRITE | DELETE,
            Presence::Url | Presence::InUrl => URL,
            Presence::Optional | Presence::Always | Presence::WithoutKeys => ANY_TARGET,
            Presence::Command | Presence::InCommand | Presence::InShell | Presence::Sql => ANY_TARGET,
        };
        self.uses.action_field |= may_be_hidden(field);
        match field.root {
            FieldName::Result => self.uses.result = Some(span),
            FieldName::Succeeded => self.uses.succeeded = Some(span),
            FieldName::Unseen => self.uses.unseen = true,
            FieldName::Args if !field.keys.is_empty() => self.arguments.push(ArgumentUse::new(field, span, against)),
            _ => {}
        }
        self
    }

    /// For a bare field: `reads` holds for every action that reads.
    pub fn false_only_where_absent(mut self) -> Self {
        if self.true_for != ANY_TARGET {
            self.false_for = ANY_TARGET & !self.true_for;
        }
        self
    }

    pub fn nested_in(&self, id: CondId) -> Self {
        Self { depth: self.depth + 1, uses: self.uses, ..Self::new(id) }
    }

    fn absorb(&mut self, part: &Self) {
        self.depth = self.depth.max(part.depth + 1);
        self.uses = self.uses.with(part.uses);
        let room = MAX_PENDING_ARGUMENTS.saturating_sub(self.arguments.len());
        self.arguments.extend(part.arguments.iter().take(room).cloned());
    }
}

impl<'a> Checker<'a> {
    pub(super) fn atom(&mut self, atom: Atom) -> CondId {
        self.policy.conds.intern(Cond::Atom(atom))
    }

    pub(super) fn constant(&mut self, value: bool) -> Condition {
        Condition::new(self.policy.conds.intern(if value { Cond::All(Vec::new()) } else { Cond::Any(Vec::new()) }))
    }

    /// Checks a whole condition. `tools` are those that the rule's `when` has pinned down.
    pub(super) fn placed(&mut self, expr: &'a Expr, place: Place, tools: Option<&Pinned>) -> Option<Rc<Condition>> {
        let condition = self.condition(expr)?;
        match condition.tools.as_ref().or(tools) {
            Some(tools) => self.check_arguments(&condition.arguments, tools),
            None => condition.arguments.iter().for_each(|used| self.check_loose_argument(used)),
        }
        let uses = condition.uses;
        let (in_history, before) = (place == Place::History, place == Place::Before);
        let faults = [
            (
                uses.result.filter(|_| before),
                "`result` exists only in `after` rules",
                "write `after` in place of `when`",
            ),
            (uses.result.filter(|_| in_history), "history does not keep `result`", "ask whether the call `succeeded`"),
            (
                uses.succeeded.filter(|_| before),
                "`succeeded` exists only in history and in `after` rules",
                "for an earlier call, write `seen(… and succeeded)`",
            ),
            (
                uses.history.filter(|_| in_history),
                "`seen`, `count` and `sum` do not nest",
                "join them with `and`, or narrow one with `since`",
            ),
            (uses.chance.filter(|_| in_history), "history does not keep `chance`", "move it out of the brackets"),
            (
                uses.chance.filter(|_| !in_history && uses.nameless_chance),
                "`chance` works only in a named rule",
                "put it in a rule that starts with `rule NAME:`, since the name fixes which calls it picks",
            ),
        ];
        let mut is_placed = true;
        for (span, message, help) in faults {
            let Some(span) = span else { continue };
            let error = Diagnostic::error(code::MISPLACED, message).help(help);
            let is_here = span.source == expr.span.source && expr.span.range().contains(&span.range().start);
            self.report(if is_here { error.at(span) } else { error.at(expr.span).label(span, "through this `let`") });
            is_placed = false;
        }
        is_placed.then_some(condition)
    }

    pub(super) fn not(&mut self, inner: &Condition, span: Span) -> Option<Condition> {
        let id = self.policy.conds.intern(Cond::Not(inner.id));
        let mut not = Condition { true_for: inner.false_for, false_for: inner.true_for, ..Condition::new(id) };
        not.absorb(inner);
        not.term = self.term(Term::Not(inner.term));
        self.within_depth(not, span)
    }

    pub(super) fn surely(&mut self, inner: &Condition, span: Span) -> Option<Condition> {
        let id = self.policy.conds.intern(Cond::Surely(inner.id));
        let term = self.term(Term::Surely(inner.term));
        // A maybe becomes a no, so it can be false for any target.
        self.within_depth(Condition { id, term, depth: inner.depth + 1, false_for: ANY_TARGET, ..inner.clone() }, span)
    }

    pub(super) fn all(&mut self, parts: &[Spanned<Rc<Condition>>], span: Span) -> Option<Condition> {
        let id = self.policy.conds.intern(Cond::All(parts.iter().map(|part| part.value.id).collect()));
        let mut all = Condition { false_for: 0, ..Condition::new(id) };
        let mut narrowest = span;
        for Spanned { value: part, span } in parts {
            let true_for = all.true_for & part.true_for;
            if true_for == 0 && all.true_for != 0 && part.true_for != 0 {
                return self.fail(self.impossible((narrowest, all.true_for), (*span, part.true_for)));
            }
            if true_for != all.true_for {
                narrowest = *span;
            }
            all.true_for = true_for;
            all.false_for |= part.false_for;
            all.tools = Pinned::both(all.tools.take(), part.tools.as_ref());
            all.absorb(part);
        }
        if let Some(tools) = &all.tools {
            parts.iter().for_each(|part| self.check_arguments(&part.value.arguments, tools));
            all.arguments.clear();
        }
        all.term = self.term(Term::All(parts.iter().map(|part| part.value.term).collect()));
        self.within_depth(all, span)
    }

    pub(super) fn any(&mut self, parts: &[Spanned<Rc<Condition>>], span: Span) -> Option<Condition> {
        let id = self.policy.conds.intern(Cond::Any(parts.iter().map(|part| part.value.id).collect()));
        let tools = Pinned::either(parts.iter().map(|part| part.value.tools.as_ref()));
        let mut any = Condition { true_for: 0, tools, ..Condition::new(id) };
        for Spanned { value: part, .. } in parts {
            any.true_for |= part.true_for;
            any.false_for &= part.false_for;
            any.absorb(part);
        }
        any.term = self.term(Term::Any(parts.iter().map(|part| part.value.term).collect()));
        self.within_depth(any, span)
    }

    pub(super) fn within_depth(&mut self, condition: Condition, span: Span) -> Option<Condition> {
        if condition.depth >= MAX_DEPTH { self.fail(too_deep(span)) } else { Some(condition) }
    }

    fn impossible(&self, first: (Span, Targets), second: (Span, Targets)) -> Diagnostic {
        let needs = |targets: Targets| match targets {
            READ => "needs a path that is read",
            DELETE => "needs a path that is deleted",
            URL => "needs a URL",
            _ if targets & NO_TARGET != 0 => "rules that target out",
            _ if targets & (READ | URL) == 0 => "needs a path that is written",
            _ => "needs a path",
        };
        let (earlier, later) = if second.1 == READ || first.1 == URL { (second, first) } else { (first, second) };
        let (earlier, later) = (self.text(earlier.0), self.text(later.0));
        let help = match (first.1 | second.1) & NO_TARGET {
            0 => {
                format!("for both in one call or session, write `{later} and seen({earlier})`; for either, write `or`")
            }
            _ => "remove one of them, or write `or`".to_owned(),
        };
        Diagnostic::error(code::IMPOSSIBLE_CONDITION, "no action can meet this, since an action has at most one target")
            .label(second.0, needs(second.1))
            .label(first.0, needs(first.1))
            .help(help)
    }
}
