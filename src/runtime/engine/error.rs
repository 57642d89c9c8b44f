//! Why the engine reaches no decision. `Decision::failure` turns each into a block.

use crate::eval::RewriteError;
use crate::model::FolderError;
use crate::runtime::combine::LayerError;
use crate::runtime::history::HistoryError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum EngineError {
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    Layer(#[from] LayerError),
    #[error(transparent)]
    History(#[from] HistoryError),
    #[error("the compiled policy is damaged")]
    DamagedInRedaction,
    #[error("rule {rule} cannot be applied: {cause}")]
    Redaction { rule: String, cause: RewriteError },
    #[error("no decision was reached within the deadline")]
    Deadline,
    /// With what the panic said.
    #[error("internal error, please report it: {0}")]
    Panic(String),
}
