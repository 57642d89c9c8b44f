//! Killed processes, torn records, full disks and damage.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::*;

/// How many more calls get through.
fn room(sandbox: &Sandbox, tries: usize) -> usize {
    let decisions = enforce(sandbox, &vec![pay(json!({"session": "s"})); tries]);
    assert!(decisions.iter().all(|decision| decision["error"].is_null()), "{:?}", decisions[0]);
    decisions.iter().filter(|decision| decision["decision"] == "allow").count()
}

fn after_three_calls() -> (Sandbox, PathBuf) {
    let sandbox = with_policy(&limit(5));
    assert_eq!(room(&sandbox, 3), 3);
    let log = logs_of_calls(&sandbox).remove(0);
    (sandbox, log)
}

#[test]
fn killed_processes_let_no_call_past_the_limit() {
    const LIMIT: usize = 1000;
    const KILLS: usize = 20;
    let sandbox = with_policy(&limit(LIMIT));
    let mut allowed = 0;
    for round in 0..KILLS {
        let mut command = sandbox.command(&["eval", "-p", POLICY, "--enforce"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut answers) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        let line = format!("{}\n", pay(json!({"session": "s"})));
        input.write_all(line.as_bytes()).unwrap();
        allowed += usize::from(answers.next().unwrap().unwrap().contains("allow"));
        input.write_all(line.repeat(20).as_bytes()).unwrap();
        // Only spreads the kills over the work; the test holds wherever they fall.
        std::thread::sleep(std::time::Duration::from_micros(round as u64 * 150));
        child.kill().unwrap();
        allowed += answers.map_while(Result::ok).filter(|answer| answer.contains("allow")).count();
        child.wait().unwrap();
    }
    let on_record = fs::read_to_string(&logs_of_calls(&sandbox)[0]).unwrap().matches('\n').count() - 1;
    assert!(on_record >= allowed && allowed >= KILLS);
    assert_eq!(room(&sandbox, LIMIT), LIMIT - on_record);
}

#[test]
fn a_torn_last_record_loses_nothing() {
    let (sandbox, log) = after_three_calls();
    fs::OpenOptions::new().append(true).open(&log).unwrap().write_all(b"0123456789abcdef {\"kind\":\"pas").unwrap();
    assert_eq!(room(&sandbox, 5), 2);

    let (sandbox, log) = after_three_calls();
    fs::OpenOptions::new().write(true).open(&log).unwrap().set_len(log.metadata().unwrap().len() - 9).unwrap();
    assert_eq!(room(&sandbox, 5), 2);
}

#[test]
fn the_index_is_only_a_cache() {
    for name in ["index", "head"] {
        let (sandbox, log) = after_three_calls();
        fs::remove_file(log.with_file_name(name)).unwrap();
        assert_eq!(room(&sandbox, 1), 1);
        fs::write(log.with_file_name(name), [0xA5; 9000]).unwrap();
        assert_eq!(room(&sandbox, 5), 1);
    }
}

#[test]
fn a_full_disk_blocks_and_loses_nothing() {
    for blocks in [0, 1, 2, 3] {
        let sandbox = with_policy(&limit(10));
        let runs: Vec<_> = (0..9).map(|id| hook_on_a_full_disk(&sandbox, blocks, "pay", &id.to_string())).collect();
        let (allowed, blocked): (Vec<_>, Vec<_>) = runs.iter().partition(|run| is_let_through(run));
        assert!(!blocked.is_empty() && blocked.iter().all(|run| run.stdout.contains("cannot be recorded")), "{runs:?}");
        assert_eq!(room(&sandbox, 12), 10 - allowed.len());
    }
}

#[test]
fn damage_blocks_and_says_how_to_reset() {
    let damages: [fn(String) -> String; 3] =
        [|text| text.replacen("\"pay\"", "\"pat\"", 1), |_| "garbage".into(), |text| text + "garbage\n"];
    for damage in damages {
        let (sandbox, log) = after_three_calls();
        fs::write(&log, damage(fs::read_to_string(&log).unwrap())).unwrap();
        fs::remove_file(log.with_file_name("index")).unwrap();
        let folder = log.parent().unwrap();
        for decision in enforce(&sandbox, &[pay(json!({"session": "s"})), pay(json!({"session": "s"}))]) {
            let error = decision["error"].as_str().unwrap();
            assert!(error.contains(folder.to_str().unwrap()) && error.contains("delete that folder"), "{error}");
        }
        assert_eq!(verdicts(&enforce(&sandbox, &[pay(json!({"session": "other"}))])), "allow");
        let in_shadow = sandbox.eval(&["-p", POLICY, "--enforce", "--shadow"], &[pay(json!({"session": "s"}))]);
        assert_eq!(verdicts(&in_shadow), "allow");
        fs::remove_dir_all(folder).unwrap();
        assert_eq!(room(&sandbox, 9), 5);
    }
}

#[test]
fn a_newer_version_is_refused_and_left_alone() {
    let (sandbox, log) = after_three_calls();
    let newer = fs::read_to_string(&log).unwrap().replacen("history 1", "history 2", 1);
    fs::write(&log, &newer).unwrap();
    let run = hook(&sandbox, "pay", "1");
    assert!(!is_let_through(&run) && run.stdout.contains("version 2") && run.stdout.contains("upgrade"), "{run:?}");
    assert_eq!(fs::read_to_string(&log).unwrap(), newer);
}

#[test]
fn a_torn_call_that_no_head_vouches_for_blocks() {
    let (sandbox, log) = after_three_calls();
    for file in ["calls", "head", "index"].map(|name| log.with_file_name(name)) {
        let length = file.metadata().unwrap().len().saturating_sub(5);
        fs::OpenOptions::new().write(true).open(&file).unwrap().set_len(length).unwrap();
    }
    for decision in enforce(&sandbox, &[pay(json!({"session": "s"})), pay(json!({"session": "s"}))]) {
        assert!(decision["error"].as_str().unwrap().contains("delete that folder"), "{decision}");
    }
}
