//! Reading a file that a call would run, or take its settings from. Its path is the agent's choice, so it may be anything.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use nix::fcntl::OFlag;

use crate::model::file::{MAX_FILE_BYTES, TOO_LARGE};
use crate::model::{FileBytes, FileKind, Listing, MAX_LISTED};

/// What looks like a file there may never end, may differ for each reader, or may act when it is read.
const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];
const IN_A_SYSTEM_FOLDER: FileBytes = FileBytes::Unreadable("the file is in /proc, /sys or /dev");

/// Never waits, and reads only a regular file of at most [`MAX_FILE_BYTES`], or a [`Listing`].
pub(crate) fn read(path: &Path) -> FileBytes {
    path.to_str().and_then(Listing::at).map_or_else(|| read_up_to(path, MAX_FILE_BYTES), list)
}

fn list(listing: Listing<'_>) -> FileBytes {
    match Path::new(listing.folder).canonicalize() {
        Ok(real) if is_in_system(&real) => IN_A_SYSTEM_FOLDER,
        Ok(real) => {
            let entries = fs::read_dir(real).into_iter().flatten().flatten();
            listing.of(entries.map(|entry| entry.file_name().to_string_lossy().into_owned()))
        }
        Err(_) => FileBytes::Missing,
    }
}

fn is_in_system(path: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// The same with more room, since a kubeconfig holds the certificates of every cluster.
pub(crate) fn read_settings(path: &Path) -> FileBytes {
    read_up_to(path, 4 << 20)
}

/// The names in a folder, in order. What cannot be listed here cannot be searched by the call either.
pub(crate) fn entries(folder: &Path) -> Vec<(String, FileKind)> {
    let entry = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let kind = match entry.file_type().ok().filter(|_| name.to_str().is_some()) {
            Some(kind) if kind.is_dir() => FileKind::Folder,
            // A link that leads nowhere opens nothing.
            Some(kind) if kind.is_symlink() => entry.path().canonicalize().map_or(FileKind::File, |real| {
                FileKind::Link { is_folder: real.is_dir(), real: real.to_string_lossy().into_owned() }
            }),
            Some(kind) if !kind.is_block_device() && !kind.is_char_device() => FileKind::File,
            _ => FileKind::Other,
        };
        (name.to_string_lossy().into_owned(), kind)
    };
    let mut entries: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_LISTED + 1).map(entry).collect();
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    entries
}

fn read_up_to(path: &Path, limit: usize) -> FileBytes {
    match regular_file(path, limit) {
        Ok(file) => file,
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput | ErrorKind::InvalidFilename => {
                FileBytes::Missing
            }
            _ => FileBytes::Unreadable("the file cannot be read"),
        },
    }
}

fn regular_file(path: &Path, limit: usize) -> io::Result<FileBytes> {
    if is_in_system(path) {
        return Ok(IN_A_SYSTEM_FOLDER);
    }
    // Most paths hold nothing, and this one call tells so. It also keeps a device from being opened.
    let named = fs::metadata(path)?;
    if let Some(refusal) = refusal(&named, limit) {
        return Ok(refusal);
    }
    let real = path.canonicalize()?;
    if is_in_system(&real) {
        return Ok(IN_A_SYSTEM_FOLDER);
    }
    let flags = OFlag::O_NONBLOCK | OFlag::O_NOFOLLOW | OFlag::O_NOCTTY;
    let file = File::options().read(true).custom_flags(flags.bits()).open(real)?;
    // The name may have been given to something else in between.
    let opened = file.metadata()?;
    if let Some(refusal) = refusal(&opened, limit) {
        return Ok(refusal);
    }
    if opened.dev() != named.dev() {
        return Ok(FileBytes::Unreadable("the file moved while it was read"));
    }
    let mut bytes = Vec::with_capacity(opened.len() as usize + 1);
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(if bytes.len() > limit { FileBytes::Unreadable(TOO_LARGE) } else { FileBytes::Read(bytes.into()) })
}

fn refusal(file: &Metadata, limit: usize) -> Option<FileBytes> {
    match () {
        () if file.is_dir() => Some(FileBytes::Missing),
        () if !file.is_file() => Some(FileBytes::Unreadable("it is not a regular file")),
        () => (file.len() > limit as u64).then_some(FileBytes::Unreadable(TOO_LARGE)),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn reads_only_regular_files_of_a_bounded_size() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::write(at("script"), "ls").unwrap();
        fs::write(at("largest"), vec![b'#'; MAX_FILE_BYTES]).unwrap();
        fs::write(at("large"), vec![b'#'; MAX_FILE_BYTES + 1]).unwrap();
        nix::unistd::mkfifo(&at("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
        for (link, target) in [("link", "script"), ("loop", "loop"), ("endless", "/dev/zero"), ("broken", "none")] {
            symlink(target, at(link)).unwrap();
        }
        for name in ["script", "link"] {
            assert_eq!(read(&at(name)), FileBytes::Read(b"ls"[..].into()));
        }
        assert!(matches!(read(&at("largest")), FileBytes::Read(_)));
        for name in ["none", "broken", "", "script/below", "a\0b"] {
            assert_eq!(read(&at(name)), FileBytes::Missing, "{name}");
        }
        for name in ["large", "pipe", "loop", "endless"] {
            assert!(matches!(read(&at(name)), FileBytes::Unreadable(_)), "{name}");
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn reads_nothing_of_the_kernel_even_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        symlink("/proc", folder.path().join("link")).unwrap();
        assert_eq!(read(Path::new("/proc/version")), IN_A_SYSTEM_FOLDER);
        assert_eq!(read(&folder.path().join("link/version")), IN_A_SYSTEM_FOLDER);
    }
}
