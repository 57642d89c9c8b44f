//! `policyc lsp`, through the protocol. `tests/editors` drives it from a real editor.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::string_slice,
    clippy::panic,
    reason = "a failure here should fail the test"
)]

mod completion;
mod diagnostics;
mod editing;
mod editor;
mod hover;
mod navigation;
mod protocol;
mod rename;
mod running;
mod structure;
#[path = "../support/mod.rs"]
mod support;
