//! The decisions for a file of calls, as text that reads well in a diff.

use serde_json::Value;

use super::blocks::Traced;
use super::{Coverage, verdict_by};
use crate::call::stream::Calls;
use crate::call::{Call, CallError};
use crate::diag::text::printable;
use crate::engine::{Asker, Engine};
use crate::eval::Decision;
use crate::ir;

const HEADER: &str = "# policyc snapshot, version ";
const VERSION: &str = "1";

/// The text of a snapshot, and the calls in it that could not be read.
pub(crate) struct Snapshot {
    pub text: String,
    pub calls: usize,
    /// Each with its line. They are recorded as blocked, as `eval` would answer them.
    pub unreadable: Vec<(usize, CallError)>,
}

/// Decides the calls in order, with one history.
pub(crate) fn take(policy: &ir::Policy, calls: Calls, mut coverage: Option<&mut Coverage>) -> Snapshot {
    let mut engine = Engine::sealed(policy);
    let mut snapshot = Snapshot { text: format!("{HEADER}{VERSION}\n"), calls: 0, unreadable: Vec::new() };
    for (line, call) in calls {
        let (heading, decision) = match (call, coverage.as_deref_mut()) {
            (Ok(call), Some(coverage)) => (heading(&call), Traced::decide(&mut engine, &call, coverage).decision),
            (Ok(call), None) => (heading(&call), engine.decide(&call, Asker::Host)),
            (Err(error), _) => {
                snapshot.unreadable.push((line, error.clone()));
                ("(no call)".to_owned(), Decision::failure(error))
            }
        };
        snapshot.calls += 1;
        snapshot.text.extend(["\n", &printable(&heading), "\n"]);
        details(&decision).iter().for_each(|line| snapshot.text.extend(["  ", &printable(line), "\n"]));
    }
    snapshot
}

/// Whether a text claims to be one of our snapshots.
pub(crate) fn is_snapshot(text: &str) -> bool {
    text.starts_with(HEADER)
}

/// The version of a stored snapshot, if this program does not write that one.
pub(crate) fn other_version(stored: &str) -> Option<&str> {
    stored.lines().next()?.strip_prefix(HEADER).map(str::trim).filter(|&version| version != VERSION)
}

/// A unified diff, or `None` if the two differ at most in their line ends.
pub(crate) fn difference(stored: &str, fresh: &str) -> Option<String> {
    let tidy = |text: &str| -> String { text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect() };
    let (stored, fresh) = (tidy(stored), tidy(fresh));
    (stored != fresh).then(|| crate::diag::diff::unified(&stored, &fresh))
}

fn heading(call: &Call) -> String {
    let mut rest = call.to_wire();
    rest.retain(|name, value| {
        !matches!(name.as_str(), "tool" | "args") && (name != "host_tool" || *value != *call.tool)
    });
    let is_plain = call.tool == "terminal" && call.args.as_object().is_some_and(|args| args.len() == 1);
    let mut heading = format!("{} {}", call.tool, call.args.get("command").filter(|_| is_plain).unwrap_or(&call.args));
    if !rest.is_empty() {
        heading += &format!(" with {}", Value::Object(rest));
    }
    if let Some(outcome) = &call.outcome {
        heading += &format!(" returns {}", outcome.result);
    }
    heading
}

/// Leaves out our own wording of actions and doubts, which may improve from release to release.
fn details(decision: &Decision) -> Vec<String> {
    let maybe = if decision.unsure.is_some() { " (on a maybe)" } else { "" };
    let mut lines = vec![format!("=> {}{maybe}", verdict_by(decision))];
    lines.extend(decision.error.iter().map(|error| format!("error: {error}")));
    lines.extend(decision.message.iter().map(|message| format!("message: {message}")));
    lines.extend(decision.response.iter().map(|response| format!("response: {response}")));
    lines.extend(decision.rewritten_result().map(|result| format!("result: {result}")));
    lines.extend(decision.warnings.iter().map(|warning| format!("warning by {}: {}", warning.rule, warning.message)));
    lines.extend(decision.shadow.iter().map(|shadow| format!("shadow: {} by {}", shadow.decision, shadow.rule)));
    lines.extend(decision.waived.iter().map(|rule| format!("waived: {rule}")));
    lines
}
