//! A `let` that nothing reads.

use super::{Cost, Lint, Linter};
use crate::compiler::diag::{Help, Severity, SourceId};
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
    let statements: Vec<_> = policy.notes.statements.iter().filter(|it| it.source == SourceId::ROOT).collect();
    // A used file may well offer more than this policy takes.
    for span in linter.symbols.unused(Kind::Let).filter(|span| span.source == SourceId::ROOT) {
        let finding = LINT.finding(format!("{} is never used", quoted(root.slice(span))));
        let statement = statements.get(statements.partition_point(|it| it.end < span.end));
        let help = Help::from("use it in a rule, or remove it");
        linter.report(finding.at(span).help(help.replacing(statement.map(|it| linter.locator.whole_lines(**it)), "")));
    }
}
