//! `policyc lsp`.

use std::io;

use super::{Exit, Failure};
use crate::lsp::{self, Ending};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Changes nothing; some editors pass it
    #[arg(long)]
    stdio: bool,
    /// Changes nothing; the server ends with its input
    #[arg(long = "clientProcessId", value_name = "ID", hide = true)]
    client_process_id: Option<String>,
}

pub(super) fn run(_: Args) -> Result<Exit, Failure> {
    Ok(match lsp::serve(io::stdin(), io::stdout().lock())? {
        Ending::AfterShutdown => Exit::CLEAN,
        // The protocol asks for this code.
        Ending::Abrupt => Exit::FINDINGS,
    })
}
