//! `policyc diff` as a reviewer uses it: edits, their examples, accepting a change, and the documented CI job.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a failure here should fail the test")]

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use support::{Run, Sandbox, repo};

const EGRESS: &str = "let approved = [\"github.com\"]\nrule egress: when domain outside approved then block \"no\"\n";

fn allowing(domain: &str) -> String {
    EGRESS.replace("\"]", &format!("\", \"{domain}\"]"))
}

fn shell(sandbox: &Sandbox, folder: &str, script: &str) -> Run {
    let programs = Path::new(env!("CARGO_BIN_EXE_policyc")).parent().unwrap().display();
    let mut bash = Command::new("bash");
    bash.args(["-ec", script]).current_dir(sandbox.path().join(folder)).env_clear().env("HOME", sandbox.path());
    bash.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap())).env("REPO", repo(""));
    support::run(bash, "")
}

fn diff(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&["diff", "old/main.policy", "new/main.policy"], flags].concat(), "")
}

fn report(sandbox: &Sandbox) -> Value {
    let run = diff(sandbox, &["--format", "json"]);
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| Value::from(run.stderr))
}

fn versions(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old/main.policy", old);
    sandbox.write("new/main.policy", new);
    sandbox
}

/// Each edit as its effect and its description.
fn edits(report: &Value) -> Vec<String> {
    let said = |edit: &Value| ["effect", "description"].map(|key| edit[key].as_str().unwrap()).join(": ");
    report["edits"].as_array().unwrap().iter().map(said).collect()
}

