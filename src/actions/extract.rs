//! A call to its actions.

use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashSet;
use serde_json::Value;

use crate::actions::Split;
use crate::actions::bash::{self, Start};
use crate::compiler::ir;
use crate::model::portable::{self, Equivalent};
use crate::model::tools::{self, Arg, ArgType, Tool};
use crate::model::{Access, Action, Call, Frame, Path, Runs, Scene, Target, Url, patch, wild};

/// A call with this many actions or more is refused.
const MAX_ACTIONS: usize = 100_000;

static BUILT_IN: LazyLock<Vec<Tool>> = LazyLock::new(tools::built_in);

thread_local! {
    static CALLS_OWN_FRAME: Rc<Frame> = Rc::new(Frame { is_the_calls_own: true, ..Frame::default() });
}

/// Splits a call by its tool's schema. Fails if an argument that holds actions cannot be read.
pub(crate) fn split<'a>(scene: &Scene<'a>, declared: &[Tool]) -> Result<Split<'a>, String> {
    let call = scene.call;
    if !call.args.is_object() {
        return Err("the call cannot be read: `args` must be a JSON object".into());
    }
    let mut split = by_schema(scene, declared)?;
    let equivalents = portable::equivalents(call, &|name| scene.variable(name).map(Into::into))?;
    if !equivalents.calls.is_empty() {
        split = with_equivalents(split, equivalents.calls, equivalents.are_partial, scene, declared)?;
    }
    add_real_names(&mut split.actions, scene);
    if split.actions.len() >= MAX_ACTIONS {
        return Err(too_many_actions());
    }
    Ok(split)
}

fn by_schema<'a>(scene: &Scene<'a>, declared: &[Tool]) -> Result<Split<'a>, String> {
    let call = scene.call;
    let mut splitter = Splitter { scene, split: Split::default() };
    match call.tool.as_str() {
        "search_files" => splitter.search()?,
        name => {
            let built_in = BUILT_IN.iter().find(|tool| tool.name == name);
            for arg in built_in
                .or_else(|| declared.iter().find(|tool| tool.name == name && !tool.is_shadow))
                .iter()
                .flat_map(|it| &it.args)
            {
                splitter.argument(arg, built_in.is_some())?;
            }
        }
    }
    if call.tool == "patch" {
        for (access, name) in patch::files(splitter.text("patch")?.unwrap_or_default()) {
            splitter.path(access, name, false)?;
        }
    }
    if splitter.split.actions.is_empty() {
        splitter.no_target()?;
    }
    Ok(splitter.split)
}

/// Adds the actions of each equivalent, in steps after the call's own.
fn with_equivalents<'a>(
    mut split: Split<'a>,
    equivalents: Vec<Equivalent>,
    are_partial: bool,
    scene: &Scene<'a>,
    declared: &[Tool],
) -> Result<Split<'a>, String> {
    // The equivalents' scenes copy these, and only this one is checked.
    let _ = (scene.cwd(), scene.project(), scene.home());
    let (mut own, own_texts) = (std::mem::take(&mut split.actions), split.typed.len());
    let mut step = own.iter().map(|action| action.step + 1).max().unwrap_or_default();
    if own_texts == 0 {
        split.whole = Some(Action { frame: CALLS_OWN_FRAME.with(Rc::clone), ..Action::default() });
    }
    for equivalent in equivalents {
        let has_schema = |name: &&str| BUILT_IN.iter().chain(declared).any(|it| it.name == *name && !it.is_shadow);
        let tool = equivalent.names().find(has_schema).unwrap_or(&equivalent.tool);
        let call = Call { env: scene.call.env.clone(), ..Call::new(tool, equivalent.args.clone()) };
        let Split { actions, typed, .. } = by_schema(&scene.with_call(&call), declared)?;
        let first = step;
        for action in actions {
            step = step.max(first + action.step + 1);
            split.actions.push(Action { step: first + action.step, ..action });
        }
        if split.actions.len() >= MAX_ACTIONS {
            return Err(too_many_actions());
        }
        split.typed.extend(typed.into_iter().map(|text| text.into_owned().into()));
        split.equivalents.push((first, equivalent));
    }
    // A policy may declare what an equivalent already says, and that must not count twice.
    let (own_texts, texts) = split.typed.split_at_checked(own_texts).unwrap_or_default();
    let repeats_the_shell = own_texts.iter().all(|text| texts.contains(text));
    let without_shell = split.actions.iter().filter(|action| action.frame.is_the_calls_own);
    let targets: HashSet<_> = without_shell.map(|action| (&action.target, action.recursive)).collect();
    own.retain(|action| match (action.frame.is_the_calls_own, &action.target) {
        (true, Target::None) => are_partial,
        (true, target) => !targets.contains(&(target, action.recursive)),
        (false, _) => !repeats_the_shell,
    });
    split.actions.splice(..0, own);
    Ok(split)
}

