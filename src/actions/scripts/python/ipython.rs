//! IPython's additions to Python, in a cell: `!command`, `%magic` and `%%cell`.
//!
//! The lexer gets a copy of the cell in which each such line is a name of the same length, so `if x: …` above `!rm a`
//! is parsed as if it stood above `_____`. The tree has the real text, and [`line`] lowers that name where it stands.

use super::{module, parser};
use crate::actions::process::Script;
use crate::actions::scripts::ir::{Expr, Site};
use crate::model::SymbolicStr;
use crate::model::symbolic::symbolic;

/// The rest of the cell is shell text.
const SHELL_CELLS: &[&str] = &["%%bash", "%%sh", "%%!", "%%sx", "%%system"];
/// The rest of the cell is Python still.
const PYTHON_CELLS: &[&str] = &["%%time", "%%timeit", "%%capture", "%%prun", "%%python", "%%python3"];
/// Each runs the program of its name.
const PROGRAMS: &[&str] =
    &["%cat", "%cp", "%ls", "%mkdir", "%mv", "%rm", "%rmdir", "%pip", "%uv", "%conda", "%mamba", "%micromamba"];

pub(in crate::actions::scripts) fn lower_cell(script: &Script) -> Option<Expr> {
    let text = &*script.text;
    if let Some(whole) = foreign_cell(text) {
        return Some(whole);
    }
    let parsed = parser::parse(text);
    let parsed = if parsed.has_error() { parser::parse_as(text, &masked(text)) } else { parsed };
    Some(parsed.lower(module))
}

/// A cell whose first line says that the rest is not Python.
fn foreign_cell(text: &SymbolicStr) -> Option<Expr> {
    let (first, body) = text.trim_start().split_once('\n')?;
    let (name, words) = first_word(first);
    let site = Site { line: 2, bytes: text.len() - body.len()..text.len() };
    if name.is_one_of(SHELL_CELLS) || (name == "%%script" && first_word(words).0.is_one_of(&["bash", "sh"])) {
        return Some(Expr::Builtin("shell", vec![Expr::text(body)], site));
    }
    if name.is_one_of(&["%%writefile", "%%file"]) {
        // `tee` takes the same `-a`.
        let site = Site { line: 1, bytes: site.bytes.start - first.len() - 1..site.bytes.start - 1 };
        return Some(Expr::Builtin("shell", vec![Expr::text(&symbolic!["tee ", words])], site));
    }
    None
}

fn masked(text: &SymbolicStr) -> Vec<u8> {
    let mut masked = Vec::with_capacity(text.len());
    let mut is_continued = false;
    for line in text.split_inclusive(|c| c == '\n') {
        let start = if is_continued { Some(0) } else { magic_start(line) };
        let (before, magic) = line.split_at(start.unwrap_or(line.len()));
        is_continued = magic.trim_end().ends_with('\\');
        let (magic, after) = magic.split_at(if is_continued { magic.len() } else { magic.trim_end().len() });
        masked.extend(before.encoded().bytes().chain(std::iter::repeat_n(b'_', magic.len())));
        masked.extend(after.encoded().bytes());
    }
    masked
}

/// Where a `!` or a magic begins: first in the line, or after `name =`.
fn magic_start(line: &SymbolicStr) -> Option<usize> {
    let after_target = line.split_while(|c| c.is_alphanumeric() || " \t_,".contains(c)).1.strip_prefix('=');
    let code = after_target.unwrap_or(line).trim_start();
    let is_shell = code.starts_with('!') && !code.starts_with("!=");
    let is_magic = code.starts_with('%') && code.trim_start_matches('%').starts_with(char::is_alphabetic);
    (is_shell || is_magic).then(|| line.len() - code.len())
}

/// What a masked line does; `None` for a true name.
pub(super) fn line(text: &SymbolicStr, site: impl Fn() -> Site) -> Option<Expr> {
    let shell = |command: &SymbolicStr| Expr::Builtin("shell", vec![interpolated(command)], site());
    if text.starts_with('!') {
        return Some(shell(text.trim_start_matches('!')));
    }
    let magic = text.strip_prefix('%')?;
    let (name, rest) = first_word(text);
    Some(match name.known().unwrap_or_default() {
        "%sx" | "%system" => shell(rest),
        "%time" | "%timeit" | "%prun" => Expr::Builtin("eval", vec![Expr::text(rest)], site()),
        "%run" => shell(&symbolic!["python ", rest]),
        "%cd" | "%pushd" => {
            let folder = interpolated(if rest.is_empty() { SymbolicStr::constant("~") } else { rest });
            Expr::Builtin("chdir", vec![Expr::Builtin("expand-user", vec![folder], site())], site())
        }
        name if PROGRAMS.contains(&name) => shell(magic),
        name if PYTHON_CELLS.contains(&name) => Expr::Null,
        _ => Expr::Unseen("this magic of IPython is not followed", site()),
    })
}

/// IPython puts a variable's value in place of `{name}`. `${name}` is left to the shell.
fn interpolated(mut text: &SymbolicStr) -> Expr {
    let mut parts = Vec::new();
    while let Some((before, after)) = text.split_once('{') {
        let (name, rest) = after.split_while(|c| c.is_alphanumeric() || c == '_');
        parts.push(Expr::text(before));
        match (name.known(), rest.strip_prefix('}')) {
            (Some(name), Some(rest)) if !name.is_empty() && !before.ends_with('$') => {
                parts.push(Expr::name(name));
                text = rest;
            }
            _ => {
                parts.push(Expr::constant("{"));
                text = after;
            }
        }
    }
    parts.push(Expr::text(text));
    Expr::Template(parts)
}

fn first_word(text: &SymbolicStr) -> (&SymbolicStr, &SymbolicStr) {
    let (word, rest) = text.split_while(|c| !c.is_whitespace());
    (word, rest.trim_start().trim_end())
}
