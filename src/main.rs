//! The `policyc` program.

fn main() -> std::process::ExitCode {
    policyc::run_command_line()
}
