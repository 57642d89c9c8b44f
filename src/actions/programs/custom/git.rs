//! git: which operands are paths, which are remotes, and which settings run code.

use super::{Arg, Role, Trait, Usage};
use crate::model::wild;

/// The ends of the names of settings whose value is a command.
const COMMAND_SETTINGS: [&str; 12] = [
    "core.pager",
    ".editor",
    ".sshcommand",
    ".fsmonitor",
    ".askpass",
    ".external",
    ".textconv",
    ".command",
    ".cmd",
    ".clean",
    ".smudge",
    ".program",
];

const BRANCH_PREFIXES: [&str; 8] =
    ["feature/", "feat/", "fix/", "bugfix/", "hotfix/", "dependabot/", "renovate/", "origin/"];

pub(super) fn refine(usage: &mut Usage<'_>) {
    settings(usage);
    variables(usage);
    operand_for_subcommand(usage);
    match usage.subcommand.as_deref().unwrap_or_default() {
        "checkout" => checkout(usage),
        "restore" if usage.has("--staged") && !usage.has("--worktree") => usage.traits.add(Trait::DryRun),
        "clone" => {
            clone_folder(usage);
            scp_style_remote(usage);
        }
        // Only git knows which files are untracked.
        "clean" if usage.operands.is_empty() => usage.add(Role::Delete, &format!("./{}", wild::UNKNOWN)),
        "init" if usage.operands.is_empty() => usage.add(Role::Alter, ".git"),
        "reset" if usage.has("--hard") && !usage.has("--help") => usage.add_tree(Role::Alter, "."),
        "fetch" | "pull" | "push" | "ls-remote" => scp_style_remote(usage),
        "config" if only_reads_settings(usage) => usage.traits.add(Trait::DryRun),
        // It drops a `--`, and hands the other words to `git log`.
        "stash list" | "stash show" => {
            usage.may_hide_flag |= usage.operands.iter().any(|word| word.starts_with('-') || wild::is_wild(word));
        }
        "config get" | "config list" => usage.traits.add(Trait::DryRun),
        _ => {}
    }
}

/// git keeps these options of its own in variables. Subcommands have other flags of the same names.
fn variables(usage: &mut Usage<'_>) {
    for flag in &usage.flags {
        let name = match (flag.spellings, &flag.value) {
            ("-c" | "--config-env", Some(_)) => "GIT_CONFIG_PARAMETERS",
            ("--exec-path", Some(_)) => "GIT_EXEC_PATH",
            ("--git-dir", _) => "GIT_DIR",
            _ => continue,
        };
        usage.vars.push((name.to_owned(), flag.value.clone().unwrap_or_default()));
    }
}

/// After an option, `list` is an operand: `git stash -- list` stashes the file of that name.
fn operand_for_subcommand(usage: &mut Usage<'_>) {
    let Some((group, verb)) = usage.subcommand.as_deref().and_then(|name| name.split_once(' ')) else { return };
    // The value of `-C` may be the group's name too, so each such word counts.
    let is_apart = |pair: &[Arg]| matches!(pair, [first, next] if first.text == group && next.text.starts_with('-'));
    if matches!((group, verb), ("stash", "list" | "show") | ("config", "list" | "get"))
        && usage.words.windows(2).any(is_apart)
    {
        usage.operands.insert(0, verb.to_owned());
        usage.subcommand = Some(group.to_owned());
    }
}

/// A later `--no-list` takes the action back.
fn only_reads_settings(usage: &Usage<'_>) -> bool {
    let undoes = |name: &str| name.starts_with("--no-l") || name.starts_with("--no-g");
    usage.has_any(&["--get", "--get-all", "--get-regexp", "--list"])
        && !usage.flags.iter().any(|flag| undoes(&flag.name))
}

/// `-c alias.x=…` and `-c core.pager=…`.
fn settings(usage: &mut Usage<'_>) {
    for setting in usage.values("-c") {
        let Some((name, value)) = setting.split_once('=') else { continue };
        let name = name.to_ascii_lowercase();
        if let Some(code) = value.strip_prefix('!') {
            usage.add(Role::Code, code);
        } else if name.strip_prefix("alias.").is_some_and(|alias| usage.is(alias)) {
            let after_alias = usage.words.iter().skip_while(|word| !usage.is(&word.text)).skip(1).cloned();
            let words = ["git"].into_iter().chain(value.split_whitespace()).map(Arg::new);
            usage.commands.push(words.chain(after_alias).collect());
        } else if name.starts_with("pager.") || COMMAND_SETTINGS.iter().any(|end| name.ends_with(end)) {
            usage.add(Role::Code, value);
        }
    }
}

/// Only the repository knows whether a lone operand is a branch or a file, so its looks decide.
fn checkout(usage: &mut Usage<'_>) {
    if usage.has_any(&["-b", "-B", "--orphan", "--detach", "--track", "--help"]) {
        return;
    }
    let revisions = match usage.words.iter().position(|word| word.text == "--") {
        Some(dashes) => usage.operands.len().saturating_sub(usage.words.len() - dashes - 1),
        None => usize::from(!usage.operands.first().is_some_and(|first| looks_like_a_path(first))),
    };
    for path in usage.operands.clone().iter().skip(revisions) {
        usage.add(Role::Alter, path);
    }
}

fn looks_like_a_path(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    // A version such as 1.x or v2.0.rc is a branch or a tag.
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_version = stem.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()) && !stem.contains('_');
        extension.starts_with(|c: char| c.is_ascii_alphabetic())
            && extension != "x"
            && !extension.contains('-')
            && !is_version
    });
    let is_glob = wild::is_wild(word) && !wild::has_unknown(word) || word.contains('*');
    let is_no_valid_branch = word.starts_with(['.', '/']) || word.starts_with(":/") || word.ends_with('/');
    let is_usual_branch = BRANCH_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
    has_extension && !is_usual_branch
        || is_glob
        || is_no_valid_branch
        || matches!(name, "Makefile" | "Dockerfile" | "Gemfile" | "LICENSE")
}

/// Without a folder, the clone is named after the repository.
fn clone_folder(usage: &mut Usage<'_>) {
    let [remote] = usage.operands.as_slice() else { return };
    let name = remote.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/').rsplit(['/', ':']).next();
    if let Some(name) = name.filter(|name| !wild::is_wild(name) && !name.starts_with('.')).map(str::to_owned) {
        usage.add(Role::Alter, &name);
    }
}

/// `git@example.com:team/repo`.
fn scp_style_remote(usage: &mut Usage<'_>) {
    let remote = usage.operands.first().filter(|it| !it.contains("://")).and_then(|it| it.split_once(':'));
    if let Some(host) = remote.map(|(host, _)| host.to_owned()).filter(|it| !it.is_empty() && !it.contains('/')) {
        usage.uses.retain(|it| !(it.is_operand && it.role == Role::Guess));
        usage.add(Role::Host, &host);
    }
}
