//! What the program table says, in a few lines.

use crate::actions::programs::catalog::{self, Flag, Form, Program, Takes};

const MAX_LISTED: usize = 40;

/// The programs of these names, or all if there is no name.
pub(super) fn named(names: &[String]) -> Vec<(String, Program)> {
    let all = catalog::names().filter(|_| names.is_empty()).map(str::to_owned);
    names.iter().cloned().chain(all).filter_map(|name| catalog::program(&name).map(|it| (name, it))).collect()
}

/// The forms whose flags can stand with one of these subcommands, the nearest first. With none, that is all forms.
pub(super) fn forms<'a>(program: &'a Program, subcommands: &[String]) -> Vec<&'a Form> {
    if subcommands.is_empty() {
        return program.root.family();
    }
    let named = subcommands.iter().map(|words| program.find(&words.split(' ').collect::<Vec<_>>()).0);
    named.chain([&program.root]).collect()
}

pub(super) fn takes_a_value(flag: &Flag) -> bool {
    flag.takes != Takes::Nothing
}

pub(super) fn describe_program(name: &str) -> String {
    let Some(program) = catalog::program(name) else {
        return "The program table does not list this program. Rules still see its words, but no paths or hosts."
            .into();
    };
    let others = listed("Read alike", program.names.iter().copied().filter(|other| *other != name));
    let subcommands = if program.has_subcommands() { "" } else { "\n\nIt never has a `subcommand`." };
    format!(
        "**{name}**, a program{others}{subcommands}{}\n\n`policyc programs {name}` shows more.",
        members(&program.root)
    )
}

pub(super) fn describe_form(program: &str, form: &Form) -> String {
    let aliases = listed("Also typed as", form.words.iter().copied().skip(1));
    format!("**{program} {}**, a subcommand{aliases}{}", form.subcommand, members(form))
}

pub(super) fn describe_flag(program: &str, form: &Form, flag: &Flag) -> String {
    let value = match takes_a_value(flag) {
        true => format!("\n\nIts value is `flag[\"{}\"]`.", flag.name()),
        false => String::new(),
    };
    let spellings = listed("A rule that names it matches", flag.spellings.iter().copied());
    format!("**{}**, a flag of `{}`{spellings}{value}", flag.name(), command(program, form))
}

/// `git push`.
pub(super) fn command(program: &str, form: &Form) -> String {
    format!("{program} {}", form.subcommand).trim_end().to_owned()
}

fn members(form: &Form) -> String {
    let subcommands = listed("Listed subcommands", form.subcommands.iter().map(|it| it.subcommand.as_str()));
    subcommands + &listed("Listed flags", form.flags.iter().filter(|flag| !flag.is_inherited).map(Flag::name))
}

/// A paragraph, or nothing if there are no words.
fn listed<'a>(heading: &str, words: impl Iterator<Item = &'a str>) -> String {
    let mut words: Vec<_> = words.map(|word| format!("`{word}`")).collect();
    if words.len() > MAX_LISTED {
        words.splice(MAX_LISTED.., ["…".to_owned()]);
    }
    if words.is_empty() { String::new() } else { format!("\n\n{heading}: {}", words.join(", ")) }
}
