//! Running a program: its own actions, and then what it runs in turn.

use std::rc::Rc;

use super::missing::takes_words_as_data;
use super::{Failed, Interpreter};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::{FOLDER, Value};
use crate::actions::bash::stream::Stream;
use crate::actions::bash::syntax::is_name;
use crate::actions::programs::{self, Arg, Invocation, Property, Role};
use crate::actions::windows::Shell;
use crate::model::symbolic::{UNKNOWN_TEXT, symbolic};
use crate::model::{Action, Command, SharedText, SymbolicStr, SymbolicText, Target};

/// A program in one of these is taken to be the usual one of its name.
pub(super) const USUAL_FOLDERS: [&str; 6] =
    ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"];
/// The builtins that only steer a script. In inner code they are no actions.
const STEERING: [&str; 12] =
    ["[", "test", ":", "true", "false", "shift", "getopts", "return", "break", "continue", "local", "exit"];

impl Interpreter<'_> {
    /// `in_shell` if the shell itself runs the words, so that they may name a builtin.
    pub(super) fn program(&mut self, args: &[Arg], in_shell: bool) -> Failed {
        let Some(name) = args.first() else { return self.cannot_fail() };
        let program = programs::program_named(&name.text);
        if name.text.after_last(['/', '\\']).len() == program.len() {
            self.named_program(args, &program, in_shell)
        } else {
            self.renamed_program(args, &program)
        }
    }

    pub(super) fn named_program(&mut self, args: &[Arg], program: &SymbolicStr, in_shell: bool) -> Failed {
        let Some((name, words)) = args.split_first() else { return self.cannot_fail() };
        self.budget.spend(args.iter().map(|arg| 2 * (arg.text.len() + size_of::<SymbolicText>())).sum())?;
        // A script's commonest command has no flags to sort.
        if in_shell && self.is_inner() && name.text.is_one_of(&["[", "test"]) && name.without_output.is_none() {
            return self.test_outcome(&name.text, words);
        }
        let stdin = self.stdin.as_deref().and_then(Stream::whole_text);
        self.budget.spend(stdin.as_deref().map_or(0, SymbolicStr::len))?;
        let mut invocation = Invocation::of(program, words, stdin.as_deref());
        if let Some(left) = self.without_missing_name(args, &invocation) {
            return self.nested(|interpreter| interpreter.program(&left, in_shell));
        }
        let is_builtin = in_shell && name.text == program && super::builtins::is_builtin(program);

        // Much of a script is such steering, which no rule is about.
        if is_builtin && self.is_inner() && program.is_one_of(&STEERING) {
            return self.builtin(&invocation).map(|(failed, _)| failed);
        }

        let own_actions = self.actions.len();
        let command = Command {
            stdin: self.input_files(&invocation)?.or_else(|| stdin.clone()),
            ..self.describe(args, &invocation, is_builtin)?
        };
        self.read_sql(&mut invocation, &command)?;
        invocation.add_hosts_in(&command.vars);
        let moves =
            invocation.uses.iter().any(|used| used.role == Role::Chdir) && !invocation.properties.has(Property::Remote);
        let before = moves.then(|| self.state.clone());
        if moves {
            self.enter_folders(&invocation)?;
        }
        self.own_actions(command, &invocation)?;
        self.note_links(&invocation);
        let own_actions = own_actions..self.actions.len();
        let switched = self.switch_by(&invocation);

        let (failed, opaque) = if is_builtin {
            let outcome = self.builtin(&invocation)?;
            if program.is_one_of(&["source", "."]) {
                (self.source_file(args, &invocation, outcome.0)?, outcome.1)
            } else {
                outcome
            }
        } else {
            let opaque = self.delegate(name, &invocation)?;
            self.see_inside(args, &invocation)?;
            if let Some(before) = before {
                self.state = before;
            }
            (self.state.clone(), opaque)
        };
        switched.map_or(Ok(()), |switched| self.note_switch(switched))?;
        for action in self.actions.get_mut(own_actions).unwrap_or_default() {
            action.opaque = action.opaque.or(opaque);
        }
        Ok(failed)
    }

    /// Notes a builtin's action, without running it.
    pub(super) fn implied(&mut self, builtin: &'static str, words: &[Arg]) -> Result<(), Limit> {
        let args = [&[Arg::new(builtin)], words].concat();
        let invocation = Invocation::of(SymbolicStr::constant(builtin), words, None);
        let command = self.describe(&args, &invocation, true)?;
        self.own_actions(command, &invocation)
    }

    /// What this call has put into the files that the program takes in place of its input, and then that input.
    fn input_files(&mut self, invocation: &Invocation<'_>) -> Result<Option<SharedText>, Limit> {
        let mut text = Stream::default();
        for used in invocation.uses.iter().filter(|used| used.role == Role::Input) {
            if let Some(path) = self.path(&used.text).filter(|path| self.files.contains_key(path.text())) {
                text.append(self.file_text(path.text())?);
            }
        }
        if !text.text.is_empty() {
            text.append(Stream::exact(invocation.stdin.unwrap_or_default()));
        }
        Ok(text.whole_text())
    }

    pub(super) fn describe(
        &mut self,
        args: &[Arg],
        invocation: &Invocation<'_>,
        is_builtin: bool,
    ) -> Result<Command, Limit> {
        let may_be_other_file = match args.first().and_then(|name| name.text.rsplit_once('/')) {
            Some((folder, _)) => {
                !self.path(&symbolic![folder, "/"]).is_some_and(|path| path.text().is_one_of(&USUAL_FOLDERS))
            }
            None => !is_builtin && self.is_set("PATH"),
        };
        let vars = if is_builtin { Vec::new() } else { self.exported()? };
        let expands = self.flows.ends.words.names.clone();
        Ok(Command { expands, ..invocation.command(args, vars, may_be_other_file) })
    }

    pub(super) fn own_actions(&mut self, mut command: Command, invocation: &Invocation<'_>) -> Result<(), Limit> {
        let targets = programs::targets(self, invocation)?;
        if !self.is_inner() {
            let listed = invocation.uses.iter().filter(|used| used.role == Role::List);
            command.looks_at = listed.map(|used| self.path(&used.text)).collect();
            // What a program prints is only a likely guess, and it may fail.
            let takes_paths =
                !command.looks_at.is_empty() || targets.iter().any(|(it, _)| matches!(it, Target::Path(..)));
            let is_filter = invocation.properties.has(Property::Relays) || invocation.properties.has(Property::Filter);
            let is_pipe =
                |word: &Arg| word.text.starts_with("/dev/fd/") || word.text.len() == 2 && word.text.starts_with('-');
            let is_guessed = !self.substituted.is_empty() && !invocation.words.iter().all(is_pipe);
            let may_misread_word = invocation.may_misread_word || is_guessed && (takes_paths || is_filter);
            self.note_rider(
                may_misread_word.then_some("a word may turn out to be a file or a flag that no action shows"),
            );
        }
        let contents = self.take_contents(invocation);
        let (step, frame) = (self.next_step(), self.frame()?);
        self.flows.command(step, &command, invocation, &targets);
        for command in self.with_choices(command, invocation, &frame)? {
            for (target, recursive) in &targets {
                let content = contents.of(target, &mut self.budget)?;
                self.emit(Action {
                    step,
                    command: Some(command.clone()),
                    frame: frame.clone(),
                    target: target.clone(),
                    recursive: *recursive,
                    opaque: invocation.opacity(target),
                    sql: invocation.sql.clone(),
                    content,
                    ..Action::default()
                })?;
            }
        }
        Ok(())
    }

    fn enter_folders(&mut self, invocation: &Invocation<'_>) -> Result<(), Limit> {
        invocation
            .uses
            .iter()
            .filter(|used| used.role == Role::Chdir)
            .try_for_each(|used| self.change_folder(&used.text))
    }

    /// Follows all that the program runs, and notes what it prints. Returns why it is opaque, if it is.
    fn delegate(&mut self, word: &Arg, invocation: &Invocation<'_>) -> Result<Option<&'static str>, Limit> {
        let name = word.text.as_symbolic();
        self.helper_commands(invocation)?;
        let first_step = self.step;
        let mut opaque = match Shell::of_file(name) {
            Some(shell) => self.windows_script(shell, name, invocation)?,
            None => self.written_program(name, invocation)?,
        };
        let has_code = invocation.uses.iter().any(|used| matches!(used.role, Role::Code | Role::Script | Role::Inline));
        let runs_input = invocation.properties.has(Property::Shell) || invocation.properties.has(Property::Interpreter);
        if !invocation.properties.has(Property::Inert) && (has_code || runs_input || !invocation.commands.is_empty()) {
            self.subshell(|interpreter| {
                interpreter.prepare_child(invocation)?;
                opaque =
                    opaque.or(interpreter.wrapped(invocation.program, |interpreter| interpreter.children(invocation))?);
                interpreter.may_fail()
            })?;
        } else if name == UNKNOWN_TEXT && invocation.words.first().is_some_and(|next| !next.text.starts_with('-')) {
            self.after_unknown_program(word, invocation.words)?;
        }
        if self.output.is_some() {
            let is_wrapper = self.step != first_step && invocation.listing.is_none();
            let printed = if is_wrapper { Stream::default() } else { self.printed(invocation)? };
            // A script that removes the container which it has just started picks from no listing.
            if self.is_inner() && invocation.properties.has(Property::Creates) {
                self.print(printed)?;
            } else {
                self.print_as(invocation.program, printed)?;
            }
        }
        Ok(opaque)
    }

    /// The variable in `$SUDO reboot` may be empty, or name a wrapper. Scripts also name variables after the programs
    /// that they hold, so there `$GETENT passwd` runs no `passwd`, and `$RUN reboot` is conditional.
    fn after_unknown_program(&mut self, variable: &Arg, words: &[Arg]) -> Result<(), Limit> {
        let typed = variable.typed.as_deref().unwrap_or_default();
        let name = SymbolicText::literal(typed.trim_matches(['"', '$', '{', '}']).to_ascii_lowercase());
        let namesake = Invocation::of(&name, words, None);
        // `$SU` often holds sudo, and `$ECHO` is empty except in a dry run.
        if self.is_inner() && takes_words_as_data(&namesake) && !name.is_one_of(&["su", "echo"]) {
            return Ok(());
        }
        let is_wrapper = namesake.listed && !namesake.commands.is_empty();
        self.in_branch(!is_wrapper, |it| it.subshell(|it| it.nested(|it| it.program(words, false))))
    }

    pub(super) fn prepare_child(&mut self, invocation: &Invocation<'_>) -> Result<(), Limit> {
        let is_remote = invocation.properties.has(Property::Remote);
        if is_remote {
            self.enter_container(invocation);
        }
        if is_remote || invocation.properties.has(Property::ClearEnv) {
            let folder = self.state.get(FOLDER).cloned();
            self.state = Default::default();
            self.place.has_cleared_variables = true;
            self.put(FOLDER, folder)?;
        }
        if is_remote {
            self.place.remote = true;
            self.change_folder(UNKNOWN_TEXT)?;
            self.enter_folders(invocation)?;
        }
        for used in invocation.uses.iter().filter(|used| used.role == Role::Assign) {
            let (name, text) = used.text.split_once('=').unwrap_or((&used.text, UNKNOWN_TEXT));
            if is_name(name) {
                self.store(name, Value::text(text), true)?;
            }
        }
        if self.inspects() && invocation.properties.has(Property::FiltersEnv) {
            self.doubt_variables()?;
        }
        self.enter_new_shell();
        self.enter_dialect(invocation);
        if invocation.fills_in_names {
            self.place.names_filled_in =
                !invocation.words.iter().any(|word| word.text.has_unknown() && word.text.contains(' '));
            // The commands do not get the input, but they are made from it.
            self.stdin = self
                .stdin
                .as_ref()
                .map(|stdin| Rc::new(Stream { sources: stdin.sources.clone(), ..Stream::default() }));
        }
        Ok(())
    }

    fn children(&mut self, invocation: &Invocation<'_>) -> Result<Option<&'static str>, Limit> {
        let all = self.actions.len();
        for command in &invocation.commands {
            let first = self.actions.len();
            let run = |interpreter: &mut Self| interpreter.subshell(|interpreter| interpreter.program(command, false));
            if invocation.fills_in_names { self.perhaps(run) } else { run(self) }?;
            if invocation.fills_in_names && command.iter().any(|word| word.text.has_wildcard()) {
                self.looped(first, None);
            }
        }
        let opaque = self.given_code(invocation);
        if invocation.properties.has(Property::Repeats) {
            self.looped(all, None);
        }
        opaque
    }
}