/// Runs each edit's examples as tests of the new version, and with the old verdicts as tests of the old one.
fn check_examples(sandbox: &Sandbox, report: &Value) {
    let examples = report["edits"].as_array().unwrap().iter().flat_map(|edit| edit["examples"].as_array().unwrap());
    for side in ["old", "new"] {
        let path = format!("{side}/main.policy");
        let mut text = fs::read_to_string(sandbox.path().join(&path)).unwrap();
        for (place, example) in examples.clone().enumerate() {
            let lines: Vec<_> = example["test"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
            let lines = lines.join("\n");
            let (calls, verdict) = (lines.rsplit_once(" => ").unwrap().0, example[side]["decision"].as_str().unwrap());
            text += &format!("\ntest \"pasted {place}\" {{\n{calls} => {verdict}\n}}\n");
        }
        sandbox.write(&path, text);
        let run = sandbox.run(&["test", &path], "");
        assert_eq!(
            run.stdout.lines().filter(|it| it.starts_with("ok") && it.contains("pasted")).count(),
            examples.clone().count(),
            "{run:?}"
        );
    }
}

#[test]
fn each_element_of_a_list_is_an_edit_with_an_example_of_its_own() {
    let sandbox = versions(&allowing("gone.example"), &allowing("a.example\", \"b.example\", \"api.github.com"));
    let report = report(&sandbox);
    assert_eq!(
        edits(&report),
        [
            "looser: added \"a.example\" to approved",
            "looser: added \"b.example\" to approved",
            "stricter: removed \"gone.example\" from approved",
            "none: added \"api.github.com\" to approved",
        ]
    );
    for (place, domain) in ["a.example", "b.example", "gone.example"].into_iter().enumerate() {
        assert!(report["edits"][place]["examples"][0]["test"][0].as_str().unwrap().contains(domain), "{report:#}");
    }
    check_examples(&sandbox, &report);
}

#[test]
fn a_list_that_is_replaced_whole_is_summed_up() {
    let policy = "let bad = lines \"bad.txt\"\nrule feed: when domain under bad then block";
    let sandbox = versions(policy, policy);
    for side in ["old", "new"] {
        let domains: String = (0..3000).map(|n| format!("{side}{n}.example\n")).collect();
        sandbox.write(&format!("{side}/bad.txt"), domains);
    }
    let report = report(&sandbox);
    let edits = edits(&report);
    assert_eq!(edits.len(), 22, "{edits:#?}");
    assert_eq!(edits[10], "looser: removed 2990 more elements from \"old10.example\" to \"old2999.example\" from bad");
    let listed = report["edits"].as_array().unwrap().iter().map(|edit| edit["elements"].as_array().unwrap().len());
    assert_eq!(listed.sum::<usize>(), 6000);
}

#[test]
fn each_kind_of_edit_is_named_with_what_it_does() {
    let rule = "rule a: when program == \"nc\" then block\n";
    let mask = "rule mask: after tool then redact /key-[0-9]+/\n";
    let cases: &[(String, String, &[&str])] = &[
        (rule.into(), rule.replace("block", "approve"), &["looser: changed rule a: then block -> then approve"]),
        (rule.into(), rule.replace(" a:", " b:"), &["none: renamed rule a to b"]),
        (rule.into(), format!("# Why.\r\n{}", rule.replace(' ', "\r\n  ")), &[]),
        (
            format!("{rule}default approve"),
            format!("{rule}default allow use std.git"),
            &["looser: changed default approve -> default allow", "none: added use std.git"],
        ),
        (
            format!("{rule}waive a when user == \"ann\" until 2098-01-01 \"why\""),
            format!("{rule}waive a when user == \"ann\" until 2099-01-01 \"why\""),
            &["looser: changed waiver of a: until 2098-01-01 -> until 2099-01-01"],
        ),
        // Neither would loosen without the other.
        (
            format!("{rule}rule b: when program in [\"nc\", \"ftp\"] then block"),
            "rule b: when program in [\"ftp\"] then block".into(),
            &[
                "looser: removed rule a: when program == \"nc\" then block",
                "looser: removed \"nc\" from program in […] of rule b",
            ],
        ),
        (
            format!("{rule}{mask}"),
            format!("{rule}{mask}waive mask \"noisy\" when program == \"ftp\" then warn \"old\""),
            &[
                "unknown: added waiver of mask \"noisy\"",
                "other: added the rule when program == \"ftp\" then warn \"old\"",
            ],
        ),
    ];
    for (old, new, expected) in cases {
        let sandbox = versions(old, new);
        let report = report(&sandbox);
        assert_eq!(edits(&report), *expected, "{new}");
        check_examples(&sandbox, &report);
    }
}

#[test]
fn a_waiver_of_a_pack_s_rule_is_one_edit_with_a_plain_command() {
    let waiver = |rule| format!("waive {rule} when label.team == \"sre\" \"theirs\"\n");
    let (packs, waivers) = ("use std.git\nuse std.redact\n", ["git.clean", "git.force-push", "redact.jwt"].map(waiver));
    let sandbox = versions(packs, &format!("{packs}{}", waivers.concat()));
    let run = diff(&sandbox, &[]);
    let starts = [
        "loosens: added waiver of git.clean",
        "    terminal \"git clean -",
        "loosens: added waiver of git.force-push",
        "    terminal \"git push ",
        "may loosen: added waiver of redact.jwt",
    ];
    assert!(run.stdout.lines().zip(starts).filter(|(line, start)| line.starts_with(start)).count() == 5, "{run:?}");
    check_examples(&sandbox, &report(&sandbox));
}

#[test]
fn an_element_is_shown_in_a_command_of_its_own_kind() {
    for (condition, element, start) in [
        ("domain under", "pypi.org", "curl https://pypi.org/"),
        ("packages has", "left-pad", "npm install left-pad"),
        ("pushes_to has", "trunk", "git push origin trunk"),
        ("program in", "scp", "scp notes.txt example.com:"),
        ("writes and content contains", "ghp_", "echo ghp_ > notes.txt"),
    ] {
        let rule = |more: &str| format!("when {condition} [\"other\"{more}] then block");
        let report = report(&versions(&rule(&format!(", \"{element}\"")), &rule("")));
        let command = report["edits"][0]["examples"][0]["call"]["args"]["command"].as_str().unwrap();
        assert!(command.starts_with(start), "{condition}: {command}");
    }
}

#[test]
fn each_of_two_new_uses_is_shown_by_a_rule_of_its_own() {
    let sandbox = versions("default allow", "default allow\nuse std.git\nuse \"part.policy\"");
    let rule = "let git = program == \"git\"\nrule reset: when git and subcommand == \"reset\" then block";
    sandbox.write("new/part.policy", format!("{rule}\ntest \"a\" {{ terminal \"git reset --hard\" => block }}"));
    let report = report(&sandbox);
    let rule = |place: usize| report["edits"][place]["examples"][0]["new"]["rule"].as_str().unwrap();
    assert!(rule(0).starts_with("git.") && rule(1) == "part.reset", "{report:#}");
    assert_eq!(edits(&report).last().unwrap(), "none: added let git = program == \"git\"");
}

#[test]
fn an_example_names_no_day_that_has_passed() {
    let rule = |day| format!("when program == \"nc\" and date >= 2020-01-01 and date <= {day} then block");
    let report = report(&versions(&rule("2099-01-01"), &rule("2026-02-01")));
    let today = jiff::Timestamp::now().strftime("%F").to_string();
    let line = report["edits"][0]["examples"][0]["test"][0].as_str().unwrap();
    assert!(line.split_once("date = ").unwrap().1 >= today.as_str(), "{line}");
}

/// A release that computes another id for this change needs a new version of the format.
#[test]
fn a_stored_id_stays_good() {
    assert_eq!(id(&versions(EGRESS, &allowing("pypi.org"))), "v1-f120d61f19999a1f3101087fc4e55313880d829d");
}

fn id(sandbox: &Sandbox) -> String {
    report(sandbox)["acceptance"]["id"].as_str().unwrap().to_owned()
}

#[test]
fn an_id_accepts_its_change_in_any_layout_and_no_other() {
    let sandbox = versions(EGRESS, &allowing("pypi.org"));
    let id = id(&sandbox);
    let accepts = |new: &str| {
        sandbox.write("new/main.policy", new);
        diff(&sandbox, &["--accept", &id]).code
    };
    let reviewed = allowing("pypi.org");
    for same in [
        reviewed.clone(),
        format!("\u{feff}# Reviewed.\r\n\r\n{}", reviewed.replace('\n', " # why\r\n").replace(' ', "  ")),
        reviewed.replace("\"github.com\", \"pypi.org\"", "\n  \"pypi.org\",\n  \"github.com\",\n"),
        reviewed.replace("approved", "hosts").replace("\"no\"", "\"ask first\""),
        format!("{reviewed}test \"a\" {{ terminal \"ls\" => allow }}"),
    ] {
        assert_eq!(accepts(&same), 0, "{same}");
    }
    for other in [
        allowing("npmjs.org"),
        allowing("org"),
        allowing("pypi.org\", \"evil.example"),
        reviewed.replace("block", "approve"),
        reviewed.replace("rule", "shadow rule"),
        reviewed.replace("then", "unless env.CI then"),
        format!("{reviewed}waive egress until 2099-01-01 \"soon\""),
    ] {
        assert_eq!(accepts(&other), 1, "{other}");
    }
    sandbox.write("old/main.policy", format!("{EGRESS}when program == \"nc\" then block"));
    assert_eq!(accepts(&reviewed), 1, "a rule that the base has gained is lost too");
}

#[test]
fn an_id_covers_used_files_and_lists() {
    let root = "use \"part.policy\"";
    let sandbox = versions(root, root);
    for (side, list) in [("old", "a.example\nb.example\nc.example\n"), ("new", "a.example\nb.example\n")] {
        sandbox.write(&format!("{side}/part.policy"), "let bad = lines \"bad.txt\"\nwhen domain under bad then block");
        sandbox.write(&format!("{side}/bad.txt"), list);
    }
    let id = id(&sandbox);
    for (list, code) in [("# feed\r\nb.example\r\n\r\na.example", 0), ("a.example\n", 1)] {
        sandbox.write("new/bad.txt", list);
        assert_eq!(diff(&sandbox, &["--accept", &id]).code, code, "{list}");
    }
}

#[test]
fn the_file_of_ids_is_read_as_people_save_it_and_a_fault_in_it_is_named() {
    let sandbox = versions(EGRESS, &allowing("pypi.org"));
    let id = id(&sandbox);
    let utf16: Vec<_> = format!("\u{feff}{id}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, code, said) in [
        (format!("\u{feff}# SEC-1\r\n{id}  # pypi\r\n").into_bytes(), 0, "accepted: 1 edit loosens"),
        (utf16, 0, "accepted"),
        (Vec::new(), 1, "to accept"),
        (format!("# {id}").into_bytes(), 1, "to accept"),
        (id.replace("v1", "v2").into_bytes(), 2, "a later version"),
        (b"yes".to_vec(), 2, "is no id"),
    ] {
        sandbox.write("new/main.accepted", content);
        let run = diff(&sandbox, &["--accept-from-file"]);
        assert!(run.code == code && (run.stdout.clone() + &run.stderr).contains(said), "{said}: {run:?}");
    }
    sandbox.write("new/main.accepted", id);
    assert_eq!(diff(&sandbox, &["--only-stricter"]).code, 1, "the file counts only where it is asked for");
}

/// A scratch repository, with the steps of the job that docs/proofs.md shows.
struct Repository {
    sandbox: Sandbox,
    steps: Vec<String>,
}

impl Repository {
    fn new() -> Self {
        let page = fs::read_to_string(repo("docs/proofs.md")).unwrap();
        let (_, section) = page.split_once("## In CI").unwrap();
        let job =
            yaml_rust2::YamlLoader::load_from_str(section.split("```").nth(1).unwrap().trim_start_matches("yaml"));
        let steps = job.unwrap().remove(0).into_iter().filter_map(|step| step["run"].as_str().map(String::from));
        let sandbox = Sandbox::new();
        sandbox.write(".gitconfig", "[user]\nname = a\nemail = a@example.com\n");
        sandbox.write("origin/README", "");
        let run = shell(&sandbox, "origin", "git init -b main; git add .; git commit -m start; git switch -c pr");
        assert_eq!(run.code, 0, "{run:?}");
        Self { sandbox, steps: steps.collect() }
    }

    /// Pushes a commit to the pull request, and runs the job in a fresh clone. Gives the summary if it fails.
    fn push(&self, script: &str) -> Result<(), String> {
        let commit = format!("{script}\ngit add -A; git commit -m edit");
        let clone = "rm -rf 'the job'; mkdir -p 'the job/temp'; git clone -b pr origin 'the job/work'";
        for (folder, script) in [("origin", commit.as_str()), ("", clone)] {
            let run = shell(&self.sandbox, folder, script);
            assert_eq!(run.code, 0, "{script}: {run:?}");
        }
        let variables = "export GITHUB_BASE_REF=main RUNNER_TEMP=\"$PWD/../temp\" GITHUB_STEP_SUMMARY=../summary";
        let mut runs =
            self.steps.iter().map(|step| shell(&self.sandbox, "the job/work", &format!("{variables}\n{step}")));
        let Some(failed) = runs.find(|run| run.code != 0) else { return Ok(()) };
        Err(fs::read_to_string(self.sandbox.path().join("the job/summary")).unwrap_or_default() + &failed.stderr)
    }

    /// Runs the command that a failed job's summary offers.
    fn accept(&self, summary: &str) -> Result<(), String> {
        self.push(summary.lines().find(|line| line.contains("echo v1-")).unwrap())
    }

    fn merge(&self) {
        assert_eq!(shell(&self.sandbox, "origin", "git branch -f main pr").code, 0);
    }

    fn with_a_policy() -> Self {
        let repository = Self::new();
        repository.sandbox.write("origin/.policyc/main.policy", "use \"egress.policy\"\n\ninspect code\n");
        repository.sandbox.write("origin/.policyc/egress.policy", EGRESS);
        repository.sandbox.write("origin/a team/main.policy", "use std.git\n");
        assert_eq!(repository.push("policyc fmt ."), Ok(()), "the first policy passes");
        repository.merge();
        repository
    }
}

fn replace(old: &str, new: &str) -> String {
    format!("sed 's/{old}/{new}/' .policyc/egress.policy > edited; mv edited .policyc/egress.policy")
}

#[test]
fn the_documented_job_passes_a_loosening_once_it_is_accepted_and_only_that_once() {
    let repository = Repository::with_a_policy();
    let (loosen, undo) = (replace("\"]", "\", \"pypi.org\"]"), replace(", \"pypi.org\"", ""));
    let summary = repository.push(&loosen).unwrap_err();
    assert!(summary.contains("added \"pypi.org\" to approved"), "{summary}");
    assert_eq!(repository.accept(&summary), Ok(()));
    assert_eq!(repository.push("echo '# Reviewed.' >> .policyc/main.policy; policyc fmt ."), Ok(()));
    assert!(repository.push(&replace("pypi.org", "org")).unwrap_err().contains("added \"org\""));
    assert_eq!(repository.push(&replace("\"org", "\"pypi.org")), Ok(()));
    repository.merge();
    assert_eq!(repository.push(&undo), Ok(()));
    repository.merge();
    assert!(repository.push(&loosen).unwrap_err().contains("pypi.org"), "the id is spent");
}

#[test]
fn the_documented_job_stops_a_policy_that_is_deleted_or_moved() {
    for script in ["git rm -r .policyc", "git mv .policyc policy", "git mv .policyc/main.policy .policyc/a.policy"] {
        let repository = Repository::with_a_policy();
        let summary = repository.push(script).unwrap_err();
        assert!(summary.contains("**loosens:**") && summary.contains("does not exist"), "{script}: {summary}");
        assert_eq!(repository.accept(&summary), Ok(()), "{script}");
    }
}

#[test]
fn the_documented_job_passes_a_used_file_that_is_renamed() {
    let rename =
        "cd .policyc; git mv egress.policy hosts.policy; sed s/egress/hosts/ main.policy > a; mv a main.policy";
    assert_eq!(Repository::with_a_policy().push(rename), Ok(()));
}

#[test]
fn the_documented_job_fails_if_it_finds_no_policy_to_compare() {
    let failure = Repository::new().push("echo 'use std.git' > other.policy").unwrap_err();
    assert!(failure.contains("main.policy"), "{failure}");
}
