//! Database clients.

use super::Invocation;
use crate::model::SymbolicText;

/// These clients run the statements of every `-c` in turn, so the last one's value holds them all.
pub(super) fn join_statements(invocation: &mut Invocation<'_>) {
    for name in ["--command", "--execute", "--eval"] {
        let statements = invocation.values(name);
        if let Some(last) = invocation.flags.iter_mut().rfind(|flag| flag.is(name)) {
            last.value = Some(SymbolicText::join(&statements, "\n;"));
        }
    }
}

/// Redis takes its commands in any case.
pub(super) fn redis(invocation: &mut Invocation<'_>) {
    invocation.subcommand.iter_mut().for_each(SymbolicText::make_ascii_lowercase);
}
