//! `policyc hook`.

use super::{Exit, Failure};

#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Failure> {
    Err(Failure::misuse("not supported yet"))
}

/// Answers a `policyc hook` whose command line is wrong, since a host would run the tool.
pub(super) fn refuse(_command_line: &[std::ffi::OsString], cause: &str) -> Result<Exit, Failure> {
    Err(Failure::misuse(cause))
}
