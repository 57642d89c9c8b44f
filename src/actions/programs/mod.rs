//! What programs do with their words. This part is pure: words go in, and a [`Invocation`] comes out.

mod entry;
mod handlers;
mod options;
mod table;
mod word;

use std::sync::LazyLock;

use entry::{Entry, Slot};
pub(super) use entry::{Properties, Property, Role};
pub(crate) use word::{Arg, ExpandsTo};

use crate::model::{Flag, wild};

/// Stands for a program or subcommand that the table lacks.
static UNLISTED: LazyLock<Entry> = LazyLock::new(|| Entry::parse("unlisted: guess...").unwrap_or_default());

/// A piece of marked text, and what the program does with it.
#[derive(Debug, Clone)]
pub(super) struct Use {
    pub role: Role,
    pub text: String,
    pub recursive: bool,
    pub is_operand: bool,
}

/// One run of a program.
#[derive(Debug, Default)]
pub(super) struct Invocation<'a> {
    pub program: &'a str,
    /// The words after the program's name.
    pub words: &'a [Arg],
    /// Marked text; `None` if nothing is fed to it.
    pub stdin: Option<&'a str>,
    /// The table has the program.
    pub listed: bool,
    pub subcommand: Option<String>,
    pub flags: Vec<Flag>,
    /// The program may get a flag, a subcommand or a command that the words do not show.
    pub may_hide_flag: bool,
    pub operands: Vec<String>,
    /// The variables that its flags set, for itself and all that it runs.
    pub vars: Vec<(String, String)>,
    pub properties: Properties,
    pub uses: Vec<Use>,
    /// The commands that it runs.
    pub commands: Vec<Vec<Arg>>,
    /// It puts names into those commands, so an unknown part of their code is a name, not more code.
    pub fills_in_names: bool,
    pub opaque: Option<&'static str>,
    /// The names that it prints, each line standing for any number of them.
    pub listing: Option<String>,
}

impl<'a> Invocation<'a> {
    pub fn of(program: &'a str, words: &'a [Arg], stdin: Option<&'a str>) -> Self {
        let entry = table::lookup(program);
        let mut invocation = Self { program, words, stdin, listed: entry.is_some(), ..Self::default() };
        options::read(&mut invocation, entry.as_deref().unwrap_or_else(|| &UNLISTED));
        if invocation.subcommand.as_deref().is_some_and(wild::is_wild) {
            invocation.opaque = Some("the subcommand is unknown");
        }
        if invocation.listed {
            handlers::utilities::refine(&mut invocation);
            handlers::refine(&mut invocation);
            for script in invocation.uses.iter_mut().filter(|used| used.role == Role::Script && is_url(&used.text)) {
                (script.role, invocation.opaque) = (Role::Url, Some("it runs code from the network"));
            }
        } else {
            let may_be_subcommand = |word: &&String| !word.is_empty() && !word.contains(['/', '.', ' ', '=']);
            invocation.subcommand = invocation.operands.first().filter(may_be_subcommand).cloned();
        }
        invocation
    }

    /// Whether the flag is given, under any of its spellings.
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given.names().any(|name| name == flag))
    }

    /// Whether `flags` may be incomplete, as far as a policy is told.
    pub fn has_unknown_flags(&self) -> bool {
        if self.properties.has(Property::Sensitive) {
            self.may_hide_flag
        } else {
            self.operands.iter().any(|operand| operand.starts_with(wild::UNKNOWN))
        }
    }

    /// The last value of the flag, under any of its spellings.
    pub fn value(&self, flag: &str) -> Option<&str> {
        self.flags.iter().rev().find(|given| given.names().any(|name| name == flag))?.value.as_deref()
    }

    pub fn add(&mut self, role: Role, text: &str) {
        self.fill(Slot { role, ..Slot::default() }, text, false);
    }

    /// Adds a path that is taken with all that is in it.
    pub fn add_tree(&mut self, role: Role, text: &str) {
        self.fill(Slot { role, recursive: true, repeats: false }, text, false);
    }

    fn fill(&mut self, slot: Slot, text: &str, is_operand: bool) {
        if !matches!(slot.role, Role::Text | Role::Pattern) {
            self.uses.push(Use { role: slot.role, text: text.to_owned(), recursive: slot.recursive, is_operand });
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
            self.fill(slot, ".", true);
        }
    }
}

pub(super) fn is_url(text: &str) -> bool {
    let is_web = |scheme: &str| matches!(scheme, "http" | "https" | "ftp" | "ftps" | "sftp" | "ssh" | "ws" | "wss");
    text.split_once("://").is_some_and(|(scheme, _)| is_web(scheme)) && !text.contains(char::is_whitespace)
}

/// Whether the table has the program.
pub(crate) fn is_listed(program: &str) -> bool {
    table::lookup(program).is_some()
}

/// Every spelling of this flag of the program or of one of its subcommands, joined by `|`.
pub(crate) fn flag_spellings(program: &str, flag: &str) -> Option<&'static str> {
    table::lookup(program)?.family().iter().find_map(|entry| entry.flag(flag)).map(|flag| flag.spellings)
}

/// Whether the program, whatever its subcommand, can run another command that its words name.
pub(crate) fn is_wrapper(program: &str) -> bool {
    let runs = |slot: &Slot| matches!(slot.role, Role::Command | Role::Code);
    let wraps = |entry: &Entry| entry.operands.iter().chain(entry.flags.iter().map(|flag| &flag.value)).any(runs);
    program == "find" || table::lookup(program).is_some_and(|entry| wraps(&entry))
}

/// Whether the program runs code: a shell, or the interpreter of another language.
pub(crate) fn is_interpreter(program: &str) -> bool {
    table::lookup(program).is_some_and(|entry| entry.operands.iter().any(|slot| slot.role == Role::Script))
}
