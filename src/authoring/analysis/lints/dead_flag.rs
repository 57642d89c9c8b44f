//! A flag under a name that `flags` never has for the program.

use super::commands::{self, ANY_PROGRAM, Choice, Miss, patterns, shown};
use super::sites::Site;
use super::vocabulary::{self, Kind};
use super::{Cost, Lint, Linter};
use crate::actions::programs::catalog::Takes;
use crate::compiler::check::is_common_cluster;
use crate::compiler::diag::{Diagnostic, Severity};
use crate::compiler::ir::{Literal, Test};
use crate::compiler::meant::{self, ANY_WORD, Part};
use crate::model::FieldName;
use crate::text::quote::json_string;
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "dead-flag",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "`flags` never holds this for the program: `-rf`, `--user=root`, terraform's `--var-file`",
    why: "Flags are taken apart before rules see them. A cluster is split into its letters, a value goes to \
          `flag[\"--name\"]`, an abbreviation is written out, and a program whose long flags have one dash gets them with \
          one. The command that the rule names is read as a call would be, and the fix is made of its fields.",
    bad: "when program == \"terraform\" and flags has \"--auto-approve\" then block",
    good: "when program == \"terraform\" and flags has \"-auto-approve\" then block",
    check,
};

fn check(linter: &mut Linter<'_>) {
    commands::check(linter, &LINT, &[FieldName::Flags, FieldName::Flag], judge);
    linter.each_site(needless);
}

/// `flags has ["-rf", "-r"]` works. This takes the place of the compiler's warning, which sees each value alone.
fn needless<'a>(linter: &Linter<'a>, site: &Site<'a>) -> Option<Diagnostic> {
    let programs = site.around.pins.programs.as_deref().unwrap_or(&[ANY_PROGRAM]);
    let is_covered = |choice: &Choice| {
        let Some(name) = choice.exact().filter(|it| is_common_cluster(it) || it.contains('=')) else { return false };
        programs.iter().all(|program| {
            let before = contexts(linter, site, program).into_iter().next().unwrap_or_default();
            let words = [&before[..], &[name]].concat();
            !choice.fits(site.field, &linter.table.read(program, &words))
                && linter.table.is_made_up_for(site, program, &words)
        })
    };
    let choices = (site.field.root == FieldName::Flags).then(|| commands::choices(linter, site))?;
    let covered: Vec<_> = choices.iter().filter(|choice| is_covered(choice)).collect();
    let (first, others) = covered.split_first()?;
    let message = format!("`flags` never holds {}, but the rest of the condition covers it", quoted(first.exact()?));
    let finding = linter.at_value(Diagnostic { severity: Severity::Advice, ..LINT.finding(message) }, site, first.span);
    Some(others.iter().fold(finding, |finding, other| finding.label(other.span, "likewise")).help("remove it"))
}

/// The words that may come before a flag or an operand: each subcommand that the condition allows.
pub(super) fn contexts<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str) -> Vec<Vec<&'a str>> {
    let words = |subcommand: &&'a str| subcommand.split_whitespace().collect();
    match &site.around.pins.subcommands {
        Some(subcommands) => subcommands.iter().map(words).collect(),
        None if linter.table.program(program).is_some_and(|it| it.has_subcommands()) => vec![vec![ANY_WORD]],
        None => vec![Vec::new()],
    }
}

