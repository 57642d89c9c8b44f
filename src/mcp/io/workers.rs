//! Runs jobs on threads of their own, under the deadline.
//!
//! The loop waits a moment for each job, so messages keep their order and calls are decided one after
//! another. A job that takes longer goes on in the background, and later ones get another thread. A
//! thread that is stuck cannot be stopped: at the deadline its job is given up, and it is used again
//! if it ever returns.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::mpsc::{self, SendError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::Event;
use crate::eval::Decision;
use crate::mcp::judge::{Job, Judge, Task};
use crate::runtime::engine::Options;

const WAIT: Duration = Duration::from_millis(250);
/// While one job is slow the next may well be, and their waits would add up.
const WAIT_BESIDE_SLOW_JOB: Duration = Duration::from_millis(20);
/// In each pool.
const MAX_THREADS: usize = 64;
/// As much as a program's main thread has, which the limits on nesting are set for.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct Workers {
    setup: Setup,
    deadline: Duration,
    /// They stall for different causes, and one kind must not use up the threads of another.
    decisions: Pool,
    redactions: Pool,
    logs: Pool,
}

struct Setup {
    options: Options,
    events: SyncSender<Event>,
}

#[derive(Default)]
struct Pool {
    idle: Option<Worker>,
    /// By their jobs, also those that have been given up.
    busy: BTreeMap<u64, Worker>,
    queue: VecDeque<(Job, Instant)>,
    /// The jobs in the background or in the queue, with their deadlines.
    slow: BTreeMap<u64, Instant>,
}

/// A thread with an engine. It ends when this is dropped.
struct Worker(Sender<(Job, Instant, SyncSender<Decision>)>);

impl Workers {
    pub fn new(options: Options, deadline: u32, events: SyncSender<Event>) -> Self {
        let [decisions, redactions, logs] = Default::default();
        Self {
            setup: Setup { options, events },
            deadline: Duration::from_secs(deadline.into()),
            decisions,
            redactions,
            logs,
        }
    }

    /// The decision, if it comes soon. Otherwise it comes as an event, or the job expires.
    pub fn run(&mut self, job: Job) -> Option<Decision> {
        let pool = match job.task {
            Task::Decide(..) => &mut self.decisions,
            Task::Redact { .. } => &mut self.redactions,
            Task::Log(_) => &mut self.logs,
        };
        pool.run(job, Instant::now() + self.deadline, &self.setup)
    }

    /// Frees the thread of a job that was done in the background.
    pub fn finished(&mut self, job: u64) {
        for pool in self.pools() {
            pool.finished(job);
        }
    }

    pub fn next_deadline(&mut self) -> Option<Instant> {
        self.pools().into_iter().flat_map(|pool| pool.slow.values().copied()).min()
    }

    /// Gives up the jobs whose time is over. One that has not started never will.
    pub fn take_expired(&mut self) -> Vec<u64> {
        let (now, mut expired) = (Instant::now(), Vec::new());
        for Pool { slow, queue, .. } in self.pools() {
            expired.extend(slow.extract_if(.., |_, deadline| *deadline <= now).map(|(job, _)| job));
            queue.retain(|(job, _)| slow.contains_key(&job.number));
        }
        expired
    }

    pub fn cause_of_expiry(&self) -> String {
        format!("no decision was reached within the proxy's deadline of {} s", self.deadline.as_secs())
    }

    fn pools(&mut self) -> [&mut Pool; 3] {
        [&mut self.decisions, &mut self.redactions, &mut self.logs]
    }
}

impl Pool {
    fn run(&mut self, job: Job, deadline: Instant, setup: &Setup) -> Option<Decision> {
        let number = job.number;
        if self.busy.len() >= MAX_THREADS {
            self.queue.push_back((job, deadline));
        } else {
            let worker = match self.idle.take().map_or_else(|| Worker::start(setup), Ok) {
                Ok(worker) => worker,
                Err(error) => return Some(Decision::failure(format!("the proxy cannot keep its deadline: {error}"))),
            };
            let wait = if self.slow.is_empty() { WAIT } else { WAIT_BESIDE_SLOW_JOB };
            if let Ok(decision) = worker.give(job, deadline).recv_timeout(wait) {
                self.idle = Some(worker);
                return Some(decision);
            }
            self.busy.insert(number, worker);
        }
        self.slow.insert(number, deadline);
        None
    }

    fn finished(&mut self, job: u64) {
        let Some(worker) = self.busy.remove(&job) else { return };
        self.slow.remove(&job);
        match self.queue.pop_front() {
            Some((next, deadline)) => {
                let number = next.number;
                drop(worker.give(next, deadline));
                self.busy.insert(number, worker);
            }
            None => self.idle = Some(worker),
        }
    }
}

impl Worker {
    fn start(setup: &Setup) -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel::<(Job, Instant, SyncSender<Decision>)>();
        let (options, events) = (setup.options.clone(), setup.events.clone());
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let mut judge = Judge::new(options);
            for (job, deadline, waiting) in jobs {
                judge.set_deadline(deadline);
                if let Err(SendError(decision)) = waiting.send(judge.run(job.task)) {
                    drop(events.send(Event::Done(job.number, Box::new(decision))));
                }
            }
        })?;
        Ok(Self(sender))
    }

    /// The channel has no buffer, so once its receiver is dropped, the decision comes as an event.
    fn give(&self, job: Job, deadline: Instant) -> mpsc::Receiver<Decision> {
        let (waiting, decision) = mpsc::sync_channel(0);
        // A job that no thread takes expires.
        drop(self.0.send((job, deadline, waiting)));
        decision
    }
}
