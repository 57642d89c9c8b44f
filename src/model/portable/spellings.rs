//! What each host calls the built-in tools and their arguments.

use serde_json::Value;

use super::{Args, reshape};

/// One tool of one host.
pub(super) struct Spelling {
    pub host: &'static str,
    pub name: &'static str,
    /// The portable tool.
    pub tool: &'static str,
    /// Each portable argument that the tool has, and the host's name for it.
    pub renames: &'static [(&'static str, &'static str)],
    pub applies: fn(&Args) -> bool,
    /// What renaming cannot do.
    pub reshape: fn(&mut Args) -> Result<(), String>,
    pub elsewhere: Elsewhere,
}

/// Whether the name means this tool in a call from another host, or from none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Elsewhere {
    Never,
    Always,
    /// If the call has this argument.
    With(&'static str),
}

use Elsewhere::{Always, With};

const fn spelt(
    host: &'static str,
    name: &'static str,
    tool: &'static str,
    renames: &'static [(&'static str, &'static str)],
) -> Spelling {
    Spelling { host, name, tool, renames, applies: |_| true, reshape: |_| Ok(()), elsewhere: Elsewhere::Never }
}

impl Spelling {
    const fn when(self, applies: fn(&Args) -> bool) -> Self {
        Self { applies, ..self }
    }

    const fn then(self, reshape: fn(&mut Args) -> Result<(), String>) -> Self {
        Self { reshape, ..self }
    }

    const fn elsewhere(self, elsewhere: Elsewhere) -> Self {
        Self { elsewhere, ..self }
    }
}

fn is_one_of(args: &Args, name: &str, values: &[&str]) -> bool {
    args.get(name).and_then(Value::as_str).is_some_and(|value| values.contains(&value))
}

fn is_editor(args: &Args, commands: &[&str]) -> bool {
    args.contains_key("path") && is_one_of(args, "command", commands)
}

const CLAUDE: &str = "claude-code";
const CODEX: &str = "codex";
const GEMINI: &str = "gemini";
const HERMES: &str = "hermes";
const STRANDS: &str = "strands";

const FILE_PATH: (&str, &str) = ("path", "file_path");
const DIR_PATH: (&str, &str) = ("path", "dir_path");
const PATH: (&str, &str) = ("path", "path");
const PATTERN: (&str, &str) = ("pattern", "pattern");
const CONTENT: (&str, &str) = ("content", "content");
const NEW_STRING: (&str, &str) = ("content", "new_string");
const URL: (&str, &str) = ("url", "url");
const URLS: (&str, &str) = ("urls", "urls");

