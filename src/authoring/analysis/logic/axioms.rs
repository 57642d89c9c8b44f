//! What holds of every action, whatever the policy. A fact brings its axiom into a problem with it.
//!
//! A field that is not named here has only the axioms that follow from its row. Fewer axioms mean
//! fewer proofs, and never a false one.

use super::{Fact, FieldId, Formula, Kind, Logic, Measure, PatternId, Slot, State, Subject, View};
use crate::authoring::analysis::strings::{Fit, Pattern};
use crate::model::field::Presence;
use crate::model::tools::ActionPart;
use crate::model::{Anchor, FieldName, Type};

impl Logic {
    pub(in crate::authoring::analysis) fn axiom(&mut self, fact: Fact) -> Formula {
        if let Some(&axiom) = self.axioms.get(&fact) {
            return axiom;
        }
        let axiom = match fact {
            Fact::Range(query) | Fact::AtLeast(Measure::Total(query, _), _) => self.total_axiom(query),
            _ => {
                let (holds, mut consequences) = (self.fact(fact), self.consequences(fact));
                consequences.extend(self.name_consequences(fact));
                let consequences = self.all(consequences);
                self.implies(holds, consequences)
            }
        };
        self.axioms.insert(fact, axiom);
        axiom
    }

    /// At most one fact of a group holds.
    pub(in crate::authoring::analysis) fn exclusive_group(&self, fact: Fact) -> Option<(FieldId, Option<View>)> {
        match fact {
            Fact::Is(field, State::Kind(_)) => Some((field, None)),
            Fact::Fits { subject, pattern, surely: true } => match (subject.view, self.pattern(pattern)) {
                (View::Text, Pattern::Equal(_)) => Some((subject.field, Some(View::Text))),
                (View::Path, Pattern::Path(Fit::Equal, spec)) if spec.anchor == Anchor::Root => {
                    Some((subject.field, Some(View::Path)))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn consequences(&mut self, fact: Fact) -> Vec<Formula> {
        match fact {
            Fact::Linked | Fact::Respelt => vec![self.fact(Fact::Doubts)],
            Fact::Further { fields, .. } => self.further_consequences(fields),
            Fact::Is(field, state) => self.state_consequences(field, state),
            Fact::Fits { subject, pattern, surely } => self.fit_consequences(subject, pattern, surely),
            _ => Vec::new(),
        }
    }

    fn state_consequences(&mut self, id: FieldId, state: State) -> Vec<Formula> {
        let (slot, field) = (self.slot(id), self.field(id).clone());
        let has = |logic: &mut Self, root: FieldName| logic.state(slot, root, State::Present);
        match (state, field.root) {
            (State::Empty, _) => vec![!self.present(slot, &field)],
            (State::Present, _) if field.is_element() => self.element_consequences(id),
            (State::Present, FieldName::Cmd) | (State::True, FieldName::Opaque | FieldName::ForkBomb) => {
                vec![self.runs_shell_text(slot)]
            }
            (State::True, FieldName::Inner) => {
                // What stands for all the code past a limit goes by the last equivalent, whichever that is.
                let is_the_rest = [self.has_equivalents(), self.state(slot, FieldName::Unseen, State::True)];
                let either = [self.runs_shell_text(slot), self.all(is_the_rest)];
                vec![self.any(either)]
            }
            (State::Present, FieldName::Script) | (State::True, FieldName::Unseen) => vec![self.is_inner(slot)],
            (State::True, FieldName::Conditional) => vec![has(self, FieldName::Script)],
            (State::WithUnknownValue, _) => vec![self.fact(Fact::Doubts), has(self, FieldName::Script)],
            (State::Present, root) if root.info().presence == Presence::InCommand => {
                vec![has(self, FieldName::Cmd)]
            }
            (State::Present, root) if root.info().presence == Presence::InUrl => vec![has(self, FieldName::Url)],
            (State::Present, root) if root.info().presence == Presence::InWrite => {
                vec![has(self, FieldName::Writes), !has(self, FieldName::Deletes)]
            }
            (State::Present, FieldName::Sql) => vec![self.tool_with(slot, ActionPart::Sql)],
            (State::Present, FieldName::Reads) => {
                let tool = self.tool_with(slot, ActionPart::Read);
                vec![tool, !has(self, FieldName::Writes), !has(self, FieldName::Url)]
            }
            (State::Present, FieldName::Writes) => {
                vec![self.tool_with(slot, ActionPart::Write), !has(self, FieldName::Url)]
            }
            (State::Present, FieldName::Deletes) => {
                vec![self.tool_with(slot, ActionPart::Delete), has(self, FieldName::Writes)]
            }
            (State::Present, FieldName::Url) => vec![self.tool_with(slot, ActionPart::Url)],
            (State::Present, _) => Vec::new(),
            (State::Unknown, root) => {
                let is_hidden = match root {
                    FieldName::Program => Formula::TRUE,
                    FieldName::Path => has(self, FieldName::Writes),
                    _ => Formula::FALSE,
                };
                let opaque = self.state(slot, FieldName::Opaque, State::True);
                let is_outer = !self.is_inner(slot);
                let is_hidden = self.all([is_hidden, is_outer]);
                vec![self.present(slot, &field), self.implies(is_hidden, opaque)]
            }
            (State::PartlyUnknown, _) => {
                let view = if field.ty() == Type::List { View::Element } else { View::Text };
                let subject = Subject { field: id, view };
                // Without doubts, a value that is partly unknown still exists; it only fits plainly.
                let (doubts, vague) = (self.fact(Fact::Doubts), self.vague(subject));
                vec![self.guard(subject), self.implies(doubts, vague)]
            }
            (State::Vague(view), _) => vec![self.fact(Fact::Doubts), self.guard(Subject { field: id, view })],
            (State::OtherFile, _) => vec![self.fact(Fact::Doubts), has(self, FieldName::Cmd)],
            (State::True, root) if root.info().ty == Type::Json => {
                vec![self.fact(Fact::Is(id, State::Kind(Kind::Bool)))]
            }
            (State::True, _) => Vec::new(),
            (State::Kind(_), _) => vec![self.present(slot, &field)],
        }
    }

    fn fit_consequences(&mut self, subject: Subject, pattern: PatternId, surely: bool) -> Vec<Formula> {
        let root = self.field(subject.field).root;
        let is_spelt_plainly = |text: &str| !text.contains(['*', '?', '[']);
        let is_one_plain_value = match (subject.view, self.pattern(pattern)) {
            (View::Text, Pattern::Opaque(_)) => return Vec::new(),
            (View::Text, Pattern::Equal(text)) => is_spelt_plainly(text),
            (View::Path, Pattern::Path(Fit::Equal, spec)) => {
                root.info().ty == Type::Path || is_spelt_plainly(&spec.rest.shown())
            }
            _ => false,
        };
        let mut consequences = vec![self.guard(subject)];
        if is_one_plain_value && surely {
            consequences.push(!self.vague(subject));
        }
        if surely && subject.view == View::Text && self.field(subject.field).is_element() {
            consequences.push(self.some_element_fits(subject.field, pattern));
        }
        if subject.view == View::Element && root.info().ty == Type::List {
            consequences.push(self.surely(subject, Pattern::Anything));
        }
        if root.info().presence == Presence::InShell {
            consequences.push(self.runs_shell_text(self.slot(subject.field)));
        }
        if root == FieldName::Cmd && subject.view == View::Text {
            let commands = Subject { field: self.field_id(Slot::OWN, FieldName::Cmd), view: View::Commands };
            let either =
                [self.fact(Fact::Fits { subject: commands, pattern, surely }), self.is_inner(self.slot(subject.field))];
            consequences.push(self.any(either));
        }
        consequences
    }

    pub(super) fn runs_shell_text(&mut self, slot: Slot) -> Formula {
        self.tool_with(slot, ActionPart::Command)
    }

    /// Whether the tool's actions may have this part.
    fn tool_with(&mut self, slot: Slot, part: ActionPart) -> Formula {
        let names: Vec<_> =
            self.tools.iter().filter(|tool| tool.may_give(part)).map(|tool| tool.name.clone()).collect();
        let is_foreign = if slot == Slot::OWN { Formula::FALSE } else { self.has_foreign_commands() };
        let in_a_cell = [self.is_made_by(&["execute_code".to_owned()]), self.is_inner(slot)];
        let each = [self.is_made_by(&names), is_foreign, self.all(in_a_cell)];
        self.any(each)
    }
}
