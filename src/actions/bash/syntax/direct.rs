//! Reads shell text in one pass, if it has only the usual forms.
//!
//! `shuck` builds a large tree of which we keep only the outline, and a hook that calls it must first load its code.
//! This gives up at whatever is rare, faulty or read otherwise by zsh, and leaves the whole text to `shuck`. A
//! test holds it to the tree that [`lower`](super::lower) gives.

use std::sync::Arc;

use smallvec::smallvec;

use super::coverage::{is_keyword, is_separator};
use super::lower::{closing_parenthesis, location};
use super::parser::Session;
use super::word::Scanner;
use super::{
    Arm, Assignment, Command, Function, Link, List, Part, Redirect, RedirectKind, Statement, Word, from_source,
    heredoc, name_length,
};
use crate::actions::bash::limits::Limit;

/// The words that end a list.
const CLOSERS: [&str; 8] = ["}", "then", "elif", "else", "fi", "do", "done", "esac"];
const DECLARERS: [&str; 5] = ["declare", "export", "local", "readonly", "typeset"];
/// Each before those that it starts with, and with its usual descriptor.
const REDIRECTS: [(&str, RedirectKind, u32); 10] = [
    ("<<<", RedirectKind::HereString, 0),
    ("<<-", RedirectKind::Heredoc, 0),
    ("<<", RedirectKind::Heredoc, 0),
    ("<&", RedirectKind::CopyInput, 0),
    ("<", RedirectKind::Read, 0),
    (">>", RedirectKind::Append, 1),
    (">&", RedirectKind::CopyOutput, 1),
    (">", RedirectKind::Write, 1),
    ("&>>", RedirectKind::Append, 1),
    ("&>", RedirectKind::Write, 1),
];

enum Stop {
    Unusual,
    Limit(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

fn require(is_usual: bool) -> Result<(), Stop> {
    if is_usual { Ok(()) } else { Err(Stop::Unusual) }
}

/// Whether each bracket and brace outside quotes has its partner in the word, or the word is that of `[ … ]`.
fn has_paired_brackets(word: &Word) -> bool {
    let bare = || word.iter().filter_map(|part| if let Part::Bare(text) = part { Some(text.encoded()) } else { None });
    let is_paired = |open: u8, close: u8| {
        let step = |depth: usize, byte| (depth + usize::from(byte == open)).checked_sub(usize::from(byte == close));
        bare().flat_map(str::bytes).try_fold(0, step) == Some(0)
    };
    is_paired(b'{', b'}') && is_paired(b'[', b']') || matches!(&word[..], [Part::Bare(it)] if it.is_one_of(&["[", "]"]))
}

/// `None` if the text is left to `shuck`. The session is then of no further use.
pub(super) fn read(source: &str, session: &mut Session<'_>) -> Result<Option<List>, Limit> {
    session.budget.spend_on_parsing(source)?;
    // `shuck` takes the second `$` to open something, and where the two readers differ the text must stay unclear.
    if source.contains("$${") || source.contains("$$(") {
        return Ok(None);
    }
    session.is_direct = true;
    let counted = session.located_length.map(|_| (0, 1));
    let mut reader = Reader { source, at: 0, session, is_substitution: false, counted, heredocs: None };
    match reader.statements() {
        Err(Stop::Limit(limit)) => Err(limit),
        Err(Stop::Unusual) => Ok(None),
        Ok(list) => {
            let is_whole = reader.at == source.len() && reader.heredocs.is_none();
            Ok((is_whole && session.complete && !session.has_zsh_syntax).then_some(list))
        }
    }
}

/// The commands of a substitution, from the text after its `(`, and their length. What is unusual leaves the session
/// incomplete, and so the whole text to `shuck`.
pub(super) fn substitution(source: &str, session: &mut Session<'_>) -> Result<(List, usize), Limit> {
    let mut reader = Reader { source, at: 0, session, is_substitution: true, counted: None, heredocs: None };
    let (list, length) = match reader.inner() {
        Err(Stop::Limit(limit)) => return Err(limit),
        Ok(list) if reader.byte(0) == Some(b')') => (list, reader.at),
        _ => (List::new(), source.len()),
    };
    session.budget.spend_on_parsing(source.get(..length).unwrap_or_default())?;
    Ok((list, length))
}

struct Reader<'a, 's, 'b> {
    source: &'a str,
    at: usize,
    session: &'s mut Session<'b>,
    is_substitution: bool,
    /// An offset, and the number of its line. `None` if the statements get no location.
    counted: Option<(usize, usize)>,
    /// The end of the current line, and the offset after the heredocs that follow it.
    heredocs: Option<(usize, usize)>,
}

impl<'a> Reader<'a, '_, '_> {
    fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    fn byte(&self, ahead: usize) -> Option<u8> {
        self.source.as_bytes().get(self.at + ahead).copied()
    }

