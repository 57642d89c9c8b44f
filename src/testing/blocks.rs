//! Runs one `test` block.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Coverage, verdict_by};
use crate::call::{Call, Outcome, json, portable};
use crate::diag::Span;
use crate::engine::{Asker, Engine, SEALED_TIME, Sealed};
use crate::eval::why::ActionTrace;
use crate::eval::{Decision, Machine, Meeting};
use crate::ir::{self, Expect, TestBlock, TestStep, Verdict, date};

const MAX_REASONS: usize = 8;

/// A step that did not go as its test says.
#[derive(Debug)]
pub(crate) struct Mismatch {
    pub span: Span,
    pub expected: String,
    pub got: String,
    /// One line each.
    pub why: Vec<String>,
}

/// A decision, and how each action fared on the way to it.
pub(super) struct Traced {
    pub decision: Decision,
    pub actions: Vec<ActionTrace>,
}

impl Traced {
    pub fn decide(engine: &mut Engine, call: &Call, coverage: &mut Coverage) -> Self {
        // A call that cannot be traced cannot be decided either, and the decision says why.
        let actions: Vec<_> = engine.trace(call).into_iter().flatten().flat_map(|layer| layer.actions).collect();
        coverage.record(&actions);
        Self { decision: engine.decide(call, Asker::Host), actions }
    }
}

/// Runs the steps in one fresh session. A step that fails does not stop the later ones.
pub(crate) fn run_block(policy: &ir::Policy, block: &TestBlock, seed: u64, coverage: &mut Coverage) -> Vec<Mismatch> {
    let mut engine = Engine::sealed(policy).seeded(seed);
    let mut clock = SEALED_TIME;
    let mut mismatches = Vec::new();
    for (index, step) in block.steps.iter().enumerate() {
        match step {
            TestStep::Wait { seconds } => {
                clock = clock.checked_add(SignedDuration::from_secs(seconds.cast_signed())).unwrap_or(Timestamp::MAX);
            }
            TestStep::Call { call, returns, expect, span } => {
                let traced = match completed(call, index, clock) {
                    Ok(call) => run_step(&mut engine, call, returns.as_ref(), coverage),
                    Err(cause) => Traced { decision: Decision::failure(cause), actions: Vec::new() },
                };
                mismatches.extend(compare(policy, &traced, returns.as_ref(), expect, *span));
            }
        }
    }
    mismatches
}

/// A step's call with all that the step leaves unsaid.
fn completed(call: &Call, index: usize, clock: Timestamp) -> Result<Call, String> {
    let mut call = call.clone().id(format!("step-{index}")).session("test");
    // `with date` moves one call to that day, at the clock's time of day.
    let days = call.time.map_or(0, |day| i64::from(date::of(day) - date::of(clock)));
    call.time = Some(clock.checked_add(SignedDuration::from_hours(24 * days)).unwrap_or(Timestamp::MAX));
    if let Some(env) = call.env.as_mut().filter(|env| env.iter().all(|(name, _)| name != "HOME")) {
        env.push(("HOME".to_owned(), Sealed.home()));
    }
    if let Some(cwd) = call.cwd.as_mut().filter(|cwd| *cwd == "~" || cwd.starts_with("~/")) {
        cwd.replace_range(..1, &Sealed.home());
    }
    portable::make_portable(&mut call)?;
    Ok(call)
}

/// A call that needs approval is taken to get it, so its result meets the `after` rules.
fn run_step(engine: &mut Engine, mut call: Call, returns: Option<&Value>, coverage: &mut Coverage) -> Traced {
    let before = Traced::decide(engine, &call, coverage);
    let Some(result) = returns.filter(|_| before.decision.verdict <= Verdict::Approve) else { return before };
    call.outcome = Some(Outcome::new(result.clone(), None));
    let mut after = Traced::decide(engine, &call, coverage);
    if after.decision.verdict != Verdict::Block {
        after.decision = Decision { result: after.decision.result, ..before.decision };
        after.actions.splice(..0, before.actions);
    }
    after
}

