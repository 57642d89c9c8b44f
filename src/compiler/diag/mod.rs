//! Sources, spans and diagnostics. Terminal, JSON and every other output come from one value.

pub(crate) mod code;
mod help;
mod render;
mod source;
mod span;

pub(crate) use help::{Edit, Help};
pub use render::Diagnostics;
pub(crate) use render::{render, summary};
pub(crate) use source::{Locator, Source};
pub(crate) use span::{SourceId, Span};

/// A compilation gives up after this many errors.
pub(crate) const MAX_ERRORS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Severity {
    Advice,
    Warning,
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Advice => "advice",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// An error, a warning or a piece of advice about a policy.
///
/// Its texts may quote the policy raw. [`render`] and [`summary`] make them safe for a terminal.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Diagnostic {
    pub severity: Severity,
    /// Stable and word-like: `unknown-name`.
    pub code: &'static str,
    /// One lower-case line without a final stop.
    pub message: String,
    /// The first is where the fault is. They may lie in different sources.
    pub labels: Vec<Label>,
    /// The next step.
    pub help: Option<String>,
    /// The edits that together do what the help says. They do not overlap.
    pub fix: Vec<Edit>,
    /// The text has no other reading, so `lint --fix` makes the edits. Any other fix is only offered.
    pub is_fix_sure: bool,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    pub span: Span,
    /// May be empty.
    pub text: String,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            severity,
            code,
            message: message.into(),
            labels: Vec::new(),
            help: None,
            fix: Vec::new(),
            is_fix_sure: false,
            notes: Vec::new(),
        }
    }

    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Underlines a span and says something about it.
    #[must_use]
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    /// Underlines a span.
    #[must_use]
    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<Help>) -> Self {
        let Help { text, fix, is_sure } = help.into();
        self.help = Some(text);
        self.is_fix_sure = is_sure && !fix.is_empty();
        self.fix = fix;
        self
    }

    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Where the fault is. `None` if it is in no text, as when a file cannot be read.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
