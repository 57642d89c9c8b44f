//! Finds the policies in force for a call, and keeps them compiled and up to date.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::cache::{Entry, Slot};
use super::stamp::{Freshness, Inputs, Recorder};
use super::{Origin, Trust, compile, places};
use crate::diag::Source;
use crate::ir;
use crate::tree::Compiled;

const MAIN: &str = "main.policy";
/// The most policies that a long-lived process keeps compiled.
const MAX_KEPT: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LayerKind {
    Machine,
    User,
    Project,
    /// `std.default`, where neither the machine nor the user has a policy.
    Default,
    /// Named by `--policy`, or handed in by a program.
    Chosen,
}

impl LayerKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Machine => "machine",
            Self::User => "user",
            Self::Project => "project",
            Self::Default => "default",
            Self::Chosen => "chosen",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Loaded {
    pub policy: Compiled,
    /// SHA-256 of its sources, in hex.
    pub hash: String,
}

impl Loaded {
    pub fn new(policy: &ir::Policy, sources: &[Source]) -> Result<Self, String> {
        let mut hash = Sha256::new();
        for source in sources {
            hash.update((source.text.len() as u64).to_le_bytes());
            hash.update(&source.text);
        }
        Ok(Self { policy: Compiled::new(policy)?, hash: format!("{:x}", hash.finalize()) })
    }
}

/// One policy in force.
#[derive(Debug)]
pub(crate) struct Layer {
    pub kind: LayerKind,
    pub origin: Origin,
    /// The project that it came with, if it did.
    pub project: Option<PathBuf>,
    /// Or why it does not load.
    pub loaded: Result<Arc<Loaded>, String>,
}

impl Layer {
    pub fn trust(&self) -> Trust<'_> {
        self.project.as_deref().map_or(Trust::Full, Trust::Project)
    }
}

/// The policies in force, from the machine's to the project's.
#[derive(Debug)]
pub(crate) struct Layers {
    chosen: Option<Origin>,
    /// The machine's and the user's `main.policy`, where they are looked for.
    machine: Option<PathBuf>,
    user: Option<PathBuf>,
    kept: Vec<(Arc<Layer>, Inputs)>,
    is_fixed: bool,
}

impl Layers {
    /// With `enforce`, a chosen policy does not replace the machine's.
    pub fn new(chosen: Option<Origin>, enforce: bool) -> Self {
        let machine = (enforce || chosen.is_none()).then(|| Path::new(places::MACHINE));
        Self::at(machine, chosen.is_none().then(places::config).as_deref(), chosen)
    }

    pub fn at(machine: Option<&Path>, user: Option<&Path>, chosen: Option<Origin>) -> Self {
        let main = |folder: &Path| folder.join(MAIN);
        Self { chosen, machine: machine.map(main), user: user.map(main), kept: Vec::new(), is_fixed: false }
    }

    /// These policies and no others, whatever is on disk.
    pub fn fixed(policies: impl IntoIterator<Item = (LayerKind, Result<Arc<Loaded>, String>)>) -> Self {
        let layer = |(kind, loaded)| {
            let origin = Origin::Text { name: "the policy".into(), text: String::new() };
            (Arc::new(Layer { kind, origin, project: None, loaded }), Inputs::default())
        };
        Self { kept: policies.into_iter().map(layer).collect(), is_fixed: true, ..Self::at(None, None, None) }
    }

    /// Whether the project makes a difference to which layers are in force.
    pub fn has_project_layer(&self) -> bool {
        !self.is_fixed && self.chosen.is_none()
    }

    /// Looks again each time, so that an edit takes effect on the next call.
    pub fn in_force(&mut self, project: &str) -> Vec<Arc<Layer>> {
        if self.is_fixed {
            return self.kept.iter().map(|(layer, _)| layer.clone()).collect();
        }
        let mut layers = Vec::with_capacity(3);
        let file = |path: &Option<PathBuf>| path.as_ref().filter(|path| is_there(path)).cloned().map(Origin::File);
        for (kind, origin) in [(LayerKind::Machine, file(&self.machine)), (LayerKind::User, file(&self.user))] {
            layers.extend(origin.map(|origin| current(&mut self.kept, kind, &origin, None)));
        }
        if let Some(chosen) = &self.chosen {
            layers.push(current(&mut self.kept, LayerKind::Chosen, chosen, None));
            return layers;
        }
        if layers.is_empty() {
            layers.push(current(&mut self.kept, LayerKind::Default, &Origin::standard(), None));
        }
        let project = Path::new(project);
        if let Some(origin) = file(&Some(project.join(".policyc").join(MAIN))) {
            layers.push(current(&mut self.kept, LayerKind::Project, &origin, Some(project)));
        }
        layers
    }
}

