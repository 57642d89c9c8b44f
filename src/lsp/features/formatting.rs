//! `policyc fmt`.

use lsp_types::TextEdit;

use super::View;
use crate::compiler::diag::code;
use crate::compiler::syntax;
use crate::lsp::protocol::Refusal;

/// One edit, from the first line that changes to the last, so that the cursor stays where it is elsewhere.
pub(crate) fn format(view: &View<'_>) -> Result<Option<Vec<TextEdit>>, Refusal> {
    let old = view.document.text();
    let new = match syntax::format(old) {
        Ok(new) => new,
        // A syntax error is on show already, and an editor may format at each save.
        Err(errors) => {
            let unreported = errors.iter().find(|error| error.code == code::UNKNOWN_RULE || error.span().is_none());
            return unreported.map_or(Ok(None), |error| Err(Refusal::failed(&error.message)));
        }
    };
    let head = shared(old.split_inclusive('\n'), new.split_inclusive('\n'));
    let (old, new) = (old.get(head..).unwrap_or_default(), new.get(head..).unwrap_or_default());
    let tail = shared(old.split_inclusive('\n').rev(), new.split_inclusive('\n').rev());
    let text = new.get(..new.len() - tail).unwrap_or_default();
    let edit = TextEdit::new(view.lines.range(head..head + old.len() - tail), text.to_owned());
    Ok(Some(if old == new { Vec::new() } else { vec![edit] }))
}

/// The bytes of the first lines, as far as they are equal.
fn shared<'a>(old: impl Iterator<Item = &'a str>, new: impl Iterator<Item = &'a str>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
}
