//! JavaScript's tokens.
//!
//! The token before a `/` tells a regex from a division. Where that guess is wrong, the parser meets an operand in an
//! operator's place or the other way round, so the code is unseen and never misread.

use crate::actions::scripts::tree::descent::{Class, Tokens};

/// A `>` always stands alone, since it may close a type's arguments.
const SIGNS: [&str; 28] = [
    "===", "!==", "**=", "<<=", "&&=", "||=", "??=", "...", "=>", "==", "!=", "<=", "&&", "||", "??", "?.", "++", "--",
    "**", "<<", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
];
/// The keywords that an operand follows.
const BEFORE_OPERAND: [&str; 15] = [
    "return",
    "typeof",
    "case",
    "do",
    "else",
    "in",
    "of",
    "instanceof",
    "new",
    "delete",
    "void",
    "throw",
    "yield",
    "await",
    "default",
];

pub(super) fn tokens(source: &str) -> Tokens<'_> {
    let tokens = Tokens::new(source.as_bytes());
    let start = tokens.first_offset();
    let mut at = if tokens.rest(start).starts_with(b"#!") { tokens.line_end(start) } else { start };
    let mut lexer = Lexer { source, tokens, after_condition: None, no_regex_before: 0 };
    while at < source.len() {
        at = lexer.token(at);
    }
    lexer.tokens
}

