//! `waive`: the rules that it names, and the exception that each of them gets.

use super::condition::Place;
use super::history::optional;
use super::rule::Named;
use super::{Checker, Item};
use crate::compiler::diag::{Diagnostic, Help, Span, code};
use crate::compiler::id::Id;
use crate::compiler::ir::{self, Phase};
use crate::compiler::syntax::ast::{self, Text};
use crate::text::suggest::{nearest, quoted};

const OWN_UNLESS: &str = "remove the waiver; only the rule's own `unless` can make an exception";

impl<'a> Checker<'a> {
    pub(super) fn waiver(&mut self, syntax: &'a ast::Waive, item: Item<'a>) -> Option<()> {
        if syntax.reason.value.trim().is_empty() {
            let error = Diagnostic::error(code::BAD_MESSAGE, "a waiver needs a reason").at(syntax.reason.span);
            self.report(error.help("say why the rule does not apply"));
        }
        let prefix = syntax.rule.value.strip_suffix(".*");
        let rules = match prefix {
            Some(prefix) => self.rules_under(prefix, &syntax.rule),
            None => self.rule_named(&syntax.rule).and_then(|name| self.names.0.get(&name).cloned()),
        };
        let Some(rules) = rules else {
            self.placed(syntax.when.as_ref()?, Place::After, None);
            return None;
        };
        for (place_in_list, named) in rules.into_iter().enumerate() {
            let rule = self.policy.rules.get(named.index?)?;
            if rule.is_final {
                let error = Diagnostic::error(code::FINAL_RULE, format!("the rule {} is final", quoted(&rule.name)));
                let error = error.label(syntax.rule.span, "so it cannot be waived").label(named.span, "declared here");
                return self.fail(error.help(OWN_UNLESS));
            }
            // What `shadow use` brings in decides nothing, so it may not loosen what is enforced.
            let applies = rule.is_shadow || !item.is_shadow;
            let inspects = rule.inspects && self.inspects(item.span);
            let place = if rule.phase == Phase::After { Place::After } else { Place::Before };
            let when = optional(syntax.when.as_ref().map(|when| self.placed(when, place, named.tools.as_ref())))?;
            if let Some(when) = when.as_ref().filter(|_| place_in_list == 0) {
                self.exception(when, named.index?, named.when);
            }
            let when = when.map(|when| self.as_inspected(&when, inspects));
            self.spend(size_of::<ir::Waiver>() + syntax.reason.value.len(), item.span)?;
            self.policy.rules.get_mut(named.index?)?.waivers.extend(applies.then(|| ir::Waiver {
                pattern: prefix.map(|_| syntax.rule.value.clone()),
                when,
                until: syntax.until.as_ref().map(|until| until.value),
                reason: syntax.reason.value.clone(),
                span: item.span,
            }));
        }
        Some(())
    }

    /// The rules that `PREFIX.*` waives: those that are not final, of the files with that stem or with such a name.
    fn rules_under(&mut self, prefix: &str, written: &Text) -> Option<Vec<Named>> {
        self.spend(self.policy.rules.len(), written.span)?;
        let is_under = |rule: &ir::Rule| {
            let is_in_the_file = self.units.get(rule.span.source.index()).is_some_and(|unit| unit.stem() == prefix);
            let has_the_name = rule.name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with('.'));
            !rule.only_raises && (is_in_the_file || has_the_name)
        };
        let rules = self.policy.rules.iter().enumerate().filter(|(_, rule)| is_under(rule));
        let (finals, others): (Vec<_>, Vec<_>) = rules.partition(|(_, rule)| rule.is_final);
        // The rules may be about different tools, so none of them says which arguments the waiver can read.
        let named = |&(index, rule): &(usize, &ir::Rule)| Named {
            index: Some(index),
            span: rule.span,
            tools: None,
            when: None,
        };
        let error = match finals.first() {
            _ if !others.is_empty() => return Some(others.iter().map(named).collect()),
            _ if self.lacks_a_rule() => return None,
            Some((_, rule)) => {
                Diagnostic::error(code::FINAL_RULE, format!("every rule of {} is final", quoted(prefix)))
                    .label(written.span, "so none can be waived")
                    .label(rule.span, "such as this one")
                    .help(OWN_UNLESS)
            }
            None => self.unknown_prefix(prefix, written.span),
        };
        self.fail(error)
    }

    /// Whether an error that has been reported may have kept a rule out of the policy.
    fn lacks_a_rule(&self) -> bool {
        self.is_incomplete()
            || self.units.iter().any(|unit| !unit.file.broken_names.is_empty())
            || self.names.0.values().flatten().any(|rule| rule.index.is_none())
    }

    fn unknown_prefix(&self, prefix: &str, span: Span) -> Diagnostic {
        let units = self.policy.rules.iter().filter_map(|rule| self.units.get(rule.span.source.index()));
        let mut stems: Vec<_> = units.filter_map(|unit| unit.prefix.as_deref()).collect();
        stems.sort_unstable();
        stems.dedup();
        let bare = prefix.trim_start_matches("std.");
        let help =
            match stems.iter().copied().find(|&stem| stem == bare).or_else(|| nearest(bare, stems.iter().copied())) {
                Some(stem) => Help::did_you_mean(span, &format!("{stem}.*")),
                None if stems.is_empty() => "the prefix is the stem of a used file or pack, as in `git.*`".into(),
                None => Help::choose_from(None, prefix, &stems),
            };
        Diagnostic::error(code::UNKNOWN_RULE, format!("this policy has no rules of {}", quoted(prefix)))
            .at(span)
            .help(help)
    }
}
