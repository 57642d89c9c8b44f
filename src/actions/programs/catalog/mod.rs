//! The program table for those who write rules: what `program`, `subcommand`, `flags` and `operands` can hold.
//!
//! A [`Program`] is a tree of [`Form`]s: the program alone, and each subcommand that the table lists. The table lists
//! only what a command cannot be read without, so a subcommand or a flag that it lacks may still reach a rule. To
//! learn what the fields hold for given words, [`read`] them.

mod narrowing;
#[cfg(test)]
mod tests;

pub(crate) use super::entry::Takes;
use super::entry::{Entry, FlagEntry, Slot};
use super::options::ends_subcommand;
pub(crate) use super::terms::{Properties, Property, Role};
use super::{Arg, Invocation, lists_words, table};
use crate::model::{Command, SymbolicStr};

/// Every name in the table. `mkfs.*` stands for any suffix.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    table::programs().into_iter().flat_map(|(names, _)| names.split('|'))
}

/// The names by subject, under the first sentence of each file of the table.
pub(crate) fn areas() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    table::AREAS.iter().map(|area| {
        let title = area.trim_start_matches("# ").split(['.', '\n']).next().unwrap_or_default();
        (title, table::programs_in(area).into_iter().flat_map(|(names, _)| names.split('|')).collect())
    })
}

/// What `program` holds for a command's first word: `/usr/bin/git` and `git.exe` are `git`.
pub(crate) fn base_name(typed: &str) -> String {
    super::program_named(&SymbolicStr::literal(typed)).shown().into_owned()
}

/// Every word in the text of the table, in no order and with repeats. Flags have their dashes.
pub(crate) fn words() -> impl Iterator<Item = &'static str> {
    table::AREAS.iter().flat_map(|area| area.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_'))
}

/// Whether this flag gives some program its `profile`.
pub(crate) fn chooses_profile(flag: &str) -> bool {
    ["kubectl", "aws", "gcloud"].into_iter().filter_map(super::profiles::way).any(|(_, flags, _)| flags.contains(&flag))
}

/// Finds a program as a command does: `python3.12` is `python`. `None` if the table lacks it, and then it is read as
/// [`Form::unlisted`].
pub(crate) fn program(name: &str) -> Option<Program> {
    let entry = table::lookup(name)?;
    let own_names = table::header_names(name)?;
    let has_handler = |name: &str| entry.handlers.split(',').any(|handler| handler == name);
    // That handler reads the words as those of `docker compose`.
    let docker = table::lookup("docker").filter(|_| has_handler("compose"));
    let compose = docker.as_deref().and_then(|it| it.subcommands.iter().find(|it| it.name_for("compose").is_some()));
    let mut root = Form::of(compose.map_or(&entry, |it| it.entry()), String::new(), Vec::new(), &Above::default());
    if !lists_words(&entry) {
        root.next = Next::Guessed;
    } else if !entry.handlers.is_empty() && matches!(root.next, Next::Nothing | Next::Words(_)) {
        // A handler may add words to the subcommand, as that of `aws` does.
        let found = read(name, &["a", "b", "c"]).subcommand;
        root.next = found.map_or(Next::Nothing, |words| Next::Words(words.split(' ').count()));
    }
    Some(Program {
        names: own_names.split('|').collect(),
        root,
        has_handler: !entry.handlers.is_empty(),
        follows_code: !entry.reader.is_empty(),
        has_packages: !entry.installer.is_empty(),
        has_profile: Invocation::of(&SymbolicStr::literal(name), &[], None).selection().is_some(),
        has_pushes: entry.profile == "git",
        has_sql: !entry.consoles.is_empty() || entry.family().iter().any(|it| !it.dialect.is_empty()),
    })
}

/// What the fields hold for the words after a program's name. They are plain text, which no shell expands.
/// People's rules also match the result's `first_reading`.
pub(crate) fn read<W: AsRef<str>>(program: &str, words: &[W]) -> Command {
    let all = std::iter::once(program).chain(words.iter().map(W::as_ref));
    let args: Vec<_> = all.map(|word| Arg::new(&*SymbolicStr::literal(word))).collect();
    let program = SymbolicStr::literal(program);
    Invocation::of(&program, args.get(1..).unwrap_or_default(), None).command(&args, Vec::new(), false)
}

#[derive(Debug, Clone)]
pub(crate) struct Program {
    /// All are read alike, but `program` holds the one that was typed.
    pub names: Vec<&'static str>,
    pub root: Form,
    /// Code corrects what the table says, so there may be more flags and targets.
    pub has_handler: bool,
    /// `inspect code` follows the scripts or tasks that it runs.
    pub follows_code: bool,
    /// Whether it can have the fields `packages`, `profile`, `pushes_to`, and `sql` with `statements`.
    pub has_packages: bool,
    pub has_profile: bool,
    pub has_pushes: bool,
    pub has_sql: bool,
}

impl Program {
    /// The deepest listed form that the words start with, aliases included, and the words that are left.
    pub fn find<'w, W: AsRef<str>>(&self, mut words: &'w [W]) -> (&Form, &'w [W]) {
        let mut form = &self.root;
        while let Some((word, rest)) = words.split_first()
            && let Some(next) = form.subcommands.iter().find(|it| it.words.contains(&word.as_ref()))
        {
            (form, words) = (next, rest);
        }
        (form, words)
    }

    /// Whether `subcommand` is ever present.
    pub fn has_subcommands(&self) -> bool {
        self.root.next != Next::Nothing
    }
}

