//! Code for the tools whose words the table alone cannot describe.

use super::Usage;

/// Corrects what the table made of the words.
pub(super) fn refine(_usage: &mut Usage<'_>) {}
