//! A reviewer's leave for one change that loosens a policy.
//!
//! The id of a change is a digest of both versions, and of the ids that were stored beside the old one. So an id that
//! stays in the repository is spent: it fits no later change, not even the same one made again.

use std::io;
use std::path::{Path, PathBuf};

use crate::authoring::analysis::diff::fingerprint;
use crate::cli::Failure;
use crate::compiler::ir::{CondId, Policy};
use crate::compiler::{Files, Origin};
use crate::sys::Disk;
use crate::text::decode;
use crate::text::quote::shell_word;
use crate::text::suggest::quoted;

/// Each id starts with the version of its format.
const VERSION: &str = "v1-";
/// Enough that nobody can make a harmless and a harmful change with one id, and few enough for a label.
const DIGITS: usize = 40;

#[derive(Debug, clap::Args)]
#[group(id = "acceptance")]
pub(super) struct Args {
    /// As --only-stricter, but also pass the one reviewed change that has this id; may be given several times
    #[arg(long, value_name = "ID", value_parser = checked)]
    accept: Vec<String>,
    /// Likewise, with the id in the file beside NEW that ends in .accepted
    #[arg(long)]
    accept_from_file: bool,
}

pub(super) struct Acceptance {
    pub id: String,
    pub is_accepted: bool,
    /// The file that is asked.
    file: Option<PathBuf>,
}

impl Args {
    pub fn is_given(&self) -> bool {
        self.accept_from_file || !self.accept.is_empty()
    }

    pub fn check(
        &self,
        [old, new]: [(&Origin, &Policy); 2],
        assumption: Option<CondId>,
    ) -> Result<Acceptance, Failure> {
        // A fault in the old file must not stand in the way of the change that mends it.
        let spent = file_beside(old.0).and_then(|path| lines(&path).ok()).unwrap_or_default();
        let digest = fingerprint(old.1, new.1, assumption, &spent);
        let id = format!("{VERSION}{digest:.DIGITS$}");
        let mut is_accepted = self.accept.contains(&id);
        let file = file_beside(new.0).filter(|_| self.accept_from_file);
        if let Some(path) = &file {
            let fault = |cause: String| Failure::misuse(format!("cannot read {}: {cause}", path.display()));
            for line in lines(path).map_err(|error| fault(error.to_string()))? {
                is_accepted |= checked(&line).map_err(fault)? == id;
            }
        } else if self.accept_from_file {
            return Err(Failure::misuse(format!("{} is a pack, with no file beside it; use `--accept ID`", new.0)));
        }
        Ok(Acceptance { id, is_accepted, file })
    }
}

impl Acceptance {
    /// What to do with it, and the text to copy.
    pub fn instruction(&self) -> (&'static str, String) {
        match &self.file {
            Some(path) => {
                let word = |path: &Path| shell_word(&path.to_string_lossy());
                let gone = path.parent().filter(|folder| !folder.join(".").exists());
                let start = gone.map(|folder| format!("mkdir -p {} && ", word(folder))).unwrap_or_default();
                let command = format!("{start}echo {} > {}", self.id, word(path));
                ("run this and commit the file", command)
            }
            None => ("add this flag", format!("--accept {}", self.id)),
        }
    }
}

fn file_beside(policy: &Origin) -> Option<PathBuf> {
    if let Origin::File(path) = policy { Some(path.with_extension("accepted")) } else { None }
}

/// Without comments and blank lines. A missing file has none.
fn lines(path: &Path) -> io::Result<Vec<String>> {
    let bytes = match Disk.read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        read => read?,
    };
    let text = decode(&bytes).map_err(io::Error::other)?;
    let lines = text.split(['\n', '\r']).filter_map(|line| line.split('#').next()).map(str::trim);
    Ok(lines.filter(|line| !line.is_empty()).map(str::to_owned).collect())
}

fn checked(text: &str) -> Result<String, String> {
    let version = text.strip_prefix('v').and_then(|rest| rest.split_once('-')?.0.parse::<u32>().ok());
    match text.strip_prefix(VERSION) {
        Some(digits) if digits.len() == DIGITS && digits.bytes().all(|it| it.is_ascii_hexdigit()) => {
            Ok(text.to_ascii_lowercase())
        }
        None if version > Some(1) => Err(format!("{} is an id from a later version of policyc", quoted(text))),
        _ => Err(format!("{} is no id of a change; `diff` prints it as `{VERSION}` and {DIGITS} digits", quoted(text))),
    }
}
