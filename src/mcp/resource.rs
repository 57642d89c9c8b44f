//! The use of a resource, as the call that rules see.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::error::RequestError;
use super::{HOST, portable_call};
use crate::model::{Call, web};

/// In other schemes, what looks like a host is a name of the server's: `memo://insights`, `ui://chart.html`.
const NETWORK_SCHEMES: [&str; 8] = ["http", "https", "ws", "wss", "ftp", "ftps", "sftp", "ssh"];
/// URL parsers drop these wherever they stand.
const IGNORED: [char; 3] = ['\t', '\n', '\r'];

/// A file is a `read_file` and a network address a `web_fetch`. Any other is the server's tool `resources/read`.
pub(super) fn call(server: Option<&str>, method: &str, uri: &str) -> Result<Call, RequestError> {
    // As URL parsers do.
    let cleaned = uri.trim_matches(|c: char| c <= ' ').replace(IGNORED, "");
    let is_scheme = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    // `git+https` travels as `https`.
    let is_network = |scheme: &str| scheme.split('+').any(|part| NETWORK_SCHEMES.contains(&part));
    let mut call = match cleaned.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => {
            let standard = web::local_file(&format!("file://{}", without_host(rest)));
            let standard = standard.ok_or(RequestError::BadFileUri)?;
            read_file(uri, standard, without_parsing(rest))
        }
        Some((scheme, _)) if is_network(&scheme.to_ascii_lowercase()) => {
            Call::new("web_fetch", json!({ "uri": uri, "url": uri }))
        }
        Some(_) => portable_call(server, "resources/read", json!({ "uri": uri }))?,
        None => read_file(uri, uri.to_owned(), decoded(uri)),
    };
    call.host = Some(HOST.into());
    call.host_tool = Some(method.to_owned());
    Ok(call)
}

/// Where servers may disagree on the file, both are read.
fn read_file(uri: &str, path: String, other: String) -> Call {
    let others = (other != path && !other.is_empty()).then(|| ("paths".to_owned(), json!([other])));
    let args = [("uri".to_owned(), uri.into()), ("path".to_owned(), path.into())].into_iter().chain(others);
    Call::new("read_file", args.collect::<Value>())
}

/// What follows `file:`, as an absolute path. Most servers ignore a host, whatever it is.
fn without_host(rest: &str) -> String {
    let rest = rest.replace('\\', "/");
    let path = rest.strip_prefix("//").map_or(rest.as_str(), |it| it.trim_start_matches(|c| !"/?#".contains(c)));
    format!("/{}", path.trim_start_matches('/'))
}

/// The path for a server that only cuts off `file://`. To that, `file://.env` has no host, and `..` counts after a `#`.
fn without_parsing(rest: &str) -> String {
    let rest = rest.strip_prefix("//").unwrap_or(rest);
    let rest = rest.strip_prefix("localhost").filter(|path| path.starts_with('/')).unwrap_or(rest);
    let whole = decoded(rest);
    match rest.split_once(['?', '#']) {
        Some((path, _)) if !whole.contains("..") => decoded(path),
        _ => whole,
    }
}

/// Percent-decodes a path, and resolves nothing in it.
fn decoded(path: &str) -> String {
    percent_decode_str(&path.replace(IGNORED, "")).decode_utf8_lossy().into_owned()
}
