//! Code for the tools whose words the table alone cannot describe.

mod archives;
mod containers;
mod databases;
mod find;
mod git;
mod runners;
mod sed;
mod transfers;
pub(super) mod utilities;
mod xargs;

use super::{Arg, ExpandsTo, Invocation, Property, Role};
use crate::model::wild;

/// Corrects what the table made of the words.
pub(super) fn refine(invocation: &mut Invocation<'_>) {
    runners::package_names(invocation);
    match invocation.program {
        "git" => git::refine(invocation),
        "tar" | "gtar" | "bsdtar" => archives::tar(invocation),
        "unzip" => archives::unzip(invocation),
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" => archives::decompress(invocation),
        "curl" => transfers::curl(invocation),
        "wget" => transfers::wget(invocation),
        "http" | "https" | "xh" => transfers::httpie(invocation),
        "rsync" => transfers::rsync(invocation),
        "socat" => transfers::socat(invocation),
        "docker" | "podman" | "nerdctl" => containers::docker(invocation),
        "docker-compose" | "podman-compose" => containers::compose(invocation),
        "kubectl" | "oc" => containers::keep_local_paths(invocation),
        "psql" | "mysql" | "mariadb" | "sqlite3" | "duckdb" | "mongosh" | "mongo" | "cockroach" => {
            databases::join_statements(invocation);
        }
        "redis-cli" | "valkey-cli" | "keydb-cli" => databases::redis(invocation),
        "awk" | "gawk" | "mawk" | "nawk" => runners::awk(invocation),
        "fd" | "fdfind" => runners::fd(invocation),
        "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pipx" => runners::python_file(invocation),
        "bun" if invocation.subcommand.is_none() && !invocation.operands.is_empty() => {
            invocation.properties.add(Property::Interpreter)
        }
        "mise" | "rtx" => runners::after_marker(invocation, "exec", &["--"]),
        "nix" => runners::after_marker(invocation, "develop|shell", &["-c", "--command"]),
        "pnpm" | "yarn" => runners::installed_program(invocation),
        "k3s" | "k0s" | "microk8s" | "minikube" => runners::built_in_kubectl(invocation),
        "setarch" if invocation.words.first().is_some_and(|word| word.text.starts_with('-')) => {
            invocation.read_as("linux64", invocation.words);
        }
        "gcloud" if invocation.is("compute ssh") => runners::remote_command(invocation),
        "su" | "runuser" => runners::shell_arguments(invocation),
        "ansible" => runners::ansible(invocation),
        "concurrently" => runners::concurrently(invocation),
        "split" => split(invocation),
        "aws" => aws(invocation),
        "cargo" => cargo(invocation),
        "openssl" if invocation.has("-pubout") => invocation.uses.retain(|it| it.role != Role::Read),
        "parted" => parted(invocation),
        "policyc" if invocation.is("init") && !invocation.has("--user") => policyc_init(invocation),
        "ssh-keygen" => ssh_keygen(invocation),
        _ => {}
    }
}

impl Invocation<'_> {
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
        let mut other = Invocation { program, words, stdin: self.stdin, ..Invocation::default() };
        super::options::read(&mut other, &entry);
        if other.subcommand.as_deref().is_some_and(wild::is_wild) {
            self.opaque = Some("the subcommand is unknown");
        }
        self.may_hide_flag |= other.may_hide_flag;
        (self.subcommand, self.flags, self.operands) = (other.subcommand, other.flags, other.operands);
        (self.properties, self.uses, self.commands) = (other.properties, other.uses, other.commands);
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
fn aws(invocation: &mut Invocation<'_>) {
    if let Some(service) =
        invocation.subcommand.as_mut().filter(|it| !it.contains(' ') && !invocation.operands.is_empty())
    {
        service.extend([" ", &invocation.operands.remove(0)]);
        if wild::is_wild(service) {
            invocation.opaque = Some("the subcommand is unknown");
        }
    }
    for word in invocation.words {
        if let Some((_, path)) = word.text.split_once("fileb://") {
            invocation.add(Role::Read, path);
        }
    }
}

/// `cargo +nightly build` picks a toolchain before the subcommand.
fn cargo(invocation: &mut Invocation<'_>) {
    if let Some((_, rest)) = invocation.words.split_first().filter(|(first, _)| first.text.starts_with('+')) {
        invocation.read_as("cargo", rest);
    }
}

/// The pieces are named after the second operand.
fn split(invocation: &mut Invocation<'_>) {
    if let Some(prefix) = invocation.operands.get(1).cloned().filter(|_| !invocation.has("--filter")) {
        invocation.add(Role::Alter, &format!("{prefix}aa"));
    }
}

fn parted(invocation: &mut Invocation<'_>) {
    const LOOKING: [&str; 13] =
        ["print", "p", "free", "all", "list", "devices", "unit", "s", "B", "MB", "MiB", "GB", "GiB"];
    let commands = invocation.operands.get(1..).unwrap_or_default();
    if !commands.is_empty() && commands.iter().flat_map(|it| it.split(' ')).all(|word| LOOKING.contains(&word)) {
        invocation.properties.add(Property::DryRun);
    }
}

/// The operand is a policy file, or else the root of a project.
fn policyc_init(invocation: &mut Invocation<'_>) {
    let given = invocation.operands.first().cloned();
    let file = given.clone().filter(|it| it.ends_with(".policy"));
    invocation.add(Role::Alter, &file.unwrap_or_else(|| inside(given.as_deref(), ".policyc/main.policy")));
}

/// `-f` names the key to make, unless another flag only looks at it.
fn ssh_keygen(invocation: &mut Invocation<'_>) {
    if !invocation.has_any(&["-l", "-y", "-e", "-i", "-B", "-L", "-F", "-r", "-s", "-Y"]) {
        invocation.values("-f").iter().for_each(|file| invocation.add(Role::Alter, file));
    }
}
