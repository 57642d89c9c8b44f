//! A comparison that a call passes by leaving the value out, or by hiding it.

use foldhash::HashSet;

use super::commands::patterns;
use super::sites::Site;
use super::vocabulary::{self, Kind};
use super::{Cost, Lint, Linter};
use crate::actions::programs::catalog::{self, Takes};
use crate::compiler::diag::{Diagnostic, Help, Severity};
use crate::compiler::ir::{Compare, Test};
use crate::compiler::meant::Choices;
use crate::model::{Field, FieldName};
use crate::text::quote::json_string;
use crate::text::suggest::{one_line, quoted};

pub(super) const LINT: Lint = Lint {
    name: "escapable-limit",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "A call gets past a limit if an optional argument is absent, or if a flag's value is unknown or not its last",
    why: "A comparison with an absent or unknown value is a no. So `args.amount > 500` passes a refund without an amount, \
          and `flag[\"--context\"] == \"prod\"` passes `--context \"$CTX\"`. For the flag, add `or unknown flag[\"--context\"]`. \
          An argument that is declared optional gets a warning. A flag, `profile` and `vars` get advice, since the rule \
          holds wherever the command shows the value. So does a flag that may be repeated, such as docker's `-v`: `flag` \
          has only its last value.",
    bad: "tool refund { amount?: number }\nwhen tool == \"refund\" and args.amount > 500 then approve",
    good: "tool refund { amount?: number }\nwhen tool == \"refund\" and not args.amount <= 500 then approve",
    check,
};

fn check(linter: &mut Linter<'_>) {
    // Whoever asks anywhere whether a value is there, or known, has thought of it.
    let asked = |test: Test| -> HashSet<&Field> {
        linter.sites.iter().filter(|site| site.tests == [&test]).map(|site| site.field).collect()
    };
    let (present, known) = (asked(Test::Holds), asked(Test::Unknown));
    let safe_forms: HashSet<_> = linter
        .sites
        .iter()
        .filter(|site| !site.around.tightens)
        .filter_map(|site| bound(linter, site, |it| it))
        .collect();
    linter.each_site(|linter, site| {
        let is_mended = || bound(linter, site, opposite).is_some_and(|it| safe_forms.contains(&it));
        let rule = linter.policy.rules.get(site.around.clause.rule?)?;
        let is_limit = site.around.tightens && !site.negated && !site.around.is_under_surely;
        match site.field.root {
            _ if !is_limit || rule.effect.verdict().is_none() || site.field.is_length() => None,
            FieldName::Args if !present.contains(site.field) && !is_mended() => absent(linter, site),
            FieldName::Flag if let Some(finding) = repeated(linter, site) => Some(finding),
            FieldName::Flag | FieldName::Vars | FieldName::Profile if !known.contains(site.field) => {
                unknown(linter, site)
            }
            _ => None,
        }
    });
}

fn opposite(compare: Compare) -> Compare {
    match compare {
        Compare::Greater => Compare::AtMost,
        Compare::AtLeast => Compare::Less,
        Compare::Less => Compare::AtLeast,
        _ => Compare::Greater,
    }
}

/// The rule of a limit, and the text of its comparison with the operator turned so.
fn bound(linter: &Linter<'_>, site: &Site<'_>, turn: fn(Compare) -> Compare) -> Option<(usize, String)> {
    let Test::Order(compare, _) = site.tests.first()? else { return None };
    let [field, limit] = [site.comparison.field, site.comparison.right?].map(|span| linter.locator.text(span));
    Some((site.around.clause.rule?, format!("{field} {} {limit}", turn(*compare).symbol())))
}

