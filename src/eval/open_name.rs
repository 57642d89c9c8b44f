//! Searches in a tool's name of which the host has left a part out, as Cursor does the server.
//!
//! A search skips the unknown part of a command's word. Here that part is what rules ask about, so
//! `tool starts_with "mcp__github__"` is a maybe for `mcp__…__merge`, and `tool matches /^terminal$/` still a no.

use std::collections::BTreeSet;

use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::{start, syntax};

use crate::compiler::ir::{Regex, Test};
use crate::model::{SymbolicStr, symbolic};

/// Whether some name that this one stands for passes a search.
pub(super) fn may_pass(name: &SymbolicStr, test: &Test) -> bool {
    let name = name.encoded();
    let start = name.split(symbolic::UNKNOWN).next().unwrap_or_default();
    let end = name.rsplit(symbolic::UNKNOWN).next().unwrap_or_default();
    let any = |items: &[String], fits: &dyn Fn(&str) -> bool| {
        items.iter().any(|item| item.bytes().all(is_in_names) && fits(item))
    };
    match test {
        Test::StartsWith(items) => any(items, &|item| item.starts_with(start)),
        Test::EndsWith(items) => any(items, &|item| item.ends_with(end)),
        Test::Contains(items) => any(items, &|_| true),
        Test::Matches(regex) => may_match(regex, name).unwrap_or(true),
        _ => false,
    }
}

fn is_in_names(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Follows every state that the regex can be in. `None` if they do not fit the automaton's cache.
fn may_match(regex: &Regex, name: &str) -> Option<bool> {
    let automaton = DFA::builder()
        .syntax(syntax::Config::new().case_insensitive(regex.ignore_case))
        .configure(DFA::config().unicode_word_boundary(true).minimum_cache_clear_count(Some(0)))
        .build(&regex.pattern)
        .ok()?;
    let mut cache = automaton.create_cache();
    let mut states = BTreeSet::from([automaton.start_state(&mut cache, &start::Config::new()).ok()?]);
    for character in name.chars() {
        let is_left_out = character == symbolic::UNKNOWN;
        let is_next = |byte: &u8| if is_left_out { is_in_names(*byte) } else { char::from(*byte) == character };
        let mut open: Vec<_> = std::mem::take(&mut states).into_iter().collect();
        if is_left_out {
            states.extend(&open);
        }
        while let Some(state) = open.pop() {
            for byte in (0..128).filter(is_next) {
                let next = automaton.next_state(&mut cache, state, byte).ok()?;
                if next.is_match() {
                    return Some(true);
                }
                if states.insert(next) && is_left_out {
                    open.push(next);
                }
            }
        }
    }
    states
        .into_iter()
        .try_fold(false, |found, it| Some(found || automaton.next_eoi_state(&mut cache, it).ok()?.is_match()))
}
