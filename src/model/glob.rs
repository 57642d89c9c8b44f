//! Comparing symbolic text: can two globs name the same thing, and does one cover the other?
//!
//! A glob is a nondeterministic finite automaton (NFA) whose states are the places between its tokens. Two globs
//! overlap just if the product of their automata is not empty. So [`overlaps`] searches the pairs of places, moving
//! both sides on any character that both accept, for the pair of ends. That takes at most one step for each pair.
//!
//! For the policy's `/a/*.pem` and the command's `/a/key*`:
//!
//! ```text
//! read      policy       command
//! /a/       /a/|*.pem    /a/|key*
//! key       /a/|*.pem    /a/key|*     the policy's star takes these
//! .pem      /a/*.pem|    /a/key|*     the command's star takes these
//!           /a/*.pem|    /a/key*|     both at their ends: /a/key.pem fits both
//! ```
//!
//! Inclusion of NFAs is PSPACE-complete, so [`covers`] settles for less. It runs the glob over the subject's tokens
//! as if they were characters, where only a wildcard at least as wide accepts a wildcard. Both err on the side of
//! "maybe": `overlaps` may say yes wrongly, and `covers` no.

mod parse;

pub(crate) use parse::{MAX_PATH_BYTES, PatternError, path_globs, string_globs};

use super::SymbolicStr;
use super::symbolic::{ANY_CHAR, ANY_NAME, CLASS, STAR, UNKNOWN};

/// Beyond this many pairs of tokens, two globs are taken to overlap.
const MAX_PAIRS: usize = 1 << 20;
/// A longer subject is not looked into: it may fit any glob that starts alike, and must fit none.
const MAX_SUBJECT_BYTES: usize = 16 << 10;
/// Beyond this many optional segments, a glob is taken not to be covered.
const MAX_OPTIONAL: usize = 4;

/// How symbolic text is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// A slash is a character like any other.
    Text,
    /// A policy's path: `/a/**/b` fits /a/b, but `/a/**` is only what lies inside /a.
    Pattern,
    /// An action's path: `/a/$x` may also be /a itself.
    Subject,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Token<'a> {
    Char(char),
    /// One character, of a class if there is one.
    One {
        class: Option<&'a str>,
        slash: bool,
    },
    /// Any text without a slash.
    Star,
    Anything,
    /// The next two tokens, a slash and anything, may be left out.
    Optional,
    /// The next character is not a dot.
    NoDot,
}

impl Token<'_> {
    fn accepts(self, c: char) -> bool {
        match self {
            Self::Char(own) => own == c,
            Self::One { class, slash } => (slash || c != '/') && class.is_none_or(|class| class_has(class, c)),
            Self::Star => c != '/',
            Self::Anything => true,
            Self::Optional | Self::NoDot => false,
        }
    }

    /// Whether it accepts all that `other` can stand for.
    fn covers(self, other: Self) -> bool {
        match (self, other) {
            (_, Self::Char(c)) => self.accepts(c),
            (Self::Anything, _) | (Self::Star, Self::Star | Self::One { slash: false, .. }) => true,
            (Self::One { class: None, .. }, Self::One { .. }) => true,
            _ => false,
        }
    }

    fn repeats(self) -> bool {
        matches!(self, Self::Star | Self::Anything)
    }

    /// How far one can get from here without reading a character.
    fn skips(self) -> &'static [usize] {
        match self {
            Self::Star | Self::Anything | Self::NoDot => &[1],
            Self::Optional => &[1, 3],
            Self::Char(_) | Self::One { .. } => &[],
        }
    }
}

fn class_has(class: &str, c: char) -> bool {
    // Named classes depend on the locale, so any character may be in one.
    if class.contains("[:") {
        return true;
    }
    let members = class.strip_prefix(['!', '^']);
    let mut chars = members.unwrap_or(class).chars();
    let mut found = false;
    while let Some(low) = chars.next() {
        let mut ahead = chars.clone();
        let high = match (ahead.next(), ahead.next()) {
            (Some('-'), Some(high)) => {
                chars = ahead;
                high
            }
            _ => low,
        };
        found |= (low..=high).contains(&c);
    }
    found != members.is_some()
}

