//! Cursor and Copilot also run the hook in Claude Code's settings.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::install::{installed_line, succeed};
use crate::status::status;
use crate::support::{self, Run, Sandbox};
use crate::{assert_has, assert_passes, assert_silent, before, captured, denial, guarded_by, hook, reply};

const POLICY: &str = r#"
rule no:    when program == "blocked" then block "{host} may not"
rule ask:   when program == "asked" then approve "check first"
rule twice: when program == "counted" and count(program == "counted") > 2 then block "two are enough"
"#;

#[test]
fn claude_codes_hook_answers_as_the_senders_own_does() {
    let sandbox = guarded_by("when tool then block \"{host} {tool} {path}\"\nafter tool then block");
    let mut compared = 0;
    for file in support::repo("tests/hooks/payloads").read_dir().unwrap().flatten() {
        let host = match file.file_name().to_str().unwrap().split_once('-').unwrap().0 {
            "copilot_claudestyle" => "copilot",
            "cursor_constructed" => "cursor",
            _ => continue,
        };
        let payload = std::fs::read(file.path()).unwrap();
        let [own, borrowed] = [host, "claude-code"].map(|name| sandbox.run(&["hook", name], &payload).stdout);
        assert_eq!(own, borrowed, "{file:?}");
        assert_passes(host, &sandbox.run(&["hook", "claude-code", "-p", "std.git"], &payload));
        compared += 1;
    }
    assert!(compared > 20);
}

#[test]
fn neither_arguments_nor_variables_make_a_call_another_hosts() {
    let sandbox = guarded_by(POLICY);
    let mut payload = before("claude-code", "blocked");
    payload["tool_input"]["cursor_version"] = "3".into();
    payload["tool_input"]["tool_result"] = json!({});
    let mut command = sandbox.command(&["hook", "claude-code"]);
    command.envs([("COPILOT_CLI", "1"), ("CURSOR_VERSION", "3")]);
    assert_has(&denial("claude-code", &support::run(command, payload.to_string())), "claude-code may not");
}

/// Runs a line as Cursor does, with the payload as a here-document.
fn in_cursor(sandbox: &Sandbox, line: &str, payload: &Value) -> Run {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("{line} <<'END'\n{payload}\nEND")]).current_dir(sandbox.path());
    shell.env_clear().env("HOME", sandbox.path()).env("CURSOR_VERSION", "3");
    support::run(shell, "")
}

#[test]
fn an_installed_line_gets_cursors_here_document() {
    for host in ["claude-code", "cursor"] {
        let sandbox = guarded_by(POLICY);
        succeed(&sandbox, &["install", host]);
        let run = |command| in_cursor(&sandbox, &installed_line(&sandbox, host), &before("cursor", command));
        assert_passes("cursor", &run("ls"));
        assert_has(&denial("cursor", &run("blocked")), "cursor may not");
    }
}

#[test]
fn a_line_that_loses_the_here_document_steps_aside_only_for_cursors_own_hook() {
    let sandbox = guarded_by(POLICY);
    let line = format!("{} hook claude-code || {{ exit 2; }}", env!("CARGO_BIN_EXE_policyc"));
    let run = || in_cursor(&sandbox, &line, &before("cursor", "ls"));
    assert_has(&denial("claude-code", &run()), "policyc install cursor");
    succeed(&sandbox, &["install", "cursor", "--shadow"]);
    assert_has(&denial("claude-code", &run()), "with the same flags");
    succeed(&sandbox, &["install", "cursor"]);
    assert_passes("cursor", &run());
}

#[test]
fn status_says_how_to_mend_a_line_that_loses_the_here_document() {
    let sandbox = guarded_by(POLICY);
    succeed(&sandbox, &["install", "claude-code", "--shadow"]);
    let line = installed_line(&sandbox, "claude-code");
    let released = line.strip_prefix("{ ").unwrap().strip_suffix("; }").unwrap();
    let go_back = || {
        let settings = crate::install::text_of(&sandbox, "claude-code");
        sandbox.write(".claude/settings.json", settings.replace(&line, released));
    };
    let is_told = || status(&sandbox).stdout.contains("until you run `policyc install claude-code --shadow`");
    go_back();
    assert!(!is_told(), "Cursor has never run here");
    sandbox.write(".cursor/argv.json", "{}");
    assert!(is_told());
    succeed(&sandbox, &["install", "claude-code", "--shadow"]);
    assert!(!is_told());
    go_back();
    succeed(&sandbox, &["install", "cursor"]);
    assert!(is_told());
    succeed(&sandbox, &["install", "cursor", "--shadow"]);
    assert!(!is_told());
}

