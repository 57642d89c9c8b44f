//! Where a `block` rule only asks: nobody can approve a block, and what is known of inner code may be too little.

use super::Truth;
use crate::compiler::ir::{Effect, Rule};
use crate::model::{Action, Command, Target};

/// `matched` is how the rule met the action.
pub(super) fn only_asks(rule: &Rule, matched: Truth, action: &Action) -> bool {
    let Effect::Block(_) = rule.effect else { return false };
    action.is_only_unseen() && !rule.reads_unseen
        || action.origin.as_ref().is_some_and(|origin| origin.is_uncalled)
        || rule.is_final && !matched.must() && action.script().is_some() && has_unknown_value(action)
}

fn has_unknown_value(action: &Action) -> bool {
    match &action.target {
        Target::Path(_, None) => true,
        Target::Path(_, Some(path)) if path.text().has_unknown() => true,
        Target::Url(url) if url.text.has_unknown() => true,
        // In `rm -rf ~/* $more`, the doubt about the first path is its own.
        Target::Path(_, Some(path)) if path.text().has_wildcard() => false,
        _ => action.command.as_deref().is_some_and(has_unknown_word),
    }
}

fn has_unknown_word(command: &Command) -> bool {
    let flags = command.flags.iter().flat_map(|flag| [&flag.name].into_iter().chain(&flag.value));
    let mut words = [&command.program].into_iter().chain(&command.subcommand).chain(&command.operands).chain(flags);
    words.any(|word| word.has_unknown())
}
