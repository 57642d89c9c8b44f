//! The probe that `status` sends through an installed command line, and the hook's side of it.
//!
//! The hook loads its policies and then denies the probe, whatever they say. So a probe works
//! under any policy, leaves nothing in history or the log, and can never let a call through.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{HookCommand, Scope, SettingsError, TIMEOUT_SECONDS, is_same_file, locate};
use crate::eval::Decision;
use crate::hosts::hook::{PROBE_KEY, Protocol};
use crate::model::{Call, json};
use crate::runtime::engine::Engine;
use crate::runtime::layers::LoadError;

const ALL_IS_WELL: &str = "it is a probe, and every policy loads";

/// Why an installed hook or plugin is not shown to be in force.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ProbeError {
    /// In the words of the host's spec.
    #[error("{0}")]
    Obstacle(String),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error("it cannot be read: {0}")]
    Unreadable(std::io::Error),
    #[error("it has been edited, so nothing says that it still blocks; install again")]
    Edited,
    #[error("{} lacks the entries that load it; install again", .settings.display())]
    NotListed { settings: PathBuf },
    #[error("not probed, since it is more than a plain command: {line}")]
    NotPlain { line: String },
    #[error("{program} is missing or not executable; install again")]
    NoProgram { program: String },
    #[error("not probed, since {} is not this policyc and may be the project's own", .program.display())]
    ForeignProgram { program: PathBuf },
    #[error("the plugin is enabled, but `{program}` is not on PATH, so it was not probed")]
    NoHost { program: &'static str },
    #[error("the plugin is enabled, but {} cannot load it; install policyc there", .python.display())]
    NotLoaded { python: PathBuf },
    #[error("the plugin blocks every call: {0}")]
    BrokenPolicy(LoadError),
    #[error("the probe failed to run {program}: {error}")]
    NotRun { program: String, error: std::io::Error },
    #[error("it blocks every call: {0}")]
    BlocksAll(String),
    #[error("its command gave no denial for the probe")]
    NoDenial,
}

/// The hook's answer to a probe.
pub(crate) fn decide(engine: &mut Engine, call: &Call) -> Decision {
    let layers = engine.layers(call.cwd.as_deref().unwrap_or("."));
    if let Some(error) = layers.iter().find_map(|layer| layer.loaded.as_ref().err()) {
        return Decision::failure(error);
    }
    engine.history_obstacle(&layers).map_or_else(|| Decision::failure(ALL_IS_WELL), Decision::failure)
}

/// The command's program, if it is safe to run.
pub(crate) fn program(command: &HookCommand, scope: Scope) -> Result<PathBuf, ProbeError> {
    let program = locate(&command.program).ok_or_else(|| ProbeError::NoProgram { program: command.program.clone() })?;
    // A project's settings and files come with a cloned repository.
    let is_this_program = std::env::current_exe().is_ok_and(|this| is_same_file(&this, &program));
    if !program.is_absolute() || (scope == Scope::Project && !is_this_program) {
        return Err(ProbeError::ForeignProgram { program });
    }
    Ok(program)
}

/// Runs an installed hook whose [`program`] is safe, and checks its denial.
pub(crate) fn send(host: &Protocol, hook: &mut Command, project: &Path) -> Result<(), ProbeError> {
    let mut payload = host.sample(PROBE_KEY, &project.to_string_lossy());
    payload.as_object_mut().map(|fields| fields.insert(PROBE_KEY.into(), 1.into()));
    let stdout = output_of(hook.current_dir(project), &payload.to_string())?;
    let reply = json::parse(&stdout).unwrap_or_default();
    // The second is where a policyc that does not know this host puts it.
    let reasons = [host.denial_reason, "/reason"];
    let reason = reasons.iter().find_map(|pointer| reply.pointer(pointer).and_then(Value::as_str));
    match reason.map(|reason| reason.split_once(": ").map_or(reason, |(_, cause)| cause)) {
        Some(ALL_IS_WELL) => Ok(()),
        Some(cause) => Err(ProbeError::BlocksAll(cause.to_owned())),
        None => Err(ProbeError::NoDenial),
    }
}

/// Files stand in for pipes, so that waiting is all that needs a limit.
pub(crate) fn output_of(command: &mut Command, input: &str) -> Result<String, ProbeError> {
    let program = command.get_program().display().to_string();
    let mut attempt = || {
        let (mut stdin, mut stdout) = (tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(Stdio::null()).spawn()?;
        let deadline = Instant::now() + Duration::from_secs(TIMEOUT_SECONDS.into());
        while child.try_wait()?.is_none() {
            if Instant::now() > deadline {
                child.kill()?;
                child.wait()?;
                return Err(std::io::ErrorKind::TimedOut.into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let mut output = String::new();
        stdout.rewind()?;
        stdout.take(1 << 20).read_to_string(&mut output)?;
        Ok(output)
    };
    attempt().map_err(|error| ProbeError::NotRun { program, error })
}
