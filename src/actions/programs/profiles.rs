//! How programs choose the cluster, account or branch that they act on, and how they change that for later ones.
//! An entry names its way: `profile(kubectl)`.

use super::{Invocation, pushes};
use crate::model::Platform::{self, Aws, Gcloud, Kubernetes, Terraform};
use crate::model::git::Push;
use crate::model::symbolic::{UNKNOWN, UNKNOWN_TEXT, symbolic};
use crate::model::{SymbolicStr, SymbolicText};

/// What a command's own words say of its profile.
#[derive(Debug)]
pub(in crate::actions) struct Selection {
    pub platform: Platform,
    pub named: Option<SymbolicText>,
    /// The variable that names it for this program; may be empty.
    pub variable: &'static str,
    /// The kubeconfig, or gcloud's configuration.
    pub file: Option<SymbolicText>,
}

/// A choice that a program keeps in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::actions) enum Kept {
    Profile(Platform),
    Branch,
}

/// What a command makes of such a choice.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::actions) enum Switch {
    To(SymbolicText),
    /// Another of gcloud's configurations.
    ToFile(SymbolicText),
    /// It may stay, or become anything.
    Perhaps,
}

/// The platform, the flags that name the profile, and the variable that does.
pub(super) fn way(name: &str) -> Option<(Platform, &'static [&'static str], &'static str)> {
    Some(match name {
        "kubectl" | "kubectx" => (Kubernetes, &["--context", "--kube-context", "--kubecontext"], ""),
        "helm" => (Kubernetes, &["--kube-context"], "HELM_KUBECONTEXT"),
        "helmfile" => (Kubernetes, &["--kube-context"], "HELMFILE_KUBE_CONTEXT"),
        "aws" | "aws-vault" | "eksctl" => (Aws, &["--profile", "--aws-profile"], "AWS_PROFILE"),
        "gcloud" => (Gcloud, &["--project", "--project_id"], "CLOUDSDK_CORE_PROJECT"),
        "terraform" => (Terraform, &[], "TF_WORKSPACE"),
        _ => return None,
    })
}

#[cfg(test)]
pub(super) fn is_way(name: &str) -> bool {
    way(name).is_some() || ["git", "az", "kind", "minikube"].contains(&name)
}

impl Invocation<'_> {
    /// `None` unless the program has profiles.
    pub fn selection(&self) -> Option<Selection> {
        let (platform, flags, variable) = way(self.profile)?;
        let (words, by_flag) = (self.plain_words(), flags.iter().find_map(|flag| self.value(flag)));
        let named = match (platform, self.switch()) {
            // A command that switches acts on what it switches to.
            (_, Some((kept, Switch::To(name)))) if kept == Kept::Profile(platform) => Some(name),
            _ if self.profile == "aws-vault" => words.get(1).copied().map(Into::into),
            (Terraform, _) => after(&words, "workspace delete").map(Into::into),
            (Gcloud, _) if starts(&words, "projects") => words.get(2).copied().or(by_flag).map(Into::into),
            _ => by_flag.map(Into::into),
        };
        let file = match self.switch() {
            Some((_, Switch::ToFile(name))) => Some(name),
            _ => self.value(if platform == Gcloud { "--configuration" } else { "--kubeconfig" }).map(Into::into),
        };
        Some(Selection { platform, named, variable, file })
    }

    /// Whether a flag leads it past its kube context, to another cluster.
    pub fn leaves_its_context(&self) -> bool {
        way(self.profile).is_some_and(|(platform, ..)| platform == Kubernetes)
            && ["--cluster", "--server", "--kube-apiserver"].iter().any(|flag| self.has(flag))
            && !starts(&self.plain_words(), "config")
    }

    /// `None` unless it pushes.
    pub fn push(&self) -> Option<Push> {
        (self.profile == "git").then(|| pushes::push(self))?
    }

    pub fn switch(&self) -> Option<(Kept, Switch)> {
        if self.profile.is_empty() || self.has("--help") {
            return None;
        }
        if self.profile == "git" {
            let switch = pushes::checked_out(self).map(Switch::To);
            return Some((Kept::Branch, switch.or(pushes::redirects_pushes(self).then_some(Switch::Perhaps))?));
        }
        let words = self.plain_words();
        let words = words.strip_prefix(&[SymbolicStr::constant("beta")]).unwrap_or(&words);
        let any = |starts: &[&'static str]| starts.iter().find_map(|start| after(words, start));
        let to = |platform, name: &SymbolicStr| Some((Kept::Profile(platform), Switch::To(name.to_owned())));
        match self.profile {
            "terraform" => to(Terraform, any(&["workspace select", "workspace new"])?),
            "gcloud" if let Some(name) = any(&["config set project", "config set core/project"]) => to(Gcloud, name),
            "gcloud" if let Some(name) = any(&["config configurations activate", "config configurations create"]) => {
                Some((Kept::Profile(Gcloud), Switch::ToFile(name.to_owned())))
            }
            _ => to(Kubernetes, &self.new_kube_context(words)?),
        }
    }

    /// Tools that fetch a cluster's credentials also make it the current one, each under a name of its own making.
    fn new_kube_context(&self, words: &[&SymbolicStr]) -> Option<SymbolicText> {
        let cluster = self.value("--name").or(self.value("--cluster")).unwrap_or(UNKNOWN_TEXT);
        Some(match self.profile {
            "kubectl" if starts(words, "login") || starts(words, "config unset current-context") => UNKNOWN_TEXT.into(),
            "kubectl" => {
                let starts = ["config use-context", "config use", "config set current-context", "ctx"];
                starts.iter().find_map(|start| after(words, start)).map(unless_previous)?
            }
            "kubectx" if self.flags.is_empty() => unless_previous(words.first().filter(|it| !it.contains('='))?),
            "aws" if starts(words, "eks update-kubeconfig") => match self.value("--alias") {
                Some(alias) => alias.to_owned(),
                None => symbolic!["arn:aws:eks:", UNKNOWN, ":cluster/", cluster],
            },
            "eksctl" if starts(words, "create cluster") || starts(words, "utils write-kubeconfig") => {
                symbolic![UNKNOWN, "@", cluster, ".", UNKNOWN, ".eksctl.io"]
            }
            "gcloud" => {
                let starts = ["container clusters get-credentials", "container clusters create"];
                let project = self.value("--project").unwrap_or(UNKNOWN_TEXT);
                symbolic!["gke_", project, "_", UNKNOWN, "_", starts.iter().find_map(|start| after(words, start))?]
            }
            "az" if starts(words, "aks get-credentials") => self.value("--context").unwrap_or(cluster).to_owned(),
            "kind" if starts(words, "create cluster") || starts(words, "export kubeconfig") => {
                symbolic!["kind-", self.value("--name").unwrap_or(SymbolicStr::constant("kind"))]
            }
            "minikube" if starts(words, "start") => self.value("--profile").map_or("minikube".into(), Into::into),
            _ => return None,
        })
    }
}

/// `-` goes back to the context before.
fn unless_previous(name: &SymbolicStr) -> SymbolicText {
    if name == "-" { UNKNOWN_TEXT } else { name }.to_owned()
}

fn starts(words: &[&SymbolicStr], start: &'static str) -> bool {
    start.split(' ').enumerate().all(|(place, word)| words.get(place).is_some_and(|own| *own == word))
}

/// The word that follows these first ones.
fn after<'w>(words: &[&'w SymbolicStr], start: &'static str) -> Option<&'w SymbolicStr> {
    words.get(start.split(' ').count()).copied().filter(|_| starts(words, start))
}
