//! Everything in a host's settings that keeps it from running a hook that is listed there.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Handler, Scope, Settings, settings_file, user_folder};
use crate::hosts::Host;

/// All the settings that a host loads in one project.
pub(super) struct Loaded<'a> {
    pub host: Host,
    pub project: &'a Path,
    /// From the weakest to the strongest.
    pub files: Vec<(Scope, Settings)>,
    /// Why other files are not among them.
    pub unreadable: Vec<String>,
}

impl<'a> Loaded<'a> {
    pub fn read(host: Host, project: &'a Path) -> Self {
        let mut loaded = Self { host, project, files: Vec::new(), unreadable: Vec::new() };
        for (scope, path) in paths(host, project) {
            // In the home folder, the project's files are the user's.
            let is_known = |(_, known): &(Scope, Settings)| is_same_file(&known.path, &path);
            if path.exists() && !loaded.files.iter().any(is_known) {
                match Settings::read(host, &path) {
                    Ok(settings) => loaded.files.push((scope, settings)),
                    Err(cause) => loaded.unreadable.push(cause),
                }
            }
        }
        loaded.unreadable.dedup();
        loaded
    }

    /// The file whose value for a setting counts, if that value is the given one.
    fn file_with(&self, pointer: &str, value: bool) -> Option<&Path> {
        let (_, strongest) = self.files.iter().rfind(|(_, file)| !file.get(pointer).is_null())?;
        (strongest.get(pointer) == value).then_some(&strongest.path)
    }

    fn in_scope(&self, wanted: Scope) -> impl Iterator<Item = &Settings> {
        self.files.iter().filter(move |(scope, _)| *scope == wanted).map(|(_, file)| file)
    }

    /// Why the host does not run this handler for every call.
    pub fn obstacle(&self, scope: Scope, file: &Settings, handler: &Handler) -> Option<String> {
        self.switched_off(scope, file, handler).or_else(|| self.untrusted(scope, file, handler).map(str::to_owned))
    }

    /// Every obstacle but the trust that a new hook always lacks.
    pub fn switched_off(&self, scope: Scope, file: &Settings, handler: &Handler) -> Option<String> {
        if let Some(encoding) = file.foreign_encoding {
            return Some(format!("{} cannot read a file that is saved as {encoding}; install again", self.host));
        }
        let matcher = handler.entry.get("matcher").and_then(Value::as_str).unwrap_or_default();
        if !(matches!(matcher, "" | ".*") || (matcher == "*" && self.host != Host::Hermes)) {
            return Some(format!("it runs only for the tools that match `{matcher}`"));
        }
        if self.host != Host::Hermes && handler.fields.get("type").is_none_or(|kind| kind != "command") {
            return Some("its `type` is not \"command\"".into());
        }
        let is_set = |key: &&str| handler.fields.get(key).is_some_and(|value| value != false);
        if let Some(key) = ["async", "asyncRewake", "if", "args", "once"].into_iter().find(is_set) {
            return Some(format!("its `{key}` keeps it from deciding every call"));
        }
        match self.host {
            Host::ClaudeCode => self.in_claude(scope),
            Host::Codex => self.in_codex(scope, file),
            Host::Gemini => self.in_gemini(handler),
            Host::Hermes => hermes_safe_mode(),
        }
    }

