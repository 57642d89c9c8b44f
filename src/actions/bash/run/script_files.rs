//! Which code a command starts: a shell script, a file with a `#!` line, or a reader's.

use std::rc::Rc;

use super::program::USUAL_FOLDERS;
use super::sourcing::BASH_SOURCE;
use super::{Failed, Interpreter};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::Value;
use crate::actions::bash::syntax;
use crate::actions::process::Script;
use crate::actions::programs::{Arg, Invocation, Property, Role};
use crate::actions::windows::Shell;
use crate::actions::{scripts, tasks};
use crate::model::symbolic::symbolic;
use crate::model::{FileText, SymbolicStr, SymbolicText};

/// How many scripts and tasks may have started one another.
const MAX_DEPTH: usize = 8;
const MAX_PATH_FOLDERS: usize = 8;

impl Interpreter<'_> {
    pub(super) fn inspects(&self) -> bool {
        self.start.files.is_some()
    }

    /// Follows the code that a program runs, where the outer text does not show it.
    pub(super) fn see_inside(&mut self, args: &[Arg], invocation: &Invocation<'_>) -> Result<(), Limit> {
        let Some(name) = args.first().filter(|_| self.inspects()) else { return Ok(()) };
        self.see_sql_files(args, invocation)?;
        // Windows' shells read their files themselves.
        if Shell::of_reader(invocation.reader).is_some()
            || (invocation.reader.is_empty() && Shell::of_file(&name.text).is_some())
        {
            return Ok(());
        }
        // A project's own script may have the name of a program with a reader, as `scripts/coverage` does.
        if name.text.contains('/') {
            self.executable(&name.text, args, invocation)?;
        } else {
            self.on_path(args, invocation)?;
        }
        if invocation.reader.is_empty() || invocation.properties.has(Property::Inert) {
            return Ok(());
        }
        let shell_file = if invocation.reader == "shell" { self.file_of_shell(invocation) } else { None };
        if invocation.reader == "shell" && shell_file.is_none() {
            return Ok(());
        }
        let Some(command) = self.new_command(args)? else { return Ok(()) };
        let is_nested = self.is_inner();
        self.inside(args, |interpreter| {
            if !interpreter.goes_deeper(command)? {
                return Ok(());
            }
            let run = |interpreter: &mut Self| {
                interpreter.in_child(invocation, |interpreter| match shell_file {
                    Some((name, arguments)) => interpreter.shell_script(invocation, name, arguments),
                    None if tasks::follow(invocation.reader, invocation, interpreter)? => Ok(()),
                    None => scripts::follow(invocation.reader, invocation, interpreter).map(drop),
                })
            };
            if is_nested { interpreter.contained(run) } else { run(interpreter) }
        })
    }

    /// A hash of the command, unless it is being followed already with the same words, folder and variables.
    pub(super) fn new_command(&mut self, args: &[Arg]) -> Result<Option<u64>, Limit> {
        let exported = if self.is_inner() { self.exported()? } else { Vec::new() };
        let texts = args.iter().map(|arg| &arg.text).chain(exported.iter().map(|(_, value)| value));
        let folder = self.folder().map_or(0, |folder| folder.fingerprint());
        let command = texts.fold(folder, |hash, text| hash.rotate_left(7) ^ text.fingerprint());
        Ok(Some(command).filter(|command| !self.inner.position.commands.contains(command)))
    }

    /// Notes that the command is being followed. Returns whether it may be.
    pub(super) fn goes_deeper(&mut self, command: u64) -> Result<bool, Limit> {
        if self.inner.position.commands.len() >= MAX_DEPTH {
            return self.note_unseen("scripts start one another too deeply").map(|()| false);
        }
        self.inner.position.commands.push(command);
        Ok(true)
    }

    fn in_child(
        &mut self,
        invocation: &Invocation<'_>,
        run: impl FnOnce(&mut Self) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        let output = self.output.take();
        self.inner.position.is_sourced = false;
        self.subshell(|interpreter| {
            interpreter.prepare_child(invocation)?;
            interpreter.wrapped(invocation.program, run)?;
            interpreter.may_fail()
        })?;
        self.output = output;
        Ok(())
    }

    /// Looks for a script in the folders that the text has put into `PATH`.
    fn on_path(&mut self, args: &[Arg], invocation: &Invocation<'_>) -> Result<(), Limit> {
        if invocation.listed || invocation.program.has_wildcard() || !self.is_set("PATH") {
            return Ok(());
        }
        for value in self.possible_values(SymbolicStr::constant("PATH")).iter() {
            let Value::Text(folders) = value else { continue };
            for folder in folders.split(':').filter(|folder| folder.is_known()).take(MAX_PATH_FOLDERS) {
                let name = symbolic![
                    if folder.is_empty() { SymbolicStr::constant(".") } else { folder },
                    "/",
                    invocation.program
                ];
                let Some(path) = self.path(&name).filter(|path| !is_installed(path.text())) else { continue };
                if self.inner.files.contains_key(path.text()) || self.on_disk(path.text())? != FileText::Missing {
                    self.executable(&name, args, invocation)?;
                    break;
                }
            }
        }
        Ok(())
    }

    /// `./x` is its `#!` line with the file and the words after it.
    fn executable(&mut self, name: &SymbolicStr, args: &[Arg], invocation: &Invocation<'_>) -> Result<(), Limit> {
        let Some(path) = self.path(name).filter(|path| !is_installed(path.text())) else { return Ok(()) };
        if invocation.program.has_wildcard() || (invocation.listed && path.text().contains("/bin/")) {
            return Ok(());
        }
        // If it is no script, the reader is right about it.
        if !invocation.reader.is_empty()
            && !self.files.contains_key(path.text())
            && !matches!(self.on_disk(path.text())?, FileText::Text(_))
        {
            return Ok(());
        }
        let is_followed = self.is_followed_already(name);
        self.inside(args, |interpreter| {
            for script in interpreter.load_file(name)? {
                let Some(mut words) = interpreter_words(&script.text, invocation.program) else {
                    interpreter.note_unseen("the file has no `#!` line")?;
                    continue;
                };
                let is_shell = words
                    .iter()
                    .take(3)
                    .any(|word| Invocation::of(word.text.after_last('/'), &[], None).properties.has(Property::Shell));
                if !(is_shell && is_followed) {
                    words.push(Arg::new(name));
                    words.extend_from_slice(invocation.words);
                    let output = interpreter.output.take();
                    interpreter.subshell(|interpreter| interpreter.nested(|it| it.program(&words, false)))?;
                    interpreter.output = output;
                }
            }
            Ok(())
        })
    }

    /// Whether the call wrote the file. Its shell text is then followed as the call's own.
    pub(super) fn is_followed_already(&mut self, name: &SymbolicStr) -> bool {
        let versions = self.path(name).and_then(|path| self.files.get(path.text()));
        versions.is_some_and(|versions| versions.iter().all(|version| !version.has_old_text))
    }

    /// The file that a shell runs and its arguments, unless it runs none or the call itself wrote it.
    fn file_of_shell<'i>(&mut self, invocation: &'i Invocation<'_>) -> Option<(&'i SymbolicStr, &'i [SymbolicText])> {
        let file = invocation.uses.iter().find(|used| used.role == Role::Script && used.is_operand);
        let (name, arguments) = match (file, invocation.operands.split_first()) {
            (Some(file), Some((_, arguments))) if file.text != "-" => (file.text.as_symbolic(), arguments),
            _ if invocation.has("-c") || self.stdin.as_ref().is_none_or(|stdin| stdin.file.is_none()) => return None,
            _ => (SymbolicStr::constant("-"), invocation.operands.as_slice()),
        };
        (!self.is_followed_already(name)).then_some((name, arguments))
    }

    fn shell_script(
        &mut self,
        invocation: &Invocation<'_>,
        name: &SymbolicStr,
        arguments: &[SymbolicText],
    ) -> Result<(), Limit> {
        self.inner.position.has_unknown_arguments = arguments.iter().any(|word| word.has_unknown());
        self.place.is_guessed = false;
        self.place.names_filled_in = false;
        for script in self.load_file(name)? {
            self.subshell(|interpreter| {
                let own_name = if name == "-" { invocation.program } else { name };
                interpreter.store_exactly(SymbolicStr::constant("0"), Value::text(own_name))?;
                interpreter.set_arguments(arguments.to_vec())?;
                interpreter.start_options(invocation)?;
                interpreter.shell_file(&script, name)
            })?;
        }
        Ok(())
    }

    /// Runs a file in this shell.
    pub(super) fn shell_file(&mut self, script: &Script, name: &SymbolicStr) -> Failed {
        self.inner.position.script = script.path.clone();
        self.inner.position.keeps_line = false;
        self.store_exactly(BASH_SOURCE, if name == "-" { Value::Unset } else { Value::text(name) })?;
        let text = script.text.strip_prefix('\u{FEFF}').unwrap_or(&script.text);
        // bash itself trips over CRLF, but other shells, and bash on Windows, do not.
        if text.contains('\r') { self.located_code(&text.replace("\r\n", "\n")) } else { self.located_code(text) }
    }

    /// As `code`, with each statement as the origin of its actions.
    pub(super) fn located_code(&mut self, text: &SymbolicStr) -> Failed {
        let dialect = self.place.dialect;
        let parsed = match self.inner.trees.get(text).filter(|(own, _)| *own == dialect) {
            Some((_, parsed)) => parsed.clone(),
            None => {
                let parsed = Rc::new(syntax::parse(text, dialect, true, &mut self.budget)?);
                self.inner.trees.insert(text.to_owned(), (dialect, parsed.clone()));
                parsed
            }
        };
        if !parsed.complete {
            self.note_unseen("the script does not parse")?;
        }
        self.each_reading(&parsed)
    }
}

