//! Code inside commands: `-c`, `eval`, scripts, and text fed to a shell or an interpreter.

use std::mem::replace;

use super::program::USUAL_FOLDERS;
use super::redirects::is_stdin;
use super::{Failed, Interpreter};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::Value;
use crate::actions::bash::stream::{Certainty, Stream, add_sources, has_foreign_source};
use crate::actions::bash::syntax;
use crate::actions::programs::{self, Invocation, Property, Role, last_segment};
use crate::actions::windows::Shell;
use crate::model::symbolic::{UNKNOWN, UNKNOWN_TEXT, symbolic};
use crate::model::{SymbolicStr, SymbolicText};

pub(super) const UNKNOWN_CODE: &str = "the code that it runs is unknown";
/// The one reason for which inner code is opaque, and not just unseen.
pub(super) const FOREIGN_CODE: &str = "it runs text that was downloaded or decoded";
pub(super) const HELPER_VARIABLES: [&str; 10] = [
    "EDITOR",
    "VISUAL",
    "PAGER",
    "MANPAGER",
    "RSYNC_RSH",
    "GIT_EDITOR",
    "GIT_SEQUENCE_EDITOR",
    "GIT_PAGER",
    "GIT_SSH_COMMAND",
    "GIT_EXTERNAL_DIFF",
];
const UNPARSED: &str = "the text does not parse";

/// Why a command is opaque, if it is.
pub(super) type Opacity = Result<Option<&'static str>, Limit>;

