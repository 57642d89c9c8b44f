//! A policy with all that it uses, as one text that a person can read before signing it.
//!
//! ```text
//! policyc-bundle 1
//! serial 7
//! --- {"kind":"file","name":"main.policy","bytes":37,"links":{"../a.policy":"../a.policy"}}
//! use std.git …
//! --- {"kind":"pack","name":"std.git","bytes":9120}
//! …
//! sha256 <of all the lines above>
//! ```
//!
//! The first part is the root. A part's `links` say which part each path after `use` or `lines` meant where the bundle
//! was made, so no path is ever looked up again, and nothing in the text tells where or when that was.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::driver::{Compilation, Trust, compile_with_conditions};
use super::id::IndexMap;
use super::ir::CondId;
use super::{Files, Origin};
use crate::text::sha256_hex;

/// No policy starts so, which makes a program that knows no bundles refuse one.
const MAGIC: &str = "policyc-bundle ";
const VERSION: u64 = 1;
const SERIAL: &str = "serial ";
const PART: &str = "--- ";
const CHECKSUM: &str = "sha256 ";
const LAST_LINE_BYTES: usize = CHECKSUM.len() + 64 + 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// A policy, a list, or the calls or decisions of a snapshot.
    File,
    Pack,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Part {
    pub text: String,
    /// The name of a file, by the path that this one calls it.
    pub links: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Heading {
    kind: Kind,
    name: String,
    bytes: usize,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    links: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Bundle {
    pub serial: u64,
    pub parts: IndexMap<(Kind, String), Part>,
    /// What messages put before the name of a file, such as `company.bundle!/`. It is not stored.
    pub shown_in: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BundleError {
    #[error("it is not a bundle; `policyc bundle` makes one")]
    Foreign,
    #[error("the bundle has format {0}, and this policyc reads only format {VERSION}; upgrade policyc")]
    Version(u64),
    #[error("the bundle's line ends were changed to CRLF; copy it as a binary file")]
    LineEnds,
    #[error("the bundle is truncated, or has text after its checksum")]
    Truncated,
    #[error("the bundle was changed after it was made")]
    Changed,
    #[error("the bundle is malformed")]
    Malformed,
}

/// Whether a text claims to be a bundle.
pub(crate) fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes())
}

/// The checksum of a bundle that is whole and unchanged.
pub(crate) fn checksum(bytes: &[u8]) -> Result<String, BundleError> {
    if !is_bundle(bytes) {
        return Err(BundleError::Foreign);
    }
    let (body, last_line) = bytes.split_at(bytes.len().saturating_sub(LAST_LINE_BYTES));
    let stated = last_line.strip_prefix(CHECKSUM.as_bytes()).and_then(|rest| rest.strip_suffix(b"\n"));
    let stated = stated.ok_or(BundleError::Truncated)?;
    let real = sha256_hex(body);
    if stated == real.as_bytes() { Ok(real) } else { Err(BundleError::Changed) }
}

impl Bundle {
    /// `name` is that of its file.
    pub fn decode(bytes: &[u8], name: &str) -> Result<Self, BundleError> {
        let first_line = bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let version = first_line.strip_prefix(MAGIC.as_bytes()).ok_or(BundleError::Foreign)?;
        if version.ends_with(b"\r") {
            return Err(BundleError::LineEnds);
        }
        let version = str::from_utf8(version).ok().and_then(|digits| digits.parse().ok());
        if let Some(other) = version.filter(|&it| it != VERSION) {
            return Err(BundleError::Version(other));
        }
        checksum(bytes)?;
        let body = bytes.get(first_line.len() + 1..bytes.len() - LAST_LINE_BYTES).filter(|_| version.is_some());
        body.and_then(|body| Self::parse(str::from_utf8(body).ok()?, name)).ok_or(BundleError::Malformed)
    }

    fn parse(body: &str, name: &str) -> Option<Self> {
        let (serial, mut rest) = body.strip_prefix(SERIAL)?.split_once('\n')?;
        let mut parts = IndexMap::default();
        while !rest.is_empty() {
            let (heading, after) = rest.strip_prefix(PART)?.split_once('\n')?;
            let Heading { kind, name, bytes, links } = serde_json::from_str(heading).ok()?;
            let (text, after) = after.split_at_checked(bytes)?;
            rest = after.strip_prefix('\n')?;
            if parts.insert((kind, name), Part { text: text.to_owned(), links }).is_some() {
                return None;
            }
        }
        let has_root = !parts.is_empty();
        has_root.then_some(Self { serial: serial.parse().ok()?, parts, shown_in: format!("{name}!/") })
    }

    pub fn encode(&self) -> serde_json::Result<String> {
        let mut text = format!("{MAGIC}{VERSION}\n{SERIAL}{}\n", self.serial);
        for ((kind, name), part) in &self.parts {
            let heading =
                Heading { kind: *kind, name: name.clone(), bytes: part.text.len(), links: part.links.clone() };
            text.extend([PART, &serde_json::to_string(&heading)?, "\n", &part.text, "\n"]);
        }
        text += &format!("{CHECKSUM}{}\n", sha256_hex(&text));
        Ok(text)
    }

    pub fn root(&self) -> Origin {
        match self.parts.first() {
            Some(((Kind::Pack, name), _)) => Origin::Pack(name.clone()),
            first => Origin::File(first.map(|((_, name), _)| name.into()).unwrap_or_default()),
        }
    }

    /// Compiles one of its parts, and reads nothing else.
    pub fn compile(self: &Arc<Self>, root: &Origin, conditions: &[String]) -> (Compilation, Vec<CondId>) {
        let (compilation, ids) = compile_with_conditions(root, &**self, Trust::Bundled(&self.shown_in), conditions);
        (Compilation { bundle: Some(self.clone()), ..compilation }, ids)
    }

    /// The name of the file that messages show so.
    pub fn name_of<'a>(&self, shown: &'a str) -> Option<&'a str> {
        shown.strip_prefix(&self.shown_in)
    }

    fn part(&self, kind: Kind, name: &str) -> Option<&Part> {
        self.parts.get(&(kind, name.to_owned()))
    }

    pub fn file(&self, name: &str) -> Option<&Part> {
        self.part(Kind::File, name)
    }
}

impl Files for Bundle {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let part = path.to_str().and_then(|name| self.file(name));
        part.map(|part| part.text.as_bytes().to_vec()).ok_or_else(|| io::Error::other("it is not in the bundle"))
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }

    fn beside(&self, _shown: &Path, real: &Path, target: &str) -> PathBuf {
        let linked = real.to_str().and_then(|name| self.file(name)?.links.get(target));
        linked.map_or(target, String::as_str).into()
    }

    fn pack(&self, name: &str) -> Option<&str> {
        self.part(Kind::Pack, name).map(|part| part.text.as_str())
    }
}
