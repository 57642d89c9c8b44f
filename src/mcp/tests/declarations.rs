use serde_json::{Value, json};

use super::{answer, compiled};
use crate::mcp::declarations;
use crate::mcp::declare::{Inquiry, Step};
use crate::mcp::message::VERSION_KEY;

fn last_sent(inquiry: &mut Inquiry, message: Value) -> Value {
    let Ok(Step::Send(lines)) = inquiry.server_line(message.to_string().as_bytes()) else { panic!("it ended") };
    serde_json::from_str(lines.last().unwrap()).unwrap()
}

#[test]
fn a_server_without_a_handshake_is_asked_in_its_own_era_page_by_page() {
    let (mut inquiry, _) = Inquiry::new();
    let first = last_sent(&mut inquiry, json!({"id": 0, "error": {"code": -32601}}));
    assert_eq!(first["params"]["_meta"][VERSION_KEY], "2026-07-28");
    assert_eq!(last_sent(&mut inquiry, json!({"id": 1, "method": "roots/list"}))["error"]["code"], -32601);
    let second = last_sent(&mut inquiry, answer(1, json!({"tools": [{"name": "a"}], "nextCursor": "c"})));
    assert_eq!(second["params"]["cursor"], "c");
    let end = inquiry.server_line(answer(2, json!({"tools": [{"name": "b"}]})).to_string().as_bytes());
    assert_eq!(end, Ok(Step::Done(vec![json!({"name": "a"}), json!({"name": "b"})])));
}

#[test]
fn an_endless_list_is_an_error() {
    let (mut inquiry, _) = Inquiry::new();
    let mut pages = (0..2000).map(|id| answer(id, json!({"tools": [], "nextCursor": "c"})).to_string());
    let error = pages.find_map(|page| inquiry.server_line(page.as_bytes()).err());
    assert_eq!(error.unwrap().to_string(), "the server's list of tools has more than 1000 pages");
}

#[test]
fn awkward_schemas_give_declarations_that_compile() {
    let properties = json!({
        "when": {"type": "integer"},
        "a b\"\n\u{202e}": {"type": ["number", "null"]},
        "": {"type": "boolean"},
        "mode": {"$ref": "#/$defs/Mode"},
        "tree": {"$ref": "#/$defs/Tree"},
        "loop": {"$ref": "#/properties/loop"},
        "either": {"anyOf": [{"type": "string"}, {"type": "integer"}]},
        "levels": {"enum": [1, 2], "type": "integer"},
        "none": {"enum": []},
        "urls": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
        "command": {"type": "string"},
        "source": {"type": "string"},
        "anything": true,
    });
    let definitions =
        json!({"Mode": {"enum": ["a", "a", "{b}"]}, "Tree": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}});
    let schema = json!({"properties": properties, "required": ["when", "mode", "urls"], "$defs": definitions});
    let tools = [
        json!({"name": "odd tool\n", "inputSchema": schema}),
        json!({"name": "a-b"}),
        json!({"name": "a.b"}),
        json!({"name": "terminal"}),
        json!({"name": "rule"}),
        json!({"name": ""}),
    ];
    assert_eq!(compiled(&declarations(Some("x"), &tools)).tools.len(), 4);
    let text = declarations(None, &tools);
    compiled(&text);
    insta::assert_snapshot!(text);
}

/// The names that are found in these pages, each of which must be asked for by the cursor before it.
fn listed(pages: &[Value]) -> Result<Vec<Value>, String> {
    let (mut inquiry, _) = Inquiry::new();
    last_sent(&mut inquiry, answer(0, json!({})));
    for (index, page) in pages.iter().enumerate() {
        let line = json!([answer(index + 1, page.clone())]).to_string();
        match inquiry.server_line(line.as_bytes()).map_err(|error| error.to_string())? {
            Step::Send(lines) => {
                assert_eq!(serde_json::from_str::<Value>(&lines[0]).unwrap()["params"]["cursor"], page["nextCursor"]);
            }
            Step::Done(tools) => return Ok(tools.iter().map(|tool| tool["name"].clone()).collect()),
        }
    }
    Err("it goes on".into())
}

#[test]
fn only_a_missing_or_null_cursor_ends_a_list() {
    let page = |name, cursor| json!({"tools": [{"name": name}], "nextCursor": cursor});
    let empty = json!({"tools": [], "nextCursor": " "});
    let pages = [page("a", json!("")), page("b", json!("")), empty, page("b", json!(0)), page("c", Value::Null)];
    assert_eq!(listed(&pages).unwrap(), ["a", "b", "c"]);
    assert_eq!(listed(&[page("a", json!("")), page("a", json!(""))]).unwrap(), ["a"]);
    assert!(listed(&[page("a", json!("c")), json!({"tools": "b"})]).unwrap_err().contains("no list `tools`"));
}
