//! Cuts any text into tokens, for the jobs that cannot wait for a clean parse: checking limits,
//! finding comments, naming what stands at an error, finding the next statement after it, and editors.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A name with its dots and dashes, a keyword or a number.
    Word,
    String,
    Regex,
    /// A string or a regex that runs to the end of its line.
    Unclosed,
    Comment,
    /// A character that looks like a space, or like nothing.
    OddSpace,
    Mark,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

#[derive(Clone)]
pub(crate) struct Scanner<'a> {
    rest: &'a str,
    offset: usize,
    at_line_start: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        Self { rest: text.get(offset..).unwrap_or_default(), offset, at_line_start: offset == 0 }
    }

    /// The tokens that the grammar sees.
    pub fn code(self) -> impl Iterator<Item = Token<'a>> + Clone {
        self.filter(|token| !matches!(token.kind, Kind::Comment | Kind::OddSpace))
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        self.offset += taken.len();
        taken
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let blank = self.rest.bytes().take_while(|byte| b" \t\r\n".contains(byte)).count();
        let starts_line = self.advance(blank).contains(['\n', '\r']) || self.at_line_start;
        let rest = self.rest;
        let closed = |kind, end: Option<usize>| end.map_or_else(|| (Kind::Unclosed, line_end(rest)), |end| (kind, end));
        let (kind, length) = match rest.chars().next()? {
            '#' => (Kind::Comment, line_end(rest)),
            '"' => closed(Kind::String, escaped_end(rest, b'"')),
            '/' if rest.starts_with("//") => (Kind::Unclosed, line_end(rest)),
            '/' => closed(Kind::Regex, escaped_end(rest, b'/').map(|end| end + flags(rest, end))),
            '\'' | '‘' | '’' => closed(Kind::String, plain_end(rest, ['\'', '‘', '’'])),
            '“' | '”' | '„' => closed(Kind::String, plain_end(rest, ['“', '”', '"'])),
            '-' if rest.starts_with("->") => (Kind::Mark, 2),
            c if is_word_character(c) => (Kind::Word, rest.find(|c| !is_word_character(c)).unwrap_or(rest.len())),
            c if is_odd_space(c) => (Kind::OddSpace, c.len_utf8()),
            '=' | '!' | '<' | '>' | '&' | '|' => {
                (Kind::Mark, rest.bytes().take(3).take_while(|byte| b"=<>&|~!".contains(byte)).count())
            }
            c => (Kind::Mark, c.len_utf8()),
        };
        self.at_line_start = starts_line && kind == Kind::OddSpace;
        Some(Token { kind, start: self.offset, text: self.advance(length), starts_line })
    }
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn is_odd_space(c: char) -> bool {
    matches!(c, '\u{A0}' | '\u{1680}' | '\u{2000}'..='\u{200D}' | '\u{202F}' | '\u{205F}' | '\u{3000}' | '\u{FEFF}')
}

fn line_end(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}

fn flags(text: &str, regex_end: usize) -> usize {
    text.as_bytes().iter().skip(regex_end).take_while(|byte| byte.is_ascii_alphabetic()).count()
}

fn plain_end(text: &str, closers: [char; 3]) -> Option<usize> {
    let (at, c) = text.char_indices().skip(1).find(|(_, c)| closers.contains(c) || matches!(c, '\n' | '\r'))?;
    closers.contains(&c).then(|| at + c.len_utf8())
}

/// The end of a string or a regex. A slash in a regex's class does not end it.
fn escaped_end(text: &str, closer: u8) -> Option<usize> {
    let mut at = 1;
    loop {
        at = next_unescaped(text, at, |byte| byte == closer || (closer == b'/' && byte == b'['))?;
        if text.as_bytes().get(at) == Some(&closer) {
            return Some(at + 1);
        }
        let bracket = next_unescaped(text, at + 1, |byte| matches!(byte, b'[' | b']'));
        at = 1 + bracket.filter(|&end| text.as_bytes().get(end) == Some(&b']')).unwrap_or(at);
    }
}

/// The next wanted byte on this line that no backslash escapes.
fn next_unescaped(text: &str, from: usize, wanted: impl Fn(u8) -> bool) -> Option<usize> {
    let mut escaped = false;
    for (at, &byte) in text.as_bytes().iter().enumerate().skip(from) {
        match byte {
            b'\n' | b'\r' => return None,
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            _ if wanted(byte) => return Some(at),
            _ => {}
        }
    }
    None
}
