//! The server's processes, none of which outlives the proxy.
//!
//! The command is often a launcher such as `npx` or `sh -c`, so it gets a process group of its own,
//! and the whole group is ended: when the proxy is done, fails, panics or gets a signal. SIGKILL
//! cannot be caught, so a watchdog process does the same if the proxy vanishes.

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::pipes::{Backlog, Outlet};
use super::terminal::Terminal;
use super::{Event, Notes};
use crate::sys::pipe::Probe;
use crate::sys::process::ProcessGroup;
use crate::sys::signal::{Termination, Terminations};
use crate::sys::terminal;

/// How long a server may take to exit once its input is closed.
pub(super) const EXIT_GRACE: Duration = Duration::from_secs(2);
/// From SIGTERM to SIGKILL. Clients give the proxy itself two seconds.
const TERM_GRACE: Duration = Duration::from_secs(1);

pub(super) struct Server {
    group: Arc<Group>,
    input: Option<(Outlet, Probe)>,
    closed_at: Option<Instant>,
}

struct Group {
    processes: ProcessGroup,
    leaders_status: OnceLock<ExitStatus>,
    terminal: Terminal,
    watchdog: Mutex<Option<Child>>,
    ended: Once,
    /// The signal that ends the proxy.
    signal: OnceLock<Termination>,
}

impl Server {
    /// Call it before any other thread starts, since those must inherit the blocked signals.
    pub fn start(
        program: &OsStr,
        args: &[OsString],
        events: SyncSender<Event>,
        note: Notes,
    ) -> io::Result<(Self, ChildStdout)> {
        let named = |error: io::Error| io::Error::other(format!("cannot start `{}`: {error}", program.display()));
        // The server inherits this too, and its group is in the background.
        terminal::allow_background_writes()?;
        let mut command = Command::new(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (processes, mut child) = ProcessGroup::spawn(&mut command).map_err(named)?;
        let group = Arc::new(Group {
            processes,
            leaders_status: OnceLock::new(),
            terminal: Terminal::new(processes, note),
            watchdog: Mutex::new(processes.start_watchdog().ok()),
            ended: Once::new(),
            signal: OnceLock::new(),
        });
        let mut server = Self { group: Arc::clone(&group), input: None, closed_at: None };

        let terminations = Terminations::block()?;
        terminal::fail_background_reads()?;
        let signalled = Arc::clone(&group);
        thread::Builder::new().spawn(move || terminations.wait().map(|signal| signalled.end_by(signal)))?;
        thread::Builder::new().spawn(move || {
            group.wait_for_leader();
            drop(events.send(Event::Exited));
        })?;

        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or_else(|| named(io::ErrorKind::NotConnected.into()))?;
        let probe = Probe::new(&input)?;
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
        self.input.as_ref().is_some_and(|(_, probe)| probe.has_no_reader())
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
            signal.die();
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
        let status = self.processes.wait_for_leader(|stop| self.terminal.server_stopped(stop));
        self.leaders_status.get_or_init(|| status);
        // From now on another group may get this id.
        if self.processes.is_empty() {
            self.end();
        }
    }

    /// A second caller waits for the first.
    fn end(&self) {
        self.ended.call_once(|| {
            self.terminal.take_back();
            if self.processes.terminate().is_ok()
                && !wait_until(TERM_GRACE, || self.processes.is_empty())
                && self.processes.kill().is_ok()
            {
                // Orphans that nobody reaps stay in the group, so this wait is short.
                wait_until(TERM_GRACE / 4, || self.processes.is_empty());
            }
            if let Some(mut watchdog) = self.watchdog.lock().unwrap_or_else(PoisonError::into_inner).take() {
                drop(watchdog.kill().and_then(|()| watchdog.wait()));
            }
        });
    }

    /// It does not rely on the main loop, which may be writing to a full pipe.
    fn end_by(&self, signal: Termination) {
        self.signal.get_or_init(|| signal);
        self.end();
        signal.die();
    }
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
