//! `policyc tree`.

use super::{Exit, Failure};

#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Failure> {
    Err(Failure::misuse("not supported yet"))
}
