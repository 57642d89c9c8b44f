//! mise's files: its settings in each folder from the current one upwards, and tasks that are scripts.

use std::rc::Rc;

use crate::actions::limit::Limit;
use crate::actions::process::Process;
use crate::actions::tasks::document::Node;
use crate::actions::tasks::file::{File, expanded};
use crate::actions::tasks::text::resolved;
use crate::text::fits_stars;

/// The first has the last word.
const NAMES: [&str; 7] = [
    "mise.local.toml",
    ".mise.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise/config.toml",
];
const TASK_FOLDERS: [&str; 5] = ["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"];
/// A script's ending is no part of its task's name.
const ENDINGS: [&str; 6] = ["", "/_default", ".sh", ".py", ".js", ".ts"];

pub(super) struct Config {
    pub file: File,
    pub toml: Node,
    /// It is a file of tasks alone, which another includes.
    is_included: bool,
}

/// All that one folder has.
pub(super) struct Level {
    pub root: String,
    pub configs: Vec<Rc<Config>>,
    task_folders: Vec<String>,
}

pub(super) struct Task {
    pub name: String,
    pub root: String,
    /// For a script, its settings are those in its comments.
    config: Rc<Config>,
    pub is_script: bool,
}

impl Config {
    fn tasks(&self) -> &Node {
        if self.is_included { &self.toml } else { self.toml.get("tasks") }
    }
}

impl Task {
    pub fn file(&self) -> &File {
        &self.config.file
    }

    pub fn node(&self) -> &Node {
        if self.is_script { &self.config.toml } else { self.config.tasks().get(&self.name) }
    }

    pub fn default_folder(&self) -> Option<&str> {
        self.config.toml.get("task_config").get("dir").text()
    }
}

impl Level {
    /// `profile` is the value of `--env`.
    pub fn read(process: &mut dyn Process, root: &str, profile: Option<&str>) -> Result<Self, Limit> {
        let mut level = Self { root: root.to_owned(), configs: Vec::new(), task_folders: Vec::new() };
        let own = profile.map(|profile| format!("mise.{profile}.toml"));
        for name in own.as_deref().into_iter().chain(NAMES).chain([".config/mise.toml"]) {
            level.add(process, name, false)?;
        }
        let lists = level.configs.iter().map(|config| config.toml.get("task_config").get("includes"));
        let includes =
            lists.into_iter().find(|list| list.exists()).map(|list| list.texts().map(str::to_owned).collect());
        for path in includes.unwrap_or_else(|| TASK_FOLDERS.map(str::to_owned).to_vec()) {
            if path.contains("::") {
                process.unseen("it includes tasks from elsewhere")?;
            } else if path.ends_with(".toml") {
                level.add(process, &path, true)?;
            } else {
                level.task_folders.push(resolved(root, &path));
            }
        }
        Ok(level)
    }

    fn add(&mut self, process: &mut dyn Process, name: &str, is_included: bool) -> Result<(), Limit> {
        if let Some(file) = File::open(process, &resolved(&self.root, name))? {
            self.configs.push(Rc::new(Config { toml: Node::of_toml(process, file.text())?, file, is_included }));
        }
        Ok(())
    }

    /// The tasks in its settings that have this name or alias, or fit this pattern.
    pub fn listed(&self, process: &mut dyn Process, pattern: &str) -> Result<Vec<Task>, Limit> {
        let mut tasks = Vec::new();
        for config in &self.configs {
            for (name, node) in config.tasks().entries() {
                process.spend(16 + name.len() + 16 * node.get("alias").items().len())?;
                if fits_stars(pattern, name) || node.get("alias").texts().any(|alias| alias == pattern) {
                    let (name, root) = (name.to_owned(), self.root.clone());
                    tasks.push(Task { name, root, config: config.clone(), is_script: false });
                }
            }
        }
        Ok(tasks)
    }

    /// The names of the scripts that a pattern such as `clean:*` gives.
    pub fn script_names(&self, process: &mut dyn Process, pattern: &str) -> Result<Vec<String>, Limit> {
        let mut names = Vec::new();
        for folder in self.task_folders.iter().filter(|_| !self.configs.is_empty()) {
            let paths = expanded(process, &resolved(folder, &pattern.replace(':', "/")))?;
            let below = paths.iter().filter_map(|path| path.strip_prefix(folder)?.strip_prefix('/'));
            names.extend(below.map(|path| path.replace('/', ":")));
        }
        Ok(names)
    }

    /// The task `a:b` is the script `a/b`.
    pub fn script(&self, process: &mut dyn Process, name: &str) -> Result<Option<Task>, Limit> {
        // Each look costs a system call, and most folders above a project have nothing to do with mise.
        let endings = ENDINGS.iter().take(if self.configs.is_empty() { 1 } else { ENDINGS.len() });
        let names = endings.map(|ending| name.replace(':', "/") + ending);
        let mut paths = names.flat_map(|name| self.task_folders.iter().map(move |folder| resolved(folder, &name)));
        let Some(file) = paths.find_map(|path| File::open(process, &path).transpose()).transpose()? else {
            return Ok(None);
        };
        let settings = file.text().lines().filter_map(|line| {
            let comment = line.strip_prefix('#').or_else(|| line.strip_prefix("//"))?.trim_start();
            comment.strip_prefix("MISE ").or_else(|| comment.strip_prefix("[MISE] "))
        });
        let toml = Node::of_toml(process, &settings.collect::<Vec<_>>().join("\n"))?;
        let config = Rc::new(Config { file, toml, is_included: false });
        Ok(Some(Task { name: name.to_owned(), root: self.root.clone(), config, is_script: true }))
    }
}
