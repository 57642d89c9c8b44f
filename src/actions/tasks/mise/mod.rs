//! mise: the tasks that the words name, with those on which they depend.

mod config;
mod template;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::document::Node;
use super::environment::Environment;
use super::file::start_folder;
use super::text::{ANYTHING, ancestors, args, as_typed, is_known, resolved, symbolic, variable, with_words};
use super::words::{Words, is_one_of, split_quoted};
use super::{UNKNOWN_TASK, enter, leave, script};
use crate::actions::limit::Limit;
use crate::actions::process::{Child, Process};
use crate::actions::programs::{Invocation, Role};
use config::{Level, Task};
use template::{Context, keyword};

const VALUED: &str = "-C --cd -E --env -j --jobs -o --output -s --shell -t --tool --timeout --allow-env --allow-net \
    --allow-read --allow-write";
/// Its own commands, which come before a task of the same name.
const COMMANDS: &str = "activate alias backends bin-paths cache cfg completion config deactivate direnv doctor dr e edit \
    en env exec fmt g gen generate github global help hook-env hook-not-found i implode install install-into l latest \
    link list ln local lock ls ls-remote mcp outdated p plugin plugins prep prepare prune registry remove reshim rm search \
    self-update set settings sh shell shell-alias sync t task tasks test-tool tool tool-alias tool-stub trust u uninstall \
    unset unuse up upgrade use v version where which x";

struct Mise<'a> {
    process: &'a mut dyn Process,
    environment: &'a Environment,
    start: &'a str,
    /// From the current folder upwards.
    levels: Vec<Rc<Level>>,
    skips_dependencies: bool,
    done: HashSet<(String, Vec<String>)>,
}

