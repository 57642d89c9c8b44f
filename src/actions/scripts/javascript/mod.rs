//! JavaScript and TypeScript, as Node, Bun and Deno run them.

mod expressions;
mod modules;
mod parser;
mod statements;

use std::sync::LazyLock;

use self::parser::Syntax;
pub(super) use self::statements::block as program;
use super::dialect::{Dialect, Falsy};
use super::ir::{Expr, Pattern};
use super::library::Library;
use super::run::Launch;
use super::{Code, Start, first_existing, given_code};
use crate::actions::limit::Limit;
use crate::actions::process::{Process, Script};
use crate::actions::programs::Invocation;
use crate::model::symbolic::symbolic;
use crate::model::{SymbolicStr, SymbolicText};

static LIBRARY: LazyLock<Library> =
    LazyLock::new(|| Library::new(concat!(include_str!("standard.txt"), include_str!("packages.txt"))));

pub(super) const DIALECT: Dialect = Dialect {
    library: || &LIBRARY,
    lower,
    module_files,
    constructor: "constructor",
    is_javascript: true,
    null_text: "undefined",
    falsy: Falsy::Scalars,
};

/// Code that is not known to be TypeScript is first tried as JavaScript.
fn lower(script: &Script) -> Option<Expr> {
    let extension = script.path.as_ref().map(|path| path.text().after_last('.')).unwrap_or_default();
    let parse = |syntax| parser::parse(&script.text, syntax);
    let parsed = match extension.known().unwrap_or_default() {
        "json" => {
            let exports = Pattern::Entry(Expr::name("module"), Expr::constant("exports"));
            return Some(Expr::assign(exports, Expr::Builtin("json-module", Vec::new(), Default::default())));
        }
        "ts" | "mts" | "cts" | "tsx" => parse(Syntax::TypeScript),
        "js" | "mjs" | "cjs" => parse(Syntax::JavaScript),
        _ => match parse(Syntax::JavaScript) {
            parsed if !parsed.has_error() => parsed,
            faulty => Some(parse(Syntax::TypeScript)).filter(|parsed| !parsed.has_error()).unwrap_or(faulty),
        },
    };
    Some(parsed.lower(program))
}

pub(super) fn start(
    runtime: &str,
    invocation: &Invocation<'_>,
    process: &mut dyn Process,
) -> Result<Option<Start>, Limit> {
    // The table does not know a launcher's flags, so its file is the first word that looks like one.
    let all_words: Vec<_> = invocation.words.iter().map(|word| word.text.clone()).collect();
    let launched = || {
        let at =
            all_words.iter().position(|word| word.ends_with("js") || word.ends_with("ts") || word.contains('/'))?;
        Some((Code::File(all_words.get(at)?.clone()), all_words.get(at + 1..)?))
    };
    let given = if runtime == "node-launcher" { launched() } else { given_code(invocation) };
    let Some((code, words)) = given else { return Ok(None) };
    let mut arguments = vec![SymbolicText::from("node")];
    let code = match code {
        // For Bun and Deno, any other word may name a task or an installed program.
        Code::File(file) if file != "-" => match first_existing(candidates(&file), process)? {
            None if runtime != "node" && !file.contains('.') => return Ok(None),
            _ if file.contains("node_modules/") => return Ok(None),
            found => {
                let file = found.unwrap_or(file);
                let folder = process.folder();
                arguments.push(
                    crate::model::Path::resolve(&file, folder.as_deref()).map_or(file.clone(), |it| it.into_text()),
                );
                Code::File(file)
            }
        },
        Code::File(file) => {
            arguments.extend((!invocation.operands.is_empty()).then(|| file.clone()));
            Code::File(file)
        }
        inline => inline,
    };
    arguments.extend_from_slice(words);
    let preloaded = invocation.flags.iter().filter(|flag| flag.is("--require") || flag.is("--import"));
    let preloads = preloaded.filter_map(|flag| flag.value.clone()).collect();
    // Bun reads `.env` by itself.
    let settings = invocation.value("--env-file").map(Into::into).or_else(|| (runtime == "bun").then(|| ".env".into()));
    let settings = settings.into_iter().collect();
    Ok(Some(Start { code, launch: Launch { arguments, preloads, settings, ..Launch::default() } }))
}

/// A package is not followed.
fn module_files(name: &SymbolicStr, folder: &SymbolicStr, _: &[SymbolicText]) -> Vec<SymbolicText> {
    match name.strip_prefix("file://").unwrap_or(name) {
        name if name.contains("node_modules/") => Vec::new(),
        name if name.starts_with('/') => candidates(name),
        name if name.starts_with('.') => candidates(&symbolic![folder, "/", name]),
        // No package has such a name. The project's settings are not read; these are the usual ones.
        name if let Some(path) = name.strip_prefix("@/").or(name.strip_prefix("~/")) => {
            ["src/", "./", "app/"].into_iter().flat_map(|root| candidates(&symbolic![root, path])).collect()
        }
        _ => Vec::new(),
    }
}

fn candidates(path: &SymbolicStr) -> Vec<SymbolicText> {
    const ENDS: [&str; 10] = ["", ".js", ".ts", ".mjs", ".cjs", ".json", "/index.js", "/index.ts", ".tsx", ".jsx"];
    // TypeScript imports `a.ts` as `a.js`.
    const TYPED: [(&str, &str); 4] = [(".js", ".ts"), (".js", ".tsx"), (".mjs", ".mts"), (".cjs", ".cts")];
    let typed = TYPED.into_iter().filter_map(|(end, own)| path.strip_suffix(end).map(|stem| symbolic![stem, own]));
    ENDS.iter().map(|end| symbolic![path, *end]).chain(typed).collect()
}
