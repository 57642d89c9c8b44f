//! Shell text to a small tree. Only this folder knows which parser is behind it.
//!
//! `shuck` finds the commands and where each word lies. It can lose code without an error, so
//! the words are read again from the source, and every byte that no word claims must be plain
//! syntax. Whatever fails these checks makes the text incomplete.
//!
//! A script file that has only the usual forms is read [`direct`]ly, which is quicker.
//!
//! `shuck` only takes strings. So the source is read in its encoding, where a wildcard is one more letter, and each
//! piece of it gets its type back as it enters the tree.

mod coverage;
mod deep;
mod direct;
mod heredoc;
mod lower;
mod parser;
mod prepare;
mod prepare_zsh;
mod riders;
mod word;
mod zsh;

use std::sync::Arc;

pub(super) use parser::{parse, parse_expansions};
pub(super) use riders::rider_in;
pub(super) use zsh::{ZshParameter, split_modifier};

use crate::model::{SymbolicStr, SymbolicText};

/// The shell that runs a text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Dialect {
    /// The user's own shell, which may be bash or zsh.
    #[default]
    Either,
    Bash,
    Zsh,
}

/// What could be read of a text.
#[derive(Debug, Default)]
pub(super) struct Parsed<T> {
    pub tree: T,
    /// Nothing in the text is missing from the tree.
    pub complete: bool,
    /// What zsh makes of a text that bash reads too, but otherwise.
    pub in_zsh: Option<T>,
    /// The tree is zsh's reading.
    pub is_for_zsh: bool,
}

/// Commands in source order. It is flat, so that no chain is too long to walk.
pub(super) type List = Vec<Statement>;

#[derive(Debug)]
pub(super) struct Statement {
    /// What joins it to the statement before.
    pub link: Link,
    /// It starts a pipeline that follows `!`.
    pub negated: bool,
    /// It ends a chain that is followed by `&`.
    pub background: bool,
    pub command: Command,
    pub redirects: Vec<Redirect>,
    /// Only in a text that is parsed with locations, and not within its substitutions.
    pub location: Option<Box<Location>>,
}

#[derive(Debug)]
pub(super) struct Location {
    pub line: usize,
    /// The start of the statement, as it is written.
    pub written: SymbolicText,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Then,
    And,
    Or,
    Pipe,
}

#[derive(Debug)]
pub(super) enum Command {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Group(List),
    Subshell(List),
    Coproc {
        name: Option<SymbolicText>,
        body: List,
    },
    Timed(List),
    If {
        branches: Vec<(List, List)>,
        otherwise: List,
    },
    While {
        condition: List,
        until: bool,
        body: List,
    },
    /// Also `select`. With no words it takes the positional parameters.
    For {
        name: SymbolicText,
        words: Option<Vec<Word>>,
        selects: bool,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<Arm>,
    },
    /// `[[ … ]]`
    Test(Word),
    /// `(( … ))`
    Arithmetic(Word),
    Function(Arc<Function>),
}

#[derive(Debug)]
pub(super) struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub falls_through: bool,
}

#[derive(Debug)]
pub(super) struct Function {
    pub name: SymbolicText,
    pub body: List,
}

#[derive(Debug)]
pub(super) struct Redirect {
    /// `None` for `{name}>`, where the shell picks one.
    pub descriptor: Option<u32>,
    /// The `name` of `{name}>`, which gets that number.
    pub variable: Option<SymbolicText>,
    pub kind: RedirectKind,
    pub word: Word,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RedirectKind {
    Read,
    Write,
    Append,
    ReadWrite,
    CopyInput,
    CopyOutput,
    Heredoc,
    HereString,
}

#[derive(Debug)]
pub(super) struct Assignment {
    pub name: SymbolicText,
    pub index: Option<Word>,
    pub append: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub(super) enum Assigned {
    Scalar(Word),
    Array(Vec<Word>),
}

/// Most have one part.
pub(super) type Word = smallvec::SmallVec<[Part; 1]>;

#[derive(Debug)]
pub(super) enum Part {
    /// Unquoted text, in which braces, tildes and globs are live.
    Bare(SymbolicText),
    Quoted(SymbolicText),
    Expansion(Box<Expansion>),
    /// A whole operand of `export` or its like.
    Assignment(Box<Assignment>),
}

#[derive(Debug)]
pub(super) struct Expansion {
    pub kind: ExpansionKind,
    pub quoted: bool,
    pub typed: SymbolicText,
}

#[derive(Debug)]
pub(super) enum ExpansionKind {
    Parameter(Parameter),
    Command(List),
    Arithmetic(Word),
    /// `<(…)`
    InputFrom(List),
    /// `>(…)`
    OutputTo(List),
}

/// `${[prefix]name[index][operator operand[/replacement]]}`
///
/// Its words are mostly absent, and as [`Word`]s they would make each expansion take more of the budget.
#[derive(Debug, Default)]
pub(super) struct Parameter {
    /// `#` or `!`.
    pub prefix: Option<char>,
    pub name: SymbolicText,
    pub index: Option<Vec<Part>>,
    /// As typed; empty if there is none.
    pub operator: &'static str,
    pub operand: Vec<Part>,
    pub replacement: Vec<Part>,
    /// `None` unless it is written in a way that only zsh has.
    pub zsh: Option<Box<ZshParameter>>,
}

pub(super) fn is_name(text: &SymbolicStr) -> bool {
    !text.is_empty() && split_name(text).1.is_empty()
}

/// The variable name that starts the text, and the rest.
pub(super) fn split_name(text: &SymbolicStr) -> (&SymbolicStr, &SymbolicStr) {
    text.split_at(name_length(text.encoded()))
}

/// A piece of the source, for the tree.
fn from_source(text: &str) -> &SymbolicStr {
    SymbolicStr::from_encoded(text)
}

/// The length of the variable name that starts the text.
fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}
