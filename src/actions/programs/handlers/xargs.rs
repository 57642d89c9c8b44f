//! `xargs` and `parallel`: commands that are made from input.

use super::{Arg, ExpandsTo, Invocation, Role};
use crate::model::symbolic::{UNKNOWN_TEXT, symbolic};
use crate::model::{Flag, SymbolicStr, SymbolicText};
use crate::text::quote::single_quoted;

/// What filling in names may make. Past it, the remaining items count as one unknown item.
const MAX_FILLED_BYTES: usize = 1 << 20;

pub(super) fn xargs(invocation: &mut Invocation<'_>) {
    invocation.may_hide_flag |= has_unfollowed_options(invocation);
    let command = invocation.commands.pop().unwrap_or_else(|| vec![Arg::new("echo")]);
    let placeholder = invocation
        .value("-I")
        .or(invocation.value("-J"))
        .or(invocation.has("-i").then(|| invocation.value("-i").unwrap_or(SymbolicStr::constant("{}"))));
    let items = input_items(invocation, placeholder.is_some());
    let group = if invocation.has("-L") || invocation.has("-l") {
        None
    } else {
        invocation.known_value("-n").and_then(|count| count.parse().ok())
    };
    let splits_at_blanks = !invocation.has("-0") && !invocation.has("-d");
    let followed_by = |command: &[Arg], items: &[SymbolicText]| -> Vec<Arg> {
        command.iter().cloned().chain(items.iter().map(|item| appended(item, splits_at_blanks))).collect()
    };
    invocation.commands = match placeholder {
        Some(placeholder) => bounded(items, &command).iter().map(|item| fill_in(&command, placeholder, item)).collect(),
        None if invocation.has("-L") || invocation.has("-l") => {
            let lines = bounded(input_items(invocation, true), &command);
            lines.iter().map(|line| followed_by(&command, &split_words(line))).collect()
        }
        None if items.is_empty() => vec![command],
        None => {
            let items = if group.is_some() { bounded(items, &command) } else { items };
            items.chunks(group.unwrap_or(usize::MAX).max(1)).map(|items| followed_by(&command, items)).collect()
        }
    };
    invocation.fills_in_names = true;
}

/// An item of the input. A filter may have dropped it, or an earlier `--`, and a name may hold blanks.
fn appended(item: &SymbolicStr, splits_at_blanks: bool) -> Arg {
    let is_open = item.starts_with('-') || item == UNKNOWN_TEXT || (splits_at_blanks && item.has_wildcard());
    Arg { expands_to: if is_open { ExpandsTo::AnyWords } else { ExpandsTo::Matches }, ..Arg::new(item) }
}

/// Whether the items may be cut or placed otherwise than here: the last of rival options wins, and
/// a delimiter may be an escape.
fn has_unfollowed_options(invocation: &Invocation<'_>) -> bool {
    let given = |flags: &[&str]| flags.iter().filter(|flag| invocation.has(flag)).count();
    let is_one_of = |flag: &Flag, names: &[&str]| names.iter().any(|name| flag.is(name));
    let mut after_placeholder = invocation.flags.iter().skip_while(|flag| !is_one_of(flag, &["-I", "-i"]));
    let counts_items = |flag: &Flag| {
        is_one_of(flag, &["-L", "-l"])
            || (is_one_of(flag, &["-n"]) && flag.value.as_deref().and_then(SymbolicStr::known) != Some("1"))
    };
    given(&["-I", "-i", "-J"]) > 1
        || after_placeholder.any(counts_items)
        || given(&["-0", "-d"]) > 1
        || invocation.value("-d").is_some_and(|text| text.len() != 1 && !text.is_one_of(&["\\n", "\\0"]))
}

