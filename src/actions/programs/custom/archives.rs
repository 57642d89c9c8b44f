//! Archivers, whose mode decides what is read and what is written.

use super::{Arg, Role, Usage, inside};

/// The letters of tar's short flags that take a value.
const TAR_VALUE_LETTERS: &str = "bfgCFHIKLNTVX";

pub(super) fn tar(usage: &mut Usage<'_>) {
    if let Some(words) = with_dashes(usage.words) {
        usage.read_as("tar", &words);
    }
    let packs = usage.has_any(&["--create", "--append", "--update", "--catenate"]);
    for archive in usage.values("--file") {
        usage.add(if packs || usage.has("--delete") { Role::Alter } else { Role::Read }, &archive);
    }
    for action in usage.values("--checkpoint-action") {
        action.strip_prefix("exec=").into_iter().for_each(|code| usage.add(Role::Code, code));
    }
    let folder = usage.values("--directory").into_iter().reduce(|outer, inner| inside(Some(&outer), &inner));
    let members: Vec<_> = usage.operands.iter().map(|member| inside(folder.as_deref(), member)).collect();
    if packs {
        let role = if usage.has("--remove-files") { Role::Move } else { Role::Read };
        members.iter().for_each(|member| usage.add_tree(role, member));
    } else if usage.has("--extract") && !usage.has_any(&["--to-stdout", "--to-command"]) {
        if members.is_empty() {
            usage.add_tree(Role::Alter, folder.as_deref().unwrap_or("."));
        }
        members.iter().for_each(|member| usage.add_tree(Role::Alter, member));
    }
}

/// `czf a.tgz src` as `-c -z -f a.tgz src`; `None` if the words have their dashes already.
fn with_dashes(words: &[Arg]) -> Option<Vec<Arg>> {
    let (letters, rest) = words.split_first()?;
    if !letters.text.bytes().all(|letter| letter.is_ascii_alphabetic()) {
        return None;
    }
    let mut rest = rest.iter().cloned();
    let mut spelt_out = Vec::new();
    for letter in letters.text.chars() {
        spelt_out.push(Arg::new(format!("-{letter}")));
        if TAR_VALUE_LETTERS.contains(letter) {
            spelt_out.extend(rest.next());
        }
    }
    spelt_out.extend(rest);
    Some(spelt_out)
}

pub(super) fn unzip(usage: &mut Usage<'_>) {
    if !usage.operands.is_empty() {
        let folder = usage.value("-d").unwrap_or(".").to_owned();
        usage.add_tree(Role::Alter, &folder);
    }
}

/// `gunzip a.gz` writes `a`.
pub(super) fn decompress(usage: &mut Usage<'_>) {
    let unpacks = usage.program.contains("un") || usage.has("--decompress");
    if unpacks && !usage.has_any(&["--stdout", "--test", "--list"]) {
        for packed in usage.operands.clone() {
            if let Some((name, "gz" | "bz2" | "xz")) = packed.rsplit_once('.') {
                usage.add(Role::Write, name);
            }
        }
    }
}
