//! Claude Code's tools beyond its shell, file and web tools.

use super::{Equivalents, Given};

const WORKTREES: &str = ".claude/worktrees";

pub(super) fn find(tool: &str, args: Given<'_>, found: &mut Equivalents) -> Option<()> {
    match tool {
        "Workflow" => found.partly().read(args.text("scriptPath")?),
        // With a `path`, it enters a worktree that exists.
        "EnterWorktree" if args.text("name").is_some() || args.text("path").is_none() => {
            let folder = format!("{WORKTREES}/{}", args.text("name").unwrap_or("new"));
            found.partly().command(&["git", "worktree", "add", &folder]);
        }
        // The call does not say which worktree it is.
        "ExitWorktree" if args.text("action")? == "remove" => {
            let force = if args.get("discard_changes").is_some_and(|it| it != false) { " --force" } else { "" };
            found.partly().script(&format!("git worktree remove{force} {WORKTREES}/*"));
        }
        _ => {}
    }
    Some(())
}
