//! The language server.
//!
//! One thread reads messages. The main one owns all state: it applies edits, and once no message is waiting it
//! compiles the policies that they touch, runs the cheap lints and publishes what they find. All that may take long
//! runs on a `worker`, on a copy of the buffers, and is called off by the next edit: the `proofs`, whose findings are
//! those of a whole `policyc lint` and replace the cheap ones, and `test` blocks.
//!
//! Text that is being typed seldom parses. So what must work then goes by the `outline`, which reads any text,
//! while all that changes a file goes by the compiler.

mod features;
mod outline;
mod proofs;
mod protocol;
mod requests;
mod server;
#[cfg(test)]
mod textmate_tests;
mod worker;
mod workspace;

pub(crate) use server::{Ending, serve};
