//! Lemmas about paths. They mirror `eval::paths`.
//!
//! The home folder and the project may be any folders, so paths with different anchors tell nothing
//! about each other, unless one fits anywhere. An anchor may also have two names.

use std::sync::LazyLock;

use super::text::Test;
use super::{Checker, Claim};
use crate::authoring::analysis::logic::{Fact, Formula, Subject};
use crate::authoring::analysis::strings::{Fit, Found, Pattern};
use crate::compiler::ir::PathSpec;
use crate::model::path::is_under;
use crate::model::symbolic::{self, symbolic};
use crate::model::{Anchor, SymbolicStr, Type};

/// Every normalised path but the root.
pub(in crate::authoring::analysis) static NORMAL_PATH: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::regex(r"^(?:/(?:[^/.][^/]*|\.[^/.][^/]*|\.\.[^/]+))+$"));

#[derive(Clone)]
struct PathClaim {
    claim: Claim,
    fit: Fit,
    spec: PathSpec,
}

impl PathClaim {
    fn base(&self) -> (Anchor, u32) {
        (self.spec.anchor, self.spec.up)
    }

    fn pattern(&self) -> Pattern {
        Pattern::Path(self.fit, self.spec.clone())
    }

    /// A set of whole paths that holds all that it fits, wherever its anchor is.
    fn anywhere(&self) -> Pattern {
        let below = |end: &SymbolicStr| {
            let rest = symbolic![symbolic::UNKNOWN, self.spec.rest, end];
            Pattern::Path(Fit::Like, PathSpec { anchor: Anchor::Root, up: 0, rest })
        };
        match self.fit {
            _ if self.spec.anchor == Anchor::Root => self.pattern(),
            Fit::Under => {
                Pattern::AnyOf(vec![below(SymbolicStr::constant("")), below(&symbolic!["/", symbolic::UNKNOWN])])
            }
            Fit::Equal | Fit::Like => below(SymbolicStr::constant("")),
        }
    }

    /// Whether a folder above it, taken recursively, is a maybe.
    fn looks_into_folders(&self) -> bool {
        self.spec.anchor != Anchor::Root || self.spec.rest.chars().nth(1) != Some(symbolic::UNKNOWN)
    }

    /// Whether each folder that is a maybe for the other, taken recursively, is at least a maybe for this one.
    fn takes_the_folders_of(&self, other: &Self) -> bool {
        let (own, deepest, pattern) = (self.spec.literal_folder(), other.spec.literal_folder(), self.pattern());
        let mut folders = deepest.match_indices('/').filter_map(|(end, _)| deepest.get(..end)).chain([deepest]);
        !other.looks_into_folders()
            || self.base() == other.base()
                && self.looks_into_folders()
                && folders.all(|folder| is_under(own, folder) || pattern.fits(folder))
    }
}

