//! Keeps secrets out of the audit log.
//!
//! The known formats are found by plain search, since compiling a regex would double a hook's time.

use std::ops::Range;

use serde_json::Value;

use super::Record;
use crate::diag::text::shortened;
use crate::eval::{Redaction, redact};

pub(super) const MASK: &str = "[redacted]";
const MAX_MESSAGE_CHARS: usize = 2000;

/// How tokens start, and how many characters follow at least.
#[rustfmt::skip]
const TOKENS: &[(&str, usize)] = &[
    ("AKIA", 16), ("ASIA", 16), ("ABIA", 16), ("ACCA", 16), ("AIza", 30), ("ya29.", 20), ("GOCSPX-", 20),
    ("ghp_", 20), ("gho_", 20), ("ghu_", 20), ("ghs_", 20), ("ghr_", 20), ("github_pat_", 20), ("glpat-", 16),
    ("xoxa-", 10), ("xoxb-", 10), ("xoxp-", 10), ("xoxr-", 10), ("xoxs-", 10), ("xapp-", 10),
    ("sk_live_", 10), ("sk_test_", 10), ("rk_live_", 10), ("whsec_", 20), ("sk-", 20), ("hf_", 30),
    ("npm_", 36), ("pypi-AgE", 20), ("dop_v1_", 30), ("dckr_pat_", 20), ("hvs.", 20), ("SG.", 40), ("eyJ", 30),
    ("AGE-SECRET-KEY-", 20),
];
/// What comes before a credential, in lower case, and how long that is at least.
const LABELS: &[(&str, usize)] = &[
    ("bearer ", 12),
    ("authorization: basic ", 8),
    ("authorization: token ", 8),
    ("api-key: ", 8),
    ("hooks.slack.com/services/", 20),
    ("secret_access_key=", 8),
    ("secret_access_key = ", 8),
    ("password=", 1),
    ("secret=", 8),
    ("token=", 8),
    ("api_key=", 8),
];
/// A variable with one of these in its name is taken for a secret.
const SECRET_NAMES: &[&str] = &["TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "_KEY"];

/// Masks the known formats, and the matches of the policies' `redact` rules.
pub(super) fn record(record: &mut Record, redactions: &[Redaction<'_>]) {
    let mut is_masked = false;
    let mut secrets = Vec::new();
    if let Some(call) = &mut record.call {
        for (name, value) in &mut call.env {
            let Some(value) = value else { continue };
            // A switch such as ALLOW_SECRETS=true is too short to be one.
            if value.len() > 5 && SECRET_NAMES.iter().any(|word| name.to_ascii_uppercase().contains(word)) {
                secrets.push(std::mem::replace(value, MASK.into()));
            } else if !text(value, redactions) {
                continue;
            }
            call.omitted.push(format!("env.{name}"));
        }
        for value in [&mut call.args, &mut call.context] {
            is_masked |= json(value, redactions);
        }
        for folder in [&mut call.cwd, &mut call.project, &mut call.home] {
            is_masked |= text(folder, redactions);
        }
        let mut disk = serde_json::to_value(&call.disk).unwrap_or_default();
        if json(&mut disk, redactions) {
            (call.disk, is_masked) = (serde_json::from_value(disk).unwrap_or_default(), true);
        }
        call.masked = is_masked;
        is_masked |= !call.omitted.is_empty();
    }
    let own = [&mut record.message, &mut record.action, &mut record.unsure, &mut record.error];
    let reports = record.shadow.iter_mut().chain(&mut record.warnings).map(|it| &mut it.message);
    for message in own.into_iter().chain(reports).flatten() {
        for secret in secrets.iter().filter(|secret| message.contains(*secret)).collect::<Vec<_>>() {
            *message = message.replace(secret, MASK);
        }
        text(message, redactions);
        if is_masked && message.contains('…') {
            *message = without_cut_words(message);
        }
        *message = shortened(message, MAX_MESSAGE_CHARS).into_owned();
    }
}

/// A message cuts long values short, and half a secret fits no pattern.
fn without_cut_words(message: &str) -> String {
    let whole_words = |part: &'_ str| match part.strip_suffix('…') {
        Some(cut) => format!("{}…", cut.trim_end_matches(|c: char| !c.is_whitespace() && c != '`')),
        None => part.to_owned(),
    };
    message.split_inclusive('…').map(whole_words).collect()
}

/// Whether anything changed.
fn text(text: &mut String, redactions: &[Redaction<'_>]) -> bool {
    let mut value = Value::String(std::mem::take(text));
    let is_changed = json(&mut value, redactions);
    if let Value::String(masked) = value {
        *text = masked;
    }
    is_changed
}

fn json(value: &mut Value, redactions: &[Redaction<'_>]) -> bool {
    let original = value.clone();
    known_formats(value);
    redact(value, redactions);
    *value != original
}

fn known_formats(value: &mut Value) {
    match value {
        Value::String(text) => *text = masked(std::mem::take(text)),
        Value::Array(items) => items.iter_mut().for_each(known_formats),
        Value::Object(fields) => {
            for (name, mut field) in std::mem::take(fields) {
                known_formats(&mut field);
                fields.insert(masked(name), field);
            }
        }
        _ => {}
    }
}

fn masked(text: String) -> String {
    let mut found = secrets(&text);
    if found.is_empty() {
        return text;
    }
    found.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::new(), 0);
    for range in found {
        if let Some(between) = text.get(done..range.start) {
            masked.extend([between, MASK]);
        }
        done = done.max(range.end);
    }
    masked + text.get(done..).unwrap_or_default()
}

fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let in_token = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    for &(prefix, least) in TOKENS.iter().filter(|(prefix, least)| text.len() >= prefix.len() + least) {
        let is_token = |run: &Range<usize>| {
            let rest = text.get(run.start + prefix.len()..run.end).unwrap_or_default();
            let is_plain_words = rest.chars().all(|c| c.is_ascii_lowercase() || "_-.".contains(c))
                && rest.split(['_', '-', '.']).all(|word| word.len() < 16);
            rest.len() >= least && !is_plain_words
        };
        // `task-list` holds `sk-`; longer prefixes are telling wherever they stand.
        let may_start = |start| prefix.len() > 3 || starts_a_word(text, start);
        found.extend(runs(text, prefix, &may_start, &in_token).filter(is_token));
    }
    let lower = text.to_ascii_lowercase();
    let in_value = |c: char| !c.is_whitespace() && !"\"'`&;|<>()$\\".contains(c);
    for &(label, least) in LABELS.iter().filter(|(label, _)| lower.contains(label)) {
        for quote in ["", "\"", "'"] {
            let label = [label, quote].concat();
            let values = runs(&lower, &label, &|_| true, &in_value).map(|run| run.start + label.len()..run.end);
            found.extend(values.filter(|value| value.len() >= least));
        }
    }
    let in_authority = |c: char| !c.is_whitespace() && !"/\"'".contains(c);
    found.extend(runs(text, "://", &|_| true, &in_authority).filter_map(|run| {
        let authority = text.get(run.start + 3..run.end)?;
        let password = run.start + 4 + authority.find(':')?..run.start + 3 + authority.rfind('@')?;
        (!password.is_empty()).then_some(password)
    }));
    found.extend(private_keys(text));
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
    let searched = if text.contains(start) { text } else { "" };
    searched.match_indices(start).filter_map(move |(at, _)| {
        let rest = text.get(at + start.len()..).filter(|_| at >= done && may_start(at))?;
        done = at + start.len() + rest.find(|c| !belongs(c)).unwrap_or(rest.len());
        Some(at..done)
    })
}

/// An escape such as `\n` ends a word too.
fn starts_a_word(text: &str, start: usize) -> bool {
    match text.as_bytes().get(..start) {
        Some([.., b'\\', _]) => true,
        Some([.., last]) => !last.is_ascii_alphanumeric(),
        _ => true,
    }
}

/// Each from its first line to its last, or to the end of the text.
fn private_keys(text: &str) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    let mut open = None;
    for (at, _) in text.match_indices("PRIVATE KEY") {
        let longest_label = text.as_bytes().get(..at).unwrap_or_default().iter().rev().take(32);
        let label_bytes = longest_label.take_while(|&&byte| byte.is_ascii_uppercase() || byte == b' ').count();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_the_known_formats() {
        let filler = "a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8i9J0";
        for (prefix, _) in TOKENS {
            assert_eq!(masked(format!("é k={prefix}{filler} x")), "é k=[redacted] x", "{prefix}");
        }
        for (text, expected) in [
            ("-H 'Authorization: Bearer abcdef0123456789'", "-H 'Authorization: Bearer [redacted]'"),
            ("psql postgres://app:p@ss@db/x", "psql postgres://app:[redacted]@db/x"),
            ("PGPASSWORD='hunter2' psql", "PGPASSWORD='[redacted]' psql"),
            ("a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b", "a [redacted] b"),
            ("a -----BEGIN PRIVATE KEY-----\nMII", "a [redacted]"),
            ("printf 'x\\nsk-a1B2c3D4e5F6g7H8i9J0'", "printf 'x\\n[redacted]'"),
        ] {
            assert_eq!(masked(text.into()), expected);
        }
    }

    #[test]
    fn leaves_ordinary_text() {
        for text in [
            "git switch task-1234567890-fix-the-thing",
            "pip install sk-learn-extra-long-package-name",
            "curl https://example.com:8080/a@b ssh://git@host/x",
            "curl -H \"Authorization: Bearer $TOKEN\" --password=$PASS",
            "grep 'PRIVATE KEY' notes",
        ] {
            assert_eq!(masked(text.into()), text);
        }
    }

    #[test]
    fn drops_a_word_that_was_cut() {
        assert_eq!(without_cut_words("`curl -u ghp_a1…` contacts x"), "`curl -u …` contacts x");
    }
}
