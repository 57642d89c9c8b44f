//! `policyc mcp`.

use std::ffi::OsString;
use std::io::{self, Write};

use clap::builder::NonEmptyStringValueParser;

use super::common::EngineArgs;
use super::{Exit, Failure};
use crate::hosts::DEADLINE_SECONDS;
use crate::mcp::{self, Proxy};
use crate::sys::process;
use crate::text::{printable, shortened};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Rules see this server's tools as `mcp__SERVER__TOOL` [default: under their own names]
    #[arg(long, value_name = "SERVER", value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Print a `tool` declaration for each of the server's tools, and exit
    #[arg(long)]
    declare: bool,
    #[command(flatten)]
    engine: EngineArgs,
    /// Block a call that is not decided after this long; keep it below the client's timeout
    #[arg(long, value_name = "SECONDS", default_value_t = DEADLINE_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    deadline: u32,
    /// The command that starts the server
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let (program, words) = args.command.split_first().ok_or_else(|| Failure::misuse("name the server's command"))?;
    if args.declare {
        let tools = mcp::list_tools(program, words, note)?.map_err(Failure::failed)?;
        write!(io::stdout(), "{}", mcp::declarations(args.name.as_deref(), &tools))?;
        return Ok(Exit::CLEAN);
    }
    let nonce = getrandom::u64().map_err(|error| Failure::failed(format!("no random numbers: {error}")))?;
    let status =
        mcp::relay(Proxy::new(args.name, nonce), args.engine.options(true), args.deadline, program, words, note)?;
    Ok(status.map_or(Exit::CLEAN, |status| process::exit_code(status).map_or(Exit::FINDINGS, Exit)))
}

/// MCP clients keep standard error as the server's log.
fn note(text: &str) {
    // Without standard error there is nowhere left to say it.
    drop(writeln!(io::stderr(), "policyc: {}", printable(&shortened(text, 2000))));
}
