//! Shell text to actions.

mod programs;

pub(crate) use programs::{flag_spellings, is_interpreter, is_wrapper};

use crate::call::Action;

/// What is known of the shell before the text runs. All three are absolute, normalised paths.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Start<'a> {
    pub cwd: &'a str,
    pub home: &'a str,
    /// `None` if `TMPDIR` is unset.
    pub tmpdir: Option<&'a str>,
}

/// A limit that the text passes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Limit {
    #[error("the command passes the limit of 64 levels of nesting")]
    Nesting,
}

/// All that the text would do, in order, with steps counted from 0. Looks at no disk.
pub(crate) fn actions(_text: &str, _start: Start<'_>) -> Result<Vec<Action>, Limit> {
    Err(Limit::Nesting)
}
