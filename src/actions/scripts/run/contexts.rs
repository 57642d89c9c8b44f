//! Python's `with`, and the working folder that a context may change for as long as it lasts.

use std::mem::replace;

use super::value::Value;
use super::{Flow, Machine};
use crate::actions::scripts::ir::Expr;

#[derive(Default)]
pub(super) struct Contexts {
    /// The folder in which the innermost `with` started, and whether a context has left it.
    outer: (Value, bool),
    /// The folder to go back to at a `return` from the current function.
    pub at_return: Option<Value>,
    /// A generator is run to its end at once, so this is the folder that it was in when it last yielded.
    pub at_yield: Option<Value>,
}

impl Machine<'_> {
    pub(super) fn in_contexts(&mut self, body: &Expr) -> Flow {
        let outer = replace(&mut self.contexts.outer, (self.heap.get(self.folder).clone(), false));
        let at_return = self.contexts.at_return.clone();
        self.contexts.at_yield = None;
        let outcome = self.eval(body);
        if let (folder, true) = replace(&mut self.contexts.outer, outer) {
            self.heap.set(self.folder, folder);
        }
        self.contexts.at_return = at_return;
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

    fn entered(&mut self, context: &Value) -> Flow {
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