fn judge<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, choice: &Choice) -> Option<Miss> {
    let is_key = site.field.root == FieldName::Flag;
    let name = choice.texts.first()?.as_str();
    if !choice.is_exact && !choice.texts.iter().all(|text| text.starts_with('-') && text.contains('=')) {
        return None;
    }
    let contexts = contexts(linter, site, program);
    let before = contexts.first()?;
    if let Some(flag) = linter.table.flag(program, name) {
        let is_switch = matches!(flag.takes, Takes::Nothing | Takes::Attached);
        let switch = (is_key && is_switch).then(|| as_switch(site, program, before, choice, flag.takes)).flatten();
        let command = linter.table.read(program, &[before, &[name, ANY_WORD][..]].concat());
        let is_bare = is_key && name.len() == 2 && flag.takes == Takes::Nothing && !choice.fits(site.field, &command);
        // Another subcommand may give the letter a value.
        let is_only_reading =
            before.is_empty() || site.around.pins.subcommands.as_ref().is_some_and(|it| it.len() == 1);
        return switch.or_else(|| (is_bare && is_only_reading).then(|| without_value(site, program, before, choice)));
    }
    if is_key && !name.starts_with('-') && vocabulary::has(Kind::Assigning, program) {
        let (word, parts) = (format!("{name}={ANY_WORD}"), patterns::assignment(name, &choice.test));
        let message = format!("{} is an operand of {}, and no flag", quoted(&format!("{name}=…")), quoted(program));
        return Some(Miss::new(program, &[&word], message, parts.into_iter().collect()));
    }
    if let Some(real) =
        name.strip_prefix('-').filter(|it| it.starts_with('-') && vocabulary::has(Kind::OneDash, program))
    {
        let message = format!("this flag is spelt {} for {}, so this never matches", quoted(real), quoted(program));
        let miss = Miss::new(program, &[".", real], message, vec![Part::new("flags", "has", real)]);
        return (choice.is_exact && !vocabulary::has(Kind::Alone, name.trim_start_matches('-'))).then_some(miss);
    }
    let mut words: Vec<_> = name.split_whitespace().collect();
    words.extend(is_key.then_some(ANY_WORD));
    let fits =
        |before: &Vec<&str>| choice.fits(site.field, &linter.table.read(program, &[before, &words[..]].concat()));
    // Any program may have flags of one dash, or of none.
    let is_plain = name.starts_with(['-', '+']) && !name.contains(['=', ' ']) && !is_common_cluster(name);
    if program == ANY_PROGRAM && is_plain {
        return None;
    }
    if contexts.iter().any(fits) {
        return is_key.then(|| with_attached_value(site, program, before, choice))?;
    }
    let command = linter.table.read(program, &[before, &words[..]].concat());
    if is_key && command.flags.iter().any(|flag| flag.is(name)) {
        return Some(without_value(site, program, before, choice));
    }
    let (message, mut parts, mut is_sure) = reading(linter, program, before, name);
    // Only a flag's other name can stand between the brackets.
    if is_key && !matches!(&parts[..], [only] if only.field == "flags") {
        (parts, is_sure) = (patterns::value_in_cmd(&[name], &choice.test).into_iter().collect(), false);
    } else if !choice.is_exact {
        parts.clear();
    }
    let message = format!("{message}, so this never matches");
    Some(Miss { is_sure, ..Miss::new(program, &[before, &words[..]].concat(), message, parts) })
}

/// What holds for a word that starts with a dash, and whether that is surely meant.
pub(super) fn instead(linter: &Linter<'_>, program: &str, word: &str) -> (Vec<Part>, bool) {
    if linter.table.read(program, &[word]).flags.iter().any(|flag| flag.is(word)) {
        return (vec![Part::new("flags", "has", word)], true);
    }
    let (_, parts, is_sure) = reading(linter, program, &[], word);
    (parts, is_sure)
}