pub(super) fn follow(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<(), Limit> {
    let mut words = Words::of(invocation, VALUED);
    let Some(mut command) = words.operand() else { return Ok(()) };
    if is_one_of(command, "tasks task t") {
        command = words.operand().filter(|word| is_one_of(word, "run r")).unwrap_or(command);
    }
    let first = if is_one_of(command, "run r watch w") { words.operand().unwrap_or("default") } else { command };
    if is_one_of(command, COMMANDS) || words.has("-n --dry-run -h --help -V --version") {
        return Ok(());
    }
    // The table has followed a `-C` before the command.
    let flag = words.value("-C --cd").filter(|_| !invocation.uses.iter().any(|used| used.role == Role::Chdir));
    let Some(start) = start_folder(process, flag)? else { return Ok(()) };
    let environment = Environment::of(process)?;
    let profile = words.value("-E --env").map(str::to_owned).or(environment.get(process, "MISE_ENV")?);
    let levels = ancestors(&start).map(|folder| Level::read(process, folder, profile.as_deref()).map(Rc::new));
    let levels = levels.collect::<Result<_, _>>()?;
    let skips_dependencies = words.has("--skip-deps");
    let mut mise = Mise {
        process,
        environment: &environment,
        start: &start,
        levels,
        skips_dependencies,
        done: HashSet::default(),
    };
    [&[first], words.rest()].concat().split(|word| *word == ":::").try_for_each(|call| mise.call(call))
}

impl Mise<'_> {
    /// A name or a pattern, and the arguments.
    fn call(&mut self, words: &[&str]) -> Result<(), Limit> {
        let Some((name, arguments)) = words.split_first() else { return Ok(()) };
        let mut arguments = arguments.to_vec();
        if let Some(at) = arguments.iter().position(|word| *word == "--") {
            arguments.remove(at);
        }
        for task in self.find(&as_typed(name))? {
            if self.done.insert((task.name.clone(), arguments.iter().map(|word| (*word).to_owned()).collect())) {
                enter(self.process)?;
                self.run(&task, &arguments)?;
                leave(self.process);
            }
        }
        Ok(())
    }

    fn find(&mut self, name: &str) -> Result<Vec<Task>, Limit> {
        if !is_known(name) || name.contains(['?', '{', '[', '/']) || name.starts_with(':') {
            return self.process.unseen(UNKNOWN_TASK).map(|()| Vec::new());
        }
        let (mut tasks, mut names) = (Vec::new(), HashSet::default());
        for level in self.levels.clone() {
            tasks.extend(level.listed(self.process, name)?.into_iter().filter(|task| names.insert(task.name.clone())));
            if name.contains('*') {
                for script in level.script_names(self.process, name)? {
                    tasks.extend(level.script(self.process, &script)?.filter(|_| names.insert(script)));
                }
            } else {
                // Settings without a command may describe a script.
                if tasks.iter().all(|task| task.node().is_table() && !has_work(task.node())) {
                    tasks.extend(level.script(self.process, name)?);
                }
                if !tasks.is_empty() {
                    return Ok(tasks);
                }
            }
        }
        // A script may have any ending or alias, or lie deeper.
        if self.levels.iter().any(|level| !level.configs.is_empty()) {
            self.process.unseen("a script in its folders of tasks may have that name")?;
        }
        Ok(tasks)
    }

    fn run(&mut self, task: &Task, arguments: &[&str]) -> Result<(), Limit> {
        let node = task.node();
        let mut context = Context {
            environment: self.environment,
            start: self.start,
            root: &task.root,
            variables: HashMap::default(),
            vars: HashMap::default(),
            arguments,
        };
        let levels = self.levels.clone();
        for level in levels.iter().rev() {
            context.root = &level.root;
            for config in level.configs.iter().rev() {
                context.add_vars(self.process, config.toml.get("vars"))?;
                context.add_variables(self.process, config.toml.get("env"))?;
            }
        }
        context.root = &task.root;
        context.add_vars(self.process, node.get("vars"))?;
        context.add_variables(self.process, node.get("env"))?;
        if node.get("extends").exists() {
            self.process.unseen("the task extends a template")?;
        }
        let dependencies = |key| if self.skips_dependencies { &[] } else { node.get(key).items() };
        let (before, after) = (dependencies("depends"), dependencies("depends_post"));
        before.iter().try_for_each(|item| self.other_task(item, &mut context))?;

        let child = self.child(task, &mut context)?;
        let file = node.get("file").text().map(|path| context.render(self.process, path)).transpose()?;
        if let Some(path) = file.as_deref().or(task.is_script.then(|| task.file().name())) {
            task.file().locate(self.process, node.get("file").offset, &task.name)?;
            if path.contains("://") {
                self.process.unseen("it includes tasks from elsewhere")?;
            } else {
                let path = resolved(&task.root, path);
                self.process.run(&args([path.as_str()].into_iter().chain(arguments.iter().copied())), &child)?;
            }
        }
        let steps = if node.is_table() { node.get("run") } else { node }.items();
        let last = steps.iter().rposition(|step| step.text().is_some());
        for (index, step) in steps.iter().enumerate() {
            let Some(written) = step.text() else {
                self.other_task(step, &mut context)?;
                continue;
            };
            task.file().locate(self.process, step.offset, written)?;
            context.arguments = arguments;
            let text = context.render(self.process, written.trim())?;
            let is_parsed = node.get("usage").exists() || written.contains("arg(");
            let added = if Some(index) == last && !is_parsed { arguments } else { &[] };
            self.process
                .spend(child.variables.iter().map(|(_, it)| 64 + it.as_ref().map_or(0, |it| it.len())).sum())?;
            match script::shebang(&text) {
                Some(words) => {
                    let arguments = [task.name.as_str()].into_iter().chain(added.iter().copied());
                    let child =
                        Child { arguments: arguments.map(|word| symbolic(word).to_owned()).collect(), ..child.clone() };
                    script::run(self.process, &words, &text, &child)?
                }
                None => {
                    let words: Vec<_> = node.get("shell").text().unwrap_or("sh").split_whitespace().collect();
                    let text = if script::is_shell(&words) { with_words(&text, added) } else { text };
                    script::run(self.process, &words, &text, &child)?
                }
            };
        }
        after.iter().try_for_each(|item| self.other_task(item, &mut context))
    }

    /// `"name argument"`, `{ task = "name", args = […] }` or `{ tasks = […] }`.
    fn other_task(&mut self, item: &Node, context: &mut Context<'_>) -> Result<(), Limit> {
        for line in item.texts().chain(item.get("task").texts()).chain(item.get("tasks").texts()) {
            let words = split_quoted(&context.render(self.process, line)?);
            // Variables may come before the name.
            let words = words.iter().map(String::as_str).skip_while(|word| word.contains('='));
            self.call(&words.chain(item.get("args").texts()).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn child(&mut self, task: &Task, context: &mut Context<'_>) -> Result<Child, Limit> {
        let folder = task.node().get("dir").text().or(task.default_folder()).unwrap_or(".");
        let folder = folder.strip_prefix('~').map_or_else(|| folder.to_owned(), |rest| ["{{env.HOME}}", rest].concat());
        let folder = resolved(&task.root, &context.render(self.process, &folder)?);
        let own = [
            ("MISE_PROJECT_ROOT", task.root.as_str()),
            ("MISE_CONFIG_ROOT", &task.root),
            ("MISE_ORIGINAL_CWD", self.start),
            ("MISE_TASK_NAME", &task.name),
            ("MISE_TASK_DIR", task.file().folder()),
        ];
        let mut variables: Vec<_> = own.iter().map(|(name, value)| variable(name, value)).collect();
        let set = context.variables.iter();
        variables.extend(
            set.map(|(name, value)| (symbolic(name).to_owned(), value.as_deref().map(|it| symbolic(it).to_owned()))),
        );
        variables.extend(usage_variables(task, context.arguments).iter().map(|(name, value)| variable(name, value)));
        variables.sort();
        let fed_by = self.process.fed_by();
        Ok(Child {
            folder: Some(symbolic(&folder).to_owned()),
            variables,
            fed_by,
            quotes_statements: true,
            ..Child::default()
        })
    }
}

fn has_work(task: &Node) -> bool {
    task.get("run").exists() || task.get("file").exists()
}

/// `arg "<dir>"` in a task's `usage` gives it `$usage_dir`. After a flag, it is not known which word that is.
fn usage_variables(task: &Task, arguments: &[&str]) -> Vec<(String, String)> {
    let spec = if task.is_script { task.file().text() } else { task.node().get("usage").text().unwrap_or_default() };
    let lines = spec.lines().filter_map(|line| line.trim_start().trim_start_matches("#USAGE ").strip_prefix("arg \""));
    let has_flags = arguments.iter().any(|word| word.starts_with('-'));
    let pair = |(at, line): (usize, &str)| {
        let name = line.split('"').next().unwrap_or_default().trim_matches(['<', '>', '[', ']', '.']).replace('-', "_");
        let is_plain = !has_flags && !line.contains("var=") && !line.contains("...");
        let value = arguments.get(at).copied().or(keyword(line, "default")).filter(|_| is_plain).unwrap_or(ANYTHING);
        (format!("usage_{name}"), value.to_owned())
    };
    lines.enumerate().map(pair).collect()
}
