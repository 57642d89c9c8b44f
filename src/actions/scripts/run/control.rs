//! Branches, loops and `try`.

use foldhash::HashMap;

use super::heap::{Changes, Mark};
use super::value::{List, Slot, Value};
use super::{Flow, Interpreter, Stop};
use crate::actions::scripts::ir::{Expr, Pattern};

/// A loop over more items than this runs once, for any of them.
const MAX_UNROLLED: usize = 64;
/// A loop that has not settled after this many rounds forgets what keeps changing.
const EXACT_ROUNDS: usize = 1;
const MAX_ROUNDS: usize = 6;

#[derive(Default)]
pub(super) struct Loops {
    /// Those of the current function, innermost last.
    pub open: Vec<Jumps>,
    /// The first slot that was made within the innermost loop whose rounds are not run one by one.
    pub summary_start: Option<Slot>,
    /// What each effect within such a loop gave, so that a further round does not report it again.
    pub effects: HashMap<u64, Value>,
    /// For each `try` that is under way, the states in which its body may have raised an error.
    errors: Vec<Ends>,
}

/// The states in which control leaves a loop or its round.
pub(super) struct Jumps {
    start: Mark,
    round_start: Mark,
    breaks: Vec<Changes>,
    continues: Vec<Changes>,
}

/// The ways through some code that reach its end.
pub(super) struct Ends {
    pub start: Mark,
    pub states: Vec<Changes>,
    pub value: Value,
}

