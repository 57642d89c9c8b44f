//! Absolute, normalised paths, which may be partly known (see [`symbolic`](mod@super::symbolic)).

use serde::{Deserialize, Serialize};

use super::symbolic::{UNKNOWN, symbolic};
use super::{SymbolicStr, SymbolicText};

/// Where a path in a policy starts. Resolved for each call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Anchor {
    Root,
    Home,
    Project,
}

/// The path that an action names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Path {
    text: SymbolicText,
    as_walked: Option<SymbolicText>,
}

impl Path {
    /// Resolves text against a folder. `None` if nothing is known of the result.
    ///
    /// An unknown start may itself be absolute, so `$x/usr` is `/**/usr` wherever it runs. So is
    /// `usr` in an unknown folder.
    pub fn resolve(text: &SymbolicStr, folder: Option<&SymbolicStr>) -> Option<Self> {
        let joined = match folder {
            _ if text.starts_with('/') => text.to_owned(),
            _ if text.starts_with(UNKNOWN) => symbolic!["/", text],
            Some(folder) => symbolic![folder, "/", text],
            None => symbolic!["/", UNKNOWN, "/", text],
        };
        let path = if is_normal(&joined) {
            Self { text: joined, as_walked: None }
        } else {
            let walks = joined.ends_with('/') || joined.ends_with("/.") || joined.contains("/..");
            Self { text: normalise(&joined), as_walked: walks.then_some(joined) }
        };
        let nothing_known =
            !text.starts_with('/') && path.text.has_unknown() && path.text.chars().all(|c| c == '/' || c == UNKNOWN);
        (!nothing_known).then_some(path)
    }

    /// Starts with `/` and has no empty, `.` or `..` segment.
    pub fn text(&self) -> &SymbolicStr {
        &self.text
    }

    pub fn into_text(self) -> SymbolicText {
        self.text
    }

    /// The path as the kernel walks it: `link/..` and `link/` both go through the link.
    pub fn as_walked(&self) -> &SymbolicStr {
        self.as_walked.as_deref().unwrap_or(&self.text)
    }

    /// The number of the descriptor that the path stands for.
    pub fn descriptor(&self) -> Option<u32> {
        match self.text.known()? {
            "/dev/stdin" => Some(0),
            "/dev/stdout" => Some(1),
            "/dev/stderr" => Some(2),
            text => text.strip_prefix("/dev/fd/").or_else(|| text.strip_prefix("/proc/self/fd/"))?.parse().ok(),
        }
    }

    /// /dev/null and the standard streams, which are not targets.
    pub fn is_stream(&self) -> bool {
        let Some(device) = self.text.strip_prefix("/dev/") else {
            return matches!(
                self.text.strip_prefix("/proc/self/fd/").and_then(SymbolicStr::known),
                Some("0" | "1" | "2")
            );
        };
        let Some(device) = device.known() else { return false };
        let is_descriptor = |number: &str| number.bytes().all(|byte| byte.is_ascii_digit());
        matches!(device, "null" | "stdin" | "stdout" | "stderr" | "tty")
            || device.strip_prefix("fd/").is_some_and(is_descriptor)
    }
}

/// The name between a tilde and the first slash, and the rest.
pub(crate) fn split_tilde(text: &SymbolicStr) -> Option<(&SymbolicStr, &SymbolicStr)> {
    let rest = text.strip_prefix('~')?;
    Some(rest.split_at(rest.find('/').unwrap_or(rest.len())))
}

/// Each folder that `~name` may stand for, the likeliest first; none if it is a file's own name.
///
/// The accounts of the machine are not asked, so that a replay elsewhere agrees. Another user's
/// home is therefore both the usual one and an unknown one, which any rule on a folder may concern.
pub(crate) fn tilde_folders(name: &SymbolicStr, home: &SymbolicStr, cwd: &SymbolicStr) -> Vec<SymbolicText> {
    let (homes, own_name) = home.rsplit_once('/').unwrap_or_default();
    let is_login = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "._-@".contains(c));
    let is_in_folder_stack = name.strip_prefix(['+', '-']).unwrap_or(name).chars().all(|c| c.is_ascii_digit());
    match name.known() {
        _ if name.is_empty() || name == own_name => vec![home.to_owned()],
        Some("+" | "0" | "+0") => vec![cwd.to_owned()],
        Some("root") if homes != "/Users" => vec!["/root".into()],
        _ if is_in_folder_stack => vec![symbolic![UNKNOWN]],
        _ if is_login => {
            let homes =
                if homes.ends_with("/home") || homes == "/Users" { homes } else { SymbolicStr::constant("/home") };
            vec![symbolic![homes, "/", name], symbolic!["/", UNKNOWN, "/", name]]
        }
        _ => Vec::new(),
    }
}

fn is_normal(absolute: &SymbolicStr) -> bool {
    absolute
        .encoded()
        .as_bytes()
        .split(|&byte| byte == b'/')
        .skip(1)
        .all(|segment| !matches!(segment, b"" | b"." | b".."))
}

/// Removes empty, `.` and `..` segments from an absolute path, without looking at any disk.
pub(crate) fn normalise(absolute: &SymbolicStr) -> SymbolicText {
    let mut normal = SymbolicText::with_capacity(absolute.len());
    for segment in absolute.split('/') {
        if segment == ".." {
            step_up(&mut normal);
        } else if !segment.is_empty() && segment != "." {
            normal.push('/');
            normal.push(segment);
        }
    }
    if normal.is_empty() {
        normal.push('/');
    }
    normal
}

fn step_up(path: &mut SymbolicText) {
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let was_unknown = name.has_unknown();
    path.truncate(folder.len());
    if was_unknown {
        // The unknown part may be empty or many segments deep.
        path.truncate(path.rfind('/').unwrap_or(0));
        path.extend(['/', UNKNOWN]);
    }
}

/// Whether `path` is `folder` or lies in it, by segment. Both are normalised and taken literally.
pub(crate) fn is_under(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl SymbolicStr {
    /// As [`is_under`], by spelling: a wildcard is under only the same wildcard.
    pub fn is_under(&self, folder: &Self) -> bool {
        is_under(self.encoded(), folder.encoded())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(text: &'static str, folder: Option<&'static str>) -> Option<String> {
        let path =
            Path::resolve(&SymbolicStr::constant(text).replace('$', UNKNOWN), folder.map(SymbolicStr::constant))?;
        Some(path.text().shown().into_owned())
    }

    #[test]
    fn resolves_known_and_unknown_parts() {
        for (text, folder, expected) in [
            ("../../../etc/", Some("/a/b"), Some("/etc")),
            ("//tmp/./x", None, Some("/tmp/x")),
            ("..", Some("/"), Some("/")),
            ("$/usr", Some("/a"), Some("/**/usr")),
            ("usr", None, Some("/**/usr")),
            ("/$", None, Some("/**")),
            ("/tmp/a/$/..", None, Some("/tmp/**")),
            ("$", Some("/a"), None),
            ("$/$/", Some("/a"), None),
            (".", None, None),
        ] {
            assert_eq!(resolved(text, folder).as_deref(), expected, "{text}");
        }
    }
}
