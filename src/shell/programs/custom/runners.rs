//! Tools that run a command given in a syntax of their own.

use super::{Arg, Role, Trait, Usage};
use crate::call::wild;

/// `-i inplace`, and `system("…")` with a plain string.
pub(super) fn awk(usage: &mut Usage<'_>) {
    if usage.value("--include") == Some("inplace") {
        usage.traits.add(Trait::InPlace);
    }
    let Some(program) = usage.operands.first().filter(|it| it.contains("system(")).cloned() else { return };
    for call in program.split("system(").skip(1) {
        let quoted = call.trim_start().strip_prefix('"').and_then(|rest| rest.split_once('"'));
        match quoted.filter(|(code, after)| !code.contains('\\') && after.trim_start().starts_with(')')) {
            Some((code, _)) => usage.add(Role::Code, code),
            None => usage.opaque = Some("awk builds a command and runs it"),
        }
    }
}

/// `fd PATTERN FOLDER… -x COMMAND` runs the command on names below each folder.
pub(super) fn fd(usage: &mut Usage<'_>) {
    let is_marker = |word: &Arg| matches!(word.text.as_str(), "-x" | "--exec" | "-X" | "--exec-batch");
    let Some((search, [_, command @ ..])) = usage.words.iter().position(is_marker).map(|at| usage.words.split_at(at))
    else {
        if usage.has_any(&["--exec", "--exec-batch"]) {
            usage.opaque = Some("the command that fd runs is unknown");
        }
        return;
    };
    usage.read_as("fd", search);
    usage.traits.add(Trait::Rewrites);
    usage.fills_in_names = true;
    let command = command.split(|word| word.text == ";").next().unwrap_or_default();
    let ending = usage.value("--extension").map_or(String::new(), |extension| format!(".{extension}"));
    let pattern = usage.operands.first().map_or("", String::as_str);
    let is_plain = !pattern.is_empty() && pattern.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    let name = if is_plain { format!("{0}{pattern}{0}", wild::ANY_NAME) } else { wild::ANY_NAME.to_string() };
    for folder in usage.uses.iter().filter(|it| it.role == Role::List) {
        let found = format!("{}/{}/{name}{ending}", folder.text, wild::UNKNOWN);
        let mut words: Vec<_> = command.iter().map(|word| Arg::new(filled_in(&word.text, &found))).collect();
        if words.iter().zip(command).all(|(filled, word)| filled.text == word.text) {
            words.push(Arg::new(found));
        }
        usage.commands.push(words);
    }
}

fn filled_in(word: &str, found: &str) -> String {
    let parts = ["{.}", "{/}", "{//}", "{/.}"].iter();
    parts.fold(word.replace("{}", found), |word, part| word.replace(part, wild::UNKNOWN_TEXT))
}

/// `uv run a.py` is `uv run python a.py`.
pub(super) fn python_file(usage: &mut Usage<'_>) {
    for command in &mut usage.commands {
        if command.first().is_some_and(|name| name.text == "-" || name.text.ends_with(".py")) {
            command.insert(0, Arg::new("python"));
        }
    }
}

/// In these subcommands, all words after one of the markers are a command.
pub(super) fn after_marker(usage: &mut Usage<'_>, subcommands: &str, markers: &[&str]) {
    let command = usage.words.iter().skip_while(|word| !markers.contains(&word.text.as_str())).skip(1);
    let command: Vec<_> = command.cloned().collect();
    if subcommands.split('|').any(|name| usage.is(name)) && !command.is_empty() {
        usage.commands.push(command);
    }
}
