//! A thread that does one job after another.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread;

use lsp_server::ErrorCode;

use super::protocol::Refusal;
use crate::authoring::analysis::Cancel;

/// As much as the main thread has, for which the compiler's limits are set.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct Worker(Sender<Box<dyn FnOnce() + Send>>);

impl Worker {
    pub fn start(name: &str) -> io::Result<Self> {
        let (jobs, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        let thread = thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES);
        thread.spawn(move || queue.into_iter().for_each(|job| job()))?;
        Ok(Self(jobs))
    }

    /// Nothing is delivered once the job has been called off.
    pub fn run<T>(
        &self,
        job: impl FnOnce(&Cancel) -> Result<T, Refusal> + Send + 'static,
        deliver: impl FnOnce(Result<T, Refusal>) + Send + 'static,
    ) -> Job {
        let cancel = Cancel::default();
        let handle = Job(cancel.clone());
        // The thread outlives every sender.
        let _ = self.0.send(Box::new(move || {
            let outcome = (!cancel.is_set()).then(|| guarded(|| job(&cancel)));
            if let Some(outcome) = outcome.filter(|_| !cancel.is_set()) {
                deliver(outcome);
            }
        }));
        handle
    }
}

/// A panic costs one answer, and neither ends the server nor leaves the client waiting.
pub(super) fn guarded<T>(job: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    let fault = |_| Err(Refusal::new(ErrorCode::InternalError, "policyc has a fault"));
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(fault)
}

/// Dropping it calls the job off.
pub(super) struct Job(Cancel);

impl Drop for Job {
    fn drop(&mut self) {
        self.0.set();
    }
}
