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
    /// Strings that turn into actions.
    Shell,
    Url,
    Read,
    Write,
    Delete,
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
        tool("search_files", &[("pattern?", Text), ("path?", Read), ("glob?", Text), ("names_only?", ArgType::Bool)]),
        // Where a host fetches several, `urls` has them all and `url` is the first.
        tool("web_fetch", &[("url?", Url), ("urls?", ArgType::List(Box::new(Url)))]),
        tool("web_search", &[("query", Text)]),
        tool("execute_code", &[("code", Text)]),
    ]
}
