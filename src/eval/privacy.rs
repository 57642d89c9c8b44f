//! Keeps what files hold out of all that is said of an action. The agent may not be allowed to read them.
//!
//! A setting's value is shown as its variable: after `. ./.env`, `rm -r "$DATA"` deletes `$DATA`. The shell can cut a
//! value up or change its case, so its words and longer pieces are hidden too. Those, and short values, also turn up by
//! chance, as `dev` does in /home/dev. So they count only as whole words, and only if the call and the statement do not
//! spell them out themselves. Any other text from a file is searched for secrets of the known formats.

use std::borrow::Cow;
use std::ops::Range;

use super::replaced;
use crate::actions::Actions;
use crate::model::{Action, CallContext, FileValue, Origin};
use crate::text::{secrets, shortened};

/// A value of this many bytes is no coincidence, wherever it stands.
const TELLING_BYTES: usize = 6;
/// No message shows as much of a text.
const MAX_CHARS: usize = 2000;
const MASK: &str = "[redacted]";

pub(crate) struct Privacy<'a> {
    /// The longest first, each with its value in lower case.
    settings: Vec<(&'a FileValue, String)>,
    /// What the agent knows anyway.
    public: Vec<&'a str>,
    has_files: bool,
}

impl<'a> Privacy<'a> {
    pub fn new(context: &'a CallContext<'_>, actions: impl IntoIterator<Item = &'a Actions<'a>>) -> Self {
        let (mut settings, mut public, mut has_files) = (Vec::new(), Vec::new(), false);
        for actions in actions.into_iter().filter(|it| it.has_read_files || !it.file_values.is_empty()) {
            let is_private = |it: &&FileValue| it.is_setting || secrets::least_length(&it.name).is_some();
            settings
                .extend(actions.file_values.iter().filter(is_private).map(|it| (it, it.value.to_ascii_lowercase())));
            public.extend(actions.typed.iter().map(|text| &**text));
            has_files = true;
        }
        if !settings.is_empty() {
            public.extend([context.cwd(), &context.project().name, &context.home().name]);
        }
        settings.sort_by_key(|(it, _)| (std::cmp::Reverse(it.value.len()), &it.name));
        Self { settings, public, has_files }
    }

    /// Some text of an action, as it may be shown.
    pub fn shown<'t>(&self, text: &'t str, action: &Action) -> Cow<'t, str> {
        if self.has_files || action.is_inner() {
            self.masked(text, action.origin.as_deref()).into()
        } else {
            text.into()
        }
    }

    /// `origin` is the statement that the text comes from, if it is not the call's own.
    pub fn masked(&self, text: &str, origin: Option<&Origin>) -> String {
        let text = self.without_settings(&shortened(text, MAX_CHARS), origin);
        let found = secrets::find(&text).into_iter().map(|range| (range, MASK.to_owned()));
        replaced(&text, found.collect()).unwrap_or(text)
    }

    pub fn without_settings(&self, text: &str, origin: Option<&Origin>) -> String {
        // Code in no file has been through the shell, which may have put values into it.
        let statement = origin.filter(|origin| origin.script.is_some()).map(Origin::in_one_line).unwrap_or_default();
        let is_spelt_out = |word: &str, setting: &FileValue| {
            let is_in = |text: &str| words_in(text, word).next().is_some();
            self.public.iter().any(|text| is_in(text))
                || is_in(&statement) && !statement.contains(&format!("{}=", setting.name))
        };
        let lower = text.to_ascii_lowercase();
        let mut changes: Vec<(Range<usize>, String)> = Vec::new();
        let mut hide = |range: Range<usize>, setting: &FileValue| {
            if changes.iter().all(|(other, _)| other.end <= range.start || range.end <= other.start) {
                changes.push((range, format!("${}", setting.name)));
            }
        };
        for (setting, value) in self.settings.iter().filter(|(_, value)| value.len() >= TELLING_BYTES) {
            if lower.contains(value) && !self.public.iter().any(|text| text.contains(&setting.value)) {
                lower.match_indices(value).for_each(|(at, _)| hide(at..at + value.len(), setting));
            }
        }
        for (setting, _) in &self.settings {
            let words = setting.value.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
            for word in words.filter(|word| text.contains(word) && !is_spelt_out(word, setting)) {
                words_in(text, word).for_each(|range| hide(range, setting));
            }
        }
        for range in pieces(text) {
            let (Some(piece), Some(lower)) = (text.get(range.clone()), lower.get(range.clone())) else { continue };
            let holder = self.settings.iter().find(|(_, value)| value.contains(lower));
            holder.filter(|(it, _)| !is_spelt_out(piece, it)).into_iter().for_each(|(it, _)| hide(range.clone(), it));
        }
        replaced(text, changes).unwrap_or_else(|| text.to_owned())
    }
}

/// Where a word stands in a text, and is no part of a longer one.
fn words_in<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = Range<usize>> {
    let joins = |outside: Option<char>, edge: Option<char>| {
        [outside, edge].iter().all(|c| c.is_some_and(char::is_alphanumeric))
    };
    text.match_indices(word).map(|(at, _)| at..at + word.len()).filter(move |range| {
        let before = text.get(..range.start).and_then(|before| before.chars().next_back());
        let after = text.get(range.end..).and_then(|after| after.chars().next());
        !joins(before, word.chars().next()) && !joins(after, word.chars().next_back())
    })
}

/// The runs of a text that are long enough to tell where they come from: names, hosts and tokens.
fn pieces(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends_a_piece = |c: char| !c.is_alphanumeric() && !"._-+".contains(c);
    let each = text.split_inclusive(ends_a_piece).scan(0, move |next, part| {
        let start = std::mem::replace(next, *next + part.len());
        Some(start..start + part.trim_end_matches(ends_a_piece).len())
    });
    each.filter(|range| range.len() >= TELLING_BYTES)
}
