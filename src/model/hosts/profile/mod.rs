//! What is stated of each host, and the helpers to state it with.

pub(crate) mod abilities;
pub(crate) mod browser;
pub(crate) mod equivalents;
pub(crate) mod mcp_name;
pub(crate) mod reshape;
pub(crate) mod spelling;
pub(crate) mod worktrees;

use serde_json::{Map, Value};

/// A tool's arguments.
pub(crate) type Args = Map<String, Value>;

/// All that policies, lints and proofs know of one host.
pub(crate) struct Profile {
    /// The value of the `host` field.
    pub name: &'static str,
    /// One for each way in which policyc runs there.
    pub abilities: &'static [abilities::Abilities],
    /// The first that fits a call is taken.
    pub spellings: &'static [spelling::Spelling],
    pub foreign_names: ForeignNames,
    /// The [portable name](mcp_name) for an MCP tool's, if the host does not write `mcp__SERVER__TOOL`.
    pub split_mcp_name: fn(&str) -> Option<String>,
    pub equivalents: Option<equivalents::Finder>,
    /// Whether each tool that `execute_code` calls comes to policyc as a call of its own.
    pub decides_tools_in_code: bool,
}

/// Whether a tool that the host's spellings lack is read as another host's tool of that name.
#[derive(Clone, Copy)]
pub(crate) enum ForeignNames {
    Never,
    /// `Bash` is, and a portable name such as `read_file` keeps the portable arguments.
    IfRenamed,
    Always,
}
