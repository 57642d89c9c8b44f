//! An earlier call that excuses a later one even if it failed.

use super::{Cost, Lint, Linter};
use crate::authoring::analysis::logic::{RuleLogic, Slot, State};
use crate::compiler::diag::{Diagnostic, Help, Severity, Span};
use crate::compiler::ir::{Atom, Compare, CondId, Effect, Limit, Number, show};
use crate::model::FieldName;

pub(super) const LINT: Lint = Lint {
    name: "history-without-succeeded",
    severity: Severity::Warning,
    cost: Cost::Proving,
    summary: "History makes an exception without asking whether the earlier call `succeeded`",
    why: "History holds every call that was not blocked, and the current one. So a failed test run excuses the \
          push, and so does `false && pytest; git push`.",
    bad: "when subcommand == \"push\" unless seen(program == \"pytest\") then block",
    good: "when subcommand == \"push\" unless seen(program == \"pytest\" and succeeded) then block",
    check,
};

fn check(linter: &mut Linter<'_>) {
    linter.each_rule(rule);
    for rule in &linter.policy.rules {
        for waiver in rule.waivers.iter().filter(|_| rule.effect != Effect::Allow) {
            let found = waiver.when.filter(|_| linter.is_own(waiver.span)).and_then(|when| excuse(linter, when, true));
            found.into_iter().for_each(|(_, asked)| linter.report(finding(linter, asked, waiver.span)));
        }
    }
}

fn rule(linter: &mut Linter<'_>, rule: RuleLogic<'_>) -> Option<Diagnostic> {
    let (is_allow, notes) = (rule.rule.effect == Effect::Allow, linter.notes(rule));
    if !is_allow && !matches!(rule.rule.effect, Effect::Approve(_) | Effect::Block(_)) {
        return None;
    }
    let unless = rule.rule.unless.zip(notes.unless).map(|(cond, span)| (cond, !is_allow, span));
    [(rule.rule.when, is_allow, notes.when)].into_iter().chain(unless).find_map(|(cond, loosens, span)| {
        let (atom, asked) = excuse(linter, cond, loosens)?;
        Some(finding(linter, asked, linter.place_of(atom, rule).unwrap_or(span)))
    })
}

/// A total that loosens the verdict as it grows and that counts failed calls, and what it counts.
/// `loosens` says whether the verdict is looser where `cond` holds.
fn excuse(linter: &mut Linter<'_>, cond: CondId, loosens: bool) -> Option<(CondId, CondId)> {
    linter.atoms(cond).into_iter().find_map(|(id, atom, is_for)| {
        let Atom::Total { query, compare, limit } = atom else { return None };
        let holds_as_it_grows = match (compare, limit) {
            (Compare::Greater | Compare::AtLeast, _) | (Compare::NotEqual, Limit::Number(Number::Whole(0))) => true,
            (Compare::Less | Compare::AtMost, _) | (Compare::Equal, Limit::Number(Number::Whole(0))) => false,
            _ => return None,
        };
        let succeeded = linter.prover.logic.state(Slot::OWN, FieldName::Succeeded, State::True);
        let is_excuse = (holds_as_it_grows == is_for) == loosens;
        (is_excuse && !linter.never_together([linter.encoded.cond(query.cond).must, !succeeded]))
            .then_some((id, query.cond))
    })
}

fn finding(linter: &Linter<'_>, asked: CondId, place: Span) -> Diagnostic {
    let asked = show::cond(&linter.policy.conds, asked);
    let asked = if asked.contains(" or ") { format!("({asked})") } else { asked };
    let help = Help::from(format!("ask for `{asked} and succeeded`"));
    // It is edited only if it is written as it is shown.
    let end = linter.locator.text(place).find(&format!("({asked}")).map(|at| at + 1 + asked.len());
    let help = help.replacing(end.map(|end| place.part(end..end)), " and succeeded");
    LINT.finding("a call that failed, or never ran, is enough for this exception").at(place).help(help)
}
