//! Container tools: their two spellings of each command, entry points and mounts.

use super::{Arg, Role, Usage};

pub(super) fn docker(usage: &mut Usage<'_>) {
    let long_form = usage.subcommand.clone().filter(|it| it.starts_with("container ") && it != "container prune");
    if long_form.is_some() {
        let mut words = usage.words.to_vec();
        if let Some(noun) = position_of_noun(usage) {
            words.remove(noun);
        }
        usage.read_as("docker", &words);
    }
    starts_container(usage);
    keep_local_paths(usage);
    if long_form.is_some() {
        usage.subcommand = long_form;
    }
}

/// The `container` that is followed by the rest of the subcommand.
fn position_of_noun(usage: &Usage<'_>) -> Option<usize> {
    let verb = usage.subcommand.as_deref()?.strip_prefix("container ")?;
    usage.words.array_windows().position(|[noun, next]| noun.text == "container" && next.text == verb)
}

pub(super) fn compose(usage: &mut Usage<'_>) {
    usage.read_as("docker", &[&[Arg::new("compose")], usage.words].concat());
    starts_container(usage);
    usage.subcommand = usage.subcommand.take().and_then(|it| it.strip_prefix("compose ").map(str::to_owned));
}

fn starts_container(usage: &mut Usage<'_>) {
    if !matches!(usage.subcommand.as_deref(), Some("run" | "create" | "compose run")) {
        return;
    }
    if let Some(entry_point) = usage.value("--entrypoint").filter(|it| !it.is_empty()).map(Arg::new) {
        let arguments = usage.commands.pop().unwrap_or_default();
        usage.commands.push([vec![entry_point], arguments].concat());
    }
    let (volumes, mounts) = (usage.values("--volume"), usage.values("--mount"));
    let by_volume = volumes.iter().filter_map(|volume| Some(volume.split_once(':')?.0));
    let by_mount = mounts.iter().flat_map(|mount| mount.split(','));
    let by_mount = by_mount.filter_map(|part| part.strip_prefix("source=").or_else(|| part.strip_prefix("src=")));
    // A source without a slash or a dot is a named volume.
    for folder in by_volume.chain(by_mount).filter(|source| source.contains('/') || source.starts_with('.')) {
        usage.add_tree(Role::Read, folder);
    }
}

/// In `cp`, `name:path` lies in a container.
pub(super) fn keep_local_paths(usage: &mut Usage<'_>) {
    if usage.is("cp") {
        usage.uses.retain(|it| it.text.starts_with(['/', '.']) || !it.text.contains(':'));
        if usage.uses.iter().all(|it| it.role == Role::Into) {
            usage.uses.iter_mut().for_each(|it| it.role = Role::Write);
        }
    }
}
