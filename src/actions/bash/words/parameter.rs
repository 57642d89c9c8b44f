//! `$name` and `${…}`.

use super::fields::{Fields, Mode};
use super::{Expander, Piece, Shell, one_name, pattern};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::{ARGUMENTS, NUMBER, Value};
use crate::actions::bash::syntax::{Expansion, Parameter, Part, is_name};
use crate::actions::programs::{ExpandsTo, MAX_EXCERPT};
use crate::model::symbolic::{ANY_NAME, STAR, UNKNOWN, UNKNOWN_TEXT};
use crate::model::{SymbolicStr, SymbolicText};

/// What a parameter holds, before any operator.
pub(super) struct Found {
    /// Empty if it is unset.
    pub items: Vec<SymbolicText>,
    /// `@` or `*`, if all items were asked for.
    pub all: Option<char>,
}

impl Found {
    pub fn one(text: impl Into<SymbolicText>) -> Self {
        Self { items: vec![text.into()], all: None }
    }

    /// The items with nothing between them.
    fn text(&self) -> SymbolicText {
        SymbolicText::join(&self.items, "")
    }
}

fn has_group(part: &Part) -> bool {
    matches!(part, Part::Bare(text) if text.contains('('))
}

/// Not for `${#x}` and `${x:+set}`, nor for a few characters such as `${x:0:4}` and `${x: -4}`.
fn shows_value(parameter: &Parameter) -> bool {
    let is_short = |count: &SymbolicStr| count.parse::<usize>().is_some_and(|count| count <= MAX_EXCERPT);
    let is_excerpt = match parameter.operand.as_slice() {
        [Part::Bare(bounds) | Part::Quoted(bounds)] if parameter.operator == ":" => match bounds.split_once(':') {
            Some((_, length)) => is_short(length),
            None => bounds.trim_start().strip_prefix('-').is_some_and(is_short),
        },
        _ => false,
    };
    parameter.prefix != Some('#') && !parameter.operator.ends_with('+') && !is_excerpt
}

fn decimal(number: usize) -> SymbolicText {
    SymbolicText::literal(number.to_string())
}

