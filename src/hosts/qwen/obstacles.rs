//! What keeps Qwen Code from running a hook.

use std::path::{Path, PathBuf};

use crate::hosts::setup::{Installed, Loaded, Scope, is_on, is_truthy, trusted_folders};
use crate::sys::{disk, places};

pub(super) const TRUSTED_FOLDERS_PATH: &str = "QWEN_CODE_TRUSTED_FOLDERS_PATH";
const SWITCHES: [&str; 2] = ["QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"];

/// A project's switch stops an administrator's hooks too.
pub(super) fn switched_off(loaded: &Loaded<'_>, _: &Installed<'_>) -> Option<String> {
    if let Some(variable) = SWITCHES.into_iter().find(|name| is_on(name)) {
        return Some(format!("{variable} is set"));
    }
    if let Some(found) = env_files(loaded).find_map(|file| switch_in(&file)) {
        return Some(found);
    }
    Some(format!("`disableAllHooks` is set in {}", loaded.file_with("/disableAllHooks", true)?.display()))
}

/// Qwen Code takes variables from the nearest such file, and from the user's.
fn env_files(loaded: &Loaded<'_>) -> impl Iterator<Item = PathBuf> {
    let inside = |folder: &Path| [folder.join(".qwen/.env"), folder.join(".env")];
    let nearest = loaded.project.ancestors().flat_map(inside).find(|file| file.is_file());
    nearest.into_iter().chain([loaded.host.files.user_folder().join(".env")]).chain(inside(&places::home()))
}

fn switch_in(file: &Path) -> Option<String> {
    let bytes = file.is_file().then(|| disk::open(file).and_then(disk::read_to_limit))?.ok()?;
    String::from_utf8_lossy(&bytes).lines().find_map(|line| {
        let (name, value) = line.split('#').next()?.split_once(['=', ':'])?;
        let name = name.trim_start_matches('\u{FEFF}').split_whitespace().next_back()?;
        let is_set = SWITCHES.contains(&name) && is_truthy(value.trim().trim_matches(['"', '\'', '`']));
        is_set.then(|| format!("{name} is set in {}", file.display()))
    })
}

pub(super) fn untrusted(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<&'static str> {
    let lacks_trust = hook.scope == Scope::Project
        && trusted_folders::is_checked(loaded) == Some(true)
        && trusted_folders::trusts(loaded, TRUSTED_FOLDERS_PATH) == Some(false);
    lacks_trust.then_some("Qwen Code does not trust this folder, so it skips the project's hooks")
}
