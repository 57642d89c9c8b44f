//! Words that commands are made of, and which misspellings of them are likely.
//!
//! The program table lists few subcommands and flags, so a word that it lacks proves nothing. A slip is believed only
//! if it is of a kind that seldom makes another real name, and if the result is no word that is known from the table or
//! from `words.txt`.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use crate::actions::programs::catalog;

/// The sections of `words.txt`, which explains them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Verb,
    Noun,
    Word,
    Alone,
    Flag,
    Tool,
    NounFirst,
    Group,
    Late,
    Script,
    Place,
    PlaceFlag,
    Assigning,
    Repeated,
    Builder,
    Module,
    Sql,
    OneDash,
    Program,
    Lookalike,
}

const HEADINGS: [(&str, Kind); 20] = [
    ("verbs:", Kind::Verb),
    ("nouns:", Kind::Noun),
    ("words:", Kind::Word),
    ("alone:", Kind::Alone),
    ("flags:", Kind::Flag),
    ("tools:", Kind::Tool),
    ("noun-first:", Kind::NounFirst),
    ("groups:", Kind::Group),
    ("late:", Kind::Late),
    ("scripts:", Kind::Script),
    ("places:", Kind::Place),
    ("place-flags:", Kind::PlaceFlag),
    ("assigning:", Kind::Assigning),
    ("repeated:", Kind::Repeated),
    ("builders:", Kind::Builder),
    ("modules:", Kind::Module),
    ("sql:", Kind::Sql),
    ("one-dash:", Kind::OneDash),
    ("programs:", Kind::Program),
    ("lookalikes:", Kind::Lookalike),
];
const SEPARATORS: [char; 3] = ['-', ':', '_'];

static SECTIONS: LazyLock<HashMap<Kind, Vec<&'static str>>> = LazyLock::new(|| {
    let (mut sections, mut kind) = (HashMap::<Kind, Vec<_>>::default(), Kind::Lookalike);
    for word in include_str!("words.txt").lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
    {
        match HEADINGS.iter().find(|(heading, _)| *heading == word) {
            Some((_, next)) => kind = *next,
            None => sections.entry(kind).or_default().push(word),
        }
    }
    sections.values_mut().for_each(|words| words.sort_unstable());
    sections
});

static PROGRAMS: LazyLock<HashSet<&'static str>> = LazyLock::new(|| {
    catalog::names().chain([Kind::Tool, Kind::Builder, Kind::Program].into_iter().flat_map(all)).collect()
});

/// Every known word, and every part of one.
static KNOWN: LazyLock<HashSet<&'static str>> = LazyLock::new(|| {
    let words = catalog::words().chain(SECTIONS.values().flatten().copied());
    words.flat_map(|word| word.split(SEPARATORS).chain([word])).collect()
});

pub(super) fn all(kind: Kind) -> impl Iterator<Item = &'static str> {
    SECTIONS.get(&kind).into_iter().flatten().copied()
}

pub(super) fn has(kind: Kind, word: &str) -> bool {
    SECTIONS.get(&kind).is_some_and(|words| words.binary_search(&word).is_ok())
}

/// For a word that is listed as `program+word`.
pub(super) fn has_for(kind: Kind, program: &str, word: &str) -> bool {
    has(kind, &format!("{program}+{word}"))
}

/// `delete`, `delete-bucket` or `apps:destroy`.
pub(super) fn is_verb(word: &str) -> bool {
    word.rsplit(':').next().and_then(|it| it.split('-').next()).is_some_and(|it| has(Kind::Verb, &it.to_lowercase()))
}

/// Whether the program has this word only after another, as `gh` has `merge`.
pub(super) fn is_late_verb(program: &str, word: &str) -> bool {
    let is_alone = has(Kind::Alone, word) || has_for(Kind::Alone, program, word);
    let is_late = has(Kind::NounFirst, program) && !word.contains(' ') && is_verb(word) && !is_alone;
    is_late || has_for(Kind::Late, program, word)
}

/// Whether the program runs this word after `-m`.
pub(super) fn is_module(program: &str, word: &str) -> bool {
    program.starts_with("python") && has(Kind::Module, word)
}

/// `iam`, `instance` or `instances`.
pub(super) fn is_group(word: &str) -> bool {
    has(Kind::Group, word) || has(Kind::Noun, word) || word.strip_suffix('s').is_some_and(|one| has(Kind::Noun, one))
}

