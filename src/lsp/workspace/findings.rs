//! What `lint` finds, in the protocol's terms.

use std::path::PathBuf;

use foldhash::HashSet;
use jiff::Timestamp;
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Uri};

use super::{Buffers, Places};
use crate::authoring::analysis::Cancel;
use crate::authoring::analysis::lints::{Cost, Settings};
use crate::authoring::findings;
use crate::authoring::workspace::{self, Member};
use crate::compiler::diag::{Diagnostic, Label, Locator, Severity, SourceId, Span};
use crate::runtime::layers::Request;
use crate::text::printable;
use crate::text::suggest::quoted;

pub(crate) struct Finding {
    pub uri: Uri,
    pub diagnostic: lsp_types::Diagnostic,
    pub fix: Option<Fix>,
}

pub(crate) struct Fix {
    pub title: String,
    /// `lint --fix` would make it.
    pub is_sure: bool,
    pub edits: Vec<(Location, String)>,
}

/// Checks policies together, as `lint` does. Only a check that can be called off has the proofs.
pub(crate) fn check(paths: &[PathBuf], buffers: &Buffers, cancel: Option<&Cancel>) -> (Vec<Member>, Vec<Finding>) {
    let origins: Vec<_> = paths.iter().map(|path| buffers.origin(path)).collect();
    let requests: Vec<_> = origins.iter().map(Request::new).collect();
    let only = cancel.is_none().then_some(Cost::Cheap);
    let settings =
        Settings { now: Timestamp::now(), only, cancel, is_hurried: cancel.is_none(), ..Settings::default() };
    let members = workspace::check(&requests, Some(buffers), &settings);
    let (mut found, mut reported) = (Vec::new(), HashSet::default());
    for member in &members {
        let sources = &member.compilation.sources;
        let (places, locator) = (Places::new(sources, buffers), Locator::new(sources));
        for diagnostic in &member.compilation.diagnostics {
            let lines = findings::Finding::new(diagnostic, &locator, &member.origin).lines();
            // A file that several of the policies use is reported once.
            found.extend(finding(diagnostic, &lines, &places).filter(|it| {
                let place = (it.uri.to_string(), it.diagnostic.range);
                reported.insert((place, diagnostic.code, diagnostic.message.clone()))
            }));
        }
    }
    (members, found)
}

fn finding(diagnostic: &Diagnostic, lines: &[String], places: &Places<'_>) -> Option<Finding> {
    // Nobody looks for a fault of theirs in a pack.
    let is_own = |span: &Span| span.source == SourceId::ROOT || places.pack(span.source).is_none();
    let span = diagnostic.labels.iter().map(|label| label.span).find(is_own).unwrap_or_default();
    let Location { uri, range } = places.location(span)?;
    let related = |Label { span: at, text }: &Label| {
        let says_more = *at != Span::default() && (*at != span || !text.is_empty());
        let message = if text.is_empty() { "here".into() } else { printable(text) }.into_owned();
        Some(DiagnosticRelatedInformation { location: says_more.then(|| places.location(*at))??, message })
    };
    let related: Vec<_> = diagnostic.labels.iter().filter_map(related).collect();
    let shown = lsp_types::Diagnostic {
        range,
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Advice => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(diagnostic.code.to_owned())),
        source: Some("policyc".to_owned()),
        message: lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"),
        related_information: (!related.is_empty()).then_some(related),
        ..lsp_types::Diagnostic::default()
    };
    Some(Finding { uri, diagnostic: shown, fix: fix(diagnostic, places) })
}

fn fix(diagnostic: &Diagnostic, places: &Places<'_>) -> Option<Fix> {
    let title = match diagnostic.fix.as_slice() {
        [] => return None,
        [edit] if !edit.text.contains('\n') => {
            let (old, new) = (places.source(edit.span.source)?.slice(edit.span).trim(), edit.text.trim());
            match (old, new) {
                ("", "") => format!("Fix `{}`", diagnostic.code),
                (_, "") => format!("Remove {}", quoted(old)),
                ("", _) => format!("Add {}", quoted(new)),
                _ => format!("Change to {}", quoted(new)),
            }
        }
        _ => format!("Fix: {}", diagnostic.help.as_ref().unwrap_or(&diagnostic.message).lines().next()?),
    };
    let edits = diagnostic.fix.iter().map(|edit| {
        places.pack(edit.span.source).is_none().then_some(())?;
        Some((places.location(edit.span)?, edit.text.clone()))
    });
    Some(Fix {
        title: printable(&title).into_owned(),
        is_sure: diagnostic.is_fix_sure,
        edits: edits.collect::<Option<_>>()?,
    })
}
