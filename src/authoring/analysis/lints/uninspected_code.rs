//! Rules that a one-liner or a script gets around.

use super::{Cost, Lint, Linter};
use crate::compiler::diag::{Help, Severity, SourceId, Span};
use crate::compiler::id::Id;
use crate::compiler::ir::{Atom, Cond, CondId, Policy, Rule, Test, Verdict};
use crate::model::FieldName;
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "uninspected-code",
    severity: Severity::Advice,
    cost: Cost::Cheap,
    summary: "Rules stop commands, paths or addresses, and the policy does not say `inspect code`",
    why: "They do not meet [what inline code, script files and tasks do](code.md), so `python3 -c` or `npm run` gets \
          around them. The advice is left out where a rule stops every program but some, since that rule would then \
          stop most scripts.",
    bad: "when deletes under \"/srv\" then block",
    good: "inspect code\nwhen deletes under \"/srv\" then block",
    check,
};

/// How a condition, or its negation, picks actions.
#[derive(Clone, Copy, Default)]
struct Picks {
    /// Some comparison asks for a command or a target.
    names_some: bool,
    /// Only an action that has what such a comparison asks for can meet it.
    names_all: bool,
    /// Some comparison holds of all programs but a few.
    excepts_programs: bool,
}

fn check(linter: &mut Linter<'_>) {
    let policy = linter.policy;
    if policy.notes.inspection.is_some() || linter.settings.is_used {
        return;
    }
    let picks = survey(policy);
    let picked = |rule: &Rule| {
        let unless = rule.unless.map(|unless| side(&picks, unless, false));
        joined([side(&picks, rule.when, true)].into_iter().chain(unless), true)
    };
    // Under a strict default, an `approve` rule is an entry of the allow-list.
    let stops =
        |rule: &&Rule| rule.effect.verdict() > Some(policy.default.min(Verdict::Approve)) && !rule.effect.forges();
    let mut blind = policy.rules.iter().filter(stops).filter(|rule| linter.is_own(rule.span) && !rule.inspects);
    let is_allow_list = blind.clone().map(picked).any(|it| it.excepts_programs && !it.names_all);
    let Some(first) = blind.find(|rule| !is_allow_list && picked(rule).names_some) else { return };
    let finding = LINT.finding(format!("the rule {} does not see inside code", quoted(&first.name)));
    let finding = finding.label(first.span, "a one-liner or a script may still do this");
    let help = Help::from("add `inspect code` to the main file, which covers all of its own rules");
    linter.report(finding.help(adding_inspection(linter, help, SourceId::ROOT)));
}

/// With an edit that puts `inspect code` at the end of a file's `use` statements, or else at its start.
pub(super) fn adding_inspection(linter: &Linter<'_>, help: Help, file: SourceId) -> Help {
    let text = linter.locator.source(file).map_or("", |source| &source.text);
    let end = if text.lines().next().is_some_and(|line| text.get(line.len()..).is_some_and(|it| it.starts_with('\r'))) {
        "\r\n"
    } else {
        "\n"
    };
    let statements = linter.policy.notes.statements.iter().filter(|span| span.source == file);
    match statements.take_while(|span| linter.locator.text(**span).starts_with("use ")).last() {
        Some(&last) => help.replacing(Span { start: last.end, ..last }, format!("{end}inspect code")),
        None => help.replacing(Span::new(file, 0..0), format!("inspect code{end}{end}")),
    }
}

/// For each condition, by its id: how its negation picks, and how it does itself.
fn survey(policy: &Policy) -> Vec<[Picks; 2]> {
    let mut all: Vec<[Picks; 2]> = Vec::new();
    for cond in policy.conds.iter() {
        all.push([false, true].map(|holds| match cond {
            Cond::Atom(Atom::Test { field, test, negated }) => comparison(field.root, test, holds != *negated),
            Cond::Atom(_) => Picks::default(),
            Cond::Not(inner) => side(&all, *inner, !holds),
            Cond::Surely(inner) => side(&all, *inner, holds),
            Cond::All(parts) => joined(parts.iter().map(|&part| side(&all, part, holds)), holds),
            Cond::Any(parts) => joined(parts.iter().map(|&part| side(&all, part, holds)), !holds),
        }));
    }
    all
}

fn comparison(root: FieldName, test: &Test, fits: bool) -> Picks {
    let is_command = matches!(root, FieldName::Program | FieldName::Cmd | FieldName::Subcommand);
    let is_target = matches!(root.canonical(), FieldName::Path | FieldName::Url | FieldName::Domain);
    let is_bare = *test == Test::Holds;
    let names = if is_target { fits || !is_bare } else { is_command && fits && !is_bare };
    Picks { names_some: names, names_all: names, excepts_programs: is_command && !fits && !is_bare }
}

fn side(all: &[[Picks; 2]], id: CondId, holds: bool) -> Picks {
    all.get(id.index()).map_or_else(Picks::default, |&[negation, itself]| if holds { itself } else { negation })
}

/// The parts of an `and`, or else of an `or`.
fn joined(parts: impl Iterator<Item = Picks>, is_and: bool) -> Picks {
    parts.fold(Picks { names_all: !is_and, ..Picks::default() }, |sum, part| Picks {
        names_some: sum.names_some || part.names_some,
        names_all: if is_and { sum.names_all || part.names_all } else { sum.names_all && part.names_all },
        excepts_programs: sum.excepts_programs || part.excepts_programs,
    })
}
