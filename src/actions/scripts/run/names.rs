//! What a condition tells of the name of a listed file.
//!
//! `os.listdir` gives "any name". Taken at that, every loop that picks some files to delete would delete them all. So
//! a test of such a name gives a [`NameTest`], and within the branch each variable that ends in "any name" gets the
//! glob that the test implies. This is *narrowing*, as in a type checker.

use std::rc::Rc;

use super::Interpreter;
use super::value::{LibraryValue, NameTest, Value};
use super::variables::Kind;
use crate::model::symbolic::{ANY_NAME, STAR, symbolic};
use crate::model::{SymbolicStr, SymbolicText};

const MAX_GLOBS: usize = 16;

/// The extension of a listed file. Comparing it tells something of the file's name.
pub(super) const EXTENSION: &SymbolicStr = SymbolicStr::constant("\u{FDD1}\u{FDD1}\u{FDD1}");

/// Whether the text ends in the whole name of a listed file.
pub(super) fn is_listed_name(text: &SymbolicStr) -> bool {
    let mut name = text.after_last('/').chars();
    matches!((name.next(), name.next()), (Some(ANY_NAME | STAR), None))
}

/// A test that holds only of names that fit one of the globs.
pub(super) fn fits(globs: Vec<SymbolicText>) -> Value {
    if globs.is_empty() || globs.len() > MAX_GLOBS {
        return Value::UNKNOWN;
    }
    Value::NameTest(Rc::new(NameTest { if_true: globs, if_false: Vec::new() }))
}

impl NameTest {
    pub(super) fn of(value: &Value) -> Self {
        if let Value::NameTest(test) = value { Self::clone(test) } else { Self::default() }
    }

    pub(super) fn negated(self) -> Self {
        Self { if_true: self.if_false, if_false: self.if_true }
    }

    pub(super) fn and(self, other: Self) -> Self {
        let tells = !self.if_false.is_empty() && !other.if_false.is_empty();
        let if_false = Some([self.if_false, other.if_false].concat()).filter(|all| tells && all.len() <= MAX_GLOBS);
        Self {
            if_true: if self.if_true.is_empty() { other.if_true } else { self.if_true },
            if_false: if_false.unwrap_or_default(),
        }
    }

    pub(super) fn or(self, other: Self) -> Self {
        self.negated().and(other.negated()).negated()
    }
}

impl Interpreter<'_> {
    /// Narrows the current function's variables to where the condition has this outcome.
    pub(super) fn assume(&mut self, condition: &Value, outcome: bool) {
        let Value::NameTest(test) = condition else { return };
        let globs = if outcome { &test.if_true } else { &test.if_false };
        let own = self.visible_scopes().position(|(_, scope)| scope.kind != Kind::Block).unwrap_or(0);
        let slots: Vec<_> =
            self.visible_scopes().take(own + 1).flat_map(|(_, it)| it.variables.values().copied()).collect();
        self.heap.work += slots.len() / 4;
        for slot in slots {
            let value = narrowed(self.heap.get(slot), globs);
            if value != *self.heap.get(slot) {
                self.heap.set(slot, value);
            }
        }
    }
}

pub(super) fn narrowed(value: &Value, globs: &[SymbolicText]) -> Value {
    let narrow = |choice: &Value| match choice {
        Value::Text(text, _) if is_listed_name(text) && !globs.is_empty() => {
            let (folder, _) = text.split_at(text.rfind('/').map_or(0, |at| at + 1));
            Value::any(globs.iter().map(|glob| Value::text(&symbolic![folder, glob])))
        }
        Value::Library(object) if object.subject.texts().iter().any(|text| is_listed_name(text)) => {
            Value::Library(Rc::new(LibraryValue {
                subject: narrowed(&object.subject, globs),
                ..LibraryValue::clone(object)
            }))
        }
        other => other.clone(),
    };
    Value::any(value.choices().iter().map(narrow))
}
