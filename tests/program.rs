//! How the program is linked, and an account that the system does not know.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a failure here should fail the test")]

mod support;

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::unistd::{Uid, User};
use serde_json::json;
use support::{Run, Sandbox};

const PROGRAM: &str = env!("CARGO_BIN_EXE_policyc");

/// A static glibc crashes when it looks up an account or a host name through NSS.
#[test]
#[cfg(all(target_env = "gnu", target_pointer_width = "64", not(target_feature = "crt-static")))]
fn the_program_is_dynamic_and_position_independent() {
    const ET_DYN: u16 = 3;
    const PT_INTERP: u32 = 3;
    let elf = fs::read(PROGRAM).unwrap();
    let half = |at: usize| u16::from_ne_bytes(elf[at..at + 2].try_into().unwrap());
    assert_eq!(half(16), ET_DYN);
    let table = usize::from_ne_bytes(elf[32..40].try_into().unwrap());
    let mut headers = elf[table..].chunks(half(54).into()).take(half(56).into());
    assert!(headers.any(|header| header.starts_with(&PT_INTERP.to_ne_bytes())));
}

/// Runs the program under a user id that has no account, with no environment.
struct Stranger {
    sandbox: Sandbox,
    id: u32,
}

impl Stranger {
    /// `None` where the test may not change its user id.
    fn new() -> Option<Self> {
        let id = (54321..).find(|&id| matches!(User::from_uid(Uid::from_raw(id)), Ok(None))).unwrap();
        let stranger = Self { sandbox: Sandbox::new(), id };
        fs::set_permissions(stranger.sandbox.path(), Permissions::from_mode(0o777)).unwrap();
        // The checkout may be closed to others. A copy by this process could still be open in a child.
        let mut install = Command::new("install");
        assert!(install.args(["-m", "755", PROGRAM]).arg(stranger.sandbox.path()).status().unwrap().success());
        if stranger.command("/bin/true").status().is_ok_and(|status| status.success()) {
            return Some(stranger);
        }
        io::stderr().write_all(b"not tested: this machine lets the test take no other user id\n").unwrap();
        None
    }

    fn command(&self, program: &str) -> Command {
        let mut command;
        if Uid::effective().is_root() {
            command = Command::new(program);
            command.uid(self.id).gid(self.id);
        } else {
            command = Command::new("unshare");
            command.args([&format!("--map-user={}", self.id), program]);
        }
        command.env_clear().current_dir(self.sandbox.path());
        command
    }

    fn run(&self, args: &[&str], input: &str) -> Run {
        let mut command = self.command(self.sandbox.path().join("policyc").to_str().unwrap());
        command.args(args);
        support::run(command, input)
    }

    fn hook(&self, flags: &[&str], text: &str) -> Run {
        let payload = json!({
            "hook_event_name": "PreToolUse", "cwd": "/app", "tool_name": "Bash", "tool_input": {"command": text},
        });
        let run = self.run(&[&["hook", "claude-code"], flags].concat(), &payload.to_string());
        assert_eq!(run.code, 0, "{run:?}");
        run
    }

    fn policy(&self, text: &str) {
        fs::set_permissions(self.sandbox.write("main.policy", text), Permissions::from_mode(0o644)).unwrap();
    }
}

#[test]
fn an_unknown_account_gets_decisions() {
    let Some(stranger) = Stranger::new() else { return };
    assert_eq!(stranger.hook(&[], "ls").stdout, "");
    for text in ["rm -rf /usr", "rm -rf ~/usr", "rm -rf $HOME/usr"] {
        assert!(stranger.hook(&[], text).stdout.contains("hardline.wipe-system"), "{text}");
    }
    stranger.policy(r#"rule others: when user != "ann" then block"#);
    assert!(stranger.hook(&["-p", "main.policy"], "ls").stdout.contains("rule others"));
}

#[test]
fn an_unknown_account_needs_a_state_folder_for_history() {
    let Some(stranger) = Stranger::new() else { return };
    stranger.policy(r#"rule twice: when count(program == "ls") > 1 then block"#);
    assert!(stranger.hook(&["-p", "main.policy"], "ls").stdout.contains("cannot be recorded"));
    let with_state = || stranger.hook(&["-p", "main.policy", "--state", "state"], "ls").stdout;
    assert_eq!(with_state(), "");
    assert!(with_state().contains("rule twice"));
}

#[test]
fn an_unknown_account_is_told_to_set_its_home() {
    let Some(stranger) = Stranger::new() else { return };
    for (args, code) in [(&["status"][..], 0), (&["install", "codex"], 1), (&["init", "--user"], 2)] {
        let run = stranger.run(args, "");
        assert!(run.code == code && run.stderr.contains("set HOME"), "{run:?}");
    }
    assert!(!Sandbox::new().run(&["status"], "").stderr.contains("set HOME"));
}
