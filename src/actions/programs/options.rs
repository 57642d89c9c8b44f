//! Sorts a command's words into subcommand, flags and operands, as its entry directs.
//!
//! The program may read the words otherwise. One that is not fully known may be a flag, or several
//! words. An unlisted flag may take the next word, so in `git log --new -- --output=x` the `--` may
//! end nothing. The reader follows the likely reading, and notes in `Invocation::may_hide_flag` that
//! another one has a further flag.

use super::entry::{Entry, FlagEntry, Slot, Takes};
use super::negation::Negations;
use super::{Arg, ExpandsTo, Invocation, Property, Role};
use crate::model::symbolic::{UNKNOWN_TEXT, is_wildcard, symbolic};
use crate::model::{Flag, SymbolicStr, SymbolicText};

/// No program has this many short flags.
const MAX_CLUSTER: usize = 256;

pub(super) fn read(invocation: &mut Invocation<'_>, program: &Entry) {
    let first = read_once(invocation, program, false);
    let runs_listed =
        |invocation: &Invocation<'_>| invocation.commands.iter().filter_map(|words| words.first()).any(is_listed);
    if !first.has_doubtful_flag || !invocation.listed || runs_listed(invocation) {
        return;
    }
    // In `kubectl --new-flag x delete`, the `x` may be a value.
    let mut other = Invocation {
        program: invocation.program,
        words: invocation.words,
        stdin: invocation.stdin,
        ..Invocation::default()
    };
    other.listed = true;
    if read_once(&mut other, program, true).has_listed_subcommand && !first.has_listed_subcommand {
        invocation.opaque = Some("an option that is not known may hide the subcommand");
    } else if runs_listed(&other) {
        invocation.commands.append(&mut other.commands);
    }
}

fn is_listed(name: &Arg) -> bool {
    super::entry_of(name.text.after_last('/')).is_some_and(|entry| super::lists_words(&entry))
}

/// Whether the last word of the subcommand so far is one of the verbs, which are joined by `,`.
pub(super) fn ends_subcommand(verbs: &'static str, so_far: &SymbolicStr, word: &SymbolicStr) -> bool {
    let is_verb = |verb: &'static str| verb.strip_suffix('*').map_or(word == verb, |start| word.starts_with(start));
    // In `gcloud deploy targets delete`, the first word is a group.
    let is_first = so_far.trim_start_matches("alpha ").trim_start_matches("beta ").is_one_of(&["deploy", "run"]);
    verbs.split_terminator(',').any(is_verb) && !is_first
}

#[derive(Clone, Copy, Default)]
struct Reading {
    /// An unlisted flag stands before the first operand, which may be its value.
    has_doubtful_flag: bool,
    has_listed_subcommand: bool,
}

fn read_once(invocation: &mut Invocation<'_>, program: &Entry, unlisted_take_values: bool) -> Reading {
    let mut reader = Reader {
        rest: invocation.words,
        entry: program,
        outer: Vec::new(),
        slots: &program.operands,
        words_wanted: program.depth,
        verbs: program.verbs,
        listed: true,
        flags_ended: false,
        code_given: false,
        may_want_value: false,
        may_be_misaligned: false,
        operands: Vec::new(),
        unlisted_take_values,
        reading: Reading::default(),
        negations: Negations::default(),
        invocation,
    };
    reader.invocation.properties = program.properties;
    reader.invocation.connect_as(program);
    while let Some(word) = reader.next() {
        reader.word(word);
    }
    let reading = reader.reading;
    reader.negations.apply(&mut reader.invocation.flags);
    reader.assign_roles();
    reading
}

struct Reader<'a, 'e, 'u> {
    invocation: &'u mut Invocation<'a>,
    rest: &'a [Arg],
    entry: &'e Entry,
    /// The entries above this one whose flags still apply.
    outer: Vec<&'e Entry>,
    slots: &'e [Slot],
    words_wanted: usize,
    verbs: &'static str,
    /// Each word of the subcommand so far has an entry.
    listed: bool,
    flags_ended: bool,
    /// A flag gave the pattern or script, so no operand does.
    code_given: bool,
    /// The last flag may take a value that the reader has not given it.
    may_want_value: bool,
    /// A `--`, or a flag that took the next word, may itself have been a value.
    may_be_misaligned: bool,
    operands: Vec<&'a Arg>,
    unlisted_take_values: bool,
    reading: Reading,
    negations: Negations,
}