/// GNU parallel hands each command to a shell.
pub(super) fn parallel(invocation: &mut Invocation<'_>) {
    let words = invocation.commands.pop().unwrap_or_default();
    let mut groups = words.split(|word| word.text.starts_with(":::"));
    let command = groups.next().unwrap_or_default();
    let mut items: Vec<SymbolicText> = groups.flatten().map(|word| word.text.clone()).collect();
    if words.iter().any(|word| word.text.starts_with("::::")) {
        items = vec![UNKNOWN_TEXT.to_owned()];
    } else if items.is_empty() {
        items = input_items(invocation, true);
    }
    let template = SymbolicText::join(command.iter().map(|word| &word.text), " ");
    let placeholder = invocation.value("-I").unwrap_or(SymbolicStr::constant("{}")).to_owned();
    let template = ["{.}", "{/}", "{//}", "{/.}", "{1}", "{2}"]
        .iter()
        .fold(template, |text, other| text.replace(*other, UNKNOWN_TEXT));
    for item in bounded(items, command) {
        let quoted = item.quoted(single_quoted);
        let code = if template.is_empty() {
            item
        } else if template.contains(&*placeholder) {
            template.replace(&*placeholder, &quoted)
        } else {
            symbolic![&template, " ", quoted]
        };
        invocation.add(Role::Code, &code);
    }
    invocation.fills_in_names = true;
}

fn input_items(invocation: &Invocation<'_>, by_line: bool) -> Vec<SymbolicText> {
    let input = invocation.stdin.filter(|_| !invocation.has("-a")).unwrap_or(UNKNOWN_TEXT);
    let delimiter = invocation.value("-d").filter(|text| text.len() == 1).and_then(|text| text.chars().next());
    if invocation.has("-0") || invocation.has("-d") {
        // A listing has a line for each name, whatever the program was asked to put between them.
        let items = input.split_by(['\0', '\n', delimiter.unwrap_or('\0')]);
        items.filter(|item| !item.is_empty()).take(MAX_FILLED_BYTES).map(SymbolicStr::to_owned).collect()
    } else if by_line {
        let lines = input.lines().take(MAX_FILLED_BYTES).map(split_words).filter(|words| !words.is_empty());
        lines.map(|words| SymbolicText::join(&words, " ")).collect()
    } else {
        split_words(input)
    }
}

/// Splits at blanks, minding quotes and backslashes.
pub(super) fn split_words(text: &SymbolicStr) -> Vec<SymbolicText> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<SymbolicText>, None);
    let mut chars = text.chars();
    while let Some(c) = chars.next().filter(|_| words.len() < MAX_FILLED_BYTES) {
        match (c, quote) {
            (' ' | '\t' | '\n', None) => words.extend(word.take()),
            ('\\', None) => word.get_or_insert_default().extend(chars.next()),
            ('\'' | '"', None) => {
                quote = Some(c);
                word = word.or(Some(SymbolicText::new()));
            }
            _ if quote == Some(c) => quote = None,
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

/// As many items as the command can be copied for.
pub(super) fn bounded(mut items: Vec<SymbolicText>, command: &[Arg]) -> Vec<SymbolicText> {
    let size: usize = command.iter().map(|word| word.text.len() + size_of::<Arg>()).sum();
    let mut total = 0_usize;
    let fits = |item: &&SymbolicText| {
        total = total.saturating_add(size + size * item.len() / 32);
        total <= MAX_FILLED_BYTES
    };
    let count = items.iter().take_while(fits).count();
    if count < items.len() {
        items.truncate(count);
        items.push(UNKNOWN_TEXT.to_owned());
    }
    items
}

pub(super) fn fill_in(command: &[Arg], placeholder: &SymbolicStr, item: &SymbolicStr) -> Vec<Arg> {
    let fill = |word: &Arg| {
        if placeholder.is_empty() || !word.text.contains(placeholder) {
            return word.clone();
        }
        let typed =
            (item == UNKNOWN_TEXT).then(|| word.typed.clone().unwrap_or_else(|| word.text.shown().into_owned()));
        Arg { typed, expands_to: word.expands_to, ..Arg::new(word.text.replace(placeholder, item)) }
    };
    command.iter().map(fill).collect()
}
