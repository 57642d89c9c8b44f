//! Tools that run a user's Python: debuggers, profilers and Django's shell.

use super::{last, run};
use crate::actions::limit::Limit;
use crate::actions::process::Process;
use crate::actions::programs::{Arg, Invocation};
use crate::actions::tasks::text::{file_name, symbolic};
use crate::actions::tasks::words::{Words, is_one_of};

/// It takes its own flags, then a file or a module, then that code's words.
struct Tool {
    /// As a program, or after `python -m`.
    names: &'static str,
    /// The only one that runs code; empty if it has none.
    subcommand: &'static str,
    valued: &'static str,
    /// With one of these, the code is a module.
    module_flags: &'static str,
}

const PLAIN: Tool = Tool { names: "", subcommand: "", valued: "", module_flags: "-m" };
const TOOLS: [Tool; 9] = [
    Tool { names: "pdb ipdb", valued: "-c --command -p --pid", ..PLAIN },
    Tool { names: "cProfile profile", valued: "-o --outfile -s --sort", ..PLAIN },
    Tool {
        names: "trace",
        valued: "-f --file -C --coverdir --ignore-module --ignore-dir",
        module_flags: "--module",
        ..PLAIN
    },
    Tool {
        names: "coverage",
        subcommand: "run",
        valued: "--concurrency --context --data-file --include --omit --save-signal --source --debug --rcfile",
        module_flags: "-m --module",
    },
    Tool { names: "debugpy", valued: "--listen --connect --log-to --pid --configure-subProcess", ..PLAIN },
    Tool { names: "kernprof", valued: "-o --outfile -s --setup -u --unit -p --prof-mod --config", ..PLAIN },
    Tool { names: "memray", subcommand: "run", valued: "-o --output -p --live-port", ..PLAIN },
    Tool {
        names: "pyinstrument",
        valued: "-o --outfile -r --renderer -p --render-option -i --interval --hide --show",
        ..PLAIN
    },
    Tool { names: "streamlit", subcommand: "run", valued: "--server.port --server.address --server.headless", ..PLAIN },
];

/// `python -m TOOL …` and `python manage.py …`. The interpreter's own reader still looks for that code in the project.
pub(in crate::actions::tasks) fn interpreter(
    invocation: &Invocation<'_>,
    process: &mut dyn Process,
) -> Result<(), Limit> {
    let words = last(invocation.words, invocation.operands.len());
    match (invocation.value("-m"), words.split_first()) {
        (Some(module), _) => tool(module.encoded(), words, process),
        (None, Some((file, words))) if file_name(file.text.encoded()) == "manage.py" => django(words, process),
        _ => Ok(()),
    }
}

pub(in crate::actions::tasks) fn tool(name: &str, given: &[Arg], process: &mut dyn Process) -> Result<(), Limit> {
    if is_one_of(name, "django django-admin") {
        return django(given, process);
    }
    let Some(tool) = TOOLS.iter().find(|tool| is_one_of(name, tool.names)) else { return Ok(()) };
    let mut words = Words::in_args(given, tool.valued);
    let runs_code = tool.subcommand.is_empty() || words.operand() == Some(tool.subcommand);
    if !runs_code || words.operand().is_none() || words.has("-h --help") {
        return Ok(());
    }
    let start: &[&str] = if words.has(tool.module_flags) { &["python", "-m"] } else { &["python"] };
    run(process, start, last(given, words.rest().len() + 1))
}

/// `shell` runs the code of `-c`, or else its input.
fn django(given: &[Arg], process: &mut dyn Process) -> Result<(), Limit> {
    let mut words = Words::in_args(given, "-c --command -i --interface -v --verbosity --settings --pythonpath");
    if !words.operands().first().is_some_and(|task| is_one_of(task, "shell shell_plus")) || words.has("-h --help") {
        return Ok(());
    }
    if let Some(code) = words.value("-c --command") {
        return run(process, &["python", "-c", code], &[]);
    }
    let (sources, inputs) = (process.input().sources, process.load(symbolic("-"))?);
    if inputs.is_empty() && !sources.is_empty() {
        return process.runs_unknown(&sources);
    }
    inputs.iter().try_for_each(|input| match &input.path {
        Some(file) => run(process, &["python", file.text().encoded()], &[]),
        None => run(process, &["python", "-c", input.text.encoded()], &[]),
    })
}
