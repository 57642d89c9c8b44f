//! Findings as JSON, SARIF and GitHub annotations. A policy's text never becomes markup in them.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Fix, Place};
use crate::authoring::analysis::lints;
use crate::compiler::diag::Severity;
use crate::compiler::packs;
use crate::text::printable;

/// All but a URI's unreserved characters and the slash.
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn json(findings: &[Finding], errors: usize, warnings: usize) -> Value {
    json!({ "version": 1, "errors": errors, "warnings": warnings, "diagnostics": findings })
}

pub(crate) fn sarif(findings: &[Finding]) -> Value {
    let codes: BTreeSet<_> = findings.iter().map(|finding| finding.code).collect();
    let rules = codes.into_iter().filter_map(|code| {
        let lints::Description { summary, why, explanation } = lints::describe(code)?;
        Some(json!({
            "id": code,
            "shortDescription": { "text": summary },
            "fullDescription": { "text": why },
            "help": { "text": explanation, "markdown": explanation },
        }))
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
        let (kind, place) = sarif_location(&label.place);
        json!({ "id": id, kind: place, "message": { "text": sarif_text(&label.text) } })
    });
    let lines: Vec<_> = finding.lines().iter().map(|line| sarif_text(line)).collect();
    let (kind, place) = sarif_location(&finding.place);
    let mut result = json!({
        "ruleId": finding.code,
        "level": level,
        "message": { "text": lines.join("\n") },
        "locations": [{ kind: place }],
        "relatedLocations": related.collect::<Vec<_>>(),
    });
    if let Some((result, fix)) =
        result.as_object_mut().zip(finding.fix.as_ref().filter(|_| !is_in_a_pack(&finding.place)))
    {
        result.insert("fixes".into(), json!([sarif_fix(finding, fix)]));
    }
    result
}

fn sarif_fix(finding: &Finding, fix: &Fix) -> Value {
    let changes = fix.edits.chunk_by(|one, next| one.place.file == next.place.file).filter_map(|edits| {
        let each = edits
            .iter()
            .map(|it| json!({ "deletedRegion": sarif_region(&it.place), "insertedContent": { "text": it.text } }));
        Some(json!({ "artifactLocation": sarif_file(&edits.first()?.place), "replacements": each.collect::<Vec<_>>() }))
    });
    json!({
        "description": { "text": sarif_text(finding.help.as_deref().unwrap_or(&finding.message)) },
        "artifactChanges": changes.collect::<Vec<_>>(),
        "properties": { "sure": fix.sure },
    })
}

/// In SARIF's plain text, braces mark a placeholder and square brackets a link.
fn sarif_text(text: &str) -> String {
    printable(text).replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")
}

fn is_in_a_pack(place: &Place) -> bool {
    packs::find(&place.file).is_some()
}

/// A key of a location, and its value. A built-in pack is no file that a viewer could open.
fn sarif_location(place: &Place) -> (&'static str, Value) {
    if is_in_a_pack(place) {
        let full_name = format!("{}:{}", place.file, place.line);
        return (
            "logicalLocations",
            json!([{ "kind": "module", "name": place.file, "fullyQualifiedName": full_name }]),
        );
    }
    ("physicalLocation", json!({ "artifactLocation": sarif_file(place), "region": sarif_region(place) }))
}

fn sarif_file(place: &Place) -> Value {
    let scheme = if place.file.starts_with('/') { "file://" } else { "" };
    json!({ "uri": format!("{scheme}{}", utf8_percent_encode(&place.file, ESCAPED_IN_PATH)) })
}

fn sarif_region(place: &Place) -> Value {
    json!({ "startLine": place.line, "startColumn": place.column, "endLine": place.end_line, "endColumn": place.end_column })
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
