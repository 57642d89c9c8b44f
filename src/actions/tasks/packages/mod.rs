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

use super::text::resolved;
use super::words::Words;
use crate::actions::limit::Limit;
use crate::actions::process::Process;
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
    let Some(name) = words.value("--run") else { return Ok(false) };
    let arguments: Vec<_> = first.into_iter().chain(words.operands()).collect();
    if let Some(package) = Package::nearest(process, None)? {
        Runner::new(process, "node").script(&package, name, &arguments)?;
    }
    Ok(true)
}

/// The path of the `main` in an absolute folder's manifest.
pub(super) fn main_file(process: &mut dyn Process, folder: &str) -> Result<Option<String>, Limit> {
    let package = Package::in_folder(process, folder)?;
    Ok(package.and_then(|package| Some(resolved(folder, package.json.get("main").text()?))))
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
