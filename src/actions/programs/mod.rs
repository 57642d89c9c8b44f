//! What programs do with their arguments, whichever language starts them.
//!
//! [`Invocation::of`] finds the program's entry in the [`table`], sorts the words by it ([`options`]), and lets the
//! [`handlers`] that the entry names correct the result. [`targets`] then turns that into paths and URLs. For
//! `tar czf a.tgz src`, the entry gives the flags, its handler sees that they pack, and the targets are a write of
//! `a.tgz` and a recursive read of `src`.
//!
//! Only the table looks at a program's name. All code goes by what the entry says, so aliases cannot drift apart.

pub(crate) mod catalog;
mod container;
mod entry;
mod first_release;
mod handlers;
mod hosts;
mod names;
mod negation;
mod options;
mod packages;
mod profiles;
mod pushes;
mod queries;
mod table;
mod targets;
mod terms;
mod unlisted;
mod word;

use std::rc::Rc;
use std::sync::LazyLock;

pub(super) use container::{Container, Mount, Source};
use entry::{Entry, Slot};
pub(super) use handlers::MAX_EXCERPT;
pub(super) use names::program_named;
pub(super) use profiles::{Kept, Switch};
#[cfg(test)]
pub(super) use table::programs as entries;
pub(super) use targets::{Caller, copies, last_segment, opacity, remote_path, targets};
pub(super) use terms::{Output, Properties, Property, Role};
pub(crate) use word::{Arg, ExpandsTo};

use crate::model::symbolic::UNKNOWN;
use crate::model::{Command, FirstReading, Flag, Sql, SymbolicStr, SymbolicText, Target};

/// Why an interpreter that is given a URL is opaque.
pub(super) const RUNS_URL: &str = "it runs code from the network";

/// Stands for a program or subcommand that the table lacks.
static UNLISTED: LazyLock<Entry> = LazyLock::new(|| Entry::parse("unlisted: guess...").unwrap_or_default());

/// A piece of symbolic text, and what the program does with it.
#[derive(Debug, Clone)]
pub(super) struct Use {
    pub role: Role,
    pub text: SymbolicText,
    pub recursive: bool,
    pub is_operand: bool,
}

/// One run of a program.
#[derive(Debug, Default)]
pub(super) struct Invocation<'a> {
    pub program: &'a SymbolicStr,
    /// The words after the program's name.
    pub words: &'a [Arg],
    /// `None` if nothing is fed to it.
    pub stdin: Option<&'a SymbolicStr>,
    /// The table has the program.
    pub listed: bool,
    /// See [`first_release`].
    first_reading: Option<FirstReading>,
    pub subcommand: Option<SymbolicText>,
    pub flags: Vec<Flag>,
    /// The program may get a flag, a subcommand or a command that the words do not show.
    pub may_hide_flag: bool,
    /// A word may be a file or a flag to the program, and something else here.
    pub may_misread_word: bool,
    pub operands: Vec<SymbolicText>,
    /// The variables that its flags set, for itself and all that it runs.
    pub vars: Vec<(SymbolicText, SymbolicText)>,
    pub properties: Properties,
    pub uses: Vec<Use>,
    /// The commands that it runs.
    pub commands: Vec<Vec<Arg>>,
    /// It puts names into those commands, so an unknown part of their code is a name, not more code.
    pub fills_in_names: bool,
    /// The container that it starts for them.
    pub container: Option<Container>,
    pub opaque: Option<&'static str>,
    /// The names that it prints, each line standing for any number of them.
    pub listing: Option<SymbolicText>,
    pub output: Output,
    /// See [`Entry::reader`].
    pub reader: &'static str,
    /// See [`Entry::set_up`].
    set_up: &'static str,
    /// These three are as in [`Entry`], from the deepest subcommand that has each.
    pub dialect: &'static str,
    scheme: &'static str,
    host_variables: &'static str,
    /// The last texts of the roles of these names.
    port: Option<SymbolicText>,
    method: Option<SymbolicText>,
    /// What [`Self::read_sql`] has found.
    pub sql: Option<Rc<Sql>>,
    /// These two are as in [`Entry`].
    installer: &'static str,
    profile: &'static str,
    /// The text that it puts into the files that it edits in place, if a handler knows it.
    pub edits: Option<SymbolicText>,
}

