//! The one way from code to actions. Each [`Language`] has its interpreter in a folder beside this file.

use super::Start;
use super::bash::{self, Limit};
use crate::model::Action;
use crate::model::tools::Language;

/// Adds all that the text would do to `sink`, in steps after those that it holds. Runs nothing and reads no disk.
///
/// What an interpreter cannot follow becomes an opaque action. Text past a limit is an error, and adds nothing.
pub(crate) fn extract(language: Language, text: &str, start: Start<'_>, sink: &mut Vec<Action>) -> Result<(), Limit> {
    let mut actions = match language {
        Language::Bash => bash::actions(text, start)?,
    };
    match sink.iter().map(|action| action.step).max() {
        None => *sink = actions,
        Some(last) => {
            actions.iter_mut().for_each(|action| action.step += last + 1);
            sink.append(&mut actions);
        }
    }
    Ok(())
}
