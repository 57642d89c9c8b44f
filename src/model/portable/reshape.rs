//! Arguments whose shape differs from the portable one, and not only their name.

use serde_json::Value;

use super::Args;
use crate::model::json;
use crate::text::quote::shell_word;

/// Each is an action, and no call may have this many.
const MAX_LISTED: usize = 100_000;

pub(super) fn names_only(args: &mut Args) -> Result<(), String> {
    args.insert("names_only".into(), true.into());
    Ok(())
}

pub(super) fn several_edits(args: &mut Args) -> Result<(), String> {
    let edits = args.get("edits").and_then(Value::as_array).into_iter().flatten();
    let new_texts: Vec<&str> = edits.filter_map(|edit| edit.get("new_string")?.as_str()).collect();
    args.insert("content".into(), new_texts.join("\n").into());
    Ok(())
}

pub(super) fn socket_url(args: &mut Args) -> Result<(), String> {
    let url = args.get("ws").and_then(|socket| socket.get("url")).ok_or("`ws` has no `url`")?;
    args.insert("url".into(), url.clone());
    Ok(())
}

/// Text that is typed into a running process, which may well be a shell.
pub(super) fn typed_text(args: &mut Args) -> Result<(), String> {
    let typed = match args.get("data") {
        None | Some(Value::Null) => String::new(),
        // A terminal turns the Enter key's carriage return into a line feed.
        Some(Value::String(text)) => text.replace('\r', "\n"),
        Some(scalar @ (Value::Number(_) | Value::Bool(_))) => scalar.to_string(),
        Some(_) => return Err("`data` must be a string".into()),
    };
    args.insert("command".into(), typed.into());
    Ok(())
}

/// A list, one item alone, or a list written as JSON text: hosts take all three.
pub(super) fn items(value: Option<&Value>) -> Vec<Value> {
    match value {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::Array(items)) => items.clone(),
        Some(single) => match single.as_str().and_then(json::embedded) {
            Some(Value::Array(items)) => items,
            _ => vec![single.clone()],
        },
    }
}

fn set_first_and_all(
    args: &mut Args,
    first: &str,
    all: &str,
    values: impl IntoIterator<Item = Value>,
) -> Result<(), String> {
    let values: Vec<Value> = values.into_iter().take(MAX_LISTED).collect();
    if values.len() == MAX_LISTED {
        return Err(format!("the call reaches the limit of {MAX_LISTED} {all}"));
    }
    if let Some(value) = values.first() {
        args.insert(first.into(), value.clone());
        args.insert(all.into(), values.into());
    }
    Ok(())
}

/// URLs, or search results that hold one.
pub(super) fn listed_urls(args: &mut Args) -> Result<(), String> {
    let urls = items(args.shift_remove("urls").as_ref()).into_iter().flat_map(|item| {
        let links: Vec<Value> =
            ["url", "href"].iter().filter_map(|key| Some(item.get(key)?.as_str()?.into())).collect();
        if links.is_empty() { vec![item] } else { links }
    });
    set_first_and_all(args, "url", "urls", urls)
}

pub(super) fn urls_in_prompt(args: &mut Args) -> Result<(), String> {
    let prose = match args.get("prompt") {
        Some(Value::String(prose)) => prose.clone(),
        None | Some(Value::Null) => String::new(),
        Some(_) => return Err("`prompt` must be a string".into()),
    };
    let given = items(args.get("url")).into_iter().chain(items(args.get("urls")));
    set_first_and_all(args, "url", "urls", given.chain(urls_in(&prose).map(Value::from)))
}

fn urls_in(prose: &str) -> impl Iterator<Item = &str> {
    // JavaScript's idea of a space, so that a URL ends where it ends for the host.
    let is_space = |c: char| c == '\u{FEFF}' || (c.is_whitespace() && c != '\u{85}');
    prose.split(is_space).flat_map(|word| {
        let mut starts: Vec<usize> = Vec::new();
        for (colon, _) in word.match_indices(':') {
            let Some((before, _)) = word.split_at_checked(colon) else { continue };
            let Some(lead) = without_scheme(before) else { continue };
            // A URL in another's path or query is not fetched.
            if starts.is_empty() || lead.ends_with([',', ';', '|', '(', '[', '<', '"', '\'', '`']) {
                starts.push(lead.len());
            }
            if starts.len() == MAX_LISTED {
                break;
            }
        }
        let ends: Vec<usize> = starts.iter().skip(1).copied().chain([word.len()]).collect();
        let urls = starts.into_iter().zip(ends).filter_map(|(start, end)| word.get(start..end));
        urls.map(without_punctuation)
    })
}

