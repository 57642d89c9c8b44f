//! The benchmarks. Each checks the answers that it times, and prints ratios from its own run.

mod bench;
mod fleet;
mod groups;
mod growth;
mod history;
mod hook;
mod limits;
mod lint;
mod lists;
mod lsp;
mod rules;
mod scripts;
mod traffic;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use bench::Bench;

type Benchmark = fn(&Bench) -> Result<()>;

const BENCHMARKS: [(&str, Benchmark); 12] = [
    ("hook", hook::run),
    ("scripts", scripts::run),
    ("traffic", traffic::run),
    ("rules", rules::run),
    ("lists", lists::run),
    ("history", history::run),
    ("groups", groups::run),
    ("fleet", fleet::run),
    ("lint", lint::run),
    ("lsp", lsp::run),
    ("growth", growth::run),
    ("limits", limits::run),
];

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let mut folder = || args.next().map(PathBuf::from).context("start this through benches/run");
    let (root, started_in) = (folder()?, folder()?);
    let (mut traffic, mut chosen) = (None, Vec::new());
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--traffic" => traffic = Some(started_in.join(args.next().context("--traffic needs a file")?)),
            // Cargo adds this.
            "--bench" => {}
            name if BENCHMARKS.iter().any(|(known, _)| *known == name) => chosen.push(arg),
            _ => bail!("there is no benchmark `{arg}`"),
        }
    }
    for (name, run) in BENCHMARKS {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            println!("\n## {name}");
            run(&Bench::new(root.clone(), traffic.clone())?).with_context(|| format!("in benchmark `{name}`"))?;
        }
    }
    Ok(())
}
