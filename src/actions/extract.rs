//! A call to its actions.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashSet;
use serde_json::Value;

use crate::actions::inspection::{Inspection, Sight, add_unseen};
use crate::actions::limit::Limit;
use crate::actions::real_names::add_real_names;
use crate::actions::{Actions, Start, language, sql};
use crate::model::glob::path_globs;
use crate::model::json::as_text;
use crate::model::portable::{self, Equivalent, EquivalentError};
use crate::model::symbolic::{self, symbolic};
use crate::model::tools::{self, Arg, ArgType, Language, Tool, Yield};
use crate::model::web::Defaults;
use crate::model::{
    Access, Action, Call, CallContext, Frame, Runs, SymbolicStr, SymbolicText, Target, Url, hosts, patch,
};

/// A call with this many outer actions or more is refused.
const MAX_ACTIONS: usize = 100_000;
/// The SQL in a call's arguments is read in every dialect, so there may be only this much.
const MAX_SQL_BYTES: usize = 1 << 20;
const PAST_A_LIMIT: &str = "the call has too much code to follow";
/// What tools call the text that they write.
const CONTENT_NAMES: [&str; 7] = ["content", "contents", "file_text", "text", "new_string", "new_str", "new_text"];

static BUILT_IN: LazyLock<Vec<Tool>> = LazyLock::new(tools::built_in);

thread_local! {
    static CALLS_OWN_FRAME: Rc<Frame> = Rc::new(Frame { is_the_calls_own: true, ..Frame::default() });
}

/// Why a call's actions cannot be told.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum ExtractError {
    #[error("the call cannot be read: `args` must be a JSON object")]
    ArgsNotAnObject,
    #[error("the call cannot be read: the argument `{name}` of `{tool}` {problem}")]
    Argument { tool: String, name: String, problem: ArgumentProblem },
    #[error("the call cannot be read: a path holds a NUL character")]
    NulInPath,
    #[error("the call cannot be read: `patch` has no `path`, and no text that names a file")]
    PatchWithoutFile,
    #[error("the call reaches the limit of {MAX_ACTIONS} actions")]
    TooManyActions,
    #[error("the call has more than 1 MiB of SQL")]
    TooMuchSql,
    #[error(transparent)]
    Equivalent(#[from] EquivalentError),
    #[error(transparent)]
    Limit(#[from] Limit),
}

#[derive(Debug, Clone, Copy, thiserror::Error)]
pub(crate) enum ArgumentProblem {
    #[error("is missing")]
    Missing,
    #[error("is missing; declare it with `?` if it may be")]
    MissingThoughDeclared,
    #[error("must be a string")]
    NotAString,
    #[error("must be a list of strings")]
    NotAList,
    #[error("must be a list, not a list in a string")]
    ListInAString,
}

/// Reads a call by its tool's schema. Fails if an argument that holds actions cannot be read.
///
/// A look inside never fails a call that can be read without it.
pub(crate) fn extract<'a>(
    context: &CallContext<'a>,
    declared: &[Tool],
    sight: Sight,
) -> Result<Actions<'a>, ExtractError> {
    let inspection = Inspection::new(context, sight);
    let (mut actions, is_whole) = match all_actions(context, declared, &inspection) {
        Ok(actions) => {
            (Actions { has_read_files: inspection.has_read_files(), ..actions }, !inspection.has_skipped_code())
        }
        // A value from a file can take the call's own text past a limit.
        Err(ExtractError::Limit(_) | ExtractError::TooManyActions) if sight == Sight::Inner => {
            (all_actions(context, declared, &Inspection::new(context, Sight::Outer))?, false)
        }
        Err(error) => return Err(error),
    };
    if !is_whole {
        add_unseen(&mut actions.list, &context.call.tool, PAST_A_LIMIT);
    }
    actions.sought_files = inspection.into_paths();
    Ok(actions)
}

