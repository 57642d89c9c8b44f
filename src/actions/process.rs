//! The process in which inner code runs, as a reader sees it.
//!
//! A reader folds the values of its language, and then says here what the code does in the shell's terms: for
//! `shutil.rmtree(p)` it locates the call and runs `rm -r -- P`. The shell's interpreter does the rest, so the program
//! table, pipes, written files and nested scripts work alike for every language.

use std::rc::Rc;

use super::limit::Limit;
use super::programs::Arg;
use crate::model::{Listing, Path, SharedText, SymbolicStr, SymbolicText};

/// So much of a statement is kept for messages.
pub(super) const MAX_WRITTEN_BYTES: usize = 200;

/// Code to follow. It may have unknown parts, which the shell has put there.
#[derive(Debug, Clone)]
pub(super) struct Script {
    /// `None` if it is in no file.
    pub path: Option<Rc<Path>>,
    pub text: SharedText,
}

/// What a program prints or takes in, or a file holds.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Data {
    pub text: SymbolicText,
    /// The programs whose output is in it.
    pub sources: Vec<SymbolicText>,
}

/// How a child process differs from its parent.
#[derive(Debug, Clone, Default)]
pub(super) struct Child {
    /// From the parent's folder.
    pub folder: Option<SymbolicText>,
    /// `None` unsets one.
    pub variables: Vec<(SymbolicText, Option<SymbolicText>)>,
    pub input: Option<Data>,
    /// The programs whose output is in its words.
    pub fed_by: Vec<SymbolicText>,
    /// The files, read earlier, whose text is in its words or its input.
    pub given_files: Vec<SymbolicText>,
    /// For shell text: `$0`, `$1` and so on.
    pub arguments: Vec<SymbolicText>,
    /// For shell text: a message quotes the one statement, and not all that was located.
    pub quotes_statements: bool,
}

/// A passed [`Limit`] ends the look at the code, which is then unseen. Relative paths start at [`Process::folder`].
pub(super) trait Process {
    /// All that follows comes from this place. Lines count from 1.
    fn locate(&mut self, script: Option<&Rc<Path>>, line: usize, written: &SymbolicStr);
    /// All that follows is in functions that nothing has called.
    fn enter_uncalled(&mut self);
    /// Starts a program with these words, which are never split again. Returns what it prints.
    fn run(&mut self, words: &[Arg], child: &Child) -> Result<Data, Limit>;
    /// Has a new shell run the text. Returns what it prints.
    fn shell(&mut self, text: &SymbolicStr, child: &Child) -> Result<Data, Limit>;
    /// A read with no program, like a redirect. Only what this call has written is known.
    fn read(&mut self, path: &SymbolicStr) -> Result<Data, Limit>;
    /// A write with no program, like a redirect.
    fn write(&mut self, path: &SymbolicStr) -> Result<(), Limit>;
    /// Notes what a written file holds, in case it is run later. This is no action.
    fn fill(&mut self, path: &SymbolicStr, data: Data, append: bool) -> Result<(), Limit>;
    /// Notes code that cannot be followed. The reason is a clause: "the file does not parse".
    fn unseen(&mut self, reason: &'static str) -> Result<(), Limit>;
    /// Notes that text which is not known is run as code. That is opaque if it was downloaded or decoded, else unseen.
    fn runs_unknown(&mut self, sources: &[SymbolicText]) -> Result<(), Limit>;
    /// Notes that some actions may happen any number of times: those since [`Self::mark`] gave `first`.
    fn repeats(&mut self, first: usize);
    fn mark(&self) -> usize;
    /// Whether all that follows depends on a test whose outcome is not known.
    fn in_doubt(&mut self) -> &mut bool;

    /// Whether a file is there, on the disk or from this call. No for a path that is not known.
    fn exists(&mut self, path: &SymbolicStr) -> Result<bool, Limit>;
    /// The names in an absolute folder that fit a pattern with `*`, in order. If it cannot be listed, it notes that.
    fn names(&mut self, listing: Listing<'_>) -> Result<Vec<String>, Limit>;
    /// Each text that a file of code may have; `-` is the process's input. Where none can be read, it notes that itself.
    fn load(&mut self, path: &SymbolicStr) -> Result<Vec<Script>, Limit>;
    /// What is fed to the process.
    fn input(&mut self) -> Data;
    /// The programs whose output is in the process's words or input.
    fn fed_by(&self) -> Vec<SymbolicText>;
    /// The variable from the environment: `None` if it is unset, and unknown text if the call does not say.
    fn variable(&mut self, name: &SymbolicStr) -> Result<Option<SymbolicText>, Limit>;
    /// The variables that the call itself has put into the environment.
    fn exports(&mut self) -> Result<Vec<(SymbolicText, SymbolicText)>, Limit>;
    /// Notes a value from a file of settings, such as `.env`, so that no message shows it.
    fn keep_private(&mut self, name: &SymbolicStr, value: &SymbolicStr);
    /// Where the process starts, after any flag with the role `chdir`. `None` if that is unknown.
    fn folder(&mut self) -> Option<SharedText>;

    /// Charges for work, in bytes made or their like.
    fn spend(&mut self, bytes: usize) -> Result<(), Limit>;
    /// How deep all readers that are under way have recursed. They share one stack, and so this count.
    fn recursion(&mut self) -> &mut usize;
}
