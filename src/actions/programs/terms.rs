//! The words of the table's notation. `table/README.md` says what each means.

/// What a program does with an operand, or with a flag's value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Role {
    #[default]
    Text,
    Pattern,
    Guess,
    Read,
    ReadAt,
    Input,
    Write,
    Alter,
    Edit,
    Delete,
    Move,
    Link,
    Into,
    List,
    Url,
    Host,
    Server,
    Relay,
    Database,
    Image,
    Module,
    Package,
    Port,
    Method,
    Sql,
    FirstSql,
    /// SQL for a server, which no client reads first. Only handlers give it.
    SentSql,
    Chdir,
    Assign,
    Command,
    Code,
    Script,
    Inline,
}

impl Role {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "" | "text" => Self::Text,
            "pattern" => Self::Pattern,
            "guess" => Self::Guess,
            "read" => Self::Read,
            "@read" => Self::ReadAt,
            "input" => Self::Input,
            "write" => Self::Write,
            "alter" => Self::Alter,
            "edit" => Self::Edit,
            "delete" => Self::Delete,
            "move" => Self::Move,
            "link" => Self::Link,
            "into" => Self::Into,
            "list" => Self::List,
            "url" => Self::Url,
            "host" => Self::Host,
            "server" => Self::Server,
            "relay" => Self::Relay,
            "database" => Self::Database,
            "image" => Self::Image,
            "module" => Self::Module,
            "package" => Self::Package,
            "port" => Self::Port,
            "method" => Self::Method,
            "sql" => Self::Sql,
            "first-sql" => Self::FirstSql,
            "chdir" => Self::Chdir,
            "assign" => Self::Assign,
            "command" => Self::Command,
            "code" => Self::Code,
            "script" => Self::Script,
            "inline" => Self::Inline,
            _ => return None,
        })
    }
}

/// A way of working that a program has, or that a flag gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Property {
    Recursive,
    DryRun,
    Inert,
    InPlace,
    Here,
    OntoFile,
    KeepsParents,
    Links,
    Hosts,
    Online,
    NamedRemotes,
    Patch,
    Ordered,
    Stop,
    Exact,
    SingleDash,
    Plus,
    Global,
    Assignments,
    Remote,
    ClearEnv,
    FiltersEnv,
    Creates,
    Shell,
    Interpreter,
    Quiet,
    Filter,
    Relays,
    Summarises,
    Sends,
    Lists,
    Rewrites,
    Sensitive,
    Wrapper,
    Unpacks,
    Modules,
    Repeats,
    Pipe,
    CopiesInput,
    Append,
    SlashContents,
    ReplacesLinks,
    OptionAhead,
    ShortOptionAhead,
    ValuesAhead,
    Peeks,
    Helpers,
    Foreign,
    Partial,
    Forwards,
    Zsh,
}

impl Property {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "recursive" => Self::Recursive,
            "dry-run" => Self::DryRun,
            "inert" => Self::Inert,
            "in-place" => Self::InPlace,
            "here" => Self::Here,
            "onto-file" => Self::OntoFile,
            "keeps-parents" => Self::KeepsParents,
            "links" => Self::Links,
            "hosts" => Self::Hosts,
            "online" => Self::Online,
            "named-remotes" => Self::NamedRemotes,
            "patch" => Self::Patch,
            "ordered" => Self::Ordered,
            "stop" => Self::Stop,
            "exact" => Self::Exact,
            "single-dash" => Self::SingleDash,
            "plus" => Self::Plus,
            "global" => Self::Global,
            "assignments" => Self::Assignments,
            "remote" => Self::Remote,
            "clear-env" => Self::ClearEnv,
            "filters-env" => Self::FiltersEnv,
            "creates" => Self::Creates,
            "shell" => Self::Shell,
            "interpreter" => Self::Interpreter,
            "quiet" => Self::Quiet,
            "filter" => Self::Filter,
            "relays" => Self::Relays,
            "summarises" => Self::Summarises,
            "sends" => Self::Sends,
            "lists" => Self::Lists,
            "rewrites" => Self::Rewrites,
            "sensitive" => Self::Sensitive,
            "wrapper" => Self::Wrapper,
            "unpacks" => Self::Unpacks,
            "modules" => Self::Modules,
            "repeats" => Self::Repeats,
            "pipe" => Self::Pipe,
            "copies-input" => Self::CopiesInput,
            "append" => Self::Append,
            "slash-contents" => Self::SlashContents,
            "replaces-links" => Self::ReplacesLinks,
            "option-ahead" => Self::OptionAhead,
            "short-option-ahead" => Self::ShortOptionAhead,
            "values-ahead" => Self::ValuesAhead,
            "peeks" => Self::Peeks,
            "helpers" => Self::Helpers,
            "foreign" => Self::Foreign,
            "partial" => Self::Partial,
            "forwards" => Self::Forwards,
            "zsh" => Self::Zsh,
            _ => return None,
        })
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Properties(u64);

impl Properties {
    pub fn has(self, one: Property) -> bool {
        self.0 & (1 << one as u64) != 0
    }

    pub fn add(&mut self, one: Property) {
        self.0 |= 1 << one as u64;
    }

    pub fn remove(&mut self, one: Property) {
        self.0 &= !(1 << one as u64);
    }

    pub fn add_all(&mut self, others: Self) {
        self.0 |= others.0;
    }
}

/// What a program prints, where its words tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Output {
    #[default]
    Unknown,
    Basename,
    Count,
    Date,
    Dirname,
    Echo,
    Files,
    Folder,
    Getopt,
    Git,
    Input,
    Location,
    Ls,
    Name,
    Numbers,
    Print,
    Printf,
    Readlink,
    Realpath,
    Sequence,
    TemporaryName,
    Which,
    Yes,
}

impl Output {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "basename" => Self::Basename,
            "count" => Self::Count,
            "date" => Self::Date,
            "dirname" => Self::Dirname,
            "echo" => Self::Echo,
            "files" => Self::Files,
            "folder" => Self::Folder,
            "getopt" => Self::Getopt,
            "git" => Self::Git,
            "input" => Self::Input,
            "location" => Self::Location,
            "ls" => Self::Ls,
            "name" => Self::Name,
            "numbers" => Self::Numbers,
            "print" => Self::Print,
            "printf" => Self::Printf,
            "readlink" => Self::Readlink,
            "realpath" => Self::Realpath,
            "sequence" => Self::Sequence,
            "temporary-name" => Self::TemporaryName,
            "which" => Self::Which,
            "yes" => Self::Yes,
            _ => return None,
        })
    }
}
