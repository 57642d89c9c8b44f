//! Code for the core programs and wrappers that have a syntax of their own.

use super::Usage;

pub(super) fn refine(_usage: &mut Usage<'_>) {}
