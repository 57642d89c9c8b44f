//! Globs as people write them, to marked text.

use crate::model::wild;

/// The longest path that a policy may write, which is also the longest that Linux takes.
pub(crate) const MAX_PATH_BYTES: usize = 4096;
/// The most globs that the braces in one may stand for.
const MAX_BRACE_EXPANSION: usize = 1024;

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