impl Checker<'_> {
    pub(super) fn path(&mut self, subject: Subject, claims: &[Claim], as_text: &[Claim]) {
        let (guard, vague) = (self.logic.guard(subject), self.logic.vague(subject));
        let path_claim = |&claim: &Claim| match self.logic.pattern(claim.pattern) {
            Pattern::Path(fit, spec) if *fit == Fit::Like || spec.rest.is_known() => {
                Some(PathClaim { claim, fit: *fit, spec: spec.clone() })
            }
            _ => None,
        };
        let claims: Vec<_> = claims.iter().filter_map(path_claim).collect();
        if !self.holds(guard) {
            return;
        }
        let (known_lemmas, recursive) = (self.lemmas.len(), self.logic.recursive(subject.field));
        let is_path = self.logic.field(subject.field).root.info().ty == Type::Path;
        for one in &claims {
            if is_path && (one.fit, one.spec.anchor, one.spec.rest.is_empty()) == (Fit::Under, Anchor::Root, true) {
                self.never([guard, !one.claim.must]);
            }
            if !one.looks_into_folders() {
                self.never([one.claim.may, !one.claim.must, !vague]);
            }
            if is_path && one.fit == Fit::Under && one.claim.is_yes {
                self.known_start(one, vague, as_text);
            }
            for other in claims.iter().filter(|other| !one.claim.is_no && other.claim.pattern != one.claim.pattern) {
                self.path_pair(one, other, recursive);
            }
        }
        if self.lemmas.len() > known_lemmas {
            return;
        }
        if self.holds(vague) || self.holds(recursive) {
            self.wider_globs(&claims, recursive);
        }
        if self.holds(vague) {
            // Any one path that a glob stands for fits all that is a yes, and nothing that is a no.
            let settled = claims.iter().filter(|it| is_path && (it.claim.is_yes || it.claim.is_no));
            let of_an_instance = |it: &PathClaim| {
                let must = if it.claim.is_yes { it.claim.must } else { it.claim.may };
                PathClaim { claim: Claim { must, ..it.claim }, ..it.clone() }
            };
            self.plain_path(&[guard], &settled.map(of_an_instance).collect::<Vec<_>>(), &[]);
        } else {
            self.plain_path(&[guard, !vague], &claims, if is_path { as_text } else { &[] });
        }
    }

    /// A glob is surely under a folder only if it spells the folder out, slash included.
    fn known_start(&mut self, under: &PathClaim, vague: Formula, as_text: &[Claim]) {
        let spelt = format!("{}/", under.spec.literal_folder());
        for text in as_text {
            let follows = match self.logic.pattern(text.pattern) {
                search @ Pattern::Contains(_) => search.fits(&spelt),
                search @ Pattern::StartsWith(_) => under.spec.anchor == Anchor::Root && search.fits(&spelt),
                _ => false,
            };
            if follows {
                self.never([under.claim.must, vague, !text.must]);
            }
        }
    }

    /// What the literal folders alone tell, for globs and recursive folders too.
    fn path_pair(&mut self, one: &PathClaim, other: &PathClaim, recursive: Formula) {
        let (a, b) = (one.claim, other.claim);
        let (folder, other_folder) = (one.spec.literal_folder(), other.spec.literal_folder());
        let is_root = one.spec.anchor == Anchor::Root;
        let is_comparable = one.base() == other.base();
        let is_above = is_comparable && is_under(other_folder, folder) || is_root && folder.is_empty();
        if one.fit == Fit::Equal && is_above && other.looks_into_folders() {
            self.never_in_doubt([a.may, recursive, !b.may]);
        }
        if !is_comparable {
            return;
        }
        if other.fit == Fit::Under && is_under(folder, other_folder) {
            self.never([a.must, !b.must]);
            self.never([a.may, !b.may]);
        }
        let fits_the_path = one.fit == Fit::Equal && other.pattern().fits(folder);
        if fits_the_path {
            self.never([a.must, !b.must]);
            self.never([a.may, !recursive, !b.may]);
        }
        let has_one_name = if is_root { Formula::TRUE } else { !self.logic.fact(Fact::Linked) };
        let is_apart = !is_under(folder, other_folder) && !is_under(other_folder, folder);
        let is_another_path = one.fit == Fit::Equal && !fits_the_path && !(is_above && other.looks_into_folders());
        let lies_above = other.fit == Fit::Equal && !is_under(other_folder, folder);
        if is_apart || is_another_path || lies_above {
            self.never([a.must, b.may, has_one_name]);
        }
    }

    /// A glob or a folder that may fit one pattern may fit any that is wider.
    fn wider_globs(&mut self, claims: &[PathClaim], recursive: Formula) {
        // Two classes are taken to overlap, so a pattern with one can be a maybe for no real path.
        for one in claims.iter().filter(|one| !one.claim.is_no && !one.spec.rest.contains(symbolic::CLASS)) {
            for other in claims.iter().filter(|other| other.claim.is_no && other.fit == Fit::Like) {
                let narrow = match other.spec.anchor {
                    _ if one.base() == other.base() => one.pattern(),
                    Anchor::Root => one.anywhere(),
                    _ => continue,
                };
                let wide = other.pattern();
                let has_stray_sample = self.strings.samples(&narrow).iter().any(|it| narrow.fits(it) && !wide.fits(it));
                if !has_stray_sample && matches!(self.strings.find(&[&narrow], &[&wide], &[]), Found::Nothing(_)) {
                    let no_folder = if other.takes_the_folders_of(one) { Formula::TRUE } else { !recursive };
                    self.never([one.claim.may, no_folder, !other.claim.may]);
                }
            }
        }
    }

    /// A plain path is one string: from the root, and below each anchor that it is known to lie in.
    fn plain_path(&mut self, premises: &[Formula], claims: &[PathClaim], as_text: &[Claim]) {
        let tests = |is_yes: bool, base: (Anchor, u32)| -> Vec<Test> {
            let picked = claims.iter().filter(|it| it.claim.is_yes == is_yes && it.base() == base);
            picked.map(|it| (it.pattern(), it.claim.must)).collect()
        };
        let mut bases: Vec<_> = claims.iter().filter(|it| it.claim.is_yes).map(PathClaim::base).collect();
        bases.sort_unstable();
        bases.dedup();
        for base in bases.into_iter().filter(|(anchor, _)| *anchor != Anchor::Root) {
            let (yes, no) = (tests(true, base), tests(false, base));
            let has_one_name = (yes.len() > 1).then(|| !self.logic.fact(Fact::Linked));
            let premises: Vec<_> = premises.iter().copied().chain(has_one_name).collect();
            self.some_path(&premises, yes, no, &[]);
        }
        let yes = claims.iter().filter(|it| it.claim.is_yes).map(|it| (it.anywhere(), it.claim.must)).collect();
        self.some_path(premises, yes, tests(false, (Anchor::Root, 0)), as_text);
    }

    fn some_path(&mut self, premises: &[Formula], mut yes: Vec<Test>, mut no: Vec<Test>, as_text: &[Claim]) {
        let text_yes = self.tests(as_text, |claim| claim.is_yes.then_some(claim.must));
        let text_no = self.tests(as_text, |claim| (!claim.is_yes).then_some(claim.must));
        // The root is the empty string to a path's patterns and a slash to those on text, so it is tried apart.
        let mut premises = premises.to_vec();
        if yes.iter().all(|(it, _)| it.fits("")) && text_yes.iter().all(|(it, _)| it.fits("/")) {
            let as_path = no.iter().find(|(pattern, _)| pattern.fits(""));
            let Some((_, fits_root)) = as_path.or_else(|| text_no.iter().find(|(it, _)| it.fits("/"))) else { return };
            premises.push(!*fits_root);
        }
        yes.extend(text_yes.into_iter().chain([(NORMAL_PATH.clone(), Formula::TRUE)]));
        no.extend(text_no);
        self.some_string(&premises, &yes, &no);
    }
}
