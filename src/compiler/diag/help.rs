//! A diagnostic's next step, in words and, where the words name one replacement, as an edit.

use super::Span;
use crate::text::suggest;

/// Puts a text in place of a span.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    pub span: Span,
    pub text: String,
}

pub(crate) struct Help {
    pub(super) text: String,
    pub(super) fix: Vec<Edit>,
    pub(super) is_sure: bool,
}

impl<T: Into<String>> From<T> for Help {
    fn from(text: T) -> Self {
        Self { text: text.into(), fix: Vec::new(), is_sure: false }
    }
}

/// A `place` is `None` where the wrong text cannot be pointed at, and the help is then words alone.
impl Help {
    #[must_use]
    pub fn replacing(mut self, place: impl Into<Option<Span>>, text: impl Into<String>) -> Self {
        self.fix.extend(place.into().map(|span| Edit { span, text: text.into() }));
        self
    }

    /// See [`Diagnostic::is_fix_sure`](super::Diagnostic::is_fix_sure).
    #[must_use]
    pub fn sure_if(self, is_sure: bool) -> Self {
        Self { is_sure, ..self }
    }

    /// For another spelling of just what the author wrote.
    pub fn write(place: impl Into<Option<Span>>, right: &str) -> Self {
        Self::from(format!("write `{right}`")).replacing(place, right).sure_if(true)
    }

    pub fn did_you_mean(place: impl Into<Option<Span>>, meant: &str) -> Self {
        Self::from(format!("did you mean `{meant}`?")).replacing(place, meant)
    }

    /// The candidate that `written` misspells, or else the choices.
    pub fn choose_from(place: impl Into<Option<Span>>, written: &str, candidates: &[&str]) -> Self {
        let help = Self::from(suggest::choose_from(written, candidates));
        match suggest::nearest(written, candidates.iter().copied()) {
            // The place may lie in a string, where these would need an escape.
            Some(meant) if !meant.contains(|c: char| c == '"' || c == '\\' || c.is_control()) => {
                help.replacing(place, meant).sure_if(suggest::is_sure_slip(written, candidates.iter().copied()))
            }
            _ => help,
        }
    }
}
