//! `policyc programs`: lists the programs that the table knows, or says what the fields hold for one.

mod cmdlet;
mod example;
mod json;
mod text;
mod wording;

use std::io::{self, Write};

use self::example::Example;
use super::log::Format;
use super::page::Page;
use super::{Exit, Failure};
use crate::actions::cmdlets;
use crate::actions::programs::catalog::{self, Form, Next, Program};
use crate::text::suggest::{nearest, slip_of};

const MAX_SUGGESTIONS: usize = 5;
/// A shorter text is a part of too many names.
const MIN_PART_BYTES: usize = 3;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A program, and then any of its subcommands or other words. Put flags in quotes: 'git push -f'
    #[arg(value_name = "NAME")]
    words: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// What has been asked for.
struct Subject<'a> {
    /// What `program` holds.
    name: &'a str,
    /// `None` if the table lacks it.
    program: Option<&'a Program>,
    form: &'a Form,
    /// A word in the place of a subcommand that the table lacks.
    unlisted: Option<&'a str>,
    /// For that word, or for the name of a program that it lacks. The likeliest comes first.
    suggestions: Vec<&'static str>,
    example: Example,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut page = Page::stdout();
    let words: Vec<_> = args.words.iter().flat_map(|words| words.split_whitespace()).collect();
    let is_known = match (words.split_first(), args.format) {
        (Some((typed, words)), format) => one(&mut page, &catalog::base_name(typed), words, format)?,
        (None, Format::Human) => text::list(&mut page).map(|()| true)?,
        (None, Format::Json) => writeln!(page.raw(), "{}", json::list()).map(|()| true)?,
    };
    page.raw().flush()?;
    Ok(if is_known { Exit::CLEAN } else { Exit::FINDINGS })
}

/// Returns whether the program is listed.
fn one(page: &mut Page<impl Write>, name: &str, words: &[&str], format: Format) -> io::Result<bool> {
    let program = catalog::program(name);
    if let Some(cmdlet) = cmdlet::Subject::named(name).filter(|_| program.is_none()) {
        match format {
            Format::Human => cmdlet.show(page)?,
            Format::Json => writeln!(page.raw(), "{}", cmdlet.json())?,
        }
        return Ok(cmdlet.listed.is_some());
    }
    let form = program.as_ref().map_or_else(Form::unlisted, |program| program.form_for(name, words));
    let command = catalog::read(name, words);
    let subcommand = command.subcommand.as_ref().map(|it| it.shown()).unwrap_or_default();
    let operands: Vec<_> = command.operands.iter().map(|it| it.shown()).collect();
    let plain_words: Vec<_> = subcommand.split_whitespace().chain(operands.iter().map(AsRef::as_ref)).collect();
    let (unlisted, suggestions) = match program.as_ref().map(|program| program.find(&plain_words)) {
        None => (None, names_like(name)),
        Some((listed, [word, ..])) => {
            let near = slip_of(word, listed.subcommands.iter().flat_map(|it| it.words.clone()));
            let is_a_subcommand = !listed.subcommands.is_empty() && matches!(listed.next, Next::Words(_));
            (Some(*word).filter(|_| is_a_subcommand || near.is_some()), near.into_iter().collect())
        }
        Some(_) => (None, Vec::new()),
    };
    let example = Example::of(name, &form, words);
    let subject = Subject { name, program: program.as_ref(), form: &form, unlisted, suggestions, example };
    match format {
        Format::Human => text::show(page, &subject)?,
        Format::Json => writeln!(page.raw(), "{}", json::show(&subject))?,
    }
    Ok(program.is_some())
}

/// The names that it is a part of, or else the one that it misspells.
fn names_like(name: &str) -> Vec<&'static str> {
    let all = || catalog::names().chain(cmdlets::names());
    let part = name.to_lowercase();
    let mut wholes: Vec<_> = all().filter(|it| part.len() >= MIN_PART_BYTES && it.contains(&part)).collect();
    wholes.sort_by_key(|it| !it.starts_with(&part));
    wholes.truncate(MAX_SUGGESTIONS);
    if wholes.is_empty() { nearest(name, all()).into_iter().collect() } else { wholes }
}

fn areas() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    catalog::areas().chain([("PowerShell's cmdlets", cmdlets::names().collect())])
}
