//! The fields that an action has, as an author's rules see them: `subcommand = "push"`.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::eval::Evaluator;
use crate::eval::value::Value;
use crate::model::field::{Presence, Shown, Source};
use crate::model::{Field, FieldName, Flag, Key, Scope, SymbolicStr};
use crate::text::quote::json_string;
use crate::text::shortened;

/// Of a list, and of the names after `flag`, `vars` or `args`.
const MAX_ITEMS: usize = 8;
const MAX_CHARS: usize = 80;
const MAX_PATH_CHARS: usize = 200;
const UNKNOWN: &str = "(unknown)";

/// Each is `NAME = VALUE`, or the name of a flag that is set. Those that are absent, empty or false are left out.
#[derive(Debug, Default)]
pub(crate) struct Fields {
    /// What the actions of one command, or of one call of another tool, have in common.
    pub of_command: Vec<String>,
    pub of_target: Vec<String>,
}

impl Evaluator<'_> {
    /// `asked` are those that the reader's rules read.
    pub(super) fn fields(&self, asked: &BTreeSet<FieldName>) -> Fields {
        let mut fields = Fields::default();
        for &root in FieldName::ALL.iter().filter(|&&root| self.is_worth_showing(root, asked)) {
            let info = root.info();
            let is_shared = info.source != Source::Action || info.presence == Presence::InShell;
            let list = if is_shared || root == FieldName::Cwd { &mut fields.of_command } else { &mut fields.of_target };
            let (each, more) = self.with_each_key(root);
            list.extend(each.iter().filter_map(|field| self.field(field)));
            list.extend((more > 0).then(|| format!("({more} more of {})", info.name)));
        }
        fields.of_target.sort_by_key(|field| !field.contains('='));
        fields
    }

    fn is_worth_showing(&self, root: FieldName, asked: &BTreeSet<FieldName>) -> bool {
        match root {
            FieldName::Tool | FieldName::Args => !self.is_in_a_shell(),
            // The action's heading is the first, and the others stand beside `path`.
            FieldName::Cmd | FieldName::Reads | FieldName::Writes | FieldName::Deletes => false,
            FieldName::Cwd => self.context.folder_of(&self.action.frame) != Some(self.context.symbolic_cwd()),
            // Very many actions have these.
            FieldName::Branch | FieldName::Prints | FieldName::Conditional => asked.contains(&root),
            FieldName::Inner | FieldName::Succeeded => false,
            _ => root.info().scope == Scope::Action,
        }
    }

    /// The field under the first few keys that it has, and how many more there are.
    fn with_each_key(&self, root: FieldName) -> (Vec<Field>, usize) {
        let command = self.action.command.as_deref();
        let names: Box<dyn Iterator<Item = &str>> = match root {
            FieldName::Flag => {
                let flags = command.into_iter().flat_map(|it| &it.flags);
                Box::new(flags.filter(|flag| flag.value.is_some()).filter_map(|flag| flag.name.known()))
            }
            FieldName::Vars => {
                Box::new(command.into_iter().flat_map(|it| &it.vars).filter_map(|(name, _)| name.known()))
            }
            FieldName::Args => {
                let equivalent = self.actions.equivalent_of(self.action).map(|it| &it.args);
                let objects = [&self.context.call.args].into_iter().chain(equivalent).filter_map(Json::as_object);
                Box::new(objects.flat_map(|args| args.keys()).map(String::as_str))
            }
            _ => return (vec![root.into()], 0),
        };
        let mut seen = BTreeSet::new();
        let mut names = names.filter(|&name| seen.insert(name));
        let first = names.by_ref().take(MAX_ITEMS).map(|name| Field { root, keys: vec![Key::Name(name.into())] });
        (first.collect(), names.count())
    }

    fn field(&self, field: &Field) -> Option<String> {
        let mut name = self.shown(&field.to_string(), MAX_CHARS);
        let value = match self.value(field) {
            Value::Bool(is_set) if field.keys.is_empty() => return is_set.then_some(name),
            Value::Absent | Value::Missing | Value::Words([]) | Value::Flags { flags: [], incomplete: false } => {
                return None;
            }
            _ if field.root.info().shown != Shown::Freely => "(not shown)".to_owned(),
            value => self.value_in_words(&value),
        };
        if field.root == FieldName::Path {
            let others = [FieldName::Reads, FieldName::Writes, FieldName::Deletes].into_iter();
            let present = others.filter(|&root| !matches!(self.value(&root.into()), Value::Absent));
            name = present.fold(name, |names, root| format!("{names}, {}", root.info().name));
        }
        let mut values = vec![value];
        for other in self.other_values(field).iter().filter(|it| !matches!(it, Value::Absent | Value::Missing)) {
            let other = self.value_in_words(other);
            values.extend((!values.contains(&other)).then_some(other));
        }
        Some(format!("{name} = {}", values.join(" or ")))
    }

    fn value_in_words(&self, value: &Value<'_>) -> String {
        match value {
            Value::Unknown | Value::IllTyped => UNKNOWN.to_owned(),
            Value::Text(text) => json_string(&self.shown(text, MAX_CHARS)),
            Value::Symbolic(text) => self.word(text, MAX_CHARS),
            Value::Path { text, .. } if text.is_empty() => json_string("/"),
            Value::Path { text, .. } => self.word(text, MAX_PATH_CHARS),
            Value::Address(address) => json_string(&self.shown(&address.to_string(), MAX_CHARS)),
            Value::Words(words) => listed(words.iter().map(|word| self.word(word, MAX_CHARS)), words.len(), false),
            Value::Flags { flags, incomplete } => {
                listed(flags.iter().map(|it| self.flag(it)), flags.len(), *incomplete)
            }
            other => self.shown(&other.shown(), MAX_CHARS),
        }
    }

    fn word(&self, text: &SymbolicStr, limit: usize) -> String {
        let note = match Value::symbolic(text) {
            Value::Unknown => return UNKNOWN.to_owned(),
            _ if text.has_unknown() => " (partly unknown)",
            _ if text.has_wildcard() => " (a glob)",
            _ => "",
        };
        json_string(&self.shown(&text.shown(), limit)) + note
    }

    /// With the other spellings by which a rule may name it.
    fn flag(&self, flag: &Flag) -> String {
        let others = flag.spellings.split_terminator('|').filter(|&other| flag.name != other).map(json_string);
        let all: Vec<_> = std::iter::once(self.word(&flag.name, MAX_CHARS)).chain(others).collect();
        shortened(&all.join(" or "), MAX_CHARS).into_owned()
    }
}

fn listed(items: impl Iterator<Item = String>, count: usize, is_incomplete: bool) -> String {
    let mut shown: Vec<_> = items.take(MAX_ITEMS).collect();
    shown.extend((count > MAX_ITEMS).then(|| format!("… {} more", count - MAX_ITEMS)));
    shown.extend(is_incomplete.then(|| "(perhaps unknown ones)".to_owned()));
    format!("[{}]", shown.join(", "))
}
