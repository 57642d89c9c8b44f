//! `diff` on mutants of `std.default`. `POLICYC_ALL_MUTANTS=1` runs every one, and not a seeded sample.

use super::*;
use crate::compiler::ir::{Atom, Cond, Effect, Test, Totals, Walk};
use crate::compiler::{self, Origin, Trust};
use crate::model::Day;
use crate::runtime::engine::TEST_TIME;
use crate::sys::Disk;

const SAMPLE: usize = 80;

#[derive(Debug, Clone, Copy)]
enum Mutation {
    Drop,
    Weaken,
    /// An element of a list in one of the rule's comparisons.
    DropElement(CondId, usize),
}

/// The test without one element of its list. `None` if it has no such element, or no other.
fn shortened(test: &Test, place: usize) -> Option<Test> {
    fn without<T: Clone>(items: &[T], place: usize) -> Option<Vec<T>> {
        (place < items.len() && items.len() > 1).then(|| [&items[..place], &items[place + 1..]].concat())
    }
    match test {
        Test::OneOf(items) => without(items, place).map(Test::OneOf),
        Test::Under(items) => without(items, place).map(Test::Under),
        Test::Like(items) => without(items, place).map(Test::Like),
        Test::PathLike(items) => without(items, place).map(Test::PathLike),
        Test::Contains(items) => without(items, place).map(Test::Contains),
        Test::StartsWith(items) => without(items, place).map(Test::StartsWith),
        Test::EndsWith(items) => without(items, place).map(Test::EndsWith),
        Test::Has(items) => without(items, place).map(Test::Has),
        Test::Only(items) => without(items, place).map(Test::Only),
        Test::Holds | Test::Unknown | Test::Order(..) | Test::Matches(_) | Test::Listed(..) => None,
    }
}

fn mutations(policy: &Policy) -> Vec<(usize, Mutation)> {
    let mut all = Vec::new();
    for (index, rule) in policy.rules.iter().enumerate() {
        all.extend([(index, Mutation::Drop), (index, Mutation::Weaken)]);
        let mut seen = HashSet::default();
        let walk = Walk::new(&policy.conds, [rule.when].into_iter().chain(rule.unless), Totals::Skip);
        for visit in walk.filter(|visit| seen.insert(visit.id)) {
            if let Cond::Atom(Atom::Test { test, .. }) = visit.cond {
                let places = (0..).take_while(|&place| shortened(test, place).is_some());
                all.extend(places.map(|place| (index, Mutation::DropElement(visit.id, place))));
            }
        }
    }
    all
}

fn rebuilt(policy: &mut Policy, id: CondId, atom: CondId, place: usize) -> CondId {
    let cond = match policy.conds.get(id).unwrap().clone() {
        Cond::Atom(Atom::Test { field, test, negated }) if id == atom => {
            Cond::Atom(Atom::Test { field, test: shortened(&test, place).unwrap(), negated })
        }
        Cond::Not(inner) => Cond::Not(rebuilt(policy, inner, atom, place)),
        Cond::Surely(inner) => Cond::Surely(rebuilt(policy, inner, atom, place)),
        Cond::All(parts) => Cond::All(parts.iter().map(|&part| rebuilt(policy, part, atom, place)).collect()),
        Cond::Any(parts) => Cond::Any(parts.iter().map(|&part| rebuilt(policy, part, atom, place)).collect()),
        other => other,
    };
    policy.conds.intern(cond)
}

fn mutant(original: &Policy, index: usize, mutation: Mutation) -> Policy {
    let (mut policy, mut rule) = (original.clone(), original.rules[index].clone());
    policy.rules.remove(index);
    match mutation {
        Mutation::Drop => return policy,
        Mutation::Weaken if rule.effect.verdict() == Some(Verdict::Block) => rule.effect = Effect::Approve(None),
        Mutation::Weaken => rule.effect = Effect::Allow,
        Mutation::DropElement(atom, place) => {
            rule.when = rebuilt(&mut policy, rule.when, atom, place);
            rule.unless = rule.unless.map(|unless| rebuilt(&mut policy, unless, atom, place));
        }
    }
    policy.rules.insert(index, rule);
    policy
}

fn described(policy: &Policy, index: usize, mutation: Mutation) -> String {
    let name = &policy.rules[index].name;
    let Mutation::DropElement(id, place) = mutation else { return format!("{name}: {mutation:?}") };
    format!("{name}: element {place} of {}", crate::compiler::ir::show::cond(&policy.conds, id))
}

#[test]
fn reproduces_the_mutants_of_the_default_pack_and_calls_none_unchanged_that_is_not() {
    let (policy, sources) =
        compiler::compile(&Origin::Pack("std.default".into()), &Disk, Trust::Full).into_result().unwrap();
    let mut mutations = mutations(&policy);
    if std::env::var_os("POLICYC_ALL_MUTANTS").is_none() {
        fastrand::Rng::with_seed(6).shuffle(&mut mutations);
        mutations.truncate(SAMPLE);
    }
    let labelled = include_str!("../../../../tests/commands/reported.jsonl").lines();
    let labelled = labelled.map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let mut corpus: Vec<Example> =
        labelled.map(|case| crate::model::Call::terminal(case["cmd"].as_str().unwrap()).into()).collect();
    corpus.extend(example::tested_calls(&policy, &sources));
    let (mut reproduced, mut unchanged, mut unknown) = (0, Vec::new(), Vec::new());
    for &(index, mutation) in &mutations {
        let mutant = mutant(&policy, index, mutation);
        let [old, new] = [&policy, &mutant].map(|policy| Version { policy, sources: &sources });
        let report = Comparison::new(old, new, None, Day::of(TEST_TIME)).unwrap().report;
        let name = described(&policy, index, mutation);
        match (report.groups.first(), report.unknown.is_empty()) {
            (Some(group), _) => {
                reproduced += 1;
                corpus.push(group.example.clone());
            }
            (None, true) => unchanged.push((name, mutant)),
            (None, false) => unknown.push(name),
        }
    }
    // The calls that tell other mutants apart are the likeliest to tell these apart too.
    let verdicts = |policy: &Policy| {
        let trials = TrialEngine::new(policy);
        corpus.iter().map(|example| trials.run(example).map(|trial| trial.decision.verdict)).collect::<Vec<_>>()
    };
    let expected = verdicts(&policy);
    for (name, mutant) in &unchanged {
        let changed = verdicts(mutant).iter().zip(&expected).position(|(got, expected)| got != expected);
        assert_eq!(changed.map(|place| corpus[place].call_text()), None, "called unchanged: {name}");
    }
    let (total, proved) = (mutations.len(), unchanged.len());
    println!(
        "{}\n{total} mutants: {reproduced} reproduced, {proved} proved unchanged, {} unknown",
        unknown.join("\n"),
        unknown.len()
    );
    // Every unknown one is counted as if it changed something.
    assert!(10 * reproduced >= 9 * (reproduced + unknown.len()));
}
