//! One entry of the program table, and how it is read. `table/README.md` describes the notation.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::terms::{Output, Properties, Property, Role};

/// The place of one operand, or of any number of them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Slot {
    pub role: Role,
    pub recursive: bool,
    pub repeats: bool,
}

impl Slot {
    fn parse(word: &str) -> Option<Self> {
        let (word, repeats) = strip_end(word, "...");
        let (word, recursive) = strip_end(word, "*");
        let role = Role::named(word)?;
        Some(Self { role, recursive, repeats: repeats || role == Role::Command })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    Nothing,
    /// A value only in the same word: `-i.bak`, `--color=auto`.
    Attached,
    One,
    Two,
}

#[derive(Debug)]
pub(super) struct FlagEntry {
    /// Joined by `|`.
    pub spellings: &'static str,
    pub takes: Takes,
    pub value: Slot,
    pub properties: Properties,
    /// Replaces the entry's operands.
    pub operands: Option<Vec<Slot>>,
}

impl FlagEntry {
    fn parse(word: &'static str) -> Option<Self> {
        let mut parts = word.split(':');
        let head = parts.next()?;
        let (spellings, takes, role) = match head.split_once('=') {
            None => (head, Takes::Nothing, ""),
            Some((spellings, rest)) => match (rest.strip_prefix('?'), rest.strip_prefix('=')) {
                (Some(role), _) => (spellings, Takes::Attached, role),
                (_, Some(role)) => (spellings, Takes::Two, role),
                _ => (spellings, Takes::One, rest),
            },
        };
        let mut flag =
            Self { spellings, takes, value: Slot::parse(role)?, properties: Properties::default(), operands: None };
        for part in parts {
            match argument(part, "as") {
                Some(slots) => flag.operands = Some(slots.split(',').map(Slot::parse).collect::<Option<_>>()?),
                None => flag.properties.add(Property::named(part)?),
            }
        }
        spellings.split('|').all(|name| name.starts_with('-')).then_some(flag)
    }
}

#[derive(Debug, Default)]
struct Flags {
    entries: Vec<FlagEntry>,
    /// Each spelling, with its index in `entries`.
    spellings: Vec<(&'static str, usize)>,
}

/// A program, or one of its subcommands.
#[derive(Debug, Default)]
pub(super) struct Entry {
    /// Joined by `|`; an alias follows its name after `=`.
    pub names: &'static str,
    pub first_release: super::first_release::Then,
    pub operands: Vec<Slot>,
    pub properties: Properties,
    /// The lines below each of its headers.
    flag_texts: SmallVec<[&'static str; 1]>,
    /// Read when first needed: `cargo test` has no flag at all.
    flags: OnceLock<Flags>,
    pub subcommands: Vec<Subcommand>,
    /// How many more words belong to the subcommand, whether they are listed or not.
    pub depth: usize,
    /// The words, joined by `,`, that end a subcommand of any length.
    pub verbs: &'static str,
    /// The names of its handlers, joined by `,`.
    pub handlers: &'static str,
    pub output: Output,
    /// The reader that follows the code which it runs; empty if there is none.
    pub reader: &'static str,
    /// The first words, joined by `+`, of each command that prints set-up code; the commands are joined by `,`.
    pub set_up: &'static str,
    /// The dialect of the SQL that it runs; empty unless it is a database client.
    pub dialect: &'static str,
    /// The words, joined by `+`, that make it a database client; the choices are joined by `,`.
    pub consoles: &'static str,
    /// The scheme of a host or URL that has none; may be empty.
    pub scheme: &'static str,
    /// The variables, joined by `,`, that name its servers.
    pub host_variables: &'static str,
    /// Its rows in `packages/installers.txt`; may be empty.
    pub installer: &'static str,
    /// Its way in `profiles.rs`; may be empty.
    pub profile: &'static str,
}

/// A header and the lines below it.
#[derive(Debug, Clone, Copy)]
struct Section {
    /// The words before the colon, less those that lead to the entry at hand.
    path: &'static str,
    /// All after the colon.
    body: &'static str,
}

impl Section {
    /// The one that opens the text, and the rest. The error is the line at fault.
    fn first(text: &'static str) -> Result<(Self, &'static str), &'static str> {
        let is_header = |start: &usize| !matches!(text.as_bytes().get(*start), Some(b' ' | b'#' | b'\n' | b'\r'));
        let end = text.match_indices('\n').map(|(at, _)| at + 1).find(is_header).unwrap_or(text.len());
        let (own, rest) = text.split_at(end);
        // A name may hold colons too: `heroku pg:psql`.
        let ends_path = |colon: &usize| own.as_bytes().get(colon + 1).is_none_or(u8::is_ascii_whitespace);
        let header = own.lines().next().unwrap_or(own);
        let (path, body) = own.split_at(header.match_indices(':').map(|(at, _)| at).find(ends_path).ok_or(header)?);
        Ok((Self { path, body: body.trim_start_matches(':') }, rest))
    }

    /// The first word of its path, and the section as that word's entry sees it.
    fn descend(self) -> (&'static str, Self) {
        let (names, path) = self.path.split_once(' ').unwrap_or((self.path, ""));
        (names, Self { path, ..self })
    }
}

/// Its entry is read when first needed: a call of git meets one of dozens.
#[derive(Debug)]
pub(super) struct Subcommand {
    pub names: &'static str,
    sections: SmallVec<[Section; 1]>,
    entry: OnceLock<Box<Entry>>,
}

impl Subcommand {
    /// The usual name for this word, if the subcommand goes by it.
    pub fn name_for(&self, word: &str) -> Option<&'static str> {
        name_for(self.names, word)
    }