/// A program alone, or with one of its subcommands.
#[derive(Debug, Clone)]
pub(crate) struct Form {
    /// What `subcommand` holds, as in `stash drop`. Empty for the program alone.
    pub subcommand: String,
    /// The last word of that, and then its aliases, which `subcommand` does not hold.
    pub words: Vec<&'static str>,
    /// Which of the following words are added to `subcommand`.
    pub next: Next,
    /// Its own, and then those that it takes over from the forms above it.
    pub flags: Vec<Flag>,
    pub operands: Vec<Operand>,
    /// With those of the forms above it.
    pub properties: Properties,
    pub subcommands: Vec<Form>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Next {
    /// None: they are operands.
    Nothing,
    /// One of the listed subcommands. Any other word is an operand.
    Listed,
    /// This many, listed or not. A listed one may take fewer or more.
    Words(usize),
    /// All up to the first of these verbs, in which a final `*` stands for any ending.
    UpToVerb(Vec<&'static str>),
    /// The first operand, if it is a plain word. It stays among the operands.
    Guessed,
}

#[derive(Debug, Clone)]
pub(crate) struct Flag {
    /// A rule may name any of them, and matches all.
    pub spellings: Vec<&'static str>,
    pub takes: Takes,
    pub value: Operand,
    pub properties: Properties,
    /// What the operands are once it is given, if that changes.
    pub operands: Option<Vec<Operand>>,
    /// It is listed for a form above this one.
    pub is_inherited: bool,
}

/// What is done with an operand, or with a flag's value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Operand {
    pub role: Role,
    pub recursive: bool,
    pub repeats: bool,
}

/// What the words before a form leave in force, as `options::Reader::subcommand` keeps it.
#[derive(Default)]
struct Above {
    words_wanted: usize,
    verbs: &'static str,
    properties: Properties,
    flags: Vec<Flag>,
}

impl Form {
    /// How a program that the table lacks is read.
    pub fn unlisted() -> Self {
        Self { next: Next::Guessed, ..Self::of(&super::UNLISTED, String::new(), Vec::new(), &Above::default()) }
    }

    fn of(entry: &Entry, subcommand: String, words: Vec<&'static str>, above: &Above) -> Self {
        let words_wanted = if entry.operands.is_empty() { above.words_wanted.max(entry.depth) } else { entry.depth };
        let so_far = SymbolicStr::literal(&subcommand);
        let ends_in_verb = ends_subcommand(above.verbs, &so_far, so_far.after_last(' '));
        let verbs = if entry.verbs.is_empty() && !ends_in_verb { above.verbs } else { entry.verbs };
        let next = match () {
            () if !verbs.is_empty() => Next::UpToVerb(verbs.split(',').collect()),
            () if words_wanted > 0 => Next::Words(words_wanted),
            () if entry.subcommands.is_empty() => Next::Nothing,
            () if entry.operands.is_empty() => Next::Words(1),
            () => Next::Listed,
        };
        let mut properties = above.properties;
        properties.add_all(entry.properties);
        let mut flags: Vec<_> = entry.flags().iter().map(Flag::of).collect();
        for mut flag in above.flags.iter().cloned() {
            flag.spellings.retain(|name| entry.flag(name).is_none());
            flags.extend(Some(Flag { is_inherited: true, ..flag }).filter(|it| !it.spellings.is_empty()));
        }
        let inherited = if properties.has(Property::Global) { flags.clone() } else { Vec::new() };
        let above = Above { words_wanted: words_wanted.saturating_sub(1), verbs, properties, flags: inherited };
        let mut subcommands: Vec<Self> = Vec::new();
        for (below, group) in entry.subcommands.iter().flat_map(|it| it.names.split('|').map(move |group| (it, group)))
        {
            let name = group.split('=').next().unwrap_or(group);
            // The first entry with a name is the one that is found.
            if !subcommands.iter().any(|it| it.words.contains(&name)) {
                let whole = format!("{subcommand} {name}").trim_start().to_owned();
                subcommands.push(Self::of(below.entry(), whole, group.split('=').collect(), &above));
            }
        }
        let operands = entry.operands.iter().map(Operand::of).collect();
        Self { subcommand, words, next, flags, operands, properties, subcommands }
    }

    /// This form and all below it.
    pub fn family(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.subcommands.iter().flat_map(Self::family)).collect()
    }

    pub fn flag(&self, spelling: &str) -> Option<&Flag> {
        self.flags.iter().find(|flag| flag.spellings.contains(&spelling))
    }
}

impl Flag {
    fn of(entry: &FlagEntry) -> Self {
        Self {
            spellings: entry.spellings.split('|').collect(),
            takes: entry.takes,
            value: Operand::of(&entry.value),
            properties: entry.properties,
            operands: entry.operands.as_ref().map(|slots| slots.iter().map(Operand::of).collect()),
            is_inherited: false,
        }
    }

    /// The spelling that reads best in a rule: the first long one.
    pub fn name(&self) -> &'static str {
        let long = self.spellings.iter().find(|name| name.len() > 2);
        long.or(self.spellings.first()).copied().unwrap_or_default()
    }
}

impl Operand {
    fn of(slot: &Slot) -> Self {
        Self { role: slot.role, recursive: slot.recursive, repeats: slot.repeats }
    }
}
