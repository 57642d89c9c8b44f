//! Python's tokens. The code within an f-string gives tokens too, between those of its quotes.

use crate::actions::scripts::tree::descent::{Class, Tokens};

const SIGNS: [&str; 24] = [
    "**=", "//=", ">>=", "<<=", "...", "==", "!=", "<=", ">=", "<>", "->", ":=", "**", "//", "<<", ">>", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=",
];
const TAB_COLUMNS: u16 = 8;
/// How many f-strings may lie within each other.
const MAX_DEPTH: usize = 16;

pub(super) fn tokens(source: &[u8]) -> Tokens<'_> {
    let mut lexer = Lexer { tokens: Tokens::new(source), depth: 0 };
    let mut at = lexer.indentation(lexer.tokens.first_offset());
    while at < source.len() {
        at = lexer.token(at);
    }
    lexer.end_line(at);
    lexer.tokens
}

struct Lexer<'a> {
    tokens: Tokens<'a>,
    depth: usize,
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Each method reads from an offset, and returns the one after what it has read.
impl Lexer<'_> {
    fn token(&mut self, at: usize) -> usize {
        let tokens = &mut self.tokens;
        match (tokens.byte(at), tokens.byte(at + 1)) {
            (b' ' | b'\t' | b'\x0c', _) => at + 1,
            (b'#', _) => tokens.line_end(at),
            (b'\\', b'\r') if tokens.byte(at + 2) == b'\n' => at + 3,
            (b'\\', b'\n' | b'\r') => at + 2,
            (b'\n' | b'\r', _) if !tokens.open.is_empty() => at + 1,
            (b'\n' | b'\r', _) => {
                self.end_line(at);
                self.indentation(at + 1)
            }
            (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => self.number(at),
            (b'"' | b'\'', _) => self.string(at, at),
            (b'(' | b'[' | b'{', _) => tokens.push_opener(Class::Sign, at, at + 1),
            (b')' | b']' | b'}', _) => tokens.push_closing_bracket(at),
            (b'@', b'=') => tokens.push(Class::Sign, at, at + 2),
            (first, _) if is_in_name(first) => {
                let end = tokens.skip(at, is_in_name);
                let is_prefix = end - at <= 2 && tokens.skip(at, |byte| b"rbuftRBUFT".contains(&byte)) == end;
                match tokens.byte(end) {
                    b'"' | b'\'' if is_prefix => self.string(at, end),
                    _ => tokens.push(Class::Name, at, end),
                }
            }
            _ => tokens.push_sign(at, &SIGNS),
        }
    }

    /// A keyword may follow digits at once, as in `1if a else 2`.
    fn number(&mut self, start: usize) -> usize {
        let end = self.tokens.skip(start, |byte| byte.is_ascii_digit());
        let starts_keyword = |word: &&str| self.tokens.rest(end).starts_with(word.as_bytes());
        match ["and", "else", "for", "if", "in", "is", "not", "or"].iter().any(starts_keyword) {
            true => self.tokens.push(Class::Number, start, end),
            false => self.tokens.push_number(start),
        }
    }

    fn end_line(&mut self, at: usize) {
        if !self.tokens.starts_line {
            self.tokens.push(Class::Newline, at, at);
            self.tokens.starts_line = true;
        }
    }

    fn indentation(&mut self, mut at: usize) -> usize {
        let mut column: u16 = 0;
        loop {
            column = match self.tokens.byte(at) {
                b' ' => column.saturating_add(1),
                b'\t' => (column - column % TAB_COLUMNS).saturating_add(TAB_COLUMNS),
                b'\x0c' => 0,
                _ => break,
            };
            at += 1;
        }
        self.tokens.indent = column;
        at
    }

    /// Its prefix runs from `start` to `opening`. One that has no end is closed by a stray token.
    fn string(&mut self, start: usize, opening: usize) -> usize {
        let (prefix, rest) = self.tokens.rest(start).split_at(opening - start);
        let has = |letters: &[u8]| prefix.iter().any(|letter| letters.contains(&letter.to_ascii_lowercase()));
        let (is_raw, holds_code) = (has(b"r"), has(b"ft"));
        let is_long = matches!(rest, [a, b, c, ..] if a == b && b == c);
        let quote = rest.split_at(if is_long { 3 } else { 1 }).0;
        let mut text = self.tokens.push_opener(Class::Quote, start, opening + quote.len());
        let mut at = text;
        let (class, end) = loop {
            at = self.tokens.skip(at, |byte| !matches!(byte, b'\\' | b'{' | b'\n' | b'\r' | b'"' | b'\''));
            at = match self.tokens.rest(at) {
                [] => break (Class::Stray, at),
                [b'\n' | b'\r', ..] if !is_long => break (Class::Stray, at),
                rest if rest.starts_with(quote) => break (Class::EndQuote, at + quote.len()),
                [b'\\', b'N', b'{', ..] if !is_raw => at + 3,
                [b'\\', b'\r', b'\n', ..] => at + 3,
                [b'\\', b'{', ..] => at + 1,
                [b'\\', _, ..] | [b'{', b'{', ..] => at + 2,
                [b'{', ..] if holds_code => {
                    self.text(text, at);
                    let Some(end) = self.replacement(at) else { return self.tokens.source.len() };
                    text = end;
                    end
                }
                _ => at + 1,
            };
        };
        self.text(text, at);
        self.tokens.push_closer(class, at, end)
    }

    fn text(&mut self, start: usize, end: usize) {
        if start < end {
            self.tokens.push(Class::Text, start, end);
        }
    }

    /// The `{code!r:format}` of an f-string. `None` if it has no end.
    fn replacement(&mut self, start: usize) -> Option<usize> {
        let mut at = self.tokens.push_opener(Class::Sign, start, start + 1);
        let level = self.tokens.open.len();
        self.depth += 1;
        while self.tokens.open.len() > level || !matches!(self.tokens.byte(at), b'}' | b':') {
            if at >= self.tokens.source.len() || self.depth > MAX_DEPTH {
                return None;
            }
            at = self.token(at);
        }
        self.depth -= 1;
        let (format, mut braces) = (at, 0);
        while braces > 0 || self.tokens.byte(at) != b'}' {
            match self.tokens.source.get(at)? {
                b'{' => braces += 1,
                b'}' => braces -= 1,
                _ => {}
            }
            at += 1;
        }
        self.text(format, at);
        Some(self.tokens.push_closer(Class::Sign, at, at + 1))
    }
}