/// Splits what follows a `[` into the class and the text after its `]`.
fn split_class(text: &str) -> Option<(&str, &str)> {
    let first_member = usize::from(text.starts_with(['!', '^']));
    let is_end = |&(at, _): &(usize, &str)| {
        let inner = text.get(..at).unwrap_or_default();
        at > first_member && !(inner.ends_with(':') && inner.contains("[:"))
    };
    // No real class is longer, and the bound keeps a row of `[` linear.
    let (end, _) = text.get(..text.floor_char_boundary(256))?.match_indices(']').find(is_end)?;
    Some((text.get(..end)?, text.get(end + 1..)?))
}

fn tokens(text: &SymbolicStr, reading: Reading) -> Vec<Token<'_>> {
    let slash = reading == Reading::Text;
    let mut tokens = Vec::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        let starts_segment = !slash && tokens.last() == Some(&Token::Char('/'));
        let token = match c {
            STAR if starts_segment => {
                tokens.push(Token::NoDot);
                Token::Star
            }
            STAR | ANY_NAME => Token::Star,
            UNKNOWN if starts_segment && (rest.starts_with('/') || rest.is_empty() && reading == Reading::Subject) => {
                tokens.insert(tokens.len() - 1, Token::Optional);
                Token::Anything
            }
            UNKNOWN => Token::Anything,
            ANY_CHAR => Token::One { class: None, slash },
            CLASS => split_class(rest).map_or(Token::Char('['), |(class, after)| {
                chars = after.chars();
                Token::One { class: Some(class), slash }
            }),
            _ => Token::Char(c),
        };
        tokens.push(token);
    }
    tokens
}

/// Whether plain text fits a policy's glob.
pub(crate) fn fits(glob: &SymbolicStr, reading: Reading, text: &str) -> bool {
    let start = glob.known_start();
    let end = if glob.contains(CLASS) { "" } else { glob.known_parts().next_back().unwrap_or_default() };
    text.starts_with(start.trim_end_matches('/'))
        && text.ends_with(end)
        && run(&tokens(glob, reading), text.chars().map(Token::Char))
}

/// Whether all that `subject` can stand for certainly fits a policy's glob.
pub(crate) fn covers(glob: &SymbolicStr, reading: Reading, subject: &SymbolicStr) -> bool {
    if subject.len() > MAX_SUBJECT_BYTES {
        return false;
    }
    let glob = tokens(glob, reading);
    let subject = tokens(subject, subject_reading(reading));
    let optional = subject.iter().filter(|&&token| token == Token::Optional).count();
    let with_choice = |left_out: u32| {
        let (mut rest, mut choices) = (subject.iter().copied(), left_out);
        std::iter::from_fn(move || {
            loop {
                match rest.next()? {
                    Token::Optional => {
                        if choices & 1 == 1 {
                            rest.nth(1);
                        }
                        choices >>= 1;
                    }
                    Token::NoDot => {}
                    token => return Some(token),
                }
            }
        })
    };
    optional <= MAX_OPTIONAL && (0..1 << optional).all(|left_out| run(&glob, with_choice(left_out)))
}

fn subject_reading(reading: Reading) -> Reading {
    if reading == Reading::Text { reading } else { Reading::Subject }
}

/// Runs a glob as an automaton over a subject's tokens.
fn run<'a>(glob: &[Token<'a>], subject: impl Iterator<Item = Token<'a>>) -> bool {
    fn enter(glob: &[Token<'_>], states: &mut Vec<usize>, state: usize) {
        let mut next = states.len();
        if !states.contains(&state) {
            states.push(state);
        }
        while let Some(&state) = states.get(next) {
            for skip in glob.get(state).map_or(&[][..], |token| token.skips()) {
                if !states.contains(&(state + skip)) {
                    states.push(state + skip);
                }
            }
            next += 1;
        }
    }
    let (mut states, mut next) = (Vec::new(), Vec::new());
    enter(glob, &mut states, 0);
    for symbol in subject {
        for state in states.drain(..) {
            if let Some(token) = glob.get(state).filter(|token| token.covers(symbol)) {
                enter(glob, &mut next, state + usize::from(!token.repeats()));
            }
        }
        if next.is_empty() {
            return false;
        }
        std::mem::swap(&mut states, &mut next);
    }
    states.contains(&glob.len())
}

