//! The value of each field, for one action of a call.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::Doubt;
use crate::model::{
    Action, Address, Answer, Branch, CallContext, Command, Day, Destination, Field, FieldName, Flag, Question,
    SymbolicStr, SymbolicText, Target, TimeOfDay, WEEKDAYS, symbolic,
};

#[derive(Debug, Clone, Default)]
pub(crate) enum Value<'a> {
    /// The action has no such field.
    #[default]
    Absent,
    /// The call has no such argument, context or variable.
    Missing,
    Unknown,
    /// The way to the value leads through something that is no object or array.
    IllTyped,
    /// Plain text.
    Text(Cow<'a, str>),
    /// Text with a glob or an unknown part.
    Symbolic(&'a SymbolicStr),
    /// The root folder is empty.
    Path {
        text: &'a SymbolicStr,
        recursive: bool,
    },
    Date(Day),
    Time(TimeOfDay),
    Address(Address),
    Bool(bool),
    /// Never a string, a bool or null.
    Json(Cow<'a, Json>),
    Words(&'a [SymbolicText]),
    Flags {
        flags: &'a [Flag],
        incomplete: bool,
    },
    /// A length of which only the least is known, and why.
    AtLeast(usize, Doubt),
    /// The elements behind `[*]`, or the words that may land on a position. None of them is of this kind.
    Several(Vec<Value<'a>>),
}

impl<'a> Value<'a> {
    pub fn of(field: &Field, context: &'a CallContext<'a>, action: &'a Action) -> Self {
        // Moving a value through `part` costs as much as finding it.
        if !field.is_element() && !field.is_length() {
            return Self::of_root(field, context, action);
        }
        Self::of_root(field, context, action).part(field)
    }

    /// Without regard to a position, or to the length of what is no JSON.
    fn of_root(field: &Field, context: &'a CallContext<'a>, action: &'a Action) -> Self {
        let (call, frame) = (context.call, &*action.frame);
        let given = |text: &'a Option<String>| text.as_deref().map_or(Self::Missing, |text| Self::Text(text.into()));
        let of_command =
            |get: &dyn Fn(&'a Command) -> Option<Self>| action.command.as_deref().and_then(get).unwrap_or_default();
        let of_shell = |words: &'a [SymbolicText]| {
            if words.is_empty() && action.command.is_none() { Self::Absent } else { Self::Words(words) }
        };
        let target = || match &action.target {
            Target::Path(access, path) if field.root.info().presence.accesses().contains(access) => {
                path.as_ref().map_or(Self::Unknown, |path| Self::path(path.text(), action.recursive))
            }
            _ => Self::Absent,
        };
        match (field.root, &action.target) {
            (FieldName::Tool, _) if call.has_open_name() => match context.tool_names() {
                [only] => Self::symbolic(only),
                names => Self::Several(names.iter().map(|name| Self::symbolic(name)).collect()),
            },
            (FieldName::Tool, _) => Self::Text(call.tool.as_str().into()),
            (FieldName::Host, _) => given(&call.host),
            (FieldName::HostTool, _) => Self::Text(call.host_tool.as_ref().unwrap_or(&call.tool).into()),
            (FieldName::Args, _) => Self::inside(&call.args, &field.keys),
            (FieldName::Context, _) => Self::inside(&call.context, &field.keys),
            (FieldName::Result, _) => {
                call.outcome.as_ref().map_or(Self::Missing, |it| Self::in_result(&it.result, &field.keys))
            }
            (FieldName::Env, _) => context.variable(field.key()).map_or(Self::Missing, Self::Text),
            (FieldName::Project, _) => Self::path(context.project().symbolic(), false),
            (FieldName::Session, _) => given(&call.session),
            (FieldName::Agent, _) => given(&call.agent),
            (FieldName::User, _) => context.user().map_or(Self::Unknown, |user| Self::Text(user.into())),
            (FieldName::Date, _) => Self::Date(field.zone().day(context.now)),
            (FieldName::Time, _) => Self::Time(field.zone().time(context.now)),
            (FieldName::Weekday, _) => WEEKDAYS
                .get(field.zone().day(context.now).weekday())
                .map_or(Self::Missing, |&day| Self::Text(day.into())),
            (FieldName::Hostname, _) => Self::answered(context.ask(Question::Hostname), field),
            (FieldName::Groups, _) => Self::Words(context.groups()),
            (FieldName::Label, _) => Self::answered(context.ask(Question::Labels), field),
            (FieldName::Repo, _) => Self::answered(context.ask(Question::Repo), field),
            (FieldName::Os, _) => Self::Text(context.os.name().into()),
            (FieldName::Cmd, _) => of_command(&|command| Some(Self::Text(command.cmd.as_str().into()))),
            (FieldName::Program, _) => of_command(&|command| Some(Self::symbolic(&command.program))),
            (FieldName::Subcommand, _) => of_command(&|command| command.subcommand.as_deref().map(Self::symbolic)),
            (FieldName::Flags, _) => of_command(&|command| {
                Some(Self::Flags { flags: &command.flags, incomplete: command.has_unknown_flags })
            }),
            (FieldName::Operands, _) => of_command(&|command| Some(Self::Words(&command.operands))),
            (FieldName::Flag, _) => of_command(&|command| {
                let flag = command.flags.iter().rfind(|flag| flag.is(field.key()))?;
                Some(Self::symbolic(flag.value.as_deref().unwrap_or_default()))
            }),
            (FieldName::Vars, _) => of_command(&|command| {
                command
                    .vars
                    .iter()
                    .rfind(|(name, _)| name.known() == Some(field.key()))
                    .map(|(_, value)| Self::symbolic(value))
            }),
            (FieldName::Exports, _) => of_command(&|command| Some(Self::Words(&command.exports))),
            (FieldName::Stdin, _) => of_command(&|command| command.stdin.as_deref().map(Self::symbolic)),
            (FieldName::Via, _) => of_shell(&frame.via),
            (FieldName::FedBy, _) => of_shell(&frame.fed_by),
            (FieldName::Cwd, _) => context.folder_of(frame).map_or(Self::Unknown, |cwd| Self::path(cwd, false)),
            (FieldName::Branch, _) => match (&call.branch, context.folder_of(frame)) {
                (_, None) => Self::Unknown,
                _ if frame.remote => Self::Unknown,
                (Some(branch), _) => Self::Text(branch.into()),
                (None, Some(cwd)) => match context.environment.branch(cwd) {
                    Branch::None => Self::Absent,
                    Branch::Unknown => Self::Unknown,
                    Branch::Named(branch) => Self::Text(branch.into()),
                },
            },
            (FieldName::Reads | FieldName::Writes | FieldName::Deletes | FieldName::Path, _) => target(),
            (FieldName::Url, Target::Url(url)) => Self::symbolic(&url.text),
            (FieldName::Domain, Target::Url(url)) => {
                url.domain.as_deref().map_or(Self::Unknown, |it| Self::Text(it.into()))
            }
            (FieldName::Ip, Target::Url(url)) if url.domain.is_none() => Self::Unknown,
            (FieldName::Ip, Target::Url(url)) => url.address().map_or(Self::Absent, Self::Address),
            (FieldName::Port, Target::Url(url)) => {
                url.port.map_or(Self::Unknown, |it| Self::Json(Cow::Owned(it.into())))
            }
            (FieldName::Scheme, Target::Url(url)) => {
                url.scheme.as_deref().map_or(Self::Unknown, |it| Self::Text(it.into()))
            }
            (FieldName::Method, Target::Url(url)) => url.method.as_deref().map_or(Self::Absent, Self::symbolic),
            (FieldName::Url | FieldName::Domain | FieldName::Ip, _) => Self::Absent,
            (FieldName::Port | FieldName::Scheme | FieldName::Method, _) => Self::Absent,
            (FieldName::Statements, _) => action.sql.as_deref().map_or(Self::Absent, |it| Self::Words(&it.statements)),
            (FieldName::Sql, _) => action.sql.as_deref().map_or(Self::Absent, |it| Self::symbolic(&it.text)),
            (FieldName::SentTo, _) => match &action.sent_to {
                None => Self::Absent,
                Some(Destination::Unknown) => Self::Unknown,
                Some(Destination::Domain(domain)) => Self::Text(Cow::Borrowed(domain)),
            },
            (FieldName::Content, _) => action.content.as_deref().map_or(Self::Absent, |text| Self::symbolic(text)),
            (FieldName::Packages, _) => of_command(&|command| command.packages.as_deref().map(Self::Words)),
            (FieldName::PushesTo, _) => {
                of_command(&|command| Some(Self::Words(command.push.as_ref()?.branches(&|it| context.ask(it)))))
            }
            (FieldName::Profile, _) => {
                of_command(&|command| Some(Self::symbolic(command.profile.as_ref()?.name(&|it| context.ask(it)))))
            }
            (FieldName::Prints, _) => Self::Bool(action.prints),
            (FieldName::Expands, _) => of_command(&|command| Some(Self::Words(&command.expands))),
            (FieldName::Recursive, _) => Self::Bool(action.recursive),
            (FieldName::Opaque, _) => Self::Bool(action.opaque.is_some()),
            (FieldName::ForkBomb, _) => Self::Bool(action.fork_bomb),
            (FieldName::Inner, _) => Self::Bool(action.is_inner()),
            (FieldName::Script, _) => action.script().map_or(Self::Absent, |path| Self::path(path.text(), false)),
            (FieldName::Conditional, _) => Self::Bool(action.is_conditional && action.script().is_some()),
            (FieldName::Unseen, _) => Self::Bool(action.unseen.is_some()),
            (FieldName::Succeeded, _) => Self::Bool(call.outcome.as_ref().is_some_and(|outcome| outcome.succeeded())),
        }
    }

    fn answered(answer: Answer, field: &Field) -> Self {
        match answer {
            Answer::Text(text) => Self::Text(text.into()),
            Answer::Table(mut table) => table.remove(field.key()).map_or(Self::Missing, |text| Self::Text(text.into())),
            Answer::None => Self::Missing,
            Answer::Unknown | Answer::List(_) => Self::Unknown,
        }
    }

    pub fn symbolic(text: &'a SymbolicStr) -> Self {
        if let Some(text) = text.known() {
            Self::Text(text.into())
        } else if text.chars().all(|c| c == symbolic::UNKNOWN) {
            Self::Unknown
        } else {
            Self::Symbolic(text)
        }
    }

    pub fn path(text: &'a SymbolicStr, recursive: bool) -> Self {
        Self::Path { text: if text == "/" { SymbolicStr::constant("") } else { text }, recursive }
    }

    pub fn json(json: &'a Json) -> Self {
        match json {
            Json::Null => Self::Missing,
            Json::Bool(value) => Self::Bool(*value),
            Json::String(text) => Self::Text(text.into()),
            _ => Self::Json(Cow::Borrowed(json)),
        }
    }

    /// In words, at its full length and with nothing masked.
    pub(super) fn shown(&self) -> Cow<'_, str> {
        match self {
            Self::Absent | Self::Missing => "(none)".into(),
            Self::Unknown | Self::IllTyped => "(unknown)".into(),
            Self::Path { text, .. } if text.is_empty() => "/".into(),
            Self::Text(text) => Cow::Borrowed(text),
            Self::Symbolic(text) | Self::Path { text, .. } => text.shown(),
            Self::Date(day) => day.to_string().into(),
            Self::Time(time) => time.to_string().into(),
            Self::Address(address) => address.to_string().into(),
            Self::Bool(value) => value.to_string().into(),
            Self::AtLeast(least, _) => format!("at least {least}").into(),
            Self::Several(each) => each.iter().map(Self::shown).collect::<Vec<_>>().join(", ").into(),
            Self::Json(json) => json.to_string().into(),
            Self::Words(words) => words.iter().map(|word| word.shown()).collect::<Vec<_>>().join(" ").into(),
            Self::Flags { flags, .. } => {
                flags.iter().map(|flag| flag.name.shown()).collect::<Vec<_>>().join(" ").into()
            }
        }
    }
}
