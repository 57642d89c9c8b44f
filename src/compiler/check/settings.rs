//! What `with` sets in a test's call.

use serde_json::{Map, Value};

use super::Checker;
use super::cases::bad;
use crate::compiler::diag::{Diagnostic, Help, Source, SourceId, Span};
use crate::compiler::ir;
use crate::compiler::syntax::ast::{self, Key, Setting, SettingValue, Spanned, Statement};
use crate::compiler::syntax::{self, MAX_DEPTH, too_deep};
use crate::model::field::With;
use crate::model::{Call, FieldName, Moment, WEEKDAYS};

/// Help names these settings first, as the most used.
const USUAL_SETTINGS: [&str; 6] = ["env", "context", "cwd", "branch", "user", "agent"];

/// Why a text cannot follow `with`.
#[derive(Debug)]
pub(crate) enum Fault {
    Syntax,
    Setting(Box<Diagnostic>),
}

/// The call with all that a test's step sets if this text follows its `with`. The clock is set in UTC.
pub(crate) fn applied(text: &str, mut call: Call) -> Result<Call, Fault> {
    let source = Source { name: "with".into(), text: format!("test \"\" {{ terminal with {text} => allow }}") };
    let mut errors = Vec::new();
    let file = syntax::parse(&source.text, SourceId::ROOT, &mut errors);
    let [Spanned { value: Statement::Test(test), .. }] = file.statements.as_slice() else { return Err(Fault::Syntax) };
    let [Spanned { value: ast::Step::Call(step), .. }] = test.steps.as_slice() else { return Err(Fault::Syntax) };
    if !errors.is_empty() || step.returns.is_some() || !file.comments.is_empty() {
        return Err(Fault::Syntax);
    }
    let sources = [source];
    let mut checker = Checker::new(&[], &sources, ir::Policy::default());
    checker.settings(step, &mut call);
    let error = checker.diagnostics.into_iter().find(Diagnostic::is_error);
    error.map_or(Ok(call), |error| Err(Fault::Setting(Box::new(error))))
}

impl Checker<'_> {
    pub(super) fn settings(&mut self, step: &ast::Call, call: &mut Call) {
        for setting in &step.settings {
            self.setting(setting, call);
        }
        for (path, text) in &step.files {
            self.file(path, text, call);
        }
    }

    fn setting(&mut self, Setting { target, value }: &Setting, call: &mut Call) -> Option<()> {
        let (name, keys) = (target.value.name.value.as_str(), target.value.keys.as_slice());
        let root = FieldName::named(name);
        let with = root.map_or(With::No, |root| root.info().with);
        let slot = match (with, keys, &value.value) {
            (With::Clock, [], _) => return self.set_clock(root?, value, call),
            (With::Context, _, SettingValue::Json(json)) => {
                return self.set_context(&mut call.context, keys, json, target.span);
            }
            (With::Variable, [Spanned { value: Key::Name(variable), .. }], _) => {
                *call = std::mem::take(call).env(variable, self.setting_text(value)?);
                return Some(());
            }
            (With::Label, [Spanned { value: Key::Name(label), .. }], _) => {
                call.labels.insert(label.clone(), self.setting_text(value)?);
                return Some(());
            }
            (With::Groups, [], _) => {
                call.groups = Some(self.setting_list(value)?);
                return Some(());
            }
            (With::Text(member), [], _) => member(call),
            (With::Context, ..) => return self.setting_text(value).map(drop),
            _ => {
                let help = match with {
                    With::Variable | With::Label => format!("write `{name}.NAME`").into(),
                    With::Text(_) | With::Clock | With::Context | With::Groups => format!("write just `{name}`").into(),
                    With::No if name == "file" => "write `file \"PATH\" = \"TEXT\"`".into(),
                    With::No => Help::choose_from(target.value.name.span, name, &names()),
                };
                return self.fail(bad(format!("`with` cannot set {}", self.quote(target.span)), target.span, help));
            }
        };
        let text = self.setting_text(value)?;
        self.check_name(root?, &text, value.span)?;
        *slot = Some(text);
        Some(())
    }

    /// All three are in the policy's zone.
    fn set_clock(&mut self, root: FieldName, value: &Spanned<SettingValue>, call: &mut Call) -> Option<()> {
        let moment = call.moment.get_or_insert_with(|| Moment { zone: self.policy.zone.clone(), ..Moment::default() });
        match (root, &value.value) {
            (FieldName::Date, SettingValue::Date(day)) => moment.date = Some(*day),
            (FieldName::Date, _) => {
                return self.fail(bad("`date` takes a date", value.span, "write it without quotes, as in 2027-03-31"));
            }
            (FieldName::Time, SettingValue::Time(time)) => moment.time = Some(*time),
            (FieldName::Time, _) => {
                return self.fail(bad("`time` takes a time", value.span, "write it without quotes, as in 09:30"));
            }
            _ => {
                let text = self.setting_text(value)?;
                moment.weekday = Some(self.weekday(&text, value.span)?);
            }
        }
        match moment.date.zip(moment.weekday) {
            Some((date, weekday)) if date.weekday() != weekday => {
                let message = format!("the weekday of {date} is \"{}\"", WEEKDAYS.get(date.weekday())?);
                self.fail(bad(message, value.span, "set only one of `date` and `weekday`"))
            }
            _ => Some(()),
        }
    }

    fn setting_text(&mut self, value: &Spanned<SettingValue>) -> Option<String> {
        if let SettingValue::Json(Value::String(text)) = &value.value {
            return Some(text.clone());
        }
        self.fail(bad(
            "this setting takes a string",
            value.span,
            format!("put it in quotes: `\"{}\"`", self.text(value.span)),
        ))
    }

    fn setting_list(&mut self, value: &Spanned<SettingValue>) -> Option<Vec<String>> {
        let items = if let SettingValue::Json(json) = &value.value { json.as_array() } else { None };
        let texts = items.and_then(|items| items.iter().map(|item| item.as_str().map(str::to_owned)).collect());
        texts.or_else(|| {
            self.fail(bad("this setting takes a list of strings", value.span, "write one such as [\"sre\"]"))
        })
    }

    fn set_context(&mut self, mut slot: &mut Value, keys: &[Spanned<Key>], json: &Value, span: Span) -> Option<()> {
        if keys.len() >= MAX_DEPTH {
            return self.fail(too_deep(span));
        }
        for key in keys {
            if slot.is_null() {
                *slot = Value::Object(Map::new());
            }
            let (Value::Object(object), Key::Name(name)) = (slot, &key.value) else {
                return self.fail(bad(
                    "`with` sets only names within objects",
                    key.span,
                    "set the whole value as JSON",
                ));
            };
            slot = object.entry(name).or_insert(Value::Null);
        }
        *slot = json.clone();
        Some(())
    }
}

/// The names of the fields that `with` sets.
pub(crate) fn names() -> Vec<&'static str> {
    let settable = FieldName::ALL.iter().map(|root| root.info()).filter(|info| !matches!(info.with, With::No));
    let mut names: Vec<_> = settable.map(|info| info.name).collect();
    names.sort_by_key(|name| USUAL_SETTINGS.iter().position(|usual| usual == name).unwrap_or(usize::MAX));
    names
}
