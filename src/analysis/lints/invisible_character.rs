//! Characters that a reviewer cannot see.

use super::{Lint, Linter};
use crate::diag::text::is_invisible;
use crate::diag::{MAX_ERRORS, Severity, Span};

pub(super) const LINT: Lint = Lint {
    name: "invisible-character",
    severity: Severity::Warning,
    summary: "The text holds an invisible, control or bidirectional character",
    why: "In a string, such a character makes a rule miss what it seems to name. In a comment, it can make an \
          editor show other text than the compiler reads. Where one is meant, write it as an escape. The flagged \
          example has a zero-width space inside `reboot`.",
    bad: "when cmd contains \"re\u{200B}boot\" then block",
    good: "when cmd contains \"reboot\" then block",
    check,
};

fn is_hidden(c: char) -> bool {
    let is_blank = matches!(c, '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{3164}' | '\u{FFA0}' | '\u{206A}'..='\u{206F}');
    is_invisible(c) || is_blank || c.is_control() && !matches!(c, '\n' | '\r' | '\t')
}

fn check(linter: &mut Linter<'_>) {
    for (id, source) in (0..).zip(linter.sources) {
        let mut run_end = None;
        let hidden = source.text.char_indices().filter(|&(_, c)| is_hidden(c));
        let firsts_of_runs = hidden.filter(|&(at, c)| run_end.replace(at + c.len_utf8()) != Some(at));
        for (at, c) in firsts_of_runs.take(MAX_ERRORS) {
            let span = Span::new(id, at..at + c.len_utf8());
            let kind = match c {
                '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
                    "changes the direction of the text around it"
                }
                _ => "cannot be seen",
            };
            let escape: String = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect();
            let help = format!("remove it; if a string needs it, write `{escape}`");
            if linter.is_own(span) {
                linter.report(LINT.finding(format!("the character U+{:04X} {kind}", c as u32)).at(span).help(help));
            }
        }
    }
}
