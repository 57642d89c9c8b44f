//! Reads one word from its source text: quotes, escapes and expansions.

use super::coverage::is_separator;
use super::parser::Session;
use super::{Assigned, Assignment, Expansion, ExpansionKind, List, Parameter, Part, Word, from_source, name_length};
use crate::actions::bash::escapes::{self, Dialect};
use crate::actions::bash::limits::Limit;
use crate::model::SymbolicStr;

/// Longer operators come before their prefixes.
const OPERATORS: [&str; 22] = [
    ":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", ":",
    "@",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    None,
    Double,
    /// Within `"${…}"` or arithmetic: quoted, but a `"` opens a further string.
    Inner,
    Heredoc,
}

#[derive(Clone, Copy)]
pub(super) enum Until {
    End,
    Separator,
    AnyOf(&'static [char]),
    /// The closer that balances an opener which has been read.
    Closer(char, char),
}

pub(super) struct Scanner<'a, 's, 'b> {
    pub rest: &'a str,
    pub session: &'s mut Session<'b>,
}

impl<'a, 's, 'b> Scanner<'a, 's, 'b> {
    pub fn new(text: &'a str, session: &'s mut Session<'b>) -> Self {
        Self { rest: text, session }
    }

    /// The text must be exactly one word.
    pub fn word(mut self) -> Result<Word, Limit> {
        let word = self.parts(Quoting::None, Until::Separator)?;
        self.finish();
        Ok(word)
    }

    /// The word that starts the text, and its length.
    pub fn first_word(mut self) -> Result<(Word, usize), Limit> {
        let length = self.rest.len();
        let word = self.parts(Quoting::None, Until::Separator)?;
        Ok((word, length - self.rest.len()))
    }

    /// Several words and the operators between them, as in `[[ … ]]`.
    pub fn loose(mut self) -> Result<Word, Limit> {
        self.parts(Quoting::None, Until::End)
    }

    pub fn arithmetic(mut self) -> Result<Word, Limit> {
        self.parts(Quoting::Inner, Until::End)
    }

    pub fn heredoc(mut self) -> Result<Word, Limit> {
        self.parts(Quoting::Heredoc, Until::End)
    }

    /// The text must be exactly one assignment.
    pub fn assignment(mut self) -> Result<Assignment, Limit> {
        let assignment = self.next_assignment()?;
        self.finish();
        Ok(assignment)
    }

    /// The assignment that starts the text, and its length.
    pub fn first_assignment(mut self) -> Result<(Assignment, usize), Limit> {
        let length = self.rest.len();
        Ok((self.next_assignment()?, length - self.rest.len()))
    }

    fn next_assignment(&mut self) -> Result<Assignment, Limit> {
        let name = from_source(self.take(name_length(self.rest))).to_owned();
        let index = self.index()?;
        let append = self.eat("+");
        self.require("=");
        let value = if self.eat("(") {
            Assigned::Array(self.elements()?)
        } else {
            Assigned::Scalar(self.parts(Quoting::None, Until::Separator)?)
        };
        Ok(Assignment { name, index, append, value })
    }

