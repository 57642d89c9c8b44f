//! `policyc uninstall`.

use super::install::{self, Target};
use super::{Exit, Failure};
use crate::hosts::{Host, setup};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
}

pub(super) fn run(Args { target }: Args) -> Result<Exit, Failure> {
    let mut settings = target.read()?;
    let mut notes = setup::uninstall(target.host, &mut settings).map_err(Target::refusal)?;
    target.finish(&settings, settings.text != settings.original, "has no hook to remove")?;
    if target.host == Host::Hermes && setup::has_hermes_plugin(&settings) {
        notes.push("The plugin is still enabled; `hermes plugins disable policyc` switches it off.".into());
    }
    install::say(&notes)
}
