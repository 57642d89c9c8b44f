//! A waiver that names its rule by a line number.

use foldhash::HashSet;

use super::{Cost, Lint, Linter};
use crate::compiler::diag::{Edit, Severity};
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "waiver-by-line",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "A waiver names its rule by file and line",
    why: "An edit above the rule, or `policyc fmt`, can move another rule onto that line. The waiver then switches \
          that one off, and nothing says so.",
    bad: "when program == \"curl\" then block\nwaive main.policy:1 when domain == \"example.com\" \"the installer\"",
    good: "rule no-curl: when program == \"curl\" then block\nwaive no-curl when domain == \"example.com\" \"the installer\"",
    check,
};

fn is_by_line(name: &str) -> bool {
    name.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok())
}

/// While such a waiver stands, a fix that joins lines could put another rule in its reach.
pub(super) fn doubt_fixes(linter: &mut Linter<'_>) {
    let mut unnamed = linter.policy.rules.iter().filter(|rule| is_by_line(&rule.name));
    if unnamed.any(|rule| rule.waivers.iter().any(|waiver| waiver.pattern.is_none())) {
        let keeps_lines =
            |it: &Edit| linter.locator.text(it.span).matches('\n').count() == it.text.matches('\n').count();
        linter.found.iter_mut().for_each(|finding| finding.is_fix_sure &= finding.fix.iter().all(keeps_lines));
    }
}

fn check(linter: &mut Linter<'_>) {
    // Rules that share a line share their waivers.
    let mut reported = HashSet::default();
    for rule in linter.policy.rules.iter().filter(|rule| is_by_line(&rule.name)) {
        for waiver in &rule.waivers {
            if waiver.pattern.is_none() && linter.is_own(waiver.span) && reported.insert(waiver.span) {
                let finding = LINT.finding(format!("this waives whichever rule stands at {}", quoted(&rule.name)));
                let finding = finding.at(waiver.span).label(rule.span, "now it is this one");
                linter.report(finding.help("name the rule with `rule NAME:`, and waive it by that name"));
            }
        }
    }
}
