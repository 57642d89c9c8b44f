//! `policyc uninstall`.

use super::install::{self, Target};
use super::{Exit, Failure};
use crate::hosts::setup;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
}

pub(super) fn run(Args { target }: Args) -> Result<Exit, Failure> {
    let mut settings = target.read()?;
    let mut notes = setup::uninstall(target.host, &mut settings).map_err(Target::refusal)?;
    target.finish(&settings, settings.text != settings.original, "has no hook to remove")?;
    if let Some(plugin) = target.host.enabled_plugin(&settings) {
        notes.push(format!("The plugin is still enabled; `{}` switches it off.", plugin.disable_command));
    }
    install::say(&notes)
}
