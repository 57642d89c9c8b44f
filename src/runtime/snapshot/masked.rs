//! A call whose secrets are masked in history, and what a later rule can still tell of it.
//!
//! The mask is a plain word, so the call still has the same actions. Only a field that holds
//! the mask is a maybe: after `curl -u bob:hunter2 a.com`, `program` and `domain` are exact and `cmd` is not.

use serde_json::Value;

use super::{ACTIONS, Masker, Snapshot};
use crate::actions::{Sight, extract};
use crate::model::{Action, CallContext, Command, Destination, Field, FieldName, Key, SymbolicStr, Target};

/// In lower case, as a domain would be.
const MASK: &str = "policyc_masked";

impl Snapshot {
    pub fn mask_for_history(&mut self) {
        let original = self.clone();
        Masker { with: MASK, redactions: &[] }.call(self);
        if self.masked == original.masked {
            return;
        }
        // What looked like a secret may have held commands, as `x://a:b;reboot;@c` does.
        let is_alike = match (original.actions(), self.actions()) {
            (Some(whole), Some(masked)) => whole.len() == masked.len() && whole.iter().zip(&masked).all(are_alike),
            _ => false,
        };
        if !is_alike {
            self.omitted.push(ACTIONS.to_owned());
        }
    }

    /// Whether the mask hides a part of this field's value.
    pub(super) fn masks(&self, field: &Field, action: &Action) -> bool {
        if !self.masked {
            return false;
        }
        let in_command = |is_in: &dyn Fn(&Command) -> bool| action.command.as_deref().is_some_and(is_in);
        match field.root {
            FieldName::Args => is_below(&self.args, &field.keys),
            FieldName::Context => is_below(&self.context, &field.keys),
            FieldName::Project => is_in(&self.project),
            FieldName::Cwd => action.frame.cwd.as_deref().map_or(is_in(&self.cwd), is_in_symbolic),
            FieldName::Branch => self.disk.branches.values().flatten().any(is_in),
            FieldName::Hostname | FieldName::Groups | FieldName::Label | FieldName::Repo => self.masks_an_answer(),
            FieldName::PushesTo | FieldName::Profile => {
                let asks = in_command(&|it| it.push.is_some() || it.profile.is_some());
                asks && (self.masks_an_answer() || is_below(&self.args, &[]))
            }
            FieldName::Packages => in_command(&|it| it.packages.is_some() && is_in(&it.cmd)),
            FieldName::Content => action.content.iter().any(|it| is_in_symbolic(it)),
            FieldName::Cmd => in_command(&|it| is_in(&it.cmd)),
            FieldName::Program => in_command(&|it| is_in_symbolic(&it.program)),
            FieldName::Subcommand => in_command(&|it| it.subcommand.iter().any(|it| is_in_symbolic(it))),
            FieldName::Operands => in_command(&|it| it.operands.iter().any(|it| is_in_symbolic(it))),
            FieldName::Flags => in_command(&|it| it.flags.iter().any(|flag| is_in_symbolic(&flag.name))),
            FieldName::Flag => in_command(&|it| {
                let mut flags = it.flags.iter();
                flags.any(|flag| flag.is(field.key()) && flag.value.iter().any(|it| is_in_symbolic(it)))
            }),
            FieldName::Vars => in_command(&|it| {
                it.vars.iter().any(|(name, value)| name.known() == Some(field.key()) && is_in_symbolic(value))
            }),
            FieldName::Exports => in_command(&|it| it.exports.iter().any(|it| is_in_symbolic(it))),
            FieldName::Expands => in_command(&|it| is_in(&it.cmd)),
            FieldName::SentTo => matches!(&action.sent_to, Some(Destination::Domain(domain)) if is_in(domain)),
            FieldName::Stdin => in_command(&|it| it.stdin.as_deref().is_some_and(is_in_symbolic)),
            FieldName::Via => action.frame.via.iter().any(|it| is_in_symbolic(it)),
            FieldName::FedBy => action.frame.fed_by.iter().any(|it| is_in_symbolic(it)),
            FieldName::Reads | FieldName::Writes | FieldName::Deletes | FieldName::Path => {
                matches!(action.target, Target::Path(..)) && is_in_target(&action.target)
            }
            FieldName::Script => action.script().is_some_and(|path| is_in_symbolic(path.text())),
            FieldName::Url => matches!(action.target, Target::Url(_)) && is_in_target(&action.target),
            FieldName::Domain | FieldName::Ip => {
                matches!(&action.target, Target::Url(url) if url.domain.iter().any(is_in))
            }
            FieldName::Port | FieldName::Scheme => {
                matches!(&action.target, Target::Url(url) if url.port.is_none() && is_in_symbolic(&url.text))
            }
            FieldName::Method => {
                matches!(&action.target, Target::Url(url) if url.method.iter().any(|it| is_in(it.encoded().to_lowercase())))
            }
            FieldName::Statements => action.sql.iter().flat_map(|sql| &sql.statements).any(|it| is_in_symbolic(it)),
            FieldName::Sql => action.sql.iter().any(|sql| is_in_symbolic(&sql.text)),
            FieldName::Tool
            | FieldName::Host
            | FieldName::HostTool
            | FieldName::Result
            | FieldName::Env
            | FieldName::Session
            | FieldName::Agent => false,
            FieldName::User
            | FieldName::Date
            | FieldName::Os
            | FieldName::Time
            | FieldName::Weekday
            | FieldName::Recursive
            | FieldName::Opaque
            | FieldName::ForkBomb
            | FieldName::Prints
            | FieldName::Inner
            | FieldName::Unseen
            | FieldName::Conditional
            | FieldName::Succeeded => false,
        }
    }

