//! Tools that make and remove git worktrees in a folder of the host's.

use super::equivalents::{Equivalents, Given};

pub(crate) fn enter(folder: &str, args: Given<'_>, found: &mut Equivalents) {
    let folder = format!("{folder}/{}", args.text("name").unwrap_or("new"));
    found.partly().command(&["git", "worktree", "add", &folder]);
}

/// The call need not say which worktree it is.
pub(crate) fn exit(folder: &str, args: Given<'_>, found: &mut Equivalents) {
    if args.text("action") == Some("remove") {
        let force = if args.get("discard_changes").is_some_and(|it| it != false) { " --force" } else { "" };
        found.partly().script(&format!("git worktree remove{force} {folder}/*"));
    }
}
