//! Which tools have equivalents, and under which names. Proofs rest on this table, so a tool that it lacks has none.

/// Tools of one host, by their value of `tool`, and the portable tools that their equivalents can be.
pub(crate) struct Family {
    pub host: &'static str,
    pub tools: &'static [&'static str],
    /// `None` for those that forward a call of any tool.
    pub portable: Option<&'static [&'static str]>,
}

/// Strands' tools that call a tool on an MCP server, each with the argument that then holds [`FORWARDING`].
pub(crate) const FORWARDERS: [(&str, &str); 2] = [("mcp_client", "action"), ("mcp_router", "command")];
pub(crate) const FORWARDING: &str = "call_tool";
/// Their other arguments.
pub(crate) const FORWARDERS_ARGUMENTS: &[&str] = &["connection_id", "tool_name", "tool_args", "arguments"];

const fn family(host: &'static str, tools: &'static [&'static str], portable: &'static [&'static str]) -> Family {
    Family { host, tools, portable: Some(portable) }
}

pub(crate) const FAMILIES: &[Family] = &[
    Family { host: "strands", tools: &[FORWARDERS[0].0, FORWARDERS[1].0], portable: None },
    family("strands", &["bash", "sandbox_shell", "use_aws", "cron", "environment", "load_tool"], &["terminal"]),
    family("strands", &["read", "image_reader", "nova_reels", "chat_video", "slack"], &["read_file"]),
    family("strands", &["write", "speak", "diagram"], &["write_file"]),
    family("strands", &["edit"], &["patch"]),
    family("strands", &["file_editor", "sandbox_file_editor", "journal"], &["read_file", "write_file", "patch"]),
    family("strands", &["code_interpreter"], &["terminal", "execute_code", "read_file", "write_file"]),
    family("strands", &["browser"], &["web_fetch", "execute_code", "read_file", "write_file"]),
    family("strands", &["use_computer"], &["terminal", "read_file"]),
    // The cookie files of `http_request`.
    family("strands", &["web_fetch"], &["read_file", "write_file"]),
    family("strands", &["tavily_search", "exa_search"], &["web_search"]),
    family("strands", &["tavily_extract", "tavily_crawl", "tavily_map", "exa_get_contents"], &["web_fetch"]),
    family("strands", &["a2a_discover_agent", "a2a_send_message", "a2a_client"], &["web_fetch"]),
    family("strands", &["rss"], &["web_fetch", "read_file"]),
    family("strands", &["bright_data"], &["web_search", "web_fetch", "write_file"]),
    family("hermes", &["text_to_speech"], &["write_file"]),
    family("hermes", &["skill_manage"], &["terminal", "write_file", "patch"]),
    family("hermes", &["cronjob"], &["terminal"]),
    family("hermes", &["browser_cdp"], &["web_fetch", "execute_code", "read_file", "write_file"]),
    family("hermes", &["browser_console"], &["execute_code"]),
    family("hermes", &["vision_analyze", "video_analyze", "image_generate"], &["web_fetch", "read_file"]),
    family("hermes", &["video_generate", "xai_video_edit", "xai_video_extend"], &["web_fetch", "read_file"]),
    family("hermes", &["x_search"], &["web_search"]),
    family("hermes", &["kanban_attach_url", "meet_join"], &["web_fetch"]),
    family("hermes", &["kanban_complete", "yb_send_dm"], &["read_file"]),
    family("claude-code", &["Workflow"], &["read_file"]),
    family("claude-code", &["EnterWorktree", "ExitWorktree"], &["terminal"]),
];

impl Family {
    pub fn of(tool: &str) -> Option<&'static Self> {
        FAMILIES.iter().find(|family| family.tools.contains(&tool))
    }

    pub fn can_be(&self, tool: &str) -> bool {
        self.portable.is_none_or(|portable| portable.contains(&tool))
    }
}