fn without_scheme(text: &str) -> Option<&str> {
    ["https", "http"].iter().find_map(|scheme| {
        let (lead, end) = text.split_at_checked(text.len().checked_sub(scheme.len())?)?;
        end.eq_ignore_ascii_case(scheme).then_some(lead)
    })
}

fn without_punctuation(url: &str) -> &str {
    let closes_address = url.contains("//[");
    url.trim_end_matches(|c| ".,;:!?|()[}<>\"'`".contains(c) || (c == ']' && !closes_address))
}

/// Before Gemini opens a path, it drops NULs and the `@` of a mention, and decodes `%2E`, at times twice.
pub(super) fn as_gemini_opens(args: &mut Args) -> Result<(), String> {
    let Some(Value::String(path)) = args.get_mut("path") else { return Ok(()) };
    path.retain(|c| c != '\0');
    if let Some(mentioned) = path.strip_prefix('@').map(|rest| rest.trim_start_matches(['/', '\\']))
        && !mentioned.is_empty()
    {
        *path = mentioned.to_owned();
    }
    for _ in 0..4 {
        match percent_decoded(path) {
            Some(decoded) => *path = decoded,
            None => return Ok(()),
        }
    }
    Err("the path is percent-encoded many times over".into())
}

/// `None` if there is no escape or, as for JavaScript's `decodeURIComponent`, a malformed one.
fn percent_decoded(text: &str) -> Option<String> {
    let (start, escaped) = text.split_once('%')?;
    let mut bytes = start.as_bytes().to_vec();
    for part in escaped.split('%') {
        let (digits, rest) = part.split_at_checked(2).filter(|(digits, _)| !digits.starts_with('+'))?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}

pub(super) fn included_files(args: &mut Args) -> Result<(), String> {
    args.shift_remove("path");
    let files = items(args.get("include"));
    set_first_and_all(args, "path", "paths", files)
}

/// Paths with commas between them, and a file to compare them with.
pub(super) fn listed_files(args: &mut Args) -> Result<(), String> {
    let Some(Value::String(list)) = args.get("path").cloned() else { return Ok(()) };
    let listed = list.split(',').map(str::trim).filter(|path| !path.is_empty()).map(Value::from);
    let files = listed.chain(items(args.get("comparison_path")));
    set_first_and_all(args, "path", "paths", files)
}

/// Commands that each get a shell of their own, as one script.
pub(super) fn several_commands(args: &mut Args) -> Result<(), String> {
    let commands = items(args.get("command"));
    let script = match commands.as_slice() {
        [Value::String(command)] => command.clone(),
        _ => commands.iter().map(script_line).collect::<Result<Vec<_>, _>>()?.join("\n"),
    };
    args.insert("command".into(), script.into());
    Ok(())
}

fn script_line(item: &Value) -> Result<String, String> {
    let command = item.as_str().or_else(|| item.get("command")?.as_str());
    let command = command.ok_or("each item of `command` must be a string, or an object with a `command`")?;
    let line = if stands_alone(command) { command.to_owned() } else { format!("sh -c {}", shell_word(command)) };
    Ok(match item.get("work_dir").and_then(Value::as_str) {
        Some(folder) => format!("(cd {}; {line})", shell_word(folder)),
        None => line,
    })
}

/// Whether a command means the same among other lines, and cannot swallow the next one.
fn stands_alone(command: &str) -> bool {
    let mut open_quote = None;
    for c in command.chars() {
        match (open_quote, c) {
            (_, '\\' | '`' | '$') | (None, '<' | '(' | ')' | '{' | '[' | '#') => return false,
            (None, '\'' | '"') => open_quote = Some(c),
            (Some(quote), _) if quote == c => open_quote = None,
            _ => {}
        }
    }
    open_quote.is_none() && !command.trim_end().ends_with(['|', '&', '>'])
}