    fn untrusted(&self, scope: Scope, file: &Settings, handler: &Handler) -> Option<&'static str> {
        match self.host {
            Host::Codex if scope != Scope::Managed => self.untrusted_by_codex(scope, file, handler),
            Host::Gemini if !self.gemini_trusts_project() => {
                Some("Gemini CLI does not trust this folder, so it runs no hooks here")
            }
            Host::Hermes if !has_consent(file, handler) => {
                Some("it has no consent yet; start `hermes` and accept it, or run it once with --accept-hooks")
            }
            _ => None,
        }
    }

    fn managed_only(&self, scope: Scope, key: &str) -> Option<String> {
        let file = self.in_scope(Scope::Managed).find(|file| file.get(&format!("/{key}")) == true)?;
        (scope != Scope::Managed).then(|| format!("`{key}` is set in {}", file.path.display()))
    }

    fn in_claude(&self, scope: Scope) -> Option<String> {
        let is_managed = |path: &Path| self.in_scope(Scope::Managed).any(|file| file.path == path);
        match self.file_with("/disableAllHooks", true) {
            Some(path) if scope != Scope::Managed || is_managed(path) => {
                Some(format!("`disableAllHooks` is set in {}", path.display()))
            }
            _ => self.managed_only(scope, "allowManagedHooksOnly"),
        }
    }

    fn in_codex(&self, scope: Scope, file: &Settings) -> Option<String> {
        if let Some(path) = self.file_with("/features/hooks", false) {
            return Some(format!("`features.hooks` is false in {}", path.display()));
        }
        let unknown_key = file.value.as_object()?.keys().find(|key| !matches!(key.as_str(), "hooks" | "description"));
        if let Some(key) = unknown_key.filter(|_| file.path.ends_with("hooks.json")) {
            return Some(format!("Codex discards the file for its unknown key `{key}`"));
        }
        self.managed_only(scope, "allow_managed_hooks_only")
    }

    fn untrusted_by_codex(&self, scope: Scope, file: &Settings, handler: &Handler) -> Option<&'static str> {
        let config = self.in_scope(Scope::User).find(|file| file.path.ends_with("config.toml"));
        let table = |pointer| config.and_then(|config| config.get(pointer).as_object()).into_iter().flatten();
        let is_trusted = |(folder, project): (&String, &Value)| {
            is_same_file(Path::new(folder), self.project)
                && project.get("trust_level").is_some_and(|it| it == "trusted")
        };
        if scope == Scope::Project && !table("/projects").any(is_trusted) {
            return Some("Codex does not trust this project yet; start `codex` here and trust it");
        }
        let event = snake_case(&handler.event);
        let place = format!(":{event}:{}:{}", handler.entry_index, handler.index.unwrap_or(0));
        let is_this =
            |key: &str| key.strip_suffix(&place).is_some_and(|path| is_same_file(Path::new(path), &file.path));
        let state = table("/hooks/state").find(|(key, _)| is_this(key)).map_or(&Value::Null, |(_, state)| state);
        match state.get("trusted_hash") {
            _ if state.get("enabled").is_some_and(|enabled| enabled == false) => Some("it is switched off in Codex"),
            Some(hash) if *hash == codex_hash(&event, handler) => None,
            Some(_) => Some("it has changed since it was trusted; start `codex` and approve it again"),
            None => Some("it is not trusted yet; start `codex` and approve it in the review"),
        }
    }

    fn in_gemini(&self, handler: &Handler) -> Option<String> {
        if let Some(path) = self.file_with("/hooksConfig/enabled", false) {
            return Some(format!("`hooksConfig.enabled` is false in {}", path.display()));
        }
        let name = handler.fields.get("name").and_then(Value::as_str).unwrap_or(&handler.line);
        let (_, file) = self.files.iter().find(|(_, file)| lists(file.get("/hooksConfig/disabled"), name))?;
        Some(format!("it is listed in `hooksConfig.disabled` in {}", file.path.display()))
    }

    fn gemini_trusts_project(&self) -> bool {
        // A project cannot switch the check off for itself.
        let check = [Scope::Managed, Scope::User].into_iter().flat_map(|scope| self.in_scope(scope));
        let checks_trust = check.filter_map(|file| file.get("/security/folderTrust/enabled").as_bool()).next();
        match std::env::var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
            Ok("true") => true,
            Ok("false") => false,
            _ => checks_trust == Some(false) || gemini_trusts(self.project),
        }
    }
}

