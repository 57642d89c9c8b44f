//! One call's look inside its code. A call may hold many texts, and the limits here are for all of them together.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::model::{Action, CallContext, FileText, Frame, Origin};
use crate::text::shortened;

const MAX_FILES: usize = 32;
const MAX_PATHS: usize = 1024;
/// The interpreter bounds the inner code of one text. These bound how often it is set to work.
const MAX_TEXTS: usize = 32;
const MAX_ACTIONS: usize = 20_000;

/// How far a call is looked into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sight {
    /// Its own text alone. No file is read, and no action is inner.
    Outer,
    Inner,
}

impl Sight {
    pub fn inner_if(inspects: bool) -> Self {
        if inspects { Self::Inner } else { Self::Outer }
    }
}

pub(super) struct Inspection<'s, 'a> {
    context: &'s CallContext<'a>,
    sight: Sight,
    files: RefCell<BTreeMap<String, FileText>>,
    texts_read: Cell<usize>,
    /// The texts that had inner actions, and how many those are.
    spent: Cell<(usize, usize)>,
    has_skipped_code: Cell<bool>,
}

impl<'s, 'a> Inspection<'s, 'a> {
    pub fn new(context: &'s CallContext<'a>, sight: Sight) -> Self {
        let (files, texts_read, spent, has_skipped_code) = Default::default();
        Self { context, sight, files, texts_read, spent, has_skipped_code }
    }

    /// Whether the next text is to be looked into.
    pub fn admits_text(&self) -> bool {
        let (texts, actions) = self.spent.get();
        let is_spent = texts >= MAX_TEXTS || actions >= MAX_ACTIONS;
        self.has_skipped_code.set(is_spent);
        self.sight == Sight::Inner && !is_spent
    }

    /// Notes the actions that a text has given.
    pub fn spend(&self, found: &[Action]) {
        let inner = found.iter().filter(|action| action.is_inner()).count();
        self.spent.update(|(texts, actions)| (texts + usize::from(inner > 0), actions + inner));
    }

    pub fn inner_actions(&self) -> usize {
        self.spent.get().1
    }

    pub fn has_skipped_code(&self) -> bool {
        self.has_skipped_code.get()
    }

    pub fn has_read_files(&self) -> bool {
        self.texts_read.get() > 0
    }

    pub fn file(&self, path: &str) -> FileText {
        let files = &mut *self.files.borrow_mut();
        if let Some(file) = files.get(path) {
            return file.clone();
        }
        if self.texts_read.get() >= MAX_FILES || files.len() >= MAX_PATHS {
            return FileText::Unreadable("the call names too many files of code");
        }
        let file = self.context.file(path).text();
        self.texts_read.update(|read| read + usize::from(matches!(file, FileText::Text(_))));
        files.entry(path.to_owned()).or_insert(file).clone()
    }

    pub fn into_paths(self) -> Vec<String> {
        self.files.into_inner().into_keys().collect()
    }
}

/// Adds an action that stands for all of a tool's code that was not followed.
pub(super) fn add_unseen(list: &mut Vec<Action>, tool: &str, reason: &'static str) {
    let origin = Origin { written: shortened(tool, 200).into_owned(), ..Origin::default() };
    list.push(Action {
        step: list.iter().map(|action| action.step + 1).max().unwrap_or_default(),
        frame: Rc::new(Frame { is_the_calls_own: true, ..Frame::default() }),
        origin: Some(Rc::new(origin)),
        unseen: Some(reason),
        ..Action::default()
    });
}
