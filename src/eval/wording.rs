//! An action in words, and where an inner one comes from. All text of an action goes through [`Privacy`] here.

use super::value::Value;
use super::{Evaluator, Privacy};
use crate::model::{Access, Field, FieldName, Origin, Scope, Target};
use crate::text::shortened;

/// The call's own command is known to the agent, and only has to be recognised.
const MAX_COMMAND_CHARS: usize = 60;
const MAX_STATEMENT_CHARS: usize = 200;

impl<'a> Evaluator<'a> {
    fn privacy(&self) -> &Privacy<'a> {
        self.privacy.get_or_init(|| Privacy::new(self.context, [self.actions]))
    }

    pub(super) fn shown(&self, text: &str, limit: usize) -> String {
        shortened(&self.privacy().shown(text, self.action), limit).into_owned()
    }

    /// A field's value as a message shows it.
    pub(super) fn field_in_words(&self, field: &Field) -> String {
        match (&self.action.origin, self.value(field)) {
            (Some(origin), _) if field.root == FieldName::Cmd => self.written(origin, MAX_STATEMENT_CHARS),
            (_, value @ (Value::Absent | Value::Unknown | Value::Bool(_))) => value.shown().into_owned(),
            (_, value) if field.root.info().scope == Scope::Action => self.shown(&value.shown(), 300),
            (_, value) => shortened(&value.shown(), 300).into_owned(),
        }
    }

    /// "`cp a /etc` writes /etc/a".
    pub(super) fn action_in_words(&self) -> String {
        let (action, call) = (self.action, self.context.call);
        let mut text = match (&action.origin, &action.command) {
            (Some(origin), _) => self.statement(origin),
            (None, Some(command)) => format!("`{}`", self.shown(&command.cmd, 200)),
            (None, None) if call.tool == "terminal" => "the shell".to_owned(),
            (None, None) => shortened(&call.tool, 200).into_owned(),
        };
        match &action.target {
            Target::None => {}
            Target::Url(url) => text += &format!(" contacts {}", self.shown(&url.text.shown(), 200)),
            Target::Path(access, path) => {
                let verb = match access {
                    Access::Read => "reads",
                    Access::Write => "writes",
                    Access::Delete => "deletes",
                };
                let path = path.as_ref().map_or("an unknown path".into(), |path| self.shown(&path.text().shown(), 300));
                text += &format!(" {verb} {path}{}", if action.recursive { " recursively" } else { "" });
            }
        }
        text.extend(action.opaque.map(|reason| format!(" (opaque: {reason})")));
        text.extend(action.unseen.map(|reason| format!(" (unseen: {reason})")));
        text
    }

    /// For an inner action: "`npm run reset` runs `prisma migrate reset` (package.json:12)".
    pub(super) fn origin_in_words(&self) -> Option<String> {
        let origin = self.action.origin.as_deref()?;
        let command = self.written(origin.chain().last()?, MAX_COMMAND_CHARS);
        let statement = origin.caller.as_ref().map(|_| self.statement(origin));
        Some(match (statement, self.action.unseen) {
            (Some(statement), None) if origin.is_uncalled => {
                format!("`{command}` defines a function that runs {statement}")
            }
            (Some(statement), None) => format!("`{command}` runs {statement}"),
            (Some(statement), Some(reason)) => format!("`{command}` runs {statement}, which is unseen ({reason})"),
            (None, None) => format!("`{command}` runs code"),
            (None, Some(reason)) => format!("`{command}` runs unseen code ({reason})"),
        })
    }

    /// The statements that lead to an inner action, from the call's own command on.
    pub(super) fn callers_in_words(&self) -> Vec<String> {
        let callers = self.action.origin.iter().flat_map(|origin| origin.chain().skip(1));
        let mut callers: Vec<_> = callers.map(|link| self.statement(link)).collect();
        callers.reverse();
        callers.dedup();
        callers
    }

    /// The command that rules meet for an inner action, unless it is written just so.
    pub(super) fn twin_in_words(&self) -> Option<String> {
        let (origin, command) = self.action.origin.as_ref().zip(self.action.command.as_ref())?;
        Some(self.shown(&command.cmd, 200)).filter(|twin| !origin.in_one_line().replace(['"', '\''], "").contains(twin))
    }

    /// "`rm -r build` (scripts/clean.sh:3)". Inline code that stands in a file takes that place.
    fn statement(&self, link: &Origin) -> String {
        let place = link.chain().find(|link| link.script.is_some()).unwrap_or(link);
        let file = place.script.as_ref().map(|path| {
            let (path, project) = (path.text().shown(), &self.context.project().name);
            let below = path.strip_prefix(project.as_str()).and_then(|below| below.strip_prefix('/'));
            // A link that names the file may have had its name from a setting.
            shortened(&self.privacy().masked(below.unwrap_or(&path), place.caller.as_deref()), 300).into_owned()
        });
        let place = match (file, place.line) {
            (Some(file), Some(line)) => format!(" ({file}:{line})"),
            (Some(file), None) => format!(" ({file})"),
            (None, Some(line)) => format!(" (line {line})"),
            (None, None) => String::new(),
        };
        format!("`{}`{place}", self.written(link, MAX_STATEMENT_CHARS))
    }

    fn written(&self, link: &Origin, limit: usize) -> String {
        // A long statement comes cut short, and half a secret fits no pattern.
        let written = link.in_one_line();
        let whole_words = match written.strip_suffix('…') {
            Some(cut) => format!("{}…", cut.trim_end_matches(|c: char| !c.is_whitespace() && !"(,".contains(c))),
            None => written,
        };
        shortened(&self.privacy().masked(&whole_words, Some(link)), limit).into_owned()
    }
}