fn absent<'a>(linter: &Linter<'a>, site: &Site<'a>) -> Option<Diagnostic> {
    let (Test::Order(..), [_]) = (site.tests.first()?, site.field.keys.as_slice()) else { return None };
    let pinned = site.around.pins.tools.as_deref();
    let is_meant = |name: &str| pinned.is_none_or(|names| names.contains(&name));
    let mut declared = linter.policy.tools.iter().filter(|tool| is_meant(&tool.name));
    let tool = &declared.find(|tool| tool.args.iter().any(|arg| arg.name == site.field.key() && arg.optional))?.name;
    let text = |span| linter.locator.text(span);
    let safe = format!("not {}", bound(linter, site, opposite)?.1);
    // No other tool's call has the argument either.
    let safe = match pinned {
        Some([_]) => safe,
        _ => format!("({} or tool == {} and {safe})", text(site.comparison.span), json_string(tool)),
    };
    let help = Help::from(format!("write {}, which also holds without it", quoted(&safe)));
    let message = format!("a call of {} without {} gets past this limit", quoted(tool), quoted(site.field.key()));
    let finding = LINT.finding(message).label(site.comparison.span, "the argument is optional");
    Some(finding.help(help.replacing(site.comparison.span, safe)))
}

/// `docker run -v /:/host -v a:b`, where `flag["-v"]` is the last value.
fn repeated<'a>(linter: &Linter<'a>, site: &Site<'a>) -> Option<Diagnostic> {
    let programs = site.around.pins.programs.as_ref().filter(|_| site.around.is_needed && !site.reads_cmd_too)?;
    let flag = programs.iter().find_map(|program| {
        let is_repeated = |name: &&str| vocabulary::has_for(Kind::Repeated, program, name);
        linter.table.find_form(program, |form| {
            form.flag(site.field.key()).filter(|flag| flag.spellings.iter().any(is_repeated)).cloned()
        })
    })?;
    let [test] = site.tests.as_slice() else { return None };
    let added = Choices::from_iter([vec![patterns::value_in_cmd(&flag.spellings, test)?]]).text();
    let span = site.comparison.span;
    let help = Help::from(format!("add `or {}`", one_line(&added)));
    let help = help.replacing(span, format!("({} or {added})", linter.locator.text(span)));
    let finding =
        LINT.finding(format!("this sees only the last {}, so a further one gets past it", quoted(site.field.key())));
    Some(Diagnostic { severity: Severity::Advice, ..finding.at(span).help(help) })
}

fn unknown<'a>(linter: &Linter<'a>, site: &Site<'a>) -> Option<Diagnostic> {
    let (span, key) = (site.comparison.span, site.field.key());
    // A flag that is dead or has no value is no limit.
    let hides_value = |program: &&str| {
        let before = super::dead_flag::contexts(linter, site, program).into_iter().next().unwrap_or_default();
        let flags = linter.table.read(program, &[&before[..], &[key, "x"]].concat()).flags;
        let is_switch = linter.table.flag(program, key).is_some_and(|flag| flag.takes == Takes::Nothing);
        !is_switch && flags.iter().any(|flag| flag.is(key) && flag.value.is_some())
    };
    let programs = site.around.pins.programs.as_ref();
    let (example, is_profile) = match site.field.root {
        _ if site.comparison.right.is_none() => return None,
        FieldName::Flag if programs.is_some_and(|it| !it.iter().any(hides_value)) => return None,
        FieldName::Flag => (format!("{key} \"$x\""), catalog::chooses_profile(key)),
        FieldName::Vars => (format!("{key}=$x"), false),
        _ => ("--context \"$x\"".to_owned(), false),
    };
    if !is_profile && !site.around.is_needed {
        return None;
    }
    let field = linter.locator.text(site.comparison.field);
    let help = Help::from(format!("add `or unknown {}`", one_line(field)));
    let help = help.replacing(span, format!("({} or unknown {field})", linter.locator.text(span)));
    let finding = LINT
        .finding(format!("a value that is not known gets past this, as in {}", quoted(&example)))
        .at(span)
        .help(help);
    let note = is_profile.then(|| "`profile` also sees one that a variable or a file of settings chooses".to_owned());
    // The rule does stop each command that shows its value.
    Some(Diagnostic { severity: Severity::Advice, notes: note.into_iter().collect(), ..finding })
}
