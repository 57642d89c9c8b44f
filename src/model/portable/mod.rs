//! Each host's tool names and arguments, in their portable form.
//!
//! A model can send any argument, and a host ignores those that it does not know. So the portable
//! arguments are always rebuilt from the host's own: a `path` that is sent beside `file_path`, or
//! a `workdir` for a tool that has none, never reaches a rule.

mod equivalents;
mod reshape;
mod spellings;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};

use super::Call;
pub(crate) use equivalents::{
    Equivalent, EquivalentError, FAMILIES, FORWARDERS, FORWARDERS_ARGUMENTS, FORWARDING, Family, Source, equivalents,
};
use spellings::{Elsewhere, SPELLINGS, Spelling};

type Args = Map<String, Value>;

/// Every value of the `host` field.
pub(crate) const HOSTS: &[&str] = &["hermes", "strands", "claude-code", "codex", "gemini", "mcp"];

/// Rewrites `tool` and `args` from the spelling of `call.host`, and keeps the old name as `host_tool`.
pub(crate) fn make_portable(call: &mut Call) -> Result<(), String> {
    let Value::Object(args) = &mut call.args else {
        return Err("the tool's arguments must be a JSON object".into());
    };
    let host = call.host.as_deref().unwrap_or_default();
    let portable = match spelling_of(host, &call.tool, args) {
        Some(spelling) => {
            if spelling.host != host {
                refuse_clashes(spelling, args)?;
            }
            rebuild(spelling, args)?;
            spelling.tool.to_owned()
        }
        None => portable_mcp_name(host, &call.tool).unwrap_or_else(|| call.tool.clone()),
    };
    call.host_tool = Some(std::mem::replace(&mut call.tool, portable));
    Ok(())
}

/// The portable name for a tool as some host spells it, if that differs: `Bash` is `terminal`.
/// Names that a program might give a tool of its own, such as `editor`, have none.
pub(crate) fn portable_name(host_tool: &str) -> Option<String> {
    let known = SPELLINGS.iter().find(|spelling| spelling.name == host_tool && spelling.elsewhere != Elsewhere::Never);
    let name = known.map(|spelling| spelling.tool.to_owned()).or_else(|| portable_mcp_name("", host_tool))?;
    (name != host_tool).then_some(name)
}

/// The portable tools that some host gives this name, as it stands in the name of an MCP tool.
pub(crate) fn tools_spelt(name: &str) -> impl Iterator<Item = &'static str> {
    let is_it = move |spelling: &&Spelling| spelling.name.len() == name.len() && underscored(spelling.name) == name;
    SPELLINGS.iter().filter(is_it).map(|spelling| spelling.tool)
}

/// The portable name of a tool on an MCP server.
pub(crate) fn mcp_name(server: &str, tool: &str) -> String {
    underscored(&format!("mcp__{server}__{tool}"))
}

fn portable_mcp_name(host: &str, name: &str) -> Option<String> {
    if name.starts_with("mcp__") {
        return Some(underscored(name));
    }
    let (server, tool) = name.strip_prefix("mcp_").filter(|_| host == "gemini")?.split_once('_')?;
    Some(mcp_name(server, tool))
}

/// Some hosts have already replaced all of these, so only this form can be the same everywhere.
fn underscored(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn spelling_of(host: &str, name: &str, args: &Args) -> Option<&'static Spelling> {
    let mut named = SPELLINGS.iter().filter(|spelling| spelling.name == name && (spelling.applies)(args));
    // A Strands program names its tools as it likes, and often after another host's.
    let has_fixed_tools = host != "strands" && HOSTS.contains(&host);
    named.clone().find(|spelling| spelling.host == host).or_else(|| {
        named.find(|spelling| match spelling.elsewhere {
            _ if has_fixed_tools && (host == "mcp" || spelling.name == spelling.tool) => false,
            Elsewhere::Never => false,
            Elsewhere::Always => true,
            Elsewhere::With(argument) => args.contains_key(argument),
        })
    })
}

/// Without the host's word for it, nothing says which of two spellings the tool will read.
fn refuse_clashes(spelling: &Spelling, args: &Args) -> Result<(), String> {
    let differ = |portable: &str, own: &str| args.get(portable).zip(args.get(own)).is_some_and(|(a, b)| a != b);
    match spelling.renames.iter().find(|(portable, own)| differ(portable, own)) {
        Some((portable, own)) => Err(format!("`{portable}` and `{own}` differ; send one of them, or name the `host`")),
        None => Ok(()),
    }
}

fn rebuild(spelling: &Spelling, args: &mut Args) -> Result<(), String> {
    for optional in optional_arguments(spelling.tool) {
        if !spelling.renames.contains(&(optional, optional)) {
            args.shift_remove(*optional);
        }
    }
    for (portable, own) in spelling.renames.iter().filter(|(portable, own)| portable != own) {
        if let Some(value) = args.get(*own).cloned() {
            args.insert((*portable).to_owned(), value);
        }
    }
    (spelling.reshape)(args)
}

/// The portable arguments that a call may leave out. A test holds this to `tools::built_in`,
/// which is too slow to build for each call.
fn optional_arguments(tool: &str) -> &'static [&'static str] {
    match tool {
        "terminal" => &["workdir"],
        "read_file" => &["paths"],
        "write_file" => &["content"],
        "patch" => &["path", "content", "patch"],
        "search_files" => &["pattern", "path", "glob", "names_only"],
        "web_fetch" => &["url", "urls"],
        _ => &[],
    }
}
