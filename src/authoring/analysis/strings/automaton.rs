//! The shortest string that some regexes match and others do not, by a bounded product of automata.
//!
//! The automata read characters rather than bytes, and a state remembers the kind of character
//! before it. So a Unicode `\b`, which a byte DFA cannot decide, is exact here.

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::HashSet;
use regex_automata::util::look::{Look, LookMatcher};
use regex_syntax::hir::{self, Class, Hir, HirKind};

use super::sample::PREFERRED;

const MAX_STATES: usize = 20_000;
/// The state in which a match has been found. Whatever follows, it stays found.
const MATCHED: usize = 0;

type Ranges = Rc<[(char, char)]>;

enum State {
    Matched,
    Read(Ranges, usize),
    Look(Look, usize),
    Fork(Vec<usize>),
}

/// A nondeterministic automaton for an unanchored search.
pub(super) struct Automaton {
    states: Vec<State>,
    start: usize,
    /// It looks at the characters around a position, beyond whether there are any.
    has_boundaries: bool,
}

impl Automaton {
    /// `None` if it would be too large.
    pub fn new(syntax: &Hir) -> Option<Self> {
        let looks = syntax.properties().look_set();
        let has_boundaries = looks.contains_word() || looks.contains_anchor_line();
        let mut automaton = Self { states: vec![State::Matched], start: MATCHED, has_boundaries };
        automaton.start = automaton.add(syntax, MATCHED)?;
        if !syntax.properties().look_set_prefix().contains(hir::Look::Start) {
            automaton.start = automaton.add_loop(&Hir::dot(hir::Dot::AnyChar), automaton.start)?;
        }
        Some(automaton)
    }

    fn push(&mut self, state: State) -> Option<usize> {
        self.states.push(state);
        (self.states.len() < MAX_STATES).then(|| self.states.len() - 1)
    }

    /// The state from which `syntax` leads to `next`.
    fn add(&mut self, syntax: &Hir, next: usize) -> Option<usize> {
        match syntax.kind() {
            HirKind::Empty => self.push(State::Fork(vec![next])),
            HirKind::Literal(literal) => {
                let mut chars = std::str::from_utf8(&literal.0).ok()?.chars().rev();
                chars.try_fold(next, |next, c| self.push(State::Read([(c, c)].into(), next)))
            }
            HirKind::Class(class) => {
                let class = match class {
                    Class::Unicode(class) => class.clone(),
                    Class::Bytes(class) => class.to_unicode_class()?,
                };
                self.push(State::Read(class.iter().map(|range| (range.start(), range.end())).collect(), next))
            }
            HirKind::Look(look) => self.push(State::Look(Look::from_repr(look.as_repr())?, next)),
            HirKind::Capture(group) => self.add(&group.sub, next),
            HirKind::Concat(parts) => parts.iter().rev().try_fold(next, |next, part| self.add(part, next)),
            HirKind::Alternation(branches) => {
                let starts = branches.iter().map(|branch| self.add(branch, next)).collect::<Option<_>>()?;
                self.push(State::Fork(starts))
            }
            HirKind::Repetition(repeat) => {
                let optional = match repeat.max {
                    None => self.add_loop(&repeat.sub, next)?,
                    Some(max) => (repeat.min..max).try_fold(next, |rest, _| {
                        let once = self.add(&repeat.sub, rest)?;
                        self.push(State::Fork(vec![once, next]))
                    })?,
                };
                (0..repeat.min).try_fold(optional, |rest, _| self.add(&repeat.sub, rest))
            }
        }
    }

    fn add_loop(&mut self, body: &Hir, next: usize) -> Option<usize> {
        let fork = self.push(State::Matched)?;
        let once = self.add(body, fork)?;
        *self.states.get_mut(fork)? = State::Fork(vec![once, next]);
        Some(fork)
    }

    /// The states that read a character and can be reached here, or just `MATCHED`.
    fn closure(&self, from: &[usize], before: Option<char>, after: Option<char>) -> Vec<usize> {
        let around: String = before.into_iter().chain(after).collect();
        let is_met = |look| LookMatcher::new().matches(look, around.as_bytes(), before.map_or(0, char::len_utf8));
        let (mut open, mut seen, mut reading) = (from.to_vec(), HashSet::default(), Vec::new());
        while let Some(id) = open.pop() {
            match self.states.get(id).filter(|_| seen.insert(id)) {
                Some(State::Matched) => return vec![MATCHED],
                Some(State::Read(..)) => reading.push(id),
                Some(State::Look(look, next)) => open.extend(is_met(*look).then_some(next)),
                Some(State::Fork(next)) => open.extend(next),
                None => {}
            }
        }
        reading
    }

