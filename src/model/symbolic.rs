//! Symbolic text: a word, path or glob that stands for a set of strings.
//!
//! `rm "$dir"/*.log` names no one file. Its operand is the symbolic text [`UNKNOWN`], `/`, [`STAR`],
//! `.log`. Each wildcard is encoded as a Unicode noncharacter in an ordinary string, so nothing needs
//! quoting, and `of=/dev/sd*` is cut at its `=` like any other string.
//!
//! [`SymbolicText`] and [`SymbolicStr`] are to each other as `String` and `str`, and keep it apart from both:
//!
//! | From | To | By |
//! |---|---|---|
//! | outside text | symbolic text | [`SymbolicStr::literal`], which escapes it |
//! | a constant in our source | symbolic text | [`SymbolicStr::constant`], or as a [`Piece`](ops::Piece) |
//! | symbolic text | a string to compare or look up | [`SymbolicStr::known`], if it has no wildcard |
//! | symbolic text | a message | [`SymbolicStr::shown`] |
//!
//! [`SymbolicStr::encoded`] and [`SymbolicStr::from_encoded`] bypass all this, for code that hands the encoding
//! to something that only takes strings. There is no `Display`, and no `Deref` to `str`, on purpose.

mod ops;

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use compact_str::CompactString;
use ref_cast::{RefCastCustom, ref_cast_custom};
use serde::{Deserialize, Serialize};

pub(crate) use ops::symbolic;

/// Any text at all, slashes included: an unknown expansion, or `**`.
pub(crate) const UNKNOWN: char = '\u{FDD0}';
/// A shell's `*`: stays within a segment and skips dotfiles.
pub(crate) const STAR: char = '\u{FDD1}';
/// A `*` that stays within a segment and takes dotfiles too, as in `find -name` and `like`.
pub(crate) const ANY_NAME: char = '\u{FDD2}';
/// A live `?`.
pub(crate) const ANY_CHAR: char = '\u{FDD3}';
/// A live `[`. The class follows as written, up to its `]`.
pub(crate) const CLASS: char = '\u{FDD4}';

/// A value of which nothing is known.
pub(crate) const UNKNOWN_TEXT: &SymbolicStr = SymbolicStr::constant("\u{FDD0}");

pub(crate) fn is_wildcard(c: char) -> bool {
    (UNKNOWN..=CLASS).contains(&c)
}

/// Whether plain text holds a character that the encoding takes for itself.
pub(crate) fn has_reserved(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_wildcard)
}

/// Borrowed symbolic text. `==` compares spellings; [`glob`](super::glob) compares what they stand for.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, RefCastCustom)]
#[repr(transparent)]
pub(crate) struct SymbolicStr(str);

/// Owned symbolic text. Most is a short word, which takes no allocation.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SymbolicText(CompactString);

/// Symbolic text that is cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct SharedText(Rc<str>);

/// Owned symbolic text that no longer grows, and is a word smaller for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct BoxedText(Box<str>);

impl SymbolicStr {
    /// Outside text as symbolic text. A reserved character in it becomes a wildcard that matches that character
    /// too, so that nobody can hide a name behind one.
    pub fn literal(text: &str) -> Cow<'_, Self> {
        if has_reserved(text) {
            Cow::Owned(SymbolicText(text.replace(is_wildcard, ANY_CHAR.encode_utf8(&mut [0; 4])).into()))
        } else {
            Cow::Borrowed(Self::from_encoded(text))
        }
    }

    /// Text from our own source. The lifetime keeps outside text out.
    pub const fn constant(text: &'static str) -> &'static Self {
        Self::from_encoded(text)
    }

    /// The escape hatch inwards: `text` must have come from [`Self::encoded`], or be free of reserved characters.
    #[ref_cast_custom]
    pub const fn from_encoded(text: &str) -> &Self;

    /// The escape hatch outwards: the text with its wildcards as noncharacters.
    pub fn encoded(&self) -> &str {
        &self.0
    }

    /// The one string that it stands for, if it has no wildcard.
    pub fn known(&self) -> Option<&str> {
        self.is_known().then_some(&self.0)
    }

    pub fn is_known(&self) -> bool {
        !self.has_wildcard()
    }

    /// Whether it holds a glob or an unknown part.
    pub fn has_wildcard(&self) -> bool {
        has_reserved(&self.0)
    }

    pub fn has_unknown(&self) -> bool {
        !self.0.is_ascii() && self.0.contains(UNKNOWN)
    }

    /// The runs of plain text before, between and after its wildcards. The members of a class count as such text.
    pub fn known_parts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split(is_wildcard)
    }

    /// The plain text before its first wildcard.
    pub fn known_start(&self) -> &str {
        self.known().or_else(|| self.known_parts().next()).unwrap_or_default()
    }

    /// The same, still as symbolic text.
    pub fn literal_start(&self) -> &Self {
        Self::from_encoded(self.known_start())
    }

    /// The whole segments of a path before its first wildcard.
    pub fn known_folder(&self) -> &str {
        let start = self.known_start();
        if start.len() == self.len() { start } else { start.rsplit_once('/').map_or("", |(folder, _)| folder) }
    }

    /// The same, still as symbolic text.
    pub fn literal_folder(&self) -> &Self {
        Self::from_encoded(self.known_folder())
    }

    /// A hash of its spelling that is the same in every run.
    pub fn fingerprint(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.0.as_bytes())
    }

    /// As a person would write it, with `**` for an unknown part.
    pub fn shown(&self) -> Cow<'_, str> {
        if let Some(text) = self.known() {
            return Cow::Borrowed(text);
        }
        let mut shown = String::with_capacity(self.len());
        for c in self.chars() {
            match c {
                UNKNOWN => shown.push_str("**"),
                STAR | ANY_NAME => shown.push('*'),
                ANY_CHAR => shown.push('?'),
                CLASS => shown.push('['),
                _ => shown.push(c),
            }
        }
        Cow::Owned(shown)
    }
}

