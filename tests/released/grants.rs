//! Stored requests and grants still work.

use std::fs::{self, File};
use std::io::Write;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::support::Sandbox;
use crate::{payload, with_state};

/// A file's name holds its time, so this makes it as new as when it was stored. Returns its code.
fn renew(sandbox: &Sandbox, state: &str) -> String {
    let folder = sandbox.path().join("state/grants");
    let mut names = fs::read_dir(&folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let name = names.find(|name| name.ends_with(state)).unwrap();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs().to_string();
    let mut parts: Vec<_> = name.split('.').collect();
    parts[1] = &now;
    fs::rename(folder.join(&name), folder.join(parts.join("."))).unwrap();
    parts[2].to_owned()
}

/// All that the hook prints, which is nothing for a call that may run.
fn hook(sandbox: &Sandbox, command: &str) -> String {
    let args = ["hook", "codex", "--project", "/home/dev/project", "-p", "grant.policy", "--state", "state"];
    let run = sandbox.run(&args, payload("codex", command));
    run.stdout + &run.stderr
}

#[test]
fn a_stored_grant_lets_its_call_run_once() {
    let sandbox = with_state();
    renew(&sandbox, "granted");
    assert!(hook(&sandbox, "touch other").contains("policyc grant"));
    assert_eq!(hook(&sandbox, "touch granted"), "");
    assert!(hook(&sandbox, "touch granted").contains("policyc grant"));
}

#[test]
fn a_stored_request_keeps_its_code_and_can_be_granted() {
    let sandbox = with_state();
    let code = renew(&sandbox, "asked");
    assert!(hook(&sandbox, "touch pending").contains(&format!("policyc grant {code}")));

    for (answer, exit_code) in [("n\n", 1), ("y\n", 0)] {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let (mut person, screen) = (File::from(terminal.master), File::from(terminal.slave));
        person.write_all(answer.as_bytes()).unwrap();
        let mut grant = sandbox.command(&["grant", &code, "--state", "state"]);
        let status = grant.stdin(screen.try_clone().unwrap()).stdout(screen).status().unwrap();
        assert_eq!(status.code(), Some(exit_code));
    }
    assert_eq!(hook(&sandbox, "touch pending"), "");
}
