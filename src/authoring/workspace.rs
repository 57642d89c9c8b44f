//! Policies that are checked together, so that each is known for a library if another uses it.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::compiler::diag::{Source, code};
use crate::compiler::{Compilation, Files, Origin};
use crate::runtime::layers::Request;
use crate::sys::Disk;

pub(crate) struct Member {
    pub origin: Origin,
    pub compilation: Compilation,
    /// Another of the policies uses this one.
    pub is_used: bool,
}

pub(crate) fn compile(requests: &[Request<'_>]) -> Vec<Member> {
    let compilations: Vec<_> = requests.iter().map(Request::compile).collect();
    let identity = |source: &Source| -> PathBuf {
        Disk.canonical(Path::new(&source.name)).unwrap_or_else(|_| source.name.clone().into())
    };
    let used: HashSet<_> = compilations.iter().flat_map(|it| it.sources.iter().skip(1)).map(identity).collect();
    let members = requests.iter().zip(compilations).map(|(request, mut compilation)| {
        let is_used = compilation.sources.first().is_some_and(|root| used.contains(&identity(root)));
        compilation.diagnostics.retain(|it| !is_used || it.code != code::BLANK_POLICY || it.is_error());
        Member { origin: request.origin.clone(), compilation, is_used }
    });
    members.collect()
}
