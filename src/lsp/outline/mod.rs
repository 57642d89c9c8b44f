//! Any text as statements of words, each with its role, however far it is from parsing.

mod reader;
pub(super) mod subject;

use std::ops::Range;

use self::reader::Reader;
pub(super) use self::reader::{FUNCTIONS, Head, Role, Slot};
use crate::compiler::syntax::scan::{Kind, Scanner};

#[derive(Debug, Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
    pub role: Role,
    /// What can come after it.
    pub next: Slot,
    /// A string or a regex that runs to the end of its line.
    pub is_unclosed: bool,
}

impl<'a> Word<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_quoted(&self) -> bool {
        self.text.starts_with('"')
    }

    /// Without its quotes, and with its escapes decoded.
    pub fn value(&self) -> String {
        let decoded = self.is_quoted().then(|| serde_json::from_str(self.text).ok()).flatten();
        decoded.unwrap_or_else(|| self.text.trim_matches('"').to_owned())
    }

    /// `args` of `args.a.b`.
    pub fn root(&self) -> &'a str {
        self.text.split('.').next().unwrap_or_default()
    }
}

#[derive(Debug)]
pub(super) struct Statement<'a> {
    pub head: Head,
    /// Never empty.
    pub words: Vec<Word<'a>>,
}

impl<'a> Statement<'a> {
    pub fn range(&self) -> Range<usize> {
        self.words.first().map_or(0, |first| first.start)..self.words.last().map_or(0, Word::end)
    }

    /// What it declares, or is called.
    pub fn name(&self) -> Option<&Word<'a>> {
        self.words.iter().take(4).find(|word| matches!(word.role, Role::Let | Role::Rule | Role::Tool | Role::Title))
    }
}

pub(super) struct Outline<'a> {
    pub statements: Vec<Statement<'a>>,
    pub comments: Vec<Range<usize>>,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Self {
        let comments = Scanner::new(text, 0).filter(|token| token.kind == Kind::Comment).map(|token| token.range());
        let (mut statements, mut reader) = (Vec::<Statement<'a>>::new(), Reader::default());
        let mut tokens = Scanner::new(text, 0).code();
        while let Some(token) = tokens.next() {
            let ahead = || tokens.clone().map(|token| token.text);
            if statements.is_empty() || reader.is_ended_by(token, is_at_margin(text, token.start), ahead()) {
                reader = Reader::default();
                statements.push(Statement { head: reader.head, words: Vec::new() });
            }
            let role = reader.read(token, ahead());
            let is_unclosed = token.kind == Kind::Unclosed;
            if let Some(statement) = statements.last_mut() {
                statement.head = reader.head;
                statement.words.push(Word {
                    text: token.text,
                    start: token.start,
                    role,
                    next: reader.slot,
                    is_unclosed,
                });
            }
        }
        Self { statements, comments: comments.collect() }
    }

    /// The last statement that starts at this offset or before it.
    pub fn statement_at(&self, offset: usize) -> Option<&Statement<'a>> {
        self.statements.get(self.statements.partition_point(|it| it.range().start <= offset).checked_sub(1)?)
    }

    /// The word that holds the offset or ends there, by its index. A mark is none.
    pub fn word_at(&self, offset: usize) -> Option<(&Statement<'a>, usize)> {
        let statement = self.statement_at(offset)?;
        let after = statement.words.partition_point(|word| word.start <= offset);
        let touches = |word: &Word<'_>| offset <= word.end() && word.role != Role::Mark;
        let index = (after.saturating_sub(2)..after).rfind(|&index| statement.words.get(index).is_some_and(touches))?;
        Some((statement, index))
    }

    pub fn comment_at(&self, offset: usize) -> Option<Range<usize>> {
        self.comments.iter().find(|comment| comment.start < offset && offset <= comment.end).cloned()
    }
}

pub(super) fn is_at_margin(text: &str, offset: usize) -> bool {
    text.get(..offset).is_some_and(|before| before.is_empty() || before.ends_with(['\n', '\r']))
}
