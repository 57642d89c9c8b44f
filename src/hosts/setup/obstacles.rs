//! Everything in a host's settings that keeps it from running a hook that is listed there.

use std::path::Path;

use serde_json::Value;

use super::{Handler, Host, Layout, Scope, Settings};

/// A handler of policyc's, and where it stands.
pub(crate) struct Installed<'a> {
    pub scope: Scope,
    pub file: &'a Settings,
    pub handler: Handler,
}

/// All the settings that a host loads in one project.
pub(crate) struct Loaded<'a> {
    pub host: Host,
    pub project: &'a Path,
    /// From the weakest to the strongest.
    pub files: Vec<(Scope, Settings)>,
    /// Why other files are not among them.
    pub unreadable: Vec<String>,
}

impl<'a> Loaded<'a> {
    pub fn read(host: Host, project: &'a Path) -> Self {
        Self::of_scopes(host, project, &[Scope::User, Scope::Project, Scope::Managed])
    }

    pub fn of_scopes(host: Host, project: &'a Path, scopes: &[Scope]) -> Self {
        let mut loaded = Self { host, project, files: Vec::new(), unreadable: Vec::new() };
        let of_scope = |scope| host.files.paths(scope, project).into_iter().map(move |path| (scope, path));
        let defaults = host.files.defaults().filter(|_| scopes.contains(&Scope::Managed));
        let defaults = defaults.into_iter().map(|path| (Scope::Managed, path));
        for (scope, path) in defaults.chain(scopes.iter().copied().flat_map(of_scope)) {
            // In the home folder, the project's files are the user's.
            let is_known = |(_, known): &(Scope, Settings)| is_same_file(&known.path, &path);
            if path.exists() && !loaded.files.iter().any(is_known) {
                match Settings::read(host.files.dialect, &path) {
                    Ok(settings) => loaded.files.push((scope, settings)),
                    Err(cause) => loaded.unreadable.push(cause.to_string()),
                }
            }
        }
        loaded.unreadable.dedup();
        loaded
    }

    /// The file whose value for a setting counts, if that value is the given one.
    pub fn file_with(&self, pointer: &str, value: bool) -> Option<&Path> {
        let (_, strongest) = self.files.iter().rfind(|(_, file)| !file.get(pointer).is_null())?;
        (strongest.get(pointer) == value).then_some(&strongest.path)
    }

    pub fn in_scope(&self, wanted: Scope) -> impl Iterator<Item = &Settings> {
        self.files.iter().filter(move |(scope, _)| *scope == wanted).map(|(_, file)| file)
    }

    /// Why the host does not run this handler for every call.
    pub fn obstacle(&self, hook: &Installed<'_>) -> Option<String> {
        self.switched_off(hook).or_else(|| (self.host.untrusted)(self, hook).map(str::to_owned))
    }

    /// Every obstacle but the trust that a new hook always lacks.
    pub fn switched_off(&self, hook: &Installed<'_>) -> Option<String> {
        let Installed { file, handler, .. } = hook;
        let is_grouped = self.host.layout == Layout::Grouped;
        if let Some(encoding) = file.foreign_encoding {
            return Some(format!("{} cannot read a file that is saved as {encoding}; install again", self.host));
        }
        let matcher = handler.entry.get("matcher").and_then(Value::as_str).unwrap_or_default();
        if !(matches!(matcher, "" | ".*") || (matcher == "*" && self.host.layout != Layout::Flat)) {
            return Some(format!("it runs only for the tools that match `{matcher}`"));
        }
        if is_grouped && handler.fields.get("type").is_none_or(|kind| kind != "command") {
            return Some("its `type` is not \"command\"".into());
        }
        let is_set = |key: &&str| handler.fields.get(key).is_some_and(|value| value != false);
        if let Some(key) = ["async", "asyncRewake", "if", "args", "once"].into_iter().find(is_set) {
            return Some(format!("its `{key}` keeps it from deciding every call"));
        }
        (self.host.switched_off)(self, hook)
    }

    pub fn managed_only(&self, scope: Scope, key: &str) -> Option<String> {
        let file = self.in_scope(Scope::Managed).find(|file| file.get(&format!("/{key}")) == true)?;
        (scope != Scope::Managed).then(|| format!("`{key}` is set in {}", file.path.display()))
    }
}

pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

pub(crate) fn is_truthy(text: &str) -> bool {
    matches!(text.trim().to_ascii_lowercase().as_str(), "1" | "true" | "yes" | "on")
}

pub(crate) fn is_on(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| is_truthy(&value))
}
