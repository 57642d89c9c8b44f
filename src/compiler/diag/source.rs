//! Policy texts, and the lines and columns in them.

use std::cell::OnceCell;

use super::{SourceId, Span};
use crate::compiler::id::Id;

/// One policy text.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    /// As messages show it: a path, or `std.git`.
    pub name: String,
    /// Decoded, without a byte-order mark.
    pub text: String,
}

impl Source {
    /// The text of a span in this source.
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }
}

/// A place in a text. Both count from 1, and columns count characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: usize,
    pub column: usize,
}

/// Looks up spans. It indexes a source's lines on first use, so keep one for many look-ups.
pub(crate) struct Locator<'a> {
    sources: &'a [Source],
    line_starts: Vec<OnceCell<Vec<u32>>>,
}

impl<'a> Locator<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        Self { sources, line_starts: vec![OnceCell::new(); sources.len()] }
    }

    pub fn source(&self, id: SourceId) -> Option<&'a Source> {
        self.sources.get(id.index())
    }

    pub fn name(&self, span: Span) -> &'a str {
        self.source(span.source).map_or("", |source| &source.name)
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.source(span.source).map_or("", |source| source.slice(span))
    }

    /// Whether `not` or `surely` stands before a span, so that several comparisons in its place need brackets.
    pub fn is_bound(&self, span: Span) -> bool {
        let before = self.text(Span { start: 0, end: span.start, ..span }).trim_end();
        let last_word = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').next();
        let last_line = before.rsplit(['\n', '"']).next().unwrap_or_default();
        // A comment may stand between.
        matches!(last_word, Some("not" | "surely")) || last_line.contains('#')
    }

    /// A span with its indent and its line break, if nothing else stands on its lines.
    pub fn whole_lines(&self, span: Span) -> Span {
        let text = self.source(span.source).map_or("", |source| &source.text);
        let before = text.get(..span.range().start).unwrap_or_default().trim_end_matches([' ', '\t']);
        let after = text.get(span.range().end..).unwrap_or_default().trim_start_matches([' ', '\t', '\r']);
        match after.strip_prefix('\n').filter(|_| before.is_empty() || before.ends_with('\n')) {
            Some(rest) => Span::new(span.source, before.len()..text.len() - rest.len()),
            None => span,
        }
    }

    /// Where a word stands within a span, if it stands there just once.
    pub fn word_in(&self, span: Span, word: &str) -> Option<Span> {
        let text = self.text(span);
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let mut places = text.match_indices(word).map(|(start, _)| start..start + word.len()).filter(|place| {
            text.get(..place.start).is_some_and(|before| !before.ends_with(is_in_word))
                && text.get(place.end..).is_some_and(|after| !after.starts_with(is_in_word))
        });
        places.next().filter(|_| places.next().is_none()).map(|place| span.part(place))
    }

    /// The line on which a span starts.
    pub fn line(&self, span: Span) -> usize {
        self.starts(span.source).partition_point(|&start| start <= span.start).max(1)
    }

    pub fn start(&self, span: Span) -> Position {
        let line = self.line(span);
        let line_start = self.starts(span.source).get(line - 1).copied().unwrap_or(0);
        Position { line, column: 1 + self.text(Span { start: line_start, end: span.start, ..span }).chars().count() }
    }

    /// The place just after a span.
    pub fn end(&self, span: Span) -> Position {
        self.start(Span { start: span.end, ..span })
    }

    /// `file:line:column`.
    pub fn place(&self, span: Span) -> String {
        let Position { line, column } = self.start(span);
        format!("{}:{line}:{column}", self.name(span))
    }

    fn starts(&self, id: SourceId) -> &[u32] {
        let Some((source, starts)) = self.source(id).zip(self.line_starts.get(id.index())) else { return &[] };
        starts.get_or_init(|| {
            let after_breaks = memchr::memchr_iter(b'\n', source.text.as_bytes()).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }
}
