//! The files behind `PATH…` on a command line: finding them, and replacing them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::cli::Failure;
use crate::compiler::diag::{Source, code};
use crate::compiler::{Compilation, Origin, packs};
use crate::runtime::layers::Request;
use crate::sys::atomic::{self, Flush, Keep, Mode};
use crate::text::suggest::choose_from;

/// Folders of other people's files. Hidden ones are skipped too, but for `.policyc`.
const SKIPPED: &[&str] = &["node_modules", "target"];

// The policies that a subcommand works on. A doc comment would replace its help text.
#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Policies {
    /// Policy files, folders of them, or built-in packs [default: the working folder]
    #[arg(value_name = "PATH")]
    paths: Vec<Origin>,
    /// One more policy file or built-in pack
    #[arg(short, long, value_name = "FILE|PACK")]
    policy: Vec<Origin>,
}

pub(in crate::cli) struct Found {
    pub origin: Origin,
    pub compilation: Compilation,
    /// Another of the policies uses this one.
    pub is_used: bool,
}

impl Policies {
    pub fn compile(&self) -> Result<Vec<Found>, Failure> {
        let origins = expand(&[self.paths.as_slice(), &self.policy].concat())?;
        let request = |origin| if self.policy.contains(origin) { Request::whole(origin) } else { Request::new(origin) };
        let compilations: Vec<_> = origins.iter().map(|origin| request(origin).compile()).collect();
        let used: HashSet<_> = compilations.iter().flat_map(|it| it.sources.iter().skip(1)).map(identity).collect();
        let found = origins.into_iter().zip(compilations).map(|(origin, mut compilation)| {
            let is_used = compilation.sources.first().is_some_and(|root| used.contains(&identity(root)));
            compilation.diagnostics.retain(|it| !is_used || it.code != code::BLANK_POLICY || it.is_error());
            Found { origin, compilation, is_used }
        });
        Ok(found.collect())
    }
}

fn identity(source: &Source) -> PathBuf {
    fs::canonicalize(&source.name).unwrap_or_else(|_| source.name.clone().into())
}

/// Each named file and pack, and every `.policy` file below each named folder, once. With no
/// paths, the working folder stands in.
pub(in crate::cli) fn expand(paths: &[Origin]) -> Result<Vec<Origin>, Failure> {
    let here = [Origin::File(".".into())];
    let mut found = Vec::new();
    for origin in if paths.is_empty() { &here } else { paths } {
        let unreadable = |error: io::Error| Failure::misuse(format!("cannot read {origin}: {error}"));
        match origin {
            Origin::File(path) if fs::metadata(path).map_err(unreadable)?.is_dir() => {
                let before = found.len();
                walk(path, &mut found)?;
                if found.len() == before {
                    return Err(Failure::misuse(format!("there is no .policy file in the folder {origin}")));
                }
            }
            Origin::Pack(name) if packs::find(name).is_none() => {
                let help = choose_from(name, &packs::PACKS.iter().map(|pack| pack.name).collect::<Vec<_>>());
                return Err(Failure::misuse(format!("there is no pack called `{name}`; {help}")));
            }
            _ => found.push(origin.clone()),
        }
    }
    let mut seen = HashSet::default();
    found.retain(|origin| match origin {
        Origin::File(path) => seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())),
        other => seen.insert(other.to_string().into()),
    });
    Ok(found)
}

/// Links to folders are not followed, since they may lead in a circle.
fn walk(folder: &Path, found: &mut Vec<Origin>) -> Result<(), Failure> {
    let unreadable = |error: io::Error| Failure::misuse(format!("cannot read {}: {error}", folder.display()));
    let mut entries: Vec<_> = fs::read_dir(folder).and_then(Iterator::collect).map_err(unreadable)?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('.') && name != ".policyc" {
            continue;
        }
        if entry.file_type().map_err(unreadable)?.is_dir() {
            if !SKIPPED.contains(&name.as_str()) {
                walk(&path, found)?;
            }
        } else if name.ends_with(".policy") {
            found.push(Origin::File(path.strip_prefix(".").unwrap_or(&path).to_owned()));
        }
    }
    Ok(())
}

/// Writes a file in one step, through any link to it, and keeps its permissions.
pub(in crate::cli) fn replace(path: &Path, text: &str) -> Result<(), Failure> {
    let options =
        atomic::Options { mode: Mode::Usual, keep: Keep::Permissions, flush: Flush::Content, draft_name: None };
    let real = path.canonicalize().or_else(|_| std::path::absolute(path));
    let written = real.and_then(|real| atomic::write(&real, text.as_bytes(), options));
    written.map_err(|error| Failure::misuse(format!("cannot write {}: {error}", path.display())))
}
