//! The one entry point: split a call, decide each layer, record, fail closed.

use std::path::PathBuf;

use crate::call::Call;
use crate::eval::Decision;
use crate::ir;
use crate::load::Origin;

/// How an engine is set up.
#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    /// In place of the layers.
    pub policy: Option<Origin>,
    /// As in a hook: the machine's layer always holds, history is on disk and decisions are logged.
    pub enforce: bool,
    pub approvals_off: bool,
    /// Only the machine's layer is enforced; the others are reported.
    pub shadow: bool,
    pub seed: u64,
    pub state: Option<PathBuf>,
}

/// Who answers an `approve`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Asker {
    /// The caller gets `approve` and asks a person.
    Host,
    /// Nobody can be asked: the call is blocked with a code for `policyc grant`.
    Grant,
}

pub(crate) struct Engine {}

impl Engine {
    pub fn new(_options: Options) -> Self {
        Self {}
    }

    /// An engine for `test` blocks: /home/dev/project, home /home/dev, no other environment, no
    /// file system, a clock fixed at `SEALED_TIME` unless a call has a time, and history in memory.
    pub fn sealed(_policy: &ir::Policy) -> Self {
        Self {}
    }

    /// Decides a call, or a result if the call has one. Every failure, a panic too, is a block.
    pub fn decide(&mut self, _call: &Call, _asker: Asker) -> Decision {
        Decision::failure("not supported yet")
    }
}

/// 2026-01-01T12:00:00Z.
pub(crate) const SEALED_TIME: jiff::Timestamp = jiff::Timestamp::constant(1_767_268_800, 0);
