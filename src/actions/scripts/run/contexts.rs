//! Python's `with`, and what a context may change for as long as it lasts: the working folder, and by `mock.patch` a
//! library's function.

use std::collections::BTreeSet;
use std::mem::replace;
use std::rc::Rc;

use foldhash::HashMap;

use super::value::Value;
use super::{Flow, Interpreter};
use crate::actions::scripts::ir::{Expr, Function, Name};

#[derive(Default)]
pub(super) struct Contexts {
    /// The folder in which the innermost `with` started, and whether a context has left it.
    outer: (Value, bool),
    /// The folder to go back to at a `return` from the current function.
    pub at_return: Option<Value>,
    /// A generator is run to its end at once, so this is the folder that it was in when it last yielded.
    pub at_yield: Option<Value>,
    /// The members that a mock stands in for, each with its section's name.
    pub mocked: Vec<Mocked>,
    /// The sections whose functions do nothing for the rest of the program.
    pub muted: BTreeSet<&'static str>,
    /// The mocks that a function's decorators add while it runs.
    decorators: HashMap<*const Function, Vec<Mocked>>,
}

type Mocked = (&'static str, Name);

/// Further ones count as the real function.
const MAX_MOCKED: usize = 32;

impl Contexts {
    pub fn is_mocked(&self, section: &str, member: &Name) -> bool {
        self.mocked.iter().take(MAX_MOCKED).any(|(own, name)| *own == section && name == member)
    }

    pub fn enter_function(&mut self, function: &Rc<Function>) {
        self.mocked.extend(self.decorators.get(&Rc::as_ptr(function)).into_iter().flatten().cloned());
    }
}

impl Interpreter<'_> {
    pub(super) fn in_contexts(&mut self, body: &Expr) -> Flow {
        let outer = replace(&mut self.contexts.outer, (self.heap.get(self.folder).clone(), false));
        let (at_return, mocked) = (self.contexts.at_return.clone(), self.contexts.mocked.len());
        self.contexts.at_yield = None;
        let outcome = self.eval(body);
        if let (folder, true) = replace(&mut self.contexts.outer, outer) {
            self.heap.set(self.folder, folder);
        }
        self.contexts.at_return = at_return;
        self.contexts.mocked.truncate(mocked);
        outcome
    }

    /// What `with x as y` gives `y`.
    pub(super) fn enter_context(&mut self, context: &Value) -> Flow {
        let entered = self.entered(context)?;
        let (start, has_left) = &mut self.contexts.outer;
        if self.heap.get(self.folder) != start && start.is_given() {
            *has_left = true;
            self.contexts.at_return.get_or_insert_with(|| start.clone());
        }
        Ok(entered)
    }

    /// What a `mock.patch` replaces. Its subject is a list: `["os.remove"]`, or `[os, "remove"]`.
    fn mocked_by(&self, patch: &Value) -> Option<Mocked> {
        let Value::Library(own) = patch else { return None };
        let target = self.as_lists(&own.subject).pop().filter(|_| own.section.name == "mock.Patch")?;
        match target.items.as_slice() {
            [Value::Library(module), name] if module.member.is_none() && !module.subject.is_given() => {
                Some((module.section.name, name.key()?))
            }
            [dotted] => {
                let (module, name) = dotted.known()?.rsplit_once('.')?;
                Some((self.library.section(module)?.name, name.into()))
            }
            _ => None,
        }
    }

    pub(super) fn mock_within(&mut self, function: &Rc<Function>, patch: &Value) {
        let mocked = self.mocked_by(patch);
        let all = self.contexts.decorators.entry(Rc::as_ptr(function)).or_default();
        all.extend(mocked.filter(|it| all.len() < MAX_MOCKED && !all.contains(it)));
    }

    fn entered(&mut self, context: &Value) -> Flow {
        if let Some(mocked) = self.mocked_by(context) {
            self.contexts.mocked.push(mocked);
            return Ok(Value::UNKNOWN);
        }
        match self.heap.contents(context).as_slice() {
            // The items are what a generator yields.
            [Value::List(list)] => {
                if let Some(folder) = self.contexts.at_yield.take() {
                    self.heap.set(self.folder, folder);
                }
                Ok(list.item().or_unknown())
            }
            [Value::Map(map)] if map.class.is_some() => {
                let [enter, exit] =
                    [self.member(context, &"__enter__".into())?, self.member(context, &"__exit__".into())?];
                let entered = self.call_with(&enter, [])?;
                self.call_later(&exit);
                Ok(entered)
            }
            _ if let Value::Library(own) = context
                && let Some(row) = self.library_function(own.section, &own.subject, "__enter__") =>
            {
                self.call_with(&row, [])
            }
            _ => Ok(context.clone()),
        }
    }
}
