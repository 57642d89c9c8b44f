//! The controlling terminal, which only its foreground process group may read.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::{SigSet, Signal};
use nix::unistd::{getpgrp, tcgetpgrp, tcsetpgrp};

use super::process::ProcessGroup;

/// Lets this thread, and what it starts later, write to the terminal and set it up from the background.
pub(crate) fn allow_background_writes() -> io::Result<()> {
    Ok(SigSet::from(Signal::SIGTTOU).thread_block()?)
}

/// In this thread and what it starts later, a read from the background fails and does not stop the process.
pub(crate) fn fail_background_reads() -> io::Result<()> {
    Ok(SigSet::from(Signal::SIGTTIN).thread_block()?)
}

/// The terminal, while another group is in its foreground.
pub(crate) struct Loan(File);

impl Loan {
    /// `None` unless this process is in the foreground of a terminal.
    pub fn to(group: ProcessGroup) -> Option<Self> {
        let terminal = File::open("/dev/tty").ok().filter(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()))?;
        tcsetpgrp(&terminal, group.0).ok()?;
        Some(Self(terminal))
    }

    pub fn take_back(self) {
        // It fails only if the terminal has gone.
        let _ = tcsetpgrp(self.0, getpgrp());
    }
}

/// Standard input. If that is the terminal, a read fails during a [`Loan`], which is not its end.
pub(crate) struct Stdin;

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
