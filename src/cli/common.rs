//! Flags and helpers that several subcommands share.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use super::Failure;
use crate::authoring::policy_files;
use crate::compiler::diag::Source;
use crate::compiler::{Origin, ir};
use crate::runtime::Sink;
use crate::runtime::engine::Options;
use crate::runtime::layers::Request;
use crate::text::printable;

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
    pub fn options(&self, is_hook: bool) -> Options {
        Options {
            policy: self.policy.clone(),
            approvals_off: self.approvals == Approvals::Off,
            shadow: self.shadow,
            seed: self.seed,
            state: self.state.clone(),
            sink: STDERR,
            ..Options::default()
        }
        .like_a_hook(is_hook)
    }
}

// The policies that a subcommand works on. A doc comment would replace its help text.
#[derive(Debug, clap::Args)]
pub(super) struct Policies {
    /// Policy files, folders of them, or built-in packs [default: the working folder]
    #[arg(value_name = "PATH")]
    paths: Vec<Origin>,
    /// One more policy file or built-in pack
    #[arg(short, long, value_name = "FILE|PACK")]
    policy: Vec<Origin>,
}

impl Policies {
    pub fn find(&self) -> Result<Vec<Origin>, Failure> {
        Ok(policy_files::find(&[self.paths.as_slice(), &self.policy].concat())?)
    }

    /// What `--policy` names is meant to decide calls.
    pub fn requests<'a>(&self, found: &'a [Origin]) -> Vec<Request<'a>> {
        let request = |origin| if self.policy.contains(origin) { Request::whole(origin) } else { Request::new(origin) };
        found.iter().map(request).collect()
    }
}

impl From<policy_files::Error> for Failure {
    fn from(error: policy_files::Error) -> Self {
        Self::misuse(error.to_string())
    }
}

pub(crate) const STDERR: Sink = Sink::new(complain);

/// Reports a failure that changes no verdict.
pub(super) fn complain(cause: &dyn std::fmt::Display) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "policyc: {}", printable(&cause.to_string()));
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

/// One side of a change, with the keys that a decision has on the wire.
pub(super) fn decision_json(treatment: ir::Treatment, rule: Option<&str>) -> serde_json::Value {
    match treatment {
        ir::Treatment::Trust => serde_json::json!({"decision": treatment.verdict(), "trusted": true, "rule": rule}),
        ir::Treatment::Verdict(verdict) => serde_json::json!({"decision": verdict, "rule": rule}),
    }
}
