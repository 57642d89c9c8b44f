//! Which project a hook takes, and that it guards the places that its flags name.

use serde_json::json;

use crate::support::{self, Sandbox};
use crate::{HOSTS, assert_has, before, denial, guarded_by};

/// The rule that blocks a session's call in `repo/service`.
fn blocking_rule(sandbox: &Sandbox, host: &str) -> String {
    let folder = sandbox.path().join("repo/service");
    let mut payload = before(host, "touch marker");
    payload["cwd"] = json!(folder);
    payload["workspace_roots"] = json!([folder]);
    let mut command = sandbox.command(&["hook", host]);
    command.current_dir(&folder).env("CLAUDE_PROJECT_DIR", &folder);
    denial(host, &support::run(command, payload.to_string()))
}

#[test]
fn a_folders_policy_holds_unless_it_would_switch_off_the_checkouts() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.git/HEAD", "");
    for (folder, rule) in [("repo/service", "inner"), ("repo", "outer")] {
        sandbox.write(&format!("{folder}/.policyc/main.policy"), format!("rule {rule}: when tool then block"));
        HOSTS.iter().for_each(|host| assert_has(&blocking_rule(&sandbox, host), rule));
        assert_has(&sandbox.run(&["explain", "ls", "--cwd", "repo/service"], "").stdout, &format!("block by {rule}"));
    }
    let mut status = sandbox.command(&["status"]);
    status.current_dir(sandbox.path().join("repo/service"));
    assert_has(&support::run(status, "").stdout, "./.policyc is NOT in force");
}

#[test]
fn moved_state_policies_and_settings_are_guarded() {
    let sandbox = guarded_by("");
    sandbox.write("team.policy", "use std.guard");
    let home = sandbox.path().display();
    let run = |text: &str| {
        let mut command = sandbox.command(&["hook", "codex", "-p", "team.policy", "--state", "kept"]);
        command.env("CODEX_HOME", sandbox.path().join("moved"));
        support::run(command, before("codex", &format!("cd {home} && {text}")).to_string())
    };
    for (text, rule) in [
        ("mv kept/grants/a.asked kept/grants/a.granted", "guard.state"),
        ("rm -r kept", "guard.state"),
        ("echo > team.policy", "guard.policy"),
        ("echo > moved/hooks.json", "guard.host-settings"),
    ] {
        assert_has(&denial("codex", &run(text)), rule);
    }
    assert_eq!(run("touch kept/notes other.policy moved/notes \"$x/a\"").stdout, "");
}
