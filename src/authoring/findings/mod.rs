//! A diagnostic with its places worked out, as the machine-readable formats need it.

pub(crate) mod formats;

use serde::Serialize;

use crate::compiler::Origin;
use crate::compiler::diag::{Diagnostic, Locator, Severity, Span};
use crate::text::shortened;

/// Lines and columns count from 1, columns count characters, and the end is exclusive.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct Label {
    #[serde(flatten)]
    pub place: Place,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    #[serde(serialize_with = "as_word")]
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
    pub help: Option<String>,
    pub notes: Vec<String>,
    pub labels: Vec<Label>,
    pub fix: Option<Fix>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Fix {
    /// `lint --fix` makes it.
    pub sure: bool,
    /// Each text takes the place of its range. They do not overlap.
    pub edits: Vec<Label>,
}

fn as_word<S: serde::Serializer>(severity: &Severity, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(severity.as_str())
}

impl Finding {
    /// A diagnostic that lies in no text is placed at the start of `root`.
    pub fn new(diagnostic: &Diagnostic, locator: &Locator<'_>, root: &Origin) -> Self {
        let place = |span: Span| {
            let (start, end) = (locator.start(span), locator.end(span));
            let file = locator.source(span.source).map_or_else(|| root.to_string(), |source| source.name.clone());
            Place { file, line: start.line, column: start.column, end_line: end.line, end_column: end.column }
        };
        let labels = diagnostic.labels.iter().map(|label| Label { place: place(label.span), text: label.text.clone() });
        let edits: Vec<_> =
            diagnostic.fix.iter().map(|it| Label { place: place(it.span), text: it.text.clone() }).collect();
        Self {
            fix: (!edits.is_empty()).then_some(Fix { sure: diagnostic.is_fix_sure, edits }),
            severity: diagnostic.severity,
            code: diagnostic.code,
            message: diagnostic.message.clone(),
            place: place(diagnostic.span().unwrap_or_default()),
            help: diagnostic.help.clone(),
            notes: diagnostic.notes.clone(),
            labels: labels.collect(),
        }
    }

    /// The message, the help and the notes, line by line.
    pub fn lines(&self) -> Vec<String> {
        let help = self.help.iter().map(|help| format!("help: {help}"));
        let advice: Vec<_> = help.chain(self.notes.iter().map(|note| format!("note: {note}"))).collect();
        let advice = advice.iter().flat_map(|text| text.lines()).map(str::to_owned);
        std::iter::once(self.message.clone()).chain(advice).collect()
    }
}

/// How much of the line is shown on each side of a fix.
const CONTEXT_CHARS: usize = 48;

/// The text that a diagnostic's fix would leave, on one line. `None` without a fix, or if that only removes lines.
pub(crate) fn preview(diagnostic: &Diagnostic, locator: &Locator<'_>) -> Option<String> {
    let mut edits: Vec<_> = diagnostic.fix.iter().collect();
    edits.sort_by_key(|edit| edit.span);
    let (first, last) = (edits.first()?.span, edits.last()?.span);
    let text = &locator.source(first.source).filter(|_| first.source == last.source)?.text;
    let cut = |chars: &mut dyn Iterator<Item = char>| -> Vec<char> {
        let mut line = chars.take_while(|&c| c != '\n');
        let near: Vec<_> = line.by_ref().take(CONTEXT_CHARS).collect();
        let is_cut = near.len() == CONTEXT_CHARS && line.next().is_some();
        near.into_iter().chain(is_cut.then_some('…')).collect()
    };
    let mut shown: String = cut(&mut text.get(..first.range().start)?.chars().rev()).into_iter().rev().collect();
    let mut start = first.range().start;
    for edit in edits {
        shown.extend([
            &*shortened(text.get(start..edit.span.range().start)?, 2 * CONTEXT_CHARS),
            &shortened(&edit.text, 400),
        ]);
        start = edit.span.range().end;
    }
    if !locator.text(last).ends_with('\n') && !shown.ends_with('\n') {
        shown.extend(cut(&mut text.get(start..)?.chars()));
    }
    Some(shown.lines().map(str::trim).collect::<Vec<_>>().join(" ")).filter(|shown| !shown.is_empty())
}
