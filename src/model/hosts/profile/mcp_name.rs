//! The portable name of an MCP tool, also where a host's name for it leaves something open.
//!
//! A portable name has only letters, digits and `_`. In an open name, `*` stands for text that the host
//! left out, and one of the `?` is where the server's name ends. So Copilot's `my-demo-echo` is
//! `mcp__my?demo?echo`, which is read as both `mcp__my__demo_echo` and `mcp__my_demo__echo`.

use crate::model::{SymbolicText, symbolic};

const PREFIX: &str = "mcp__";
const LEFT_OUT: char = '*';
const BORDER: char = '?';
/// With more, the name says no more than that it is an MCP tool's.
const MAX_BORDERS: usize = 32;

pub(crate) fn of(server: &str, tool: &str) -> String {
    underscored(&format!("{PREFIX}{server}__{tool}"))
}

pub(crate) fn on_any_server(tool: &str) -> String {
    format!("{PREFIX}{LEFT_OUT}__{}", underscored(tool))
}

/// For a server and a tool that are joined by a character which both may hold. `None` if the name has none.
pub(crate) fn joined(name: &str, joint: char) -> Option<String> {
    match name.split_once(joint)? {
        (server, tool) if !tool.contains(joint) => Some(of(server, tool)),
        _ => Some(name.split(joint).map(underscored).collect::<Vec<_>>().join("?")).map(|it| PREFIX.to_owned() + &it),
    }
}

/// For a name whose end the host may have cut off.
pub(crate) fn cut(name: &str) -> String {
    format!("{name}{LEFT_OUT}")
}

/// Some hosts have already replaced all of these, so only this form can be the same everywhere.
pub(crate) fn underscored(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

pub(crate) fn is_open(name: &str) -> bool {
    name.starts_with(PREFIX) && name.contains([LEFT_OUT, BORDER])
}

/// The names of which an open one is one.
pub(crate) fn readings(open: &str) -> Vec<SymbolicText> {
    let encoded = |reading: String| {
        let parts: Vec<_> = reading.split(LEFT_OUT).map(underscored).collect();
        SymbolicText::from_encoded(parts.join(symbolic::UNKNOWN_TEXT.encoded()))
    };
    match open.matches(BORDER).count() {
        0 => vec![encoded(open.to_owned())],
        1..=MAX_BORDERS => {
            let halves = open.match_indices(BORDER).filter_map(|(at, _)| open.split_at_checked(at));
            halves.map(|(server, tool)| encoded(format!("{server}_{tool}"))).collect()
        }
        _ => vec![encoded(cut(PREFIX))],
    }
}

/// Whether this name is among the readings of a call's `tool`.
pub(crate) fn may_be(tool: &str, name: &str) -> bool {
    let fits = |reading: &SymbolicText| {
        let mut parts = reading.encoded().split(symbolic::UNKNOWN);
        let rest = name.strip_prefix(parts.next()?)?;
        let Some(end) = parts.next_back() else { return rest.is_empty().then_some(()) };
        parts.try_fold(rest.strip_suffix(end)?, |rest, part| Some(rest.split_once(part)?.1)).map(drop)
    };
    readings(tool).iter().any(|reading| fits(reading).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_name_may_be_each_of_its_readings_and_no_other() {
        let joined = |name| joined(name, '-').unwrap();
        for (tool, is, is_not) in [
            (joined("demo-echo_text"), "mcp__demo__echo_text", "mcp__demo_echo__text"),
            (joined("my-demo-echo_text"), "mcp__my_demo__echo_text", "mcp__my_demo_echo__text"),
            (joined("my-demo-echo_text"), "mcp__my__demo_echo_text", "mcp__my__demo__echo_text"),
            (on_any_server("echo-text"), "mcp__my_demo__echo_text", "mcp__my_demo__echo_text_2"),
            (cut(&of("demo", "ec")), "mcp__demo__echo", "mcp__demo__add"),
            (joined(&"a-".repeat(100)), "mcp__b__c", "terminal"),
        ] {
            assert!(may_be(&tool, is) && !may_be(&tool, is_not), "{tool}");
        }
    }
}
