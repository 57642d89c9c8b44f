//! An exception that excuses nothing.

use super::{Lint, Linter};
use crate::analysis::logic::RuleLogic;
use crate::diag::suggest::quoted;
use crate::diag::{Diagnostic, Severity};

pub(super) const LINT: Lint = Lint {
    name: "unless-never-holds",
    severity: Severity::Warning,
    summary: "A rule's `unless` never holds when its `when` does",
    why: "The exception excuses nothing. It is tried on the same action as the rule, so it cannot speak of another \
          command or another path of the call.",
    bad: "when deletes under \"/srv\" unless deletes under \"/tmp\" then block",
    good: "when deletes under \"/srv\" unless deletes under \"/srv/tmp\" then block",
    check: |linter| linter.each_rule(rule),
};

fn rule(linter: &mut Linter<'_>, rule: RuleLogic<'_>) -> Option<Diagnostic> {
    let unless = linter.notes(rule).unless?;
    linter.never_together([rule.effect_of(rule.when), !rule.effect_of(!rule.unless)]).then(|| {
        LINT.finding(format!("the `unless` of {} never holds", quoted(&rule.rule.name)))
            .label(unless, "this never holds")
            .label(linter.notes(rule).when, "for an action that meets this")
            .help("repair the exception, or remove it; for an earlier call, write `seen(…)`")
    })
}
