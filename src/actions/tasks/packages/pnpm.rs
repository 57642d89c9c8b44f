//! pnpm. All words after a script's name are the script's.

use super::npm::{PACK, PUBLISH, VERSION, edit, members_below};
use super::package::{Package, Runner, presumed_program};
use super::workspaces::Workspace;
use crate::actions::limit::Limit;
use crate::actions::process::Process;
use crate::actions::programs::Invocation;
use crate::actions::tasks::text::is_known;
use crate::actions::tasks::words::{Words, is_one_of};
use crate::text::fits_stars;

const VALUED: &str = "-C --dir -F --filter --filter-prod --registry --reporter --loglevel --workspace-concurrency \
    --resume-from --store-dir --tag --access --otp --publish-branch --pack-destination";
const INSTALL: &str = "pnpm:devPreinstall preinstall install postinstall preprepare prepare postprepare";
/// Its own commands that run none of the project's scripts.
const OTHERS: &str = "add approve-builds audit bin cache cat-file cat-index config c create dedupe deploy dlx doctor env exec \
    fetch find-hash get help ignored-builds import info init licenses link ln list ll ls login logout outdated patch \
    patch-commit patch-remove prune remove rm root self-update server set setup store un uninstall unlink up update \
    upgrade view whoami why";

pub(super) fn follow(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<(), Limit> {
    let mut words = Words::of(invocation, VALUED);
    let mut command = words.operand();
    let is_recursive = command.is_some_and(|command| is_one_of(command, "recursive multi m"));
    if is_recursive {
        command = words.operand();
    }
    let Some(command) = command.filter(|command| !is_one_of(command, OTHERS)) else { return Ok(()) };
    if command == "pkg" {
        let operands = words.operands();
        return edit(process, &words, None, &operands);
    }
    let installs = is_one_of(command, "install i ci install-test it");
    let lifecycle = match command {
        _ if installs => Some(INSTALL),
        "rebuild" | "rb" => Some("preinstall install postinstall"),
        "pack" => Some(PACK),
        "publish" => Some(PUBLISH),
        "version" => Some(VERSION),
        _ => None,
    };
    let name = match command {
        "run" | "run-script" => words.operand(),
        "t" | "tst" | "it" | "install-test" => Some("test"),
        _ => Some(command).filter(|_| lifecycle.is_none()),
    };
    let has_operands = lifecycle.is_some() && !words.operands().is_empty();
    let lifecycle = lifecycle.filter(|names| match *names {
        _ if words.has("--ignore-scripts --lockfile-only") => false,
        VERSION => has_operands,
        _ => !(installs && has_operands),
    });
    if (name.is_none() && lifecycle.is_none()) || words.has("-h --help -v --version") {
        return Ok(());
    }

    let selectors = words.values("-F --filter --filter-prod");
    let selects = is_recursive || !selectors.is_empty() || words.has("-r --recursive --parallel");
    let mut packages = if selects { Workspace::select(process, None, &selectors)? } else { Vec::new() };
    if words.has("-w --workspace-root --include-workspace-root") {
        let root = Workspace::nearest(process, None)?.map(|workspace| workspace.root);
        packages.extend(Package::nearest(process, root.as_deref())?);
    } else if (!selects || (installs && selectors.is_empty()))
        && let Some(own) = Package::nearest(process, None)?
    {
        packages.extend(if installs && !selects { members_below(process, &own)? } else { Vec::new() });
        packages.push(own);
    }

    // The table has followed some programs already.
    let may_be_program = name == Some(command) && !selects && invocation.commands.is_empty();
    if may_be_program && packages.is_empty() {
        return presumed_program(process, command, words.rest());
    }
    let mut runner = Runner::new(process, "pnpm");
    for package in &packages {
        runner.lifecycle(package, lifecycle.unwrap_or_default())?;
        let Some(name) = name else { continue };
        script(&mut runner, package, name, words.rest(), may_be_program)?;
    }
    Ok(())
}

fn script(
    runner: &mut Runner<'_>,
    package: &Package,
    name: &str,
    arguments: &[&str],
    may_be_program: bool,
) -> Result<(), Limit> {
    if let Some(pattern) = name.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        let Some(pattern) = regex_as_stars(pattern) else {
            return runner.process.unseen("it is not known which scripts fit the pattern");
        };
        let mut names = package.script_names().filter(|name| fits_stars(&pattern, name));
        return names.try_for_each(|name| runner.task(package, name, arguments));
    }
    match name {
        "start" => runner.start(package, arguments),
        "restart" => ["stop", "restart", "start"].iter().try_for_each(|name| runner.task(package, name, arguments)),
        _ if may_be_program && is_known(name) && !package.has(name) && !is_one_of(name, "test stop") => {
            runner.program(package, &[&[name], arguments].concat())
        }
        _ => runner.task(package, name, arguments),
    }
}

/// The usual patterns, such as `^build:.*`. Compiling a regex would cost more than all else.
fn regex_as_stars(regex: &str) -> Option<String> {
    let (start, regex) = regex.strip_prefix('^').map_or(("*", regex), |rest| ("", rest));
    let (end, regex) = regex.strip_suffix('$').map_or(("*", regex), |rest| ("", rest));
    let parts: Vec<_> = regex.split(".*").flat_map(|part| part.split(".+")).collect();
    let is_plain = parts.iter().all(|part| part.chars().all(|c| c.is_alphanumeric() || ":-_".contains(c)));
    is_plain.then(|| [start, &parts.join("*"), end].concat())
}
