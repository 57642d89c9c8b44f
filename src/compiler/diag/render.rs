//! Diagnostics as a terminal shows them.
//!
//! miette never sees a policy itself, only excerpts: short, and with control characters spelt out.
//! One diagnostic's excerpts are laid end to end, so that its labels can lie in different files.

use std::fmt;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};

use super::source::Position;
use super::{Diagnostic, Label, Locator, Severity, Source, Span};
use crate::text::printable;

/// How much of a long line is shown on each side of a label.
const CONTEXT_BYTES: usize = 160;
/// A longer label is cut down to its start.
const MAX_LABEL_BYTES: usize = 800;
const MAX_LABEL_LINES: usize = 8;

/// Why a policy does not compile.
///
/// It displays as one line with the first error. As a [`miette::Diagnostic`], and with `{:?}`, it
/// shows every error with its source.
#[derive(Clone)]
pub struct Diagnostics {
    summary: String,
    reports: Vec<Report>,
}

impl Diagnostics {
    pub(crate) fn new(diagnostics: &[Diagnostic], sources: &[Source]) -> Self {
        let locator = Locator::new(sources);
        let reports = diagnostics.iter().map(|diagnostic| Report::new(diagnostic, &locator)).collect();
        Self { summary: summary(diagnostics, sources), reports }
    }

    pub(crate) fn render(&self, colour: bool) -> String {
        let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme).with_links(false).with_wrap_lines(false);
        let mut out = String::new();
        for report in &self.reports {
            let mut text = String::new();
            // Writing to a string cannot fail.
            let _ = handler.render_report(&mut text, &Headed(report));
            out.extend(text.lines().filter(|line| !line.is_empty()).flat_map(|line| [line.trim_end(), "\n"]));
            out.push('\n');
        }
        out
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.summary)
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the policy does not compile\n\n{}", self.render(false).trim_end())
    }
}

impl std::error::Error for Diagnostics {}

impl miette::Diagnostic for Diagnostics {
    fn related<'a>(&'a self) -> Option<Box<dyn Iterator<Item = &'a dyn miette::Diagnostic> + 'a>> {
        Some(Box::new(self.reports.iter().map(|report| report as &dyn miette::Diagnostic)))
    }
}

/// Every diagnostic with its source, each followed by an empty line.
pub(crate) fn render(diagnostics: &[Diagnostic], sources: &[Source], colour: bool) -> String {
    Diagnostics::new(diagnostics, sources).render(colour)
}

/// The first error as one line, `file:line:column: message`, and how many follow.
pub(crate) fn summary(diagnostics: &[Diagnostic], sources: &[Source]) -> String {
    let mut errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let Some(first) = errors.next() else { return String::new() };
    let place = first.span().map(|span| format!("{}: ", Locator::new(sources).place(span))).unwrap_or_default();
    let more = match errors.count() {
        0 => String::new(),
        1 => " (and 1 more error)".to_owned(),
        count => format!(" (and {count} more errors)"),
    };
    printable(&format!("{place}{}{more}", first.message)).into_owned()
}

/// A diagnostic that holds all that is needed to show it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
struct Report {
    severity: Severity,
    code: &'static str,
    message: String,
    help: String,
    labels: Vec<LabeledSpan>,
    excerpts: Vec<Excerpt>,
}

#[derive(Debug, Clone)]
struct Excerpt {
    name: String,
    text: String,
    /// Where `text` starts when the report's excerpts are laid end to end.
    offset: usize,
    first_line: usize,
    /// The place that the excerpt's heading names.
    focus: Position,
}

impl Report {
    fn new(diagnostic: &Diagnostic, locator: &Locator<'_>) -> Self {
        let notes = diagnostic.notes.iter().map(|note| format!("note: {note}"));
        let help = diagnostic.help.iter().cloned().chain(notes).collect::<Vec<_>>().join("\n");
        let mut report = Self {
            severity: diagnostic.severity,
            code: diagnostic.code,
            message: printable(&diagnostic.message).into_owned(),
            help: help.lines().map(printable).collect::<Vec<_>>().join("\n"),
            labels: Vec::new(),
            excerpts: Vec::new(),
        };
        // A built-in rule has an empty span at the start of the root, and no text to show.
        let has_text = |label: &&Label| label.span != Span::default() && locator.source(label.span.source).is_some();
        let clipped = |label: &Label| Label { span: clip(label.span, locator), text: label.text.clone() };
        let mut labels: Vec<_> = diagnostic.labels.iter().filter(has_text).map(clipped).collect();
        let Some(primary) = labels.first().map(|label| label.span) else { return report };
        labels.sort_by_key(|label| label.span);
        let are_close = |left: &Label, right: &Label| {
            left.span.source == right.span.source
                && right.span.start as usize <= left.span.end as usize + 2 * CONTEXT_BYTES
                && locator.line(right.span) <= locator.end(left.span).line + 2
        };
        let mut groups: Vec<_> = labels.chunk_by(are_close).collect();
        groups.sort_by_key(|group| group.iter().all(|label| label.span != primary));
        groups.into_iter().for_each(|group| report.add_excerpt(group, primary, locator));
        report
    }

