//! Waivers that lie apart from their rules.

use crate::FILE;
use crate::support::Sandbox;

#[test]
fn a_file_of_waivers_is_judged_through_the_policy_that_uses_it() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, "use std.git\nuse \"waivers.policy\"");
    sandbox.write("waivers.policy", "waive git.force-push \"we rebase\"");
    for args in [&["lint", "--deny-warnings", "."][..], &["test", "."]] {
        let run = sandbox.run(args, "");
        assert_eq!(run.code, 0, "{run:?}");
    }
    sandbox.write("waivers.policy", "waive git.no-such-rule \"we rebase\"");
    let run = sandbox.run(&["lint", "."], "");
    assert!(run.code == 1 && run.stdout.contains("1 error"), "{run:?}");
}

#[test]
fn a_projects_waiver_of_another_layers_rule_is_flagged_with_or_without_the_pack() {
    for (start, code) in [("", "unknown-rule"), ("use std.default", "foreign-waiver")] {
        let sandbox = Sandbox::new();
        sandbox.write(".policyc/main.policy", format!("{start}\nwaive git.force-push \"we rebase\""));
        let run = sandbox.run(&["lint", "--deny-warnings"], "");
        assert!(run.code == 1 && run.stdout.contains(code) && run.stdout.contains("the machine's policy"), "{run:?}");
    }
}
