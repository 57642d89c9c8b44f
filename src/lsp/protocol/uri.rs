//! URIs and paths.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::compiler::driver::tidy;

/// What no URI's path may hold, though some clients leave it as it is.
const ILLEGAL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
const ILLEGAL_IN_A_PATH: &AsciiSet = &ILLEGAL.add(b'%').add(b'?').add(b'#');

pub(crate) fn mended(uri: &str) -> String {
    if uri.parse::<Uri>().is_ok() { uri.to_owned() } else { utf8_percent_encode(uri, ILLEGAL).to_string() }
}

/// Mends the URIs in a message's parameters, since [`Uri`] is strict.
pub(super) fn mend_all(params: &mut Value) {
    match params {
        Value::Array(items) => items.iter_mut().for_each(mend_all),
        Value::Object(members) => members.iter_mut().for_each(|(key, value)| match value {
            Value::String(uri) if key == "uri" || key == "rootUri" => *uri = mended(uri),
            other => mend_all(other),
        }),
        _ => {}
    }
}

/// `None` unless it names a file of this machine. A drive's letter is put in lower case, as clients differ in it.
pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    let (_, rest) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let path = rest.strip_prefix("//").map_or(rest, |rest| rest.strip_prefix("localhost").unwrap_or(rest));
    let mut path = percent_decode_str(path.split(['?', '#']).next()?).decode_utf8().ok()?.into_owned();
    if let [b'/', letter, b':', b'/' | b'\\', ..] = path.as_bytes()
        && letter.is_ascii_alphabetic()
    {
        path.get_mut(1..2)?.make_ascii_lowercase();
        path = path.replace('\\', "/");
    }
    path.starts_with('/').then(|| tidy(Path::new(&path)))
}

pub(crate) fn of_path(path: &Path) -> Option<Uri> {
    format!("file://{}", utf8_percent_encode(path.to_str()?, ILLEGAL_IN_A_PATH)).parse().ok()
}
