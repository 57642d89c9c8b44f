//! Hashes as text.

use sha2::{Digest, Sha256};

/// In lower case, as `sha256sum` prints it.
pub(crate) fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
