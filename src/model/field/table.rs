//! Every field, with all of its properties. [`properties`](super::properties) explains the columns.
//!
//! No column has a default, since the tree skips rules and the prover proves by what a row claims.
//! `authoring::analysis` has a test that holds each row against the evaluator's values.

use serde::{Deserialize, Serialize};

use super::properties::{
    Content, FieldInfo, Indexed, Keys, Presence, Reading, Recorded, Scope, Shown, Source, Type, Unknown, With,
};

macro_rules! with {
    (Text($member:ident)) => {
        With::Text(|call| &mut call.$member)
    };
    ($other:ident) => {
        With::$other
    };
}

macro_rules! fields {
    ($(
        $root:ident $name:literal $doc:literal
        $ty:ident $keys:ident $scope:ident $source:ident $presence:ident $unknown:ident $content:ident
        $indexed:ident $(($rank:literal))? $recorded:ident $(($reading:ident))? $shown:ident
        $with:ident $(($member:ident))?
    )*) => {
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
                        keys: Keys::$keys,
                        scope: Scope::$scope,
                        source: Source::$source,
                        presence: Presence::$presence,
                        unknown: Unknown::$unknown,
                        content: Content::$content,
                        indexed: Indexed::$indexed $(($rank))?,
                        recorded: Recorded::$recorded $((Reading::$reading))?,
                        shown: Shown::$shown,
                        with: with!($with $(($member))?),
                        doc: $doc,
                    }),*
                }
            }
        }
    };
}

