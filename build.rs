//! Links the release program statically on GNU/Linux.
//!
//! A hook is one process for each tool call, and loading shared libraries takes longer than all of
//! its own work. The usual switch, `crt-static`, needs `--target` and a cargo configuration, which
//! `cargo build --release` and `cargo install` do not have. So the linker is handed three scripts
//! that stand in for the shared libraries and name the static ones.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const STAND_INS: [(&str, &str); 3] = [
    ("libc.so", "GROUP(-l:libc.a -lgcc_eh -lgcc)"),
    ("libm.so", "INPUT(-l:libm.a)"),
    ("libgcc_s.so", "INPUT(-lgcc_eh -lgcc)"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name: &str| env::var(name).unwrap_or_default();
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
    let arguments = [format!("-L{}", folder.display()), "-static".to_owned(), "-no-pie".to_owned()];
    // Not every machine has the static libraries.
    if builds_a_working_program(&variable("RUSTC"), &folder, &arguments).unwrap_or(false) {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
    Ok(())
}

fn builds_a_working_program(rustc: &str, folder: &Path, arguments: &[String]) -> io::Result<bool> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(
        &source,
        "fn main() { std::thread::spawn(|| std::panic::resume_unwind(Box::new(0))).join().unwrap_err(); }",
    )?;
    let mut compile = Command::new(rustc);
    compile
        .arg(&source)
        .arg("-o")
        .arg(&program)
        .args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(compile.output()?.status.success() && Command::new(program).status()?.success())
}
