//! Finds secrets of known shapes in text, by plain search: compiling a regex would double a hook's time.

mod options;
pub(crate) mod tokens;

use std::ops::Range;

use tokens::FORMATS;

/// What comes before a credential, in lower case, and how long that is at least.
const LABELS: &[(&str, usize)] = &[("bearer ", 12), ("secret_access_key = ", 8)];
/// Names of cloud keys, in lower case and without `_` and `-`. A long value is one even in loose spellings.
const CLOUD_NAME_ENDS: &[&str] = &["secretaccesskey", "sessiontoken", "accountkey"];
const CLOUD_KEY_BYTES: usize = 40;
/// How the name of a secret ends, in lower case and without `_` and `-`.
const NAME_ENDS: &[&str] =
    &["token", "secret", "authorization", "apikey", "accesskey", "accountkey", "secretkey", "privatekey"];
const VARIABLE_WORDS: &[&str] = &["TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "_KEY"];
/// The word before a header's credential, such as `Negotiate`, with its space.
const MAX_SCHEME_BYTES: usize = 10;

pub(crate) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let prefixes = FORMATS.iter().flat_map(|format| format.prefixes.iter().map(|prefix| (*prefix, format.least)));
    // Most texts lack a letter of each prefix, which is quicker to tell than to search for it.
    let letters = ascii_set(text);
    let may_hold = |prefix: &str| ascii_set(prefix) & !letters == 0;
    for (prefix, least) in prefixes.filter(|(prefix, least)| text.len() >= prefix.len() + least && may_hold(prefix)) {
        let in_token = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c) || c == '/' && prefix.ends_with('/');
        let is_token = |run: &Range<usize>| {
            let rest = text.get(run.start + prefix.len()..run.end).unwrap_or_default();
            let is_plain_words = rest.chars().all(|c| c.is_ascii_lowercase() || "_-.".contains(c))
                && rest.split(['_', '-', '.']).all(|word| word.len() < 16);
            rest.len() >= least && !is_plain_words
        };
        // `task-list` holds `sk-`; the other prefixes are telling wherever they stand.
        let may_start = |start| prefix != "sk-" || starts_a_word(text, start);
        found.extend(runs(text, prefix, &may_start, &in_token).filter(is_token));
    }
    found.extend(labelled_values(text));
    let lower = text.to_ascii_lowercase();
    for &(label, least) in LABELS {
        let values = runs(&lower, label, &|_| true, &in_bare_value).map(|run| run.start + label.len()..run.end);
        found.extend(values.filter(|value| value.len() >= least));
    }
    found.extend(logins(text));
    found.extend(options::passwords(text));
    found.extend(private_keys(text));
    found
}

/// A bit for each ASCII character in the text.
fn ascii_set(text: &str) -> u128 {
    text.bytes().filter(u8::is_ascii).fold(0, |set, byte| set | 1 << byte)
}

/// Whether a variable of this name, in upper case, is taken for a secret.
pub(crate) fn is_variable(name: &str) -> bool {
    VARIABLE_WORDS.iter().any(|word| name.contains(word))
}

/// How long a secret under this name is at least. `None` if the name labels no secret.
pub(crate) fn least_length(name: &str) -> Option<usize> {
    if ends_with_any(name, &["password", "passwd", "passphrase"]) {
        return Some(1);
    }
    (ends_with_any(name, NAME_ENDS) || is_variable(name)).then_some(6)
}

fn ends_with_any(name: &str, ends: &[&str]) -> bool {
    ends.iter().any(|end| {
        let letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
        letters.take(end.len()).eq(end.bytes().rev())
    })
}

fn in_bare_value(c: char) -> bool {
    !c.is_whitespace() && !"\"'`&;|<>()$\\".contains(c)
}

/// The values in `NAME=value`, `Name: value` and `"name": "value"` whose name labels a secret.
fn labelled_values(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'=' | b':')) {
        if found.last().is_none_or(|last| last.end <= at) {
            found.extend(labelled_value(text, at).into_iter().chain(cloud_key(text, at)).max_by_key(|it| it.end));
        }
    }
    found
}

/// The value in `aws_session_token : …`, where blanks may stand around the separator.
fn cloud_key(text: &str, separator: usize) -> Option<Range<usize>> {
    let label = text.get(..separator)?.trim_end().trim_end_matches(['"', '\'']);
    let name = label.get(label.trim_end_matches(in_name).len()..).filter(|name| ends_with_any(name, CLOUD_NAME_ENDS));
    let rest = name.and(text.get(separator + 1..))?.trim_start().trim_start_matches(['"', '\'']);
    let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"/+=".contains(c)).unwrap_or(rest.len());
    let start = text.len() - rest.len();
    Some(start..start + length).filter(|value| value.len() >= CLOUD_KEY_BYTES)
}

fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-".contains(c)
}

