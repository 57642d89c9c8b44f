//! `policyc status`.

use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;

use super::{Exit, Failure};
use crate::compiler::Origin;
use crate::compiler::diag::code;
use crate::hosts::AnyHost;
use crate::hosts::setup;
use crate::hosts::setup::status::State;
use crate::runtime::engine::{Engine, Options};
use crate::runtime::fleet;
use crate::runtime::labels;
use crate::runtime::layers::Layer;
use crate::text::printable;

/// How long before its last day a waiver is listed.
const NOTICE_DAYS: i64 = 30;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// List the layers of a hook that is given this policy
    #[arg(short, long, value_name = "FILE|PACK")]
    policy: Option<Origin>,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let project = setup::project_root(Path::new("."));
    let folder = project.to_string_lossy();
    let layers =
        Engine::new(Options { policy: args.policy, keeps_machine_layer: true, ..Options::default() }).layers(&folder);
    let mut out = io::stdout().lock();
    let mut is_sound = true;

    writeln!(out, "Layers in {}", printable(&folder))?;
    for layer in &layers {
        let (kind, origin) = (layer.kind.name(), layer.origin.to_string());
        match &layer.loaded {
            Ok(loaded) => {
                writeln!(out, "  {kind:9}{}  sha256:{}", printable(&origin), loaded.hash)?;
                for blank in
                    layer.compile().diagnostics.iter().filter(|it| it.code == code::BLANK_POLICY && !it.is_error())
                {
                    write_indented(&mut out, &format!("warning: {}", blank.message))?;
                }
            }
            Err(cause) => {
                is_sound = false;
                writeln!(out, "  {kind:9}{}  blocks every call", printable(&origin))?;
                write_indented(&mut out, &cause.to_string())?;
            }
        }
    }

    if Path::new(".policyc").is_dir() && std::path::absolute(".").is_ok_and(|here| here != project) {
        writeln!(
            out,
            "  The policy in ./.policyc is NOT in force, since the checkout has its own; `use` it from there"
        )?;
        is_sound = false;
    }
    match fleet::check() {
        None => {}
        Some(Ok(server)) => {
            writeln!(out, "\nFleet limits are shared on {}", printable(&server.address))?;
            is_sound &= server.problems.is_empty();
            server.problems.iter().chain(&server.notes).try_for_each(|finding| write_indented(&mut out, finding))?;
        }
        Some(Err(cause)) => {
            is_sound = false;
            writeln!(out, "\nFleet totals are unknown: {}", printable(&cause.to_string()))?;
        }
    }

    match labels::of_the_machine() {
        Ok(labels) if labels.is_empty() => {}
        Ok(labels) => {
            writeln!(out, "\nLabels")?;
            labels
                .iter()
                .try_for_each(|(name, value)| writeln!(out, "  {}", printable(&format!("{name} = {value:?}"))))?;
        }
        Err(cause) => {
            is_sound = false;
            writeln!(out, "\nLabels are unknown: {}", printable(&cause.to_string()))?;
        }
    }

    let now = Timestamp::now();
    let waivers: Vec<String> = layers.iter().flat_map(|layer| ending_waivers(layer, now)).collect();
    if !waivers.is_empty() {
        writeln!(out, "\nWaivers that end within {NOTICE_DAYS} days")?;
        waivers.iter().try_for_each(|waiver| writeln!(out, "  {}", printable(waiver)))?;
    }

    writeln!(out, "\nHosts")?;
    for host in AnyHost::all() {
        let status = host.status(&project);
        is_sound &= status.state != State::NotInForce;
        let state = match status.state {
            State::InForce => "in force",
            State::NotInForce => "NOT in force",
            State::NotInstalled => "not installed",
        };
        writeln!(out, "  {host:13}{state}")?;
        status.findings.iter().try_for_each(|finding| write_indented(&mut out, finding))?;
    }
    Ok(if is_sound { Exit::CLEAN } else { Exit::FINDINGS })
}

fn write_indented(out: &mut impl Write, text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| writeln!(out, "    {}", printable(line)))
}

fn ending_waivers(layer: &Layer, now: Timestamp) -> Vec<String> {
    let Ok(loaded) = &layer.loaded else { return Vec::new() };
    let today = loaded.policy.summary.zone.day(now);
    let mut waivers: Vec<_> = loaded.policy.summary.expiries.iter().collect();
    waivers.sort_by_key(|waiver| waiver.until);
    let lines = waivers.into_iter().filter_map(|waiver| {
        let last_day = waiver.until;
        let when = match last_day.days_since(today) {
            ..0 => "expired".to_owned(),
            0 => "ends today".to_owned(),
            1 => "ends tomorrow".to_owned(),
            days @ 2..=NOTICE_DAYS => format!("ends in {days} days"),
            _ => return None,
        };
        Some(format!("{:9}{}  {last_day}, {when}: {}", layer.kind.name(), waiver.rule, waiver.reason))
    });
    lines.collect()
}
