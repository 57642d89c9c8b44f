//! What a call reaches on this machine beyond what its actions name, which keeps it from being trusted.
//!
//! `grep -r KEY .` and `git status` are harmless in one project. In another, the first prints a `.env` file and the
//! second runs the program that `core.fsmonitor` names. Only the disk can tell. It is asked last, once rules have
//! trusted every action, and a record keeps the answer.

mod files;
mod search;
mod secret_names;

use foldhash::HashSet;

use super::Actions;
use super::programs::{self, Property};
use crate::model::checkout::{self, Shows};
use crate::model::{
    Access, Action, Anchor, Answer, CallContext, Command, Obstacle, Path, Question, SymbolicStr, Target,
};

/// Variables that put other code into whichever program is run.
const LOADERS: [&str; 5] = ["LD_", "DYLD_", "BASH_ENV", "BASH_FUNC_", "GCONV_PATH"];
/// A call may run git in this many folders.
const MAX_CHECKOUTS: usize = 16;

/// What the text of one action does beside what a rule on its program sees.
pub(crate) fn rider_of(action: &Action) -> Option<&'static str> {
    let names = &action.command.as_ref().filter(|_| !action.is_inner())?.exports;
    let loads = names.iter().any(|name| LOADERS.iter().any(|start| name.starts_with(*start)));
    loads.then_some("a variable loads other code into the program")
}

/// Why the disk stands against trusting the call, as a clause.
///
/// A record that holds no answer knows of no obstacle, so that `replay` shows all that a new policy may trust.
pub(crate) fn obstacle(context: &CallContext<'_>, actions: &Actions<'_>) -> Option<String> {
    let look_up = || first_obstacle(context, actions).err().map_or(Answer::None, |it| Answer::Text(it.to_string()));
    match context.environment.noted(Question::Obstacle, &look_up) {
        Answer::Text(reason) => Some(reason),
        _ => None,
    }
}

/// The action once more for each place that its command enters, lists or asks about, as a read of that place.
///
/// No field shows these, so this is how a rule that keeps reads to the project also keeps `ls` and `cd` there.
pub(crate) fn as_reads(context: &CallContext<'_>, action: &Action) -> Vec<Action> {
    let Some(command) = action.command.as_ref().filter(|_| !action.is_inner() && !action.frame.remote) else {
        return Vec::new();
    };
    let real = |path: &SymbolicStr| Some(Path::resolve(&context.environment.real_path(path, true)?, None));
    let mut places = command.looks_at.clone();
    places.extend(
        command.looks_at.iter().flatten().map(Path::as_walked).chain(action.frame.cwd.as_deref()).filter_map(real),
    );
    let read = |path| Action { target: Target::Path(Access::Read, path), recursive: false, ..action.clone() };
    places.into_iter().map(read).collect()
}

fn is_in_project(context: &CallContext<'_>, path: &SymbolicStr) -> bool {
    context.bases(Anchor::Project).any(|base| path.is_under(base))
}

fn first_obstacle(context: &CallContext<'_>, actions: &Actions<'_>) -> Result<(), Obstacle> {
    let mut walk = files::Walk::new(context);
    let mut checked = HashSet::default();
    for action in actions.list.iter().filter(|action| !action.is_inner() && !action.frame.remote) {
        let command = action.command.as_deref();
        let folder = context.folder_of(&action.frame);
        if let Some(command) = command.filter(|it| programs::has_handler(&it.program, "git")) {
            let folder = folder.and_then(SymbolicStr::known).ok_or(Obstacle::UnknownCheckout)?;
            let shows = shown_by_git(command);
            if checked.insert((folder, shows.clone())) {
                if checked.len() > MAX_CHECKOUTS {
                    return Err(Obstacle::TooManyCheckouts);
                }
                checkout::check(context, folder, &shows, secret_names::is_secret)?;
            }
            // The shell may expand a glob into a secret's name, as for `git blame *`.
            if let Target::Path(Access::Read, Some(path)) = &action.target {
                walk.read(path, None)?;
            }
            continue;
        }
        let search = search::Search::of(action, context);
        // Even without `-r`, `diff` opens the files in a folder.
        let takes_folders = action.recursive || command.is_some_and(|it| programs::has(&it.program, Property::Relays));
        match &action.target {
            Target::Path(Access::Read, Some(path)) => walk.read(path, takes_folders.then_some(&search))?,
            Target::None if search.may_take_the_folder => {
                let here = folder.and_then(|it| Path::resolve(it, None)).ok_or(Obstacle::UnknownSearch)?;
                walk.read(&here, Some(&search))?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn shown_by_git(command: &Command) -> Shows {
    const SUMMARIES: [&str; 8] =
        ["--stat", "--shortstat", "--numstat", "--name-only", "--name-status", "--no-patch", "--quiet", "--summary"];
    const PATCHES: [&str; 7] = ["--patch", "-p", "-U", "--unified", "-L", "--word-diff", "--check"];
    let has = |names: &[&str]| command.flags.iter().any(|flag| names.iter().any(|name| flag.is(name)));
    let prints_patch = has(&PATCHES) || has(&["-W", "--color-words", "--cc"]);
    // `REV:PATH` prints that one file, which a rule can see.
    let names_files = !command.operands.is_empty() && command.operands.iter().all(|word| word.contains(':'));
    let subcommand = command.subcommand.as_deref().and_then(SymbolicStr::known).unwrap_or_default();
    let shows_contents = match subcommand {
        "remote" | "remote get-url" | "config" | "config get" | "config list" => return Shows::Settings,
        "show" | "cat-file" if names_files && !command.cmd.contains(" :") && !command.cmd.contains('{') => false,
        "diff" => prints_patch || !has(&SUMMARIES),
        "show" | "grep" | "cat-file" | "range-diff" => true,
        "log" | "reflog" | "reflog show" | "stash show" | "stash list" | "diff-tree" => prints_patch,
        _ => false,
    };
    match subcommand {
        "diff" => Shows::Changes { contents: shows_contents, paths: command.looks_at.clone() },
        _ if shows_contents => Shows::Contents,
        "status" | "describe" | "ls-files" => Shows::Changes { contents: false, paths: Vec::new() },
        _ => Shows::History,
    }
}