impl<'a, 'e> Reader<'a, 'e, '_> {
    fn next(&mut self) -> Option<&'a Arg> {
        let (word, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(word)
    }

    /// The next word, as the value of a flag.
    fn value(&mut self) -> Option<&'a SymbolicStr> {
        let word = self.next()?;
        self.may_be_misaligned |= std::mem::take(&mut self.may_want_value);
        self.passes_over(word);
        self.invocation.may_hide_flag |= match word.expands_to {
            ExpandsTo::OneWord => word.may_shift_words() && self.awaits_command(),
            _ => word.may_hide_flag() || self.awaits_command() || self.awaits_subcommand(),
        };
        self.invocation.may_misread_word |= self.may_be_a_file(word) || self.may_be_a_flag(word);
        self.may_want_value = word.may_shift_words();
        Some(&word.text)
    }

    /// In `go test -skip -run -exec=x`, the unlisted `-skip` takes `-run`. And a global flag may be a switch here.
    fn may_be_a_flag(&self, value: &Arg) -> bool {
        let has_its_looks =
            value.text.strip_prefix('-').is_some_and(|it| it.starts_with(|c: char| c == '-' || c.is_alphabetic()));
        has_its_looks && (self.may_be_misaligned || self.has(Property::Global))
    }

    /// Whether a flag's value may be read as a file after all. A glob may give several words, and BSD's filters take
    /// no flags after a file, so there `head a -n b` prints `b`.
    fn may_be_a_file(&self, value: &Arg) -> bool {
        let reads = |slots: &[Slot]| slots.iter().any(|slot| matches!(slot.role, Role::Read | Role::Guess));
        let is_filter = [Property::Filter, Property::Relays, Property::Summarises].iter().any(|it| self.has(*it));
        let is_late = is_filter
            && !self.has(Property::Exact)
            && !self.has(Property::Here)
            && reads(self.slots.get(..self.operands.len()).unwrap_or(self.slots));
        let is_count = value.text.chars().all(|c| c.is_ascii_digit() || "+-,".contains(c));
        reads(self.slots) && value.may_shift_words() || is_late && !is_count
    }

    /// Notes a word that is not read as a flag, whatever it looks like.
    fn passes_over(&mut self, word: &Arg) {
        self.invocation.may_hide_flag |= self.may_be_misaligned && (word.text.starts_with('-') || word.may_hide_flag());
    }

    fn awaits_command(&self) -> bool {
        self.slots.iter().skip(self.operands.len()).any(|slot| slot.role == Role::Command)
    }

    fn awaits_subcommand(&self) -> bool {
        self.operands.is_empty() && self.listed && !self.entry.subcommands.is_empty()
    }

    fn has(&self, one: Property) -> bool {
        self.invocation.properties.has(one)
    }

    fn word(&mut self, word: &'a Arg) {
        let text = word.text.as_symbolic();
        let is_flag = text.len() > 1 && (text.starts_with('-') || (text.starts_with('+') && self.has(Property::Plus)));
        self.invocation.may_hide_flag |= !self.flags_ended && word.may_hide_flag();
        if self.flags_ended {
            self.passes_over(word);
            self.operand(word);
        } else if text == "--" {
            self.may_be_misaligned |= self.may_want_value;
            self.flags_ended = true;
        } else if let Some(flag) = self.entry.flag("-").filter(|_| text == "-") {
            self.flag(text, Some(flag), None);
        } else if !is_flag {
            self.operand(word);
        } else if text.starts_with("--") || self.has(Property::SingleDash) || self.is_whole_flag(text) {
            self.long(text);
        } else {
            self.cluster(text);
        }
    }

    fn operand(&mut self, word: &'a Arg) {
        self.may_want_value = false;
        self.invocation.may_hide_flag |=
            word.expands_to != ExpandsTo::OneWord && (self.awaits_command() || self.awaits_subcommand());
        if self.operands.is_empty() && self.subcommand(&word.text) {
            return;
        }
        let slot = self.slots.get(self.operands.len()).copied().unwrap_or_default();
        if slot.role == Role::Command && self.has(Property::Assignments) && word.text.contains('=') {
            self.invocation.add(Role::Assign, &word.text);
            return;
        }
        self.flags_ended |=
            self.has(Property::Ordered) || (slot.repeats && matches!(slot.role, Role::Command | Role::Code));
        self.operands.push(word);
    }

    /// Takes the word as part of the subcommand, if one is due.
    fn subcommand(&mut self, word: &SymbolicStr) -> bool {
        let choices = if self.listed { self.entry.subcommands.as_slice() } else { &[] };
        let found = choices.iter().find_map(|choice| Some((choice.name_for(word.known()?)?, choice.entry())));
        // An entry with operands of its own takes only the subcommands that it lists.
        let any_word = !choices.is_empty() && self.entry.operands.is_empty();
        if found.is_none() && !any_word && self.words_wanted == 0 && self.verbs.is_empty() {
            return false;
        }
        let name = found.map_or(word, |(name, _)| SymbolicStr::constant(name));
        match &mut self.invocation.subcommand {
            Some(so_far) => so_far.extend([SymbolicStr::constant(" "), name]),
            none => *none = Some(name.to_owned()),
        }
        self.words_wanted = self.words_wanted.saturating_sub(1);
        if ends_subcommand(self.verbs, self.invocation.subcommand.as_deref().unwrap_or_default(), word) {
            self.verbs = "";
        }
        let entry = found.map_or(&*super::UNLISTED, |(_, entry)| entry);
        if self.has(Property::Global) {
            self.outer.push(self.entry);
        }
        self.invocation.properties.add_all(entry.properties);
        self.invocation.connect_as(entry);
        // A listed subcommand with operands is whole: `gh api PATH`.
        let is_whole = found.is_some() && !entry.operands.is_empty();
        self.words_wanted = if is_whole { entry.depth } else { self.words_wanted.max(entry.depth) };
        if !entry.verbs.is_empty() {
            self.verbs = entry.verbs;
        }
        self.entry = entry;
        self.slots = &entry.operands;
        self.listed = found.is_some();
        self.reading.has_listed_subcommand |= found.is_some();
        self.flags_ended = false;
        true
    }

    fn entries(&self) -> impl Iterator<Item = &'e Entry> {
        std::iter::once(self.entry).chain(self.outer.iter().rev().copied())
    }

    fn find(&self, name: &SymbolicStr) -> Option<&'e FlagEntry> {
        let name = name.known()?;
        self.entries().find_map(|entry| entry.flag(name))
    }

    /// Whether a word with one dash is no cluster: `-20`, or a listed name such as `-name`.
    fn is_whole_flag(&self, text: &SymbolicStr) -> bool {
        let name = text.before('=');
        name.len() > 2 && (name.chars().skip(1).all(|c| c.is_ascii_digit()) || self.find(name).is_some())
    }

    fn long(&mut self, text: &'a SymbolicStr) {
        let (mut name, attached) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        let mut flag = self.find(name);
        if flag.is_none() && self.has(Property::SingleDash) {
            // Go's flag parser takes two dashes for one.
            name = name.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(name);
            flag = self.find(name);
        } else if flag.is_none()
            && name.len() > 2
            && !self.has(Property::Exact)
            && let Some((full, entry)) = self.entries().find_map(|entry| entry.abbreviated(name.known()?))
        {
            name = SymbolicStr::constant(full);
            flag = Some(entry);
        }
        if let Some(stem) = name.strip_prefix("--no-").filter(|_| attached.is_none()) {
            // A listed `--no-data` is a flag of its own, and no start of `--no-databases`.
            self.cancel(symbolic!["--", stem], flag.is_none());
        }
        self.flag(name, flag, attached);
    }

    /// Takes back a flag that stood earlier. Of its traits, only those that make the program harmless go.
    fn cancel(&mut self, mut name: SymbolicText, may_be_abbreviated: bool) {
        let mut flag = self.find(&name);
        if flag.is_none()
            && may_be_abbreviated
            && !self.has(Property::Exact)
            && let Some((full, entry)) = self.entries().find_map(|entry| entry.abbreviated(name.known()?))
        {
            name = full.into();
            flag = Some(entry);
        }
        let mut was_harmless = name == "--dry-run";
        for harmless in [Property::DryRun, Property::Inert] {
            if flag.is_some_and(|flag| flag.properties.has(harmless)) {
                self.invocation.properties.remove(harmless);
                was_harmless = true;
            }
        }
        // In `--force --unlisted --no-force`, the last word may be a value.
        let is_switch = flag.is_none_or(|flag| matches!(flag.takes, Takes::Nothing | Takes::Attached));
        if was_harmless || is_switch && !self.may_want_value {
            self.negations.note(name, self.invocation.flags.len());
        }
    }

    fn cluster(&mut self, text: &'a SymbolicStr) {
        let Some((sign, mut letters)) = text.split_first_char() else { return };
        let first_flag = self.invocation.flags.len();
        let mut has_unlisted = false;
        while let Some((letter, rest)) = letters.split_first_char() {
            letters = rest;
            if self.invocation.flags.len() - first_flag >= MAX_CLUSTER {
                self.invocation.opaque = Some("it has too many flags in one word");
                return;
            }
            let mut name = symbolic!['-', letter];
            let mut flag = self.find(&name);
            if sign == '+' {
                name = symbolic![sign, letter];
                flag = flag.filter(|flag| flag.takes != Takes::Nothing || letter == 'c');
            }

            // The rest of the word may be the value of an unlisted letter.
            self.may_want_value |= has_unlisted;
            has_unlisted |= flag.is_none();
            // bash takes the value of `-o` from the next word and goes on with the cluster; zsh reads `-oerrexit`.
            let skips_ahead =
                self.has(Property::OptionAhead) || self.has(Property::ShortOptionAhead) && rest.len() < "noglob".len();
            // So does `tree` with every value, but for that of `-L2`.
            let is_tree_value = self.has(Property::ValuesAhead)
                && flag.is_some_and(|flag| flag.takes == Takes::One)
                && !(letter == 'L' && rest.known().is_some_and(|depth| depth.parse::<u32>().is_ok()));
            if is_tree_value || skips_ahead && matches!(letter, 'o' | 'O') {
                self.flag(&name, flag, None);
                continue;
            }
            let ends_cluster = match flag {
                Some(flag) => flag.takes != Takes::Nothing,
                None => !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || is_wildcard(c)),
            };
            if ends_cluster {
                let attached =
                    rest.strip_prefix('=').filter(|value| !value.is_empty()).or((!rest.is_empty()).then_some(rest));
                return self.flag(&name, flag, attached);
            }
            self.record(name, flag, None);
        }
        self.may_want_value = false;
    }

    /// Handles a flag that ends its word, and so may take the next.
    fn flag(&mut self, name: &SymbolicStr, flag: Option<&'e FlagEntry>, attached: Option<&'a SymbolicStr>) {
        let Some(entry) = flag else {
            self.may_want_value = attached.is_none() && !name.chars().skip(1).all(|c| c.is_ascii_digit());
            if let Some(value) = attached.filter(|_| self.slots.iter().any(|slot| slot.role == Role::Guess)) {
                self.invocation.add(Role::Guess, value);
            }
            if attached.is_none() && self.may_be_value() {
                self.reading.has_doubtful_flag = true;
                if self.unlisted_take_values {
                    let value = self.next().map(|word| word.text.as_symbolic());
                    return self.record(name.to_owned(), None, value);
                }
            }
            // Nobody knows whether this flag takes the next word, so that is both a value and an operand.
            let next = self.rest.first().map(|word| word.text.as_symbolic()).filter(|text| !text.starts_with('-'));
            let next = next.filter(|_| name.starts_with("--") || !self.listed || !self.invocation.listed);
            return self.record(name.to_owned(), None, attached.or(next));
        };
        let mut value = attached;
        if value.is_none() && matches!(entry.takes, Takes::One | Takes::Two) {
            value = self.value();
        } else {
            // With an empty `x`, `-n"$x"` takes the next word.
            self.may_want_value = value == Some(UNKNOWN_TEXT) && !name.starts_with("--");
        }
        let used = if entry.takes == Takes::Two { self.value() } else { value };
        if let Some(text) = used {
            self.code_given |= matches!(entry.value.role, Role::Pattern | Role::Inline | Role::Script | Role::Code);
            self.invocation.fill(entry.value, text, false);
        }
        self.record(name.to_owned(), flag, value);
    }

    /// Whether the next word stands where a subcommand or a command is due, and is none that the table knows.
    fn may_be_value(&self) -> bool {
        let Some(next) = self.rest.first().filter(|next| self.operands.is_empty() && !next.text.starts_with('-'))
        else {
            return false;
        };
        match self.entry.subcommands.as_slice() {
            [] => self.slots.iter().any(|slot| slot.role == Role::Command) && !is_listed(next),
            choices => next.text.known().is_some_and(|word| choices.iter().all(|it| it.name_for(word).is_none())),
        }
    }

    fn record(&mut self, name: SymbolicText, entry: Option<&'e FlagEntry>, value: Option<&SymbolicStr>) {
        if let Some(entry) = entry {
            // `--dry-run=false` switches it off.
            if entry.takes == Takes::One || !value.is_some_and(|value| value.is_one_of(&["false", "0", "none"])) {
                self.invocation.properties.add_all(entry.properties);
            }
            self.flags_ended |= entry.properties.has(Property::Stop);
            self.slots = entry.operands.as_deref().unwrap_or(self.slots);
        } else if name.has_wildcard() {
            self.invocation.properties.add(Property::Recursive);
            self.invocation.may_hide_flag = true;
        }
        let peeks = entry.is_some_and(|entry| entry.properties.has(Property::Peeks));
        let next = self.rest.first().map(|word| word.text.as_symbolic()).filter(|it| peeks && !it.starts_with('-'));
        let value = value.or(next);
        let spellings = entry.map_or("", |entry| entry.spellings);
        self.invocation.flags.push(Flag { name, spellings, value: value.map(SymbolicStr::to_owned) });
    }

    fn assign_roles(self) {
        let Self { invocation, mut slots, operands, code_given, .. } = self;
        if code_given && slots.first().is_some_and(|slot| matches!(slot.role, Role::Pattern | Role::Script)) {
            slots = slots.get(1..).unwrap_or_default();
        }
        invocation.operands = operands.iter().map(|word| word.text.clone()).collect();
        let mut rest = operands.as_slice();
        for (index, slot) in slots.iter().enumerate() {
            // Later slots take the last operands, but leave this one the first.
            let later = slots.len() - index - 1;
            let count = if slot.repeats { rest.len().saturating_sub(later).max(1) } else { 1 };
            let (taken, left) = rest.split_at(count.min(rest.len()));
            rest = left;
            // In `grep .* a`, the shell makes files of all but the first name.
            invocation.may_misread_word |= taken.iter().any(|word| match slot.role {
                Role::Pattern => word.may_shift_words(),
                role => role == Role::Read && word.expands_to == ExpandsTo::AnyWords,
            });
            match slot.role {
                _ if taken.is_empty() => invocation.lacks(*slot),
                Role::Command => invocation.commands.push(taken.iter().copied().cloned().collect()),
                Role::Code if slot.repeats => {
                    invocation.add(Role::Code, &SymbolicText::join(taken.iter().map(|word| &word.text), " "));
                }
                _ => taken.iter().for_each(|word| invocation.fill(*slot, &word.text, true)),
            }
        }
    }
}
