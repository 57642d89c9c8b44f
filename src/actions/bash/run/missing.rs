//! Words that bash may leave out, so that another program runs: `$(which nosuch) reboot`.

use foldhash::HashSet;

use super::Interpreter;
use crate::actions::programs::{Arg, Invocation, last_segment};
use crate::model::symbolic::UNKNOWN_TEXT;
use crate::model::{SymbolicStr, SymbolicText};

/// The texts that substitutions are taken to print. They are known by their hashes, wherever
/// variables have carried them.
#[derive(Default)]
pub(super) struct Outputs(HashSet<u64>);

impl Outputs {
    pub fn note(&mut self, text: &SymbolicStr, printed_by: &[SymbolicText]) {
        let may_fail = printed_by.iter().any(|program| !program.is_one_of(&["echo", "printf"]));
        if may_fail && !text.is_empty() && text != UNKNOWN_TEXT {
            self.0.insert(text.fingerprint());
        }
    }

    pub fn may_be_missing(&self, text: &SymbolicStr) -> bool {
        !self.0.is_empty() && self.0.contains(&text.fingerprint())
    }
}

impl Interpreter<'_> {
    /// In some runs of the command, its words without a part of the program's or subcommand's name
    /// that may be missing.
    pub(super) fn without_missing_name(&mut self, args: &[Arg], invocation: &Invocation<'_>) -> Option<Vec<Arg>> {
        let is_subcommand = |arg: &Arg| {
            invocation
                .subcommand
                .as_ref()
                .is_some_and(|name| name.starts_with(&*arg.text) || name.ends_with(&*arg.text))
        };
        for (at, arg) in args.iter().enumerate().filter(|(at, arg)| *at == 0 || is_subcommand(arg)) {
            let Some(left) = self.what_may_be_left(arg) else { continue };
            let changes_name =
                if left.is_empty() { at + 1 < args.len() } else { last_segment(left) != last_segment(&arg.text) };
            // Scripts look their tools up as a matter of course: `CAT=$(which cat); $CAT /etc/passwd`.
            if !changes_name || (at == 0 && self.is_inner() && takes_words_as_data(invocation)) {
                continue;
            }
            let left = match self.choose(2) {
                Some(0) => continue,
                Some(_) => left,
                None => UNKNOWN_TEXT,
            };
            let mut args = args.to_vec();
            args.splice(at..=at, (!left.is_empty()).then(|| Arg::new(left)));
            return Some(args);
        }
        None
    }

    fn what_may_be_left<'a>(&mut self, arg: &'a Arg) -> Option<&'a SymbolicStr> {
        let is_null_glob = arg.text != UNKNOWN_TEXT && arg.text.has_wildcard() && self.is_set("shopt nullglob");
        if is_null_glob { Some(SymbolicStr::constant("")) } else { arg.without_output.as_deref() }
    }
}

/// Whether the words are plainly meant for this program, and are no command of their own.
pub(super) fn takes_words_as_data(invocation: &Invocation<'_>) -> bool {
    invocation.listed
        && invocation.commands.is_empty()
        && !invocation.words.iter().any(|word| word.text.starts_with('-'))
}
