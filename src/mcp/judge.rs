//! All that the proxy asks of the policy. Any of it may stall, so each is a job that can be left behind.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::HOST;
use crate::actions::extract;
use crate::compiler::Origin;
use crate::compiler::ir::{Query, Rule};
use crate::compiler::tree::Compiled;
use crate::eval::history::Total;
use crate::eval::{self, Candidates, Decision, Evaluator, History, Returned};
use crate::model::{Call, CallContext, Environment, Outcome};
use crate::runtime::engine::{ApprovalChannel, Engine, Options, OsEnvironment};
use crate::runtime::layers::LayerKind;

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
    environment: Box<dyn Environment>,
    options: Options,
}

impl Judge {
    pub fn new(options: Options) -> Self {
        let file = if let Some(Origin::File(file)) = &options.policy { Some(file.as_path()) } else { None };
        let environment = Box::new(OsEnvironment::guarding(options.state.as_deref(), file));
        Self { engine: Engine::new(options.clone()), environment, options }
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
            Task::Redact { calls, text } => match catch_unwind(AssertUnwindSafe(|| self.redact(&calls, &text))) {
                Ok(Ok(masked)) => Decision { result: masked.map(Returned::Rewritten), ..Decision::default() },
                Ok(Err(cause)) => Decision::failure(cause),
                Err(_) => Decision::failure("internal error, please report it: a panic in a redaction"),
            },
        }
    }

    /// No call is made, so no other effect applies, and nothing is counted, locked or logged.
    fn redact(&mut self, calls: &[Arc<Call>], text: &Outcome) -> Result<Option<Value>, String> {
        let seed = self.options.seed;
        let layers = self.engine.layers(&CallContext::new(&Call::default(), &*self.environment, seed)?.project().name);
        let mut policies = Vec::new();
        for layer in layers.iter().filter(|layer| !self.options.shadow || layer.kind == LayerKind::Machine) {
            policies.extend(Some(&layer.loaded.as_ref()?.policy).filter(|it| !it.summary.redactions.is_empty()));
        }
        let mut rules: Vec<&Rule> = Vec::new();
        for policy in policies {
            for call in calls {
                let call = Call { outcome: Some(text.clone()), ..Call::clone(call) };
                let context = CallContext::new(&call, &*self.environment, seed)?;
                let actions = extract(&context, &policy.summary.tools)?;
                let judged =
                    Evaluator::new(policy, &context, &actions, &Unread).map(|mut it| it.judge(Candidates::FromTree));
                let edits = judged.filter(|_| !policy.is_damaged()).ok_or("the compiled policy is damaged")?.edits;
                // The rules as the policy holds them, which outlive this call.
                let all = policy.summary.redactions.iter().filter_map(|&id| policy.rule(id));
                for rule in all.filter(|&rule| edits.iter().any(|&edit| std::ptr::eq(edit, rule))) {
                    if !rules.iter().any(|&it| std::ptr::eq(it, rule)) {
                        rules.push(rule);
                    }
                }
            }
        }
        if rules.is_empty() {
            return Ok(None);
        }
        eval::rewrite(&text.result, &rules)
            .map_err(|(rule, cause)| format!("rule {} cannot be applied: {cause}", rule.name))
    }
}

/// A total is unknown, so a `redact` that depends on one applies.
struct Unread;

impl History for Unread {
    fn earlier(&self, _: &Compiled, _: &Query) -> Result<Total, String> {
        Err("history is read only for calls".into())
    }

    fn call_number(&self) -> u64 {
        0
    }
}

#[cfg(any(test, feature = "fuzzing"))]
impl Judge {
    /// For an engine on the sealed machine.
    pub fn for_tests(engine: Engine) -> Self {
        Self { engine, environment: Box::new(crate::runtime::engine::TestEnvironment), options: Options::default() }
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
