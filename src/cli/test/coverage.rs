//! The report of `policyc test --coverage`.

use std::io::{self, Write};

use foldhash::HashSet;

use super::Tested;
use crate::authoring::analysis::{Part, Suggester, folded};
use crate::authoring::testing::Clause;
use crate::compiler::diag::{Locator, SourceId, Span};
use crate::compiler::id::Id;
use crate::compiler::packs;
use crate::text::printable;

/// A clause, wherever its file is used from.
type Identity<'a> = (&'a str, u32, Clause);

/// A clause counts as exercised if any policy's tests exercise it. A used pack has tests of its own.
pub(super) fn report(all: &[Tested], out: &mut impl Write) -> io::Result<()> {
    let exercised: HashSet<_> =
        all.iter().flat_map(clauses).filter(|it| it.is_exercised).map(|it| it.identity).collect();
    let (mut counted, mut without_case) = (HashSet::default(), 0);
    writeln!(out)?;
    for tested in all {
        let (locator, mut suggester) = (Locator::new(&tested.sources), None);
        for Found { identity, rule, name, span, .. } in clauses(tested) {
            if !counted.insert(identity) || exercised.contains(&identity) {
                continue;
            }
            let is_unless = identity.2 == Clause::Unless;
            let gap = if is_unless { "no test is excused by the `unless` of" } else { "no test matches" };
            writeln!(out, "{}", printable(&format!("{}: {gap} {name}", locator.place(span))))?;
            // A case such as `kubectl aply` would pass, and hide that the rule stops nothing.
            if let Some(fault) = tested.dead_names.range(Span { end: span.start, ..span }..).next()
                && span.contains(*fault.0)
            {
                writeln!(out, "  # {}; see `policyc lint`", printable(fault.1))?;
                continue;
            }
            let suggester = suggester.get_or_insert_with(|| Suggester::new(&tested.policy));
            match suggester.suggest_case(rule, if is_unless { Part::Unless } else { Part::Rule }) {
                Some(case) => {
                    let steps = folded(&case.lines().map(str::to_owned).collect::<Vec<_>>());
                    steps.iter().try_for_each(|step| writeln!(out, "  {}", printable(step)))?;
                }
                None => without_case += 1,
            }
        }
    }
    if without_case > 0 {
        writeln!(out, "no call was found for {without_case} of these; `policyc lint` may say why")?;
    }
    let share = |clause: Clause| {
        let count = |set: &HashSet<Identity<'_>>| set.iter().filter(|identity| identity.2 == clause).count();
        format!("{} of {}", count(&exercised), count(&counted))
    };
    writeln!(out, "coverage: {} rules, {} `unless` clauses", share(Clause::When), share(Clause::Unless))
}

struct Found<'a> {
    identity: Identity<'a>,
    rule: usize,
    name: &'a str,
    span: Span,
    is_exercised: bool,
}

fn clauses(Tested { policy, sources, coverage, .. }: &Tested) -> impl Iterator<Item = Found<'_>> {
    coverage.clauses(policy).filter_map(|(index, clause, is_exercised)| {
        let rule = policy.rules.get(index)?;
        let span = if clause == Clause::Unless { policy.notes.rules.get(index)?.unless? } else { rule.span };
        let file = sources.get(span.source.index())?.name.as_str();
        let found = Found { identity: (file, span.start, clause), rule: index, name: &rule.name, span, is_exercised };
        (span.source == SourceId::ROOT || packs::find(file).is_none()).then_some(found)
    })
}
