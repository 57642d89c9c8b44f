//! What our parsers share: recursive descent over tokens whose brackets are already paired.
//!
//! The pairs let a parser look past a whole group in one step, to tell `(a, b) => c` from `(a, b)`. So it never goes
//! back over an expression, and its time is linear. A rule gives `None` at a fault. Its statement then becomes an
//! `ERROR` node with the parts that were finished, and the parser goes on with the next.
//!
//! An unknown part of the code is no ASCII, so it fits in a name and in a string.

use super::{Builder, Fault, Parsed, TOO_DEEP, UNPARSED};
use crate::model::SymbolicStr;

/// How deep a parser may recurse. It is more than a lowering follows.
const MAX_DEPTH: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::actions::scripts) enum Class {
    /// A keyword too.
    Name,
    /// An operator, a bracket or other punctuation.
    Sign,
    Number,
    Regex,
    /// Opens a string that may hold code.
    Quote,
    /// A part of such a string, or the whole of another.
    Text,
    EndQuote,
    /// Only where a line's end is the statement's.
    Newline,
    /// Something that fits nowhere.
    Stray,
    #[default]
    End,
}

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::actions::scripts) struct Token {
    pub class: Class,
    pub starts_line: bool,
    /// Its column, if it starts a line and the language cares.
    pub indent: u16,
    pub start: u32,
    pub end: u32,
    /// The place of the token that closes it, or the end's. For one that opens nothing, its own.
    pub partner: u32,
}

/// What a lexer fills.
pub(in crate::actions::scripts) struct Tokens<'a> {
    pub source: &'a [u8],
    pub list: Vec<Token>,
    /// The places of the brackets and quotes that are open.
    pub open: Vec<usize>,
    /// For the next token.
    pub starts_line: bool,
    pub indent: u16,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Self { source, list: Vec::with_capacity(source.len() / 3), open: Vec::new(), starts_line: true, indent: 0 }
    }

    /// Past a byte order mark.
    pub fn first_offset(&self) -> usize {
        let mark = "\u{FEFF}".as_bytes();
        if self.source.starts_with(mark) { mark.len() } else { 0 }
    }

    /// Zero past the end.
    pub fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    pub fn rest(&self, at: usize) -> &'a [u8] {
        self.source.get(at..).unwrap_or_default()
    }

    pub fn text(&self, place: usize) -> &'a [u8] {
        self.list.get(place).and_then(|it| self.source.get(it.start as usize..it.end as usize)).unwrap_or_default()
    }

    /// Where the run of such bytes ends.
    pub fn skip(&self, at: usize, belongs: impl Fn(u8) -> bool) -> usize {
        let rest = self.rest(at);
        at + rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len())
    }

    pub fn line_end(&self, at: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', self.rest(at)).map_or(self.source.len(), |length| at + length)
    }

    /// Returns the token's end.
    pub fn push(&mut self, class: Class, start: usize, end: usize) -> usize {
        let (starts_line, partner) = (std::mem::take(&mut self.starts_line), self.list.len() as u32);
        let end = end.min(self.source.len());
        self.list.push(Token {
            class,
            starts_line,
            indent: self.indent,
            start: start as u32,
            end: end as u32,
            partner,
        });
        end
    }

    pub fn push_opener(&mut self, class: Class, start: usize, end: usize) -> usize {
        self.open.push(self.list.len());
        self.push(class, start, end)
    }

    /// Pairs it with the innermost open token.
    pub fn push_closer(&mut self, class: Class, start: usize, end: usize) -> usize {
        let place = self.list.len() as u32;
        if let Some(opener) = self.open.pop().and_then(|opener| self.list.get_mut(opener)) {
            opener.partner = place;
        }
        self.push(class, start, end)
    }

    /// A bracket that does not close the innermost open one is stray.
    pub fn push_closing_bracket(&mut self, at: usize) -> usize {
        let opener = self.open.last().and_then(|&place| self.text(place).last());
        match (opener, self.byte(at)) {
            (Some(b'('), b')') | (Some(b'['), b']') | (Some(b'{'), b'}') => self.push_closer(Class::Sign, at, at + 1),
            _ => self.push(Class::Stray, at, at + 1),
        }
    }

    /// Any run of digits, letters and points, with the sign of an exponent.
    pub fn push_number(&mut self, start: usize) -> usize {
        let is_hexadecimal = self.byte(start + 1).eq_ignore_ascii_case(&b'x');
        let (mut end, mut has_point) = (start, is_hexadecimal);
        loop {
            end = self.skip(end, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
            match self.byte(end) {
                b'.' if !has_point => has_point = true,
                b'+' | b'-' if !is_hexadecimal && self.byte(end - 1).eq_ignore_ascii_case(&b'e') => has_point = true,
                _ => return self.push(Class::Number, start, end),
            }
            end += 1;
        }
    }

    /// The longest of these signs, which come longest first, or else one byte.
    pub fn push_sign(&mut self, at: usize, signs: &[&str]) -> usize {
        let is_alone = !self.byte(at + 1).is_ascii_punctuation() || matches!(self.byte(at), b',' | b';');
        let sign = if is_alone { None } else { signs.iter().find(|sign| self.rest(at).starts_with(sign.as_bytes())) };
        self.push(Class::Sign, at, at + sign.map_or(1, |sign| sign.len()))
    }

    fn finish(mut self) -> Vec<Token> {
        for place in self.open {
            let end = self.list.len() as u32;
            self.list.get_mut(place).into_iter().for_each(|opener| opener.partner = end);
        }
        self.list
    }
}

