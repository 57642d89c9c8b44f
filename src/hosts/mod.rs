//! The agents that run policyc as a command for each tool call.
//!
//! Each has a folder with its one [`Spec`](setup::Spec), and a place in [`Host::ALL`]. [`hook`] and
//! [`setup`] work from the spec and know no host by name. The folder's `profile.rs`, with the host's
//! tools and abilities, is listed in [`model::hosts`](crate::model::hosts).

mod claude_code;
mod codex;
mod gemini;
mod hermes;
mod hook;
pub(crate) mod setup;
#[cfg(test)]
mod tests;

use clap::builder::PossibleValue;

pub(crate) use hook::reply::{self, Reply, refuse_any};
pub(crate) use hook::{DEADLINE_SECONDS, HookError, PayloadError};
pub(crate) use setup::Host;

impl Host {
    pub const ALL: [Self; 4] = [Self(&claude_code::SPEC), Self(&codex::SPEC), Self(&gemini::SPEC), Self(&hermes::SPEC)];
}

impl clap::ValueEnum for Host {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}
