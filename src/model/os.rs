//! The operating system of a call, and the names that are one and the same there.

use std::borrow::Cow;

use super::symbolic::{is_wildcard, symbolic};
use super::{SymbolicStr, SymbolicText};

const PRIVATE: &str = "/private";
/// On macOS, each is a link to the folder of that name in /private.
const PRIVATE_FOLDERS: [&str; 3] = ["/etc", "/tmp", "/var"];
const DATA_VOLUME: &str = "/System/Volumes/Data";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Os {
    #[default]
    Linux,
    Mac,
    Windows,
}

impl Os {
    /// In the order of the variants.
    pub const NAMES: [&str; 3] = ["linux", "macos", "windows"];
    /// The one that this program is built for. Other Unix systems treat names as Linux does.
    pub const OWN: Self = if cfg!(target_os = "macos") { Self::Mac } else { Self::Linux };

    pub fn named(name: &str) -> Option<Self> {
        [Self::Linux, Self::Mac, Self::Windows].into_iter().find(|os| os.name() == name)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES.get(self as usize).copied().unwrap_or_default()
    }

    /// Whether its usual file system takes `A` and `a` for one name.
    pub fn ignores_case(self) -> bool {
        self != Self::Linux
    }
}

/// Text as a file system that ignores case compares it.
pub(crate) fn fold_case(text: &str) -> Cow<'_, str> {
    let folded = |c: char| match c.to_lowercase() {
        _ if c == 'ſ' => 's',
        mut lower if lower.len() == 1 => lower.next().unwrap_or(c),
        _ => c,
    };
    if is_lower_ascii(text) {
        return Cow::Borrowed(text);
    }
    if text.is_ascii() {
        return Cow::Owned(text.to_ascii_lowercase());
    }
    let is_folded = |c: char| if c.is_ascii() { !c.is_ascii_uppercase() } else { is_wildcard(c) || folded(c) == c };
    if text.chars().all(is_folded) { Cow::Borrowed(text) } else { Cow::Owned(text.chars().map(folded).collect()) }
}

/// Whether it is ASCII with no capital. This looks at eight bytes at a time: adding to each carries into its top bit
/// from `A` on, and from after `Z` on.
pub(crate) fn is_lower_ascii(text: &str) -> bool {
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    let from = |word: u64, first: u8| word.wrapping_add(EACH * u64::from(0x80 - first));
    let is_lower = |bytes: &[u8; 8]| {
        let word = u64::from_ne_bytes(*bytes);
        (word | (from(word, b'A') ^ from(word, b'Z' + 1))) & (EACH * 0x80) == 0
    };
    match text.as_bytes().last_chunk() {
        Some(last) => is_lower(last) && text.as_bytes().as_chunks().0.iter().all(is_lower),
        None => text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()),
    }
}

impl SymbolicStr {
    /// As [`fold_case`]. Wildcards have no case.
    pub fn folded(&self) -> Cow<'_, Self> {
        match fold_case(self.encoded()) {
            Cow::Borrowed(_) => Cow::Borrowed(self),
            Cow::Owned(text) => Cow::Owned(SymbolicText::from_encoded(text)),
        }
    }
}

/// The other name that a path has on macOS: /private/etc/hosts for /etc/hosts, and the other way round.
pub(crate) fn private_twin(path: &SymbolicStr) -> Option<SymbolicText> {
    let is_linked = |path: &SymbolicStr| PRIVATE_FOLDERS.iter().any(|it| path.is_under(SymbolicStr::constant(it)));
    match path.strip_prefix(PRIVATE) {
        Some(short) => is_linked(short).then(|| short.to_owned()),
        None => is_linked(path).then(|| symbolic![PRIVATE, path]),
    }
}

/// The usual name of a path on the volume where macOS keeps all that is not the sealed system.
pub(crate) fn off_data_volume(path: &SymbolicStr) -> Option<&SymbolicStr> {
    let start = path.get(0..DATA_VOLUME.len()).filter(|start| start.encoded().eq_ignore_ascii_case(DATA_VOLUME))?;
    let (_, rest) = path.split_at(start.len());
    if rest.is_empty() { Some(SymbolicStr::constant("/")) } else { rest.starts_with('/').then_some(rest) }
}

#[test]
fn each_ascii_capital_is_found_at_each_place() {
    for (c, at) in ('\0'..='ÿ').flat_map(|c| (0..19).map(move |at| (c, at))) {
        for after in [0, 18 - at] {
            let text = format!("{}{c}{}", "z".repeat(at), "@".repeat(after));
            assert_eq!(fold_case(&text), text.to_lowercase());
            assert_eq!(is_lower_ascii(&text), c.is_ascii() && !c.is_ascii_uppercase(), "{text:?}");
        }
    }
}
