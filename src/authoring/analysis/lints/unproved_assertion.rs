//! An `assert` that is neither proved nor broken. `failed_assertion` makes the attempt.

use super::{Cost, Lint};
use crate::compiler::diag::{Diagnostic, Severity};
use crate::compiler::ir::Assertion;
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "unproved-assertion",
    severity: Severity::Error,
    cost: Cost::Proving,
    summary: "It is unknown whether an `assert` holds",
    why: "No proof was found, and no call that breaks it. Mostly the assertion and the rules speak of different \
          fields whose link only the program table knows: `rm` deletes its operands, but a proof does not know that.",
    bad: "when program == \"pwd\" then allow\nwhen deletes then block\nassert \"pwd is free\": when program == \"pwd\" and not opaque then allow",
    good: "when program == \"pwd\" then allow\nwhen deletes then block\nassert \"pwd is free\": when program == \"pwd\" and not opaque and not deletes then allow",
    check: |_| {},
};

pub(super) fn finding(assertion: &Assertion) -> Diagnostic {
    LINT.finding(format!("it is unknown whether the assertion {} holds", quoted(&assertion.name)))
        .label(assertion.span, "neither proved nor broken by a call")
        .help("state it on the fields that the rules read, narrow it, or check examples in a `test` block")
}
