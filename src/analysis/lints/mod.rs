//! The lints. Each is one file with its explanation and its check, and one line in the registry.

mod silence;

use foldhash::HashSet;

use crate::diag::{Diagnostic, Severity, Source, Span};
use crate::ir::Policy;
use crate::load::packs;

macro_rules! registry {
    ($($module:ident)*) => {
        $(mod $module;)*
        pub(crate) const ALL: &[&Lint] = &[$(&$module::LINT),*];
    };
}

registry! {
    expired_waiver
    unused_let
    invisible_character
    unknown_lint
}

pub(crate) struct Lint {
    pub name: &'static str,
    /// The highest that it reports.
    pub severity: Severity,
    /// What is flagged, in one line.
    pub summary: &'static str,
    pub why: &'static str,
    /// A policy that is flagged, and its repair. A test lints both.
    pub bad: &'static str,
    pub good: &'static str,
    check: fn(&mut Linter<'_>),
}

impl Lint {
    /// In Markdown.
    pub fn explanation(&self) -> String {
        let Self { name, summary, why, bad, good, .. } = self;
        let severity = self.severity.as_str();
        format!(
            "## {name}\n\n{summary} ({severity}).\n\n{why}\n\nFlagged:\n\n```\n{bad}\n```\n\nBetter:\n\n```\n{good}\n```\n"
        )
    }

    fn finding(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.severity, self.name, message)
    }
}

pub(crate) fn find(name: &str) -> Option<&'static Lint> {
    ALL.iter().copied().find(|lint| lint.name == name)
}

/// What the lints need to know beside the policy.
#[derive(Debug, Default)]
pub(crate) struct Settings<'a> {
    /// In days since 1970-01-01.
    pub today: i32,
    /// The hosts whose gaps are reported.
    pub hosts: &'a [String],
    /// The root's `let`s that another policy reads.
    pub lets_used_elsewhere: HashSet<Span>,
}

struct Linter<'a> {
    policy: &'a Policy,
    sources: &'a [Source],
    settings: &'a Settings<'a>,
    silences: silence::Silences<'a>,
    found: Vec<Diagnostic>,
}

/// Runs every lint and proves every assertion.
pub(crate) fn check(policy: &Policy, sources: &[Source], settings: &Settings<'_>) -> Vec<Diagnostic> {
    let silences = silence::Silences::new(&policy.notes, sources);
    let mut linter = Linter { policy, sources, settings, silences, found: Vec::new() };
    ALL.iter().for_each(|lint| (lint.check)(&mut linter));
    linter.found
}

impl Linter<'_> {
    /// Whether the author can change this text: it is written, and not in a pack that is only used.
    fn is_own(&self, span: Span) -> bool {
        let is_pack = |source: &Source| span.source != 0 && packs::find(&source.name).is_some();
        span != Span::default() && !self.sources.get(span.source as usize).is_none_or(is_pack)
    }

    fn report(&mut self, finding: Diagnostic) {
        if finding.is_error() || !finding.span().is_some_and(|span| self.silences.cover(finding.code, span)) {
            self.found.push(finding);
        }
    }
}