    fn add_excerpt(&mut self, labels: &[Label], primary: Span, locator: &Locator<'_>) {
        let Some(first) = labels.first().map(|label| label.span) else { return };
        let Some(source) = locator.source(first.source) else { return };
        let (before, _) = source.text.split_at_checked(first.start as usize).unwrap_or_default();
        let end = labels.iter().map(|label| label.span.end).max().unwrap_or(first.end);
        let (_, after) = source.text.split_at_checked(end as usize).unwrap_or_default();
        let (hidden, near) = before.split_at(before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES)));
        let lead = match near.rsplit_once('\n') {
            Some((_, line)) => shown(line),
            None if hidden.is_empty() => shown(near),
            None => format!("…{}", shown(near)),
        };
        let (near, hidden) = after.split_at(after.floor_char_boundary(CONTEXT_BYTES));
        let tail = match near.split_once('\n') {
            Some((line, _)) => shown(line.trim_end()),
            None if hidden.is_empty() => shown(near),
            None => format!("{}…", shown(near)),
        };
        let offset = self.excerpts.last().map_or(0, |last| last.offset + last.text.len() + 1);
        let moved = |at: u32| offset + lead.len() + shown(source.slice(Span { end: at, ..first })).len();
        for Label { span, text } in labels {
            let text = (!text.is_empty()).then(|| printable(text).into_owned());
            self.labels.push(LabeledSpan::new_with_span(text, moved(span.start)..moved(span.end)));
        }
        let focus = if labels.iter().any(|label| label.span == primary) { primary } else { first };
        self.excerpts.push(Excerpt {
            name: printable(&source.name).into_owned(),
            text: format!("{lead}{}{tail}\n", shown(source.slice(Span { end, ..first }))),
            offset,
            first_line: locator.line(first),
            focus: locator.start(focus),
        });
    }
}

fn clip(span: Span, locator: &Locator<'_>) -> Span {
    let text = locator.text(span);
    if text.len() <= MAX_LABEL_BYTES && text.lines().count() <= MAX_LABEL_LINES {
        return span.part(0..text.len());
    }
    let (start, _) = text.split_at(text.floor_char_boundary(CONTEXT_BYTES));
    span.part(0..start.lines().next().map_or(0, str::len))
}

/// Source text with its line breaks and tabs, and nothing else that a terminal would act on.
fn shown(text: &str) -> String {
    let line = |line: &str| line.trim_end_matches('\r').split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

impl SourceCode for Report {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_before: usize,
        _lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds_span = |excerpt: &&Excerpt| {
            excerpt.offset <= span.offset() && span.offset() + span.len() <= excerpt.offset + excerpt.text.len()
        };
        let Excerpt { name, text, offset, first_line, focus } =
            self.excerpts.iter().find(holds_span).ok_or(MietteError::OutOfBounds)?;
        // miette asks without context for the place in a heading, and with it for the lines.
        let (line, column) = if lines_before == 0 { (focus.line, focus.column) } else { (*first_line, 1) };
        let (whole, lines) = ((*offset, text.len()).into(), text.lines().count());
        Ok(Box::new(MietteSpanContents::new_named(name.clone(), text.as_bytes(), whole, line - 1, column - 1, lines)))
    }
}

impl miette::Diagnostic for Report {
    fn code<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        Some(Box::new(self.code))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.severity {
            Severity::Advice => miette::Severity::Advice,
            Severity::Warning => miette::Severity::Warning,
            Severity::Error => miette::Severity::Error,
        })
    }

    fn help<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        (!self.help.is_empty()).then(|| Box::new(&self.help) as _)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

/// A report under the heading `error[code]`, since miette alone shows severity only as a symbol.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Headed<'a>(&'a Report);

impl miette::Diagnostic for Headed<'_> {
    fn code<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        Some(Box::new(format!("{}[{}]", self.0.severity.as_str(), self.0.code)))
    }

    fn severity(&self) -> Option<miette::Severity> {
        miette::Diagnostic::severity(self.0)
    }

    fn help<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        self.0.help()
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        self.0.labels()
    }
}
