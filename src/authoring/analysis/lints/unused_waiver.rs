//! A waiver that changes nothing.

use super::{Cost, Lint, Linter};
use crate::authoring::analysis::logic::RuleLogic;
use crate::compiler::diag::{Diagnostic, Help, Severity, Span};
use crate::compiler::id::IndexMap;
use crate::text::suggest::quoted;

/// Of a rule with more waivers, each is looked at alone.
const MAX_COMPARED: usize = 32;

pub(super) const LINT: Lint = Lint {
    name: "unused-waiver",
    severity: Severity::Warning,
    cost: Cost::Proving,
    summary: "A waiver never applies to a call that its rule would match, or only where another waiver does",
    why: "Whoever asked for the exception is still stopped, or the rule has changed and the waiver is left over.",
    bad: "rule no-curl: when program == \"curl\" then block\nwaive no-curl when program == \"wget\" \"the installer\"",
    good: "rule no-curl: when program == \"curl\" then block\nwaive no-curl when domain == \"example.com\" \"the installer\"",
    check,
};

/// For each statement, why it changes nothing. `None` once it matters to one of its rules, of which `PREFIX.*` has many.
type Findings = IndexMap<Span, Option<Diagnostic>>;

fn check(linter: &mut Linter<'_>) {
    let mut findings = Findings::default();
    for &rule in &linter.encoded.rules {
        if !linter.dead.contains(&rule.index) {
            waivers(linter, rule, &mut findings);
        }
    }
    findings.into_values().flatten().for_each(|finding| linter.report(finding));
}

fn waivers(linter: &mut Linter<'_>, rule: RuleLogic<'_>, findings: &mut Findings) {
    let today = linter.policy.zone.day(linter.settings.now);
    let current = rule.rule.waivers.iter().filter(|waiver| waiver.until.is_none_or(|until| until >= today));
    let each = current.map(|it| (it, !rule.effect_of(!linter.encoded.waiver(it, &mut linter.prover.logic))));
    let mut applying: Vec<_> = each.collect();
    // Of two that cover each other, the narrower is to go.
    applying.sort_by_key(|(waiver, _)| waiver.pattern.is_none());
    for (waiver, applies) in applying.clone().into_iter().rev() {
        let (span, name) = (waiver.span, quoted(waiver.subject(rule.rule)));
        if !linter.is_own(span) || findings.get(&span) == Some(&None) {
            continue;
        }
        let matters = [rule.effect_of(rule.when), rule.effect_of(!rule.unless), applies];
        let compared = applying.iter().take_while(|_| applying.len() <= MAX_COMPARED);
        let others: Vec<_> = compared.filter(|it| it.0.span != span).map(|it| !it.1).collect();
        let finding = if linter.never_together(matters) {
            let finding = LINT.finding(format!("this waiver never applies to an action that {name} matches")).at(span);
            let has_one_rule = !rule.rule.only_raises && waiver.pattern.is_none();
            let finding = if has_one_rule { finding.label(rule.rule.span, "the rule") } else { finding };
            finding.help("repair its condition, or remove it")
        } else if !others.is_empty() && linter.never_together(others.into_iter().chain(matters)) {
            LINT.finding(format!("other waivers of {name} already cover this one"))
                .at(span)
                .help(Help::from("remove it").replacing(linter.locator.whole_lines(span), ""))
        } else {
            findings.insert(span, None);
            continue;
        };
        applying.retain(|it| it.0.span != span);
        findings.insert(span, Some(finding));
    }
}
