//! Text as a JSON string, or as one word of shell code. The shell's styles differ only in what they leave bare.

/// A policy's string literals are the same.
pub(crate) fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The same JSON with these characters written as `\u` escapes. They may only stand in its strings.
pub(crate) fn with_json_escapes(json: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_escaped(c) {
            escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Always in quotes.
pub(crate) fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// For a command that will run. Safe in any place: a bare `a=b` or `%1` would be no program's name.
pub(crate) fn shell_word(text: &str) -> String {
    bare_or_quoted(text, "/._-+,:@")
}

/// For an example that people read, where `--flag=value` should look as they would type it.
pub(crate) fn example_word(text: &str) -> String {
    bare_or_quoted(text, "/._-+,:@=%")
}

/// With backslashes, as `printf %q` writes it.
pub(crate) fn backslashed(text: &str) -> String {
    if text.is_empty() || text.contains('\n') {
        return single_quoted(text);
    }
    let escape = |c: char| (c.is_ascii() && !is_plain(c, "_-./:=@%+")).then_some('\\');
    text.chars().flat_map(|c| escape(c).into_iter().chain([c])).collect()
}

fn bare_or_quoted(text: &str, plain_signs: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| is_plain(c, plain_signs)) {
        text.to_owned()
    } else {
        single_quoted(text)
    }
}

fn is_plain(c: char, plain_signs: &str) -> bool {
    c.is_ascii_alphanumeric() || plain_signs.contains(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_styles_side_by_side() {
        for (text, expected) in [
            ("", ["''"; 4]),
            ("a/b.c", ["'a/b.c'", "a/b.c", "a/b.c", "a/b.c"]),
            ("a=1,2", ["'a=1,2'", "'a=1,2'", "a=1,2", r"a=1\,2"]),
            ("it's", [r"'it'\''s'", r"'it'\''s'", r"'it'\''s'", r"it\'s"]),
            ("a\n$b", ["'a\n$b'"; 4]),
        ] {
            assert_eq!([single_quoted, shell_word, example_word, backslashed].map(|style| style(text)), expected);
        }
    }
}
