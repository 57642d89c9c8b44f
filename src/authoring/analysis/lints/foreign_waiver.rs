//! A project's waiver of a rule that another layer has too.

use foldhash::HashSet;

use super::{Cost, Lint, Linter};
use crate::compiler::diag::Severity;
use crate::compiler::{Origin, packs};
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "foreign-waiver",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "A project's policy waives a rule of `std.default`, which another layer still enforces",
    why: "Each layer decides alone, so the waiver switches off only the project's own copy of the rule. `std.default` \
          stands in until the user or the machine has a policy, and theirs mostly use it. The example is for \
          `.policyc/main.policy`.",
    bad: "use std.git\nwaive git.force-push \"we rebase\"",
    good: "use std.git",
    check,
};

fn check(linter: &mut Linter<'_>) {
    let Some(standard) = packs::find(&Origin::standard().to_string()).filter(|_| linter.settings.is_project) else {
        return;
    };
    let mut reported = HashSet::default();
    for rule in linter.policy.rules.iter().filter(|rule| rule.is_built_in && !rule.only_raises) {
        let pack = linter.locator.name(rule.span);
        let is_standard = || standard.text.lines().any(|line| line.strip_prefix("use ") == Some(pack));
        for waiver in &rule.waivers {
            if linter.is_own(waiver.span) && is_standard() && reported.insert(waiver.span) {
                let message = format!("a project cannot waive {} in the layers above it", quoted(waiver.subject(rule)));
                let finding = LINT.finding(message).label(waiver.span, "this holds only for the project's own copy");
                linter.report(
                    finding.help("put the waiver in the user's or the machine's policy, with a condition on `repo`"),
                );
            }
        }
    }
}
