//! What a policy claims about itself: the verdicts of its test steps, and reports on its tests and proofs.

use lsp_types::{DiagnosticSeverity, Range};
use serde_json::{Value, json};

use super::View;
use crate::authoring::analysis::Cancel;
use crate::authoring::testing::{BlockRunner, Mismatch, StepOutcome};
use crate::compiler::Compilation;
use crate::compiler::diag::Locator;
use crate::compiler::ir::{TestBlock, TestStep};
use crate::lsp::outline::Head;
use crate::lsp::protocol::Lines;
use crate::lsp::workspace::{Buffers, Document, Group};
use crate::runtime::layers::Request;
use crate::text::suggest::{counted, quoted};
use crate::text::{printable, shortened};

/// That of `policyc test`.
const SEED: u64 = 0;
const MAX_LABEL: usize = 80;
/// A message is no place for a long list.
const MAX_REPORTED: usize = 5;

pub(crate) fn has_tests(view: &View<'_>) -> bool {
    view.outline.statements.iter().any(|statement| statement.head == Head::Test)
}

fn compile(document: &Document, buffers: &Buffers) -> Compilation {
    Request::new(&buffers.origin(&document.path)).compile_from(buffers)
}

/// One for each step that ends in the range. There are none while the policy has errors.
pub(crate) fn hints(document: &Document, buffers: &Buffers, range: Range, cancel: &Cancel) -> Vec<Value> {
    let Some(policy) = compile(document, buffers).policy else { return Vec::new() };
    let lines = Lines::new(document.text(), buffers.encoding).after_mark(document.has_mark());
    let wanted = lines.offsets(range);
    let is_wanted = |end: u32| (wanted.start..=wanted.end).contains(&(end as usize));
    let shows = |block: &&TestBlock| {
        block.steps.iter().any(|it| matches!(it, TestStep::Call { span, .. } if is_wanted(span.end)))
    };
    let mut runner = BlockRunner::new(&policy, SEED).until(cancel);
    let steps = policy.tests.iter().filter(shows).flat_map(|block| runner.steps(block, None));
    let hint = |StepOutcome { span, got, mismatch }| {
        let label = printable(&shortened(&got, MAX_LABEL)).into_owned();
        let (label, tooltip) = match mismatch {
            Some(Mismatch { expected, why, .. }) => {
                (format!("✗ got {label}"), format!("expected {expected}, got {got}\n{}", why.join("\n")))
            }
            None => (format!("✓ {label}"), "as expected".to_owned()),
        };
        json!({"position": lines.position(span.end as usize), "label": label, "tooltip": tooltip, "paddingLeft": true})
    };
    steps.filter(|step| is_wanted(step.span.end)).map(hint).collect()
}

/// Runs the blocks of this name, or all. Says whether they passed, and how they fared.
pub(crate) fn run(documents: &[Document], buffers: &Buffers, name: Option<&str>, cancel: &Cancel) -> (bool, String) {
    let (mut passed, mut failed, mut details) = (0, 0, Vec::new());
    for document in documents {
        let compilation = compile(document, buffers);
        let Some(policy) = &compilation.policy else {
            return (false, format!("The policy does not compile: {}", compilation.summary()));
        };
        let (locator, mut runner) = (Locator::new(&compilation.sources), BlockRunner::new(policy, SEED).until(cancel));
        for block in policy.tests.iter().filter(|block| name.is_none_or(|name| name == block.name)) {
            let mismatches = runner.run(block, None);
            *if mismatches.is_empty() { &mut passed } else { &mut failed } += 1;
            details.extend(mismatches.into_iter().map(|Mismatch { span, expected, got, why }| {
                let file = document.path.file_name().unwrap_or_default().display();
                let why = why.first().map(|why| format!(" ({why})")).unwrap_or_default();
                format!("{file}:{}: expected {expected}, got {got}{why}", locator.line(span))
            }));
        }
    }
    let heading = match name.map(quoted) {
        Some(name) if passed + failed == 0 => return (false, format!("There is no test called {name}")),
        Some(name) => format!("The test {name} {}", if failed == 0 { "passed" } else { "failed" }),
        None => format!("{} passed, {failed} failed", counted(passed, "test")),
    };
    (failed == 0, report(heading, &details))
}

/// Says whether a group is free of errors and has all its assertions proved, and what else is the case.
pub(crate) fn proved(group: &Group) -> (bool, String) {
    let is_fault = |it: &&lsp_types::Diagnostic| {
        it.severity == Some(DiagnosticSeverity::ERROR) || json!(it.code) == "unproved-assertion"
    };
    let faults = group.findings.iter().map(|finding| &finding.diagnostic).filter(is_fault);
    let faults: Vec<_> = faults.filter_map(|fault| Some(fault.message.lines().next()?.to_owned())).collect();
    match faults.len() {
        0 => (true, "No assertion fails".to_owned()),
        count => (false, report(format!("The policy has {}", counted(count, "problem")), &faults)),
    }
}

fn report(heading: String, details: &[String]) -> String {
    let more = details.len().checked_sub(MAX_REPORTED).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    let lines: Vec<_> = details.iter().take(MAX_REPORTED).cloned().chain(more).collect();
    if lines.is_empty() { heading } else { format!("{heading}:\n{}", lines.join("\n")) }
}
