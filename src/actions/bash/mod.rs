//! Shell text to actions.
//!
//! [`syntax`] parses the text. [`run`], an abstract interpreter, walks the tree with what is known of the shell's
//! [`state`], making [`words`] as bash would, and asks [`programs`](super::programs) what each command does.
//! Nothing is run, and no disk is read.

mod escapes;
mod limits;
mod run;
mod state;
mod stream;
mod syntax;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use limits::Limit;

use super::Start;
use crate::model::Action;

/// All that the text would do, in order, with steps counted from 0. Looks at no disk.
pub(super) fn actions(text: &str, start: Start<'_>) -> Result<Vec<Action>, Limit> {
    run::Interpreter::new(start).run(text)
}
