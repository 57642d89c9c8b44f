//! PowerShell: [`syntax`] parses it, [`run`] follows the tree, and [`cmdlets`] knows the commands' parameters.

pub(crate) mod cmdlets;
mod run;
mod syntax;
mod value;

pub(super) use self::run::follow;
use crate::model::SymbolicStr;

/// `None` unless all of the text parses. Else whether it has something that only PowerShell has.
pub(super) fn is_distinctive(text: &SymbolicStr) -> Option<bool> {
    syntax::parse(text, None).ok().filter(|parsed| parsed.is_whole).map(|parsed| parsed.is_distinctive)
}
