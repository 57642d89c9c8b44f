//! A runner's own words. The table sorts them for policies, and may not say where the task's arguments start.

use crate::actions::programs::{Arg, Invocation};

pub(super) struct Words<'a> {
    /// Those that have not been read.
    rest: std::vec::IntoIter<&'a str>,
    /// The flags that take a value, with blanks between them.
    valued: &'static str,
    flags: Vec<(&'a str, Option<&'a str>)>,
    flags_ended: bool,
}

impl<'a> Words<'a> {
    pub fn of(invocation: &Invocation<'a>, valued: &'static str) -> Self {
        Self::in_args(invocation.words, valued)
    }

    pub fn in_args(words: &'a [Arg], valued: &'static str) -> Self {
        Self::new(words.iter().map(|word| word.text.encoded()).collect(), valued)
    }

    pub fn new(words: Vec<&'a str>, valued: &'static str) -> Self {
        Self { rest: words.into_iter(), valued, flags: Vec::new(), flags_ended: false }
    }

    /// Reads flags up to the next operand.
    pub fn operand(&mut self) -> Option<&'a str> {
        loop {
            let word = self.rest.next()?;
            if self.flags_ended || !word.starts_with('-') || word == "-" {
                return Some(word);
            }
            let is_short = |(name, value): &(&str, &str)| !value.is_empty() && is_one_of(name, self.valued);
            let flag = match (word.split_once('='), word.split_at_checked(2).filter(is_short)) {
                _ if word == "--" => {
                    self.flags_ended = true;
                    continue;
                }
                _ if is_one_of(word, self.valued) => (word, self.rest.next()),
                (Some((name, value)), _) | (_, Some((name, value))) => (name, Some(value)),
                _ => (word, None),
            };
            self.flags.push(flag);
        }
    }

    /// Reads all flags, and returns the operands between them.
    pub fn operands(&mut self) -> Vec<&'a str> {
        std::iter::from_fn(|| self.operand()).collect()
    }

    /// The words that are left, whatever they look like.
    pub fn rest(&self) -> &[&'a str] {
        self.rest.as_slice()
    }

    pub fn flags(&self) -> &[(&'a str, Option<&'a str>)] {
        &self.flags
    }

    /// Whether one of these flags has been read, and not switched off with `=false`.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().rfind(|(name, _)| is_one_of(name, names)).is_some_and(|(_, value)| *value != Some("false"))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.flags.iter().filter(|(name, _)| is_one_of(name, names)).filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }
}

/// `names` have blanks between them.
pub(super) fn is_one_of(word: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|name| name == word)
}

/// Splits a short command line at blanks outside quotes.
pub(super) fn split_quoted(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for c in line.chars() {
        match quote {
            Some(open) if c == open => quote = None,
            None if c.is_whitespace() => words.extend(word.take()),
            None if matches!(c, '"' | '\'') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}
