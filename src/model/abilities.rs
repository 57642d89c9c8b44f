//! What each host can do with each effect. This one table feeds `lint --host` and docs/hosts.md.

use crate::compiler::ir::{Effect, Phase};

/// The hosts of the table. `hermes` is its shell hook.
pub(crate) const NAMES: &[&str] = &["claude-code", "codex", "gemini", "hermes", "hermes-plugin", "strands", "mcp"];

/// Something that a policy may ask of a host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ability {
    Block,
    Approve,
    Respond,
    Fail,
    Warn,
    Redact,
    Edit,
    Withhold,
    WarnAfter,
    Succeeded,
}

use Ability::{Approve, Edit, Fail, Redact, Respond, Succeeded, Warn, WarnAfter, Withhold};

/// A host, what it cannot do in full, and what happens instead. All else works.
const GAPS: &[(&str, &[Ability], &str)] = &[
    ("claude-code", &[Respond, Fail], AS_DENIAL),
    ("claude-code", &[Redact, Withhold], "the output of a call that failed cannot be replaced"),
    (
        "claude-code",
        &[Edit],
        "a built-in tool's result keeps its shape, and the output of a call that failed cannot be replaced",
    ),
    ("codex", &[Approve], BY_GRANT),
    ("codex", &[Respond, Fail], AS_DENIAL),
    ("codex", &[Redact, Edit, Withhold], "the output of a command that is still running passes unseen"),
    ("codex", &[Succeeded], "no exit code is reported, so every shell command that ends has succeeded"),
    ("gemini", &[Approve], BY_GRANT),
    ("gemini", &[Respond, Fail], AS_DENIAL),
    ("gemini", &[Warn], "the warning is shown to the user and not to the model"),
    ("gemini", &[Redact, Edit], "the changed result reaches the model as the text of an error"),
    ("hermes", &[Approve], BY_GRANT),
    ("hermes", &[Respond], AS_DENIAL),
    ("hermes", &[Warn, WarnAfter], ONLY_LOGGED),
    ("hermes", &[Redact, Edit, Withhold], "the model gets the original result; use the Hermes plugin"),
    ("hermes-plugin", &[Approve], "with `--yolo` or `-z`, Hermes lets the call through unasked"),
    ("hermes-plugin", &[Warn, WarnAfter], ONLY_LOGGED),
    ("hermes-plugin", &[Redact, Edit, Withhold], "Hermes' own notices about background processes pass unseen"),
    ("strands", &[Warn, WarnAfter], ONLY_LOGGED),
    ("strands", &[Redact, Edit], TEXT_ONLY),
    ("mcp", &[Respond], "a response that does not fit the tool's output schema reaches the model as an error"),
    ("mcp", &[Warn, WarnAfter], ONLY_LOGGED),
    ("mcp", &[Redact, Edit], TEXT_ONLY),
    ("mcp", &[Approve], "a client without elicitation gets a block with a code for `policyc grant`"),
];

const AS_DENIAL: &str = "the text reaches the model as a hook's denial";
const ONLY_LOGGED: &str = "the warning reaches only the logs";
const TEXT_ONLY: &str = "images and other binary content pass unseen";
const BY_GRANT: &str = "nobody can be asked, so the call is blocked with a code for `policyc grant`";

/// What happens instead, if `host` cannot carry out this effect in full.
pub(crate) fn gap(host: &str, phase: Phase, effect: &Effect) -> Option<&'static str> {
    let ability = match (effect, phase) {
        (Effect::Allow, _) => return None,
        (Effect::Approve(_), _) => Approve,
        (Effect::Respond { .. }, _) => Respond,
        (Effect::Fail(_), _) => Fail,
        (Effect::Block(_), Phase::Before) => Ability::Block,
        (Effect::Block(_), Phase::After) => Withhold,
        (Effect::Warn(_), Phase::Before) => Warn,
        (Effect::Warn(_), Phase::After) => WarnAfter,
        (Effect::Set { .. } | Effect::Remove { .. }, _) => Edit,
        (Effect::Redact { .. }, _) => Redact,
    };
    gap_in(host, ability)
}

/// Why `succeeded` cannot be relied on in `host`, if it cannot.
pub(crate) fn succeeded_gap(host: &str) -> Option<&'static str> {
    gap_in(host, Succeeded)
}

fn gap_in(host: &str, ability: Ability) -> Option<&'static str> {
    GAPS.iter().find(|(name, abilities, _)| *name == host && abilities.contains(&ability)).map(|gap| gap.2)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROWS: &[(Ability, &str)] = &[
        (Ability::Block, "`block`"),
        (Approve, "`approve`"),
        (Respond, "`respond`"),
        (Fail, "`fail`"),
        (Warn, "`warn`"),
        (Redact, "after: `redact`"),
        (Edit, "after: `set`, `remove`"),
        (Withhold, "after: `block`"),
        (WarnAfter, "after: `warn`"),
        (Succeeded, "`succeeded`"),
    ];

    fn markdown() -> String {
        let mut notes = Vec::new();
        let mut table = format!("| | {} |\n|{}\n", NAMES.join(" | "), "---|".repeat(NAMES.len() + 1));
        for (ability, label) in ROWS {
            let cells = NAMES.iter().map(|host| match gap_in(host, *ability) {
                None => "yes".to_owned(),
                Some(gap) => {
                    if !notes.contains(&gap) {
                        notes.push(gap);
                    }
                    format!("note {}", 1 + notes.iter().position(|note| *note == gap).unwrap())
                }
            });
            table += &format!("| {label} | {} |\n", cells.collect::<Vec<_>>().join(" | "));
        }
        let notes = notes.iter().zip(1..).map(|(note, number)| {
            let (first, rest) = note.split_at(1);
            format!("{number}. {}{rest}.\n", first.to_uppercase())
        });
        format!("{table}\n{}", notes.collect::<String>())
    }

    #[test]
    fn the_docs_hold_this_table() {
        let docs = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/hosts.md")).unwrap();
        assert!(docs.contains(&markdown()), "docs/hosts.md should hold:\n\n{}", markdown());
    }
}
