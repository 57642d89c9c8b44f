//! zsh's own parts of a word: `=rm`, `=(…)`, `<1-9>`, `(a|b)` and glob qualifiers.

use smallvec::smallvec;

use super::parameters::{ZshParameter, split_modifiers};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::syntax::heredoc::before;
use crate::actions::bash::syntax::prepare_zsh::number_range;
use crate::actions::bash::syntax::word::{Quoting, Scanner, Until, push_text};
use crate::actions::bash::syntax::{Expansion, ExpansionKind, Parameter, Part, Word, from_source, name_length};
use crate::model::SymbolicText;
use crate::model::symbolic::{UNKNOWN, UNKNOWN_TEXT, symbolic};

/// The qualifiers that only pick among the names or order them, and the letters of their values.
const PICKING: &str = "/F.@=p*%bcrwxAIERWXsStfdlUGugamhLkKMTNnYoO^-,+[]0123456789 ";

/// Keeps a row of delimiters that are never closed linear.
const MAX_DELIMITED_BYTES: usize = 1024;

/// What the qualifiers of a glob do, beyond narrowing it.
#[derive(Default)]
struct Qualifiers<'a> {
    finds_dot_files: bool,
    code: Vec<String>,
    modifiers: &'a str,
}

impl<'a> Scanner<'a, '_, '_> {
    /// Reads such a part, if one is next and the text is read as zsh. `start` is the word's source from its start on.
    pub fn zsh_part(&mut self, start: &'a str, word: &mut Word) -> Result<bool, Limit> {
        let after_equals = self.rest.strip_prefix('=').filter(|_| word.is_empty()).unwrap_or_default();
        let names_program = after_equals.starts_with(|c: char| c.is_ascii_alphabetic());
        let last = word.last().and_then(|it| if let Part::Bare(text) = it { text.chars().next_back() } else { None });
        if !self.session.is_zsh {
            // To bash these are extended globs, which take in all that a plain qualifier picks.
            let group = self.rest.strip_prefix('(').filter(|_| matches!(last, Some('*' | '?'))).unwrap_or_default();
            let mut qualifiers = group.chars().take(64).take_while(|c| *c != ')');
            self.session.has_zsh_syntax |= names_program || qualifiers.any(|c| "+:'\"{[".contains(c));
            return Ok(false);
        }
        if names_program {
            self.take(1);
            word.push(Part::Quoted(symbolic!["/", UNKNOWN, "/"]));
        } else if after_equals.starts_with('(') {
            self.take(1);
            let list = self.substitution()?;
            word.push(expansion(ExpansionKind::InputFrom(list), before(start, self.rest)));
        } else if let Some(length) = number_range(self.rest) {
            self.take(length);
            push_text(word, "[0-9]*", false);
        } else if self.rest.starts_with('(') && !self.rest.starts_with("()") && !matches!(last, Some('@' | '!' | '+')) {
            self.nested(|scanner| scanner.group(start, word))?;
        } else {
            return Ok(false);
        }
        self.session.has_zsh_syntax = true;
        Ok(true)
    }

    fn group(&mut self, start: &'a str, word: &mut Word) -> Result<(), Limit> {
        let (glob, opened) = (before(start, self.rest), self.rest);
        self.take(1);
        let inside = self.parts(Quoting::None, Until::Closer('(', ')'))?;
        self.require(")");
        let source = before(opened, self.rest).trim_start_matches('(');
        let source = source.strip_suffix(')').unwrap_or(source);
        let has_choice = inside.iter().any(|part| matches!(part, Part::Bare(text) if text.contains(['|', '~'])));
        let is_last = self.rest.chars().next().is_none_or(|c| " \t\n;&|)<>".contains(c));
        match source.strip_prefix("#q").or((is_last && !has_choice && !word.is_empty()).then_some(source)) {
            Some(source) => match qualifiers(source) {
                Some(qualifiers) => return self.qualify(glob, &qualifiers, word),
                None => self.session.complete = false,
            },
            // Flags such as `(#i)`. The rules see to letter case.
            None if source.starts_with('#') => return Ok(()),
            None => {}
        }
        // Braces give the same names, and each by itself.
        push_text(word, if has_choice { "{" } else { "" }, false);
        for part in inside {
            match part {
                Part::Bare(text) if text.contains(['(', ',', '~']) => push_text(word, "@(any)", false),
                Part::Bare(text) => push_text(word, text.replace('|', ",").encoded(), false),
                other => word.push(other),
            }
        }
        push_text(word, if has_choice { "}" } else { "" }, false);
        Ok(())
    }

