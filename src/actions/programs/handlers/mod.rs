//! Code for the programs whose words the table alone cannot describe. An entry names its own: `handler(tar)`.

mod archives;
mod awk;
mod containers;
mod databases;
mod excerpts;
mod find;
mod git;
mod macos;
mod one_liners;
mod requests;
mod runners;
mod sed;
mod storage;
mod tools;
mod transfers;
mod utilities;
mod windows;
mod xargs;
mod zsh;

pub(crate) use self::excerpts::MAX_EXCERPT;
use super::{Arg, ExpandsTo, Invocation, Property, Role};
use crate::model::symbolic::{UNKNOWN, symbolic};
use crate::model::{SymbolicStr, SymbolicText};

/// Defines `run_one` as a `match`: a table of pointers would have to be relocated at each start.
macro_rules! handlers {
    ($($name:literal => $handler:path,)*) => {
        fn run_one(name: &str, invocation: &mut Invocation<'_>) {
            match name {
                $($name => $handler(invocation),)*
                _ => invocation.opaque = Some("its entry names a handler that does not exist"),
            }
        }

        #[cfg(test)]
        const NAMES: &[&str] = &[$($name),*];
    };
}

handlers! {
    "ansible" => runners::ansible,
    "awk" => awk::refine,
    "aws" => tools::aws,
    "azure-api" => requests::azure,
    "built-in-kubectl" => runners::built_in_kubectl,
    "bun" => runners::bun,
    "cargo" => tools::cargo,
    "cmd" => windows::cmd,
    "compose" => containers::compose,
    "concurrently" => runners::concurrently,
    "curl" => transfers::curl,
    "cut" => excerpts::cut,
    "curl-request" => requests::curl,
    "dd" => utilities::dd,
    "decompress" => archives::decompress,
    "defaults" => macos::defaults,
    "diskutil" => macos::diskutil,
    "docker" => containers::docker,
    "dotted-names" => transfers::dotted_names,
    "env" => utilities::env,
    "fd" => runners::fd,
    "find" => find::refine,
    "forfiles" => windows::forfiles,
    "gcloud" => runners::gcloud,
    "gcloud-storage" => storage::gcloud,
    "git" => git::refine,
    "github-api" => requests::github,
    "gitlab-api" => requests::gitlab,
    "go" => tools::go,
    "grep" => utilities::grep,
    "head" => excerpts::head,
    "httpie" => requests::httpie,
    "installed-program" => runners::installed_program,
    "kill" => utilities::kill,
    "kubectl" => containers::kubectl,
    "local-paths" => containers::keep_local_paths,
    "masking-script" => excerpts::script,
    "mise" => runners::mise,
    "nix" => runners::nix,
    "openssl" => tools::openssl,
    "osascript" => macos::osascript,
    "package-names" => runners::package_names,
    "one-liner" => one_liners::refine,
    "parallel" => xargs::parallel,
    "parted" => tools::parted,
    "plist-buddy" => macos::plist_buddy,
    "plutil" => macos::plutil,
    "policyc" => tools::policyc,
    "powershell" => windows::powershell,
    "python" => utilities::python,
    "python-file" => runners::python_file,
    "rclone" => storage::rclone,
    "redis" => databases::redis,
    "ripgrep" => utilities::ripgrep,
    "robocopy" => windows::robocopy,
    "rsync" => transfers::rsync,
    "runas" => windows::runas,
    "sed" => sed::refine,
    "setarch" => runners::setarch,
    "shell-arguments" => runners::shell_arguments,
    "shutdown" => windows::shutdown,
    "slashes" => windows::slashes,
    "socat" => transfers::socat,
    "split" => tools::split,
    "ssh" => utilities::ssh,
    "ssh-hosts" => transfers::ssh_hosts,
    "ssh-keygen" => tools::ssh_keygen,
    "sql-server" => databases::sql_server,
    "statements" => databases::join_statements,
    "tar" => archives::tar,
    "tmux" => utilities::tmux,
    "uniq" => utilities::uniq,
    "unzip" => archives::unzip,
    "wget" => transfers::wget,
    "wget-request" => requests::wget,
    "wsl" => windows::wsl,
    "xargs" => xargs::xargs,
    "zargs" => zsh::zargs,
    "zmv" => zsh::zmv,
}

/// Lets each handler in turn correct what the table made of the words. The names are joined by `,`.
pub(super) fn run(names: &str, invocation: &mut Invocation<'_>) {
    names.split_terminator(',').for_each(|name| run_one(name, invocation));
}

impl Invocation<'_> {
    fn is(&self, subcommand: &'static str) -> bool {
        self.subcommand.as_ref().is_some_and(|own| *own == subcommand)
    }

    /// Whether the subcommand is spelt as this word.
    fn is_word(&self, word: &SymbolicStr) -> bool {
        self.subcommand.as_deref() == Some(word)
    }

    fn has_any(&self, flags: &[&str]) -> bool {
        flags.iter().any(|flag| self.has(flag))
    }

    /// Every value of a flag that may be repeated.
    fn values(&self, flag: &str) -> Vec<SymbolicText> {
        let given = self.flags.iter().filter(|given| given.is(flag));
        given.filter_map(|given| given.value.clone()).collect()
    }

    /// Starts again from other words, as the table has them for `program`.
    fn read_as(&mut self, program: &'static str, words: &[Arg]) {
        let Some(entry) = super::table::lookup(program) else { return };
        let mut other =
            Invocation { program: SymbolicStr::constant(program), words, stdin: self.stdin, ..Invocation::default() };
        super::options::read(&mut other, &entry);
        if other.subcommand.as_deref().is_some_and(SymbolicStr::has_wildcard) {
            self.opaque = Some("the subcommand is unknown");
        }
        self.take_reading(other);
    }

    fn take_reading(&mut self, other: Invocation<'_>) {
        self.may_hide_flag |= other.may_hide_flag;
        self.subcommand = other.subcommand;
        self.flags = other.flags;
        self.operands = other.operands;
        self.properties = other.properties;
        self.uses = other.uses;
        self.commands = other.commands;
        (self.dialect, self.scheme, self.host_variables) = (other.dialect, other.scheme, other.host_variables);
    }
}

/// The value of a string with backslash escapes whose opening quote has been read, and the text after it.
fn until_unescaped(closer: char, mut rest: &SymbolicStr) -> (SymbolicText, &SymbolicStr) {
    let (mut text, mut is_escaped) = (SymbolicText::new(), false);
    while let Some((c, after)) = rest.split_first_char() {
        rest = after;
        match (c, std::mem::take(&mut is_escaped)) {
            ('n', true) => text.push('\n'),
            ('t', true) => text.push('\t'),
            ('0'..='7' | 'x', true) => text.push(UNKNOWN),
            ('\\', false) => is_escaped = true,
            (_, false) if c == closer => break,
            _ => text.push(c),
        }
    }
    (text, rest)
}

/// `path` as seen from `folder`.
fn inside(folder: Option<&SymbolicStr>, path: &SymbolicStr) -> SymbolicText {
    match folder {
        Some(folder) if !path.starts_with('/') => symbolic![folder, "/", path],
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::table;

    #[test]
    fn the_table_names_every_handler_and_no_other() {
        let first_names = table::programs().into_iter().map(|(names, _)| names.split('|').next().unwrap());
        let named = first_names.flat_map(|name| table::lookup(name).unwrap().handlers.split_terminator(','));
        assert_eq!(named.collect::<BTreeSet<_>>(), super::NAMES.iter().copied().collect());
    }
}
