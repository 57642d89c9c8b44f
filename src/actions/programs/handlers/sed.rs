//! `sed`: the files and commands that its script names.

use super::{Invocation, Role};
use crate::model::{SymbolicStr, SymbolicText};

pub(super) fn refine(invocation: &mut Invocation<'_>) {
    let given = invocation.flags.iter().filter(|flag| flag.is("-e"));
    let mut scripts: Vec<SymbolicText> = given.filter_map(|flag| flag.value.clone()).collect();
    if scripts.is_empty() && !invocation.has("-f") {
        // In BSD's `-i ''` the empty word is the suffix, and the script comes next.
        let has_suffix = invocation.has("-i")
            && invocation.operands.first().is_some_and(|first| first.is_empty())
            && !invocation.uses.is_empty();
        if has_suffix {
            invocation.uses.remove(0);
        }
        scripts.extend(invocation.operands.get(usize::from(has_suffix)).cloned());
    }
    if !invocation.has("--sandbox") {
        invocation.may_hide_flag |= scripts.iter().any(|script| script.has_wildcard());
        read_script(&SymbolicText::join(&scripts, "\n"), invocation);
    }
}

fn read_script(mut rest: &SymbolicStr, invocation: &mut Invocation<'_>) {
    while let Some(command) = next(&mut rest) {
        match command {
            '/' => skip_regex('/', &mut rest),
            '\\' => next(&mut rest).into_iter().for_each(|delimiter| skip_regex(delimiter, &mut rest)),
            's' | 'y' => {
                let Some(delimiter) = next(&mut rest) else { return };
                if command == 's' {
                    skip_regex(delimiter, &mut rest)
                } else {
                    skip_to(delimiter, &mut rest)
                }
                skip_to(delimiter, &mut rest);
                let (flags, after) =
                    rest.split_at(rest.chars().take_while(|c| "gpiImMe0123456789".contains(*c)).count());
                rest = after;
                if flags.contains('e') {
                    invocation.opaque = Some("it runs the lines that it edits");
                }
            }
            'w' | 'W' => invocation.add(Role::Write, line(&mut rest)),
            'r' | 'R' => invocation.add(Role::Read, line(&mut rest)),
            'e' => match line(&mut rest) {
                code if code.is_empty() => invocation.opaque = Some("it runs the lines that it reads"),
                code => invocation.add(Role::Code, code),
            },
            'a' | 'i' | 'c' | '#' => skip_to('\n', &mut rest),
            ':' | 'b' | 't' | 'T' => rest = rest.trim_start_matches(|c| c != ';' && c != '\n'),
            // `sed` refuses a script with an unknown command, and so does nothing.
            _ if command.is_alphabetic() && !"dDFgGhHIlMnNpPqQxz".contains(command) => return,
            _ => {}
        }
    }
}

fn next(rest: &mut &SymbolicStr) -> Option<char> {
    let (c, after) = rest.split_first_char()?;
    *rest = after;
    Some(c)
}

/// Moves past the next delimiter that no backslash escapes.
fn skip_to(delimiter: char, rest: &mut &SymbolicStr) {
    while let Some(c) = next(rest).filter(|c| *c != delimiter) {
        if c == '\\' {
            next(rest);
        }
    }
}

/// As `skip_to`, but a delimiter in brackets ends nothing: `s/[/]/x/`.
fn skip_regex(delimiter: char, rest: &mut &SymbolicStr) {
    while let Some(c) = next(rest).filter(|c| *c != delimiter) {
        match c {
            '\\' => drop(next(rest)),
            '[' => skip_brackets(rest),
            _ => {}
        }
    }
}

/// Moves past the `]` that closes a `[`. One that comes first, or that ends `[:alpha:]`, does not.
fn skip_brackets(rest: &mut &SymbolicStr) {
    *rest = rest.strip_prefix('^').unwrap_or(rest);
    *rest = rest.strip_prefix(']').unwrap_or(rest);
    while let Some(c) = next(rest).filter(|c| *c != ']') {
        if let Some(end) =
            [":]", ".]", "=]"].into_iter().find(|end| c == '[' && rest.chars().next() == end.chars().next())
        {
            *rest = rest.split_once(end).map(|(_, after)| after).unwrap_or_default();
        }
    }
}

fn line<'a>(rest: &mut &'a SymbolicStr) -> &'a SymbolicStr {
    let (line, after) = rest.split_once('\n').unwrap_or((rest, SymbolicStr::constant("")));
    *rest = after;
    line.trim_start()
}
