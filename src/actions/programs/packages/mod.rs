//! The packages that an installer or a runner fetches. `installers.txt` says where their names stand.
//!
//! What a file, a folder or a URL brings is one unknown element. So a list of approved names never excuses it, and a list
//! of banned ones does not stop every `npm ci`.

mod names;

use super::Invocation;
use crate::model::symbolic::UNKNOWN_TEXT;
use crate::model::{SymbolicStr, SymbolicText};

const INSTALLERS: &str = include_str!("installers.txt");

struct Row {
    registry: &'static str,
    form: &'static str,
    commands: &'static str,
    flags: &'static str,
}

impl Row {
    fn all(installer: &str) -> impl Iterator<Item = Self> {
        INSTALLERS.match_indices(installer).filter_map(move |(at, _)| {
            let (_, rest) =
                INSTALLERS.split_at_checked(at).filter(|(before, _)| before.is_empty() || before.ends_with('\n'))?;
            let mut columns = rest.lines().next()?.strip_prefix(installer)?.strip_prefix(' ')?.splitn(4, ' ');
            let (registry, form, commands) = (columns.next()?, columns.next()?, columns.next()?);
            Some(Self { registry, form, commands, flags: columns.next().unwrap_or_default() })
        })
    }

    /// The words that follow one of its commands.
    fn operands<'w>(&self, words: &'w [&'w SymbolicStr]) -> Option<&'w [&'w SymbolicStr]> {
        self.commands.split(',').find_map(|command| match command {
            "..." => Some(words),
            "-" => words.is_empty().then_some(words),
            _ => command.split('+').try_fold(words, |rest, wanted| {
                rest.split_first().filter(|(word, _)| wanted == "*" || **word == wanted).map(|(_, rest)| rest)
            }),
        })
    }

    /// The values of the given flags of one kind. A flag without a value gives an unknown one.
    fn values<'i>(&self, kind: &str, invocation: &'i Invocation<'_>) -> Vec<&'i SymbolicStr> {
        let listed = self.flags.split(' ').find_map(|it| it.strip_prefix(kind)?.strip_prefix('(')?.strip_suffix(')'));
        let given = invocation.flags.iter().filter(|flag| listed.is_some_and(|it| it.split(',').any(|it| flag.is(it))));
        given.map(|flag| flag.value.as_deref().unwrap_or(UNKNOWN_TEXT)).collect()
    }
}

impl Invocation<'_> {
    /// `None` unless the command fetches packages.
    pub(super) fn packages(&self) -> Option<Vec<SymbolicText>> {
        if self.installer.is_empty() || self.has("--help") {
            return None;
        }
        let words = self.plain_words();
        let (operands, row) = Row::all(self.installer).find_map(|row| Some((row.operands(&words)?, row)))?;
        if !row.values("offline", self).is_empty() {
            return None;
        }
        let (from, has_files) = (row.values("from", self), !row.values("files", self).is_empty());
        let first = operands.first().copied();
        let starter = first.filter(|_| row.form == "starter").map(names::starter);
        let mut specs = match row.form {
            _ if !from.is_empty() => from,
            "named" if !operands.is_empty() => operands.to_vec(),
            "named" | "manifest" => vec![UNKNOWN_TEXT],
            "runs" => first.into_iter().collect(),
            "starter" => starter.as_deref().into_iter().collect(),
            "module" => first.filter(|word| names::is_fetched(row.registry, word)).into_iter().collect(),
            _ => Vec::new(),
        };
        specs.extend(row.values("with", self).into_iter().flat_map(names::requirements));
        specs.extend(has_files.then_some(UNKNOWN_TEXT));
        let mut seen = foldhash::HashSet::default();
        let names = specs.into_iter().flat_map(|spec| names::of(row.registry, spec));
        Some(names.filter(|name| seen.insert(name.clone())).collect::<Vec<_>>()).filter(|names| !names.is_empty())
    }
}

#[cfg(test)]
pub(super) fn is_installer(name: &str) -> bool {
    let forms = ["named", "manifest", "runs", "starter", "module", "local"];
    Row::all(name).count() > 0 && Row::all(name).all(|row| forms.contains(&row.form))
}
