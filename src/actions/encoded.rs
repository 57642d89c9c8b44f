//! Symbolic text as the bash interpreter holds it: its encoding, in a `String`.
//!
//! The compiler does not check these strings. Outside text must pass through [`literal`] on its way in, and
//! [`SymbolicStr::from_encoded`] gives the text its type where it enters a word or an action.

use std::borrow::Cow;

use crate::model::SymbolicStr;
pub(super) use crate::model::symbolic::{
    ANY_CHAR, ANY_NAME, CLASS, STAR, UNKNOWN, has_reserved as has_wildcard, is_wildcard,
};

pub(super) const UNKNOWN_TEXT: &str = "\u{FDD0}";

pub(super) fn has_unknown(text: &str) -> bool {
    SymbolicStr::from_encoded(text).has_unknown()
}

pub(super) fn literal(text: &str) -> Cow<'_, str> {
    match SymbolicStr::literal(text) {
        Cow::Borrowed(text) => Cow::Borrowed(text.encoded()),
        Cow::Owned(text) => Cow::Owned(text.into_encoded()),
    }
}

pub(super) fn shown(text: &str) -> Cow<'_, str> {
    SymbolicStr::from_encoded(text).shown()
}
