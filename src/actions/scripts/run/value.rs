//! What is known of a value.

use std::rc::Rc;

use crate::actions::scripts::ir::{Function, Name};
use crate::actions::scripts::library::{Row, Section};
use crate::model::symbolic::{UNKNOWN, UNKNOWN_TEXT};
use crate::model::{SharedText, SymbolicStr, SymbolicText};

/// Further values of one variable become one unknown value. Functions are kept, since losing one loses its effects.
const MAX_CHOICES: usize = 16;
const MAX_FUNCTIONS: usize = 256;
/// Longer text keeps only its start.
const MAX_TEXT_BYTES: usize = 256 << 10;

/// A place in the [`Heap`](super::heap::Heap).
pub(super) type Slot = usize;
pub(super) type ScopeId = usize;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Value {
    /// A variable that is not assigned, or an argument that is not given.
    #[default]
    Absent,
    Unknown(Source),
    Null,
    Bool(bool),
    Number(i64),
    Text(SharedText, Source),
    /// An unknown truth value that tells something of a listed file's name.
    NameTest(Rc<NameTest>),
    /// A list or map, which is shared and may change. Its slot holds the contents.
    Object(Slot),
    List(Rc<List>),
    Map(Rc<Map>),
    Function(Same<Closure>),
    Class(Same<Class>),
    Module(ScopeId),
    Library(Rc<LibraryValue>),
    /// Two or more, none of them a choice itself.
    OneOf(Rc<[Value]>),
}

/// Where the unknown part of a value comes from.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Source {
    #[default]
    Plain,
    /// It was downloaded or decoded, as by this program.
    Foreign(SharedText),
    /// It is all the text of this file.
    File(SharedText),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct List {
    pub items: Vec<Value>,
    /// What any number of further items may be.
    pub rest: Option<Value>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Map {
    pub entries: Vec<(Name, Value)>,
    /// What the entries under keys that are not known may be.
    pub rest: Option<Value>,
    pub class: Option<Same<Class>>,
}

#[derive(Debug, Clone)]
pub(super) struct Closure {
    pub function: Rc<Function>,
    pub scope: ScopeId,
    pub receiver: Value,
}

#[derive(Debug)]
pub(super) struct Class {
    pub members: ScopeId,
    pub bases: Vec<Value>,
}

/// A module, an object or a function of the library table.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct LibraryValue {
    pub section: Section,
    /// The member that has been picked, if it is a function.
    pub member: Option<(Name, Row)>,
    /// What the object stands for: a path's text, a connection's host.
    pub subject: Value,
}

/// The globs that a name fits if a test of it holds, and if it fails. None where that tells nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct NameTest {
    pub if_true: Vec<SymbolicText>,
    pub if_false: Vec<SymbolicText>,
}

/// Equal only to its own clones.
#[derive(Debug)]
pub(super) struct Same<T>(pub Rc<T>);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> std::ops::Deref for Same<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl Value {
    pub const UNKNOWN: Self = Self::Unknown(Source::Plain);

    pub fn text(text: &SymbolicStr) -> Self {
        Self::sourced(text, Source::Plain)
    }

    pub fn sourced(text: &SymbolicStr, source: Source) -> Self {
        if !text.is_empty() && text.chars().all(|c| c == UNKNOWN) {
            Self::Unknown(source)
        } else if text.len() > MAX_TEXT_BYTES {
            let start: SymbolicText = text.chars().take(256).chain([UNKNOWN]).collect();
            Self::Text(start.as_symbolic().into(), source)
        } else {
            Self::Text(text.into(), if text.is_known() { Source::Plain } else { source })
        }
    }

    pub fn function(closure: Closure) -> Self {
        Self::Function(Same(Rc::new(closure)))
    }

    pub fn choices(&self) -> &[Self] {
        match self {
            Self::OneOf(choices) => choices,
            Self::Absent => &[],
            one => std::slice::from_ref(one),
        }
    }

    pub fn is_given(&self) -> bool {
        !matches!(self, Self::Absent | Self::Null)
    }

    /// A value that may be either.
    pub fn or(&self, other: &Self) -> Self {
        if self == other { self.clone() } else { Self::any([self, other]) }
    }

    pub fn any<V: std::borrow::Borrow<Self>>(values: impl IntoIterator<Item = V>) -> Self {
        let (mut values, mut choices) = (values.into_iter().peekable(), Vec::<Self>::new());
        while let Some(value) = values.next() {
            if choices.is_empty() && values.peek().is_none() && value.borrow().choices().len() == 1 {
                return value.borrow().clone();
            }
            for choice in value.borrow().choices() {
                let most = if matches!(choice, Self::Function(_)) { MAX_FUNCTIONS } else { MAX_CHOICES };
                if choices.contains(choice) {
                } else if choices.len() < most {
                    choices.push(choice.clone());
                } else if let Some(wide) = Some(choice.widened()).filter(|wide| !choices.contains(wide)) {
                    choices.push(wide);
                }
            }
        }
        if choices.len() > 1 { Self::OneOf(choices.into()) } else { choices.pop().unwrap_or_default() }
    }

    /// Covers this value and all that a loop may go on to make of it.
    pub fn widened(&self) -> Self {
        match self {
            Self::List(_) => Self::List(Rc::new(List { items: Vec::new(), rest: Some(Self::UNKNOWN) })),
            Self::Map(map) => {
                Self::Map(Rc::new(Map { entries: Vec::new(), rest: Some(Self::UNKNOWN), class: map.class.clone() }))
            }
            _ => Self::Unknown(self.foreign_source()),
        }
    }

