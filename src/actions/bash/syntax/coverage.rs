//! The check that the parser lost nothing: all text outside the words must be plain syntax.

use std::ops::Range;

const KEYWORDS: [&str; 21] = [
    "if", "then", "elif", "else", "fi", "for", "select", "in", "do", "done", "while", "until", "case", "esac",
    "function", "coproc", "time", "-p", "!", "{", "}",
];

const ZSH_KEYWORDS: [&str; 3] = ["repeat", "foreach", "always"];

/// The parts of a text that the tree accounts for.
#[derive(Default)]
pub(super) struct Coverage(Vec<Range<usize>>);

impl Coverage {
    pub fn claim(&mut self, range: Range<usize>) {
        self.0.push(range);
    }

    pub fn accounts_for(mut self, source: &str, is_zsh: bool) -> bool {
        self.0.sort_unstable_by_key(|range| range.start);
        let mut end = 0;
        for range in &self.0 {
            // Two words that touch are one word to bash.
            let is_apart = |gap: &str| end == 0 || !gap.as_bytes().chunks(2).all(|pair| pair == b"\\\n");
            let fits = |gap: &str| gap == " " || is_syntax(gap, false, is_zsh) && is_apart(gap);
            if !source.get(end..range.start).is_some_and(fits) {
                return false;
            }
            end = range.end;
        }
        source.get(end..).is_some_and(|gap| is_syntax(gap, true, is_zsh))
    }
}

pub(super) fn is_separator(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

fn is_syntax(mut gap: &str, ends_text: bool, is_zsh: bool) -> bool {
    loop {
        gap = gap.trim_start_matches(is_separator);
        if gap.is_empty() {
            return true;
        } else if let Some(rest) = gap.strip_prefix("\\\n") {
            gap = rest;
        } else if gap.starts_with('#') {
            match gap.split_once('\n') {
                Some((_, rest)) => gap = rest,
                None => return ends_text,
            }
        } else {
            let length = gap.find(|c| is_separator(c) || c == '\\').unwrap_or(gap.len());
            let (token, rest) = gap.split_at(length);
            let is_descriptor = rest.starts_with(['<', '>'])
                && (token.bytes().all(|byte| byte.is_ascii_digit())
                    || (token.starts_with('{') && token.ends_with('}')));
            // The `-` is that of `<<-`.
            if !(is_keyword(token) || (is_zsh && ZSH_KEYWORDS.contains(&token)) || is_descriptor || token == "-") {
                return false;
            }
            gap = rest;
        }
    }
}
