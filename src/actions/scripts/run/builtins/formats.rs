//! Filling values into text: `%s`, `{}`, `join`, and the templates that stand for shell text.

use super::first;
use crate::actions::scripts::run::value::{List, Value};
use crate::actions::scripts::run::{Flow, Interpreter};
use crate::model::SymbolicStr;

impl Interpreter<'_> {
    pub(super) fn format(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let [a, b, c] = first(arguments);
        Ok(Some(match name {
            "concat" => self.concatenated(&arguments.iter().filter(|it| it.is_given()).cloned().collect::<Vec<_>>())?,
            "flags" if a.known().is_some() && b.known().is_some() => self.concatenated(arguments)?,
            "flags" if [a, b].iter().any(|it| matches!(self.heap.contents(it).as_slice(), [Value::Map(_)])) => {
                self.builtin("new-map", arguments)?
            }
            "flags" => Value::UNKNOWN,
            "percent" => self.each_format(a, |interpreter, format| interpreter.percent(format, b))?,
            "braces" => self.each_format(a, |interpreter, format| interpreter.braces(format, b, c))?,
            "dollars" => self.each_format(a, |interpreter, format| interpreter.dollars(format, b))?,
            "join" => self.join_items(a, b)?,
            "shell-join" => {
                let quoted =
                    self.mapped(a, |interpreter, item| interpreter.builtin("shell-quote", std::slice::from_ref(item)))?;
                self.join_items(&Value::Absent, &quoted)?
            }
            "shell-template" => self.shell_template(a, b)?,
            // `$({cwd})` gives another tag, with those options.
            "shell-tag" if matches!(self.heap.contents(a).as_slice(), [Value::Map(_)]) => {
                let options = self.builtin("new-map", &[c.clone(), a.clone()])?;
                self.library_object("zx.$", options)
            }
            "shell-tag" => {
                let (text, options) = (self.shell_template(a, b)?, self.as_map(c));
                let [folder, variables] = ["cwd", "env"].map(|name| options.get(name).cloned().unwrap_or_default());
                let printed = self.builtin("shell", &[text, folder, variables])?;
                self.library_object("child", printed)
            }
            _ => return Ok(None),
        }))
    }

    fn each_format(&mut self, formats: &Value, fill: impl Fn(&mut Self, &SymbolicStr) -> Flow<Vec<Value>>) -> Flow {
        let mut texts = Vec::new();
        for format in formats.choices() {
            let Value::Text(format, _) = format else {
                texts.push(Value::Unknown(format.foreign_source()));
                continue;
            };
            self.process.spend(4 * format.len())?;
            let parts = fill(self, format)?;
            texts.push(self.concatenated(&parts)?);
        }
        Ok(Value::any(texts).or_unknown())
    }

    fn percent(&mut self, format: &SymbolicStr, values: &Value) -> Flow<Vec<Value>> {
        let is_list = matches!(self.heap.contents(values).first(), Some(Value::List(_)));
        let (mut parts, mut rest, mut count) = (Vec::new(), format, 0);
        while let Some((before, after)) = rest.split_once('%') {
            parts.push(Value::text(before));
            let (key, after) =
                after.strip_prefix('(').and_then(|it| it.split_once(')')).map_or((None, after), |(a, b)| (Some(a), b));
            let (width, after) = after.split_while(|c| c.is_ascii_digit() || "#-+ .*".contains(c));
            let Some((letter, after)) = after.split_first_char() else { return Ok(vec![Value::UNKNOWN]) };
            rest = after;
            let value = match key {
                _ if letter == '%' => {
                    parts.push(Value::text(SymbolicStr::constant("%")));
                    continue;
                }
                Some(key) => self.index(values, &Value::text(key))?,
                None if is_list => self.index(values, &Value::Number(count))?,
                None if count == 0 => values.clone(),
                None => Value::UNKNOWN,
            };
            count += 1;
            parts.push(self.converted(value, width.is_empty().then_some(letter))?);
        }
        parts.push(Value::text(rest));
        Ok(parts)
    }

    fn converted(&mut self, value: Value, conversion: Option<char>) -> Flow {
        match conversion {
            Some('s' | 'd' | 'i') => Ok(value),
            // Near enough for a plain text, and the shell reads both alike.
            Some('r') => self.builtin("shell-quote", &[value]),
            _ => Ok(Value::Unknown(value.foreign_source())),
        }
    }

    fn braces(&mut self, format: &SymbolicStr, positional: &Value, keywords: &Value) -> Flow<Vec<Value>> {
        let (mut parts, mut rest, mut count) = (Vec::new(), format, 0);
        while let Some((before, after)) = rest.split_once('{') {
            parts.push(Value::text(&before.replace("}}", '}')));
            if let Some(after) = after.strip_prefix('{') {
                parts.push(Value::text(SymbolicStr::constant("{")));
                rest = after;
                continue;
            }
            let Some((field, after)) = after.split_once('}') else { return Ok(vec![Value::UNKNOWN]) };
            rest = after;
            let (name, style) = field.split_while(|c| c.is_alphanumeric() || c == '_');
            let value = match name.parse() {
                Some(position) => self.index(positional, &Value::Number(position))?,
                None if name.is_empty() => self.index(positional, &Value::Number(count))?,
                None => self.index(keywords, &Value::text(name))?,
            };
            count += 1;
            let conversion =
                if style.is_one_of(&["", "!s", ":s", ":d"]) { Some('s') } else { (style == "!r").then_some('r') };
            parts.push(self.converted(value, conversion)?);
        }
        parts.push(Value::text(&rest.replace("}}", '}')));
        Ok(parts)
    }

    /// Fills in `$name` and `${name}`.
    fn dollars(&mut self, format: &SymbolicStr, values: &Value) -> Flow<Vec<Value>> {
        let mut parts = Vec::new();
        for (at, piece) in format.split_by("$$").enumerate() {
            let (start, names) = dollar_names(piece);
            parts.extend((at > 0).then(|| Value::text(SymbolicStr::constant("$"))));
            parts.push(Value::text(start));
            for (name, rest) in names {
                let value = self.index(values, &Value::text(name))?;
                parts.extend([if value.is_given() { value } else { Value::UNKNOWN }, Value::text(rest)]);
            }
        }
        Ok(parts)
    }

    /// With no separator given, by blanks. Items that may repeat are there once.
    fn join_items(&mut self, separator: &Value, items: &Value) -> Flow {
        let separator = if separator.is_given() { separator.clone() } else { Value::text(SymbolicStr::constant(" ")) };
        let mut texts = Vec::new();
        for list in self.as_lists(items) {
            let parts = list.items.iter().chain(&list.rest).flat_map(|item| [separator.clone(), item.clone()]);
            texts.push(self.concatenated(&parts.skip(1).collect::<Vec<_>>())?);
        }
        Ok(Value::any(texts))
    }

    /// The text of ``$`rm ${x}` ``, in which each value is quoted and a list gives several words.
    fn shell_template(&mut self, texts: &Value, values: &Value) -> Flow {
        let (texts, values) =
            (self.as_lists(texts).pop().unwrap_or_default(), self.as_lists(values).pop().unwrap_or_default());
        let mut parts: Vec<_> = texts.rest.iter().cloned().collect();
        for (at, text) in texts.items.iter().enumerate() {
            parts.push(text.clone());
            if let Some(value) = values.items.get(at) {
                let is_list = matches!(self.heap.contents(value).first(), Some(Value::List(_)));
                let words = if is_list { value.clone() } else { self.heap.list(List::of([value.clone()])) };
                parts.push(self.builtin("shell-join", &[words])?);
            }
        }
        self.concatenated(&parts)
    }
}

/// The text before the first `$`, and then each name with the text after it.
pub(super) fn dollar_names(text: &SymbolicStr) -> (&SymbolicStr, impl Iterator<Item = (&SymbolicStr, &SymbolicStr)>) {
    let names = text.split('$').skip(1).map(|part| {
        let braced = part.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        braced.unwrap_or_else(|| part.split_while(|c| c.is_ascii_alphanumeric() || c == '_'))
    });
    (text.before('$'), names)
}
