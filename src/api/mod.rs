//! The engine as a Rust program sees it.

mod options;
mod policy;

pub use options::Options;
pub use policy::Policy;