struct Lexer<'a> {
    source: &'a str,
    tokens: Tokens<'a>,
    /// The place of the token after the last `if (…)` or its like.
    after_condition: Option<usize>,
    /// The end of a line on which a regex had no end. Trying again at each `/` would not be linear.
    no_regex_before: usize,
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn is_in_ascii_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// Each method reads from an offset, and returns the one after what it has read.
impl<'a> Lexer<'a> {
    fn rest(&self, at: usize) -> &'a str {
        self.source.get(at..).unwrap_or_default()
    }

    fn token(&mut self, at: usize) -> usize {
        match (self.tokens.byte(at), self.tokens.byte(at + 1)) {
            (b' ' | b'\t' | b'\x0b' | b'\x0c', _) => at + 1,
            (b'\n' | b'\r', _) => {
                self.tokens.starts_line = true;
                at + 1
            }
            (b'/', b'/') => self.line_comment(at),
            (b'/', b'*') => self.block_comment(at),
            (b'/', _) if let Some(end) = self.regex_end(at) => self.tokens.push(Class::Regex, at, end),
            (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => self.tokens.push_number(at),
            (b'"' | b'\'', _) => self.string(at),
            (b'`', _) => {
                let start = self.tokens.push_opener(Class::Quote, at, at + 1);
                self.template(start)
            }
            (b'(' | b'[' | b'{', _) => self.tokens.push_opener(Class::Sign, at, at + 1),
            (b')' | b']' | b'}', _) => self.closing_bracket(at),
            (b'?', b'.') if self.tokens.byte(at + 2).is_ascii_digit() => self.tokens.push(Class::Sign, at, at + 1),
            (first, _) if is_in_ascii_name(first) || first == b'#' => self.name(at, at + 1),
            (0x80.., _) => match self.rest(at).chars().next().filter(|&c| is_blank(c)) {
                Some(blank) => {
                    self.tokens.starts_line |= is_line_end(blank);
                    at + blank.len_utf8()
                }
                None => self.name(at, at),
            },
            _ => self.tokens.push_sign(at, &SIGNS),
        }
    }

    fn name(&mut self, start: usize, mut end: usize) -> usize {
        loop {
            end = self.tokens.skip(end, is_in_ascii_name);
            let other = if self.tokens.byte(end).is_ascii() { None } else { self.rest(end).chars().next() };
            match other.filter(|&c| !is_blank(c)) {
                Some(letter) => end += letter.len_utf8(),
                None => return self.tokens.push(Class::Name, start, end.max(start + 1)),
            }
        }
    }

    fn line_comment(&self, start: usize) -> usize {
        let mut end = start;
        // The two line ends beyond ASCII start with the third byte.
        while let Some(length) = memchr::memchr3(b'\n', b'\r', 0xe2, self.tokens.rest(end)) {
            if self.rest(end + length).starts_with(is_line_end) {
                return end + length;
            }
            end += length + 1;
        }
        self.source.len()
    }

    fn block_comment(&mut self, start: usize) -> usize {
        let Some(length) = memchr::memmem::find(self.tokens.rest(start + 2), b"*/") else {
            return self.tokens.push(Class::Stray, start, self.source.len());
        };
        self.tokens.starts_line |=
            self.source.get(start..start + 2 + length).is_some_and(|it| it.contains(is_line_end));
        start + length + 4
    }

    fn closing_bracket(&mut self, at: usize) -> usize {
        let opener = self.tokens.open.last().copied().unwrap_or(usize::MAX);
        let end = self.tokens.push_closing_bracket(at);
        match (self.tokens.text(opener), self.tokens.byte(at)) {
            (b"${", b'}') => return self.template(end),
            (b"(", b')') if self.is_keyword(opener.wrapping_sub(1), &["if", "while", "for", "with"]) => {
                self.after_condition = Some(self.tokens.list.len());
            }
            _ => {}
        }
        end
    }

    fn is_keyword(&self, place: usize, keywords: &[&str]) -> bool {
        let word = self.tokens.text(place);
        keywords.iter().any(|it| it.as_bytes() == word)
            && !matches!(self.tokens.text(place.wrapping_sub(1)), b"." | b"?.")
    }

    /// Whether an operand may start at this place.
    fn wants_operand(&self, place: usize) -> bool {
        let Some(last) = self.tokens.list.get(place.wrapping_sub(1)) else { return true };
        match (last.class, self.tokens.text(place - 1)) {
            (Class::Name, _) => self.is_keyword(place - 1, &BEFORE_OPERAND),
            (Class::Sign, b")") => self.after_condition == Some(place),
            // `</` ends an element of JSX.
            (Class::Sign, b"]" | b"++" | b"--" | b"<") => false,
            (class, _) => class == Class::Sign,
        }
    }

    fn regex_end(&mut self, start: usize) -> Option<usize> {
        let place = self.tokens.list.len();
        // TypeScript also writes `!` after an operand.
        let is_after_mark = self.tokens.text(place.wrapping_sub(1)) == b"!" && !self.wants_operand(place - 1);
        if start < self.no_regex_before || is_after_mark || !self.wants_operand(place) {
            return None;
        }
        let (mut at, mut is_in_class) = (start + 1, false);
        loop {
            match self.tokens.source.get(at) {
                None | Some(b'\n' | b'\r') => {
                    self.no_regex_before = at;
                    return None;
                }
                Some(b'/') if !is_in_class => return Some(self.tokens.skip(at + 1, is_in_ascii_name)),
                Some(b'\\') => at += 1,
                Some(b'[') => is_in_class = true,
                Some(b']') => is_in_class = false,
                _ => {}
            }
            at += 1;
        }
    }

    /// The rest of the line is stray if it has no end.
    fn string(&mut self, start: usize) -> usize {
        let (quote, mut at) = (self.tokens.byte(start), start + 1);
        loop {
            at = self.tokens.skip(at, |byte| byte != quote && !matches!(byte, b'\\' | b'\n' | b'\r'));
            at = match self.tokens.rest(at) {
                [b'\\', b'\r', b'\n', ..] => at + 3,
                [b'\\', _, ..] => at + 2,
                [last, ..] if *last == quote => return self.tokens.push(Class::Text, start, at + 1),
                _ => return self.tokens.push(Class::Stray, start, at),
            };
        }
    }

    /// A template's text, up to its end or its next `${`. The text itself is no token.
    fn template(&mut self, mut at: usize) -> usize {
        loop {
            at = self.tokens.skip(at, |byte| !matches!(byte, b'\\' | b'`' | b'$'));
            at = match self.tokens.rest(at) {
                [] => return at,
                [b'`', ..] => return self.tokens.push_closer(Class::EndQuote, at, at + 1),
                [b'$', b'{', ..] => return self.tokens.push_opener(Class::Sign, at, at + 2),
                [b'\\', _, ..] => at + 2,
                _ => at + 1,
            };
        }
    }
}
