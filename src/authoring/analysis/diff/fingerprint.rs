//! A digest of one change: of what both versions mean, without layout, order, names or messages.

use serde_json::{Value, json};

use crate::compiler::id::Id;
use crate::compiler::ir::{Atom, Cond, CondId, Effect, Policy, Query, Rule, Test};
use crate::model::tools::{ActionPart, Tool};
use crate::text::sha256_hex;

/// In hexadecimal. `assumption` is a condition of the new policy, and `salt` any further text.
pub(crate) fn fingerprint(old: &Policy, new: &Policy, assumption: Option<CondId>, salt: &[String]) -> String {
    let (old, new) = (Meaning::new(old), Meaning::new(new));
    digest(&json!([old.whole(), new.whole(), assumption.map(|id| new.of(id)), salt]))
}

fn digest(value: &Value) -> String {
    sha256_hex(value.to_string())
}

/// The same for any order and any repeats.
fn set(items: impl IntoIterator<Item = Value>) -> Value {
    let mut texts: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    texts.sort_unstable();
    texts.dedup();
    digest(&texts.into()).into()
}

struct Meaning<'a> {
    policy: &'a Policy,
    /// A digest for each condition.
    conds: Vec<String>,
}

impl<'a> Meaning<'a> {
    fn new(policy: &'a Policy) -> Self {
        let mut meaning = Self { policy, conds: Vec::new() };
        for cond in policy.conds.iter() {
            meaning.conds.push(digest(&meaning.cond(cond)));
        }
        meaning
    }

    fn of(&self, id: CondId) -> Value {
        json!(self.conds.get(id.index()))
    }

    fn cond(&self, cond: &Cond) -> Value {
        match cond {
            Cond::Not(part) => json!(["not", self.of(*part)]),
            Cond::Surely(part) => json!(["surely", self.of(*part)]),
            Cond::All(parts) => json!(["all", set(parts.iter().map(|&part| self.of(part)))]),
            Cond::Any(parts) => json!(["any", set(parts.iter().map(|&part| self.of(part)))]),
            Cond::Atom(Atom::Total { query, compare, limit }) => {
                let rest = Query { cond: CondId::default(), since: None, ..query.clone() };
                json!(["total", self.of(query.cond), query.since.map(|id| self.of(id)), rest, compare, limit])
            }
            Cond::Atom(Atom::Test { field, test, negated }) => json!(["test", field, tested(test), negated]),
            Cond::Atom(atom @ (Atom::Fields { .. } | Atom::Chance { .. })) => json!(atom),
        }
    }

    fn rule(&self, rule: &Rule) -> Value {
        let Rule {
            phase,
            when,
            unless,
            effect,
            trusts,
            is_final,
            is_shadow,
            only_raises,
            inspects,
            reads_unseen,
            waivers,
            name: _,
            metadata: _,
            is_built_in: _,
            span: _,
        } = rule;
        let effect = match effect {
            Effect::Approve(_) | Effect::Block(_) | Effect::Fail(_) | Effect::Warn(_) => json!(effect.keyword()),
            _ if *trusts => json!(rule.keyword()),
            other => json!(other),
        };
        let waivers = waivers.iter().map(|it| json!([it.when.map(|id| self.of(id)), it.until]));
        let switches = [is_final, is_shadow, only_raises, inspects, reads_unseen];
        json!([phase, self.of(*when), unless.map(|id| self.of(id)), effect, switches, set(waivers)])
    }

    fn whole(&self) -> Value {
        let Policy { rules, default, zone, tools, conds: _, contact: _, assertions: _, tests: _, notes: _ } =
            self.policy;
        json!([set(rules.iter().map(|rule| self.rule(rule))), default, zone, set(tools.iter().map(declared))])
    }
}

fn tested(test: &Test) -> Value {
    match (test, json!(test)) {
        // A list's own digest is quick, and would not stand up to a forger.
        (Test::Listed(membership, list), _) => json!([membership, list.members()]),
        (Test::Order(..), whole) => whole,
        (_, Value::Object(variant)) => {
            let unordered = |value| if let Value::Array(items) = value { set(items) } else { value };
            variant.into_iter().map(|(name, value)| (name, unordered(value))).collect()
        }
        (_, whole) => whole,
    }
}

/// Only the order of shell arguments matters, since it is that of their commands.
fn declared(tool: &Tool) -> Value {
    let shells: Vec<_> = tool.args.iter().filter(|arg| arg.ty.may_give(ActionPart::Command)).collect();
    json!([tool.name, tool.is_shadow, set(tool.args.iter().map(|arg| json!(arg))), shells])
}
