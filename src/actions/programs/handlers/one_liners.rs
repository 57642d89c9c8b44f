//! `perl -i` and `ruby -i`: the text that their code puts into the files, which is its replacements and its strings.

use super::Invocation;
use crate::actions::programs::Property;
use crate::model::symbolic::{UNKNOWN, UNKNOWN_TEXT};
use crate::model::{SymbolicStr, SymbolicText};

pub(super) fn refine(invocation: &mut Invocation<'_>) {
    if !invocation.properties.has(Property::InPlace) {
        return;
    }
    let code = SymbolicText::join([invocation.values("-e"), invocation.values("-E")].concat(), "\n");
    let mut reader = Reader { rest: &code, texts: Vec::new(), computes: code.is_empty() || code.has_unknown() };
    reader.read();
    reader.texts.extend(reader.computes.then(|| UNKNOWN_TEXT.to_owned()));
    invocation.edits = Some(SymbolicText::join(&reader.texts, "\n"));
}

struct Reader<'a> {
    rest: &'a SymbolicStr,
    texts: Vec<SymbolicText>,
    /// It does more than replace, so it may write any other text too.
    computes: bool,
}

impl Reader<'_> {
    fn read(&mut self) {
        // The first argument of Ruby's `sub` is what goes away.
        let mut awaits_pattern = false;
        while !self.rest.is_empty() {
            let (word, after) = self.rest.split_while(|c| c.is_alphanumeric() || "_$@".contains(c));
            self.rest = after;
            match word.known().unwrap_or("?") {
                "s" => self.substitution(),
                "m" | "qr" => drop(self.next().map(|open| self.quoted(open, false))),
                word @ ("q" | "qq") => self.next().into_iter().for_each(|open| self.string(open, word == "qq")),
                "if" | "unless" => {}
                "" => match self.next() {
                    Some(open @ ('/' | '"' | '\'')) if std::mem::take(&mut awaits_pattern) || open == '/' => {
                        self.quoted(open, false);
                    }
                    Some(open @ ('"' | '\'')) => self.string(open, open == '"'),
                    _ => {}
                },
                word => {
                    awaits_pattern = matches!(word, "sub" | "gsub");
                    self.computes = true;
                }
            }
        }
    }

    fn substitution(&mut self) {
        let Some(mut open) = self.next() else { return };
        self.quoted(open, false);
        if closing(open) != open {
            self.rest = self.rest.trim_start();
            open = self.next().unwrap_or(open);
        }
        self.string(open, open != '\'');
        let (flags, after) = self.rest.split_while(char::is_alphabetic);
        self.computes |= flags.contains('e');
        self.rest = after;
    }

    fn string(&mut self, open: char, interpolates: bool) {
        let text = self.quoted(open, interpolates);
        self.texts.push(text);
    }

    /// The text up to the delimiter that closes `open`. Variables and what was matched are unknown.
    fn quoted(&mut self, open: char, interpolates: bool) -> SymbolicText {
        let (mut text, mut depth) = (SymbolicText::new(), 0_usize);
        while let Some(c) = self.next() {
            let starts_name = self.rest.starts_with(|c: char| c.is_alphanumeric() || "_&{".contains(c));
            text.push(match c {
                _ if c == closing(open) && depth == 0 => break,
                '\\' => match self.next() {
                    Some('n') if interpolates => '\n',
                    Some('t') if interpolates => '\t',
                    Some('0'..='9') | None => UNKNOWN,
                    Some(escaped) => escaped,
                },
                '$' | '#' if interpolates && self.rest.starts_with('{') => {
                    self.rest = self.rest.split_once('}').map(|(_, after)| after).unwrap_or_default();
                    UNKNOWN
                }
                '$' if interpolates && starts_name => {
                    let is_number = self.rest.starts_with(|c: char| c.is_ascii_digit());
                    let is_part = |c: char| c.is_ascii_digit() || !is_number && (c.is_alphabetic() || c == '_');
                    self.rest = self.rest.strip_prefix('&').unwrap_or(self.rest.trim_start_matches(is_part));
                    UNKNOWN
                }
                _ => {
                    depth = (depth + usize::from(c == open)).saturating_sub(usize::from(c == closing(open)));
                    c
                }
            });
        }
        text
    }

    fn next(&mut self) -> Option<char> {
        let (c, after) = self.rest.split_first_char()?;
        self.rest = after;
        Some(c)
    }
}

fn closing(open: char) -> char {
    match open {
        '(' => ')',
        '[' => ']',
        '{' => '}',
        '<' => '>',
        other => other,
    }
}
