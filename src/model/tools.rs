//! Tool schemas, and the built-in tools' own.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// The type of a tool's argument.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum ArgType {
    String,
    Int,
    Number,
    Bool,
    Json,
    List(Box<ArgType>),
    OneOf(Vec<String>),
    /// Strings that turn into actions: see [`ArgType::yields`].
    Shell,
    Url,
    Read,
    Write,
    Delete,
    Sql,
    PowerShell,
}

/// A language whose text turns into actions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    /// Also PowerShell and cmd, where the text is plainly theirs.
    Bash,
    PowerShell,
}

/// What each string of an argument turns into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Yield {
    Commands(Language),
    Url,
    Read,
    Write,
    Delete,
    /// The `statements` and `sql` of the call's actions.
    Sql,
}

/// Something that an action may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ActionPart {
    Command,
    Url,
    Read,
    Write,
    Delete,
    Sql,
}

impl ArgType {
    /// The type itself, or that of the items of a list.
    pub fn item(&self) -> &Self {
        match self {
            Self::List(item) => item.item(),
            other => other,
        }
    }

    /// The extractor, the runtime and the prover all go by this.
    pub fn yields(&self) -> Option<Yield> {
        match self {
            Self::List(item) => item.yields(),
            Self::Shell => Some(Yield::Commands(Language::Bash)),
            Self::PowerShell => Some(Yield::Commands(Language::PowerShell)),
            Self::Url => Some(Yield::Url),
            Self::Read => Some(Yield::Read),
            Self::Write => Some(Yield::Write),
            Self::Delete => Some(Yield::Delete),
            Self::Sql => Some(Yield::Sql),
            Self::String | Self::Int | Self::Number | Self::Bool | Self::Json | Self::OneOf(_) => None,
        }
    }

    pub fn gives_actions(&self) -> bool {
        self.yields().is_some()
    }

    /// Whether an action from such an argument may have this part. Proofs rest on every `false`.
    pub fn may_give(&self, part: ActionPart) -> bool {
        match self.yields() {
            None => false,
            Some(Yield::Commands(_)) => true,
            // A `file:` URL is read.
            Some(Yield::Url) => matches!(part, ActionPart::Url | ActionPart::Read),
            Some(Yield::Read) => part == ActionPart::Read,
            Some(Yield::Write) => part == ActionPart::Write,
            Some(Yield::Delete) => matches!(part, ActionPart::Delete | ActionPart::Write),
            Some(Yield::Sql) => part == ActionPart::Sql,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Arg {
    pub name: Cow<'static, str>,
    pub ty: ArgType,
    pub optional: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Tool {
    pub name: String,
    pub args: Vec<Arg>,
    /// Declared in a file that only `shadow use` reaches.
    pub is_shadow: bool,
}

impl Tool {
    pub fn may_give(&self, part: ActionPart) -> bool {
        // Patch text can also delete a file, or move and so read one.
        let is_in_patch = self.name == "patch" && matches!(part, ActionPart::Read | ActionPart::Delete);
        is_in_patch || self.args.iter().any(|arg| arg.ty.may_give(part))
    }
}

/// The built-in tools and their portable arguments. A host's further arguments pass through.
pub(crate) fn built_in() -> Vec<Tool> {
    use ArgType::{Read, Shell, String as Text, Url, Write};
    let tool = |name: &str, args: &[(&'static str, ArgType)]| Tool {
        name: name.to_owned(),
        is_shadow: false,
        args: args
            .iter()
            .map(|(name, ty)| Arg {
                name: name.trim_end_matches('?').into(),
                ty: ty.clone(),
                optional: name.ends_with('?'),
            })
            .collect(),
    };
    vec![
        // `workdir` is where the command starts, relative to the call's folder.
        tool("terminal", &[("command", Shell), ("workdir?", Text)]),
        // Where a host reads several, `paths` has them all, each a file, a folder or a glob.
        tool("read_file", &[("path", Read), ("paths?", ArgType::List(Box::new(Read)))]),
        tool("write_file", &[("path", Write), ("content?", Text)]),
        // `patch` is patch text, and each file that it names is an action. `content` is the new text.
        tool("patch", &[("path?", Write), ("content?", Text), ("patch?", Text)]),
        // `glob` narrows the files that are searched; with `names_only` their contents are not read.
        // Where a host searches several folders, `paths` has them all and `path` is the first.
        tool(
            "search_files",
            &[
                ("pattern?", Text),
                ("path?", Read),
                ("paths?", ArgType::List(Box::new(Read))),
                ("glob?", Text),
                ("names_only?", ArgType::Bool),
            ],
        ),
        // Where a host fetches several, `urls` has them all and `url` is the first.
        tool("web_fetch", &[("url?", Url), ("urls?", ArgType::List(Box::new(Url)))]),
        tool("web_search", &[("query", Text)]),
        tool("execute_code", &[("code", Text)]),
    ]
}
