//! The interpreter as the process in which a reader's code runs.

use std::mem::replace;
use std::rc::Rc;

use super::code::UNKNOWN_CODE;
use super::flows::Ends;
use super::{Failed, Interpreter};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::Value;
use crate::actions::bash::stream::{Certainty, Stream};
use crate::actions::bash::syntax::is_name;
use crate::actions::process::{Child, Data, Process, Script};
use crate::actions::programs::Arg;
use crate::model::symbolic::UNKNOWN_TEXT;
use crate::model::{Access, Action, Listing, Path, SharedText, SymbolicStr, SymbolicText, Target};

impl Interpreter<'_> {
    fn child(&mut self, child: &Child, mut run: impl FnMut(&mut Self) -> Failed) -> Result<Data, Limit> {
        let substituted = replace(&mut self.substituted, child.fed_by.clone());
        let (position, ends) = (self.inner.position.clone(), self.flows.ends.clone());
        self.connect_child(child);
        let ((), printed) = self.capturing(|interpreter| {
            interpreter.subshell(|interpreter| {
                interpreter.stdin = child.input.clone().map(|input| Rc::new(stream(input)));
                child.folder.iter().try_for_each(|folder| interpreter.change_folder(folder))?;
                for (name, value) in child.variables.iter().filter(|(name, _)| is_name(name)) {
                    interpreter.store(name, value.as_ref().map_or(Value::Unset, Value::text), true)?;
                }
                interpreter.enter_new_shell();
                interpreter.nested(|interpreter| interpreter.each_possibility(&mut run))
            })
        })?;
        self.inner.position = position;
        self.substituted = substituted;
        self.flows.ends = ends;
        Ok(data(printed))
    }

    fn connect_child(&mut self, child: &Child) {
        let input = self.flows.node();
        for path in &child.given_files {
            let path = self.path(path);
            let held = self.flows.held(path.as_ref());
            self.flows.copy(Some(held), input);
        }
        self.flows.copy(self.flows.ends.stdin.filter(|_| child.input.is_some()), input);
        // Values are not followed into `print`, so all that the code learns may be in its output.
        self.flows.ends = Ends { stdin: Some(input), stdout: self.flows.ends.stdout, ..Ends::default() };
    }

    fn note_unknown_code(&mut self, text: &SymbolicStr, sources: &[SymbolicText]) -> Result<(), Limit> {
        let mark = self.actions.len();
        self.note_foreign_code(text, sources)?;
        if self.actions.len() == mark { self.note_unseen(UNKNOWN_CODE) } else { Ok(()) }
    }

    fn touch(&mut self, access: Access, path: Option<Path>) -> Result<(), Limit> {
        if path.as_ref().is_some_and(Path::is_stream) {
            return Ok(());
        }
        let (step, frame) = (self.next_step(), self.frame()?);
        let held = (access == Access::Read).then(|| self.flows.held(path.as_ref()));
        let target = Target::Path(access, path);
        if let Some(held) = held {
            self.flows.open(step, &target, held);
            self.flows.copy(Some(held), self.flows.ends.stdout);
        }
        self.emit(Action { step, frame, target, ..Action::default() })
    }
}

