//! A program, a subcommand or a flag that is a slip of the fingers away from a known one.

use super::commands::{ANY_PROGRAM, Choice, Repair, choices};
use super::dead_flag::contexts;
use super::sites::Site;
use super::vocabulary::{self, Kind};
use super::{Cost, Lint, Linter};
use crate::actions::programs::catalog;
use crate::compiler::diag::{Diagnostic, Severity};
use crate::compiler::ir::Test;
use crate::compiler::meant::Part;
use crate::model::FieldName;
use crate::model::field::Content;
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "misspelt-name",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "A program, a subcommand or a flag looks like a slip for a known one",
    why: "Any name may be a real one that the program table lacks, so only a likely slip is flagged: two letters swapped, \
          one lost, added or changed inside a word, or another letter case. A name that is a word itself is left alone. \
          If yours is right, silence the lint.",
    bad: "when program == \"kubctl\" and subcommand == \"delete\" then block",
    good: "when program == \"kubectl\" and subcommand == \"delete\" then block",
    check: |linter| linter.each_site(finding),
};

/// What one comparison of a name with a list of known ones costs, in the table's steps.
const STEPS_A_SEARCH: usize = 40;

/// The name that is meant, and whether nothing else can be.
type Guess = (String, bool);

fn finding<'a>(linter: &Linter<'a>, site: &Site<'a>) -> Option<Diagnostic> {
    let (root, is_program) = (site.field.root, site.field.root.info().content == Content::BaseName);
    let (what, field) = match root {
        _ if site.field.is_length() => return None,
        _ if is_program => ("program", site.field.to_string()),
        FieldName::Subcommand => ("subcommand", site.field.to_string()),
        FieldName::Flags | FieldName::Flag => ("flag", "flags".to_owned()),
        _ => return None,
    };
    let choices = choices(linter, site);
    let mut repair = Repair::new(linter, site, &choices);
    let mut found = Vec::new();
    for (place, choice) in choices.iter().enumerate().take_while(|_| !linter.table.is_spent()) {
        let Some((written, operator)) = whole_words(choice, root) else { continue };
        linter.table.spend(STEPS_A_SEARCH);
        let guess = match root {
            _ if is_program => program(linter, site, written),
            FieldName::Subcommand => subcommand(linter, site, written),
            _ => flag(linter, site, written),
        };
        let is_beside = |meant: &str| root != FieldName::Flag && choices.iter().any(|other| other.fits_text(meant));
        let Some((meant, is_sure)) = guess.filter(|(meant, _)| !is_beside(meant)) else { continue };
        repair.add(place, None, vec![Part::new(&field, operator, &meant)], false);
        found.push((choice.span, written, meant, is_sure));
    }
    let ((span, written, meant, _), others) = found.split_first()?;
    let finding =
        LINT.finding(format!("no known {what} is called {}; did you mean {}?", quoted(written), quoted(meant)));
    let finding = linter.at_value(finding, site, *span);
    let finding =
        others.iter().fold(finding, |finding, (span, _, meant, _)| finding.label(*span, format!("{}?", quoted(meant))));
    let finding = finding.note("if the name is right, add `# lint: allow misspelt-name`");
    Some(repair.help(found.iter().all(|it| it.3)).into_iter().fold(finding, Diagnostic::help))
}

/// The text of a value and its operator, unless it is a pattern.
fn whole_words(choice: &Choice, root: FieldName) -> Option<(&str, &'static str)> {
    let operator = match choice.test {
        _ if root == FieldName::Flag => "has",
        Test::Has(_) if choice.is_exact => "has",
        Test::OneOf(_) => "==",
        Test::Like(_) if choice.is_exact => "like",
        Test::StartsWith(_) if root == FieldName::Subcommand => "starts_with",
        Test::EndsWith(_) if root == FieldName::Subcommand => "ends_with",
        Test::Contains(_) if root == FieldName::Subcommand => "contains",
        _ => return None,
    };
    Some((choice.texts.first()?, operator))
}

