//! Collects the pieces of words into symbolic text.

use std::mem::take;
use std::ops::Range;

use crate::actions::bash::limits::{Limit, MAX_WORDS};
use crate::actions::bash::state::is_known_but_for_numbers;
use crate::actions::encoded::{self, ANY_CHAR, CLASS, STAR, UNKNOWN};
use crate::actions::programs::{Arg, ExpandsTo};
use crate::model::{BoxedText, SymbolicText};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Mode {
    /// Split into words, with live globs.
    #[default]
    Words,
    /// One word, with live globs.
    Pattern,
    Text,
    /// Text in which a tilde is live after a colon too.
    Assigned,
}

#[derive(Default)]
pub(super) struct Fields {
    pub mode: Mode,
    done: Vec<Arg>,
    current: String,
    /// The current word up to its last unknown part, with those as typed, and where that part ends.
    typed: Option<(String, usize)>,
    /// There is a current word, even if it is empty.
    started: bool,
    /// Blanks ended the last word, so one further separator makes no empty word.
    after_blanks: bool,
    /// The current word has quotes, so it stays a word even if it is empty.
    has_quotes: bool,
    /// The parts of the current word that a program printed, and where the one being added starts.
    outputs: Vec<Range<usize>>,
    output_start: Option<usize>,
    pub expands_to: ExpandsTo,
}

impl Fields {
    pub fn new(mode: Mode, capacity: usize) -> Self {
        Self { mode, done: Vec::with_capacity(capacity), ..Self::default() }
    }

    pub fn count(&self) -> usize {
        self.done.len()
    }

    pub fn into_args(self) -> Vec<Arg> {
        self.done
    }

    pub fn whole(&mut self, arg: Arg) {
        self.done.push(arg);
    }

    pub fn quoted(&mut self, text: &str) {
        self.current.push_str(text);
        self.started = true;
        self.has_quotes = true;
    }

    /// Notes that the current word may become several.
    pub fn may_expand_to(&mut self, words: ExpandsTo) {
        self.expands_to = self.expands_to.max(words);
    }

    /// What is added from here to `end_output` is missing if a program fails.
    pub fn start_output(&mut self) {
        self.output_start = Some(self.current.len());
    }

    pub fn end_output(&mut self) {
        self.outputs.extend(self.output_start.take().map(|start| start..self.current.len()));
    }

    fn without_output(&mut self) -> Option<BoxedText> {
        let has_quotes = take(&mut self.has_quotes);
        self.outputs.extend(self.output_start.as_mut().map(|start| take(start)..self.current.len()));
        if self.outputs.is_empty() {
            return None;
        }
        let (mut left, mut start) = (String::new(), 0);
        for output in self.outputs.drain(..) {
            left += self.current.get(start..output.start).unwrap_or_default();
            start = output.end;
        }
        left += self.current.get(start..).unwrap_or_default();
        (!has_quotes || !left.is_empty()).then(|| SymbolicText::from_encoded(close_classes(&left)).into())
    }

    pub fn unknown(&mut self, as_typed: &str) {
        let (typed, end) = self.typed.get_or_insert_default();
        typed.extend([&encoded::shown(self.current.get(*end..).unwrap_or_default()), as_typed]);
        self.current.push(UNKNOWN);
        *end = self.current.len();
        self.started = true;
    }

    /// Adds unquoted text.
    pub fn bare(&mut self, text: &str) {
        self.started |= !text.is_empty();
        if matches!(self.mode, Mode::Text | Mode::Assigned) || !text.contains(['*', '?', '[', '(']) {
            return self.current.push_str(text);
        }
        self.may_expand_to(ExpandsTo::Matches);
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            self.current.push(match c {
                // An extended glob may match any name.
                '?' | '*' | '+' | '@' | '!' if chars.peek() == Some(&'(') => {
                    let mut open = 0;
                    chars.find(|c| {
                        open += i64::from(*c == '(') - i64::from(*c == ')');
                        open == 0
                    });
                    if c == '!' { STAR } else { encoded::ANY_NAME }
                }
                '*' => STAR,
                '?' => ANY_CHAR,
                '[' => CLASS,
                _ => c,
            });
        }
    }

    /// Adds the result of an unquoted expansion.
    pub fn split(&mut self, text: &str, separators: &str) -> Result<(), Limit> {
        for piece in text.split_inclusive(|c| separators.contains(c)) {
            let separator = piece.chars().next_back().filter(|c| separators.contains(*c));
            if !is_known_but_for_numbers(piece) {
                self.may_expand_to(ExpandsTo::AnyWords);
            }
            self.bare(separator.and_then(|c| piece.strip_suffix(c)).unwrap_or(piece));
            let Some(separator) = separator else { break };
            let is_blank = matches!(separator, ' ' | '\t' | '\n');
            let after_blanks = is_blank && (self.started || self.after_blanks);
            self.started |= !is_blank && !self.after_blanks;
            self.end_word();
            self.after_blanks = after_blanks;
            if self.count() > MAX_WORDS {
                return Err(Limit::Words);
            }
        }
        Ok(())
    }

    pub fn end_word(&mut self) {
        self.after_blanks = false;
        let without_output = self.without_output();
        let expands_to = take(&mut self.expands_to);
        if !take(&mut self.started) {
            return;
        }
        let typed =
            self.typed.take().map(|(typed, end)| typed + &encoded::shown(self.current.get(end..).unwrap_or_default()));
        let text = take(&mut self.current);
        let text = if text.contains(CLASS) { close_classes(&text) } else { text };
        let expands_to = if encoded::has_wildcard(&text) { expands_to } else { ExpandsTo::OneWord };
        self.done.push(Arg { text: SymbolicText::from_encoded(text), typed, without_output, expands_to });
    }
}

/// A `[` with no `]` in its segment is plain, and so is all within a class.
fn close_classes(text: &str) -> String {
    let mut closed = String::with_capacity(text.len());
    for segment in text.split_inclusive('/') {
        let last_close = segment.rfind(']').unwrap_or(0);
        let mut class_start = None;
        for (at, c) in segment.char_indices() {
            match (c, class_start) {
                (CLASS, None) if at + CLASS.len_utf8() < last_close => class_start = Some(at + CLASS.len_utf8()),
                (CLASS, _) => {
                    closed.push('[');
                    continue;
                }
                (']', Some(start)) if at > start => class_start = None,
                (STAR | ANY_CHAR, Some(_)) => {
                    closed.push(if c == STAR { '*' } else { '?' });
                    continue;
                }
                _ => {}
            }
            closed.push(c);
        }
    }
    closed
}
