//! Follows one statement from token to token. It never fails: a token that does not fit is passed over.

use crate::compiler::syntax::scan::{Kind, Token};
use crate::compiler::syntax::words::{OPERATORS, STATEMENTS};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Head {
    Rule,
    AfterRule,
    Let,
    Use,
    Tool,
    Waive,
    Assert,
    Test,
    #[default]
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Keyword,
    /// `count`, `len` and their kin.
    Function,
    /// Of a comparison or a setting.
    Operator,
    Mark,
    String,
    Regex,
    Number,
    /// A field or a `let`, with the keys after its dots.
    Name,
    /// Of metadata, or after an index.
    Key,
    /// These three are being declared.
    Let,
    Rule,
    Tool,
    /// Of a test or an assertion.
    Title,
    /// In `waive`, or after `by`.
    RuleName,
    /// Of a test's step.
    ToolName,
    Pack,
    /// After `use` or `lines`.
    File,
    Argument,
    Type,
    Stray,
}

/// What is to come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Slot {
    #[default]
    Statement,
    /// After `final` or `shadow`.
    Modified,
    NewName,
    /// A rule's metadata, or the colon after its name or an assertion's.
    Colon,
    MetadataKey,
    MetadataValue,
    /// `when` or `after`.
    Trigger,
    Assignment,
    Operand,
    /// An operator, or whatever else may follow an operand.
    Operator,
    ListFile,
    Fleet,
    Effect,
    /// What an effect changes.
    Target,
    Verdict,
    Used,
    Code,
    Waived,
    WaiverClause,
    Brace,
    Argument,
    Type,
    Step,
    Duration,
    /// A step's arguments, and all else before its arrow.
    Call,
    Setting,
    Expectation,
    Result,
    /// `by`, or the next step.
    Judged,
    Decider,
    /// A message, JSON or nothing.
    End,
}

pub(crate) const FUNCTIONS: &[&str] = &["seen", "count", "sum", "chance", "len"];
const CONNECTIVES: &[&str] = &["and", "or", "unless", "when"];
/// They are keywords only after an operand.
const CLAUSES: &[&str] = &["where", "by", "within", "since", "until"];

#[derive(Default)]
pub(super) struct Reader {
    pub head: Head,
    pub slot: Slot,
    /// Of the brackets in a test's step.
    depth: usize,
}

