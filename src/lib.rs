//! A policy language, compiler and hook runtime for the tool calls of AI agents.
//!
//! ```
//! use policyc::{Call, Policy, Verdict};
//!
//! let policy = Policy::parse("main.policy", r#"when program == "reboot" then approve"#)?;
//! assert_eq!(policy.decide(&Call::terminal("nice reboot")).verdict(), Verdict::Approve);
//! assert_eq!(policy.decide(&Call::terminal("echo reboot")).verdict(), Verdict::Allow);
//! # Ok::<(), policyc::Diagnostics>(())
//! ```
//!
//! This crate turns on serde_json's `arbitrary_precision` and `preserve_order` for the whole program.
//! The first breaks floats under `#[serde(flatten)]` and in tagged or untagged enums; `docs/rust.md`
//! has the remedy.

mod analysis;
mod call;
mod check;
mod cli;
mod diag;
mod engine;
mod eval;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod hosts;
mod ir;
mod load;
mod options;
mod policy;
mod shell;
mod store;
mod syntax;
mod testing;
mod tree;

pub use call::{Call, CallError};
#[doc(hidden)]
pub use cli::run as run_command_line;
pub use diag::Diagnostics;
pub use eval::{Decision, Match};
pub use ir::Verdict;
pub use options::Options;
pub use policy::Policy;
