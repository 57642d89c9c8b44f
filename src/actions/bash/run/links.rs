//! Links that the call itself makes. A path that passes through one counts under both names.

use super::Interpreter;
use crate::actions::bash::limits::Limit;
use crate::actions::programs::{self, Invocation, Property, Role};
use crate::model::symbolic::symbolic;
use crate::model::{Access, Action, Path, SymbolicStr, SymbolicText, Target};

/// A path with more names than this has an unknown one too.
const MAX_NAMES: usize = 16;

impl Interpreter<'_> {
    pub(super) fn note_links(&mut self, invocation: &Invocation<'_>) {
        let is_linked = |role: Role| role == Role::Link || invocation.properties.has(Property::Links);
        if !invocation.uses.iter().any(|used| is_linked(used.role)) {
            return;
        }
        for into in invocation.uses.iter().filter(|used| used.role == Role::Into) {
            for (source, link) in programs::copies(self, invocation, into) {
                let source = source.filter(|it| is_linked(it.role));
                let Some((source, link)) = source.zip(self.path(&link)) else {
                    continue;
                };
                let target = if invocation.has("-s") && !invocation.has("--relative") {
                    // An unknown part of the link's name may hold further folders.
                    let place = link.text().rsplit_once('/').filter(|(_, name)| !name.has_unknown());
                    Path::resolve(&source.text, place.map(|(folder, _)| folder))
                } else {
                    self.path(&source.text)
                };
                let Some(target) = target else { continue };
                self.add_links([(link.into_text(), target)]);
            }
        }
    }

    pub(super) fn add_links(&mut self, links: impl IntoIterator<Item = (SymbolicText, Path)>) {
        for (link, target) in links {
            let targets = self.links.entry(link).or_default();
            if targets.len() <= MAX_NAMES && !targets.contains(&target) {
                targets.push(target);
            }
        }
    }

    /// Runs one branch of an `if`. In inner code its links go to `made`, so that the other branches do not meet them.
    pub(super) fn with_links_apart(
        &mut self,
        made: &mut Vec<(SymbolicText, Path)>,
        run: impl FnOnce(&mut Self) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        if !self.is_inner() || self.is_skipped() {
            return run(self);
        }
        self.budget.spend(self.links.iter().map(|(link, targets)| link.len() * targets.len()).sum())?;
        let before = self.links.clone();
        run(self)?;
        for (link, targets) in std::mem::replace(&mut self.links, before) {
            made.extend(targets.into_iter().map(|target| (link.clone(), target)));
        }
        Ok(())
    }

    /// The same action on each other name of its path.
    pub(super) fn through_links(&mut self, action: &Action) -> Result<Vec<Action>, Limit> {
        let Target::Path(access, Some(path)) = &action.target else { return Ok(Vec::new()) };
        // Deleting or replacing a link leaves its target alone.
        let replaces =
            action.command.as_ref().is_some_and(|command| programs::has(&command.program, Property::ReplacesLinks));
        let follows_last = *access != Access::Delete && !replaces;
        let mut names = vec![path.clone()];
        let mut next = 0;
        while let Some(name) = names.get(next).filter(|_| names.len() <= MAX_NAMES).cloned() {
            next += 1;
            for other in self.one_link_further(name.as_walked(), follows_last)? {
                if !names.contains(&other) {
                    names.push(other);
                }
            }
        }
        let unknown = (names.len() > MAX_NAMES).then_some(None);
        let twin = |name| {
            let target = Target::Path(*access, name);
            Action { opaque: action.opaque.or(programs::opacity(&target)), target, ..action.clone() }
        };
        Ok(names.into_iter().filter(|name| name.text() != path.text()).map(Some).chain(unknown).map(twin).collect())
    }

    /// Where the first link on the way may lead.
    fn one_link_further(&mut self, path: &SymbolicStr, follows_last: bool) -> Result<Vec<Path>, Limit> {
        let slashes = path.char_indices().filter(|(_, c)| *c == '/').map(|(at, _)| at);
        let ends = slashes.skip(1).chain(follows_last.then_some(path.len()));
        for (start, rest) in ends.map(|end| path.split_at(end)) {
            self.budget.spend(start.len())?;
            if let Some(targets) = Path::resolve(start, None).and_then(|start| self.links.get(start.text())) {
                self.budget.spend(targets.iter().map(|target| target.text().len() + rest.len()).sum())?;
                let onward = |target: &Path| Path::resolve(&symbolic![target.as_walked(), rest], None);
                return Ok(targets.iter().filter_map(onward).filter(|path| !path.is_stream()).collect());
            }
        }
        Ok(Vec::new())
    }
}
