//! Writes a file so that a reader finds the old bytes or the new, never a part: a draft in the same
//! folder is renamed over it.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use super::permissions::PRIVATE_FILE;

/// The default suits policyc's own state: private, and not worth a wait for the disk.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Options {
    pub mode: Mode,
    pub keep: Keep,
    pub flush: Flush,
    /// For a caller that holds a lock. With one name for all drafts, killed processes leave no litter.
    pub draft_name: Option<&'static str>,
}

/// The permissions, unless the old file's are kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Private,
    /// Whatever the umask allows.
    Usual,
    Exactly(u32),
}

/// What the new file takes over from the old.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Keep {
    #[default]
    Nothing,
    Permissions,
    OwnerAndPermissions,
}

/// What has reached the disk when the write returns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Flush {
    #[default]
    Nothing,
    Content,
    ContentAndName,
}

/// The folder must exist. A link at `path` is replaced, so resolve it first to write through it.
pub(crate) fn write(path: &Path, bytes: &[u8], options: Options) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let draft = create_draft(folder, options)?;
    let mut file = draft.as_file();
    // Before the bytes go in, or a private file's text could be read from the draft.
    let old = if options.keep == Keep::Nothing { None } else { fs::metadata(path).ok() };
    if let Some(old) = old {
        if options.keep == Keep::OwnerAndPermissions {
            copy_owner(&old, file)?;
        }
        file.set_permissions(old.permissions())?;
    } else if let Mode::Exactly(mode) = options.mode {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    file.write_all(bytes)?;
    if options.flush != Flush::Nothing {
        file.sync_all()?;
    }
    draft.persist(path)?;
    if options.flush == Flush::ContentAndName {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// A private file, unless the path is taken. Of several writers at once, only one succeeds.
pub(crate) fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = create_draft(path.parent().unwrap_or(path), Options::default())?;
    draft.write_all(bytes)?;
    draft.persist_noclobber(path)?;
    Ok(())
}

fn create_draft(folder: &Path, options: Options) -> io::Result<NamedTempFile> {
    let mode = if options.mode == Mode::Usual { 0o666 } else { PRIVATE_FILE };
    match options.draft_name {
        None => Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder),
        Some(name) => {
            let open = |path: &Path| File::options().write(true).create(true).truncate(true).mode(mode).open(path);
            Builder::new().prefix(name).rand_bytes(0).make_in(folder, open)
        }
    }
}

fn copy_owner(old: &Metadata, file: &File) -> io::Result<()> {
    if file.metadata().is_ok_and(|new| (new.uid(), new.gid()) != (old.uid(), old.gid())) {
        fchown(file, Some(old.uid()), Some(old.gid()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mode_is_the_old_files_only_if_that_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let mode_after = |mode, keep| {
            write(&path, b"text", Options { mode, keep, ..Options::default() }).unwrap();
            fs::metadata(&path).unwrap().mode() & 0o777
        };
        assert_eq!(mode_after(Mode::Exactly(0o662), Keep::Permissions), 0o662);
        assert_eq!(mode_after(Mode::Usual, Keep::Permissions), 0o662);
        assert_eq!(mode_after(Mode::Exactly(0o644), Keep::OwnerAndPermissions), 0o662);
        assert_eq!(mode_after(Mode::Private, Keep::Nothing), 0o600);
    }

    #[test]
    fn a_named_draft_that_was_left_behind_is_used_up() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("draft"), "a longer text").unwrap();
        let path = folder.path().join("file");
        write(&path, b"text", Options { draft_name: Some("draft"), ..Options::default() }).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"text");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