/// Where a node begins.
#[derive(Clone, Copy)]
pub(in crate::actions::scripts) struct Mark {
    open: usize,
    start: u32,
}

/// A parser of the language `L`, whose rules are its further methods.
pub(in crate::actions::scripts) struct Descent<'a, L> {
    pub language: L,
    source: &'a SymbolicStr,
    tokens: Vec<Token>,
    /// The place of the current token.
    place: usize,
    pub token: Token,
    /// The current token's text, if it is a name or a sign.
    pub word: &'a str,
    /// Where the last token ended.
    end: u32,
    builder: Builder<'a>,
    depth: usize,
    is_too_deep: bool,
    fault: Option<Fault>,
}

impl<'a, L> Descent<'a, L> {
    /// `root` reads all of the tokens.
    pub fn parse(language: L, source: &'a SymbolicStr, tokens: Tokens<'_>, root: fn(&mut Self)) -> Parsed<'a> {
        let tokens = tokens.finish();
        let mut parser = Self {
            language,
            source,
            place: 0,
            token: Token::default(),
            word: "",
            end: 0,
            builder: Builder { closed: Vec::with_capacity(tokens.len()), open: Vec::new() },
            depth: 0,
            is_too_deep: false,
            fault: None,
            tokens,
        };
        parser.go_to(0);
        let start = parser.mark();
        root(&mut parser);
        parser.close(start, "program");
        parser.builder.finish(source, parser.fault)
    }

    pub fn place(&self) -> usize {
        self.place
    }

    pub fn token_at(&self, place: usize) -> Token {
        let end = self.source.len() as u32;
        let last = Token { starts_line: true, start: end, end, partner: place as u32, ..Token::default() };
        self.tokens.get(place).copied().unwrap_or(last)
    }

    pub fn word_at(&self, place: usize) -> &'a str {
        match self.tokens.get(place) {
            Some(&Token { class: Class::Name | Class::Sign, start, end, .. }) => self.text(start, end),
            _ => "",
        }
    }

    fn text(&self, start: u32, end: u32) -> &'a str {
        self.source.encoded().get(start as usize..end as usize).unwrap_or_default()
    }

    pub fn next(&self) -> Token {
        self.token_at(self.place + 1)
    }

    pub fn next_word(&self) -> &'a str {
        self.word_at(self.place + 1)
    }

    /// The place after this token, and after all of the group if it opens one.
    pub fn after_group(&self, place: usize) -> usize {
        self.token_at(place).partner as usize + 1
    }

    pub fn go_to(&mut self, place: usize) {
        if let Some(last) = self.tokens.get(place.wrapping_sub(1)).filter(|last| last.class != Class::Newline) {
            self.end = last.end;
        }
        (self.place, self.token, self.word) = (place, self.token_at(place), self.word_at(place));
    }

    pub fn advance(&mut self) {
        self.go_to(self.place + 1);
    }

    pub fn skip_group(&mut self) -> Option<()> {
        let is_closed = (self.token.partner as usize) < self.tokens.len();
        is_closed.then(|| self.go_to(self.after_group(self.place)))
    }

    pub fn is(&self, class: Class) -> bool {
        self.token.class == class
    }

    #[inline]
    pub fn eat(&mut self, word: &str) -> bool {
        let is_there = self.word == word;
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline]
    pub fn expect(&mut self, word: &str) -> Option<()> {
        self.eat(word).then_some(())
    }

    /// Makes the current token a node.
    pub fn leaf(&mut self, kind: &'a str) -> &mut Self {
        let mark = self.mark();
        self.advance();
        self.close(mark, kind)
    }

    /// The same for a name, which must be there.
    pub fn name(&mut self, kind: &'a str) -> Option<&mut Self> {
        if self.is(Class::Name) { Some(self.leaf(kind)) } else { None }
    }

    /// Keeps so many tokens as one keyword or operator of this kind.
    pub fn keep_as(&mut self, kind: &'a str, count: usize) -> &mut Self {
        let start = self.token.start;
        self.go_to(self.place + count);
        self.builder.close(self.builder.open.len(), kind, start..self.end, false);
        self
    }

    pub fn keep(&mut self) -> &mut Self {
        self.keep_as(self.word, 1)
    }

    pub fn keep_if(&mut self, word: &str) -> bool {
        let is_there = self.word == word;
        if is_there {
            self.keep();
        }
        is_there
    }

    pub fn mark(&self) -> Mark {
        Mark { open: self.builder.open.len(), start: self.token.start }
    }

    /// Makes one node of all since the mark.
    pub fn close(&mut self, mark: Mark, kind: &'a str) -> &mut Self {
        self.builder.close(mark.open, kind, mark.start..self.end.max(mark.start), true);
        self
    }

    /// Says what the last node is to its parent.
    pub fn field(&mut self, field: &'a str) {
        self.builder.set_field(field);
    }

    /// Reads one node, which is this to its parent.
    pub fn read(&mut self, field: &'a str, rule: fn(&mut Self) -> Option<()>) -> Option<()> {
        rule(self).map(|()| self.field(field))
    }

    /// Gives the last node another kind, once what follows has shown it.
    pub fn rename(&mut self, from: &str, to: &'a str) {
        if let Some(last) = self.builder.open.last_mut().filter(|last| last.kind == from) {
            last.kind = to;
        }
    }

    pub fn discard(&mut self, mark: Mark) {
        self.builder.open.truncate(mark.open);
    }

    /// Items with commas between them, and maybe after them, up to and with the closing bracket.
    pub fn items(&mut self, closer: &str, item: fn(&mut Self) -> Option<()>) -> Option<()> {
        while !self.eat(closer) {
            item(self)?;
            if self.word != closer {
                self.expect(",")?;
            }
        }
        Some(())
    }

    /// Every recursion of a parser goes through this.
    pub fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        if self.depth >= MAX_DEPTH {
            self.is_too_deep = true;
            return None;
        }
        self.depth += 1;
        let outcome = rule(self);
        self.depth -= 1;
        outcome
    }

    /// Reads a statement. After a fault, `skip` finds the next one, and at least one token is passed.
    pub fn recovering(&mut self, statement: impl FnOnce(&mut Self) -> Option<()>, skip: impl FnOnce(&mut Self)) {
        let (mark, first) = (self.mark(), self.place);
        if self.nested(statement).is_some() {
            return;
        }
        if self.place == first {
            self.advance();
        }
        skip(self);
        let reason = if self.is_too_deep { TOO_DEEP } else { UNPARSED };
        self.fault.get_or_insert((reason, mark.start as usize..self.end as usize));
        self.close(mark, "ERROR");
    }
}
