//! A `let` that nothing reads.

use super::{Cost, Lint, Linter};
use crate::compiler::diag::{Severity, SourceId};
use crate::compiler::symbols::Kind;
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "unused-let",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "Nothing reads a `let`",
    why: "A list that no rule reads protects nothing, however carefully it is kept. A file is taken for a library, and left \
          alone, if it has no rules or if another policy in the same run uses it.",
    bad: "let trusted = [\"github.com\"]\nwhen domain then approve",
    good: "let trusted = [\"github.com\"]\nwhen domain outside trusted then approve",
    check,
};

fn check(linter: &mut Linter<'_>) {
    let policy = linter.policy;
    if linter.settings.is_used || policy.rules.is_empty() && policy.assertions.is_empty() {
        return;
    }
    let Some(root) = linter.sources.first() else { return };
    // A used file may well offer more than this policy takes.
    for span in linter.symbols.unused(Kind::Let).filter(|span| span.source == SourceId::ROOT) {
        let finding = LINT.finding(format!("{} is never used", quoted(root.slice(span))));
        linter.report(finding.at(span).help("use it in a rule, or remove it"));
    }
}
