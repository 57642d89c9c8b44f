//! Compiles a policy that a person or a layer names. What it may do is decided here, for every command.

use std::path::{Path, PathBuf};

use super::inputs::{Freshness, Inputs, Recorder};
use super::settle::Settler;
use crate::compiler::diag::{Diagnostic, Severity, code};
use crate::compiler::driver::{compile_with_conditions, tidy};
use crate::compiler::ir::CondId;
use crate::compiler::{self, Compilation, Files, Origin, Trust};
use crate::sys::places::{MAIN, PROJECT};
use crate::text::is_blank;

/// How often a policy is compiled while its files keep changing.
const MAX_ATTEMPTS: usize = 4;

/// What a file is taken for, which decides whether it may be blank.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It decides calls. A blank one would allow them all.
    Whole,
    /// Another policy may `use` it.
    Part,
}

/// A policy to be compiled.
#[derive(Debug, Clone)]
pub(crate) struct Request<'a> {
    pub origin: &'a Origin,
    /// The project that it came with, if it did.
    pub project: Option<PathBuf>,
    pub role: Role,
}

impl<'a> Request<'a> {
    /// A file is taken for what its path makes it: `.policyc/main.policy` is a project's layer.
    pub fn new(origin: &'a Origin) -> Self {
        let path = if let Origin::File(path) = origin { std::path::absolute(path).ok() } else { None };
        let main = path.as_deref().map(tidy).filter(|path| path.ends_with(MAIN));
        let folder = main.as_deref().and_then(Path::parent).filter(|folder| folder.ends_with(PROJECT));
        let project = folder.and_then(Path::parent).map(Path::to_owned);
        Self { origin, project, role: if main.is_some() { Role::Whole } else { Role::Part } }
    }

    /// A policy that is to decide calls.
    pub fn whole(origin: &'a Origin) -> Self {
        Self { role: Role::Whole, ..Self::new(origin) }
    }

    /// The `--policy` of a hook, plugin or proxy. Whoever sets one up vouches for it, wherever it lies.
    pub fn enforced(origin: &'a Origin) -> Self {
        Self { origin, project: None, role: Role::Whole }
    }

    /// From the disk, once the files have settled.
    pub fn compile(&self) -> Compilation {
        self.compile_with_conditions(&[]).0
    }

    /// From files that are believed as they are, such as an editor's buffers.
    pub fn compile_from(&self, files: &dyn Files) -> Compilation {
        let mut compilation = compiler::compile(self.origin, files, self.trust());
        self.report_blank(&mut compilation);
        compilation
    }

    /// Also adds conditions to the policy's table, as if they stood in its root, and returns their ids.
    pub fn compile_with_conditions(&self, conditions: &[String]) -> (Compilation, Vec<CondId>) {
        let (compilation, ids, _) = self.record(conditions, &mut Settler::default());
        (compilation, ids)
    }

    /// The inputs are `None` if the files never came to rest.
    pub(super) fn record(
        &self,
        conditions: &[String],
        settler: &mut Settler,
    ) -> (Compilation, Vec<CondId>, Option<Inputs>) {
        let mut attempts = 1;
        loop {
            settler.take_wait();
            let files = Recorder::new(settler);
            let (mut compilation, ids) = compile_with_conditions(self.origin, &files, self.trust(), conditions);
            let mut inputs = files.into_inputs();
            // While one file was being written, those that were read before it may have changed too.
            let may_be_mixed = settler.take_wait() && inputs.can_be_read_again();
            if !may_be_mixed || inputs.check(settler) != Freshness::Changed {
                self.report_blank(&mut compilation);
                return (compilation, ids, Some(inputs));
            }
            if attempts == MAX_ATTEMPTS {
                let message = format!("cannot read `{}`: its files keep changing", self.origin);
                compilation.fail(Diagnostic::error(code::UNREADABLE_FILE, message));
                return (compilation, ids, None);
            }
            attempts += 1;
        }
    }

    fn trust(&self) -> Trust<'_> {
        self.project.as_deref().map_or(Trust::Full, Trust::Project)
    }

    fn report_blank(&self, compilation: &mut Compilation) {
        let is_unread = compilation.diagnostics.iter().any(|it| it.is_error() && it.span().is_none());
        let (Origin::File(_), Some(root), false) = (self.origin, compilation.sources.first(), is_unread) else {
            return;
        };
        let has_no_statement = compilation.policy.as_ref().is_some_and(|policy| policy.notes.statements.is_empty());
        let cause = match &root.text {
            text if !is_blank(text) && !has_no_statement => return,
            text if !is_blank(text) => "has only comments, so it allows every call",
            text if text.is_empty() => "is blank: the file is empty",
            text if text.contains('\0') => "is blank: it holds only NUL bytes, as after a failed download",
            _ => "is blank: it holds only white space",
        };
        let is_error = is_blank(&root.text) && (self.role == Role::Whole || compilation.policy.is_none());
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        let finding = Diagnostic::new(severity, code::BLANK_POLICY, format!("`{}` {cause}", root.name))
            .help("restore its rules, or write `default allow` to allow every call on purpose");
        if is_error { compilation.fail(finding) } else { compilation.diagnostics.push(finding) }
    }
}
