//! The patterns that a policy writes: paths and globs.

use serde::{Deserialize, Serialize};

use crate::model::Anchor;
use crate::model::path::split_tilde;
use crate::model::wild;

/// The longest path that a policy may write, which is also the longest that Linux takes.
pub(crate) const MAX_PATH_BYTES: usize = 4096;
/// The most globs that the braces in one may stand for.
const MAX_BRACE_EXPANSION: usize = 1024;

/// A path or a path glob in a policy.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct PathSpec {
    pub anchor: Anchor,
    /// How many `..` lead out of the anchor first.
    pub up: u32,
    /// Empty, or normalised segments that each start with `/`. Marked text in a glob.
    pub rest: String,
}

impl PathSpec {
    pub const PROJECT: Self = Self { anchor: Anchor::Project, up: 0, rest: String::new() };

    /// A path taken literally. Fails with the reason if it is empty or starts with `~name`.
    pub fn path(text: &str) -> Result<Self, String> {
        Self::marked(&wild::literal(text))
    }

    /// The globs that one `like` pattern stands for. One that starts with `**` fits anywhere.
    pub fn globs(text: &str) -> Result<Vec<Self>, String> {
        let anchored = |glob: String| if glob.starts_with(wild::UNKNOWN) { format!("/{glob}") } else { glob };
        path_globs(text)?.into_iter().map(|glob| Self::marked(&anchored(glob))).collect()
    }

    /// The whole segments of `rest` before its first wildcard.
    pub fn literal_folder(&self) -> &str {
        wild::literal_folder(&self.rest)
    }

    fn marked(text: &str) -> Result<Self, String> {
        if text.len() >= MAX_PATH_BYTES {
            return Err(format!("the path reaches the limit of {MAX_PATH_BYTES} bytes"));
        }
        let (anchor, below) = match split_tilde(text) {
            Some(("", below)) => (Anchor::Home, below),
            Some(_) => return Err("`~` stands only for the home folder; write another user's in full".into()),
            None if text.is_empty() => return Err("the path is empty; write `project` or \"/\"".into()),
            None if text.starts_with('/') => (Anchor::Root, text),
            None => (Anchor::Project, text),
        };
        let mut spec = Self { anchor, up: 0, rest: String::new() };
        for segment in below.split('/') {
            match (segment, spec.rest.rfind('/')) {
                ("" | ".", _) => {}
                ("..", Some(last)) => spec.rest.truncate(last),
                ("..", None) => spec.up += u32::from(anchor != Anchor::Root),
                _ => spec.rest.extend(["/", segment]),
            }
        }
        Ok(spec)
    }
}

/// The globs, as marked text, that a `like` pattern on a string stands for. `*` crosses slashes.
pub(crate) fn string_globs(text: &str) -> Result<Vec<String>, String> {
    marked_globs(text, wild::UNKNOWN)
}

/// The same for a path, where `*` stays within a segment.
pub(crate) fn path_globs(text: &str) -> Result<Vec<String>, String> {
    marked_globs(text, wild::ANY_NAME)
}

fn marked_globs(text: &str, star: char) -> Result<Vec<String>, String> {
    if text.len() >= MAX_PATH_BYTES {
        return Err(format!("the glob reaches the limit of {MAX_PATH_BYTES} bytes"));
    }
    let text = wild::literal(text);
    let mut chars = text.chars().peekable();
    // For each open brace: the text before it, and its finished alternatives.
    let mut open: Vec<(Vec<String>, Vec<String>)> = Vec::new();
    let mut globs = vec![String::new()];
    while let Some(c) = chars.next() {
        let piece = match c {
            '*' if chars.peek() == Some(&'*') => {
                while chars.next_if_eq(&'*').is_some() {}
                wild::UNKNOWN.to_string()
            }
            '*' => star.to_string(),
            '?' => wild::ANY_CHAR.to_string(),
            '\\' => chars.next().ok_or("the glob ends in a backslash")?.to_string(),
            '[' => class(&mut chars)?,
            '{' => {
                open.push((std::mem::replace(&mut globs, vec![String::new()]), Vec::new()));
                continue;
            }
            ',' if let Some((_, finished)) = open.last_mut() => {
                finished.extend(std::mem::replace(&mut globs, vec![String::new()]));
                continue;
            }
            '}' if let Some((starts, mut ends)) = open.pop() => {
                if ends.is_empty() {
                    globs.iter_mut().for_each(|glob| *glob = format!("{{{glob}}}"));
                }
                ends.append(&mut globs);
                if starts.len() * ends.len() > MAX_BRACE_EXPANSION {
                    return Err(format!("the braces stand for more than {MAX_BRACE_EXPANSION} globs"));
                }
                globs = starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect();
                continue;
            }
            _ => c.to_string(),
        };
        globs.iter_mut().for_each(|glob| glob.push_str(&piece));
    }
    if open.is_empty() { Ok(globs) } else { Err("a `{` is never closed; write `[{]` for the character".into()) }
}

fn class(chars: &mut std::iter::Peekable<std::str::Chars<'_>>) -> Result<String, String> {
    let mut class = String::from(wild::CLASS);
    class.extend(chars.next_if(|&c| c == '!' || c == '^'));
    class.extend(chars.next());
    for c in chars {
        class.push(c);
        if c == ']' {
            return Ok(class);
        }
    }
    Err("a `[` is never closed; write `[[]` for the character".into())
}
