//! What a policy tells people and decides nothing by: `contact`, and the metadata of rules.

use foldhash::HashMap;

use super::{Checker, duplicate};
use crate::compiler::diag::{Diagnostic, Help, code};
use crate::compiler::ir::Metadata;
use crate::compiler::syntax::ast::{Statement, Text};
use crate::text::suggest::{quoted, slip_of};

const SEVERITY: &str = "severity";
pub(crate) const SEVERITIES: [&str; 4] = ["low", "medium", "high", "critical"];
/// Each text is repeated in every stop and every record.
const MAX_TEXT_BYTES: usize = 1024;
const MAX_KEYS: usize = 32;

impl Checker<'_> {
    pub(super) fn contact(&mut self) {
        let mut first = None;
        for statement in self.units.iter().flat_map(|unit| &unit.file.statements) {
            let Statement::Contact(text) = &statement.value else { continue };
            if !self.may_set("contact", statement.span, first) {
                continue;
            }
            first = Some(statement.span);
            if text.value.trim().is_empty() {
                let error = Diagnostic::error(code::BAD_MESSAGE, "the contact is blank").at(text.span);
                self.report(error.help("say whom to ask about a stop, as in \"ask in #security\""));
            } else {
                self.check_length(text);
                self.policy.contact = Some(text.value.clone());
            }
        }
    }

    pub(super) fn metadata(&mut self, annotations: &[(Text, Text)]) -> Metadata {
        if let Some((key, _)) = annotations.get(MAX_KEYS) {
            let error = Diagnostic::error(code::LIMIT, format!("a rule passes the limit of {MAX_KEYS} keys"));
            self.report(error.at(key.span).help("keep the rest elsewhere, and link to it"));
        }
        let mut places = HashMap::default();
        for (key, text) in annotations.iter().take(MAX_KEYS) {
            if let Some(first) = places.insert(key.value.as_str(), key.span) {
                self.report(duplicate(&format!("the key {}", quoted(&key.value)), key.span, first).help("keep one"));
            }
            self.check_length(key);
            self.check_length(text);
            self.check_severity(key, text);
        }
        annotations.iter().map(|(key, text)| (key.value.clone(), text.value.clone())).collect()
    }

    fn check_severity(&mut self, key: &Text, text: &Text) {
        if key.value == SEVERITY && !SEVERITIES.contains(&text.value.as_str()) {
            let error = Diagnostic::error(code::UNKNOWN_VALUE, format!("{} is no severity", quoted(&text.value)));
            let place = self.locator.word_in(text.span, &text.value);
            self.report(error.at(text.span).help(Help::choose_from(place, &text.value, &SEVERITIES)));
        } else if key.value != SEVERITY && slip_of(&key.value, [SEVERITY]).is_some() {
            let warning = Diagnostic::warning(code::UNLIKELY_VALUE, format!("{} looks misspelt", quoted(&key.value)));
            self.report(warning.at(key.span).help(Help::did_you_mean(key.span, SEVERITY)));
        }
    }

    fn check_length(&mut self, text: &Text) {
        if text.value.len() > MAX_TEXT_BYTES {
            let error = Diagnostic::error(code::LIMIT, format!("the text passes the limit of {MAX_TEXT_BYTES} bytes"));
            self.report(error.at(text.span).help("shorten it, or link to the rest"));
        }
    }
}