fn paths(host: Host, project: &Path) -> Vec<(Scope, PathBuf)> {
    let mut paths = Vec::new();
    for scope in [Scope::User, Scope::Project] {
        let Some(file) = settings_file(host, scope, project) else { continue };
        let beside = match host {
            Host::ClaudeCode if scope == Scope::Project => Some("settings.local.json"),
            Host::Codex => Some("config.toml"),
            _ => None,
        };
        let beside = beside.map(|name| file.with_file_name(name));
        paths.extend([Some(file), beside].into_iter().flatten().map(|path| (scope, path)));
    }
    let managed: Vec<PathBuf> = match host {
        Host::ClaudeCode => {
            let folder =
                if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
            let folder = Path::new(folder);
            let parts = folder.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
            let mut parts: Vec<_> =
                parts.map(|part| part.path()).filter(|part| part.extension().is_some_and(|it| it == "json")).collect();
            parts.sort();
            [folder.join("managed-settings.json")].into_iter().chain(parts).collect()
        }
        Host::Codex => vec!["/etc/codex/requirements.toml".into()],
        Host::Gemini => vec!["/etc/gemini-cli/settings.json".into()],
        Host::Hermes => Vec::new(),
    };
    paths.extend(managed.into_iter().map(|path| (Scope::Managed, path)));
    paths
}

pub(super) fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

fn lists(list: &Value, name: &str) -> bool {
    list.as_array().is_some_and(|list| list.iter().any(|item| item == name))
}

fn snake_case(name: &str) -> String {
    let parts = name.chars().flat_map(|c| [c.is_ascii_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]);
    parts.flatten().skip_while(|&c| c == '_').collect()
}

/// What Codex stores when a person approves a hook: a hash of it with its defaults filled in.
fn codex_hash(event: &str, handler: &Handler) -> String {
    let mut fields = handler.fields.as_object().cloned().unwrap_or_default();
    fields.entry("async").or_insert(false.into());
    fields.entry("timeout").or_insert(600.into());
    let mut identity = json!({"event_name": event, "hooks": [fields]});
    if let (Some(identity), Some(matcher)) = (identity.as_object_mut(), handler.entry.get("matcher")) {
        identity.insert("matcher".into(), matcher.clone());
    }
    identity.sort_all_objects();
    format!("sha256:{:x}", Sha256::digest(identity.to_string()))
}

/// The longest rule that covers the folder decides.
fn gemini_trusts(project: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let Ok(rules) = Settings::read(Host::Gemini, &user_folder(Host::Gemini).join("trustedFolders.json")) else {
        return false;
    };
    let covers = |(folder, level): &(&String, &Value)| {
        let folder = Path::new(folder);
        let folder = if *level == "TRUST_PARENT" { folder.parent().unwrap_or(folder) } else { folder };
        real(project).starts_with(real(folder))
    };
    let rule = rules.value.as_object().into_iter().flatten().filter(covers).max_by_key(|(folder, _)| folder.len());
    rule.is_some_and(|(_, level)| level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}

fn is_truthy(text: &str) -> bool {
    matches!(text.trim().to_ascii_lowercase().as_str(), "1" | "true" | "yes" | "on")
}

fn is_on(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| is_truthy(&value))
}

pub(super) fn hermes_safe_mode() -> Option<String> {
    is_on("HERMES_SAFE_MODE").then(|| "HERMES_SAFE_MODE is set".into())
}

fn has_consent(config: &Settings, handler: &Handler) -> bool {
    let auto_accept = config.get("/hooks_auto_accept");
    let accepts_all =
        auto_accept == true || auto_accept.as_str().is_some_and(is_truthy) || is_on("HERMES_ACCEPT_HOOKS");
    let is_this = |consent: &Value| {
        consent.get("event").is_some_and(|event| *event == handler.event)
            && consent.get("command").is_some_and(|line| line == handler.line.trim())
    };
    let consents = Settings::read(Host::Hermes, &config.path.with_file_name("shell-hooks-allowlist.json"));
    accepts_all
        || consents.is_ok_and(|file| file.get("/approvals").as_array().is_some_and(|all| all.iter().any(is_this)))
}

pub(crate) fn has_hermes_plugin(config: &Settings) -> bool {
    lists(config.get("/plugins/enabled"), "policyc") && !lists(config.get("/plugins/disabled"), "policyc")
}
