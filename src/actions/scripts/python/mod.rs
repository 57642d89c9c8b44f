//! Python.

mod expressions;
mod ipython;
mod parser;
mod statements;

use std::sync::LazyLock;

pub(super) use self::ipython::lower_cell;
use super::dialect::{Dialect, Falsy};
use super::ir::Expr;
use super::library::Library;
use super::run::Launch;
use super::tree::Node;
use super::{Code, Start, first_existing, given_code};
use crate::actions::limit::Limit;
use crate::actions::process::{Child, Process};
use crate::actions::programs::{Arg, Invocation};
use crate::model::symbolic::symbolic;
use crate::model::{SymbolicStr, SymbolicText};

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    Library::new(concat!(
        include_str!("values.txt"),
        include_str!("standard.txt"),
        include_str!("network.txt"),
        include_str!("packages.txt")
    ))
});

pub(super) const DIALECT: Dialect = Dialect {
    library: || &LIBRARY,
    lower: |script| Some(lower(&script.text)),
    module_files,
    constructor: "__init__",
    is_javascript: false,
    null_text: "None",
    falsy: Falsy::Collections,
};

fn lower(text: &SymbolicStr) -> Expr {
    parser::parse(text).lower(module)
}

pub(super) fn module(root: Node<'_>) -> Expr {
    statements::Lowering::default().block(root)
}

pub(super) fn start(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<Option<Start>, Limit> {
    let path = process.variable(SymbolicStr::constant("PYTHONPATH"))?.unwrap_or_default();
    let mut roots: Vec<_> =
        path.split(':').filter(|it| it.is_known() && !it.is_empty()).take(4).map(Into::into).collect();
    // A project is mostly installed into its own environment, from one of these.
    roots.extend([".", "src"].map(Into::into));
    let module = invocation.value("-m");
    let (code, name, words) = if let Some(module) = module {
        // An installed module is not followed.
        roots.insert(0, ".".into());
        let path = module.replace('.', '/');
        let files = roots.iter().flat_map(|root| [".py", "/__main__.py"].map(|end| symbolic![root, "/", &path, end]));
        let Some(file) = first_existing(files, process)? else {
            return archive_module(module, &invocation.operands, process).map(|()| None);
        };
        (Code::File(file.clone()), file, invocation.operands.as_slice())
    } else {
        match given_code(invocation) {
            None => return Ok(None),
            Some((Code::File(file), words)) => {
                let found = first_existing([file.clone(), symbolic![&file, "/__main__.py"]], process)?;
                (Code::File(found.unwrap_or_else(|| file.clone())), file, words)
            }
            Some((inline, words)) => (inline, "-c".into(), words),
        }
    };
    let (arguments, module) = ([&[name], words].concat(), module.map(Into::into));
    Ok(Some(Start { code, launch: Launch { arguments, module, roots, ..Launch::default() } }))
}

/// `python -m zipfile` and `python -m tarfile` are small archivers.
fn archive_module(module: &SymbolicStr, words: &[SymbolicText], process: &mut dyn Process) -> Result<(), Limit> {
    let ([mode, archive, rest @ ..], true) = (words, module.is_one_of(&["zipfile", "tarfile"])) else { return Ok(()) };
    let (option, before_rest) = match mode.known() {
        Some("-e" | "--extract") => ("-xf", "-C"),
        Some("-c" | "--create") => ("-cf", "--"),
        _ => return Ok(()),
    };
    let mut twin = vec![Arg::new("tar"), Arg::new(option), Arg::new(archive.as_symbolic())];
    twin.extend(rest.first().map(|_| Arg::new(before_rest)));
    twin.extend(rest.iter().map(|word| Arg::new(word.as_symbolic())));
    process.locate(None, 0, &symbolic![module, " ", mode]);
    process.run(&twin, &Child::default()).map(drop)
}

fn module_files(name: &SymbolicStr, folder: &SymbolicStr, roots: &[SymbolicText]) -> Vec<SymbolicText> {
    let (dots, path) = name.split_while(|c| c == '.');
    let above: SymbolicText = dots.chars().skip(1).take(16).map(|_| "/..").collect();
    let relative = [symbolic![folder, above]];
    let path = path.replace('.', '/');
    let roots = if dots.is_empty() { roots } else { &relative };
    roots.iter().flat_map(|root| ["/__init__.py", ".py"].map(|end| symbolic![root, "/", &path, end])).collect()
}