impl Reader {
    /// Whether the token starts the next statement. Where this one is unfinished, only the margin can tell.
    pub fn is_ended_by<'a>(&self, token: Token<'_>, at_margin: bool, mut ahead: impl Iterator<Item = &'a str>) -> bool {
        let is_in_braces = matches!(self.head, Head::Test | Head::Tool) && self.slot != Slot::End;
        match (self.slot, token.text) {
            _ if token.kind != Kind::Word => false,
            (Slot::Modified, "final" | "shadow" | "rule" | "use" | "when" | "after") => false,
            (Slot::Colon | Slot::Trigger | Slot::WaiverClause, "when" | "after") => false,
            (Slot::End, word) if !STATEMENTS.contains(&word) => at_margin && literal(token).is_none() && word != "with",
            (_, word) if !STATEMENTS.contains(&word) => false,
            (Slot::End, _) => true,
            (_, "tool") => !is_in_braces && ahead.nth(1) == Some("{"),
            _ if is_in_braces => at_margin && !matches!(ahead.next(), Some(":" | "?" | "=>" | "{")),
            (Slot::Operator, _) | (_, "when" | "rule" | "let") => true,
            _ => at_margin,
        }
    }

    pub fn read<'a>(&mut self, token: Token<'_>, ahead: impl Iterator<Item = &'a str>) -> Role {
        let role;
        (role, self.slot) = match self.slot {
            Slot::Statement | Slot::Modified => self.opening(token),
            Slot::Operand | Slot::Operator => self.condition(token, ahead),
            Slot::Step | Slot::Call | Slot::Result | Slot::Judged => self.step(token, ahead),
            _ => self.clause(token),
        };
        role
    }

    fn opening(&mut self, token: Token<'_>) -> (Role, Slot) {
        let slot;
        (self.head, slot) = match token.text {
            "final" | "shadow" => (Head::Other, Slot::Modified),
            "rule" => (Head::Rule, Slot::NewName),
            "when" => (Head::Rule, Slot::Operand),
            "after" => (Head::AfterRule, Slot::Operand),
            "let" => (Head::Let, Slot::NewName),
            "tool" => (Head::Tool, Slot::NewName),
            "assert" => (Head::Assert, Slot::NewName),
            "test" => (Head::Test, Slot::NewName),
            "use" => (Head::Use, Slot::Used),
            "waive" => (Head::Waive, Slot::Waived),
            "default" => (Head::Other, Slot::Verdict),
            "inspect" => (Head::Other, Slot::Code),
            "timezone" | "contact" => (Head::Other, Slot::End),
            // Most likely a misspelt `when`.
            _ if token.kind == Kind::Word => return (Role::Stray, Slot::Operand),
            _ => return (plain(token), Slot::End),
        };
        (Role::Keyword, slot)
    }

    fn condition<'a>(&self, token: Token<'_>, mut ahead: impl Iterator<Item = &'a str>) -> (Role, Slot) {
        let is_after_operand = self.slot == Slot::Operator;
        match (token.kind, token.text) {
            (Kind::Mark, ")" | "]" | "*" | ":") => (Role::Mark, Slot::Operator),
            (Kind::Mark, "&&" | "||") => (Role::Mark, Slot::Operand),
            (Kind::Mark, mark) if mark.starts_with(['=', '!', '<', '>']) => (Role::Operator, Slot::Operand),
            (Kind::Mark, _) => (Role::Mark, Slot::Operand),
            (Kind::String, _) if is_after_operand && self.head == Head::Waive => (Role::String, Slot::End),
            _ if let Some(role) = literal(token) => (role, Slot::Operator),
            (_, "then") => (Role::Keyword, if self.head == Head::Assert { Slot::Verdict } else { Slot::Effect }),
            (_, "not") => (Role::Keyword, self.slot),
            (_, word) if OPERATORS.contains(&word) => (Role::Operator, Slot::Operand),
            (_, word) if CONNECTIVES.contains(&word) || is_after_operand && CLAUSES.contains(&word) => {
                (Role::Keyword, Slot::Operand)
            }
            (_, "across") if is_after_operand => (Role::Keyword, Slot::Fleet),
            (_, "unknown" | "surely") => (Role::Keyword, Slot::Operand),
            (_, "lines") if ahead.next().is_some_and(|it| it.starts_with('"')) => (Role::Keyword, Slot::ListFile),
            (_, word) if FUNCTIONS.contains(&word) && ahead.next() == Some("(") => (Role::Function, Slot::Operand),
            (_, word) if word.starts_with('.') => (Role::Key, Slot::Operator),
            _ => (Role::Name, Slot::Operator),
        }
    }

    fn step<'a>(&mut self, token: Token<'_>, mut ahead: impl Iterator<Item = &'a str>) -> (Role, Slot) {
        // A tool may be called `by` or `wait`.
        let is_called = matches!(ahead.next(), Some("{" | "=>"));
        let (is_word, is_outside) = (token.kind == Kind::Word && literal(token).is_none(), self.depth == 0);
        match token.text {
            "=>" => self.depth = 0,
            "{" | "[" => self.depth += 1,
            "}" | "]" => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        match (self.slot, token.text) {
            (_, "}") if is_outside => (Role::Mark, Slot::End),
            (_, "=>") => (Role::Mark, Slot::Expectation),
            (Slot::Result, _) => (plain(token), if self.depth == 0 { Slot::Step } else { Slot::Result }),
            (Slot::Judged, "by") if !is_called => (Role::Keyword, Slot::Decider),
            (Slot::Call, "with") => (Role::Keyword, Slot::Setting),
            (Slot::Call, ",") if is_outside => (Role::Mark, Slot::Setting),
            (Slot::Call, "returns") => (Role::Keyword, Slot::Call),
            (Slot::Call, "=") => (Role::Operator, Slot::Call),
            (Slot::Call, _) if !(is_word && token.starts_line) => (plain(token), Slot::Call),
            (_, "wait") if !is_called => (Role::Keyword, Slot::Duration),
            _ if is_word || token.kind == Kind::String => {
                self.depth = 0;
                (Role::ToolName, Slot::Call)
            }
            _ => (plain(token), Slot::Step),
        }
    }

    fn clause(&mut self, token: Token<'_>) -> (Role, Slot) {
        let is_word = token.kind == Kind::Word;
        let is_name = is_word || token.text.starts_with('"');
        match (self.slot, token.text) {
            (Slot::NewName, _) if is_name => match self.head {
                Head::Let => (Role::Let, Slot::Assignment),
                Head::Tool => (Role::Tool, Slot::Brace),
                Head::Test => (Role::Title, Slot::Brace),
                Head::Assert => (Role::Title, Slot::Colon),
                _ => (Role::Rule, Slot::Colon),
            },
            (Slot::Assignment, _) => (plain(token), Slot::Operand),
            (Slot::Colon, "(") | (Slot::MetadataValue, ",") => (Role::Mark, Slot::MetadataKey),
            (Slot::NewName | Slot::Colon, ":") => (Role::Mark, Slot::Trigger),
            (Slot::MetadataKey | Slot::MetadataValue, ")") => (Role::Mark, Slot::Colon),
            (Slot::MetadataKey, "=") => (Role::Mark, Slot::MetadataValue),
            (Slot::MetadataKey, _) if is_word => (Role::Key, Slot::MetadataKey),
            (Slot::Colon | Slot::Trigger, "after") => {
                self.head = Head::AfterRule;
                (Role::Keyword, Slot::Operand)
            }
            (Slot::Colon | Slot::Trigger | Slot::WaiverClause, "when") => (Role::Keyword, Slot::Operand),
            (Slot::Trigger, _) => (plain(token), Slot::Operand),
            (Slot::ListFile | Slot::Used, _) if is_name => (if is_word { Role::Pack } else { Role::File }, Slot::End),
            (Slot::Fleet, "fleet") => (Role::Keyword, Slot::Operator),
            (Slot::Fleet, _) => (plain(token), Slot::Operator),
            (Slot::Effect, "set" | "remove" | "redact") => (Role::Keyword, Slot::Target),
            (Slot::Verdict, "at" | "least") | (Slot::WaiverClause, "until") | (Slot::End, "with") => {
                (Role::Keyword, self.slot)
            }
            (Slot::Effect | Slot::Verdict | Slot::Code, _) if is_word => (Role::Keyword, Slot::End),
            (Slot::Target, _) => (literal(token).unwrap_or(Role::Name), Slot::End),
            (Slot::Waived, _) if is_name => (Role::RuleName, Slot::WaiverClause),
            (Slot::WaiverClause, _) if token.kind == Kind::String => (Role::String, Slot::End),
            (Slot::NewName | Slot::Brace, "{") => {
                (Role::Mark, if self.head == Head::Test { Slot::Step } else { Slot::Argument })
            }
            (Slot::Argument | Slot::Type | Slot::Setting | Slot::Expectation | Slot::Decider | Slot::Duration, "}") => {
                (Role::Mark, Slot::End)
            }
            (Slot::Argument, ":" | "|") => (Role::Mark, Slot::Type),
            (Slot::Argument, _) if is_name => (Role::Argument, Slot::Argument),
            (Slot::Type, _) if is_name => (if is_word { Role::Type } else { Role::String }, Slot::Argument),
            (Slot::Duration, _) => (plain(token), Slot::Step),
            (Slot::Setting, "file") => (Role::Keyword, Slot::Call),
            (Slot::Setting, "=>") => (Role::Mark, Slot::Expectation),
            (Slot::Setting, _) if is_word => (Role::Name, Slot::Call),
            (Slot::Expectation, "result") => (Role::Keyword, Slot::Result),
            (Slot::Expectation, _) if is_word => (Role::Keyword, Slot::Judged),
            (Slot::Decider, "default") => (Role::Keyword, Slot::Step),
            (Slot::Decider, _) if is_name => (Role::RuleName, Slot::Step),
            (slot, _) => (plain(token), slot),
        }
    }
}

fn literal(token: Token<'_>) -> Option<Role> {
    match token.kind {
        Kind::String | Kind::Regex | Kind::Unclosed if token.text.starts_with('/') => Some(Role::Regex),
        Kind::String | Kind::Regex | Kind::Unclosed => Some(Role::String),
        _ if token.text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) => Some(Role::Number),
        _ => matches!(token.text, "true" | "false" | "null").then_some(Role::Keyword),
    }
}

/// The role of a token that its place says nothing about.
fn plain(token: Token<'_>) -> Role {
    literal(token).unwrap_or(if token.kind == Kind::Word { Role::Stray } else { Role::Mark })
}
