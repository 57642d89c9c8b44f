//! A child process together with all that it starts.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

/// Its input ends with this process. `$0` is the group.
const WATCHDOG: &str = r#"read -r _; kill -s TERM -- "-$0" && sleep 1; kill -s KILL -- "-$0""#;

/// Its id is that of its first process, the leader.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ProcessGroup(pub(super) Pid);

/// Why a process has been stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// It used the terminal from the background.
    NeedsTerminal,
    /// By Ctrl-Z.
    Suspended,
    /// By SIGSTOP.
    Forced,
}

impl ProcessGroup {
    /// Starts the leader of a new group.
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let leader = command.process_group(0).spawn()?;
        Ok((Self(Pid::from_raw(leader.id().cast_signed())), leader))
    }

    pub fn wait_for_leader(self, on_stop: impl Fn(Stop)) -> ExitStatus {
        ExitStatus::from_raw(loop {
            match waitpid(self.0, Some(WaitPidFlag::WUNTRACED)) {
                Ok(WaitStatus::Exited(_, code)) => break code << 8,
                Ok(WaitStatus::Signaled(_, signal, _)) => break signal as i32,
                Ok(WaitStatus::Stopped(_, Signal::SIGTTIN | Signal::SIGTTOU)) => on_stop(Stop::NeedsTerminal),
                Ok(WaitStatus::Stopped(_, Signal::SIGSTOP)) => on_stop(Stop::Forced),
                Ok(WaitStatus::Stopped(..)) => on_stop(Stop::Suspended),
                Ok(_) | Err(Errno::EINTR) => {}
                // A signal that has no name, or a parent that left SIGCHLD ignored.
                Err(_) => break 1 << 8,
            }
        })
    }

    /// Asks its processes to end. Fails if it has none.
    pub fn terminate(self) -> io::Result<()> {
        killpg(self.0, Signal::SIGTERM)?;
        // A stopped process acts on SIGTERM only once it runs.
        self.resume()
    }

    pub fn resume(self) -> io::Result<()> {
        Ok(killpg(self.0, Signal::SIGCONT)?)
    }

    pub fn kill(self) -> io::Result<()> {
        Ok(killpg(self.0, Signal::SIGKILL)?)
    }

    pub fn is_empty(self) -> bool {
        killpg(self.0, None).is_err()
    }

    /// Starts a process that ends the group if this one vanishes. It has a group of its own, so that no
    /// signal to either of the others reaches it. Fails in an image without a shell.
    pub fn start_watchdog(self) -> io::Result<Child> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WATCHDOG, &self.0.to_string()]).env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    }
}

/// What a shell's `$?` would be.
pub(crate) fn exit_code(status: ExitStatus) -> Option<u8> {
    status.code().or_else(|| status.signal().map(|signal| 128 + signal))?.try_into().ok()
}
