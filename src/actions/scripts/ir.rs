//! The small tree that every language is lowered to. It keeps only what can lead to a path, a command or a URL.
//!
//! There are no statements: a block is an expression whose value is that of its last part.

use std::ops::Range;
use std::rc::Rc;

use crate::model::{SharedText, SymbolicStr};

pub(super) type Name = Rc<str>;

/// The keyword under which a call gets a block, as Ruby writes it after the arguments. A row calls it `f`.
pub(super) const BLOCK: &str = "<block>";

/// The variable that gathers what a generator yields. No name in the code can be this.
pub(super) const YIELDED: &str = "<yielded>";

#[derive(Debug)]
pub(super) enum Expr {
    Null,
    Bool(bool),
    Number(i64),
    Text(SharedText),
    /// The texts of the parts, joined.
    Template(Vec<Expr>),
    List(Vec<Expr>),
    /// Keys and values. A [`Self::Spread`] as a key adds another map, and its value is not used.
    Map(Vec<(Expr, Expr)>),
    /// Only in a list, a map or the arguments of a call.
    Spread(Box<Expr>),
    /// A value that is not folded. Its parts still run.
    Unknown(Vec<Expr>),
    /// Code that could not be lowered, and why.
    Unseen(&'static str, Site),

    /// A variable, or else a row of the library's `[global]` section.
    Name(Name),
    Member(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Call(Box<Call>),
    /// A function of [`builtins`](super::run), called as a library's row would call it.
    Builtin(&'static str, Vec<Expr>, Site),
    Function(Rc<Function>),
    /// The variables that its body declares are its members.
    Class {
        bases: Vec<Expr>,
        body: Box<Expr>,
    },
    Assign(Box<Pattern>, Box<Expr>),

    Block(Vec<Expr>),
    /// Its [`Binding::Block`] variables end with it.
    Scope(Box<Expr>),
    /// If a context that it enters changes the working folder, that ends with it.
    Contexts(Box<Expr>),
    /// Conditions with their bodies, and what runs if none holds.
    If(Vec<(Expr, Expr)>, Box<Expr>),
    While(Box<Expr>, Box<Expr>),
    For(Box<Pattern>, Box<Expr>, Box<Expr>),
    /// Each handler may run after any part of the body.
    Try {
        body: Box<Expr>,
        handlers: Vec<Expr>,
        finally: Box<Expr>,
    },
    Return(Box<Expr>),
    Break,
    Continue,
    /// Raises an error, or ends the program.
    Throw,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    /// Adds numbers, and joins texts or lists.
    Add,
    Subtract,
    /// Joins paths.
    Divide,
    /// Fills in a `%s` format.
    Modulo,
    Equal,
    Less,
    Greater,
    /// The left side is in the right.
    In,
    And,
    Or,
    /// The right side if the left is null.
    Default,
}

#[derive(Debug)]
pub(super) struct Call {
    pub callee: Expr,
    pub arguments: Vec<Expr>,
    /// A [`Expr::Spread`] adds a map's entries, and its name is not used.
    pub keywords: Vec<(Name, Expr)>,
    pub site: Site,
}

/// Where something is written.
#[derive(Debug, Clone, Default)]
pub(super) struct Site {
    /// From 1.
    pub line: usize,
    pub bytes: Range<usize>,
}

#[derive(Debug)]
pub(super) struct Function {
    pub name: Name,
    /// The variable that gets the object of which it is a method.
    pub receiver: Option<Name>,
    pub parameters: Vec<Parameter>,
    /// Without a [`Expr::Return`], the function gives null.
    pub body: Expr,
    /// Reading the member calls it.
    pub is_getter: bool,
}

#[derive(Debug)]
pub(super) enum Parameter {
    /// Given by position or, if it is a plain variable, by keyword. A [`Pattern::Rest`] takes all further positions.
    One(Pattern),
    /// Takes the keywords that no other parameter has.
    Keywords(Pattern),
}

/// What can be assigned to.
#[derive(Debug)]
pub(super) enum Pattern {
    Ignored,
    Variable(Name, Binding),
    /// An object and a key.
    Entry(Expr, Expr),
    List(Vec<Pattern>),
    Rest(Box<Pattern>),
    Members(Vec<(Name, Pattern)>),
    /// The value to take if none is given.
    Default(Box<Pattern>, Expr),
}

/// The scope whose variable is meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Block,
    Function,
    /// The nearest that has it, or else the function's.
    Nearest,
    Module,
}

impl Expr {
    pub const UNKNOWN: Self = Self::Unknown(Vec::new());

    pub fn text(text: &SymbolicStr) -> Self {
        Self::Text(text.into())
    }

    pub fn constant(text: &'static str) -> Self {
        Self::text(SymbolicStr::constant(text))
    }

    pub fn name(name: &str) -> Self {
        Self::Name(name.into())
    }

    pub fn member(self, name: &str) -> Self {
        Self::Member(Box::new(self), name.into())
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn binary(self, operator: Operator, right: Self) -> Self {
        Self::Binary(operator, Box::new(self), Box::new(right))
    }

    /// A comparison or other operator, by its usual sign.
    pub fn signed(self, sign: &str, right: Self) -> Self {
        match sign {
            "+" => self.binary(Operator::Add, right),
            "-" => self.binary(Operator::Subtract, right),
            "==" | "===" => self.binary(Operator::Equal, right),
            "!=" | "!==" => self.binary(Operator::Equal, right).negated(),
            "<" => self.binary(Operator::Less, right),
            ">" => self.binary(Operator::Greater, right),
            "<=" => self.binary(Operator::Greater, right).negated(),
            ">=" => self.binary(Operator::Less, right).negated(),
            "&&" | "and" => self.binary(Operator::And, right),
            "||" | "or" => self.binary(Operator::Or, right),
            _ => Self::Unknown(vec![self, right]),
        }
    }

    pub fn call(self, arguments: Vec<Self>, site: Site) -> Self {
        Self::Call(Box::new(Call { callee: self, arguments, keywords: Vec::new(), site }))
    }

    pub fn assign(pattern: Pattern, value: Self) -> Self {
        Self::Assign(Box::new(pattern), Box::new(value))
    }

    pub fn when(condition: Self, body: Self, otherwise: Self) -> Self {
        Self::If(vec![(condition, body)], Box::new(otherwise))
    }

    pub fn each(pattern: Pattern, items: Self, body: Self) -> Self {
        Self::For(Box::new(pattern), Box::new(items), Box::new(body))
    }

    pub fn scoped(self) -> Self {
        Self::Scope(Box::new(self))
    }

    pub fn unscoped(&self) -> &Self {
        if let Self::Scope(body) = self { body } else { self }
    }

    /// The body of a function that gives a list of all that it yields.
    pub fn generating(self) -> Self {
        let start = Self::assign(Pattern::Variable(YIELDED.into(), Binding::Block), Self::List(Vec::new()));
        Self::Block(vec![start, self.caught(), Self::Return(Box::new(Self::name(YIELDED)))])
    }

    /// With `each`, its items are yielded.
    pub fn yielded(self, each: bool, site: Site) -> Self {
        Self::Unknown(vec![Self::Builtin(if each { "extend" } else { "yield" }, vec![Self::name(YIELDED), self], site)])
    }

    /// Control may leave it at any point, and goes on after it.
    pub fn caught(self) -> Self {
        Self::Try { body: Box::new(self), handlers: vec![Self::Null], finally: Box::new(Self::Null) }
    }
}
