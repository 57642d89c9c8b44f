//! `policyc completions`.

use std::io::{self, Write};

use clap::CommandFactory;

use super::{Cli, Exit, Failure};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    shell: clap_complete::Shell,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    // The generator panics if its writer fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "policyc", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::CLEAN)
}
