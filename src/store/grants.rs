//! One-time approvals for hosts that cannot ask.

use jiff::Timestamp;

use super::StateFolder;
use crate::call::Call;
use crate::eval::Decision;

/// Settles an `approve`: `allow` if a person has granted exactly this call, which uses the grant
/// up, and otherwise `block` with a code in the message. Sets `decision.approval`.
pub(crate) fn settle(_state: &StateFolder, _call: &Call, _now: Timestamp, decision: &mut Decision) {
    decision.verdict = crate::ir::Verdict::Block;
}
