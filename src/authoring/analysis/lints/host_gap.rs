//! What a host cannot do of what the policy asks. Only with `--host`.

use super::{Cost, Lint, Linter};
use crate::compiler::diag::{Severity, SourceId, Span};
use crate::compiler::ir::{Atom, Effect, Phase, Rule, Totals, Walk};
use crate::model::hosts::profile::abilities::{Abilities, Support};
use crate::model::{FieldName, hosts};
use crate::text::suggest::{counted, quoted};

pub(super) const LINT: Lint = Lint {
    name: "host-gap",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "The host named with `--host` cannot carry out a rule in full",
    why: "Hosts differ in whether they can ask a person, answer for a tool or change a result. The finding says \
          what happens instead. The rules of used packs are reported once for each gap. The example is for \
          `--host hermes`.",
    bad: "when tool == \"deploy\" then approve",
    good: "when tool == \"deploy\" then block",
    check,
};

fn check(linter: &mut Linter<'_>) {
    for abilities in linter.settings.hosts.iter().flat_map(|name| hosts::abilities().find(|host| host.name == name)) {
        let host = abilities.name;
        let mut borrowed: Vec<((&str, &str), Vec<&Rule>)> = Vec::new();
        for rule in linter.policy.rules.iter().filter(|rule| !rule.is_shadow) {
            let of_effect = support(abilities, rule).gap().map(|gap| (rule.effect.keyword(), gap));
            let of_succeeded = abilities.succeeded.gap().filter(|_| reads_succeeded(linter, rule));
            for gap @ (word, instead) in of_effect.into_iter().chain(of_succeeded.map(|gap| ("succeeded", gap))) {
                if linter.is_own(rule.span) {
                    let finding = LINT.finding(format!("`{word}` does not work in full in {host}: {instead}"));
                    linter.report(finding.at(rule.span).help(HELP));
                } else if let Some((_, rules)) = borrowed.iter_mut().find(|(known, _)| *known == gap) {
                    rules.push(rule);
                } else {
                    borrowed.push((gap, vec![rule]));
                }
            }
        }
        for ((word, instead), rules) in borrowed {
            let first = rules.first().map(|rule| quoted(&rule.name)).unwrap_or_default();
            let finding = LINT.finding(format!("`{word}` does not work in full in {host}: {instead}")).help(HELP);
            let finding = finding
                .note(format!("this concerns {} from elsewhere, starting with {first}", counted(rules.len(), "rule")));
            linter.report(first_statement(linter).into_iter().fold(finding, |finding, span| finding.at(span)));
        }
    }
}

fn support(host: &Abilities, rule: &Rule) -> Support {
    match (&rule.effect, rule.phase) {
        (Effect::Allow, _) => Support::Full,
        (Effect::Approve(_), _) => host.approve,
        (Effect::Respond { .. }, _) => host.respond,
        (Effect::Fail(_), _) => host.fail,
        (Effect::Block(_), Phase::Before) => host.block,
        (Effect::Block(_), Phase::After) => host.withhold,
        (Effect::Warn(_), Phase::Before) => host.warn,
        (Effect::Warn(_), Phase::After) => host.warn_after,
        (Effect::Set { .. } | Effect::Remove { .. }, _) => host.edit,
        (Effect::Redact { .. }, _) => host.redact,
    }
}

const HELP: &str = "if that will do, add `# lint: allow host-gap`";

/// The root's first `use`, or else whatever comes first.
fn first_statement(linter: &Linter<'_>) -> Option<Span> {
    let root = linter.sources.first()?;
    let statements = linter.policy.notes.statements.iter().copied().filter(|span| span.source == SourceId::ROOT);
    statements.min_by_key(|&span| (!root.slice(span).starts_with("use"), span))
}

fn reads_succeeded(linter: &Linter<'_>, rule: &Rule) -> bool {
    let mut fields = Walk::new(&linter.policy.conds, rule.conds(), Totals::Enter).atoms().flat_map(Atom::fields);
    fields.any(|field| field.root == FieldName::Succeeded)
}