impl<'a> Invocation<'a> {
    pub fn of(program: &'a SymbolicStr, words: &'a [Arg], stdin: Option<&'a SymbolicStr>) -> Self {
        let entry = entry_of(program);
        let listed = entry.as_deref().is_some_and(lists_words);
        let entry = entry.as_deref().unwrap_or_else(|| &UNLISTED);
        let Entry { output, reader, set_up, installer, profile, .. } = *entry;
        let mut invocation =
            Self { program, words, stdin, listed, output, reader, set_up, installer, profile, ..Self::default() };
        invocation.first_reading = if listed { entry.first_release.reading(&invocation) } else { None };
        options::read(&mut invocation, entry);
        if invocation.subcommand.as_deref().is_some_and(SymbolicStr::has_wildcard) {
            invocation.opaque = Some("the subcommand is unknown");
        }
        invocation.open_console(entry.consoles);
        if invocation.listed {
            handlers::run(entry.handlers, &mut invocation);
            for script in invocation.uses.iter_mut().filter(|used| used.role == Role::Script && is_url(&used.text)) {
                script.role = Role::Url;
                invocation.opaque = Some(RUNS_URL);
            }
        } else {
            invocation.subcommand = invocation.guessed_subcommand().cloned();
        }
        if !listed && !invocation.properties.has(Property::Forwards) {
            unlisted::look_through(&mut invocation);
        }
        invocation
    }

    /// The first operand of an unlisted program, if it is a plain word. In `tool --config a.yml destroy`, the file is
    /// taken for the flag's value.
    fn guessed_subcommand(&self) -> Option<&SymbolicText> {
        let is_plain = |word: &SymbolicStr| !word.is_empty() && !word.contains(['/', '.', ' ', '=']);
        let mut values = self.flags.iter().filter_map(|flag| flag.value.as_ref());
        let first = self.operands.iter().find(|&word| is_plain(word) || !values.any(|value| value == word));
        first.filter(|word| is_plain(word))
    }

    /// A command of another shell's own, whose words that shell has sorted.
    pub fn sorted(program: &'a SymbolicStr, words: &'a [Arg], flags: Vec<Flag>, operands: Vec<SymbolicText>) -> Self {
        Self { program, words, listed: true, flags, operands, ..Self::default() }
    }

    /// What a policy sees of it. `args` start with the name as typed, and `vars` are those that the caller sets.
    pub fn command(
        &self,
        args: &[Arg],
        mut vars: Vec<(SymbolicText, SymbolicText)>,
        may_be_other_file: bool,
    ) -> Command {
        let mut cmd = String::with_capacity(args.iter().map(|arg| arg.text.len() + 1).sum());
        for arg in args {
            cmd.extend([&*arg.typed.as_deref().map_or_else(|| arg.text.shown(), Into::into), " "]);
        }
        cmd.pop();
        vars.extend_from_slice(&self.vars);
        Command {
            cmd,
            program: self.program.to_owned(),
            may_be_other_file,
            subcommand: self.subcommand.clone(),
            flags: self.flags.clone(),
            has_unknown_flags: self.has_unknown_flags(),
            operands: self.operands.clone(),
            first_reading: self.first_reading.clone(),
            exports: vars.iter().map(|(name, _)| name.clone()).collect(),
            vars,
            expands: Vec::new(),
            looks_at: Vec::new(),
            stdin: None,
            packages: self.packages(),
            push: None,
            profile: None,
        }
    }

