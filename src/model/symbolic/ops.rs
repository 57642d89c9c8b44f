//! Cutting and joining symbolic text. Each method does what its namesake on `str` or `String` does, with a
//! wildcard as one more character: `$x/a` does not start with `/`, though it may stand for something that does.

use std::ops::Range;
use std::str::FromStr;

use super::{SharedText, SymbolicStr, SymbolicText};

/// What may be added to symbolic text. A string that is not a constant has to be escaped first.
pub(crate) trait Piece {
    fn bytes(&self) -> usize;
    fn add_to(&self, text: &mut SymbolicText);
}

impl Piece for char {
    fn bytes(&self) -> usize {
        self.len_utf8()
    }

    fn add_to(&self, text: &mut SymbolicText) {
        text.0.push(*self);
    }
}

macro_rules! pieces {
    ($($type:ty: $text:ident => $encoded:expr;)*) => {$(
        impl Piece for $type {
            fn bytes(&self) -> usize {
                self.len()
            }

            fn add_to(&self, whole: &mut SymbolicText) {
                let $text = self;
                whole.0.push_str($encoded);
            }
        }
    )*};
}

pieces! {
    &'static str: text => text;
    &SymbolicStr: text => &text.0;
    SymbolicText: text => &text.0;
    &SymbolicText: text => &text.0;
}

/// Joins [`Piece`]s, in one allocation: `symbolic![folder, "/", UNKNOWN]`.
macro_rules! symbolic {
    ($($piece:expr),+ $(,)?) => { $crate::model::SymbolicText::concat(&[$(&$piece),+]) };
}
pub(crate) use symbolic;

/// What may be looked for in symbolic text. It stands in for `std::str::pattern::Pattern`, which is unstable.
pub(crate) trait Pattern: Copy {
    fn is_in(self, text: &str) -> bool;
    fn split_first(self, text: &str) -> Option<(&str, &str)>;
    fn split_last(self, text: &str) -> Option<(&str, &str)>;
    fn strip_start(self, text: &str) -> Option<&str>;
    fn strip_end(self, text: &str) -> Option<&str>;
}

macro_rules! patterns {
    ($([$($generics:tt)*] $type:ty: $own:ident => $pattern:expr;)*) => {$(
        impl<$($generics)*> Pattern for $type {
            fn is_in($own, text: &str) -> bool {
                text.contains($pattern)
            }

            fn split_first($own, text: &str) -> Option<(&str, &str)> {
                text.split_once($pattern)
            }

            fn split_last($own, text: &str) -> Option<(&str, &str)> {
                text.rsplit_once($pattern)
            }

            fn strip_start($own, text: &str) -> Option<&str> {
                text.strip_prefix($pattern)
            }

            fn strip_end($own, text: &str) -> Option<&str> {
                text.strip_suffix($pattern)
            }
        }
    )*};
}

patterns! {
    // The search for a lone `char` is made for long texts, and is slow to start.
    [] char: self => [self];
    [const N: usize] [char; N]: self => self;
    [F: Fn(char) -> bool + Copy] F: self => self;
    [] &'static str: self => self;
    [] &SymbolicStr: self => &self.0;
}

fn both<'a>((left, right): (&'a str, &'a str)) -> (&'a SymbolicStr, &'a SymbolicStr) {
    (SymbolicStr::from_encoded(left), SymbolicStr::from_encoded(right))
}

