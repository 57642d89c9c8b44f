//! Strands' `mcp_client` and `mcp_router`: the server that they start or contact, and the tool that they call.

use serde_json::{Value, json};

use super::{Equivalent, Equivalents, FORWARDING, Given, as_word, shell_words, strands};
use crate::model::Call;
use crate::model::portable::{make_portable, mcp_name};
use crate::text::quote::{shell_word, single_quoted};

pub(super) fn connect(args: Given<'_>, found: &mut Equivalents) -> Option<()> {
    args.text("action").filter(|action| *action == "connect")?;
    let setting = |name| args.get(name).or_else(|| Given(args.get("server_config")?).get(name));
    if setting("transport").is_some_and(|transport| transport != "stdio") {
        found.partly().fetch(setting("server_url")?.as_str()?);
        return Some(());
    }
    let mut words = Vec::new();
    if let Some(variables) = setting("env").and_then(Value::as_object).filter(|it| !it.is_empty()) {
        words.extend(["env".to_owned(), "--".to_owned()]);
        words.extend(variables.iter().map(|(name, value)| shell_word(&format!("{name}={}", as_word(value)))));
    }
    // In quotes even if it is plain, since no shell is there to take it for a keyword.
    words.push(single_quoted(setting("command")?.as_str()?));
    let arguments: Vec<_> = setting("args").and_then(Value::as_array).into_iter().flatten().map(as_word).collect();
    words.push(shell_words(&arguments));
    found.partly().script(words.join(" ").trim_end());
    found.sharing(&["command"]);
    Some(())
}

/// A call of a tool on a server.
pub(super) struct Forwarded<'a> {
    connection: &'a str,
    tool: &'a str,
    args: Option<&'a Value>,
    /// The arguments of the tool that forwards it.
    outer_names: &'static [&'static str],
}

pub(super) fn forwarded<'a>(tool: &str, args: Given<'a>) -> Option<Forwarded<'a>> {
    let object = |name| args.get(name).filter(|it| it.as_object().is_some_and(|it| !it.is_empty()));
    let (inner, outer_names): (_, &[&str]) = match tool {
        "mcp_client" if args.text("action")? == FORWARDING => (
            object("tool_args").or_else(|| object("arguments")),
            &["action", "connection_id", "tool_name", "tool_args", "arguments"],
        ),
        "mcp_router" if args.text("command")? == FORWARDING => {
            (object("arguments"), &["command", "connection_id", "tool_name", "arguments"])
        }
        _ => return None,
    };
    Some(Forwarded { connection: args.text("connection_id")?, tool: args.text("tool_name")?, args: inner, outer_names })
}

/// The model names the connection, so the tool also has the bare name that Strands gives it once it is loaded.
pub(super) fn call(forwarded: Forwarded<'_>, found: &mut Equivalents) -> Result<(), String> {
    let args = forwarded.args.cloned().unwrap_or_else(|| json!({}));
    let mut bare = Call { host: Some("strands".to_owned()), ..Call::new(forwarded.tool, args) };
    make_portable(&mut bare)?;
    strands::find(forwarded.tool, Given(&bare.args), found);
    let tool = mcp_name(forwarded.connection, forwarded.tool);
    found.calls.push(Equivalent { tool, alias: Some(bare.tool), args: bare.args, shared_names: forwarded.outer_names });
    Ok(())
}