    /// Whether it, or a value directly in it, was downloaded or decoded.
    pub fn foreign_source(&self) -> Source {
        let own = |value: &Self| match value {
            Self::Unknown(source @ Source::Foreign(_)) | Self::Text(_, source @ Source::Foreign(_)) => {
                Some(source.clone())
            }
            _ => None,
        };
        let found = self.choices().iter().find_map(|choice| match choice {
            Self::Library(object) => object.subject.choices().iter().find_map(own),
            Self::List(list) => list.items.iter().chain(&list.rest).flat_map(Self::choices).find_map(own),
            choice => own(choice),
        });
        found.unwrap_or_default()
    }

    /// Each text that it may turn into. None for null, which no function takes for a text.
    pub fn texts(&self) -> Vec<SymbolicText> {
        let mut texts = Vec::new();
        self.add_texts(&mut texts);
        texts
    }

    fn add_texts(&self, texts: &mut Vec<SymbolicText>) {
        for choice in self.choices() {
            let text = match choice {
                Self::Null => continue,
                Self::Library(object) if object.member.is_none() && object.subject.is_given() => {
                    object.subject.add_texts(texts);
                    continue;
                }
                Self::Text(text, _) => (**text).to_owned(),
                Self::Number(number) => SymbolicText::literal(number.to_string()),
                _ => UNKNOWN_TEXT.to_owned(),
            };
            if !texts.contains(&text) {
                texts.push(text);
            }
        }
    }

    /// Its text, if it is one text that is wholly known.
    pub fn known(&self) -> Option<&str> {
        if let Self::Text(text, _) = self { text.known() } else { None }
    }

    /// As the key of a map.
    pub fn key(&self) -> Option<Name> {
        match self {
            Self::Number(number) => Some(number.to_string().into()),
            _ => self.known().map(Into::into),
        }
    }
}

impl Source {
    pub fn of_any<'v>(values: impl IntoIterator<Item = &'v Value>) -> Self {
        values.into_iter().map(Value::foreign_source).find(|source| *source != Self::Plain).unwrap_or_default()
    }

    /// As the `fed_by` of a command.
    pub fn programs(&self) -> Vec<SymbolicText> {
        if let Self::Foreign(program) = self { vec![(**program).to_owned()] } else { Vec::new() }
    }
}

impl List {
    pub fn of(items: impl IntoIterator<Item = Value>) -> Self {
        Self { items: items.into_iter().collect(), rest: None }
    }

    pub fn many(item: Value) -> Self {
        Self { items: Vec::new(), rest: Some(item) }
    }

    /// Any one of its items.
    pub fn item(&self) -> Value {
        Value::any(self.items.iter().chain(&self.rest))
    }

    pub fn push(&mut self, item: Value) {
        const MAX_ITEMS: usize = 256;
        if self.rest.is_none() && self.items.len() < MAX_ITEMS { self.items.push(item) } else { self.push_many(&item) }
    }

    pub fn push_many(&mut self, item: &Value) {
        self.rest = Some(self.rest.take().unwrap_or_default().or(item)).filter(|rest| *rest != Value::Absent);
    }

    pub fn extend(&mut self, more: &Self) {
        more.items.iter().for_each(|item| self.push(item.clone()));
        more.rest.iter().for_each(|rest| self.push_many(rest));
    }
}

impl Map {
    pub fn open() -> Self {
        Self { rest: Some(Value::UNKNOWN), ..Self::default() }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries.iter().find(|(own, _)| **own == *key).map(|(_, value)| value)
    }

    /// `None` is a key that is not known.
    pub fn set(&mut self, key: Option<Name>, value: Value) {
        const MAX_ENTRIES: usize = 256;
        let at = key.as_ref().and_then(|key| self.entries.iter().position(|(own, _)| own == key));
        let has_room = self.entries.len() < MAX_ENTRIES;
        match (at.and_then(|at| self.entries.get_mut(at)), key) {
            (Some((_, old)), _) => *old = value,
            (None, Some(key)) if has_room => self.entries.push((key, value)),
            _ => self.rest = Some(self.rest.take().unwrap_or_default().or(&value)),
        }
    }

    pub fn extend(&mut self, more: &Self) {
        more.entries.iter().for_each(|(key, value)| self.set(Some(key.clone()), value.clone()));
        more.rest.iter().for_each(|rest| self.set(None, rest.clone()));
    }

    /// Any one of its values.
    pub fn value(&self) -> Value {
        Value::any(self.entries.iter().map(|(_, value)| value).chain(&self.rest))
    }
}

/// Each way to pick one of each, for at most so many ways. Where there would be more, `unknown` stands in.
pub(super) fn combinations<T: Clone>(options: &[Vec<T>], unknown: &T) -> Vec<Vec<T>> {
    const MAX_COMBINATIONS: usize = 32;
    let mut all = vec![Vec::with_capacity(options.len())];
    for choices in options {
        match choices.as_slice() {
            [only] => all.iter_mut().for_each(|picked| picked.push(only.clone())),
            _ if all.len() * choices.len() > MAX_COMBINATIONS => all.iter_mut().for_each(|it| it.push(unknown.clone())),
            _ => {
                let with = |picked: &Vec<T>, choice: &T| [picked.as_slice(), std::slice::from_ref(choice)].concat();
                all = all.iter().flat_map(|picked| choices.iter().map(|choice| with(picked, choice))).collect();
            }
        }
    }
    all
}
