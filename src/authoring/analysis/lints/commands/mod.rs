//! Comparisons that miss the very command which they name.
//!
//! `program == "npm" and subcommand == "i"` plainly means `npm i`. That command is read as a call's would be, and the
//! comparison is tried on it. If it misses, the fields of that reading are the repair. So no lint here knows how the
//! table sorts words, and none can drift from it.
//!
//! A miss is reported only if nothing beside it makes up for it: `subcommand in ["install", "i"]` works.

mod choice;
pub(super) mod patterns;
mod repair;
mod table;

pub(super) use self::choice::{Choice, choices};
pub(super) use self::repair::Repair;
pub(super) use self::table::Table;
use super::sites::Site;
use super::{Lint, Linter};
use crate::authoring::analysis::witness::commands;
use crate::compiler::diag::{Diagnostic, Help, Severity};
use crate::compiler::meant::{ANY_WORD, Part};
use crate::model::FieldName;
use crate::text::quote::example_word;
use crate::text::quote::json_string;
use crate::text::suggest::quoted;

/// Stands for the program where a condition names none. The table does not have it.
pub(super) const ANY_PROGRAM: &str = "PROGRAM";

/// How a value misses a command.
#[derive(Debug, Clone)]
pub(super) struct Miss {
    /// The command, from its program on.
    pub words: Vec<String>,
    pub message: String,
    /// What holds for the command. Empty if there is no telling.
    pub parts: Vec<Part>,
    /// The value is right for other commands, and stays.
    pub keeps_value: bool,
    pub is_sure: bool,
    /// The rule may well do what its author wants.
    pub is_advice: bool,
}

impl Miss {
    pub fn new(program: &str, words: &[&str], message: String, parts: Vec<Part>) -> Self {
        let words = [&[program], words].concat().into_iter().map(str::to_owned).collect();
        Self { words, message, parts, keeps_value: false, is_sure: true, is_advice: false }
    }

    #[must_use]
    pub fn into_advice(self) -> Self {
        Self { keeps_value: true, is_sure: false, is_advice: true, ..self }
    }
}

/// A command in backticks, for a message.
pub(super) fn shown(program: &str, words: &[&str]) -> String {
    quoted(&[&[program], words].concat().join(" ").replace(ANY_WORD, "…"))
}

/// Says how one value of a site misses one program, if it does.
pub(super) type Judge = for<'a> fn(&Linter<'a>, &Site<'a>, &str, &Choice) -> Option<Miss>;

/// Tries each value of each comparison of these fields.
pub(super) fn check(linter: &mut Linter<'_>, lint: &Lint, fields: &[FieldName], judge: Judge) {
    linter.each_site(|linter, site| {
        // A `let` such as `is_dry_run` is for many programs, and need not fit each.
        let is_general = linter.shared.contains(&site.comparison.span) && !site.around.is_needed;
        let is_meant = fields.contains(&site.field.root) && !site.field.is_length() && !is_general;
        is_meant.then(|| finding(linter, lint, site, judge))?
    });
}

fn finding<'a>(linter: &Linter<'a>, lint: &Lint, site: &Site<'a>, judge: Judge) -> Option<Diagnostic> {
    let programs = site.around.pins.programs.as_deref().unwrap_or(&[ANY_PROGRAM]);
    let choices = choices(linter, site);
    let of_program = |program: &&str| choices.iter().map(|choice| judge(linter, site, program, choice)).collect();
    let misses: Vec<Vec<Option<Miss>>> = programs.iter().map(of_program).collect();
    // Beside a list of programs, each value is often there for just one of them.
    let is_left_out = |row: &[Option<Miss>]| site.around.is_needed && !site.negated && row.iter().all(Option::is_some);
    let mut repair = Repair::new(linter, site, &choices);
    let mut found: Vec<(&Choice, &Miss)> = Vec::new();
    for (place, choice) in choices.iter().enumerate() {
        let all: Vec<_> = misses.iter().filter_map(|row| Some((row.get(place)?.as_ref()?, is_left_out(row)))).collect();
        let misses_all = all.len() == programs.len();
        let is_alike = misses_all && all.array_windows().all(|[one, next]| one.0.parts == next.0.parts);
        let real = all
            .iter()
            .filter(|(miss, is_left_out)| (misses_all || *is_left_out) && is_real(linter, site, choice, miss));
        // `flags has ["--force", "-force"]` leaves nothing to add.
        let is_there = |part: &Part| {
            let is_written =
                |value: &String| choices.iter().filter_map(Choice::exact).any(|it| json_string(it) == *value);
            part.field == site.field.to_string() && part.operator != "like" && part.values.iter().all(is_written)
        };
        let real: Vec<_> =
            real.map(|(miss, _)| *miss).filter(|it| !matches!(&it.parts[..], [only] if is_there(only))).collect();
        for miss in &real {
            let program = miss.words.first().filter(|_| !is_alike).map(|it| Part::new("program", "==", it));
            repair.add(place, program, miss.parts.clone(), miss.keeps_value || real.len() < programs.len());
            found.push((choice, miss));
        }
    }
    let &(choice, first) = found.iter().min_by_key(|(_, miss)| miss.is_advice)?;
    let severity = if first.is_advice { Severity::Advice } else { lint.severity };
    let finding = Diagnostic { severity, ..lint.finding(&first.message) };
    let help = repair.help(found.iter().all(|(_, miss)| miss.is_sure)).unwrap_or_else(|| {
        Help::from(format!(
            "`policyc explain` shows the fields of a command, such as {}",
            quoted(&first.words.join(" ").replace(ANY_WORD, "…"))
        ))
    });
    let others = found.iter().filter(|(other, _)| other.span != choice.span).map(|(other, _)| other.span);
    let mut others: Vec<_> = others.collect();
    others.dedup();
    let finding = linter.at_value(finding, site, choice.span);
    Some(others.into_iter().fold(finding, |finding, span| finding.label(span, "likewise")).help(help))
}

/// Whether the command gets past the whole condition, and past the comparison in every shell.
fn is_real<'a>(linter: &Linter<'a>, site: &Site<'a>, choice: &Choice, miss: &Miss) -> bool {
    let words: Vec<_> = miss.words.iter().map(String::as_str).collect();
    let Some((program, rest)) = words.split_first() else { return false };
    if miss.is_advice && !site.restricts() || linter.table.is_made_up_for(site, program, rest) {
        return false;
    }
    // PowerShell and cmd sort the words of their own commands.
    let text: Vec<_> = words.iter().map(|word| example_word(word)).collect();
    !commands(&text.join(" "))
        .iter()
        .any(|(command, _)| command.program.shown() == *program && choice.fits(site.field, command))
}
