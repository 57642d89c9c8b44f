//! Code for the core programs and wrappers that have a syntax of their own.

mod find;
mod sed;
mod xargs;

use super::{Arg, ExpandsTo, Role, Trait, Usage};
use crate::model::{Flag, wild};

pub(super) fn refine(usage: &mut Usage<'_>) {
    match usage.program {
        "find" | "gfind" => find::refine(usage),
        "sed" | "gsed" => sed::refine(usage),
        "xargs" | "gxargs" => xargs::xargs(usage),
        "parallel" => xargs::parallel(usage),
        "dd" | "dcfldd" | "dc3dd" => dd(usage),
        // Before version 14 the value of `--engine` is optional.
        "rg" => {
            let is_flag = |value: &str| value.starts_with('-') || wild::is_wild(value);
            let mut engines = usage.flags.iter().filter(|flag| flag.name == "--engine");
            usage.may_hide_flag |= engines.any(|flag| flag.value.as_deref().is_some_and(is_flag));
        }
        "uniq" => uniq(usage),
        "kill" => kill(usage),
        "env" | "genv" => env(usage),
        "ssh" | "autossh" => ssh(usage),
        "tmux" => tmux(usage),
        "grep" | "egrep" | "fgrep" if usage.value("-d") == Some("recurse") => usage.traits.add(Trait::Recursive),
        "python" | "python3" | "python2" => python(usage),
        _ => {}
    }
}

fn dd(usage: &mut Usage<'_>) {
    for word in usage.words {
        match word.text.split_once('=') {
            Some(("if", path)) => usage.add(Role::Read, path),
            Some(("of", path)) => usage.add(Role::Write, path),
            _ => {}
        }
    }
}

/// The second operand is written, and one word may give both.
fn uniq(usage: &mut Usage<'_>) {
    let [input] = usage.operands.as_slice() else { return };
    let Some(at) = usage.words.iter().rposition(|word| word.text == *input) else { return };
    // BSD's takes no flags after an operand, so `uniq a -c` writes the file `-c`.
    usage.may_hide_flag |= at + 1 < usage.words.len();
    if let Some(word) = usage.words.get(at).filter(|word| word.expands_to != ExpandsTo::OneWord) {
        usage.may_hide_flag = true;
        if !wild::has_unknown(&word.text) {
            usage.add(Role::Write, &word.text);
        }
    }
}

/// Only the first word with a dash is a signal. A later one is a process group.
fn kill(usage: &mut Usage<'_>) {
    usage.flags.clear();
    let mut words = usage.words.iter().map(|word| word.text.as_str()).peekable();
    let mut has_signal = false;
    while let Some(word) = words.next_if(|word| word.starts_with('-') && (!has_signal || *word == "--")) {
        if word == "--" {
            break;
        }
        let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let spellings = super::flag_spellings("kill", name).unwrap_or_default();
        let takes_value = matches!(name, "-s" | "-n" | "--signal" | "-q" | "--queue");
        let value = attached.or_else(|| words.next_if(|_| takes_value));
        usage.flags.push(Flag { name: name.to_owned(), spellings, value: value.map(str::to_owned) });
        has_signal = !matches!(name, "-q" | "--queue" | "--verbose");
    }
    usage.operands = words.map(str::to_owned).collect();
}

/// `env -S` splits its value into words, which `env` then reads as its own.
fn env(usage: &mut Usage<'_>) {
    let Some(text) = usage.value("-S") else { return };
    let split = xargs::split_words(text);
    if text.contains(['$', '\\', '#']) {
        usage.opaque = Some("the words that it splits are unknown");
    }
    let rest = usage.commands.pop().unwrap_or_default();
    usage.commands.push([Arg::new("env")].into_iter().chain(split.into_iter().map(Arg::new)).chain(rest).collect());
}

fn ssh(usage: &mut Usage<'_>) {
    let options = usage.flags.iter().filter(|flag| flag.name == "-o").filter_map(|flag| flag.value.clone());
    for option in options.collect::<Vec<_>>() {
        let Some((name, code)) = option.split_once(['=', ' ']) else { continue };
        if name.to_ascii_lowercase().ends_with("command") && code != "none" {
            usage.add(Role::Code, code);
        }
    }
}

/// Keys that end in Enter are taken as a command for the shell in that window.
fn tmux(usage: &mut Usage<'_>) {
    if usage.subcommand.as_deref() == Some("send-keys") {
        let key = |word: &'_ String| match word.as_str() {
            "Enter" | "C-m" | "C-j" => "\n".to_owned(),
            "Space" => " ".to_owned(),
            _ => word.clone(),
        };
        let typed: String = usage.operands.iter().map(key).collect();
        if typed.contains('\n') {
            usage.add(Role::Code, &typed);
        }
    }
}

/// `python -m pip` is `pip`.
fn python(usage: &mut Usage<'_>) {
    if let Some(module @ ("pip" | "pytest" | "twine" | "awscli" | "uv" | "poetry")) = usage.value("-m") {
        let program = Arg::new(if module == "awscli" { "aws" } else { module });
        let words = usage.words.iter().skip(usage.words.len() - usage.operands.len()).cloned();
        usage.commands.push([program].into_iter().chain(words).collect());
        usage.uses.retain(|used| !used.is_operand);
    }
}
