//! A waiver whose last day has passed.

use foldhash::HashSet;

use super::{Cost, Lint, Linter};
use crate::compiler::diag::{Help, Severity};
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "expired-waiver",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "A waiver's last day has passed",
    why: "The rule is in force again, while the policy still reads as if it were not.",
    bad: "rule no-curl: when program == \"curl\" then block\nwaive no-curl until 2020-01-31 \"the migration\"",
    good: "rule no-curl: when program == \"curl\" then block",
    check,
};

fn check(linter: &mut Linter<'_>) {
    let mut reported = HashSet::default();
    for rule in &linter.policy.rules {
        for waiver in &rule.waivers {
            let Some(until) = waiver.until.filter(|&until| until < linter.policy.zone.day(linter.settings.now)) else {
                continue;
            };
            if linter.is_own(waiver.span) && reported.insert(waiver.span) {
                let message = format!("the waiver of {} ended on {until}", quoted(waiver.subject(rule)));
                let help = Help::from("remove it, or move the date if the reason still holds");
                let help = help.replacing(linter.locator.whole_lines(waiver.span), "");
                linter.report(LINT.finding(message).at(waiver.span).help(help));
            }
        }
    }
}