impl Interpreter<'_> {
    /// Runs symbolic text in this shell.
    pub(super) fn code(&mut self, text: &SymbolicStr) -> Failed {
        let parsed = syntax::parse(text, self.place.dialect, false, &mut self.budget)?;
        if !self.is_inner() {
            self.note_rider(syntax::rider_in(text, &parsed, super::builtins::is_builtin));
        }
        let failed = self.each_reading(&parsed)?;
        // bash drops a NUL in a script, and one in an argument ends it.
        if !parsed.complete || text.contains('\0') {
            self.opaque(UNPARSED)?;
        }
        Ok(failed)
    }

    /// Expands text once more, as bash does with prompts and array subscripts.
    pub fn expand_again(&mut self, text: &SymbolicStr) -> Result<SymbolicText, Limit> {
        let parsed = syntax::parse_expansions(text, &mut self.budget)?;
        if !parsed.complete {
            self.opaque(UNPARSED)?;
        }
        // A prompt is expanded later, and an error in it ends nothing.
        let aborts = self.aborts;
        let text = self.nested(|interpreter| interpreter.expand().text(&parsed.tree));
        self.aborts = aborts;
        text
    }

    /// bash decodes a prompt's escapes first, and `\044` is a dollar sign.
    pub fn expand_prompt(&mut self, text: &SymbolicStr) -> Result<SymbolicText, Limit> {
        let has_octal = text.split('\\').skip(1).any(|escape| escape.starts_with(|c: char| c.is_ascii_digit()));
        if has_octal || text.has_wildcard() {
            self.evaluates_unknown()?;
        }
        self.expand_again(text)
    }

    /// Runs text that may be partly unknown, in this shell.
    pub(super) fn uncertain_code(&mut self, text: &SymbolicStr) -> Opacity {
        self.note_foreign_code(text, &self.substituted.clone())?;
        if text.trim_start().trim_end() != UNKNOWN_TEXT {
            let (before, is_guessed) = (self.state.clone(), self.guessing || text.has_unknown());
            let outer = replace(&mut self.place.is_guessed, is_guessed);
            let failed = self.code(text)?;
            self.place.is_guessed = outer;
            self.merge(&failed)?;
            if is_guessed && self.is_skipped() {
                self.state = before;
            }
            if !text.has_unknown() || self.place.names_filled_in {
                return Ok(None);
            }
        }
        if self.is_inner() {
            self.doubt_variables()?;
        }
        Ok(Some(UNKNOWN_CODE))
    }

    /// In inner code, notes a command that is itself downloaded or decoded, and does not just have such a value.
    pub(super) fn note_foreign_code(&mut self, text: &SymbolicStr, sources: &[SymbolicText]) -> Result<(), Limit> {
        let is_foreign = |source: &SymbolicText| programs::has(source, Property::Foreign);
        if !self.is_inner()
            || !sources.iter().any(is_foreign)
            || !text.lines().any(|it| it.trim_start().starts_with(UNKNOWN))
        {
            return Ok(());
        }
        let outer = replace(&mut self.substituted, sources.to_vec());
        self.opaque(FOREIGN_CODE)?;
        self.substituted = outer;
        Ok(())
    }

    /// Runs the code that a shell or an interpreter is given, or else its input.
    pub(super) fn given_code(&mut self, invocation: &Invocation<'_>) -> Opacity {
        if let Some(shell) = Shell::of_reader(invocation.reader) {
            return self.windows_code(shell, invocation);
        }
        for code in invocation.uses.iter().filter(|used| used.role == Role::Code) {
            if invocation.properties.has(Property::Remote) {
                self.also_on_windows(&code.text)?;
            }
        }
        let is_shell = !invocation.properties.has(Property::Interpreter);
        let mut opaque = None;
        let mut has_work = !invocation.commands.is_empty();
        if invocation.properties.has(Property::Shell) {
            self.start_shell(invocation)?;
        }
        for used in &invocation.uses {
            let found = match used.role {
                Role::Code => self.in_new_shell(|interpreter| interpreter.uncertain_code(&used.text))?,
                Role::Script => self.script(&used.text, is_shell)?,
                Role::Inline => {
                    self.note_foreign_code(&used.text, &self.substituted.clone())?;
                    is_unknown_program(&used.text, &self.substituted).then_some(UNKNOWN_CODE)
                }
                _ => continue,
            };
            // `--rcfile` comes before the shell's work, and is not the work.
            has_work |= used.is_operand || used.role != Role::Script || !invocation.has("--rcfile");
            opaque = opaque.or(found);
        }
        if let Some(module) =
            invocation.value("-m").filter(|_| !self.files.is_empty() && invocation.properties.has(Property::Modules))
        {
            opaque = opaque.or(self.script(&symbolic![module.replace('.', "/"), ".py"], false)?);
        }
        if !has_work && (invocation.properties.has(Property::Shell) || !is_shell) {
            opaque = opaque.or(self.script(SymbolicStr::constant("-"), is_shell)?);
        }
        Ok(opaque)
    }

    fn start_shell(&mut self, invocation: &Invocation<'_>) -> Result<(), Limit> {
        let takes_name =
            invocation.uses.iter().any(|used| used.is_operand && matches!(used.role, Role::Code | Role::Script));
        let mut operands = invocation.operands.iter().skip(usize::from(takes_name && invocation.has("-c"))).cloned();
        let name = if takes_name { operands.next() } else { None };
        self.store("0", Value::text(name.as_deref().unwrap_or(invocation.program)), false)?;
        self.set_arguments(operands.collect())?;
        if self.is_inner() {
            self.start_options(invocation)?;
        }
        if self.is_set("BASH_ENV") {
            let file = self.value_text("BASH_ENV")?;
            self.put("BASH_ENV", None)?;
            let file = self.expand_again(&file)?;
            if let Some(reason) = self.script(&file, true)? {
                self.opaque(reason)?;
            }
        }
        Ok(())
    }

    /// Within a subshell, becomes another process.
    pub(super) fn enter_new_shell(&mut self) {
        self.place.shell += 1;
        self.place.can_return = false;
        self.place.survives_failure &= !self.is_inner();
    }

    fn in_new_shell(&mut self, run: impl FnOnce(&mut Self) -> Opacity) -> Opacity {
        let mut opaque = None;
        self.subshell(|interpreter| {
            opaque = run(interpreter)?;
            interpreter.may_fail()
        })?;
        Ok(opaque)
    }

    /// Runs a file, as far as this call gave it its text.
    pub(super) fn script(&mut self, name: &SymbolicStr, is_shell: bool) -> Opacity {
        let path = self.path(name);
        if name == "-" || path.as_ref().is_some_and(|path| is_stdin(path.text())) {
            let Some(stdin) = self.stdin.take() else { return Ok(None) };
            let opaque = if stdin.has_old_text { None } else { self.stream_code(&stdin, is_shell)? };
            self.stdin = Some(stdin);
            return Ok(opaque);
        }
        let Some(path) = path else { return Ok(is_shell.then_some(UNKNOWN_CODE)) };
        let versions = self.versions(path.text())?;
        let mut opaque =
            (versions.is_empty() && path.is_stream() && path.text() != "/dev/null").then_some(UNKNOWN_CODE);
        for version in &versions {
            opaque = opaque.or(self.stream_code(version, is_shell)?);
        }
        Ok(opaque)
    }

    fn stream_code(&mut self, stream: &Stream, is_shell: bool) -> Opacity {
        // Inner code goes on to read such a file from the disk.
        if self.is_inner() && (stream.has_old_text || stream.file.is_some()) {
            return Ok(None);
        }
        add_sources(&mut self.substituted, &stream.sources);
        self.guessing |= stream.certainty != Certainty::Exact;
        if !is_shell {
            self.note_foreign_code(&stream.text, &stream.sources)?;
            // What an interpreter does is not seen anyway, so an edit of its file hides nothing more.
            return Ok(
                (!stream.has_old_text && is_unknown_program(&stream.text, &stream.sources)).then_some(UNKNOWN_CODE)
            );
        }
        let opaque = self.uncertain_code(&stream.text)?;
        Ok(opaque.or((stream.certainty == Certainty::Partial).then_some(UNKNOWN_CODE)))
    }

    /// Follows the commands that the text hands to a program in variables such as `GIT_SSH_COMMAND`.
    pub(super) fn helper_commands(&mut self, invocation: &Invocation<'_>) -> Result<(), Limit> {
        if !self.has_exports || !invocation.properties.has(Property::Helpers) {
            return Ok(());
        }
        for name in HELPER_VARIABLES.map(SymbolicStr::constant) {
            if let Value::Text(code) = self.pick(name)?
                && !code.has_unknown()
            {
                self.subshell(|interpreter| {
                    interpreter.put(name, None)?;
                    interpreter.place.shell += 1;
                    interpreter
                        .capturing(|interpreter| {
                            interpreter.wrapped(invocation.program, |interpreter| interpreter.code(&code))
                        })
                        .map(|(failed, _)| failed)
                })?;
            }
        }
        Ok(())
    }

    /// Follows a program that this call has written.
    pub(super) fn written_program(&mut self, name: &SymbolicStr, invocation: &Invocation<'_>) -> Opacity {
        if self.files.is_empty() || invocation.program.has_wildcard() {
            return Ok(None);
        }
        let mut versions = Vec::new();
        for candidate in self.candidates(name)? {
            if let Some(path) = self.path(&candidate) {
                versions.extend(self.versions(path.text())?);
            }
        }
        let mut opaque = None;
        for version in versions {
            let found = self.in_new_shell(|interpreter| {
                interpreter.enter_new_shell();
                interpreter.store("0", Value::text(name), false)?;
                interpreter.set_arguments(invocation.words.iter().map(|word| word.text.clone()).collect())?;
                interpreter.wrapped(invocation.program, |interpreter| {
                    interpreter.stream_code(&version, is_shell_script(&version.text))
                })
            })?;
            opaque = opaque.or(found);
        }
        Ok(opaque)
    }

    /// The files that a program's name may stand for, unless the call has written none of that name.
    fn candidates(&mut self, name: &SymbolicStr) -> Result<Vec<SymbolicText>, Limit> {
        if name.contains('/') {
            return Ok(vec![name.to_owned()]);
        }
        let is_plain = name.is_known() && !name.contains('\\') && self.start.home.is_known();
        if is_plain && !self.file_names.contains(name) && !self.is_set("PATH") {
            return Ok(Vec::new());
        }
        let set = if self.is_set("PATH") { self.value_text("PATH")? } else { SymbolicText::new() };
        self.budget.spend(set.len())?;
        let own = ["bin", ".local/bin"].map(|folder| symbolic![self.start.home, "/", folder]);
        let folders = set
            .split_terminator([':'])
            .filter(|folder| !folder.has_wildcard())
            .chain(USUAL_FOLDERS.map(SymbolicStr::constant));
        Ok(folders
            .chain(own.iter().map(SymbolicText::as_symbolic))
            .map(|folder| symbolic![folder, "/", name])
            .collect())
    }
}

/// Whether code in another language has unknown lines or downloaded parts, and not just unknown values.
fn is_unknown_program(code: &SymbolicStr, sources: &[SymbolicText]) -> bool {
    let is_unknown = |line: &SymbolicStr| !line.is_empty() && line.chars().all(|c| c == UNKNOWN);
    code.has_unknown() && (has_foreign_source(sources) || code.lines().any(is_unknown))
}

fn is_shell_script(text: &SymbolicStr) -> bool {
    let Some(line) = text.strip_prefix("#!").and_then(|rest| rest.lines().next()) else { return true };
    let runs_other_code =
        |word: &SymbolicStr| Invocation::of(last_segment(word), &[], None).properties.has(Property::Interpreter);
    !line.split_whitespace().take(3).any(runs_other_code)
}
