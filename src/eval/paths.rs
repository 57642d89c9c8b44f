//! An action's path against a policy's.

use super::{Doubt, Truth};
use crate::compiler::ir::PathSpec;
use crate::model::glob::{self, Reading};
use crate::model::path::is_under;
use crate::model::{Anchor, CallContext, wild};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Equal,
    Under,
    Like,
}

/// An action's path: marked text, empty for the root folder.
#[derive(Debug, Clone, Copy)]
pub(super) struct Subject<'a> {
    text: &'a str,
    is_wild: bool,
    recursive: bool,
}

impl<'a> Subject<'a> {
    pub fn new(text: &'a str, recursive: bool) -> Self {
        Self { text, is_wild: wild::is_wild(text), recursive }
    }

    pub fn fits(self, fit: Fit, spec: &PathSpec, context: &CallContext<'_>) -> Truth {
        Truth::any(context.bases(spec.anchor).map(|base| {
            let base = (0..spec.up).fold(base, |base, _| base.rsplit_once('/').map_or("", |(parent, _)| parent));
            let itself =
                if self.is_wild { self.glob_fits(fit, base, spec) } else { self.name_fits(fit, base, spec).into() };
            if itself == Truth::No { Truth::maybe_if(self.may_hold(base, spec), Doubt::Folder) } else { itself }
        }))
    }

    fn name_fits(self, fit: Fit, base: &str, spec: &PathSpec) -> bool {
        self.text.strip_prefix(base).is_some_and(|below| match fit {
            Fit::Equal => below == spec.rest,
            Fit::Under => is_under(below, &spec.rest),
            Fit::Like => glob::fits(&spec.rest, Reading::Pattern, below),
        })
    }

    fn glob_fits(self, fit: Fit, base: &str, spec: &PathSpec) -> Truth {
        let start = wild::literal_start(self.text);
        let wanted = base.bytes().chain(spec.literal_folder().bytes());
        if start.bytes().zip(wanted).any(|(own, other)| own != other) {
            return Truth::No;
        }
        let wanted = [base, &spec.rest].concat();
        let (must, may) = match fit {
            Fit::Equal => (false, glob::overlaps(&wanted, Reading::Pattern, self.text)),
            Fit::Under => (
                start.strip_prefix(&wanted).is_some_and(|below| below.starts_with('/')),
                glob::overlaps(&format!("{wanted}/{}", wild::UNKNOWN), Reading::Subject, self.text),
            ),
            Fit::Like => {
                let may = glob::overlaps(&wanted, Reading::Pattern, self.text);
                (may && glob::covers(&wanted, Reading::Pattern, self.text), may)
            }
        };
        if must { Truth::Yes } else { Truth::maybe_if(may, Doubt::Glob) }
    }

    /// Whether it is a folder, taken recursively, at or above the literal start of `spec`.
    fn may_hold(self, base: &str, spec: &PathSpec) -> bool {
        let fits_anywhere = || spec.anchor == Anchor::Root && spec.rest.chars().nth(1) == Some(wild::UNKNOWN);
        if !self.recursive || fits_anywhere() {
            return false;
        }
        if !self.is_wild {
            let below = self.text.strip_prefix(base);
            return is_under(base, self.text) || below.is_some_and(|below| is_under(spec.literal_folder(), below));
        }
        let start = [base, spec.literal_folder(), "/"].concat();
        let mut ancestors = start.match_indices('/').filter_map(|(end, _)| start.get(..end));
        ancestors.any(|folder| glob::overlaps(folder, Reading::Pattern, self.text))
    }
}
