//! Which MCP server a tool is on. Copilot joins the two names with a dash, which both may hold.

use std::collections::BTreeSet;
use std::path::Path;

use crate::hosts::setup::Settings;
use crate::model::Call;
use crate::model::hosts::copilot::as_far_as_known;
use crate::model::hosts::profile::mcp_name;

const BUILT_IN: &str = "github-mcp-server";

/// Leaves the name open unless exactly one of the servers in Copilot's settings fits it.
pub(super) fn settle_name(call: &mut Call, project: &Path) {
    let Some(name) = call.host_tool.as_deref().filter(|_| mcp_name::is_open(&call.tool)) else { return };
    let servers = servers(project);
    let mut fitting = servers.iter().filter_map(|it| Some((it, name.strip_prefix(it.as_str())?.strip_prefix('-')?)));
    if let (Some((server, tool)), None) = (fitting.next(), fitting.next()) {
        call.tool = as_far_as_known(name, mcp_name::of(server, tool));
    }
}

/// As they stand in the names of their tools.
fn servers(project: &Path) -> BTreeSet<String> {
    let files = &super::SPEC.files;
    let mut names = BTreeSet::from([BUILT_IN.to_owned()]);
    for path in
        [files.user_folder().join("mcp-config.json"), project.join(".mcp.json"), project.join(".github/mcp.json")]
    {
        let Ok(file) = Settings::read(files.dialect, &path) else { continue };
        let listed = file.get("/mcpServers").as_object().or(file.value.as_object()).into_iter().flatten();
        names.extend(listed.map(|(name, _)| name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-")));
    }
    names
}
