//! An exception that swallows its rule.

use super::{Cost, Lint, Linter};
use crate::authoring::analysis::logic::RuleLogic;
use crate::compiler::diag::{Diagnostic, Severity};
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "unless-always-holds",
    severity: Severity::Warning,
    cost: Cost::Proving,
    summary: "A rule's `unless` holds whenever its `when` does",
    why: "The exception is wider than the rule, so the rule does nothing. At most a maybe, such as a glob, still \
          meets it.",
    bad: "when writes under \"/srv/db\" unless writes under \"/srv\" then block",
    good: "when writes under \"/srv\" unless writes under \"/srv/cache\" then block",
    check: |linter| linter.each_rule(rule),
};

fn rule(linter: &mut Linter<'_>, rule: RuleLogic<'_>) -> Option<Diagnostic> {
    let unless = linter.notes(rule).unless?;
    let goal = linter.prover.logic.all([rule.effect_of(rule.when), rule.effect_of(!rule.unless)]);
    if !linter.prover.is_impossible_without_doubts(goal) {
        return None;
    }
    linter.dead.insert(rule.index);
    let outcome = if linter.never_together([goal]) { "can never match" } else { "can match only on a maybe" };
    let finding =
        LINT.finding(format!("the `unless` of {} always holds, so the rule {outcome}", quoted(&rule.rule.name)));
    let finding = finding.label(unless, "this holds").label(linter.notes(rule).when, "whenever this does");
    Some(finding.help("narrow the exception, or swap the two"))
}
