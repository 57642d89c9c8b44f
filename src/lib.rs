//! A policy language, compiler and hook runtime for the tool calls of AI agents.

mod analysis;
mod call;
mod check;
mod cli;
mod diag;
mod engine;
mod eval;
mod hosts;
mod ir;
mod load;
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
