//! Why history cannot be read or kept.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::storage::Fault;
use crate::runtime::fleet::FleetError;

/// It can be cloned, since each query that meets a failed ledger gets the same error.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum HistoryError {
    #[error("the call cannot be recorded in {ledger}: {error}")]
    Io { ledger: LedgerName, error: Arc<io::Error> },
    #[error(
        "the history in {ledger} is damaged ({damage}), so its totals are unknown; to reset it, a person must delete \
         that folder"
    )]
    Damaged { ledger: LedgerName, damage: Damage },
    #[error(
        "the history in {ledger} has version {version}, which this policyc cannot read; upgrade policyc, or delete \
         that folder to reset it"
    )]
    Version { ledger: LedgerName, version: String },
    #[error("history cannot be kept in {}: {error}", folder.display())]
    Unwritable { folder: PathBuf, error: Arc<io::Error> },
    #[error("old sessions in {} cannot be pruned: {error}", folder.display())]
    Prune { folder: PathBuf, error: Arc<io::Error> },
    #[error("history has outgrown its memory, and cannot be moved to a temporary file: {0}")]
    Spill(Arc<io::Error>),
    #[error("calls that no window needed then have been dropped from memory")]
    Dropped,
    #[error("no random number can be had: {0}")]
    NoRandom(getrandom::Error),
    #[error("the query is not in force")]
    UnknownQuery,
    /// A redaction of text that is no call's result.
    #[error("history is read only for calls")]
    NoCall,
    #[error(transparent)]
    Fleet(#[from] FleetError),
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Damage {
    #[error("its index cannot be built")]
    Index,
    #[error("at byte {0} of `calls`")]
    Log(u64),
    #[error("in {}", .0.display())]
    Deferred(PathBuf),
}

/// A ledger's folder, or `None` if it is in memory.
#[derive(Debug, Clone)]
pub(crate) struct LedgerName(Option<PathBuf>);

impl fmt::Display for LedgerName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_deref().unwrap_or("memory".as_ref()).display().fmt(out)
    }
}

impl HistoryError {
    /// `folder` is the ledger's, unless that is in memory.
    pub(super) fn in_ledger(folder: Option<&Path>, fault: Fault) -> Self {
        let ledger = LedgerName(folder.map(Path::to_owned));
        match fault {
            Fault::Io(error) => Self::Io { ledger, error: Arc::new(error) },
            Fault::Index => Self::Damaged { ledger, damage: Damage::Index },
            Fault::Damage(byte) => Self::Damaged { ledger, damage: Damage::Log(byte) },
            Fault::Deferred(file) => Self::Damaged { ledger, damage: Damage::Deferred(file) },
            Fault::Version(version) => Self::Version { ledger, version },
        }
    }
}