fn all_actions<'a>(
    context: &CallContext<'a>,
    declared: &[Tool],
    inspection: &Inspection<'_, '_>,
) -> Result<Actions<'a>, ExtractError> {
    let call = context.call;
    if !call.args.is_object() {
        return Err(ExtractError::ArgsNotAnObject);
    }
    let mut actions = by_schema(context, declared, inspection, None)?;
    let equivalents = portable::equivalents(call, &|name| context.variable(name).map(Into::into))?;
    if !equivalents.calls.is_empty() {
        actions = with_equivalents(actions, equivalents.calls, equivalents.are_partial, context, declared, inspection)?;
    }
    add_real_names(&mut actions.list, context);
    if actions.list.iter().filter(|action| !action.is_inner()).count() >= MAX_ACTIONS {
        return Err(ExtractError::TooManyActions);
    }
    Ok(actions)
}

/// `equivalent` is what the context's call stands for, if it is not the host's own.
fn by_schema<'a>(
    context: &CallContext<'a>,
    declared: &[Tool],
    inspection: &Inspection<'_, '_>,
    equivalent: Option<&Equivalent>,
) -> Result<Actions<'a>, ExtractError> {
    let call = context.call;
    let mut extractor = Extractor { context, inspection, actions: Actions::default(), queries: Vec::new() };
    match call.tool.as_str() {
        "search_files" => extractor.search()?,
        name => {
            let built_in = BUILT_IN.iter().find(|tool| tool.name == name);
            // A name that the host has left open may be that of several tools.
            let own =
                declared.iter().filter(|tool| built_in.is_none() && !tool.is_shadow && call.may_be_of(&tool.name));
            for arg in built_in.into_iter().chain(own).flat_map(|it| &it.args) {
                extractor.argument(arg, built_in.is_some())?;
            }
        }
    }
    if call.tool == "patch" {
        for (access, name, added) in patch::changes(extractor.text("patch")?.unwrap_or_default()) {
            match access {
                Access::Write => extractor.write(name, SymbolicText::literal(added))?,
                _ => extractor.path(access, name, false)?,
            }
        }
    }
    if extractor.actions.list.iter().all(Action::is_inner) {
        extractor.no_target()?;
    }
    extractor.attach_sql()?;
    if call.tool == "execute_code" && inspection.admits_text() {
        extractor.cell(equivalent.is_none_or(|it| !it.is_other_language))?;
    }
    Ok(extractor.actions)
}

/// Adds the actions of each equivalent, in steps after the call's own.
fn with_equivalents<'a>(
    mut actions: Actions<'a>,
    equivalents: Vec<Equivalent>,
    are_partial: bool,
    context: &CallContext<'a>,
    declared: &[Tool],
    inspection: &Inspection<'_, '_>,
) -> Result<Actions<'a>, ExtractError> {
    let (mut own, own_texts) = (std::mem::take(&mut actions.list), actions.typed.len());
    let mut step = own.iter().map(|action| action.step + 1).max().unwrap_or_default();
    if own_texts == 0 {
        actions.whole = Some(Action { frame: CALLS_OWN_FRAME.with(Rc::clone), ..Action::default() });
    }
    for equivalent in equivalents {
        let has_schema = |name: &&str| BUILT_IN.iter().chain(declared).any(|it| it.name == *name && !it.is_shadow);
        let tool = equivalent.names().find(has_schema).unwrap_or(&equivalent.tool);
        let call = Call {
            env: context.call.env.clone(),
            os: context.call.os.clone(),
            ..Call::new(tool, equivalent.args.clone())
        };
        let Actions { list, typed, file_values, rider, .. } =
            by_schema(&context.with_call(&call), declared, inspection, Some(&equivalent))?;
        actions.file_values.extend(file_values);
        actions.rider = actions.rider.or(rider);
        let first = step;
        for action in list {
            step = step.max(first + action.step + 1);
            actions.list.push(Action { step: first + action.step, ..action });
        }
        if actions.list.len() >= MAX_ACTIONS + inspection.inner_actions() {
            return Err(ExtractError::TooManyActions);
        }
        actions.typed.extend(typed.into_iter().map(|text| text.into_owned().into()));
        actions.equivalents.push((first, equivalent));
    }
    // A policy may declare what an equivalent already says, and that must not count twice.
    let (own_texts, texts) = actions.typed.split_at_checked(own_texts).unwrap_or_default();
    let repeats_the_shell = own_texts.iter().all(|text| texts.contains(text));
    let without_shell = actions.list.iter().filter(|action| action.frame.is_the_calls_own && !action.is_inner());
    let targets: HashSet<_> = without_shell.map(|action| (&action.target, action.recursive)).collect();
    own.retain(|action| match (action.frame.is_the_calls_own, &action.target) {
        (true, _) if action.sql.is_some() => true,
        (true, Target::None) => are_partial,
        (true, target) => !targets.contains(&(target, action.recursive)),
        (false, _) => !repeats_the_shell,
    });
    actions.list.splice(..0, own);
    Ok(actions)
}