/// Why the name is not in `flags`, what is, and whether that is surely meant.
fn reading(linter: &Linter<'_>, program: &str, before: &[&str], name: &str) -> (String, Vec<Part>, bool) {
    let words: Vec<_> = name.split_whitespace().collect();
    let parts = meant::parts(program, before, &words);
    let has = |name: &str| vec![Part::new("flags", "has", name)];
    let bare = name.trim_start_matches(['-', '–', '—']);
    let listed =
        [format!("--{bare}"), format!("-{bare}")].into_iter().find(|it| linter.table.flag(program, it).is_some());
    let is_listed = linter.table.program(program).is_some();
    // Without an entry, there is no telling that five letters are five flags.
    let stem = bare.split(['=', ' ']).next().unwrap_or(bare);
    let is_word = stem.len() > 3 && (vocabulary::is_made_of_words(stem) || !is_listed && stem.len() > 4);
    let of_program = if program == ANY_PROGRAM { String::new() } else { format!(" for {}", quoted(program)) };
    let (long, short) = (format!("--{bare}"), format!("-{bare}"));
    match listed {
        Some(listed) => {
            (format!("this flag is spelt {}{of_program}", quoted(&listed)), has(&listed), name != bare || is_word)
        }
        None if parts.iter().all(|part| !part.field.starts_with("flag")) && name.contains(['/', '=']) => {
            (format!("{} is no flag{of_program}", quoted(name)), parts, false)
        }
        None if !name.starts_with(['-', '+', '/']) => {
            let meant = if bare.chars().count() == 1 { short } else { long };
            ("a flag's name starts with its dashes".to_owned(), has(&meant), name != bare)
        }
        None if is_word && !name.starts_with("--") && parts.len() > 1 => {
            let in_cmd = vec![Part::new("cmd", "contains", &format!(" {name}"))];
            let parts = if is_listed && stem == bare { has(&long) } else { in_cmd };
            (format!("{} is read as a cluster of letters{of_program}", quoted(name)), parts, !is_listed)
        }
        None if name.contains(['=', ' ']) => ("a flag's name does not hold its value".to_owned(), parts, true),
        None if parts.len() > 1 => ("clusters of flags are split".to_owned(), parts, true),
        None => {
            let command = linter.table.read(program, &[before, &words[..]].concat());
            let read = command.flags.last().map(|flag| match &flag.value {
                Some(value) => format!("{} with the value {}", quoted(&flag.name.shown()), quoted(&value.shown())),
                None => quoted(&flag.name.shown()),
            });
            let message = format!("{} is read as {}{of_program}", quoted(name), read.as_deref().unwrap_or("no flag"));
            (message, parts, !is_word || name.starts_with("--"))
        }
    }
}

fn exact_values<'a>(site: &Site<'a>) -> Option<Vec<&'a str>> {
    let Test::OneOf(values) = site.tests.first()? else { return None };
    values.iter().map(|it| if let Literal::String(text) = it { Some(text.as_str()) } else { None }).collect()
}

/// `flag["--privileged"] == "true"`, which misses the flag by itself.
fn as_switch(site: &Site<'_>, program: &str, before: &[&str], choice: &Choice, takes: Takes) -> Option<Miss> {
    let name = site.field.key();
    let is_on = exact_values(site)? == ["true"];
    let words = [before, &[name]].concat();
    let message = format!("{} needs no value, so this misses {}", quoted(name), shown(program, &words));
    let parts = vec![Part { values: ["", "true"].map(json_string).into(), ..Part::flag_value(name, "") }];
    (is_on && !choice.fits_text(""))
        .then(|| Miss { is_sure: takes == Takes::Nothing, ..Miss::new(program, &words, message, parts) })
}

/// `flag["-H"] == "web"`, where the table does not give `-H` the next word.
fn without_value(site: &Site<'_>, program: &str, before: &[&str], choice: &Choice) -> Miss {
    let name = site.field.key();
    let message =
        format!("{} is not known to take a value for {}, so this never matches", quoted(name), quoted(program));
    let parts = patterns::value_in_cmd(&[name], &choice.test).into_iter().collect();
    Miss { is_sure: false, ..Miss::new(program, &[before, &[name, ANY_WORD]].concat(), message, parts) }
}

/// `flag["-D"]` for `mvn -Dname`: the table cannot tell a value in an unlisted flag's word from a cluster.
fn with_attached_value(site: &Site<'_>, program: &str, before: &[&str], choice: &Choice) -> Option<Miss> {
    let name = site.field.key();
    let part = patterns::value_in_cmd(&[name], &choice.test)?;
    let word = format!("{name}name");
    let message = format!("this misses a value in the flag's own word, as in {}", shown(program, &[&word]));
    (vocabulary::has(Kind::Builder, program) && matches!(name, "-D" | "-P") && !site.reads_cmd_too)
        .then(|| Miss::new(program, &[before, &[&word]].concat(), message, vec![part]).into_advice())
}