impl SymbolicText {
    pub const fn new() -> Self {
        Self(CompactString::const_new(""))
    }

    pub fn with_capacity(bytes: usize) -> Self {
        Self(CompactString::with_capacity(bytes))
    }

    pub fn as_symbolic(&self) -> &SymbolicStr {
        self
    }

    /// As [`SymbolicStr::literal`], without a copy.
    pub fn literal(text: String) -> Self {
        if has_reserved(&text) { SymbolicStr::literal(&text).into_owned() } else { Self(text.into()) }
    }

    /// As [`SymbolicStr::from_encoded`].
    pub fn from_encoded(text: String) -> Self {
        Self(text.into())
    }

    /// As [`SymbolicStr::encoded`].
    pub fn into_encoded(self) -> String {
        self.0.into()
    }
}

impl SharedText {
    /// Whether one is a clone of the other.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Deref for SymbolicText {
    type Target = SymbolicStr;

    fn deref(&self) -> &SymbolicStr {
        SymbolicStr::from_encoded(&self.0)
    }
}

impl Deref for SharedText {
    type Target = SymbolicStr;

    fn deref(&self) -> &SymbolicStr {
        SymbolicStr::from_encoded(&self.0)
    }
}

impl Deref for BoxedText {
    type Target = SymbolicStr;

    fn deref(&self) -> &SymbolicStr {
        SymbolicStr::from_encoded(&self.0)
    }
}

impl From<SymbolicText> for BoxedText {
    fn from(text: SymbolicText) -> Self {
        Self(text.0.into())
    }
}

/// For a parameter that takes symbolic text or a constant. The lifetime keeps outside text out.
impl AsRef<SymbolicStr> for &'static str {
    fn as_ref(&self) -> &SymbolicStr {
        SymbolicStr::constant(self)
    }
}

impl AsRef<Self> for SymbolicStr {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl AsRef<SymbolicStr> for SymbolicText {
    fn as_ref(&self) -> &SymbolicStr {
        self
    }
}

impl Borrow<SymbolicStr> for SymbolicText {
    fn borrow(&self) -> &SymbolicStr {
        self
    }
}

impl ToOwned for SymbolicStr {
    type Owned = SymbolicText;

    fn to_owned(&self) -> SymbolicText {
        SymbolicText(CompactString::new(&self.0))
    }
}

impl Default for &SymbolicStr {
    fn default() -> Self {
        SymbolicStr::constant("")
    }
}

impl From<&SymbolicStr> for SymbolicText {
    fn from(text: &SymbolicStr) -> Self {
        text.to_owned()
    }
}

impl From<&SymbolicText> for SymbolicText {
    fn from(text: &SymbolicText) -> Self {
        text.clone()
    }
}

impl From<&'static str> for SymbolicText {
    fn from(constant: &'static str) -> Self {
        Self(CompactString::const_new(constant))
    }
}

impl From<&SymbolicStr> for SharedText {
    fn from(text: &SymbolicStr) -> Self {
        Self(text.0.into())
    }
}

// All three print as a string does: the prover sorts its patterns by this form.
impl fmt::Debug for SymbolicStr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for SymbolicText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for SharedText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_text_cannot_bring_an_unknown_part() {
        let outside = format!("/etc/{UNKNOWN}{STAR}{CLASS}*");
        assert_eq!(SymbolicStr::literal(&outside).shown(), "/etc/???*");
        assert_eq!(SymbolicText::literal(outside).known(), None);
        assert!(matches!(SymbolicStr::literal("/é/*"), Cow::Borrowed(text) if text.known() == Some("/é/*")));
    }

    #[test]
    fn is_stored_and_printed_as_its_encoding() {
        let (text, string) = (symbolic!["/a/", UNKNOWN], "/a/\u{FDD0}");
        assert_eq!(postcard::to_stdvec(&text).unwrap(), postcard::to_stdvec(string).unwrap());
        assert_eq!(format!("{text:?}"), format!("{string:?}"));
    }
}
