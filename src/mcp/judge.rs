//! All that the proxy asks of the policy. Any of it may stall, so each is a job that can be left behind.

use std::sync::Arc;
use std::time::Instant;

use super::HOST;
use crate::eval::Decision;
use crate::model::{Call, Outcome};
use crate::runtime::engine::{ApprovalChannel, Engine, Options};

#[derive(Debug)]
pub(crate) struct Job {
    pub(super) number: u64,
    pub(super) task: Task,
}

#[derive(Debug)]
pub(super) enum Task {
    Decide(Arc<Call>, ApprovalChannel),
    /// Masks text with each `redact` rule that would hold if it were the result of one of these calls.
    Redact {
        calls: Vec<Arc<Call>>,
        text: Outcome,
    },
    /// Logs a refusal that no rule made.
    Log(String),
}

pub(crate) struct Judge {
    engine: Engine,
}

impl Judge {
    pub fn new(options: Options) -> Self {
        Self { engine: Engine::new(options) }
    }

    /// When the next job will be given up.
    pub(super) fn set_deadline(&mut self, deadline: Instant) {
        self.engine.set_deadline(deadline);
    }

    /// Every failure, a panic too, is a block.
    pub(super) fn run(&mut self, task: Task) -> Decision {
        match task {
            Task::Decide(call, channel) => self.engine.decide(&call, channel),
            Task::Log(cause) => self.engine.refuse(Some(HOST), cause),
            Task::Redact { calls, text } => self.engine.redact(&calls, &text),
        }
    }
}

#[cfg(any(test, feature = "fuzzing"))]
impl Judge {
    pub fn for_tests(engine: Engine) -> Self {
        Self { engine }
    }

    /// Runs each job at once, and puts what follows from it in its place.
    pub fn settle(&mut self, proxy: &mut super::Proxy, outputs: Vec<super::Output>) -> Vec<super::Output> {
        let (mut settled, mut rest) = (Vec::new(), outputs);
        rest.reverse();
        while let Some(output) = rest.pop() {
            match output {
                super::Output::Job(job) => rest.extend(proxy.decided(job.number, self.run(job.task)).into_iter().rev()),
                other => settled.push(other),
            }
        }
        settled
    }
}
