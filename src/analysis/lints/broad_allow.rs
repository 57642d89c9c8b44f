//! An `allow` that lets far more through than it seems to.

use regex_syntax::hir::Look;

use super::{Lint, Linter};
use crate::analysis::example::Example;
use crate::analysis::logic::{RuleLogic, Subject, View};
use crate::analysis::strings::Pattern;
use crate::analysis::witness::commands;
use crate::call::{Call, Field, Root, Type};
use crate::diag::suggest::quoted;
use crate::diag::{Diagnostic, Severity};
use crate::ir::{Atom, Effect, Literal, Regex, Test};
use crate::shell::{is_interpreter, is_wrapper};

pub(super) const LINT: Lint = Lint {
    name: "broad-allow",
    severity: Severity::Warning,
    summary: "An `allow` takes an interpreter, a wrapper, or whatever an unanchored regex finds",
    why: "An interpreter runs code that no rule sees. A wrapper runs the other allowed commands as another user, \
          on another machine or with other variables. An unanchored regex also matches a value that only holds \
          its text somewhere. An allow-list is as strong as its broadest entry.",
    bad: "default block\nwhen program in [\"ls\", \"python3\"] then allow",
    good: "default block\nwhen program in [\"ls\", \"pytest\"] then allow",
    check: |linter| linter.each_rule(rule),
};

fn rule(linter: &mut Linter<'_>, rule: RuleLogic<'_>) -> Option<Diagnostic> {
    if rule.rule.effect != Effect::Allow {
        return None;
    }
    linter.atoms(rule.rule.when).into_iter().find_map(|(id, atom, is_for)| {
        let Atom::Test { field, test, negated } = atom else { return None };
        if is_for == *negated {
            return None;
        }
        let finding = programs(field, test).iter().find_map(|program| runner(linter, rule, program));
        let finding = finding.or_else(|| if let Test::Matches(regex) = test { unanchored(linter, rule, field, regex) } else { None });
        Some(finding?.at(linter.place_of(id, rule).unwrap_or(linter.notes(rule).when)))
    })
}

/// The programs that a test names.
fn programs(field: &Field, test: &Test) -> Vec<String> {
    let texts = match test {
        _ if !matches!(field.root, Root::Program | Root::Cmd) => Vec::new(),
        Test::OneOf(literals) => {
            literals.iter().filter_map(|it| if let Literal::String(text) = it { Some(text.clone()) } else { None }).collect()
        }
        Test::StartsWith(starts) => starts.clone(),
        Test::Like(globs) => globs.iter().flat_map(|glob| Pattern::Like(glob.clone()).samples()).collect(),
        Test::Matches(regex) => Pattern::Matches(regex.clone()).samples(),
        _ => Vec::new(),
    };
    texts.iter().filter_map(|text| text.split(' ').next()).map(str::to_owned).collect()
}

fn runner(linter: &mut Linter<'_>, rule: RuleLogic<'_>, program: &str) -> Option<Diagnostic> {
    let forms = |forms: &[&str]| forms.iter().map(|form| format!("{program} {form}")).collect::<Vec<_>>();
    let (kind, texts, help) = if is_interpreter(program) {
        ("an interpreter, which runs any code", forms(&["any-script", "-c any-code"]), "name the scripts too, with `operands only […]`")
    } else if is_wrapper(program) {
        let mut texts = forms(&["any-program", "5 any-program", "-c any-program"]);
        texts.retain(|text| commands(text).iter().any(|(command, _)| command.program == "any-program"));
        ("a wrapper, which changes how the commands inside it run", texts, "remove it, or narrow it with `flags only` and `operands only`")
    } else {
        return None;
    };
    let matches = |text: &String| linter.listing().matches(&Example::from(Call::terminal(text))).contains(&rule.index);
    let text = texts.into_iter().find(matches)?;
    let finding = LINT.finding(format!("this allows {}, {kind}", quoted(program)));
    Some(finding.help(help).note(format!("it matches {} in `{text}`", quoted(program))))
}

fn unanchored(linter: &mut Linter<'_>, rule: RuleLogic<'_>, field: &Field, regex: &Regex) -> Option<Diagnostic> {
    let syntax = Pattern::Matches(regex.clone()).syntax()?;
    let has_start = syntax.properties().look_set_prefix().contains(Look::Start);
    let has_end = syntax.properties().look_set_suffix().contains(Look::End);
    let own = format!("(?{}:{})", if regex.ignore_case { "i" } else { "" }, regex.pattern);
    let (is_anchored, stray, help) = match field.root {
        Root::Cmd => (has_start, format!("^any-program .*{own}"), "start it with `^`, or use `program` and `subcommand`"),
        Root::Url => (has_start, format!(r"^https://evil\.example/.*{own}"), "start it with `^`, or write `domain under …`"),
        Root::Domain if has_end && !has_start => (false, format!("^evil{own}"), "write `domain under …`"),
        Root::Domain => (has_end, format!(r"{own}.*\.evil\.example$"), "write `domain under …`"),
        Root::Program => (has_start, format!("^other-{own}"), "put it between `^` and `$`, or write `program in […]`"),
        _ => (has_start || has_end, format!("other.*{own}.*other"), "put it between `^` and `$`"),
    };
    if is_anchored {
        return None;
    }
    let is_target = field.root.info().ty == Type::Path && !matches!(field.root, Root::Cwd | Root::Project);
    let id = linter.prover.logic.field_id(0, if is_target { Root::Path.into() } else { field.clone() });
    let subject = Subject { field: id, view: View::Text };
    let elsewhere = (field.root == Root::Cmd).then(|| format!(" other .*{own}"));
    let example = [stray].into_iter().chain(elsewhere).find_map(|stray| {
        let stray = Pattern::regex(&stray);
        let is_stray = linter.prover.logic.surely(subject, stray.clone());
        let is_subdomain = linter.prover.logic.surely(subject, Pattern::StartsWith("evil.".into()));
        let goal = linter.prover.logic.all([rule.fires(), is_stray, !is_subdomain]);
        stray.is_understood().then(|| linter.example(goal, rule).found())?
    })?;
    let finding = LINT.finding(format!("this allows whatever has a match for the regex somewhere in `{field}`"));
    Some(finding.help(help).note(format!("it matches: {}", example.call_text())))
}