fn compare(
    policy: &ir::Policy,
    traced: &Traced,
    returns: Option<&Value>,
    expect: &Expect,
    span: Span,
) -> Option<Mismatch> {
    let decision = &traced.decision;
    let (expected, got, why) = match expect {
        Expect::Verdict { verdict, by } => {
            let deciding = decision.rule.as_deref().or(decision.error.is_none().then_some("default"));
            if decision.verdict == *verdict && by.as_deref().is_none_or(|by| deciding == Some(by)) {
                return None;
            }
            let expected = by.as_ref().map_or_else(|| verdict.to_string(), |by| format!("{verdict} by {by}"));
            let is_wanted = |rule: &ir::Rule| match by {
                Some(by) => rule.name == *by,
                None => rule.effect.verdict() == Some(*verdict),
            };
            (expected, verdict_by(decision), reasons(policy, traced, by.is_some(), is_wanted))
        }
        Expect::Result(expected) => {
            let delivered = decision.rewritten_result().or(returns).filter(|_| decision.verdict <= Verdict::Approve);
            let result = decision.response.as_ref().or(delivered);
            if result.is_some_and(|result| is_same(result, expected)) {
                return None;
            }
            let why = match result {
                None if decision.verdict <= Verdict::Approve => vec!["the step has no `returns`".to_owned()],
                _ => reasons(policy, traced, true, |rule| rule.phase == ir::Phase::After && result.is_some()),
            };
            let got =
                result.map_or_else(|| format!("{}, and no result", verdict_by(decision)), |it| format!("result {it}"));
            (format!("result {expected}"), got, why)
        }
    };
    Some(Mismatch { span, expected, got, why })
}

/// Two texts that hold the same JSON are the same result, however they are spaced.
fn is_same(result: &Value, expected: &Value) -> bool {
    let inside = |value: &Value| value.as_str().and_then(json::embedded);
    result == expected || inside(result).is_some_and(|result| Some(result) == inside(expected))
}

/// What decided the call, and what kept the wanted rules from deciding it.
fn reasons(policy: &ir::Policy, traced: &Traced, is_named: bool, is_wanted: impl Fn(&ir::Rule) -> bool) -> Vec<String> {
    let decision = &traced.decision;
    let mut why = Vec::new();
    match (&decision.error, &decision.action, &decision.rule) {
        (Some(error), ..) => return vec![error.clone()],
        (_, Some(action), Some(rule)) => why.push(format!("{action}, which meets {rule}")),
        (_, Some(action), None) => why.push(format!("{action}, and the default decides that")),
        (_, None, Some(rule)) => why.push(format!("{rule} allows the call, and nothing stricter matches")),
        (_, None, None) if decision.result.is_some() => {
            why.push("the call runs, and its result is not withheld".to_owned())
        }
        (_, None, None) => why.push("no rule decides the call, so the default allows it".to_owned()),
    }
    why.extend(decision.unsure.clone());
    why.extend(decision.message.as_ref().map(|message| format!("the message is: {message}")));
    let mut misses = Vec::new();
    for (action, trace) in traced.actions.iter().flat_map(|action| action.rules.iter().map(move |it| (action, it))) {
        let Some(rule) = policy.rules.get(trace.rule as usize).filter(|rule| is_wanted(rule)) else { continue };
        let (rank, line) = match trace.meeting {
            Meeting::Matched(_) if decision.rule.as_ref() == Some(&rule.name) => continue,
            Meeting::Matched(_) if rule.is_shadow => (0, "matches, but is a shadow rule".to_owned()),
            Meeting::Matched(_) if rule.effect.verdict().is_none() => (0, "matches".to_owned()),
            Meeting::Matched(_) if trace.why.is_empty() => (0, "matches too, but does not decide the call".to_owned()),
            Meeting::Matched(_) => (0, format!("does not decide: {}", trace.why)),
            _ if trace.is_near_miss => (1, format!("misses: {}", trace.why)),
            _ if is_named || (rule.span.source == 0 && !rule.only_raises) => (2, format!("misses: {}", trace.why)),
            _ => continue,
        };
        misses.push((rank, format!("for {}, {} {line}", action.action, rule.name)));
    }
    // Distant misses only help when there is no near one.
    let has_near = misses.iter().any(|(rank, _)| *rank < 2);
    misses.sort_by_key(|(rank, _)| *rank);
    why.extend(misses.into_iter().filter(|(rank, _)| *rank < 2 || !has_near).map(|(_, line)| line).take(MAX_REASONS));
    why
}