    /// Why its action on this target is opaque, if it is.
    pub fn opacity(&self, target: &Target) -> Option<&'static str> {
        if self.program.has_wildcard() { Some("the program is unknown") } else { self.opaque.or(opacity(target)) }
    }

    /// Whether it prints the shell code for its own set-up, as in `eval "$(pyenv init -)"`.
    pub fn prints_set_up(&self) -> bool {
        let words = || self.words.iter().map(|word| word.text.as_symbolic());
        let is_given = |start: &'static str| {
            start == "*" || SymbolicStr::constant(start).split('+').eq(words().take(start.split('+').count()))
        };
        // It may copy a word into its code.
        self.set_up.split_terminator(',').any(is_given)
            && words().all(|word| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.=".contains(c)))
    }

    /// Whether the flag is given, under any of its spellings.
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given.is(flag))
    }

    /// Whether `flags` may be incomplete, as far as a policy is told.
    pub fn has_unknown_flags(&self) -> bool {
        if self.properties.has(Property::Sensitive) {
            self.may_hide_flag
        } else {
            self.operands.iter().any(|operand| operand.starts_with(UNKNOWN))
        }
    }

    /// The last value of the flag, under any of its spellings.
    pub fn value(&self, flag: &str) -> Option<&SymbolicStr> {
        self.flags.iter().rev().find(|given| given.is(flag))?.value.as_deref()
    }

    /// The same, if it has no wildcard.
    pub fn known_value(&self, flag: &str) -> Option<&str> {
        self.value(flag)?.known()
    }

    /// The subcommand, if it has one without a wildcard.
    pub fn known_subcommand(&self) -> Option<&str> {
        self.subcommand.as_deref()?.known()
    }

    /// Those of its subcommand, and then its operands.
    fn plain_words(&self) -> Vec<&SymbolicStr> {
        // The subcommand of a program that is not listed is still among the operands.
        let subcommand = self.subcommand.iter().filter(|_| self.listed).flat_map(|words| words.split(' '));
        subcommand.chain(self.operands.iter().map(SymbolicText::as_symbolic)).collect()
    }

    /// The texts that it may apply as patches.
    pub fn patches(&self) -> impl Iterator<Item = &SymbolicStr> {
        let operands = self.operands.iter().map(SymbolicText::as_symbolic).filter(|text| text.contains('\n'));
        self.properties.has(Property::Patch).then(|| self.stdin.into_iter().chain(operands)).into_iter().flatten()
    }

    /// Takes over what a program or a subcommand says of its connections.
    fn connect_as(&mut self, entry: &Entry) {
        let own = [&mut self.dialect, &mut self.scheme, &mut self.host_variables];
        let given = own.into_iter().zip([entry.dialect, entry.scheme, entry.host_variables]);
        given.filter(|(_, value)| !value.is_empty()).for_each(|(own, value)| *own = value);
    }

    pub fn add(&mut self, role: Role, text: &SymbolicStr) {
        self.fill(Slot { role, ..Slot::default() }, text, false);
    }

    /// Adds a path that is taken with all that is in it.
    pub fn add_tree(&mut self, role: Role, text: &SymbolicStr) {
        self.fill(Slot { role, recursive: true, repeats: false }, text, false);
    }

    fn fill(&mut self, slot: Slot, text: &SymbolicStr, is_operand: bool) {
        match slot.role {
            Role::Text | Role::Pattern => {}
            Role::Port => self.port = Some(text.to_owned()),
            Role::Method => self.method = Some(text.to_owned()),
            role => self.uses.push(Use { role, text: text.to_owned(), recursive: slot.recursive, is_operand }),
        }
    }

    /// Notes a slot for which no operand is left.
    fn lacks(&mut self, slot: Slot) {
        let takes_folder = self.properties.has(Property::Recursive) || slot.recursive || slot.role != Role::Read;
        let reads_stdin = slot.role == Role::Read && self.stdin.is_some() && self.properties.has(Property::Filter);
        if self.properties.has(Property::Here)
            && takes_folder
            && !reads_stdin
            && (slot.repeats || slot.role == Role::Into)
        {
            self.fill(slot, SymbolicStr::constant("."), true);
        }
    }
}

fn is_url(text: &SymbolicStr) -> bool {
    let is_web = |scheme: &SymbolicStr| scheme.is_one_of(&["http", "https", "ftp", "ftps", "sftp", "ssh", "ws", "wss"]);
    text.split_once("://").is_some_and(|(scheme, _)| is_web(scheme)) && !text.contains(char::is_whitespace)
}

/// By spelling, since a header such as `mkfs.*` also covers a name whose end is not known.
fn entry_of(program: &SymbolicStr) -> Option<Rc<Entry>> {
    table::lookup(program.encoded())
}

/// Whether the table has the program.
pub(crate) fn is_listed(program: &str) -> bool {
    table::lookup(program).is_some_and(|entry| lists_words(&entry))
}

fn lists_words(entry: &Entry) -> bool {
    !entry.properties.has(Property::Partial)
}

/// Whether the program has the property whatever its words are.
pub(super) fn has(program: &SymbolicStr, property: Property) -> bool {
    entry_of(program).is_some_and(|entry| entry.properties.has(property))
}

/// Whether the program's entry names the handler, which tells its family.
pub(super) fn has_handler(program: &SymbolicStr, handler: &str) -> bool {
    entry_of(program).is_some_and(|entry| entry.handlers.split(',').any(|name| name == handler))
}

pub(super) fn output(program: &SymbolicStr) -> Output {
    entry_of(program).map_or(Output::Unknown, |entry| entry.output)
}

/// Every spelling of this flag of the program or of one of its subcommands, joined by `|`.
pub(crate) fn flag_spellings(program: &str, flag: &str) -> Option<&'static str> {
    table::lookup(program)?.family().iter().find_map(|entry| entry.flag(flag)).map(|flag| flag.spellings)
}

/// Whether the program, whatever its subcommand, can run another command that its words name.
pub(crate) fn is_wrapper(program: &str) -> bool {
    let runs = |slot: &Slot| matches!(slot.role, Role::Command | Role::Code);
    let wraps = |entry: &Entry| entry.operands.iter().chain(entry.flags().iter().map(|flag| &flag.value)).any(runs);
    table::lookup(program).is_some_and(|entry| entry.properties.has(Property::Wrapper) || wraps(&entry))
}

/// Whether the program runs code: a shell, or the interpreter of another language.
pub(crate) fn is_interpreter(program: &str) -> bool {
    table::lookup(program).is_some_and(|entry| entry.operands.iter().any(|slot| slot.role == Role::Script))
}
