//! Whatever real bash runs is among our actions with the same words, or the call is opaque or unseen.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use super::grammar::{Grammar, MARKERS};
use super::script_grammar::ScriptGrammar;

use crate::actions::bash::{Start, actions};
use crate::model::glob::{Reading, fits};
use crate::model::{Action, FileText, SymbolicStr};

const SCRIPTS: u64 = 300;

/// Each marker notes its words in a file of its own, since several may run at once.
pub(super) fn install_markers(bin: &Path) {
    for (status, name) in MARKERS.iter().enumerate() {
        let script = format!("#!/bin/sh\nprintf '%s\\0' {name} \"$@\" > \"$RUNS/$$\"\nexit {status}\n");
        std::fs::write(bin.join(name), script).unwrap();
        std::fs::set_permissions(bin.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
}

/// The words of each marker that bash runs.
fn run_in_bash(script: &str, bin: &Path, folder: &Path) -> Vec<Vec<String>> {
    markers_run_by(Command::new("/bin/bash").args(["--norc", "-c", script]), bin, folder)
}

pub(super) fn markers_run_by(shell: &mut Command, bin: &Path, folder: &Path) -> Vec<Vec<String>> {
    let runs = tempfile::tempdir().unwrap();
    shell.env_clear().env("PATH", bin).env("HOME", folder).env("RUNS", runs.path());
    shell.current_dir(folder).stdin(Stdio::null()).output().unwrap();
    let words = |text: String| text.split_terminator('\0').map(str::to_owned).collect();
    runs.path().read_dir().unwrap().map(|file| words(std::fs::read_to_string(file.unwrap().path()).unwrap())).collect()
}

pub(super) fn stands_for(action: &Action, words: &[String]) -> bool {
    let Some(command) = action.command.as_ref().filter(|command| command.program.known() == Some(&words[0])) else {
        return false;
    };
    let operands: Vec<_> = command.operands.iter().map(|operand| operand.encoded().to_owned()).collect();
    if command.operands.iter().all(|operand| operand.is_known()) {
        return operands == words[1..];
    }
    // An unknown part may be any number of words, or none.
    let squeezed = |words: &[String]| words.concat().replace([' ', '\t'], "");
    fits(SymbolicStr::from_encoded(&squeezed(&operands)), Reading::Text, &squeezed(&words[1..]))
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "its bash 3.2 cannot run these scripts")]
fn every_command_that_bash_runs_is_seen() {
    let bin = tempfile::tempdir().unwrap();
    install_markers(bin.path());
    let (mut compared, mut opaque, mut misses) = (0, 0, Vec::new());
    for seed in 0..SCRIPTS {
        let folder = tempfile::tempdir().unwrap();
        let (script, cwd) = (Grammar::script(seed), folder.path().to_str().unwrap());
        let place = &*crate::model::SymbolicStr::literal(cwd);
        let start = Start { cwd: place, home: place, project: place, tmpdir: None, files: None };
        let read = |text: &String| actions(text, start).unwrap_or_else(|limit| panic!("{limit}:\n{text}"));
        let mut readings = vec![read(&script), read(&super::for_shuck(&script))];
        readings.retain(|seen| seen.iter().all(|action| action.opaque.is_none()));
        opaque += u64::from(readings.len() < 2);
        for words in run_in_bash(&script, bin.path(), folder.path()) {
            compared += u64::from(readings.len() == 2);
            if !readings.iter().all(|seen| seen.iter().any(|action| stands_for(action, &words))) {
                misses.push(format!("seed {seed}: bash ran {words:?}\n{script}"));
                break;
            }
        }
    }
    misses.sort_by_key(String::len);
    assert!(misses.is_empty(), "{} scripts differ:\n{}", misses.len(), misses[..misses.len().min(5)].join("\n"));
    assert!(
        opaque < SCRIPTS / 5 && compared > 2 * SCRIPTS,
        "{opaque} scripts were opaque; {compared} commands were compared"
    );
}

/// Set `SCRIPT_FILES` for a longer run.
#[test]
#[cfg_attr(target_os = "macos", ignore = "its bash 3.2 cannot run these scripts")]
fn no_branch_that_bash_takes_in_a_file_is_dropped() {
    let bin = tempfile::tempdir().unwrap();
    install_markers(bin.path());
    let count = std::env::var("SCRIPT_FILES").map_or(SCRIPTS, |count| count.parse().unwrap());
    let (mut compared, mut dropped, mut unseen, mut misses) = (0, 0, 0, Vec::new());
    for seed in 0..count {
        let folder = tempfile::tempdir().unwrap();
        let (command, files) = ScriptGrammar::script(seed);
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let read = |path: &str| std::fs::read_to_string(path).map_or(FileText::Missing, |it| FileText::Text(it.into()));
        let place = &*SymbolicStr::literal(folder.path().to_str().unwrap());
        let start = Start { cwd: place, home: place, project: place, tmpdir: None, files: Some(&read) };
        let seen = actions(&command, start).unwrap();
        if seen.iter().any(|action| action.unseen.is_some()) {
            unseen += 1;
            continue;
        }
        let texts: String = files.iter().map(|(name, text)| format!("--- {name}\n{text}\n")).collect();
        let is_seen =
            |tag: &&str| seen.iter().flat_map(|it| &it.command).any(|it| it.cmd.split(' ').any(|word| word == *tag));
        dropped += texts.split(' ').filter(|word| word.starts_with("tag") && !is_seen(word)).count() as u64;
        let runs = run_in_bash(&command, bin.path(), folder.path());
        compared += runs.len() as u64;
        // A word such as `-f` is a flag to us, and an unquoted unknown word is not taken to shift those after it.
        let may_shift = [&command, &texts].iter().any(|text| text.contains(" $(m0) "));
        let is_missed = |words: &&Vec<String>| match may_shift || words.iter().any(|word| word.starts_with('-')) {
            true => words.get(1).is_some_and(|tag| !is_seen(&tag.as_str())),
            false => !seen.iter().any(|action| stands_for(action, words)),
        };
        misses.extend(
            runs.iter().find(is_missed).map(|words| format!("seed {seed}: bash ran {words:?}\n{command}\n{texts}")),
        );
    }
    misses.sort_by_key(String::len);
    assert!(misses.is_empty(), "{} scripts differ:\n{}", misses.len(), misses[..misses.len().min(8)].join("\n"));
    assert!(
        unseen < count / 10 && compared > 2 * count && dropped > count,
        "{unseen} scripts were unseen; {compared} commands were compared, and {dropped} dropped"
    );
}
