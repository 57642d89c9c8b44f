//! `policyc explain --id`: a decision from the audit log.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::{View, explain, fact};
use crate::cli::Failure;
use crate::cli::common::EngineArgs;
use crate::cli::page::Page;
use crate::compiler::ir::Verdict;
use crate::runtime::audit::{Kind, Logs, Merged, Outcomes, Reader, Record};
use crate::runtime::engine::{Engine, Options};
use crate::runtime::layers::{Layer, Layers};
use crate::runtime::{StateFolder, history};
use crate::text::quote::json_string;
use crate::text::suggest::counted;

/// What the log says of a decision, and then how the policies of today meet the call.
pub(super) fn show(
    page: &mut Page<impl Write>,
    id: &str,
    logs: &[PathBuf],
    flags: &EngineArgs,
    view: &View,
) -> Result<(), Failure> {
    let logs = Logs::new(logs, StateFolder::new(flags.state.as_deref()))?;
    let record = logs.find(id).map_err(Failure::failed)?;
    let by = record.rule.as_deref().map_or_else(String::new, |rule| format!(" by {rule}"));
    page.line("", &format!("at {}: {}{by}", record.time, record.treatment()))?;
    let mut line = |label: &str, text: &str| fact(page, label, text);
    line("call: ", &record.subject())?;
    let facts =
        [("", &record.error), ("", &record.message), ("action: ", &record.action), ("unsure: ", &record.unsure)];
    for (label, text) in
        facts.into_iter().chain([("host: ", &record.host), ("session: ", &record.session), ("grant: ", &record.grant)])
    {
        text.iter().try_for_each(|text| line(label, text))?;
    }
    let (user, serial) = (record.user().map(str::to_owned), record.serial.map(|serial| serial.to_string()));
    for (label, text) in [
        ("user: ", &user),
        ("machine: ", &record.machine),
        ("policyc: ", &record.policyc_version),
        ("serial: ", &serial),
    ] {
        text.iter().try_for_each(|text| line(label, text))?;
    }
    if record.ruled() == Verdict::Approve {
        let outcomes = Outcomes::of(&logs, |other| other.machine == record.machine && other.user == record.user)?;
        outcomes.unwrap_or_default().about(&record).iter().try_for_each(|asked| line("ran: ", asked.ran.as_str()))?;
    }
    record.metadata.iter().try_for_each(|(key, text)| line("", &format!("{key} = {}", json_string(text))))?;
    record.shadow.iter().try_for_each(|it| line("shadow: ", &format!("{} by {}", it.decision, it.rule)))?;
    record.waived.iter().try_for_each(|rule| line("waived: ", rule))?;
    for policy in &record.policies {
        line("layer: ", &format!("{} {}", policy.layer, policy.hash.as_deref().unwrap_or("did not load")))?;
    }
    for file in record.call.iter().flat_map(|call| call.disk.files.iter().flatten()) {
        line("file: ", &format!("{} {}", file.path, file.sha256.as_deref().unwrap_or("could not be read")))?;
    }
    let Some(snapshot) = record.call.clone().filter(|_| record.kind() == Kind::Call) else { return Ok(()) };

    let (call, is_whole) =
        (snapshot.call(), snapshot.omitted.is_empty() && !snapshot.masked && !snapshot.disk.has_inner_gaps);
    let has_lost_a_file = snapshot.has_lost_a_file();
    let options = Options { state: None, seed: record.run.seed, ..flags.options(false) };
    let mut engine = Engine::with(Layers::new(flags.policy.clone(), true), Box::new(snapshot), options);
    let layers = engine.layers(call.project.as_deref().unwrap_or("/"));
    let loaded = || layers.iter().filter_map(|layer| layer.loaded.as_ref().ok());
    let is_logged = |hash: &str| record.policies.iter().flat_map(|it| &it.hash).any(|logged| hash.starts_with(logged));
    let is_same =
        layers.len() == record.policies.len() && loaded().filter(|it| is_logged(&it.hash)).count() == layers.len();
    page.blank()?;
    page.line(
        "",
        if is_same { "under the same policy:" } else { "under today's policy, which is another (name one with -p):" },
    )?;
    if !is_whole {
        page.line("", "(the log masks or leaves out a part of the call)")?;
    }
    if has_lost_a_file {
        page.line("", "(a file of its code has changed or is not here, and so is unseen)")?;
    }
    if layers.iter().any(|layer| history::is_used_by(layer)) {
        let earlier = recall(&mut engine, &layers, &logs, &record)?;
        if record.run.fleet_server {
            page.line("", "(a fleet's totals came from a server, and now rest on this log alone)")?;
        }
        page.line("", &format!("(after the {} that the log holds of its session)", counted(earlier, "earlier call")))?;
    }
    explain(page, &mut engine, &call, view)?;
    Ok(())
}

/// Gives the engine the history that a record had, and returns how many calls were its session's.
fn recall(engine: &mut Engine, layers: &[Arc<Layer>], logs: &Logs, until: &Record) -> Result<usize, Failure> {
    let mut queries = layers.iter().flat_map(|layer| &layer.loaded).flat_map(|it| &it.policy.summary.queries);
    let spans_sessions = queries.any(|query| query.across_fleet);
    // Each account kept a history of its own. Release 0.1.0 did not say whose a record is.
    let may_be_same = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
    let counts = |record: &Record| {
        let is_same_account = may_be_same(&record.machine, &until.machine) && may_be_same(&record.user, &until.user);
        (is_same_account || !logs.are_collected()) && (spans_sessions || record.session == until.session)
    };
    let mut chains = Vec::new();
    for chain in logs.chains()? {
        let mut reader = Reader::new(chain.clone());
        while let Some(line) = reader.next_line(false)? {
            if line.record().is_ok_and(|record| counts(&record)) {
                chains.push(chain);
                break;
            }
        }
    }
    let (mut log, mut calls) = (Merged::new(chains), 0);
    while let Some(record) = log.next_record()? {
        let Ok(record) = record else { continue };
        if record.id == until.id {
            break;
        }
        let is_own = record.session == until.session;
        if record.call.is_some() && counts(&record) {
            engine.recall(layers, &record).map_err(Failure::failed)?;
            calls += usize::from(is_own && record.result.is_none());
        }
    }
    Ok(calls)
}
