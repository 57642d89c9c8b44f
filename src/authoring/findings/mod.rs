//! A diagnostic with its places worked out, as the machine-readable formats need it.

pub(crate) mod formats;

use serde::Serialize;

use crate::compiler::Origin;
use crate::compiler::diag::{Diagnostic, Locator, Severity, Span};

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
        Self {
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
