//! Task runners: the commands behind `npm run`, `make` and their like.
//!
//! Each reader works out the shell text that its runner would start, and hands that to the [`Process`]. A task or a
//! manifest that is not there runs nothing. All else that cannot be followed is unseen.
//!
//! These languages are all cutting and pasting of strings. So the readers work on symbolic text in its encoding, where
//! a wildcard is one more letter, and [`text`] converts at the border.

mod document;
mod environment;
mod file;
mod just;
mod launchers;
mod make;
mod mise;
mod packages;
mod passes;
mod script;
#[cfg(test)]
mod tests;
mod text;
mod words;

use super::limit::Limit;
use super::process::Process;
use super::programs::Invocation;

const UNKNOWN_TASK: &str = "it is not known which task it runs";
const UNKNOWN_FOLDER: &str = "it is not known in which folder it looks for tasks";
const UNPARSED: &str = "the file of tasks does not parse";
const MAX_RECURSION: usize = 150;

/// Follows the tasks that a runner is asked for. Returns whether that was all: `bun run x` may also name a script file.
pub(super) fn follow(reader: &str, invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<bool, Limit> {
    match reader {
        "make" => make::follow(invocation, process).map(|()| true),
        "just" => just::follow(invocation, process).map(|()| true),
        "mise" => mise::follow(invocation, process).map(|()| true),
        "uv" => launchers::uv(invocation, process).map(|()| true),
        "nodemon" => launchers::nodemon(invocation, process).map(|()| true),
        "pm2" => launchers::pm2(invocation, process).map(|()| true),
        "rails" => launchers::rails(invocation, process).map(|()| true),
        "python-tool" => {
            launchers::python::tool(invocation.program.encoded(), invocation.words, process).map(|()| true)
        }
        "python" => launchers::python::interpreter(invocation, process).map(|()| false),
        "node" if launchers::node(invocation, process)? || launchers::node_folder(invocation, process)? => Ok(true),
        "deno" if launchers::deno(invocation, process)? => Ok(true),
        _ => packages::follow(reader, invocation, process),
    }
}

/// Counts one more level of recursion, until [`leave`].
fn enter(process: &mut dyn Process) -> Result<(), Limit> {
    *process.recursion() += 1;
    if *process.recursion() >= MAX_RECURSION { Err(Limit::Nesting) } else { process.spend(32) }
}

fn leave(process: &mut dyn Process) {
    *process.recursion() = process.recursion().saturating_sub(1);
}
