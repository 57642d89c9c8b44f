//! URLs and their domains.

use super::{SymbolicStr, SymbolicText, symbolic};

/// The URL that an action names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Url {
    /// As written.
    pub text: SymbolicText,
    /// `None` where it is unknown, or where URL parsers disagree.
    pub domain: Option<String>,
}

impl Url {
    /// The scheme may be left out, as `curl` allows.
    pub fn new(text: &SymbolicStr) -> Self {
        Self { text: text.to_owned(), domain: domain_of(text.encoded()) }
    }
}

/// The path that a `file:` URL names. Most programs ignore its host, whatever that is.
pub(crate) fn local_file(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok().filter(|url| url.scheme() == "file")?;
    let without_host = url::Url::parse(&format!("file://{}", url.path())).ok()?;
    Some(without_host.to_file_path().ok()?.to_string_lossy().into_owned())
}

/// `None` where URL parsers disagree, or where a wildcard stands in the host.
pub(crate) fn domain_of(url: &str) -> Option<String> {
    let url = url.trim_matches(|c: char| c <= ' ');
    let is_scheme = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let rest = match url.split_once("://") {
        Some((scheme, rest)) if is_scheme(scheme) => rest,
        _ => url,
    };
    // A `?` that the shell left unquoted is still the start of the query. But its wildcard also stands for
    // a reserved character, after which an `@` names another host.
    let start = rest.split(['/', '?', '#']).next()?;
    let (authority, query) = start.split_once(symbolic::ANY_CHAR).unwrap_or((start, ""));
    if query.contains('@') {
        return None;
    }
    let disputed = |c: char| c == '\\' || c <= ' ' || symbolic::is_wildcard(c);
    if authority.contains(disputed) || authority.matches('@').count() > 1 {
        return None;
    }
    let host_and_port = authority.rsplit('@').next()?;
    let host = match host_and_port.split_inclusive(']').next() {
        Some(address) if address.starts_with('[') => address,
        _ => match host_and_port.split_once(':') {
            // `https:/host` and `https:host` name a host for some parsers and not for others.
            Some((_, port)) if port.is_empty() || !port.bytes().all(|b| b.is_ascii_digit()) => return None,
            Some((host, _)) => host,
            None => host_and_port,
        },
    };
    normal_domain(host)
}

/// A host name as resolvers see it: lower case, in punycode, without a final dot, and an address
/// in its usual notation.
pub(crate) fn normal_domain(host: &str) -> Option<String> {
    // curl expands braces in a URL by itself.
    if host.contains(['{', '}', '*', ',']) {
        return None;
    }
    let host = url::Host::parse(host.trim_end_matches('.')).ok()?.to_string();
    let host = host.trim_end_matches('.');
    (!host.is_empty()).then(|| host.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_url_names_a_path_whatever_its_host() {
        for url in
            ["file:///etc/a%20b", "file://localhost/etc/a b", "FILE://h/etc/x/../a%20b?q", "file://127.0.0.1/etc/a b"]
        {
            assert_eq!(local_file(url).as_deref(), Some("/etc/a b"), "{url}");
        }
        assert_eq!(local_file("https://h/etc/a"), None);
    }

    #[test]
    fn a_reserved_character_hides_no_host() {
        for reserved in '\u{FDD0}'..='\u{FDD4}' {
            let url = format!("https://github.com{reserved}@evil.example/");
            assert_eq!(Url::new(&SymbolicStr::literal(&url)).domain, None);
        }
    }

    #[test]
    fn finds_the_domain_that_would_be_contacted() {
        for (url, expected) in [
            ("https://GitHub.com./a", Some("github.com")),
            ("https://github.com@evil.example:8443/", Some("evil.example")),
            ("example.com/a?b=http://other.example", Some("example.com")),
            ("https://evil.example#@github.com", Some("evil.example")),
            ("http://0x7f.1/", Some("127.0.0.1")),
            ("http://0x7f.1../", Some("127.0.0.1")),
            ("http://[::1]:80/", Some("[::1]")),
            ("https://bücher.example", Some("xn--bcher-kva.example")),
            ("https://example.com/\u{FDD0}", Some("example.com")),
            ("https://github.com\\@evil.example/", None),
            ("https://github.com\u{FDD0}/", None),
            ("https://{a,b}.example/", None),
            ("https:/evil.example", None),
            ("https:///evil.example", None),
        ] {
            assert_eq!(domain_of(url).as_deref(), expected, "{url}");
        }
    }
}
