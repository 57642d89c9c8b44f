//! Commands that are another spelling of an interpreter's. The table keeps their outer actions, and here they are
//! run again in the spelling that the reader of the language knows.

pub(super) mod python;

use super::file::start_folder;
use super::words::{Words, is_one_of};
use crate::actions::limit::Limit;
use crate::actions::process::{Child, Process};
use crate::actions::programs::{Arg, Invocation};

/// `uv run --script FILE` and `uv run -m MODULE`. The table follows any other command.
pub(super) fn uv(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<(), Limit> {
    let start: &[&str] = match invocation.known_subcommand() {
        Some("run") if invocation.has("-m") => &["python", "-m"],
        Some("run") if invocation.has("-s") => &["python"],
        _ => return Ok(()),
    };
    // All words after the first operand are the code's, even those that uv has as flags.
    let Some(first) = invocation.operands.first() else { return Ok(()) };
    let is_value = |flag: &Arg| invocation.value(flag.text.encoded()).is_some_and(|value| value == first.as_symbolic());
    let mut pairs = invocation.words.iter().zip(invocation.words.iter().skip(1));
    let Some(before) = pairs.position(|(before, word)| word.text == *first && !is_value(before)) else {
        return process.unseen("it is not known which file it runs");
    };
    let end = invocation.words.len() - before - 1;
    run(process, start, last(invocation.words, end))
}

/// `tsx watch FILE` and `node inspect FILE`. Returns whether that was all: the word may also name a file.
pub(super) fn node(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<bool, Limit> {
    let mut words = Words::of(invocation, "--ignore --include --exclude --tsconfig --env-file -r --require --import");
    let Some(mode) = words.operand().filter(|mode| is_one_of(mode, "watch inspect")) else { return Ok(false) };
    if invocation.has("-e") || invocation.has("-p") || words.operand().is_none() {
        return Ok(false);
    }
    let preloads = words.values("-r --require --import").into_iter().flat_map(|module| ["--import", module]);
    let start: Vec<_> = ["node"].into_iter().chain(preloads).collect();
    run(process, &start, last(invocation.words, words.rest().len() + 1))?;
    super::packages::is_module(process, mode).map(|is_file| !is_file)
}

/// `node .` runs the `main` of the folder's manifest. Returns whether that was all.
pub(super) fn node_folder(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<bool, Limit> {
    let runs_other_code = ["-e", "-p", "--run"].iter().any(|flag| invocation.has(flag));
    let first = invocation.operands.first().and_then(|word| word.known()).filter(|_| !runs_other_code);
    let Some(folder) = first.filter(|it| *it == "." || it.ends_with('/')) else { return Ok(false) };
    let Some(folder) = start_folder(process, Some(folder))? else { return Ok(true) };
    let Some(main) = super::packages::main_file(process, &folder)? else { return Ok(false) };
    let arguments = last(invocation.words, invocation.operands.len() - 1);
    run(process, &[invocation.program.encoded(), &main], arguments).map(|()| true)
}

/// `deno FILE`, `deno serve FILE` and `deno watch FILE`. Returns whether it is one of them.
pub(super) fn deno(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<bool, Limit> {
    let mut words = Words::of(invocation, "-c --config --import-map --cert --lock -L --log-level --port --host");
    let is_run = match words.operand() {
        Some("serve" | "watch") => words.operand().is_some(),
        first => first.is_some_and(|file| file == "-" || file.contains(['.', '/']) || !super::text::is_known(file)),
    };
    if is_run {
        run(process, &["deno", "run"], last(invocation.words, words.rest().len() + 1))?;
    }
    Ok(is_run)
}

/// `nodemon FILE` chooses the interpreter by the file's ending, unless `--exec` names one.
pub(super) fn nodemon(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<(), Limit> {
    let valued = "-x --exec -w --watch -e --ext -i --ignore -d --delay -s --signal -r --require --config --cwd";
    let mut words = Words::of(invocation, valued);
    let operands = words.operands();
    let Some(file) = operands.first().filter(|_| !words.has("-h --help -v --version")) else { return Ok(()) };
    let interpreter = words.value("-x --exec").unwrap_or_else(|| interpreter_for(file));
    let text = super::text::with_words(interpreter, &operands);
    let child = Child { folder: words.value("--cwd").map(|it| super::text::symbolic(it).into()), ..Child::default() };
    process.shell(super::text::symbolic(&text), &child).map(drop)
}

/// `pm2 start FILE` does likewise. Any other word names an app.
pub(super) fn pm2(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<(), Limit> {
    let mut words =
        Words::of(invocation, "-n --name -i --instances --interpreter --env -l --log -o --output -e --error");
    match words.operands().as_slice() {
        ["start", file, rest @ ..] if file.contains('.') && !file.contains(' ') && !file.ends_with(".json") => {
            let interpreter = words.value("--interpreter").unwrap_or_else(|| interpreter_for(file));
            run(process, &[&[interpreter, file], rest].concat(), &[])
        }
        _ => Ok(()),
    }
}

fn interpreter_for(file: &str) -> &'static str {
    match file.rsplit('.').next() {
        Some("py") => "python",
        Some("rb") => "ruby",
        Some("sh") => "bash",
        _ => "node",
    }
}

/// `rails runner` takes Ruby, a file of it, or `-` for its input.
pub(super) fn rails(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<(), Limit> {
    let mut words = Words::of(invocation, "-e --environment");
    let (Some("runner" | "r"), Some(code)) = (words.operand(), words.operand()) else { return Ok(()) };
    let is_file = code == "-" || (code.ends_with(".rb") && !code.contains(' '));
    run(process, if is_file { &["ruby"] } else { &["ruby", "-e"] }, last(invocation.words, words.rest().len() + 1))
}

fn last(words: &[Arg], count: usize) -> &[Arg] {
    words.get(words.len().saturating_sub(count)..).unwrap_or_default()
}

fn run(process: &mut dyn Process, start: &[&str], rest: &[Arg]) -> Result<(), Limit> {
    let words = [&super::text::args(start.iter().copied()), rest].concat();
    let child = Child { fed_by: process.fed_by(), input: Some(process.input()), ..Child::default() };
    process.run(&words, &child).map(drop)
}