    fn masks_an_answer(&self) -> bool {
        serde_json::to_value(&self.disk.asked).map_or(true, |answers| is_below(&answers, &[]))
    }

    pub(super) fn masks_argument(&self, name: &str) -> bool {
        self.masked && self.args.get(name).is_some_and(|value| is_below(value, &[]))
    }

    fn actions(&self) -> Option<Vec<Action>> {
        let call = self.call();
        Some(extract(&CallContext::new(&call, self, 0).ok()?, &[], Sight::Outer).ok()?.list)
    }
}

fn is_in(text: impl AsRef<str>) -> bool {
    text.as_ref().contains(MASK)
}

fn is_in_symbolic(text: &SymbolicStr) -> bool {
    text.contains(MASK)
}

fn is_in_target(target: &Target) -> bool {
    match target {
        Target::None => false,
        Target::Path(_, path) => path.iter().any(|path| is_in_symbolic(path.text())),
        Target::Url(url) => is_in_symbolic(&url.text),
    }
}

/// Whether the mask is on the way along these keys, or anywhere in the value at their end.
fn is_below(value: &Value, keys: &[Key]) -> bool {
    match (value, keys.split_first()) {
        (Value::String(text), _) => is_in(text),
        (Value::Array(items), None) => items.iter().any(|item| is_below(item, &[])),
        (Value::Object(fields), None) => fields.iter().any(|(name, field)| is_in(name) || is_below(field, &[])),
        (_, Some((Key::Name(name), rest))) => value.get(name).is_some_and(|field| is_below(field, rest)),
        (_, Some((Key::Index(index), rest))) => value.get(*index as usize).is_some_and(|item| is_below(item, rest)),
        (Value::Array(items), Some((Key::Every, rest))) => items.iter().any(|item| is_below(item, rest)),
        _ => false,
    }
}

/// Whether two actions differ only where the second holds the mask.
fn are_alike((whole, masked): (&Action, &Action)) -> bool {
    let fits = |whole: &SymbolicStr, masked: &SymbolicStr| whole == masked || is_in_symbolic(masked);
    let commands_fit = match (whole.command.as_deref(), masked.command.as_deref()) {
        (Some(whole), Some(masked)) => {
            let flags = |command: &Command| command.flags.iter().map(|flag| flag.name.clone()).collect::<Vec<_>>();
            let subcommands = [whole, masked].map(|command| command.subcommand.as_deref().unwrap_or_default());
            fits(&whole.program, &masked.program)
                && fits(subcommands[0], subcommands[1])
                && (whole.cmd == masked.cmd || is_in(&masked.cmd))
                && flags(whole) == flags(masked)
        }
        (whole, masked) => whole.is_none() && masked.is_none(),
    };
    let targets_fit = match (&whole.target, &masked.target) {
        (Target::Path(whole, _), Target::Path(masked, _)) if whole != masked => false,
        (Target::Url(whole), Target::Url(masked)) => whole.domain == masked.domain || masked.domain.iter().any(is_in),
        (Target::Path(..), masked @ Target::Path(..)) if is_in_target(masked) => true,
        (whole, masked) => whole == masked,
    };
    let traits = |action: &Action| (action.step, action.recursive, action.opaque, action.fork_bomb, action.runs);
    let verbs = |action: &Action| action.sql.as_ref().map(|sql| sql.statements.clone());
    commands_fit && targets_fit && verbs(whole) == verbs(masked) && traits(whole) == traits(masked)
}
