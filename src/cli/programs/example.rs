//! A command, and a condition that matches it. The condition is made from what the fields hold for the command.

use crate::actions::programs::catalog::{self, Flag, Form, Next, Role, Takes};
use crate::model::Command;
use crate::text::quote::example_word;
use crate::text::quote::json_string;

/// Stands for any word. It is in lower case, since some programs make it so.
const ANY: &str = "name";
const FOLDER: &str = "/srv";
/// No subcommand has more words.
const MAX_WORDS: usize = 6;
/// An example takes one of these if it can, as those that rules are most often about.
const TELLING_SUBCOMMANDS: [&str; 7] = ["push", "delete", "destroy", "install", "rm", "deploy", "apply"];
const TELLING_FLAGS: [&str; 3] = ["--force", "--recursive", "--namespace"];

pub(super) struct Example {
    pub command: String,
    /// The parts of the condition.
    pub parts: Vec<String>,
}

impl Example {
    /// If the words that were asked about go beyond the subcommand, they are the command.
    pub fn of(name_given: &str, form: &Form, asked: &[&str]) -> Self {
        let name = &name_given.replace('*', ANY);
        let is_given = asked.len() > form.subcommand.split_whitespace().count();
        let is_free = !is_given && form.subcommand.is_empty();
        let form = if is_free { telling_form(form) } else { form };
        let mut words: Vec<_> = if is_given { asked.to_vec() } else { form.subcommand.split_whitespace().collect() };
        let read = |words: &[&str]| catalog::read(name, words);
        let given = subcommand(&read(&words));
        // Where more words would lengthen the subcommand, the example has them.
        while words.len() < MAX_WORDS && subcommand(&read(&[&words[..], &[ANY]].concat())) != subcommand(&read(&words))
        {
            words.push(if !words.is_empty() && matches!(form.next, Next::UpToVerb(_)) { "delete" } else { ANY });
        }
        let mut parts = vec![match name_given.contains('*') {
            true => format!("program like {}", json_string(name_given)),
            false => format!("program == {}", json_string(name)),
        }];
        match (given, subcommand(&read(&words))) {
            (Some(given), Some(whole)) if given != whole && !is_free => {
                parts.push(format!("subcommand starts_with {}", json_string(&format!("{given} "))));
            }
            (_, whole) => parts.extend(whole.map(|whole| format!("subcommand == {}", json_string(&whole)))),
        }
        let mut target = None;
        if !is_given {
            if let Some(flag) = telling_flag(form) {
                words.push(flag.name());
                words.extend((flag.takes == Takes::One).then_some(ANY));
            }
            target = target_field(form).filter(|_| catalog::program(name).is_some_and(|it| !it.has_handler));
            words.extend(target.map(|_| FOLDER));
            let takes_words = form.operands.first().is_some_and(|it| matches!(it.role, Role::Text | Role::Guess));
            words.extend((words.is_empty() && takes_words).then_some(ANY));
        }
        let command = read(&words);
        parts.extend(flags(&command));
        parts.extend(match target {
            Some(field) => Some(format!("{field} under {}", json_string(FOLDER))),
            None => last_operand(&command).map(|operand| format!("operands has {}", json_string(&operand))),
        });
        // The shell takes a bare `time` for its own keyword.
        let typed = if name == "time" { "/usr/bin/time" } else { name };
        let words: Vec<_> = std::iter::once(typed).chain(words).map(example_word).collect();
        Self { command: words.join(" "), parts }
    }
}

fn subcommand(command: &Command) -> Option<String> {
    command.subcommand.as_ref().map(|it| it.shown().into_owned())
}

fn flags(command: &Command) -> impl Iterator<Item = String> {
    let is_last = |&(at, flag): &(usize, &crate::model::Flag)| {
        command.flags.iter().skip(at + 1).all(|later| later.names().all(|name| name != &*flag.name))
    };
    command.flags.iter().enumerate().filter(is_last).map(|(_, flag)| {
        let name = json_string(&flag.name.shown());
        // The word after a flag that is not listed may be no value of it.
        match flag.value.as_ref().filter(|value| !command.operands.contains(value)) {
            Some(value) => format!("flag[{name}] == {}", json_string(&value.shown())),
            None => format!("flags has {name}"),
        }
    })
}

/// Unless it is only the subcommand once more.
fn last_operand(command: &Command) -> Option<String> {
    let operands = command.first_reading.as_ref().map_or(&command.operands, |first| &first.operands);
    let last =
        operands.last().filter(|&last| command.operands.contains(last) && command.subcommand.as_ref() != Some(last));
    last.map(|last| last.shown().into_owned())
}

fn telling_form(root: &Form) -> &Form {
    let whole: Vec<_> = root.family().into_iter().skip(1).filter(|it| it.next == Next::Nothing).collect();
    let telling = TELLING_SUBCOMMANDS
        .iter()
        .find_map(|word| whole.iter().filter(|it| it.words.first() == Some(word)).min_by_key(|it| it.subcommand.len()));
    telling.or(whole.first().filter(|_| root.next == Next::Words(1))).copied().unwrap_or(root)
}

fn telling_flag(form: &Form) -> Option<&Flag> {
    let is_plain = |flag: &&Flag| flag.takes != Takes::Two && flag.value.role == Role::Text && flag.operands.is_none();
    TELLING_FLAGS.iter().find_map(|name| form.flag(name).filter(is_plain))
}

/// The field that holds each of its operands, if they are all paths of one kind.
fn target_field(form: &Form) -> Option<&'static str> {
    match form.operands.as_slice() {
        [only] if matches!(only.role, Role::Read | Role::Write | Role::Alter | Role::Edit | Role::Delete) => {
            super::wording::meaning(only.role).fields.last().copied()
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::Origin;
    use crate::compiler::ir::Verdict;
    use crate::model::Call;
    use crate::runtime::engine::Engine;
    use crate::runtime::layers::Request;

    impl Example {
        /// The command is only decided.
        pub fn is_true(&self) -> bool {
            let text = format!("when {} then block", self.parts.join(" and "));
            let policy = Request::new(&Origin::Text { name: "p.policy".into(), text }).compile().policy;
            let decision = policy.map(|it| Engine::for_tests(&it).preview(&Call::terminal(&self.command)));
            decision.is_some_and(|it| it.verdict == Verdict::Block && it.rule.is_some() && it.unsure.is_none())
        }
    }

    #[test]
    fn each_example_matches_its_command() {
        let mut faults = Vec::new();
        for name in catalog::names() {
            let program = catalog::program(name).unwrap();
            let forms = program.root.family().into_iter().take(if program.names[0] == name { usize::MAX } else { 1 });
            let examples = forms.map(|form| Example::of(name, form, &[]));
            faults.extend(examples.filter(|it| !it.is_true()).map(|it| (it.command, it.parts)));
        }
        assert!(faults.is_empty(), "{faults:#?}");
    }
}