pub(super) static SPELLINGS: &[Spelling] = &[
    spelt(CLAUDE, "Bash", "terminal", &[]).elsewhere(Always),
    spelt(CLAUDE, "PowerShell", "terminal", &[]),
    spelt(CLAUDE, "Monitor", "terminal", &[])
        .when(|args| args.get("command").is_some_and(|command| !command.is_null()))
        .elsewhere(Always),
    spelt(CLAUDE, "Monitor", "web_fetch", &[]).when(|args| args.contains_key("ws")).then(reshape::socket_url),
    spelt(CLAUDE, "Read", "read_file", &[FILE_PATH]).elsewhere(Always),
    spelt(CLAUDE, "NotebookRead", "read_file", &[("path", "notebook_path")]).elsewhere(Always),
    spelt(CLAUDE, "Write", "write_file", &[FILE_PATH, CONTENT]).elsewhere(Always),
    spelt(CLAUDE, "Edit", "patch", &[FILE_PATH, NEW_STRING]).elsewhere(Always),
    spelt(CLAUDE, "MultiEdit", "patch", &[FILE_PATH]).then(reshape::several_edits).elsewhere(Always),
    spelt(CLAUDE, "NotebookEdit", "patch", &[("path", "notebook_path"), ("content", "new_source")]).elsewhere(Always),
    spelt(CLAUDE, "Grep", "search_files", &[PATTERN, PATH, ("glob", "glob")]).elsewhere(Always),
    spelt(CLAUDE, "Glob", "search_files", &[PATTERN, PATH, ("glob", "pattern")])
        .then(reshape::names_only)
        .elsewhere(Always),
    spelt(CLAUDE, "LS", "search_files", &[PATH]).then(reshape::names_only),
    spelt(CLAUDE, "WebFetch", "web_fetch", &[URL]).elsewhere(Always),
    spelt(CLAUDE, "WebSearch", "web_search", &[]).elsewhere(Always),
    //
    spelt(CODEX, "Bash", "terminal", &[]),
    spelt(CODEX, "apply_patch", "patch", &[("patch", "command")]).elsewhere(With("command")),
    spelt(CODEX, "view_image", "read_file", &[]).elsewhere(With("path")),
    //
    spelt(GEMINI, "run_shell_command", "terminal", &[("workdir", "dir_path")]).elsewhere(Always),
    spelt(GEMINI, "read_file", "read_file", &[FILE_PATH]).then(reshape::as_gemini_opens).elsewhere(With("file_path")),
    spelt(GEMINI, "read_many_files", "read_file", &[]).then(reshape::included_files).elsewhere(With("include")),
    spelt(GEMINI, "write_file", "write_file", &[FILE_PATH, CONTENT])
        .then(reshape::as_gemini_opens)
        .elsewhere(With("file_path")),
    spelt(GEMINI, "replace", "patch", &[FILE_PATH, NEW_STRING]).then(reshape::as_gemini_opens),
    // Its own `names_only` shortens the output, and the files are still read.
    spelt(GEMINI, "grep_search", "search_files", &[PATTERN, DIR_PATH, ("glob", "include_pattern")])
        .then(reshape::as_gemini_opens),
    spelt(GEMINI, "search_file_content", "search_files", &[PATTERN, DIR_PATH, ("glob", "include_pattern")])
        .then(reshape::as_gemini_opens),
    spelt(GEMINI, "glob", "search_files", &[PATTERN, DIR_PATH, ("glob", "pattern")])
        .then(|args| reshape::as_gemini_opens(args).and_then(|()| reshape::names_only(args))),
    spelt(GEMINI, "list_directory", "search_files", &[DIR_PATH]).then(reshape::names_only),
    spelt(GEMINI, "web_fetch", "web_fetch", &[URL, URLS]).then(reshape::urls_in_prompt).elsewhere(With("prompt")),
    spelt(GEMINI, "google_web_search", "web_search", &[]).elsewhere(Always),
    //
    spelt(HERMES, "process", "terminal", &[])
        .when(|args| is_one_of(args, "action", &["write", "submit"]))
        .then(reshape::typed_text),
    spelt(HERMES, "read_file", "read_file", &[]),
    spelt(HERMES, "patch", "patch", &[PATH, NEW_STRING, ("patch", "patch")]),
    spelt(HERMES, "search_files", "search_files", &[PATTERN, PATH, ("glob", "pattern")])
        .when(|args| is_one_of(args, "target", &["files", "find"]))
        .then(reshape::names_only),
    spelt(HERMES, "search_files", "search_files", &[PATTERN, PATH, ("glob", "file_glob")]),
    spelt(HERMES, "web_extract", "web_fetch", &[URLS]).then(reshape::listed_urls).elsewhere(With("urls")),
    spelt(HERMES, "browser_navigate", "web_fetch", &[URL]).elsewhere(With("url")),
    // A program's own tool of the same name and another shape keeps its name, and can be declared.
    spelt(STRANDS, "shell", "terminal", &[("workdir", "work_dir")])
        .when(|args| args.contains_key("command"))
        .then(reshape::several_commands),
    spelt(STRANDS, "file_read", "read_file", &[]).when(|args| args.contains_key("path")).then(reshape::listed_files),
    spelt(STRANDS, "file_write", "write_file", &[CONTENT]).when(|args| args.contains_key("path")),
    spelt(STRANDS, "editor", "read_file", &[]).when(|args| is_editor(args, &["view", "find_line"])),
    spelt(STRANDS, "editor", "write_file", &[("content", "file_text")]).when(|args| is_editor(args, &["create"])),
    spelt(STRANDS, "editor", "patch", &[PATH, ("content", "new_str")]).when(|args| args.contains_key("path")),
    spelt(STRANDS, "http_request", "web_fetch", &[URL]).when(|args| args.contains_key("url")),
    spelt(STRANDS, "python_repl", "execute_code", &[]).when(|args| args.contains_key("code")),
];
