//! The queries of the policies in force, and what a call means to each.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use crate::actions::Split;
use crate::compiler::ir::show::Lookup;
use crate::compiler::ir::{Cond, CondId, Query};
use crate::compiler::tree::Compiled;
use crate::eval::history::{Contribution, Gaps, Stretch, fields_read};
use crate::model::tools::Tool;
use crate::model::{Action, Call, Field, Outcome, Root, Scene};
use crate::runtime::Snapshot;
use crate::runtime::layers::{Layer, Loaded};
use crate::runtime::snapshot::gives_actions;

/// Splits a call, given the declared tools.
pub(crate) type Splitter = for<'a> fn(&Scene<'a>, &[Tool]) -> Result<Split<'a>, String>;

/// What one call adds to one query.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Share {
    pub stretch: Stretch,
    /// In its place once the call has succeeded, if that makes a difference.
    pub on_success: Option<Stretch>,
}

impl Share {
    pub const NOTHING: Self = Self { stretch: Stretch::NOTHING, on_success: None };

    pub fn is_nothing(&self) -> bool {
        *self == Self::NOTHING
    }
}

/// A query of a policy in force.
pub(crate) struct Watched {
    /// Its policy's place among the layers.
    pub layer: usize,
    loaded: Arc<Loaded>,
    pub query: Query,
    /// Equal for queries to which every call adds the same, whatever their policy and window.
    pub key: u128,
    pub reads_success: bool,
    /// Whether it reads what a caller may send with a call and leave out with its result.
    pub reads_extras: bool,
}

impl Watched {
    pub fn all(layers: &[Arc<Layer>]) -> Vec<Self> {
        let mut all = Vec::new();
        for (layer, loaded) in layers.iter().enumerate().filter_map(|(at, it)| Some((at, it.loaded.as_ref().ok()?))) {
            let policy = &loaded.policy;
            let mut digests = HashMap::default();
            let args = policy.summary.tools.iter().flat_map(|tool| tool.args.iter().map(|arg| (&tool.name, arg)));
            let args: Vec<_> = args.filter(|(_, arg)| gives_actions(&arg.ty)).collect();
            for query in &policy.summary.queries {
                let conds = || [query.cond].into_iter().chain(query.since);
                let parts: Vec<_> = conds().map(|id| digest(policy, id, &mut digests)).collect();
                let reads = |roots: &[Root]| fields_read(policy, conds()).iter().any(|it| roots.contains(&it.root));
                all.push(Self {
                    layer,
                    loaded: loaded.clone(),
                    query: query.clone(),
                    key: digest_of(&(parts, &query.sum, &args)),
                    reads_success: reads(&[Root::Succeeded]),
                    reads_extras: reads(&[Root::Context, Root::Env, Root::Agent]),
                });
            }
        }
        all
    }

    pub fn is(&self, policy: &Compiled, query: &Query) -> bool {
        std::ptr::eq(policy, &self.loaded.policy) && *query == self.query
    }

    /// In microseconds.
    pub fn window(&self) -> Option<i64> {
        self.query.within_seconds.map(|seconds| i64::try_from(seconds).unwrap_or(i64::MAX).saturating_mul(1_000_000))
    }

    pub fn unknown_share(&self) -> Share {
        Share { stretch: Stretch::unknown(&self.query), on_success: None }
    }

    pub fn share(&self, scene: &Scene<'_>, split: &Split<'_>, gaps: Option<Gaps<'_>>) -> Share {
        let of = |scene: &Scene<'_>| Contribution::of(&self.query, &self.loaded.policy, scene, split, gaps).stretch();
        if !self.reads_success {
            return Share { stretch: of(scene), on_success: None };
        }
        let [stretch, on_success] = [true, false].map(|is_error| {
            let call = Call { outcome: Some(Outcome::new(Value::Null, Some(is_error))), ..scene.call.clone() };
            of(&scene.with_call(&call))
        });
        Share { stretch, on_success: Some(on_success).filter(|it| *it != stretch) }
    }

    /// The share of a call of which only a snapshot is left.
    pub fn past_share(&self, snapshot: &Snapshot, split: Splitter) -> Share {
        let call = snapshot.call();
        let Ok(scene) = Scene::new(&call, snapshot, 0) else { return self.unknown_share() };
        let tools = &self.loaded.policy.summary.tools;
        let split = snapshot.has_its_actions(tools).then(|| split(&scene, tools).ok()).flatten();
        let has_actions = split.is_some();
        let split = split.unwrap_or_else(|| Split { actions: vec![Action::default()], ..Split::default() });
        self.share(&scene, &split, Some(&|field: &Field, action: &Action| snapshot.lacks(field, action, has_actions)))
    }
}

/// A condition's meaning, free of the ids that its policy happens to give its parts.
fn digest(policy: &Compiled, id: CondId, known: &mut HashMap<CondId, u128>) -> u128 {
    if let Some(&digest) = known.get(&id) {
        return digest;
    }
    let mut joined = |word: &str, parts: &[CondId]| {
        let mut parts: Vec<_> = parts.iter().map(|&part| digest(policy, part, known)).collect();
        parts.sort_unstable();
        digest_of(&(word, parts))
    };
    let digest = match policy.cond(id) {
        Some(Cond::Atom(atom)) => digest_of(atom),
        Some(Cond::Not(inner)) => joined("not", &[*inner]),
        Some(Cond::All(parts)) => joined("and", parts),
        Some(Cond::Any(parts)) => joined("or", parts),
        None => 0,
    };
    known.insert(id, digest);
    digest
}

/// By way of JSON, which names fields and variants and so outlasts a change in their order.
fn digest_of(value: &impl Serialize) -> u128 {
    xxh3_128(&serde_json::to_vec(value).unwrap_or_default())
}
