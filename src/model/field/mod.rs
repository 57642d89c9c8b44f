//! The fields that a condition can read, each declared once.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a field holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    String,
    Json,
    Path,
    Domain,
    Date,
    List,
    Bool,
}

/// Whether a field has one value for the whole call, or one for each action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Call,
    Action,
}

/// What follows a field's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keys {
    None,
    /// Exactly one name: `env.HOME`, `flag["--context"]`.
    One,
    /// Any number of names and indexes: `args.a[0]`.
    Any,
}

/// A row of the field table.
#[derive(Debug)]
pub(crate) struct FieldInfo {
    pub name: &'static str,
    pub ty: Type,
    pub scope: Scope,
    pub keys: Keys,
    /// A test keeps the language reference in step with this.
    #[cfg(test)]
    pub doc: &'static str,
}

macro_rules! fields {
    ($($root:ident $name:literal $ty:ident $scope:ident $keys:ident $doc:literal)*) => {
        /// A field without its keys.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub(crate) enum FieldName { $($root),* }

        impl FieldName {
            pub const ALL: &[FieldName] = &[$(FieldName::$root),*];

            pub fn info(self) -> &'static FieldInfo {
                match self {
                    $(FieldName::$root => &FieldInfo {
                        name: $name,
                        ty: Type::$ty,
                        scope: Scope::$scope,
                        keys: Keys::$keys,
                        #[cfg(test)]
                        doc: $doc,
                    }),*
                }
            }
        }
    };
}

fields! {
    Tool       "tool"       String Call   None "The tool's portable name, or else the host's own"
    Host       "host"       String Call   None "The agent host"
    HostTool   "host_tool"  String Call   None "The tool as the host spells it"
    Args       "args"       Json   Call   Any  "The tool's arguments"
    Result     "result"     Json   Call   Any  "What the tool returned; in `after` rules only"
    Context    "context"    Json   Call   Any  "Whatever an embedding program adds"
    Env        "env"        String Call   One  "A variable of the runtime, never an assignment in the command"
    Project    "project"    Path   Call   None "The project's root"
    Session    "session"    String Call   None "The agent's conversation"
    Agent      "agent"      String Call   None "The subagent's name"
    User       "user"       String Call   None "The account, as the OS knows it"
    Date       "date"       Date   Call   None "Today, in UTC"
    Cmd        "cmd"        String Action None "This command's words, unquoted and joined by spaces"
    Program    "program"    String Action None "The program's base name"
    Subcommand "subcommand" String Action None "`push`, `s3 rm`: what follows the program's global options"
    Flags      "flags"      List   Action None "The flags, with clusters split and all spellings as one"
    Operands   "operands"   List   Action None "The words that are neither flags nor their values"
    Flag       "flag"       String Action One  "A flag's value"
    Vars       "vars"       String Action One  "A variable that the command text sets for this command"
    Via        "via"        List   Action None "The wrappers around the command"
    FedBy      "fed_by"     List   Action None "The programs whose output reaches the command"
    Stdin      "stdin"      String Action None "The text fed to the command, where known"
    Cwd        "cwd"        Path   Action None "Where the action runs"
    Branch     "branch"     String Action None "The git branch where the action runs"
    Reads      "reads"      Path   Action None "The path that is read"
    Writes     "writes"     Path   Action None "The path that is written or deleted"
    Deletes    "deletes"    Path   Action None "The path that is deleted"
    Path       "path"       Path   Action None "The path that is read, written or deleted"
    Url        "url"        String Action None "The URL that is contacted"
    Domain     "domain"     Domain Action None "The URL's domain, in lower case and without a final dot"
    Recursive  "recursive"  Bool   Action None "The target is taken with all that is in it"
    Opaque     "opaque"     Bool   Action None "The code, program, subcommand or written path is unknown"
    ForkBomb   "fork_bomb"  Bool   Action None "A function starts itself in a pipe or in the background"
    Succeeded  "succeeded"  Bool   Action None "The host reported a result that is no error; in history and `after` rules"
    Exports    "exports"    List   Action None "The names of all the `vars`"
}

impl FieldName {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|root| root.info().name == name)
    }
}

/// One step into a JSON value, or the name after `env`, `vars` or `flag`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Key {
    Name(String),
    Index(u32),
}

/// A field as a condition names it: `program`, `env.CI`, `args.items[0]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Field {
    pub root: FieldName,
    pub keys: Vec<Key>,
}

impl Field {
    /// The name after `env`, `vars` or `flag`.
    pub fn key(&self) -> &str {
        match self.keys.first() {
            Some(Key::Name(name)) => name,
            _ => "",
        }
    }
}

impl From<FieldName> for Field {
    fn from(root: FieldName) -> Self {
        Self { root, keys: Vec::new() }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        out.write_str(self.root.info().name)?;
        self.keys.iter().try_for_each(|key| match key {
            Key::Name(name) if is_word(name) => write!(out, ".{name}"),
            Key::Name(name) => write!(out, "[{}]", serde_json::Value::from(name.as_str())),
            Key::Index(index) => write!(out, "[{index}]"),
        })
    }
}
