//! Lends the terminal to a server that asks for a password, as `ssh` and `sudo` do.
//!
//! Only the foreground process group may read the terminal, and the server has a group of its own.
//! It is put in the foreground when the kernel has stopped it for trying, and not before: the proxy's
//! group is usually the client's too, and the client has its own use for the terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpgrp, tcgetpgrp, tcsetpgrp};

pub(super) struct Terminal {
    server: Pid,
    /// The terminal, while the server has it.
    lent: Mutex<Option<File>>,
}

impl Terminal {
    pub fn new(server: Pid) -> Self {
        Self { server, lent: Mutex::new(None) }
    }

    pub fn server_stopped(&self, signal: Signal) {
        let mut lent = self.lent();
        if matches!(signal, Signal::SIGTTIN | Signal::SIGTTOU) && lent.is_none() {
            let ours = File::open("/dev/tty").ok().filter(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
            *lent = ours.filter(|terminal| tcsetpgrp(terminal, self.server).is_ok());
            if lent.is_none() {
                super::note("the server waits for the terminal, but the proxy does not run in its foreground");
            }
        }
        // Also after Ctrl-Z at its prompt, since no shell knows this group and would ever wake it.
        if lent.is_some() && signal != Signal::SIGSTOP {
            let _ = killpg(self.server, Signal::SIGCONT);
        }
    }

    pub fn take_back(&self) {
        if let Some(terminal) = self.lent().take() {
            // It fails only if the terminal has gone.
            let _ = tcsetpgrp(terminal, getpgrp());
        }
    }

    fn lent(&self) -> MutexGuard<'_, Option<File>> {
        self.lent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Standard input. If that is the terminal, a read fails while the server has it, which is not its end.
pub(super) struct Stdin;

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match io::stdin().read(buffer) {
                Err(error) if error.raw_os_error() == Some(Errno::EIO as i32) && io::stdin().is_terminal() => {
                    thread::sleep(Duration::from_millis(50));
                }
                read => return read,
            }
        }
    }
}
