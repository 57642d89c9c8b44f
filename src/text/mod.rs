//! Plain text: decoding, safe printing, quoting, secrets, hashes, diffs and suggestions.

mod decoding;
pub(crate) mod diff;
mod digest;
pub(crate) mod lines;
mod printing;
pub(crate) mod quote;
pub(crate) mod secrets;
mod stars;
pub(crate) mod suggest;

pub(crate) use decoding::{DecodeError, base64, decode, encoded_like, is_utf16};
pub(crate) use digest::sha256_hex;
pub(crate) use printing::{is_blank, is_invisible, printable, shortened};
pub(crate) use stars::fits_stars;