/// A project with Claude Code's hook, whose user has the host's own.
struct Both {
    sandbox: Sandbox,
    project: PathBuf,
    host: &'static str,
}

impl Both {
    fn new(host: &'static str, claudes_flags: &[&str]) -> Self {
        let sandbox = guarded_by(POLICY);
        let project = sandbox.write("app/.git/HEAD", "").ancestors().nth(2).unwrap().to_owned();
        succeed(&sandbox, &["install", host]);
        let mut install = sandbox.command(&[&["install", "claude-code", "--project"], claudes_flags].concat());
        install.current_dir(&project);
        assert_eq!(support::run(install, "").code, 0);
        Self { sandbox, project, host }
    }

    /// What one of the two hooks says to the call with this number.
    fn said(&self, name: &str, number: u32, command: &str) -> String {
        let mut payload = match (self.host, name) {
            ("copilot", "claude-code") => captured("copilot_claudestyle-PreToolUse-Bash"),
            _ => before(self.host, command),
        };
        *crate::arguments(&mut payload) = json!({ "command": command });
        let time = jiff::Timestamp::from_millisecond(1_798_273_895_000 + i64::from(number)).unwrap();
        match (self.host, name) {
            ("cursor", _) => payload["tool_use_id"] = number.to_string().into(),
            (_, "copilot") => payload["timestamp"] = time.as_millisecond().into(),
            _ => payload["timestamp"] = time.to_string().into(),
        }
        let (key, folder) = match self.host {
            "cursor" => ("workspace_roots", json!([self.project])),
            _ => ("cwd", json!(self.project)),
        };
        payload[key] = folder;
        hook(&self.sandbox, name, &payload).stdout
    }
}

#[test]
fn with_both_installed_a_call_is_decided_once_whichever_hook_is_first() {
    for host in ["copilot", "cursor"] {
        for order in [[host, "claude-code"], ["claude-code", host]] {
            let both = Both::new(host, &[]);
            let times = |number, command, text| {
                order.iter().filter(|name| both.said(name, number, command).contains(text)).count()
            };
            assert_eq!(times(0, "blocked", "may not"), 1, "{order:?}");
            assert_eq!([1, 2, 3].map(|number| times(number, "counted", "enough")), [0, 0, 1], "{order:?}");
            let log = std::fs::read_to_string(both.sandbox.path().join(".local/state/policyc/audit.jsonl")).unwrap();
            assert_eq!(log.lines().count(), 4, "{log}");
            assert!(host == "cursor" || times(4, "asked", r#":"ask""#) == 1, "{order:?}");
        }
    }
}

#[test]
fn a_hook_decides_if_the_other_is_listed_but_never_runs() {
    for host in ["copilot", "cursor"] {
        let both = Both::new(host, &[]);
        for (number, name) in [(0, host), (0, host), (1, "claude-code"), (1, "claude-code")] {
            assert_has(&both.said(name, number, "blocked"), "may not");
        }
    }
}

#[test]
fn both_decide_if_no_note_can_be_kept() {
    let both = Both::new("copilot", &[]);
    both.sandbox.write(".local/state/policyc/hook-notes-1", "not a folder");
    for name in ["copilot", "claude-code"] {
        assert_has(&both.said(name, 0, "blocked"), "may not");
    }
}

#[test]
fn hooks_with_other_flags_both_decide_and_status_says_so() {
    let both = Both::new("copilot", &["--approvals", "off"]);
    assert_has(&status(&both.sandbox).stdout, "its flags differ");
    let mut payload = captured("copilot_claudestyle-PreToolUse-Bash");
    payload["cwd"] = json!(both.project);
    payload["tool_input"] = json!({"command": "asked"});
    assert_silent(&both.sandbox.run(&["hook", "claude-code", "--approvals", "off"], payload.to_string()));
    assert_eq!(reply(&hook(&both.sandbox, "copilot", &payload))["permissionDecision"], "ask");
}