impl Process for Interpreter<'_> {
    fn locate(&mut self, script: Option<&Rc<Path>>, line: usize, written: &SymbolicStr) {
        self.set_origin(script.cloned(), line, written);
    }

    fn enter_uncalled(&mut self) {
        self.inner.position.is_uncalled = true;
    }

    fn run(&mut self, words: &[Arg], child: &Child) -> Result<Data, Limit> {
        self.child(child, |interpreter| interpreter.program(words, false))
    }

    fn shell(&mut self, text: &SymbolicStr, child: &Child) -> Result<Data, Limit> {
        let script = self.origin().and_then(|origin| origin.script.clone());
        self.child(child, |interpreter| {
            let (name, arguments) = child.arguments.split_first().map_or((None, &[][..]), |(a, b)| (Some(a), b));
            interpreter.store("0", name.map_or_else(|| Value::text("sh"), Value::text), false)?;
            interpreter.set_arguments(arguments.to_vec())?;
            interpreter.restart_getopts()?;
            if text.has_unknown() {
                interpreter.note_unknown_code(text, &child.fed_by)?;
            }
            if text.trim_start().trim_end() == UNKNOWN_TEXT {
                interpreter.print(Stream::unknown())?;
                return interpreter.may_fail();
            }
            interpreter.also_on_windows(text)?;
            interpreter.inner.position.script = script.clone();
            interpreter.inner.position.keeps_line = true;
            if child.quotes_statements { interpreter.located_code(text) } else { interpreter.code(text) }
        })
    }

    fn read(&mut self, path: &SymbolicStr) -> Result<Data, Limit> {
        let path = self.path(path);
        let text = self.file_text(path.as_ref().map_or(UNKNOWN_TEXT, Path::text))?;
        self.touch(Access::Read, path)?;
        Ok(data(text))
    }

    fn write(&mut self, path: &SymbolicStr) -> Result<(), Limit> {
        let (path, first) = (self.path(path), self.actions.len());
        self.touch(Access::Write, path.clone())?;
        self.note_opened(path.as_ref(), first);
        Ok(())
    }

    fn fill(&mut self, path: &SymbolicStr, data: Data, append: bool) -> Result<(), Limit> {
        self.budget.spend(data.text.len())?;
        let path = self.path(path);
        self.note_text_given(path.as_ref(), &data.text)?;
        path.map_or(Ok(()), |path| self.write_file(path.text(), stream(data), append))
    }

    fn unseen(&mut self, reason: &'static str) -> Result<(), Limit> {
        self.note_unseen(reason)
    }

    fn runs_unknown(&mut self, sources: &[SymbolicText]) -> Result<(), Limit> {
        self.note_unknown_code(UNKNOWN_TEXT, sources)
    }

    fn repeats(&mut self, first: usize) {
        self.looped(first, None);
    }

    fn mark(&self) -> usize {
        self.actions.len()
    }

    fn exists(&mut self, path: &SymbolicStr) -> Result<bool, Limit> {
        self.has_file(path)
    }

    fn names(&mut self, listing: Listing<'_>) -> Result<Vec<String>, Limit> {
        self.list_folder(listing)
    }

    fn load(&mut self, path: &SymbolicStr) -> Result<Vec<Script>, Limit> {
        self.load_file(path)
    }

    fn input(&mut self) -> Data {
        data(self.stdin.as_deref().cloned().unwrap_or_else(Stream::unknown))
    }

    fn fed_by(&self) -> Vec<SymbolicText> {
        self.sources()
    }

    fn variable(&mut self, name: &SymbolicStr) -> Result<Option<SymbolicText>, Limit> {
        if self.value(name)? == Value::Unset { Ok(None) } else { self.value_text(name).map(Some) }
    }

    fn exports(&mut self) -> Result<Vec<(SymbolicText, SymbolicText)>, Limit> {
        self.exported()
    }

    fn keep_private(&mut self, name: &SymbolicStr, value: &SymbolicStr) {
        self.add_file_value(name, value, true);
    }

    fn folder(&mut self) -> Option<SharedText> {
        Interpreter::folder(self)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Limit> {
        self.budget.spend(bytes)
    }

    fn in_doubt(&mut self) -> &mut bool {
        &mut self.place.doubts.in_branch
    }

    fn recursion(&mut self) -> &mut usize {
        &mut self.inner.recursion
    }
}

fn stream(data: Data) -> Stream {
    Stream { sources: data.sources, ..Stream::exact(data.text) }
}

pub(super) fn data(stream: Stream) -> Data {
    let is_whole = matches!(stream.certainty, Certainty::Exact | Certainty::Listing);
    Data { text: if is_whole { stream.text } else { UNKNOWN_TEXT.to_owned() }, sources: stream.sources }
}
