//! The columns of the field table.

use crate::model::{Access, Call, Question};

/// A row of the field table.
#[derive(Debug)]
pub(crate) struct FieldInfo {
    pub name: &'static str,
    pub ty: Type,
    pub keys: Keys,
    pub scope: Scope,
    pub source: Source,
    pub presence: Presence,
    pub unknown: Unknown,
    pub content: Content,
    pub indexed: Indexed,
    pub recorded: Recorded,
    pub shown: Shown,
    pub with: With,
    /// Editors show it, and a test keeps the language reference in step with it.
    pub doc: &'static str,
}

/// What a field holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    String,
    Json,
    Path,
    Domain,
    Address,
    Int,
    Date,
    Time,
    List,
    Bool,
}

/// What follows a field's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keys {
    None,
    /// Exactly one name: `env.HOME`, `flag["--context"]`.
    One,
    /// Any number of names and indexes: `args.a[0]`.
    Any,
}

/// Whose field it is to a policy's author. Without a value, a call's field is *missing*, so that
/// `!=` is a maybe, and an action's is *absent*, so that every comparison is a no.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Call,
    Action,
}

/// What the value depends on, and so how long an answer about it may be remembered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// The call, or the environment in which it is made.
    Call,
    /// What a caller may send with a call and leave out with its result.
    Extras,
    /// What the tool returned.
    Outcome,
    Clock,
    /// The command and its frame, which many actions can share.
    Command,
    Action,
}

impl Source {
    /// Whether all actions of a call have the same value.
    pub fn is_per_call(self) -> bool {
        match self {
            Self::Call | Self::Extras | Self::Outcome | Self::Clock => true,
            Self::Command | Self::Action => false,
        }
    }
}

/// When the field has a value, be it an unknown one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    /// Claims nothing, and so is right for any field.
    Optional,
    Always,
    /// Always as a whole; any key may be missing.
    WithoutKeys,
    /// In just the actions that have a command.
    Command,
    /// In some of the actions that have a command.
    InCommand,
    /// A list of what surrounds shell code: in the actions with a command, and wherever it has elements.
    InShell,
    /// In just the actions that contact a URL.
    Url,
    /// In some of those.
    InUrl,
    /// In some of the actions that write a path, and in none that deletes one.
    InWrite,
    /// In just the actions that run SQL.
    Sql,
    /// These four are the action's one path, in just the actions that have one of [`Self::accesses`].
    Read,
    Write,
    Delete,
    AnyPath,
}

impl Presence {
    /// Empty unless the field is the action's path.
    pub fn accesses(self) -> &'static [Access] {
        match self {
            Self::Read => &[Access::Read],
            Self::Write => &[Access::Write, Access::Delete],
            Self::Delete => &[Access::Delete],
            Self::AnyPath => &[Access::Read, Access::Write, Access::Delete],
            Self::Optional | Self::Always | Self::WithoutKeys | Self::InWrite => &[],
            Self::Command | Self::InCommand | Self::InShell | Self::Url | Self::InUrl | Self::Sql => &[],
        }
    }
}

/// How much of a value can be unknown. A part is a glob, or a piece of a word or of a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unknown {
    Never,
    Wholly,
    Partly,
    /// Claims nothing, and so is right for any field.
    Either,
}

impl Unknown {
    pub fn can_be_whole(self) -> bool {
        matches!(self, Self::Wholly | Self::Either)
    }

    pub fn can_be_part(self) -> bool {
        matches!(self, Self::Partly | Self::Either)
    }
}

/// What the checker may assume of the field's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    /// One kind of thing, which its name says.
    Specific,
    /// The names of programs, which hold no `/`.
    BaseName,
    /// Text of the caller's choosing, which may well be a path or a domain, so `under` applies.
    Free,
}

/// How the decision tree switches on the field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Indexed {
    /// As its type suggests.
    Plainly,
    /// The same, but before other fields and in this order, since many rules share the switch.
    Early(u8),
    /// Also by the call's shell text as typed, which can fit in an action without the field.
    WithTyped,
    /// A search also looks into JSON that is embedded in the text, so the text's grams rule nothing out.
    WithoutGrams,
}

/// How the record of a call, in history and in the audit log, keeps the field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Recorded {
    /// As it is, unless the record lists the field's name as omitted.
    Verbatim,
    /// The same for each argument by itself.
    ByArgument,
    /// It is worked out again, by splitting the recorded call into actions.
    Derived,
    /// The same, unless an argument was too long to keep.
    FromContents,
    /// Only if it was read from the environment when the call was made.
    IfRead(Reading),
    /// Beside the record, once the result is reported.
    Later,
    Never,
}

/// An answer of the environment that a record has room for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Variable,
    User,
    Branch,
    Hostname,
    Groups,
    Labels,
    Repo,
    /// Whatever the command has to ask.
    Push,
    Profile,
}

impl Reading {
    /// The one question that gives it for the whole call, if there is one.
    pub fn question(self) -> Option<Question<'static>> {
        match self {
            Self::Hostname => Some(Question::Hostname),
            Self::Groups => Some(Question::Groups),
            Self::Labels => Some(Question::Labels),
            Self::Repo => Some(Question::Repo),
            Self::Variable | Self::User | Self::Branch | Self::Push | Self::Profile => None,
        }
    }
}

/// Whether messages may show the value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    Freely,
    /// Only where a rule's own message names it, since it may be a secret or is shown anyway.
    OnRequest,
    /// It may be the very thing that a rule withholds.
    Never,
}

/// What `with` sets in a test's call.
#[derive(Debug, Clone, Copy)]
pub(crate) enum With {
    No,
    /// This member of the call.
    Text(fn(&mut Call) -> &mut Option<String>),
    Clock,
    Context,
    Variable,
    Label,
    Groups,
}
