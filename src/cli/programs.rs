//! `policyc programs`: lists the programs that the table knows, or says what the fields hold for one.

mod example;
mod json;
mod text;
mod wording;

use std::io::Write;

use self::example::Example;
use super::log::Format;
use super::page::Page;
use super::{Exit, Failure};
use crate::actions::programs::catalog::{self, Form, Program};
use crate::text::suggest::{nearest, slip_of};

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
    /// The word that the table lacks, and a like one that it has.
    near_miss: Option<(&'a str, &'static str)>,
    example: Example,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut page = Page::stdout();
    let words: Vec<_> = args.words.iter().flat_map(|words| words.split_whitespace()).collect();
    let Some((typed, words)) = words.split_first() else {
        match args.format {
            Format::Human => text::list(&mut page)?,
            Format::Json => writeln!(page.raw(), "{}", json::list())?,
        }
        page.raw().flush()?;
        return Ok(Exit::CLEAN);
    };
    let name = catalog::base_name(typed);
    let program = catalog::program(&name);
    let form = program.as_ref().map_or_else(Form::unlisted, |program| program.form_for(&name, words));
    let command = catalog::read(&name, words);
    let subcommand = command.subcommand.as_ref().map(|it| it.shown()).unwrap_or_default();
    let operands: Vec<_> = command.operands.iter().map(|it| it.shown()).collect();
    let plain_words: Vec<_> = subcommand.split_whitespace().chain(operands.iter().map(AsRef::as_ref)).collect();
    let near_miss = match program.as_ref().map(|program| program.find(&plain_words)) {
        None => nearest(&name, catalog::names()).map(|near| (name.as_str(), near)),
        Some((listed, [word, ..])) => {
            slip_of(word, listed.subcommands.iter().flat_map(|it| it.words.clone())).map(|near| (*word, near))
        }
        Some(_) => None,
    };
    let example = Example::of(&name, &form, words);
    let subject = Subject { name: &name, program: program.as_ref(), form: &form, near_miss, example };
    match args.format {
        Format::Human => text::show(&mut page, &subject)?,
        Format::Json => writeln!(page.raw(), "{}", json::show(&subject))?,
    }
    page.raw().flush()?;
    Ok(if program.is_some() { Exit::CLEAN } else { Exit::FINDINGS })
}
