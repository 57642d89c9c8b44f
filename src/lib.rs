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

mod actions;
mod api;
mod authoring;
mod cli;
mod compiler;
mod eval;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod hosts;
mod lsp;
mod mcp;
mod model;
mod runtime;
mod sys;
mod text;

pub use api::{Options, Policy};
#[doc(hidden)]
pub use cli::run as run_command_line;
pub use compiler::diag::Diagnostics;
pub use compiler::ir::Verdict;
pub use eval::{Decision, Match};
pub use model::{Call, CallError};
