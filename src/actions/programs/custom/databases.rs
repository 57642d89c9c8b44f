//! Database clients.

use super::Usage;

/// These clients run the statements of every `-c` in turn, so the last one's value holds them all.
pub(super) fn join_statements(usage: &mut Usage<'_>) {
    for name in ["--command", "--execute", "--eval"] {
        let statements = usage.values(name);
        if let Some(last) = usage.flags.iter_mut().rfind(|flag| flag.names().any(|own| own == name)) {
            last.value = Some(statements.join("\n;"));
        }
    }
}

/// Redis takes its commands in any case.
pub(super) fn redis(usage: &mut Usage<'_>) {
    usage.subcommand.iter_mut().for_each(|command| command.make_ascii_lowercase());
}
