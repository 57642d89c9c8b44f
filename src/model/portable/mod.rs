//! Each host's tool names and arguments, in their portable form.
//!
//! A model can send any argument, and a host ignores those that it does not know. So the portable
//! arguments are always rebuilt from the host's own: a `path` that is sent beside `file_path`, or
//! a `workdir` for a tool that has none, never reaches a rule.

mod equivalents;
#[cfg(test)]
mod tests;

use serde_json::Value;

use super::Call;
use super::hosts;
pub(crate) use super::hosts::profile::equivalents::{Equivalent, Family};
pub(crate) use super::hosts::profile::mcp_name::of as mcp_name;
use super::hosts::profile::mcp_name::underscored;
pub(crate) use super::hosts::profile::reshape::ReshapeError;
use super::hosts::profile::spelling::{Elsewhere, Spelling};
use super::hosts::profile::{Args, ForeignNames, Profile};
pub(crate) use super::hosts::strands::mcp::{FORWARDERS, FORWARDERS_ARGUMENTS, FORWARDING};
pub(crate) use equivalents::{EquivalentError, Source, equivalents, families};

/// Rewrites `tool` and `args` from the spelling of `call.host`, and keeps the old name as `host_tool`.
pub(crate) fn make_portable(call: &mut Call) -> Result<(), ReshapeError> {
    let Value::Object(args) = &mut call.args else {
        return Err(ReshapeError::NotAnObject);
    };
    let host = call.host.as_deref().and_then(hosts::named);
    let mut spelling = own_spelling(host, &call.tool, args);
    if spelling.is_none()
        && let Some(foreign) = foreign_spelling(host, &call.tool, args)
    {
        refuse_clashes(foreign, args)?;
        spelling = Some(foreign);
    }
    let portable = match spelling {
        Some(spelling) => {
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
    let known = spellings().find(|spelling| spelling.name == host_tool && spelling.elsewhere != Elsewhere::Never);
    let name = known.map(|spelling| spelling.tool.to_owned()).or_else(|| portable_mcp_name(None, host_tool))?;
    (name != host_tool).then_some(name)
}

/// The portable tools that this name can be in Strands, which forwards calls, as it stands in the name of an MCP tool.
pub(crate) fn tools_spelt(name: &str) -> impl Iterator<Item = &'static str> {
    let is_it = move |spelling: &&Spelling| spelling.name.len() == name.len() && underscored(spelling.name) == name;
    let foreign = spellings().filter(|spelling| spelling.elsewhere != Elsewhere::Never);
    hosts::strands::PROFILE.spellings.iter().chain(foreign).filter(is_it).map(|spelling| spelling.tool)
}

fn portable_mcp_name(host: Option<&Profile>, name: &str) -> Option<String> {
    if name.starts_with("mcp__") {
        return Some(underscored(name));
    }
    (host?.split_mcp_name)(name)
}

fn spellings() -> impl Iterator<Item = &'static Spelling> {
    hosts::ALL.iter().flat_map(|host| host.spellings)
}

fn own_spelling(host: Option<&Profile>, name: &str, args: &Args) -> Option<&'static Spelling> {
    host?.spellings.iter().find(|spelling| spelling.name == name && (spelling.applies)(args))
}

/// Another host's tool of this name, for a call whose host has none or is not known.
fn foreign_spelling(host: Option<&Profile>, name: &str, args: &Args) -> Option<&'static Spelling> {
    let foreign_names = host.map_or(ForeignNames::Always, |host| host.foreign_names);
    spellings().filter(|spelling| spelling.name == name && (spelling.applies)(args)).find(|spelling| {
        let is_taken = match foreign_names {
            ForeignNames::Never => false,
            ForeignNames::IfRenamed => spelling.name != spelling.tool,
            ForeignNames::Always => true,
        };
        let is_offered = match spelling.elsewhere {
            Elsewhere::Never => false,
            Elsewhere::Always => true,
            Elsewhere::With(argument) => args.contains_key(argument),
        };
        is_taken && is_offered
    })
}

/// Without the host's word for it, nothing says which of two spellings the tool will read.
fn refuse_clashes(spelling: &Spelling, args: &Args) -> Result<(), ReshapeError> {
    let differ = |portable: &str, own: &str| args.get(portable).zip(args.get(own)).is_some_and(|(a, b)| a != b);
    match spelling.renames.iter().find(|(portable, own)| differ(portable, own)) {
        Some(&(portable, own)) => Err(ReshapeError::Clash { portable, own }),
        None => Ok(()),
    }
}

fn rebuild(spelling: &Spelling, args: &mut Args) -> Result<(), ReshapeError> {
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
        "search_files" => &["pattern", "path", "paths", "glob", "names_only"],
        "web_fetch" => &["url", "urls"],
        _ => &[],
    }
}
