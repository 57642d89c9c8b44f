//! Tools that run a command given in a syntax of their own.

use super::{Arg, ExpandsTo, Role, Trait, Usage};
use crate::model::wild;

const MAX_FD_COMMANDS: usize = 8;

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
    // After a `;` come more options, and perhaps more commands.
    let mut commands = Vec::new();
    for (index, part) in command.split(|word| word.text == ";").enumerate() {
        match part {
            _ if index == 0 => commands.push(part),
            [marker, command @ ..] if is_marker(marker) => commands.push(command),
            _ => usage.may_hide_flag |= part.iter().any(|word| word.text.starts_with('-') || word.may_hide_flag()),
        }
    }
    if usage.has_any(&["--exec", "--exec-batch"]) || commands.len() > MAX_FD_COMMANDS {
        usage.opaque = Some("the command that fd runs is unknown");
    }
    // An unknown word may be the `;`.
    let mut after_unknown = command.iter().skip_while(|word| !word.may_hide_flag());
    usage.may_hide_flag |= after_unknown.next().is_some_and(|word| word.expands_to != ExpandsTo::OneWord)
        || after_unknown.any(|word| word.text.starts_with('-') || word.may_hide_flag());
    let expands_to = if usage.words.iter().any(|word| matches!(word.text.as_str(), "-X" | "--exec-batch")) {
        ExpandsTo::Matches
    } else {
        ExpandsTo::OneWord
    };
    let ending = usage.value("--extension").map_or(String::new(), |extension| format!(".{extension}"));
    let pattern = usage.operands.first().map_or("", String::as_str);
    let is_plain = !pattern.is_empty() && pattern.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    let name = if is_plain { format!("{0}{pattern}{0}", wild::ANY_NAME) } else { wild::ANY_NAME.to_string() };
    for folder in usage.uses.iter().filter(|it| it.role == Role::List) {
        let found = format!("{}/{}/{name}{ending}", folder.text, wild::UNKNOWN);
        for command in commands.iter().take(MAX_FD_COMMANDS) {
            let fill = |word: &Arg| match filled_in(&word.text, &found) {
                text if text == word.text => word.clone(),
                text => Arg { expands_to: expands_to.max(word.expands_to), ..Arg::new(text) },
            };
            let mut words: Vec<_> = command.iter().map(fill).collect();
            if words == *command {
                words.push(Arg { expands_to, ..Arg::new(&found) });
            }
            usage.commands.push(words);
        }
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

/// These runners name a package, and run the program that it brings: `npx prisma@latest`.
pub(super) fn package_names(usage: &mut Usage<'_>) {
    if !matches!(usage.program, "npx" | "bunx" | "pnpx" | "npm" | "pnpm" | "yarn" | "bun" | "uvx" | "uv" | "pipx") {
        return;
    }
    for name in usage.commands.iter_mut().filter_map(|command| command.first_mut()) {
        let package = name.text.rsplit('/').next().and_then(|last| last.split(['@', '=']).next()).unwrap_or_default();
        if package == "aws-cdk" {
            *name = Arg::new("cdk");
        } else if !package.is_empty() && !name.text.ends_with(package) {
            *name = Arg::new(package);
        }
    }
}

/// `yarn prisma …` runs a script of that name or, far more likely for these, the installed program.
pub(super) fn installed_program(usage: &mut Usage<'_>) {
    if ["prisma", "rimraf", "cdk", "cdktf", "node", "tsx", "ts-node"].iter().any(|name| usage.is(name)) {
        usage.commands.push(usage.words.iter().skip_while(|word| !usage.is(&word.text)).cloned().collect());
    }
}

pub(super) fn built_in_kubectl(usage: &mut Usage<'_>) {
    let mut command: Vec<_> = usage.words.iter().skip_while(|word| word.text != "kubectl").cloned().collect();
    if command.get(1).is_some_and(|word| word.text == "--") {
        command.remove(1);
    }
    usage.commands.extend(usage.is("kubectl").then_some(command));
}

/// What follows `--` goes to ssh.
pub(super) fn remote_command(usage: &mut Usage<'_>) {
    if let Some((_, words)) =
        usage.words.iter().position(|word| word.text == "--").and_then(|at| usage.words.get(at..)?.split_first())
    {
        let host = usage.operands.first().map_or(wild::UNKNOWN_TEXT, String::as_str);
        usage.commands.push(["ssh", host].map(Arg::new).into_iter().chain(words.iter().cloned()).collect());
    }
}

/// What follows `--` and the account goes to its shell: `su postgres -- -c 'code'`.
pub(super) fn shell_arguments(usage: &mut Usage<'_>) {
    let code = usage.operands.iter().skip_while(|word| *word != "-c").nth(1).cloned();
    if let Some(code) = code.filter(|_| usage.commands.is_empty()) {
        usage.add(Role::Code, &code);
    }
}

/// Only some modules take their arguments as a command.
pub(super) fn ansible(usage: &mut Usage<'_>) {
    let module = usage.value("-m").and_then(|name| name.rsplit('.').next()).unwrap_or("command");
    if let Some(code) = usage.value("-a").filter(|_| matches!(module, "command" | "shell" | "raw")).map(str::to_owned) {
        usage.traits.add(Trait::Remote);
        usage.add(Role::Code, &code);
    }
}

/// Each operand is shell text, or names scripts of a package: `npm:watch-*`.
pub(super) fn concurrently(usage: &mut Usage<'_>) {
    let is_script = |word: &str| ["npm:", "yarn:", "pnpm:", "bun:"].iter().any(|prefix| word.starts_with(prefix));
    for code in usage.operands.clone().iter().filter(|word| !is_script(word)) {
        usage.add(Role::Code, code);
    }
}
