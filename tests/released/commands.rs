//! Subcommands, flags and exit codes.

use crate::{copy, fixture, payload, read, support, with_state};

#[test]
fn each_command_line_gives_its_exit_code() {
    let mut wrong = Vec::new();
    for line in read("commands/lines.txt").lines().filter(|line| !line.starts_with('#')) {
        let sandbox = with_state();
        copy(&fixture("commands/folder"), sandbox.path());
        let (words, input) = line.split_once(" < ").unwrap_or((line, ""));
        let input = match input.strip_suffix(".payload") {
            Some(host) => payload(host, "ls"),
            None if input.is_empty() => String::new(),
            None => read(&format!("commands/folder/{input}")),
        };
        let words: Vec<_> = words.split(' ').collect();
        let mut command = sandbox.command(&words[1..]);
        command.env("PATH", "/usr/bin:/bin");
        let run = support::run(command, input);
        // A hook answers arguments that it cannot read with a denial.
        if run.code.to_string() != words[0] || (words.get(1) == Some(&"hook") && !run.stdout.is_empty()) {
            wrong.push(format!("{line}\n{run:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
