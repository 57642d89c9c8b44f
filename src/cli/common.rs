//! Flags and helpers that several subcommands share.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use super::Failure;
use crate::compiler::diag::Source;
use crate::compiler::{Origin, ir};
use crate::runtime::engine::Options;
use crate::runtime::layers::Request;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Approvals {
    #[default]
    On,
    Off,
}

// The flags of every subcommand that decides calls. A doc comment would replace their help text.
#[derive(Debug, Clone, Default, clap::Args)]
pub(super) struct EngineArgs {
    /// A policy file or a built-in pack, in place of the user's and the project's layers
    #[arg(short, long, value_name = "FILE|PACK")]
    pub policy: Option<Origin>,
    /// With `off`, `approve` lets the call through, opaque code included; `block` still holds
    #[arg(long, value_enum, default_value_t)]
    pub approvals: Approvals,
    /// Report the verdicts of all but the machine's layer without enforcing them
    #[arg(long)]
    pub shadow: bool,
    /// The seed for `chance`
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The folder for history, grants and the audit log [default: $XDG_STATE_HOME/policyc]
    #[arg(long, value_name = "DIR")]
    pub state: Option<PathBuf>,
}

impl EngineArgs {
    pub fn options(&self, enforce: bool) -> Options {
        Options {
            policy: self.policy.clone(),
            enforce,
            approvals_off: self.approvals == Approvals::Off,
            shadow: self.shadow,
            seed: self.seed,
            state: self.state.clone(),
        }
    }
}

pub(super) fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Compiles a policy that a subcommand needs, or prints why it cannot.
pub(super) fn compiled(request: &Request<'_>) -> Result<(ir::Policy, Vec<Source>), Failure> {
    let mut compilation = request.compile();
    match compilation.policy.take() {
        Some(policy) => Ok((policy, compilation.sources)),
        None => {
            write!(io::stderr(), "{}", compilation.render(wants_colour(&io::stderr())))?;
            Err(Failure::misuse(format!("{} does not compile", request.origin)))
        }
    }
}
