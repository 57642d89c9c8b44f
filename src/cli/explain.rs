//! `policyc explain`: a call's actions, each one's fields and verdict, and the rules that nearly matched.

mod actions;
mod past;
mod rule;
mod source;
mod trust;
mod with;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use jiff::Timestamp;

use self::rule::{Outcome, is_own, rules_of};
use super::common::{self, EngineArgs};
use super::page::Page;
use super::{Exit, Failure};
use crate::compiler::ir::{Verdict, show};
use crate::eval::explanation::Explanation;
use crate::eval::{Approval, Decision};
use crate::hosts::setup;
use crate::model::stream::Calls;
use crate::model::{Call, CallError};
use crate::runtime::engine::{Engine, LayerTrace};
use crate::runtime::layers::Layer;
use crate::text::quote::json_string;
use crate::text::shortened;
use crate::text::suggest::quoted;

const MAX_SOURCE_LINES: usize = 8;
const MAX_MESSAGE_CHARS: usize = 2000;

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub(super) struct Args {
    /// Shell text. It is never run
    #[arg(group = "what")]
    command: Option<String>,
    /// The rest of a command that was given without quotes, which is only taken in order to say so.
    #[arg(hide = true, trailing_var_arg = true)]
    stray: Vec<String>,
    /// A file of calls in the format of `policyc eval`, or `-` for standard input
    #[arg(long, value_name = "FILE", group = "what", conflicts_with_all = ["command", "id"])]
    call: Option<PathBuf>,
    /// A past decision by its id, and the log files or folders to search [default: the state folder]
    #[arg(long, group = "what", conflicts_with_all = ["env", "cwd", "with"])]
    #[arg(num_args = 1.., value_names = ["ID", "LOG"], action = clap::ArgAction::Set)]
    id: Vec<String>,
    #[command(flatten)]
    view: View,
    #[arg(long, value_name = "NAME=VALUE", help = with::help())]
    with: Vec<String>,
    /// Set a variable of the runtime; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// The folder in which the call runs
    #[arg(long, value_name = "DIR")]
    cwd: Option<String>,
    #[command(flatten)]
    engine: EngineArgs,
}

// A doc comment would replace the subcommand's help text.
#[derive(Debug, clap::Args)]
struct View {
    /// Show why this one rule did or did not match: its name, or FILE:LINE
    #[arg(long, value_name = "NAME")]
    rule: Option<String>,
    /// Leave out no action and no near miss
    #[arg(long)]
    all: bool,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    if let Some(word) = args.stray.first().filter(|_| args.id.is_empty()) {
        let help = "put the whole command in quotes, as in `policyc explain 'git push -f'`";
        return Err(Failure::misuse(format!("unexpected argument {}; {help}", quoted(word))));
    }
    let mut page = Page::stdout();
    if let [id, logs @ ..] = args.id.as_slice() {
        // Logs that stand apart from the id have been taken for a command.
        let logs: Vec<_> = logs.iter().chain(&args.command).chain(&args.stray).map(PathBuf::from).collect();
        past::show(&mut page, id, &logs, &args.engine, &args.view)?;
        page.raw().flush()?;
        return Ok(Exit::CLEAN);
    }
    let calls = match &args.call {
        Some(file) => calls_in(file)?,
        None => vec![Ok(Call::terminal(args.command.clone().unwrap_or_default()))],
    };
    let mut engine = Engine::new(args.engine.options(false));
    let mut exit = Exit::CLEAN;
    for (index, call) in calls.into_iter().enumerate() {
        if index > 0 {
            page.blank()?;
        }
        let call = match call {
            Ok(call) => with_flags(call, &args, &mut engine)?.finished().map(|call| call.into_owned()),
            error => error,
        };
        let decision = match call {
            Ok(call) => explain(&mut page, &mut engine, &call, &args.view)?,
            Err(error) => headline(&mut page, Decision::failure(error))?,
        };
        if decision.error.is_some() {
            exit = Exit::FINDINGS;
        }
    }
    page.raw().flush()?;
    Ok(exit)
}

