//! The flags of `policyc eval`, for a Rust program.

use std::path::{Path, PathBuf};

use crate::compiler::Origin;
use crate::runtime::engine;

/// How [`Policy::open`](crate::Policy::open) decides. The default is that of `policyc eval`: by the
/// layers, with approvals, and with history in memory.
///
/// ```no_run
/// use policyc::{Call, Options, Policy, Verdict};
///
/// let policy = Policy::open(Options::default().policy("std.git").shadow(true));
/// let decision = policy.decide(&Call::terminal("git reset --hard"));
/// assert_eq!(decision.verdict(), Verdict::Allow);
/// assert!(decision.shadow().any(|it| it.effect == "approve"));
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Options(pub(crate) engine::Options);

impl Options {
    /// Names a file or a built-in pack, in place of the layers.
    pub fn policy(mut self, policy: impl AsRef<Path>) -> Self {
        let path = policy.as_ref();
        self.0.policy = Some(match path.to_string_lossy().parse() {
            Ok(pack @ Origin::Pack(_)) => pack,
            _ => Origin::File(anchored(path)),
        });
        self
    }

    /// As in a hook: the machine's layer always holds, and history and the audit log go to the state folder.
    pub fn enforce(self, is_on: bool) -> Self {
        Self(self.0.like_a_hook(is_on))
    }

    /// If false, `approve` lets the call through, opaque code included. `block` still holds.
    pub fn approvals(mut self, is_on: bool) -> Self {
        self.0.approvals_off = !is_on;
        self
    }

    /// Reports the verdicts of all but the machine's layer without enforcing them.
    pub fn shadow(mut self, is_on: bool) -> Self {
        self.0.shadow = is_on;
        self
    }

    /// Sets the seed for `chance`.
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.seed = seed;
        self
    }

    /// Names the state folder. History is then kept there, even without `enforce`.
    pub fn state(mut self, folder: impl AsRef<Path>) -> Self {
        self.0.state = Some(anchored(folder.as_ref()));
        self
    }
}

/// A program may change its working folder later, which must not swap its policy or its history.
fn anchored(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
