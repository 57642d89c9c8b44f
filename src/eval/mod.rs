//! One policy and one call's actions to a decision.

mod decision;

pub use decision::Decision;
pub(crate) use decision::{Approval, Returned, Shadowed, Warning};