/// Installed programs and dependencies are not followed.
fn is_installed(path: &SymbolicStr) -> bool {
    const FOLDERS: [&str; 5] = ["/usr/lib/", "/usr/libexec/", "/opt/homebrew/", "/nix/store/", "/snap/"];
    path.rsplit_once('/').is_some_and(|(folder, _)| folder.is_one_of(&USUAL_FOLDERS))
        || FOLDERS.iter().any(|folder| path.starts_with(*folder))
        || ["/node_modules/", "/site-packages/", "venv/bin/"].iter().any(|folder| path.contains(*folder))
}

/// The words of the `#!` line. A file without one is run by the shell, unless its name speaks of another language.
fn interpreter_words(text: &SymbolicStr, name: &SymbolicStr) -> Option<Vec<Arg>> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let line = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
    let words: Vec<_> = line.split_whitespace().filter(|word| *word != "-S").map(Arg::new).collect();
    if !words.is_empty() {
        return Some(words);
    }
    let extension = name.trim_start_matches('.').rsplit_once('.').map(|(_, extension)| extension);
    let shell = if extension.is_some_and(|it| it == "zsh") { "zsh" } else { "sh" };
    extension.is_none_or(|it| it.is_one_of(&["sh", "bash", "zsh", "ksh", "command"])).then(|| vec![Arg::new(shell)])
}
