//! The registry of hosts: one [`Profile`] each, with its name, its tools and its abilities.

pub(crate) mod claude_code;
pub(crate) mod codex;
pub(crate) mod gemini;
pub(crate) mod hermes;
pub(crate) mod mcp;
pub(crate) mod profile;
pub(crate) mod strands;
#[cfg(test)]
mod tests;

pub(crate) use profile::Profile;
use profile::abilities::Abilities;

/// Where two hosts have a tool of one name, a call from neither is read as the earlier one's.
pub(crate) static ALL: &[&Profile] =
    &[&claude_code::PROFILE, &codex::PROFILE, &gemini::PROFILE, &hermes::PROFILE, &strands::PROFILE, &mcp::PROFILE];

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
