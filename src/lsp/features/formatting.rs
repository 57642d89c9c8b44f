//! `policyc fmt`.

use lsp_types::TextEdit;

use super::View;
use crate::compiler::diag::code;
use crate::compiler::syntax;
use crate::lsp::protocol::Refusal;

pub(crate) fn format(view: &View<'_>) -> Result<Option<Vec<TextEdit>>, Refusal> {
    match syntax::format(view.document.text()) {
        Ok(new) => Ok(Some(view.edits_to(&new))),
        // A syntax error is on show already, and an editor may format at each save.
        Err(errors) => {
            let unreported = errors.iter().find(|error| error.code == code::UNKNOWN_RULE || error.span().is_none());
            unreported.map_or(Ok(None), |error| Err(Refusal::failed(&error.message)))
        }
    }
}
