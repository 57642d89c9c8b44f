//! Byte offsets to the protocol's positions, and back.

use std::ops::Range;

use lsp_types::Position;

/// What a position's `character` counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
        }
    }

    pub fn width(self, c: char) -> usize {
        match self {
            Self::Utf8 => c.len_utf8(),
            Self::Utf16 => c.len_utf16(),
        }
    }
}

/// An index of one text. Lines end with LF, CRLF or CR.
pub(crate) struct Lines<'a> {
    text: &'a str,
    encoding: Encoding,
    starts: Vec<usize>,
    /// For each character with more bytes than units: where it ends, and the surplus up to there.
    surplus: Vec<(usize, usize)>,
    /// The units of a byte-order mark that the client counts and the text lacks.
    mark: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| bytes.get(at..at + 2) != Some(b"\r\n"));
        let starts = std::iter::once(0).chain(ends.map(|at| at + 1)).collect();
        let (mut surplus, mut total) = (Vec::new(), 0);
        if encoding == Encoding::Utf16 && !text.is_ascii() {
            for (at, c) in text.char_indices().filter(|(_, c)| !c.is_ascii()) {
                total += c.len_utf8() - c.len_utf16();
                surplus.push((at + c.len_utf8(), total));
            }
        }
        Self { text, encoding, starts, surplus, mark: 0 }
    }

    #[must_use]
    pub fn after_mark(self, has_mark: bool) -> Self {
        Self { mark: if has_mark { self.encoding.width('\u{FEFF}') } else { 0 }, ..self }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset).saturating_sub(1);
        let start = self.starts.get(line).copied().unwrap_or(0);
        let character = self.units(offset) - self.units(start) + if line == 0 { self.mark } else { 0 };
        Position::new(line as u32, character as u32)
    }

    pub fn range(&self, range: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(range.start), self.position(range.end))
    }

    /// A position past the end of its line or of the text stands for that end, and one within a character for its start.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let Some(&start) = self.starts.get(line as usize) else { return self.text.len() };
        let mut left = (character as usize).saturating_sub(if line == 0 { self.mark } else { 0 });
        for (at, c) in self.text.get(start..).unwrap_or_default().char_indices() {
            match left.checked_sub(self.encoding.width(c)) {
                Some(rest) if !matches!(c, '\n' | '\r') => left = rest,
                _ => return start + at,
            }
        }
        self.text.len()
    }

    /// A range that runs backwards is empty.
    pub fn offsets(&self, range: lsp_types::Range) -> Range<usize> {
        let start = self.offset(range.start);
        start..self.offset(range.end).max(start)
    }

    fn units(&self, offset: usize) -> usize {
        let last = self.surplus.partition_point(|&(end, _)| end <= offset).checked_sub(1);
        offset - last.and_then(|last| self.surplus.get(last)).map_or(0, |&(_, total)| total)
    }
}
