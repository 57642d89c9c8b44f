//! The command that a program which the table lacks plainly runs: `rtk git reset --hard`, `grm -rf x`.
//!
//! Many programs are named by a word that other tools use as a subcommand. So the commoner the word, the more
//! it takes to believe that a command starts there.

use super::{Arg, Invocation, Property, entry_of, lists_words};
use crate::model::SymbolicStr;
use crate::model::symbolic::UNKNOWN_TEXT;

/// Homebrew puts a `g` before each of these GNU programs, and zsh has some built in after `zf_`.
const RENAMED: &str = "base64 cat chgrp chmod chown chroot cp csplit cut dd echo egrep fgrep grep head install \
    kill link ln ls mkdir mkfifo mknod mktemp mv nice nohup od printenv printf readlink realpath rm rmdir shred sort \
    split stdbuf tac tail tee touch tr truncate uniq unlink";
/// After one of these comes a command.
const MARKERS: &str = "-- exec run proxy wrap";
/// A program with one of these in its name, or among its first words, talks about the rest.
const TALK: &str = "abort about activate add alias allow ask chat cheat check comment commit completion \
    completions cowsay debug deny describe die doc docs echo err error explain fail fatal figlet generate help \
    history hook how info init install learn lint list log man message msg new note notify print prompt query remove \
    say search show step success suggest task title tldr todo uninstall usage warn warning whatis where which why \
    write";
/// As often a subcommand, and then harmless. These count only after a marker.
const VERBS: &str = "alias at batch command dir env eval exec export fetch format halt help history host info \
    init link login mail mount open pass poweroff print read reboot rename render script service set shutdown source \
    sync test time top type unset view wait watch";
/// Also subcommands, which count with a short flag of the program and a path.
const FILE_VERBS: &str =
    "cat copy cp diff file find install kill ls mv patch rm sort split touch tree truncate unlink zip";
/// How many of its own words a wrapper may have before the command, unless a `--` ends them.
const MAX_OWN_WORDS: usize = 6;

fn is_among(word: &SymbolicStr, list: &str) -> bool {
    word.known().is_some_and(|word| list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word)))
}

pub(super) fn look_through(invocation: &mut Invocation<'_>) {
    let (program, words) = (invocation.program, invocation.words);
    if let Some(usual) = program.strip_prefix('g').or(program.strip_prefix("zf_")).filter(|it| is_among(it, RENAMED)) {
        return invocation.commands.push([&[Arg::new(usual)], words].concat());
    }
    if words.is_empty() || program.has_wildcard() || program.split_by(['-', '_', '.']).any(|it| is_among(it, TALK)) {
        return;
    }
    let own_words = words.iter().take(MAX_OWN_WORDS + 1).take_while(|word| !is_among(&word.text, TALK)).count();
    let after_dashes = words.iter().position(|word| word.text == "--").map(|at| at + 1);
    let starts = after_dashes.filter(|at| own_words >= (*at).min(MAX_OWN_WORDS + 1)).into_iter().chain(0..own_words);
    let mut splits = starts.filter_map(|at| words.split_at_checked(at));
    if let Some((_, command)) = splits.find(|(own, command)| is_command(own.last(), command)) {
        invocation.commands.push(command.to_vec());
        // It may print anything beside what the command does.
        invocation.listing = Some(UNKNOWN_TEXT.to_owned());
    }
}

pub(super) fn is_command(previous: Option<&Arg>, command: &[Arg]) -> bool {
    let Some((name, words)) = command.split_first() else { return false };
    let name = if name.text.contains("bin/") { name.text.after_last('/') } else { &name.text };
    let is_after_dashes = previous.is_some_and(|word| word.text == "--");
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) || (words.is_empty() && !is_after_dashes) {
        return false;
    }
    // In `--database psql --verbose`, the name is a value.
    let is_value =
        previous.is_some_and(|word| word.text.starts_with("--") && !word.text.contains('=')) && !is_after_dashes;
    let Some(entry) = entry_of(name).filter(|entry| lists_words(entry)) else { return false };
    let inner = Invocation::of(name, words, None);
    let has_own_flag = |is_short: bool| {
        let mut flags =
            inner.flags.iter().filter(|flag| flag.name != "-" && !(is_short && flag.name.starts_with("--")));
        flags.any(|flag| !flag.spellings.is_empty() || entry.flags().is_empty())
    };
    let has_path = inner.uses.iter().any(|used| used.text.contains('/') || used.recursive);
    let is_marked = previous.is_some_and(|word| is_among(&word.text, MARKERS));
    match () {
        () if is_after_dashes => true,
        () if is_among(name, VERBS) => is_marked && has_own_flag(true),
        () if is_among(name, FILE_VERBS) => {
            (is_marked || has_own_flag(true)) && (has_path || inner.properties.has(Property::Recursive))
        }
        () => {
            is_marked
                || inner.subcommand.is_some()
                || has_own_flag(is_value)
                || (has_path && previous.is_none())
                || !inner.commands.is_empty()
        }
    }
}
