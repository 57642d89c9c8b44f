//! `deno task`: the tasks of deno.json with their dependencies, and else the scripts of package.json.

use foldhash::HashSet;

use super::package::{MANIFEST, Package, Runner};
use super::workspaces::Workspace;
use crate::actions::limit::Limit;
use crate::actions::process::{Child, Process};
use crate::actions::programs::Invocation;
use crate::actions::tasks::file::{File, start_folder};
use crate::actions::tasks::text::{ancestors, as_typed, is_known, resolved, symbolic, variable, with_words};
use crate::actions::tasks::words::Words;
use crate::actions::tasks::{UNKNOWN_TASK, enter, leave};
use crate::text::fits_stars;

const CONFIGS: [&str; 2] = ["deno.json", "deno.jsonc"];

/// Returns whether the command is `task`.
pub(super) fn follow(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<bool, Limit> {
    let mut words = Words::of(invocation, "-c --config --cwd -f --filter -L --log-level");
    if words.operand() != Some("task") {
        return Ok(false);
    }
    let Some(name) = words.operand() else { return Ok(true) };
    if words.has("--eval") {
        let child = Child { fed_by: process.fed_by(), quotes_statements: true, ..Child::default() };
        return process.shell(symbolic(&with_words(name, words.rest())), &child).map(|_| true);
    }
    let name = &as_typed(name);
    if !is_known(name) {
        return process.unseen(UNKNOWN_TASK).map(|()| true);
    }
    let Some(start) = start_folder(process, words.value("--cwd"))? else { return Ok(true) };
    let mut tasks = Tasks { process, folder: words.value("--cwd").map(|_| start.as_str()), done: HashSet::default() };
    if words.has("-r --recursive -f --filter") {
        let members = Workspace::select(tasks.process, None, &words.values("-f --filter"))?;
        tasks.process.unseen("it is not known which packages of the workspace it runs in")?;
        members.iter().try_for_each(|member| tasks.in_folder(member.file.folder(), name, words.rest()).map(drop))?;
    } else if let Some(path) = words.value("-c --config") {
        if !is_known(path) {
            tasks.process.unseen(UNKNOWN_TASK)?;
        } else if let Some(file) = File::open(tasks.process, path)? {
            let config = Package::of(tasks.process, file)?;
            tasks.matching(&config, name, words.rest())?;
        }
    } else {
        // A member of a workspace also has the tasks of its root.
        for folder in ancestors(&start) {
            if tasks.in_folder(folder, name, words.rest())? {
                break;
            }
        }
    }
    Ok(true)
}

struct Tasks<'a> {
    process: &'a mut dyn Process,
    /// Where they run, if not beside their file.
    folder: Option<&'a str>,
    done: HashSet<String>,
}

impl Tasks<'_> {
    /// Returns whether the folder has the task.
    fn in_folder(&mut self, folder: &str, name: &str, arguments: &[&str]) -> Result<bool, Limit> {
        self.done.clear();
        if let Some(file) = File::first_of(self.process, folder, &CONFIGS)? {
            let config = Package::of(self.process, file)?;
            if self.matching(&config, name, arguments)? {
                return Ok(true);
            }
        }
        self.script(folder, name, arguments)
    }

    fn script(&mut self, folder: &str, name: &str, arguments: &[&str]) -> Result<bool, Limit> {
        let Some(file) = File::open(self.process, &resolved(folder, MANIFEST))? else { return Ok(false) };
        let package = Package::of(self.process, file)?;
        let names: Vec<_> = package.script_names().filter(|script| fits_stars(name, script)).collect();
        names.iter().try_for_each(|name| Runner::new(self.process, "deno").task(&package, name, arguments))?;
        Ok(!names.is_empty())
    }

    fn matching(&mut self, config: &Package, pattern: &str, arguments: &[&str]) -> Result<bool, Limit> {
        let mut found = false;
        for (name, task) in config.json.get("tasks").entries() {
            self.process.spend(name.len())?;
            if !fits_stars(pattern, name) {
                continue;
            }
            found = true;
            if !self.done.insert(name.to_owned()) {
                continue;
            }
            enter(self.process)?;
            for dependency in task.get("dependencies").texts() {
                if !self.matching(config, dependency, &[])? {
                    self.script(config.file.folder(), dependency, &[])?;
                }
            }
            leave(self.process);
            let command = if task.is_table() { task.get("command") } else { task };
            let Some(text) = command.text() else { continue };
            let start = self.process.folder();
            let child = Child {
                folder: Some(symbolic(self.folder.unwrap_or(config.file.folder())).to_owned()),
                variables: start.iter().map(|folder| variable("INIT_CWD", folder.encoded())).collect(),
                fed_by: self.process.fed_by(),
                quotes_statements: true,
                ..Child::default()
            };
            config.file.locate(self.process, command.offset, text)?;
            self.process.shell(symbolic(&with_words(text, arguments)), &child)?;
        }
        Ok(found)
    }
}
