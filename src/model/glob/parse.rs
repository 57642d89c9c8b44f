//! Globs as people write them, to symbolic text.

use crate::model::symbolic::{self, symbolic};
use crate::model::{SymbolicStr, SymbolicText};

/// The longest path that a policy may write, which is also the longest that Linux takes.
pub(crate) const MAX_PATH_BYTES: usize = 4096;
/// The most globs that the braces in one may stand for.
const MAX_BRACE_EXPANSION: usize = 1024;

/// Why a path or a glob in a policy cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum PatternError {
    #[error("the glob reaches the limit of {MAX_PATH_BYTES} bytes")]
    LongGlob,
    #[error("the path reaches the limit of {MAX_PATH_BYTES} bytes")]
    LongPath,
    #[error("the path is empty")]
    EmptyPath,
    #[error("`~` stands only for the home folder")]
    OthersHome,
    #[error("the glob ends in a backslash")]
    TrailingBackslash,
    #[error("the braces stand for more than {MAX_BRACE_EXPANSION} globs")]
    TooManyGlobs,
    #[error("a `{{` is never closed")]
    OpenBrace,
    #[error("a `[` is never closed")]
    OpenBracket,
}

impl PatternError {
    pub fn help(self) -> Option<&'static str> {
        match self {
            Self::EmptyPath => Some("write `project` or \"/\""),
            Self::OthersHome => Some("write another user's in full"),
            Self::OpenBrace => Some("write `[{]` for the character"),
            Self::OpenBracket => Some("write `[[]` for the character"),
            Self::LongGlob | Self::LongPath | Self::TrailingBackslash | Self::TooManyGlobs => None,
        }
    }
}

/// The globs that a `like` pattern on a string stands for. `*` crosses slashes.
pub(crate) fn string_globs(text: &str) -> Result<Vec<SymbolicText>, PatternError> {
    parse_globs(text, symbolic::UNKNOWN)
}

/// The same for a path, where `*` stays within a segment.
pub(crate) fn path_globs(text: &str) -> Result<Vec<SymbolicText>, PatternError> {
    parse_globs(text, symbolic::ANY_NAME)
}

fn parse_globs(text: &str, star: char) -> Result<Vec<SymbolicText>, PatternError> {
    if text.len() >= MAX_PATH_BYTES {
        return Err(PatternError::LongGlob);
    }
    let text = SymbolicStr::literal(text);
    let mut chars = text.chars().peekable();
    // For each open brace: the text before it, and its finished alternatives.
    let mut open: Vec<(Vec<SymbolicText>, Vec<SymbolicText>)> = Vec::new();
    let mut globs = vec![SymbolicText::new()];
    while let Some(c) = chars.next() {
        let piece = match c {
            '*' if chars.peek() == Some(&'*') => {
                while chars.next_if_eq(&'*').is_some() {}
                symbolic![symbolic::UNKNOWN]
            }
            '*' => symbolic![star],
            '?' => symbolic![symbolic::ANY_CHAR],
            '\\' => symbolic![chars.next().ok_or(PatternError::TrailingBackslash)?],
            '[' => class(&mut chars)?,
            '{' => {
                open.push((std::mem::replace(&mut globs, vec![SymbolicText::new()]), Vec::new()));
                continue;
            }
            ',' if let Some((_, finished)) = open.last_mut() => {
                finished.extend(std::mem::replace(&mut globs, vec![SymbolicText::new()]));
                continue;
            }
            '}' if let Some((starts, mut ends)) = open.pop() => {
                if ends.is_empty() {
                    globs.iter_mut().for_each(|glob| *glob = symbolic!["{", *glob, "}"]);
                }
                ends.append(&mut globs);
                if starts.len() * ends.len() > MAX_BRACE_EXPANSION {
                    return Err(PatternError::TooManyGlobs);
                }
                globs = starts.iter().flat_map(|start| ends.iter().map(move |end| symbolic![start, end])).collect();
                continue;
            }
            _ => symbolic![c],
        };
        globs.iter_mut().for_each(|glob| glob.push(&piece));
    }
    if open.is_empty() { Ok(globs) } else { Err(PatternError::OpenBrace) }
}

fn class(chars: &mut std::iter::Peekable<std::str::Chars<'_>>) -> Result<SymbolicText, PatternError> {
    let mut class = symbolic![symbolic::CLASS];
    class.extend(chars.next_if(|&c| c == '!' || c == '^'));
    class.extend(chars.next());
    for c in chars {
        class.push(c);
        if c == ']' {
            return Ok(class);
        }
    }
    Err(PatternError::OpenBracket)
}
