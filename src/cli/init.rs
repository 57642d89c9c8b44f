//! `policyc init`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use super::{Exit, Failure};
use crate::sys::places;
use crate::text::printable;
use crate::text::quote::shell_word;

const STARTER: &str = include_str!("init/starter.policy");

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A .policy file to write, or the root of a project, which gets .policyc/main.policy [default: .]
    #[arg(value_name = "PATH")]
    path: Option<PathBuf>,
    /// Write your own layer, ~/.config/policyc/main.policy, which holds in every project
    #[arg(long, conflicts_with = "path")]
    user: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let path = match args.path {
        _ if args.user => places::config().join("main.policy"),
        Some(file) if file.extension().is_some_and(|extension| extension == "policy") => file,
        root => root.unwrap_or_default().join(".policyc/main.policy"),
    };
    let is_layer = args.user || path.ends_with(".policyc/main.policy");
    let name = path.display().to_string();
    let unwritable = |error: io::Error| Failure::misuse(format!("cannot write {name}: {error}"));
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(unwritable)?;
    let mut file = File::create_new(&path).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Failure::failed(format!("{name} exists already, and is left as it is")),
        _ => unwritable(error),
    })?;
    if let Err(error) = file.write_all(STARTER.as_bytes()) {
        // Half a policy would block every call.
        let _ = fs::remove_file(&path);
        return Err(unwritable(error));
    }
    let (name, word) = (printable(&name), shell_word(&name));
    let word = printable(&word);
    let flag = if is_layer { String::new() } else { format!(" -p {word}") };
    writeln!(
        io::stdout(),
        "wrote {name}\n\nEdit it, then:\n  policyc lint {word}\n  policyc test {word}\n  policyc install HOST{flag}"
    )?;
    Ok(Exit::CLEAN)
}
