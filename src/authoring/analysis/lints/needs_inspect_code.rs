//! A field of inner actions in a rule that never meets one.

use super::uninspected_code::adding_inspection;
use super::{Cost, Lint, Linter};
use crate::compiler::diag::Severity;
use crate::compiler::id::Id;
use crate::compiler::ir::{Atom, Cond, CondId, Policy, Rule};
use crate::model::FieldName;
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "needs-inspect-code",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "A rule reads `inner`, `script`, `conditional` or `unseen`, and never meets an inner action",
    why: "Only [inner actions](code.md) have these fields, so the comparison is dead. A rule meets them under \
          `inspect code`, and only if its effect is `approve`, `block`, `warn` or `redact`.",
    bad: "when unseen then approve",
    good: "inspect code\nwhen unseen then approve",
    check,
};

/// Where a condition reads such a field.
#[derive(Clone, Copy, Default)]
pub(super) struct Reads {
    itself: bool,
    /// In a total that counts no inner action.
    in_vain: bool,
}

/// For each condition, by its id.
pub(super) fn survey(policy: &Policy) -> Vec<Reads> {
    let mut all: Vec<Reads> = Vec::new();
    for cond in policy.conds.iter() {
        all.push(match cond {
            Cond::Atom(Atom::Total { query, .. }) => {
                let counted = of(&all, [query.cond].into_iter().chain(query.since));
                Reads { itself: false, in_vain: counted.itself && !query.inspects }
            }
            Cond::Atom(atom) => {
                let mut roots = atom.fields().map(|field| field.root);
                let itself = roots.any(|root| {
                    matches!(root, FieldName::Inner | FieldName::Script | FieldName::Unseen | FieldName::Conditional)
                });
                Reads { itself, in_vain: false }
            }
            Cond::Not(inner) | Cond::Surely(inner) => of(&all, [*inner]),
            Cond::All(parts) | Cond::Any(parts) => of(&all, parts.iter().copied()),
        });
    }
    all
}

fn of(all: &[Reads], conds: impl IntoIterator<Item = CondId>) -> Reads {
    let each = conds.into_iter().filter_map(|id| all.get(id.index()));
    each.fold(Reads::default(), |sum, it| Reads { itself: sum.itself || it.itself, in_vain: sum.in_vain || it.in_vain })
}

fn is_dead(linter: &Linter<'_>, rule: &Rule, conds: impl IntoIterator<Item = CondId>) -> bool {
    let reads = of(&linter.inner_fields, conds);
    reads.in_vain || reads.itself && !rule.meets_inner_actions()
}

pub(super) fn applies_to(linter: &Linter<'_>, rule: &Rule) -> bool {
    is_dead(linter, rule, [rule.when].into_iter().chain(rule.unless))
}

fn check(linter: &mut Linter<'_>) {
    for (rule, notes) in linter.policy.rules.iter().zip(&linter.policy.notes.rules) {
        if !linter.is_own(rule.span) || !applies_to(linter, rule) {
            continue;
        }
        let written = notes.written.iter().find(|&&(id, _)| is_dead(linter, rule, [id]));
        let help = match rule.inspects || rule.effect.forges() {
            true => {
                format!("`{}` never applies to them; for an exception, use `unless` or `waive`", rule.keyword()).into()
            }
            false => adding_inspection(linter, "add `inspect code` to this file".into(), rule.span.source),
        };
        let finding = LINT.finding(format!("the rule {} never meets an inner action", quoted(&rule.name)));
        linter.report(finding.label(written.map_or(notes.when, |it| it.1), "so this is dead").help(help));
    }
}
