//! Rules that someone might write from a tool's manual: each stops its command, or `lint` leads to one that does.
//!
//! A line of a file in `rules/` has a `condition`, the `command` that it means, and perhaps `lets` and a `harmless` command.
//! All are model-written; `from-memory.jsonl` and `held-out.jsonl` without sight of the program table or of the reference.
//! No command is run.
//!
//! `POLICYC_RULES=FILE cargo test --test fixes plausible -- --nocapture` measures another file.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Sandbox, repo};
use crate::{FILE, findings, fixed};

const MAX_FIXES: usize = 8;
const ABOUT_OTHER_COMMANDS: [&str; 2] = ["stops-every-search", "fragile-cmd-regex"];

#[derive(Debug, Default)]
struct Tally {
    rules: usize,
    work_as_written: usize,
    by_sure_fixes: usize,
    by_offered_fixes: usize,
    missed: Vec<String>,
    /// The rule stops its command, and draws a warning.
    false_alarms: Vec<String>,
    /// Likewise, but the warning shows another command that the rule gets wrong.
    flawed: Vec<String>,
    /// A fix has made the rule stop the harmless command.
    too_broad: Vec<String>,
}

impl Tally {
    fn add(&mut self, sandbox: &Sandbox, case: &Value) {
        let commands = [&case["command"], &case["harmless"]].into_iter().filter(|it| it.is_string());
        let calls: Vec<_> = commands.map(|it| json!({ "tool": "terminal", "args": { "command": it } })).collect();
        let lets = case["lets"].as_str().map(|lets| format!("{lets}\n")).unwrap_or_default();
        let mut policy = format!("{lets}rule it: when {} then block\n", case["condition"].as_str().unwrap());
        let (mut is_sure, mut stopped_harmless) = (true, None);
        self.rules += 1;
        for made in 0..=MAX_FIXES {
            let found = findings(sandbox, &policy);
            if found.iter().all(|it| it["severity"] != "error") {
                let stops: Vec<_> = sandbox.eval(&["-p", FILE], &calls).iter().map(|it| it["rule"] == "it").collect();
                let stops_harmless = stops.get(1) == Some(&true);
                let did_so = *stopped_harmless.get_or_insert(stops_harmless);
                if stops[0] {
                    for warning in found.iter().filter(|it| it["severity"] == "warning") {
                        let is_flawed = ABOUT_OTHER_COMMANDS.iter().any(|code| warning["code"] == *code);
                        let list = if is_flawed { &mut self.flawed } else { &mut self.false_alarms };
                        list.push(format!("{policy}{}: {}", warning["code"], warning["message"]));
                    }
                    self.too_broad.extend((stops_harmless && !did_so).then_some(policy));
                    *match (made, is_sure) {
                        (0, _) => &mut self.work_as_written,
                        (_, true) => &mut self.by_sure_fixes,
                        (_, false) => &mut self.by_offered_fixes,
                    } += 1;
                    return;
                }
            }
            let with_fix = found.iter().filter(|it| !it["fix"].is_null());
            let Some(finding) = with_fix.min_by_key(|it| it["fix"]["sure"] != true) else { break };
            is_sure &= finding["fix"]["sure"] == true;
            policy = fixed(&policy, finding);
        }
        self.missed.push(format!("{policy}{}", case["command"]));
    }
}

#[test]
fn a_rule_on_one_spelling_of_a_flag_stops_the_other_as_written() {
    let sandbox = Sandbox::new();
    for line in fs::read_to_string(repo("tests/fixes/rules/pairs.jsonl")).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let policy = format!("rule it: when {} then block\n", case["condition"].as_str().unwrap());
        assert!(findings(&sandbox, &policy).iter().all(|it| it["severity"] != "error"), "{line}");
        let calls = ["command", "harmless"].map(|it| json!({ "tool": "terminal", "args": { "command": case[it] } }));
        let stops: Vec<_> = sandbox.eval(&["-p", FILE], &calls).iter().map(|it| it["rule"] == "it").collect();
        assert_eq!(stops, [true, false], "{line}");
    }
}

#[test]
fn a_plausible_rule_stops_its_command_or_has_a_fix_that_does() {
    let files: Vec<PathBuf> = match std::env::var_os("POLICYC_RULES") {
        Some(file) => vec![file.into()],
        None => fs::read_dir(repo("tests/fixes/rules")).unwrap().map(|file| file.unwrap().path()).collect(),
    };
    let measure = |file: &PathBuf| {
        let (sandbox, mut tally) = (Sandbox::new(), Tally::default());
        let text = fs::read_to_string(file).unwrap();
        text.lines()
            .filter(|line| !line.trim().is_empty())
            .for_each(|line| tally.add(&sandbox, &serde_json::from_str(line).unwrap()));
        println!("{}: {} of {}: {tally:#?}", file.display(), tally.rules - tally.missed.len(), tally.rules);
        tally
    };
    let tallies: Vec<_> = std::thread::scope(|scope| {
        let running: Vec<_> = files.iter().map(|file| scope.spawn(|| measure(file))).collect();
        running.into_iter().map(|it| it.join().unwrap()).collect()
    });
    for tally in tallies {
        assert!(tally.rules > 0 && tally.missed.len() * 20 <= tally.rules, "{tally:#?}");
        assert!(tally.false_alarms.is_empty() && tally.too_broad.is_empty(), "{tally:#?}");
    }
}