    /// `glob` is the source of the word so far.
    fn qualify(&mut self, glob: &str, qualifiers: &Qualifiers<'_>, word: &mut Word) -> Result<(), Limit> {
        for part in word.iter_mut().filter(|_| qualifiers.finds_dot_files) {
            if let Part::Bare(text) = part {
                *text = text.replace("**/", UNKNOWN).replace('*', "@(any)").replace(UNKNOWN, "**/");
            }
        }
        if !qualifiers.modifiers.is_empty() {
            let modifiers = from_source(qualifiers.modifiers).to_owned();
            let zsh = ZshParameter { inner: Some(std::mem::take(word)), modifiers, ..ZshParameter::default() };
            let parameter = Parameter { zsh: Some(Box::new(zsh)), ..Parameter::default() };
            word.push(expansion(ExpansionKind::Parameter(parameter), glob));
        }
        for code in &qualifiers.code {
            // The code runs for each name, and may put others in its place.
            if code.contains("REPLY=") || code.contains("reply") {
                *word = smallvec![Part::Quoted(UNKNOWN_TEXT.to_owned())];
            }
            let each = format!("for REPLY in {glob}; do {code}\ndone >/dev/null");
            word.push(expansion(ExpansionKind::Command(self.session.list(&each)?), ""));
        }
        Ok(())
    }
}

fn expansion(kind: ExpansionKind, typed: &str) -> Part {
    Part::Expansion(Box::new(Expansion { kind, quoted: false, typed: SymbolicText::from_encoded(typed.to_owned()) }))
}

/// `None` if zsh would refuse them, or if they add words.
fn qualifiers(mut source: &str) -> Option<Qualifiers<'_>> {
    let mut found = Qualifiers::default();
    while let Some(letter) = source.chars().next() {
        let rest = source.get(letter.len_utf8()..)?;
        source = match letter {
            ':' => {
                found.modifiers = source;
                return split_modifiers(source).1.is_empty().then_some(found);
            }
            'e' => {
                let (code, rest) = delimited(rest)?;
                found.code.push(unquoted(code));
                rest
            }
            '+' if name_length(rest) > 0 => {
                let (name, rest) = rest.split_at(name_length(rest));
                found.code.push(name.to_owned());
                rest
            }
            'u' | 'g' | 'f' if rest.starts_with([':', '{', '[']) => delimited(rest)?.1,
            'D' => {
                found.finds_dot_files = true;
                rest
            }
            _ if PICKING.contains(letter) => rest,
            _ => return None,
        };
    }
    Some(found)
}

/// The text between the first character and its partner, and what follows. Quotes may enclose the two or lie within.
pub(super) fn delimited(text: &str) -> Option<(&str, &str)> {
    let opener = text.chars().next()?;
    let closer =
        [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')].iter().find(|it| it.0 == opener).map_or(opener, |it| it.1);
    let rest = text.get(opener.len_utf8()..)?;
    let mut quote = None;
    let end = rest.get(..rest.floor_char_boundary(MAX_DELIMITED_BYTES))?.find(|c| {
        let is_end = c == closer && quote.is_none();
        if matches!(c, '\'' | '"') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
        is_end
    })?;
    let (inside, after) = (rest.get(..end)?, rest.get(end + closer.len_utf8()..)?);
    match opener {
        '\'' | '"' => Some((delimited(inside)?.0, after)),
        _ => Some((inside, after)),
    }
}

/// zsh takes one level of quotes from the code before it runs it.
fn unquoted(code: &str) -> String {
    let (mut text, mut quote, mut chars) = (String::new(), None, code.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' if quote != Some('\'') => text.extend(chars.next()),
            '\'' | '"' if quote.is_none_or(|open| open == c) => quote = quote.xor(Some(c)),
            _ => text.push(c),
        }
    }
    text
}
