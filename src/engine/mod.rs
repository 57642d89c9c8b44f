//! The one entry point: split a call, decide each layer, record, fail closed.

mod combine;
mod machine;
mod split;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use machine::{Live, SEALED_TIME, Sealed};
pub(crate) use split::split;

use crate::call::Call;
use crate::eval::history::NoHistory;
use crate::eval::why::ActionTrace;
use crate::eval::{Approval, Decision, Evaluator, Machine, Scene};
use crate::ir::{self, Verdict};
use crate::load::{Layer, LayerKind, Layers, Loaded, Origin};
use crate::store::{StateFolder, grants};

/// How an engine is set up.
#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    /// In place of the layers.
    pub policy: Option<Origin>,
    /// As in a hook: the machine's layer always holds, history is on disk and decisions are logged.
    pub enforce: bool,
    pub approvals_off: bool,
    /// Only the machine's layer is enforced; the others are reported.
    pub shadow: bool,
    pub seed: u64,
    pub state: Option<PathBuf>,
}

/// Who answers an `approve`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Asker {
    /// The caller gets `approve` and asks a person.
    Host,
    /// Nobody can be asked: the call is blocked with a code for `policyc grant`.
    Grant,
}

/// How a call fared in one layer.
#[derive(Debug)]
pub(crate) struct LayerTrace {
    pub layer: Arc<Layer>,
    pub actions: Vec<ActionTrace>,
}

pub(crate) struct Engine {
    options: Options,
    layers: Layers,
    machine: Box<dyn Machine + Send>,
}

impl Engine {
    pub fn new(options: Options) -> Self {
        Self::with(Layers::new(options.policy.clone(), options.enforce), Box::new(Live::default()), options)
    }

    /// An engine for `test` blocks: on the [`Sealed`] machine, with history in memory.
    pub fn sealed(policy: &ir::Policy) -> Self {
        let layers = Layers::fixed([(LayerKind::Chosen, Loaded::new(policy, &[]).map(Arc::new))]);
        Self::with(layers, Box::new(Sealed), Options::default())
    }

    pub fn with(layers: Layers, machine: Box<dyn Machine + Send>, options: Options) -> Self {
        Self { options, layers, machine }
    }

    /// Decides a call, or a result if the call has one. Every failure, a panic too, is a block.
    pub fn decide(&mut self, call: &Call, asker: Asker) -> Decision {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.try_decide(call, asker)));
        let decision = outcome.unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
            Err(format!("internal error, please report it: {}", cause.unwrap_or("a panic")))
        });
        Decision { id: call.id.clone(), ..decision.unwrap_or_else(Decision::failure) }
    }

    fn try_decide(&mut self, call: &Call, asker: Asker) -> Result<Decision, String> {
        let scene = Scene::new(call, &*self.machine, self.options.seed)?;
        let layers = self.layers.in_force(&scene.project.name);
        let mut decision = combine::decide(&layers, &scene, &NoHistory, self.options.shadow);
        if decision.verdict == Verdict::Approve && self.options.approvals_off {
            decision.verdict = Verdict::Allow;
            decision.approval = Some(Approval::Off);
        } else if decision.verdict == Verdict::Approve && asker == Asker::Grant {
            grants::settle(&StateFolder::new(self.options.state.as_deref()), call, scene.now, &mut decision);
        }
        Ok(decision)
    }

    /// How each action of a call meets each rule. Records nothing, so call it before `decide`.
    pub fn trace(&mut self, call: &Call) -> Result<Vec<LayerTrace>, String> {
        let scene = Scene::new(call, &*self.machine, self.options.seed)?;
        let trace = |layer: Arc<Layer>| {
            let policy = &layer.loaded.as_ref()?.policy;
            let split = split(&scene, &policy.summary.tools)?;
            let actions = Evaluator::new(policy, &scene, &split, &NoHistory).map(|mut it| it.trace());
            Ok(LayerTrace { actions: actions.unwrap_or_default(), layer })
        };
        self.layers.in_force(&scene.project.name).into_iter().map(trace).collect()
    }

    /// The layers in force for calls in a folder. Each has its hash and its waivers' ends
    /// (`policy.summary.expiries`), or the reason why it does not load.
    pub fn layers(&mut self, cwd: &str) -> Vec<Arc<Layer>> {
        self.layers.in_force(&self.machine.git_root(cwd).unwrap_or_else(|| cwd.to_owned()))
    }
}
