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
pub use eval::Decision;
pub use ir::Verdict;
pub use policy::Policy;
