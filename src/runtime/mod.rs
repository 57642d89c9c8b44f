//! What outlives a process: history, the audit log and grants.

pub(crate) mod audit;
pub(crate) mod engine;
pub(crate) mod fleet;
mod folder;
pub(crate) mod grants;
pub(crate) mod history;
pub(crate) mod layers;
mod masked;
mod recording;
pub(crate) mod replay;
mod secrets;
mod snapshot;

pub(crate) use folder::{StateFolder, complain, survive_file_size_limit};
pub(crate) use recording::RecordingEnvironment;
pub(crate) use snapshot::Snapshot;

/// Reads bytes as each stored format in turn, in memory.
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) fn fuzz(bytes: &[u8]) {
    history::fuzz(bytes);
    drop(audit::Record::parse(bytes).map(|record| record.call.map(|call| call.call())));
    drop(fleet::Settings::parse(&String::from_utf8_lossy(bytes), "config.toml".as_ref()));
}
