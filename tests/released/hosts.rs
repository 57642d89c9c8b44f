//! The settings that `install` wrote still run, show as in force, and uninstall.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use yaml_rust2::YamlLoader;

use crate::support::{self, Run, Sandbox};
use crate::{payload, read};

/// A home folder with the program, a project and one host's released settings.
struct Home {
    sandbox: Sandbox,
    host: &'static str,
    file: String,
}

impl Home {
    fn new(host: &'static str, scope: &str, kind: &str, file: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write(".config/policyc/main.policy", read("hosts/main.policy"));
        sandbox.write("chosen.policy", read("hosts/chosen.policy"));
        sandbox.write("project/.git/HEAD", "ref: refs/heads/main\n");
        fs::create_dir(sandbox.path().join("bin")).unwrap();
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_policyc"), sandbox.path().join("bin/policyc")).unwrap();
        let settings = read(&format!("hosts/{host}.{scope}.{kind}.{}", file.rsplit('.').next().unwrap()));
        let file = if scope == "project" { format!("project/{file}") } else { file.to_owned() };
        sandbox.write(&file, settings.replace("/home/dev", sandbox.path().to_str().unwrap()));
        let home = Self { sandbox, host, file };
        if host == "codex" {
            home.trust_in_codex();
        }
        home
    }

    fn settings(&self) -> String {
        fs::read_to_string(self.sandbox.path().join(&self.file)).unwrap()
    }

    /// What Codex stores once a person has approved the hook.
    fn trust_in_codex(&self) {
        let settings: Value = serde_json::from_str(&self.settings()).unwrap();
        let mut hook = settings["hooks"]["PreToolUse"][0].clone();
        hook["event_name"] = json!("pre_tool_use");
        hook["hooks"][0]["async"] = json!(false);
        hook.sort_all_objects();
        let (home, file, hash) = (self.sandbox.path().display(), &self.file, Sha256::digest(hook.to_string()));
        let config = format!(
            "[projects.'{home}/project']\ntrust_level = 'trusted'\n\
             [hooks.state.'{home}/{file}:pre_tool_use:0:0']\ntrusted_hash = 'sha256:{hash:x}'\n"
        );
        self.sandbox.write(".codex/config.toml", config);
    }

    fn run(&self, program: &str, args: &[&str], input: &str) -> Run {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.sandbox.path().join("project")).env_clear();
        command.env("HOME", self.sandbox.path());
        command.envs([("GEMINI_CLI_TRUST_WORKSPACE", "true"), ("HERMES_ACCEPT_HOOKS", "1")]);
        support::run(command, input)
    }

    fn policyc(&self, args: &[&str]) -> Run {
        self.run(env!("CARGO_BIN_EXE_policyc"), args, "")
    }

    /// Runs the installed line on a payload with this command, which itself never runs.
    fn hook(&self, command: &str) -> Run {
        let settings = &YamlLoader::load_from_str(&self.settings()).unwrap()[0]["hooks"];
        let handler = match self.host {
            "hermes" => &settings["pre_tool_call"][0],
            "gemini" => &settings["BeforeTool"][0]["hooks"][0],
            _ => &settings["PreToolUse"][0]["hooks"][0],
        };
        self.run("/bin/sh", &["-c", handler["command"].as_str().unwrap()], &payload(self.host, command))
    }
}

fn check(host: &'static str, scopes: &[&str], file: &str) {
    for (scope, kind) in scopes.iter().flat_map(|scope| ["plain", "flags", "shadow"].map(|kind| (scope, kind))) {
        let home = Home::new(host, scope, kind, file);
        let case = format!("{host} {scope} {kind}");

        let is_silent = |run: &Run| run.code == 0 && run.stdout.is_empty();
        let (harmless, stopped) = (home.hook("ls"), home.hook("touch marker"));
        assert!(is_silent(&harmless), "{case}: {harmless:?}");
        let denies = |reason| {
            ["\"deny\"", "\"block\""].iter().any(|it| stopped.stdout.contains(it)) && stopped.stdout.contains(reason)
        };
        let is_right = match kind {
            "plain" => denies("stopped by the user's layer"),
            "flags" => denies("stopped by the chosen policy"),
            _ => is_silent(&stopped),
        };
        let exit_code = if host == "hermes" && kind != "shadow" { 2 } else { 0 };
        assert!(is_right && stopped.code == exit_code, "{case}: {stopped:?}");
        assert_eq!(home.sandbox.path().join("elsewhere").exists(), kind != "plain", "{case}");

        let status = home.policyc(&["status"]);
        let is_in_force = status.stdout.lines().any(|line| line.split_whitespace().eq([host, "in", "force"]));
        assert!(is_in_force && status.code == 0, "{case}: {}", status.stdout);

        assert_eq!(home.policyc(&["uninstall", host, &format!("--{scope}")]).code, 0, "{case}");
        let left = home.settings();
        assert!(left.contains("kept") && !left.contains("policyc"), "{case}: {left}");
    }
}

#[test]
fn claude_code() {
    check("claude-code", &["user", "project"], ".claude/settings.json");
}

#[test]
fn codex() {
    check("codex", &["user", "project"], ".codex/hooks.json");
}

#[test]
fn gemini() {
    check("gemini", &["user", "project"], ".gemini/settings.json");
}

#[test]
fn hermes() {
    check("hermes", &["user"], ".hermes/config.yaml");
}