fields! {
    //  Type   Keys Scope  Source  Presence    Unknown Content  Indexed      Recorded         Shown     With
    Tool "tool" "The tool's portable name, or else the host's own"
        String None Call   Call    Always      Never   Specific Early(0)     Verbatim         Freely    No
    Host "host" "The agent host"
        String None Call   Call    Optional    Never   Specific Plainly      Verbatim         Freely    Text(host)
    HostTool "host_tool" "The tool as the host spells it"
        String None Call   Call    Always      Never   Specific Plainly      Verbatim         Freely    No
    Args "args" "The tool's arguments"
        Json   Any  Call   Call    WithoutKeys Never   Free     Plainly      ByArgument       Freely    No
    Result "result" "What the tool returned; in `after` rules only"
        Json   Any  Call   Outcome Optional    Never   Free     WithoutGrams Never            Never     No
    Context "context" "Whatever an embedding program adds"
        Json   Any  Call   Extras  Optional    Never   Free     Plainly      Verbatim         Freely    Context
    Env "env" "A variable of the runtime, never an assignment in the command"
        String One  Call   Extras  Optional    Never   Free     Plainly      IfRead(Variable) OnRequest Variable
    Project "project" "The project's root"
        Path   None Call   Call    Always      Never   Specific Plainly      Verbatim         Freely    No
    Session "session" "The agent's conversation"
        String None Call   Call    Optional    Never   Specific Plainly      Verbatim         Freely    No
    Agent "agent" "The subagent's name"
        String None Call   Extras  Optional    Never   Specific Plainly      Verbatim         Freely    Text(agent)
    User "user" "The account, as the OS knows it"
        String None Call   Call    Always      Wholly  Specific Plainly      IfRead(User)     Freely    Text(user)
    Date "date" "Today, in the policy's `timezone`"
        Date   None Call   Clock   Always      Never   Specific Plainly      Verbatim         Freely    Clock
    Time "time" "The hour and minute there"
        Time   None Call   Clock   Always      Never   Specific Plainly      Verbatim         Freely    Clock
    Weekday "weekday" "The day of the week there, from `mon` to `sun`"
        String None Call   Clock   Always      Never   Specific Plainly      Verbatim         Freely    Clock
    Hostname "hostname" "The machine, as the OS knows it"
        String None Call   Call    Always      Wholly  Specific Plainly      IfRead(Hostname) Freely    Text(hostname)
    Groups "groups" "The account's groups, as the OS knows them"
        List   None Call   Call    Always      Partly  Specific Plainly      IfRead(Groups)   Freely    Groups
    Label "label" "A label from the machine's `config.toml`"
        String One  Call   Call    Optional    Wholly  Specific Plainly      IfRead(Labels)   Freely    Label
    Repo "repo" "The project's `origin`, as `host/owner/name` in lower case"
        String None Call   Call    Optional    Wholly  Specific Plainly      IfRead(Repo)     Freely    Text(repo)
    Os "os" "`linux`, `macos` or `windows`"
        String None Call   Call    Always      Never   Specific Plainly      Verbatim         Freely    Text(os)

    //  Type   Keys Scope  Source  Presence    Unknown Content  Indexed      Recorded         Shown     With
    Cmd "cmd" "This command's words, unquoted and joined by spaces"
        String None Action Command Command     Never   Specific WithTyped    Derived          OnRequest No
    Program "program" "The program's base name"
        String None Action Command Command     Either  BaseName Early(1)     Derived          Freely    No
    Subcommand "subcommand" "`push`, `s3 rm`: what follows the program's global options"
        String None Action Command InCommand   Either  Specific Early(2)     Derived          Freely    No
    Flags "flags" "The flags, with clusters split and all spellings as one"
        List   None Action Command Command     Partly  Specific Plainly      Derived          Freely    No
    Operands "operands" "The words that are neither flags nor their values"
        List   None Action Command Command     Partly  Specific Plainly      Derived          Freely    No
    Flag "flag" "A flag's value"
        String One  Action Command InCommand   Either  Free     Plainly      Derived          Freely    No
    Vars "vars" "A variable that the command text sets for this command"
        String One  Action Command InCommand   Either  Free     Plainly      Derived          Freely    No
    Via "via" "The wrappers around the command"
        List   None Action Action  InShell     Partly  BaseName Plainly      Derived          Freely    No
    FedBy "fed_by" "The programs whose output reaches the command"
        List   None Action Action  InShell     Partly  BaseName Plainly      Derived          Freely    No
    Stdin "stdin" "The text fed to the command, where known"
        String None Action Command InCommand   Either  Specific Plainly      Derived          Freely    No
    Cwd "cwd" "Where the action runs"
        Path   None Action Action  Always      Either  Specific Plainly      Derived          Freely    Text(cwd)
    Branch "branch" "The git branch where the action runs"
        String None Action Command Optional    Wholly  Specific Plainly      IfRead(Branch)   Freely    Text(branch)

    //  Type   Keys Scope  Source  Presence    Unknown Content  Indexed      Recorded         Shown     With
    Reads "reads" "The path that is read"
        Path   None Action Action  Read        Either  Specific Plainly      Derived          Freely    No
    Writes "writes" "The path that is written or deleted"
        Path   None Action Action  Write       Either  Specific Plainly      Derived          Freely    No
    Deletes "deletes" "The path that is deleted"
        Path   None Action Action  Delete      Either  Specific Plainly      Derived          Freely    No
    Path "path" "The path that is read, written or deleted"
        Path   None Action Action  AnyPath     Either  Specific Plainly      Derived          Freely    No
    Url "url" "The URL that is contacted"
        String None Action Action  Url         Either  Specific Plainly      Derived          Freely    No
    Domain "domain" "The URL's domain, in lower case and without a final dot"
        Domain None Action Action  Url         Wholly  Specific Plainly      Derived          Freely    No
    Recursive "recursive" "The target is taken with all that is in it"
        Bool   None Action Action  Always      Never   Specific Plainly      Derived          Freely    No
    Opaque "opaque" "The code, program, subcommand or written path is unknown"
        Bool   None Action Action  Always      Never   Specific Plainly      Derived          Freely    No
    ForkBomb "fork_bomb" "A function starts itself in a pipe or in the background"
        Bool   None Action Action  Always      Never   Specific Plainly      Derived          Freely    No
    Succeeded "succeeded" "The host reported a result that is no error; in history and `after` rules"
        Bool   None Action Outcome Always      Never   Specific Plainly      Later            Freely    No
    Exports "exports" "The names of all the `vars`"
        List   None Action Command Command     Partly  Specific Plainly      Derived          Freely    No
    Inner "inner" "The action is one of inline code, a script file or a task"
        Bool   None Action Action  Always      Never   Specific Plainly      Derived          Freely    No
    Script "script" "The innermost file that an inner action comes from"
        Path   None Action Action  Optional    Partly  Specific Plainly      Derived          Freely    No
    SentTo "sent_to" "Where the contents of this read, or else the command's output, are sent"
        Domain None Action Action  Optional    Wholly  Specific Plainly      Derived          Freely    No
    Prints "prints" "The output reaches the agent"
        Bool   None Action Action  Always      Never   Specific Plainly      Derived          Freely    No
    Expands "expands" "The variables whose values are in the command's words"
        List   None Action Command Command     Partly  Specific Plainly      Derived          Freely    No
    Unseen "unseen" "Inner code cannot be followed here"
        Bool   None Action Action  Always      Never   Specific Plainly      Derived          Freely    No
    Ip "ip" "The host, if it is an address in any spelling; names are not looked up"
        Address None Action Action InUrl       Wholly  Specific Plainly      Derived          Freely    No
    Port "port" "The port that is contacted, or else the usual one"
        Int    None Action Action  Url         Wholly  Specific Plainly      Derived          Freely    No
    Scheme "scheme" "The URL's scheme in lower case, or else the tool's own"
        String None Action Action  Url         Wholly  Specific Plainly      Derived          Freely    No
    Method "method" "The method of an HTTP request, in upper case"
        String None Action Action  InUrl       Either  Specific Plainly      Derived          Freely    No
    Statements "statements" "The real verb of each SQL statement, in lower case"
        List   None Action Command Sql         Partly  Specific Plainly      Derived          Freely    No
    Sql "sql" "The SQL, without comments or the contents of strings"
        String None Action Command Sql         Either  Specific Plainly      Derived          Freely    No
    Content "content" "The text that is written to the path"
        String None Action Action  InWrite     Either  Specific Plainly      FromContents     OnRequest No
    PushesTo "pushes_to" "The remote branches that a push changes"
        List   None Action Command InCommand   Partly  Specific Plainly      IfRead(Push)     Freely    No
    Packages "packages" "The names of the packages that an installer or a runner fetches"
        List   None Action Command InCommand   Partly  Specific Plainly      Derived          Freely    No
    Profile "profile" "The kube context, AWS profile, gcloud project or Terraform workspace"
        String None Action Command InCommand   Either  Specific Plainly      IfRead(Profile)  Freely    Text(profile)
    Conditional "conditional" "A file's action depends on a test whose outcome is not known"
        Bool   None Action Action  Always      Never   Specific Plainly      Derived          Freely    No
}