fn calls_in(file: &Path) -> Result<Vec<Result<Call, CallError>>, Failure> {
    let unreadable =
        |cause: &dyn std::fmt::Display| Failure::misuse(format!("cannot read {}: {cause}", file.display()));
    let calls = if file == Path::new("-") {
        Calls::read(io::stdin().lock())
    } else {
        Calls::read(std::fs::File::open(file).map_err(|error| unreadable(&error))?)
    };
    let calls: Vec<_> = calls.map_err(|error| unreadable(&error))?.map(|(_, call)| call).collect();
    if calls.is_empty() { Err(unreadable(&"it holds no call")) } else { Ok(calls) }
}

fn with_flags(mut call: Call, args: &Args, engine: &mut Engine) -> Result<Call, Failure> {
    let has_own_env = call.env.is_some();
    call.cwd = args.cwd.clone().or(call.cwd);
    // As for a session that starts there.
    let folder = Path::new(call.cwd.as_deref().unwrap_or("."));
    call.project = call.project.or_else(|| setup::project_root(folder).to_str().map(str::to_owned));
    call = with::applied(&args.with, args.env.iter().fold(call, |call, (name, value)| call.env(name, value)))?;
    if let Some(env) = call.env.as_mut().filter(|_| !has_own_env) {
        let own = std::env::vars_os().map(|(name, value)| (name.display().to_string(), value.display().to_string()));
        *env = own.filter(|(name, _)| env.iter().all(|(given, _)| given != name)).chain(env.clone()).collect();
    }
    if let Some(moment) = &mut call.moment {
        let layers = engine.layers(call.project.as_deref().unwrap_or("."));
        let mut zones = layers.iter().flat_map(|layer| &layer.loaded).map(|it| &it.policy.summary.zone);
        moment.zone = zones.rfind(|zone| zone.name().is_some()).cloned().unwrap_or_default();
        call.time = Some(moment.instant(call.time.unwrap_or_else(Timestamp::now)));
    }
    Ok(call)
}

fn explain(page: &mut Page<impl Write>, engine: &mut Engine, call: &Call, view: &View) -> Result<Decision, Failure> {
    let layers = engine.layers(call.project.as_deref().unwrap_or("."));
    let name = view.rule.as_ref().filter(|_| layers.iter().all(|layer| layer.loaded.is_ok()));
    let chosen = name.map(|name| rule::find(name, &layers)).transpose()?;
    let chosen_in = |layer: &Layer| chosen.iter().flatten().find(|it| it.layer.kind == layer.kind);
    let traces = engine.trace_with(call, |layer, evaluator| {
        evaluator.explain(chosen.as_ref().map(|_| chosen_in(layer).map_or(&[][..], |it| &it.ids)))
    });
    let decision = headline(page, engine.preview(call))?;
    let Ok(mut traces) = traces else {
        for layer in layers.iter().filter(|layer| layer.loaded.is_err()) {
            write!(page.raw(), "\n{}", layer.compile().render(common::wants_colour(&io::stdout())))?;
        }
        return Ok(decision);
    };
    if decision.verdict == Verdict::Allow && !decision.trusted() && call.outcome.is_none() {
        trust::why_not(&traces).iter().try_for_each(|why| fact(page, "not trusted: ", why))?;
    }
    traces.sort_by_key(|trace| !rules_of(&trace.layer).any(|(_, rule)| is_own(rule)));
    if chosen.is_none() {
        every_action(page, &traces, &decision, view.all)?;
    }
    for LayerTrace { layer, actions } in &traces {
        let outcome = Outcome { decision: &decision, is_decided_here: is_decided_in(layer, &decision), actions };
        chosen_in(layer).iter().try_for_each(|chosen| chosen.show(page, &outcome, view.all))?;
    }
    Ok(decision)
}

fn is_decided_in(layer: &Layer, decision: &Decision) -> bool {
    decision.layer.is_none_or(|name| name == layer.kind.name())
}

