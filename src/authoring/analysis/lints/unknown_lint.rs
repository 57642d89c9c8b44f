//! A `# lint:` comment that silences nothing.

use super::{ALL, Cost, Lint, Linter, find};
use crate::compiler::diag::{Help, Locator, Severity};
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "unknown-lint",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "A `# lint:` comment names no lint that can be silenced",
    why: "Such a comment looks like a decision that somebody took, and does nothing.",
    bad: "# lint: allow broad-alow\nwhen program == \"python3\" then allow",
    good: "# lint: allow broad-allow -- our scripts are reviewed\nwhen program == \"python3\" then allow",
    check,
};

fn check(linter: &mut Linter<'_>) {
    let names: Vec<_> = ALL.iter().map(|lint| lint.name).collect();
    let locator = Locator::new(linter.sources);
    for mention in linter.silences.mentions.clone() {
        let name = quoted(mention.name);
        let finding = match find(mention.name) {
            _ if !linter.is_own(mention.comment) => continue,
            Some(lint) if lint.severity < Severity::Error => continue,
            Some(_) => LINT.finding(format!("{name} is an error, and cannot be silenced")).help("remove the comment"),
            None if mention.name.is_empty() => {
                LINT.finding("this comment names no lint").help("write `# lint: allow NAME`")
            }
            None => LINT
                .finding(format!("there is no lint called {name}"))
                .help(Help::choose_from(locator.word_in(mention.comment, mention.name), mention.name, &names))
                .note("a reason goes after ` -- `"),
        };
        linter.report(finding.at(mention.comment));
    }
}