    fn elements(&mut self) -> Result<Vec<Word>, Limit> {
        let mut words = Vec::new();
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\n']);
            if self.eat("#") {
                self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
            } else if !self.eat("\\\n") {
                let word = self.parts(Quoting::None, Until::Separator)?;
                if word.is_empty() {
                    self.require(")");
                    return Ok(words);
                }
                words.push(word);
            }
        }
    }

    /// Text that is left over means that the parser and bash disagree on where the word ends.
    fn finish(&mut self) {
        self.session.complete &= self.rest.is_empty();
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    pub fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    pub fn require(&mut self, closer: &str) {
        let found = self.eat(closer);
        self.session.complete &= found;
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Limit>) -> Result<T, Limit> {
        self.session.enter()?;
        let result = read(self);
        self.session.budget.leave();
        result
    }

    pub fn parts(&mut self, quoting: Quoting, until: Until) -> Result<Word, Limit> {
        let mut word = Word::new();
        let quoted = quoting != Quoting::None;
        // Brackets that are open: those that `until` counts, or those of an extended glob.
        let mut open = 0_usize;
        let start = self.rest;
        while let Some(c) = self.rest.chars().next() {
            if matches!((until, c), (Until::Separator, '=' | '(' | '<'))
                && open == 0
                && self.zsh_part(start, &mut word)?
            {
                continue;
            }
            let starts_process = !quoted && matches!(c, '<' | '>') && self.rest.get(1..2) == Some("(");
            match until {
                Until::AnyOf(ends) if ends.contains(&c) => break,
                Until::Closer(opener, _) if c == opener => open += 1,
                Until::Closer(_, closer) if c == closer && open == 0 => break,
                Until::Closer(_, closer) if c == closer => open -= 1,
                Until::Separator if c == '(' && (open > 0 || ends_in_glob_operator(&word)) => open += 1,
                Until::Separator if c == ')' && open > 0 => open -= 1,
                Until::Separator if is_separator(c) && open == 0 && !starts_process => break,
                _ => {}
            }
            match c {
                '\\' => self.escape(quoting, &mut word),
                '\'' if !quoted => {
                    self.take(1);
                    let text = self.take(self.rest.find('\'').unwrap_or(self.rest.len()));
                    push_text(&mut word, text, true);
                    self.require("'");
                }
                '"' if matches!(quoting, Quoting::None | Quoting::Inner) => self.double_quoted(&mut word)?,
                '$' | '`' => self.expansion(quoting, &mut word)?,
                _ if starts_process => self.expansion(quoting, &mut word)?,
                _ => {
                    let is_plain = |byte: &u8| match until {
                        Until::End | Until::AnyOf(['"']) if quoted => !b"\\$`\"".contains(byte),
                        Until::Separator if *byte == b'/' => true,
                        _ => byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_.=".contains(byte),
                    };
                    let length = self.rest.bytes().take_while(is_plain).count().max(1);
                    push_text(&mut word, self.take(length), quoted);
                }
            }
        }
        Ok(word)
    }

    fn escape(&mut self, quoting: Quoting, word: &mut Word) {
        self.take(1);
        let escapes = |c: char| match quoting {
            Quoting::None => true,
            Quoting::Double => "$`\\\"".contains(c),
            Quoting::Inner => "$`\\\"}".contains(c),
            Quoting::Heredoc => "$`\\".contains(c),
        };
        match self.rest.chars().next() {
            Some('\n') => drop(self.take(1)),
            Some(c) if escapes(c) => push_text(word, self.take(c.len_utf8()), true),
            _ => push_text(word, "\\", true),
        }
    }

    pub fn double_quoted(&mut self, word: &mut Word) -> Result<(), Limit> {
        self.take(1);
        let parts = self.parts(Quoting::Double, Until::AnyOf(&['"']))?;
        self.require("\"");
        if parts.is_empty() {
            push_text(word, "", true);
        }
        for part in parts {
            match (word.last_mut(), part) {
                (Some(Part::Quoted(last)), Part::Quoted(text)) => last.push(text),
                (_, part) => word.push(part),
            }
        }
        Ok(())
    }

    pub fn expansion(&mut self, quoting: Quoting, word: &mut Word) -> Result<(), Limit> {
        let start = self.rest;
        let quoted = quoting != Quoting::None;
        let opener = self.take(1);
        while opener == "$" && self.eat("\\\n") {}
        let kind = match (opener, self.rest.chars().next()) {
            ("`", _) => ExpansionKind::Command(self.backticks(quoting)?),
            ("<", _) => ExpansionKind::InputFrom(self.substitution()?),
            (">", _) => ExpansionKind::OutputTo(self.substitution()?),
            (_, Some('(')) => self.parenthesised()?,
            (_, Some('{')) => ExpansionKind::Parameter(self.nested(|scanner| scanner.braced(quoted))?),
            (_, Some('[')) => ExpansionKind::Arithmetic(self.index()?.unwrap_or_default()),
            (_, Some('"')) if !quoted => return self.double_quoted(word),
            (_, Some('\'')) if !quoted => {
                self.take(1);
                let text = escapes::decode(from_source(self.until_unescaped('\'')), Dialect::Quotes).text;
                push_symbolic(word, text.before('\0'), true);
                return Ok(());
            }
            _ if let Some(parameter) = self.short_zsh_parameter()? => ExpansionKind::Parameter(parameter),
            _ => match self.parameter_name(false) {
                "" => {
                    push_text(word, "$", quoted);
                    return Ok(());
                }
                name => {
                    ExpansionKind::Parameter(Parameter { name: from_source(name).to_owned(), ..Parameter::default() })
                }
            },
        };
        let typed = super::heredoc::before(start, self.rest);
        self.session.budget.spend(size_of::<Expansion>() + typed.len())?;
        word.push(Part::Expansion(Box::new(Expansion { kind, quoted, typed: from_source(typed).to_owned() })));
        Ok(())
    }

    /// The text before the next such character that no backslash escapes; both are consumed.
    fn until_unescaped(&mut self, closer: char) -> &'a str {
        let mut escaped = false;
        let end = self.rest.find(|c| {
            let found = c == closer && !escaped;
            escaped = c == '\\' && !escaped;
            found
        });
        self.session.complete &= end.is_some();
        let text = self.take(end.unwrap_or(self.rest.len()));
        self.take(1);
        text
    }

    fn backticks(&mut self, quoting: Quoting) -> Result<List, Limit> {
        let mut body = String::new();
        let mut chars = self.until_unescaped('`').chars().peekable();
        while let Some(c) = chars.next() {
            let is_escaped =
                |next: &char| c == '\\' && ("$`\\".contains(*next) || (*next == '"' && quoting == Quoting::Double));
            body.push(chars.next_if(is_escaped).unwrap_or(c));
        }
        self.session.nested(|session| session.list(&body))
    }

    /// `$((` opens arithmetic only if its two parentheses close together.
    fn parenthesised(&mut self) -> Result<ExpansionKind, Limit> {
        let (start, complete) = (self.rest, self.session.complete);
        if self.eat("((") {
            let expression = self.nested(|scanner| scanner.parts(Quoting::Inner, Until::Closer('(', ')')))?;
            if self.eat("))") {
                return Ok(ExpansionKind::Arithmetic(expression));
            }
            self.rest = start;
            self.session.complete = complete;
        }
        self.substitution().map(ExpansionKind::Command)
    }

    pub fn substitution(&mut self) -> Result<List, Limit> {
        self.take(1);
        if self.session.is_direct {
            let (list, length) = super::direct::substitution(self.rest, self.session)?;
            self.take(length);
            self.require(")");
            return Ok(list);
        }
        let length = self.session.body_length(self.rest)?;
        let body = self.take(length.unwrap_or(self.rest.len()));
        self.require(")");
        self.session.nested(|session| session.list(body))
    }

    pub fn parameter_name(&mut self, braced: bool) -> &'a str {
        let length = match self.rest.chars().next() {
            Some('0'..='9') if braced => self.rest.bytes().take_while(u8::is_ascii_digit).count(),
            Some('0'..='9' | '@' | '*' | '#' | '?' | '-' | '$' | '!') => 1,
            _ => name_length(self.rest),
        };
        let name = self.take(length);
        // bash joins the lines first, and so may read a longer name.
        self.session.complete &= self
            .rest
            .strip_prefix("\\\n")
            .is_none_or(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'));
        name
    }

    pub fn index(&mut self) -> Result<Option<Word>, Limit> {
        if !self.eat("[") {
            return Ok(None);
        }
        let index = self.nested(|scanner| scanner.parts(Quoting::Inner, Until::Closer('[', ']')))?;
        self.require("]");
        Ok(Some(index))
    }

    fn braced(&mut self, quoted: bool) -> Result<Parameter, Limit> {
        self.take(1);
        let mut parameter = Parameter { zsh: self.zsh_flags(), ..Parameter::default() };
        if self.rest.starts_with(['#', '!']) && !self.rest.get(1..).is_some_and(|rest| rest.starts_with(['}', ':'])) {
            parameter.prefix = self.take(1).chars().next();
        }
        if !self.inner_zsh_expansion(&mut parameter, quoted)? {
            parameter.name = from_source(self.parameter_name(true)).to_owned();
        }
        // In `${ command; }` newer shells run the command.
        self.session.complete &= !self.rest.starts_with([' ', '\t', '\n', '|', '(']) || !parameter.name.is_empty();
        parameter.index = self.index()?.map(Word::into_vec);
        self.zsh_operator(&mut parameter)?;
        parameter.operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        let is_pattern = parameter.operator.starts_with(['#', '%', '/', '^', ',']);
        let quoting = if (quoted && !is_pattern) || parameter.operator == ":" { Quoting::Inner } else { Quoting::None };
        if parameter.operator.starts_with('/') {
            parameter.operand = self.parts(quoting, Until::AnyOf(&['/', '}']))?.into_vec();
            self.eat("/");
            parameter.replacement = self.parts(quoting, Until::AnyOf(&['}']))?.into_vec();
        } else {
            parameter.operand = self.parts(quoting, Until::AnyOf(&['}']))?.into_vec();
        }
        self.require("}");
        Ok(parameter)
    }
}

pub(super) fn push_text(word: &mut Word, source: &str, quoted: bool) {
    push_symbolic(word, from_source(source), quoted);
}

fn push_symbolic(word: &mut Word, text: &SymbolicStr, quoted: bool) {
    match (word.last_mut(), quoted) {
        (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => last.push(text),
        (_, true) => word.push(Part::Quoted(text.to_owned())),
        (_, false) => word.push(Part::Bare(text.to_owned())),
    }
}

fn ends_in_glob_operator(word: &Word) -> bool {
    matches!(word.last(), Some(Part::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']))
}
