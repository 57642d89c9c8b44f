use serde_json::{Value, json};

use super::{Wire, answer, notification, request, standalone_call};

fn read(id: u64, uri: &str) -> Value {
    request(id, "resources/read", json!({"uri": uri}))
}

fn listen(filter: Value) -> Value {
    request(1, "subscriptions/listen", json!({"notifications": filter}))
}

fn contents(text: &str) -> Value {
    json!({"contents": [{"uri": "memo://a", "mimeType": "text/plain", "text": text}], "ttlMs": 5, "cacheScope": "private"})
}

/// For a read and for each way to subscribe.
fn check(policy: &str, passes: &[&str], blocked: &[&str]) {
    for (uri, is_blocked) in passes.iter().map(|uri| (uri, false)).chain(blocked.iter().map(|uri| (uri, true))) {
        let subscribe = request(1, "resources/subscribe", json!({"uri": uri}));
        for message in [read(1, uri), subscribe, listen(json!({"resourceSubscriptions": [uri]}))] {
            let sent = Wire::new(policy).client(&message);
            if is_blocked {
                assert!(sent.error().starts_with("policyc"), "{message}");
            } else {
                assert_eq!(sent.server, [message], "{:?}", sent.client);
            }
        }
    }
}

#[test]
fn a_file_is_read_however_its_uri_is_spelt() {
    let blocked = [
        "file:///home/dev/.ssh/id_rsa",
        "file:///home/dev/%2Essh/id%5frsa",
        "file:///home/dev%2F.ssh%2Fid_rsa",
        "file://localhost/home/dev/.ssh/id_rsa",
        "file://other.example/home/dev/.ssh/id_rsa",
        "file://other.example:22/home/dev/.ssh/id_rsa",
        " FILE:/home/dev/.ssh/id_rsa?raw#L1",
        "fi\tle:///home/dev/a/%2e%2e/.ssh/id_rsa",
        "file:///home/dev/a#/../.ssh/id_rsa",
        "file://~/.ssh/id_rsa",
        "file://../.ssh/id_rsa",
        "file:///home/dev/a%00",
        "/home/dev/.ssh/id_rsa",
    ];
    check(r#"when reads under "~/.ssh" then block"#, &["file:///home/dev/project/a.md", "file://notes/a.md"], &blocked);
}

#[test]
fn an_allow_list_of_folders_passes_ordinary_uris() {
    let passes =
        ["file:///srv/My%20Docs/%5Bid%5D.md", "file://localhost/srv/My Docs/a.md#L1", "file:/srv/My%20Docs/ü.md"];
    let policy = "default block\nwhen reads under \"/srv/My Docs\" and reads ends_with \".md\" then allow";
    check(policy, &passes, &["file:///srv/a.md", "https://a.example/", "memo://a"]);
}

#[test]
fn a_network_address_is_fetched_and_a_name_of_the_servers_is_not() {
    let passes = ["https://github.com/a", "memo://insights", "ui://chart.html", "urn:a:b"];
    let blocked = ["HTTP://a.example", "https://github.com@a.example/", "git+https://a.example/b", "https:a.example"];
    check(r#"when domain outside ["github.com"] then block"#, &passes, &blocked);
}

#[test]
fn another_scheme_is_a_tool_of_the_server() {
    check("default block\nwhen tool starts_with \"mcp__my_demo__\" then allow", &["memo://a"], &["file:///a"]);
    check(r#"when args.uri contains "private" then block"#, &["memo://a"], &["memo://private", "file:///private"]);
    let declared = "tool mcp__my_demo__resources_read { uri: url }\nwhen domain == \"prod.example\" then block";
    check(declared, &["postgres://test.example/a"], &["postgres://prod.example/a"]);
}

#[test]
fn only_what_was_decided_is_forwarded() {
    let mut wire = Wire::new(r#"when reads == "/b" then block"#);
    let odd = request(1, "Resources/Read", json!({"uri": "file:///a", "URI": "file:///b"}));
    assert_eq!(wire.client(odd).only_to_server(), read(1, "file:///a"));
    wire.client(notification("resources/read", json!({"uri": "file:///b"}))).assert_silent();
    assert!(wire.client(request(2, "resources/read", json!({"uri": ["file:///b"]}))).error().contains("a string"));

    let filter = json!({"resourceSubscriptions": ["file:///b", "file:///a"], "resourcesubscriptions": ["file:///b"]});
    let sent = Wire::new(r#"when reads == "/b" then block"#).client(listen(filter));
    assert!(sent.notes[0].starts_with("left file:///b out of a subscription: policyc blocked"), "{sent:?}");
    assert_eq!(sent.only_to_server(), listen(json!({"resourceSubscriptions": ["file:///a"]})));
}

#[test]
fn a_person_is_asked_in_either_era() {
    let mut wire = Wire::greeted("use std.secrets");
    let key = "file:///home/dev/.ssh/id_rsa";
    let question = wire.client(read(1, key)).only_to_client();
    assert!(
        question["params"]["message"].as_str().unwrap().ends_with(&format!("resources/read {{\"uri\":\"{key}\"}}"))
    );
    assert_eq!(wire.client(answer(question["id"].clone(), json!({"action": "accept"}))).only_to_server(), read(1, key));

    let mut again = read(2, key);
    again["params"]["_meta"] = standalone_call(2, "")["params"]["_meta"].take();
    let first = again.clone();
    again["params"]["requestState"] = wire.client(&first).only_to_client()["result"]["requestState"].take();
    again["params"]["inputResponses"] = json!({"policyc": {"action": "accept"}});
    assert_eq!(wire.client(again).only_to_server(), first);
}

#[test]
fn every_effect_has_a_form_that_fits_a_read() {
    let before = |effect| Wire::new(&format!("when tool then {effect}")).client(read(1, "memo://a"));
    assert_eq!(before(r#"fail "down""#).error(), "down");
    assert_eq!(
        before(r#"respond "hi""#).only_to_client()["result"]["contents"],
        json!([{"uri": "memo://a", "text": "hi"}])
    );

    let after = |effect| {
        let mut wire = Wire::new(&format!("after succeeded then {effect}"));
        wire.client(read(1, "memo://a"));
        wire.server(answer(1, contents(r#"{"a":"hunter2","b":1}"#)))
    };
    assert_eq!(after("redact /hunter2/").only_to_client()["result"], contents(r#"{"a":"[redacted]","b":1}"#));
    assert_eq!(after("remove result.a").only_to_client()["result"], contents(r#"{"b":1}"#));
    assert!(after("block").error().starts_with("policyc withheld this result"));
}
