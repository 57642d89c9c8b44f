//! One thing that a call would do.

use std::rc::Rc;

use super::git::Push;
use super::{Destination, Origin, Path, Profile, SharedText, Sql, SymbolicStr, SymbolicText, Url};

/// A command that runs, with at most one target.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Action {
    /// Numbers the call's commands in the order in which they run. All actions of one command,
    /// its redirects included, share a step. `count` counts steps.
    pub step: u32,
    /// `None` for a redirect, for code that is unknown, and for tools other than a shell.
    pub command: Option<Rc<Command>>,
    pub frame: Rc<Frame>,
    pub target: Target,
    /// The target is taken with all that is in it; without a path, the command works recursively.
    pub recursive: bool,
    /// Why the action is opaque, as a clause: "the program is unknown".
    pub opaque: Option<&'static str>,
    pub fork_bomb: bool,
    /// The command's output, or what is read with no command, reaches the agent.
    pub prints: bool,
    /// Where the contents of a read go, or else the command's output. `None` if they stay here.
    pub sent_to: Option<Destination>,
    pub runs: Runs,
    /// `None` unless the action is inner: one of inline code, a script file or a task.
    pub origin: Option<Rc<Origin>>,
    /// Why inner code could not be followed here, as a clause: "the file does not parse".
    pub unseen: Option<&'static str>,
    /// Inner code gets here only if a test, whose outcome is not known, comes out one way.
    pub is_conditional: bool,
    /// The same for all actions that share a command and a frame.
    pub sql: Option<Rc<Sql>>,
    /// The text that it writes. `None` unless it gives its path some.
    pub content: Option<Rc<SymbolicText>>,
}

impl Action {
    pub fn is_inner(&self) -> bool {
        self.origin.is_some()
    }

    /// The innermost file that it comes from.
    pub fn script(&self) -> Option<&Path> {
        self.origin.as_ref()?.innermost_script()
    }

    /// Whether it tells nothing but that some code could not be followed.
    pub fn is_only_unseen(&self) -> bool {
        self.unseen.is_some() && self.command.is_none() && self.target == Target::None
    }
}

/// How often an action happens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Runs {
    #[default]
    Once,
    /// In a loop whose rounds are not listed one by one.
    UpTo(u32),
    Unbounded,
    /// In a function that the call never calls.
    Perhaps,
}

impl Runs {
    /// Within a loop of this many rounds, if that is known.
    pub fn looped(self, rounds: Option<u32>) -> Self {
        let each = if let Self::UpTo(most) = self { most } else { 1 };
        match self {
            Self::Once | Self::UpTo(_) => {
                rounds.and_then(|it| it.checked_mul(each)).map_or(Self::Unbounded, Self::UpTo)
            }
            Self::Unbounded | Self::Perhaps => self,
        }
    }
}

/// A program and its words.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Command {
    /// The words, unquoted and joined by spaces. Plain text: an unknown part stands as typed.
    pub cmd: String,
    /// The base name.
    pub program: SymbolicText,
    /// The name may belong to another file than the usual one: `./ls`, `PATH=. ls`.
    pub may_be_other_file: bool,
    pub subcommand: Option<SymbolicText>,
    pub flags: Vec<Flag>,
    /// Some word may turn out to be a further flag.
    pub has_unknown_flags: bool,
    pub operands: Vec<SymbolicText>,
    /// Only for a program whose subcommands the table has learnt since.
    pub first_reading: Option<FirstReading>,
    /// The variables that the command text sets for this command. The last of a name counts.
    pub vars: Vec<(SymbolicText, SymbolicText)>,
    /// The names in `vars`.
    pub exports: Vec<SymbolicText>,
    /// The variables whose values are in its words.
    pub expands: Vec<SymbolicText>,
    /// The paths that it enters, lists or asks about, and does not read. `None` for one that is unknown.
    pub looks_at: Vec<Option<Path>>,
    /// `None` if nothing is fed to it.
    pub stdin: Option<SharedText>,
    /// `None` unless it fetches packages.
    pub packages: Option<Vec<SymbolicText>>,
    pub push: Option<Box<Push>>,
    pub profile: Option<Box<Profile>>,
}

/// A command's words as the first release sorted them.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FirstReading {
    pub subcommand: Option<SymbolicText>,
    pub operands: Vec<SymbolicText>,
}

/// One flag of a command.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Flag {
    /// With its dashes and without its value: `-r`, `--force`.
    pub name: SymbolicText,
    /// Every spelling of this flag that the program accepts, joined by `|`; empty if unknown.
    pub spellings: &'static str,
    pub value: Option<SymbolicText>,
}

impl Flag {
    /// Whether this is one of its spellings.
    pub fn is(&self, name: &str) -> bool {
        (self.name.encoded() == name && self.name.is_known())
            || self.spellings.split_terminator(['|']).any(|spelling| spelling == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &SymbolicStr> {
        std::iter::once(&*self.name).chain(self.spellings.split_terminator(['|']).map(|it| SymbolicStr::constant(it)))
    }
}

/// What surrounds a command.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Frame {
    /// Absolute and normalised. `None` if unknown.
    pub cwd: Option<SharedText>,
    /// No shell is involved, so the folder is the call's, and `cwd` is left out.
    pub is_the_calls_own: bool,
    /// The wrappers around it, outermost first.
    pub via: Vec<SymbolicText>,
    /// The programs whose output reaches it.
    pub fed_by: Vec<SymbolicText>,
    /// It runs on another machine or in a container, so this machine's disk says nothing of it.
    pub remote: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    #[default]
    None,
    /// `None` if the whole path is unknown.
    Path(Access, Option<Path>),
    Url(Url),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    Read,
    Write,
    Delete,
}
