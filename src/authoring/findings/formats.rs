//! Findings as JSON, SARIF and GitHub annotations. A policy's text never becomes markup in them.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Place};
use crate::authoring::analysis::lints;
use crate::compiler::diag::Severity;
use crate::text::printable;

/// All but a URI's unreserved characters and the slash.
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn json(findings: &[Finding], errors: usize, warnings: usize) -> Value {
    json!({ "version": 1, "errors": errors, "warnings": warnings, "diagnostics": findings })
}

pub(crate) fn sarif(findings: &[Finding]) -> Value {
    let codes: BTreeSet<_> = findings.iter().map(|finding| finding.code).collect();
    let rules = codes.into_iter().map(|code| match lints::find(code) {
        Some(lint) => json!({
            "id": code,
            "shortDescription": { "text": lint.summary },
            "fullDescription": { "text": lint.why },
            "help": { "text": lint.explanation(), "markdown": lint.explanation() },
        }),
        None => json!({ "id": code, "shortDescription": { "text": "A finding of the compiler" } }),
    });
    let driver = json!({ "name": "policyc", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>() });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(sarif_result).collect::<Vec<_>>(),
        }],
    })
}

fn sarif_result(finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Advice => "note",
    };
    let related = finding.labels.iter().enumerate().skip(1).map(|(id, label)| {
        json!({ "id": id, "physicalLocation": sarif_place(&label.place), "message": { "text": sarif_text(&label.text) } })
    });
    let lines: Vec<_> = finding.lines().iter().map(|line| sarif_text(line)).collect();
    json!({
        "ruleId": finding.code,
        "level": level,
        "message": { "text": lines.join("\n") },
        "locations": [{ "physicalLocation": sarif_place(&finding.place) }],
        "relatedLocations": related.collect::<Vec<_>>(),
    })
}

/// In SARIF's plain text, braces mark a placeholder and square brackets a link.
fn sarif_text(text: &str) -> String {
    printable(text).replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")
}

fn sarif_place(place: &Place) -> Value {
    let scheme = if place.file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&place.file, ESCAPED_IN_PATH));
    json!({
        "artifactLocation": { "uri": uri },
        "region": {
            "startLine": place.line,
            "startColumn": place.column,
            "endLine": place.end_line,
            "endColumn": place.end_column,
        },
    })
}

/// One workflow command, on one line.
pub(crate) fn github(finding: &Finding) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Advice => "notice",
    };
    let Place { file, line, column, end_line, end_column } = &finding.place;
    let file = data(file).replace(':', "%3A").replace(',', "%2C");
    // GitHub takes columns only within one line.
    let columns = if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    let lines: Vec<_> = finding.lines().iter().map(|line| data(line)).collect();
    format!(
        "::{level} file={file},line={line},endLine={end_line}{columns},title={}::{}",
        finding.code,
        lines.join("%0A")
    )
}
