//! Code for the tools whose words the table alone cannot describe.

mod archives;
mod containers;
mod databases;
mod git;
mod runners;
mod transfers;

use super::{Arg, ExpandsTo, Role, Trait, Usage};
use crate::model::wild;

/// Corrects what the table made of the words.
pub(super) fn refine(usage: &mut Usage<'_>) {
    runners::package_names(usage);
    match usage.program {
        "git" => git::refine(usage),
        "tar" | "gtar" | "bsdtar" => archives::tar(usage),
        "unzip" => archives::unzip(usage),
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" => archives::decompress(usage),
        "curl" => transfers::curl(usage),
        "wget" => transfers::wget(usage),
        "http" | "https" | "xh" => transfers::httpie(usage),
        "rsync" => transfers::rsync(usage),
        "socat" => transfers::socat(usage),
        "docker" | "podman" | "nerdctl" => containers::docker(usage),
        "docker-compose" | "podman-compose" => containers::compose(usage),
        "kubectl" | "oc" => containers::keep_local_paths(usage),
        "psql" | "mysql" | "mariadb" | "sqlite3" | "duckdb" | "mongosh" | "mongo" | "cockroach" => {
            databases::join_statements(usage);
        }
        "redis-cli" | "valkey-cli" | "keydb-cli" => databases::redis(usage),
        "awk" | "gawk" | "mawk" | "nawk" => runners::awk(usage),
        "fd" | "fdfind" => runners::fd(usage),
        "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pipx" => runners::python_file(usage),
        "bun" if usage.subcommand.is_none() && !usage.operands.is_empty() => usage.traits.add(Trait::Interpreter),
        "mise" | "rtx" => runners::after_marker(usage, "exec", &["--"]),
        "nix" => runners::after_marker(usage, "develop|shell", &["-c", "--command"]),
        "pnpm" | "yarn" => runners::installed_program(usage),
        "k3s" | "k0s" | "microk8s" | "minikube" => runners::built_in_kubectl(usage),
        "setarch" if usage.words.first().is_some_and(|word| word.text.starts_with('-')) => {
            usage.read_as("linux64", usage.words);
        }
        "gcloud" if usage.is("compute ssh") => runners::remote_command(usage),
        "su" | "runuser" => runners::shell_arguments(usage),
        "ansible" => runners::ansible(usage),
        "concurrently" => runners::concurrently(usage),
        "split" => split(usage),
        "aws" => aws(usage),
        "cargo" => cargo(usage),
        "openssl" if usage.has("-pubout") => usage.uses.retain(|it| it.role != Role::Read),
        "parted" => parted(usage),
        "policyc" if usage.is("init") && !usage.has("--user") => policyc_init(usage),
        "ssh-keygen" => ssh_keygen(usage),
        _ => {}
    }
}

impl Usage<'_> {
    fn is(&self, subcommand: &str) -> bool {
        self.subcommand.as_deref() == Some(subcommand)
    }

    fn has_any(&self, flags: &[&str]) -> bool {
        flags.iter().any(|flag| self.has(flag))
    }

    /// Every value of a flag that may be repeated.
    fn values(&self, flag: &str) -> Vec<String> {
        let given = self.flags.iter().filter(|given| given.names().any(|name| name == flag));
        given.filter_map(|given| given.value.clone()).collect()
    }

    /// Starts again from other words, as the table has them for `program`.
    fn read_as(&mut self, program: &str, words: &[Arg]) {
        let Some(entry) = super::table::lookup(program) else { return };
        let mut other = Usage { program, words, stdin: self.stdin, ..Usage::default() };
        super::options::read(&mut other, &entry);
        if other.subcommand.as_deref().is_some_and(wild::is_wild) {
            self.opaque = Some("the subcommand is unknown");
        }
        self.may_hide_flag |= other.may_hide_flag;
        (self.subcommand, self.flags, self.operands) = (other.subcommand, other.flags, other.operands);
        (self.traits, self.uses, self.commands) = (other.traits, other.uses, other.commands);
    }
}

/// `path` as seen from `folder`.
fn inside(folder: Option<&str>, path: &str) -> String {
    match folder {
        Some(folder) if !path.starts_with('/') => format!("{folder}/{path}"),
        _ => path.to_owned(),
    }
}

/// Every service takes an operation, and any value may come from a `file://`.
fn aws(usage: &mut Usage<'_>) {
    if let Some(service) = usage.subcommand.as_mut().filter(|it| !it.contains(' ') && !usage.operands.is_empty()) {
        service.extend([" ", &usage.operands.remove(0)]);
        if wild::is_wild(service) {
            usage.opaque = Some("the subcommand is unknown");
        }
    }
    for word in usage.words {
        if let Some((_, path)) = word.text.split_once("fileb://") {
            usage.add(Role::Read, path);
        }
    }
}

/// `cargo +nightly build` picks a toolchain before the subcommand.
fn cargo(usage: &mut Usage<'_>) {
    if let Some((_, rest)) = usage.words.split_first().filter(|(first, _)| first.text.starts_with('+')) {
        usage.read_as("cargo", rest);
    }
}

/// The pieces are named after the second operand.
fn split(usage: &mut Usage<'_>) {
    if let Some(prefix) = usage.operands.get(1).cloned().filter(|_| !usage.has("--filter")) {
        usage.add(Role::Alter, &format!("{prefix}aa"));
    }
}

fn parted(usage: &mut Usage<'_>) {
    const LOOKING: [&str; 13] =
        ["print", "p", "free", "all", "list", "devices", "unit", "s", "B", "MB", "MiB", "GB", "GiB"];
    let commands = usage.operands.get(1..).unwrap_or_default();
    if !commands.is_empty() && commands.iter().flat_map(|it| it.split(' ')).all(|word| LOOKING.contains(&word)) {
        usage.traits.add(Trait::DryRun);
    }
}

/// The operand is a policy file, or else the root of a project.
fn policyc_init(usage: &mut Usage<'_>) {
    let given = usage.operands.first().cloned();
    let file = given.clone().filter(|it| it.ends_with(".policy"));
    usage.add(Role::Alter, &file.unwrap_or_else(|| inside(given.as_deref(), ".policyc/main.policy")));
}

/// `-f` names the key to make, unless another flag only looks at it.
fn ssh_keygen(usage: &mut Usage<'_>) {
    if !usage.has_any(&["-l", "-y", "-e", "-i", "-B", "-L", "-F", "-r", "-s", "-Y"]) {
        usage.values("-f").iter().for_each(|file| usage.add(Role::Alter, file));
    }
}

#[cfg(test)]
mod tests;
