//! Links the release program for a quick start on GNU/Linux.
//!
//! A hook is one process for each tool call, and loading shared libraries takes longer than all of
//! its own work. The usual switch, `crt-static`, needs `--target` and a cargo configuration, which
//! `cargo build --release` and `cargo install` do not have. So the linker is handed three scripts
//! that stand in for the shared libraries and name the static ones.
//!
//! Most of the remaining time goes to page faults in the code, so a fourth script puts the functions
//! that a hook runs side by side. A name that has gone stale costs speed only.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const STAND_INS: [(&str, &str); 3] = [
    ("libc.so", "GROUP(-l:libc.a -lgcc_eh -lgcc)"),
    ("libm.so", "INPUT(-l:libm.a)"),
    ("libgcc_s.so", "INPUT(-lgcc_eh -lgcc)"),
];
/// Written by benches/hot_functions.py.
const HOT_FUNCTIONS: &str = include_str!("src/hot-functions.txt");

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let is_wanted = cfg!(feature = "static-link")
        && variable("PROFILE") == "release"
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("TARGET") == variable("HOST")
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !is_wanted {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    for (name, script) in STAND_INS {
        fs::write(folder.join(name), script)?;
    }
    let order = folder.join("order.ld");
    fs::write(&order, order_script())?;
    let statically = vec![format!("-L{}", folder.display()), "-static".to_owned(), "-no-pie".to_owned()];
    let in_order = vec![format!("-T{}", order.display())];
    // Not every machine has the static libraries, and not every linker reads such a script.
    let mut arguments = Vec::new();
    for more in [statically, in_order] {
        let tried = [arguments.clone(), more].concat();
        if builds_a_working_program(&folder, &tried).unwrap_or(false) {
            arguments = tried;
        }
    }
    arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn order_script() -> String {
    let sections = |name: &str| format!(".text.{name} .text.unlikely.{name}\n");
    let group = |names: &str| format!("*({})\n", names.lines().map(sections).collect::<String>());
    let groups: String = HOT_FUNCTIONS.split("\n\n").map(group).collect();
    format!("SECTIONS {{ .text.hot : {{ {groups} }} }} INSERT BEFORE .text;\n")
}

fn builds_a_working_program(folder: &Path, arguments: &[String]) -> io::Result<bool> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(
        &source,
        "fn main() { std::thread::spawn(|| std::panic::resume_unwind(Box::new(0))).join().unwrap_err(); }",
    )?;
    let mut compile = Command::new(variable("RUSTC"));
    // The user's settings may choose another linker.
    compile.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    compile.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    compile
        .arg(&source)
        .arg("-o")
        .arg(&program)
        .args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(compile.output()?.status.success() && Command::new(program).status()?.success())
}