/// A file that cannot be looked at, or a link to nothing, is a layer that fails to load.
fn is_there(path: &Path) -> bool {
    let is_missing = |path: &Path| {
        path.symlink_metadata()
            .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
    };
    !is_missing(path) || path.parent().is_some_and(|folder| !is_missing(folder) && !folder.exists())
}

fn current(
    kept: &mut Vec<(Arc<Layer>, Inputs)>,
    kind: LayerKind,
    origin: &Origin,
    project: Option<&Path>,
) -> Arc<Layer> {
    if let Some(place) = kept.iter().position(|(layer, _)| layer.kind == kind && layer.origin == *origin) {
        if let Some((layer, inputs)) = kept.get_mut(place)
            && !layer.loaded.as_ref().is_ok_and(|loaded| loaded.policy.is_damaged())
            && inputs.check() != Freshness::Changed
        {
            return layer.clone();
        }
        kept.remove(place);
    }
    let (loaded, inputs) = load(kind, origin, project.map_or(Trust::Full, Trust::Project));
    let layer = Arc::new(Layer { kind, origin: origin.clone(), project: project.map(Path::to_owned), loaded });
    kept.truncate(MAX_KEPT);
    kept.insert(0, (layer.clone(), inputs));
    layer
}

fn load(kind: LayerKind, origin: &Origin, trust: Trust<'_>) -> (Result<Arc<Loaded>, String>, Inputs) {
    let place = match origin {
        Origin::File(path) => std::path::absolute(path).ok(),
        _ => None,
    };
    let slot = Slot::new(&format!("{origin:?} {place:?} {trust:?}"), kind == LayerKind::Machine);
    if let Some(slot) = &slot
        && let Some((policy, mut entry)) = slot.read()
    {
        let freshness = entry.inputs.check();
        if freshness == Freshness::Restamped {
            slot.write(&policy, &entry);
        }
        if freshness != Freshness::Changed {
            return (Ok(Arc::new(Loaded { policy, hash: entry.hash })), entry.inputs);
        }
    }
    let files = Recorder::default();
    let compilation = compile(origin, &files, trust);
    let inputs = files.into_inputs();
    let loaded = match &compilation.policy {
        Some(policy) => Loaded::new(policy, &compilation.sources),
        None => Err(format!("the policy does not load: {}", compilation.summary())),
    };
    if let (Some(slot), Ok(loaded)) = (slot, &loaded) {
        slot.write(&loaded.policy, &Entry { inputs: inputs.clone(), hash: loaded.hash.clone() });
    }
    (loaded.map(Arc::new), inputs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flag_skips_the_machines_layer_in_a_hook() {
        let machine = |chosen, enforce| Layers::new(chosen, enforce).machine;
        let expected = Some(PathBuf::from("/etc/policyc/main.policy"));
        assert_eq!(machine(Some(Origin::standard()), true), expected);
        assert_eq!(machine(None, false), expected);
        assert_eq!(machine(Some(Origin::standard()), false), None);
    }

    #[test]
    fn a_chosen_policy_replaces_all_layers_but_the_machines() {
        let folder = tempfile::tempdir().unwrap();
        let (machine, project) = (folder.path().join("machine"), folder.path().join(".policyc"));
        for layer in [&machine, &project] {
            std::fs::create_dir(layer).unwrap();
            // A policy that does not compile is never cached, so this writes nowhere else.
            std::fs::write(layer.join(MAIN), "\nwhen").unwrap();
        }
        let in_force = |chosen| Layers::at(Some(&machine), None, chosen).in_force(folder.path().to_str().unwrap());
        let kinds = |chosen| in_force(chosen).iter().map(|layer| layer.kind).collect::<Vec<_>>();
        assert_eq!(kinds(None), [LayerKind::Machine, LayerKind::Project]);
        assert_eq!(kinds(Some(Origin::File(project.join(MAIN)))), [LayerKind::Machine, LayerKind::Chosen]);
        assert!(in_force(None)[0].loaded.as_ref().unwrap_err().contains("machine/main.policy:2"));
    }
}
