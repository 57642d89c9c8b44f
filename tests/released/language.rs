//! Policies, snapshots and the names in the packs.

use policyc::Policy;

use crate::support::Sandbox;
use crate::{copy, fixture, read};

#[test]
fn policies_pass_their_tests_and_snapshots() {
    let sandbox = Sandbox::new();
    copy(&fixture("policies"), sandbox.path());
    let run = sandbox.run(&["test", "conditions.policy", "statements.policy"], "");
    assert!(run.code == 0 && run.stdout.contains("4 passed"), "{}", run.stdout);
}

/// The names of one kind in a pack and in the packs that it uses.
fn names<'a>(listing: &'a str, pack: &str, kind: &str) -> Vec<&'a str> {
    let own = |kind: &str| {
        let start = format!("{pack} {kind} ");
        listing.lines().filter_map(move |line| line.strip_prefix(&start))
    };
    own(kind).chain(own("use").flat_map(|used| names(listing, used, kind))).collect()
}

#[test]
fn each_pack_keeps_its_names() {
    let listing = read("packs/names.txt");
    let packs: Vec<_> = listing.lines().filter_map(|line| Some(line.split_once(" pack ")?.1)).collect();
    assert_eq!(packs.len(), 14);
    for pack in packs {
        let compile = |text: &str| Policy::parse("main.policy", &format!("use {pack}\n{text}"));
        let waiver = |rule: &&str| format!("waive {rule} \"a reason\"\n");
        let mut text: String = names(&listing, pack, "rule").iter().map(waiver).collect();
        let lets = listing.lines().filter_map(|line| line.strip_prefix(pack)?.strip_prefix(" let "));
        text.extend(lets.map(|name| format!("let my-{name} = {name}\n")));
        compile(&text).unwrap();

        let finals = names(&listing, pack, "final");
        let refusals = compile(&finals.iter().map(waiver).collect::<String>()).err();
        let refusals = refusals.map(|it| format!("{it:?}")).unwrap_or_default();
        assert_eq!(refusals.matches("final-rule").count(), finals.len(), "{pack}: {refusals}");
    }
}
