//! A simple command: its words, its assignments, and what its name stands for.

use std::mem::{replace, swap, take};

use super::functions::function_key;
use super::{Failed, Interpreter};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::Value;
use crate::actions::bash::syntax::{Assigned, Assignment, Part, Redirect, RedirectKind, Word, split_name};
use crate::actions::programs::Arg;
use crate::model::symbolic::{CLASS, UNKNOWN_TEXT};

impl Interpreter<'_> {
    pub(super) fn simple(&mut self, assignments: &[Assignment], words: &[Word], redirects: &[Redirect]) -> Failed {
        let outer = take(&mut self.substituted);
        let failed = self.apart_from_words(|interpreter| interpreter.expand_and_run(assignments, words, redirects));
        self.substituted = outer;
        failed
    }

    fn expand_and_run(&mut self, assignments: &[Assignment], words: &[Word], redirects: &[Redirect]) -> Failed {
        let args = if self.is_inner() { self.inner_words(words, redirects)? } else { self.expand().words(words)? };
        if self.aborts {
            self.exit_shell()?;
            return self.cannot_fail();
        }
        // The parser takes the `{a[i]}` of `{a[i]}>file` for a word.
        for arg in args.iter().filter(|_| !redirects.is_empty()) {
            if let Some((array, subscript)) =
                arg.text.strip_prefix('{').filter(|name| name.ends_with("]}")).map(split_name)
                && !array.is_empty()
                && subscript.starts_with(['[', CLASS])
            {
                self.assign(array, Value::unknown())?;
                self.evaluates_unknown()?;
            }
        }
        let mut failed = if args.is_empty() {
            self.bare_assignments(assignments, redirects)?
        } else {
            self.redirected(redirects, |interpreter| {
                interpreter.with_assignments(assignments, |interpreter| {
                    let outer = replace(&mut interpreter.flows.ends.arguments, interpreter.flows.ends.words.node);
                    let failed = interpreter.named_command(words, &args);
                    interpreter.flows.ends.arguments = outer;
                    failed
                })
            })?
        };
        // The operands of `local` and its like.
        for part in words.iter().flatten() {
            if let Part::Assignment(assignment) = part
                && let (Assigned::Scalar(word), true) = (&assignment.value, self.is_inner())
            {
                // It holds whether or not the builtin fails.
                for _ in 0..2 {
                    self.learn_from_assignment(&assignment.name, word)?;
                    swap(&mut self.state, &mut failed);
                }
            }
        }
        if matches!(args.as_slice(), [only] if only.text == "exec") {
            self.keep_redirects(redirects);
        }
        Ok(failed)
    }

    /// A name that was downloaded is code, where a downloaded argument is only a value.
    fn inner_words(&mut self, words: &[Word], redirects: &[Redirect]) -> Result<Vec<Arg>, Limit> {
        let (name, rest) = words.split_at(words.len().min(1));
        let args = self.expand().words(name)?;
        if let Some(name) = args.first().filter(|name| name.text == UNKNOWN_TEXT) {
            self.note_foreign_code(&name.text, &self.substituted.clone())?;
        }
        // A message for the user often has many variables in it.
        let only_prints = matches!(args.as_slice(), [name] if name.text == "echo" && !self.is_set("echo()"));
        let is_to_stderr = |it: &Redirect| {
            it.kind == RedirectKind::CopyOutput && matches!(it.word.as_slice(), [Part::Bare(to)] if *to == "2")
        };
        self.choices.are_idle = only_prints && self.output.is_none() && redirects.iter().all(is_to_stderr);
        let rest = self.expand().words(rest);
        self.choices.are_idle = false;
        let mut all = rest?;
        all.splice(..0, args);
        Ok(all)
    }

    fn bare_assignments(&mut self, assignments: &[Assignment], redirects: &[Redirect]) -> Failed {
        let first_step = self.step;
        for assignment in assignments {
            self.apart_from_words(|interpreter| {
                let value = interpreter.assigned(assignment)?;
                interpreter.assign(&assignment.name, value)
            })?;
            if let (Assigned::Scalar(word), true) = (&assignment.value, self.is_inner()) {
                self.learn_from_assignment(&assignment.name, word)?;
            }
        }
        if self.aborts {
            self.exit_shell()?;
        }
        self.redirected(redirects, |interpreter| interpreter.may_fail())?;
        if self.is_inner() && (self.has_substituted || !redirects.is_empty()) {
            return self.may_fail();
        }
        if self.step == first_step { self.cannot_fail() } else { self.may_fail() }
    }

    /// Assignments before a command hold for that command alone.
    fn with_assignments(&mut self, assignments: &[Assignment], run: impl FnOnce(&mut Self) -> Failed) -> Failed {
        let mut saved = Vec::new();
        for assignment in assignments {
            self.apart_from_words(|interpreter| {
                let value = interpreter.assigned(assignment)?;
                saved.push((&assignment.name, interpreter.state.get(&assignment.name).cloned()));
                interpreter.assign(&assignment.name, value)
            })?;
            self.export(&assignment.name)?;
        }
        let mut failed = run(self)?;
        for (name, variable) in saved.into_iter().rev() {
            failed.put(name, variable.clone());
            self.put(name, variable)?;
        }
        Ok(failed)
    }

    fn named_command(&mut self, words: &[Word], args: &[Arg]) -> Failed {
        let Some((name, rest)) = args.split_first() else { return self.cannot_fail() };
        if self.functions.any_defined() {
            if matches!(words.first().map(Word::as_slice), Some([Part::Bare(_)])) {
                self.alias(&name.text, rest)?;
            }
            if let Value::Function(function) = self.pick(&function_key(&name.text))? {
                return self.call_any(&function, args, rest);
            }
            if name.text.has_wildcard() && self.is_inner() {
                self.call_by_unknown_name(args)?;
            }
        }
        let failed = self.program(args, true)?;
        if self.is_inner() && name.text == "exec" && rest.first().is_some_and(names_program) {
            self.state.ended = true;
            return self.cannot_fail();
        }
        Ok(failed)
    }
}

/// Whether the word is sure to be there, and is no flag.
fn names_program(word: &Arg) -> bool {
    !word.text.starts_with('-') && !word.may_shift_words()
}
