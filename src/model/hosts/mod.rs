//! The registry of hosts: one [`Profile`] each, with its name, its tools and its abilities.
//!
//! The profile of a host with a hook lies in that host's folder, beside its spec. It is a module of
//! this stage all the same, since the compiler and the extractor read it, and may use no later one.

#[path = "../../hosts/claude_code/profile.rs"]
pub(crate) mod claude_code;
#[path = "../../hosts/codex/profile.rs"]
pub(crate) mod codex;
#[path = "../../hosts/copilot/profile.rs"]
pub(crate) mod copilot;
#[path = "../../hosts/cursor/profile.rs"]
pub(crate) mod cursor;
pub(crate) mod frameworks;
#[path = "../../hosts/gemini/profile.rs"]
pub(crate) mod gemini;
#[path = "../../hosts/hermes/profile.rs"]
pub(crate) mod hermes;
pub(crate) mod mcp;
#[path = "../../hosts/opencode/profile.rs"]
pub(crate) mod opencode;
#[path = "../../hosts/pi/profile.rs"]
pub(crate) mod pi;
pub(crate) mod profile;
#[path = "../../hosts/qwen/profile.rs"]
pub(crate) mod qwen;
pub(crate) mod strands;
#[cfg(test)]
mod tests;

pub(crate) use profile::Profile;
use profile::abilities::Abilities;

/// Where two hosts have a tool of one name, a call from neither is read as the earlier one's.
pub(crate) static ALL: &[&Profile] = &[
    &claude_code::PROFILE,
    &codex::PROFILE,
    &gemini::PROFILE,
    &hermes::PROFILE,
    &cursor::PROFILE,
    &copilot::PROFILE,
    &qwen::PROFILE,
    &opencode::PROFILE,
    &pi::PROFILE,
    &strands::PROFILE,
    &frameworks::langchain::PROFILE,
    &frameworks::openai_agents::PROFILE,
    &frameworks::pydantic_ai::PROFILE,
    &mcp::PROFILE,
];

pub(crate) fn named(name: &str) -> Option<&'static Profile> {
    ALL.iter().copied().find(|host| host.name == name)
}

/// Every value of the `host` field.
pub(crate) fn names() -> Vec<&'static str> {
    ALL.iter().map(|host| host.name).collect()
}

/// One for each value of `lint --host`.
pub(crate) fn abilities() -> impl Iterator<Item = &'static Abilities> {
    ALL.iter().flat_map(|host| host.abilities)
}
