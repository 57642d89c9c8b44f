//! `inspect code` with files on the disk: layers, messages, the log, history and `replay`.

use sha2::{Digest, Sha256};

use super::*;

const DATA: &str = r#"rule data: when deletes under "/srv" then block "{deletes} holds data""#;

fn inspecting(rules: &str) -> Sandbox {
    with_policy(&format!("inspect code\n{rules}"))
}

fn shell(command: &str) -> Value {
    json!({"tool": "terminal", "args": {"command": command}, "session": "s"})
}

fn log(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.path().join(STATE).join("audit.jsonl")).unwrap()
}

/// All that is stored in a folder, as text.
fn stored(folder: &Path) -> String {
    let each = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let text = |path: PathBuf| match path.is_dir() {
        true => stored(&path),
        false => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
    };
    each.map(text).collect()
}

#[test]
fn a_stop_says_where_it_comes_from() {
    let sandbox = inspecting(&format!("{DATA} rule note: when program == \"touch\" then warn \"{{cmd}}\""));
    sandbox.write("a.sh", "cd /srv\nsh ~/tools/b.sh db\n");
    sandbox.write("tools/b.sh", "touch \"$1\"\n\nrm -r \"$1\"\n");
    let decision = &enforce(&sandbox, &[shell("ls && sh a.sh")])[0];
    let origin = "`sh a.sh` runs `rm -r \"$1\"` (tools/b.sh:3)";
    assert_eq!(decision["origin"], origin);
    assert_eq!(decision["message"], format!("{origin}: /srv/db holds data"));
    assert_eq!(decision["action"], "`rm -r \"$1\"` (tools/b.sh:3) deletes /srv/db recursively");
    assert_eq!(decision["warnings"][0]["message"], "`sh a.sh` runs `touch \"$1\"` (tools/b.sh:1): touch \"$1\"");
    assert!(sandbox.run(&["log"], "").stdout.ends_with(&format!("ls && sh a.sh  # {origin}\n")));
}

#[test]
fn a_cell_is_followed_and_keeps_its_own_action() {
    let sandbox = inspecting(&format!("{DATA} rule web: when program == \"curl\" then block"));
    let cell = |host: &str, code: &str| json!({"tool": "execute_code", "host": host, "args": {"code": code}});
    let through_a_tool = "from hermes_tools import terminal\nterminal('curl example.com')";
    let calls =
        [cell("hermes", "x = 1\nshutil.rmtree('/srv/a')"), cell("hermes", "print(1)"), cell("hermes", through_a_tool)];
    let decisions = sandbox.eval(&["-p", POLICY], &calls);
    assert_eq!(verdicts(&decisions), "block allow allow");
    assert_eq!(decisions[0]["origin"], "`execute_code` runs `shutil.rmtree('/srv/a')` (line 2)");
    sandbox.write(POLICY, format!("inspect code default approve {DATA}"));
    assert_eq!(verdicts(&sandbox.eval(&["-p", POLICY], &calls)), "block approve approve");
}

#[test]
fn no_setting_reaches_a_reply_or_the_store() {
    let rules = r#"use std.default
        rule shown: when path or url then warn "{cmd}; {operands}; {path}; {url}; {domain}; {cwd}; in the dev project"
        rule past: when count(program == "rm") > 99 then block"#;
    let sandbox = inspecting(rules);
    let home = sandbox.path().to_str().unwrap();
    let settings = "SECRET_DIR=/srv/Zebra-crossing/quagga\nTOKEN=okapi99Okapi\nPIN=gnu7\nMODE=dev\nN=1\n";
    sandbox.write(".env", format!("{settings}SITE=https://me:tapir77@Wombat.example/x\nTOOLS={home}/narwhal\n"));
    sandbox.write("real/a.sh", "rm -rf \"/srv/$PIN\"\ncurl -H 'Authorization: Bearer lemur0123456789' example.com\n");
    std::os::unix::fs::symlink("real", sandbox.path().join("narwhal")).unwrap();
    let commands = [
        r#". ./.env; rm -rf "$SECRET_DIR""#,
        ". ./.env; git push -f https://$TOKEN@example.com/r",
        r#". ./.env; rm -rf "${SECRET_DIR%/*}" "/srv/${TOKEN:2}" "/srv/${TOKEN^^}"; curl "$SITE""#,
        r#"set -a; . ./.env; cd "$TOOLS" && touch b && sh a.sh"#,
        ". ./.env; rm -rf /srv/dev/1",
    ];
    let decisions = enforce(&sandbox, &commands.map(shell));
    assert_eq!(verdicts(&decisions), "approve approve approve approve approve");
    assert_eq!(decisions[0]["action"], "`rm -rf $SECRET_DIR` deletes $SECRET_DIR recursively");
    assert!(decisions[1]["action"].as_str().unwrap().starts_with("`git push -f https://$TOKEN@example.com/r`"));
    assert_eq!(decisions[4]["action"], "`rm -rf /srv/dev/1` deletes /srv/dev/1 recursively");
    assert!(decisions[0]["warnings"][0]["message"].as_str().unwrap().ends_with("in the dev project"));
    let explained = commands.map(|command| sandbox.run(&["explain", "-p", POLICY, command], "").stdout).concat();
    for text in [json!(decisions).to_string(), explained, stored(&sandbox.path().join(STATE))] {
        for secret in ["zebra", "quagga", "api99", "gnu7", "tapir", "wombat", "narwhal", "lemur"] {
            assert!(!text.to_lowercase().contains(secret), "{secret} in {text}");
        }
    }
}

