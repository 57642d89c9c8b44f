//! Symbolic text for the parts of `actions` that still hold its encoding in a `String`.

use std::borrow::Cow;

use super::SymbolicStr;
pub(crate) use super::symbolic::{
    ANY_CHAR, ANY_NAME, CLASS, STAR, UNKNOWN, has_reserved as is_wild, is_wildcard as is_mark,
};

pub(crate) const UNKNOWN_TEXT: &str = "\u{FDD0}";

pub(crate) fn has_unknown(text: &str) -> bool {
    SymbolicStr::from_encoded(text).has_unknown()
}

pub(crate) fn literal(text: &str) -> Cow<'_, str> {
    match SymbolicStr::literal(text) {
        Cow::Borrowed(text) => Cow::Borrowed(text.encoded()),
        Cow::Owned(text) => Cow::Owned(text.into_encoded()),
    }
}

pub(crate) fn shown(text: &str) -> Cow<'_, str> {
    SymbolicStr::from_encoded(text).shown()
}
