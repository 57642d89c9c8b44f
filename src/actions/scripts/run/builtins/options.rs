//! The values that the words after a script's name give its options, by Python's `argparse` and `getopt` and Node's `parseArgs`.
//!
//! A parser of `argparse` is a list of maps, one for each option that is declared.

use super::first;
use crate::actions::scripts::ir::Name;
use crate::actions::scripts::run::value::{List, Map, Value};
use crate::actions::scripts::run::{Flow, Interpreter};
use crate::model::SymbolicStr;

struct Declared {
    /// Empty for the defaults that `set_defaults` gives.
    names: Vec<Name>,
    settings: Map,
}

impl Declared {
    fn is_flag(&self) -> bool {
        self.names.iter().any(|name| name.starts_with('-'))
    }

    fn setting(&self, name: &str) -> Option<&str> {
        // click's way to say it.
        let switch = self.settings.get("is_flag").filter(|_| name == "action").map(|_| "store_true");
        self.settings.get(name).map(|value| value.known().unwrap_or("?")).or(switch)
    }

    fn variable(&self) -> Name {
        let name = self.names.iter().min_by_key(|name| (name.starts_with('-'), !name.starts_with("--")));
        let name = name.map(|name| name.trim_start_matches('-').replace('-', "_")).unwrap_or_default();
        self.setting("dest").map_or(name.into(), Into::into)
    }

    fn takes_many(&self) -> bool {
        self.settings.get("nargs").is_some_and(|count| count.known() != Some("?"))
    }

    fn default(&self) -> Value {
        let usual = match self.setting("action") {
            Some("store_true") => Value::Bool(false),
            Some("store_false") => Value::Bool(true),
            _ => Value::Null,
        };
        self.settings.get("default").cloned().unwrap_or(usual)
    }
}