/// The known program of this name, without its version.
pub(super) fn program(name: &str) -> Option<&'static str> {
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    PROGRAMS.get(name).or_else(|| PROGRAMS.get(bare)).copied()
}

/// `instances` or `service-account`.
pub(super) fn is_noun(word: &str) -> bool {
    !is_verb(word) && word.rsplit('-').next().is_some_and(|last| has(Kind::Noun, last) || last.ends_with('s'))
}

pub(super) fn programs() -> impl Iterator<Item = &'static str> {
    PROGRAMS.iter().copied()
}

pub(super) fn is_program(name: &str) -> bool {
    program(name).is_some()
}

/// Whether letters after one dash are a long flag, and no cluster.
pub(super) fn is_made_of_words(text: &str) -> bool {
    text.contains('-') || [Kind::Verb, Kind::Noun, Kind::Word].into_iter().any(|kind| has(kind, text))
}

/// The candidate that is most likely meant, and whether it is the only one.
pub(super) fn slip(written: &str, candidates: impl Iterator<Item = &'static str>) -> Option<(&'static str, bool)> {
    let mut close: Vec<_> = candidates.filter(|meant| is_slip(written, meant)).collect();
    close.sort_unstable_by_key(|meant| (meant.len() < written.len(), *meant));
    close.dedup();
    let meant = *close.first()?;
    let is_real = |part: &str| KNOWN.contains(part) || part.strip_suffix('s').is_some_and(|one| KNOWN.contains(one));
    // `--all-namespace` and `force_unlock` are made of real words.
    let is_other_form = meant.trim_start_matches('-').contains('-')
        && (meant.strip_suffix('s') == Some(written) || meant == written.replace('_', "-"));
    let is_taken = KNOWN.contains(written) || !is_other_form && written.split(SEPARATORS).all(is_real);
    (!is_taken).then_some((meant, close.len() == 1))
}

/// With each part that is a slip for a common word put right.
pub(super) fn respelt(written: &str) -> String {
    let part = |piece: &str| {
        let word = piece.trim_end_matches(SEPARATORS);
        let common = [Kind::Verb, Kind::Noun, Kind::Word].into_iter().flat_map(all).filter(|it| it.len() > 3);
        // Some programs have capitals in their flags and subcommands.
        let meant = slip(word, common.filter(|it| !it.eq_ignore_ascii_case(word)));
        meant.map_or_else(|| piece.to_owned(), |(meant, _)| piece.replacen(word, meant, 1))
    };
    written.split_inclusive(SEPARATORS).map(part).collect()
}

/// Real names differ most at their ends (`sed`, `gsed`; `pip`, `pipx`) and when they are short, so those count least.
fn is_slip(written: &str, meant: &str) -> bool {
    if written.len().abs_diff(meant.len()) > 1 || written == meant {
        return false;
    }
    let (written, meant) = (written.trim_start_matches('-').as_bytes(), meant.trim_start_matches('-').as_bytes());
    let start = written.iter().zip(meant).take_while(|(left, right)| left == right).count();
    let ends = written.iter().skip(start).rev().zip(meant.iter().skip(start).rev());
    let end = ends.take_while(|(left, right)| left == right).count();
    let is_inside = start > 0 && end > 0;
    let is_letter = |byte: &u8| byte.is_ascii_lowercase() || *byte == b'-';
    let doubles = |byte: &u8| start.checked_sub(1).and_then(|last| meant.get(last)) == Some(byte);
    match (written.get(start..written.len() - end), meant.get(start..meant.len() - end)) {
        _ if written != meant && written.eq_ignore_ascii_case(meant) => meant.len() > 2,
        (Some([a, b]), Some([c, d])) => {
            (a, b) == (d, c) && is_letter(a) && is_letter(b) && meant.len() > if start > 0 { 2 } else { 4 }
        }
        (Some([]), Some([lost])) => {
            is_letter(lost) && if is_inside { meant.len() > 4 } else { end == 0 && meant.len() > 6 }
        }
        (Some([added]), Some([])) => {
            is_letter(added) && meant.len() > 3 && (doubles(added) || is_inside && meant.len() > 4)
        }
        (Some([b'_']), Some([b'-'])) => true,
        (Some([wrong]), Some([right])) => is_letter(wrong) && is_letter(right) && is_inside && meant.len() > 5,
        _ => false,
    }
}