fn program<'a>(linter: &Linter<'a>, site: &Site<'a>, written: &str) -> Option<Guess> {
    if vocabulary::is_program(written) {
        return None;
    }
    let (meant, is_only) = vocabulary::slip(written, vocabulary::programs())?;
    // A subcommand or a flag of just that program settles it.
    let entry = linter.table.program(meant);
    let takes = |subcommand: &&str| {
        entry.as_ref().is_some_and(|it| !it.find(&subcommand.split(' ').collect::<Vec<_>>()).0.words.is_empty())
    };
    let is_borne_out =
        site.field.root == FieldName::Program && site.around.pins.subcommands.iter().flatten().any(takes);
    // A company's wrapper takes the same subcommands, and is named with a letter of its own: `terrafarm`, `kube-ctl`.
    let times = |name: &str, letter: char| name.matches(letter).count();
    let has_no_new_letter = written.chars().all(|letter| times(written, letter) <= times(meant, letter));
    Some((meant.to_owned(), is_only && is_borne_out && has_no_new_letter))
}

/// The programs of a site that the table has.
fn listed<'a>(linter: &Linter<'a>, site: &Site<'a>) -> Vec<std::rc::Rc<catalog::Program>> {
    site.around.pins.programs.iter().flatten().filter_map(|name| linter.table.program(name)).collect()
}

fn subcommand<'a>(linter: &Linter<'a>, site: &Site<'a>, written: &str) -> Option<Guess> {
    let programs = listed(linter, site);
    // The names of targets and scripts are the project's own, and so may be those of a program that nobody knows.
    let is_free = |name: &&str| !vocabulary::is_program(name) || vocabulary::has(Kind::Builder, name);
    if programs.iter().any(|it| !it.has_subcommands()) || site.around.pins.programs.iter().flatten().any(is_free) {
        return None;
    }
    let own: Vec<_> =
        programs.iter().flat_map(|it| it.root.family()).flat_map(|form| form.words.iter().copied()).collect();
    let mut is_sure = true;
    let word = |word: &str| match vocabulary::slip(word, own.iter().copied()) {
        _ if own.contains(&word) => word.to_owned(),
        Some((meant, is_only)) => {
            is_sure &= is_only;
            meant.to_owned()
        }
        None => {
            let meant = vocabulary::respelt(word);
            is_sure &= meant == word;
            meant
        }
    };
    let meant = written.split(' ').map(word).collect::<Vec<_>>().join(" ");
    // `dead-subcommand` knows for sure what becomes of `FLUSHALL`.
    let words: Vec<_> = written.split(' ').collect();
    let is_read_so =
        |program: &&str| linter.table.read(program, &words).subcommand.is_some_and(|it| it.shown() == meant);
    (meant != written && !site.around.pins.programs.iter().flatten().any(is_read_so)).then_some((meant, is_sure))
}

fn flag<'a>(linter: &Linter<'a>, site: &Site<'a>, written: &str) -> Option<Guess> {
    let names = site.around.pins.programs.as_deref().unwrap_or(&[ANY_PROGRAM]);
    let is_kept = |program: &&str| {
        let before = contexts(linter, site, program).into_iter().next().unwrap_or_default();
        linter.table.read(program, &[&before[..], &[written]].concat()).flags.iter().any(|flag| flag.is(written))
    };
    let is_listed = |program: &&str| linter.table.flag(program, written).is_some();
    if written.len() < 5 || names.iter().any(is_listed) || !names.iter().any(is_kept) {
        return None;
    }
    let programs = listed(linter, site);
    let own = programs
        .iter()
        .flat_map(|it| it.root.family())
        .flat_map(|form| &form.flags)
        .flat_map(|it| it.spellings.iter().copied());
    if let Some((meant, is_only)) = vocabulary::slip(written, own) {
        return Some((meant.to_owned(), is_only));
    }
    let meant = vocabulary::slip(written, vocabulary::all(Kind::Flag))
        .map_or_else(|| vocabulary::respelt(written), |it| it.0.to_owned());
    (meant != written).then_some((meant, false))
}
