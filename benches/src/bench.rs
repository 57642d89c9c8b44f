//! A scratch home, and ways to time things in it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

pub struct Bench {
    pub root: PathBuf,
    /// A file of `{"cmd": …}` lines.
    pub traffic: Option<PathBuf>,
    home: tempfile::TempDir,
}

impl Bench {
    pub fn new(root: PathBuf, traffic: Option<PathBuf>) -> Result<Self> {
        let home = tempfile::tempdir()?;
        fs::create_dir_all(home.path().join("project/.git"))?;
        Ok(Self { root, traffic, home })
    }

    pub fn project(&self) -> PathBuf {
        self.home.path().join("project")
    }

    pub fn program(&self) -> PathBuf {
        self.root.join("target/release/policyc")
    }

    pub fn peer(&self, path: &str) -> PathBuf {
        self.root.join("benches/target/peers").join(path)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.project().join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(&path, content)?;
        Ok(path)
    }

    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.project()).env_clear().env("HOME", self.home.path());
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    pub fn policyc(&self, args: &[&str]) -> Command {
        self.command(self.program(), args)
    }

    /// A file with what Claude Code sends before it runs a shell command.
    pub fn payload(&self, session: &str, id: usize, command: &str) -> Result<PathBuf> {
        let payload = json!({
            "session_id": session, "transcript_path": "/nonexistent", "cwd": self.project(),
            "permission_mode": "default", "hook_event_name": "PreToolUse", "tool_name": "Bash",
            "tool_input": {"command": command}, "tool_use_id": format!("toolu_{id}"),
        });
        self.write("payload.json", payload.to_string())
    }
}

/// Runs a process to its end with a file as its input, and returns the seconds that it took.
pub fn timed(command: &mut Command, input: &Path) -> Result<(f64, Output)> {
    command.stdin(File::open(input)?);
    let start = Instant::now();
    let output = command.output()?;
    Ok((start.elapsed().as_secs_f64(), output))
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn median_of(runs: usize, measure: impl FnMut(usize) -> Result<f64>) -> Result<f64> {
    Ok(median((0..runs).map(measure).collect::<Result<_>>()?))
}

/// The most memory that a run of policyc holds, in MB.
pub fn resident_mb(bench: &Bench, args: &[&str], input: &Path) -> Result<f64> {
    let mut command = bench.command("/usr/bin/time", &["-f", "%M"]);
    let (_, output) = timed(command.arg(bench.program()).args(args), input)?;
    let kib: f64 = String::from_utf8(output.stderr)?.lines().last().unwrap_or_default().parse()?;
    Ok(kib * 1024.0 / 1e6)
}