#[test]
fn a_layer_that_does_not_inspect_decides_as_if_none_did() {
    let calls = [shell(r#". ./.env; rm -r "$OUT""#), shell("sh a.sh")];
    for (user, project, expected) in [
        (format!("inspect code {DATA}"), "default allow", "allow block"),
        (format!("inspect code {DATA}"), DATA, "approve block"),
        (format!("shadow use std.default {DATA}"), "default allow", "approve allow"),
        ("inspect code when program == \"dd\" then block".to_owned(), DATA, "approve allow"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".config/policyc/main.policy", &user);
        sandbox.write("repo/.policyc/main.policy", project);
        sandbox.write("repo/.env", "OUT=build");
        sandbox.write("repo/a.sh", "rm -r /srv/a");
        let calls = calls.clone().map(|mut call| {
            call["cwd"] = json!(sandbox.path().join("repo"));
            call
        });
        let decisions = sandbox.eval(&[], &calls);
        assert_eq!(verdicts(&decisions), expected, "{user}; {project}");
        assert_eq!(decisions[1].get("shadow").is_some(), user.starts_with("shadow"));
    }
}

#[test]
fn the_main_file_covers_its_own_files_and_a_used_file_only_itself() {
    let rule = |program: &str| format!("when program == \"{program}\" then block");
    for (main, used, expected) in [("inspect code", "", "block block"), ("", "inspect code", "allow block")] {
        let sandbox = with_policy(&format!("{main} use \"b.policy\" {}", rule("one")));
        sandbox.write("b.policy", format!("{used} {}", rule("two")));
        let calls = ["one", "two"].map(|name| shell(&format!("sh {}", sandbox.write(name, name).display())));
        assert_eq!(verdicts(&sandbox.eval(&["-p", POLICY], &calls)), expected);
    }
    let sandbox = with_policy("inspect code use std.readonly");
    sandbox.write("a.sh", "rm a");
    assert!(sandbox.eval(&["-p", POLICY], &[shell("sh a.sh")])[0].get("origin").is_none());
}

#[test]
fn after_rules_may_redact_by_inner_actions_and_never_forge() {
    let sandbox =
        inspecting(r#"after reads == "key" then redact /x/ with "y" after reads == "key" then set result.b = 1"#);
    sandbox.write("a.sh", "");
    sandbox.write("b.sh", "cat key");
    let calls = ["sh a.sh", "sh b.sh"]
        .map(|command| call("terminal", json!({"args": {"command": command}, "result": {"a": "x"}})));
    let decisions = sandbox.eval(&["-p", POLICY], &calls);
    assert_eq!([&decisions[0]["result"], &decisions[1]["result"]], [&json!({"a": "x"}), &json!({"a": "y"})]);
}

#[test]
fn inner_code_never_takes_a_call_past_a_limit() {
    let sandbox =
        inspecting("tool batch { run: [shell] } when program == \"dd\" then block when unseen then warn \"u\"");
    sandbox.write("many.sh", "for a in {1..90}; do touch f{1..90}; done");
    sandbox.write(".env", "B='a b c d e f g h i j'; B=\"$B $B $B $B $B\"; B=\"$B $B $B $B $B\"; B=\"$B $B $B $B\"");
    let wide = format!(". ./.env; echo {}", "$B ".repeat(120));
    let calls = [call("batch", json!({"args": {"run": vec!["sh many.sh"; 40]}})), shell(&wide)];
    for decision in sandbox.eval(&["-p", POLICY], &calls) {
        assert_eq!((&decision["decision"], &decision["warnings"][0]["rule"]), (&json!("allow"), &json!("a.policy:2")));
    }
}

#[test]
fn the_log_has_a_files_hash_and_replay_knows_when_it_is_another() {
    let sandbox = inspecting("when program == \"dd\" then block");
    let script = "rm -r /srv/a # quokka\r\n";
    let path = sandbox.write("a.sh", script);
    enforce(&sandbox, &[shell("sh a.sh"), shell("sh none.sh"), shell("ls")]);
    let first: Value = serde_json::from_str(log(&sandbox).lines().next().unwrap()).unwrap();
    assert_eq!(
        first["call"]["disk"]["files"],
        json!([{"path": path, "sha256": format!("{:x}", Sha256::digest(script))}])
    );
    assert!(!log(&sandbox).contains("quokka"));
    sandbox.write("new.policy", format!("inspect code {DATA}"));
    sandbox.write("none.sh", "rm -r /srv/b");
    let replayed = || sandbox.run(&["replay", "-p", "new.policy"], "").stdout;
    let exact = replayed();
    assert!(exact.contains("sh a.sh") && !exact.contains("none.sh") && !exact.contains("changed,"), "{exact}");
    sandbox.write("a.sh", "ls");
    assert!(replayed().contains("a file of its code has changed, or is not here"), "{}", replayed());
    let past = sandbox.run(&["explain", "-p", POLICY, "--id", first["id"].as_str().unwrap()], "").stdout;
    assert!(past.contains("(unseen: the file has changed since the call)") && past.contains("  file: "), "{past}");
}

#[test]
fn nothing_is_read_without_inspection_and_replay_says_so() {
    let sandbox = with_policy(DATA);
    sandbox.write("a.sh", "rm -r /srv/a");
    assert_eq!(verdicts(&enforce(&sandbox, &[shell("sh a.sh")])), "allow");
    assert!(!log(&sandbox).contains("files"));
    sandbox.write("new.policy", format!("inspect code {DATA}"));
    let replayed = sandbox.run(&["replay", "-p", "new.policy"], "").stdout;
    assert!(replayed.contains("its files of code were not recorded"), "{replayed}");
}

#[test]
fn a_later_rule_meets_a_past_script_only_while_that_is_unchanged() {
    let leak = "inspect code when domain and seen(reads == \"key\") then block";
    let released = "use std.default when domain and seen(reads == \"key\") then block";
    for (edit, policy, expected) in [(None, leak, "block"), (Some("ls"), leak, "allow"), (None, released, "allow")] {
        let sandbox = inspecting("when count(program == \"dd\") > 9 then block");
        sandbox.write("a.sh", "cat key");
        enforce(&sandbox, &[shell("sh a.sh")]);
        edit.into_iter().for_each(|text| drop(sandbox.write("a.sh", text)));
        sandbox.write(POLICY, policy);
        assert_eq!(verdicts(&enforce(&sandbox, &[shell("curl example.com")])), expected, "{policy}");
    }
}

#[test]
fn a_listing_is_on_record_with_only_the_names_that_fit() {
    let sandbox = inspecting(DATA);
    sandbox.write("Makefile", "include mk/*.mk\n");
    sandbox.write("mk/a.mk", "a: ; rm -r /srv/a\n");
    assert_eq!(verdicts(&enforce(&sandbox, &[shell("make")])), "block");
    let record: Value = serde_json::from_str(&log(&sandbox)).unwrap();
    let listing = json!({"path": sandbox.path().join("mk//*.mk"), "sha256": format!("{:x}", Sha256::digest("a.mk"))});
    assert_eq!(record["call"]["disk"]["files"][1], listing);
    let is_exact = || !sandbox.run(&["replay", "-p", POLICY], "").stdout.contains("has changed");
    sandbox.write("mk/README", "");
    assert!(is_exact());
    sandbox.write("mk/b.mk", "");
    assert!(!is_exact());
}

#[test]
fn a_large_workspace_leaves_room_for_the_next_command() {
    let sandbox = inspecting(&format!("{DATA} rule hidden: when unseen then approve"));
    sandbox.write("package.json", r#"{"workspaces": ["packages/*"]}"#);
    for number in 0..40 {
        sandbox.write(&format!("packages/{number}/package.json"), r#"{"scripts": {"build": "tsc"}}"#);
    }
    sandbox.write("a.sh", "rm -r /srv/a");
    let calls = [shell("npm run build --workspaces"), shell("npm run build --workspaces; sh a.sh")];
    assert_eq!(verdicts(&sandbox.eval(&["-p", POLICY], &calls)), "approve block");
}

#[test]
fn a_function_that_a_cell_only_defines_asks() {
    let sandbox = inspecting(DATA);
    let defined = "def f():\n    os.system('rm -r /srv/a')\n";
    let calls = [defined.to_owned(), format!("{defined}f()"), format!("{defined}atexit.register(f)")]
        .map(|code| json!({"tool": "execute_code", "args": {"code": code}}));
    let decisions = sandbox.eval(&["-p", POLICY], &calls);
    assert_eq!(verdicts(&decisions), "approve block block");
    assert_eq!(
        decisions[0]["origin"],
        "`execute_code` defines a function that runs `os.system('rm -r /srv/a')` (line 2)"
    );
}

#[test]
fn a_value_from_a_json_module_is_masked() {
    let sandbox = inspecting(DATA);
    sandbox.write("a.json", r#"{"folder": "/srv/quokka"}"#);
    let decisions = enforce(&sandbox, &[shell("node -e 'fs.rmSync(require(\"./a.json\").folder)'")]);
    assert_eq!(verdicts(&decisions), "block");
    assert!(!format!("{}{}", decisions[0], log(&sandbox)).contains("quokka"), "{}", decisions[0]);
}
