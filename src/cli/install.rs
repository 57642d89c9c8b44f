//! `policyc install`, and what it shares with `uninstall`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::common::{self, Approvals, EngineArgs};
use super::{Exit, Failure, install_plugin};
use crate::compiler::Origin;
use crate::hosts::setup::{self, HookCommand, Scope, Settings};
use crate::hosts::{AnyHost, Host};
use crate::text::printable;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    #[command(flatten, next_help_heading = "Passed on to the hook")]
    engine: EngineArgs,
}

// The settings file to edit. A doc comment would replace the subcommand's help text.
#[derive(Debug, clap::Args)]
pub(super) struct Target {
    /// The host whose settings to edit
    pub host: AnyHost,
    /// Edit the user's settings (the default)
    #[arg(long, conflicts_with = "project")]
    user: bool,
    /// Edit the settings of the project around this folder
    #[arg(long)]
    project: bool,
    /// Show the change and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let Args { target, engine } = args;
    let host = match target.host {
        AnyHost::WithSettings(host) => host,
        AnyHost::WithPlugin(spec) => return install_plugin::install(spec, &target, &hook_command(&[], &engine)?),
    };
    let command = hook_command(host.flags, &engine)?;
    let mut settings = target.read(host)?;
    if let Some(plugin) = host.enabled_plugin(&settings)
        && !command.flags.is_empty()
    {
        return Err(Failure::misuse(format!(
            "the policyc plugin is enabled and takes the place of a hook, so `{}` would be ignored; set it under \
             `{}` in {}",
            command.flags.join(" "),
            plugin.options_key,
            settings.path.display()
        )));
    }
    let mut notes = setup::install(host, &mut settings, &command).map_err(Target::refusal)?;
    let is_changed = settings.text != settings.original || settings.foreign_encoding.is_some();
    target.finish(&settings, is_changed, "is up to date")?;
    if !target.dry_run {
        notes.extend(setup::status::warnings(host, &setup::project_root(Path::new(".")), &settings.path));
    }
    if is_changed && setup::is_installed(host, &settings) {
        notes.push(format!("Next: {} Then check with `policyc status`.", (host.trust_step)(target.scope())));
    }
    say(&notes)
}

fn hook_command(hosts_flags: &[&str], engine: &EngineArgs) -> Result<HookCommand, Failure> {
    let absolute = |path: &Path| {
        let path = std::path::absolute(path)?.into_os_string().into_string();
        path.map_err(|path| {
            Failure::misuse(format!("settings cannot hold the path {}: it is not UTF-8", path.display()))
        })
    };
    let mut flags: Vec<String> = hosts_flags.iter().map(|&flag| flag.to_owned()).collect();
    if let Some(policy) = &engine.policy {
        // A hook whose policy does not load would block every call.
        common::compiled(&crate::runtime::layers::Request::enforced(policy))?;
        let name = if let Origin::File(path) = policy { absolute(path)? } else { policy.to_string() };
        flags.extend(["--policy".into(), name]);
    }
    if engine.approvals == Approvals::Off {
        flags.extend(["--approvals".into(), "off".into()]);
    }
    if engine.shadow {
        flags.push("--shadow".into());
    }
    if engine.seed != 0 {
        flags.extend(["--seed".into(), engine.seed.to_string()]);
    }
    if let Some(state) = &engine.state {
        flags.extend(["--state".into(), absolute(state)?]);
    }
    Ok(HookCommand { program: absolute(&std::env::current_exe()?)?, flags })
}

impl Target {
    pub fn scope(&self) -> Scope {
        if self.project { Scope::Project } else { Scope::User }
    }

    fn file(&self, host: Host) -> Result<PathBuf, Failure> {
        let paths = host.files.paths(self.scope(), &setup::project_root(Path::new(".")));
        paths
            .into_iter()
            .next()
            .ok_or_else(|| Failure::misuse(format!("{} has no settings for a project; use --user", self.host)))
    }

    pub fn read(&self, host: Host) -> Result<Settings, Failure> {
        Settings::read(host.files.dialect, &self.file(host)?).map_err(Self::refusal)
    }

    pub fn refusal(cause: setup::SettingsError) -> Failure {
        Failure::failed(format!("{cause}\nNothing was changed. Repair the file and run this again."))
    }

    /// Saves the edited settings, or shows how they differ.
    pub fn finish(&self, settings: &Settings, is_changed: bool, if_unchanged: &str) -> Result<(), Failure> {
        let path = settings.path.display().to_string();
        let mut out = io::stdout().lock();
        if !is_changed {
            return Ok(writeln!(out, "{} {if_unchanged}.", printable(&path))?);
        }
        let recoded = settings.foreign_encoding.map(|old| format!(", as plain UTF-8: {} cannot read {old}", self.host));
        let recoded = recoded.unwrap_or_default();
        if self.dry_run {
            writeln!(out, "Would write {}{recoded}:", printable(&path))?;
            let diff = similar::TextDiff::from_lines(&settings.original, &settings.text);
            // No lines of context, since settings can hold keys.
            for line in diff.unified_diff().context_radius(0).missing_newline_hint(false).to_string().lines() {
                writeln!(out, "{}", printable(&line.replace('\t', "    ")))?;
            }
            return Ok(());
        }
        let mode = if self.project { 0o644 } else { 0o600 };
        settings.save(mode).map_err(|error| Failure::failed(format!("cannot write {path}: {error}")))?;
        Ok(writeln!(out, "Wrote {}{recoded}.", printable(&path))?)
    }
}

pub(super) fn say(notes: &[String]) -> Result<Exit, Failure> {
    let mut out = io::stdout().lock();
    notes.iter().try_for_each(|note| writeln!(out, "{}", printable(note)))?;
    Ok(Exit::CLEAN)
}
