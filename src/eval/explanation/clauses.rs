//! A rule's conditions as a tree, with the truth of each part for the current action.
//!
//! All parts of an `and` are listed. Of a long `or`, only those that hold are, or else those that come nearest.

use crate::compiler::ir::{Cond, CondId, Lookup, Rule};
use crate::eval::why::Nearnesses;
use crate::eval::{Evaluator, RuleMatch, Truth};
use crate::text::suggest::counted;

const MAX_ALTERNATIVES: usize = 3;
/// Beyond either, a part is no longer taken apart.
const MAX_DEPTH: usize = 5;
const MAX_CLAUSES: usize = 40;

/// One line of the tree.
#[derive(Debug)]
pub(crate) struct Clause {
    pub depth: usize,
    /// `None` for a heading or a remark.
    pub truth: Option<Truth>,
    pub text: String,
}

struct Tree<'k> {
    clauses: Vec<Clause>,
    known: &'k mut Nearnesses,
}

impl Tree<'_> {
    fn add(&mut self, depth: usize, truth: Option<Truth>, text: impl Into<String>) {
        self.clauses.push(Clause { depth, truth, text: text.into() });
    }
}

impl Evaluator<'_> {
    /// An exception or a waiver is of interest only once all before it has let the rule match.
    pub(super) fn clauses(&mut self, rule: &Rule, rule_match: RuleMatch, known: &mut Nearnesses) -> Vec<Clause> {
        let mut tree = Tree { clauses: Vec::new(), known };
        self.as_seen_by(rule, |this| {
            tree.add(0, None, "when");
            this.add_each(rule.when, 1, &mut tree);
            if let Some(unless) = rule.unless.filter(|_| rule_match != RuleMatch::Missed) {
                tree.add(0, None, "unless");
                this.add_each(unless, 1, &mut tree);
            }
        });
        let today = self.policy.summary.zone.day(self.context.now);
        for waiver in rule.waivers.iter().filter(|_| !matches!(rule_match, RuleMatch::Missed | RuleMatch::Excused)) {
            match (waiver.until.filter(|&until| until < today), waiver.when) {
                (Some(until), _) => tree.add(0, None, format!("its waiver ended on {until}: {}", waiver.reason)),
                (None, None) => tree.add(0, None, format!("waived: {}", waiver.reason)),
                (None, Some(when)) => {
                    tree.add(0, None, format!("waived ({}) when", waiver.reason));
                    self.add_each(when, 1, &mut tree);
                }
            }
        }
        tree.clauses
    }

    /// The parts of an `and`, side by side.
    fn add_each(&mut self, id: CondId, depth: usize, tree: &mut Tree<'_>) {
        match self.policy.cond(id) {
            Some(Cond::All(parts)) if !parts.is_empty() && tree.clauses.len() < MAX_CLAUSES => {
                parts.iter().for_each(|&part| self.add_each(part, depth, tree));
            }
            _ => self.add_one(id, depth, tree),
        }
    }

    fn add_one(&mut self, id: CondId, depth: usize, tree: &mut Tree<'_>) {
        let (policy, truth) = (self.policy, self.truth(id));
        let is_compound = |id: CondId| matches!(policy.cond(id), Some(Cond::All(_) | Cond::Any(_)));
        match policy.cond(id).filter(|_| depth < MAX_DEPTH && tree.clauses.len() < MAX_CLAUSES) {
            Some(Cond::All(parts)) if !parts.is_empty() => {
                tree.add(depth, Some(truth), "all of");
                self.add_each(id, depth + 1, tree);
            }
            Some(Cond::Any(parts)) if !parts.is_empty() => {
                tree.add(depth, Some(truth), "one of");
                let mut shown = parts.clone();
                shown.retain(|&part| parts.len() <= MAX_ALTERNATIVES || self.truth(part).may() == truth.may());
                shown.sort_by_cached_key(|&part| {
                    let own = self.truth(part);
                    (!own.must(), !own.may(), self.nearness(part, tree.known).distance())
                });
                shown.truncate(MAX_ALTERNATIVES);
                for (rank, &part) in shown.iter().enumerate() {
                    let depth = depth + 1;
                    if rank == 0 { self.add_one(part, depth, tree) } else { self.add_whole(part, depth, tree) }
                }
                if parts.len() > shown.len() {
                    tree.add(
                        depth + 1,
                        None,
                        format!("and {}", counted(parts.len() - shown.len(), "more alternative")),
                    );
                }
            }
            Some(cond @ (Cond::Not(inner) | Cond::Surely(inner))) if !truth.must() && is_compound(*inner) => {
                tree.add(depth, Some(truth), if matches!(cond, Cond::Not(_)) { "not" } else { "surely" });
                self.add_one(*inner, depth + 1, tree);
            }
            _ => self.add_whole(id, depth, tree),
        }
    }

    fn add_whole(&mut self, id: CondId, depth: usize, tree: &mut Tree<'_>) {
        let (truth, text) = (self.truth(id), self.in_brief(id));
        let compared = if let Some(Cond::Not(inner)) = self.policy.cond(id) { *inner } else { id };
        let text = match truth {
            Truth::Yes => text,
            Truth::Maybe(doubt) => format!("{text}: {}{}", doubt.reason(), self.actual(compared)),
            Truth::No => text + &self.actual(compared),
        };
        tree.add(depth, Some(truth), text);
    }
}
