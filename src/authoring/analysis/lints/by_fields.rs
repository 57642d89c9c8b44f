//! A regex on `cmd` as a condition on the parsed fields, where that can be done without loss.
//!
//! The regex is spelt out into phrases, one for each way through its alternatives. Each phrase is read
//! as a command. `git\s+(push|pull).*--force` has two, which both end in a flag that may go on.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::authoring::analysis::strings::Pattern;
use crate::authoring::analysis::witness::commands;
use crate::compiler::ir::Regex;
use crate::model::symbolic;
use crate::text::quote::json_string;

const MAX_PHRASES: usize = 32;
const MAX_PHRASE_BYTES: usize = 256;
/// In a phrase: any text, and a place where a word must start or end.
const GAP: char = symbolic::UNKNOWN;
const EDGE: char = symbolic::STAR;

/// One command as the regex spells it.
pub(super) struct Phrase(String);

/// A field, an operator and a value, as they are written.
type Comparison = (&'static str, &'static str, String);

/// `None` if the regex has more than words, spaces, `.*` and alternatives.
pub(super) fn phrases(syntax: &Hir) -> Option<Vec<Phrase>> {
    Some(spelt(syntax)?.into_iter().map(Phrase).collect())
}

fn spelt(syntax: &Hir) -> Option<Vec<String>> {
    let has = |class: &Class, c: char| match class {
        Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&c)),
        Class::Bytes(_) => false,
    };
    let is_space = |syntax: &Hir| match syntax.kind() {
        HirKind::Class(class) => has(class, ' ') && !('!'..='~').any(|c| has(class, c)),
        HirKind::Literal(literal) => *literal.0 == *b" ",
        _ => false,
    };
    let texts = match syntax.kind() {
        _ if is_space(syntax) => vec![" ".to_owned()],
        HirKind::Empty => vec![String::new()],
        HirKind::Literal(literal) => {
            vec![str::from_utf8(&literal.0).ok().filter(|it| !symbolic::has_reserved(it))?.to_owned()]
        }
        HirKind::Look(Look::Start | Look::End | Look::WordUnicode | Look::WordAscii) => vec![EDGE.to_string()],
        HirKind::Capture(group) => spelt(&group.sub)?,
        HirKind::Repetition(repeat) if is_space(&repeat.sub) && repeat.min <= 1 => vec![" ".to_owned()],
        HirKind::Repetition(repeat) => match repeat.sub.kind() {
            HirKind::Class(class) if repeat.max.is_none() && " a-/".chars().all(|c| has(class, c)) => {
                vec![GAP.to_string()]
            }
            _ if (repeat.min, repeat.max) == (0, Some(1)) => [vec![String::new()], spelt(&repeat.sub)?].concat(),
            _ => return None,
        },
        HirKind::Alternation(branches) => branches.iter().map(spelt).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Concat(parts) => parts.iter().try_fold(vec![String::new()], |starts, part| {
            let ends = spelt(part)?;
            let joined = starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")));
            (starts.len() * ends.len() <= MAX_PHRASES).then(|| joined.collect())
        })?,
        HirKind::Class(_) | HirKind::Look(_) => return None,
    };
    (texts.len() <= MAX_PHRASES && texts.iter().all(|text| text.len() <= MAX_PHRASE_BYTES)).then_some(texts)
}