/// Whether `subject` may stand for something that fits a policy's glob.
pub(crate) fn overlaps(glob: &SymbolicStr, reading: Reading, subject: &SymbolicStr) -> bool {
    let (start, other) = (glob.known_start(), subject.known_start());
    if !start.starts_with(other.trim_end_matches('/')) && !other.starts_with(start.trim_end_matches('/')) {
        return false;
    }
    if subject.len() > MAX_SUBJECT_BYTES {
        return true;
    }
    let (left, right) = (tokens(glob, reading), tokens(subject, subject_reading(reading)));
    let pairs = (left.len() + 1).saturating_mul(right.len() + 1);
    if pairs > MAX_PAIRS {
        return true;
    }
    let mut seen = vec![false; 2 * pairs];
    let mut open = vec![(0, 0, false)];
    while let Some((i, j, no_dot)) = open.pop() {
        let state = 2 * (i * (right.len() + 1) + j) + usize::from(no_dot);
        if seen.get_mut(state).is_none_or(|seen| std::mem::replace(seen, true)) {
            continue;
        }
        let (a, b) = (left.get(i).copied(), right.get(j).copied());
        if let Some(a) = a {
            open.extend(a.skips().iter().map(|skip| (i + skip, j, no_dot || a == Token::NoDot)));
        }
        if let Some(b) = b {
            open.extend(b.skips().iter().map(|skip| (i, j + skip, no_dot || b == Token::NoDot)));
        }
        match (a, b) {
            (None, None) => return true,
            (Some(a), Some(b)) if share_a_character(a, b, no_dot) => {
                open.push((i + usize::from(!a.repeats()), j + usize::from(!b.repeats()), false));
            }
            _ => {}
        }
    }
    false
}

fn share_a_character(a: Token<'_>, b: Token<'_>, no_dot: bool) -> bool {
    match (a, b) {
        (Token::Optional | Token::NoDot, _) | (_, Token::Optional | Token::NoDot) => false,
        (Token::Char(c), other) | (other, Token::Char(c)) => other.accepts(c) && !(no_dot && c == '.'),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::SymbolicText;

    /// `$` is an unknown part, `*` a shell's star and `%` a policy's.
    fn symbolic(text: &str) -> SymbolicText {
        let wildcard = |c| match c {
            '$' => UNKNOWN,
            '*' => STAR,
            '%' => ANY_NAME,
            '?' => ANY_CHAR,
            '[' => CLASS,
            _ => c,
        };
        text.chars().map(wildcard).collect()
    }

    #[test]
    fn fits_plain_paths() {
        for (glob, path, expected) in [
            ("/$/.env", "/.env", true),
            ("/$/.env", "/a/b/.env", true),
            ("/$/.env", "/a/b.env", false),
            ("/a/%", "/a/.b", true),
            ("/a/%", "/a/b/c", false),
            ("/a/$", "/a", false),
            ("/dev/sd[a-c]?", "/dev/sdb1", true),
            ("/dev/sd[!a-c]", "/dev/sdb", false),
            ("/[]]", "/]", true),
        ] {
            assert_eq!(fits(&symbolic(glob), Reading::Pattern, path), expected, "{glob} {path}");
        }
    }

    #[test]
    fn tells_may_from_must() {
        for (glob, subject, may, must) in [
            ("/etc", "/*", true, false),
            ("/a/.env", "/a/*", false, false),
            ("/a/.env", "/a/*.env", false, false),
            ("/a/.env", "/a/.*", true, false),
            ("/etc", "/etc/$", true, false),
            ("/usr", "/$/usr", true, false),
            ("/usr", "/$/out", false, false),
            ("/a/$", "/a/*/b", true, true),
            ("/a/%", "/a/$", true, false),
            ("/$/%.pyc", "/a/$/%.pyc", true, true),
            ("/$/%.pem", "/a/*.py", false, false),
            ("/a/$", &"/a/*".repeat(MAX_SUBJECT_BYTES), true, false),
            ("/b/$", &"/a/*".repeat(MAX_SUBJECT_BYTES), false, false),
        ] {
            let (glob, subject) = (symbolic(glob), symbolic(subject));
            let found = (overlaps(&glob, Reading::Pattern, &subject), covers(&glob, Reading::Pattern, &subject));
            assert_eq!(found, (may, must), "{} {}", glob.shown(), subject.shown());
        }
    }
}
