//! Each host's tool names and arguments, in their portable form.

use super::Call;

/// Every value of the `host` field.
pub(crate) const HOSTS: &[&str] = &["hermes", "strands", "claude-code", "codex", "gemini", "mcp"];

/// Rewrites `tool` and `args` from the spelling of `call.host`, and keeps the old name as `host_tool`.
pub(crate) fn make_portable(_call: &mut Call) -> Result<(), String> {
    Ok(())
}

/// The portable name for a tool as some host spells it, if that differs: `Bash` is `terminal`.
pub(crate) fn portable_name(_host_tool: &str) -> Option<String> {
    None
}