    fn step(&self, closure: &[usize], c: char) -> Vec<usize> {
        let step = |&id: &usize| match self.states.get(id)? {
            State::Read(ranges, next) => holds(ranges, c).then_some(*next),
            _ => Some(MATCHED),
        };
        let mut next: Vec<_> = closure.iter().filter_map(step).collect();
        next.sort_unstable();
        next.dedup();
        next
    }
}

fn holds(ranges: &[(char, char)], c: char) -> bool {
    ranges.get(ranges.partition_point(|&(_, high)| high < c)).is_some_and(|&(low, _)| low <= c)
}

/// The first character of those that no boundary can tell from this one.
fn kind_of(c: char) -> char {
    match c {
        '\n' | '\r' => c,
        _ if !regex_syntax::is_word_character(c) => ' ',
        _ if c.is_ascii() => 'a',
        _ => 'é',
    }
}

/// One character of each set of characters that the automata cannot tell apart.
fn alphabet(automata: &[(&Automaton, bool)], has_boundaries: bool) -> Vec<char> {
    let reads = automata.iter().flat_map(|(automaton, _)| &automaton.states);
    let mut classes: Vec<&[(char, char)]> =
        reads.filter_map(|state| if let State::Read(ranges, _) = state { Some(&**ranges) } else { None }).collect();
    classes.sort_unstable();
    classes.dedup();
    let word = regex_syntax::parse(if has_boundaries { r"\w" } else { "" }).ok().and_then(|it| Automaton::new(&it));
    let words = word.iter().flat_map(|word| &word.states);
    let words = words.filter_map(|state| if let State::Read(ranges, _) = state { Some(&**ranges) } else { None });
    let edges = classes.iter().copied().chain(words).flatten();
    let edges = edges.flat_map(|&(low, high)| [Some(low), (high..=char::MAX).nth(1)]).flatten();
    let mut known = HashSet::default();
    let candidates = PREFERRED.chars().chain(' '..='~').chain(['é']).chain('\0'..='\u{80}').chain(edges);
    let signature = |c: char| {
        let inside: Vec<_> = classes.iter().map(|ranges| holds(ranges, c)).collect();
        (inside, has_boundaries.then(|| kind_of(c)))
    };
    candidates.filter(|&c| known.insert(signature(c))).collect()
}

pub(super) enum Search {
    Found(String),
    Nothing,
    GaveUp,
}

/// Looks for a string that each automaton matches or misses, as its flag says. Spends `steps`.
pub(super) fn shortest(automata: &[(&Automaton, bool)], steps: &mut usize) -> Search {
    let has_boundaries = automata.iter().any(|(automaton, _)| automaton.has_boundaries);
    let kind = |c: char| if has_boundaries { kind_of(c) } else { ' ' };
    let mut letters: Vec<(char, Vec<char>)> = Vec::new();
    for c in alphabet(automata, has_boundaries) {
        match letters.iter_mut().find(|(own, _)| *own == kind(c)) {
            Some((_, same)) => same.push(c),
            None => letters.push((kind(c), vec![c])),
        }
    }
    let start: Vec<_> = automata.iter().map(|(automaton, _)| vec![automaton.start]).collect();
    let (mut open, mut seen) = (VecDeque::from([(start, None, String::new())]), HashSet::default());
    while let Some((sets, before, text)) = open.pop_front() {
        let closures = |after| -> Vec<_> {
            automata.iter().zip(&sets).map(|((automaton, _), set)| automaton.closure(set, before, after)).collect()
        };
        if automata.iter().zip(closures(None)).all(|(&(_, wanted), at_end)| (at_end == [MATCHED]) == wanted) {
            return Search::Found(text);
        }
        for (kind, chars) in &letters {
            let closures = closures(Some(*kind));
            let cost = chars.len() * closures.iter().map(|closure| closure.len() + 1).sum::<usize>();
            let Some(left) = steps.checked_sub(cost) else { return Search::GaveUp };
            *steps = left;
            for &c in chars {
                let next = automata.iter().zip(&closures).map(|(&(automaton, wanted), closure)| {
                    let next = automaton.step(closure, c);
                    let is_lost = if wanted { next.is_empty() } else { next.first() == Some(&MATCHED) };
                    (!is_lost).then_some(next)
                });
                if let Some(next) = next.collect::<Option<Vec<_>>>().filter(|next| seen.insert((next.clone(), *kind))) {
                    open.push_back((next, Some(*kind), format!("{text}{c}")));
                }
            }
        }
    }
    Search::Nothing
}
