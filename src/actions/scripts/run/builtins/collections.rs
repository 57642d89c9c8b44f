//! Lists and maps.

use std::rc::Rc;

use super::first;
use crate::actions::scripts::run::names::narrowed;
use crate::actions::scripts::run::value::{List, Map, NameTest, Value};
use crate::actions::scripts::run::variables::bounds;
use crate::actions::scripts::run::{Flow, Interpreter};
use crate::model::{SymbolicStr, SymbolicText};

impl Interpreter<'_> {
    pub(super) fn collection(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let [a, b, c] = first(arguments);
        Ok(Some(match name {
            "list" => self.heap.list(List::of(arguments.iter().filter(|it| it.is_given()).cloned())),
            "many" => self.heap.list(List::many(a.clone().or_unknown())),
            "copy" => self.edited_copy(a, |_| {}),
            "reverse" => {
                self.edited_copy(a, |list| if list.rest.is_some() { forget_order(list) } else { list.items.reverse() })
            }
            "push" => self.append(a, &List::of([b.clone().or_unknown()])),
            "extend" => {
                let mut tails = self.as_lists(b);
                let tail = if tails.len() > 1 { Some(List::many(self.any_item(b)).into()) } else { tails.pop() };
                self.append(a, &tail.unwrap_or_default())
            }
            "prepend" => {
                let start = self.as_lists(b).pop().unwrap_or_default();
                self.edit_list(a, |list| {
                    let rest = std::mem::replace(list, List::clone(&start));
                    list.extend(&rest);
                })
            }
            "insert" => self.edit_list(a, |list| match b {
                Value::Number(at) if (0..=list.items.len().min(255) as i64).contains(at) => {
                    list.items.insert(*at as usize, c.clone())
                }
                _ => *list = List::many(list.item().or(c)),
            }),
            "pop" => self.pop(a, b)?,
            "shuffle" => self.edit_list(a, forget_order),
            "item" => self.any_item(a).or_unknown(),
            "at" => self.index(a, b)?,
            "includes" => self.is_in(b, a)?,
            "position" => self.position(a, b)?,
            "any" | "all" => self.any_is(a, name == "any"),
            "length" => self.length(a),
            "slice" => self.slice(a, b, c),
            "flatten" => self.flatten(arguments),
            "zip" => {
                let items = self.as_lists(a).pop().unwrap_or_default();
                self.zip(&items.items, b.is_given())
            }
            "wrap" => {
                let section = b.known().unwrap_or_default().to_owned();
                self.mapped(a, |interpreter, item| Ok(interpreter.library_object(&section, item.clone())))?
            }
            "product" => {
                let sources = self.as_lists(a).pop().unwrap_or_default();
                let round =
                    self.heap.list(List::of(sources.items.iter().map(|it| self.any_item(it)).collect::<Vec<_>>()));
                self.heap.list(List::many(round))
            }
            "map" if !b.is_given() => a.clone(),
            "map" => self.mapped(a, |interpreter, item| interpreter.call_on_item(b, item))?,
            "filter" => self.filtered(a, b)?,
            "new-map" => {
                let mut map = self.as_map(a);
                map.extend(&self.as_map(b));
                self.heap.map(map)
            }
            "get" => self.get(a, b, c)?,
            "set" => self.set_entry(a, b, c).map(|()| c.clone())?,
            "with" if c.is_given() => self.set_entry(a, b, c).map(|()| a.clone())?,
            "with" => a.clone(),
            "unless" => {
                if b.is_given() {
                    Value::UNKNOWN
                } else {
                    a.clone()
                }
            }
            // Only whether a filter is empty matters.
            "json"
                if matches!(self.heap.contents(a).as_slice(), [Value::Map(map)] if **map == Map::default())
                    || !a.is_given() =>
            {
                Value::text(SymbolicStr::constant("{}"))
            }
            "json" => Value::text(SymbolicStr::constant("{field: 1}")),
            "set-default" => {
                let value = self.get(a, b, c)?;
                self.set_entry(a, b, &value).map(|()| value)?
            }
            "update" => {
                let more = self.as_map(b);
                self.heap.edit(a, |contents| {
                    if let Value::Map(map) = contents {
                        Rc::make_mut(map).extend(&more);
                    }
                });
                a.clone()
            }
            "values" | "entries" => self.entries(a, name == "entries"),
            _ => return Ok(None),
        }))
    }

    fn any_item(&self, value: &Value) -> Value {
        Value::any(self.as_lists(value).iter().map(|list| list.item()))
    }

    fn edited_copy(&mut self, value: &Value, edit: impl Fn(&mut List)) -> Value {
        let mut lists: Vec<_> = self.as_lists(value).iter().map(|list| List::clone(list)).collect();
        lists.iter_mut().for_each(edit);
        self.heap.lists(lists)
    }

    fn edit_list(&mut self, value: &Value, edit: impl Fn(&mut List)) -> Value {
        self.heap.edit(value, |contents| {
            if let Value::List(list) = contents {
                edit(Rc::make_mut(list));
            }
        });
        value.clone()
    }

    /// A list from before a loop may get the items any number of times.
    fn append(&mut self, value: &Value, more: &List) -> Value {
        let start = self.loops.summary_start;
        let repeats =
            value.choices().iter().any(|it| matches!((it, start), (Value::Object(slot), Some(start)) if *slot < start));
        self.edit_list(value, |list| if repeats { list.push_many(&more.item()) } else { list.extend(more) })
    }

    fn pop(&mut self, value: &Value, position: &Value) -> Flow {
        let position = if position.is_given() { position } else { &Value::Number(-1) };
        let item = self.index(value, position)?;
        self.edit_list(value, |list| match position {
            Value::Number(0) => *list = list.slice(Some(1), None),
            Value::Number(-1) if list.rest.is_none() => drop(list.items.pop()),
            _ => forget_order(list),
        });
        Ok(item)
    }

    /// -1 if it is not there.
    fn position(&mut self, items: &Value, item: &Value) -> Flow {
        if self.is_in(item, items)? == Value::Bool(false) {
            return Ok(Value::Number(-1));
        }
        let lists = self.as_lists(items);
        let [list] = lists.as_slice() else { return Ok(Value::UNKNOWN) };
        let at = list.items.iter().take_while(|it| it.known().is_some()).position(|it| it == item);
        Ok(at.filter(|_| list.rest.is_none()).map_or(Value::UNKNOWN, |at| Value::Number(at as i64)))
    }

    /// `truth` if an item surely is that, and the opposite if none can be.
    fn any_is(&self, items: &Value, truth: bool) -> Value {
        let outcome = |list: &Rc<List>| match () {
            // A filtered list has a rest if some of its items may be missing.
            () if list.rest.is_none() && list.items.iter().any(|it| self.truth(it) == Some(truth)) => {
                Value::Bool(truth)
            }
            () if list.items.iter().chain(&list.rest).all(|it| self.truth(it) == Some(!truth)) => Value::Bool(!truth),
            () => Value::UNKNOWN,
        };
        Value::any(self.as_lists(items).iter().map(outcome))
    }

    fn length(&self, value: &Value) -> Value {
        let length = |contents: Value| match contents {
            Value::List(list) if list.rest.is_none() => Value::Number(list.items.len() as i64),
            Value::Text(text, _) if text.is_known() => Value::Number(text.chars().count() as i64),
            _ => Value::UNKNOWN,
        };
        Value::any(self.heap.contents(value).into_iter().map(length)).or_unknown()
    }

    fn slice(&mut self, value: &Value, start: &Value, end: &Value) -> Value {
        let bound = |bound: &Value| match bound {
            Value::Number(number) => Some(Some(*number)),
            other => (!other.is_given()).then_some(None),
        };
        let range = bound(start).zip(bound(end));
        let mut slices = Vec::new();
        for contents in self.heap.contents(value) {
            self.heap.work += crate::actions::scripts::run::heap::size(&contents);
            slices.push(match (&contents, range) {
                (Value::List(list), Some((start, end))) => self.heap.list(list.slice(start, end)),
                (Value::List(list), None) => self.heap.list(List::many(list.item())),
                (Value::Text(text, _), Some((start, end))) if text.is_known() => {
                    let range = bounds(text.chars().count(), start, end);
                    Value::text(&text.chars().skip(range.start).take(range.len()).collect::<SymbolicText>())
                }
                _ => Value::Unknown(contents.foreign_source()),
            });
        }
        Value::any(slices).or_unknown()
    }

    /// One list of the values, with the items of each list among them in its place, two levels down.
    fn flatten(&mut self, values: &[Value]) -> Value {
        let mut flat = List::of(values.iter().filter(|it| it.is_given()).cloned());
        for _ in 0..2 {
            let nested = std::mem::take(&mut flat);
            for item in &nested.items {
                match self.heap.contents(item).as_slice() {
                    [Value::List(list)] => flat.extend(list),
                    contents if contents.iter().any(|it| matches!(it, Value::List(_))) => {
                        flat.push_many(&self.flattened(item))
                    }
                    _ => flat.push(item.clone()),
                }
            }
            nested.rest.iter().for_each(|rest| flat.push_many(&self.flattened(rest)));
        }
        self.heap.list(flat)
    }

    /// With `counted`, each round starts with its number.
    fn zip(&mut self, sources: &[Value], counted: bool) -> Value {
        let lists: Vec<_> = sources.iter().take(8).map(|source| self.as_lists(source)).collect();
        let length = |lists: &Vec<Rc<List>>| match lists.as_slice() {
            [only] if only.rest.is_none() => Some(only.items.len()),
            _ => None,
        };
        let counter = counted.then_some(Value::UNKNOWN);
        let mut round = |item: &dyn Fn(&List) -> Value| {
            let items = lists.iter().map(|choices| Value::any(choices.iter().map(|list| item(list))));
            self.heap.list(List::of(counter.clone().into_iter().chain(items)))
        };
        let rounds = match lists.iter().map(length).collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().min()) {
            Some(count) => List::of((0..count as i64).map(|at| round(&|list| list.at(at))).collect::<Vec<_>>()),
            None => List::many(round(&List::item)),
        };
        self.heap.list(rounds)
    }

    /// A callback may take the item's position too.
    fn call_on_item(&mut self, function: &Value, item: &Value) -> Flow {
        let position = (self.dialect.is_javascript && !matches!(function, Value::Library(_))).then_some(Value::UNKNOWN);
        self.call_with(function, [item.clone()].into_iter().chain(position))
    }

    /// A list of what `make` gives for each item. [`Value::Absent`] leaves one out.
    pub(super) fn mapped(&mut self, items: &Value, mut make: impl FnMut(&mut Self, &Value) -> Flow) -> Flow {
        let made = self.heap.list(List::default());
        self.each_item(items, &mut |interpreter, item| {
            let value = make(interpreter, item)?;
            Ok(if value == Value::Absent { value } else { interpreter.append(&made, &List::of([value])) })
        })?;
        Ok(made)
    }

    fn filtered(&mut self, items: &Value, test: &Value) -> Flow {
        let mut is_sure = true;
        let kept = self.mapped(items, |interpreter, item| {
            let outcome =
                if matches!(test, Value::Function(_)) { interpreter.call_on_item(test, item)? } else { item.clone() };
            is_sure &= interpreter.truth(&outcome).is_some();
            Ok(if interpreter.truth(&outcome) == Some(false) {
                Value::Absent
            } else {
                narrowed(item, &NameTest::of(&outcome).if_true)
            })
        })?;
        // A command's words keep their order, even if some may be missing.
        Ok(if is_sure {
            kept
        } else {
            self.edit_list(&kept, |list| list.push_many(&list.items.last().cloned().unwrap_or_default()))
        })
    }

    fn get(&mut self, map: &Value, key: &Value, default: &Value) -> Flow {
        let found = self.index(map, key)?;
        let default = if default.is_given() { default } else { &Value::Null };
        let may_be_missing = key.key().is_none() || found.choices().contains(&Value::UNKNOWN);
        let values = found.choices().iter().map(|it| if *it == Value::Null { default } else { it });
        Ok(Value::any(values.chain(may_be_missing.then_some(default))))
    }

    fn entries(&mut self, map: &Value, with_keys: bool) -> Value {
        let Map { entries, rest, .. } = self.as_map(map);
        let mut entry =
            |key: Value, value: Value| if with_keys { self.heap.list(List::of([key, value])) } else { value };
        let items =
            entries.into_iter().map(|(key, value)| entry(Value::text(&SymbolicStr::literal(&key)), value)).collect();
        let rest = rest.map(|rest| entry(Value::UNKNOWN, rest));
        self.heap.list(List { items, rest })
    }
}

fn forget_order(list: &mut List) {
    *list = List { items: Vec::new(), rest: Some(list.item()).filter(|item| *item != Value::Absent) };
}
