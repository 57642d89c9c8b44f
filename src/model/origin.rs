//! Where an inner action comes from: a place in inline code, a script file or a task.

use std::rc::Rc;

use super::Path;

/// One link of the chain that leads from the call to an inner action.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Origin {
    /// What started this code. The first link has none, and is the call's own command.
    pub caller: Option<Rc<Origin>>,
    /// `None` for code that is in no file.
    pub script: Option<Rc<Path>>,
    /// From 1; `None` if no one line is meant.
    pub line: Option<u32>,
    /// The statement or call as it is written, shortened.
    pub written: String,
    /// It is in a function that a kernel's cell defines for later, and does not call.
    pub is_uncalled: bool,
}

impl Origin {
    /// [`Self::written`], with one space between its words.
    pub fn in_one_line(&self) -> String {
        self.written.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// This link and all before it, innermost first.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |link| link.caller.as_deref())
    }

    /// The innermost file, if any.
    pub fn innermost_script(&self) -> Option<&Path> {
        self.chain().find_map(|link| link.script.as_deref())
    }
}

/// A value that a file gave to a variable. It may be a secret, so no message may show it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct FileValue {
    pub name: String,
    pub value: String,
    /// The file is read for its settings, as `.env` is, and not run as a program.
    pub is_setting: bool,
}