fn too_many_actions() -> String {
    format!("the call reaches the limit of {MAX_ACTIONS} actions")
}

struct Splitter<'s, 'a> {
    scene: &'s Scene<'a>,
    split: Split<'a>,
}

impl<'a> Splitter<'_, 'a> {
    fn unreadable(&self, name: &str, problem: &str) -> String {
        format!("the call cannot be read: the argument `{name}` of `{}` {problem}", self.scene.call.tool)
    }

    fn given(&self, name: &str) -> Option<&'a Value> {
        self.scene.call.args.get(name).filter(|value| !value.is_null())
    }

    fn text(&self, name: &str) -> Result<Option<&'a str>, String> {
        self.given(name)
            .map(|value| value.as_str().ok_or_else(|| self.unreadable(name, "must be a string")))
            .transpose()
    }

    fn argument(&mut self, arg: &Arg, is_built_in: bool) -> Result<(), String> {
        let mut kind = &arg.ty;
        while let ArgType::List(inner) = kind {
            kind = inner;
        }
        if !matches!(kind, ArgType::Shell | ArgType::Url | ArgType::Read | ArgType::Write | ArgType::Delete) {
            return Ok(());
        }
        match self.given(&arg.name) {
            Some(value) => self.items(&arg.name, kind, &arg.ty, value),
            None if arg.optional => Ok(()),
            None if is_built_in => Err(self.unreadable(&arg.name, "is missing")),
            None => Err(self.unreadable(&arg.name, "is missing; declare it with `?` if it may be")),
        }
    }

    fn items(&mut self, name: &str, kind: &ArgType, declared: &ArgType, value: &'a Value) -> Result<(), String> {
        match (value, declared) {
            (Value::Array(items), ArgType::List(inner)) => {
                items.iter().try_for_each(|it| self.items(name, kind, inner, it))
            }
            // Some servers would read this as a list.
            (Value::String(text), ArgType::List(_)) if text.trim_start().starts_with('[') => {
                Err(self.unreadable(name, "must be a list, not a list in a string"))
            }
            (Value::String(text), _) => match kind {
                ArgType::Shell => self.shell(text),
                ArgType::Url => self.url(text),
                ArgType::Read if name == "paths" && self.scene.call.tool == "read_file" => self.read_glob(text),
                ArgType::Read => self.path(Access::Read, text, false),
                ArgType::Write => self.path(Access::Write, text, false),
                // Nothing says that the tool spares a folder's contents.
                _ => self.path(Access::Delete, text, true),
            },
            (_, ArgType::List(_)) => Err(self.unreadable(name, "must be a list of strings")),
            _ => Err(self.unreadable(name, "must be a string")),
        }
    }

    fn shell(&mut self, text: &'a str) -> Result<(), String> {
        let scene = self.scene;
        let workdir = if scene.call.tool == "terminal" { self.text("workdir")? } else { None };
        let workdir = workdir.and_then(|folder| scene.resolve(folder));
        let tmpdir = scene.variable("TMPDIR").filter(|it| it.starts_with('/')).and_then(|it| scene.resolve(&it));
        let start = Start {
            cwd: workdir.as_ref().map_or(scene.cwd(), Path::as_str),
            home: &scene.home().name,
            project: &scene.project().name,
            tmpdir: tmpdir.as_ref().map(Path::as_str),
        };
        let mut actions = bash::actions(text, start).map_err(|limit| limit.to_string())?;
        self.split.typed.push(text.into());
        match self.split.actions.iter().map(|action| action.step).max() {
            None => self.split.actions = actions,
            Some(last) if self.split.actions.len() < MAX_ACTIONS => {
                actions.iter_mut().for_each(|action| action.step += last + 1);
                self.split.actions.append(&mut actions);
            }
            Some(_) => return Err(too_many_actions()),
        }
        Ok(())
    }

    fn url(&mut self, text: &str) -> Result<(), String> {
        if let Some(path) = crate::model::web::local_file(text) {
            return self.path(Access::Read, &path, false);
        }
        let target = Target::Url(Url::new(&wild::literal(text)));
        // `web_fetch` has its first URL twice.
        if self.split.actions.first().is_none_or(|first| first.target != target) {
            self.add(target, false)?;
        }
        Ok(())
    }

    fn path(&mut self, access: Access, text: &str, recursive: bool) -> Result<(), String> {
        if text.contains('\0') {
            return Err("the call cannot be read: a path holds a NUL character".into());
        }
        self.scene.readings(&wild::literal(text)).into_iter().try_for_each(|path| match path {
            Some(path) if path.is_stream() => Ok(()),
            path => self.add(Target::Path(access, path), recursive),
        })
    }

    /// A search reads all below its folder, and above all the files that its glob picks.
    fn search(&mut self) -> Result<(), String> {
        let folder = self.text("path")?.unwrap_or(".");
        if self.given("names_only").is_some_and(|names_only| names_only == true) {
            return Ok(());
        }
        self.path(Access::Read, folder, true)?;
        match self.text("glob")? {
            Some(glob) if glob.starts_with(['/', '~']) => self.read_glob(glob),
            Some(glob) if glob.contains("..") => self.read_glob(&format!("{folder}/{glob}")),
            // `*.py` says no more than the folder does, and would be a maybe for every name.
            Some(glob) if !glob.starts_with('!') && glob.rsplit('/').next().is_some_and(|it| !it.starts_with('*')) => {
                self.read_glob(&format!("{folder}/**/{glob}"))
            }
            _ => Ok(()),
        }
    }

    /// Reads each file or folder that a file tool's glob stands for.
    fn read_glob(&mut self, glob: &str) -> Result<(), String> {
        let Ok(globs) = ir::path_globs(glob) else { return self.path(Access::Read, glob, true) };
        globs.iter().try_for_each(|glob| {
            let glob = if glob.starts_with(wild::UNKNOWN) { format!("./{glob}") } else { glob.clone() };
            let mut paths = self.scene.readings(&glob).into_iter();
            paths.try_for_each(|path| self.add(Target::Path(Access::Read, path), !wild::is_wild(&glob)))
        })
    }

    fn no_target(&mut self) -> Result<(), String> {
        let target = match self.scene.call.tool.as_str() {
            "patch" if self.given("path").is_none() => {
                return Err("the call cannot be read: `patch` has no `path`, and no text that names a file".into());
            }
            "web_fetch" => Target::Url(Url::new(wild::UNKNOWN_TEXT)),
            _ => Target::None,
        };
        self.add(target, false)
    }

    fn add(&mut self, target: Target, recursive: bool) -> Result<(), String> {
        if self.split.actions.len() >= MAX_ACTIONS {
            return Err(too_many_actions());
        }
        let (frame, runs) = (CALLS_OWN_FRAME.with(Rc::clone), Runs::Once);
        let action = Action { step: 0, command: None, frame, target, recursive, opaque: None, fork_bomb: false, runs };
        self.split.actions.push(action);
        Ok(())
    }
}

/// A path that passes through a symlink counts under both names.
fn add_real_names(actions: &mut Vec<Action>, scene: &Scene<'_>) {
    let real_name = |action: &Action| {
        let Target::Path(access, Some(path)) = &action.target else { return None };
        // Deleting a link leaves its target alone.
        let follow_last = *access != Access::Delete;
        let real = (!action.frame.remote).then(|| scene.machine.real_path(path.as_walked(), follow_last))??;
        let real = Path::resolve(&real, None).filter(|real| real.as_str() != path.as_str() && !real.is_stream())?;
        Some(Action { target: Target::Path(*access, Some(real)), ..action.clone() })
    };
    let twins: Vec<_> = actions.iter().filter_map(real_name).collect();
    if !twins.is_empty() {
        actions.extend(twins);
        actions.sort_by_key(|action| action.step);
    }
}