impl<S: Shell> Expander<'_, S> {
    pub(super) fn parameter(
        &mut self,
        parameter: &Parameter,
        expansion: &Expansion,
        fields: &mut Fields,
    ) -> Result<(), Limit> {
        let is_plain = parameter.operator.is_empty() && parameter.index.is_none();
        let found = if let Some(zsh) = &parameter.zsh {
            Some(self.nested(|expander| expander.zsh_parameter(parameter, zsh, expansion))?)
        } else if is_plain {
            Some(self.find(parameter)?)
        } else {
            self.nested(|expander| expander.operate(parameter, expansion, fields))?
        };
        let Some(Found { items, all }) = found else { return Ok(()) };
        if shows_value(parameter) {
            self.shell.note_expanded(if parameter.prefix == Some('!') { UNKNOWN_TEXT } else { &parameter.name })?;
        }
        let are_words = fields.mode == Mode::Words && (all == Some('@') || (all == Some('*') && !expansion.quoted));
        if let ([only], None) = (items.as_slice(), all) {
            return self.insert(only, expansion, fields);
        }
        if !are_words {
            let separator: SymbolicText =
                if all == Some('*') { self.shell.value_text("IFS")?.chars().take(1).collect() } else { " ".into() };
            return self.insert(&SymbolicText::join(&items, &separator), expansion, fields);
        }
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                fields.end_word();
            }
            if item.has_wildcard() {
                fields.may_expand_to(if item.has_unknown() { ExpandsTo::AnyWords } else { ExpandsTo::Matches });
            }
            self.insert(item, expansion, fields)?;
        }
        Ok(())
    }

    fn find(&mut self, parameter: &Parameter) -> Result<Found, Limit> {
        let index = parameter.index.as_ref().map(|index| self.text(index)).transpose()?;
        let found = match self.zsh_lookup(parameter, index.as_deref())? {
            Some(found) => found,
            None => self.lookup(&parameter.name, index.as_deref())?,
        };
        let has_default = parameter.operator.ends_with(['-', '=', '+', '?']);
        if found.items.is_empty() && found.all.is_none() && index.is_none() && !has_default {
            self.shell.note_unset(false);
        }
        let is_known = !found.items.iter().any(|item| item.has_wildcard());
        // `${!prefix*}` lists names, and `${!a[@]}` keys with their gaps.
        *self.shell.guessing() |=
            parameter.prefix == Some('!') && (found.all.is_some() || !parameter.operand.is_empty());
        Ok(match parameter.prefix {
            None => found,
            Some('#') if !is_known => Found::one(NUMBER),
            Some('#') if found.all.is_some() => Found::one(decimal(found.items.len())),
            Some('#') => Found::one(decimal(found.text().chars().count())),
            _ if found.all.is_some() && is_known => {
                Found { items: (0..found.items.len()).map(decimal).collect(), ..found }
            }
            _ => {
                let name = found.text();
                if found.all.is_none() {
                    self.variable_name(&name)?;
                }
                if is_name(&name) || name.parse::<u32>().is_some() {
                    self.lookup(&name, None)?
                } else {
                    Found::one(UNKNOWN_TEXT)
                }
            }
        })
    }

    fn lookup(&mut self, name: &SymbolicStr, index: Option<&SymbolicStr>) -> Result<Found, Limit> {
        let (items, position) = match index {
            _ if name.is_one_of(&["@", "*"]) => {
                return Ok(Found { items: self.shell.items(ARGUMENTS)?, all: name.chars().next() });
            }
            Some(all) if all.is_one_of(&["@", "*"]) => {
                return Ok(Found { items: self.shell.items(name)?, all: all.chars().next() });
            }
            _ if name == "#" => {
                let items = self.shell.items(ARGUMENTS)?;
                let is_known = !items.iter().any(|item| item.has_wildcard());
                return Ok(Found::one(if is_known { decimal(items.len()) } else { NUMBER.to_owned() }));
            }
            Some(index) if name == "BASH_SOURCE" && index != "0" && self.shell.is_inner() => {
                return Ok(Found::one(UNKNOWN_TEXT));
            }
            Some(index) => {
                let position = self.arithmetic(index)?;
                let items = self.shell.items(name)?;
                // Keys and gaps leave an unknown item at the end.
                let is_ordered = items.last().is_none_or(|last| *last != UNKNOWN_TEXT);
                // An earlier item that is not fully known may stand for several, or for none.
                let is_fixed = |at: &i64| !items.iter().take(*at as usize).any(|item| item.has_wildcard());
                let position = position.filter(|at| is_ordered && is_fixed(at));
                (items, position)
            }
            None => match name.parse::<i64>() {
                Some(number) if number > 0 => (self.shell.items(ARGUMENTS)?, Some(number - 1)),
                _ => (self.shell.items(name)?, Some(0)),
            },
        };
        // Gaps in an array are not kept, and an earlier word that is not fully known may be several.
        let is_moved = |at: i64| items.iter().take(at as usize).any(|item| item.has_wildcard());
        *self.shell.guessing() |= position.is_none_or(is_moved);
        // Such a word may also be only one, and leave nothing for a later place.
        let is_past_end = |at: i64| at as usize >= items.len() && is_moved(at);
        if self.shell.is_inner() && position.is_some_and(is_past_end) && self.shell.choose(2) != Some(0) {
            return Ok(Found::one(UNKNOWN_TEXT));
        }
        let item = match position {
            Some(position) => {
                let from_start =
                    if position < 0 { position.saturating_add_unsigned(items.len() as u64) } else { position };
                // An item that is not fully known may stand for several.
                usize::try_from(from_start)
                    .ok()
                    .and_then(|at| items.get(at))
                    .or(items.iter().rfind(|item| item.has_wildcard()))
            }
            None => match self.shell.choose(items.len()) {
                Some(pick) => items.get(pick),
                None => return Ok(Found::one(UNKNOWN_TEXT)),
            },
        };
        Ok(Found { items: item.cloned().into_iter().collect(), all: None })
    }

    /// `None` if the operand has taken the parameter's place.
    pub(super) fn operate(
        &mut self,
        parameter: &Parameter,
        expansion: &Expansion,
        fields: &mut Fields,
    ) -> Result<Option<Found>, Limit> {
        let mut found = self.find(parameter)?;
        match parameter.operator {
            "" if parameter.operand.is_empty() => {}
            ":-" | "-" | ":=" | "=" | ":+" | "+" | ":?" | "?" => {
                return self.fall_back(found, parameter, expansion, fields);
            }
            ":" => {
                let whole = found.text();
                found.items = self.slice(&found, parameter)?;
                if found.all.is_none() {
                    self.shell.note_derived(&whole, &found.text());
                }
            }
            "@" | "" => {
                let is_prompt = self.text(&parameter.operand)? == "P";
                let text = SymbolicText::join(&found.items, " ");
                if is_prompt && text.has_unknown() {
                    self.shell.opaque("the prompt that it expands is unknown")?;
                }
                found = Found::one(if is_prompt { self.shell.expand_prompt(&text)? } else { UNKNOWN_TEXT.to_owned() });
            }
            operator => {
                let pattern = self.single(&parameter.operand, Mode::Pattern)?.text;
                // Extended globs and classes are only matched roughly.
                *self.shell.guessing() |=
                    pattern.contains([ANY_NAME, '[', '\\']) || parameter.operand.iter().any(has_group);
                let replacement = self.text(&parameter.replacement)?;
                for item in &mut found.items {
                    let rate = if pattern.has_wildcard() { item.len().min(256) * 8 } else { 1 };
                    self.shell.budget().spend(item.len() * rate)?;
                    let edited = match item.rsplit_once('/') {
                        // The folder of `$dir/name`, whatever `$dir` is.
                        Some((folder, name))
                            if self.shell.is_inner()
                                && operator == "%"
                                && name.is_known()
                                && pattern.chars().eq(['/', STAR]) =>
                        {
                            folder.to_owned()
                        }
                        _ if self.shell.is_inner() => {
                            one_name(item, pattern::edit(item, operator, &pattern, &replacement))
                        }
                        _ => pattern::edit(item, operator, &pattern, &replacement),
                    };
                    self.shell.note_derived(item, &edited);
                    *item = edited;
                    self.shell.budget().spend(item.len())?;
                }
            }
        }
        Ok(Some(found))
    }

    /// The operators that depend on whether the parameter is set.
    fn fall_back(
        &mut self,
        found: Found,
        parameter: &Parameter,
        expansion: &Expansion,
        fields: &mut Fields,
    ) -> Result<Option<Found>, Limit> {
        let text = found.text();
        let is_missing = found.items.is_empty() || (parameter.operator.starts_with(':') && text.is_empty());
        let is_open = !text.is_empty() && text.chars().all(|c| c == UNKNOWN);
        let pick = if is_open && !parameter.operator.ends_with('?') {
            self.shell.choose(2)
        } else {
            Some(usize::from(is_missing))
        };
        let takes_operand = pick == Some(usize::from(!parameter.operator.ends_with('+')));
        if !takes_operand || parameter.operator.ends_with('?') {
            // Commands in the operand count even where bash would skip them, unless inner code is sure of that.
            let is_sure = self.shell.is_inner() && !*self.shell.guessing() && text.is_known();
            if (!is_open || pick.is_none() || parameter.operator.ends_with('?')) && (takes_operand || !is_sure) {
                let guessing = std::mem::replace(self.shell.guessing(), true);
                self.text(&parameter.operand)?;
                *self.shell.guessing() = guessing;
            }
            if parameter.operator.ends_with('?') && takes_operand {
                self.shell.note_unset(true);
            } else if parameter.operator == ":?" && self.shell.is_inner() {
                self.shell.note_filled(&parameter.name)?;
            }
            let is_empty = parameter.operator.ends_with('+') && pick.is_some();
            // The shell stops at a failed `${x:?}`, so the word is never used.
            return Ok(Some(if is_empty {
                Found::one("")
            } else if takes_operand {
                Found::one(UNKNOWN_TEXT)
            } else {
                found
            }));
        }
        if parameter.operator.ends_with('=') {
            let text = self.text(&parameter.operand)?;
            self.shell.assign(&parameter.name, Value::text(&text))?;
            return Ok(Some(Found::one(text)));
        }
        if expansion.quoted {
            fields.quoted(SymbolicStr::constant(""));
        }
        for (index, part) in parameter.operand.iter().enumerate() {
            match part {
                Part::Bare(text) if !(index == 0 && text.starts_with('~')) => self.insert(text, expansion, fields)?,
                Part::Bare(text) => self.pieces(&[Piece::Bare(text)], fields)?,
                _ => self.pieces(&[Piece::Other(part)], fields)?,
            }
        }
        Ok(None)
    }

    /// `${name:offset:length}`
    fn slice(&mut self, found: &Found, parameter: &Parameter) -> Result<Vec<SymbolicText>, Limit> {
        let bounds = self.text(&parameter.operand)?;
        if self.is_meant_as_modifier(&bounds) {
            return Ok(found.items.clone());
        }
        let (offset, length) =
            bounds.split_once(':').map_or((bounds.as_symbolic(), None), |(offset, length)| (offset, Some(length)));
        let (offset, length) = (self.arithmetic(offset)?, length.map(|length| self.arithmetic(length)).transpose()?);
        let is_known = length != Some(None) && !found.items.iter().any(|item| item.has_wildcard());
        let Some(mut offset) = offset.filter(|_| is_known) else { return Ok(vec![UNKNOWN_TEXT.to_owned()]) };
        if parameter.name.is_one_of(&["@", "*"]) && offset > 0 {
            offset -= 1;
        }
        let range = |count: usize| {
            let count = count as i64;
            let start = if offset < 0 { count.saturating_add(offset) } else { offset };
            let end =
                length.flatten().map_or(count, |length| if length < 0 { count } else { start }.saturating_add(length));
            if start < 0 { (0, 0) } else { (start as usize, end.saturating_sub(start).max(0) as usize) }
        };
        if found.all.is_some() {
            let (skip, take) = range(found.items.len());
            return Ok(found.items.iter().skip(skip).take(take).cloned().collect());
        }
        let text = found.text();
        let (skip, take) = range(text.chars().count());
        Ok(vec![text.chars().skip(skip).take(take).collect()])
    }
}
