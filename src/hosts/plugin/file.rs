//! The plugin's file: putting it together, and telling ours from an edited one and from someone else's.
//!
//! ```text
//! // policyc plugin, format 1, sha256:…     the hash of all that follows
//! const INSTALLED = {"command": […], …};    JSON, so that a path stays text
//! …
//! ```

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Spec, id};
use crate::hosts::setup::{HookCommand, Role, Scope, TIMEOUT_SECONDS};
use crate::sys::atomic::{self, Flush, Keep, Mode};
use crate::sys::disk;
use crate::text::{self, sha256_hex};

pub(crate) const NAME: &str = "policyc.js";
const MARK: &str = "// policyc plugin, format ";
const NOTICE: &str = "// Written by `policyc install`. To change it, install again; `policyc status` reports any edit.";
const CLIENT: &str = include_str!("client.js");

/// As in `installed.d.ts`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Installed {
    id: String,
    command: Vec<String>,
    timeout_seconds: u32,
}

/// What lies at a plugin's path.
pub(crate) enum Found {
    Nothing,
    Foreign,
    Edited,
    /// As some version of policyc wrote it, with LF line ends.
    Intact {
        text: String,
        command: HookCommand,
    },
}

pub(crate) fn render(spec: &Spec, scope: Scope, command: &HookCommand) -> String {
    let command = command.words(spec.hook.name()).map(str::to_owned).collect();
    let installed = serde_json::json!(Installed { id: id(scope).into(), command, timeout_seconds: TIMEOUT_SECONDS });
    let own = spec.source.lines().filter(|line| !line.ends_with(r#" from "../plugin/client.js";"#));
    let shared = CLIENT.lines().map(|line| line.strip_prefix("export ").unwrap_or(line));
    let code: Vec<_> = shared.chain([""]).chain(own).collect();
    let body = format!("const INSTALLED = {installed};\n{NOTICE}\n\n{}\n", code.join("\n"));
    format!("{}\n{body}", header(&body))
}

fn header(body: &str) -> String {
    format!("{MARK}1, sha256:{}", sha256_hex(body))
}

pub(crate) fn read(path: &Path) -> io::Result<Found> {
    let bytes = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Found::Nothing),
        // Opening a pipe or a device could wait for ever.
        Ok(file) if !file.is_file() => return Ok(Found::Foreign),
        _ => disk::read_to_limit(disk::open(path)?)?,
    };
    // git may have changed the line ends of a project's plugin.
    let text = text::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes)).replace("\r\n", "\n");
    Ok(match command_in(&text).filter(|_| !text::is_utf16(&bytes)) {
        Some(command) => Found::Intact { text, command },
        None if text.contains(MARK) || text.contains(NOTICE) || text.trim().is_empty() => Found::Edited,
        None => Found::Foreign,
    })
}

fn command_in(text: &str) -> Option<HookCommand> {
    let (_, body) = text.split_once('\n').filter(|(first, body)| *first == header(body))?;
    let json = body.lines().next()?.strip_prefix("const INSTALLED = ")?.strip_suffix(';')?;
    match serde_json::from_str::<Installed>(json).ok()?.command.as_slice() {
        [program, _, _, flags @ ..] => {
            Some(HookCommand { program: program.clone(), role: Role::Ordinary, flags: flags.to_vec() })
        }
        _ => None,
    }
}

/// Replaces the file that the path leads to, at once: a host that met half of it would run without it.
pub(crate) fn write(path: &Path, text: &str) -> io::Result<()> {
    let target = disk::link_target(path)?;
    fs::create_dir_all(target.parent().unwrap_or(Path::new(".")))?;
    let (mode, keep) = (Mode::Exactly(0o644), Keep::OwnerAndPermissions);
    atomic::write(
        &target,
        text.as_bytes(),
        atomic::Options { mode, keep, flush: Flush::ContentAndName, draft_name: None },
    )
}