    /// Passes blanks and a comment, up to the line's end.
    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            self.at += match self.byte(0) {
                Some(b' ' | b'\t') => 1,
                Some(b'\\') if self.byte(1) == Some(b'\n') => 2,
                Some(b'#') => self.rest_of_line(),
                _ => return,
            }
        }
    }

    #[inline(never)]
    fn rest_of_line(&self) -> usize {
        self.rest().find('\n').unwrap_or(self.rest().len())
    }

    fn skip_lines(&mut self) -> Result<(), Stop> {
        self.skip_blanks();
        while self.byte(0) == Some(b'\n') {
            let (line_end, next) = self.heredocs.take().unwrap_or((self.at, self.at + 1));
            require(line_end == self.at)?;
            self.at = next;
            self.skip_blanks();
        }
        Ok(())
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.skip_blanks();
        let is_there = self.rest().starts_with(sign);
        self.at += if is_there { sign.len() } else { 0 };
        is_there
    }

    /// The next word's text, if it is short enough to be a keyword.
    fn keyword(&self) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().take(9).take_while(|&byte| !is_separator(byte.into())).count();
        rest.get(..length).unwrap_or_default()
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.keyword() == keyword && self.eat(keyword)
    }

    /// Up to a closer, which is not taken.
    fn statements(&mut self) -> Result<List, Stop> {
        let mut list = List::new();
        loop {
            self.skip_lines()?;
            if matches!(self.byte(0), None | Some(b')' | b';')) || CLOSERS.contains(&self.keyword()) {
                return Ok(list);
            }
            self.chain(&mut list)?;
            match (self.byte(0), self.byte(1)) {
                (Some(b';'), Some(b';' | b'&')) => return Ok(list),
                (Some(b';'), _) => self.at += 1,
                (Some(b'&'), next) => {
                    require(!matches!(next, Some(b'!' | b'|')))?;
                    self.at += 1;
                    list.last_mut().into_iter().for_each(|last| last.background = true);
                }
                (None | Some(b'\n' | b')'), _) => {}
                _ => require(CLOSERS.contains(&self.keyword()))?,
            }
        }
    }

    fn inner(&mut self) -> Result<List, Stop> {
        self.session.enter()?;
        let list = self.statements()?;
        self.session.budget.leave();
        Ok(list)
    }

    /// A list that is not empty, and the keyword after it.
    fn body(&mut self, closer: &str) -> Result<List, Stop> {
        let list = self.inner()?;
        require(!list.is_empty() && (closer.is_empty() || self.eat_keyword(closer)))?;
        Ok(list)
    }

    fn chain(&mut self, list: &mut List) -> Result<(), Stop> {
        let mut link = Link::Then;
        loop {
            let negated = link != Link::Pipe && self.eat_keyword("!");
            list.push(Statement { link, negated, ..self.statement()? });
            self.skip_blanks();
            link = match (self.byte(0), self.byte(1)) {
                (Some(b'&'), Some(b'&')) => Link::And,
                (Some(b'|'), Some(b'|')) => Link::Or,
                (Some(b'|'), _) => Link::Pipe,
                _ => return Ok(()),
            };
            self.at += if link == Link::Pipe { 1 } else { 2 };
            self.skip_lines()?;
        }
    }

    /// It ends just after its last word.
    fn statement(&mut self) -> Result<Statement, Stop> {
        self.skip_blanks();
        let (start, line, mut redirects) = (self.at, self.line(), Vec::new());
        let command = match self.compound()? {
            Some(command) => {
                while let Some(redirect) = self.redirect()? {
                    redirects.push(redirect);
                }
                command
            }
            None => self.simple(&mut redirects)?,
        };
        let location = line.zip(self.source.get(start..self.at)).map(|(line, text)| location(line, text));
        Ok(Statement { link: Link::Then, negated: false, background: false, command, redirects, location })
    }

    fn line(&mut self) -> Option<usize> {
        let (from, line) = self.counted.as_mut()?;
        let passed = self.source.as_bytes().get(*from..self.at).unwrap_or_default();
        (*from, *line) = (self.at, *line + memchr::memchr_iter(b'\n', passed).count());
        Some(*line)
    }

    fn compound(&mut self) -> Result<Option<Command>, Stop> {
        if self.byte(0) == Some(b'(') {
            return self.parenthesised().map(Some);
        }
        let keyword = self.keyword();
        let read: fn(&mut Self) -> Result<Command, Stop> = match keyword {
            "{" => |reader| reader.body("}").map(Command::Group),
            "if" => Self::branches,
            "while" => |reader| reader.repeat(false),
            "until" => |reader| reader.repeat(true),
            "for" => Self::each,
            "case" => Self::case,
            "function" => Self::function_with_keyword,
            "[[" => Self::test,
            "!" | "]]" | "in" | "time" | "select" | "coproc" | "repeat" => return Err(Stop::Unusual),
            _ => return require(!CLOSERS.contains(&keyword) && !keyword.starts_with('{')).map(|()| None),
        };
        self.at += keyword.len();
        read(self).map(Some)
    }

    fn parenthesised(&mut self) -> Result<Command, Stop> {
        if self.byte(1) != Some(b'(') {
            self.at += 1;
            let list = self.body("")?;
            return require(self.eat(")")).map(|()| Command::Subshell(list));
        }
        let inside = closing_parenthesis(self.rest()).and_then(|end| self.rest().get(1..end)).ok_or(Stop::Unusual)?;
        require(closing_parenthesis(inside) == Some(inside.len() - 1) && !inside.contains(['\'', '"', ';', '\n']))?;
        self.at += inside.len() + 2;
        Ok(Command::Arithmetic(Scanner::new(inside, self.session).arithmetic()?))
    }

    fn test(&mut self) -> Result<Command, Stop> {
        let start = self.at - "[[".len();
        let inside = self.rest().split_once(" ]]").ok_or(Stop::Unusual)?.0;
        self.at += inside.len() + 1;
        require(self.eat_keyword("]]") && !inside.contains([';', '\n']) && !inside.contains(" #"))?;
        Ok(Command::Test(Scanner::new(self.source.get(start..self.at).unwrap_or_default(), self.session).loose()?))
    }

    fn branches(&mut self) -> Result<Command, Stop> {
        let mut branches = vec![(self.body("then")?, self.body("")?)];
        while self.eat_keyword("elif") {
            branches.push((self.body("then")?, self.body("")?));
        }
        let otherwise = if self.eat_keyword("else") { self.body("")? } else { List::new() };
        require(self.eat_keyword("fi")).map(|()| Command::If { branches, otherwise })
    }

    fn repeat(&mut self, until: bool) -> Result<Command, Stop> {
        Ok(Command::While { condition: self.body("do")?, until, body: self.body("done")? })
    }

    fn each(&mut self) -> Result<Command, Stop> {
        self.skip_blanks();
        let name = self.rest().get(..name_length(self.rest())).unwrap_or_default();
        self.at += name.len();
        require(!name.is_empty() && self.keyword().is_empty())?;
        let mut words = self.eat_keyword("in").then(Vec::new);
        while let Some(words) = &mut words
            && self.starts_word()
        {
            words.push(self.word()?);
        }
        self.eat(";");
        self.skip_lines()?;
        require(self.eat_keyword("do"))?;
        Ok(Command::For { name: from_source(name).to_owned(), words, selects: false, body: self.body("done")? })
    }

    fn case(&mut self) -> Result<Command, Stop> {
        let (subject, mut arms) = (self.word()?, Vec::new());
        self.skip_lines()?;
        require(self.eat_keyword("in"))?;
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(Command::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = vec![self.word()?];
            while !self.eat(")") {
                require(self.eat("|"))?;
                patterns.push(self.word()?);
            }
            arms.push(Arm { patterns, body: self.inner()?, falls_through: false });
            require(self.keyword() == "esac" || self.eat(";;") && self.byte(0) != Some(b'&'))?;
        }
    }

    fn function_with_keyword(&mut self) -> Result<Command, Stop> {
        let name = self.word()?;
        require(!self.eat("(") || self.eat(")"))?;
        self.function(&name)
    }

    /// From after its parentheses.
    fn function(&mut self, name: &Word) -> Result<Command, Stop> {
        let [Part::Bare(name)] = name.as_slice() else { return Err(Stop::Unusual) };
        self.skip_lines()?;
        require(self.keyword() == "{" && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-:.".contains(c)))?;
        Ok(Command::Function(Arc::new(Function { name: name.clone(), body: vec![self.statement()?] })))
    }

    fn simple(&mut self, redirects: &mut Vec<Redirect>) -> Result<Command, Stop> {
        let (mut assignments, mut words, mut declares) = (Vec::new(), Vec::<Word>::new(), false);
        loop {
            let end = self.at;
            self.skip_blanks();
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if !self.starts_word() {
                if let ([name], [], []) = (words.as_slice(), assignments.as_slice(), redirects.as_slice())
                    && self.eat("(")
                {
                    return require(self.eat(")")).and_then(|()| self.function(name));
                }
                self.at = end;
                require(!(words.is_empty() && assignments.is_empty() && redirects.is_empty()))?;
                return Ok(Command::Simple { assignments, words });
            } else if (words.is_empty() || declares) && self.starts_assignment()? {
                let assignment = self.assignment()?;
                if declares {
                    words.push(smallvec![Part::Assignment(Box::new(assignment))])
                } else {
                    assignments.push(assignment)
                }
            } else {
                let is_name = words.is_empty();
                declares |= is_name && DECLARERS.contains(&self.keyword());
                require(!is_name || self.keyword() != "repeat" && self.byte(0) != Some(b'{'))?;
                // `shuck` takes it for a keyword even after a redirect or an assignment, as zsh may.
                require(!is_name || (redirects.is_empty() && assignments.is_empty()) || !is_keyword(self.keyword()))?;
                words.push(self.word()?);
            }
        }
    }

    fn starts_word(&mut self) -> bool {
        self.skip_blanks();
        let is_process = matches!((self.byte(0), self.byte(1)), (Some(b'<' | b'>'), Some(b'(')));
        is_process || self.byte(0).is_some_and(|byte| !is_separator(byte.into()))
    }

    fn word(&mut self) -> Result<Word, Stop> {
        require(self.starts_word())?;
        let (word, length) = Scanner::new(self.rest(), self.session).first_word()?;
        // A command with a stray one may be PowerShell, such as `ls | % {rm $_}`, and must stay unclear to be read so.
        require(self.session.located_length.is_some() || has_paired_brackets(&word))?;
        self.pass_word(length).map(|()| word)
    }

    fn pass_word(&mut self, length: usize) -> Result<(), Stop> {
        let text = self.rest().get(..length).unwrap_or_default();
        self.at += length;
        // `{name}>` is a redirect, and shells disagree on where `"${x:-'}'}"` ends.
        let names_descriptor = text.ends_with('}') && matches!(self.byte(0), Some(b'<' | b'>'));
        let opens_quote = |after: &str| after.split('}').next().is_some_and(|it| it.matches('\'').count() % 2 == 1);
        let has_open_quote = text.bytes().any(|byte| byte == b'\'') && text.split("${").skip(1).any(opens_quote);
        require(self.session.complete && !names_descriptor && !has_open_quote)
    }

    fn starts_assignment(&self) -> Result<bool, Stop> {
        let length = name_length(self.rest());
        match (self.byte(length), self.byte(length + 1)) {
            _ if length == 0 => Ok(false),
            (Some(b'[' | b'\\'), _) => Err(Stop::Unusual),
            (first, second) => Ok(first == Some(b'=') || (first, second) == (Some(b'+'), Some(b'='))),
        }
    }

    fn assignment(&mut self) -> Result<Assignment, Stop> {
        let (assignment, length) = Scanner::new(self.rest(), self.session).first_assignment()?;
        self.pass_word(length)?;
        require(self.keyword().is_empty()).map(|()| assignment)
    }

    /// Stays where it is if none is next.
    fn redirect(&mut self) -> Result<Option<Redirect>, Stop> {
        let start = self.at;
        self.skip_blanks();
        let digits = (0..).take_while(|&ahead| self.byte(ahead).is_some_and(|byte| byte.is_ascii_digit())).count();
        let may_be_one = matches!(self.byte(digits), Some(b'<' | b'>' | b'&')) && self.byte(digits + 1) != Some(b'(');
        let is_next = |sign: &str| self.rest().get(digits..).is_some_and(|rest| rest.starts_with(sign));
        let found = may_be_one.then(|| REDIRECTS.into_iter().find(|(sign, ..)| is_next(sign)));
        let Some((sign, kind, usual)) = found.flatten() else {
            self.at = start;
            return Ok(None);
        };
        let (number, _) = self.rest().split_at(digits);
        require(digits <= 2 && (digits == 0 || !sign.starts_with('&')))?;
        self.at += digits + sign.len();
        // zsh has `>! file` and `<1-9>`.
        let may_be_range = sign == "<" && matches!(self.byte(0), Some(b'-' | b'0'..=b'9'));
        require(!may_be_range && !self.eat("!"))?;
        let word = self.word()?;
        // In `>2>&1`, the word is the next redirect's descriptor.
        require(!matches!(self.byte(0), Some(b'<' | b'>')))?;
        let word = if kind == RedirectKind::Heredoc { self.heredoc(&word, sign == "<<-")? } else { word };
        Ok(Some(Redirect { descriptor: Some(number.parse().unwrap_or(usual)), variable: None, kind, word }))
    }

    /// Its body is read ahead. If a word then turns out to pass the line's end, the text is unusual.
    fn heredoc(&mut self, delimiter: &Word, strips_tabs: bool) -> Result<Word, Stop> {
        // Shells disagree on where one ends in a substitution.
        require(!self.is_substitution)?;
        let (delimiter, expands) = heredoc::delimiter(delimiter);
        let (line_end, start) = match self.heredocs {
            Some(earlier) => earlier,
            None => self.rest().find('\n').map(|at| (self.at + at, self.at + at + 1)).ok_or(Stop::Unusual)?,
        };
        let rest = self.source.get(start..).unwrap_or_default();
        let body = heredoc::body(rest, delimiter.encoded(), expands, strips_tabs);
        let last_line = rest.get(..body.length).and_then(|text| text.rsplit('\n').next()).unwrap_or_default();
        require(!delimiter.is_empty() && last_line.trim_start_matches('\t') == delimiter.encoded())?;
        self.heredocs = Some((line_end, self.source.len().min(start + body.length + 1)));
        Ok(body.into_word(expands, self.session)?)
    }
}

#[cfg(test)]
mod tests;
