//! Secrets stay out of history, and totals stay right.

use super::*;

fn terminal(command: &str) -> Value {
    json!({"tool": "terminal", "args": {"command": command}})
}

fn all_state(sandbox: &Sandbox) -> String {
    let files = below(&sandbox.path().join(STATE)).into_iter().filter(|path| path.is_file());
    files.map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()).collect()
}

#[test]
fn no_stored_file_holds_a_secret_of_a_known_format() {
    let sandbox = with_policy(r#"when env.API_TOKEN == "" or count(tool within 1h across fleet) > 99 then block"#);
    let tokens =
        ["hvb.", "doo_v1_", "xoxe-", "rk_test_", "ghp_"].map(|prefix| format!("{prefix}{}", "5ec2e7".repeat(11)));
    let mut calls: Vec<_> = tokens.iter().map(|token| terminal(&format!("login {token}"))).collect();
    calls.push(terminal("PGPASSWORD=5ec2e7 psql postgres://app:5ec2e7@db/x"));
    calls.push(pay(json!({"args": {"password": "5ec2e7"}, "context": {"api_key": "5ec2e7"}})));
    calls.push(pay(json!({"env": {"API_TOKEN": "5ec2e7"}})));
    assert_eq!(verdicts(&enforce(&sandbox, &calls)), ["allow"; 8].join(" "));
    let stored = all_state(&sandbox);
    assert!(stored.contains("psql") && !stored.contains("5ec2e7"));
}

#[test]
fn a_total_on_a_secret_outlasts_its_index() {
    let sandbox = with_policy(r#"when tool == "pay" and count(cmd contains "hunter2") == 1 then approve"#);
    enforce(&sandbox, &[terminal("db --password=hunter2"), terminal("db --password=other")]);
    std::fs::remove_file(logs_of_calls(&sandbox)[0].with_file_name("index")).unwrap();
    let decision = enforce(&sandbox, &[pay(json!({}))]).remove(0);
    assert!(decision["decision"] == "approve" && decision["unsure"].is_null(), "{decision}");
}

#[test]
fn a_later_rule_doubts_only_what_the_mask_hides() {
    let login = terminal("curl -u bob:hunter2 -o out https://a.example && make test");
    let refund = pay(json!({"args": {"order": {"n": 7, "token": "hunter2"}}}));
    for (call, total, expected) in [
        (&login, r#"count(program == "curl" and domain == "a.example") == 1"#, "yes"),
        (&login, r#"count(writes under "./out" or flags has "-o") == 1"#, "yes"),
        (&login, r#"seen(cmd == "make test")"#, "yes"),
        (&login, r#"seen(program == "rm")"#, "no"),
        (&login, r#"seen(cmd contains "hunter2")"#, "maybe"),
        (&login, r#"seen(flag["-u"] == "bob:hunter2")"#, "maybe"),
        (&login, r#"seen(args.command contains "hunter2")"#, "maybe"),
        (&terminal("echo x://a:b;reboot;@c"), r#"seen(program == "reboot")"#, "maybe"),
        (&refund, r#"sum(args.order.n where tool == "pay") == 7"#, "yes"),
        (&refund, r#"seen(args.order.token == "hunter2")"#, "maybe"),
    ] {
        let sandbox = with_policy(&limit(9));
        enforce(&sandbox, std::slice::from_ref(call));
        sandbox.write(POLICY, format!(r#"when tool == "look" and {total} then block"#));
        let decision = enforce(&sandbox, &[self::call("look", json!({}))]).remove(0);
        let found = match (decision["decision"].as_str().unwrap(), decision["unsure"].is_null()) {
            ("allow", _) => "no",
            (_, true) => "yes",
            (_, false) => "maybe",
        };
        assert!(found == expected && decision["error"].is_null(), "{total}: {decision}");
    }
}
