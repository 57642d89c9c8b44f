use super::profile::abilities::Support;
use super::*;

type Row = (fn(&Abilities) -> Support, &'static str);

const ROWS: &[Row] = &[
    (|host| host.block, "`block`"),
    (|host| host.approve, "`approve`"),
    (|host| host.respond, "`respond`"),
    (|host| host.fail, "`fail`"),
    (|host| host.warn, "`warn`"),
    (|host| host.redact, "after: `redact`"),
    (|host| host.edit, "after: `set`, `remove`"),
    (|host| host.withhold, "after: `block`"),
    (|host| host.warn_after, "after: `warn`"),
    (|host| host.succeeded, "`succeeded`"),
];

fn markdown() -> String {
    let mut notes = Vec::new();
    let names: Vec<_> = abilities().map(|host| host.name).collect();
    let mut table = format!("| | {} |\n|{}\n", names.join(" | "), "---|".repeat(names.len() + 1));
    for (support, label) in ROWS {
        let cells = abilities().map(|host| match support(host).gap() {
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

#[test]
fn each_host_states_its_abilities_under_its_own_name() {
    for host in ALL {
        assert_eq!(host.abilities.first().map(|abilities| abilities.name), Some(host.name));
        assert_eq!(ALL.iter().filter(|other| other.name == host.name).count(), 1, "{}", host.name);
    }
}

/// Proofs conclude the host from such a tool's name.
#[test]
fn a_tool_with_equivalents_belongs_to_one_host() {
    let mut seen = std::collections::BTreeSet::new();
    for host in ALL {
        for family in host.equivalents.iter().flat_map(|finder| finder.families) {
            assert_eq!(family.host, host.name);
            family.tools.iter().for_each(|tool| assert!(seen.insert(tool), "`{tool}` is in two families"));
        }
    }
}
