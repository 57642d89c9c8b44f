//! Lends the terminal to a server that asks for a password, as `ssh` and `sudo` do.
//!
//! Only the foreground process group may read the terminal, and the server has a group of its own.
//! It is put in the foreground when the kernel has stopped it for trying, and not before: the proxy's
//! group is usually the client's too, and the client has its own use for the terminal.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Notes;
use crate::sys::process::{ProcessGroup, Stop};
use crate::sys::terminal::Loan;

pub(super) struct Terminal {
    server: ProcessGroup,
    loan: Mutex<Option<Loan>>,
    note: Notes,
}

impl Terminal {
    pub fn new(server: ProcessGroup, note: Notes) -> Self {
        Self { server, loan: Mutex::new(None), note }
    }

    pub fn server_stopped(&self, stop: Stop) {
        let mut loan = self.loan();
        if stop == Stop::NeedsTerminal && loan.is_none() {
            *loan = Loan::to(self.server);
            if loan.is_none() {
                (self.note)("the server waits for the terminal, but the proxy does not run in its foreground");
            }
        }
        // Also after Ctrl-Z at its prompt, since no shell knows this group and would ever wake it.
        if loan.is_some() && stop != Stop::Forced {
            drop(self.server.resume());
        }
    }

    pub fn take_back(&self) {
        if let Some(loan) = self.loan().take() {
            loan.take_back();
        }
    }

    fn loan(&self) -> MutexGuard<'_, Option<Loan>> {
        self.loan.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
