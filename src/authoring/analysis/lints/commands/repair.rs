//! The edit that puts working comparisons in the place of values that miss.
//!
//! It is the smallest that will do: another string, else another comparison, else the comparison as it stands with an
//! `or` after it. The last leaves a `let`'s list and any comments alone.

use foldhash::HashSet;

use super::Choice;
use crate::authoring::analysis::lints::Linter;
use crate::authoring::analysis::lints::sites::Site;
use crate::compiler::diag::{Help, Span};
use crate::compiler::ir::Test;
use crate::compiler::meant::{Choices, Part};
use crate::model::FieldName;
use crate::text::quote::json_string;
use crate::text::suggest::one_line;

pub(in crate::authoring::analysis::lints) struct Repair<'r, 'a> {
    linter: &'r Linter<'a>,
    site: &'r Site<'a>,
    choices: &'r [Choice],
    /// For each choice, whether it stays, and what is added for it.
    changes: Vec<(bool, Vec<Vec<Part>>)>,
    is_possible: bool,
}

impl<'r, 'a> Repair<'r, 'a> {
    pub fn new(linter: &'r Linter<'a>, site: &'r Site<'a>, choices: &'r [Choice]) -> Self {
        Self { linter, site, choices, changes: vec![(true, Vec::new()); choices.len()], is_possible: true }
    }

    pub fn add(&mut self, choice: usize, condition: Option<Part>, parts: Vec<Part>, keeps_value: bool) {
        self.is_possible &= !parts.is_empty();
        if let Some((stays, added)) = self.changes.get_mut(choice) {
            *stays = keeps_value;
            added.push(condition.into_iter().chain(parts).collect());
        }
    }

    /// A fix is sure only if it makes the verdict stricter, and edits nothing that other statements read.
    pub fn help(&self, is_sure: bool) -> Option<Help> {
        let edits = self.is_possible.then(|| self.renamed().or_else(|| self.rewritten().map(|edit| vec![edit])))??;
        let whole = self.site.comparison.span;
        let shown = match edits.iter().all(|(span, _)| whole.contains(*span)) {
            true => edited(self.linter, whole, &edits),
            false => edits.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("` and `"),
        };
        let is_shared = edits.iter().map(|(span, _)| span).chain([&whole]).any(|it| self.linter.shared.contains(it));
        let help = Help::from(format!("write `{}`", shown.lines().map(str::trim).collect::<Vec<_>>().join(" ")));
        let help = edits.into_iter().fold(help, |help, (span, text)| help.replacing(span, text));
        Some(help.sure_if(is_sure && self.site.only_restricts(self.linter.policy) && !is_shared))
    }

    /// The field and the operator of a part that could stand in the comparison as it is written.
    fn own_form(&self) -> Option<(String, &'static str)> {
        let operator = match self.site.tests.first()? {
            _ if self.site.field.root == FieldName::Flag => return Some(("flags".into(), "has")),
            Test::OneOf(_) => "==",
            Test::Has(_) | Test::Only(_) => "has",
            Test::Like(_) => "like",
            Test::StartsWith(_) => "starts_with",
            Test::EndsWith(_) => "ends_with",
            Test::Contains(_) => "contains",
            _ => return None,
        };
        Some((self.site.field.to_string(), operator))
    }

    fn renamed(&self) -> Option<Vec<(Span, String)>> {
        let (field, operator) = self.own_form()?;
        let changed = self.choices.iter().zip(&self.changes).filter(|(_, (_, added))| !added.is_empty());
        let each = changed.map(|(choice, (stays, added))| {
            let ([parts], false) = (added.as_slice(), stays) else { return None };
            let [part] = parts.as_slice() else { return None };
            let [value] = part.values.as_slice() else { return None };
            let is_alike =
                part.field == field && (part.operator == operator || (part.operator, operator) == ("==", "like"));
            let is_alone = self.choices.iter().filter(|other| other.span == choice.span).count() == 1;
            (is_alike && is_alone && is_written_out(self.linter, choice.span)).then(|| (choice.span, value.clone()))
        });
        let edits: Vec<_> = each.collect::<Option<_>>()?;
        // Two aliases would become one value twice.
        let values: HashSet<_> = edits.iter().map(|(_, value)| value.as_str()).collect();
        (values.len() == edits.len()).then_some(())?;
        Some(edits)
    }

    fn rewritten(&self) -> Option<(Span, String)> {
        let Self { linter, site, .. } = self;
        let (whole, right) = (site.comparison.span, site.comparison.right?);
        // `only` asks of every element, and `"-f" not in flags` has its negation inside.
        if matches!(site.tests.first()?, Test::Only(_))
            || right < site.comparison.field && linter.locator.text(whole).contains(" not ")
        {
            return None;
        }
        let added = || self.changes.iter().flat_map(|(_, added)| added).cloned();
        let written = linter.locator.text(whole);
        let Some(parts) = self.in_full(right).filter(|_| !linter.has_comment(whole)) else {
            let added = added().collect::<Choices>();
            let rest =
                if site.negated { format!("and not {}", added.in_place(true)) } else { format!("or {}", added.text()) };
            return Some((whole, format!("({written} {rest})")));
        };
        let choices: Choices = parts.into_iter().collect();
        Some((
            whole,
            if site.negated {
                format!("not {}", choices.in_place(true))
            } else {
                choices.in_place(linter.locator.is_bound(whole))
            },
        ))
    }

    /// All that the comparison should match, unless its text must stay.
    fn in_full(&self, right: Span) -> Option<Vec<Vec<Part>>> {
        let text = |span: Span| self.linter.locator.text(span).to_owned();
        if let (FieldName::Flag, [(false, added)]) = (self.site.field.root, self.changes.as_slice()) {
            // Only a comparison of its value can stand for `flag["--name"]`.
            return added.iter().flatten().all(|part| part.field != "flags").then(|| added.clone());
        }
        if !self.choices.iter().all(|choice| right.contains(choice.span)) {
            // A `let`'s values can all move to `operands` under its name.
            let moves = |(choice, (stays, added)): (&Choice, &(bool, Vec<Vec<Part>>))| {
                !stays && choice.exact().is_some_and(|it| *added == [[Part::new("operands", "has", it)]])
            };
            let moved = Part { field: "operands".into(), operator: "has", values: vec![one_line(&text(right))] };
            let is_whole = moved.values == [text(right)] && self.choices.iter().zip(&self.changes).all(moves);
            return is_whole.then(|| vec![vec![moved]]);
        }
        let mut all = Vec::new();
        for (choice, (stays, added)) in self.choices.iter().zip(&self.changes) {
            if *stays {
                let (field, operator) = self.own_form().filter(|_| self.site.field.root != FieldName::Flag)?;
                let value = if choice.span == right { choice.exact().map(json_string)? } else { text(choice.span) };
                all.push(vec![Part { field, operator, values: vec![value] }]);
            }
            all.extend(added.iter().cloned());
        }
        Some(all)
    }
}

/// Whether a string of the author's stands there, and not a name for it.
fn is_written_out(linter: &Linter<'_>, span: Span) -> bool {
    linter.is_own(span) && linter.locator.text(span).starts_with('"')
}

/// The text of a span with edits that lie in it, from left to right.
fn edited(linter: &Linter<'_>, whole: Span, edits: &[(Span, String)]) -> String {
    let (mut text, mut start) = (String::new(), whole.start);
    for (span, new) in edits {
        text.extend([linter.locator.text(Span { start, end: span.start, ..whole }), new]);
        start = span.end;
    }
    text + linter.locator.text(Span { start, ..whole })
}
