//! From a portable call to a host's call that may have it as an equivalent.

use serde_json::{Value, json};

use super::constraints::Constraints;
use crate::authoring::analysis::logic::{Fact, Name, View};
use crate::model::Call;
use crate::model::portable::{FORWARDERS, FORWARDING, Family};

/// The calls as they are, unless the model has the action come from an equivalent.
pub(super) fn of_the_host(constraints: &mut Constraints<'_>, calls: Vec<Call>) -> Vec<Call> {
    let id = constraints.id(Name::Own);
    let own = constraints.model.true_facts.iter().find_map(|fact| match *fact {
        Fact::Fits { subject, pattern, .. } if subject.field == id => constraints.logic.pattern(pattern).only_string(),
        _ => None,
    });
    let Some((own, family)) = own.and_then(|own| Some((own.to_owned(), Family::of(own)?))) else { return calls };
    let served = constraints.wanted_of(Name::Served, View::Text);
    let mut found = Vec::new();
    for call in calls.iter().filter(|call| family.can_be(&call.tool)) {
        let (tool, args) = match FORWARDERS.iter().find(|(tool, _)| *tool == own) {
            Some(&(tool, switch)) => {
                let name = constraints.string(&served, &[&format!("mcp__server__{}", call.tool)]).unwrap_or_default();
                let connection = name.split("__").nth(1).filter(|it| !it.is_empty()).unwrap_or("server");
                let args = json!({
                    switch: FORWARDING, "connection_id": connection, "tool_name": call.tool, "arguments": call.args
                });
                (tool, args)
            }
            None => spelt(&own, &call.args),
        };
        found.push(Call { tool: tool.to_owned(), args, host: Some(family.host.to_owned()), ..call.clone() });
    }
    found.extend(calls);
    found
}

/// A guess for the common tools. The others are given the portable arguments.
fn spelt<'a>(own: &'a str, portable: &Value) -> (&'a str, Value) {
    let text = |name: &str| portable.get(name).and_then(Value::as_str).unwrap_or_default();
    let (tool, mut args) = match own {
        "use_aws" => {
            let mut words = text("command").strip_prefix("aws ").unwrap_or_default().split_whitespace();
            let (service, operation) = (words.next().unwrap_or("s3"), words.next().unwrap_or("list_buckets"));
            (own, json!({ "service_name": service, "operation_name": operation }))
        }
        "cron" => (own, json!({ "action": "add", "schedule": "@daily" })),
        "web_fetch" => (
            "http_request",
            json!({ "url": "https://example.com/", "cookie": text("path"), "cookie_jar": text("path") }),
        ),
        _ => (own, json!({})),
    };
    if let (Some(args), Some(portable)) = (args.as_object_mut(), portable.as_object()) {
        args.extend(portable.clone().into_iter().filter(|(name, _)| own != "use_aws" || name != "command"));
    }
    (tool, args)
}
