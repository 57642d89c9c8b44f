//! `policyc packs`: lists the built-in packs, or prints one.

use std::io::{self, Write};

use super::{Exit, Failure};
use crate::compiler::packs::{self, PACKS, Pack};
use crate::text::suggest::{nearest, quoted};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The pack whose source to print, with or without `std.`
    name: Option<String>,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut out = io::stdout().lock();
    if let Some(name) = args.name {
        out.write_all(named(&name)?.text.as_bytes())?;
        return Ok(Exit::CLEAN);
    }
    let width = PACKS.iter().map(|pack| pack.name.len()).max().unwrap_or_default();
    for pack in PACKS {
        writeln!(out, "{:width$}  {}", pack.name, pack.description())?;
    }
    Ok(Exit::CLEAN)
}

fn named(name: &str) -> Result<&'static Pack, Failure> {
    let full_name = format!("std.{}", name.strip_prefix("std.").unwrap_or(name));
    packs::find(&full_name).ok_or_else(|| {
        let help = nearest(&full_name, PACKS.iter().map(|pack| pack.name))
            .map_or_else(|| "`policyc packs` lists them".to_owned(), |near| format!("did you mean {}?", quoted(near)));
        Failure::misuse(format!("there is no pack called {}; {help}", quoted(name)))
    })
}