impl SymbolicStr {
    /// In bytes of the encoding.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its characters and wildcards.
    pub fn chars(&self) -> std::str::Chars<'_> {
        self.0.chars()
    }

    pub fn char_indices(&self) -> std::str::CharIndices<'_> {
        self.0.char_indices()
    }

    pub fn get(&self, bytes: Range<usize>) -> Option<&Self> {
        self.0.get(bytes).map(Self::from_encoded)
    }

    /// `None` also if it has a wildcard.
    pub fn parse<T: FromStr>(&self) -> Option<T> {
        self.0.parse().ok().filter(|_| self.is_known())
    }

    pub fn split_first_char(&self) -> Option<(char, &Self)> {
        let mut chars = self.chars();
        Some((chars.next()?, Self::from_encoded(chars.as_str())))
    }

    /// Whether it is spelt as one of these.
    pub fn is_one_of(&self, constants: &[&'static str]) -> bool {
        constants.contains(&&self.0)
    }

    pub fn contains(&self, pattern: impl Pattern) -> bool {
        pattern.is_in(&self.0)
    }

    pub fn starts_with(&self, pattern: impl Pattern) -> bool {
        self.strip_prefix(pattern).is_some()
    }

    pub fn ends_with(&self, pattern: impl Pattern) -> bool {
        self.strip_suffix(pattern).is_some()
    }

    pub fn strip_prefix(&self, pattern: impl Pattern) -> Option<&Self> {
        pattern.strip_start(&self.0).map(Self::from_encoded)
    }

    pub fn strip_suffix(&self, pattern: impl Pattern) -> Option<&Self> {
        pattern.strip_end(&self.0).map(Self::from_encoded)
    }

    pub fn split_once(&self, pattern: impl Pattern) -> Option<(&Self, &Self)> {
        pattern.split_first(&self.0).map(both)
    }

    pub fn rsplit_once(&self, pattern: impl Pattern) -> Option<(&Self, &Self)> {
        pattern.split_last(&self.0).map(both)
    }

    pub fn find(&self, pattern: impl Pattern) -> Option<usize> {
        self.split_once(pattern).map(|(before, _)| before.len())
    }

    pub fn rfind(&self, pattern: impl Pattern) -> Option<usize> {
        self.rsplit_once(pattern).map(|(before, _)| before.len())
    }

    pub fn split_at(&self, at: usize) -> (&Self, &Self) {
        both(self.0.split_at(at))
    }

    pub fn split(&self, separator: char) -> impl DoubleEndedIterator<Item = &Self> + Clone {
        self.0.split([separator]).map(Self::from_encoded)
    }

    /// As `split`, at any pattern that is not empty.
    pub fn split_by(&self, pattern: impl Pattern) -> impl Iterator<Item = &Self> {
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let text = rest.take()?;
            let Some((part, after)) = text.split_once(pattern) else { return Some(text) };
            rest = Some(after);
            Some(part)
        })
    }

    pub fn split_inclusive(&self, is_separator: impl FnMut(char) -> bool) -> impl Iterator<Item = &Self> {
        self.0.split_inclusive(is_separator).map(Self::from_encoded)
    }

    pub fn split_terminator<const N: usize>(&self, separators: [char; N]) -> impl Iterator<Item = &Self> {
        self.0.split_terminator(separators).map(Self::from_encoded)
    }

    /// The longest start whose characters all pass, and the rest.
    pub fn split_while(&self, mut passes: impl FnMut(char) -> bool) -> (&Self, &Self) {
        self.split_at(self.0.find(|c| !passes(c)).unwrap_or(self.len()))
    }

    /// The first part of `split`: all of it, if the pattern is not there.
    pub fn before(&self, pattern: impl Pattern) -> &Self {
        self.split_once(pattern).map_or(self, |(before, _)| before)
    }

    /// The last part of `split`: all of it, if the pattern is not there.
    pub fn after_last(&self, pattern: impl Pattern) -> &Self {
        self.rsplit_once(pattern).map_or(self, |(_, after)| after)
    }

    pub fn lines(&self) -> impl Iterator<Item = &Self> {
        self.0.lines().map(Self::from_encoded)
    }

    pub fn split_whitespace(&self) -> impl Iterator<Item = &Self> {
        self.0.split_whitespace().map(Self::from_encoded)
    }

    pub fn trim_start(&self) -> &Self {
        Self::from_encoded(self.0.trim_start())
    }

    pub fn trim_end(&self) -> &Self {
        Self::from_encoded(self.0.trim_end())
    }

    pub fn trim_start_matches(&self, pattern: impl Pattern) -> &Self {
        let mut text = self;
        while let Some(rest) = text.strip_prefix(pattern).filter(|rest| rest.len() < text.len()) {
            text = rest;
        }
        text
    }

    pub fn trim_end_matches(&self, pattern: impl Pattern) -> &Self {
        let mut text = self;
        while let Some(rest) = text.strip_suffix(pattern).filter(|rest| rest.len() < text.len()) {
            text = rest;
        }
        text
    }

    /// Applies a way of quoting, which must keep each character that it does not know.
    pub fn quoted(&self, quote: fn(&str) -> String) -> SymbolicText {
        SymbolicText(quote(&self.0).into())
    }

    pub fn to_ascii_lowercase(&self) -> SymbolicText {
        SymbolicText(self.0.to_ascii_lowercase().into())
    }

    pub fn replace(&self, from: impl Pattern, to: impl Piece) -> SymbolicText {
        let (mut replaced, mut rest) = (SymbolicText::with_capacity(self.len()), self);
        // An empty pattern would be found for ever.
        while let Some((before, after)) = rest.split_once(from).filter(|(_, after)| after.len() < rest.len()) {
            replaced.push(before);
            to.add_to(&mut replaced);
            rest = after;
        }
        replaced.push(rest);
        replaced
    }
}

impl SymbolicText {
    pub fn concat(pieces: &[&dyn Piece]) -> Self {
        let mut text = Self::with_capacity(pieces.iter().map(|piece| piece.bytes()).sum());
        pieces.iter().for_each(|piece| piece.add_to(&mut text));
        text
    }

    pub fn join<P: Piece>(pieces: impl IntoIterator<Item = P, IntoIter: Clone>, separator: impl Piece + Copy) -> Self {
        let pieces = pieces.into_iter();
        let bytes: usize = pieces.clone().map(|piece| piece.bytes() + separator.bytes()).sum();
        let mut text = Self::with_capacity(bytes.saturating_sub(separator.bytes()));
        for (index, piece) in pieces.enumerate() {
            if index > 0 {
                text.push(separator);
            }
            text.push(piece);
        }
        text
    }

    pub fn make_ascii_lowercase(&mut self) {
        self.0.make_ascii_lowercase();
    }

    pub fn push(&mut self, piece: impl Piece) {
        piece.add_to(self);
    }

    pub fn truncate(&mut self, bytes: usize) {
        self.0.truncate(bytes);
    }
}

impl<P: Piece> Extend<P> for SymbolicText {
    fn extend<I: IntoIterator<Item = P>>(&mut self, pieces: I) {
        pieces.into_iter().for_each(|piece| self.push(piece));
    }
}

impl<P: Piece> FromIterator<P> for SymbolicText {
    fn from_iter<I: IntoIterator<Item = P>>(pieces: I) -> Self {
        let mut text = Self::new();
        text.extend(pieces);
        text
    }
}

/// Whether two are spelt alike. Of plain strings, only a constant can be compared.
macro_rules! spelt_alike {
    ($($left:ty, $right:ty: $other:ident => $encoded:expr;)*) => {$(
        impl PartialEq<$right> for $left {
            fn eq(&self, $other: &$right) -> bool {
                self.encoded() == $encoded
            }
        }
    )*};
}

spelt_alike! {
    &SymbolicStr, &'static str: other => *other;
    SymbolicText, &'static str: other => *other;
    SharedText, &'static str: other => *other;
    SymbolicText, &SymbolicStr: other => other.encoded();
    SymbolicText, SymbolicStr: other => other.encoded();
}
