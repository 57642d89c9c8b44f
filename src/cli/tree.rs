//! `policyc tree`.

use std::io::{self, Write};

use super::{Exit, Failure, common};
use crate::compiler::Origin;
use crate::compiler::tree::print::Drawing;
use crate::runtime::layers::Request;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The policy [default: std.default]
    #[arg(value_name = "FILE|PACK", conflicts_with = "policy")]
    path: Option<Origin>,
    /// The same as FILE|PACK
    #[arg(short, long, value_name = "FILE|PACK")]
    policy: Option<Origin>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Dot,
    Mermaid,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let origin = args.path.or(args.policy).unwrap_or_else(Origin::standard);
    let (policy, _) = common::compiled(&Request::new(&origin))?;
    let drawing = Drawing::new(&policy);
    let text = match args.format {
        Format::Text => drawing.text(),
        Format::Dot => drawing.dot(),
        Format::Mermaid => drawing.mermaid(),
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(Exit::CLEAN)
}
