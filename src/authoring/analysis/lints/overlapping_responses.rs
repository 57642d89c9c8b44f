//! Two canned responses for one call.

use foldhash::HashMap;

use super::{Cost, Lint, Linter};
use crate::authoring::analysis::example::Example;
use crate::authoring::analysis::logic::{Fact, FieldId, Logic, Node, RuleLogic, View};
use crate::authoring::analysis::search::{Effort, Question};
use crate::compiler::diag::{Diagnostic, Severity};
use crate::compiler::ir::{Phase, Verdict};
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "overlapping-responses",
    severity: Severity::Warning,
    cost: Cost::Proving,
    summary: "Two `respond` rules with different results match one call",
    why: "The earlier rule answers, so moving a rule changes what the agent is told. Everywhere else, order \
          picks only a message.",
    bad: "when tool == \"weather\" and args.city == \"Oslo\" then respond {\"temp\": 2}\n\
          when tool == \"weather\" then respond {\"temp\": 20}",
    good: "when tool == \"weather\" and args.city == \"Oslo\" then respond {\"temp\": 2}\n\
           when tool == \"weather\" unless args.city == \"Oslo\" then respond {\"temp\": 20}",
    check,
};

type Group = (FieldId, Option<View>);

/// The `respond` rules, by the one value that each needs a field to have.
struct Responders<'a> {
    all: Vec<RuleLogic<'a>>,
    pins: HashMap<usize, Vec<(Group, Fact)>>,
    /// For each field: the rules by the value that they need, and under `None` those that take any.
    by_value: HashMap<(Group, Option<Fact>), Vec<RuleLogic<'a>>>,
}

/// Fields beyond these are not indexed, since each has a list of all the rules that ignore it.
const MAX_INDEXED_FIELDS: usize = 16;

impl<'a> Responders<'a> {
    fn new(rules: &[RuleLogic<'a>], logic: &Logic) -> Self {
        let all: Vec<_> =
            rules.iter().copied().filter(|it| it.verdict(Phase::Before) == Some(Verdict::Respond)).collect();
        let pins: HashMap<_, _> = all.iter().map(|rule| (rule.index, pins(rule, logic))).collect();
        let mut uses = std::collections::BTreeMap::<Group, usize>::new();
        pins.values().flatten().for_each(|(group, _)| *uses.entry(*group).or_default() += 1);
        let mut groups: Vec<_> = uses.into_iter().collect();
        groups.sort_by_key(|&(_, uses)| std::cmp::Reverse(uses));
        let mut by_value = HashMap::<_, Vec<_>>::default();
        for (group, _) in groups.into_iter().take(MAX_INDEXED_FIELDS) {
            by_value.entry((group, None)).or_default();
            for rule in &all {
                let value = pins.get(&rule.index).into_iter().flatten().find(|(own, _)| *own == group).map(|it| it.1);
                by_value.entry((group, value)).or_default().push(*rule);
            }
        }
        Self { all, pins, by_value }
    }

    /// The earlier rules that need no other value for any field.
    fn rivals(&self, rule: RuleLogic<'a>) -> Option<Vec<RuleLogic<'a>>> {
        let own = self.pins.get(&rule.index)?;
        let lists = own.iter().filter_map(|&(group, value)| {
            Some([&self.by_value.get(&(group, None))?[..], self.by_value.get(&(group, Some(value)))?])
        });
        let shortest = lists.min_by_key(|[any, same]| any.len() + same.len()).unwrap_or([&self.all, &[]]);
        let differs = |&(group, value): &(Group, Fact)| own.iter().any(|it| it.0 == group && it.1 != value);
        let is_rival = |other: &RuleLogic<'_>| {
            other.index < rule.index
                && other.rule.effect != rule.rule.effect
                && !self.pins.get(&other.index).into_iter().flatten().any(differs)
        };
        Some(shortest.into_iter().flatten().copied().filter(is_rival).collect())
    }
}

fn pins(rule: &RuleLogic<'_>, logic: &Logic) -> Vec<(Group, Fact)> {
    let must = rule.matched.must;
    let parts = match logic.node(must) {
        Node::All(parts) if !must.is_negated() => parts.to_vec(),
        _ => vec![must],
    };
    let pin =
        |part| if let Node::Fact(fact) = *logic.node(part) { Some((logic.exclusive_group(fact)?, fact)) } else { None };
    parts.into_iter().filter(|part| !part.is_negated()).filter_map(pin).collect()
}

fn check(linter: &mut Linter<'_>) {
    let responders = Responders::new(&linter.encoded.rules, &linter.prover.logic);
    linter.each_rule(|linter, rule| overlap(linter, rule, &responders.rivals(rule)?));
}

fn overlap(linter: &mut Linter<'_>, rule: RuleLogic<'_>, rivals: &[RuleLogic<'_>]) -> Option<Diagnostic> {
    let any_rival = linter.prover.logic.any(rivals.iter().map(|rival| rival.matched.must));
    let (goal, listing) = (linter.prover.logic.all([rule.matched.must, any_rival]), linter.listing);
    let mut meets_both = |example: &Example| {
        let matches = Some(listing.matches(example)).filter(|matches| matches.contains(&rule.index))?;
        Some((rivals.iter().find(|rival| matches.contains(&rival.index))?.rule, example.call_text()))
    };
    let (first, call) =
        linter.prover.search(Question::new(goal, Phase::Before, Effort::QUICK), &mut meets_both).found()?;
    let finding =
        LINT.finding(format!("{} and {} respond to the same call", quoted(&first.name), quoted(&rule.rule.name)));
    let finding = finding.label(rule.rule.span, "this response is dropped").label(first.span, "for this earlier one");
    Some(finding.help("give one of them an `unless`").note(format!("both match: {call}")))
}
