//! Backslash escapes, as `$'…'`, `printf` and `echo -e` read them.

use crate::model::{SymbolicStr, SymbolicText};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Quotes,
    Format,
    Echo,
}

pub(crate) struct Decoded {
    pub text: SymbolicText,
    /// A `\c` ended the output.
    pub stopped: bool,
}

pub(crate) fn decode(text: &SymbolicStr, dialect: Dialect) -> Decoded {
    let mut decoded = SymbolicText::with_capacity(text.len());
    // Escapes give bytes, and several of them may make one character.
    let mut bytes = Vec::new();
    let mut rest = text;
    loop {
        let (plain, escape) = rest.split_once('\\').map_or((rest, None), |(plain, escape)| (plain, Some(escape)));
        let stopped = dialect == Dialect::Echo && escape.is_some_and(|escape| escape.starts_with('c'));
        if !plain.is_empty() || escape.is_none() || stopped {
            decoded.extend([&*SymbolicStr::literal(&String::from_utf8_lossy(&bytes)), plain]);
            bytes.clear();
        }
        match escape {
            Some(escape) if !stopped => rest = one_escape(escape, dialect, &mut bytes),
            _ => return Decoded { text: decoded, stopped },
        }
    }
}

/// Decodes the escape after a backslash, and returns what follows it.
fn one_escape<'a>(text: &'a SymbolicStr, dialect: Dialect, bytes: &mut Vec<u8>) -> &'a SymbolicStr {
    let (letter, rest) = text.split_first_char().map_or((None, text), |(letter, rest)| (Some(letter), rest));
    let low_byte = |(code, rest): (u32, &'a SymbolicStr)| ((code & 0xff) as u8, rest);
    let byte = match letter {
        Some('a') => Some((7, rest)),
        Some('b') => Some((8, rest)),
        Some('e' | 'E') => Some((27, rest)),
        Some('f') => Some((12, rest)),
        Some('n') => Some((b'\n', rest)),
        Some('r') => Some((b'\r', rest)),
        Some('t') => Some((b'\t', rest)),
        Some('v') => Some((11, rest)),
        Some('\\') => Some((b'\\', rest)),
        Some(c @ ('\'' | '"' | '?')) if dialect != Dialect::Echo => Some((c as u8, rest)),
        Some('0') if dialect == Dialect::Echo => Some(number(rest, 8, 3).map_or((0, rest), low_byte)),
        Some('0'..='7') => number(text, 8, 3).map(low_byte),
        Some('x') => number(rest, 16, 2).map(low_byte),
        Some('c') if dialect == Dialect::Quotes => {
            rest.split_first_char().map(|(c, rest)| low_byte((u32::from(c) & 0x1f, rest)))
        }
        Some(c @ ('u' | 'U')) => {
            if let Some((code, rest)) = number(rest, 16, if c == 'u' { 4 } else { 8 }) {
                let c = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
                bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
                return rest;
            }
            None
        }
        _ => None,
    };
    let (byte, rest) = byte.unwrap_or((b'\\', text));
    bytes.push(byte);
    rest
}

fn number(text: &SymbolicStr, radix: u32, max_digits: usize) -> Option<(u32, &SymbolicStr)> {
    let (digits, rest) = text.split_at(text.chars().take(max_digits).take_while(|c| c.is_digit(radix)).count());
    Some((u32::from_str_radix(digits.known()?, radix).ok()?, rest))
}