impl Interpreter<'_> {
    pub(super) fn option(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let [parser, b, c] = first(arguments);
        Ok(Some(match name {
            "declare-option" => {
                let mut settings = self.as_map(c);
                settings.set(Some("<names>".into()), b.clone());
                let declared = self.heap.map(settings);
                self.builtin("push", &[parser.clone(), declared])?
            }
            // The options of a subcommand that is not named go to a parser that nobody reads.
            "subparser" => match self.is_in(b, &self.arguments.clone())? {
                Value::Bool(false) if !c.is_given() => self.heap.list(List::default()),
                _ => parser.clone(),
            },
            // A parser with one option.
            "option" => {
                let parser = self.heap.list(List::default());
                self.builtin("declare-option", &[parser, arguments.first().cloned().unwrap_or_default(), b.clone()])?
            }
            "getopt" => self.getopt(parser, b, c).unwrap_or(Value::UNKNOWN),
            "parse-flags" => self.parse_flags(parser, b)?,
            "parse-options" => self.parse_options(parser, b)?,
            _ => return Ok(None),
        }))
    }

    fn parse_options(&mut self, parser: &Value, given: &Value) -> Flow {
        let words = if given.is_given() {
            given.clone()
        } else {
            self.builtin("slice", &[self.arguments.clone(), Value::Number(1)])?
        };
        let (parsers, words) = (self.as_lists(parser), self.as_lists(&words));
        let ([parser], [words]) = (parsers.as_slice(), words.as_slice()) else { return Ok(Value::UNKNOWN) };
        let declare = |item: &Value| {
            let settings = self.as_map(item);
            let names = self.as_lists(settings.get("<names>").unwrap_or(&Value::Null)).pop().unwrap_or_default();
            Declared { names: names.items.iter().filter_map(Value::key).collect(), settings }
        };
        let declared: Vec<_> = parser.items.iter().map(declare).collect();
        self.heap.work += declared.len() * (1 + words.items.len()) / 4;
        if words.items.iter().any(|word| matches!(word.known(), Some("-h" | "--help")))
            && declared.iter().all(|it| !it.names.contains(&"-h".into()))
        {
            return self.builtin("exit", &[]);
        }
        let mut values = Map::open();
        for option in &declared {
            match option.names.is_empty() {
                true => values.extend(&option.settings),
                false => values.set(Some(option.variable()), option.default()),
            }
        }
        if parser.rest.is_some()
            || words.rest.is_some()
            || self.read_words(&declared, &words.items, &mut values).is_none()
        {
            values.entries.iter_mut().for_each(|(_, value)| *value = value.or(&Value::UNKNOWN));
        }
        for option in declared.iter().filter(|option| !option.takes_many()) {
            let (name, convert) = (option.variable(), option.settings.get("type"));
            let convert = convert.filter(|it| !matches!(it, Value::Unknown(_)));
            if let Some((convert, text @ Value::Text(..))) = convert.zip(values.get(&name).cloned()) {
                values.set(Some(name), self.call_with(convert, [text])?);
            }
        }
        Ok(self.object(values))
    }

    /// Gives `values` and `positionals`. A flag that is not declared takes the next word, unless that is a flag too.
    fn parse_flags(&mut self, given: &Value, options: &Value) -> Flow {
        let is_given = matches!(self.heap.contents(given).first(), Some(Value::List(_) | Value::Unknown(_)));
        let words =
            if is_given { given.clone() } else { self.builtin("slice", &[self.arguments.clone(), Value::Number(2)])? };
        let words = match self.as_lists(&words).as_slice() {
            [words] if words.rest.is_none() && words.items.iter().all(|word| word.known().is_some()) => words.clone(),
            _ => return Ok(Value::UNKNOWN),
        };
        let declared: Vec<_> =
            self.as_map(options).entries.iter().map(|(name, it)| (name.clone(), self.as_map(it))).collect();
        // Without declarations, an alias or a default may give any flag a value.
        let mut values = if declared.is_empty() { Map::open() } else { Map::default() };
        for (name, default) in declared.iter().filter_map(|(name, it)| Some((name, it.get("default")?))) {
            values.set(Some(name.clone()), default.clone());
        }
        let (mut words, mut positionals) = (words.items.iter().filter_map(Value::known).peekable(), List::default());
        let text = |word: &str| Value::text(&SymbolicStr::literal(word));
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) else {
                positionals.push(text(word));
                continue;
            };
            let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let option = declared
                .iter()
                .find(|(own, it)| **own == *name || it.get("short").and_then(Value::known) == Some(name));
            if option.is_none_or(|(_, it)| it.get("multiple").is_some()) && !declared.is_empty() {
                return Ok(Value::UNKNOWN);
            }
            let is_switch = option.is_some_and(|(_, it)| it.get("type").and_then(Value::known) == Some("boolean"));
            let value = attached.or_else(|| words.next_if(|next| !is_switch && !next.starts_with('-')));
            values
                .set(Some(option.map_or(name.into(), |(name, _)| name.clone())), value.map_or(Value::Bool(true), text));
        }
        let positionals = self.heap.list(positionals);
        values.set(Some("_".into()), positionals.clone());
        let entries = vec![("values".into(), self.heap.map(values)), ("positionals".into(), positionals)];
        Ok(self.heap.map(Map { entries, ..Map::open() }))
    }

    /// Gives the pairs of an option and its value, and the words after them. `None` if a word is not understood.
    fn getopt(&mut self, given: &Value, letters: &Value, long: &Value) -> Option<Value> {
        let (given, long) = (self.as_lists(given), self.as_lists(long).pop()?);
        let given = given.first().filter(|words| given.len() == 1 && words.rest.is_none())?;
        self.heap.work += given.items.len() * (1 + long.items.len() + letters.known()?.len() / 16) / 4;
        let words: Vec<_> = given.items.iter().map(Value::known).collect::<Option<_>>()?;
        let (mut words, mut pairs) = (words.into_iter().peekable(), List::default());
        let text = |word: &str| Value::text(&SymbolicStr::literal(word));
        while let Some(word) = words.next_if(|word| word.starts_with('-') && word.len() > 1) {
            let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            let takes_value = match name.strip_prefix("--") {
                Some(name) => {
                    let mut declared = long.items.iter().filter_map(Value::known);
                    declared.find(|it| it.trim_end_matches('=') == name)?.ends_with('=')
                }
                None => letters.known()?.split_once(word.get(1..).filter(|it| it.len() == 1)?)?.1.starts_with(':'),
            };
            let value = if takes_value { attached.or_else(|| words.next())? } else { "" };
            pairs.push(self.heap.list(List::of([text(name), text(value)])));
        }
        let both = [self.heap.list(pairs), self.heap.list(List::of(words.map(text)))];
        Some(self.heap.list(List::of(both)))
    }

    /// `None` if a word is not understood.
    fn read_words(&mut self, declared: &[Declared], words: &[Value], values: &mut Map) -> Option<()> {
        let is_flag = |word: &Value| matches!(word, Value::Text(text, _) if text.starts_with('-') && text.len() > 1);
        let mut places = declared.iter().filter(|option| !option.names.is_empty() && !option.is_flag());
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            let Value::Text(text, _) = word else { return None };
            let (option, first) = if is_flag(word) {
                let (name, attached) =
                    text.split_once('=').map_or((&**text, None), |(name, it)| (name, Some(Value::text(it))));
                let named = |name: &str| declared.iter().find(|option| option.names.iter().any(|own| **own == *name));
                let negated = || named(&["--", name.known()?.strip_prefix("--no-")?].concat());
                (named(name.known()?).or_else(negated)?, attached)
            } else {
                (places.next()?, Some(word.clone()))
            };
            let value = match option.setting("action") {
                Some("store_true") => Value::Bool(true),
                Some("store_false") => Value::Bool(false),
                Some("store_const") => option.settings.get("const")?.clone(),
                Some("boolean") => Value::Bool(!text.starts_with("--no-")),
                Some("count") => Value::UNKNOWN,
                Some("append") if !option.takes_many() => {
                    let earlier = values.get(&option.variable()).unwrap_or(&Value::Null);
                    let mut list = List::clone(&*self.as_lists(earlier).pop()?);
                    list.push(first.or_else(|| words.next().cloned())?);
                    self.heap.list(list)
                }
                Some("store") | None if option.takes_many() => {
                    let further = std::iter::from_fn(|| words.next_if(|word| !is_flag(word)).cloned());
                    self.heap.list(List::of(first.into_iter().chain(further)))
                }
                Some("store") | None => first.or_else(|| words.next().cloned())?,
                _ => return None,
            };
            values.set(Some(option.variable()), value);
        }
        Some(())
    }
}
