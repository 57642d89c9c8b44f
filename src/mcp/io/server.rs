//! The server's processes, none of which outlives the proxy.
//!
//! The command is often a launcher such as `npx` or `sh -c`, so it gets a process group of its own,
//! and the whole group is ended: when the proxy is done, fails, panics or gets a signal. SIGKILL
//! cannot be caught, so a watchdog process does the same if the proxy vanishes.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::PollTimeout;
use nix::sys::signal::{SigSet, Signal, killpg, raise};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::Event;
use super::pipes::{self, Backlog, Outlet};
use super::terminal::Terminal;

/// How long a server may take to exit once its input is closed.
pub(super) const EXIT_GRACE: Duration = Duration::from_secs(2);
/// From SIGTERM to SIGKILL. Clients give the proxy itself two seconds.
const TERM_GRACE: Duration = Duration::from_secs(1);
/// Its input ends with the proxy. `$0` is the group.
const WATCHDOG: &str = r#"read -r _; kill -s TERM -- "-$0" && sleep 1; kill -s KILL -- "-$0""#;

pub(super) struct Server {
    group: Arc<Group>,
    /// With a second descriptor of the pipe, to tell whether it is read.
    input: Option<(Outlet, OwnedFd)>,
    closed_at: Option<Instant>,
}

struct Group {
    /// Also the id of its first process, the leader.
    id: Pid,
    leaders_status: OnceLock<ExitStatus>,
    terminal: Terminal,
    watchdog: Mutex<Option<Child>>,
    ended: Once,
    /// The signal that ends the proxy.
    signal: OnceLock<Signal>,
}

impl Server {
    /// Call it before any other thread starts, since those must inherit the blocked signals.
    pub fn start(program: &OsStr, args: &[OsString], events: SyncSender<Event>) -> io::Result<(Self, ChildStdout)> {
        let named = |error: io::Error| io::Error::other(format!("cannot start `{}`: {error}", program.display()));
        // The server inherits this too: it lets a group in the background write to the terminal and set it up.
        SigSet::from(Signal::SIGTTOU).thread_block()?;
        let mut command = Command::new(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        let mut child = command.spawn().map_err(named)?;
        let id = Pid::from_raw(child.id().cast_signed());
        let group = Arc::new(Group {
            id,
            leaders_status: OnceLock::new(),
            terminal: Terminal::new(id),
            watchdog: Mutex::new(start_watchdog(id).ok()),
            ended: Once::new(),
            signal: OnceLock::new(),
        });
        let mut server = Self { group: Arc::clone(&group), input: None, closed_at: None };

        let endings = Signal::SIGTERM | Signal::SIGINT | Signal::SIGHUP | Signal::SIGQUIT;
        (endings | Signal::SIGTTIN).thread_block()?;
        let signalled = Arc::clone(&group);
        thread::Builder::new().spawn(move || endings.wait().map(|signal| signalled.end_by(signal)))?;
        thread::Builder::new().spawn(move || {
            group.wait_for_leader();
            drop(events.send(Event::Exited));
        })?;

        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or_else(|| named(io::ErrorKind::NotConnected.into()))?;
        let probe = input.as_fd().try_clone_to_owned()?;
        // A server that has gone shows as the end of its own output.
        server.input = Some((Outlet::new(input, || ()), probe));
        Ok((server, output))
    }

    pub fn send(&self, line: String) {
        if let Some((input, _)) = &self.input {
            input.send(line);
        }
    }

    pub fn backlog(&self) -> Option<Arc<Backlog>> {
        self.input.as_ref().map(|(input, _)| input.backlog.clone())
    }

    pub fn has_input(&self) -> bool {
        self.input.is_some()
    }

    /// A launcher such as `setsid` exits, and leaves its input to the real server.
    pub fn has_no_reader(&self) -> bool {
        self.input.as_ref().is_some_and(|(_, probe)| pipes::loses_its_reader(probe, PollTimeout::ZERO))
    }

    /// A server that speaks the protocol is done with the terminal.
    pub fn has_spoken(&self) {
        self.group.terminal.take_back();
    }

    pub fn close_input(&mut self) {
        self.input = None;
        self.closed_at.get_or_insert_with(Instant::now);
    }

    /// Gives the server time to exit, and ends what is left of it. Returns how it exited, if it did so by itself.
    pub fn stop(&mut self) -> Option<ExitStatus> {
        self.close_input();
        let waited = self.closed_at.map_or(Duration::ZERO, |time| time.elapsed());
        wait_until(EXIT_GRACE.saturating_sub(waited), || self.group.leaders_status.get().is_some());
        let status = self.group.leaders_status.get().copied();
        self.group.end();
        if let Some(&signal) = self.group.signal.get() {
            die_of(signal);
        }
        status
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.group.end();
    }
}

impl Group {
    fn wait_for_leader(&self) {
        let raw = loop {
            match waitpid(self.id, Some(WaitPidFlag::WUNTRACED)) {
                Ok(WaitStatus::Exited(_, code)) => break code << 8,
                Ok(WaitStatus::Signaled(_, signal, _)) => break signal as i32,
                Ok(WaitStatus::Stopped(_, signal)) => self.terminal.server_stopped(signal),
                Ok(_) | Err(Errno::EINTR) => {}
                // A signal that has no name, or a parent that left SIGCHLD ignored.
                Err(_) => break 1 << 8,
            }
        };
        self.leaders_status.get_or_init(|| ExitStatus::from_raw(raw));
        // From now on another group may get this id.
        if self.is_empty() {
            self.end();
        }
    }

    /// A second caller waits for the first.
    fn end(&self) {
        self.ended.call_once(|| {
            self.terminal.take_back();
            // A stopped process acts on SIGTERM only once it runs.
            if killpg(self.id, Signal::SIGTERM).and_then(|()| killpg(self.id, Signal::SIGCONT)).is_ok()
                && !wait_until(TERM_GRACE, || self.is_empty())
                && killpg(self.id, Signal::SIGKILL).is_ok()
            {
                // Orphans that nobody reaps stay in the group, so this wait is short.
                wait_until(TERM_GRACE / 4, || self.is_empty());
            }
            if let Some(mut watchdog) = self.watchdog.lock().unwrap_or_else(PoisonError::into_inner).take() {
                drop(watchdog.kill().and_then(|()| watchdog.wait()));
            }
        });
    }

    /// It does not rely on the main loop, which may be writing to a full pipe.
    fn end_by(&self, signal: Signal) {
        self.signal.get_or_init(|| signal);
        self.end();
        die_of(signal);
    }

    fn is_empty(&self) -> bool {
        killpg(self.id, None).is_err()
    }
}

/// In a group of its own, so that no signal to either of the others reaches it. An image without a shell has none.
fn start_watchdog(group: Pid) -> io::Result<Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", WATCHDOG, &group.to_string()]).env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// Ends the proxy as the signal would have, so that its parent sees the cause.
fn die_of(signal: Signal) -> ! {
    let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
    std::process::exit(128 + signal as i32)
}

fn wait_until(time: Duration, is_done: impl Fn() -> bool) -> bool {
    let limit = Instant::now() + time;
    while !is_done() {
        if Instant::now() >= limit {
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}
