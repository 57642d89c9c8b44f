//! Text as one word of shell code.

/// The text as one word of shell code.
pub(crate) fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\\''"))
}
