//! The scripts of package.json, and the tasks of deno.json. The scripts of dependencies are not followed.

mod bun;
mod deno;
mod monorepo;
mod npm;
mod package;
mod pnpm;
mod several;
mod workspaces;
mod yarn;

pub(super) use bun::is_module;
use package::{Package, Runner};

use super::file::start_folder;
use super::text::{args, resolved};
use super::words::Words;
use crate::actions::limit::Limit;
use crate::actions::process::{Child, Process};
use crate::actions::programs::Invocation;

/// See [`super::follow`].
pub(super) fn follow(reader: &str, invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<bool, Limit> {
    match reader {
        "npm" => npm::follow(invocation, process)?,
        "pnpm" => pnpm::follow(invocation, process)?,
        "yarn" => yarn::follow(invocation, process)?,
        "run-all" => several::run_all(invocation, process)?,
        "concurrently" => several::concurrently(invocation, process)?,
        "nr" => nr(invocation, process)?,
        "turbo" => monorepo::follow(&monorepo::TURBO, invocation, process)?,
        "nx" => monorepo::follow(&monorepo::NX, invocation, process)?,
        "lerna" => monorepo::follow(&monorepo::LERNA, invocation, process)?,
        "bun" => return bun::follow(invocation, process),
        "deno" => return deno::follow(invocation, process),
        "node" => return node(invocation, process),
        _ => return Ok(false),
    }
    Ok(true)
}

/// `node --run NAME` runs that script alone.
fn node(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<bool, Limit> {
    let mut words = Words::of(invocation, "--run");
    let first = words.operand();
    let Some(name) = words.value("--run") else { return main_file(invocation, process) };
    let arguments: Vec<_> = first.into_iter().chain(words.operands()).collect();
    if let Some(package) = Package::nearest(process, None)? {
        Runner::new(process, "node").script(&package, name, &arguments)?;
    }
    Ok(true)
}

/// `node .` runs the `main` of the folder's manifest. Returns whether there is one.
fn main_file(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<bool, Limit> {
    let is_inline = invocation.has("-e") || invocation.has("-p");
    let Some((folder, arguments)) = invocation.operands.split_first().filter(|_| !is_inline) else { return Ok(false) };
    let Some(folder) = folder.known().filter(|it| *it == "." || it.ends_with('/')) else { return Ok(false) };
    let Some(folder) = start_folder(process, Some(folder))? else { return Ok(true) };
    let Some(package) = Package::in_folder(process, &folder)? else { return Ok(false) };
    let Some(main) = package.json.get("main").text().map(|main| resolved(&folder, main)) else { return Ok(false) };
    let words = [invocation.program.encoded(), &main].into_iter().chain(arguments.iter().map(|word| word.encoded()));
    process.run(&args(words), &Child::default()).map(|_| true)
}

/// `nr NAME` has the project's package manager run that script.
fn nr(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<(), Limit> {
    let mut words = Words::of(invocation, "-C");
    let Some(name) = words.operand() else { return Ok(()) };
    match Package::nearest(process, words.value("-C"))? {
        Some(package) => Runner::new(process, "nr").task(&package, name, words.rest()),
        None => Ok(()),
    }
}
