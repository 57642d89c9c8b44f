//! How an engine is set up.

use std::path::PathBuf;

use crate::compiler::Origin;
use crate::runtime::{Sink, StateFolder};

/// By default an engine only answers: it keeps history in memory and writes nothing.
#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    /// In place of the layers.
    pub policy: Option<Origin>,
    /// `policy` is then one more layer beside the machine's, and like every layer it may not be blank.
    pub keeps_machine_layer: bool,
    pub stores_history: bool,
    pub writes_audit_log: bool,
    /// Tells `std.guard` where `policy` and `state` are, so that it protects them as it does the usual places.
    pub guards_own_places: bool,
    pub approvals_off: bool,
    /// Only the machine's layer is enforced; the others are reported.
    pub shadow: bool,
    pub seed: u64,
    /// In place of the usual state folder. History is then on disk, even without `stores_history`.
    pub state: Option<PathBuf>,
    pub sink: Sink,
}

impl Options {
    /// Turns all that a hook does beyond answering on or off.
    pub fn like_a_hook(self, is_on: bool) -> Self {
        Self {
            keeps_machine_layer: is_on,
            stores_history: is_on,
            writes_audit_log: is_on,
            guards_own_places: is_on,
            ..self
        }
    }

    pub(super) fn has_history_on_disk(&self) -> bool {
        self.stores_history || self.state.is_some()
    }

    pub(super) fn state_folder(&self) -> StateFolder {
        StateFolder::new(self.state.as_deref())
    }
}