struct Extractor<'s, 'a> {
    context: &'s CallContext<'a>,
    inspection: &'s Inspection<'s, 's>,
    actions: Actions<'a>,
    /// The texts of the arguments of type `sql`.
    queries: Vec<&'a str>,
}

impl<'a> Extractor<'_, 'a> {
    fn unreadable(&self, name: &str, problem: ArgumentProblem) -> ExtractError {
        ExtractError::Argument { tool: self.context.call.tool.clone(), name: name.to_owned(), problem }
    }

    fn given(&self, name: &str) -> Option<&'a Value> {
        self.context.call.args.get(name).filter(|value| !value.is_null())
    }

    fn text(&self, name: &str) -> Result<Option<&'a str>, ExtractError> {
        self.given(name)
            .map(|value| value.as_str().ok_or_else(|| self.unreadable(name, ArgumentProblem::NotAString)))
            .transpose()
    }

    fn argument(&mut self, arg: &Arg, is_built_in: bool) -> Result<(), ExtractError> {
        let Some(kind) = arg.ty.yields() else { return Ok(()) };
        match self.given(&arg.name) {
            Some(value) => self.items(&arg.name, kind, &arg.ty, value),
            None if arg.optional => Ok(()),
            None if is_built_in => Err(self.unreadable(&arg.name, ArgumentProblem::Missing)),
            None => Err(self.unreadable(&arg.name, ArgumentProblem::MissingThoughDeclared)),
        }
    }

    fn items(&mut self, name: &str, kind: Yield, declared: &ArgType, value: &'a Value) -> Result<(), ExtractError> {
        match (value, declared) {
            (Value::Array(items), ArgType::List(inner)) => {
                items.iter().try_for_each(|it| self.items(name, kind, inner, it))
            }
            // Some servers would read this as a list.
            (Value::String(text), ArgType::List(_)) if text.trim_start().starts_with('[') => {
                Err(self.unreadable(name, ArgumentProblem::ListInAString))
            }
            (Value::String(text), _) => match kind {
                Yield::Commands(language) => self.code(language, text),
                Yield::Url => self.url(text),
                Yield::Sql => {
                    self.queries.push(text);
                    Ok(())
                }
                Yield::Read if name == "paths" && self.context.call.tool == "read_file" => self.read_glob(text),
                Yield::Read => self.path(Access::Read, text, false),
                // Nothing says which of several files gets the text.
                Yield::Write if self.given(name).is_some_and(Value::is_array) => {
                    self.write(text, symbolic::UNKNOWN_TEXT.into())
                }
                Yield::Write => self.write(text, self.written_text()),
                // Nothing says that the tool spares a folder's contents.
                Yield::Delete => self.path(Access::Delete, text, true),
            },
            (_, ArgType::List(_)) => Err(self.unreadable(name, ArgumentProblem::NotAList)),
            _ => Err(self.unreadable(name, ArgumentProblem::NotAString)),
        }
    }

    fn code(&mut self, language: Language, text: &'a str) -> Result<(), ExtractError> {
        let call = self.context.call;
        let workdir = if call.tool == "terminal" { self.text("workdir")? } else { None };
        let is_powershell = |name: &str| call.tool == "terminal" && name.eq_ignore_ascii_case("powershell");
        let language =
            if call.host_tool.as_deref().is_some_and(is_powershell) { Language::PowerShell } else { language };
        let (was_full, inspects) = (self.is_full(), self.inspection.admits_text());
        self.follow(workdir, inspects, |start, list| language::extract(language, text, start, list))?;
        self.actions.rider = self.actions.rider.or_else(|| language::rider_of_tool(self.context, text));
        self.actions.typed.push(text.into());
        if was_full { Err(ExtractError::TooManyActions) } else { Ok(()) }
    }

    /// The code of `execute_code`. The tool's own action stays as it is, whatever the code is.
    fn cell(&mut self, is_python: bool) -> Result<(), ExtractError> {
        let call = self.context.call;
        let Some(code) = self.given("code").and_then(Value::as_str).filter(|_| is_python) else {
            add_unseen(&mut self.actions.list, &call.tool, "the code is not Python");
            return Ok(());
        };
        let host = call.host.as_deref().and_then(hosts::named);
        let tools_are_decided = host.is_some_and(|host| host.decides_tools_in_code);
        self.follow(None, true, |start, list| language::extract_cell(code, tools_are_decided, start, list))
    }

    /// Has an interpreter add its actions.
    fn follow(
        &mut self,
        workdir: Option<&str>,
        inspects: bool,
        interpret: impl FnOnce(Start<'_>, &mut Vec<Action>) -> Result<language::Beside, Limit>,
    ) -> Result<(), ExtractError> {
        let (context, inspection) = (self.context, self.inspection);
        let workdir = workdir.and_then(|folder| context.resolve(folder));
        let tmpdir = context.variable("TMPDIR").filter(|it| it.starts_with('/')).and_then(|it| context.resolve(&it));
        let cwd = SymbolicStr::literal(workdir.as_ref().map_or(context.cwd(), |path| path.text().encoded()));
        let tmpdir = tmpdir.as_ref().map(|path| SymbolicStr::literal(path.text().encoded()));
        let files: &dyn Fn(&str) -> _ = &|path| inspection.file(path);
        let start = Start {
            cwd: &cwd,
            home: &SymbolicStr::literal(&context.home().name),
            project: &SymbolicStr::literal(&context.project().name),
            tmpdir: tmpdir.as_deref(),
            files: inspects.then_some(files),
        };
        let first = self.actions.list.len();
        let beside = interpret(start, &mut self.actions.list)?;
        self.actions.file_values.extend(beside.file_values);
        self.actions.rider = self.actions.rider.or(beside.rider);
        inspection.spend(self.actions.list.get(first..).unwrap_or_default());
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.actions.list.len() >= MAX_ACTIONS + self.inspection.inner_actions()
    }

    fn url(&mut self, text: &str) -> Result<(), ExtractError> {
        if let Some(path) = crate::model::web::local_file(text) {
            return self.path(Access::Read, &path, false);
        }
        let target = self.request(&SymbolicStr::literal(text));
        // `web_fetch` has its first URL twice.
        if self.actions.list.iter().find(|action| !action.is_inner()).is_none_or(|first| first.target != target) {
            self.add(target, false)?;
        }
        Ok(())
    }

    /// A tool's `method` argument says how it asks. Without one, only `web_fetch` is known to use `GET`.
    fn request(&self, url: &SymbolicStr) -> Target {
        let is_fetch = self.context.call.tool == "web_fetch";
        let method = match self.given("method").map(Value::as_str) {
            Some(Some(method)) => SymbolicStr::literal(method.trim()),
            None if is_fetch => Cow::Borrowed(SymbolicStr::constant("GET")),
            _ => Cow::Borrowed(symbolic::UNKNOWN_TEXT),
        };
        let scheme = is_fetch.then_some("https");
        Target::Url(Url::with(url, Defaults { scheme, port: None, method: Some(&method) }))
    }

    /// Gives the call's SQL to the actions that no shell is behind.
    fn attach_sql(&mut self) -> Result<(), ExtractError> {
        if self.queries.is_empty() {
            return Ok(());
        }
        if self.queries.iter().map(|text| text.len() + 1).sum::<usize>() > MAX_SQL_BYTES {
            return Err(ExtractError::TooMuchSql);
        }
        if self.actions.list.iter().all(|action| !action.frame.is_the_calls_own) {
            self.add(Target::None, false)?;
        }
        let texts: Vec<_> = self.queries.iter().map(|text| SymbolicStr::literal(text)).collect();
        let sql = Rc::new(sql::read(texts.iter().map(|text| &**text), sql::ANY_DIALECT).0);
        // With a frame of their own, they share no remembered answer with another tool's actions.
        let frame = Rc::new(Frame { is_the_calls_own: true, ..Frame::default() });
        for action in self.actions.list.iter_mut().filter(|action| action.frame.is_the_calls_own) {
            (action.sql, action.frame) = (Some(sql.clone()), frame.clone());
        }
        Ok(())
    }

    fn path(&mut self, access: Access, text: &str, recursive: bool) -> Result<(), ExtractError> {
        if text.contains('\0') {
            return Err(ExtractError::NulInPath);
        }
        self.context.readings(&SymbolicStr::literal(text)).into_iter().try_for_each(|path| match path {
            Some(path) if path.is_stream() => Ok(()),
            path => self.add(Target::Path(access, path), recursive),
        })
    }

    fn write(&mut self, path: &str, content: SymbolicText) -> Result<(), ExtractError> {
        let (first, content) = (self.actions.list.len(), Rc::new(content));
        self.path(Access::Write, path, false)?;
        self.actions.list.iter_mut().skip(first).for_each(|action| action.content = Some(content.clone()));
        Ok(())
    }

    /// What the tool writes to the path among its arguments.
    fn written_text(&self) -> SymbolicText {
        // A tool that is given JSON for a file's text may well write it out.
        let own = CONTENT_NAMES.iter().find_map(|name| self.given(name)).map(as_text);
        let patch = self.given("patch").and_then(Value::as_str).filter(|_| self.context.call.tool == "patch");
        let texts = own.into_iter().chain(patch.into_iter().flat_map(patch::additions).map(|(_, added)| added));
        texts
            .reduce(|all, text| all + "\n" + &text)
            .map_or_else(|| symbolic::UNKNOWN_TEXT.into(), SymbolicText::literal)
    }

    /// A search reads all below its folder, and above all the files that its glob picks.
    fn search(&mut self) -> Result<(), ExtractError> {
        let folder = self.text("path")?.unwrap_or(".");
        if self.given("names_only").is_some_and(|names_only| names_only == true) {
            return Ok(());
        }
        self.search_in(folder)?;
        let Some(others) = self.given("paths") else { return Ok(()) };
        // The first release let `paths` pass unread, so a caller may well send one path alone.
        for other in others.as_array().map_or(std::slice::from_ref(others), Vec::as_slice) {
            match other.as_str() {
                Some(other) if other == folder => {}
                Some(other) => self.search_in(other)?,
                None => return Err(self.unreadable("paths", ArgumentProblem::NotAList)),
            }
        }
        Ok(())
    }

    fn search_in(&mut self, folder: &str) -> Result<(), ExtractError> {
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
    fn read_glob(&mut self, glob: &str) -> Result<(), ExtractError> {
        let Ok(globs) = path_globs(glob) else { return self.path(Access::Read, glob, true) };
        globs.iter().try_for_each(|glob| {
            let glob = if glob.starts_with(symbolic::UNKNOWN) { symbolic!["./", glob] } else { glob.clone() };
            let mut paths = self.context.readings(&glob).into_iter();
            paths.try_for_each(|path| self.add(Target::Path(Access::Read, path), glob.is_known()))
        })
    }

    fn no_target(&mut self) -> Result<(), ExtractError> {
        let target = match self.context.call.tool.as_str() {
            "patch" if self.given("path").is_none() => {
                return Err(ExtractError::PatchWithoutFile);
            }
            "web_fetch" => self.request(symbolic::UNKNOWN_TEXT),
            _ => Target::None,
        };
        self.add(target, false)
    }

    fn add(&mut self, target: Target, recursive: bool) -> Result<(), ExtractError> {
        if self.is_full() {
            return Err(ExtractError::TooManyActions);
        }
        let (frame, runs) = (CALLS_OWN_FRAME.with(Rc::clone), Runs::Once);
        let (command, opaque, origin, unseen, sent_to) = (None, None, None, None, None);
        // A tool's result always goes to the agent.
        let (step, fork_bomb, prints) = (0, false, true);
        let action = Action {
            step,
            command,
            frame,
            target,
            recursive,
            opaque,
            fork_bomb,
            prints,
            sent_to,
            runs,
            origin,
            unseen,
            is_conditional: false,
            sql: None,
            content: None,
        };
        self.actions.list.push(action);
        Ok(())
    }
}
