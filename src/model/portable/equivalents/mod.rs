//! Host tools that keep their own name, and the portable calls that do what they do.
//!
//! Strands' `use_aws` with the operation `delete_bucket` does what `terminal` does with
//! `aws s3api delete-bucket`. Policies name such tools and their arguments, so the call is not
//! rewritten as in [`spellings`](super::spellings). It gets the actions of its equivalents, and each
//! of those answers to both tools' names and has both sets of arguments.
//!
//! A call whose arguments the host's tool would refuse has no equivalent. It may be meant for a
//! program's own tool of the same name.

mod aws;
mod browser;
mod claude;
mod cron;
mod hermes;
mod mcp;
mod names;
mod strands;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};

pub(crate) use self::names::{FAMILIES, FORWARDERS, FORWARDERS_ARGUMENTS, FORWARDING, Family};
use super::optional_arguments;
use super::reshape::items;
use crate::model::{Call, json};
use crate::text::quote::shell_word;

/// A call with this many equivalents is refused, since each has the call's arguments judged again.
const MAX_EQUIVALENTS: usize = 1000;

/// A portable call that does what a host's call does, or a part of it.
#[derive(Debug)]
pub(crate) struct Equivalent {
    pub tool: String,
    /// A second name, for an MCP tool that Strands also knows without its server.
    pub alias: Option<String>,
    pub args: Value,
    /// The host tool's own arguments that share a name with one of `args`.
    shared_names: &'static [&'static str],
}

/// Where a rule reads `args.NAME`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Call,
    Equivalent,
    /// An MCP tool has an argument of the same name as the tool that forwards it.
    Both,
}

impl Equivalent {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.tool.as_str()).chain(self.alias.as_deref())
    }

    pub fn source_of(&self, argument: &str) -> Source {
        let is_given = self.args.get(argument).is_some();
        match self.shared_names.contains(&argument) {
            true if is_given && self.alias.is_some() => Source::Both,
            true => Source::Call,
            // A `workdir` that the host would ignore must not reach a rule.
            false if is_given || optional_arguments(&self.tool).contains(&argument) => Source::Equivalent,
            false => Source::Call,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Equivalents {
    pub calls: Vec<Equivalent>,
    /// The tool does more than these, so a rule that allows them all does not allow the call.
    pub are_partial: bool,
}

/// Why a call's equivalents cannot be told.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum EquivalentError {
    /// The call that it hands on cannot be made portable.
    #[error("{0}")]
    Forwarded(String),
    #[error("the call cannot be read: `{tool}` is never `{equivalent}`")]
    Stray { tool: String, equivalent: String },
    #[error("the call reaches the limit of {MAX_EQUIVALENTS} files and addresses")]
    TooMany,
}

/// Reads a variable of the host's environment.
type Variable<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) fn equivalents(call: &Call, variable: Variable<'_>) -> Result<Equivalents, EquivalentError> {
    let mut found = Equivalents::default();
    let Some(family) = Family::of(&call.tool).filter(|family| call.host.as_deref() == Some(family.host)) else {
        return Ok(found);
    };
    let (tool, args) = (call.host_tool.as_deref().unwrap_or(&call.tool), Given(&call.args));
    match call.host.as_deref() {
        Some("strands") if let Some(forwarded) = mcp::forwarded(tool, args) => {
            mcp::call(forwarded, &mut found).map_err(EquivalentError::Forwarded)?
        }
        Some("strands") => _ = strands::find(tool, args, &mut found),
        Some("hermes") => _ = hermes::find(tool, args, variable, &mut found),
        Some("claude-code") => _ = claude::find(tool, args, &mut found),
        _ => {}
    }
    if let Some(stray) = found.calls.iter().find(|it| !family.can_be(&it.tool)) {
        return Err(EquivalentError::Stray { tool: call.tool.clone(), equivalent: stray.tool.clone() });
    }
    if found.calls.len() >= MAX_EQUIVALENTS {
        return Err(EquivalentError::TooMany);
    }
    Ok(found)
}

/// A tool's arguments, or a part of them.
#[derive(Clone, Copy)]
struct Given<'a>(&'a Value);

impl<'a> Given<'a> {
    fn get(self, name: &str) -> Option<&'a Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }

    /// Hosts take an empty string for none.
    fn text(self, name: &str) -> Option<&'a str> {
        self.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    /// Each string of a list, or the one that stands in its place.
    fn texts(self, name: &str) -> Vec<String> {
        items(self.get(name)).iter().filter_map(|item| Some(item.as_str()?.to_owned())).collect()
    }

    /// An object, which Hermes also takes as JSON text.
    fn object(self, name: &str) -> Value {
        let value = self.get(name);
        value.and_then(Value::as_str).and_then(json::embedded).or_else(|| value.cloned()).unwrap_or_default()
    }
}

impl Equivalents {
    fn add(&mut self, tool: &str, mut args: Value) {
        if let Some(args) = args.as_object_mut() {
            args.retain(|_, value| !value.is_null());
        }
        self.calls.push(Equivalent { tool: tool.to_owned(), alias: None, args, shared_names: &[] });
    }

    /// Marks the equivalents as only a part of what the tool does.
    fn partly(&mut self) -> &mut Self {
        self.are_partial = true;
        self
    }

    /// Leaves these arguments of the last equivalent to the host's tool.
    fn sharing(&mut self, names: &'static [&'static str]) {
        if let Some(last) = self.calls.last_mut() {
            last.shared_names = names;
        }
    }

    fn script(&mut self, text: &str) {
        self.add("terminal", json!({ "command": text }));
    }

    fn command(&mut self, words: &[&str]) {
        self.script(&shell_words(words));
    }

    fn code(&mut self, code: &str) {
        self.add("execute_code", json!({ "code": code }));
    }

    fn read(&mut self, path: &str) {
        self.add("read_file", json!({ "path": path }));
    }

    fn write(&mut self, path: &str, content: Option<&str>) {
        self.add("write_file", json!({ "path": path, "content": content }));
    }

    fn edit(&mut self, path: &str, content: Option<&str>) {
        self.add("patch", json!({ "path": path, "content": content }));
    }

    fn fetch(&mut self, url: &str) {
        self.add("web_fetch", json!({ "url": url }));
    }

    fn search(&mut self, query: &str) {
        self.add("web_search", json!({ "query": query }));
    }

    /// Reads what is a URL, a file's path, or data that needs no reading.
    fn load(&mut self, source: &str) {
        match source.trim() {
            "" => {}
            data if data.starts_with("data:") => {}
            // The tools cut the scheme off and parse no URL, so `file://~/a` is in the home folder.
            url if let Some(path) = url.strip_prefix("file://") => self.read(path),
            url if url.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic)) => {
                self.fetch(url);
            }
            path => self.read(path),
        }
    }
}

fn shell_words(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// A JSON value as one word of a command.
fn as_word(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// As Python joins them: an absolute `name` leaves the folder behind.
fn joined(folder: &str, name: &str) -> String {
    if name.starts_with('/') { name.to_owned() } else { format!("{folder}/{name}") }
}

/// A path as a shell word that is no option, and in which only a leading `~/` is expanded.
fn path_word(path: &str) -> String {
    match path.strip_prefix("~/") {
        Some(below) => format!("~/{}", shell_word(below)),
        None => shell_word(&joined(".", path)),
    }
}
