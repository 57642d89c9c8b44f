//! A rule on a path in the project that every search of the project meets.

use foldhash::{HashMap, HashSet};
use serde_json::json;

use super::sites::Site;
use super::{Cost, Lint, Linter};
use crate::authoring::analysis::example::TrialEngine;
use crate::compiler::diag::{Diagnostic, Help, Severity, Span};
use crate::compiler::id::{Id, IndexSet};
use crate::compiler::ir::{CondId, Literal, PathSpec, Phase, Policy, Rule, Test, Verdict};
use crate::eval::RuleMatch;
use crate::eval::why::Detail;
use crate::model::{Anchor, Call, FieldName};

pub(super) const LINT: Lint = Lint {
    name: "stops-every-search",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "A rule on reading a path in the project also stops every search of the project",
    why: "A search reads its folder with all that is in it, so `rg TODO` may read `.env`, and that maybe counts against \
          the call. The fix leaves out a read of the whole project, and still stops `cat .env`, `cat .en?` and a search of \
          the path's own folder. A search of the project can then show lines of the file. `surely` leaves out every \
          maybe, globs too.",
    bad: "when reads == \".env\" then block",
    good: "when reads == \".env\" and reads != project then block",
    check,
};

/// A rule by its place, or the condition of a total.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Rule(usize),
    Total(CondId),
}

fn check(linter: &mut Linter<'_>) {
    let policy = linter.policy;
    let is_project = |site: &&Site<'_>| paths(site.tests.first().copied()).any(|it| *it == PathSpec::PROJECT);
    let exceptions = linter.sites.iter().filter(|site| !site.restricts()).filter(is_project);
    let minded: HashSet<_> = exceptions.filter_map(|site| Some(site.parents().next()?.term)).collect();
    let owner = |site: &Site<'_>| owner(policy, site).filter(|_| !site.parents().any(|it| minded.contains(&it.term)));
    let owners: IndexSet<_> = linter.sites.iter().filter_map(owner).collect();
    if owners.is_empty() {
        return;
    }
    let probe = |owner: &Owner| match *owner {
        Owner::Rule(place) => policy.rules.get(place).map(|rule| Rule { is_shadow: true, ..rule.clone() }),
        Owner::Total(cond) => Some(TrialEngine::probe(cond, Phase::Before)),
    };
    let rules = owners.iter().filter_map(probe).collect();
    let trials = TrialEngine::new(&Policy { conds: policy.conds.clone(), rules, ..Policy::default() });
    let mut stopped = HashMap::default();
    let search = Call::new("search_files", json!({ "pattern": "TODO" }));
    for (call, example) in [(search, "the tool `search_files`"), (Call::terminal("rg TODO"), "`rg TODO`")] {
        for met in trials.trace_in(Detail::Candidates, &call.into()).iter().flat_map(|action| &action.rules) {
            let is_maybe = matches!(met.rule_match, RuleMatch::Matched(truth) if !truth.must());
            stopped.extend(owners.get_index(met.rule.index()).filter(|_| is_maybe).map(|owner| (*owner, example)));
        }
    }
    linter.each_site(|linter, site| Some(finding(linter, site, stopped.get(&owner(site)?)?)));
}

/// Who would be met by a search because of this site.
fn owner(policy: &Policy, site: &Site<'_>) -> Option<Owner> {
    let is_in_project = |spec: &PathSpec| spec.anchor == Anchor::Project && spec.up == 0 && !spec.rest.is_empty();
    let is_read = matches!(site.field.root, FieldName::Reads | FieldName::Path)
        && site.restricts()
        && !site.around.is_under_surely;
    let place = site.around.clause.rule.filter(|_| is_read && paths(site.tests.first().copied()).any(is_in_project))?;
    let rule =
        policy.rules.get(place).filter(|it| it.phase == Phase::Before && it.effect.verdict() > Some(Verdict::Allow));
    rule.map(|_| site.around.counted.map_or(Owner::Rule(place), Owner::Total))
}

fn paths(test: Option<&Test>) -> impl Iterator<Item = &PathSpec> {
    let (values, globs): (&[Literal], &[PathSpec]) = match test {
        Some(Test::OneOf(values) | Test::Under(values)) => (values, &[]),
        Some(Test::PathLike(globs)) => (&[], globs),
        _ => (&[], &[]),
    };
    values.iter().filter_map(|value| if let Literal::Path(spec) = value { Some(spec) } else { None }).chain(globs)
}

fn finding<'a>(linter: &Linter<'a>, site: &Site<'a>, example: &str) -> Diagnostic {
    let span = site.comparison.span;
    let effect = if site.around.counted.is_some() { "counts" } else { "stops" };
    let added = match (site.negated, site.field.root) {
        (true, _) => "or reads == project",
        (false, FieldName::Reads) => "and reads != project",
        (false, _) => "and not reads == project",
    };
    let is_bare = site.negated || linter.locator.is_bound(span);
    let help = Help::from(format!("to let a search of the whole project pass, add `{added}`"));
    let help = match is_bare {
        true => help.replacing(span, format!("({} {added})", linter.locator.text(span))),
        false => help.replacing(Span { start: span.end, ..span }, format!(" {added}")),
    };
    LINT.finding(format!("this also {effect} every search of the project, such as {example}"))
        .label(span, "a folder that is read with all that is in it may hold this")
        .help(help)
}
