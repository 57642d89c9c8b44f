//! Lints, `assert` and `diff`.

pub(crate) mod lints;
