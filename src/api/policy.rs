//! The engine as a Rust program sees it.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crate::cli::STDERR;
use crate::compiler::Origin;
use crate::compiler::diag::Diagnostics;
use crate::eval::Decision;
use crate::model::Call;
use crate::runtime::engine::{ApprovalChannel, Engine, Options, OsEnvironment};
use crate::runtime::layers::{LayerKind, Layers, Loaded, Request};

/// A compiled policy, with the history of the calls that it has decided.
///
/// It can be shared between threads, which then take turns. Unless it comes from [`Policy::open`],
/// history is kept in memory, the policy's files are read once, and no layers are added to it.
pub struct Policy {
    engine: Mutex<Engine>,
}

impl Policy {
    /// Compiles a policy file and all that it uses.
    ///
    /// # Errors
    /// If a file cannot be read or has errors, or this one is blank.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        Self::compile(&Origin::File(path.as_ref().to_owned()))
    }

    /// Compiles policy text. `name` stands for its file in messages, rule names and `use`.
    ///
    /// # Errors
    /// If the text, or a file that it uses, has errors.
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostics> {
        Self::compile(&Origin::Text { name: name.to_owned(), text: text.to_owned() })
    }

    /// Compiles a built-in pack, such as `std.default`.
    ///
    /// # Errors
    /// If there is no such pack.
    pub fn pack(name: &str) -> Result<Self, Diagnostics> {
        Self::compile(&Origin::Pack(name.to_owned()))
    }

    fn compile(origin: &Origin) -> Result<Self, Diagnostics> {
        let (policy, sources) = Request::whole(origin).compile().into_result()?;
        let layers = Layers::fixed([(LayerKind::Chosen, Loaded::new(&policy, &sources).map(Arc::new))]);
        let options = Options { sink: STDERR, ..Options::default() };
        Ok(Self { engine: Mutex::new(Engine::with(layers, Box::new(OsEnvironment::default()), options)) })
    }

    /// Decides as `policyc eval` does with these options. An edit to a policy holds from the next
    /// call, and while one does not load, calls are blocked with the [cause](Decision::error).
    /// A failure that changes no verdict, such as an audit log that cannot be written, goes to stderr.
    pub fn open(options: crate::Options) -> Self {
        Self { engine: Mutex::new(Engine::new(Options { sink: STDERR, ..options.0 })) }
    }

    /// Decides a call or, if the call has a result, what the agent may see of it. This cannot
    /// fail: a call that cannot be decided is blocked, and the decision's message says why.
    pub fn decide(&self, call: &Call) -> Decision {
        let finished = call.finished();
        let mut engine = self.engine.lock().unwrap_or_else(PoisonError::into_inner);
        match finished {
            Ok(call) => engine.decide(&call, ApprovalChannel::Host),
            Err(error) => Decision { id: call.id.clone(), ..engine.refuse(call.host.as_deref(), error) },
        }
    }
}

impl std::fmt::Debug for Policy {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Policy").finish_non_exhaustive()
    }
}
