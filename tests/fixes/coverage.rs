//! `test --coverage` offers no case that would make a dead rule look tested.

use crate::FILE;
use crate::support::Sandbox;

fn report(policy: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, policy);
    sandbox.run(&["test", "--coverage"], "").stdout
}

#[test]
fn a_dead_rule_gets_its_cause_and_no_case() {
    for (condition, cause) in [
        (r#"program == "make" and subcommand == "deploy""#, "`make deploy` has no subcommand"),
        (r#"program == "aws" and subcommand == "iam""#, "only a bare `aws iam`"),
        (r#"program == "kubectl" and subcommand == "aply""#, "did you mean `apply`?"),
        (r#"program == "terraform" and flag["--var-file"] contains "prod""#, "`-var-file`"),
        ("in_a_let", "no call was found for 1 of these"),
    ] {
        let policy = format!("let in_a_let = program == \"make\" and subcommand == \"a\" when {condition} then block");
        let report = report(&policy);
        assert!(report.contains(cause) && !report.contains("=>"), "{report}");
    }
}

#[test]
fn a_rule_on_the_whole_text_still_gets_a_case() {
    assert!(report(r"rule a: when cmd matches /^ls \| wc$/ then block").contains("=> block by a"));
}

#[test]
fn no_line_is_repeated_at_length() {
    let report = report(&format!(
        "when count(tool == \"a\") >= 20 then block\n{}",
        "when tool == \"b\" and tool == \"c\" then block\n".repeat(19)
    ));
    let lines: Vec<_> = report.lines().collect();
    assert!(lines.iter().all(|line| line.is_empty() || lines.iter().filter(|it| *it == line).count() == 1), "{report}");
    assert!(report.contains("a {} => allow  # 19 times"), "{report}");
}