fn labelled_value(text: &str, separator: usize) -> Option<Range<usize>> {
    let (before, after) = (text.get(..separator)?, text.get(separator + 1..)?);
    let label = before.trim_end_matches(['"', '\'', '\\']);
    let name = label.get(label.trim_end_matches(in_name).len()..)?;
    let least = least_length(name)?;
    let is_assignment = text.as_bytes().get(separator) == Some(&b'=');
    let mut rest = if is_assignment { after } else { after.trim_start_matches(' ') };
    // In code and prose, `password: x` is too common to be taken for a secret.
    let is_header = !is_assignment && name.contains('-') || name.eq_ignore_ascii_case("authorization");
    let quote = ["\\\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote));
    // In `grep 'password='*.py`, the quote closes the label.
    let opener = label.get(..label.len() - name.len())?.trim_end_matches('-');
    let is_closing = label.len() == before.len() && quote.is_some_and(|quote| opener.ends_with(quote));
    if is_closing || !is_assignment && !is_header && quote.is_none() {
        return None;
    }
    // HTTPie writes `name==value`; a comparison has spaces, which end the name.
    rest = rest.strip_prefix('=').unwrap_or(rest);
    rest = rest.get(quote.map_or(0, str::len)..)?;
    if is_header
        && let Some(value) = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic()).strip_prefix(' ')
        && rest.len() - value.len() <= MAX_SCHEME_BYTES
    {
        rest = value;
    }
    // A quote that a space follows has more likely closed the label. What a substitution runs stays readable.
    let length = match quote.filter(|_| rest.starts_with(|c| c == '$' || in_bare_value(c))) {
        Some("'") => rest.find(['\'', '\n']),
        Some(_) => rest.find(['"', '\n', '$', '`', '\\']),
        None => rest.find(|c| !in_bare_value(c)),
    };
    let start = text.len() - rest.len();
    Some(start..start + length.unwrap_or(rest.len())).filter(|value| value.len() >= least)
}

/// The password in `://user:password@` or curl's `-u user:password`, or a token in a URL's user name.
fn logins(text: &str) -> Vec<Range<usize>> {
    let in_authority = |c: char| !c.is_whitespace() && !"/\"'".contains(c);
    let in_urls = runs(text, "://", &|_| true, &in_authority).filter_map(|run| {
        let (login, _) = text.get(run.start + 3..run.end)?.rsplit_once('@')?;
        let token = (login.len() >= 20).then_some(0);
        Some(run.start + 3 + login.find(':').map(|colon| colon + 1).or(token)?..run.start + 3 + login.len())
    });
    let mut found: Vec<_> = in_urls.collect();
    let curl = text.find("curl");
    for option in [" -u ", " --user "].into_iter().filter(|_| curl.is_some()) {
        found.extend(runs(text, option, &|at| curl < Some(at), &|c| !c.is_whitespace()).filter_map(|run| {
            let (_, password) = text.get(run.clone())?.split_once(':').filter(|(_, it)| !it.starts_with('$'))?;
            Some(run.end - password.len()..run.end - password.len() + password.trim_end_matches(['"', '\'']).len())
        }));
    }
    found.retain(|range| !range.is_empty());
    found
}

/// Each `start` with the run of characters that follows it. Runs do not overlap.
fn runs<'a>(
    text: &'a str,
    start: &'a str,
    may_start: &'a dyn Fn(usize) -> bool,
    belongs: &'a dyn Fn(char) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    // Setting a search up takes longer than finding that there is nothing to find.
    let places = text.contains(start).then(|| text.match_indices(start));
    places.into_iter().flatten().filter_map(move |(at, _)| {
        let rest = text.get(at + start.len()..).filter(|_| at >= done && may_start(at))?;
        done = at + start.len() + rest.find(|c| !belongs(c)).unwrap_or(rest.len());
        Some(at..done)
    })
}

/// An escape such as `\n` ends a word too, and so does a colour code.
fn starts_a_word(text: &str, start: usize) -> bool {
    match text.as_bytes().get(..start) {
        Some([.., b'\\', _] | [.., b'[' | b';' | b'0'..=b'9', b'm' | b'K']) => true,
        Some([.., last]) => !last.is_ascii_alphanumeric(),
        _ => true,
    }
}

/// Each from its first line to its last, or to the end of the text.
fn private_keys(text: &str) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    let mut open = None;
    for (at, _) in text.match_indices("PRIVATE KEY") {
        let longest_label = text.as_bytes().get(..at).unwrap_or_default().iter().rev().take(64);
        let label_bytes = longest_label
            .take_while(|&&byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ')
            .count();
        let before = text.get(..at - label_bytes).unwrap_or_default();
        let label = text.get(before.len()..at).unwrap_or_default();
        match open {
            None if before.ends_with("-----") && label.starts_with("BEGIN") => open = Some(before.len() - 5),
            Some(start) if label.starts_with("END") => {
                let after = text.get(at + "PRIVATE KEY".len()..).unwrap_or_default();
                keys.push(start..text.len() - after.trim_start_matches(" BLOCK").trim_start_matches('-').len());
                open = None;
            }
            _ => {}
        }
    }
    keys.extend(open.map(|start| start..text.len()));
    keys
}
