//! What a host calls the built-in tools and their arguments.

use serde_json::Value;

use super::Args;
use super::reshape::ReshapeError;

/// One tool of one host.
pub(crate) struct Spelling {
    pub name: &'static str,
    /// The portable tool.
    pub tool: &'static str,
    /// Each portable argument that the tool has, and the host's name for it.
    pub renames: &'static [(&'static str, &'static str)],
    pub applies: fn(&Args) -> bool,
    /// What renaming cannot do.
    pub reshape: fn(&mut Args) -> Result<(), ReshapeError>,
    pub elsewhere: Elsewhere,
}

/// Whether the name means this tool in a call from another host, or from none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Elsewhere {
    Never,
    Always,
    /// If the call has this argument.
    With(&'static str),
}

pub(crate) const fn spelt(
    name: &'static str,
    tool: &'static str,
    renames: &'static [(&'static str, &'static str)],
) -> Spelling {
    Spelling { name, tool, renames, applies: |_| true, reshape: |_| Ok(()), elsewhere: Elsewhere::Never }
}

impl Spelling {
    pub const fn when(self, applies: fn(&Args) -> bool) -> Self {
        Self { applies, ..self }
    }

    pub const fn then(self, reshape: fn(&mut Args) -> Result<(), ReshapeError>) -> Self {
        Self { reshape, ..self }
    }

    pub const fn elsewhere(self, elsewhere: Elsewhere) -> Self {
        Self { elsewhere, ..self }
    }
}

pub(crate) fn is_one_of(args: &Args, name: &str, values: &[&str]) -> bool {
    args.get(name).and_then(Value::as_str).is_some_and(|value| values.contains(&value))
}

pub(crate) const FILE_PATH: (&str, &str) = ("path", "file_path");
pub(crate) const PATH: (&str, &str) = ("path", "path");
pub(crate) const PATTERN: (&str, &str) = ("pattern", "pattern");
pub(crate) const CONTENT: (&str, &str) = ("content", "content");
pub(crate) const NEW_STRING: (&str, &str) = ("content", "new_string");
pub(crate) const URL: (&str, &str) = ("url", "url");
pub(crate) const URLS: (&str, &str) = ("urls", "urls");
