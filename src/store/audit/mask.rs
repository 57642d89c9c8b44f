//! Keeps secrets out of the audit log.

use serde_json::Value;

use super::{Record, secrets};
use crate::diag::text::shortened;
use crate::eval::{Redaction, redact, replaced};

pub(super) const MASK: &str = "[redacted]";
const MAX_MESSAGE_CHARS: usize = 2000;

/// Masks the known formats, and the matches of the policies' `redact` rules.
pub(super) fn record(record: &mut Record, redactions: &[Redaction<'_>]) {
    let mut is_masked = false;
    let mut hidden = Vec::new();
    if let Some(call) = &mut record.call {
        for (name, value) in &mut call.env {
            let Some(value) = value else { continue };
            // A switch such as ALLOW_SECRETS=true is too short to be one.
            if value.len() > 5 && secrets::is_variable(&name.to_ascii_uppercase()) {
                hidden.push(std::mem::replace(value, MASK.into()));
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
        for secret in hidden.iter().filter(|secret| message.contains(*secret)).collect::<Vec<_>>() {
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
                if field
                    .as_str()
                    .is_some_and(|text| secrets::least_length(&name).is_some_and(|least| text.len() >= least))
                {
                    field = MASK.into();
                }
                known_formats(&mut field);
                fields.insert(masked(name), field);
            }
        }
        _ => {}
    }
}

fn masked(text: String) -> String {
    replaced(&text, secrets::find(&text).into_iter().map(|range| (range, MASK.to_owned())).collect()).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_the_known_formats() {
        let filler = "a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8i9J0";
        for (prefix, _) in secrets::TOKENS {
            assert_eq!(masked(format!("é k={prefix}{filler} x")), "é k=[redacted] x", "{prefix}");
        }
        for (text, expected) in [
            ("-H 'Authorization: Bearer abcdef0123456789'", "-H 'Authorization: Bearer [redacted]'"),
            ("psql postgres://app:p@ss@db/x", "psql postgres://app:[redacted]@db/x"),
            ("PGPASSWORD='hunter2' psql", "PGPASSWORD='[redacted]' psql"),
            ("PGPASSWORD='pa$$w&rd x' psql", "PGPASSWORD='[redacted]' psql"),
            ("db --password=\"correct horse\" -v", "db --password=\"[redacted]\" -v"),
            ("sh -c \"db password=\\\"abc\\\" x\"", "sh -c \"db password=\\\"[redacted]\\\" x\""),
            ("-H \"Authorization: S3CRETvalue99\" a", "-H \"Authorization: [redacted]\" a"),
            ("-H 'authorization:Bot S3CRETvalue99'", "-H 'authorization:Bot [redacted]'"),
            ("-H 'X-Api-Key: 0123456789'", "-H 'X-Api-Key: [redacted]'"),
            ("SSH_KEY=abcdef1 MY_CREDENTIALS=abcdef2 x", "SSH_KEY=[redacted] MY_CREDENTIALS=[redacted] x"),
            ("curl 'a.b/?token=abc1234&x=1'", "curl 'a.b/?token=[redacted]&x=1'"),
            ("aws_secret_access_key = abcdef/123", "aws_secret_access_key = [redacted]"),
            ("-d '{\"password\": \"a b\", \"n\": 1}'", "-d '{\"password\": \"[redacted]\", \"n\": 1}'"),
            ("http a.b token==abcdefgh12", "http a.b token==[redacted]"),
            ("curl -u bob:hunter2 a.b", "curl -u bob:[redacted] a.b"),
            ("git clone https://0123456789abcdef01234567@a.b/c", "git clone https://[redacted]@a.b/c"),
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
            "grep 'password='*.py; touch marker; echo 'a'",
            "python -c \"print('Token:',x); go('a')\"",
            "docker run -u 1000:1000 curlimages/curl a",
            "grep -r \"password=\" . --include=\"*.py\"",
            "PASSWORD=\"$(pick; touch marker)\" docker run -u 1000:1000 a",
            "f(max_tokens=100000, tokenizer=default, sort_key=length, token=None)",
            "if password == other: token = next(tokens)",
        ] {
            assert_eq!(masked(text.into()), text);
        }
    }

    #[test]
    fn a_key_of_an_argument_labels_its_value() {
        let mut args =
            serde_json::json!({"headers": {"Authorization": "Basic dXNlcg=="}, "apiKey": "abcdef", "key": "weather"});
        known_formats(&mut args);
        assert_eq!(args, serde_json::json!({"headers": {"Authorization": MASK}, "apiKey": MASK, "key": "weather"}));
    }

    #[test]
    fn drops_a_word_that_was_cut() {
        assert_eq!(without_cut_words("`curl -u ghp_a1…` contacts x"), "`curl -u …` contacts x");
    }
}