    /// A test sees to it that each can be read.
    pub fn entry(&self) -> &Entry {
        self.entry.get_or_init(|| Box::new(self.read().unwrap_or_default()))
    }

    fn read(&self) -> Result<Entry, &'static str> {
        let mut entry = Entry { names: self.names, ..Entry::default() };
        self.sections.iter().try_for_each(|&section| entry.add(section))?;
        Ok(entry)
    }
}

impl Entry {
    /// Reads the program whose header opens the text. The error is the word at fault.
    pub fn parse(mut text: &'static str) -> Result<Self, &'static str> {
        let mut program = Self::default();
        while !text.is_empty() {
            let (whole, rest) = Section::first(text)?;
            let (names, section) = whole.descend();
            if program.names.is_empty() {
                program.names = names;
            } else if section.path.is_empty() {
                break;
            } else if program.names != names && name_for(program.names, names).is_none() {
                return Err(whole.path);
            }
            program.add(section)?;
            text = rest;
        }
        Ok(program)
    }

    /// Takes in a section of its own, or keeps it for a subcommand.
    fn add(&mut self, section: Section) -> Result<(), &'static str> {
        if section.path.is_empty() {
            let (description, flags) = section.body.split_once('\n').unwrap_or((section.body, ""));
            self.flag_texts.push(flags);
            return self.describe(description);
        }
        let (names, section) = section.descend();
        let leads_further = !section.path.is_empty();
        let is_meant = |it: &&mut Subcommand| it.names == names || (leads_further && it.name_for(names).is_some());
        match self.subcommands.iter_mut().rfind(is_meant) {
            Some(subcommand) => subcommand.sections.push(section),
            None => self.subcommands.push(Subcommand { names, sections: [section].into(), entry: OnceLock::new() }),
        }
        Ok(())
    }

    /// Adds what follows the colon of a header.
    pub fn describe(&mut self, words: &'static str) -> Result<(), &'static str> {
        for word in words.split_ascii_whitespace() {
            if let Some(slot) = Slot::parse(word) {
                self.operands.push(slot);
            } else if let Some(depth) = argument(word, "depth") {
                self.depth = depth.parse().map_err(|_| word)?;
            } else if let Some(verbs) = argument(word, "verbs") {
                self.verbs = verbs;
            } else if let Some(handlers) = argument(word, "handler") {
                self.handlers = handlers;
            } else if let Some(reader) = argument(word, "reader") {
                self.reader = reader;
            } else if let Some(output) = argument(word, "prints") {
                self.output = Output::named(output).ok_or(word)?;
            } else if let Some(commands) = argument(word, "set-up") {
                self.set_up = commands;
            } else if let Some(dialect) = argument(word, "dialect") {
                self.dialect = dialect;
            } else if let Some(consoles) = argument(word, "console") {
                self.consoles = consoles;
            } else if let Some(installer) = argument(word, "installer") {
                self.installer = installer;
            } else if let Some(profile) = argument(word, "profile") {
                self.profile = profile;
            } else if let Some(scheme) = argument(word, "scheme") {
                self.scheme = scheme;
            } else if let Some(variables) = argument(word, "servers-in") {
                self.host_variables = variables;
            } else {
                self.properties.add(Property::named(word).ok_or(word)?);
            }
        }
        Ok(())
    }

    pub fn flags(&self) -> &[FlagEntry] {
        &self.read_flags().entries
    }

    /// A test sees to it that there are no faulty ones.
    fn read_flags(&self) -> &Flags {
        self.flags.get_or_init(|| {
            let mut flags = Flags::default();
            for flag in self.flag_words().filter_map(FlagEntry::parse) {
                flags.spellings.extend(flag.spellings.split('|').map(|name| (name, flags.entries.len())));
                flags.entries.push(flag);
            }
            flags
        })
    }

    fn flag_words(&self) -> impl Iterator<Item = &'static str> {
        let lines = self.flag_texts.iter().flat_map(|text| text.lines());
        lines.filter(|line| !line.trim_ascii_start().starts_with('#')).flat_map(str::split_ascii_whitespace)
    }

    /// A word that cannot be read, among its flags or in a subcommand.
    #[cfg(test)]
    pub fn fault(&self) -> Option<&'static str> {
        let below = |subcommand: &Subcommand| subcommand.read().map_or_else(Some, |entry| entry.fault());
        self.flag_words().find(|word| FlagEntry::parse(word).is_none()).or(self.subcommands.iter().find_map(below))
    }

    pub fn flag(&self, name: &str) -> Option<&FlagEntry> {
        let Flags { entries, spellings } = self.read_flags();
        spellings.iter().find(|(spelling, _)| *spelling == name).and_then(|(_, index)| entries.get(*index))
    }

    /// The one flag whose long name starts this way, and that name.
    pub fn abbreviated(&self, start: &str) -> Option<(&'static str, &FlagEntry)> {
        let Flags { entries, spellings } = self.read_flags();
        let mut fitting = spellings.iter().filter(|(spelling, _)| spelling.starts_with(start));
        let &(name, index) = fitting.next()?;
        fitting.all(|(_, other)| *other == index).then_some(name).zip(entries.get(index))
    }

    /// This entry and all below it.
    pub fn family(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.subcommands.iter().flat_map(|it| it.entry().family())).collect()
    }
}

fn name_for(names: &'static str, word: &str) -> Option<&'static str> {
    names.split('|').find(|group| group.split('=').any(|name| name == word))?.split('=').next()
}

fn strip_end<'a>(word: &'a str, end: &str) -> (&'a str, bool) {
    word.strip_suffix(end).map_or((word, false), |rest| (rest, true))
}

/// The `x` of `name(x)`.
fn argument<'a>(word: &'a str, name: &str) -> Option<&'a str> {
    word.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')
}