fn headline(page: &mut Page<impl Write>, decision: Decision) -> io::Result<Decision> {
    let verdict = match (&decision.error, &decision.rule) {
        (Some(error), _) => format!("{}: {error}", decision.verdict),
        (None, Some(rule)) if decision.approval == Some(Approval::Off) => {
            format!("allow, since approvals are off; {rule} would ask")
        }
        (None, Some(rule)) => format!("{} by {rule}", decision.treatment()),
        (None, None) => format!("{} by default", decision.verdict),
    };
    page.line("", &verdict)?;
    let mut line = |label: &str, text: &str| fact(page, label, text);
    decision.message.iter().try_for_each(|message| line("", message))?;
    decision.unsure.iter().try_for_each(|why| line("unsure: ", why))?;
    decision.metadata.iter().try_for_each(|(key, text)| line("", &format!("{key} = {}", json_string(text))))?;
    decision.contact.iter().try_for_each(|contact| line("contact: ", contact))?;
    decision.response.iter().try_for_each(|response| line("response: ", &response.to_string()))?;
    decision.rewritten_result().iter().try_for_each(|result| line("result: ", &result.to_string()))?;
    decision.warnings.iter().try_for_each(|it| line("warning: ", &format!("{} ({})", it.message, it.rule)))?;
    decision.shadow.iter().try_for_each(|it| line("shadow: ", &format!("{} by {}", it.decision, it.rule)))?;
    decision.waived.iter().try_for_each(|rule| line("waived: ", rule))?;
    Ok(decision)
}

fn fact(page: &mut Page<impl Write>, label: &str, text: &str) -> io::Result<()> {
    page.line("  ", &format!("{label}{}", shortened(text, MAX_MESSAGE_CHARS)))
}

fn every_action(
    page: &mut Page<impl Write>,
    traces: &[LayerTrace<Explanation>],
    decision: &Decision,
    in_full: bool,
) -> io::Result<()> {
    for LayerTrace { layer, actions } in traces.iter().filter(|it| is_decided_in(&it.layer, decision)) {
        let mut deciding = actions.iter().filter_map(|it| layer.loaded.as_ref().ok()?.policy.rule(it.trace.rule?));
        if let Some(rule) = deciding.find(|rule| decision.rule.as_ref() == Some(&rule.name)) {
            source::show(page, &layer.compile().sources, rule, if in_full { usize::MAX } else { MAX_SOURCE_LINES })?;
        }
    }
    let mut described = HashSet::default();
    for LayerTrace { layer, actions } in traces {
        let Ok(loaded) = &layer.loaded else { continue };
        let place = format!(" in the {} layer, {}", layer.kind.name(), layer.origin);
        page.blank()?;
        let is_no_news = |it: &Explanation| {
            let trace = &it.trace;
            trace.verdict == Verdict::Allow && !actions::meets_a_rule(trace) && described.contains(&*trace.action)
        };
        if !in_full && actions.iter().all(is_no_news) && !rules_of(layer).any(|(_, rule)| is_own(rule)) {
            page.line("", &format!("no rule matches{place}"))?;
            continue;
        }
        page.line("", &format!("actions{}:", if traces.len() > 1 { &place } else { "" }))?;
        actions::List { page, policy: &loaded.policy, in_full, described: &described }.show(actions)?;
        described.extend(actions.iter().map(|it| it.trace.action.as_str()));
        if !in_full {
            distant_rules(page, layer, actions)?;
        }
    }
    Ok(())
}

/// Names the author's rules if the list of actions has named none.
fn distant_rules(page: &mut Page<impl Write>, layer: &Layer, actions: &[Explanation]) -> io::Result<()> {
    let Ok(loaded) = &layer.loaded else { return Ok(()) };
    let mut traces = actions.iter().flat_map(|it| &it.trace.rules);
    let is_named =
        traces.any(|it| loaded.policy.rule(it.rule).is_some_and(|rule| is_own(rule) && actions::is_related(rule, it)));
    let own: Vec<_> = rules_of(layer).filter(|(_, rule)| is_own(rule)).map(|(_, rule)| &rule.name).collect();
    if is_named || own.is_empty() {
        return Ok(());
    }
    page.line(
        "  ",
        &format!("none of your rules comes near: {}; --rule NAME says why", show::list(&own).trim_matches(['[', ']'])),
    )
}