impl Phrase {
    /// The plainest command that it stands for.
    pub fn text(&self) -> String {
        self.0.replace(EDGE, "").replace(GAP, " ").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn comparisons(&self) -> Option<Vec<Comparison>> {
        // After a gap, a word that is no flag may be an operand, a flag's value or a part of either.
        let is_placed = |after_gap: &str| {
            let flags = after_gap.split('|').next().unwrap_or_default().replace(EDGE, "");
            let stands_alone = after_gap.starts_with(' ') || after_gap.starts_with("--");
            flags.split_whitespace().all(|word| word.starts_with('-') && stands_alone)
        };
        let inner = self.0.trim_start_matches([GAP, EDGE, ' ']);
        let text = self.text();
        if !inner.split(GAP).skip(1).all(is_placed) || text.contains(|c: char| "\"'\\$`;&<>(){}*?[~#".contains(c)) {
            return None;
        }
        let commands = commands(&text);
        let (command, frame) = commands.last()?;
        let subcommand = command.subcommand.iter().flat_map(|it| it.split(' '));
        let operands = command.operands.iter().filter(|it| subcommand.clone().all(|word| word != &***it));
        // The last word may go on, unless the regex ends it.
        let is_open = !self.0.trim_end_matches(GAP).ends_with([EDGE, ' ']);
        let open = text.rsplit([' ', '|']).next().filter(|_| is_open);
        let element = |word: &str, is_open: bool| match is_open {
            true => format!("/^{}/", regex_syntax::escape(word).replace(r"\-", "-").replace('/', r"\/")),
            false => json_string(word),
        };
        let mut parts = vec![("program", "==", json_string(&command.program.shown()))];
        parts.extend(command.subcommand.iter().map(|it| it.shown()).map(|subcommand| {
            let is_open = open.is_some() && subcommand.rsplit(' ').next() == open;
            ("subcommand", if is_open { "starts_with" } else { "==" }, json_string(&subcommand))
        }));
        for flag in &command.flags {
            if flag.value.is_some() {
                return None;
            }
            parts.push(("flags", "has", element(&flag.name.shown(), flag.name.known() == open && flag.name.len() > 2)));
        }
        parts.extend(operands.map(|word| ("operands", "has", element(&word.shown(), word.known() == open))));
        for (field, programs) in [("via", &frame.via), ("fed_by", &frame.fed_by)] {
            parts.extend(programs.iter().map(|program| (field, "has", json_string(&program.shown()))));
        }
        // The words of a wrapper, or of a command that feeds this one, have no field here.
        let is_whole = commands.iter().all(|(other, _)| {
            other.cmd == command.cmd
                || other.cmd == other.program.shown()
                || other.cmd == format!("{} {}", other.program.shown(), command.cmd)
        });
        is_whole.then_some(parts)
    }
}

/// The text of each phrase of a regex. Empty if it cannot be spelt out.
pub(super) fn texts(regex: &Regex) -> Vec<String> {
    let phrases = Pattern::Matches(regex.clone()).syntax().and_then(|syntax| phrases(&syntax));
    phrases.iter().flatten().map(Phrase::text).collect()
}

/// A condition that holds for what any of the phrases runs. It has not been tried.
pub(super) fn condition(phrases: &[Phrase]) -> Option<String> {
    // Phrases that differ only in their last value share a list.
    let mut groups: Vec<(Vec<Comparison>, Comparison, Vec<String>)> = Vec::new();
    for phrase in phrases {
        let mut start = phrase.comparisons()?;
        let (field, operator, value) = start.pop()?;
        match groups.iter_mut().find(|(own, last, _)| *own == start && (last.0, last.1) == (field, operator)) {
            Some((.., values)) if values.contains(&value) => {}
            Some((.., values)) => values.push(value),
            None => groups.push((start, (field, operator, value.clone()), vec![value])),
        }
    }
    let each = groups.into_iter().map(|(start, (field, operator, value), values)| {
        let last = match values.len() {
            1 => (field, operator, value),
            _ => (field, if operator == "==" { "in" } else { operator }, format!("[{}]", values.join(", "))),
        };
        let parts =
            start.into_iter().chain([last]).map(|(field, operator, value)| format!("{field} {operator} {value}"));
        parts.collect::<Vec<_>>().join(" and ")
    });
    match each.collect::<Vec<_>>().as_slice() {
        [] => None,
        [only] => Some(only.clone()),
        several => Some(format!("({})", several.join(" or "))),
    }
}