impl Interpreter<'_> {
    pub(super) fn fork(&self) -> Ends {
        Ends { start: self.heap.mark(), states: Vec::new(), value: Value::Absent }
    }

    /// Notes how one way ended.
    pub(super) fn arrive(&mut self, ends: &mut Ends, outcome: Flow) -> Flow<()> {
        match outcome {
            Ok(value) => {
                ends.states.push(self.heap.changes(ends.start));
                ends.value = ends.value.or(&value);
                Ok(())
            }
            Err(Stop::Left) => Ok(()),
            Err(limit) => Err(limit),
        }
    }

    pub(super) fn join(&mut self, ends: Ends) -> Flow {
        if ends.states.is_empty() {
            return Err(Stop::Left);
        }
        self.heap.join(ends.start, &ends.states);
        Ok(ends.value)
    }

    /// Runs one of several things, and it is not known which.
    pub(super) fn either<T>(&mut self, options: &[T], mut run: impl FnMut(&mut Self, &T) -> Flow) -> Flow {
        match options {
            [] => Ok(Value::UNKNOWN),
            [only] => run(self, only),
            _ => {
                let mut ends = self.fork();
                for option in options {
                    self.heap.undo(ends.start);
                    let outcome = run(self, option);
                    self.arrive(&mut ends, outcome)?;
                }
                self.join(ends)
            }
        }
    }

    /// Runs something that may be skipped. Gives [`Value::Absent`] if it never ends.
    pub(super) fn perhaps(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let mut ends = self.fork();
        ends.states.push(Changes::new());
        let outcome = run(self);
        self.arrive(&mut ends, outcome)?;
        self.join(ends)
    }

    pub(super) fn branch(&mut self, arms: &[(Expr, Expr)], otherwise: &Expr) -> Flow {
        let (mut ends, mut has_forked) = (self.fork(), false);
        let mut last = Ok(otherwise);
        // A branch that leaves puts the rest of its function in doubt too.
        let mut stays_conditional = *self.process.in_doubt();
        for (condition, body) in arms {
            let value = match self.eval(condition) {
                Ok(value) => value,
                Err(stop) => {
                    last = Err(stop);
                    break;
                }
            };
            match self.truth(&value) {
                Some(false) => {}
                Some(true) => {
                    last = Ok(body);
                    break;
                }
                None => {
                    has_forked = true;
                    *self.process.in_doubt() = true;
                    let before = self.heap.mark();
                    self.assume(&value, true);
                    let outcome = self.eval(body);
                    stays_conditional |= outcome.is_err();
                    self.arrive(&mut ends, outcome)?;
                    self.heap.undo(before);
                    self.assume(&value, false);
                }
            }
        }
        let outcome = last.and_then(|body| self.eval(body));
        if !has_forked {
            return outcome;
        }
        *self.process.in_doubt() = stays_conditional || outcome.is_err();
        self.arrive(&mut ends, outcome)?;
        self.join(ends)
    }

    pub(super) fn attempt(&mut self, body: &Expr, handlers: &[Expr], finally: &Expr) -> Flow {
        let mut ends = self.fork();
        self.loops.errors.push(self.fork());
        // Any statement may raise an error.
        let statements = if let Expr::Block(statements) = body.unscoped() {
            statements.as_slice()
        } else {
            std::slice::from_ref(body)
        };
        let outcome = self.in_block(|interpreter| {
            statements.iter().try_fold(Value::Null, |_, statement| {
                interpreter.note_error();
                interpreter.eval(statement)
            })
        });
        self.note_error();
        let at_error = self.loops.errors.pop().map(|errors| errors.states).unwrap_or_default();
        self.arrive(&mut ends, outcome)?;
        for handler in handlers {
            self.heap.join(ends.start, &at_error);
            let outcome = self.eval(handler);
            self.arrive(&mut ends, outcome)?;
        }
        let start = ends.start;
        let outcome = self.join(ends);
        if matches!(finally, Expr::Null) {
            return outcome;
        }
        // It also runs on the way out, after an error or a jump.
        let at_end = self.heap.changes(start);
        self.heap.join(start, &[at_error, vec![at_end]].concat());
        self.eval(finally)?;
        outcome
    }

    fn note_error(&mut self) {
        if let Some(errors) = self.loops.errors.last_mut() {
            errors.states.push(self.heap.changes(errors.start));
        }
    }

    pub(super) fn throw(&mut self) -> Flow {
        self.note_error();
        Err(Stop::Left)
    }

    pub(super) fn repeat_while(&mut self, condition: &Expr, body: &Expr) -> Flow {
        self.looping(|interpreter| {
            interpreter.summarised(|interpreter| {
                let value = interpreter.eval(condition)?;
                if interpreter.truth(&value) == Some(false) {
                    Ok(Value::Null)
                } else {
                    interpreter.round(|it| it.eval(body))
                }
            })
        })
    }

    pub(super) fn for_each(&mut self, pattern: &Pattern, items: &Expr, body: &Expr) -> Flow {
        let items = self.eval(items)?;
        self.looping(|interpreter| {
            interpreter.each_item(&items, &mut |interpreter, item| {
                interpreter.round(|interpreter| interpreter.assign(pattern, item).and_then(|()| interpreter.eval(body)))
            })
        })
    }

    pub(super) fn each_item(&mut self, items: &Value, run: &mut dyn FnMut(&mut Self, &Value) -> Flow) -> Flow {
        let mut lists = self.as_lists(items);
        if lists.len() > 1 {
            let mut all = List::default();
            let mut items: Vec<&Value> = Vec::new();
            for item in lists.iter().flat_map(|list| list.items.iter().chain(&list.rest)).take(4 * MAX_UNROLLED) {
                items.extend(Some(item).filter(|item| !items.contains(item)));
            }
            items.into_iter().for_each(|item| all.push_many(item));
            lists = vec![all.into()];
        }
        for list in lists {
            let (first, further) = list.items.split_at(list.items.len().min(MAX_UNROLLED));
            for item in first {
                run(self, item)?;
            }
            let rest = Value::any(further.iter().chain(&list.rest));
            if rest != Value::Absent {
                self.summarised(|interpreter| run(interpreter, &rest))?;
            }
        }
        Ok(Value::Null)
    }

    /// Runs what `break` leaves.
    fn looping(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let mut ends = self.fork();
        self.loops.open.push(Jumps {
            start: ends.start,
            round_start: ends.start,
            breaks: Vec::new(),
            continues: Vec::new(),
        });
        let outcome = run(self);
        ends.states = self.loops.open.pop().map(|jumps| jumps.breaks).unwrap_or_default();
        if ends.states.is_empty() {
            return outcome.map(|_| Value::Null);
        }
        self.arrive(&mut ends, outcome)?;
        self.join(ends).map(|_| Value::Null)
    }

    /// Runs what `continue` leaves.
    fn round(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let mut ends = self.fork();
        self.loops.open.last_mut().into_iter().for_each(|jumps| jumps.round_start = ends.start);
        let outcome = run(self);
        ends.states = self.loops.open.last_mut().map(|jumps| std::mem::take(&mut jumps.continues)).unwrap_or_default();
        if ends.states.is_empty() {
            return outcome;
        }
        self.arrive(&mut ends, outcome)?;
        self.join(ends)
    }

    pub(super) fn leave_round(&mut self, breaks: bool) -> Flow {
        // A block that stands for a loop's body, as in Ruby, is left as a function is.
        let Some(jumps) = self.loops.open.last_mut() else { return self.leave_function(&Value::Null) };
        if breaks {
            jumps.breaks.push(self.heap.changes(jumps.start));
        } else {
            jumps.continues.push(self.heap.changes(jumps.round_start));
        }
        Err(Stop::Left)
    }

    /// Runs something that may happen any number of times, until the state covers them all.
    pub(super) fn summarised(&mut self, mut run: impl FnMut(&mut Self) -> Flow) -> Flow {
        let (first_action, first_slot) = (self.process.mark(), self.heap.next_slot());
        let outer = self.loops.summary_start.replace(first_slot);
        let outcome = self.until_settled(first_slot, &mut run);
        self.loops.summary_start = outer;
        if outer.is_none() {
            self.loops.effects.clear();
        }
        self.process.repeats(first_action);
        outcome
    }

    fn until_settled(&mut self, first_slot: Slot, run: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        let mut result = Value::Absent;
        for count in 0..MAX_ROUNDS {
            let mut ends = self.fork();
            let outcome = run(self);
            self.arrive(&mut ends, outcome)?;
            self.heap.undo(ends.start);
            result = result.or(&ends.value);
            let mut grew = false;
            for (slot, value) in ends.states.into_iter().flatten() {
                let old = self.heap.get(slot);
                // What the loop itself has made is made anew in each round.
                if slot >= first_slot || *old == Value::Absent {
                    self.heap.set(slot, value);
                    continue;
                }
                let is_covered = |new: &Value| old.choices().iter().any(|old| old == new || *old == new.widened());
                let new: Vec<_> = value.choices().iter().filter(|new| !is_covered(new)).collect();
                let widens = |new: &Value| count >= EXACT_ROUNDS || matches!(new, Value::Number(_));
                let wider = new.iter().filter(|new| widens(new)).map(|new| new.widened());
                let joined = Value::any([old.clone(), value.clone()].into_iter().chain(wider));
                grew |= !new.is_empty();
                self.heap.set(slot, joined);
            }
            if !grew {
                return Ok(result);
            }
        }
        self.unseen("a loop does not settle")
    }
}
